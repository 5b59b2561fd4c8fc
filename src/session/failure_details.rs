//! The evidence that is not in the model, and so is read when someone asks why.

use crate::causes::{self, Cause, CauseId};
use crate::model::{
    FieldDiff, LogSource, RevisionHistory, StoredRevision, Text, TrackRecords, changed_fields,
    digest,
};
use crate::plan::subject::Subject;

/// What the present template changed.
#[derive(Clone, Debug)]
pub struct TemplateChange {
    pub since: StoredRevision,
    pub fields: Vec<FieldDiff>,
    pub containers: usize,
}

impl TemplateChange {
    /// `image 2.3.1 → 2.4.0, memory limit 1Gi → 256Mi, 2 env`.
    pub fn digest(&self) -> String {
        digest(&self.fields, self.containers)
    }
}

pub fn log_source(subject: Subject) -> Option<LogSource> {
    let crashes = [CauseId::CrashLoop, CauseId::InitFailing, CauseId::OomKilled];
    let mut causes = subject.rollout.causes.iter();
    let cause = causes.find(|cause| {
        crashes.contains(&cause.id)
            || cause.id == CauseId::ProbeFailing
            || cause.situation == causes::INIT_RUNNING
    })?;
    let (name, _) = cause.pods.split_first()?;
    let pod = subject.active_pods().find(|pod| *name == *pod.name)?;
    Some(LogSource {
        pod: subject.workload.pod_object(pod),
        node: (*pod.node).clone(),
        container: pod.diagnosis.as_ref()?.container.clone(),
        has_crashed: crashes.contains(&cause.id),
        restarts: pod.restarts.max(pod.sidecar_restarts),
    })
}

/// Of the first pod that it names: its termination message, or what a probe or a hook put out.
pub fn application_text(subject: Subject, cause: &Cause) -> Option<Text> {
    let name = cause.pods.first()?;
    let pod = subject.active_pods().find(|pod| *name == *pod.name)?;
    let in_status = pod.diagnosis.as_ref().map(|it| &it.application_text);
    let events = subject.model.events_about(pod.uid);
    let quoting = events.filter(|event| event.whole_message.is_some());
    let latest = quoting.max_by_key(|event| event.last_seen);
    let in_status = in_status.filter(|text| !text.is_empty()).cloned();
    in_status.or(latest.map(|event| event.in_full().into()))
}

/// Against the revision to go back to, or else the one before.
pub fn template_change(subject: Subject, history: &RevisionHistory) -> Option<TemplateChange> {
    let present = &history.present.template;
    let way_back = TrackRecords::of(subject.rollout, subject.model).way_back();
    let mut others = history
        .revisions
        .iter()
        .filter(|revision| revision.template != *present);
    let since = way_back
        .and_then(|number| history.revision(number))
        .or(others.next())?;
    let fields = changed_fields(&since.template, present);
    (!fields.is_empty()).then(|| TemplateChange {
        since: since.clone(),
        fields,
        containers: subject.workload.template.containers.len(),
    })
}

//! The evidence that is not in the model, and so is read when someone asks why.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

use super::fact::{Refusal, refuse};
use super::subject::Subject;
use crate::causes::{self, Cause, CauseId};
use crate::model::{
    FieldDiff, ObjectRef, RevisionHistory, StoredRevision, Text, TrackRecords, Uid, changed_fields,
    digest,
};

/// The container whose log can say why it fails.
#[derive(Clone, Debug, PartialEq)]
pub struct Witness {
    pub pod: ObjectRef,
    pub node: Text,
    pub container: Text,
    /// If so, it is the run before this one that matters.
    pub has_crashed: bool,
    /// Each one brings a new log.
    pub restarts: u32,
}

/// `container app of web-1 on node-a`.
impl Display for Witness {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(
            out,
            "container {} of {} on {}",
            self.container, self.pod.name, self.node
        )
    }
}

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

/// Of several workloads, each with the reason if it could not be read.
#[derive(Debug, Default)]
pub struct Histories(pub HashMap<Uid, Result<Rc<RevisionHistory>, Text>>);

impl Histories {
    pub fn of(&self, workload: Uid) -> Result<Rc<RevisionHistory>, Refusal> {
        let read = self.0.get(&workload).cloned().unwrap_or(Ok(Rc::default()));
        read.or_else(|why| refuse(format!("cannot read the history: {why}")))
    }
}

impl Subject<'_> {
    pub fn witness(self) -> Option<Witness> {
        let crashes = [CauseId::CrashLoop, CauseId::InitFailing, CauseId::OomKilled];
        let mut causes = self.rollout.causes.iter();
        let cause = causes.find(|cause| {
            crashes.contains(&cause.id)
                || cause.id == CauseId::ProbeFailing
                || cause.situation == causes::INIT_RUNNING
        })?;
        let (name, _) = cause.pods.split_first()?;
        let pod = self.active_pods().find(|pod| *name == *pod.name)?;
        Some(Witness {
            pod: self.workload.pod_object(pod),
            node: (*pod.node).clone(),
            container: pod.diagnosis.as_ref()?.container.clone(),
            has_crashed: crashes.contains(&cause.id),
            restarts: pod.restarts.max(pod.sidecar_restarts),
        })
    }

    /// Of the first pod that it names: its termination message, or what a probe or a hook put out.
    pub fn application_text(self, cause: &Cause) -> Option<Text> {
        let name = cause.pods.first()?;
        let pod = self.active_pods().find(|pod| *name == *pod.name)?;
        let in_status = pod.diagnosis.as_ref().map(|it| &it.application_text);
        let events = self.model.events_about(pod.uid);
        let quoting = events.filter(|event| event.whole_message.is_some());
        let latest = quoting.max_by_key(|event| event.last_seen);
        let in_status = in_status.filter(|text| !text.is_empty()).cloned();
        in_status.or(latest.map(|event| event.in_full().into()))
    }

    /// Against the revision to go back to, or else the one before.
    pub fn release(self, history: &RevisionHistory) -> Option<TemplateChange> {
        let present = &history.present.template;
        let way_back = TrackRecords::of(self.rollout, self.model).way_back();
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
            containers: self.workload.template.containers.len(),
        })
    }
}

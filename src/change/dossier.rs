//! The evidence that is not in the model, and so is read when someone asks why.

use super::field_diff::{FieldDiff, changed_fields};
use super::subject::Subject;
use crate::model::{CauseId, ObjectRef, RevisionHistory, StoredRevision, Text, TrackRecords};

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

/// What the present template changed.
#[derive(Clone, Debug)]
pub struct Release {
    pub since: StoredRevision,
    pub fields: Vec<FieldDiff>,
}

impl Subject<'_> {
    pub fn witness(self) -> Option<Witness> {
        let crashes = [CauseId::CrashLoop, CauseId::InitFailing, CauseId::OomKilled];
        let mut causes = self.rollout.causes.iter();
        let cause = causes
            .find(|cause| crashes.contains(&cause.id) || cause.id == CauseId::ProbeFailing)?;
        let (name, _) = cause.pods.split_first()?;
        let pod = self.active_pods().find(|pod| *name == *pod.name)?;
        Some(Witness {
            pod: self.workload.pod_object(pod),
            node: pod.node.clone(),
            container: pod.diagnosis.as_ref()?.container.clone(),
            has_crashed: crashes.contains(&cause.id),
            restarts: pod.restarts.max(pod.sidecar_restarts),
        })
    }

    /// Against the revision to go back to, or else the one before.
    pub fn release(self, history: &RevisionHistory) -> Option<Release> {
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
        (!fields.is_empty()).then(|| Release {
            since: since.clone(),
            fields,
        })
    }
}

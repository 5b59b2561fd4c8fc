//! The slim workload record.

use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

use super::gitops::GitOps;
use super::manager::{FieldManager, SpecOwner};
use super::own_rollout::OwnRollout;
use super::pacer_pause::PacerPause;
use super::pod::Pod;
use super::selector::Selector;
use super::strategy::{NativePolicy, SavedStrategy, Strategy, StrategyFields};
use super::template::Template;
use super::text::Text;
use super::time::Time;
use super::uid::Uid;
use super::unreverted_change::Noted;
use crate::model::kinds::kind::{Kind, ObjectRef, Resource};
use crate::model::kinds::specifics::{Job, Ordinals, Specifics};

#[derive(Clone, Debug, PartialEq)]
pub struct Workload {
    pub uid: Uid,
    pub version: u64,
    pub kind: Kind,
    pub namespace: Text,
    pub name: Text,
    pub created: Time,
    pub generation: i64,
    pub deleting: bool,
    pub desired: u32,
    /// By anyone but a pacer.
    pub paused: bool,
    pub pacer_pause: Option<PacerPause>,
    /// They stay behind if another tool resumes it.
    pub has_pacer_labels: bool,
    pub strategy_fields: StrategyFields,
    /// With its percentages, where `strategy_fields` has a DaemonSet's in pods.
    pub written_strategy: Strategy,
    pub saved_strategy: SavedStrategy,
    pub native_policy: Option<NativePolicy>,
    /// The number that the controller last gave the current revision.
    pub revision: Option<i64>,
    pub selector: Selector,
    pub template: Rc<Template>,
    pub status: WorkloadStatus,
    /// Who last wrote `spec.replicas`.
    pub replicas_manager: Option<FieldManager>,
    /// Who last wrote anything else in the spec.
    pub spec_manager: Option<FieldManager>,
    /// The latest that the template can have been edited.
    pub template_written: Option<Time>,
    pub spec_owners: Box<[SpecOwner]>,
    pub notes: Box<[Noted]>,
    /// The last few.
    pub own_rollouts: Box<[OwnRollout]>,
    /// `spec.replicas` in the manifest that client-side apply last sent.
    pub applied_replicas: Option<u32>,
    pub gitops: Option<Box<GitOps>>,
    /// When Helm last wrote it, if that may have been Helm 3.
    pub helm_3_wrote: Option<Time>,
    pub controlled_by: Option<Box<ControlledBy>>,
    pub specifics: Specifics,
}

/// The object that made a workload and keeps it in line, such as an operator's resource.
#[derive(Clone, Debug, PartialEq)]
pub struct ControlledBy {
    pub kind: Text,
    pub name: Text,
    pub uid: Uid,
}

impl Display for ControlledBy {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{} {}", self.kind, self.name)
    }
}

impl Workload {
    /// `deployment/web`, as kubectl takes it.
    pub fn reference(&self) -> String {
        format!("{}/{}", self.kind.name().to_lowercase(), self.name)
    }

    pub fn object(&self) -> ObjectRef {
        let (namespace, name) = (self.namespace.clone(), self.name.clone());
        ObjectRef {
            resource: self.kind.resource(),
            namespace,
            name,
            uid: self.uid,
            as_of: None,
        }
    }

    pub fn pod_object(&self, pod: &Pod) -> ObjectRef {
        ObjectRef {
            resource: Resource::Pods,
            namespace: self.namespace.clone(),
            name: (*pod.name).into(),
            uid: pod.uid,
            as_of: None,
        }
    }

    /// The verdict of `kubectl rollout status`, short of the deadline.
    pub fn is_rolled_out(&self) -> bool {
        self.is_observed() && self.status.rolled_out
    }

    /// `minReadySeconds` as its owner set it, short of the hold that stands in for a policy.
    pub fn own_min_ready_seconds(&self) -> u32 {
        let live = self.strategy_fields.min_ready_seconds;
        match self.saved_strategy.read() {
            Some((original, applied)) if applied.min_ready_seconds == live => {
                original.min_ready_seconds
            }
            _ => live,
        }
    }

    pub fn has_a_hold(&self) -> bool {
        self.strategy_fields.min_ready_seconds > self.own_min_ready_seconds()
    }

    /// `spec.paused`, as its controller reads it.
    pub fn is_paused_by_anyone(&self) -> bool {
        self.paused || self.pacer_pause.is_some()
    }

    /// Whether its pods are replaced only when someone deletes them.
    pub fn updates_on_delete(&self) -> bool {
        self.kind.owns_pods_of_revisions() && self.strategy_fields.strategy == Strategy::Unpaced
    }

    pub fn is_finished_job(&self) -> bool {
        self.job().is_some_and(|job| job.finished)
    }

    pub fn is_a_scheduled_job(&self) -> bool {
        self.job().is_some_and(|job| job.is_scheduled)
    }

    pub fn job(&self) -> Option<&Job> {
        if let Specifics::Job(job) = &self.specifics {
            Some(job)
        } else {
            None
        }
    }

    pub fn ordinals(&self) -> Option<&Ordinals> {
        if let Specifics::StatefulSet(ordinals) = &self.specifics {
            Some(ordinals)
        } else {
            None
        }
    }

    pub fn is_ordered(&self) -> bool {
        self.ordinals().is_some_and(|ordinals| ordinals.ordered)
    }

    /// How many pods a rollout replaces: all, short of a partition.
    pub fn to_update(&self) -> u32 {
        self.desired
            .saturating_sub(self.ordinals().map_or(0, |ordinals| ordinals.partition))
    }

    /// Whether the status describes the present spec.
    pub fn is_observed(&self) -> bool {
        self.status.observed_generation >= self.generation
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorkloadStatus {
    pub observed_generation: i64,
    pub replicas: u32,
    pub updated: u32,
    /// By these counts, as `kubectl rollout status` reads them for this kind.
    pub rolled_out: bool,
    /// Its controller is still waiting for something that this verdict leaves out.
    pub is_settling: bool,
    /// Pods of a DaemonSet that run on where it would no longer put them.
    pub misscheduled: u32,
    /// How often a Deployment's new ReplicaSet had a name that was taken.
    pub collisions: u32,
    pub awaits_promotion: bool,
    pub awaits_first_trigger: bool,
    /// The name of the revision being rolled out, for the kinds that state it.
    pub current_revision: Text,
    /// Why its controller has given up, in the controller's words.
    pub failure: Option<Text>,
    pub progress: Option<Progress>,
    /// Why the controller could not create a ReplicaSet or a pod.
    pub create_failure: Option<Text>,
}

/// The Progressing condition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    pub reason: ProgressReason,
    pub updated: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProgressReason {
    Underway,
    Finished,
    DeadlineExceeded,
}

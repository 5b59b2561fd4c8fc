//! What only some kinds have.

use crate::model::objects::text::Text;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Specifics {
    #[default]
    None,
    StatefulSet(Ordinals),
    Job(Job),
    Argo(Box<ArgoProgress>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ordinals {
    pub first: u32,
    /// So many pods, from the first, stay on the old revision.
    pub partition: u32,
    /// `OrderedReady`: one pod at a time, and none while another is not ready.
    pub ordered: bool,
    /// Its controller has yet to see every pod ready on the latest revision.
    pub updating: bool,
    /// A scale-down deletes the pods' volume claims too.
    pub deletes_claims: bool,
    /// Each pod has a claim for each, named after it and the pod.
    pub claim_templates: Box<[Text]>,
}

/// `kubectl create job --from` sets this annotation.
pub const CREATED_BY_HAND: &str = "cronjob.kubernetes.io/instantiate";

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub parallelism: u32,
    pub completions: Option<u32>,
    pub succeeded: u32,
    pub failed: u32,
    pub finished: bool,
    /// A CronJob made it, and no person or pipeline asked for it.
    pub is_scheduled: bool,
    /// A `podFailurePolicy` allows only one replacement policy.
    pub has_failure_policy: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ArgoProgress {
    pub blue_green: bool,
    /// The name of the stable ReplicaSet.
    pub stable: Text,
    /// `step 2/5: pause 10m`.
    pub step: Option<Text>,
    pub pause_reason: Option<Text>,
    /// Its controller's words for what it is waiting for.
    pub message: Text,
}

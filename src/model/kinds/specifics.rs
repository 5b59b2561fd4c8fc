//! What only some kinds have.

use super::argo_rollout::ArgoProgress;
use super::job::Job;
use super::stateful_set::Ordinals;
use crate::model::objects::{Text, Uid};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Specifics {
    #[default]
    None,
    StatefulSet(Ordinals),
    Job(Job),
    /// A ReplicaSet or ReplicationController whose controller is of a kind that we do not know.
    Controlled {
        by: Text,
        uid: Uid,
    },
    Argo(Box<ArgoProgress>),
}

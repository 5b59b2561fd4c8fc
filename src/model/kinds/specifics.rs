//! What only some kinds have.

use super::argo_rollout::ArgoProgress;
use super::job::Job;
use super::stateful_set::Ordinals;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Specifics {
    #[default]
    None,
    StatefulSet(Ordinals),
    Job(Job),
    Argo(Box<ArgoProgress>),
}

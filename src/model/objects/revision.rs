//! The slim revision record: a ReplicaSet, a ReplicationController or a ControllerRevision.

use std::rc::Rc;

use super::template::Template;
use super::text::Text;
use super::time::Time;
use super::uid::Uid;
use crate::model::kinds::kind::Resource;

#[derive(Clone, Debug, PartialEq)]
pub struct Revision {
    pub uid: Uid,
    pub version: u64,
    pub resource: Resource,
    pub name: Text,
    pub owner: Uid,
    pub created: Time,
    pub number: Option<i64>,
    /// The numbers that it had before rollbacks returned to it, oldest first.
    pub former_numbers: Box<[i64]>,
    /// When a ControllerRevision was last written, which only a new number does.
    pub written: Option<Time>,
    pub change_cause: Text,
    pub generation: i64,
    pub desired: u32,
    pub min_ready_seconds: u32,
    pub template: Rc<Template>,
    /// The controller's own counts, which lag the pods.
    pub counted: u32,
    pub ready: u32,
    pub available: u32,
    /// The `desired-replicas` and `max-replicas` annotations of its last resize.
    pub sized_for: Option<u32>,
    pub sized_within: Option<u32>,
    pub create_failure: Option<Box<str>>,
}

impl Revision {
    /// Whether it first ran before the other did. Times are in whole seconds, so numbers are surer.
    pub fn is_older_than(&self, other: &Self) -> bool {
        let first_number = |it: &Self| it.former_numbers.first().copied().or(it.number);
        if self.former_numbers.is_empty() && other.former_numbers.is_empty() {
            self.created <= other.created
        } else {
            first_number(self) < first_number(other)
        }
    }
}

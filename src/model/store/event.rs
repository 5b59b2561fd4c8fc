//! The only things that change the model.

use std::rc::Rc;

use super::link::Link;
use crate::model::kinds::kind::Resource;
use crate::model::objects::backend::OtherPod;
use crate::model::objects::disruption_budget::DisruptionBudget;
use crate::model::objects::neighbours::{Autoscaler, ClusterEvent};
use crate::model::objects::node::ClusterNode;
use crate::model::objects::pod::{Owner, Pod};
use crate::model::objects::quota::{Addition, Quota};
use crate::model::objects::revision::Revision;
use crate::model::objects::service::Service;
use crate::model::objects::text::Text;
use crate::model::objects::uid::Uid;
use crate::model::objects::workload::Workload;

#[derive(Clone, Debug)]
pub enum Event {
    Applied(Resource, Object),
    Deleted(Resource, Uid),
    /// The object exists, and could not be decoded.
    Unreadable(Resource, Uid),
    /// Whatever is not applied again before `ListFinished` is gone.
    ListStarted(Resource),
    ListFinished(Resource),
    Link(Resource, Link),
    /// Every pod of these workloads, ahead of the first list of all pods.
    EarlyPods {
        workloads: Vec<Uid>,
        pods: Vec<Object>,
    },
    /// For a recording: what the next event was decoded from. It changes nothing.
    Verbatim(Verbatim),
}

#[derive(Clone, Debug)]
pub enum Verbatim {
    Json(Box<[u8]>),
    Protobuf(Box<[u8]>),
}

#[derive(Clone, Debug)]
pub enum Object {
    Workload(Box<Workload>),
    Revision(Box<Revision>),
    /// A workload that is its own only revision, with its own labels.
    Standalone {
        workload: Box<Workload>,
        revision: Box<Revision>,
        labels: Box<[(Text, Text)]>,
    },
    Pod(Box<Pod>, Owner),
    OtherPod(Box<OtherPod>),
    Service(Rc<Service>),
    Autoscaler(Box<Autoscaler>),
    DisruptionBudget(Box<DisruptionBudget>),
    Node(Box<ClusterNode>),
    Quota(Box<Quota>),
    Addition(Box<Addition>),
    ClusterEvent(Box<ClusterEvent>),
}

impl Object {
    pub fn uid(&self) -> Uid {
        match self {
            Self::Workload(workload) | Self::Standalone { workload, .. } => workload.uid,
            Self::Revision(revision) => revision.uid,
            Self::Pod(pod, _) => pod.uid,
            Self::OtherPod(pod) => pod.uid,
            Self::Service(service) => service.uid,
            Self::Autoscaler(autoscaler) => autoscaler.uid,
            Self::DisruptionBudget(budget) => budget.uid,
            Self::Node(node) => node.uid,
            Self::Quota(quota) => quota.uid,
            Self::Addition(addition) => addition.uid,
            Self::ClusterEvent(event) => event.uid,
        }
    }
}

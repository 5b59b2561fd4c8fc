//! Nodes that are being emptied, and the pods that are still on them.

use foldhash::HashMap;
use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

use super::model::Model;
use crate::model::kinds::kind::{Kind, Resource};
use crate::model::objects::deletion::Disruption;
use crate::model::objects::pod::{Class, Pod};
use crate::model::objects::text::count_of;
use crate::model::objects::workload::Workload;
use crate::model::store::link::Link;

#[derive(Debug)]
pub struct Drain<'a> {
    pub node: &'a str,
    pub sign: DrainSign,
    /// By workload and name. A drain leaves a DaemonSet's pods, so those are not among them.
    pub pods: Vec<(&'a Workload, &'a Pod)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DrainSign {
    Cordoned,
    Tainted {
        by: &'static str,
        is_cordoned: bool,
    },
    /// All that shows while nodes cannot be read.
    Evictions,
}

/// The fullest first.
pub fn drains(model: &Model) -> Vec<Drain<'_>> {
    let empty = |(node, sign)| {
        (
            node,
            Drain {
                node,
                sign,
                pods: Vec::new(),
            },
        )
    };
    let mut by_node = HashMap::from_iter(signs(model).into_iter().map(empty));
    if by_node.is_empty() {
        return Vec::new();
    }
    for pod in model.pods.iter() {
        if let Some(drain) = by_node.get_mut(pod.node.as_str())
            && pod.class() != Class::Finished
            && let Some((workload, _)) = model.rollout_of(pod)
            && workload.kind != Kind::DaemonSet
        {
            drain.pods.push((workload, pod));
        }
    }
    let mut drains = Vec::from_iter(by_node.into_values().filter(|it| !it.pods.is_empty()));
    for drain in &mut drains {
        drain.pods.sort_by_key(|(workload, pod)| {
            (&workload.namespace, &workload.name, workload.uid, &pod.name)
        });
    }
    drains.sort_by_key(|drain| (Reverse(drain.pods.len()), drain.node));
    drains
}

fn signs(model: &Model) -> Vec<(&str, DrainSign)> {
    match model.link(Resource::Nodes) {
        Some(Link::Loading) => Vec::new(),
        Some(Link::Live) => Vec::from_iter(model.nodes.leaving().map(|node| {
            let is_cordoned = node.spec.is_cordoned;
            let tainted = node
                .removed_by()
                .map(|by| DrainSign::Tainted { by, is_cordoned });
            (node.name.as_str(), tainted.unwrap_or(DrainSign::Cordoned))
        })),
        _ => {
            let groups = model.pods.groups();
            let unsettled = groups.flat_map(|(owner, _)| model.pods.unsettled(owner));
            let evicted = unsettled.filter(|pod| {
                // One with a notice was replaced by hand.
                pod.disruption == Some(Disruption::Eviction)
                    && pod.class() == Class::Terminating
                    && pod.eviction_notice().is_none()
            });
            Vec::from_iter(evicted.map(|pod| (pod.node.as_str(), DrainSign::Evictions)))
        }
    }
}

impl DrainSign {
    /// `None` if that is not known.
    pub fn is_cordoned(self) -> Option<bool> {
        match self {
            Self::Cordoned => Some(true),
            Self::Tainted { is_cordoned, .. } => Some(is_cordoned),
            Self::Evictions => None,
        }
    }

    /// To follow "the node".
    pub fn words(self) -> String {
        match self {
            Self::Cordoned => "is cordoned".into(),
            Self::Tainted { by, .. } => format!("is being removed by {by}"),
            Self::Evictions => "has pods being evicted".into(),
        }
    }
}

impl Display for Drain<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let pods = count_of(self.pods.len(), "pod");
        write!(
            out,
            "Node {} {}, with {pods} left.",
            self.node,
            self.sign.words()
        )
    }
}

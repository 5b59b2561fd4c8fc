//! The Service ports that a workload's pods are behind, or were.

use std::rc::Rc;

use crate::model::objects::backend::{Backend, Endpoints, Served};
use crate::model::objects::pod::Pod;
use crate::model::objects::service::{Mismatch, Service, ServicePort};
use crate::model::objects::time::Time;
use crate::model::store::Store;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Services {
    /// By name and port. While Services cannot be read, these are only remembered.
    pub(super) ports: Box<[PortStatus]>,
    pub(super) are_known: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PortStatus {
    pub service: Rc<Service>,
    pub(super) index: usize,
    /// Among this workload's pods.
    pub own: Endpoints,
    /// By any pod.
    pub served: Served,
    pub loss: Option<Box<PortLoss>>,
    /// Whether the port has had endpoints, and looks to this workload for more.
    pub(super) is_relied_on: bool,
    /// The Service as it was when we last saw this workload serve the port.
    pub(super) last_served: Option<Rc<Service>>,
}

/// Why a port has no endpoint among the pods that the workload makes now.
#[derive(Clone, Debug, PartialEq)]
pub struct PortLoss {
    pub mismatch: Mismatch,
    pub by: LostBy,
    /// Otherwise nothing suggests that anyone misses it.
    pub is_recent: bool,
    /// The last write to the template or the Service.
    pub since: Time,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LostBy {
    /// With the last revision that the port sends to.
    Release { from: Option<i64> },
    /// One that we saw.
    ServiceEdit,
    /// It was so before we looked, and no release explains it.
    Unknown,
}

impl PortStatus {
    pub fn port(&self) -> &ServicePort {
        &self.service.ports[self.index]
    }

    /// `web:80`.
    pub fn address(&self) -> String {
        self.service.address(self.port())
    }

    pub fn sends_to(&self, backend: &Backend) -> bool {
        self.service.sends_to(backend, self.port())
    }

    /// How its users fare, as far as this workload answers for that.
    pub fn for_users(&self) -> Served {
        // Readiness does not decide who gets requests from such a Service.
        // And one for a single pod goes down with that pod, at any update.
        let is_exempt = self.service.publishes_unready || self.service.names_a_pod();
        let is_judged = self.is_relied_on && (!is_exempt || self.loss.is_some());
        if is_judged {
            self.served
        } else {
            Served::Fully
        }
    }

    /// How many pods of other workloads serve it.
    pub fn others(&self, store: &Store) -> u32 {
        let counted = store.services.get(self.service.uid);
        let all = counted.and_then(|counted| counted.ports.get(self.index));
        all.map_or(0, |all| all.serving.saturating_sub(self.own.serving))
    }

    /// `3 serving, 1 stopping, and 2 of other workloads serving`.
    pub fn counts(&self, store: &Store) -> String {
        let mut words = format!("{} serving", self.own.serving);
        if self.own.stopping > 0 {
            words += &format!(", {} stopping", self.own.stopping);
        }
        if let others @ 1.. = self.others(store) {
            words += &format!(", beside {others} of other workloads");
        }
        words
    }
}

impl Services {
    /// `None` while Services cannot be read.
    pub fn known(&self) -> Option<&[PortStatus]> {
        self.are_known.then_some(&self.ports)
    }

    pub fn ports(&self) -> impl Iterator<Item = &PortStatus> {
        self.known().into_iter().flatten()
    }

    /// Those through which users reach such a pod.
    pub fn in_front_of(&self, backend: &Backend) -> impl Iterator<Item = &PortStatus> {
        let ports = self.ports();
        ports.filter(|status| !status.service.is_headless && status.sends_to(backend))
    }

    /// The worst of its ports.
    pub fn for_users(&self) -> Served {
        let each = self.ports().map(PortStatus::for_users);
        each.max().unwrap_or_default()
    }

    /// For a pod's row: the ports that it is an endpoint of. `None` where there is no Service.
    pub fn of_pod(&self, pod: &Pod) -> Option<String> {
        self.ports().next()?;
        let ports = self.ports().filter(|status| status.sends_to(&pod.backend));
        let addresses = Vec::from_iter(ports.map(PortStatus::address)).join(" ");
        Some(match pod.endpoints().served() {
            Served::Not => String::new(),
            _ if addresses.is_empty() => "none".into(),
            Served::Fully => addresses,
            Served::ByStoppingPods => format!("({addresses})"),
        })
    }
}

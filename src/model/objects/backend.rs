//! A pod as a Service sees it: its labels and ports, and how it joins and leaves the endpoints.

use std::ops::{AddAssign, SubAssign};
use std::rc::Rc;

use super::text::Text;
use super::uid::Uid;

/// Sorted by key.
pub type Labels = Box<[(Text, Text)]>;

/// Of a pod or a template. The pods of a revision share one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Backend {
    pub labels: Labels,
    /// Those that run for as long as the pod does.
    pub containers: Box<[BackendContainer]>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BackendContainer {
    pub name: Text,
    pub ports: Box<[ContainerPort]>,
    /// A readiness or a startup probe. Either keeps requests away while it starts.
    pub is_probed: bool,
    /// A sleep of no time does not count.
    pub has_pre_stop: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ContainerPort {
    pub name: Text,
    pub number: u16,
    pub protocol: Protocol,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Protocol {
    #[default]
    Tcp,
    Udp,
    Sctp,
}

impl Protocol {
    pub fn named(name: &str) -> Self {
        match name {
            "UDP" => Self::Udp,
            "SCTP" => Self::Sctp,
            _ => Self::Tcp,
        }
    }

    /// To follow a port. The usual one goes without saying.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Tcp => "",
            Self::Udp => "/UDP",
            Self::Sctp => "/SCTP",
        }
    }
}

impl Backend {
    pub fn label(&self, key: &str) -> Option<&Text> {
        let found = self.labels.iter().find(|(name, _)| name == key);
        found.map(|(_, value)| value)
    }

    pub fn ports(&self) -> impl Iterator<Item = &ContainerPort> {
        self.containers.iter().flat_map(|it| &it.ports)
    }
}

/// A pod that belongs to no workload that we know. It can still serve a Service.
#[derive(Clone, Debug, PartialEq)]
pub struct OtherPod {
    pub uid: Uid,
    pub namespace: Text,
    pub backend: Rc<Backend>,
    pub endpoints: Endpoints,
}

/// Numbers of pods, as an EndpointSlice would list them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Endpoints {
    /// Not terminating, and ready or not.
    pub active: u32,
    pub serving: u32,
    /// Ready and terminating. They get requests only while none is serving.
    pub stopping: u32,
}

/// Declared from the best to the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Served {
    #[default]
    Fully,
    ByStoppingPods,
    Not,
}

impl Endpoints {
    /// Of one pod that has not ended.
    pub fn of_pod(is_ready: bool, is_terminating: bool) -> Self {
        Self {
            active: (!is_terminating).into(),
            serving: (is_ready && !is_terminating).into(),
            stopping: (is_ready && is_terminating).into(),
        }
    }

    pub fn served(self) -> Served {
        match (self.serving, self.stopping) {
            (1.., _) => Served::Fully,
            (0, 1..) => Served::ByStoppingPods,
            (0, 0) => Served::Not,
        }
    }
}

impl AddAssign for Endpoints {
    fn add_assign(&mut self, other: Self) {
        self.active += other.active;
        self.serving += other.serving;
        self.stopping += other.stopping;
    }
}

impl SubAssign for Endpoints {
    fn sub_assign(&mut self, other: Self) {
        self.active -= other.active;
        self.serving -= other.serving;
        self.stopping -= other.stopping;
    }
}

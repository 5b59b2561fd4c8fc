//! A Service with a selector, and which pods it sends requests to.

use super::backend::{Backend, BackendContainer, ContainerPort, Labels, Protocol};
use super::selector::{Requirement, Selector};
use super::text::Text;
use super::time::Time;
use super::uid::Uid;
use super::workload::Workload;

const POD_NAME_LABEL: &str = "statefulset.kubernetes.io/pod-name";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Service {
    pub uid: Uid,
    pub namespace: Text,
    pub name: Text,
    pub labels: Labels,
    /// Never empty.
    pub selector: Labels,
    pub ports: Box<[ServicePort]>,
    /// It only names pods in DNS, so it says nothing of users.
    pub is_headless: bool,
    /// Requests go to pods that are not ready too.
    pub publishes_unready: bool,
    pub created: Time,
    pub edited: Option<ServiceEdit>,
}

/// The last write by an owner of its selector or ports, other than its creation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ServiceEdit {
    pub at: Time,
    /// That owner has its labels too, and a new chart version changes nothing else.
    pub may_be_of_labels: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ServicePort {
    pub number: u16,
    pub protocol: Protocol,
    pub target: TargetPort,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TargetPort {
    /// Kubernetes does not check that a container has it.
    Number(u16),
    Name(Text),
}

/// Why a pod is no endpoint of a port.
#[derive(Clone, Debug, PartialEq)]
pub enum Mismatch {
    Label { key: Text, selected: Text },
    PortName(Text),
}

impl ServicePort {
    /// Whether it is the same port to a client.
    pub fn is(&self, other: &Self) -> bool {
        (self.number, self.protocol) == (other.number, other.protocol)
    }

    pub fn targets(&self, port: &ContainerPort) -> bool {
        let is_named = match &self.target {
            TargetPort::Number(number) => port.number == *number,
            TargetPort::Name(name) => port.name == *name,
        };
        is_named && port.protocol == self.protocol
    }

    pub fn is_declared_in(&self, backend: &Backend) -> bool {
        backend.ports().any(|it| self.targets(it))
    }

    pub fn resolves_in(&self, backend: &Backend) -> bool {
        matches!(self.target, TargetPort::Number(_)) || self.is_declared_in(backend)
    }

    /// The container that declares the port. If none does, it can be any of them.
    pub fn listeners<'a>(&self, backend: &'a Backend) -> &'a [BackendContainer] {
        let declares = |it: &&BackendContainer| it.ports.iter().any(|port| self.targets(port));
        let found = backend.containers.iter().find(declares);
        found.map_or(&backend.containers, std::slice::from_ref)
    }
}

impl Service {
    /// `web:80`.
    pub fn address(&self, port: &ServicePort) -> String {
        format!("{}:{}{}", self.name, port.number, port.protocol.suffix())
    }

    pub fn written(&self) -> Time {
        self.edited.map_or(self.created, |edit| edit.at)
    }

    pub fn selects(&self, backend: &Backend) -> bool {
        let mut selector = self.selector.iter();
        selector.all(|(key, value)| backend.label(key) == Some(value))
    }

    pub fn sends_to(&self, backend: &Backend, port: &ServicePort) -> bool {
        self.selects(backend) && port.resolves_in(backend)
    }

    pub fn mismatches(&self, backend: &Backend, port: &ServicePort) -> Vec<Mismatch> {
        let mut mismatches = Vec::new();
        for (key, selected) in &self.selector {
            if backend.label(key) != Some(selected) {
                let (key, selected) = (key.clone(), selected.clone());
                mismatches.push(Mismatch::Label { key, selected });
            }
        }
        if let TargetPort::Name(name) = &port.target
            && !port.resolves_in(backend)
        {
            mismatches.push(Mismatch::PortName(name.clone()));
        }
        mismatches
    }

    /// Whether it is for one pod of a StatefulSet.
    pub fn names_a_pod(&self) -> bool {
        self.selector.iter().any(|(key, _)| key == POD_NAME_LABEL)
    }

    /// For a Service that selects nothing, so that only its name and labels tell whose it is.
    pub fn seems_meant_for(&self, workload: &Workload) -> bool {
        let owns = |labels| !workload.selector.0.is_empty() && workload.selector.matches(labels);
        self.namespace == workload.namespace
            && !self.names_a_pod()
            && (self.name == workload.name
                || owns(&self.selector)
                || owns(&self.labels)
                || self.seems_edited_away_from(workload))
    }

    /// Its selector is one label away from pods that have its port.
    fn seems_edited_away_from(&self, workload: &Workload) -> bool {
        let (Some(edit), pod) = (self.edited, &workload.template.backend) else {
            return false;
        };
        let selector = self.selector.iter();
        let mut missed = selector.filter(|(key, value)| pod.label(key) != Some(value));
        let (Some((key, selected)), None) = (missed.next(), missed.next()) else {
            return false;
        };
        let is_a_typo = pod.label(key).is_some_and(|it| is_misspelt(it, selected));
        // The parts of one chart are also one label apart, and are all edited at each upgrade.
        let names_the_app = |(other, _): &(Text, Text)| {
            other != key && workload.selector.0.iter().any(|(its, _)| its == other)
        };
        let is_a_switch = self.selector.iter().any(names_the_app)
            && (!edit.may_be_of_labels || workload.name.starts_with(self.name.as_str()));
        (is_a_typo || is_a_switch) && self.ports.iter().any(|port| port.is_declared_in(pod))
    }

    pub fn label_selector(&self) -> Selector {
        let term =
            |(key, value): &(Text, Text)| (key.clone(), Requirement::In([value.clone()].into()));
        Selector(self.selector.iter().map(term).collect())
    }
}

/// Names that differ in a number are those of siblings.
fn is_misspelt(right: &str, written: &str) -> bool {
    let digits = |text: &str| String::from_iter(text.chars().filter(char::is_ascii_digit));
    strsim::damerau_levenshtein(right, written) == 1 && digits(right) == digits(written)
}

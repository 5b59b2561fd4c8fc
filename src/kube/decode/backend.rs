//! What a Service sees of a pod or a template.

use foldhash::quality::FixedState;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::cell::RefCell;
use std::hash::{BuildHasher, Hash, Hasher};
use std::rc::Rc;

use super::interner::Interner;
use super::meta::{Str, StringMap, labels};
use crate::model::{Backend, BackendContainer, ContainerPort, Labels, Protocol};

#[derive(Default, Deserialize, Hash)]
#[serde(rename_all = "camelCase", default)]
pub struct Port<'a> {
    #[serde(borrow)]
    pub name: Str<'a>,
    pub container_port: u16,
    pub protocol: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Lifecycle {
    pub pre_stop: Option<Hook>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Hook {
    pub sleep: Option<Sleep>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Sleep {
    pub seconds: i64,
}

impl Lifecycle {
    pub fn has_pre_stop(&self) -> bool {
        let hook = self.pre_stop.as_ref();
        hook.is_some_and(|hook| hook.sleep.as_ref().is_none_or(|it| it.seconds > 0))
    }
}

/// Borrowed from the response.
#[derive(Hash)]
pub struct Listener<'a> {
    pub name: &'a Str<'a>,
    pub ports: &'a [Port<'a>],
    pub is_probed: bool,
    pub has_pre_stop: bool,
}

impl Listener<'_> {
    fn to_model(&self) -> BackendContainer {
        let port = |port: &Port| ContainerPort {
            name: port.name.text(),
            number: port.container_port,
            protocol: Protocol::named(&port.protocol),
        };
        BackendContainer {
            name: self.name.text(),
            ports: self.ports.iter().map(port).collect(),
            is_probed: self.is_probed,
            has_pre_stop: self.has_pre_stop,
        }
    }
}

thread_local! {
    static KNOWN: RefCell<Interner<Backend>> = RefCell::default();
}

pub fn of_pod<'a>(
    pod_labels: &StringMap,
    containers: impl Iterator<Item = Listener<'a>> + Clone,
) -> Rc<Backend> {
    let mut hasher = FixedState::default().build_hasher();
    pod_labels.hash(&mut hasher);
    containers.clone().for_each(|it| it.hash(&mut hasher));
    let identity = hasher.finish();
    KNOWN.with_borrow_mut(|known| {
        known.get_or_insert(identity, || {
            let containers = containers.map(|it| it.to_model()).collect();
            let labels = labels(pod_labels);
            Backend { labels, containers }
        })
    })
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct TemplateSpec<'a> {
    #[serde(borrow)]
    containers: Vec<TemplateContainer<'a>>,
    init_containers: Vec<TemplateContainer<'a>>,
}

/// A recording masks its probes and hooks, so they are not looked into.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct TemplateContainer<'a> {
    #[serde(borrow)]
    name: Str<'a>,
    restart_policy: Str<'a>,
    ports: Vec<Port<'a>>,
    readiness_probe: Option<IgnoredAny>,
    startup_probe: Option<IgnoredAny>,
}

/// Only pods stop, so it leaves their hooks out.
pub fn of_template(spec: &str, labels: Labels) -> Backend {
    // The first recordings hold masks in place of the ports.
    let spec: TemplateSpec = serde_json::from_str(spec).unwrap_or_default();
    let init = spec.init_containers.iter();
    let sidecars = init.filter(|it| &*it.restart_policy == "Always");
    let containers = spec
        .containers
        .iter()
        .chain(sidecars)
        .map(|container| Listener {
            name: &container.name,
            ports: &container.ports,
            is_probed: container.readiness_probe.is_some() || container.startup_probe.is_some(),
            has_pre_stop: false,
        });
    let containers = containers.map(|it| it.to_model()).collect();
    Backend { labels, containers }
}

//! Services.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::item::Item;
use super::managed_fields::ManagedFields;
use super::meta::{Metadata, Str, StringMap, labels};
use crate::model::{self, Object, Protocol, ServiceEdit, ServicePort, TargetPort};

#[derive(Deserialize)]
pub struct Service<'a> {
    #[serde(borrow)]
    metadata: Metadata<'a, StringMap<'a>, IgnoredAny>,
    #[serde(default)]
    spec: Spec<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Spec<'a> {
    #[serde(borrow, rename = "type")]
    kind: Str<'a>,
    selector: StringMap<'a>,
    ports: Vec<Port<'a>>,
    #[serde(rename = "clusterIP")]
    cluster_ip: Str<'a>,
    publish_not_ready_addresses: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Port<'a> {
    port: u16,
    #[serde(borrow)]
    protocol: Str<'a>,
    target_port: Str<'a>,
}

impl Port<'_> {
    fn to_model(&self) -> ServicePort {
        ServicePort {
            number: self.port,
            protocol: Protocol::named(&self.protocol),
            target: match self.target_port.parse() {
                Ok(number) => TargetPort::Number(number),
                Err(_) if self.target_port.is_empty() => TargetPort::Number(self.port),
                Err(_) => TargetPort::Name(self.target_port.text()),
            },
        }
    }
}

impl Service<'_> {
    /// A Service has no generation, so only its field managers show an edit.
    fn edited(&self) -> Option<ServiceEdit> {
        let managed = ManagedFields::read(self.metadata.managed_fields);
        let writes = managed.writes_of_routing();
        let last = writes
            .iter()
            .max_by_key(|it| (it.at, !it.may_be_of_labels))?;
        (last.at > self.metadata.created() || writes.len() > 1).then_some(*last)
    }
}

impl From<Service<'_>> for Item {
    fn from(service: Service) -> Self {
        let Service { metadata, spec } = &service;
        // Something other than pods decides the endpoints of the others.
        let selects = !spec.selector.is_empty() && &*spec.kind != "ExternalName";
        let record = selects.then(|| model::Service {
            uid: metadata.uid(),
            namespace: metadata.namespace.text(),
            name: metadata.name.text(),
            labels: labels(&metadata.labels),
            selector: labels(&spec.selector),
            ports: spec.ports.iter().map(Port::to_model).collect(),
            is_headless: &*spec.cluster_ip == "None",
            publishes_unready: spec.publish_not_ready_addresses,
            created: metadata.created(),
            edited: service.edited(),
        });
        Self::new(metadata, record.map(|it| Object::Service(it.into())))
    }
}

//! The objects of a release that bear on one namespace.

use serde_json::Value;

use crate::model::{Kind, Text};
use crate::run::document::Document;

/// The resources of these groups name Secrets and ConfigMaps, and make none for a workload.
const ONLY_REFER: [&str; 5] = [
    "monitoring.coreos.com",
    "networking.istio.io",
    "security.istio.io",
    "traefik.io",
    "keda.sh",
];

pub struct Release<'a> {
    pub namespace: &'a Text,
    /// With those that belong to no namespace.
    documents: Vec<&'a Document>,
}

impl<'a> Release<'a> {
    /// `usual` is the namespace of a manifest that names none.
    pub fn new(documents: &'a [Document], namespace: &'a Text, usual: &Text) -> Self {
        let is_here = |document: &&Document| match &*document.namespace {
            "" => namespace == usual || is_of_the_cluster(document),
            its => its == namespace,
        };
        Self {
            namespace,
            documents: documents.iter().filter(is_here).collect(),
        }
    }

    pub fn all(&self, group: &'a str, kind: &'a str) -> impl Iterator<Item = &'a Document> {
        let documents = self.documents.iter().copied();
        documents.filter(move |it| it.is(group, kind))
    }

    /// Of two with one name, the later is applied last.
    pub fn get(&self, group: &'a str, kind: &'a str, name: &str) -> Option<&'a Document> {
        self.all(group, kind).filter(|it| it.name == name).last()
    }

    pub fn workload(&self, kind: Kind, name: &str) -> Option<&'a Document> {
        self.get(kind.resource().group(), kind.name(), name)
    }

    /// What may create an object of this name once it is applied: an operator's resource, a hook
    /// or a StatefulSet.
    pub fn possible_maker_of(&self, name: &str) -> Option<&'a Document> {
        self.documents.iter().copied().find(|document| {
            let is_an_operators = document.group.contains('.')
                && !document.group.ends_with("k8s.io")
                && !ONLY_REFER.contains(&&*document.group)
                && !document.is("argoproj.io", "Rollout");
            let is_named_after_it = name.starts_with(&format!("{}-", document.name));
            let is_a_hook = document.json["metadata"]["annotations"]["helm.sh/hook"].is_string();
            let may_be_an_argument = is_a_hook && document.is("batch", "Job");
            (is_an_operators && is_named_after_it)
                || ((is_an_operators || may_be_an_argument) && mentions(&document.json, name))
                || makes_the_claim(document, name)
        })
    }

    /// Webhooks and policies, which admit or refuse pods only once they are applied.
    pub fn policies(&self) -> impl Iterator<Item = &'a Document> {
        let documents = self.documents.iter().copied();
        documents.filter(|it| it.group == "admissionregistration.k8s.io")
    }
}

fn is_of_the_cluster(document: &Document) -> bool {
    ["Namespace", "PriorityClass", "RuntimeClass"].contains(&&*document.kind)
        || document.group == "admissionregistration.k8s.io"
}

fn makes_the_claim(document: &Document, claim: &str) -> bool {
    let templates = document.json["spec"]["volumeClaimTemplates"].as_array();
    let mut names = templates
        .into_iter()
        .flatten()
        .filter_map(|it| it["metadata"]["name"].as_str());
    names.any(|name| claim.starts_with(&format!("{name}-{}-", document.name)))
}

fn mentions(json: &Value, name: &str) -> bool {
    match json {
        Value::String(text) => text.contains(name),
        Value::Array(items) => items.iter().any(|it| mentions(it, name)),
        Value::Object(fields) => fields.values().any(|it| mentions(it, name)),
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}

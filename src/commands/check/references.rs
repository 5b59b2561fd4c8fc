//! The ConfigMaps, Secrets, claims and ServiceAccount that a template names, and whether the
//! release or the cluster has them.

use futures::{StreamExt, stream};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

use super::merge::DroppedKey;
use super::release::Release;
use crate::causes::{CREATION_DENIED, MISCONFIGURED};
use crate::kube::api::{Api, escape};
use crate::kube::fetch::READS_AT_ONCE;
use crate::kube::{decode, fetch};
use crate::model::{Access, Model, ObjectName, Reading, Text, clean};
use crate::plan::new_pods::finding::{Certainty, Findings};

/// Kubernetes puts it in every namespace.
const ROOT_CA: &str = "kube-root-ca.crt";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ObjectKind {
    ConfigMap,
    Secret,
    Claim,
    ServiceAccount,
}

/// What a pod cannot start without, each with the keys that it needs.
#[derive(Debug, Default)]
pub struct References(BTreeMap<(ObjectKind, Text), BTreeSet<Text>>);

enum Found {
    /// With its keys, where they are known.
    Present(Option<BTreeSet<Text>>),
    /// The keys that it is sure to have. The one in the cluster may keep others.
    AtLeast(BTreeSet<Text>),
    Claim(Access),
    Missing,
    Unknown(Text),
}

pub struct Inventory(BTreeMap<(ObjectKind, Text), Found>);

impl ObjectKind {
    fn name(self) -> &'static str {
        match self {
            Self::ConfigMap => "ConfigMap",
            Self::Secret => "Secret",
            Self::Claim => "PersistentVolumeClaim",
            Self::ServiceAccount => "ServiceAccount",
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl References {
    /// Admission looks for the ServiceAccount itself, if it was asked.
    pub fn of(template: &Value, with_the_account: bool) -> Self {
        let (mut found, spec) = (Self::default(), &template["spec"]);
        let containers = || items(&spec["containers"]).chain(items(&spec["initContainers"]));
        for container in containers() {
            for variable in items(&container["env"]) {
                found.add(
                    ObjectKind::ConfigMap,
                    &variable["valueFrom"]["configMapKeyRef"],
                    "name",
                );
                found.add(
                    ObjectKind::Secret,
                    &variable["valueFrom"]["secretKeyRef"],
                    "name",
                );
            }
            for source in items(&container["envFrom"]) {
                found.add(ObjectKind::ConfigMap, &source["configMapRef"], "name");
                found.add(ObjectKind::Secret, &source["secretRef"], "name");
            }
        }
        for volume in items(&spec["volumes"]) {
            found.add(
                ObjectKind::Claim,
                &volume["persistentVolumeClaim"],
                "claimName",
            );
            // The kubelet skips a volume that no container mounts.
            let mut mounts = containers().flat_map(|it| items(&it["volumeMounts"]));
            if !mounts.any(|mount| mount["name"] == volume["name"]) {
                continue;
            }
            found.add(ObjectKind::ConfigMap, &volume["configMap"], "name");
            found.add(ObjectKind::Secret, &volume["secret"], "secretName");
            for source in items(&volume["projected"]["sources"]) {
                found.add(ObjectKind::ConfigMap, &source["configMap"], "name");
                found.add(ObjectKind::Secret, &source["secret"], "name");
            }
        }
        if with_the_account && spec["serviceAccountName"] != "default" {
            found.add(ObjectKind::ServiceAccount, spec, "serviceAccountName");
        }
        found
    }

    fn add(&mut self, kind: ObjectKind, reference: &Value, name_field: &str) {
        let name = reference[name_field].as_str().unwrap_or_default();
        if !name.is_empty() && reference["optional"] != true {
            let keys = items(&reference["items"]).chain([reference]);
            let keys = keys.filter_map(|it| it["key"].as_str()).map(clean);
            self.0.entry((kind, clean(name))).or_default().extend(keys);
        }
    }
}

impl Inventory {
    pub async fn take(
        api: &Api,
        release: &Release<'_>,
        all: impl Iterator<Item = &References>,
    ) -> Self {
        let mut needed: BTreeMap<_, BTreeSet<Text>> = BTreeMap::new();
        for (object, keys) in all.flat_map(|it| &it.0) {
            needed
                .entry(object.clone())
                .or_default()
                .extend(keys.clone());
        }
        let look = async |((kind, name), keys): ((ObjectKind, Text), BTreeSet<Text>)| {
            let found = find(api, release, kind, &name, &keys).await;
            ((kind, name), found)
        };
        let looks = stream::iter(needed).map(look);
        Self(looks.buffer_unordered(READS_AT_ONCE).collect().await)
    }

    /// ConfigMaps and claims are judged as a plan judges them, from the model.
    pub fn add_to(&self, model: &mut Model, namespace: &Text) {
        for ((kind, name), found) in &self.0 {
            let object = match kind {
                ObjectKind::ConfigMap => ObjectName::config_map(namespace, name),
                ObjectKind::Claim => ObjectName::claim(namespace, name),
                ObjectKind::Secret | ObjectKind::ServiceAccount => continue,
            };
            let reading = match found {
                Found::Present(_) | Found::AtLeast(_) => None,
                Found::Claim(access) => Some(Reading::Claim(*access)),
                Found::Missing => Some(Reading::Missing),
                Found::Unknown(why) => Some(Reading::Failed(why.clone())),
            };
            model.set_reading(object, reading);
        }
    }

    /// For a workload that starts no pod now. Its next one would not start.
    pub fn check_for_later(&self, references: &References, findings: &mut Findings) {
        for (object @ (kind, name), keys) in &references.0 {
            if let Some(Found::Present(Some(present)) | Found::AtLeast(present)) =
                self.0.get(object)
                && let Some(key) = keys.difference(present).next()
            {
                let message = format!(
                    "Its pods use the key {key}, which {} {name} lacks, so the next one may not \
                     start.",
                    kind.name()
                );
                findings.add(MISCONFIGURED, Certainty::Warns, message);
            }
        }
    }

    /// The rest: keys, Secrets and the ServiceAccount.
    pub fn check(&self, references: &References, findings: &mut Findings) {
        for (object @ (kind, name), keys) in &references.0 {
            let what = format!("{} {name}", kind.name());
            match (self.0.get(object), kind) {
                (Some(Found::Present(Some(present))), _) => {
                    for key in keys.difference(present) {
                        let message = format!(
                            "The new pods use the key {key}, which {what} lacks, so none can start."
                        );
                        findings.add(MISCONFIGURED, Certainty::Blocks, message);
                    }
                }
                (Some(Found::AtLeast(present)), _) => {
                    for key in keys.difference(present) {
                        let message = format!(
                            "The new pods use the key {key}, which the release's {what} lacks. \
                             They start only if someone else has added it."
                        );
                        findings.add(MISCONFIGURED, Certainty::Warns, message);
                    }
                }
                (Some(Found::Present(None)), _) if !keys.is_empty() => findings.skip(
                    "the keys of Secrets in the cluster",
                    "their values are never read",
                ),
                (_, ObjectKind::ConfigMap | ObjectKind::Claim) => {}
                (Some(Found::Missing), _) => findings.add(
                    if *kind == ObjectKind::Secret {
                        MISCONFIGURED
                    } else {
                        CREATION_DENIED
                    },
                    Certainty::Blocks,
                    format!("The new pods use {what}, which does not exist, so none can start."),
                ),
                (Some(Found::Unknown(why)), _) => findings.skip(&what, why),
                _ => {}
            }
        }
    }
}

async fn find(
    api: &Api,
    release: &Release<'_>,
    kind: ObjectKind,
    name: &str,
    keys: &BTreeSet<Text>,
) -> Found {
    let described = |object: &Value| match kind {
        ObjectKind::Claim => Found::Claim(decode::access_to_a_claim(object)),
        _ => Found::Present(Some(keys_of(object))),
    };
    let (namespace, plural) = (escape(release.namespace), kind.name().to_lowercase() + "s");
    let path = format!("/api/v1/namespaces/{namespace}/{plural}/{}", escape(name));
    match release.get("", kind.name(), name).map(|it| &it.json) {
        // A controller fills in a Secret that is applied empty.
        Some(it) if kind == ObjectKind::Secret && keys_of(it).is_empty() => {
            return Found::Present(None);
        }
        Some(it) if keys.is_subset(&keys_of(it)) => return described(it),
        Some(it) => return with_keys_that_stay(api, kind, path, keys_of(it), keys).await,
        None if kind == ObjectKind::ConfigMap && name == ROOT_CA => {
            return Found::Present(Some(["ca.crt".into()].into()));
        }
        None => {}
    }
    let found = if kind == ObjectKind::Claim || (kind == ObjectKind::ConfigMap && !keys.is_empty())
    {
        fetch::json(api, path)
            .await
            .map(|it| it.as_ref().map(described))
    } else {
        fetch::exists(api, &path)
            .await
            .map(|it| it.then_some(Found::Present(None)))
    };
    match (found, release.possible_maker_of(name)) {
        (Ok(Some(found)), _) => found,
        (Ok(None), None) => Found::Missing,
        (Ok(None), Some(maker)) => Found::Unknown(
            format!(
                "it is missing, and {} {} may create it",
                maker.kind, maker.name
            )
            .into(),
        ),
        (Err(error), _) => Found::Unknown(error.in_brief()),
    }
}

/// An apply leaves the keys that others have added.
async fn with_keys_that_stay(
    api: &Api,
    kind: ObjectKind,
    path: String,
    mut keys: BTreeSet<Text>,
    needed: &BTreeSet<Text>,
) -> Found {
    if kind == ObjectKind::Secret {
        return match fetch::exists(api, &path).await {
            Ok(false) => Found::Present(Some(keys)),
            Ok(true) | Err(_) => Found::AtLeast(keys),
        };
    }
    let live = match fetch::json(api, path).await {
        Ok(live) => live.unwrap_or_default(),
        Err(error) => return Found::Unknown(error.in_brief()),
    };
    let those_that = |fate| {
        let all = keys_of(&live).into_iter();
        BTreeSet::from_iter(all.filter(|key| DroppedKey::of(key, &live) == fate))
    };
    keys.extend(those_that(DroppedKey::Stays));
    let at_most = &keys | &those_that(DroppedKey::MayStay);
    match needed.is_subset(&at_most) {
        true => Found::AtLeast(keys),
        false => Found::Present(Some(at_most)),
    }
}

fn keys_of(object: &Value) -> BTreeSet<Text> {
    let maps = ["data", "binaryData"].map(|map| object[map].as_object());
    let keys = maps.into_iter().flatten().flat_map(|map| map.keys());
    keys.map(|key| clean(key)).collect()
}

#[test]
fn only_what_a_pod_cannot_start_without_counts() {
    let template = serde_json::json!({"spec": {
        "containers": [{
            "env": [{"valueFrom": {"secretKeyRef": {"name": "db", "key": "password"}}}],
            "envFrom": [{"configMapRef": {"name": "extra", "optional": true}}],
            "volumeMounts": [{"name": "mounted"}],
        }],
        "volumes": [
            {"name": "unmounted", "secret": {"secretName": "unused"}},
            {"name": "mounted", "projected": {"sources": [
                {"configMap": {"name": "site", "items": [{"key": "index"}]}}]}},
        ],
    }});
    assert_eq!(
        format!("{:?}", References::of(&template, true).0),
        r#"{(ConfigMap, "site"): {"index"}, (Secret, "db"): {"password"}}"#
    );
}

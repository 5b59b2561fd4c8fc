//! What `kubectl apply` or Helm 3 makes of a manifest and the live object. A server-side apply
//! under another name would keep what the manifest no longer has, so it cannot stand in for them.

use serde_json::{Map, Value, json};

use super::three_way::three_way;
use crate::model::Quantity;
use crate::plan::next_apply::LAST_APPLIED;

const CLIENT_SIDE_MANAGERS: [&str; 2] = ["kubectl-client-side-apply", "helm"];

/// The manager that deployed it last, if that one applies on the server.
pub fn server_side_manager(live: &Value) -> Option<&str> {
    let deployers = managers(live).filter(|entry| deploys(entry));
    let last = deployers.max_by_key(|entry| (entry["time"].as_str(), applies(entry)))?;
    last["manager"].as_str().filter(|_| applies(last))
}

/// Whether the live object tells how the next manifest will be merged into it.
pub fn is_merge_known(live: &Value) -> bool {
    match server_side_manager(live) {
        Some(_) => managers(live).filter(|entry| deploys(entry)).count() == 1,
        None => is_applied_by_kubectl(live),
    }
}

pub fn merged(manifest: &Value, live: &Value) -> Value {
    let is_created_by_kubectl = has_manager(live, "kubectl-create") && !has_manager(live, "helm");
    if is_applied_by_kubectl(live) || is_created_by_kubectl {
        three_way(&last_applied(live), manifest, live)
    } else {
        with_what_others_set(&without_nulls(manifest), live)
    }
}

/// What becomes of a key that a live ConfigMap has, and its next manifest lacks.
#[derive(Clone, Copy, PartialEq)]
pub enum DroppedKey {
    Stays,
    MayStay,
    Goes,
}

impl DroppedKey {
    pub fn of(key: &str, live: &Value) -> Self {
        let maps = ["data", "binaryData"];
        let owns_it = |entry: &&Value| {
            let owned = |map: &str| &entry["fieldsV1"][format!("f:{map}")][format!("f:{key}")];
            maps.iter().any(|map| owned(map).is_object())
        };
        if is_applied_by_kubectl(live) {
            let applied = last_applied(live);
            return match maps.iter().all(|map| applied[map][key].is_null()) {
                true => Self::Stays,
                false => Self::Goes,
            };
        }
        let deployers = Vec::from_iter(managers(live).filter(|it| deploys(it) || applies(it)));
        let owners = Vec::from_iter(managers(live).filter(owns_it));
        match deployers.len() == 1 && owners == deployers {
            true => Self::Goes,
            false => Self::MayStay,
        }
    }
}

/// Charts leave keys with nothing after them.
pub fn without_nulls(json: &Value) -> Value {
    match json {
        Value::Object(fields) => {
            let present = fields.iter().filter(|(_, value)| !value.is_null());
            present
                .map(|(key, it)| (key.clone(), without_nulls(it)))
                .collect()
        }
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        plain => plain.clone(),
    }
}

fn last_applied(live: &Value) -> Value {
    let applied = live["metadata"]["annotations"][LAST_APPLIED].as_str();
    serde_json::from_str(applied.unwrap_or_default()).unwrap_or_default()
}

/// For a deployer whose last manifest cannot be read. A restart's time stays, and so does an
/// autoscaler's count.
fn with_what_others_set(manifest: &Value, live: &Value) -> Value {
    let mut merged = manifest.clone();
    for entry in managers(live).filter(|entry| !deploys(entry)) {
        keep(&entry["fieldsV1"], live, &mut merged);
    }
    for (strategy, kind) in [("strategy", "Recreate"), ("updateStrategy", "OnDelete")] {
        if manifest["spec"][strategy]["type"] == kind {
            merged["spec"][strategy] = manifest["spec"][strategy].clone();
        }
    }
    merged
}

fn managers(live: &Value) -> impl Iterator<Item = &Value> {
    live["metadata"]["managedFields"]
        .as_array()
        .into_iter()
        .flatten()
}

fn has_manager(live: &Value, name: &str) -> bool {
    managers(live).any(|entry| entry["manager"] == name)
}

fn is_applied_by_kubectl(live: &Value) -> bool {
    !has_manager(live, "helm") && last_applied(live).is_object()
}

fn applies(entry: &Value) -> bool {
    entry["operation"] == "Apply"
}

/// Only a whole manifest has the selector.
fn deploys(entry: &Value) -> bool {
    entry["fieldsV1"]["f:spec"].get("f:selector").is_some()
        || CLIENT_SIDE_MANAGERS
            .iter()
            .any(|it| entry["manager"] == *it)
}

/// Copies the `owned` fields of `live` that `into` lacks.
fn keep(owned: &Value, live: &Value, into: &mut Value) {
    for (step, inner) in owned.as_object().into_iter().flatten() {
        match step.split_once(':') {
            Some(("f", key)) if !live[key].is_null() => keep_field(key, inner, &live[key], into),
            Some(("k", keys)) => keep_item(keys, inner, live, into),
            _ => {}
        }
    }
}

fn keep_field(key: &str, owned: &Value, live: &Value, into: &mut Value) {
    if into.is_null() {
        *into = json!({});
    }
    let Some(fields) = into.as_object_mut() else {
        return;
    };
    let field = fields.entry(key).or_insert(Value::Null);
    match owned.as_object() {
        Some(inner) if !inner.is_empty() => keep(owned, live, field),
        _ if field.is_null() => *field = live.clone(),
        _ => {}
    }
    fields.retain(|name, value| name != key || !value.is_null());
}

fn keep_item(keys: &str, owned: &Value, live: &Value, into: &mut Value) {
    let keys: Map<String, Value> = serde_json::from_str(keys).unwrap_or_default();
    // A port's protocol is one of its keys, and a manifest can leave it to the default.
    let is_it = |item: &Value| {
        keys.iter()
            .all(|(key, it)| item[key].is_null() || item[key] == *it)
    };
    let Some(live) = live.as_array().into_iter().flatten().find(|it| is_it(it)) else {
        return;
    };
    let has_added_it = owned.get(".").is_some();
    if into.is_null() && has_added_it {
        *into = json!([]);
    }
    let Some(items) = into.as_array_mut() else {
        return;
    };
    match items.iter().position(is_it) {
        Some(_) if has_added_it => {}
        Some(index) => keep(owned, live, &mut items[index]),
        None if has_added_it => items.push(live.clone()),
        None => {}
    }
}

/// Whether `live` already has all that the manifest says. It may have defaults besides.
pub fn is_within(manifest: &Value, live: &Value) -> bool {
    let amount = |value: &Value| {
        let text = value.as_str().map_or(value.to_string(), String::from);
        text.parse::<Quantity>().ok().map(|it| it.millis)
    };
    match (manifest, live) {
        (Value::Null, _) => true,
        (Value::Object(fields), _) => fields.iter().all(|(key, it)| is_within(it, &live[key])),
        (Value::Array(items), Value::Array(stored)) => {
            items.len() == stored.len() && items.iter().zip(stored).all(|(a, b)| is_within(a, b))
        }
        (Value::Array(items), Value::Null) => items.is_empty(),
        (_, Value::Null) => [json!(""), json!(false), json!(0)].contains(manifest),
        _ => manifest == live || (amount(manifest).is_some() && amount(manifest) == amount(live)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn live() -> Value {
        let env = json!({"k:{\"name\":\"ADDED\"}": {".": {}, "f:name": {}, "f:value": {}}});
        let containers = json!({"k:{\"name\":\"app\"}": {"f:image": {}, "f:env": env}});
        json!({
            "metadata": {"managedFields": [
                {"manager": "deployer", "fieldsV1": {"f:spec": {"f:selector": {}, "f:paused": {}}}},
                {"manager": "hpa", "fieldsV1": {"f:spec": {"f:replicas": {}}}},
                {"manager": "kubectl-set", "fieldsV1": {"f:spec": {"f:containers": containers}}},
            ]},
            "spec": {"replicas": 40, "paused": true, "containers": [
                {"name": "app", "image": "app:set", "env": [{"name": "OLD"}, {"name": "ADDED"}]},
            ]},
        })
    }

    #[test]
    fn what_others_set_stays_and_what_the_deployer_dropped_goes() {
        let manifest = json!({"spec": {"containers": [{"name": "app", "image": "app:2"}]}});
        let app = json!({"name": "app", "image": "app:2", "env": [{"name": "ADDED"}]});
        assert_eq!(
            merged(&manifest, &live()),
            json!({"spec": {"replicas": 40, "containers": [app]}})
        );
    }

    #[test]
    fn replicas_that_kubectl_last_applied_go_whoever_owns_them() {
        let mut live = live();
        live["metadata"]["annotations"][LAST_APPLIED] = json!(r#"{"spec": {"replicas": 3}}"#);
        let spec = &merged(&json!({"spec": {}}), &live)["spec"];
        assert_eq!(
            json!([spec["replicas"], spec["paused"]]),
            json!([null, true])
        );
    }

    #[test]
    fn the_later_of_two_deployers_counts() {
        let spec = json!({"f:spec": {"f:selector": {}}});
        let mut live = json!({"metadata": {"managedFields": [
            {"manager": "kubectl", "operation": "Apply", "time": "2026-02-01T00:00:00Z", "fieldsV1": spec},
            {"manager": "kubectl-client-side-apply", "time": "2026-01-01T00:00:00Z"},
        ]}});
        assert_eq!(server_side_manager(&live), Some("kubectl"));
        assert!(!is_merge_known(&live));
        live["metadata"]["managedFields"][1]["time"] = json!("2026-03-01T00:00:00Z");
        assert_eq!(server_side_manager(&live), None);
    }

    #[test]
    fn defaults_and_spellings_are_no_change() {
        let live = json!({"cpu": "500m", "ports": [{"port": 80, "protocol": "TCP"}]});
        assert!(is_within(
            &json!({"cpu": 0.5, "ports": [{"port": 80}], "tty": false}),
            &live
        ));
        assert!(!is_within(&json!({"cpu": 1}), &live));
        assert!(!is_within(&json!({"ports": []}), &live));
    }
}

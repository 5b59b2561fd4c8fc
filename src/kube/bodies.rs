//! The bodies of our writes: a JSON Patch with its preconditions, and the objects that we post.

use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::api::policy::v1::Eviction;
use k8s_openapi::apimachinery::pkg::apis::meta::v1 as meta;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{DeleteOptions, ObjectMeta, Preconditions};
use serde_json::{Value, json};

use crate::model::{ApiPath, OUR_REASON, ObjectRef, Resource, Time};
use crate::plan::write::{FieldChange, value_at};

pub fn build(fields: &[FieldChange], live: &Value) -> Value {
    let of_metadata = |key: &str| test(&["metadata", key], &live["metadata"][key]);
    let mut operations = vec![of_metadata("uid")];
    let mut made = Vec::new();
    for field in fields {
        let current = field.value_in(live);
        if field.to.is_null() && current.is_null() {
            continue;
        }
        for depth in 1..field.path.len() {
            let path = &field.path[..depth];
            if value_at(live, path).is_null() && !made.contains(&path) {
                // Tested, or a map that someone has just created would be replaced.
                operations.extend([
                    test(path, &Value::Null),
                    json!({"op": "add", "path": pointer(path), "value": {}}),
                ]);
                made.push(path);
            }
        }
        // Any change to the spec raises the generation, and on a Deployment so does one to the
        // annotations.
        let is_deployment = live["kind"] == "Deployment";
        operations.push(if is_testable(current) {
            test(&field.path, current)
        } else if field.is_an_annotation() && !is_deployment {
            of_metadata("resourceVersion")
        } else {
            of_metadata("generation")
        });
        operations.push(setting(field));
    }
    operations.into()
}

/// For an object that has not been read. Its generation stands for all of its spec.
pub fn guarded_by_generation(fields: &[FieldChange], generation: i64) -> Value {
    let mut operations = vec![test(&["metadata", "generation"], &json!(generation))];
    for field in fields {
        if let (Some(from), true) = (&field.from, field.path[0] == "metadata") {
            operations.push(test(&field.path, from));
        }
        operations.push(setting(field));
    }
    operations.into()
}

fn setting(field: &FieldChange) -> Value {
    match &field.to {
        Value::Null => json!({"op": "remove", "path": pointer(&field.path)}),
        value => json!({"op": "add", "path": pointer(&field.path), "value": value}),
    }
}

/// The server compares strings by their escaped bytes, and escapes more than we do.
fn is_testable(value: &Value) -> bool {
    match value {
        Value::Object(_) | Value::Array(_) => false,
        Value::String(text) => text
            .bytes()
            .all(|byte| matches!(byte, b' '..=b'~') && !b"<>&".contains(&byte)),
        Value::Null | Value::Bool(_) | Value::Number(_) => true,
    }
}

fn test(path: &[impl AsRef<str>], value: &Value) -> Value {
    json!({"op": "test", "path": pointer(path), "value": value})
}

fn pointer(path: &[impl AsRef<str>]) -> String {
    let escaped = path
        .iter()
        .map(|key| key.as_ref().replace('~', "~0").replace('/', "~1"));
    escaped.map(|key| format!("/{key}")).collect()
}

pub fn eviction(pod: &ObjectRef, live: &Value) -> Eviction {
    let uid = live["metadata"]["uid"].as_str().map(String::from);
    let preconditions = Some(Preconditions {
        uid,
        resource_version: None,
    });
    Eviction {
        metadata: ObjectMeta {
            name: Some(pod.name.to_string()),
            namespace: Some(pod.namespace.to_string()),
            ..ObjectMeta::default()
        },
        delete_options: Some(DeleteOptions {
            preconditions,
            ..DeleteOptions::default()
        }),
    }
}

/// For the pod as it was read, which was not ready. With a body, the server ignores the query.
pub fn deletion(live: &Value, dry_run: &str) -> DeleteOptions {
    let of_metadata = |key: &str| live["metadata"][key].as_str().map(String::from);
    DeleteOptions {
        preconditions: Some(Preconditions {
            uid: of_metadata("uid"),
            resource_version: of_metadata("resourceVersion"),
        }),
        dry_run: (!dry_run.is_empty()).then(|| vec![dry_run.into()]),
        ..DeleteOptions::default()
    }
}

pub fn event(object: &ObjectRef, message: &str, now: Time) -> Event {
    let ApiPath { group, version, .. } = object.resource.api();
    let kind = match object.resource {
        Resource::Of(kind) => Some(kind.name().into()),
        _ => None,
    };
    let now = jiff::Timestamp::from_millisecond(now.millis())
        .ok()
        .map(meta::Time);
    Event {
        metadata: ObjectMeta {
            generate_name: Some("rollout-top-".into()),
            ..ObjectMeta::default()
        },
        involved_object: ObjectReference {
            api_version: Some(format!("{group}/{version}").trim_start_matches('/').into()),
            kind,
            namespace: Some(object.namespace.to_string()),
            name: Some(object.name.to_string()),
            uid: Some(object.uid.uuid()),
            ..ObjectReference::default()
        },
        type_: Some("Normal".into()),
        reason: Some(OUR_REASON.into()),
        message: Some(message.into()),
        source: Some(EventSource {
            component: Some("rollout-top".into()),
            host: None,
        }),
        count: Some(1),
        first_timestamp: now.clone(),
        last_timestamp: now,
        ..Event::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_map_is_tested_for_and_made_once() {
        let fields = ["a/b", "c"]
            .map(|key| FieldChange::new(&["metadata", "labels", key], Value::Null, "x"));
        let expected = json!([
            {"op": "test", "path": "/metadata/uid", "value": "u"},
            {"op": "test", "path": "/metadata/labels", "value": null},
            {"op": "add", "path": "/metadata/labels", "value": {}},
            {"op": "test", "path": "/metadata/labels/a~1b", "value": null},
            {"op": "add", "path": "/metadata/labels/a~1b", "value": "x"},
            {"op": "test", "path": "/metadata/labels/c", "value": null},
            {"op": "add", "path": "/metadata/labels/c", "value": "x"},
        ]);
        assert_eq!(build(&fields, &json!({"metadata": {"uid": "u"}})), expected);
    }
}

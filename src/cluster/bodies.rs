//! The objects that we post.

use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::api::policy::v1::Eviction;
use k8s_openapi::apimachinery::pkg::apis::meta::v1 as meta;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{DeleteOptions, ObjectMeta, Preconditions};
use serde_json::Value;

use crate::model::{ApiPath, OUR_REASON, ObjectRef, Resource, Time};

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

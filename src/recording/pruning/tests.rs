//! On objects as real servers sent them.

use regex::Regex;
use serde_json::{Value, json};

use super::pruner::Pruner;
use crate::kube::decode::{PodList, decode_object};
use crate::model::{Event, Kind, Object, Resource, Template, Verbatim};

const SECRET: &str = "s3cret";

fn samples() -> Vec<(Resource, Value)> {
    let recorded: Value = serde_json::from_str(include_str!(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/golden/objects.json"
    )))
    .unwrap();
    let pods: Value = serde_json::from_str(include_str!(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/pods/1.34.json"
    )))
    .unwrap();
    let others = [
        Resource::Pods,
        Resource::ControllerRevisions,
        Resource::Autoscalers,
        Resource::DisruptionBudgets,
        Resource::Events,
    ];
    let resources = Kind::ALL.map(Kind::resource).into_iter().chain(others);
    let lists = resources.map(|resource| (resource, &recorded[resource.plural()]));
    let lists = lists.chain([(Resource::Pods, &pods["items"])]);
    let each = |(resource, list): (_, &Value)| {
        Vec::from_iter(
            list.as_array()
                .unwrap()
                .iter()
                .map(|object| (resource, object.clone())),
        )
    };
    lists.flat_map(each).collect()
}

fn pruned(pruner: &Pruner, resource: Resource, object: &Value) -> String {
    let (json, mut out) = (format!("{object:#}").into_bytes(), Vec::new());
    pruner
        .prune(resource, Verbatim::Json(json.into()), &mut out)
        .unwrap();
    String::from_utf8(out).unwrap()
}

fn decoded(resource: Resource, json: &[u8]) -> Event {
    decode_object(resource, json)
        .unwrap()
        .0
        .into_event(resource)
}

fn without_messages(event: &Event) -> String {
    let text = r#"\b(message|application_text|change_cause): "(\\.|[^"])*""#;
    let record = format!("{event:?}");
    Regex::new(text).unwrap().replace_all(&record, "").into()
}

#[test]
fn a_pruned_object_decodes_as_the_whole_one_does_but_for_hashes_and_free_text() {
    let hashes = r"(fingerprint|spec_hash): \d+|(parts|env|annotation_keys|labels): \[[^\]]*\]";
    let hashes = Regex::new(hashes).unwrap();
    for (resource, object) in samples() {
        let record = |json: &str| {
            let record = without_messages(&decoded(resource, json.as_bytes()));
            hashes.replace_all(&record, "").into_owned()
        };
        let pruned = pruned(&Pruner::default(), resource, &object);
        assert!(!pruned.contains('\n'));
        assert_eq!(record(&pruned), record(&object.to_string()));
    }
}

#[test]
fn a_pod_from_protobuf_decodes_again_as_it_did() {
    let mut events = Vec::new();
    let list = include_bytes!(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/pods/1.34.list.pb"
    ));
    let mut decoder = PodList::default();
    decoder.keeps_verbatim = true;
    decoder.push(list, &mut events).unwrap();
    assert!(events.len() > 20);
    for pair in events.chunks(2) {
        let [Event::Verbatim(source), pod] = pair else {
            panic!("{pair:?}")
        };
        let mut json = Vec::new();
        Pruner::default()
            .prune(Resource::Pods, source.clone(), &mut json)
            .unwrap();
        assert_eq!(
            without_messages(&decoded(Resource::Pods, &json)),
            without_messages(pod)
        );
    }
}

#[test]
fn masked_templates_differ_where_the_whole_ones_do() {
    let pruner = Pruner::default();
    let template = |resource, json: &str| match decoded(resource, json.as_bytes()) {
        Event::Applied(_, Object::Workload(workload)) => Some(workload.template),
        Event::Applied(_, Object::Revision(revision)) => Some(revision.template),
        _ => None,
    };
    let mut pairs = Vec::new();
    for (resource, mut object) in samples() {
        for value in ["a", "b"] {
            if let Some(container) = object.pointer_mut("/spec/template/spec/containers/0") {
                container["env"] = json!([{"name": "KEY", "value": value}]);
            }
            let (whole, masked) = (object.to_string(), pruned(&pruner, resource, &object));
            let pair = template(resource, &whole).zip(template(resource, &masked));
            let in_any_order =
                ["statefulsets", "daemonsets", "controllerrevisions"].contains(&resource.plural());
            pairs.extend(pair.map(|(whole, masked)| (in_any_order, whole, masked)));
        }
    }
    let likeness = |a: &Template, b: &Template| {
        let parts = Vec::from_iter(std::iter::zip(a.parts, b.parts).map(|(a, b)| a == b));
        (
            a.fingerprint == b.fingerprint,
            a.containers == b.containers,
            parts,
        )
    };
    assert!(pairs.len() > 40);
    for (family, whole, masked) in &pairs {
        for (_, other, other_masked) in pairs.iter().filter(|it| it.0 == *family) {
            assert_eq!(likeness(masked, other_masked), likeness(whole, other));
        }
    }
}

/// In a field that we have never heard of, wherever there can be one, and in each usual place.
fn plant(value: &mut Value, key: &str) {
    // What the docs say is held whole.
    let whole = [
        "selector",
        "resources",
        "target",
        "current",
        "ordinals",
        "series",
    ];
    match value {
        _ if whole.contains(&key) || key.ends_with("RetentionPolicy") || key.starts_with("f:") => {}
        Value::Array(items) => items.iter_mut().for_each(|item| plant(item, key)),
        Value::Object(fields) => {
            fields.iter_mut().for_each(|(key, field)| plant(field, key));
            let planted = match key {
                "labels" => return,
                "containers" | "initContainers" => json!({
                    "args": [SECRET], "command": [SECRET],
                    "env": [{"name": SECRET, "value": SECRET}, {"valueFrom": {"key": SECRET}}],
                }),
                "terminated" => json!({"message": SECRET, "reason": "Error"}),
                "metadata" => json!({"annotations": {
                    SECRET: SECRET,
                    "kubernetes.io/change-cause": format!("from {SECRET}"),
                    "kubectl.kubernetes.io/last-applied-configuration":
                        json!({"spec": {"replicas": 2, "env": SECRET}}).to_string(),
                }}),
                _ => json!({}),
            };
            fields.extend(planted.as_object().cloned().unwrap());
            fields.insert("message".into(), json!(format!("the password is {SECRET}")));
            fields.insert("addedLater".into(), json!({"token": SECRET}));
        }
        _ => {}
    }
}

#[test]
fn no_planted_secret_is_recorded() {
    for (resource, mut object) in samples() {
        plant(&mut object, "");
        let pruned = pruned(&Pruner::default(), resource, &object);
        assert!(
            object.to_string().contains(SECRET) && !pruned.contains(SECRET),
            "{pruned}"
        );
    }
}

#[test]
fn two_recordings_mask_a_value_differently() {
    let (resource, deployment) = samples().remove(0);
    let [first, second] = [(); 2].map(|()| pruned(&Pruner::default(), resource, &deployment));
    assert_ne!(first, second);
}

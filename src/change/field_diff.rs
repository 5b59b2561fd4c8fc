//! The fields in which two pod templates differ.

use serde_json::{Value, json};
use std::collections::BTreeMap;

use crate::model::{ContainerSummary, TEMPLATE_PARTS, Template, Text, clean};

/// Null stands for an absent field.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldDiff {
    /// An item of a list goes by its name, where each has one.
    pub path: Vec<Text>,
    pub from: Value,
    pub to: Value,
}

pub fn changed_fields(before: &Value, after: &Value) -> Vec<FieldDiff> {
    let mut found = Vec::new();
    compare(before, after, &mut Vec::new(), &mut found);
    found
}

/// What we keep of a template, in a template's shape. Hashes stand in for the rest.
pub fn outline(template: &Template) -> Value {
    let container = |container: &ContainerSummary| {
        let env = container
            .env
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string()));
        let memory = container.memory_limit.as_ref().map(|limit| &limit.text);
        json!({
            "name": container.name,
            "image": container.image,
            "resources": {"limits": {"memory": memory}},
            "env": Value::from_iter(env),
        })
    };
    let mut spec = Value::from_iter(TEMPLATE_PARTS.into_iter().zip(template.parts));
    spec["containers"] = template.containers.iter().map(container).collect();
    json!({"spec": spec})
}

fn compare(before: &Value, after: &Value, path: &mut Vec<Text>, found: &mut Vec<FieldDiff>) {
    if before == after {
        return;
    }
    // What was added to a list, or taken from it, is one change.
    let is_item = |value: &Value| value["name"].is_string();
    let came_or_went = (is_item(before) && after.is_null()) || (is_item(after) && before.is_null());
    let (Some(old), Some(new), false) = (parts(before), parts(after), came_or_went) else {
        return found.push(FieldDiff {
            path: path.clone(),
            from: before.clone(),
            to: after.clone(),
        });
    };
    let added = new.keys().filter(|key| !old.contains_key(*key));
    for key in old.keys().chain(added) {
        let [from, to] = [&old, &new].map(|parts| parts.get(key).copied().unwrap_or_default());
        path.push(clean(key));
        compare(from, to, path, found);
        path.pop();
    }
}

/// `None` for what is compared whole.
fn parts(value: &Value) -> Option<BTreeMap<&str, &Value>> {
    match value {
        Value::Null => Some(BTreeMap::new()),
        Value::Object(fields) => Some(fields.iter().map(|(key, it)| (key.as_str(), it)).collect()),
        Value::Array(items) => {
            let named = items
                .iter()
                .map(|item| Some((item["name"].as_str()?, item)));
            let named: BTreeMap<&str, &Value> = named.collect::<Option<_>>()?;
            (named.len() == items.len()).then_some(named)
        }
        Value::Bool(_) | Value::Number(_) | Value::String(_) => None,
    }
}

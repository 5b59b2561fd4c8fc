//! `-o name`.

use serde_json::Value;

use crate::model::Kind;

/// A line for each object that the result is about, as kubectl names it.
pub fn as_names(document: &Value) -> String {
    let mut names: Vec<(Value, String)> = Vec::new();
    for object in subjects_of(document) {
        let name = name_of(object).map(|name| (object["namespace"].clone(), name));
        names.extend(name.filter(|name| !names.contains(name)));
    }
    names.into_iter().map(|(_, name)| name + "\n").collect()
}

fn subjects_of(document: &Value) -> Vec<&Value> {
    let changes = document["changes"].as_array().into_iter().flatten();
    let pods: Vec<&Value> = changes.filter(|it| it["resource"] == "pods").collect();
    let lists = ["workloads", "results", "revisions", "changes"];
    match lists.iter().find_map(|list| document[list].as_array()) {
        _ if document.get("event").is_some_and(|event| event != "result") => Vec::new(),
        _ if !pods.is_empty() => pods,
        Some(list) => list.iter().collect(),
        None => vec![document],
    }
}

fn name_of(object: &Value) -> Option<String> {
    if object["resource"] == "pods" {
        return Some(format!("pod/{}", object["name"].as_str()?));
    }
    let (kind, name) = (object["kind"].as_str()?, object["name"].as_str()?);
    let group = Kind::named(kind).map_or("apps", |kind| kind.resource().group());
    let resource = format!("{}.{group}", kind.to_lowercase());
    Some(format!("{}/{name}", resource.trim_end_matches('.')))
}

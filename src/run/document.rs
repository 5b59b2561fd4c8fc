//! One object of a release, as its manifest has it.

use serde_json::{Value, json};

use crate::model::{Text, clean};

#[derive(Clone, Debug)]
pub struct Document {
    pub group: Text,
    pub kind: Text,
    pub name: Text,
    /// Empty if the manifest does not say.
    pub namespace: Text,
    pub json: Value,
}

impl Document {
    /// Of a Secret it keeps only the keys, so that no later code can let a value out.
    pub fn new(api_version: &str, kind: &str, json: &str) -> Option<Self> {
        let mut json: Value = serde_json::from_str(json).ok().filter(Value::is_object)?;
        let text = |key: &str| clean(json["metadata"][key].as_str().unwrap_or_default());
        let (name, namespace) = (text("name"), text("namespace"));
        if kind == "Secret" {
            let maps = ["data", "stringData"].map(|map| json[map].as_object());
            let keys = maps.into_iter().flatten().flat_map(|map| map.keys());
            json = json!({"data": Value::from_iter(keys.map(|key| (key.clone(), "")))});
        }
        (json["apiVersion"], json["kind"]) = (api_version.into(), kind.into());
        let group = api_version.split_once('/').map_or("", |(group, _)| group);
        Some(Self {
            group: clean(group),
            kind: clean(kind),
            name,
            namespace,
            json,
        })
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.group == group && self.kind == kind
    }
}

#[test]
fn a_secret_keeps_only_its_keys() {
    let secret = r#"{"metadata": {"name": "db", "annotations": {"a": "s3cret"}},
        "data": {"user": "s3cret"}, "stringData": {"password": "s3cret"}}"#;
    let document = Document::new("v1", "Secret", secret).unwrap();
    assert_eq!(document.json["data"], json!({"password": "", "user": ""}));
    assert!(!format!("{document:?}").contains("s3cret"));
}

//! A kubeconfig with several contexts.

use serde_json::{Value, json};
use std::path::PathBuf;

use super::Namespace;

pub struct Context {
    pub name: String,
    pub namespace: String,
    pub server: String,
    pub user: Value,
}

impl Namespace {
    pub fn as_context(&self, name: &str) -> Context {
        Context {
            name: name.into(),
            namespace: self.name.clone(),
            server: self.plane.url(),
            user: json!({"token": "admin-token"}),
        }
    }

    /// The first is the current one.
    pub fn write_contexts(&self, contexts: &[Context]) -> PathBuf {
        let authority = self.plane.folder.join("ca.crt");
        let each = |key: &str, body: &dyn Fn(&Context) -> Value| {
            Value::from_iter(
                contexts
                    .iter()
                    .map(|it| json!({"name": it.name, key: body(it)})),
            )
        };
        let kubeconfig = json!({
            "current-context": contexts[0].name,
            "clusters": each("cluster", &|it| json!({"server": it.server, "certificate-authority": authority})),
            "users": each("user", &|it| it.user.clone()),
            "contexts": each("context", &|it| json!({"cluster": it.name, "user": it.name, "namespace": it.namespace})),
        });
        self.plane
            .write_file(&format!("{}-contexts", self.name), kubeconfig.to_string())
    }
}

//! Releases of several manifests, and the objects that they hold besides workloads.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::Namespace;
use crate::harness::{Finished, eventually_eq};

/// A manifest of the core group. `rest` has its other fields.
pub fn core_object(kind: &str, name: &str, mut rest: Value) -> Value {
    (rest["apiVersion"], rest["kind"]) = (json!("v1"), json!(kind));
    rest["metadata"]["name"] = json!(name);
    rest
}

impl Namespace {
    pub fn write_release(&self, manifests: &[Value]) -> PathBuf {
        let documents = Vec::from_iter(manifests.iter().map(Value::to_string));
        let file = self.folder().join("release.yaml");
        std::fs::write(&file, documents.join("\n---\n")).unwrap();
        file
    }

    pub fn check(&self, manifests: &[Value], flags: &str) -> Finished {
        let check = self.program(&format!("check {flags} -f"));
        check.argument(self.write_release(manifests)).run()
    }

    pub fn apply(&self, manifests: &[Value], flags: &str) -> Finished {
        let apply = self.kubectl(&format!("apply --validate=false {flags} -f"));
        apply.argument(self.write_release(manifests)).run()
    }

    /// Returns once its quotas count every pod.
    pub fn await_quotas(&self) {
        for quota in self.list("resourcequotas") {
            let path = format!("resourcequotas/{}", super::name_of(&quota));
            eventually_eq(true, || self.get(&path)["status"]["used"].is_object());
        }
    }

    /// With its volume, bound as the controller would bind it.
    pub fn create_claim(&self, name: &str, access: &str) {
        let (volume, size) = (format!("{}-{name}", self.name), json!({"storage": "1Gi"}));
        let spec = json!({"accessModes": [access], "capacity": size,
            "csi": {"driver": "test", "volumeHandle": volume}});
        let manifest = json!({"metadata": {"name": volume}, "spec": spec});
        self.plane
            .client
            .send("POST", "/api/v1/persistentvolumes", &manifest);
        let bound = json!({"pv.kubernetes.io/bind-completed": "yes"});
        let spec =
            json!({"accessModes": [access], "volumeName": volume, "resources": {"requests": size}});
        let manifest = json!({"metadata": {"name": name, "annotations": bound}, "spec": spec});
        self.post("persistentvolumeclaims", manifest);
    }
}

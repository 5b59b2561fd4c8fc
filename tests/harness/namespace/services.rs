//! Services, and what the real EndpointSlice controller makes of them.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::Namespace;

impl Namespace {
    /// Its port 80 targets the port named `http`. `spec` is merged over that.
    pub fn expose(&self, name: &str, selector: Value, spec: Value) {
        let mut service = json!({"metadata": {"name": name}, "spec": {"selector": selector,
            "ports": [{"name": "main", "port": 80, "targetPort": "http"}]}});
        for (key, value) in spec.as_object().unwrap() {
            service["spec"][key] = value.clone();
        }
        self.post("services", service);
    }

    /// The names of the pods that serve this port by its slices, and of those that do so while
    /// they terminate.
    pub fn endpoints(&self, service: &str, port_name: &str) -> [BTreeSet<String>; 2] {
        let label = format!("kubernetes.io/service-name%3D{service}");
        let mut found = [BTreeSet::new(), BTreeSet::new()];
        for slice in self.list(&format!("endpointslices?labelSelector={label}")) {
            let list = |key: &str| slice[key].as_array().cloned().unwrap_or_default();
            if list("ports").iter().all(|port| port["name"] != port_name) {
                continue;
            }
            for endpoint in list("endpoints") {
                let conditions = &endpoint["conditions"];
                if conditions["serving"] == true {
                    let pod = endpoint["targetRef"]["name"].as_str().unwrap();
                    found[usize::from(conditions["terminating"] == true)].insert(pod.into());
                }
            }
        }
        found
    }
}

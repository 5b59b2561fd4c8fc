//! Nodes of a namespace's own, which a test may cordon, and disruption budgets.

use serde_json::{Value, json};

use super::Namespace;
use crate::harness::{Deployment, eventually_eq, name_of};

impl Namespace {
    /// Only workloads that are [`Self::on_own_nodes`] go there.
    pub fn add_nodes(&self, count: usize) -> Vec<String> {
        let add = |index| {
            let name = format!("{}-node-{index}", self.name);
            let node = json!({
                "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, "for": self.name}},
                "spec": {"taints": [{"key": "for", "value": self.name, "effect": "NoSchedule"}]},
                "status": {"capacity": {"cpu": "8", "memory": "64Gi", "pods": "110"}},
            });
            self.plane.client.send("POST", "/api/v1/nodes", &node);
            name
        };
        (0..count).map(add).collect()
    }

    pub fn on_own_nodes(&self, workload: Deployment) -> Deployment {
        workload
            .with("spec.template.spec.nodeSelector", json!({"for": self.name}))
            .with(
                "spec.template.spec.tolerations",
                json!([{"key": "for", "operator": "Exists"}]),
            )
    }

    pub fn node_of(&self, pod: &str) -> String {
        let pod = self.get(&format!("pods/{pod}"));
        pod["spec"]["nodeName"].as_str().unwrap().into()
    }

    pub fn active_on(&self, node: &str) -> Vec<String> {
        let pods = self.list(&format!("pods?fieldSelector=spec.nodeName%3D{node}"));
        let active = pods.iter().filter(|pod| !super::is_terminating(pod));
        active.map(|pod| name_of(pod).into()).collect()
    }

    /// Returns its status, once that counts so many ready pods.
    pub fn create_budget(&self, name: &str, app: &str, mut spec: Value, ready: usize) -> Value {
        spec["selector"] = json!({"matchLabels": {"app": app}});
        self.post(
            "poddisruptionbudgets",
            json!({"metadata": {"name": name}, "spec": spec}),
        );
        let status = || self.get(&format!("poddisruptionbudgets/{name}"))["status"].take();
        eventually_eq(json!([1, ready]), || {
            let status = status();
            json!([status["observedGeneration"], status["currentHealthy"]])
        });
        status()
    }
}

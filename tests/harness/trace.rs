//! Every change to a namespace's pods, and the extremes that a rollout reaches.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{Namespace, is_ready, name_of};

pub struct Trace {
    changes: Box<dyn Iterator<Item = (String, Value)>>,
    /// All but the finished.
    pods: HashMap<String, Value>,
    pub peak: usize,
    pub fewest_ready: usize,
}

impl Trace {
    pub fn begin(ns: &Namespace) -> Self {
        let listed = ns.get("pods");
        let version = listed["metadata"]["resourceVersion"].as_str().unwrap();
        let pods = listed["items"].as_array().unwrap().iter();
        Self {
            fewest_ready: pods.clone().filter(|pod| is_ready(pod)).count(),
            changes: Box::new(ns.plane.client.watch(&ns.path("pods"), version)),
            pods: pods.map(|pod| (name_of(pod).into(), pod.clone())).collect(),
            peak: listed["items"].as_array().unwrap().len(),
        }
    }

    pub fn has(&self, pod: &str) -> bool {
        self.pods.contains_key(pod)
    }

    pub fn ready_with(&self, tag: &str) -> usize {
        let has_tag = |pod: &Value| pod["spec"]["containers"][0]["image"] == format!("app:{tag}");
        self.pods
            .values()
            .filter(|pod| is_ready(pod) && has_tag(pod))
            .count()
    }

    pub fn follow_until(&mut self, is_reached: impl Fn(&Self) -> bool) {
        while !is_reached(self) {
            let (kind, pod) = self.changes.next().unwrap();
            if kind == "DELETED" || pod["status"]["phase"] == "Failed" {
                self.pods.remove(name_of(&pod));
            } else {
                self.pods.insert(name_of(&pod).into(), pod);
            }
            let ready = self.pods.values().filter(|pod| is_ready(pod)).count();
            self.peak = self.peak.max(self.pods.len());
            self.fewest_ready = self.fewest_ready.min(ready);
        }
    }

    /// Through every change that has been made so far.
    pub fn follow_to_the_present(&mut self, ns: &Namespace) {
        let spec = json!({"schedulingGates": [{"name": "test/never"}], "containers": [{"name": "app", "image": "app:1"}]});
        ns.post(
            "pods",
            json!({"metadata": {"name": "the-present"}, "spec": spec}),
        );
        self.follow_until(|trace| trace.has("the-present"));
    }

    /// Until only so many ready pods of this tag are left.
    pub fn follow_to_the_end(&mut self, tag: &str, replicas: usize) {
        self.follow_until(|trace| [trace.pods.len(), trace.ready_with(tag)] == [replicas; 2]);
    }
}

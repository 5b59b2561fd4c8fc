//! Reading a namespace's pods, and acting as their kubelet.

use serde_json::{Value, json};

use super::{Namespace, name_of};
use crate::harness::{container_status, eventually_eq, pod_status};

pub fn is_terminating(pod: &Value) -> bool {
    pod["metadata"]["deletionTimestamp"].is_string()
}

fn cost(pod: &Value) -> Value {
    pod["metadata"]["annotations"]["controller.kubernetes.io/pod-deletion-cost"].clone()
}

pub fn is_ready(pod: &Value) -> bool {
    let mut conditions = pod["status"]["conditions"].as_array().into_iter().flatten();
    !is_terminating(pod)
        && conditions.any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
}

impl Namespace {
    pub fn pods(&self, app: &str) -> Vec<Value> {
        self.list(&format!("pods?labelSelector=app%3D{app}"))
    }

    /// In name order.
    pub fn active(&self, app: &str) -> Vec<String> {
        self.pods(app)
            .iter()
            .filter(|pod| !is_terminating(pod))
            .map(|pod| name_of(pod).into())
            .collect()
    }

    /// Waits until so many are bound, and names them.
    #[track_caller]
    pub fn await_bound(&self, app: &str, count: usize) -> Vec<String> {
        eventually_eq(count, || {
            self.pods(app)
                .iter()
                .filter(|pod| !is_terminating(pod) && pod["spec"]["nodeName"].is_string())
                .count()
        });
        self.active(app)
    }

    #[track_caller]
    pub fn await_terminating(&self, app: &str, count: usize) {
        eventually_eq(count, || {
            self.pods(app)
                .iter()
                .filter(|pod| is_terminating(pod))
                .count()
        });
    }

    /// Ends up to so many of its terminating pods.
    pub fn end_terminating(&self, app: &str, limit: usize) {
        for pod in self
            .pods(app)
            .iter()
            .filter(|pod| is_terminating(pod))
            .take(limit)
        {
            self.delete(
                &format!("pods/{}", name_of(pod)),
                json!({"gracePeriodSeconds": 0}),
            );
        }
    }

    pub fn resume_story(&self, app: &str) {
        for pod in self.active(app) {
            let annotations = json!({"test/pause-at": null});
            self.patch(
                &format!("pods/{pod}"),
                json!({"metadata": {"annotations": annotations}}),
            );
        }
    }

    #[track_caller]
    pub fn set_status(&self, pod: &str, status: Value) {
        self.patch(&format!("pods/{pod}/status"), json!({"status": status}));
    }

    /// A pod that was ready is now deep in a crash loop.
    pub fn crash(&self, pod: &str) {
        let waiting =
            json!({"waiting": {"reason": "CrashLoopBackOff", "message": "back-off 5m0s"}});
        let mut container = container_status("app", false, 7, waiting);
        container["state"]["running"] = Value::Null;
        container["lastState"] = json!({"terminated": {"exitCode": 1, "reason": "Error"}});
        self.set_status(pod, pod_status(false, vec![container]));
    }

    pub fn cost_of(&self, pod: &str) -> Value {
        cost(&self.get(&format!("pods/{pod}")))
    }

    /// Those set on active pods, from one list, since a pod can go between two requests.
    pub fn costs(&self, app: &str) -> Vec<Value> {
        let pods = self.pods(app);
        let active = pods.iter().filter(|pod| !is_terminating(pod));
        active.map(cost).filter(Value::is_string).collect()
    }
}

//! One test's own namespace, and the objects that tests put in it.

mod nodes;
mod pods;
mod programs;
mod releases;
mod services;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{ControlPlane, Deployment, eventually, eventually_eq};
pub use pods::{is_ready, is_terminating};
pub use releases::core_object;

pub struct Namespace {
    pub plane: Arc<ControlPlane>,
    pub name: String,
    pub kubeconfig: PathBuf,
}

pub fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

impl Namespace {
    pub fn create(plane: &Arc<ControlPlane>) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        Self::named(
            plane,
            &format!("test-{:03}", COUNT.fetch_add(1, Ordering::Relaxed)),
        )
    }

    pub fn named(plane: &Arc<ControlPlane>, name: &str) -> Self {
        plane.client.send(
            "POST",
            "/api/v1/namespaces",
            &json!({"metadata": {"name": name}}),
        );

        let kubeconfig =
            plane.write_kubeconfig(name, &plane.url(), name, json!({"token": "admin-token"}));
        Self {
            plane: plane.clone(),
            name: name.into(),
            kubeconfig,
        }
    }

    /// `object` is `pods`, `deployments/web` or `pods/web-1/status`.
    pub fn path(&self, object: &str) -> String {
        let root = match object.split(['/', '?']).next().unwrap() {
            "deployments"
            | "replicasets"
            | "statefulsets"
            | "daemonsets"
            | "controllerrevisions" => "apis/apps/v1",
            "horizontalpodautoscalers" => "apis/autoscaling/v2",
            "poddisruptionbudgets" => "apis/policy/v1",
            "roles" | "rolebindings" => "apis/rbac.authorization.k8s.io/v1",
            "endpointslices" => "apis/discovery.k8s.io/v1",
            "jobs" => "apis/batch/v1",
            "kustomizations" => "apis/kustomize.toolkit.fluxcd.io/v1",
            "helmreleases" => "apis/helm.toolkit.fluxcd.io/v2",
            "rollouts" | "applications" | "applicationsets" => "apis/argoproj.io/v1alpha1",
            "deploymentconfigs" => "apis/apps.openshift.io/v1",
            _ => "api/v1",
        };
        format!("/{root}/namespaces/{}/{object}", self.name)
    }

    #[track_caller]
    pub fn get(&self, object: &str) -> Value {
        self.plane.client.get(&self.path(object))
    }

    #[track_caller]
    pub fn list(&self, resource: &str) -> Vec<Value> {
        serde_json::from_value(self.get(resource)["items"].take()).unwrap()
    }

    #[track_caller]
    pub fn post(&self, resource: &str, object: Value) -> Value {
        self.plane
            .client
            .send("POST", &self.path(resource), &object)
    }

    #[track_caller]
    pub fn patch(&self, object: &str, patch: Value) -> Value {
        self.plane.client.send("PATCH", &self.path(object), &patch)
    }

    /// Whether or not it is still there.
    pub fn delete(&self, object: &str, options: Value) {
        self.plane
            .client
            .try_send("DELETE", &self.path(object), &options)
            .ok();
    }

    pub fn create_workload(&self, workload: &Deployment) -> Value {
        self.post(
            &(workload.0["kind"].as_str().unwrap().to_lowercase() + "s"),
            workload.0.clone(),
        )
    }

    /// Creates it, and waits until it is complete.
    #[track_caller]
    pub fn deploy(&self, deployment: Deployment) {
        self.create_workload(&deployment);
        self.await_available(name_of(&deployment.0));
    }

    #[track_caller]
    pub fn await_available(&self, name: &str) {
        eventually(|| {
            let deployment = self.get(&format!("deployments/{name}"));
            let (status, replicas) = (
                &deployment["status"],
                deployment["spec"]["replicas"].as_u64(),
            );
            let all = ["replicas", "updatedReplicas", "availableReplicas"]
                .iter()
                .all(|count| status[count].as_u64().or(Some(0)) == replicas);
            (all && status["observedGeneration"] == deployment["metadata"]["generation"])
                .then_some(())
                .ok_or(format!("{name}: {status}"))
        });
    }

    /// `workload` is `deployments/web`, or just `web`.
    #[track_caller]
    pub fn release(&self, workload: &str, tag: &str) {
        let workload = if workload.contains('/') {
            workload.into()
        } else {
            format!("deployments/{workload}")
        };
        let mut containers = self.get(&workload)["spec"]["template"]["spec"]["containers"].take();
        containers[0]["image"] = json!(format!("app:{tag}"));
        self.patch(
            &workload,
            json!({"spec": {"template": {"spec": {"containers": containers}}}}),
        );
    }

    /// Gives the workload of the same name this one's template.
    pub fn roll_to(&self, workload: &Deployment) {
        let resource = workload.0["kind"].as_str().unwrap().to_lowercase() + "s";
        let object = format!("{resource}/{}", name_of(&workload.0));
        let patch = json!([{"op": "replace", "path": "/spec/template",
            "value": workload.0["spec"]["template"]}]);
        let patch = self
            .kubectl(&format!("patch {object} --type=json -p"))
            .argument(patch.to_string());
        patch.run().succeeded();
    }

    /// The cluster keeps its times in whole seconds.
    pub fn await_age(&self, object: &str, seconds: i64) {
        let created = self.get(object)["metadata"]["creationTimestamp"].take();
        let created: jiff::Timestamp = created.as_str().unwrap().parse().unwrap();
        eventually_eq(true, || {
            jiff::Timestamp::now().as_second() >= created.as_second() + seconds
        });
    }

    /// Returns it, once the clock has reached a second that it has not been in so far.
    pub fn next_second(&self) -> i64 {
        let now = || jiff::Timestamp::now().as_second();
        let next = now() + 1;
        eventually_eq(true, || now() >= next);
        next
    }

    pub fn image(&self, workload: &str) -> Value {
        self.get(workload)["spec"]["template"]["spec"]["containers"][0]["image"].take()
    }

    pub fn replicas(&self, name: &str) -> u64 {
        self.get(&format!("deployments/{name}"))["spec"]["replicas"]
            .as_u64()
            .unwrap()
    }

    pub fn scale(&self, name: &str, replicas: u32) {
        self.patch(
            &format!("deployments/{name}/scale"),
            json!({"spec": {"replicas": replicas}}),
        );
    }

    pub fn post_event(&self, pod: &str, severity: &str, reason: &str, message: &str, count: u32) {
        self.post_event_about(&format!("pods/{pod}"), severity, reason, message, count);
    }

    pub fn post_event_about(
        &self,
        object: &str,
        severity: &str,
        reason: &str,
        message: &str,
        count: u32,
    ) {
        let object = self.get(object);
        let about = json!({"kind": object["kind"], "namespace": self.name,
            "name": name_of(&object), "uid": object["metadata"]["uid"]});
        self.post(
            "events",
            json!({
                "metadata": {"generateName": "event-"},
                "involvedObject": about,
                "type": severity,
                "reason": reason,
                "message": message,
                "count": count,
                "lastTimestamp": format!("{:.0}", jiff::Timestamp::now()),
            }),
        );
    }

    pub fn autoscale(&self, name: &str, min: u32, max: u32) {
        let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": name});
        self.post(
            "horizontalpodautoscalers",
            json!({"metadata": {"name": name},
            "spec": {"scaleTargetRef": target, "minReplicas": min, "maxReplicas": max}}),
        );
    }

    /// A mutating webhook for new objects of this namespace. Once it is dropped, they pass as they
    /// are.
    pub fn mutate(&self, resource: &str, patch: Value) -> super::Server {
        self.mutate_on("CREATE", resource, patch)
    }

    pub fn mutate_on(&self, operation: &str, resource: &str, patch: Value) -> super::Server {
        use base64::prelude::{BASE64_STANDARD, Engine};
        let server = super::Server::start(
            self.plane.pki.server_config("127.0.0.1"),
            move |request, connection| {
                let mut review: Value = serde_json::from_slice(&request.body).unwrap();
                review["response"] = json!({"uid": review["request"]["uid"], "allowed": true,
                    "patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(patch.to_string())});
                connection.answer(
                    200,
                    &[("content-type", "application/json")],
                    review.to_string().as_bytes(),
                )
            },
        );
        let webhook = json!({
            "name": "mutate.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "failurePolicy": "Ignore",
            "clientConfig": {"url": server.url(),
            "caBundle": BASE64_STANDARD.encode(self.plane.pki.authority())},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": self.name}},
            "rules": [{"operations": [operation], "apiGroups": ["*"], "apiVersions": ["*"],
            "resources": [resource]}],
        });
        let path = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
        self.plane.client.send(
            "POST",
            path,
            &json!({"metadata": {"name": self.name}, "webhooks": [webhook]}),
        );
        server
    }

    /// Returns once the quota is in force.
    pub fn limit_pods(&self, pods: u32) {
        self.post(
            "resourcequotas",
            json!({"metadata": {"name": "pods"}, "spec": {"hard": {"pods": pods.to_string()}}}),
        );
        eventually_eq(true, || {
            self.get("resourcequotas/pods")["status"]["used"]["pods"].is_string()
        });
    }
}

/// What is left running would keep the controllers busy for the rest of the run.
impl Drop for Namespace {
    fn drop(&mut self) {
        const RUNNING: [&str; 9] = [
            "services",
            "horizontalpodautoscalers",
            "deployments",
            "statefulsets",
            "daemonsets",
            "jobs",
            "replicasets",
            "replicationcontrollers",
            "pods",
        ];
        let plane_ends_too = Arc::strong_count(&self.plane) == 1;
        if plane_ends_too {
            return;
        }
        if let Some(kubelet) = &self.plane.kubelet {
            kubelet.stop_serving(&self.name);
        }
        // The namespace controller would do the same with ten times the requests.
        let client = &self.plane.client;
        let path = format!("/api/v1/namespaces/{}", self.name);
        client.try_send("DELETE", &path, &Value::Null).ok();
        for resource in RUNNING {
            let at_once = json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"});
            self.delete(resource, at_once);
        }
        let emptied = json!({"metadata": {"name": self.name}, "status": {"phase": "Terminating"}});
        client.try_send("PUT", &(path + "/finalize"), &emptied).ok();
    }
}

/// Less the notes of changes that stand, which kubectl does not write.
pub fn labels_but_notes(object: &Value) -> Value {
    labels_without(object, &["replicas", "paused", "policy", "revision-"])
}

/// Without those that date our undos, which stay.
pub fn labels_but_history(object: &Value) -> Value {
    labels_without(object, &["revision-"])
}

fn labels_without(object: &Value, ours: &[&str]) -> Value {
    let mut labels = object["metadata"]["labels"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    labels.retain(|key, _| {
        !ours
            .iter()
            .any(|it| key.starts_with(&format!("rollout-top/{it}")))
    });
    labels.into()
}

//! One test's own namespace, and what tests do in it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{
    ControlPlane, Deployment, Finished, Program, Relay, Terminal, container_status, eventually,
    eventually_eq, pod_status, program_folder,
};

pub struct Namespace {
    pub plane: Arc<ControlPlane>,
    pub name: String,
    pub kubeconfig: PathBuf,
}

pub fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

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
            "jobs" => "apis/batch/v1",
            "rollouts" => "apis/argoproj.io/v1alpha1",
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

    pub fn cost_of(&self, pod: &str) -> Value {
        cost(&self.get(&format!("pods/{pod}")))
    }

    /// Those set on active pods, from one list, since a pod can go between two requests.
    pub fn costs(&self, app: &str) -> Vec<Value> {
        let pods = self.pods(app);
        let active = pods.iter().filter(|pod| !is_terminating(pod));
        active.map(cost).filter(Value::is_string).collect()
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

    /// A folder of its own.
    pub fn folder(&self) -> PathBuf {
        let folder = self.plane.folder.join(format!("{}-files", self.name));
        std::fs::create_dir_all(&folder).unwrap();
        folder
    }

    /// For this namespace and another user.
    pub fn write_kubeconfig(&self, name: &str, user: Value) -> PathBuf {
        let (file, server) = (format!("{}-{name}", self.name), &self.plane.client.url);
        self.plane.write_kubeconfig(&file, server, &self.name, user)
    }

    /// In [`Self::folder`], with kubectl, jq and rollout-top on its path.
    pub fn shell(&self, script: &str) -> Program {
        let (ours, jq) = (
            Program::rollout_top("").path,
            super::jq().unwrap_or_default(),
        );
        let [ours, jq] = [ours, jq].map(|program| program.with_file_name(""));
        let folders = [
            program_folder(),
            ours,
            jq,
            self.folder(),
            "/usr/bin".into(),
            "/bin".into(),
        ];
        Program::new("/bin/sh", "-ec")
            .argument(format!("cd; {script}"))
            .variable("PATH", std::env::join_paths(folders).unwrap())
            .variable("HOME", self.folder())
            .variable("KUBECONFIG", &self.kubeconfig)
    }

    /// rollout-top as the administrator, with this namespace as its context's.
    pub fn program(&self, arguments: &str) -> Program {
        Program::rollout_top(arguments).variable("KUBECONFIG", &self.kubeconfig)
    }

    pub fn program_via(&self, relay: &Relay, arguments: &str) -> Program {
        self.program(&format!("{arguments} --server {}", relay.url()))
    }

    pub fn run(&self, arguments: &str) -> Finished {
        self.program(arguments).run()
    }

    /// As if so many seconds had passed with nothing happening.
    pub fn run_later(&self, seconds: i64, arguments: &str) -> Finished {
        let relay = self.plane.relay();
        relay.inject(move |_| super::Fault::ShiftClock(seconds));
        self.program_via(&relay, arguments).run()
    }

    /// Runs a `wait` until it times out. Its limit also covers reading the cluster, so the limit grows
    /// until it is long enough for that on this machine.
    #[track_caller]
    pub fn time_out(&self, wait: &str) -> Finished {
        let limits = [1, 2, 4, 8, 16, 32].into_iter();
        let mut runs = limits.map(|seconds| self.run(&format!("{wait} --timeout {seconds}s")));
        let was_read = |run: &Finished| !run.stderr.contains("could be read");
        runs.find(was_read).unwrap().exited(3)
    }

    pub fn kubectl(&self, arguments: &str) -> Program {
        Program::new(program_folder().join("kubectl"), arguments)
            .variable("KUBECONFIG", &self.kubeconfig)
            .variable("HOME", &self.plane.folder)
    }

    /// With kubectl and rollout-top on its path, and no kubeconfig of its own.
    pub fn paste_in_another_shell(&self, line: &str) -> Finished {
        let ours = Program::rollout_top("").path.with_file_name("");
        let path = format!(
            "{}:{}:/usr/bin:/bin",
            program_folder().display(),
            ours.display()
        );
        let shell = Program::new("/bin/sh", "-c").argument(format!("cd / && {line}"));
        shell
            .variable("PATH", path)
            .variable("HOME", &self.plane.folder)
            .run()
    }

    /// Runs the command that `status` gives for the first cause.
    #[track_caller]
    pub fn apply_remedy(&self, target: &str) {
        let remedy = self.status(target)["causes"][0]["remedy"].take();
        self.paste_in_another_shell(&format!("{} --yes", remedy.as_str().unwrap()))
            .succeeded();
    }

    /// The dashboard, once it is live.
    #[track_caller]
    pub fn dashboard(&self, arguments: &str) -> Terminal {
        let terminal = self.program(arguments).in_terminal(140, 40);
        terminal.expect("● live");
        terminal
    }

    /// One workload from `status -o json`.
    #[track_caller]
    pub fn status(&self, target: &str) -> Value {
        self.run(&format!("status {target} -o json"))
            .succeeded()
            .json()["workloads"][0]
            .take()
    }

    /// Pods can show a change before the workload's own status does, so this waits for both.
    #[track_caller]
    pub fn await_status(&self, target: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        eventually(|| {
            let status = self.status(target);
            if status["state"] != "pending" && wanted(&status) {
                Ok(status)
            } else {
                Err(status.to_string())
            }
        })
    }

    #[track_caller]
    pub fn await_state(&self, target: &str, state: &str) -> Value {
        self.await_status(target, |status| status["state"] == state)
    }
}

/// What is left running would keep the controllers busy for the rest of the run.
impl Drop for Namespace {
    fn drop(&mut self) {
        const RUNNING: [&str; 8] = [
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
    let mut labels = object["metadata"]["labels"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    labels.retain(|key, _| {
        !key.starts_with("rollout-top/replicas") && !key.starts_with("rollout-top/paused")
    });
    labels.into()
}

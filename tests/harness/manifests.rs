//! Workloads for the scripted kubelet to run, and kubeconfigs.

use std::path::Path;

use serde_json::{Value, json};

/// With one context, which trusts the `ca.crt` in this folder.
pub fn kubeconfig(folder: &Path, server: &str, namespace: &str, user: Value) -> String {
    let cluster = json!({"server": server, "certificate-authority": folder.join("ca.crt")});
    let context = json!({"cluster": "test", "user": "test", "namespace": namespace});
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": user}],
        "contexts": [{"name": "test", "context": context}],
    });
    serde_saphyr::to_string(&kubeconfig).unwrap()
}

#[derive(Clone)]
pub struct Deployment(pub Value);

impl Deployment {
    pub fn new(name: &str, replicas: u32) -> Self {
        let container =
            json!({"name": "app", "image": "app:1", "resources": {"limits": {"memory": "512Mi"}}});
        Self(
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name,
                "labels": {"app": name}},
            "spec": {"replicas": replicas, "selector": {"matchLabels": {"app": name}},
                "template": {"metadata": {"labels": {"app": name}},
                "spec": {"containers": [container]}}}}),
        )
    }

    pub fn stateful_set(name: &str, replicas: u32) -> Self {
        Self::new(name, replicas)
            .of_kind("apps/v1", "StatefulSet")
            .with("spec.serviceName", json!(name))
    }

    pub fn daemon_set(name: &str) -> Self {
        Self::new(name, 0)
            .of_kind("apps/v1", "DaemonSet")
            .without("replicas")
    }

    pub fn job(name: &str) -> Self {
        let job = Self::new(name, 0)
            .of_kind("batch/v1", "Job")
            .without("replicas")
            .without("selector");
        job.with("spec.template.spec.restartPolicy", json!("Never"))
    }

    /// A revision of a workload whose controller is not run.
    pub fn child_of(parent: &Value, name: &str, replicas: u32, annotations: Value) -> Self {
        let (metadata, app) = (&parent["metadata"], &parent["metadata"]["name"]);
        let owner = json!([{"apiVersion": parent["apiVersion"], "kind": parent["kind"], "name": app,
            "uid": metadata["uid"], "controller": true}]);
        let labels = json!({"app": app, "revision": name});
        let child = Self::new(name, replicas).with(
            "metadata",
            json!({"name": name, "labels": labels, "annotations": annotations,
                "ownerReferences": owner}),
        );
        child
            .with("spec.template.metadata.labels", labels.clone())
            .with("spec.selector.matchLabels", labels)
    }

    /// `path` is dotted, and a number in it is an index.
    pub fn with(mut self, path: &str, value: Value) -> Self {
        let step = |node, key: &str| match key.parse::<usize>() {
            Ok(index) => std::ops::IndexMut::index_mut(node, index),
            Err(_) => std::ops::IndexMut::index_mut(node, key),
        };
        *path.split('.').fold(&mut self.0, step) = value;
        self
    }

    pub fn tag(self, tag: &str) -> Self {
        self.with(
            "spec.template.spec.containers.0.image",
            json!(format!("app:{tag}")),
        )
    }

    /// So many of the script's seconds pass in one.
    pub fn story(self, script: &str, speed: u32) -> Self {
        self.with(
            "spec.template.metadata.annotations.test/story",
            json!(script),
        )
        .with(
            "spec.template.metadata.annotations.test/speed",
            json!(speed.to_string()),
        )
    }

    /// Its pods' fast story stays at this second until [`super::Namespace::resume_story`].
    pub fn pause_at(self, second: u32) -> Self {
        self.with(
            "spec.template.metadata.annotations.test/pause-at",
            json!(second.to_string()),
        )
    }

    pub fn starts_in(self, milliseconds: u32) -> Self {
        self.with(
            "spec.template.metadata.annotations.test/start",
            json!(milliseconds.to_string()),
        )
    }

    pub fn stops_in(self, milliseconds: u32) -> Self {
        self.with(
            "spec.template.metadata.annotations.test/stop",
            json!(milliseconds.to_string()),
        )
    }

    pub fn exits_with(self, code: u8) -> Self {
        self.with(
            "spec.template.metadata.annotations.test/exit",
            json!(code.to_string()),
        )
    }

    pub fn label(self, key: &str, value: &str) -> Self {
        self.with(
            &format!("spec.template.metadata.labels.{key}"),
            json!(value),
        )
    }

    /// With a port of this name, a readiness probe and a preStop hook.
    pub fn listens_on(self, port: &str) -> Self {
        let hook = json!({"preStop": {"exec": {"command": ["drain"]}}});
        self.in_container("ports", json!([{"name": port, "containerPort": 8080}]))
            .in_container("readinessProbe", json!({"tcpSocket": {"port": 8080}}))
            .in_container("lifecycle", hook)
    }

    pub fn in_container(self, field: &str, value: Value) -> Self {
        self.with(&format!("spec.template.spec.containers.0.{field}"), value)
    }

    /// Its pods stay terminating until the test ends them.
    pub fn held(self) -> Self {
        self.with(
            "spec.template.metadata.annotations.test/stop",
            json!("hold"),
        )
        .grace(600)
    }

    pub fn grace(self, seconds: u32) -> Self {
        self.with(
            "spec.template.spec.terminationGracePeriodSeconds",
            json!(seconds),
        )
    }

    pub fn limits(self, surge: impl Into<Value>, unavailable: impl Into<Value>) -> Self {
        self.with(
            "spec.strategy",
            json!({"rollingUpdate": {"maxSurge": surge.into(),
                "maxUnavailable": unavailable.into()}}),
        )
    }

    pub fn recreate(self) -> Self {
        self.with("spec.strategy", json!({"type": "Recreate"}))
    }

    /// The same pods under another kind of workload.
    pub fn of_kind(self, api_version: &str, kind: &str) -> Self {
        self.with("apiVersion", json!(api_version))
            .with("kind", json!(kind))
    }

    pub fn without(mut self, field: &str) -> Self {
        self.0["spec"].as_object_mut().unwrap().remove(field);
        self
    }
}

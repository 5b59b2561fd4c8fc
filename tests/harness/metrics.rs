//! A metrics API for the real autoscaler to read.

use serde_json::{Value, json};

use super::{Namespace, Server, eventually_eq, name_of};

impl Namespace {
    /// So many millicores, shared evenly among the app's pods. A control plane can have only one.
    pub fn share_load(&self, app: &str, millicores: usize) -> Server {
        let client = self.plane.client.clone();
        let pods = self.path(&format!("pods?labelSelector=app%3D{app}"));
        let server = Server::start(
            self.plane.pki.server_config("127.0.0.1"),
            move |request, connection| {
                let body = if request.path.contains("/pods") {
                    pod_metrics(client.get(&pods)["items"].as_array().unwrap(), millicores)
                } else {
                    json!({"kind": "APIResourceList", "groupVersion": "metrics.k8s.io/v1beta1",
                        "resources": []})
                };
                let status = if request.path.contains("metrics.k8s.io") {
                    200
                } else {
                    404
                };
                connection.answer(
                    status,
                    &[("content-type", "application/json")],
                    body.to_string().as_bytes(),
                )
            },
        );
        let service = json!({"type": "ExternalName", "externalName": "localhost"});
        self.post(
            "services",
            json!({"metadata": {"name": "metrics"}, "spec": service}),
        );
        let api = json!({
            "metadata": {"name": "v1beta1.metrics.k8s.io"},
            "spec": {
                "group": "metrics.k8s.io",
                "version": "v1beta1",
                "service": {"namespace": self.name, "name": "metrics", "port": server.port},
                "insecureSkipTLSVerify": true,
                "groupPriorityMinimum": 100,
                "versionPriority": 100,
            },
        });
        let client = &self.plane.client;
        client.send("POST", "/apis/apiregistration.k8s.io/v1/apiservices", &api);
        eventually_eq(true, || {
            client
                .try_send("GET", "/apis/metrics.k8s.io/v1beta1/pods", &Value::Null)
                .is_ok()
        });
        server
    }
}

fn pod_metrics(pods: &[Value], millicores: usize) -> Value {
    // A sample from before a pod turned ready would be ignored.
    let taken = jiff::Timestamp::now() + std::time::Duration::from_secs(5);
    let items = pods.iter().map(|pod| {
        json!({
            "metadata": {"name": name_of(pod), "namespace": pod["metadata"]["namespace"]},
            "timestamp": format!("{taken:.0}"),
            "window": "1s",
            "containers": [{"name": "app",
            "usage": {"cpu": format!("{}m", millicores / pods.len())}}],
        })
    });
    json!({"kind": "PodMetricsList", "apiVersion": "metrics.k8s.io/v1beta1",
        "items": Vec::from_iter(items)})
}

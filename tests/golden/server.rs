//! Serves the recorded objects. Watches stay quiet, and selectors are ignored.

use std::path::Path;
use std::sync::Arc;

use regex::Regex;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{Finished, Pki, Program, Request, Server, name_of};

pub const FILE: &str = "tests/golden/objects.json";

pub struct Recorded {
    /// A list for each resource, and `date` for the server's clock.
    pub objects: Arc<Value>,
    folder: TempDir,
    _server: Server,
}

impl Recorded {
    pub fn serve() -> Self {
        let objects: Arc<Value> =
            Arc::new(serde_json::from_slice(&std::fs::read(FILE).unwrap()).unwrap());
        let served = objects.clone();
        let server = Server::start(
            Pki::generate().server_config("127.0.0.1"),
            move |request, connection| {
                let headers = [("date", served["date"].as_str().unwrap())];
                if request.is_watch() {
                    return connection.begin(200, &headers);
                }
                let (code, body) = answer(&served, &request);
                connection.answer(code, &headers, body.to_string().as_bytes())
            },
        );
        let folder = tempfile::tempdir().unwrap();
        let cluster = json!({"server": server.url(), "insecure-skip-tls-verify": true});
        let kubeconfig = json!({
            "current-context": "golden",
            "clusters": [{"name": "golden", "cluster": cluster}],
            "contexts": [{"name": "golden", "context": {"cluster": "golden", "namespace": "shop"}}],
        });
        let path = folder.path().join(Path::new(".kube/config"));
        std::fs::create_dir(path.parent().unwrap()).unwrap();
        std::fs::write(path, kubeconfig.to_string()).unwrap();
        Self {
            objects,
            folder,
            _server: server,
        }
    }

    pub fn run(&self, arguments: &str) -> Finished {
        Program::rollout_top(arguments)
            .variable("HOME", self.folder.path())
            .run()
    }

    /// The client's clock runs on between answers, so countdowns and a restart's time vary.
    pub fn without_what_varies(&self, text: &str) -> String {
        let date = jiff::fmt::rfc2822::parse(self.objects["date"].as_str().unwrap()).unwrap();
        let this_minute = date.strftime(r"%Y-%m-%dT%H:%M:\d\d(\.\d+)?Z").to_string();
        let text = Regex::new(&this_minute).unwrap().replace_all(text, "[now]");
        Regex::new(r"in \d+:\d\d(:\d\d)?")
            .unwrap()
            .replace_all(&text, "in [countdown]")
            .into()
    }
}

fn answer(objects: &Value, request: &Request) -> (u16, Value) {
    if request.method == "PATCH" {
        return (
            422,
            json!({"message": "strict decoding error: unknown field"}),
        );
    }
    let path = request.path.split('?').next().unwrap();
    let Some((_, inside)) = path.split_once("/namespaces/shop/") else {
        let add_ons = json!([{"name": "rollouts"}, {"name": "deploymentconfigs"}]);
        return (200, json!({"gitVersion": "v1.34.3", "resources": add_ons}));
    };
    match inside.split_once('/') {
        None if objects[inside].is_null() => (403, json!({"message": "it was not recorded"})),
        None => (
            200,
            json!({"metadata": {"resourceVersion": "1"}, "items": objects[inside]}),
        ),
        Some((resource, name)) => {
            let items = objects[resource].as_array().unwrap();
            (
                200,
                items
                    .iter()
                    .find(|item| name_of(item) == name)
                    .unwrap()
                    .clone(),
            )
        }
    }
}

//! The demo's API server on a loopback port, for tests of the terminal and of logging in. It takes
//! any credentials, and is no evidence about Kubernetes.

use std::path::PathBuf;
use std::sync::Mutex;

use http_body_util::BodyExt;
use kube::client::Body;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;
use tower::Service;

use super::{Client, Connection, Pki, Program, Relay, Request, Server, Terminal, demo, kubeconfig};

pub struct DemoServer {
    /// In front of it, to inject faults and to show what was sent.
    pub relay: Relay,
    pub folder: TempDir,
    _server: Server,
    _runtime: Runtime,
}

impl DemoServer {
    pub fn start() -> Self {
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_time().build().unwrap();
        let service = Mutex::new(runtime.block_on(async { demo::start() }));
        let (pki, handle) = (Pki::generate(), runtime.handle().clone());
        let serve = move |request: Request, connection: &mut Connection| {
            let request = http::Request::builder()
                .method(&*request.method)
                .uri(request.path)
                .body(Body::from(request.body));
            let answer = service.lock().unwrap().call(request.unwrap());
            let Ok(mut response) = handle.block_on(answer);
            connection.begin(response.status().as_u16(), &[])?;
            while let Some(Ok(frame)) = handle.block_on(response.frame()) {
                connection.chunk(frame.data_ref().unwrap())?;
            }
            connection.end()
        };
        let server = Server::start(pki.server_config("127.0.0.1"), serve);
        let client = Client::new(&server.url(), &pki.authority());
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("ca.crt"), pki.authority()).unwrap();
        Self {
            relay: Relay::start(&client, &pki, "127.0.0.1"),
            folder,
            _server: server,
            _runtime: runtime,
        }
    }

    pub fn write_kubeconfig(&self, user: Value) -> PathBuf {
        let folder = self.folder.path();
        let text = kubeconfig(folder, &self.relay.url(), demo::NAMESPACE, user);
        std::fs::write(folder.join("kubeconfig"), text).unwrap();
        folder.join("kubeconfig")
    }

    /// The dashboard, once it is live.
    #[track_caller]
    pub fn dashboard(&self, arguments: &str) -> Terminal {
        let terminal = self.program(arguments).in_terminal(140, 40);
        terminal.expect("● live");
        terminal
    }

    pub fn program(&self, arguments: &str) -> Program {
        self.program_as(&json!({"token": "any-token"}), arguments)
    }

    pub fn program_as(&self, user: &Value, arguments: &str) -> Program {
        let kubeconfig = self.write_kubeconfig(user.clone());
        Program::rollout_top(arguments).variable("KUBECONFIG", kubeconfig)
    }
}

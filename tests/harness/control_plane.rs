//! Starts and stops the three servers.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use serde_json::{Value, json};

use super::kubelet::{Behaviour, Kubelet};
use super::process::Guard;
use super::{Client, Fault, Pki, Relay, ReservedPort, eventually, kubeconfig, program_folder};

/// An administrator's token in the shape of a JWT, which expires in 2100.
pub const ID_TOKEN: &str = "e30.eyJleHAiOjQxMDI0NDQ4MDB9.c2ln";
/// Each has the token `NAME-token`. Only `admin` has any rights to begin with.
const USERS: [&str; 4] = ["admin", "viewer", "operator", "stranger"];
const CONTROLLERS: &str = "deployment,replicaset,replicationcontroller,statefulset,daemonset,job,garbagecollector,horizontalpodautoscaling,disruption,resourcequota,namespace,ttl-after-finished,endpointslice";

/// The default of 15 s would only be waited out.
const AUTOSCALER_PERIOD: &str = "3s";
/// In milliseconds. It brings out tests that take a controller or a watch to be instant.
const LAG_VARIABLE: &str = "ROLLOUT_TOP_TEST_LAG";

#[derive(Default)]
pub struct Options {
    /// How far the controller manager's pod watch runs behind.
    pub pod_watch_lag: Option<Duration>,
    /// Only etcd and the API server, for objects that are written by hand.
    pub without_controllers: bool,
    /// Otherwise the kubelet binds pods itself, whatever they ask for.
    pub with_scheduler: bool,
    /// Admission then refuses a pod whose ServiceAccount is missing.
    pub with_service_accounts: bool,
}

pub struct ControlPlane {
    pub client: Client,
    pub pki: Pki,
    pub folder: PathBuf,
    pub minor_version: u32,
    api_arguments: Vec<String>,
    /// Between the API server and its clients, if [`LAG_VARIABLE`] is set.
    lagging: Option<Relay>,
    // Dropped in this order.
    pub(super) kubelet: Option<Kubelet>,
    scheduler: Option<Guard>,
    controller_manager: Option<(Guard, Option<Relay>)>,
    api_server: Mutex<Option<Guard>>,
    _etcd: Guard,
    _folder: Guard,
    _ports: [ReservedPort; 3],
}

impl ControlPlane {
    pub fn start(options: Options) -> Self {
        // A start takes seconds of CPU, and several at once would starve the tests under way.
        static STARTING: Mutex<()> = Mutex::new(());
        let _turn = STARTING.lock();
        let folder = tempfile::Builder::new()
            .prefix("rollout-top-")
            .tempdir()
            .unwrap()
            .keep();
        let folder_guard = Guard::folder(&folder);
        let ports = [(); 3].map(|()| ReservedPort::new());
        let [etcd_port, peer_port, api_port] = ports.each_ref().map(|port| port.address().port());
        let (store, peer, path) = (
            format!("http://127.0.0.1:{etcd_port}"),
            format!("http://127.0.0.1:{peer_port}"),
            folder.display(),
        );
        let etcd = words(&format!(
            "--data-dir={path}/etcd --unsafe-no-fsync --listen-client-urls={store} \
             --advertise-client-urls={store} --listen-peer-urls={peer} \
             --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
        ));
        let etcd = Guard::server(
            &program_folder().join("etcd"),
            &etcd,
            &folder.join("etcd.log"),
        );

        let pki = Pki::generate();
        let (serving, signing) = (
            pki.issue("kube-apiserver", &["127.0.0.1"]),
            rcgen::KeyPair::generate().unwrap(),
        );
        let tokens = USERS.map(|user| {
            format!(
                "{user}-token,{user},{user},{}\n",
                if user == "admin" {
                    "system:masters"
                } else {
                    "people"
                }
            )
        });
        let files = [
            ("ca.crt", pki.authority()),
            ("server.crt", serving.certificate),
            ("server.key", serving.key),
            (
                "tokens.csv",
                tokens.concat() + ID_TOKEN + ",oidc,oidc,system:masters\n",
            ),
        ];
        for (name, content) in files.into_iter().chain([
            ("signing.key", signing.serialize_pem()),
            ("signing.pub", signing.public_key_pem()),
        ]) {
            std::fs::write(folder.join(name), content).unwrap();
        }
        let minor_version = minor_version();
        let plugins_off = match options.with_service_accounts {
            true => "TaintNodesByCondition",
            false => "ServiceAccount,TaintNodesByCondition",
        };
        let api_arguments = words(&format!(
            "--etcd-servers={store} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 \
             --secure-port={api_port} --endpoint-reconciler-type=none \
             --service-cluster-ip-range=10.96.0.0/16 --cert-dir={path} \
             --tls-cert-file={path}/server.crt --tls-private-key-file={path}/server.key \
             --client-ca-file={path}/ca.crt --service-account-key-file={path}/signing.pub \
             --service-account-signing-key-file={path}/signing.key \
             --service-account-issuer=rollout-top-tests --token-auth-file={path}/tokens.csv \
             --authorization-mode=RBAC --kubelet-preferred-address-types=InternalIP \
             --disable-admission-plugins={plugins_off} {}",
            feature_gates(minor_version)
        ));
        let client = Client::new(&format!("https://127.0.0.1:{api_port}"), &pki.authority());
        let mut plane = Self {
            client,
            pki,
            folder,
            minor_version,
            api_arguments,
            lagging: None,
            kubelet: None,
            scheduler: None,
            controller_manager: None,
            api_server: Mutex::default(),
            _etcd: etcd,
            _folder: folder_guard,
            _ports: ports,
        };
        plane.start_api_server();
        plane.lagging = plane.start_lagging_relay();
        if !options.without_controllers {
            plane.controller_manager = Some(plane.start_controller_manager(options.pod_watch_lag));
            let behaviour = Behaviour {
                binds: !options.with_scheduler,
                ends_in_a_phase: minor_version >= 27,
            };
            plane.kubelet = Some(Kubelet::start(&plane.client, &plane.pki, behaviour));
            plane.scheduler = options.with_scheduler.then(|| plane.start_scheduler());
        }
        plane
    }

    /// Each answer through it runs behind by its own amount.
    fn start_lagging_relay(&self) -> Option<Relay> {
        let most: u64 = std::env::var(LAG_VARIABLE).ok()?.parse().unwrap();
        let (relay, mut random) = (self.relay(), fastrand::Rng::with_seed(most));
        relay.inject(move |request| {
            // A controller posts its Events one by one, and drops those that it falls behind with.
            let most = match &*request.method {
                _ if request.is_watch() => most,
                "GET" => most / 4,
                _ => 0,
            };
            Fault::Lag(Duration::from_millis(random.u64(..=most)))
        });
        Some(relay)
    }

    /// For the controllers, and for the programs that tests run.
    pub fn url(&self) -> String {
        self.lagging
            .as_ref()
            .map_or(self.client.url.clone(), Relay::url)
    }

    pub fn stop_api_server(&self) {
        self.api_server.lock().unwrap().take();
    }

    pub fn start_api_server(&self) {
        let log = self.folder.join("kube-apiserver.log");
        *self.api_server.lock().unwrap() = Some(Guard::server(
            &program_folder().join("kube-apiserver"),
            &self.api_arguments,
            &log,
        ));
        let last_words = || {
            std::fs::read_to_string(&log)
                .unwrap()
                .lines()
                .last()
                .unwrap_or_default()
                .to_owned()
        };
        eventually(|| {
            self.client
                .try_send("GET", "/readyz", &Value::Null)
                .map_err(|error| format!("{error}\n{}", last_words()))
        });
    }

    fn start_controller_manager(&self, pod_watch_lag: Option<Duration>) -> (Guard, Option<Relay>) {
        let relay = pod_watch_lag.map(|lag| {
            let relay = self.relay();
            relay.inject(move |request| {
                if request.is_watch() && request.resource() == "pods" {
                    Fault::Lag(lag)
                } else {
                    Fault::None
                }
            });
            relay
        });
        let server = relay.as_ref().map_or(self.url(), Relay::url);
        let kubeconfig = self.write_kubeconfig(
            "controller-manager",
            &server,
            "default",
            json!({"token": "admin-token"}),
        );
        let arguments = words(&format!(
            "--kubeconfig={} --leader-elect=false --secure-port=0 --kube-api-qps=500 \
             --kube-api-burst=1000 --horizontal-pod-autoscaler-sync-period={AUTOSCALER_PERIOD} \
             --controllers={CONTROLLERS} {}",
            kubeconfig.display(),
            feature_gates(self.minor_version)
        ));
        (
            Guard::server(
                &program_folder().join("kube-controller-manager"),
                &arguments,
                &self.folder.join("kube-controller-manager.log"),
            ),
            relay,
        )
    }

    fn start_scheduler(&self) -> Guard {
        let user = json!({"token": "admin-token"});
        let kubeconfig = self.write_kubeconfig("scheduler", &self.client.url, "default", user);
        let arguments = format!(
            "--kubeconfig={} --leader-elect=false --secure-port=0",
            kubeconfig.display()
        );
        Guard::server(
            &program_folder().join("kube-scheduler"),
            &words(&arguments),
            &self.folder.join("kube-scheduler.log"),
        )
    }

    /// OpenShift's DeploymentConfig and Argo's Rollout, as minimal CRDs with no controller.
    pub fn install_add_ons(&self) {
        self.install("apps.openshift.io", "v1", "DeploymentConfig");
        self.install("argoproj.io", "v1alpha1", "Rollout");
    }

    fn install(&self, group: &str, version: &str, kind: &str) {
        let plural = kind.to_lowercase() + "s";
        let scale =
            json!({"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"});
        let served = json!({"name": version, "served": true, "storage": true,
            "subresources": {"status": {}, "scale": scale},
        "schema": {"openAPIV3Schema": {"type": "object",
        "x-kubernetes-preserve-unknown-fields": true}}});
        let spec = json!({"group": group, "scope": "Namespaced", "names": {"kind": kind,
            "plural": plural}, "versions": [served]});
        self.define(&spec, version);
    }

    /// Creates a CRD of this spec, and waits until it is served.
    pub fn define(&self, spec: &Value, version: &str) {
        let (group, plural) = (&spec["group"], &spec["names"]["plural"]);
        let (group, plural) = (group.as_str().unwrap(), plural.as_str().unwrap());
        let definition = json!({"metadata": {"name": format!("{plural}.{group}")}, "spec": spec});
        self.client.send(
            "POST",
            "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
            &definition,
        );
        eventually(|| {
            self.client.try_send(
                "GET",
                &format!("/apis/{group}/{version}/{plural}"),
                &Value::Null,
            )
        });
        eventually(|| {
            self.client
                .try_send("GET", &format!("/apis/{group}/{version}"), &Value::Null)
        });
    }

    /// Earlier servers cannot say who is asking.
    pub fn signature_of(&self, user: &str) -> String {
        match self.minor_version {
            ..28 => String::new(),
            28.. => format!(", by {user}"),
        }
    }

    pub fn relay(&self) -> Relay {
        Relay::start(&self.client, &self.pki, "127.0.0.1")
    }

    /// Whether the controllers report `status.terminatingReplicas`.
    pub fn counts_terminating(&self) -> bool {
        self.minor_version >= 33
    }

    pub fn write_kubeconfig(
        &self,
        file: &str,
        server: &str,
        namespace: &str,
        user: Value,
    ) -> PathBuf {
        let text = kubeconfig(&self.folder, server, namespace, user);
        self.write_file(&format!("{file}.kubeconfig"), text)
    }

    pub fn write_file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.join(name);
        std::fs::write(&path, content).unwrap();
        path
    }
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(Into::into).collect()
}

fn minor_version() -> u32 {
    let output = std::process::Command::new(program_folder().join("kube-apiserver"))
        .arg("--version")
        .output()
        .unwrap();
    String::from_utf8(output.stdout)
        .unwrap()
        .split('.')
        .nth(1)
        .unwrap()
        .parse()
        .unwrap()
}

fn feature_gates(minor_version: u32) -> &'static str {
    if minor_version >= 33 {
        "--feature-gates=DeploymentReplicaSetTerminatingReplicas=true"
    } else {
        ""
    }
}

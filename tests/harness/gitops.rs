//! The CRDs of Argo CD and Flux, and what their documentation says that the controllers do.

use serde_json::{Value, json};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use super::{Client, ControlPlane, Deployment, Namespace, name_of};

/// A folder with any real CRDs, each as `PLURAL.json`, to use in place of ours.
const REAL_CRDS: &str = "ROLLOUT_TOP_TEST_CRDS";
const ROUND: Duration = Duration::from_millis(300);

/// Ours type the fields that we write, so that the server prunes and refuses as it would.
pub fn install(plane: &ControlPlane) {
    let open = |properties: Value| json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": properties});
    let flag = json!({"type": "boolean"});
    let automated = json!({"type": "object",
        "properties": {"prune": flag, "selfHeal": flag, "allowEmpty": flag, "enabled": flag}});
    let application = open(json!({"syncPolicy": open(json!({"automated": automated}))}));
    let kinds = [
        ("argoproj.io", "v1alpha1", "Application", application),
        ("argoproj.io", "v1alpha1", "ApplicationSet", open(json!({}))),
        (
            "kustomize.toolkit.fluxcd.io",
            "v1",
            "Kustomization",
            open(json!({})),
        ),
        (
            "helm.toolkit.fluxcd.io",
            "v2",
            "HelmRelease",
            open(json!({})),
        ),
    ];
    for (group, version, kind, spec) in kinds {
        let plural = kind.to_lowercase() + "s";
        let served = json!({"name": version, "served": true, "storage": true,
            "schema": {"openAPIV3Schema": open(json!({"spec": spec}))}});
        let ours = json!({"group": group, "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural}, "versions": [served]});
        let real = std::env::var(REAL_CRDS).ok().and_then(|folder| {
            let file = std::fs::read(format!("{folder}/{plural}.json")).ok()?;
            Some(serde_json::from_slice::<Value>(&file).unwrap()["spec"].take())
        });
        plane.define(&real.unwrap_or(ours), version);
    }
}

/// It stops when it is dropped.
pub struct Controller {
    is_stopped: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Drop for Controller {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::Relaxed);
        self.thread.take().map(JoinHandle::join);
    }
}

fn control(ns: &Namespace, round: impl Fn(&Client) + Send + 'static) -> Controller {
    let (is_stopped, plane) = (Arc::new(AtomicBool::new(false)), ns.plane.clone());
    let stop = is_stopped.clone();
    let thread = std::thread::spawn(move || {
        while !stop.load(Ordering::Relaxed) {
            round(&plane.client);
            std::thread::sleep(ROUND);
        }
    });
    Controller {
        is_stopped,
        thread: Some(thread),
    }
}

/// Puts the image back, unless the Deployment has changed since `is_on` was asked.
fn correct(client: &Client, path: &str, image: &Value, is_on: impl Fn(&Value) -> bool) {
    let live = client.get(path.split('?').next().unwrap());
    let mut containers = live["spec"]["template"]["spec"]["containers"].clone();
    if containers[0]["image"] != *image && is_on(&live) {
        containers[0]["image"] = image.clone();
        let patch = json!({"metadata": {"resourceVersion": live["metadata"]["resourceVersion"]},
            "spec": {"template": {"spec": {"containers": containers}}}});
        client.try_send("PATCH", path, &patch).ok();
    }
}

impl Namespace {
    /// Named after the namespace, and in it. `metadata` is merged over that.
    pub fn create_application(&self, automated: Value, metadata: Value) {
        self.post("applications", self.application(&self.name, automated));
        self.patch(&self.application_path(), json!({"metadata": metadata}));
    }

    pub fn application(&self, name: &str, automated: Value) -> Value {
        json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": name},
            "spec": {"project": "default", "source": {"repoURL": "https://git.example/shop"},
                "destination": {"server": "https://kubernetes.default.svc", "namespace": self.name},
                "syncPolicy": {"automated": automated, "syncOptions": ["CreateNamespace=true"]}}})
    }

    pub fn application_path(&self) -> String {
        format!("applications/{}", self.name)
    }

    pub fn automated_sync(&self) -> Value {
        self.get(&self.application_path())["spec"]["syncPolicy"]["automated"].take()
    }

    pub fn tracked_by_argo(&self, workload: Deployment) -> Deployment {
        let id = format!(
            "{0}:apps/Deployment:{0}/{1}",
            self.name,
            name_of(&workload.0)
        );
        workload.with(
            "metadata.annotations",
            json!({"argocd.argoproj.io/tracking-id": id}),
        )
    }

    /// Self-heal, with the Deployment's present image in Git.
    pub fn play_argo(&self, name: &str) -> Controller {
        let image = self.image(&format!("deployments/{name}"));
        let path = self.path(&format!(
            "deployments/{name}?fieldManager=argocd-controller"
        ));
        let application = self.path(&self.application_path());
        control(self, move |client| {
            let heals = |_: &Value| {
                client.get(&application)["spec"]["syncPolicy"]["automated"]["selfHeal"] == true
            };
            correct(client, &path, &image, heals);
        })
    }

    /// An ApplicationSet or a parent, which keeps the Application's sync policy as it is now.
    pub fn play_a_parent(&self) -> Controller {
        let (path, automated) = (self.path(&self.application_path()), self.automated_sync());
        control(self, move |client| {
            client.send(
                "PATCH",
                &path,
                &json!({"spec": {"syncPolicy": {"automated": automated}}}),
            );
        })
    }

    /// Either of Flux's controllers, which leaves an object with this annotation alone.
    pub fn play_flux(&self, name: &str, switch: &'static str) -> Controller {
        let image = self.image(&format!("deployments/{name}"));
        let path = self.path(&format!(
            "deployments/{name}?fieldManager=kustomize-controller"
        ));
        control(self, move |client| {
            correct(client, &path, &image, |live| {
                live["metadata"]["annotations"][switch] != "disabled"
            });
        })
    }
}

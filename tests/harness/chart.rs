//! A Helm chart of the workloads that a test gives it.

use std::path::PathBuf;

use tempfile::TempDir;

use super::{Deployment, Namespace, Program};

pub struct Chart {
    helm: PathBuf,
    folder: TempDir,
}

impl Chart {
    pub fn new(helm: PathBuf) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("templates")).unwrap();
        let description = "apiVersion: v2\nname: web\nversion: 1.0.0";
        std::fs::write(folder.path().join("Chart.yaml"), description).unwrap();
        Self { helm, folder }
    }

    pub fn upgrade(&self, ns: &Namespace, deployment: &Deployment, flags: &str) -> Program {
        self.upgrade_all(ns, std::slice::from_ref(deployment), flags)
    }

    pub fn upgrade_all(&self, ns: &Namespace, workloads: &[Deployment], flags: &str) -> Program {
        for (index, workload) in workloads.iter().enumerate() {
            let template = self.folder.path().join(format!("templates/{index}.yaml"));
            std::fs::write(template, workload.0.to_string()).unwrap();
        }
        Program::new(&self.helm, &format!("upgrade --install {flags} web"))
            .argument(self.folder.path())
            .variable("KUBECONFIG", &ns.kubeconfig)
            .variable("HOME", &ns.plane.folder)
    }
}

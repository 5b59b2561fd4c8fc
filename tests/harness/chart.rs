//! A Helm chart of one Deployment.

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
        let template = self.folder.path().join("templates/web.yaml");
        std::fs::write(template, deployment.0.to_string()).unwrap();
        Program::new(&self.helm, &format!("upgrade --install {flags} web"))
            .argument(self.folder.path())
            .variable("KUBECONFIG", &ns.kubeconfig)
            .variable("HOME", &ns.plane.folder)
    }
}

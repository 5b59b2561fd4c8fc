//! An exec credential plugin.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

/// A shell script that knows which run this is, in `$run`.
pub struct Plugin {
    /// For a kubeconfig.
    pub user: Value,
    runs: PathBuf,
}

impl Plugin {
    pub fn new(folder: &Path, script: &str) -> Self {
        let runs = folder.join("runs");
        std::fs::write(&runs, "").unwrap();
        let script = format!("echo $$ >> \"$RUNS\"; run=$(wc -l < \"$RUNS\"); {script}");
        let exec = json!({
            "apiVersion": "client.authentication.k8s.io/v1",
            "command": "sh",
            "args": ["-c", script],
            "env": [{"name": "RUNS", "value": runs}],
            "interactiveMode": "IfAvailable",
        });
        let user = json!({"exec": exec});
        Self { user, runs }
    }

    /// The shell command that prints this credential.
    pub fn print(status: Value) -> String {
        let credential = json!({"kind": "ExecCredential", "status": status});
        format!("printf '%s' '{credential}'")
    }

    /// The process id of each run.
    pub fn runs(&self) -> Vec<u32> {
        let runs = std::fs::read_to_string(&self.runs).unwrap();
        runs.lines().map(|pid| pid.parse().unwrap()).collect()
    }
}

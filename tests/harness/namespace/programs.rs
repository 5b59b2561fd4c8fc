//! Running rollout-top, kubectl and shells against a namespace.

use std::path::PathBuf;

use serde_json::Value;

use super::Namespace;
use crate::harness::{Fault, Finished, Program, Relay, Terminal, eventually, jq, program_folder};

impl Namespace {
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
        let (ours, jq) = (Program::rollout_top("").path, jq().unwrap_or_default());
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
        relay.inject(move |_| Fault::ShiftClock(seconds));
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

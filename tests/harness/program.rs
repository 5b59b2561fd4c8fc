//! Running rollout-top, or a peer, in an empty environment.

use std::ffi::{OsStr, OsString};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Instant;

use serde_json::Value;

use super::{Terminal, eventually};

#[derive(Clone)]
pub struct Program {
    pub path: PathBuf,
    pub arguments: Vec<OsString>,
    pub variables: Vec<(OsString, OsString)>,
}

impl Program {
    pub fn new(path: impl Into<PathBuf>, arguments: &str) -> Self {
        let program = Self {
            path: path.into(),
            arguments: arguments.split_whitespace().map(Into::into).collect(),
            variables: Vec::new(),
        };
        program
            .variable("PATH", "/usr/bin:/bin")
            .variable("HOME", "/nonexistent")
            .variable("TERM", "xterm-256color")
            .variable("LANG", "C.UTF-8")
    }

    pub fn rollout_top(arguments: &str) -> Self {
        Self::new(
            option_env!("CARGO_BIN_EXE_rollout-top").unwrap_or("rollout-top"),
            arguments,
        )
    }

    pub fn argument(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.arguments.push(argument.as_ref().into());
        self
    }

    pub fn variable(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((name.into(), value.as_ref().into()));
        self
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command
            .args(&self.arguments)
            .env_clear()
            .envs(self.variables.clone());
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn spawn(&self) -> Running {
        let mut child = self.command().spawn().unwrap();
        let (stdout, stderr) = (
            Capture::of(child.stdout.take().unwrap()),
            Capture::of(child.stderr.take().unwrap()),
        );
        Running {
            child,
            stdout,
            stderr,
        }
    }

    #[track_caller]
    pub fn run(&self) -> Finished {
        self.spawn().finish()
    }

    pub fn in_terminal(&self, columns: u16, rows: u16) -> Terminal {
        Terminal::spawn(self, columns, rows)
    }
}

/// Each line, with when it came.
struct Capture(Arc<Mutex<Vec<(Instant, String)>>>, JoinHandle<()>);

impl Capture {
    fn of(stream: impl std::io::Read + Send + 'static) -> Self {
        let lines = Arc::<Mutex<Vec<_>>>::default();
        let shared = lines.clone();
        let reader = std::thread::spawn(move || {
            for line in BufReader::new(stream).lines().map_while(Result::ok) {
                shared.lock().unwrap().push((Instant::now(), line));
            }
        });
        Self(lines, reader)
    }

    fn text(&self) -> String {
        let lines = self.0.lock().unwrap();
        lines.iter().flat_map(|(_, line)| [line, "\n"]).collect()
    }
}

pub struct Running {
    pub child: Child,
    stdout: Capture,
    stderr: Capture,
}

impl Running {
    pub fn output(&self) -> String {
        self.stdout.text()
    }

    pub fn errors(&self) -> String {
        self.stderr.text()
    }

    pub fn timed_lines(&self) -> Vec<(Instant, String)> {
        self.stdout.0.lock().unwrap().clone()
    }

    pub fn last_json(&self) -> Value {
        let lines = self.stdout.0.lock().unwrap();
        let last = lines
            .last()
            .map(|(_, line)| serde_json::from_str(line).unwrap());
        last.unwrap_or_default()
    }

    #[track_caller]
    pub fn expect(&self, text: &str) {
        eventually(|| {
            self.output()
                .contains(text)
                .then_some(())
                .ok_or_else(|| format!("no {text:?} in:\n{}{}", self.output(), self.stderr.text()))
        });
    }

    #[track_caller]
    pub fn interrupt(self) -> Finished {
        send_signal(self.child.id(), "INT");
        self.finish()
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    #[track_caller]
    pub fn finish(mut self) -> Finished {
        let status = eventually(|| {
            let ended = self
                .child
                .try_wait()
                .unwrap()
                .filter(|_| self.stdout.1.is_finished() && self.stderr.1.is_finished());
            ended.ok_or_else(|| format!("still running:\n{}", self.output()))
        });
        Finished {
            code: status.code().unwrap_or(-1),
            stdout: self.stdout.text(),
            stderr: self.stderr.text(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn exited(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        self.exited(0)
    }

    #[track_caller]
    pub fn said(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn never_said(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}:\n{}{}", self.stdout, self.stderr))
    }

    /// The ids of a write's warnings.
    pub fn warnings(&self) -> Vec<String> {
        self.json()["warnings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|warning| warning["id"].as_str().unwrap().into())
            .collect()
    }
}

pub fn send_signal(pid: u32, name: &str) {
    let kill = Program::new("/bin/sh", "-c").argument(format!("kill -{name} {pid}"));
    assert!(kill.command().status().unwrap().success());
}

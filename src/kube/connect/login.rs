//! Runs an exec credential plugin: with the terminal when the operator is logging in, and cut off
//! from it otherwise.

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::future::{Either, join, select};
use kube::config::{AuthInfo, ExecConfig, ExecInteractiveMode};
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use serde::Deserialize;
use serde_json::json;
use std::io::{ErrorKind, IsTerminal};
use std::pin::pin;
use std::process::Stdio;
use std::time::Duration;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::time::timeout;

use super::overrides::set;
use crate::kube::yaml;
use crate::model::{Text, clean_message};

const UNATTENDED_TIMEOUT: Duration = Duration::from_secs(20);
const LAST_OUTPUT: Duration = Duration::from_millis(500);
const OUTPUT_LIMIT: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Attendance {
    /// No screen is up. What the plugin says is shown, and it may take as long as a person does.
    Attended,
    Unattended,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Credential {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<String>,
}

impl Credential {
    pub fn bearer(token: &str, expiry: jiff::Timestamp) -> Self {
        Self {
            token: Some(token.into()),
            client_certificate_data: None,
            client_key_data: None,
            expiration_timestamp: Some(expiry.to_string()),
        }
    }

    pub fn has_expired(&self) -> bool {
        let expiry = self
            .expiration_timestamp
            .as_ref()
            .and_then(|time| time.parse::<jiff::Timestamp>().ok());
        expiry.is_some_and(|expiry| expiry <= jiff::Timestamp::now())
    }

    pub fn add_to(&self, user: &mut AuthInfo) {
        user.token = set(&self.token).map(Into::into);
        if let (Some(certificate), Some(key)) = (
            set(&self.client_certificate_data),
            set(&self.client_key_data),
        ) {
            user.client_certificate_data = Some(BASE64_STANDARD.encode(certificate));
            user.client_key_data = Some(BASE64_STANDARD.encode(key).into());
        }
    }
}

/// Ends the plugin, and whatever it started, if we stop waiting for it.
struct Running(Option<Box<dyn ChildWrapper>>);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.as_mut().map(|child| child.start_kill());
    }
}

pub async fn run(plugin: &ExecConfig, attendance: Attendance) -> Result<Credential, Text> {
    let program = plugin.command.as_deref().unwrap_or_default();
    let execution = execute(plugin, program, attendance);
    let outcome = match attendance {
        Attendance::Attended => execution.await,
        Attendance::Unattended => {
            let limit = UNATTENDED_TIMEOUT.as_secs();
            let in_time = timeout(UNATTENDED_TIMEOUT, execution).await;
            in_time.unwrap_or(Err(format!("gave no answer within {limit}s")))
        }
    };
    outcome.map_err(|why| {
        clean_message(&format!(
            "login needed: the credential plugin {program} {why}"
        ))
    })
}

async fn execute(
    plugin: &ExecConfig,
    program: &str,
    attendance: Attendance,
) -> Result<Credential, String> {
    let is_attended = attendance == Attendance::Attended;
    let at_terminal = is_attended && std::io::stdin().is_terminal();
    if !at_terminal && plugin.interactive_mode == Some(ExecInteractiveMode::Always) {
        return Err("needs the terminal".into());
    }
    let interactive = at_terminal && plugin.interactive_mode != Some(ExecInteractiveMode::Never);
    let mut spec = json!({"interactive": interactive});
    if let Some(cluster) = &plugin.cluster {
        spec["cluster"] = json!(cluster);
    }
    let request = json!({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec});
    let mut command = CommandWrap::with_new(program, |command| {
        let variables = plugin
            .env
            .iter()
            .flatten()
            .filter_map(|variable| variable.get("name").zip(variable.get("value")));
        command
            .args(plugin.args.iter().flatten())
            .envs(variables)
            .env("KUBERNETES_EXEC_INFO", request.to_string());
        command.stdin(if interactive {
            Stdio::inherit()
        } else {
            Stdio::null()
        });
        command.stdout(Stdio::piped()).stderr(if is_attended {
            Stdio::inherit()
        } else {
            Stdio::piped()
        });
    });
    // In a session of its own it cannot open /dev/tty either.
    #[cfg(unix)]
    if !is_attended {
        command.wrap(process_wrap::tokio::ProcessSession);
    }
    let mut running = Running(None);
    let child = running
        .0
        .insert(command.spawn().map_err(|error| match error.kind() {
            ErrorKind::NotFound => format!(
                "is not installed. {}",
                plugin.install_hint.as_deref().unwrap_or_default()
            ),
            _ => format!("cannot be run: {error}"),
        })?);
    let (stdout, stderr) = (child.stdout().take(), child.stderr().take());
    let (mut output, mut complaint) = (Vec::new(), Vec::new());
    let status = {
        let mut reading = pin!(join(
            read(stdout, &mut output),
            read(stderr, &mut complaint)
        ));
        match select(&mut reading, pin!(child.inner_mut().wait())).await {
            Either::Left((_, ended)) => ended.await,
            // What it has started, such as a browser, can keep the pipes open.
            Either::Right((status, reading)) => {
                timeout(LAST_OUTPUT, reading).await.ok();
                status
            }
        }
    };
    let status = status.map_err(|error| format!("was lost: {error}"))?;
    running.0 = None;
    if !status.success() {
        let complaint = String::from_utf8_lossy(&complaint);
        return Err(format!(
            "failed ({status}). {}",
            complaint.trim().lines().last().unwrap_or_default()
        ));
    }
    #[derive(Deserialize)]
    struct Answer {
        status: Credential,
    }
    // Its output holds the secret, so it is never quoted.
    let answers = yaml::read_text(&*output).and_then(|text| yaml::documents::<Answer>(&text));
    let answer = answers.unwrap_or_default().into_iter().next();
    let usable = answer.map(|answer| answer.status).filter(|credential| {
        set(&credential.token).is_some() || set(&credential.client_key_data).is_some()
    });
    usable.ok_or("did not print an ExecCredential with a token or a certificate".into())
}

async fn read(pipe: Option<impl AsyncRead + Unpin>, bytes: &mut Vec<u8>) {
    if let Some(pipe) = pipe {
        let mut pipe = pipe.take(OUTPUT_LIMIT);
        while let Ok(1..) = pipe.read_buf(bytes).await {}
    }
}

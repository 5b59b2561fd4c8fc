//! An OIDC issuer that takes each refresh token once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{ID_TOKEN, Pki, Server};

pub const EXPIRED_TOKEN: &str = "e30.eyJleHAiOjF9.c2ln";

pub struct Issuer {
    server: Server,
    authority: PathBuf,
    /// Each refresh token that was sent, and whether it was taken.
    sent: Arc<Mutex<Vec<(String, bool)>>>,
    /// While this is locked, new tokens are held back.
    pub answers: Arc<Mutex<()>>,
}

impl Issuer {
    pub fn start(folder: &Path, secret: &'static str) -> Self {
        let (pki, sent) = (
            Pki::generate(),
            Arc::<Mutex<Vec<(String, bool)>>>::default(),
        );
        let answers = Arc::<Mutex<()>>::default();
        let (log, gate) = (sent.clone(), answers.clone());
        let server = Server::start(
            pki.server_config("127.0.0.1"),
            move |request, connection| {
                if request.path.starts_with("/realm/.well-known") {
                    return connection.answer(301, &[("location", "/moved")], b"");
                }
                let form: HashMap<_, _> = form_urlencoded::parse(&request.body).collect();
                let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("cli:{secret}")));
                let is_the_client = request.header("authorization") == Some(&basic)
                    || (secret.is_empty() && form.get("client_id").is_some_and(|id| id == "cli"));
                let (status, answer) = match form.get("refresh_token") {
                    None => {
                        let host = request.header("host").unwrap();
                        (
                            200,
                            json!({"token_endpoint": format!("https://{host}/realm/token")}),
                        )
                    }
                    Some(_) if !is_the_client => (401, json!({"error": "invalid_client"})),
                    Some(token) => {
                        let mut log = log.lock().unwrap();
                        let taken = log.iter().filter(|(_, was_taken)| *was_taken).count();
                        let is_good = *token == format!("refresh-{taken}");
                        log.push((token.to_string(), is_good));
                        let tokens = json!({"access_token": "unused", "id_token": ID_TOKEN,
                        "refresh_token": format!("refresh-{}", taken + 1)});
                        if is_good {
                            (200, tokens)
                        } else {
                            (400, json!({"error": "invalid_grant"}))
                        }
                    }
                };
                if form.contains_key("refresh_token") {
                    drop(gate.lock());
                }
                connection.answer(
                    status,
                    &[("content-type", "application/json")],
                    answer.to_string().as_bytes(),
                )
            },
        );
        let authority = folder.join("issuer.crt");
        std::fs::write(&authority, pki.authority()).unwrap();
        Self {
            server,
            authority,
            sent,
            answers,
        }
    }

    /// For a kubeconfig. Its token has expired.
    pub fn user(&self, secret: Option<&str>) -> Value {
        let config = json!({"idp-issuer-url": self.server.url() + "/realm/", "client-id": "cli",
            "client-secret": secret, "idp-certificate-authority": self.authority,
            "id-token": EXPIRED_TOKEN, "refresh-token": "refresh-0", "extra-scopes": "007"});
        json!({"auth-provider": {"name": "oidc", "config": config}})
    }

    pub fn verdicts(&self) -> Vec<bool> {
        self.sent
            .lock()
            .unwrap()
            .iter()
            .map(|(_, was_taken)| *was_taken)
            .collect()
    }
}

pub fn replace_in_file(file: &Path, from: &str, to: &str) {
    std::fs::write(
        file,
        std::fs::read_to_string(file).unwrap().replace(from, to),
    )
    .unwrap();
}

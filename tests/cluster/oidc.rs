//! The `oidc` auth-provider beside kubectl, with an issuer that takes each refresh token once.

use std::collections::HashMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Fault, ID_TOKEN, Namespace, Pki, Server, eventually_eq};

tests![
    a_refreshed_token_is_saved_and_shared_with_kubectl,
    a_refused_refresh_token_is_sent_once_and_a_new_login_is_noticed,
    a_token_that_cannot_be_saved_is_kept_and_said,
];

const EXPIRED: &str = "e30.eyJleHAiOjF9.c2ln";

struct Issuer {
    server: Server,
    authority: PathBuf,
    /// Each refresh token that was sent, and whether it was taken.
    sent: Arc<Mutex<Vec<(String, bool)>>>,
}

impl Issuer {
    fn start(ns: &Namespace, secret: &'static str) -> Self {
        let (pki, sent) = (
            Pki::generate(),
            Arc::<Mutex<Vec<(String, bool)>>>::default(),
        );
        let log = sent.clone();
        let server = Server::start(
            pki.server_config("127.0.0.1"),
            move |request, connection| {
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
                connection.answer(
                    status,
                    &[("content-type", "application/json")],
                    answer.to_string().as_bytes(),
                )
            },
        );
        let authority = ns
            .plane
            .write_file(&format!("{}-issuer.crt", ns.name), pki.authority());
        Self {
            server,
            authority,
            sent,
        }
    }

    fn kubeconfig(&self, ns: &Namespace, server: &str, secret: Option<&str>) -> PathBuf {
        let config = json!({"idp-issuer-url": self.server.url() + "/realm/", "client-id": "cli",
            "client-secret": secret, "idp-certificate-authority": self.authority,
            "id-token": EXPIRED, "refresh-token": "refresh-0", "extra-scopes": "007"});
        let user = json!({"auth-provider": {"name": "oidc", "config": config}});
        ns.plane
            .write_kubeconfig(&format!("{}-oidc", ns.name), server, &ns.name, user)
    }

    fn verdicts(&self) -> Vec<bool> {
        self.sent
            .lock()
            .unwrap()
            .iter()
            .map(|(_, was_taken)| *was_taken)
            .collect()
    }
}

fn edit(file: &Path, from: &str, to: &str) {
    std::fs::write(
        file,
        std::fs::read_to_string(file).unwrap().replace(from, to),
    )
    .unwrap();
}

fn a_refreshed_token_is_saved_and_shared_with_kubectl(cluster: &Cluster) {
    for secret in [None, Some("hunter2")] {
        let ns = cluster.namespace();
        let issuer = Issuer::start(&ns, secret.unwrap_or_default());
        let file = issuer.kubeconfig(&ns, &ns.plane.client.url, secret);
        let (link, before) = (
            ns.folder().join("link"),
            std::fs::read_to_string(&file).unwrap(),
        );
        std::fs::hard_link(&file, &link).unwrap();
        std::fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();

        let ours = ns.program("status").variable("KUBECONFIG", &link);
        for run in [(); 4].map(|()| ours.spawn()) {
            assert_eq!(run.finish().succeeded().stderr, "");
        }
        assert_eq!(issuer.verdicts(), [true]);
        let parse = |text: &str| serde_saphyr::from_str::<Value>(text).unwrap();
        assert_eq!(
            parse(&std::fs::read_to_string(&file).unwrap()),
            parse(
                &before
                    .replace(EXPIRED, ID_TOKEN)
                    .replace("refresh-0", "refresh-1")
            )
        );
        assert_eq!(link.metadata().unwrap().permissions().mode() & 0o777, 0o640);

        for program in [ns.kubectl("get pods").variable("KUBECONFIG", &link), ours] {
            edit(&file, ID_TOKEN, EXPIRED);
            program.run().succeeded();
        }
        assert_eq!(issuer.verdicts(), [true; 3]);
    }
}

fn a_refused_refresh_token_is_sent_once_and_a_new_login_is_noticed(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let (issuer, relay) = (Issuer::start(&ns, ""), ns.plane.relay());
    let file = issuer.kubeconfig(&ns, &relay.url(), None);
    let screen = ns
        .program("")
        .variable("KUBECONFIG", &file)
        .in_terminal(160, 30);
    screen.expect("● live");

    edit(&file, ID_TOKEN, EXPIRED);
    edit(&file, "refresh-1", "revoked");
    relay.inject(|_| Fault::status(401));
    relay.cut();
    screen.expect("refused the refresh token: invalid_grant");
    let before = relay.requests(|_| true).len();
    eventually_eq(true, || relay.requests(|_| true).len() > before + 40);
    assert_eq!(issuer.verdicts(), [true, false]);

    edit(&file, "revoked", "refresh-1");
    eventually_eq(vec![true, false, true], || issuer.verdicts());
    relay.inject(|_| Fault::None);
    screen.expect("● live");
}

fn a_token_that_cannot_be_saved_is_kept_and_said(cluster: &Cluster) {
    let ns = cluster.namespace();
    let (issuer, relay) = (Issuer::start(&ns, ""), ns.plane.relay());
    let file = issuer.kubeconfig(&ns, &relay.url(), None);
    let lock = file.with_added_extension("lock");
    std::fs::write(&lock, "").unwrap();
    let mut refusals = 0..1;
    relay.inject(move |_| refusals.next().map_or(Fault::None, |_| Fault::status(401)));
    ns.program("status")
        .variable("KUBECONFIG", &file)
        .run()
        .succeeded()
        .said("the refreshed token was not saved")
        .never_said("refresh-1");
    assert!(issuer.verdicts() == [true] && lock.exists());
}

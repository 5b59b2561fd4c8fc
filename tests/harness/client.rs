//! A blocking client for the tests' own use. It shares no code with the product.

use std::io::{BufRead, BufReader};

use serde_json::Value;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

#[derive(Clone)]
pub struct Client {
    pub agent: ureq::Agent,
    pub url: String,
}

impl Client {
    pub fn new(url: &str, authority: &str) -> Self {
        let roots =
            RootCerts::new_with_certs(&[Certificate::from_pem(authority.as_bytes()).unwrap()]);
        let tls = TlsConfig::builder()
            .root_certs(roots)
            .unversioned_rustls_crypto_provider(super::pki::provider())
            .build();
        let config = ureq::Agent::config_builder()
            .tls_config(tls)
            .proxy(None)
            .http_status_as_error(false);
        Self {
            agent: config
                .max_idle_connections_per_host(16)
                .max_idle_connections(16)
                .build()
                .into(),
            url: url.into(),
        }
    }

    pub fn open(
        &self,
        method: &str,
        path: &str,
        body: &Value,
    ) -> Result<http::Response<ureq::Body>, String> {
        let content_type = if method == "PATCH" {
            "application/merge-patch+json"
        } else {
            "application/json"
        };
        let request = http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url));
        let request = request
            .header("Authorization", "Bearer admin-token")
            .header("Content-Type", content_type)
            .header("User-Agent", "harness");
        let sent = if body.is_null() {
            self.agent.run(request.body(()).unwrap())
        } else {
            self.agent.run(request.body(body.to_string()).unwrap())
        };
        sent.map_err(|error| format!("{method} {path}: {error}"))
    }

    pub fn try_send(&self, method: &str, path: &str, body: &Value) -> Result<Value, String> {
        let response = self.open(method, path, body)?;
        let status = response.status();
        let answer = serde_json::from_reader(BufReader::new(response.into_body().into_reader()))
            .unwrap_or_default();
        if status.is_success() {
            Ok(answer)
        } else {
            Err(format!("{method} {path}: {status} {answer}"))
        }
    }

    #[track_caller]
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Value {
        self.try_send(method, path, body).unwrap()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.send("GET", path, &Value::Null)
    }

    /// Each event's type and object, until the server ends the watch. Without a version it starts
    /// with what exists.
    pub fn watch(
        &self,
        path: &str,
        version: &str,
    ) -> impl Iterator<Item = (String, Value)> + use<> {
        let response = self.open(
            "GET",
            &format!("{path}?watch=true&timeoutSeconds=600&resourceVersion={version}"),
            &Value::Null,
        );
        let lines = response
            .into_iter()
            .flat_map(|response| BufReader::new(response.into_body().into_reader()).lines());
        let events = lines.map_while(|line| serde_json::from_str::<Value>(&line.ok()?).ok());
        events.map_while(|mut event| {
            Some((event["type"].as_str()?.to_owned(), event["object"].take()))
        })
    }
}

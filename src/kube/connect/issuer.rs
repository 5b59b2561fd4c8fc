//! Trades a refresh token for new tokens, at an OpenID Connect issuer.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{AUTHORIZATION, CONTENT_TYPE, LOCATION};
use http::{Request, StatusCode, Uri};
use http_body_util::{BodyExt, Limited};
use kube::Config;
use kube::client::Body;
use serde::Deserialize;
use std::collections::HashMap;
use std::time::Duration;
use url::Url;

use super::{client, kubeconfig, proxy};
use crate::kube::error::explain;

const TIMEOUT: Duration = Duration::from_secs(10);
const ANSWER_LIMIT: usize = 1 << 20;
const REDIRECT_LIMIT: usize = 10;

/// The `config` of an `auth-provider`.
#[derive(Clone, PartialEq)]
pub struct Settings(pub HashMap<String, String>);

impl Settings {
    pub fn get(&self, key: &str) -> Option<&str> {
        let value = self.0.get(key)?.trim();
        (!value.is_empty()).then_some(value)
    }

    fn require(&self, key: &str) -> Result<&str, String> {
        self.get(key)
            .ok_or(format!("the auth-provider has no {key}"))
    }

    fn issuer(&self) -> Result<&str, String> {
        Ok(self.require("idp-issuer-url")?.trim_end_matches('/'))
    }

    fn roots(&self) -> Result<Option<Vec<Vec<u8>>>, String> {
        let bundle = if let Some(data) = self.get("idp-certificate-authority-data") {
            let decoded = BASE64_STANDARD.decode(data.replace(['\r', '\n'], ""));
            decoded.map_err(|_| "idp-certificate-authority-data is not base64")?
        } else if let Some(file) = self.get("idp-certificate-authority") {
            std::fs::read(file).map_err(|error| format!("cannot read {file}: {error}"))?
        } else {
            return Ok(None);
        };
        let roots = kubeconfig::roots(&bundle);
        Ok(Some(roots.map_err(|error| {
            format!("idp-certificate-authority: {error}")
        })?))
    }
}

/// Every issuer's answers, as far as we read them.
#[derive(Default, Deserialize)]
pub struct Answer {
    token_endpoint: Option<String>,
    pub id_token: Option<String>,
    pub refresh_token: Option<String>,
    error: Option<String>,
    /// The header.
    #[serde(skip)]
    location: Option<String>,
}

pub enum RequestError {
    /// The refresh token is of no more use, and to send it again can lock its owner out.
    Refused(String),
    Other(String),
}

impl From<String> for RequestError {
    fn from(why: String) -> Self {
        Self::Other(why)
    }
}

pub async fn token_endpoint(settings: &Settings) -> Result<String, String> {
    settings.require("client-id")?;
    settings.require("refresh-token")?;
    let issuer = settings.issuer()?;
    let mut url = format!("{issuer}/.well-known/openid-configuration");
    for _ in 0..REDIRECT_LIMIT {
        let (status, answer) = exchange(settings, Request::get(&url), String::new()).await?;
        let Some(location) = answer.location.filter(|_| status.is_redirection()) else {
            let endpoint = answer.token_endpoint;
            return endpoint.ok_or(format!("{issuer} names no token endpoint ({status})"));
        };
        let next = Url::parse(&url).and_then(|url| url.join(&location));
        let next = next.map_err(|error| format!("{issuer} redirects to a bad URL: {error}"))?;
        if url.starts_with("https:") && next.scheme() != "https" {
            return Err(format!("{issuer} redirects to a URL without TLS"));
        }
        url = next.into();
    }
    Err(format!("{issuer} redirects without end"))
}

pub async fn refresh(settings: &Settings, endpoint: &str) -> Result<Answer, RequestError> {
    let issuer = settings.issuer()?;
    let client = settings.require("client-id")?;
    let token = settings.require("refresh-token")?;
    let post = || Request::post(endpoint).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
    let form = |more: &[(&str, &str)]| {
        form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("grant_type", "refresh_token"), ("refresh_token", token)])
            .extend_pairs(more)
            .finish()
    };
    let (status, answer) = match settings.get("client-secret") {
        None => exchange(settings, post(), form(&[("client_id", client)])).await?,
        Some(secret) => {
            let in_header = post().header(AUTHORIZATION, basic(client, secret));
            let (status, answer) = exchange(settings, in_header, form(&[])).await?;
            // Some issuers take the client's name and secret only in the form.
            if status.is_client_error() && answer.error.as_deref() != Some("invalid_grant") {
                let in_form = form(&[("client_id", client), ("client_secret", secret)]);
                exchange(settings, post(), in_form).await?
            } else {
                (status, answer)
            }
        }
    };
    let reason = answer.error.clone().unwrap_or(status.to_string());
    match status.as_u16() {
        200 if answer.error.is_none() => Ok(answer),
        429 | 500.. => Err(RequestError::Other(format!("{issuer} answered {reason}"))),
        _ => Err(RequestError::Refused(format!(
            "{issuer} refused the refresh token: {reason}"
        ))),
    }
}

fn basic(client: &str, secret: &str) -> String {
    let escape = |text: &str| String::from_iter(form_urlencoded::byte_serialize(text.as_bytes()));
    let pair = format!("{}:{}", escape(client), escape(secret));
    format!("Basic {}", BASE64_STANDARD.encode(pair))
}

async fn exchange(
    settings: &Settings,
    request: http::request::Builder,
    body: String,
) -> Result<(StatusCode, Answer), String> {
    let unusable = |error: http::Error| format!("the issuer's URL cannot be used: {error}");
    let mut request = request
        .body(Body::from(body.into_bytes()))
        .map_err(unusable)?;
    let url = request.uri().clone();
    let origin = Uri::builder()
        .scheme(url.scheme_str().unwrap_or("https"))
        .authority(url.authority().map_or("", |authority| authority.as_str()))
        .path_and_query("/");
    let mut config = Config::new(origin.build().map_err(unusable)?);
    config.default_retry = false;
    config.root_cert = settings.roots()?;
    config.proxy_url = proxy::choose(&url, None, |name| std::env::var(name).ok())?;
    *request.uri_mut() = url
        .path_and_query()
        .cloned()
        .map(Uri::from)
        .unwrap_or_default();

    let answer = async {
        let (head, body) = client::build(config)?.send(request).await?.into_parts();
        let body = Limited::new(body, ANSWER_LIMIT).collect().await?.to_bytes();
        let location = head.headers.get(LOCATION).and_then(|it| it.to_str().ok());
        let answer = Answer {
            location: location.map(String::from),
            ..serde_json::from_slice(&body).unwrap_or_default()
        };
        Ok((head.status, answer))
    };
    let answer = tokio::time::timeout(TIMEOUT, answer).await;
    let answer: Result<_, tower::BoxError> = answer.unwrap_or(Err("no answer in time".into()));
    let host = url.host().unwrap_or_default();
    answer.map_err(|error| format!("cannot reach {host}: {}", explain(&*error)))
}

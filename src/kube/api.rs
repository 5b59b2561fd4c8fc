//! One API server: requests with deadlines, credentials kept fresh, and its clock.

use bytes::Bytes;
use http::{Method, header};
use http_body_util::BodyExt;
use kube::Client;
use kube::client::Body;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::{Mutex, Notify};
use tokio::time::{Instant, sleep, timeout};

use super::clock::{LocalTime, ServerClock};
use super::connect::client;
use super::connect::endpoint::{Endpoint, Login};
use super::connect::login::{self, Attendance, Credential};
use super::decode::{self, DecodeError, Encoding};
use super::error::{ApiError, explain};
use crate::model::{ApiPath, ObjectRef, Resource, Text, Time, clean};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const NEAR: Duration = Duration::from_millis(30);
/// For answers that are read whole. A long revision history is the largest.
const WHOLE_ANSWER_LIMIT: usize = 4 * decode::OBJECT_LIMIT;

#[derive(Clone)]
pub struct Api(Rc<Shared>);

struct Shared {
    /// Absent for a client that was handed to us.
    endpoint: Option<Endpoint>,
    client: RefCell<Client>,
    credential: RefCell<Option<Credential>>,
    renewal: Mutex<Renewal>,
    silence: Notify,
    timeout: Duration,
    clock: ServerClock,
    has_answered: Cell<bool>,
    quickest_answer: Cell<Duration>,
    has_measured: Cell<bool>,
}

/// The plugin's last run. Every watch notices an expiry at once, and the plugin must run for one of
/// them only.
struct Renewal {
    not_before: Instant,
    failures: u32,
    outcome: Result<(), Text>,
}

pub struct Request {
    pub method: Method,
    pub path: String,
    pub headers: Vec<(header::HeaderName, &'static str)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn get(path: String) -> Self {
        Self {
            method: Method::GET,
            path,
            headers: Vec::new(),
            body: Vec::new(),
        }
    }
}

/// A successful answer's body, as it arrives.
pub struct AnswerBody {
    body: Body,
    pub encoding: Encoding,
}

impl AnswerBody {
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, ApiError> {
        while let Some(frame) = self.body.frame().await {
            if let Ok(data) = frame?.into_data() {
                return Ok(Some(data));
            }
        }
        Ok(None)
    }

    async fn whole(mut self, limit: Duration) -> Result<Vec<u8>, ApiError> {
        let mut body = Vec::new();
        let reading = async {
            while let Some(chunk) = self.chunk().await? {
                body.extend_from_slice(&chunk);
                if body.len() > WHOLE_ANSWER_LIMIT {
                    return Err(DecodeError::TooLarge(WHOLE_ANSWER_LIMIT).into());
                }
            }
            Ok(())
        };
        timeout(limit, reading)
            .await
            .unwrap_or(Err(ApiError::TimedOut(limit)))
            .map(|()| body)
    }
}

impl Api {
    /// Logs in, with the terminal if the credential plugin wants it. Nothing is sent yet.
    pub async fn connect(
        endpoint: Endpoint,
        request_timeout: Option<Duration>,
    ) -> Result<Self, Text> {
        let credential = obtain(&endpoint, Attendance::Attended).await?;
        Self::with_credential(endpoint, credential, request_timeout)
    }

    /// Without a credential, the first request logs in, and does so without the terminal.
    pub fn with_credential(
        endpoint: Endpoint,
        credential: Option<Credential>,
        request_timeout: Option<Duration>,
    ) -> Result<Self, Text> {
        let client = build_client(&endpoint, credential.as_ref())?;
        let timeout = request_timeout
            .filter(|timeout| !timeout.is_zero())
            .unwrap_or(DEFAULT_TIMEOUT);
        Ok(Self::new(Some(endpoint), client, credential, timeout))
    }

    /// For a context that cannot be used. Every request fails with this reason.
    pub fn unusable(why: &str) -> Self {
        let why = why.to_owned();
        let refuse = move |_: http::Request<Body>| {
            std::future::ready(Err::<http::Response<Body>, _>(std::io::Error::other(
                why.clone(),
            )))
        };
        Self::from_client(Client::new(tower::service_fn(refuse), ""))
    }

    pub fn from_client(client: Client) -> Self {
        Self::new(None, client, None, DEFAULT_TIMEOUT)
    }

    fn new(
        endpoint: Option<Endpoint>,
        client: Client,
        credential: Option<Credential>,
        timeout: Duration,
    ) -> Self {
        let renewal = Mutex::new(Renewal {
            not_before: Instant::now(),
            failures: 0,
            outcome: Ok(()),
        });
        Self(Rc::new(Shared {
            endpoint,
            client: client.into(),
            credential: credential.into(),
            renewal,
            silence: Notify::new(),
            timeout,
            clock: ServerClock::default(),
            has_answered: false.into(),
            quickest_answer: Duration::MAX.into(),
            has_measured: false.into(),
        }))
    }

    /// The time on the API server's clock.
    pub fn now(&self) -> Time {
        self.0.clock.now()
    }

    pub fn timeout(&self) -> Duration {
        self.0.timeout
    }

    /// Whether any request has ever been accepted.
    pub fn has_answered(&self) -> bool {
        self.0.has_answered.get()
    }

    /// Its address does not tell: a tunnel ends on loopback.
    pub(super) async fn is_near(&self) -> bool {
        let is_known_to_be = || self.0.quickest_answer.get() < NEAR;
        // The first requests all wait for their connections.
        if !is_known_to_be() && !self.0.has_measured.replace(true) {
            self.get("/version".into()).await.ok();
        }
        is_known_to_be()
    }

    pub fn has_a_server(&self) -> bool {
        self.0.endpoint.is_some()
    }

    pub fn has_plugin(&self) -> bool {
        matches!(self.login(), Some(Login::Plugin(_)))
    }

    /// What went wrong with a login that worked all the same.
    pub fn login_warning(&self) -> Option<&Text> {
        match self.login()? {
            Login::Oidc(oidc) => oidc.warning.get(),
            Login::Plugin(_) => None,
        }
    }

    fn login(&self) -> Option<&Login> {
        self.0.endpoint.as_ref()?.login.as_ref()
    }

    /// Runs the credential plugin with the terminal, which the caller must have handed back.
    pub async fn log_in(&self) -> Result<(), Text> {
        self.renew_credential(Attendance::Attended).await?;
        if let Ok(mut renewal) = self.0.renewal.try_lock() {
            *renewal = Renewal {
                not_before: Instant::now(),
                failures: 0,
                outcome: Ok(()),
            };
        }
        Ok(())
    }

    async fn renew_credential(&self, attendance: Attendance) -> Result<(), Text> {
        if let Some(endpoint) = &self.0.endpoint {
            self.0
                .credential
                .replace(obtain(endpoint, attendance).await?);
        }
        self.rebuild_client()
    }

    /// Logs in again if that is possible, and reads token and certificate files afresh.
    async fn renew(&self) -> Result<(), ApiError> {
        let mut renewal = self.0.renewal.lock().await;
        if Instant::now() >= renewal.not_before {
            renewal.outcome = self.renew_credential(Attendance::Unattended).await;
            renewal.failures = if renewal.outcome.is_ok() {
                0
            } else {
                renewal.failures + 1
            };
            renewal.not_before = Instant::now() + Duration::from_secs(2 << renewal.failures.min(5));
        }
        renewal.outcome.clone().map_err(ApiError::LoginFailed)
    }

    fn rebuild_client(&self) -> Result<(), Text> {
        if let Some(endpoint) = &self.0.endpoint {
            self.0
                .client
                .replace(build_client(endpoint, self.0.credential.borrow().as_ref())?);
        }
        Ok(())
    }

    /// After a silence, the pooled connections are likely to be dead too.
    pub fn drop_idle_connections(&self) {
        self.rebuild_client().ok();
    }

    /// Tells the watches that are slow to notice for themselves.
    pub fn report_silence(&self) {
        self.drop_idle_connections();
        self.0.silence.notify_waiters();
    }

    pub async fn silence_noticed(&self) {
        self.0.silence.notified().await;
    }

    /// Waits at most `limit` for the headers. Sends again only after a 429 or a 401, which prove
    /// that nothing was done.
    pub async fn send(&self, request: &Request, limit: Duration) -> Result<AnswerBody, ApiError> {
        let began = Instant::now();
        loop {
            let answer = self.send_logged_in(request, limit).await;
            match answer.as_ref().err().and_then(ApiError::throttling) {
                Some(pause) if began.elapsed() + pause < self.throttling_timeout(request) => {
                    sleep(pause).await
                }
                _ => return answer,
            }
        }
    }

    /// A write must not land long after its key was pressed.
    fn throttling_timeout(&self, request: &Request) -> Duration {
        match request.method {
            Method::GET => self.timeout() * 6,
            _ => self.timeout() * 3 / 2,
        }
    }

    async fn send_logged_in(
        &self,
        request: &Request,
        limit: Duration,
    ) -> Result<AnswerBody, ApiError> {
        let must_log_in = match &*self.0.credential.borrow() {
            Some(credential) => credential.has_expired(),
            None => self.login().is_some(),
        };
        if must_log_in {
            self.renew().await?;
        }
        match self.send_once(request, limit).await {
            Err(error) if error.code() == Some(401) => {
                self.renew().await?;
                self.send_once(request, limit).await
            }
            answer => answer,
        }
    }

    async fn send_once(&self, request: &Request, limit: Duration) -> Result<AnswerBody, ApiError> {
        let mut builder = http::Request::builder()
            .method(&request.method)
            .uri(&request.path);
        for (name, value) in &request.headers {
            builder = builder.header(name, *value);
        }
        let built = builder
            .body(Body::from(request.body.clone()))
            .map_err(|error| ApiError::Unsent(explain(&error)))?;
        let client = self.0.client.borrow().clone();
        let (sent, started) = (LocalTime::now(), Instant::now());
        let Ok(response) = timeout(limit, client.send(built)).await else {
            self.drop_idle_connections();
            return Err(ApiError::TimedOut(limit));
        };
        let (head, body) = response?.into_parts();
        tracing::info!(
            "{} {} {} in {:?}",
            request.method,
            request.path,
            head.status.as_u16(),
            started.elapsed()
        );
        self.0.clock.learn_from(&head.headers, sent);
        self.0
            .quickest_answer
            .update(|quickest| quickest.min(started.elapsed()));
        let content_type = head.headers.get(header::CONTENT_TYPE);
        let encoding = Encoding::of(content_type.map_or(&[], |value| value.as_bytes()));
        let answer = AnswerBody { body, encoding };
        if head.status.is_success() {
            self.0.has_answered.set(true);
            return Ok(answer);
        }
        let body = answer.whole(limit).await.unwrap_or_default();
        let mut status = decode::refusal(head.status.as_u16(), body.into());
        let retry_after = head
            .headers
            .get(header::RETRY_AFTER)
            .and_then(|seconds| seconds.to_str().ok()?.parse().ok());
        status.retry_after_seconds = retry_after.or(status.retry_after_seconds);
        Err(ApiError::Refused(status))
    }

    pub async fn exchange(&self, request: &Request) -> Result<Vec<u8>, ApiError> {
        self.send(request, self.timeout())
            .await?
            .whole(self.timeout())
            .await
    }

    pub async fn get(&self, path: String) -> Result<Vec<u8>, ApiError> {
        self.exchange(&Request::get(path)).await
    }
}

async fn obtain(endpoint: &Endpoint, attendance: Attendance) -> Result<Option<Credential>, Text> {
    match &endpoint.login {
        Some(Login::Plugin(plugin)) => login::run(plugin, attendance).await.map(Some),
        Some(Login::Oidc(oidc)) => oidc.clone().credential().await.map(Some),
        None => Ok(None),
    }
}

fn build_client(endpoint: &Endpoint, credential: Option<&Credential>) -> Result<Client, Text> {
    let mut config = endpoint.config.clone();
    if let Some(credential) = credential {
        credential.add_to(&mut config.auth_info);
    }
    // kube would send the file's line end as part of the token. A token that has rotated is read
    // afresh on a 401.
    if let Some(path) = config.auth_info.token_file.take() {
        let token = &mut config.auth_info.token;
        match std::fs::read_to_string(&path) {
            Ok(text) if !text.trim().is_empty() => *token = Some(text.trim().into()),
            // As in kubectl, a `token` beside it stands in.
            _ if token.is_some() => {}
            Ok(_) => return Err(clean(&format!("the token file {path} is empty"))),
            Err(why) => return Err(clean(&format!("cannot read the token file {path}: {why}"))),
        }
    }
    client::build(config).map_err(|error| {
        let whole = error.to_string();
        format!(
            "cannot use the kubeconfig's credentials: {}: {}",
            whole.split(": ").next().unwrap_or_default(),
            explain(&error)
        )
        .into()
    })
}

/// The path of a resource in one namespace, or in all.
pub fn collection_path(resource: Resource, namespace: Option<&str>) -> String {
    let ApiPath {
        group,
        version,
        plural,
    } = resource.api();
    let root = if group.is_empty() {
        "/api".into()
    } else {
        format!("/apis/{group}")
    };
    let namespace = namespace
        .filter(|_| resource.is_namespaced())
        .map(|namespace| format!("/namespaces/{}", escape(namespace)))
        .unwrap_or_default();
    format!("{root}/{version}{namespace}/{plural}")
}

pub fn object_path(object: &ObjectRef) -> String {
    named_path(object.resource, &object.namespace, &object.name)
}

pub fn named_path(resource: Resource, namespace: &str, name: &str) -> String {
    format!(
        "{}/{}",
        collection_path(resource, Some(namespace)),
        escape(name)
    )
}

pub fn escape(segment: &str) -> String {
    form_urlencoded::byte_serialize(segment.as_bytes()).collect()
}

/// Parameters with no value are left out.
pub fn with_query(path: &str, parameters: &[(&str, &str)]) -> String {
    let present = parameters.iter().filter(|(_, value)| !value.is_empty());
    format!(
        "{path}?{}",
        form_urlencoded::Serializer::new(String::new())
            .extend_pairs(present)
            .finish()
    )
}

//! Lists one resource and watches it for ever, saying at each moment whether it can be believed.

use std::time::Duration;

use bytes::Bytes;
use http::header::ACCEPT_ENCODING;
use tokio::runtime::Handle;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::api::{AnswerBody, Api, Request, collection_path, with_query};
use super::error::ApiError;
use crate::model::{Event, Link, Resource, Text, Time};
use crate::wire::{ListDecoder, WatchDecoder};

/// We ask the server to end each watch after this long. One that has not ended on time is dead,
/// which is the only way to tell a silent link from a quiet cluster.
const WATCH_SECONDS: u64 = 10;
/// For watches whose silence cannot make the pod counts wrong.
const RELAXED_WATCH_SECONDS: u64 = 60;
const LATENESS: Duration = Duration::from_secs(3);
/// After an outage the backlog comes first. The view is live once that pauses.
const BACKLOG_PAUSE: Duration = Duration::from_millis(200);
const LIST_PAUSE: Duration = Duration::from_millis(10);
/// A shorter page has more to lose from a pause than to gain.
const LONG_PAGE: usize = 1 << 20;
const PAGE_SIZE: &str = "5000";
const FORBIDDEN_RETRY: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub resource: Resource,
    pub namespace: Option<Text>,
    pub labels: String,
    pub fields: String,
}

struct Watch<Deliver> {
    api: Api,
    query: Query,
    deliver: Deliver,
    /// Where to resume. Absent when it takes a list.
    version: Option<Text>,
    link: Link,
    /// The last moment at which we know that we were up to date.
    last_live: Option<Time>,
    failures: u32,
    has_had_objects: bool,
    undelivered: bool,
}

/// Ends only if the server turns out not to have the resource.
pub async fn follow(api: Api, query: Query, deliver: impl AsyncFn(Vec<Event>)) {
    let mut watch = Watch {
        api,
        query,
        deliver,
        version: None,
        link: Link::Loading,
        last_live: None,
        failures: 0,
        has_had_objects: false,
        undelivered: false,
    };
    loop {
        if let Err(error) = watch.run_once().await {
            let Some(pause) = watch.recover_from(error).await else {
                return;
            };
            sleep(pause).await;
        }
    }
}

/// A server that writes more slowly than we decode would wake us for every few kB, at a cost to us
/// both. So whenever we have caught up with it, we let the socket fill for a moment.
async fn next_of_list(
    answer: &mut AnswerBody,
    patience: Duration,
    received: usize,
) -> Result<Option<Bytes>, ApiError> {
    let times_idle = || Handle::current().metrics().worker_park_count(0);
    let before = times_idle();
    let chunk = timeout(patience, answer.chunk())
        .await
        .unwrap_or(Err(ApiError::TimedOut(patience)))?;
    if received > LONG_PAGE && chunk.is_some() && times_idle() > before {
        sleep(LIST_PAUSE).await;
    }
    Ok(chunk)
}

impl<Deliver: AsyncFn(Vec<Event>)> Watch<Deliver> {
    async fn run_once(&mut self) -> Result<(), ApiError> {
        let (version, listed) = match self.version.clone() {
            Some(version) => (version, false),
            None => (self.list().await?, true),
        };
        self.version = Some(version.clone());
        let resource = self.query.resource;
        let is_urgent =
            resource.is_required() || (resource.feeds_the_counts() && self.has_had_objects);
        let seconds = if is_urgent {
            WATCH_SECONDS
        } else {
            RELAXED_WATCH_SECONDS
        };
        let answer = self.open(&version, seconds).await?;
        let opened = Instant::now();
        if listed || self.link == Link::Live {
            self.vouch().await;
        }
        let mut decoder = WatchDecoder::new(self.query.resource, version);
        let api = self.api.clone();
        let ended = tokio::select! {
            ended = self.read(answer, &mut decoder, Duration::from_secs(seconds) + LATENESS) => ended,
            // It would take a minute to find out for itself.
            () = api.silence_noticed(), if !is_urgent => {
                // The urgent watches vouched for the link until their last one opened.
                let vouched = api.now() - Duration::from_secs(WATCH_SECONDS) - LATENESS;
                if self.link == Link::Live {
                    self.last_live = self.last_live.max(Some(vouched));
                }
                Err(ApiError::Broken("the connection went silent".into()))
            }
        };
        // Events decoded and not yet delivered would be lost, so a watch that was interrupted
        // resumes from its start.
        if self.undelivered {
            return ended;
        }
        self.version = Some(decoder.version);
        if opened.elapsed() < Duration::from_secs(1) {
            return ended.and(Err(ApiError::Broken(
                "the watch was closed as soon as it opened".into(),
            )));
        }
        self.failures = 0;
        ended
    }

    fn path(&self, parameters: &[(&str, &str)]) -> String {
        let Query {
            resource,
            namespace,
            labels,
            fields,
        } = &self.query;
        let selectors = [
            ("labelSelector", labels.as_str()),
            ("fieldSelector", fields.as_str()),
        ];
        with_query(
            &collection_path(*resource, namespace.as_deref()),
            &[&selectors, parameters].concat(),
        )
    }

    async fn list(&mut self) -> Result<Text, ApiError> {
        let resource = self.query.resource;
        if resource.is_add_on() && self.last_live.is_none() {
            self.api.discover(resource).await?;
        }
        // A struggling server gets longer each time, so that a big list can succeed in the end.
        let patience = self.api.timeout() * (1 + self.failures.min(2));
        let mut events = vec![Event::ListStarted(resource)];
        let mut next_page = Text::default();
        loop {
            let request =
                Request::get(self.path(&[("limit", PAGE_SIZE), ("continue", &next_page)]));
            let mut answer = self.api.send(&request, patience).await?;
            let mut decoder = ListDecoder::new(resource);
            let mut received = 0;
            while let Some(chunk) = next_of_list(&mut answer, patience, received).await? {
                received += chunk.len();
                decoder.push(&chunk, &mut events)?;
                self.emit(&mut events).await;
            }
            let page = decoder.finish(&mut events)?;
            next_page = page.next;
            events.extend(
                next_page
                    .is_empty()
                    .then_some(Event::ListFinished(resource)),
            );
            self.emit(&mut events).await;
            if next_page.is_empty() {
                return Ok(page.version);
            }
        }
    }

    async fn open(&mut self, version: &str, seconds: u64) -> Result<AnswerBody, ApiError> {
        let seconds = seconds.to_string();
        let parameters = [
            ("watch", "true"),
            ("resourceVersion", version),
            ("allowWatchBookmarks", "true"),
            ("timeoutSeconds", &seconds),
        ];
        // Some servers compress each event on its own, which the decompressor takes for the end.
        let request = Request {
            header: Some((ACCEPT_ENCODING, "identity")),
            ..Request::get(self.path(&parameters))
        };
        let api = self.api.clone();
        let mut opening = std::pin::pin!(api.send(&request, api.timeout()));
        if self.link == Link::Live {
            match timeout(LATENESS, &mut opening).await {
                Ok(answer) => return answer,
                Err(_) => {
                    self.report_down(&ApiError::Broken("the server is slow to answer".into()))
                        .await
                }
            }
        }
        opening.await
    }

    async fn read(
        &mut self,
        mut answer: AnswerBody,
        decoder: &mut WatchDecoder,
        limit: Duration,
    ) -> Result<(), ApiError> {
        let opened = Instant::now();
        let mut events = Vec::new();
        loop {
            let catching_up = self.link != Link::Live;
            let deadline = if catching_up {
                Instant::now() + BACKLOG_PAUSE
            } else {
                opened + limit
            };
            match timeout_at(deadline, answer.chunk()).await {
                Ok(chunk) => {
                    let chunk = chunk.inspect_err(|_| self.note_live())?;
                    self.note_live();
                    let Some(chunk) = chunk else { return Ok(()) };
                    let decoded = decoder.push(&chunk, &mut events);
                    self.emit(&mut events).await;
                    decoded?;
                    if catching_up && opened.elapsed() > LATENESS {
                        self.vouch().await;
                    }
                }
                Err(_) if catching_up => self.vouch().await,
                Err(_) => {
                    self.api.report_silence();
                    return Err(ApiError::Broken("the connection went silent".into()));
                }
            }
            // Still sending so long after it should have ended, it is that far behind.
            if opened.elapsed() > limit {
                return Err(ApiError::Broken("the link is too slow to keep up".into()));
            }
        }
    }

    /// Reports the failure, and says how long to wait before trying again.
    async fn recover_from(&mut self, error: ApiError) -> Option<Duration> {
        self.failures += 1;
        let ceiling = 250 << self.failures.min(5);
        let backoff = Duration::from_millis(fastrand::u64(ceiling / 4..ceiling));
        let status = match &error {
            ApiError::Refused(status) => status,
            other => {
                if matches!(other, ApiError::Undecodable(_)) {
                    self.version = None;
                }
                self.report_down(&error).await;
                return Some(backoff);
            }
        };
        // 504 is how a server that was restored from a backup says that our version is from its
        // future.
        if matches!(status.code, 400 | 403 | 410 | 504) {
            self.version = None;
        }
        let resource = self.query.resource;
        match status.code {
            // What we can no longer vouch for, and can do without, must go.
            403 if !resource.is_required() => {
                self.emit(&mut vec![
                    Event::ListStarted(resource),
                    Event::ListFinished(resource),
                ])
                .await;
                self.report(Link::Forbidden(error.text())).await;
            }
            403 => self.report(Link::Forbidden(error.text())).await,
            404 if self.last_live.is_none() || resource.is_add_on() => {
                self.emit(&mut vec![
                    Event::ListStarted(resource),
                    Event::ListFinished(resource),
                ])
                .await;
                self.report(Link::Absent).await;
                return None;
            }
            _ => self.report_down(&error).await,
        }
        // A server that has just restarted refuses everyone until it has read the roles.
        let settled_refusal = status.code == 403 && (self.last_live.is_none() || self.failures > 4);
        let asked = Duration::from_secs(status.retry_after_seconds.unwrap_or(0).min(300));
        Some(
            if settled_refusal {
                FORBIDDEN_RETRY
            } else {
                asked
            } + backoff,
        )
    }

    fn note_live(&mut self) {
        if self.link == Link::Live {
            self.last_live = Some(self.api.now());
        }
    }

    async fn vouch(&mut self) {
        self.report(Link::Live).await;
        self.note_live();
    }

    async fn report_down(&mut self, error: &ApiError) {
        self.report(Link::Down {
            since: self.last_live,
            why: error.text(),
            needs_login: error.needs_login(),
        })
        .await;
    }

    async fn report(&mut self, link: Link) {
        if self.link != link {
            tracing::info!("{}: {link:?}", self.query.resource.plural());
            self.link = link.clone();
            self.emit(&mut vec![Event::Link(self.query.resource, link)])
                .await;
        }
    }

    async fn emit(&mut self, events: &mut Vec<Event>) {
        if !events.is_empty() {
            self.has_had_objects |= events
                .iter()
                .any(|event| matches!(event, Event::Applied(..)));
            self.undelivered = true;
            (self.deliver)(std::mem::take(events)).await;
            self.undelivered = false;
        }
    }
}

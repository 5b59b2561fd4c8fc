//! Lists one resource and watches it for ever, saying at each moment whether it can be believed.

use futures::stream::{self, LocalBoxStream};
use futures::{FutureExt, StreamExt};
use http::header::{ACCEPT, ACCEPT_ENCODING};
use std::ops::RangeInclusive;
use std::time::Duration;
use tokio::sync::mpsc::{Sender, channel};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::list::{Query, list};
use crate::kube::api::{AnswerBody, Api, Request};
use crate::kube::decode::{Encoding, WatchReader};
use crate::kube::error::ApiError;
use crate::kube::fetch;
use crate::model::{Event, Link, Resource, Text, Time};

/// We ask the server to end each watch after so long. One that has not ended on time is dead, which
/// is the only way to tell a silent link from a quiet cluster. The pods' watch stands guard for
/// all.
const GUARD_SECONDS: RangeInclusive<u64> = 11..=11;
/// For a connection that dies alone.
const COUNTED_SECONDS: RangeInclusive<u64> = 40..=50;
/// For watches whose silence cannot make the pod counts wrong.
const RELAXED_SECONDS: RangeInclusive<u64> = 150..=210;
const LATENESS: Duration = Duration::from_secs(3);
/// After an outage the backlog comes first. The view is live once that pauses.
const BACKLOG_PAUSE: Duration = Duration::from_millis(200);
const FORBIDDEN_RETRY: Duration = Duration::from_secs(30);

/// When a watch first counts as live.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Following {
    /// Once its list is whole and its watch is open.
    Watched,
    /// A round trip sooner, for a command that the list may be enough for.
    ListFirst,
    /// Once listed, and it is never watched.
    ListOnly,
}

struct Watch<Deliver> {
    api: Api,
    query: Query,
    following: Following,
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
pub async fn follow(
    api: Api,
    query: Query,
    following: Following,
    deliver: impl AsyncFn(Vec<Event>),
) {
    let mut watch = Watch {
        api,
        query,
        following,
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

impl<Deliver: AsyncFn(Vec<Event>)> Watch<Deliver> {
    async fn run_once(&mut self) -> Result<(), ApiError> {
        let (version, listed) = match self.version.clone() {
            Some(version) => (version, false),
            None => (self.list().await?, true),
        };
        self.version = Some(version.clone());
        if listed && self.following != Following::Watched && self.last_live.is_none() {
            self.vouch().await;
        }
        if self.following == Following::ListOnly {
            return std::future::pending().await;
        }
        let resource = self.query.resource;
        let is_counted =
            resource.is_required() || (resource.feeds_the_counts() && self.has_had_objects);
        // Spread, so that a server's clients do not all come back at once.
        let seconds = fastrand::u64(match resource {
            Resource::Pods => GUARD_SECONDS,
            _ if is_counted => COUNTED_SECONDS,
            _ => RELAXED_SECONDS,
        });
        let answer = self.open(&version, seconds).await?;
        let opened = Instant::now();
        if listed || self.link == Link::Live {
            self.vouch().await;
        }
        let mut decoder =
            WatchReader::new(resource, answer.encoding, version, self.query.is_recorded);
        let api = self.api.clone();
        let ended = tokio::select! {
            ended = self.read(answer, &mut decoder, Duration::from_secs(seconds) + LATENESS) => ended,
            () = api.silence_noticed() => {
                // The guard vouched for the link until its last watch opened.
                let vouched = api.now() - Duration::from_secs(*GUARD_SECONDS.end()) - LATENESS;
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
        self.version = Some(decoder.version());
        if opened.elapsed() < Duration::from_secs(1) {
            return ended.and(Err(ApiError::Broken(
                "the watch was closed as soon as it opened".into(),
            )));
        }
        self.failures = 0;
        ended
    }

    async fn list(&mut self) -> Result<Text, ApiError> {
        let (api, resource) = (self.api.clone(), self.query.resource);
        if !resource.is_add_on() || self.last_live.is_some() {
            return self.read_pages().await;
        }
        if self.following == Following::Watched {
            fetch::discover(&api, resource).await?;
            return self.read_pages().await;
        }
        // A role that may not list it is refused whether or not the server has it.
        match tokio::join!(self.read_pages(), fetch::discover(&api, resource)) {
            (Err(_), Err(absent)) => Err(absent),
            (listed, _) => listed,
        }
    }

    async fn read_pages(&mut self) -> Result<Text, ApiError> {
        // A struggling server gets longer each time, so that a big list can succeed in the end.
        let limit = self.api.timeout() * (1 + self.failures.min(2));
        let (api, query) = (self.api.clone(), self.query.clone());
        list(&api, &query, limit, async |events| self.emit(events).await).await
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
            headers: vec![
                (ACCEPT, Encoding::to_accept(self.query.resource)),
                (ACCEPT_ENCODING, "identity"),
            ],
            ..Request::get(self.query.path(&parameters))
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
        decoder: &mut WatchReader,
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

/// The task runs ahead by at most `backlog` items, so a slow reader slows it and
/// nothing is dropped. It ends with the stream, and its panic is the reader's.
pub fn produced<Item: 'static, Task: Future<Output = ()> + 'static>(
    backlog: usize,
    task: impl FnOnce(Sender<Item>) -> Task,
) -> LocalBoxStream<'static, Item> {
    let (sender, mut receiver) = channel(backlog);
    let (task, handle) = task(sender).remote_handle();
    tokio::task::spawn_local(task);
    let items = stream::poll_fn(move |context| receiver.poll_recv(context));
    items
        .chain(handle.map(|()| stream::empty()).flatten_stream())
        .boxed_local()
}

/// Every Event of a namespace, as it comes.
pub async fn follow_events(api: Api, namespace: Text, deliver: impl AsyncFn(Vec<Event>)) {
    let query = Query {
        resource: Resource::Events,
        namespace: Some(namespace),
        labels: String::new(),
        fields: String::new(),
        is_recorded: false,
    };
    follow(api, query, Following::Watched, deliver).await;
}

//! A session's source in a live cluster: its watches and its requests, as one
//! stream of updates. The dashboard and the commands both run on it.

use futures::future::LocalBoxFuture;
use futures::stream::{self, FuturesUnordered, LocalBoxStream, SelectAll};
use futures::{FutureExt, Stream, StreamExt};
use std::cell::RefCell;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};
use tokio::time::{Interval, MissedTickBehavior, interval};

use super::connection::Connection;
use crate::kube::api::Api;
use crate::kube::fetch::{self, READS_AT_ONCE};
use crate::kube::read::read;
use crate::kube::watch::feed::Feed;
use crate::kube::watch::follow::Following;
use crate::kube::watch::resources::Watcher;
use crate::kube::write::Writer;
use crate::model::{Event, ObjectName, Scope, Text, Time};
use crate::recording::{HEARTBEAT, Recorder};
use crate::runner::{Answer, OperationId, WriteRequest};
use crate::session::Update;

pub struct Source {
    api: Api,
    writer: Option<Writer>,
    watcher: Watcher,
    feed: Option<Feed>,
    answers: FuturesUnordered<LocalBoxFuture<'static, Update>>,
    reads: SelectAll<LocalBoxStream<'static, Update>>,
    probe: Option<LocalBoxFuture<'static, ()>>,
    tap: Option<Tap>,
}

impl Source {
    pub fn open(connection: &Connection, watcher: Watcher, following: Following) -> Self {
        let mut source = Self {
            api: connection.api.clone(),
            writer: connection.writer.clone(),
            watcher,
            feed: None,
            answers: FuturesUnordered::new(),
            reads: SelectAll::new(),
            probe: None,
            tap: Tap::of(connection),
        };
        source.follow(&connection.scope, following);
        source
    }

    fn follow(&mut self, scope: &Scope, following: Following) {
        if let Some(tap) = &mut self.tap {
            tap.follow(scope);
        }
        self.feed = Some(Feed::open(
            &self.api,
            scope,
            self.watcher,
            following,
            self.tap.is_some(),
        ));
    }

    /// The error is why it has stopped.
    pub fn recording(&self) -> Option<Result<(), Text>> {
        self.tap.as_ref().map(Tap::state)
    }

    pub fn now(&self) -> Time {
        self.api.now()
    }

    /// Replaces every watch.
    pub fn watch(&mut self, scope: &Scope) {
        self.follow(scope, Following::Watched);
    }

    pub fn watch_nodes(&mut self) {
        if let Some(feed) = &mut self.feed {
            feed.watch_nodes();
        }
    }

    pub fn stop_writing(&mut self) {
        self.writer = None;
    }

    pub fn stop_watching(&mut self) {
        self.feed = None;
    }

    /// While a write is being prepared, a silent link must show sooner.
    pub fn set_vigilant(&mut self, is_vigilant: bool) {
        if is_vigilant != self.probe.is_some() {
            self.probe =
                is_vigilant.then(|| fetch::probe_for_silence(self.api.clone()).boxed_local());
        }
    }

    /// Waits for every request that is out.
    pub async fn last_answers(&mut self) -> Vec<Update> {
        std::mem::take(&mut self.answers).collect().await
    }

    pub fn read(&mut self, names: Vec<ObjectName>) {
        if names.is_empty() {
            return;
        }
        // Asking for a right takes a POST, which only a run that is to write sends.
        let is_to_write = matches!(self.watcher, Watcher::Dashboard | Watcher::Write);
        let (api, writer) = (
            self.api.clone(),
            self.writer.clone().filter(|_| is_to_write),
        );
        let reads = stream::iter(names).map(move |name| {
            let (api, writer) = (api.clone(), writer.clone());
            async move {
                let reading = read(&api, writer.as_ref(), &name).await;
                Update::Read(name, reading)
            }
        });
        self.reads
            .push(reads.buffer_unordered(READS_AT_ONCE).boxed_local());
    }

    pub fn dispatch(&mut self, requests: Vec<(OperationId, WriteRequest)>) {
        let Some(writer) = &self.writer else { return };
        for (operation, request) in requests {
            let writer = writer.clone();
            let record = self
                .tap
                .as_ref()
                .and_then(|tap| tap.for_the_answer_to(&request));
            let answer = async move {
                let answer = writer.run(request).await;
                if let Some(record) = record {
                    record(&answer);
                }
                Update::Answer(operation, answer)
            };
            self.answers.push(answer.boxed_local());
        }
    }
}

/// It never ends.
impl Stream for Source {
    type Item = Update;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Update>> {
        self.probe
            .take_if(|probe| probe.poll_unpin(context).is_ready());
        if let Poll::Ready(Some(answer)) = self.answers.poll_next_unpin(context) {
            return Poll::Ready(Some(answer));
        }
        if let Poll::Ready(Some(reading)) = self.reads.poll_next_unpin(context) {
            return Poll::Ready(Some(reading));
        }
        let Self { feed, tap, .. } = &mut *self;
        let Some(feed) = feed else {
            return Poll::Pending;
        };
        if let Some(tap) = tap {
            tap.keep_time(context);
        }
        let mut events = ready!(feed.poll_next_unpin(context)).unwrap_or_default();
        if let Some(tap) = tap {
            tap.take(&mut events);
        }
        Poll::Ready(Some(Update::Events(events)))
    }
}

pub struct Tap {
    recorder: Rc<RefCell<Recorder>>,
    api: Api,
    scope: Scope,
    heartbeat: Interval,
}

impl Tap {
    pub fn of(connection: &Connection) -> Option<Self> {
        let mut heartbeat = interval(HEARTBEAT);
        heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Some(Self {
            recorder: connection.recorder.clone()?,
            api: connection.api.clone(),
            scope: connection.scope.clone(),
            heartbeat,
        })
    }

    pub fn follow(&mut self, scope: &Scope) {
        if (&scope.namespace, &scope.targets) != (&self.scope.namespace, &self.scope.targets) {
            self.scope = scope.clone();
            self.recorder.borrow_mut().switch_to(scope, self.api.now());
        }
    }

    pub fn state(&self) -> Result<(), Text> {
        self.recorder
            .borrow()
            .why_stopped()
            .cloned()
            .map_or(Ok(()), Err)
    }

    pub fn keep_time(&mut self, context: &mut Context) {
        while self.heartbeat.poll_tick(context).is_ready() {
            self.recorder.borrow_mut().tick(self.api.now());
        }
    }

    pub fn take(&self, events: &mut Vec<Event>) {
        let now = self.api.has_answered().then(|| self.api.now());
        self.recorder.borrow_mut().events(events, now);
    }

    pub fn for_the_answer_to(
        &self,
        request: &WriteRequest,
    ) -> Option<impl FnOnce(&Answer) + use<>> {
        let WriteRequest::Send(write, _) = request else {
            return None;
        };
        // A pacer renews its pause every few seconds, which would drown the timeline.
        if write.is_a_pacers()
            && write
                .fields()
                .iter()
                .all(|field| field.path[0] == "metadata")
        {
            return None;
        }
        let (recorder, api, write) = (self.recorder.clone(), self.api.clone(), write.clone());
        Some(move |answer: &Answer| recorder.borrow_mut().write(&write, answer, api.now()))
    }
}

//! A session's source in a live cluster: its watches and its requests, as one
//! stream of updates. The dashboard and the commands both run on it.

use std::pin::Pin;
use std::task::{Context, Poll};

use super::connection::Connection;
use crate::change::{Errand, OperationId};
use crate::cluster::{Api, Feed, Following, Writer};
use crate::model::{Resource, Scope, Time};
use crate::session::Update;
use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, Stream, StreamExt};

pub struct Source {
    api: Api,
    writer: Option<Writer>,
    feed: Option<Feed>,
    answers: FuturesUnordered<LocalBoxFuture<'static, Update>>,
    probe: Option<LocalBoxFuture<'static, ()>>,
}

impl Source {
    pub fn open(connection: &Connection, optional: &[Resource], following: Following) -> Self {
        Self {
            api: connection.api.clone(),
            writer: connection.writer.clone(),
            feed: Some(Feed::open(
                &connection.api,
                &connection.scope,
                optional,
                following,
            )),
            answers: FuturesUnordered::new(),
            probe: None,
        }
    }

    pub fn now(&self) -> Time {
        self.api.now()
    }

    /// Replaces every watch.
    pub fn watch(&mut self, scope: &Scope, optional: &[Resource]) {
        self.feed = Some(Feed::open(&self.api, scope, optional, Following::Watched));
    }

    pub fn stop_watching(&mut self) {
        self.feed = None;
    }

    /// While a write is being prepared, a silent link must show sooner.
    pub fn set_vigilant(&mut self, is_vigilant: bool) {
        if is_vigilant != self.probe.is_some() {
            self.probe = is_vigilant.then(|| self.api.clone().probe_for_silence().boxed_local());
        }
    }

    pub fn dispatch(&mut self, errands: Vec<(OperationId, Errand)>) {
        let Some(writer) = &self.writer else { return };
        for (operation, errand) in errands {
            let writer = writer.clone();
            let answer = async move { Update::Answer(operation, writer.run(errand).await) };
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
        match &mut self.feed {
            Some(feed) => feed
                .poll_next_unpin(context)
                .map(|events| events.map(Update::Events)),
            None => Poll::Pending,
        }
    }
}

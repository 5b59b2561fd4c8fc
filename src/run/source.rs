//! A session's source in a live cluster: its watches and its requests, as one
//! stream of updates. The dashboard and the commands both run on it.

use std::pin::Pin;
use std::task::{Context, Poll};

use super::connection::Connection;
use crate::change::{Errand, OperationId};
use crate::cluster::{Api, Feed, Writer};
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
}

impl Source {
    pub fn open(connection: &Connection, optional: &[Resource]) -> Self {
        Self {
            api: connection.api.clone(),
            writer: connection.writer.clone(),
            feed: Some(Feed::open(&connection.api, &connection.scope, optional)),
            answers: FuturesUnordered::new(),
        }
    }

    pub fn now(&self) -> Time {
        self.api.now()
    }

    /// Replaces every watch.
    pub fn watch(&mut self, scope: &Scope, optional: &[Resource]) {
        self.feed = Some(Feed::open(&self.api, scope, optional));
    }

    pub fn stop_watching(&mut self) {
        self.feed = None;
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

//! The dashboard's side of one context: its watches, and what it reads on request.

use futures::future::poll_immediate;
use futures::stream::{self, LocalBoxStream};
use futures::{FutureExt, StreamExt};
use std::task::{Context, Poll};
use std::time::Duration;
use tokio::time::sleep;

use super::fetching::{Fetching, start_fetch};
use super::report_file::save_report;
use crate::cli::exit::Failure;
use crate::cli::output::Output;
use crate::commands::pace;
use crate::kube::fetch;
use crate::kube::watch::follow::Following;
use crate::kube::watch::resources::Watcher;
use crate::model::{ClusterEvent, Event, Health, Text};
use crate::run::connection::Connection;
use crate::run::resume::Resumer;
use crate::run::signals::Signals;
use crate::run::source::Source;
use crate::session::Update;
use crate::session::reader::Attention;
use crate::ui::app::App;
use crate::ui::input;
use crate::ui::message::{Effect, Message};
use crate::ui::news::News;

/// Events are drawn at once after a quiet spell, and no more often than this in
/// a storm. Keys never wait.
const FRAME: Duration = Duration::from_millis(25);
const LOADING_FRAME: Duration = Duration::from_millis(100);
const GREET_AGAIN: Duration = Duration::from_secs(5);

/// The server's version, and the user's name.
type Greeting = Result<(Option<Text>, Option<Text>), Failure>;

pub struct Cluster {
    pub connection: Connection,
    pub source: Source,
    pub news: News,
    greeting: LocalBoxStream<'static, Greeting>,
    fetching: Fetching,
    /// The Events that a report is waiting for.
    reporting: Option<LocalBoxStream<'static, Result<Vec<ClusterEvent>, Text>>>,
    /// The demo opens with its emulated rollouts paced.
    will_pace: bool,
}

impl Cluster {
    pub fn open(connection: Connection) -> Self {
        let watcher = match connection.writer {
            Some(_) => Watcher::Dashboard,
            None => Watcher::ReadOnlyDashboard,
        };
        Self {
            source: Source::open(&connection, watcher, Following::Watched),
            news: News::default(),
            greeting: greet(&connection, Duration::ZERO),
            fetching: stream::empty().boxed_local(),
            reporting: None,
            will_pace: connection.is_the_demo && connection.writer.is_some(),
            connection,
        }
    }

    pub fn tell(&self, app: &mut App, message: Message) {
        input::update(app, message, self.source.now());
    }

    /// Takes in one arrival, and returns how long after the last frame the next is due. The error
    /// is that of a first request, which is tried again.
    pub fn poll(
        &mut self,
        app: &mut App,
        context: &mut Context,
    ) -> Poll<Result<Duration, Failure>> {
        if let Poll::Ready(Some(greeting)) = self.greeting.poll_next_unpin(context) {
            if greeting.is_err() {
                self.greeting = greet(&self.connection, GREET_AGAIN);
            }
            let info = &mut app.session.info;
            (info.server_version, info.author.user) = greeting?;
            return Poll::Ready(Ok(LOADING_FRAME));
        }
        let (message, delay) =
            if let Poll::Ready(Some(update)) = self.source.poll_next_unpin(context) {
                return Poll::Ready(Ok(self.receive(app, update)));
            } else if let Poll::Ready(Some(fetched)) = self.fetching.poll_next_unpin(context) {
                (Message::Fetched(fetched), FRAME)
            } else if let Some(reporting) = &mut self.reporting
                && !app.session.is_reading()
                && let Poll::Ready(Some(events)) = reporting.poll_next_unpin(context)
            {
                self.reporting = None;
                (
                    Message::ReportSaved(save_report(&app.session, events)),
                    Duration::ZERO,
                )
            } else {
                return Poll::Pending;
            };
        self.tell(app, message);
        Poll::Ready(Ok(delay))
    }

    fn receive(&self, app: &mut App, update: Update) -> Duration {
        let is_awaited = match &update {
            Update::Answer(..) => true,
            Update::Events(events) => matches!(events.first(), Some(Event::EarlyPods { .. })),
            Update::Read(..) => false,
        };
        self.tell(app, Message::Cluster(update));
        if is_awaited {
            Duration::ZERO
        } else if app.session.model.health() == Health::Loading {
            LOADING_FRAME
        } else {
            FRAME
        }
    }

    /// Returns the effects that are not this cluster's own.
    pub fn settle(&mut self, app: &mut App) -> Vec<Effect> {
        if self.will_pace && app.workloads.has_counts() {
            self.will_pace = false;
            pace::start_on_the_rest(&mut app.session);
        }
        let mut others = Vec::new();
        for effect in app.settle(self.source.now()) {
            match effect {
                Effect::Dispatch(requests) => self.source.dispatch(requests),
                Effect::Fetch(fetch) => self.fetching = start_fetch(vec![fetch], &self.connection),
                Effect::FetchAll(parts) => self.fetching = start_fetch(parts, &self.connection),
                Effect::StopFetching => self.fetching = stream::empty().boxed_local(),
                Effect::Watch => self.switch_namespace(app),
                Effect::SaveReport => self.start_a_report(app),
                other => others.push(other),
            }
        }
        let attention = match self.reporting {
            Some(_) => Attention::AllConfigMaps,
            None => app.attention(),
        };
        if attention != *app.session.reader.attention() {
            app.session.reader.attend_to(attention);
        }
        if app.workloads.has_counts() {
            self.source.read(app.session.reads_due());
        }
        app.session.info.recording = self.source.recording();
        self.source.set_vigilant(app.dialog().is_some());
        others
    }

    fn switch_namespace(&mut self, app: &mut App) {
        self.connection.look_at(app.session.scope.clone());
        if let Err(why) = self.connection.writer() {
            app.session.info.read_only = Some(why);
            self.source.stop_writing();
        }
        self.source.watch(&app.session.scope);
    }

    fn start_a_report(&mut self, app: &App) {
        let (api, namespace) = (
            self.connection.api.clone(),
            app.session.scope.namespace.clone(),
        );
        let events = async move {
            let events = fetch::remembered_events(&api, namespace.as_deref()).await;
            events.map_err(|error| error.text())
        };
        self.reporting = Some(stream::once(events).boxed_local());
    }

    /// The watches have stood still, so what we have cannot be called live until they have listed
    /// again.
    pub async fn watch_again(&mut self, app: &mut App) {
        self.source.watch(&app.session.scope);
        while let Some(Some(update)) = poll_immediate(self.source.next()).await {
            self.tell(app, Message::Cluster(update));
        }
    }

    pub fn resumer<'a>(
        &'a mut self,
        app: &'a mut App,
        signals: &'a mut Signals,
        output: Output,
    ) -> Resumer<'a> {
        Resumer {
            connection: &self.connection,
            session: &mut app.session,
            source: &mut self.source,
            signals,
            output,
        }
    }
}

fn greet(connection: &Connection, pause: Duration) -> LocalBoxStream<'static, Greeting> {
    let connection = connection.clone();
    let greeting = async move {
        if !pause.is_zero() {
            sleep(pause).await;
        }
        tokio::try_join!(connection.greet(), connection.user_name().map(Ok))
    };
    stream::once(greeting).boxed_local()
}

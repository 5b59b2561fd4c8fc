//! The dashboard's loop: the one owner of the state.

use futures::StreamExt;
use futures::future::poll_immediate;
use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;
use tokio::time::{Instant, sleep_until};

use super::cluster::Cluster;
use super::terminal::{Screen, theme};
use crate::cli::exit::{Exit, Failure};
use crate::cli::output::Output;
use crate::commands::write::text::journal_text;
use crate::model::{Text, name_list};
use crate::run::connection::Connection;
use crate::run::contexts::{all_contexts, check_the_count, chosen_contexts};
use crate::run::live::Live;
use crate::run::options::Options;
use crate::run::panic;
use crate::run::resume::resumer;
use crate::run::scope::{ScopeRequest, Wanted};
use crate::run::signals::{Signal, Signals, listen, suspend};
use crate::runner::Operation;
use crate::ui::app::App;
use crate::ui::contexts::Contexts;
use crate::ui::message::{Effect, Message};
use crate::ui::panels::contexts::ContextPicker;
use crate::ui::theme::Theme;
use crate::ui::{news, screen};

/// For countdowns, and for the steps of a change that wait on the clock.
const IDLE_FRAME: Duration = Duration::from_millis(500);
const RESTING_FRAME: Duration = Duration::from_secs(3);
const BUSY_FRAME: Duration = Duration::from_millis(100);
const HANG_UP: Exit = Exit::Signal(1);

struct Dashboard<'a> {
    options: &'a Options,
    theme: Theme,
    contexts: Contexts,
    /// One for each of the contexts' apps.
    clusters: Vec<Cluster>,
    signals: Signals,
    /// A lone cluster that fails its first request ends the run.
    must_answer: bool,
    /// A terminal that does not report its focus is taken to have it.
    has_focus: bool,
    /// The cluster that is asked first for news, so that a busy one starves no other.
    turn: usize,
    /// Those that the run began with, for which `--allow-writes` is meant.
    first_contexts: Vec<Text>,
    /// What was changed in contexts that are no longer in view.
    journals: Vec<String>,
}

/// Why the screen is being given back.
enum Leave {
    End(Exit),
    Suspend,
    /// To the cluster at this place.
    LogIn(usize),
}

pub async fn open(options: &Options, wanted: Wanted<'_>, output: Output) -> Result<Exit, Failure> {
    let request = ScopeRequest::read(options, wanted)?;
    let connections = match chosen_contexts(options)? {
        None => vec![Connection::open_for(options, request).await?],
        Some(contexts) => {
            let open = |name: &String| {
                Connection::to_context(options, request.clone(), name, options.allow_writes)
            };
            contexts.iter().map(open).collect::<Result<_, _>>()?
        }
    };
    run(connections, options, output).await
}

pub async fn run(
    connections: Vec<Connection>,
    options: &Options,
    output: Output,
) -> Result<Exit, Failure> {
    let apps = connections.iter().map(|it| App::new(it.session()));
    let mut dashboard = Dashboard {
        options,
        theme: theme(options),
        contexts: Contexts::new(apps.collect()),
        first_contexts: connections.iter().map(|it| it.context().clone()).collect(),
        clusters: connections.into_iter().map(Cluster::open).collect(),
        signals: listen()?,
        must_answer: options.contexts.is_none(),
        has_focus: true,
        turn: 0,
        journals: Vec::new(),
    };
    dashboard.list_the_contexts();
    let outcome = panic::catch(dashboard.run(output)).await;

    let Dashboard {
        contexts,
        clusters,
        mut signals,
        mut journals,
        ..
    } = dashboard;
    let mut each = Vec::from_iter(clusters.into_iter().zip(contexts.apps));
    for (cluster, app) in &mut each {
        cluster
            .resumer(app, &mut signals, output)
            .before_exit()
            .await;
    }
    for (cluster, app) in each {
        let connection = cluster.connection.clone();
        if outcome.is_some() {
            journals.extend(wind_up(cluster, app, &mut signals, output).await);
        }
        connection.end(output).await;
    }
    let printed = journals
        .iter()
        .try_for_each(|it| output.print(it).map(drop));
    let exit = outcome.unwrap_or(Ok(Exit::Panicked))?;
    printed.map(|()| exit)
}

/// Returns what was changed there, if anything was.
async fn wind_up(
    cluster: Cluster,
    app: App,
    signals: &mut Signals,
    output: Output,
) -> Option<String> {
    let mut live = Live {
        session: app.session,
        source: cluster.source,
        is_reading: true,
    };
    if let Some(Err(why)) = &live.session.info.recording {
        output.warn(&format!("warning: {why}"));
    }
    if live.session.runner.is_writing() {
        output.warn(
            "Stopping your change and cleaning up. Press Ctrl-C to quit without cleaning up.",
        );
        live.session.runner.stop_writing();
        live.finish(signals, Some(0), Operation::is_writing, |_| {})
            .await;
    }
    // A switch that has only now ended can have started the pacer again.
    resumer(&cluster.connection, &mut live, signals, output)
        .before_exit()
        .await;
    journal_text(&live.session)
}

impl Dashboard<'_> {
    async fn run(&mut self, output: Output) -> Result<Exit, Failure> {
        loop {
            let unusable =
                |error| Exit::Failed.because(format!("cannot use the terminal: {error}"));
            let screen = Screen::open().map_err(unusable)?;
            match self.show(screen).await? {
                Leave::End(exit) => return Ok(exit),
                Leave::Suspend => {
                    self.stand_still(None, output).await;
                    suspend();
                }
                Leave::LogIn(index) => {
                    self.stand_still(Some(index), output).await;
                    self.log_in(index).await;
                }
            }
            for (cluster, app) in self.clusters.iter_mut().zip(&mut self.contexts.apps) {
                cluster.watch_again(app).await;
            }
        }
    }

    /// No pause of ours may outlast that, in any cluster that we can still write to.
    async fn stand_still(&mut self, logged_out: Option<usize>, output: Output) {
        let each = self
            .clusters
            .iter_mut()
            .zip(&mut self.contexts.apps)
            .enumerate();
        for (_, (cluster, app)) in each.filter(|(index, _)| Some(*index) != logged_out) {
            let resumer = cluster.resumer(app, &mut self.signals, output);
            resumer.before_standing_still().await;
        }
    }

    async fn log_in(&mut self, index: usize) {
        let cluster = &mut self.clusters[index];
        cluster.source.stop_watching();
        let outcome = tokio::select! {
            outcome = cluster.connection.api.log_in() => outcome,
            _ = self.signals.next() => Err("The login was interrupted.".into()),
        };
        if let Err(why) = outcome {
            self.tell(Message::LoginFailed(why));
        }
    }

    fn tell(&mut self, message: Message) {
        for (cluster, app) in self.clusters.iter().zip(&mut self.contexts.apps) {
            app.session.now = cluster.source.now();
        }
        let front = &self.clusters[self.contexts.front_index()];
        match message {
            Message::Focus(has_focus) => self.has_focus = has_focus,
            Message::Keys(burst) => self.contexts.press(burst),
            other => front.tell(self.contexts.front_mut(), other),
        }
    }

    async fn show(&mut self, mut screen: Screen) -> Result<Leave, Failure> {
        let (mut drawn, mut due) = (Instant::now(), Instant::now());
        loop {
            if Instant::now() >= due {
                if let Some(leave) = self.frame(&mut screen).await? {
                    return Ok(leave);
                }
                drawn = Instant::now();
                due = drawn + self.pause();
            }
            let Self {
                clusters,
                contexts,
                turn,
                ..
            } = self;
            let arrival = poll_fn(|context| {
                let count = clusters.len();
                for index in (*turn..*turn + count).map(|it| it % count) {
                    let polled = clusters[index].poll(&mut contexts.apps[index], context);
                    if polled.is_ready() {
                        *turn = index + 1;
                        return polled;
                    }
                }
                Poll::Pending
            });
            let delay = tokio::select! {
                biased;
                Some(signal) = self.signals.next() => return Ok(match signal {
                    Signal::End(number) => Leave::End(Exit::Signal(number)),
                    #[cfg(unix)]
                    Signal::Suspend => Leave::Suspend,
                }),
                input = screen.input() => {
                    let Some(input) = input else { return Ok(Leave::End(HANG_UP)) };
                    input.into_iter().for_each(|message| self.tell(message));
                    Duration::ZERO
                }
                arrived = arrival => match arrived {
                    Err(failure) if self.must_answer => return Err(failure),
                    delay => delay.unwrap_or(IDLE_FRAME),
                },
                () = sleep_until(due) => Duration::ZERO,
            };
            due = due.min(drawn + delay);
        }
    }

    /// Until time alone calls for a frame.
    fn pause(&self) -> Duration {
        let apps = &self.contexts.apps;
        if apps.iter().any(App::is_busy) {
            BUSY_FRAME
        } else if apps.iter().all(App::is_at_rest) {
            RESTING_FRAME
        } else {
            IDLE_FRAME
        }
    }

    async fn frame(&mut self, screen: &mut Screen) -> Result<Option<Leave>, Failure> {
        let mut leave = self.settle(screen)?;
        // Whatever was typed while a plan was being made was typed before it
        // was drawn, and must not count as an answer to it.
        if self.contexts.front().dialog().is_some()
            && let Some(input) = poll_immediate(screen.input()).await
        {
            let Some(input) = input else {
                return Ok(Some(Leave::End(HANG_UP)));
            };
            input.into_iter().for_each(|message| self.tell(message));
            leave = self.settle(screen)?.or(leave);
        }
        self.tell_the_news(screen)?;
        screen.draw(|buffer| screen::draw_contexts(&self.contexts, self.theme, buffer))?;
        Ok(leave)
    }

    fn settle(&mut self, screen: &mut Screen) -> Result<Option<Leave>, Failure> {
        let (mut leave, mut chosen) = (None, None);
        let each = self.clusters.iter_mut().zip(&mut self.contexts.apps);
        for (index, (cluster, app)) in each.enumerate() {
            for effect in cluster.settle(app) {
                match effect {
                    Effect::Copy(text) => screen.copy(&text)?,
                    Effect::SwitchContexts(names) => chosen = Some(names),
                    Effect::LogIn => leave = leave.or(Some(Leave::LogIn(index))),
                    Effect::Suspend => leave = leave.or(Some(Leave::Suspend)),
                    Effect::Quit => leave = Some(Leave::End(Exit::Done)),
                    _ => {}
                }
            }
        }
        if let Some(Err(why)) = chosen.map(|names| self.switch_to(&names)) {
            self.contexts.front_mut().complain(why);
        }
        self.contexts.refresh();
        Ok(leave)
    }

    fn tell_the_news(&mut self, screen: &mut Screen) -> Result<(), Failure> {
        let config = &self.options.config;
        if config.sets_the_title() {
            screen.set_title(news::title(&self.contexts.apps))?;
        }
        let each = self.clusters.iter_mut().zip(&self.contexts.apps);
        let news = Vec::from_iter(each.flat_map(|(cluster, app)| cluster.news.of(app)));
        if config.notifies() && !self.has_focus && !news.is_empty() {
            screen.notify(&name_list(&news, 3))?;
        }
        Ok(())
    }

    fn list_the_contexts(&mut self) {
        let names = if self.clusters.iter().any(|it| it.connection.is_the_demo) {
            Err("this is the demo".into())
        } else if self.options.record.is_some() {
            Err("a recording holds one cluster".into())
        } else {
            all_contexts(&self.options.connection)
        };
        let in_view = self
            .clusters
            .iter()
            .map(|it| it.connection.context().to_string());
        let picker = ContextPicker::new(names, in_view.collect());
        for app in &mut self.contexts.apps {
            app.contexts = picker.clone();
        }
    }

    /// A context that stays in view keeps its watches. `--allow-writes` is not for a new one.
    fn switch_to(&mut self, names: &[String]) -> Result<(), String> {
        check_the_count(names.len())?;
        let front = self.contexts.front();
        let (scope, first) = (
            &front.session.scope,
            &self.clusters[self.contexts.front_index()].connection,
        );
        let has_chosen_a_namespace = scope.namespace.as_ref() != Some(&first.usual_namespace)
            || self.options.namespace.is_some();
        let open = |name: &String| {
            let request = ScopeRequest::read(self.options, Wanted::default())?;
            let is_lifted =
                self.options.allow_writes && self.first_contexts.iter().any(|it| it == name);
            let mut connection = Connection::to_context(self.options, request, name, is_lifted)?;
            let mut scope = scope.clone();
            if !has_chosen_a_namespace {
                scope.namespace = connection.scope.namespace.take();
            }
            connection.look_at(scope);
            Ok(connection)
        };
        let opened: Result<Vec<Connection>, Failure> = names.iter().map(open).collect();
        let opened = opened.map_err(|failure| failure.message)?;

        let apps = std::mem::take(&mut self.contexts.apps);
        let mut before = Vec::from_iter(self.clusters.drain(..).zip(apps));
        let each = opened.into_iter().map(|connection| {
            let mut known = before.iter().map(|(it, _)| it.connection.context());
            match known.position(|name| name == connection.context()) {
                Some(index) => before.swap_remove(index),
                None => {
                    let app = App::new(connection.session());
                    (Cluster::open(connection), app)
                }
            }
        });
        let (clusters, mut apps): (Vec<Cluster>, Vec<App>) = each.unzip();
        for app in &mut apps {
            app.pods = None;
            app.close_dialog();
        }
        (self.clusters, self.contexts) = (clusters, Contexts::new(apps));
        self.journals.extend(
            before
                .iter()
                .filter_map(|(_, app)| journal_text(&app.session)),
        );
        self.must_answer = false;
        self.list_the_contexts();
        Ok(())
    }
}

//! The dashboard's loop: the one owner of the state.

use futures::future::poll_immediate;
use futures::stream::{self, LocalBoxStream};
use futures::{FutureExt, StreamExt};
use std::time::Duration;
use tokio::time::{Instant, sleep_until};

use super::fetching::{Fetching, start_fetch};
use super::report_file::save_report;
use super::terminal::Screen;
use crate::cli::exit::{Exit, Failure};
use crate::cli::output::Output;
use crate::commands::pace;
use crate::commands::write::text::journal_text;
use crate::kube::fetch;
use crate::kube::watch::follow::Following;
use crate::kube::watch::resources::Watcher;
use crate::model::{ClusterEvent, Health, Text};
use crate::run::connection::Connection;
use crate::run::live::Live;
use crate::run::panic;
use crate::run::resume::{Resumer, resumer};
use crate::run::signals::{Signal, Signals, listen};
use crate::run::source::Source;
use crate::runner::Operation;
use crate::session::Update;
use crate::session::reader::Attention;
use crate::ui::app::App;
use crate::ui::message::{Effect, Message};
use crate::ui::theme::Theme;
use crate::ui::{input, screen};

/// Events are drawn at once after a quiet spell, and no more often than this in
/// a storm. Keys never wait.
const FRAME: Duration = Duration::from_millis(25);
const LOADING_FRAME: Duration = Duration::from_millis(100);
/// For countdowns, and for the steps of a change that wait on the clock.
const IDLE_FRAME: Duration = Duration::from_millis(500);
const RESTING_FRAME: Duration = Duration::from_secs(3);
const BUSY_FRAME: Duration = Duration::from_millis(100);
const HANG_UP: Exit = Exit::Signal(1);

struct Dashboard<'a> {
    connection: &'a Connection,
    theme: Theme,
    app: App,
    source: Source,
    fetching: Fetching,
    /// The Events that a report is waiting for.
    reporting: LocalBoxStream<'a, Result<Vec<ClusterEvent>, Text>>,
    is_reporting: bool,
    signals: Signals,
    /// The demo opens with its emulated rollouts paced.
    will_pace: bool,
}

/// Why the screen is being given back.
enum Leave {
    End(Exit),
    Suspend,
    LogIn,
}

pub async fn run(connection: &Connection, theme: Theme, output: Output) -> Result<Exit, Failure> {
    let watcher = match connection.writer {
        Some(_) => Watcher::Dashboard,
        None => Watcher::ReadOnlyDashboard,
    };
    let mut dashboard = Dashboard {
        connection,
        theme,
        app: App::new(connection.session()),
        source: Source::open(connection, watcher, Following::Watched),
        fetching: stream::empty().boxed_local(),
        reporting: stream::empty().boxed_local(),
        is_reporting: false,
        signals: listen()?,
        will_pace: connection.is_the_demo && connection.writer.is_some(),
    };
    let outcome = panic::catch(dashboard.run(output)).await;
    dashboard.resumer(output).before_exit().await;
    let Some(outcome) = outcome else {
        return Ok(Exit::Panicked);
    };

    let Dashboard {
        app,
        source,
        mut signals,
        ..
    } = dashboard;
    let mut live = Live {
        session: app.session,
        source,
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
        live.finish(&mut signals, Some(0), Operation::is_writing, |_| {})
            .await;
    }
    // A switch that has only now ended can have started the pacer again.
    resumer(connection, &mut live, &mut signals, output)
        .before_exit()
        .await;
    let printed = journal_text(&live.session).map(|journal| output.print(&journal));
    let exit = outcome?;
    printed.transpose()?;
    Ok(exit)
}

impl Dashboard<'_> {
    async fn run(&mut self, output: Output) -> Result<Exit, Failure> {
        let mut greeted = false;
        loop {
            let unusable =
                |error| Exit::Failed.because(format!("cannot use the terminal: {error}"));
            let screen = Screen::open().map_err(unusable)?;
            match self.show(screen, &mut greeted).await? {
                Leave::End(exit) => return Ok(exit),
                Leave::Suspend => self.resumer(output).suspend().await,
                Leave::LogIn => self.log_in().await,
            }
            // The watches stood still meanwhile, so what we have cannot be
            // called live until they have listed again.
            self.watch();
            while let Some(Some(update)) = poll_immediate(self.source.next()).await {
                self.tell(Message::Cluster(update));
            }
        }
    }

    fn resumer(&mut self, output: Output) -> Resumer<'_> {
        Resumer {
            connection: self.connection,
            session: &mut self.app.session,
            source: &mut self.source,
            signals: &mut self.signals,
            output,
        }
    }

    fn watch(&mut self) {
        self.source.watch(&self.app.session.scope);
    }

    async fn log_in(&mut self) {
        self.source.stop_watching();
        let outcome = tokio::select! {
            outcome = self.connection.api.log_in() => outcome,
            _ = self.signals.next() => Err("The login was interrupted.".into()),
        };
        if let Err(why) = outcome {
            self.tell(Message::LoginFailed(why));
        }
    }

    fn tell(&mut self, message: Message) {
        input::update(&mut self.app, message, self.source.now());
    }

    async fn show(&mut self, mut screen: Screen, greeted: &mut bool) -> Result<Leave, Failure> {
        let connection = self.connection;
        let greeting =
            async { tokio::try_join!(connection.greet(), connection.user_name().map(Ok)) };
        let mut greeting = std::pin::pin!(greeting);
        let (mut drawn, mut due) = (Instant::now(), Instant::now());
        loop {
            if Instant::now() >= due {
                if let Some(leave) = self.frame(&mut screen).await? {
                    return Ok(leave);
                }
                drawn = Instant::now();
                due = drawn + self.pause();
            }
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
                answers = &mut greeting, if !*greeted => {
                    let info = &mut self.app.session.info;
                    (info.server_version, info.author.user) = answers?;
                    *greeted = true;
                    IDLE_FRAME
                }
                Some(update) = self.source.next() => self.receive(update),
                Some(fetched) = self.fetching.next() => {
                    self.tell(Message::Fetched(fetched));
                    FRAME
                }
                Some(events) = self.reporting.next(), if !self.app.session.is_reading() => {
                    self.is_reporting = false;
                    self.tell(Message::ReportSaved(save_report(&self.app.session, events)));
                    Duration::ZERO
                }
                () = sleep_until(due) => Duration::ZERO,
            };
            due = due.min(drawn + delay);
        }
    }

    /// Until time alone calls for a frame.
    fn pause(&self) -> Duration {
        if self.app.is_busy() {
            BUSY_FRAME
        } else if self.app.is_at_rest() {
            RESTING_FRAME
        } else {
            IDLE_FRAME
        }
    }

    /// Returns how long after the last frame the next is due.
    fn receive(&mut self, update: Update) -> Duration {
        let is_answer = matches!(update, Update::Answer(..));
        self.tell(Message::Cluster(update));
        if is_answer {
            Duration::ZERO
        } else if self.app.session.model.health() == Health::Loading {
            LOADING_FRAME
        } else {
            FRAME
        }
    }

    async fn frame(&mut self, screen: &mut Screen) -> Result<Option<Leave>, Failure> {
        let mut leave = self.settle(screen)?;
        // Whatever was typed while a plan was being made was typed before it
        // was drawn, and must not count as an answer to it.
        if self.app.dialog().is_some()
            && let Some(input) = poll_immediate(screen.input()).await
        {
            let Some(input) = input else {
                return Ok(Some(Leave::End(HANG_UP)));
            };
            input.into_iter().for_each(|message| self.tell(message));
            leave = self.settle(screen)?.or(leave);
        }
        self.app.session.info.recording = self.source.recording();
        self.source.set_vigilant(self.app.dialog().is_some());
        screen.draw(|buffer| screen::draw(&self.app, self.theme, buffer))?;
        Ok(leave)
    }

    fn settle(&mut self, screen: &mut Screen) -> Result<Option<Leave>, Failure> {
        if self.will_pace && self.app.workloads.has_counts() {
            self.will_pace = false;
            pace::start_on_the_rest(&mut self.app.session);
        }
        let mut leave = None;
        for effect in self.app.settle(self.source.now()) {
            match effect {
                Effect::Dispatch(requests) => self.source.dispatch(requests),
                Effect::Fetch(fetch) => self.fetching = start_fetch(vec![fetch], self.connection),
                Effect::FetchAll(parts) => self.fetching = start_fetch(parts, self.connection),
                Effect::StopFetching => self.fetching = stream::empty().boxed_local(),
                Effect::Watch => self.watch(),
                Effect::Copy(text) => screen.copy(&text)?,
                Effect::SaveReport => {
                    let (api, namespace) = (
                        &self.connection.api,
                        self.app.session.scope.namespace.clone(),
                    );
                    let events = async move {
                        let events = fetch::remembered_events(api, namespace.as_deref()).await;
                        events.map_err(|error| error.text())
                    };
                    self.reporting = stream::once(events).boxed_local();
                    self.is_reporting = true;
                }
                Effect::Jump(_) => {}
                Effect::LogIn => leave = leave.or(Some(Leave::LogIn)),
                Effect::Suspend => leave = leave.or(Some(Leave::Suspend)),
                Effect::Quit => leave = Some(Leave::End(Exit::Done)),
            }
        }
        let attention = match self.is_reporting {
            true => Attention::AllConfigMaps,
            false => self.app.attention(),
        };
        if attention != *self.app.session.reader.attention() {
            self.app.session.reader.attend_to(attention);
        }
        if self.app.workloads.has_counts() {
            self.source.read(self.app.session.reads_due());
        }
        Ok(leave)
    }
}

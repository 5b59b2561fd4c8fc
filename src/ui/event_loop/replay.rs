//! The dashboard's loop on a recording. It has no cluster and no writer.

use futures::StreamExt;
use std::path::Path;
use std::time::Duration;
use tokio::time::{Instant, sleep};

use super::terminal::{Screen, theme};
use crate::actions::shared::form::{Fetch, Fetched};
use crate::cli::exit::{Exit, Failure};
use crate::recording::Player;
use crate::run::options::Options;
use crate::run::recorded::{check_namespace, open, unreadable};
use crate::run::scope::{ScopeRequest, Wanted};
use crate::run::signals::{Signal, Signals, listen, suspend};
use crate::ui::app::App;
use crate::ui::message::{Effect, Jump, Message};
use crate::ui::playback::Playback;
use crate::ui::theme::Theme;
use crate::ui::{input, screen};

const FRAME: Duration = Duration::from_millis(100);
const NOT_RECORDED: &str = "it is not in a recording";

struct Replay {
    player: Player,
    app: App,
    theme: Theme,
    signals: Signals,
}

pub async fn run(options: &Options, file: &Path) -> Result<Exit, Failure> {
    let (scope, _) = ScopeRequest::read(options, Wanted::default())?.within_a_recording()?;
    let (mut player, mut session) = open(file, scope)?;
    check_namespace(options, &session)?;
    player
        .play_to_next_change(&mut session)
        .map_err(unreadable)?;
    let mut app = App::new(session);
    app.playback = Some(Playback::new(player.span()));
    let mut replay = Replay {
        player,
        app,
        theme: theme(options),
        signals: listen()?,
    };
    loop {
        let unusable = |error| Exit::Failed.because(format!("cannot use the terminal: {error}"));
        match replay.show(Screen::open().map_err(unusable)?).await? {
            Some(exit) => return Ok(exit),
            None => suspend(),
        }
    }
}

impl Replay {
    /// `None` is to be suspended.
    async fn show(&mut self, mut screen: Screen) -> Result<Option<Exit>, Failure> {
        loop {
            let effects = self.app.settle(self.app.session.now);
            let is_settled = effects.is_empty();
            for effect in effects {
                match effect {
                    Effect::Quit => return Ok(Some(Exit::Done)),
                    Effect::Suspend => return Ok(None),
                    Effect::Copy(text) => screen.copy(&text)?,
                    Effect::Jump(jump) => self.jump(jump)?,
                    Effect::Fetch(fetch) => self.refuse(fetch),
                    Effect::FetchAll(parts) => parts.into_iter().for_each(|it| self.refuse(it)),
                    Effect::StopFetching
                    | Effect::Dispatch(_)
                    | Effect::Watch
                    | Effect::SwitchContexts(_)
                    | Effect::SaveReport
                    | Effect::LogIn => {}
                }
            }
            if !is_settled {
                continue;
            }
            screen.draw(|buffer| screen::draw(&self.app, self.theme, buffer))?;
            let (drawn, speed) = (Instant::now(), self.app.speed());
            let input = tokio::select! {
                biased;
                Some(signal) = self.signals.next() => return Ok(match signal {
                    Signal::End(number) => Some(Exit::Signal(number)),
                    #[cfg(unix)]
                    Signal::Suspend => None,
                }),
                input = screen.input() => match input {
                    Some(input) => input,
                    None => return Ok(Some(Exit::Signal(1))),
                },
                () = sleep(FRAME), if speed > 0 => Vec::new(),
            };
            let session = &mut self.app.session;
            let now = session.now + drawn.elapsed() * speed;
            if speed > 0 {
                self.player.play_to(now, session).map_err(unreadable)?;
            }
            input.into_iter().for_each(|message| self.tell(message));
        }
    }

    fn tell(&mut self, message: Message) {
        let now = self.app.session.now;
        input::update(&mut self.app, message, now);
    }

    fn jump(&mut self, jump: Jump) -> Result<(), Failure> {
        let session = &mut self.app.session;
        let played = match jump {
            Jump::Next => self.player.play_to_next_change(session),
            Jump::Previous => self.player.play_to_previous_change(session),
        };
        let changed = self.player.measures.changes.last();
        self.app
            .note_a_jump(changed.and_then(|(_, workload)| *workload));
        played.map_err(unreadable)
    }

    fn refuse(&mut self, fetch: Fetch) {
        self.tell(Message::Fetched(match fetch {
            Fetch::LogTail(_) => Fetched::LogTail(Err(NOT_RECORDED.into())),
            _ => Fetched::Failed(NOT_RECORDED.into()),
        }));
    }
}

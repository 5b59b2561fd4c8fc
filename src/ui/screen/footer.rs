//! The last line: what is being typed, or a notice, or the keys that matter here.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::actions::WriteKey;
use crate::ui::app::{App, Keyboard};
use crate::ui::dialog::Shown;
use crate::ui::keymap::{Command, Movement, binding};
use crate::ui::panels::PanelKind;
use crate::ui::theme::{ACCENT, BAD, CAUTION, MUTED, PLAIN};
use crate::ui::widgets::hints::{Hint, add_hints, fixed};
use crate::ui::widgets::lines::{input, line, put, span, text, within};
use crate::ui::{availability, fix, message};

/// A notice ends in its remedy, so it wraps. A dialog must keep its size.
pub fn height(app: &App, screen: Rect) -> u16 {
    match &app.notice {
        Some(notice) if app.dialog().is_none() && screen.height >= 12 => {
            text(&notice.text, PLAIN, screen.width).len().clamp(1, 3) as u16
        }
        _ => 1,
    }
}

pub fn draw(app: &App, mut area: Rect, buffer: &mut Buffer) {
    let filter = match (&app.panel, &app.pods) {
        (Some(_), _) => app.logs().map(|logs| &logs.search),
        (None, Some(pods)) => Some(&pods.cursor.filter),
        (None, None) => Some(&app.workloads.cursor.filter),
    };
    let mut footer = Line::default();
    let is_typing = matches!(app.keyboard, Keyboard::Filter);
    let takes_commands = matches!(app.keyboard, Keyboard::Commands | Keyboard::Quitting);
    if let Some(filter) = filter
        && (is_typing || (takes_commands && !filter.value().is_empty()))
    {
        footer += span(" /", ACCENT);
        footer.extend(input(filter, is_typing, PLAIN));
        footer += Span::raw(" ");
    }
    match &app.notice {
        Some(notice) => {
            let style = if notice.is_problem { BAD } else { PLAIN };
            let lines = within(text(&notice.text, style, area.width), area.height.into());
            return put(&mut area, buffer, lines);
        }
        None if app
            .dialog()
            .is_some_and(|it| it.shown.get() == Shown::TooSmall) =>
        {
            footer = line("The terminal is too small for this dialog.", BAD)
        }
        None if let Some(why) = availability::in_the_way(app) => footer = line(why, CAUTION),
        None if app.dialog().is_some() => footer = line("Nothing has been sent yet.", MUTED),
        None => add_hints(&mut footer, hints(app), area.width.into()),
    }
    put(&mut area, buffer, [footer]);
}

fn hints(app: &App) -> Vec<Hint> {
    match &app.keyboard {
        Keyboard::Commands | Keyboard::Quitting => command_hints(app),
        Keyboard::Filter => fixed(&[("enter", "keep"), ("esc", "clear")]),
        Keyboard::Namespaces(_) => fixed(&[("↑ ↓", "move"), ("enter", "switch"), ("esc", "back")]),
        Keyboard::Contexts(_) => fixed(&[
            ("↑ ↓", "move"),
            ("space", "mark several"),
            ("enter", "switch"),
            ("esc", "back"),
        ]),
        Keyboard::Dialog(_) => Vec::new(),
    }
}

fn command_hints(app: &App) -> Vec<Hint> {
    use Command::*;
    let commands: &[(Command, &str)] =
        match (app.panel.as_ref().map(|panel| &panel.kind), &app.pods) {
            (panel, pods) if app.playback.is_some() => &[
                (PlayOrPause, if app.speed() > 0 { "pause" } else { "play" }),
                (Jump(message::Jump::Next), "next change"),
                (Jump(message::Jump::Previous), "previous"),
                (Faster, "faster"),
                (Slower, "slower"),
                (Open, "pods"),
                (Why, "why"),
                (Timeline, "timeline"),
                if panel.is_some() || pods.is_some() {
                    (Back, "back")
                } else {
                    (Quit, "quit")
                },
            ],
            (Some(PanelKind::Logs(logs)), _) if logs.previous => &[
                (Logs, "current"),
                (NextContainer, "container"),
                (Filter, "search"),
                (OlderMatch, "older"),
                (Wrap, "wrap"),
                (Back, "back"),
            ],
            (Some(PanelKind::Logs(_)), _) => &[
                (PreviousLogs, "previous"),
                (NextContainer, "container"),
                (Filter, "search"),
                (OlderMatch, "older"),
                (Wrap, "wrap"),
                (Move(Movement::Bottom), "follow"),
                (Back, "back"),
            ],
            (Some(PanelKind::History(_)), _) => &[
                (Write(WriteKey::Undo), "undo to this"),
                (Mark, "compare with this"),
                (Move(Movement::PageDown), "scroll"),
                (Back, "back"),
            ],
            (Some(PanelKind::Changes(_)), _) => &[
                (Revert, "revert this"),
                (Move(Movement::Down), "choose"),
                (Report, "save a report"),
                (Back, "back"),
            ],
            (Some(PanelKind::Releases(_)), _) => &[
                (Write(WriteKey::Undo), "undo this release"),
                (Mark, "mark its workloads"),
                (Move(Movement::Down), "choose"),
                (Report, "save a report"),
                (Back, "back"),
            ],
            (Some(PanelKind::Help), _) => &[(Move(Movement::Down), "scroll"), (Back, "back")],
            (Some(PanelKind::Node(_)), _) => &[
                (Write(WriteKey::Replace), "move its pods"),
                (Move(Movement::Down), "scroll"),
                (Back, "back"),
            ],
            (Some(_), _) => &[
                (Fix, "fix"),
                (Write(WriteKey::Undo), "undo"),
                (Logs, "logs"),
                (PreviousLogs, "previous logs"),
                (Events, "events"),
                (Why, "why"),
                (History, "history"),
                (Timeline, "timeline"),
                (Back, "back"),
            ],
            (None, Some(_)) => &[
                (Mark, "mark"),
                (Write(WriteKey::Replace), "replace"),
                (Write(WriteKey::Cost), "cost"),
                (Write(WriteKey::Remove), "remove"),
                (Write(WriteKey::Scale), "scale"),
                (Logs, "logs"),
                (Sort, "sort"),
                (Filter, "filter"),
                (Why, "why"),
                (Events, "events"),
                (Back, "back"),
            ],
            (None, None) if app.acts_on_marks() => &[
                (Mark, "mark"),
                (Write(WriteKey::Undo), "undo"),
                (Write(WriteKey::Restart), "restart"),
                (Write(WriteKey::Pause), "pause"),
                (Write(WriteKey::Scale), "scale"),
                (Back, "clear the marks"),
            ],
            (None, None) => &[
                (Open, "pods"),
                (Fix, "fix"),
                (Why, "why"),
                (Releases, "what changed"),
                (Write(WriteKey::Undo), "undo"),
                (Write(WriteKey::Scale), "scale"),
                (Write(WriteKey::Policy), "policy"),
                (Filter, "filter"),
                (Logs, "logs"),
                (Events, "events"),
                (History, "history"),
                (Timeline, "timeline"),
                (Namespace, "namespace"),
                (Contexts, "contexts"),
                (Quit, "quit"),
            ],
        };
    let hint = |(command, label): &(Command, &'static str)| {
        Some(Hint {
            key: binding(*command)?.keys.first()?,
            label,
            available: availability::why_unavailable(app, *command).is_none(),
        })
    };
    let has_a_use =
        |(command, _): &&(Command, _)| *command != Fix || fix::fixing_key(app).is_some();
    let mut hints: Vec<Hint> = commands.iter().filter(has_a_use).filter_map(hint).collect();
    if let Some(help) = hint(&(Help, "help")) {
        hints.insert(hints.len() - 1, help);
    }
    hints
}

//! The one table of keys. The help screen, the hints and docs/reference.md all follow it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::message::Jump;
use crate::actions::WriteKey;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Move(Movement),
    Open,
    Back,
    Filter,
    Mark,
    Sort,
    ReverseSort,
    Namespace,
    Contexts,
    FinishedJobs,
    Why,
    Events,
    Timeline,
    History,
    Logs,
    PreviousLogs,
    Changes,
    Releases,
    Report,
    Node,
    Fix,
    Copy,
    Write(WriteKey),
    Revert,
    SkipWait,
    Stop,
    NextContainer,
    Wrap,
    OlderMatch,
    NewerMatch,
    PlayOrPause,
    Faster,
    Slower,
    Jump(Jump),
    Help,
    LogIn,
    Suspend,
    Quit,
    QuitNow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Movement {
    Down,
    Up,
    Top,
    Bottom,
    PageDown,
    PageUp,
}

impl Movement {
    pub fn is_by_page(self) -> bool {
        matches!(self, Self::PageDown | Self::PageUp)
    }

    /// Where it leads from `position`. The caller clamps it.
    pub fn from(self, position: usize, page: usize) -> usize {
        match self {
            Self::Down => position.saturating_add(1),
            Self::Up => position.saturating_sub(1),
            Self::PageDown => position.saturating_add(page.max(2) - 1),
            Self::PageUp => position.saturating_sub(page.max(2) - 1),
            Self::Top => 0,
            Self::Bottom => usize::MAX,
        }
    }

    /// Where it leads in a short list.
    pub fn among<Key: Clone + PartialEq>(self, keys: &[Key], picked: Option<Key>) -> Option<Key> {
        const PAGE: usize = 5;
        let place = keys.iter().position(|key| Some(key) == picked.as_ref());
        let place = place.map_or(0, |place| self.from(place, PAGE));
        keys.get(place).or(keys.last()).cloned()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Move,
    Look,
    /// These need a writer.
    Change,
    /// These apply in the logs only, and come first there.
    Logs,
    /// The same, in a replay.
    Replay,
    General,
}

impl Group {
    pub const ALL: [Self; 6] = [
        Self::Look,
        Self::Change,
        Self::Move,
        Self::Logs,
        Self::Replay,
        Self::General,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::Move => "Move",
            Self::Look => "Look",
            Self::Change => "Change",
            Self::Logs => "In the logs",
            Self::Replay => "In a replay",
            Self::General => "General",
        }
    }
}

pub struct Binding {
    pub command: Command,
    pub group: Group,
    pub keys: &'static [&'static str],
    pub help: &'static str,
}

const fn bind(
    group: Group,
    keys: &'static [&'static str],
    command: Command,
    help: &'static str,
) -> Binding {
    Binding {
        command,
        group,
        keys,
        help,
    }
}

pub const KEYMAP: &[Binding] = &[
    bind(Group::Look, &["x"], Command::Why, "why it is stuck"),
    bind(Group::Look, &["e"], Command::Events, "events"),
    bind(Group::Look, &["t"], Command::Timeline, "chart and timeline"),
    bind(Group::Look, &["h"], Command::History, "history and diff"),
    bind(Group::Look, &["l"], Command::Logs, "logs"),
    bind(Group::Look, &["p"], Command::PreviousLogs, "previous logs"),
    bind(Group::Look, &["v"], Command::Node, "pods on the node"),
    bind(
        Group::Look,
        &["w"],
        Command::Releases,
        "what changed lately",
    ),
    bind(
        Group::Look,
        &["m"],
        Command::Changes,
        "changes still in place",
    ),
    bind(Group::Look, &["S"], Command::Report, "save a report"),
    bind(
        Group::Look,
        &["f"],
        Command::FinishedJobs,
        "toggle finished Jobs",
    ),
    bind(Group::Look, &["c"], Command::Copy, "copy the name"),
    bind(Group::Change, &["F"], Command::Fix, "fix: open the remedy"),
    bind(
        Group::Change,
        &["s"],
        Command::Write(WriteKey::Scale),
        "scale",
    ),
    bind(
        Group::Change,
        &["+", "="],
        Command::Write(WriteKey::ScaleUp),
        "scale up by one",
    ),
    bind(
        Group::Change,
        &["-"],
        Command::Write(WriteKey::ScaleDown),
        "scale down by one",
    ),
    bind(
        Group::Change,
        &["C"],
        Command::Write(WriteKey::Cost),
        "deletion cost of pods",
    ),
    bind(
        Group::Change,
        &["X"],
        Command::Write(WriteKey::Remove),
        "remove pods, scale down",
    ),
    bind(
        Group::Change,
        &["R"],
        Command::Write(WriteKey::Replace),
        "replace pods",
    ),
    bind(
        Group::Change,
        &["H"],
        Command::Write(WriteKey::Bounds),
        "autoscaler bounds",
    ),
    bind(
        Group::Change,
        &["P"],
        Command::Write(WriteKey::Policy),
        "policy and strategy",
    ),
    bind(
        Group::Change,
        &["u"],
        Command::Write(WriteKey::Undo),
        "undo the rollout",
    ),
    bind(
        Group::Change,
        &["r"],
        Command::Write(WriteKey::Restart),
        "restart",
    ),
    bind(
        Group::Change,
        &["Z"],
        Command::Write(WriteKey::Pause),
        "pause or resume",
    ),
    bind(
        Group::Change,
        &["I"],
        Command::Write(WriteKey::Image),
        "set the image",
    ),
    bind(
        Group::Change,
        &["M"],
        Command::Write(WriteKey::Resources),
        "set memory and CPU",
    ),
    bind(
        Group::Change,
        &["T"],
        Command::Write(WriteKey::Shutdown),
        "preStop and grace period",
    ),
    bind(
        Group::Change,
        &["Y"],
        Command::Write(WriteKey::Suspend),
        "suspend Argo CD or Flux",
    ),
    bind(
        Group::Change,
        &["A"],
        Command::Write(WriteKey::Annotate),
        "annotate",
    ),
    bind(
        Group::Change,
        &["n"],
        Command::Write(WriteKey::Nudge),
        "nudge the controller",
    ),
    bind(Group::Change, &["U"], Command::Revert, "revert a change"),
    bind(
        Group::Change,
        &["W"],
        Command::SkipWait,
        "scale up without waiting",
    ),
    bind(
        Group::Change,
        &["K"],
        Command::Stop,
        "stop my change or pacing",
    ),
    bind(
        Group::Move,
        &["j", "down"],
        Command::Move(Movement::Down),
        "down",
    ),
    bind(Group::Move, &["k", "up"], Command::Move(Movement::Up), "up"),
    bind(
        Group::Move,
        &["g", "home"],
        Command::Move(Movement::Top),
        "top",
    ),
    bind(
        Group::Move,
        &["G", "end"],
        Command::Move(Movement::Bottom),
        "bottom",
    ),
    bind(
        Group::Move,
        &["pgdn", "ctrl-f"],
        Command::Move(Movement::PageDown),
        "page down",
    ),
    bind(
        Group::Move,
        &["pgup", "ctrl-b"],
        Command::Move(Movement::PageUp),
        "page up",
    ),
    bind(Group::Move, &["enter", "right"], Command::Open, "open"),
    bind(Group::Move, &["esc", "left"], Command::Back, "back"),
    bind(Group::Move, &["/"], Command::Filter, "filter or search"),
    bind(Group::Move, &["space"], Command::Mark, "mark"),
    bind(Group::Move, &["o"], Command::Sort, "next sort order"),
    bind(
        Group::Move,
        &["O"],
        Command::ReverseSort,
        "reverse the order",
    ),
    bind(Group::Move, &["N"], Command::Namespace, "namespace"),
    bind(Group::Move, &["@"], Command::Contexts, "contexts"),
    bind(
        Group::Logs,
        &["tab"],
        Command::NextContainer,
        "next container",
    ),
    bind(Group::Logs, &["w"], Command::Wrap, "wrap long lines"),
    bind(Group::Logs, &["n"], Command::OlderMatch, "older match"),
    bind(Group::Logs, &["N"], Command::NewerMatch, "newer match"),
    bind(
        Group::Replay,
        &["space"],
        Command::PlayOrPause,
        "play or pause",
    ),
    bind(Group::Replay, &[">", "."], Command::Faster, "faster"),
    bind(Group::Replay, &["<", ","], Command::Slower, "slower"),
    bind(
        Group::Replay,
        &["]"],
        Command::Jump(Jump::Next),
        "next change of state",
    ),
    bind(
        Group::Replay,
        &["["],
        Command::Jump(Jump::Previous),
        "previous change",
    ),
    bind(Group::General, &["?"], Command::Help, "help"),
    bind(Group::General, &["L"], Command::LogIn, "log in again"),
    bind(Group::General, &["ctrl-z"], Command::Suspend, "suspend"),
    bind(Group::General, &["q"], Command::Quit, "quit"),
    bind(
        Group::General,
        &["ctrl-c"],
        Command::QuitNow,
        "quit from anywhere",
    ),
];

pub fn binding(command: Command) -> Option<&'static Binding> {
    KEYMAP.iter().find(|binding| binding.command == command)
}

/// `place` is the group of keys that applies only here, if there is one.
pub fn lookup(key: KeyEvent, place: Option<Group>) -> Option<Command> {
    let name = name(key)?;
    let is_here = |binding: &&Binding| Some(binding.group) == place;
    let is_local = |binding: &&Binding| matches!(binding.group, Group::Logs | Group::Replay);
    KEYMAP
        .iter()
        .filter(|binding| binding.keys.contains(&name.as_str()))
        .filter(|binding| is_here(binding) || !is_local(binding))
        .max_by_key(is_here)
        .map(|binding| binding.command)
}

/// The keys that still move while the others are text.
pub fn movement_while_typing(key: KeyEvent) -> Option<Movement> {
    match key.code {
        KeyCode::Up => Some(Movement::Up),
        KeyCode::Down => Some(Movement::Down),
        KeyCode::PageUp => Some(Movement::PageUp),
        KeyCode::PageDown => Some(Movement::PageDown),
        _ => None,
    }
}

pub fn name(key: KeyEvent) -> Option<String> {
    let name = match key.code {
        _ if key.modifiers.contains(KeyModifiers::ALT) => return None,
        KeyCode::Char(letter) if key.modifiers.contains(KeyModifiers::CONTROL) => {
            return Some(format!("ctrl-{letter}"));
        }
        KeyCode::Char(' ') => "space",
        KeyCode::Char(letter) => return Some(letter.into()),
        KeyCode::Enter => "enter",
        KeyCode::Esc => "esc",
        KeyCode::Tab => "tab",
        KeyCode::BackTab => "shift-tab",
        KeyCode::Up => "up",
        KeyCode::Down => "down",
        KeyCode::Left => "left",
        KeyCode::Right => "right",
        KeyCode::Home => "home",
        KeyCode::End => "end",
        KeyCode::PageUp => "pgup",
        KeyCode::PageDown => "pgdn",
        _ => return None,
    };
    Some(name.into())
}

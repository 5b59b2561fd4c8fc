//! Colours and glyphs. Body text keeps the terminal's own colour, and colour is never the only
//! signal.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier, Style};

use crate::model::{Class, Served, State, to_ascii};

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
// Mid tones, which read on dark and light backgrounds alike.
pub const MUTED: Style = Style::new().fg(Color::Indexed(244));
pub const GOOD: Style = Style::new().fg(Color::Indexed(35));
pub const ACCENT: Style = Style::new().fg(Color::Indexed(32));
pub const CAUTION: Style = Style::new().fg(Color::Indexed(172));
pub const BAD: Style = Style::new().fg(Color::Indexed(167));
pub const LEAVING: Style = Style::new().fg(Color::Indexed(134));
pub const HIGHLIGHT: Style = Style::new().reversed();

const BASIC: [(Style, Color); 5] = [
    (GOOD, Color::Green),
    (ACCENT, Color::Cyan),
    (CAUTION, Color::Yellow),
    (BAD, Color::Red),
    (LEAVING, Color::Magenta),
];

pub fn of_class(class: Class) -> (&'static str, Style) {
    match class {
        Class::Ready => ("█", GOOD),
        Class::Starting => ("▒", ACCENT),
        Class::Failing => ("×", BAD),
        Class::Terminating => ("░", LEAVING),
        Class::Finished => ("·", MUTED),
    }
}

pub fn of_state(state: State) -> Style {
    match state {
        State::Failed | State::Stalled => BAD,
        State::Degraded | State::Paused => CAUTION,
        State::Progressing => ACCENT,
        State::Draining => LEAVING,
        State::Pending => MUTED,
        State::Complete => GOOD,
    }
}

pub fn of_served(served: Served) -> Style {
    match served {
        Served::Fully => PLAIN,
        Served::ByStoppingPods => CAUTION,
        Served::Not => BAD,
    }
}

pub fn dim(area: Rect, buffer: &mut Buffer) {
    buffer.set_style(area, MUTED.remove_modifier(Modifier::BOLD));
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Palette {
    NoColor,
    Sixteen,
    Full,
}

#[derive(Clone, Copy, Debug)]
pub struct Theme {
    pub palette: Palette,
    pub ascii: bool,
}

impl Theme {
    /// Takes out of a finished frame whatever the terminal is not to be sent.
    pub fn apply(self, buffer: &mut Buffer) {
        if self.palette == Palette::Full && !self.ascii {
            return;
        }
        for cell in &mut buffer.content {
            if self.palette != Palette::Full {
                cell.modifier.set(Modifier::DIM, Some(cell.fg) == MUTED.fg);
                let basic = BASIC.iter().find(|(style, _)| {
                    style.fg == Some(cell.fg) && self.palette == Palette::Sixteen
                });
                cell.fg = basic.map_or(Color::Reset, |(_, color)| *color);
            }
            if self.ascii
                && !cell.symbol().is_ascii()
                && let Some(first) = cell.symbol().chars().next()
            {
                cell.set_char(to_ascii(first));
            }
        }
    }
}

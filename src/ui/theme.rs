//! Colours and glyphs. Body text keeps the terminal's own colour, and colour is never the only
//! signal.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier, Style};

use crate::model::{Class, Harm, Served, State, to_ascii};
use crate::session::ContextColor;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
// Mid tones, which read on dark and light backgrounds alike.
pub const MUTED: Style = Style::new().fg(Color::Indexed(244));
pub const GOOD: Style = Style::new().fg(Color::Indexed(35));
pub const ACCENT: Style = Style::new().fg(Color::Indexed(32));
pub const CAUTION: Style = Style::new().fg(Color::Indexed(172));
pub const BAD: Style = Style::new().fg(Color::Indexed(167));
pub const LEAVING: Style = Style::new().fg(Color::Indexed(134));
pub const OLD: Style = Style::new().fg(Color::Indexed(66));
pub const HIGHLIGHT: Style = Style::new().reversed();
/// What the keys act on: the selected row's name, or the title of the panel in front.
pub const FOCUS: Style = ACCENT.reversed().bold();

const BASIC: [(Style, Color); 6] = [
    (GOOD, Color::Green),
    (ACCENT, Color::Cyan),
    (CAUTION, Color::Yellow),
    (BAD, Color::Red),
    (LEAVING, Color::Magenta),
    (OLD, Color::Blue),
];

pub fn of_class(class: Class) -> Style {
    match class {
        Class::Ready => GOOD,
        Class::Starting => ACCENT,
        Class::Failing => BAD,
        Class::Terminating => LEAVING,
        Class::Finished => MUTED,
    }
}

/// The sign and the colour of a workload's state. Harm to its users decides, where there is any.
pub fn of_state(harm: Harm, state: State) -> (&'static str, Style) {
    match (harm, state) {
        (Harm::Outage, _) => ("✗", BAD.bold()),
        (Harm::ShortOfPods, _) => ("▼", CAUTION.bold()),
        (Harm::StillServing, _) | (_, State::Failed | State::Stalled | State::Degraded) => {
            ("!", CAUTION)
        }
        (_, State::Progressing) => ("→", ACCENT),
        (_, State::Draining) => ("→", LEAVING),
        (_, State::Pending) => ("○", MUTED),
        (_, State::Paused) => ("‖", PLAIN),
        (_, State::Complete) => ("✓", GOOD),
    }
}

pub fn of_context(color: ContextColor) -> Style {
    match color {
        ContextColor::Red => BAD,
        ContextColor::Yellow => CAUTION,
        ContextColor::Green => GOOD,
        ContextColor::Cyan => OLD,
        ContextColor::Blue => ACCENT,
        ContextColor::Magenta => LEAVING,
    }
}

/// For a context's name. Reversed, it stands out without colour too.
pub fn of_context_name(color: Option<ContextColor>, unmarked: Style) -> Style {
    color.map_or(unmarked, |color| of_context(color).reversed().bold())
}

pub fn of_served(served: Served) -> Style {
    match served {
        Served::Fully => PLAIN,
        Served::ByStoppingPods => CAUTION,
        Served::Not => BAD,
    }
}

pub fn dim(area: Rect, buffer: &mut Buffer) {
    buffer.set_style(
        area,
        MUTED.remove_modifier(Modifier::BOLD | Modifier::REVERSED),
    );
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

//! The keys, from the keymap, and what the words and glyphs mean.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::ui::app::App;
use crate::ui::availability;
use crate::ui::keymap::{Group, KEYMAP};
use crate::ui::theme::{self, ACCENT, MUTED, PLAIN, STRONG};
use crate::ui::widgets::bar::STACK;
use crate::ui::widgets::lines::{line, span, text};
use crate::ui::widgets::page::{Scroll, page};

const COLUMN_WIDTH: usize = 39;

const WORDS: &str = "The total, or footprint, is every pod but the finished. A rollout's budget \
                     is replicas + maxSurge, and its floor is replicas − maxUnavailable. \
                     Kubernetes does not count terminating pods, so the total can pass the \
                     budget: that is the !.";

pub fn draw(app: &App, scroll: &Scroll, area: Rect, buffer: &mut Buffer) {
    let mut columns: Vec<Vec<Line>> =
        vec![Vec::new(); (usize::from(area.width) / COLUMN_WIDTH).clamp(1, 4)];
    let elsewhere = if app.playback.is_some() {
        Group::Logs
    } else {
        Group::Replay
    };
    for group in Group::ALL.into_iter().filter(|group| *group != elsewhere) {
        let Some(column) = columns.iter_mut().min_by_key(|column| column.len()) else {
            return;
        };
        column.push(line(group.title(), STRONG));
        column.extend(
            KEYMAP
                .iter()
                .filter(|binding| binding.group == group)
                .map(|binding| {
                    let (key, help) =
                        if availability::why_unavailable(app, binding.command).is_some() {
                            (MUTED, MUTED)
                        } else {
                            (ACCENT, PLAIN)
                        };
                    line(format!("{:>11}  ", binding.keys.join(" ")), key)
                        + span(binding.help, help)
                }),
        );
        column.push(Line::default());
    }
    let height = columns.iter().map(Vec::len).max().unwrap_or(0);
    let rows = (0..height).map(|row| {
        columns
            .iter()
            .enumerate()
            .fold(Line::default(), |mut line, (index, column)| {
                line += Span::raw(" ".repeat((index * COLUMN_WIDTH).saturating_sub(line.width())));
                line.extend(column.get(row).cloned().unwrap_or_default());
                line
            })
    });
    let legend = STACK.into_iter().flat_map(|class| {
        let (glyph, style) = theme::of_class(class);
        [
            span(format!(" {glyph}"), style),
            span(format!(" {} ", class.name()), PLAIN),
        ]
    });
    let legend = legend
        .chain([span(" │", MUTED), span(" budget", PLAIN)])
        .collect();
    let lines = rows
        .chain([legend])
        .chain(text(WORDS, MUTED, area.width.min(100)))
        .collect();
    page(
        scroll,
        "help",
        concat!("rollout-top ", env!("CARGO_PKG_VERSION")),
        lines,
        area,
        buffer,
    );
}

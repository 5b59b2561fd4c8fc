//! The keys, from the keymap, and what the words and glyphs mean.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::model::{Harm, State};
use crate::ui::app::App;
use crate::ui::availability;
use crate::ui::keymap::{Group, KEYMAP};
use crate::ui::theme::{self, ACCENT, MUTED, PLAIN, STRONG};
use crate::ui::widgets::bar::{self, BANDS};
use crate::ui::widgets::lines::{line, span, text};
use crate::ui::widgets::page::{Scroll, page};

const COLUMN_WIDTH: usize = 39;

const WORDS: [&str; 4] = [
    "New and old pods are the ready ones, of the current revision and of earlier ones.",
    "A rollout's limit is replicas + maxSurge: the most pods that should exist. Kubernetes does \
     not count terminating pods, so the total can go over it. A ! beside the limit marks that.",
    "A rollout's floor is replicas − maxUnavailable: the fewest pods that should be ready.",
    "A * after a name marks a change made with rollout-top that is still in place. Press m to \
     see it.",
];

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
    let mut bars = Line::from(" ");
    bars.extend(bar::legend(&BANDS));
    bars += span("│ limit", MUTED);
    let harms = [
        (Harm::Outage, "users are not served"),
        (Harm::ShortOfPods, "short of ready pods"),
        (Harm::StillServing, "in trouble, still serving"),
    ];
    let signs = harms.into_iter().flat_map(|(harm, meaning)| {
        let (sign, style) = theme::of_state(harm, State::Degraded);
        [
            span(format!(" {sign}"), style),
            span(format!(" {meaning} "), MUTED),
        ]
    });
    let words = WORDS
        .iter()
        .flat_map(|it| text(it, MUTED, area.width.min(100)));
    let lines = [bars, signs.collect(), Line::default()]
        .into_iter()
        .chain(rows)
        .chain(words)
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

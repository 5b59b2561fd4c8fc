//! Pods over time, new apart from old, against the limit and the floor.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use std::time::Duration;

use super::bar::{self, BANDS};
use super::lines::{put, rule_with, span};
use crate::model::{Sample, Served, Time, Timeline, Uid, format_duration};
use crate::session::Session;
use crate::ui::theme::{self, CAUTION, MUTED, PLAIN, STRONG};

const LABEL_WIDTH: usize = 13;

const WINDOWS: [Duration; 5] = [
    Duration::from_secs(30),
    Duration::from_secs(60),
    Duration::from_secs(120),
    Duration::from_secs(300),
    Timeline::SPAN,
];

#[derive(Clone, Copy)]
enum Slot {
    /// Before we started.
    Unwatched,
    LinkDown,
    Pods(Sample),
}

/// Whether it would show more than one unchanging block.
pub fn has_movement(session: &Session, workload: Uid) -> bool {
    const STAYS: Duration = Duration::from_secs(120);
    let moved = session
        .model
        .timeline(workload)
        .and_then(Timeline::last_movement);
    moved.is_some_and(|at| session.now.since(at) < STAYS)
}

/// What it leaves of the area is still there to use.
pub fn draw(session: &Session, workload: Uid, area: &mut Rect, buffer: &mut Buffer) {
    let samples = session
        .model
        .timeline(workload)
        .map(Timeline::samples)
        .unwrap_or_default();
    let watched = samples
        .first()
        .map_or(Duration::ZERO, |(at, _)| session.now.since(*at));
    let window = WINDOWS
        .into_iter()
        .find(|window| *window >= watched)
        .unwrap_or(Timeline::SPAN);
    let slots = slots(
        samples,
        session.now,
        window,
        usize::from(area.width).saturating_sub(LABEL_WIDTH + 1),
    );
    let mut legend = bar::legend(&BANDS);
    if slots.iter().any(|slot| matches!(slot, Slot::LinkDown)) {
        legend.extend([span("?", CAUTION), span(" no connection ", MUTED)]);
    }
    let title = format!("last {}", format_duration(window));
    let heading = rule_with(span(title, STRONG), legend, area.width);
    put(area, buffer, [heading]);

    let strip = service_gaps(&slots).filter(|_| area.height >= 3);
    let shown = || {
        slots.iter().filter_map(|slot| {
            if let Slot::Pods(sample) = slot {
                Some(*sample)
            } else {
                None
            }
        })
    };
    let Some(latest) = shown().next_back() else {
        return;
    };
    let peak = shown().map(|sample| sample.pods.footprint()).max();
    let budget = shown().filter_map(|sample| sample.budget).max();
    let top = peak.max(budget).unwrap_or(0).max(1);
    // A pod is a whole number of rows where it can be.
    let (height, pods) = (
        usize::from(area.height) - usize::from(strip.is_some()),
        top as usize,
    );
    let rows = if height >= pods {
        height - height % pods
    } else {
        height
    };
    let level = |count: u32| (count as usize * rows + pods / 2) / pods;
    let in_all = latest.pods.footprint();
    let lines = (1..=rows).rev().map(|row| {
        let labels = [
            ("limit", latest.budget),
            ("peak", peak.filter(|peak| *peak > in_all)),
            ("now", Some(in_all)),
            ("floor", Some(latest.floor)),
        ];
        let label = labels
            .into_iter()
            .find_map(|(name, pods)| Some((name, pods.filter(|pods| level(*pods) == row)?)))
            .map(|(name, pods)| format!("{pods} {name}"));
        let cells: Vec<_> = slots.iter().map(|slot| glyph(*slot, row, &level)).collect();
        let runs = cells
            .chunk_by(|a, b| a == b)
            .map(|run| span(run[0].0.repeat(run.len()), run[0].1));
        runs.chain([span(format!(" {}", label.unwrap_or_default()), MUTED)])
            .fold(Line::from(" "), |line, span| line + span)
    });
    put(area, buffer, lines.chain(strip));
}

/// A row under the pods, if a Service port has been without a serving endpoint.
fn service_gaps(slots: &[Slot]) -> Option<Line<'static>> {
    let served = slots.iter().map(|slot| match slot {
        Slot::Pods(sample) => sample.served,
        Slot::Unwatched | Slot::LinkDown => Served::Fully,
    });
    let label = match served.clone().max()? {
        Served::Fully => return None,
        Served::ByStoppingPods => " all stopping",
        Served::Not => " no endpoint",
    };
    let marks = served.map(|served| {
        let mark = match served {
            Served::Fully => " ",
            Served::ByStoppingPods => "~",
            Served::Not => "!",
        };
        span(mark, theme::of_served(served))
    });
    let spans = marks.chain([span(label, MUTED)]);
    Some(spans.fold(Line::from(" "), |line, span| line + span))
}

fn glyph(slot: Slot, row: usize, level: &impl Fn(u32) -> usize) -> (&'static str, Style) {
    let sample = match slot {
        Slot::Unwatched => return (if row == 1 { "·" } else { " " }, MUTED),
        Slot::LinkDown => return (if row == 1 { "?" } else { " " }, CAUTION),
        Slot::Pods(sample) => sample,
    };
    let (mut total, mut reached) = (0, 0);
    let band = bar::stack(sample.pods, sample.new_ready).find(|(_, pods)| {
        total += pods;
        reached = level(total).max(reached + 1);
        row <= reached
    });
    // The limit is drawn through whatever passes it. The floor shows where too few pods are ready
    // to cover it.
    let budget = sample.budget.filter(|budget| level(*budget) == row);
    match band {
        _ if budget.is_some_and(|budget| sample.pods.footprint() > budget) => ("╌", CAUTION),
        None if budget.is_some() => ("╌", MUTED),
        None if row == level(sample.floor) => ("┈", MUTED),
        None => (" ", PLAIN),
        Some((band, _)) => (band.glyph, band.style),
    }
}

/// The worst of what held during each column's share of the window.
fn slots(
    samples: &[(Time, Option<Sample>)],
    now: Time,
    window: Duration,
    columns: usize,
) -> Vec<Slot> {
    let width = window / columns.max(1) as u32;
    // Fixed edges, so that the picture moves left without shimmering.
    let step = (width.as_millis() as i64).max(1);
    let end = Time::from_millis((now.millis() / step + 1) * step);
    let slot = |back: usize| {
        let (from, until) = (
            end - Duration::from_millis(step as u64 * (back as u64 + 1)),
            end - Duration::from_millis(step as u64 * back as u64),
        );
        let first = samples
            .partition_point(|(at, _)| *at <= from)
            .saturating_sub(1);
        let during = samples[first..]
            .iter()
            .take_while(|(at, _)| *at < until)
            .map(|(_, sample)| *sample);
        during
            .reduce(Sample::merge)
            .map_or(Slot::Unwatched, |sample| {
                sample.map_or(Slot::LinkDown, Slot::Pods)
            })
    };
    (0..columns).rev().map(slot).collect()
}

//! The policies' forecasts, side by side.

use ratatui::text::{Line, Span};

use crate::actions::shared::form::Comparison;
use crate::plan::forecast::Forecast;
use crate::ui::theme::{ACCENT, CAUTION, HIGHLIGHT, MUTED, PLAIN, STRONG};
use crate::ui::widgets::lines::span;
use crate::ui::widgets::table::{Column, Table, cell};

const WHEN_PODS_START: [&str; 3] = ["at once", "as old ones end", "when all end"];

/// It stands in for the first field, which chooses among the columns.
pub fn lines(comparison: &Comparison, is_focused: bool, width: u16) -> Vec<Line<'static>> {
    let widths = [("", 12), ("", 20), ("", 22), ("", 19)];
    let mut table = Table::new(
        widths.map(|(title, width)| Column::left(title, width)),
        width,
    );
    table.gap = 1;
    let row = |label: &str, of: &dyn Fn(usize) -> Line<'static>| {
        table.row(false, [cell(label, MUTED), of(0), of(1), of(2)])
    };
    let figure = |label: &str, of: fn(&Forecast) -> Span<'static>| {
        row(label, &|index| {
            let forecast = comparison.choices[index].1.as_ref();
            Line::from(" ") + forecast.map(of).unwrap_or_default()
        })
    };
    let name = |index: usize| match comparison.choices[index].0 {
        name if index != comparison.chosen => cell(format!(" {name}"), PLAIN),
        name => cell(
            format!("[{name}]"),
            if is_focused { HIGHLIGHT } else { STRONG },
        ),
    };
    let start = |index: usize| {
        let mark = (index == comparison.current).then(|| span(" (current)", ACCENT));
        let mut words = cell(format!(" {}", WHEN_PODS_START[index]), PLAIN);
        words.extend(mark);
        words
    };
    vec![
        row("Policy", &name),
        row("Pods start", &start),
        figure("Most pods", most_pods),
        figure("Fewest ready", fewest_ready),
        figure("Time", |it| span(it.duration_in_words(), PLAIN)),
    ]
}

fn most_pods(forecast: &Forecast) -> Span<'static> {
    let (most, limit) = (forecast.worst_footprint, forecast.budget);
    match &forecast.capped_by {
        Some(_) => span(format!("{most}, by the quota"), PLAIN),
        None if most > limit => span(format!("{most} ! over limit {limit}"), CAUTION),
        None => span(most, PLAIN),
    }
}

fn fewest_ready(forecast: &Forecast) -> Span<'static> {
    match forecast.fewest_ready {
        0 => span("0 ! an outage", CAUTION),
        fewest => span(fewest, PLAIN),
    }
}

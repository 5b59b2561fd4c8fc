//! The policies' forecasts, side by side.

use ratatui::text::Line;

use crate::actions::shared::form::Comparison;
use crate::plan::forecast::Forecast;
use crate::ui::theme::{ACCENT, CAUTION, MUTED, PLAIN};
use crate::ui::widgets::lines::{paragraph, span};
use crate::ui::widgets::table::{Column, Table, cell};

const LABEL_WIDTH: usize = 15;

/// With what the chosen one does not cover.
pub fn lines(comparison: &Comparison, chosen: Option<&Forecast>, width: u16) -> Vec<Line<'static>> {
    let [first, second, third] = comparison
        .choices
        .each_ref()
        .map(|(choice, _)| Column::left(choice, 19));
    let table = Table::new([Column::left("", LABEL_WIDTH), first, second, third], width);
    let row = |label: &str, of: fn(&Forecast) -> Line<'static>| {
        let cells = comparison
            .choices
            .each_ref()
            .map(|(_, forecast)| forecast.as_ref().map(of));
        let [first, second, third] = cells.map(Option::unwrap_or_default);
        table.row(false, [cell(label, MUTED), first, second, third])
    };
    let mut marks: [Line; 4] = Default::default();
    marks[1 + comparison.current] = cell("current policy:", ACCENT);
    let mut lines = vec![
        table.row(false, marks),
        table.heading(),
        row("most pods", worst_footprint),
        row("fewest ready", fewest_ready),
        row("duration", |forecast| {
            cell(forecast.duration_in_words(), PLAIN)
        }),
    ];
    if let Some(chosen) = chosen {
        let label = format!(" {:1$}", "not covered", LABEL_WIDTH + table.gap);
        lines.extend(paragraph(
            span(label, MUTED),
            &chosen.not_covered_in_words(),
            PLAIN,
            width,
        ));
    }
    lines
}

fn worst_footprint(forecast: &Forecast) -> Line<'static> {
    let (worst, budget) = (forecast.worst_footprint, forecast.budget);
    let figure = format!("{worst}/{budget}{}", forecast.excess_in_words());
    cell(figure, if worst > budget { CAUTION } else { PLAIN })
}

fn fewest_ready(forecast: &Forecast) -> Line<'static> {
    let fewest = forecast.fewest_ready;
    cell(fewest, if fewest == 0 { CAUTION } else { PLAIN })
}

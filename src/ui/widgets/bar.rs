//! Pods as a stacked bar, new apart from old, with a mark at the rollout's limit.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::lines::span;
use crate::model::{Counts, Rollout};
use crate::ui::theme::{ACCENT, BAD, CAUTION, GOOD, LEAVING, MUTED, OLD, PLAIN};

/// One kind of pod in a bar or in the chart.
#[derive(Clone, Copy, PartialEq)]
pub struct Band {
    pub name: &'static str,
    pub glyph: &'static str,
    pub style: Style,
}

const fn band(name: &'static str, glyph: &'static str, style: Style) -> Band {
    Band { name, glyph, style }
}

/// In the order in which they are stacked. The first two are the ready pods.
pub const BANDS: [Band; 5] = [
    band("new", "█", GOOD),
    band("old", "▃", OLD),
    band("starting", "▒", ACCENT),
    band("failing", "×", BAD),
    band("terminating", "░", LEAVING),
];

/// The bands that have pods, each with how many.
pub fn stack(pods: Counts, new_ready: u32) -> impl Iterator<Item = (Band, u32)> + Clone {
    let old_ready = pods.ready - new_ready;
    let counts = [
        new_ready,
        old_ready,
        pods.starting,
        pods.failing,
        pods.terminating,
    ];
    BANDS.into_iter().zip(counts).filter(|(_, pods)| *pods > 0)
}

pub fn legend(bands: &[Band]) -> Vec<Span<'static>> {
    let entry = |band: &Band| [in_a_row(*band, 1), span(format!(" {} ", band.name), MUTED)];
    bands.iter().flat_map(entry).collect()
}

/// A lower block keeps the bars of neighbouring rows apart.
fn in_a_row(band: Band, cells: usize) -> Span<'static> {
    span(band.glyph.replace('█', "▆").repeat(cells), band.style)
}

pub fn of_rollout(rollout: &Rollout, width: usize) -> Line<'static> {
    let limit = rollout.budget_in_force();
    let scale = rollout.budget.max(rollout.pods.footprint());
    draw(rollout.pods, rollout.new_ready(), limit, scale, width)
}

/// A cell to a pod while `scale` pods fit. Beyond that it is in proportion, and no band rounds
/// away to nothing.
pub fn draw(
    pods: Counts,
    new_ready: u32,
    limit: Option<u32>,
    scale: u32,
    width: usize,
) -> Line<'static> {
    let room = width.saturating_sub(limit.is_some().into());
    let to_cells = |count: u32| (count as usize * room).div_ceil((scale as usize).max(room).max(1));
    let stack = stack(pods, new_ready);
    let (mut cells, mut total, mut later) = (Vec::new(), 0, stack.clone().count());
    for (band, pods) in stack {
        total += pods;
        later -= 1;
        let end = to_cells(total).min(room.saturating_sub(later));
        cells.resize(end.max(cells.len() + 1), band);
    }
    if let Some(limit) = limit {
        let is_over = pods.footprint() > limit;
        let at = if is_over {
            to_cells(limit).min(cells.len() - 1)
        } else {
            to_cells(limit).max(cells.len())
        };
        cells.resize(cells.len().max(at), band("", " ", PLAIN));
        cells.insert(at, band("", "│", if is_over { CAUTION } else { MUTED }));
    }
    let runs = cells.chunk_by(|a, b| a == b);
    runs.map(|run| in_a_row(run[0], run.len())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ready(ready: u32) -> Counts {
        Counts {
            ready,
            ..Counts::default()
        }
    }

    #[test]
    fn one_failing_pod_in_a_thousand_shows_and_so_does_one_over_the_limit() {
        let pods = Counts {
            failing: 1,
            terminating: 1,
            ..ready(998)
        };
        assert_eq!(
            draw(pods, 998, Some(999), 1_000, 11).to_string(),
            "▆▆▆▆▆▆▆▆×│░"
        );
        assert_eq!(draw(ready(3), 3, Some(5), 5, 11).to_string(), "▆▆▆  │");
    }

    #[test]
    fn the_new_pods_are_seen_to_take_over() {
        let bars = [0, 1, 12, 23, 24].map(|new| draw(ready(24), new, None, 24, 8).to_string());
        assert_eq!(
            bars,
            ["▃▃▃▃▃▃▃▃", "▆▃▃▃▃▃▃▃", "▆▆▆▆▃▃▃▃", "▆▆▆▆▆▆▆▃", "▆▆▆▆▆▆▆▆"]
        );
    }
}

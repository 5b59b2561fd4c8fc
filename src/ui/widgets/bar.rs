//! Pods as a stacked bar, with a mark at the budget.

use ratatui::text::Line;

use super::lines::span;
use crate::model::{Class, Counts};
use crate::ui::theme::{self, CAUTION, MUTED, PLAIN};

pub const STACK: [Class; 4] = [
    Class::Ready,
    Class::Starting,
    Class::Failing,
    Class::Terminating,
];

/// A cell to a pod while `scale` pods fit. Beyond that it is in proportion, and no class rounds
/// away to nothing.
pub fn draw(pods: Counts, budget: Option<u32>, scale: u32, width: usize) -> Line<'static> {
    let room = width.saturating_sub(budget.is_some().into());
    let to_cells = |count: u32| (count as usize * room).div_ceil((scale as usize).max(room).max(1));
    let (mut cells, mut total) = (Vec::new(), 0);
    for (index, class) in STACK
        .into_iter()
        .enumerate()
        .filter(|(_, class)| pods[*class] > 0)
    {
        total += pods[class];
        let later = STACK[index + 1..]
            .iter()
            .filter(|later| pods[**later] > 0)
            .count();
        cells.resize(
            to_cells(total)
                .min(room.saturating_sub(later))
                .max(cells.len() + 1),
            theme::of_class(class),
        );
    }
    if let Some(budget) = budget {
        let over = pods.footprint() > budget;
        let at = if over {
            to_cells(budget).min(cells.len() - 1)
        } else {
            to_cells(budget).max(cells.len())
        };
        cells.resize(cells.len().max(at), (" ", PLAIN));
        cells.insert(at, ("│", if over { CAUTION } else { MUTED }));
    }
    // A lower block keeps the bars of neighbouring rows apart.
    cells
        .chunk_by(|a, b| a == b)
        .map(|run| span(run[0].0.replace('█', "▆").repeat(run.len()), run[0].1))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_failing_pod_in_a_thousand_shows_and_so_does_one_over_the_budget() {
        let pods = Counts {
            ready: 998,
            failing: 1,
            terminating: 1,
            ..Counts::default()
        };
        assert_eq!(draw(pods, Some(999), 1_000, 11).to_string(), "▆▆▆▆▆▆▆▆×│░");
        assert_eq!(
            draw(
                Counts {
                    ready: 3,
                    ..Counts::default()
                },
                Some(5),
                5,
                11
            )
            .to_string(),
            "▆▆▆  │"
        );
    }
}

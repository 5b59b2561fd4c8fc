//! The rows of several contexts as one list, in which a workload's rows stand together.

use foldhash::HashMap;

use crate::model::{Harm, Uid};
use crate::ui::app::App;
use crate::ui::keymap::Movement;
use crate::ui::widgets::cursor::Cursor;
use crate::ui::workloads::SortKey;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ContextRow {
    /// Its place among the contexts.
    pub context: usize,
    pub workload: Uid,
}

#[derive(Debug, Default)]
pub struct MergedList {
    pub rows: Vec<ContextRow>,
    pub troubled_rows: Vec<(usize, Harm)>,
    pub cursor: Cursor,
    /// How often each context's own rows had been made.
    made_from: Vec<u64>,
}

impl MergedList {
    /// Each context has filtered its own rows. A workload sorts as the first of its rows would.
    pub fn refresh(&mut self, apps: &[App], is_reversed: bool) {
        let made_from = Vec::from_iter(apps.iter().map(|app| app.workloads.refreshes));
        if made_from == self.made_from {
            return;
        }
        self.made_from = made_from;
        let mut by_name: HashMap<String, Vec<(SortKey, ContextRow, Harm)>> = HashMap::default();
        for (context, app) in apps.iter().enumerate() {
            let (list, world) = (&app.workloads, app.session.world());
            for subject in list.rows.iter().flat_map(|uid| world.subject(*uid)) {
                let (workload, rollout) = (subject.workload, subject.rollout);
                let (key, harm) = match list.has_counts_of(subject) {
                    true => (
                        list.order.key(workload, rollout, subject.now),
                        Harm::of(rollout, workload),
                    ),
                    false => (SortKey::Unknown, Harm::None),
                };
                let row = ContextRow {
                    context,
                    workload: workload.uid,
                };
                let label = app.session.scope.label(workload);
                by_name.entry(label).or_default().push((key, row, harm));
            }
        }
        let mut groups = Vec::from_iter(by_name);
        groups.sort_by_cached_key(|(name, rows)| (rows.iter().map(|it| it.0).min(), name.clone()));
        if is_reversed {
            groups.reverse();
        }
        let rows = || groups.iter().flat_map(|(_, rows)| rows);
        self.rows = rows().map(|(_, row, _)| *row).collect();
        let harms = rows().map(|(.., harm)| *harm).enumerate();
        self.troubled_rows = harms.filter(|(_, harm)| *harm != Harm::None).collect();
    }

    pub fn step(&mut self, movement: Movement) -> Option<ContextRow> {
        self.cursor.go_to(self.cursor.after(movement));
        self.select(None)
    }

    /// Returns the row that is selected then: this one, or else the nearest to where it was.
    pub fn select(&mut self, row: Option<ContextRow>) -> Option<ContextRow> {
        let index = row.and_then(|row| self.rows.iter().position(|it| *it == row));
        let last = self.rows.len().saturating_sub(1);
        let index = index.unwrap_or(self.cursor.row().min(last));
        self.cursor.go_to(index);
        self.rows.get(index).copied()
    }
}

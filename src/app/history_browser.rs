//! A workload's revisions, and the two that are being compared.

use crate::model::{DiffLine, RevisionHistory, StoredRevision, template_diff};

#[derive(Debug)]
pub struct HistoryBrowser {
    pub history: RevisionHistory,
    pub selected: usize,
    /// The revision to compare with. Without one, it is the one before the selected.
    pub marked: Option<usize>,
    pub diff: Vec<DiffLine>,
}

impl HistoryBrowser {
    pub(super) fn new(history: RevisionHistory) -> Self {
        let mut browser = Self {
            history,
            selected: 0,
            marked: None,
            diff: Vec::new(),
        };
        browser.select(0);
        browser
    }

    /// From which revision to which.
    pub fn compared(&self) -> Option<(&StoredRevision, &StoredRevision)> {
        self.history
            .revisions
            .get(self.marked.unwrap_or(self.selected + 1))
            .zip(self.history.revisions.get(self.selected))
    }

    pub(super) fn select(&mut self, index: usize) {
        self.selected = index.min(self.history.revisions.len().saturating_sub(1));
        self.diff = self
            .compared()
            .map(|(from, to)| template_diff(&from.template, &to.template))
            .unwrap_or_default();
    }

    pub(super) fn toggle_mark(&mut self) {
        self.marked = (self.marked != Some(self.selected)).then_some(self.selected);
        self.select(self.selected);
    }
}

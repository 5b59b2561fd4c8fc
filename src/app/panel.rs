//! The read-only panels that open over the lists.

use std::cell::Cell;
use std::ops::Range;

use super::event_log::EventLog;
use super::history_browser::HistoryBrowser;
use super::keymap::Movement;
use super::logs::Logs;
use super::why::Why;
use crate::actions::shared::form::{Fetched, Loadable};
use crate::model::{Dial, Text, Uid};
use crate::plan::subject::World;

#[derive(Debug)]
pub struct Panel {
    pub kind: PanelKind,
    pub workload: Option<Uid>,
    /// The first line on screen and how many fit. Drawing clamps it, since only it knows how the
    /// text wraps.
    scroll: Cell<(usize, usize)>,
    /// Its cursor has moved since it was last drawn.
    must_reveal: Cell<bool>,
}

#[derive(Debug)]
pub enum PanelKind {
    Help,
    Why(Box<Why>),
    Node(Text),
    Timeline(EventLog),
    Releases(Option<ReleaseKey>),
    Changes(Option<Revertible>),
    Events(EventLog),
    History(Loadable<HistoryBrowser>),
    Logs(Box<Logs>),
}

/// A release goes by its first rollout: the workload, and the revision's number.
pub type ReleaseKey = (Uid, i64);

/// What `U` can take back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Revertible {
    MyLast,
    Standing(Uid, Dial),
}

impl Panel {
    pub(super) fn new(kind: PanelKind, workload: Option<Uid>) -> Self {
        Self {
            kind,
            workload,
            scroll: Cell::default(),
            must_reveal: Cell::new(false),
        }
    }

    pub fn visible(&self, total: usize, height: usize) -> Range<usize> {
        let top = self.scroll.get().0.min(total.saturating_sub(height));
        self.scroll.set((top, height));
        top..total.min(top + height)
    }

    pub(super) fn follow_the_cursor(&self) {
        self.must_reveal.set(true);
    }

    /// Scrolls to the cursor's lines, if it has just moved there.
    pub fn reveal(&self, lines: Range<usize>) {
        let (top, height) = self.scroll.get();
        if self.must_reveal.take() {
            let top = top.max(lines.end.saturating_sub(height)).min(lines.start);
            self.scroll.set((top, height));
        }
    }

    pub(super) fn step(&mut self, movement: Movement) {
        let (top, height) = self.scroll.get();
        let top = match &mut self.kind {
            PanelKind::Logs(logs) => return logs.step(movement),
            // Paging scrolls the diff.
            PanelKind::History(Loadable::Loaded(browser)) if !movement.is_by_page() => {
                browser.select(movement.from(browser.selected, height));
                0
            }
            _ => movement.from(top, height),
        };
        self.scroll.set((top, height));
    }

    pub(super) fn receive(&mut self, fetched: Fetched, world: World) {
        let (workload, model) = (self.workload.unwrap_or_default(), world.model);
        match (&mut self.kind, fetched) {
            (PanelKind::Logs(logs), fetched) => logs.receive(fetched),
            (PanelKind::Why(why), fetched) if let Ok(subject) = world.subject(workload) => {
                why.receive(fetched, subject)
            }
            (PanelKind::Events(log) | PanelKind::Timeline(log), Fetched::Events(events)) => {
                events
                    .into_iter()
                    .for_each(|event| log.apply(event, workload, model));
            }
            (PanelKind::History(state), Fetched::History(history)) => {
                *state = Loadable::Loaded(HistoryBrowser::new(history))
            }
            (PanelKind::History(state), Fetched::Failed(why)) => *state = Loadable::Failed(why),
            _ => {}
        }
    }
}

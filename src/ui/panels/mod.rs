//! The read-only panels that open over the lists.

pub mod changes;
pub mod contexts;
pub mod events;
pub mod help;
pub mod history;
pub mod logs;
pub mod namespaces;
pub mod node;
pub mod releases;
pub mod timeline;
pub mod why;

use super::keymap::Movement;
use super::widgets::page::Scroll;
use crate::actions::shared::form::{Fetched, Loadable};
use crate::model::{Text, Uid};
use crate::plan::subject::World;
use crate::session::Session;
use changes::{Revertible, revertibles};
use events::EventLog;
use history::HistoryBrowser;
use logs::Logs;
use releases::{ReleaseKey, key_of, recent_releases};
use why::Why;

#[derive(Debug)]
pub struct Panel {
    pub kind: PanelKind,
    pub workload: Option<Uid>,
    pub scroll: Scroll,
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

impl Panel {
    pub fn new(kind: PanelKind, workload: Option<Uid>) -> Self {
        Self {
            kind,
            workload,
            scroll: Scroll::default(),
        }
    }

    pub fn step(&mut self, movement: Movement, session: &Session) {
        match &mut self.kind {
            PanelKind::Logs(logs) => logs.step(movement),
            PanelKind::Releases(picked) => {
                let keys = Vec::from_iter(recent_releases(session).iter().filter_map(key_of));
                *picked = movement.among(&keys, *picked);
                self.scroll.follow_the_cursor();
            }
            // Paging scrolls on to the journal.
            PanelKind::Changes(picked)
                if !movement.is_by_page() && revertibles(session).len() > 1 =>
            {
                *picked = movement.among(&revertibles(session), picked.take());
                self.scroll.follow_the_cursor();
            }
            // Paging scrolls the diff.
            PanelKind::History(Loadable::Loaded(browser)) if !movement.is_by_page() => {
                browser.select(movement.from(browser.selected, self.scroll.height.get()));
                self.scroll.step(Movement::Top);
            }
            _ => self.scroll.step(movement),
        }
    }

    pub fn receive(&mut self, fetched: Fetched, world: World) {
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

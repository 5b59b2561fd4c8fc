//! The read-only panels that open over the lists.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use tui_input::Input;

use super::lists::moved;
use super::{Command, Fetched, Logs};
use crate::change::{DiffLine, template_diff};
use crate::model::{ClusterEvent, Event, Link, Model, Object, RevisionHistory, StoredRevision, Text, Uid, check_name};

const EVENT_LIMIT: usize = 2_000;

#[derive(Debug)]
pub struct Panel {
    pub kind: PanelKind,
    pub workload: Option<Uid>,
    /// The first line on screen and how many fit. Drawing clamps it, since only it knows how the text wraps.
    scroll: Cell<(usize, usize)>,
}

#[derive(Debug)]
pub enum PanelKind {
    Help,
    Why,
    Timeline,
    Changes,
    Events(EventLog),
    History(Loadable<HistoryBrowser>),
    Logs(Box<Logs>),
    Namespaces(NamespacePicker),
}

#[derive(Debug, Default)]
pub enum Loadable<T> {
    #[default]
    Loading,
    Loaded(T),
    Failed(Text),
}

impl Panel {
    pub(super) fn new(kind: PanelKind, workload: Option<Uid>) -> Self {
        Self { kind, workload, scroll: Cell::default() }
    }

    pub(super) fn is_logs(&self) -> bool {
        matches!(self.kind, PanelKind::Logs(_))
    }

    pub fn visible(&self, total: usize, height: usize) -> Range<usize> {
        let top = self.scroll.get().0.min(total.saturating_sub(height));
        self.scroll.set((top, height));
        top..total.min(top + height)
    }

    pub(super) fn step(&mut self, command: Command) {
        let (top, height) = self.scroll.get();
        let top = match &mut self.kind {
            PanelKind::Logs(logs) => return logs.step(command),
            PanelKind::Namespaces(picker) => {
                return picker.selected =
                    moved(picker.selected, command, height).min(picker.choices().len().saturating_sub(1));
            }
            // Paging scrolls the diff.
            PanelKind::History(Loadable::Loaded(browser))
                if !matches!(command, Command::PageDown | Command::PageUp) =>
            {
                browser.select(moved(browser.selected, command, height));
                0
            }
            _ => moved(top, command, height),
        };
        self.scroll.set((top, height));
    }

    pub(super) fn receive(&mut self, fetched: Fetched, model: &Model) {
        match (&mut self.kind, fetched) {
            (PanelKind::Logs(logs), fetched) => logs.receive(fetched),
            (PanelKind::Events(log), Fetched::Events(events)) => {
                events.into_iter().for_each(|event| log.apply(event, self.workload.unwrap_or_default(), model));
            }
            (PanelKind::History(state), Fetched::History(history)) => {
                *state = Loadable::Loaded(HistoryBrowser::new(history))
            }
            (PanelKind::History(state), Fetched::Failed(why)) => *state = Loadable::Failed(why),
            (PanelKind::Namespaces(picker), Fetched::Namespaces(names)) => picker.names = Loadable::Loaded(names),
            (PanelKind::Namespaces(picker), Fetched::Failed(why)) => picker.names = Loadable::Failed(why),
            _ => {}
        }
    }
}

/// The Events of one workload, its revisions and its pods.
#[derive(Debug, Default)]
pub struct EventLog {
    pub link: Option<Link>,
    events: HashMap<Uid, ClusterEvent>,
}

/// Events that differ only in which pod they are about or name.
pub struct FoldedEvent<'a> {
    pub latest: &'a ClusterEvent,
    pub count: u32,
    pub objects: usize,
}

impl EventLog {
    fn apply(&mut self, event: Event, workload: Uid, model: &Model) {
        match event {
            Event::Applied(_, Object::ClusterEvent(event)) if concerns(&event, workload, model) => {
                self.events.insert(event.uid, *event);
                if self.events.len() > EVENT_LIMIT {
                    let oldest = self.events.values().min_by_key(|event| event.last_seen).map(|event| event.uid);
                    self.events.remove(&oldest.unwrap_or_default());
                }
            }
            Event::Link(_, link) => self.link = Some(link),
            _ => {}
        }
    }

    /// Newest first.
    pub fn folded(&self) -> Vec<FoldedEvent<'_>> {
        let mut groups: BTreeMap<_, Vec<&ClusterEvent>> = BTreeMap::new();
        for event in self.events.values() {
            let names_a_pod = |word: &&str| word.contains(event.about_name.as_str());
            let gist: Vec<&str> = event
                .message
                .split(' ')
                .filter(|word| !names_a_pod(word) || event.reason == "ScalingReplicaSet")
                .collect();
            let object = (event.about_kind != "Pod").then_some(event.about);
            groups.entry((object, &event.reason, gist)).or_default().push(event);
        }
        let folded = groups.into_values().filter_map(|events| {
            let objects: std::collections::BTreeSet<Uid> = events.iter().map(|event| event.about).collect();
            let count = events.iter().fold(0, |count: u32, event| count.saturating_add(event.count));
            Some(FoldedEvent {
                latest: events.into_iter().max_by_key(|event| (event.last_seen, event.uid))?,
                count,
                objects: objects.len(),
            })
        });
        let mut folded: Vec<_> = folded.collect();
        folded.sort_by_key(|fold| std::cmp::Reverse(fold.latest.last_seen));
        folded
    }
}

fn concerns(event: &ClusterEvent, workload: Uid, model: &Model) -> bool {
    let autoscaler = model.rollout(workload).and_then(|(workload, _)| model.autoscaler_of(workload));
    // A pod that has gone is known only by its name.
    let made_by = event.about_name.rsplit_once('-').filter(|_| event.about_kind == "Pod").map(|(revision, _)| revision);
    event.about == workload
        || autoscaler.is_some_and(|autoscaler| autoscaler.uid == event.about)
        || match model.pod(event.about) {
            Some(pod) => model.rollout_of(pod).is_some_and(|(owner, _)| owner.uid == workload),
            None => model
                .revisions_of(workload)
                .any(|revision| revision.uid == event.about || made_by == Some(&revision.name)),
        }
}

#[derive(Debug)]
pub struct HistoryBrowser {
    pub history: RevisionHistory,
    pub selected: usize,
    /// The revision to compare with. Without one, it is the one before the selected.
    pub marked: Option<usize>,
    pub diff: Vec<DiffLine>,
}

impl HistoryBrowser {
    fn new(history: RevisionHistory) -> Self {
        let mut browser = Self { history, selected: 0, marked: None, diff: Vec::new() };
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

    fn select(&mut self, index: usize) {
        self.selected = index.min(self.history.revisions.len().saturating_sub(1));
        self.diff = self.compared().map(|(from, to)| template_diff(&from.template, &to.template)).unwrap_or_default();
    }

    pub(super) fn toggle_mark(&mut self) {
        self.marked = (self.marked != Some(self.selected)).then_some(self.selected);
        self.select(self.selected);
    }
}

#[derive(Debug, Default)]
pub struct NamespacePicker {
    pub names: Loadable<Vec<Text>>,
    pub typed: Input,
    pub selected: usize,
}

impl NamespacePicker {
    /// `None` is every namespace. A typed name is always on offer, since many people cannot list namespaces.
    pub fn choices(&self) -> Vec<Option<Text>> {
        let typed = self.typed.value().trim();
        let listed = if let Loadable::Loaded(names) = &self.names { &names[..] } else { &[] };
        let mut choices: Vec<Option<Text>> =
            listed.iter().filter(|name| name.contains(typed)).cloned().map(Some).collect();
        choices.sort_by_key(|name| name.as_deref() != Some(typed));
        if typed.is_empty() {
            choices.insert(0, None);
        } else if !listed.iter().any(|name| name == typed) && check_name(typed).is_ok() {
            choices.push(Some(typed.into()));
        }
        choices
    }
}

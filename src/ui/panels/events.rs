//! The Events of one workload, its revisions and its pods.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use std::collections::{BTreeMap, HashMap};

use crate::model::{ClusterEvent, Event, Link, Model, Object, Uid, Workload, age, concerns};
use crate::session::Session;
use crate::ui::theme::{BAD, CAUTION, MUTED, PLAIN};
use crate::ui::widgets::lines::{paragraph, span, tail, text};
use crate::ui::widgets::page::{Scroll, page};

const EVENT_LIMIT: usize = 2_000;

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
    pub fn apply(&mut self, event: Event, workload: Uid, model: &Model) {
        match event {
            Event::Applied(_, Object::ClusterEvent(event)) if concerns(&event, workload, model) => {
                self.events.insert(event.uid, *event);
                if self.events.len() > EVENT_LIMIT {
                    let oldest = self
                        .events
                        .values()
                        .min_by_key(|event| event.last_seen)
                        .map(|event| event.uid);
                    self.events.remove(&oldest.unwrap_or_default());
                }
            }
            Event::Link(_, link) => self.link = Some(link),
            _ => {}
        }
    }

    pub fn events(&self) -> impl Iterator<Item = &ClusterEvent> {
        self.events.values()
    }

    /// Newest first.
    pub fn folded(&self) -> Vec<FoldedEvent<'_>> {
        let mut groups: BTreeMap<_, Vec<&ClusterEvent>> = BTreeMap::new();
        for event in self.events.values() {
            let names_a_pod = |word: &&str| word.contains(event.about_name.as_str());
            let summary: Vec<&str> = event
                .in_full()
                .split(' ')
                .filter(|word| !names_a_pod(word) || event.reason == "ScalingReplicaSet")
                .collect();
            let object = (event.about_kind != "Pod").then_some(event.about);
            groups
                .entry((object, &event.reason, summary))
                .or_default()
                .push(event);
        }
        let folded = groups.into_values().filter_map(|events| {
            let objects: std::collections::BTreeSet<Uid> =
                events.iter().map(|event| event.about).collect();
            let count = events
                .iter()
                .fold(0, |count: u32, event| count.saturating_add(event.count));
            Some(FoldedEvent {
                latest: events
                    .into_iter()
                    .max_by_key(|event| (event.last_seen, event.uid))?,
                count,
                objects: objects.len(),
            })
        });
        let mut folded: Vec<_> = folded.collect();
        folded.sort_by_key(|fold| std::cmp::Reverse(fold.latest.last_seen));
        folded
    }
}

pub fn draw(
    session: &Session,
    scroll: &Scroll,
    log: &EventLog,
    workload: &Workload,
    area: Rect,
    buffer: &mut Buffer,
) {
    let folded = log.folded();
    let mut lines = match &log.link {
        None | Some(Link::Loading) => text("Loading…", PLAIN, area.width),
        Some(Link::Forbidden(why)) => {
            text(&format!("Events are not permitted: {why}"), BAD, area.width)
        }
        Some(Link::Down { why, .. }) => text(&format!("Not live: {why}"), BAD, area.width),
        Some(_) if folded.is_empty() => text(
            "No events. The cluster keeps them for about an hour.",
            PLAIN,
            area.width,
        ),
        Some(_) => Vec::new(),
    };
    let reason_width = folded
        .iter()
        .map(|fold| fold.latest.reason.len())
        .max()
        .unwrap_or(0)
        .min(usize::from(area.width) / 4);
    for fold in &folded {
        let event = fold.latest;
        let lead = format!(
            " {:>4} {} {:reason_width$}  ",
            age(session.now.since(event.last_seen)),
            if event.warning { '!' } else { ' ' },
            tail(&event.reason, reason_width)
        );
        let others = if fold.objects > 1 {
            format!(" and {} more", fold.objects - 1)
        } else {
            String::new()
        };
        let repeats = if fold.count > 1 {
            format!(" ×{}", fold.count)
        } else {
            String::new()
        };
        let message = format!(
            "{}/{}{others}{repeats}: {}",
            event.about_kind.to_lowercase(),
            event.about_name,
            event.in_full()
        );
        lines.extend(paragraph(
            span(lead, if event.warning { CAUTION } else { MUTED }),
            &message,
            PLAIN,
            area.width,
        ));
    }
    page(
        scroll,
        &format!("events of {}", session.scope.label(workload)),
        "newest first",
        lines,
        area,
        buffer,
    );
}

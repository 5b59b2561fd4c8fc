//! What a rule may look at, and the questions that several rules ask of it.

use std::collections::BTreeMap;
use std::time::Duration;

use super::cause::CommonFactor;
use super::cause_id::CauseId;
use super::remedy::{Remedy, Trouble};
use crate::model::{
    Ability, Clock, ClusterEvent, ContainerSummary, Placement, Pod, Presence, Rollout, Store,
    Template, Text, Time, TrackRecords, Uid, Workload,
};

/// Everything that a rule may look at.
pub struct RuleContext<'a> {
    pub workload: &'a Workload,
    pub rollout: &'a Rollout,
    pub store: &'a Store,
    pub clock: &'a Clock,
    /// Whether this is a Warning that no rule knows.
    pub is_unfamiliar: fn(&ClusterEvent) -> bool,
    /// From creation to ready, among its ready pods.
    pub typical_start: Option<Duration>,
}

impl<'a> RuleContext<'a> {
    pub fn events(
        &self,
        about: Uid,
        reasons: &'static [&str],
    ) -> impl Iterator<Item = &'a ClusterEvent> + use<'a> {
        let events = self.store.events_about(about);
        events.filter(move |event| reasons.contains(&event.reason.as_str()))
    }

    pub fn reports(&self, about: Uid, reasons: &'static [&str]) -> Option<Reports<'a>> {
        Reports::sum(self.events(about, reasons))
    }

    /// Whether pods of its own are still within their grace period, and so about to make room.
    pub fn has_pods_leaving(&self) -> bool {
        self.rollout
            .last_due
            .is_some_and(|due| !self.clock.is_past(due + ROOM_MARGIN))
    }
}

impl RuleContext<'_> {
    /// For trouble that only old pods have. An undo would bring it back.
    pub(super) fn remedy_for_old_pods(&self, id: CauseId) -> Option<Remedy> {
        let workload = self.workload;
        let stops_in_order = workload
            .ordinals()
            .is_some_and(|ordinals| ordinals.ordered && ordinals.partition == 0);
        let is_never_replaced = workload.updates_on_delete() || stops_in_order;
        let would_go = !matches!(
            id,
            CauseId::Overdue | CauseId::Finalizer | CauseId::NodeNotReady
        );
        (is_never_replaced && would_go).then_some(Remedy::Unblock)
    }

    pub fn undo(&self) -> Option<Remedy> {
        let revision = TrackRecords::of(self.rollout, self.store).way_back()?;
        self.if_able(Ability::History, Remedy::Undo { revision })
    }

    /// Where most pods of the same template are well, the fault lies with these.
    pub fn replace_or_undo(&self, trouble: &Trouble) -> Option<Remedy> {
        let ready = self
            .rollout
            .current()
            .map_or(0, |current| current.pods.ready);
        let between_crashes = trouble.pods.iter().filter(|pod| pod.ready).count();
        let well = (ready as usize).saturating_sub(between_crashes);
        if well >= trouble.pods.len() && !self.rollout.is_rolling(self.workload) {
            self.if_able(Ability::Replace, Remedy::ReplacePods)
        } else {
            self.undo()
        }
    }

    pub fn if_able(&self, ability: Ability, remedy: Remedy) -> Option<Remedy> {
        self.workload.kind.can(ability).then_some(remedy)
    }

    /// A container as the template has it, and as the revision to go back to does. One that a
    /// webhook injects is in neither.
    pub fn now_and_before(
        &self,
        name: &str,
    ) -> Option<(&ContainerSummary, Option<&ContainerSummary>)> {
        let now = self.workload.template.container(name)?;
        let before = self.template_before();
        Some((now, before.and_then(|template| template.container(name))))
    }

    /// Of the revision to go back to.
    pub fn template_before(&self) -> Option<&Template> {
        let way_back = TrackRecords::of(self.rollout, self.store).way_back()?;
        let mut revisions = self.store.existing_revisions_of(self.workload.uid);
        let before = revisions.find(|revision| revision.number == Some(way_back))?;
        Some(&before.template)
    }

    /// A template that works nowhere says nothing against the nodes that it landed on.
    pub(super) fn suspect_nodes(&self, pods: &[&Pod], is_nodes_silence: bool) -> Vec<(Text, u32)> {
        let is_proven = |pod: &&&Pod| {
            let revision = self.rollout.revision(pod.owner);
            revision.is_some_and(|revision| revision.pods.ready > 0)
        };
        // It rolled out once, and has no pod elsewhere to speak for it.
        let is_on_one_node = pods.windows(2).all(|pair| pair[0].node == pair[1].node);
        let has_worked = is_on_one_node && !self.rollout.is_rolling(self.workload);
        let mut by_node: BTreeMap<&Text, u32> = BTreeMap::new();
        for pod in pods
            .iter()
            .filter(|pod| is_nodes_silence || has_worked || is_proven(pod))
        {
            *by_node.entry(&pod.node).or_default() += 1;
        }
        by_node.retain(|node, _| !node.is_empty());
        // Trouble that is everywhere is not the nodes' either.
        if by_node.len() > SUSPECT_LIMIT {
            return Vec::new();
        }
        by_node
            .into_iter()
            .map(|(node, count)| (node.clone(), count))
            .collect()
    }

    /// Worth saying only where another revision has pods that are well.
    pub(super) fn only_revision(&self, pods: &[&Pod]) -> Option<CommonFactor> {
        let revision = self.rollout.revision(pods.first()?.owner)?;
        let mut others = self
            .rollout
            .revisions
            .iter()
            .filter(|other| other.uid != revision.uid);
        let is_common = revision.presence == Presence::Exists
            && others.any(|other| other.pods.ready > 0)
            && pods
                .iter()
                .all(|pod| pod.owner == revision.uid && pod.is_active());
        let which = if revision.current {
            CommonFactor::NewRevision
        } else {
            CommonFactor::OldRevision
        };
        is_common.then_some(which)
    }

    /// Worth saying only of several pods, whose siblings elsewhere are well.
    pub(super) fn only_node(&self, pods: &[&Pod]) -> Option<CommonFactor> {
        let [first, _, ..] = pods else { return None };
        let mut siblings = self.store.pods_of_revision(first.owner);
        let is_common = !first.node.is_empty()
            && pods.iter().all(|pod| pod.node == first.node)
            && siblings.any(|pod| pod.ready && pod.node != first.node);
        is_common.then(|| CommonFactor::Node((*first.node).clone()))
    }
}

/// From a pod's deadline until its room has been noticed.
const ROOM_MARGIN: Duration = Duration::from_secs(10);
const SUSPECT_LIMIT: usize = 2;

pub fn placement_of<'a>(pod: &Pod, context: &RuleContext<'a>) -> &'a Placement {
    let revision = context.store.revision(pod.owner);
    let template = revision.map_or(&context.workload.template, |it| &it.template);
    &template.placement
}

/// Several Events as one. A failure whose message holds an id makes a new Event each time.
#[derive(Clone, Copy)]
pub struct Reports<'a> {
    pub latest: &'a ClusterEvent,
    pub first_seen: Time,
    pub count: u32,
}

impl<'a> Reports<'a> {
    pub fn sum(events: impl Iterator<Item = &'a ClusterEvent>) -> Option<Self> {
        let each = events.map(|latest| Self {
            latest,
            first_seen: latest.first_seen,
            count: latest.count,
        });
        each.reduce(|sum, next| Self {
            latest: std::cmp::max_by_key(sum.latest, next.latest, |event| event.last_seen),
            first_seen: sum.first_seen.min(next.first_seen),
            count: sum.count.saturating_add(next.count),
        })
    }
}

//! The remedies that several rules share.

use super::cause_id::CauseId;
use super::remedy::{Remedy, Trouble};
use super::rule::Inquiry;
use crate::model::assess::track_record::TrackRecords;
use crate::model::kinds::spec::Ability;
use crate::model::objects::template::{ContainerSummary, Template};

impl Inquiry<'_> {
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
}

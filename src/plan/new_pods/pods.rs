//! The pods that a change starts, and those that they replace.

use std::rc::Rc;

use crate::model::{Kind, RevisionSummary, Service, Strategy, Template, Workload};
use crate::plan::subject::Subject;

#[derive(Clone, Copy)]
pub struct NewPods<'a> {
    pub subject: Subject<'a>,
    /// With its new template, count and strategy.
    pub after: &'a Workload,
    /// The revision with that template, if it has one already.
    pub kept: Option<&'a RevisionSummary>,
    pub same_release: &'a SameRelease,
}

/// What else is applied together with it.
#[derive(Default)]
pub struct SameRelease {
    pub services: Vec<Rc<Service>>,
    pub workloads: Vec<Workload>,
}

impl<'a> NewPods<'a> {
    /// Whether its controller replaces old pods by itself.
    pub fn replaces_old_pods(self) -> bool {
        !self.after.paused && !self.after.updates_on_delete() && self.old_pods() > 0
    }

    /// The active pods of other revisions, short of those that a partition keeps.
    pub fn old_pods(self) -> u32 {
        let kept = self.kept.map_or(0, |kept| kept.pods.active());
        let held_back = self.after.desired - self.after.to_update();
        (self.subject.rollout.pods.active() - kept).saturating_sub(held_back)
    }

    pub fn to_create(self) -> u32 {
        let active = self.subject.rollout.pods.active();
        let replaced = self.old_pods() * u32::from(self.replaces_old_pods());
        self.after.desired.saturating_sub(active - replaced)
    }

    /// Whether every old pod stays until a new one is available.
    pub fn must_stand_beside_old_pods(self) -> bool {
        let (after, pods) = (self.after, self.subject.rollout.pods);
        let strategy = after.strategy_fields.strategy;
        let step = strategy.step(after.desired);
        let none_may_go = match after.kind {
            Kind::DaemonSet => step.surge > 0,
            // A scale-down makes room too.
            _ => step.unavailable == 0 && pods.active() <= after.desired,
        };
        matches!(strategy, Strategy::RollingUpdate { .. })
            && none_may_go
            && self.replaces_old_pods()
    }

    /// Each revision that is to be replaced and has pods, with its template.
    pub(super) fn old_revisions(self) -> impl Iterator<Item = (&'a RevisionSummary, &'a Template)> {
        let revisions = self.subject.rollout.revisions.iter();
        let old = revisions.filter(move |it| self.kept.is_none_or(|kept| kept.uid != it.uid));
        old.filter(|it| it.pods.active() > 0)
            .filter_map(move |it| Some((it, &*self.subject.model.revision(it.uid)?.template)))
    }
}

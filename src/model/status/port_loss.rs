//! Whether a Service port has lost its endpoints for good, or is about to, and to which change.
//! `causes/unserved.rs` says so.

use std::cmp::Reverse;
use std::rc::Rc;
use std::time::Duration;

use super::rollout::Rollout;
use super::services::{LostBy, PortLoss};
use crate::model::objects::backend::{Backend, ContainerPort, Endpoints};
use crate::model::objects::revision::Revision;
use crate::model::objects::service::{Mismatch, Service, ServiceEdit, ServicePort};
use crate::model::objects::template::HASH_LABEL;
use crate::model::objects::time::{Clock, Time};
use crate::model::objects::workload::Workload;
use crate::model::store::Store;
use crate::model::store::service_table::CountedService;

/// A port that has been dead for longer, with releases since, is taken to be unused.
const RECENT: Duration = Duration::from_secs(24 * 3_600);
/// The writes of one apply are at most this far apart.
const ONE_APPLY: Duration = Duration::from_secs(5);

/// One port of one Service, beside one workload.
#[derive(Clone, Copy)]
pub struct PortQuestion<'a> {
    pub workload: &'a Workload,
    pub rollout: &'a Rollout,
    pub store: &'a Store,
    pub clock: &'a Clock,
    pub counted: &'a CountedService,
    pub port: &'a ServicePort,
    /// Of any pods.
    pub all: Endpoints,
    /// The Service as it was when we last saw the workload serve the port.
    pub last_served: Option<&'a Service>,
}

impl<'a> PortQuestion<'a> {
    fn service(&self) -> &'a Service {
        &self.counted.service
    }

    fn sends_to(&self, backend: &Backend) -> bool {
        self.service().sends_to(backend, self.port)
    }

    /// Of the workload's pods.
    pub fn backends(&self) -> impl Iterator<Item = &'a (Rc<Backend>, Endpoints)> {
        let revisions = self.rollout.revisions.iter();
        revisions.flat_map(|revision| self.store.pods.backends_of(revision.uid))
    }

    pub fn own(&self) -> Endpoints {
        let mut own = Endpoints::default();
        for (_, pods) in self.backends().filter(|(it, _)| self.sends_to(it)) {
            own += *pods;
        }
        own
    }

    fn current(&self) -> Option<&'a Revision> {
        self.store.revision(self.rollout.current()?.uid)
    }

    fn new_pods(&self) -> impl Iterator<Item = &'a Backend> {
        let current = self.rollout.current().into_iter();
        let backends = current.flat_map(|it| self.store.pods.backends_of(it.uid));
        backends.map(|(backend, _)| &**backend)
    }

    /// Newest first.
    fn earlier_revisions(&self) -> Vec<&'a Revision> {
        let current = self.rollout.current().map(|current| current.uid);
        let revisions = self.store.revisions_of(self.workload.uid);
        let mut earlier = Vec::from_iter(revisions.filter(|it| Some(it.uid) != current));
        earlier.sort_by_key(|revision| Reverse(revision.number));
        earlier
    }

    /// By its template, and the hash that its name ends with.
    fn mismatches_of(&self, revision: &Revision) -> Vec<Mismatch> {
        let mut mismatches = self
            .service()
            .mismatches(&revision.template.backend, self.port);
        mismatches.retain(|mismatch| match mismatch {
            Mismatch::Label { key, selected } if key == HASH_LABEL => {
                !revision.name.ends_with(selected.as_str())
            }
            _ => true,
        });
        mismatches
    }

    fn has_pods_behind_it(&self, revision: &Revision) -> bool {
        let mut backends = self.store.pods.backends_of(revision.uid).iter();
        backends.any(|(backend, _)| self.sends_to(backend))
    }

    fn sends_to_revision(&self, revision: &Revision) -> bool {
        self.mismatches_of(revision).is_empty() || self.has_pods_behind_it(revision)
    }

    /// Whether the port sends to the pods that the workload makes now.
    pub fn will_be_sent_to(&self) -> bool {
        self.sends_to(&self.workload.template.backend)
            || self.new_pods().any(|backend| self.sends_to(backend))
            || self.current().is_some_and(|it| self.sends_to_revision(it))
    }

    pub fn can_harm_users(&self) -> bool {
        let workload = self.workload;
        let is_meant_to_serve = workload.desired > 0 && workload.job().is_none();
        is_meant_to_serve && !workload.deleting && !self.service().is_headless
    }

    /// For someone who arrives while it has no endpoint. A first deploy is no gap.
    pub fn seems_to_have_been_served(&self) -> bool {
        let Self {
            workload,
            rollout,
            store,
            ..
        } = *self;
        let revisions = rollout.revisions.iter();
        let mut unsettled = revisions.flat_map(|revision| store.pods.unsettled(revision.uid));
        if unsettled.any(|pod| pod.has_been_ready && self.sends_to(&pod.backend)) {
            return true;
        }
        let released = rollout.last_update.filter(|_| rollout.is_rolling(workload));
        let (Some(released), true) = (released, self.will_be_sent_to()) else {
            return false;
        };
        // A floor would have kept some old pods, so there were none.
        if rollout.floor > 0 && !rollout.has_old_pods() && rollout.pods.terminating == 0 {
            return false;
        }
        let service = self.service();
        let is_all_down = self.counted.ports.iter().all(|port| port.serving == 0);
        let earlier = self.earlier_revisions();
        let predates_the_release = service.created < released
            || service.edited.is_some()
            || earlier.iter().any(|it| service.created <= it.created);
        (is_all_down && predates_the_release) || earlier.iter().any(|it| self.sends_to_revision(it))
    }

    pub fn loss(&self) -> Option<PortLoss> {
        if !self.can_harm_users() {
            return None;
        } else if self.will_be_sent_to() {
            return self.loss_while_held_back();
        }
        let own = self.own();
        if self.all.serving > own.serving && self.all.serving > own.serving + self.others_leaving()
        {
            return None;
        }
        let mismatches = self.new_mismatches();
        if let Some(before) = self.last_served
            && self.has_moved_since(before)
        {
            return Some(self.lost(mismatches.first()?, LostBy::ServiceEdit, true));
        }
        let is_witnessed = self.last_served.is_some() || own != Endpoints::default();
        if !is_witnessed && self.is_someone_elses() {
            return None;
        }
        match self.loss_by_a_release(&mismatches, is_witnessed) {
            // Labels that an operator sets come and go, as in a failover.
            None if !is_witnessed && !self.has_only_its_labels() => {
                self.loss_before_we_looked(&mismatches)
            }
            loss => loss,
        }
    }

    /// The Service has moved on to a template of which no pod is coming.
    fn loss_while_held_back(&self) -> Option<PortLoss> {
        let workload = self.workload;
        let is_held = workload.paused || workload.updates_on_delete() || workload.to_update() == 0;
        if !is_held || self.all != Endpoints::default() {
            return None;
        }
        let (old, _) = self.backends().find(|(_, pods)| pods.serving > 0)?;
        let mismatches = self.service().mismatches(old, self.port);
        let by = match self.last_served {
            Some(before) if self.has_moved_since(before) => LostBy::ServiceEdit,
            None if self.recent_edit().is_some() && self.leaves_out(old) => LostBy::Unknown,
            _ => return None,
        };
        Some(self.lost(mismatches.first()?, by, true))
    }

    /// Of the pods that the workload makes now.
    fn new_mismatches(&self) -> Vec<Mismatch> {
        let (service, template) = (self.service(), &self.workload.template.backend);
        let mut mismatches = match (self.new_pods().next(), self.current()) {
            (Some(pod), _) => service.mismatches(pod, self.port),
            (None, Some(current)) => self.mismatches_of(current),
            // Its template can be another workload's.
            (None, None) if self.has_an_add_on_controller() => Vec::new(),
            (None, None) => service.mismatches(template, self.port),
        };
        // Such a controller moves labels of its own, and the selectors with them.
        if self.has_an_add_on_controller() {
            mismatches.retain(|mismatch| match mismatch {
                Mismatch::Label { key, .. } => template.label(key).is_some(),
                Mismatch::PortName(_) => true,
            });
        }
        mismatches
    }

    fn has_an_add_on_controller(&self) -> bool {
        self.workload.kind.resource().is_add_on()
    }

    fn has_moved_since(&self, before: &Service) -> bool {
        before.selector != self.service().selector || !before.ports.contains(self.port)
    }

    fn other_workloads(&self) -> impl Iterator<Item = &'a Workload> {
        let own = self.workload;
        let all = self.store.workloads();
        all.filter(move |it| it.namespace == own.namespace && it.uid != own.uid)
    }

    /// The serving pods of other workloads whose templates have left the port too.
    fn others_leaving(&self) -> u32 {
        let others = self.other_workloads();
        let left = others.filter(|it| !it.paused && !self.sends_to(&it.template.backend));
        let revisions = left.flat_map(|it| self.store.revisions_of(it.uid));
        let old = revisions.filter(|it| self.sends_to(&it.template.backend));
        let backends = old.flat_map(|it| self.store.pods.backends_of(it.uid));
        let behind_it = backends.filter(|(backend, _)| self.sends_to(backend));
        behind_it.map(|(_, pods)| pods.serving).sum()
    }

    /// Another workload has the port, though it has no ready pod.
    fn is_someone_elses(&self) -> bool {
        let was_switched_away = self.recent_edit().is_some()
            && !self.service().selects(&self.workload.template.backend);
        let takes_it = |it: &Workload| {
            self.sends_to(&it.template.backend) && (it.desired > 0 || !was_switched_away)
        };
        self.all.active > self.others_leaving() || self.other_workloads().any(takes_it)
    }

    /// It selects these pods, but the port was another workload's until a release.
    fn has_only_its_labels(&self) -> bool {
        let others = self.other_workloads();
        let mut revisions = others.flat_map(|it| self.store.revisions_of(it.uid));
        self.service().selects(&self.workload.template.backend)
            && revisions.any(|it| self.sends_to(&it.template.backend))
    }

    /// The first of these mismatches that the revision did not have.
    fn new_since<'b>(&self, revision: &Revision, now: &'b [Mismatch]) -> Option<&'b Mismatch> {
        let then = self.mismatches_of(revision);
        now.iter().find(|mismatch| !then.contains(mismatch))
    }

    fn loss_by_a_release(&self, mismatches: &[Mismatch], is_witnessed: bool) -> Option<PortLoss> {
        let earlier = self.earlier_revisions();
        let lost_since = |revision: &Revision| {
            let was_behind_it = is_witnessed || self.sends_to_revision(revision);
            self.new_since(revision, mismatches)
                .filter(|_| was_behind_it)
        };
        // A webhook's port is in no template, so only the pods can show that it is gone.
        let injected = || {
            let port = mismatches
                .iter()
                .find(|it| matches!(it, Mismatch::PortName(_)))?;
            let place = earlier.iter().position(|it| self.has_pods_behind_it(it));
            let is_shown = is_witnessed && self.new_pods().next().is_some() && !earlier.is_empty();
            is_shown.then_some((place.unwrap_or(0), port))
        };
        let mut each = earlier.iter().enumerate();
        let (place, mismatch) = each
            .find_map(|(place, it)| Some((place, lost_since(it)?)))
            .or_else(injected)?;
        let replaced = place.checked_sub(1).map(|next| earlier[next].created);
        let is_recent = is_witnessed || replaced.is_none_or(|at| self.is_recent(at));
        let service = self.service();
        let follows_the_release = match service.edited {
            Some(edit) if !edit.may_be_of_labels => edit.at,
            _ => service.created,
        } > self.template_written() + ONE_APPLY;
        if !is_witnessed && follows_the_release {
            return self.loss_before_we_looked(mismatches);
        } else if self.never_took_over(earlier[place]) {
            return Some(self.lost(mismatch, LostBy::Unknown, is_recent));
        }
        let by = LostBy::Release {
            from: earlier[place].number,
        };
        Some(self.lost(mismatch, by, is_recent))
    }

    /// The Service as it was is gone, so only its times and its names can tell.
    fn loss_before_we_looked(&self, mismatches: &[Mismatch]) -> Option<PortLoss> {
        // Until a pod exists, a webhook may yet add what is missing.
        let pod = self.new_pods().next()?;
        let mismatch = mismatches.first()?;
        let is_recent = match mismatch {
            Mismatch::PortName(_) => self.port_name_broke_recently(pod),
            Mismatch::Label { key, .. } if self.selector_broke_recently(pod, key) => true,
            Mismatch::Label { .. } => return None,
        };
        Some(self.lost(mismatch, LostBy::Unknown, is_recent))
    }

    fn port_name_broke_recently(&self, pod: &Backend) -> bool {
        let service = self.service();
        let is_its_own = service.seems_meant_for(self.workload);
        match self.recent_edit() {
            Some(edit) => (is_its_own || !edit.may_be_of_labels) && self.leaves_out(pod),
            None => is_its_own && self.is_all_dead() && self.is_recent(service.created),
        }
    }

    fn selector_broke_recently(&self, pod: &Backend, key: &str) -> bool {
        let (service, workload) = (self.service(), self.workload);
        let its_own = self.backends().filter(|(it, _)| service.selects(it));
        let its_own: u32 = its_own.map(|(_, pods)| pods.active).sum();
        if self.counted.selected.active > its_own || self.rollout.pods.ready == 0 {
            return false;
        }
        // An operator may yet give the label to a pod of its database.
        let contradicts = workload.kind.is_deployment() || pod.label(key).is_some();
        // With no history, nothing shows what the last release took away.
        let may_be_released_away =
            self.earlier_revisions().is_empty() && self.is_recent(self.template_written());
        let is_new = self.is_recent(service.created) || may_be_released_away;
        self.recent_edit().is_some()
            || (service.name == workload.name && contradicts && is_new && self.is_all_dead())
    }

    /// Otherwise an edit may have been of another port, beside one that never had a target.
    fn leaves_out(&self, pod: &Backend) -> bool {
        let ports = &self.service().ports;
        let is_unreached = |port: &ContainerPort| ports.iter().all(|it| !it.targets(port));
        self.is_all_dead() || pod.ports().any(is_unreached)
    }

    /// Whether an undo has left it before it replaced the pods that still run.
    fn never_took_over(&self, revision: &Revision) -> bool {
        let Some(current) = self.current().filter(|it| !revision.is_older_than(it)) else {
            return false;
        };
        let mut pods = self.store.pods_of_revision(current.uid);
        pods.any(|pod| pod.ready && pod.is_active() && pod.created <= revision.created)
    }

    fn is_all_dead(&self) -> bool {
        self.counted.ports.iter().all(|port| port.active == 0)
    }

    fn recent_edit(&self) -> Option<ServiceEdit> {
        self.service().edited.filter(|edit| self.is_recent(edit.at))
    }

    fn is_recent(&self, moment: Time) -> bool {
        !self.clock.is_past(moment + RECENT)
    }

    fn template_written(&self) -> Time {
        let released = self.workload.template_written.or(self.rollout.last_update);
        released.unwrap_or(self.workload.created)
    }

    fn lost(&self, mismatch: &Mismatch, by: LostBy, is_recent: bool) -> PortLoss {
        PortLoss {
            mismatch: mismatch.clone(),
            by,
            is_recent,
            since: self.template_written().max(self.service().written()),
        }
    }
}

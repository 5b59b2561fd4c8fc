//! The model: the store, with each workload's assessment kept current.

use foldhash::{HashMap, HashSet};
use std::collections::VecDeque;
use std::ops::Deref;
use std::time::Duration;

use super::assess;
use super::bad_nodes::{BadNode, bad_nodes};
use super::pod_times::PodTimer;
use super::rollout::Rollout;
use super::stop::Stop;
use super::stops::{HOOK_FAILED, Stops};
use super::timeline::{Timeline, TimelineEvent};
use crate::causes::{Cause, Remedy};
use crate::model::PacerPause;
use crate::model::kinds::kind::Resource;
use crate::model::objects::pod::Pod;
use crate::model::objects::reading::{ObjectName, Reading};
use crate::model::objects::scope::Scope;
use crate::model::objects::text::Text;
use crate::model::objects::time::Time;
use crate::model::objects::uid::Uid;
use crate::model::objects::workload::{Workload, WorkloadStatus};
use crate::model::store::Store;
use crate::model::store::event::{Event, Object};
use crate::model::store::link::Health;

/// Verdicts that depend on the time, such as overdue, are checked this often.
const REASSESS_EVERY: Duration = Duration::from_millis(500);
const DEPARTED_JOBS_LIMIT: usize = 256;

#[derive(Debug, Default)]
pub struct Model {
    store: Store,
    rollouts: HashMap<Uid, Rollout>,
    timelines: HashMap<Uid, Timeline>,
    /// A Job can finish and be cleaned up between two assessments.
    departed_jobs: VecDeque<(Uid, WorkloadStatus)>,
    bad_nodes: Vec<BadNode>,
    /// Absent while the view is not live.
    pub(super) timer: Option<PodTimer>,
    reassessed: Time,
    changes: u64,
}

/// Anyone may read the store. Only events change it.
impl Deref for Model {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

impl Model {
    /// Call [`Self::settle`] after a batch of events, before reading.
    pub fn apply(&mut self, event: Event, now: Time) {
        self.changes += 1;
        match &event {
            Event::Applied(_, Object::Node(node)) if self.store.nodes.has_just(node) => {
                self.changes -= 1
            }
            Event::Applied(_, Object::Workload(workload) | Object::Standalone { workload, .. }) => {
                self.note_edits(workload, now)
            }
            Event::Applied(_, Object::Pod(pod, _)) => self.note_cost_edit(pod, now),
            Event::Applied(_, Object::ClusterEvent(event)) if event.reason == HOOK_FAILED => {
                let stops = self
                    .timelines
                    .values_mut()
                    .filter_map(|it| it.stops.as_mut());
                stops.for_each(|stops| stops.note_failed_hook(event.about));
            }
            Event::Deleted(Resource::Of(_), uid) => self.note_departure(*uid),
            _ => {}
        }
        if let Some(timer) = &mut self.timer
            && let Some((workload, timed)) = timer.note(&event, &self.store, now)
            && let Some(timeline) = self.timelines.get_mut(&workload)
        {
            timeline.pod_times.add(timed, now);
        }
        self.store.apply(event, now);
    }

    /// `None` forgets it, once nothing keeps it fresh.
    pub fn set_reading(&mut self, name: ObjectName, reading: Option<Reading>) {
        self.changes += 1;
        match reading {
            Some(reading) => self.store.readings.insert(name, reading),
            None => self.store.readings.remove(&name),
        };
    }

    fn note_departure(&mut self, uid: Uid) {
        if let Some(job) = self
            .store
            .workload(uid)
            .filter(|workload| workload.is_finished_job())
        {
            self.departed_jobs.push_front((uid, job.status.clone()));
            self.departed_jobs.truncate(DEPARTED_JOBS_LIMIT);
        }
    }

    /// The last status of a Job that had finished when it was deleted.
    pub fn departed_job(&self, uid: Uid) -> Option<&WorkloadStatus> {
        let departed = self.departed_jobs.iter().find(|(job, _)| *job == uid);
        departed.map(|(_, status)| status)
    }

    fn note_edits(&mut self, workload: &Workload, now: Time) {
        if let Some(before) = self.store.workload(workload.uid) {
            let timeline = self.timelines.entry(workload.uid).or_default();
            timeline.note_edits(before, workload, now);
        }
    }

    fn note_cost_edit(&mut self, pod: &Pod, now: Time) {
        if let Some(before) = self.store.pod(pod.uid)
            && before.cost_text() != pod.cost_text()
            && let Some(revision) = self.store.revision(pod.owner)
            && let Some(timeline) = self.timelines.get_mut(&revision.owner)
        {
            timeline.cost_edited = Some(now);
        }
    }

    /// Reassesses the workloads that events or the passing of time have touched, and returns them.
    pub fn settle(&mut self, now: Time) -> HashSet<Uid> {
        let mut due = self.store.take_touched();
        // A quota changes with every pod in its namespace, and matters only to those it has
        // refused.
        if self.store.quotas.take_changed() {
            let refused = self
                .rollouts
                .values()
                .filter(|rollout| rollout.is_short_of_pods());
            due.extend(refused.map(|rollout| rollout.uid));
        }
        let services = self.store.services.take_changed();
        if !services.is_empty() {
            let sharing = self.rollouts.values().filter(|rollout| {
                let mut ports = rollout.ports_that_need_others();
                ports.any(|status| services.contains(&status.service.uid))
            });
            due.extend(sharing.map(|rollout| rollout.uid));
        }
        let clock_went_back = now < self.reassessed;
        if clock_went_back || now.since(self.reassessed) >= REASSESS_EVERY {
            self.reassessed = now;
            for rollout in self.rollouts.values() {
                let has_expired = rollout.holds_until.is_some_and(|until| now > until);
                if has_expired || (clock_went_back && !rollout.causes.is_empty()) {
                    due.insert(rollout.uid);
                }
            }
            self.store.forget_deleted_revisions(now);
        }
        let health = self.health();
        self.timer = (health == Health::Live).then(|| self.timer.take().unwrap_or_default());
        let mut suspects_changed = false;
        for &uid in &due {
            self.changes += 1;
            suspects_changed |= self
                .rollouts
                .get(&uid)
                .is_some_and(Rollout::suspects_a_node);
            let Some(workload) = self.store.workload(uid) else {
                self.rollouts.remove(&uid);
                self.timelines.remove(&uid);
                continue;
            };
            let before = self.rollouts.remove(&uid).map(|rollout| rollout.services);
            let mut rollout =
                assess::assess(workload, &before.unwrap_or_default(), &self.store, now);
            rollout.revisions.shrink_to_fit();
            let timeline = self.timelines.entry(uid).or_default();
            timeline.record(workload, &rollout, &health, now);
            suspects_changed |= rollout.suspects_a_node();
            self.rollouts.insert(uid, rollout);
        }
        if suspects_changed {
            self.bad_nodes = bad_nodes(self.rollouts.values(), &self.store);
        }
        self.note_stops(now);
        due
    }

    fn note_stops(&mut self, now: Time) {
        for (workload, pod) in self.store.take_ended_pods() {
            if let Some(rollout) = self.rollouts.get(&workload)
                && let Some(stop) = Stop::of(&pod, &rollout.services, now)
                && let Some(timeline) = self.timelines.get_mut(&workload)
            {
                let stops = timeline.stops.get_or_insert_default();
                stops.add(stop);
                if self
                    .store
                    .events_about(pod.uid)
                    .any(|it| it.reason == HOOK_FAILED)
                {
                    stops.note_failed_hook(pod.uid);
                }
            }
        }
    }

    /// `None` until one of its pods has stopped.
    pub fn stops(&self, workload: Uid) -> Option<&Stops> {
        self.timeline(workload)?.stops.as_deref()
    }

    /// The next [`Self::settle`] checks the verdicts that depend on the time, however soon it is.
    pub fn doubt_the_clock(&mut self) {
        self.reassessed = Time::default();
    }

    /// Puts a write that a recording tells of in the timeline of the workload that it was for.
    pub fn note_write(&mut self, object: Uid, what: Text, now: Time) {
        let store = &self.store;
        let group = store.pod(object).map_or(object, |pod| pod.owner);
        let is_it = |workload: &&Workload| {
            workload.uid == object
                || store
                    .autoscaler_of(workload)
                    .is_some_and(|it| it.uid == object)
        };
        let workload = store.claimants(group).next();
        if let Some(uid) = workload.or_else(|| Some(store.workloads().find(is_it)?.uid)) {
            self.timelines
                .entry(uid)
                .or_default()
                .note(now, TimelineEvent::Written(what));
        }
    }

    /// Grows with every event and reassessment. While it stands still, readers
    /// can keep what they derive.
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// By namespace and name.
    pub fn rollouts(&self) -> impl Iterator<Item = (&Workload, &Rollout)> {
        self.workload_uids().filter_map(|uid| self.rollout(uid))
    }

    /// Those that the scope does not fold away.
    pub fn shown<'a>(
        &'a self,
        scope: &'a Scope,
    ) -> impl Iterator<Item = (&'a Workload, &'a Rollout)> {
        self.rollouts()
            .filter(|(workload, _)| !scope.folds(workload))
    }

    pub fn rollout(&self, uid: Uid) -> Option<(&Workload, &Rollout)> {
        Some((self.workload(uid)?, self.rollouts.get(&uid)?))
    }

    /// The workload in whose rows this pod appears.
    pub fn rollout_of(&self, pod: &Pod) -> Option<(&Workload, &Rollout)> {
        self.rollout_of_group(pod.owner)
    }

    pub(super) fn rollout_of_group(&self, group: Uid) -> Option<(&Workload, &Rollout)> {
        let mut claimants = self.claimants(group).filter_map(|uid| self.rollout(uid));
        claimants.find(|(_, rollout)| rollout.revision(group).is_some())
    }

    /// The worst first.
    pub fn bad_nodes(&self) -> &[BadNode] {
        &self.bad_nodes
    }

    /// The cause's own, unless its pods are on a node where other workloads fail too.
    pub fn remedy_for(&self, cause: &Cause) -> Option<Remedy> {
        let is_bad = |node: &Text| self.bad_nodes.iter().any(|bad| bad.name == *node);
        match cause.suspect_nodes.iter().find(|(node, _)| is_bad(node)) {
            Some((node, _)) => Some(Remedy::LeaveNode(node.clone())),
            None => cause.remedy.clone(),
        }
    }

    pub fn timeline(&self, workload: Uid) -> Option<&Timeline> {
        self.timelines.get(&workload)
    }

    /// A pacer elsewhere shows itself only by its pauses.
    pub fn shows_a_pacer(&self, workload: Uid, now: Time) -> bool {
        let timeline = self.timeline(workload);
        timeline.is_some_and(|timeline| {
            let between_pauses = timeline.pod_times.starts.typical().unwrap_or_default();
            let lasts = between_pauses + PacerPause::LEFT_AFTER;
            timeline.last_paced.is_some_and(|at| now < at + lasts)
        })
    }
}

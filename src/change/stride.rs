//! The pacer's rule: what can be done now, ahead of the emulated policy's hold and within its
//! promise. See docs/replacement-policy.md.

use super::pace_fields::PaceFields;
use super::subject::Subject;
use crate::model::{
    Cause, CauseId, Class, Headroom, Pod, Revision, RevisionSummary, StepSize, Uid,
};
use std::time::Duration;

/// The surge is opened again this long before the controller would take a pod by itself.
const HALF_STEP_MARGIN: Duration = Duration::from_secs(2);

/// Creation times are in whole seconds.
const ONE_STEPS_SPREAD: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PacerMode {
    Plain,
    /// Also keeps a surge of one to one, by half steps.
    Exact,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stride {
    /// Lowers an old ReplicaSet. The controller makes the replacements.
    Retire {
        revision: Uid,
        pods: u32,
    },
    /// Into the half step, in which a pod can retire without a replacement.
    CloseSurge,
    OpenSurge,
    Nudge,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standstill {
    NotLive,
    NotEmulated,
    /// The pacing is not as the switch left it.
    Edited,
    /// One that is not ours.
    HalfStep,
    Paused,
    NoOldPods,
    Failing,
    /// It has yet to act on something, or we have yet to see that it has.
    Controller,
    NewPods,
    /// So many terminating pods take it up.
    Room(u32),
    Quota,
}

impl Standstill {
    /// As opposed to the waits of any rollout.
    pub fn is_unusual(self) -> bool {
        !matches!(
            self,
            Self::NoOldPods | Self::Controller | Self::NewPods | Self::Room(_) | Self::Quota
        )
    }
}

/// A settled rollout, in pods.
#[derive(Clone, Copy, Debug)]
struct Figures {
    /// Old pods that can go without breaking the floor.
    spare: u32,
    /// What the controller has yet to create.
    backfill: u32,
    /// So many can go before it creates any.
    slack: u32,
    /// Under the budget, with terminating pods counted.
    room: u32,
}

impl Figures {
    fn to_retire(self) -> u32 {
        if self.backfill <= self.room {
            self.spare
        } else {
            self.spare.min(self.slack.saturating_add(self.room))
        }
    }
}

pub fn next_stride(subject: Subject, mode: PacerMode) -> Result<Stride, Standstill> {
    let fields = PaceFields::of(subject.workload);
    match (fields.is_at_a_half_step(), mode) {
        _ if !subject.world().is_live() => Err(Standstill::NotLive),
        (false, _) => from_a_whole_step(subject, mode),
        (true, PacerMode::Plain) => Err(Standstill::HalfStep),
        (true, PacerMode::Exact) => from_a_half_step(subject),
    }
}

fn from_a_whole_step(subject: Subject, mode: PacerMode) -> Result<Stride, Standstill> {
    let terms = Terms::of(subject, mode)?;
    expect_no_trouble(subject)?;
    let is_backing_off = subject
        .rollout
        .causes
        .iter()
        .any(|cause| cause.id == CauseId::Backoff);
    if is_backing_off {
        return Ok(Stride::Nudge);
    }
    let (revision, figures) = terms.survey(subject)?;
    match (figures.to_retire(), subject.rollout.pods.terminating) {
        (pods @ 1.., _) => Ok(Stride::Retire { revision, pods }),
        _ if figures.spare == 0 => Err(Standstill::NewPods),
        _ if terms.takes_half_steps && !hold_is_running_out(subject) => Ok(Stride::CloseSurge),
        (_, 0) => Err(Standstill::Controller),
        (_, terminating) => Err(Standstill::Room(terminating)),
    }
}

/// It is left at the first sign of anything unusual.
fn from_a_half_step(subject: Subject) -> Result<Stride, Standstill> {
    let surveyed = Terms::of(subject, PacerMode::Exact).and_then(|terms| terms.survey(subject));
    match surveyed {
        _ if hold_is_running_out(subject) => Ok(Stride::OpenSurge),
        Err(Standstill::Controller) => Err(Standstill::Controller),
        Ok((revision, figures)) if figures.slack > 0 && figures.spare > 0 => {
            Ok(Stride::Retire { revision, pods: 1 })
        }
        Ok((
            _,
            Figures {
                slack: 0,
                room: 0,
                backfill: 1..,
                ..
            },
        )) => Err(Standstill::Room(subject.rollout.pods.terminating)),
        Ok(_) | Err(_) => Ok(Stride::OpenSurge),
    }
}

/// Once every new pod counts as available, a closed surge lets the controller go under the floor.
fn hold_is_running_out(subject: Subject) -> bool {
    let hold = Duration::from_secs(subject.workload.pacing.min_ready_seconds.into());
    let new = subject
        .rollout
        .current()
        .into_iter()
        .flat_map(|current| pods_of(subject, current));
    let youngest = new
        .filter(|pod| pod.ready)
        .filter_map(|pod| pod.ready_changed)
        .max();
    youngest.is_none_or(|ready| subject.now.since(ready) + HALF_STEP_MARGIN >= hold)
}

fn pods_of<'a>(
    subject: Subject<'a>,
    revision: &RevisionSummary,
) -> impl Iterator<Item = &'a Pod> + use<'a> {
    subject
        .model
        .pods_of_revision(revision.uid)
        .filter(|pod| pod.is_active())
}

/// What the switch promised.
struct Terms {
    budget: u32,
    floor: u32,
    takes_half_steps: bool,
}

impl Terms {
    fn of(subject: Subject, mode: PacerMode) -> Result<Self, Standstill> {
        let Subject {
            workload, rollout, ..
        } = subject;
        let (Some((_, applied)), true) =
            (workload.saved_pacing.read(), rollout.policy.is_emulated())
        else {
            return Err(Standstill::NotEmulated);
        };
        if PaceFields::of(workload).mended().pacing != applied {
            return Err(Standstill::Edited);
        } else if workload.paused {
            return Err(Standstill::Paused);
        } else if !workload.is_observed() || workload.deleting {
            return Err(Standstill::Controller);
        }
        let (replicas, step) = (workload.desired, applied.strategy.step(workload.desired));
        let promised = replicas
            .saturating_add(step.surge)
            .saturating_add(step.width());
        let takes_half_steps = mode == PacerMode::Exact
            && step == StepSize::SURGE_OF_ONE
            && rollout.budget == replicas + 1;
        Ok(Self {
            budget: if takes_half_steps {
                rollout.budget
            } else {
                rollout.budget.max(promised)
            },
            floor: replicas - step.unavailable,
            takes_half_steps,
        })
    }

    /// The old ReplicaSet to take from, and the figures.
    fn survey(&self, subject: Subject) -> Result<(Uid, Figures), Standstill> {
        let Subject {
            workload,
            rollout,
            model,
            now,
            ..
        } = subject;
        let (new, old) = settled_revisions(subject)?;
        let min_ready = workload.own_min_ready_seconds();
        let serves = |pod: &&Pod| {
            pod.available_from(min_ready)
                .is_some_and(|from| from <= now)
        };
        let serving = |revision| pods_of(subject, revision).filter(serves).count() as u32;
        // Until one new pod works, there is nothing to be said for going faster.
        let new_serving = serving(new);
        if new_serving == 0 {
            return Err(Standstill::NewPods);
        }
        let old_wanted = rollout.wanted() - new.desired;
        let above_the_floor =
            |pods: u32| pods.saturating_add(new_serving).saturating_sub(self.floor);
        // A ReplicaSet sheds the pods that are not ready first, and they cost nothing.
        let unready = |revision: &RevisionSummary| revision.desired - revision.pods.ready;
        let (target, spare) = match old.iter().find(|revision| unready(revision) > 0) {
            Some(target) => (target, unready(target).min(above_the_floor(old_wanted))),
            None => {
                let old_serving = old.iter().map(|revision| serving(revision)).sum();
                let oldest = old.first().ok_or(Standstill::NoOldPods)?;
                (oldest, oldest.desired.min(above_the_floor(old_serving)))
            }
        };

        let refused = new.desired - new.pods.active();
        let mut room = self
            .budget
            .saturating_sub(rollout.pods.footprint().saturating_add(refused));
        // With nothing to wait for, a full quota can only refuse a replacement for a while.
        if let Some(headroom) = Headroom::as_last_refused(workload, model)
            && (rollout.pods.terminating > 0 || headroom.pods > 0)
        {
            room = room.min(headroom.capacity(0));
        }
        let ceiling = workload
            .desired
            .saturating_add(workload.pacing.strategy.step(workload.desired).surge);
        let figures = Figures {
            spare,
            backfill: workload.desired.saturating_sub(new.desired),
            slack: rollout.wanted().saturating_sub(ceiling),
            room,
        };
        Ok((target.uid, figures))
    }
}

fn is_of_the_quota(cause: &Cause) -> bool {
    matches!(cause.id, CauseId::Quota | CauseId::Backoff)
}

fn expect_no_trouble(subject: Subject) -> Result<(), Standstill> {
    let rollout = subject.rollout;
    // A missed deadline stays on record until a step is taken.
    let is_in_the_way = |cause: &Cause| {
        cause.holds_up() && !is_of_the_quota(cause) && cause.id != CauseId::Deadline
    };
    let is_failing =
        |pod: &Pod| rollout.class_of(pod) == Class::Failing || (pod.has_been_ready && !pod.ready);
    let mut new = rollout
        .current()
        .into_iter()
        .flat_map(|new| pods_of(subject, new));
    if rollout.causes.iter().any(is_in_the_way)
        || rollout.unfamiliar.is_some()
        || new.any(is_failing)
    {
        return Err(Standstill::Failing);
    }
    Ok(())
}

/// A pod that is not ready, although one of a later step is.
fn has_a_straggler(subject: Subject, new: &RevisionSummary) -> bool {
    let created = |is_ready: bool| {
        let pods = pods_of(subject, new).filter(move |pod| pod.ready == is_ready);
        pods.map(|pod| pod.created)
    };
    let pair = created(false).min().zip(created(true).max());
    pair.is_some_and(|(unready, ready)| ready.since(unready) > ONE_STEPS_SPREAD)
}

/// The new one, and the old ones that want pods, oldest first as the controller takes them.
fn settled_revisions(
    subject: Subject<'_>,
) -> Result<(&RevisionSummary, Vec<&RevisionSummary>), Standstill> {
    let Subject {
        workload,
        rollout,
        model,
        ..
    } = subject;
    expect_no_trouble(subject)?;
    if !rollout.has_old_pods() {
        return Err(Standstill::NoOldPods);
    }
    let new = rollout.current().ok_or(Standstill::Controller)?;
    if has_a_straggler(subject, new) {
        return Err(Standstill::NewPods);
    }
    let is_refused = rollout.causes.iter().any(is_of_the_quota);
    if is_refused && rollout.pods.terminating > 0 {
        return Err(Standstill::Quota);
    }

    let mut sets: Vec<(&RevisionSummary, &Revision)> = Vec::new();
    for summary in rollout
        .revisions
        .iter()
        .filter(|it| it.current || it.desired > 0 || it.pods.active() > 0)
    {
        let set = model.revision(summary.uid).ok_or(Standstill::Controller)?;
        let active = summary.pods.active();
        let has_its_pods =
            active == set.desired || (summary.current && is_refused && active < set.desired);
        // Its controller must know which pods are not ready, or it could shed others.
        let knows_them = summary.current || set.ready == summary.pods.ready;
        let is_sized = set.desired == 0 || set.sized_for == Some(workload.desired);
        if !has_its_pods || !knows_them || !is_sized || summary.desired != set.desired {
            return Err(Standstill::Controller);
        }
        sets.push((summary, set));
    }
    let (replicas, step) = (
        workload.desired,
        workload.pacing.strategy.step(workload.desired),
    );
    let available = model.revision(new.uid).map_or(0, |set| set.available);
    let would_grow =
        new.desired < replicas && rollout.wanted() < replicas.saturating_add(step.surge);
    let would_shrink =
        (rollout.wanted() - new.desired).saturating_add(available) > replicas - step.unavailable;
    if would_grow || would_shrink || new.desired > replicas {
        return Err(Standstill::Controller);
    }
    sets.sort_by_key(|(_, set)| (set.created, &set.name));
    let old = sets.into_iter().map(|(summary, _)| summary);
    Ok((new, old.filter(|summary| !summary.current).collect()))
}

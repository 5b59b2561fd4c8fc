//! Replacing pods by evicting them, and awaiting each replacement.

use std::collections::HashSet;
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use crate::actions::shared::eviction::{EvictionRefusal, Notice, end};
use crate::model::{Class, Pod, Uid, count_of, name_list};
use crate::plan::refusal::{Refusal, refuse};
use crate::plan::step::{Decision, Ending, Report, Role, Step, StepProgress, Turn};
use crate::plan::subject::Subject;

/// Long enough for a new node. The grace period comes on top.
pub const READY_TIMEOUT: Duration = Duration::from_secs(600);
/// For a disruption budget to count the last replacement.
const BUDGET_TIMEOUT: Duration = Duration::from_secs(30);

/// Of those that are still active: the ready, and the others.
pub fn by_readiness<'a>(subject: Subject<'a>, pods: &[Uid]) -> (Vec<&'a Pod>, Vec<&'a Pod>) {
    let active = pods.iter().filter_map(|uid| subject.active_pod(*uid));
    active.partition(|pod| pod.ready)
}

pub fn names(pods: &[&Pod]) -> Vec<String> {
    pods.iter().map(|pod| pod.name.to_string()).collect()
}

/// The pods that it lacks, and that nothing is known to hold up.
pub fn on_their_way(subject: Subject) -> u32 {
    let Subject {
        workload, rollout, ..
    } = subject;
    if rollout.causes.iter().any(|cause| cause.blocking) {
        return 0;
    }
    workload
        .desired
        .saturating_sub(rollout.pods.ready + rollout.pods.failing)
}

/// Whether a ready pod can be spared, once the evictions that others have announced are made.
pub fn can_spare(
    subject: Subject,
    pod: &Pod,
    keep: u32,
    notice: Notice,
    waited: Duration,
) -> Result<bool, Refusal> {
    let ahead = notice.ahead_of(subject, pod).len() as u32;
    let lack = match EvictionRefusal::of(subject, pod) {
        Some(several @ EvictionRefusal::SeveralBudgets(_)) => return refuse(several.words()),
        _ if subject.rollout.pods.ready.saturating_sub(ahead) <= keep => {
            format!("evicting {} would leave fewer than {keep} ready", pod.name)
        }
        Some(no_room) => no_room.words(),
        None => return Ok(true),
    };
    let is_passing = ahead > 0 || on_their_way(subject) > 0;
    let limit = if is_passing {
        READY_TIMEOUT
    } else {
        BUDGET_TIMEOUT
    };
    if waited > limit {
        refuse(lack)
    } else {
        Ok(false)
    }
}

/// Ends together those of these pods that serve nothing.
#[derive(Debug)]
pub struct UnreadyPods {
    pub pods: Vec<Uid>,
    /// For any that has become ready.
    pub floor: Floor,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Floor {
    Kept,
    Ignored,
}

impl Decision for UnreadyPods {
    fn role(&self) -> Role {
        Role::Prepares
    }

    fn decide(&self, subject: Subject, _: StepProgress) -> Result<Turn, Refusal> {
        let (ready, unready) = by_readiness(subject, &self.pods);
        let later = ready.iter().map(|pod| ReadyPod::step(pod, self.floor));
        let Some((first, others)) = unready.split_first() else {
            return Ok(Turn::Next(later.collect()));
        };
        let mut then = Vec::from_iter(others.iter().map(|pod| Step::Send(end(subject, pod))));
        then.extend(ReadyReplacements::of(subject, &unready));
        then.extend(later);
        Ok(Turn::Send(end(subject, first), then))
    }
}

impl Display for UnreadyPods {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "checking")
    }
}

/// Evicts it once it can be spared.
#[derive(Debug)]
pub struct ReadyPod {
    pod: Uid,
    floor: Floor,
    notice: Notice,
}

impl ReadyPod {
    pub fn step(pod: &Pod, floor: Floor) -> Step {
        Step::decide(Self {
            pod: pod.uid,
            floor,
            notice: Notice::NotGiven,
        })
    }
}

impl Decision for ReadyPod {
    fn role(&self) -> Role {
        Role::Prepares
    }

    fn decide(&self, subject: Subject, progress: StepProgress) -> Result<Turn, Refusal> {
        let Some(pod) = subject.active_pod(self.pod) else {
            return Ok(Turn::Next(Vec::new()));
        };
        let may_go = match self.floor {
            _ if !pod.ready => true,
            Floor::Kept => {
                let keep = subject.rollout.floor.max(1);
                can_spare(subject, pod, keep, self.notice, progress.waited)?
            }
            Floor::Ignored => match EvictionRefusal::of(subject, pod) {
                Some(refusal) if progress.waited > BUDGET_TIMEOUT => {
                    return refuse(refusal.words());
                }
                refusal => refusal.is_none(),
            },
        };
        if !may_go {
            return Ok(Turn::Wait);
        } else if pod.ready && self.notice.is_due(subject.now) {
            let mut steps = Notice::give(subject, pod);
            steps.push(Step::decide(Self {
                notice: Notice::Given(subject.now),
                ..*self
            }));
            return Ok(Turn::Next(steps));
        }
        Ok(Turn::Send(
            end(subject, pod),
            ReadyReplacements::of(subject, &[pod]),
        ))
    }
}

impl Display for ReadyPod {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(
            out,
            "waiting until the floor and the disruption budget can spare a pod"
        )
    }
}

#[derive(Debug)]
struct ReadyReplacements {
    evicted: Vec<Uid>,
    /// Every pod that there was before the evictions.
    known: HashSet<Uid>,
    desired: u32,
}

impl ReadyReplacements {
    fn of(subject: Subject, evicted: &[&Pod]) -> Vec<Step> {
        let known = subject.rollout.all_pods(subject.model);
        let replacements = Self {
            evicted: evicted.iter().map(|pod| pod.uid).collect(),
            known: known.map(|pod| pod.uid).collect(),
            desired: subject.workload.desired,
        };
        vec![Step::Confirm, Step::decide(replacements)]
    }
}

impl Decision for ReadyReplacements {
    fn role(&self) -> Role {
        Role::Observes
    }

    fn decide(&self, subject: Subject, progress: StepProgress) -> Result<Turn, Refusal> {
        let Subject {
            workload, rollout, ..
        } = subject;
        let new = subject
            .active_pods()
            .filter(|pod| !self.known.contains(&pod.uid));
        let (ready, unready): (Vec<&Pod>, Vec<&Pod>) = new.partition(|pod| pod.ready);
        // Someone who scales down meanwhile wants fewer of them.
        let unwanted = self.desired.saturating_sub(workload.desired) as usize;
        let failing = unready
            .iter()
            .find(|pod| rollout.class_of(pod) == Class::Failing);
        // An eviction first shows as a condition, on a pod that still counts as ready.
        let have_left = self
            .evicted
            .iter()
            .all(|pod| subject.active_pod(*pod).is_none());
        let are_replaced = ready.len() + unwanted >= self.evicted.len() || rollout.available;
        let (ending, message) = if have_left && are_replaced && ready.is_empty() {
            (Ending::Done, "no replacement is needed".into())
        } else if have_left && are_replaced {
            (
                Ending::Done,
                format!("ready in its place: {}", name_list(&names(&ready), 4)),
            )
        } else if let Some(pod) = failing {
            let cause = rollout
                .causes
                .first()
                .map(|it| format!(": {}", it.message()));
            (
                Ending::Failed,
                format!(
                    "the replacement {} is failing too{}",
                    pod.name,
                    cause.unwrap_or_default()
                ),
            )
        } else if progress.waited > READY_TIMEOUT + rollout.grace {
            (
                Ending::TimedOut,
                format!(
                    "no replacement was ready within {} minutes",
                    READY_TIMEOUT.as_secs() / 60
                ),
            )
        } else {
            return Ok(Turn::Wait);
        };
        let report = Report::new(ending, message);
        Ok(Turn::Report(report, Vec::new()))
    }
}

impl Display for ReadyReplacements {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(
            out,
            "waiting for {} to be ready",
            count_of(self.evicted.len(), "replacement")
        )
    }
}

//! Removing chosen pods: evict, see the replacement, make it cheapest, scale down.
//!
//! The replacement is the only proof that the controller has seen the eviction.
//! A cost alone has no such proof.

use clap::Args;
use std::collections::HashSet;
use std::fmt::{self, Display, Formatter};
use std::rc::Rc;
use std::time::Duration;

use super::cost::{cheapen, cost_below};
use super::scale::plan::{scale_back, scale_command};
use super::scale::result::ScaleDownResult;
use super::shared::args::{Chosen, LookedUp, WriteArgs, for_each};
use super::shared::eviction::{
    EvictionRefusal, Notice, command_to_end, end, explain_deletions, explain_notices,
};
use super::shared::form::{Fixed, Opened, Selection};
use crate::causes::{Cause, CauseId};
use crate::cli::exit::Failure;
use crate::cli::flags::WriteFlags;
use crate::model::{Ability, Pod, Time, Uid, Workload, count_of, name_list};
use crate::plan::change::{Change, Intent};
use crate::plan::impact::Impact;
use crate::plan::refusal::{ChangedMeanwhile, Refusal, refuse};
use crate::plan::step::{Decision, Ending, Report, Role, Step, StepProgress, Turn};
use crate::plan::subject::Subject;
use crate::plan::will_be_undone::what_undoes_replicas;
use crate::plan::write::{Receipt, Write};
use crate::plan::{Plan, Victims};

pub const REPLACEMENT_TIMEOUT: Duration = Duration::from_secs(30);
/// Added to the lag that the controller has just shown.
const LAG_MARGIN: Duration = Duration::from_millis(300);
/// How long the controller may still be acting on the batch before.
const BETWEEN_BATCHES: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub struct Remove {
    pub from: u32,
    pub pods: Vec<Uid>,
}

impl Remove {
    fn to(&self) -> u32 {
        self.from.saturating_sub(self.pods.len() as u32)
    }
}

impl Change for Remove {
    fn ability(&self) -> Ability {
        Ability::Remove
    }

    fn stale(&self, subject: Subject) -> Option<ChangedMeanwhile> {
        subject.replicas_moved(self.from, self.to())
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let (workload, from, to) = (subject.workload, self.from, self.to());
        let chosen = removable(subject, &self.pods)?;
        for pod in chosen.iter().filter(|pod| pod.ready) {
            if let Some(several @ EvictionRefusal::SeveralBudgets(_)) =
                EvictionRefusal::of(subject, pod)
            {
                return refuse(several.words());
            }
        }
        let names = subject.names(&self.pods);
        let evictions = chosen.iter().map(|pod| end(subject, pod));
        let writes = evictions.chain([Write::scale(workload.object(), from, to)]);
        let summary = format!(
            "remove {} and scale {reference} {from} → {to}",
            name_list(&names, 3),
            reference = workload.reference()
        );
        let mut plan = Plan::new(subject, summary, writes.collect());
        plan.note(
            "Each pod is evicted, and its replacement is then taken away by the scale-down. \
             Every other pod stays.",
        );
        plan.details
            .push("These kubectl commands do not wait, so other pods may go.".into());
        plan.victims = Some(Victims {
            certain: names,
            ..Victims::default()
        });
        plan.confirm_by_name = (to == 0).then(|| workload.name.clone());
        plan.warnings = what_undoes_replicas(subject, to, chosen.iter().any(|pod| pod.ready));
        explain_deletions(subject, &chosen, &mut plan);
        explain_notices(&chosen, &mut plan);

        // Unready pods go together, or one would be taken in place of another's
        // replacement. Ready pods go singly, as a disruption budget expects.
        let (ready, unready): (Vec<&Pod>, Vec<&Pod>) = chosen.iter().partition(|pod| pod.ready);
        let left = subject.rollout.pods.ready - ready.len() as u32;
        plan.impact = Some(Impact::new(subject, left, None));
        let batches = [&unready[..]].into_iter().chain(ready.chunks(1));
        let mut replicas = from;
        plan.steps.clear();
        for batch in batches.filter(|batch| !batch.is_empty()) {
            let pods = batch.iter().map(|pod| pod.uid).collect();
            plan.steps.push(Step::decide(Evictions {
                replicas,
                pods,
                notice: Notice::NotGiven,
            }));
            for pod in batch {
                plan.commands.push(command_to_end(subject, pod));
            }
            let fewer = replicas - batch.len() as u32;
            plan.commands.push(scale_command(subject, replicas, fewer));
            replicas = fewer;
        }
        Ok(plan)
    }

    fn inverse(&self, stored: &[Receipt]) -> Option<Rc<dyn Change>> {
        scale_back(self.from, stored)
    }
}

/// Refuses wherever the scale-down could take a pod other than the replacement.
fn removable<'a>(subject: Subject<'a>, chosen: &[Uid]) -> Result<Vec<&'a Pod>, Refusal> {
    let Subject {
        workload, rollout, ..
    } = subject;
    let Some(pods) = chosen.iter().map(|uid| subject.active_pod(*uid)).collect() else {
        return refuse("a chosen pod is already terminating, finished or gone");
    };
    if rollout.has_old_pods() || rollout.current().is_none() {
        return refuse(
            "a rollout is under way, and the controller may shrink another ReplicaSet: wait for \
             it or undo it",
        );
    }
    let (active, desired) = (rollout.pods.active(), workload.desired);
    let stops_creation =
        |cause: &&Cause| matches!(cause.id, CauseId::Quota | CauseId::CreateDenied);
    if let Some(cause) = rollout.causes.iter().find(stops_creation) {
        return refuse(format!(
            "it has {active} of {desired} pods, and no more can be made ({}): scale to {active} \
             first",
            cause.message()
        ));
    }
    if active != desired {
        return refuse(format!(
            "the controller has not caught up ({active} pods for {desired} replicas): wait until \
             it has"
        ));
    }
    if !workload.is_observed() {
        return refuse("the controller has yet to see the latest change: wait until it has");
    }
    let unready = subject
        .active_pods()
        .filter(|pod| !pod.ready && !chosen.contains(&pod.uid));
    let unready: Vec<String> = unready.map(|pod| pod.name.to_string()).collect();
    if !unready.is_empty() {
        return refuse(format!(
            "the scale-down could take a pod that is not ready instead: wait for {}, or remove \
             it too",
            name_list(&unready, 3)
        ));
    }
    Ok(pods)
}

/// One batch of a removal, under way.
#[derive(Debug)]
struct Batch {
    revision: Uid,
    replicas: u32,
    evicted: Vec<String>,
    /// Every pod that there was before the evictions.
    known: HashSet<Uid>,
    began: Time,
}

impl Batch {
    /// The established pods, and the new ones.
    fn pods<'a>(&self, subject: Subject<'a>) -> (Vec<&'a Pod>, Vec<&'a Pod>) {
        let active = subject
            .model
            .pods_of_revision(self.revision)
            .filter(|pod| pod.is_active());
        active.partition(|pod| self.known.contains(&pod.uid))
    }
}

/// Notes which pods there are, and evicts these.
#[derive(Debug)]
pub struct Evictions {
    replicas: u32,
    pods: Vec<Uid>,
    notice: Notice,
}

impl Decision for Evictions {
    fn role(&self) -> Role {
        Role::Prepares
    }

    fn decide(&self, subject: Subject, progress: StepProgress) -> Result<Turn, Refusal> {
        let settled = subject
            .expect_replicas(self.replicas)
            .and_then(|()| removable(subject, &self.pods));
        if settled.is_err() && progress.has_written && progress.waited < BETWEEN_BATCHES {
            return Ok(Turn::Wait);
        }
        let pods = settled?;
        let Some((first, others)) = pods.split_first() else {
            return Ok(Turn::Next(Vec::new()));
        };
        if first.ready {
            if let Some(other) = self.notice.ahead_of(subject, first).first() {
                return refuse(format!("someone else is about to evict {}", other.name));
            } else if self.notice.is_due(subject.now) {
                let mut steps = Notice::give(subject, first);
                steps.push(Step::decide(Self {
                    pods: self.pods.clone(),
                    notice: Notice::Given(subject.now),
                    ..*self
                }));
                return Ok(Turn::Next(steps));
            }
        }
        let batch = Rc::new(Batch {
            revision: first.owner,
            replicas: self.replicas,
            evicted: subject.names(&self.pods),
            known: subject
                .rollout
                .all_pods(subject.model)
                .map(|pod| pod.uid)
                .collect(),
            began: subject.now,
        });
        let evict = |pod: &&Pod| end(subject, pod);
        let mut then: Vec<Step> = others.iter().map(evict).map(Step::Send).collect();
        then.push(Step::decide(Replacements(batch)));
        Ok(Turn::Send(evict(first), then))
    }
}

impl Display for Evictions {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "checking")
    }
}

/// Waits for the replacements, and makes them the cheapest pods.
#[derive(Debug)]
pub struct Replacements(Rc<Batch>);

impl Decision for Replacements {
    fn role(&self) -> Role {
        Role::Prepares
    }

    fn decide(&self, subject: Subject, progress: StepProgress) -> Result<Turn, Refusal> {
        let batch = &self.0;
        subject.expect_replicas(batch.replicas)?;
        let (established, new) = batch.pods(subject);
        // Where creation is refused, the fall in the ReplicaSet's own count is
        // the same proof.
        let is_blocked = subject
            .model
            .revision(batch.revision)
            .is_some_and(|revision| {
                revision.create_failure.is_some()
                    && revision.counted as usize == established.len() + new.len()
            });
        let have_left = established.len() + batch.evicted.len() <= batch.replicas as usize;
        let are_replaced = new.len() >= batch.evicted.len() || is_blocked;
        if !have_left || !are_replaced {
            let is_late = progress.waited > REPLACEMENT_TIMEOUT;
            return if is_late {
                refuse(format!(
                    "no replacement appeared within {} s, so the controller may not have seen \
                     the eviction",
                    REPLACEMENT_TIMEOUT.as_secs()
                ))
            } else {
                Ok(Turn::Wait)
            };
        }

        let cheapest = cost_below(established.into_iter());
        let mut then: Vec<Step> = new
            .iter()
            .map(|pod| cheapen(subject, pod, cheapest))
            .collect();
        let (line, lag) = if new.is_empty() {
            (
                "the replacement is refused, and the ReplicaSet has seen the eviction".into(),
                Duration::ZERO,
            )
        } else {
            then.push(Step::Confirm);
            let names = Vec::from_iter(new.iter().map(|pod| &pod.name));
            (
                format!(
                    "{} appeared: {}",
                    count_of(names.len(), "replacement"),
                    name_list(&names, 3)
                ),
                subject.now.since(batch.began) + LAG_MARGIN,
            )
        };
        then.push(Step::decide(TakeReplacements {
            batch: batch.clone(),
            lag,
        }));
        Ok(Turn::Report(Report::new(Ending::Done, line), then))
    }
}

impl Display for Replacements {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "waiting for the replacement")
    }
}

/// Gives the controller its lag to see the costs, and scales down if that will
/// spare every established pod.
#[derive(Debug)]
pub struct TakeReplacements {
    batch: Rc<Batch>,
    lag: Duration,
}

impl Decision for TakeReplacements {
    fn role(&self) -> Role {
        Role::Prepares
    }

    fn decide(&self, subject: Subject, progress: StepProgress) -> Result<Turn, Refusal> {
        if progress.waited < self.lag {
            return Ok(Turn::Wait);
        }
        let batch = &self.batch;
        subject.expect_replicas(batch.replicas)?;
        if subject.rollout.has_old_pods() {
            return refuse("a rollout began meanwhile");
        }
        let fewer = batch.replicas - batch.evicted.len() as u32;
        let prediction = subject.predict(fewer);
        let (established, _) = batch.pods(subject);
        if let Some(pod) = established.iter().find(|pod| prediction.allows(pod.uid)) {
            return refuse(format!(
                "the scale-down could now take {pod} in place of the replacement",
                pod = pod.name
            ));
        }
        let result = ScaleDownResult::begin(subject, &prediction, batch.evicted.clone());
        let write = Write::scale(subject.workload.object(), batch.replicas, fewer);
        Ok(Turn::Send(write, vec![Step::Confirm, Step::decide(result)]))
    }
}

impl Display for TakeReplacements {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "giving the controller time to see the cost")
    }
}

pub fn remove(on: &Selection) -> Opened {
    Fixed::open(
        "Remove pods",
        on,
        Remove {
            from: on.subject.workload.desired,
            pods: on.pods.clone(),
        },
    )
}

/// Remove these pods and scale down by as many
#[derive(Args)]
pub struct RemoveArgs {
    /// The pods, by name
    #[arg(value_name = "POD", required = true)]
    pods: Vec<String>,
    #[command(flatten)]
    flags: WriteFlags,
}

impl WriteArgs for RemoveArgs {
    fn targets_and_flags(&self) -> (&[String], WriteFlags) {
        (&[], self.flags)
    }

    fn intents(&self, chosen: Chosen, _: LookedUp) -> Result<Vec<Intent>, Failure> {
        let remove = |workload: &Workload, pods: &[&Pod]| Remove {
            from: workload.desired,
            pods: pods.iter().map(|pod| pod.uid).collect(),
        };
        Ok(for_each(chosen.named_pods(&self.pods)?, remove))
    }
}

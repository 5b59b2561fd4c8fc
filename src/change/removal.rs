//! Removing chosen pods: evict, see the replacement, make the replacement cheapest, scale down.
//!
//! The replacement is the only proof that the controller has seen the eviction. A cost alone has no such proof.

use std::collections::HashSet;
use std::time::Duration;

use super::plan::{Step, Subject, Victims, refuse};
use super::tally::Tally;
use super::{Action, GOES_FIRST, Plan, Refusal, Write, cost, scale};
use crate::model::{CauseId, Pod, Text, Time, Uid};
use crate::words::{count_of, name_list};

const REPLACEMENT_TIMEOUT: Duration = Duration::from_secs(30);
/// Added to the lag that the controller has just shown.
const LAG_MARGIN: Duration = Duration::from_millis(300);

pub(super) fn plan(subject: Subject, from: u32, uids: &[Uid]) -> Result<Plan, Refusal> {
    let workload = subject.workload;
    subject.expect_replicas(from)?;
    let chosen: Option<Vec<&Pod>> =
        uids.iter().map(|uid| subject.model.pod(*uid).filter(|pod| pod.is_active())).collect();
    let Some(chosen) = chosen else { return refuse("a chosen pod is already terminating, finished or gone") };
    check_settled(subject, uids)?;

    let names = subject.names(uids);
    let to = from.saturating_sub(chosen.len() as u32);
    let evictions = chosen.iter().map(|pod| Write::Evict(workload.pod_object(pod)));
    let summary = format!("remove {} and scale {} {from} → {to}", name_list(&names, 3), workload.reference());
    let mut plan = subject.plan(summary, evictions.chain([Write::scale(workload.object(), from, to)]).collect());
    plan.notes.push(
        "Evicts, waits for the replacement, gives it the lowest cost, and scales down. Every other pod stays.".into(),
    );
    plan.victims = Some(Victims { certain: names, ..Victims::default() });
    plan.confirm_by_name = (to == 0).then(|| workload.name.clone());
    plan.inverse = Some(Action::Scale { from: to, to: from, at_once: false });

    // Unready pods go together, or one would be taken in place of another's replacement. Ready pods go singly, as a
    // disruption budget expects.
    let (ready, unready): (Vec<&Pod>, Vec<&Pod>) = chosen.iter().partition(|pod| pod.ready);
    let mut replicas = from;
    plan.steps.clear();
    for batch in [&unready[..]].into_iter().filter(|batch| !batch.is_empty()).chain(ready.chunks(1)) {
        let fewer = replicas - batch.len() as u32;
        plan.steps.push(Step::BeginRemoval { replicas, pods: batch.iter().map(|pod| pod.uid).collect() });
        plan.steps.extend(batch.iter().map(|pod| Step::Send(Write::Evict(workload.pod_object(pod)))));
        plan.steps.extend([Step::AwaitReplacements, Step::RecheckRemoval]);
        plan.steps.extend([Step::Send(Write::scale(workload.object(), replicas, fewer)), Step::Confirm, Step::Tally]);
        plan.commands.extend(batch.iter().map(|pod| subject.command(["delete", "pod", &pod.name, "--wait=false"])));
        plan.commands.push(scale::command(subject, replicas, fewer));
        replicas = fewer;
    }
    plan.notes.push("kubectl's nearest commands skip the disruption budget and the wait, so they promise less.".into());
    Ok(plan)
}

/// Refuses wherever the scale-down could take a pod other than the replacement.
pub(super) fn check_settled(subject: Subject, chosen: &[Uid]) -> Result<(), Refusal> {
    let Subject { workload, rollout, model, .. } = subject;
    if rollout.has_old_pods() || rollout.current().is_none() {
        return refuse(
            "a rollout is under way, and the controller may shrink another ReplicaSet: wait for it or undo it",
        );
    }
    let (active, desired) = (rollout.pods.active(), workload.desired);
    if let Some(refusal) =
        rollout.causes.iter().find(|cause| matches!(cause.id, CauseId::Quota | CauseId::CreateDenied))
    {
        return refuse(format!(
            "it has {active} of {desired} pods, and no more can be made ({}): scale to {active} first",
            refusal.message()
        ));
    } else if !workload.is_observed() || active != desired {
        return refuse(format!(
            "the controller has not caught up ({active} pods for {desired} replicas): wait until it has"
        ));
    }
    let unready = model.pods_of(rollout).filter(|pod| pod.is_active() && !pod.ready && !chosen.contains(&pod.uid));
    let unready: Vec<&str> = unready.map(|pod| &*pod.name).collect();
    if unready.is_empty() {
        return Ok(());
    }
    refuse(format!(
        "the scale-down could take a pod that is not ready instead: wait for {}, or remove it too",
        name_list(&unready, 3)
    ))
}

/// One batch of a removal, under way.
#[derive(Debug)]
pub(super) struct Batch {
    revision: Uid,
    replicas: u32,
    evicted: Vec<String>,
    /// Every pod that there was before the evictions.
    known: HashSet<Uid>,
    began: Time,
}

pub(super) enum Replacements {
    Awaited,
    /// What to say, and the steps that prepare them for the scale-down.
    Seen(String, Vec<Step>),
}

impl Batch {
    pub fn begin(subject: Subject, replicas: u32, pods: &[Uid]) -> Result<Self, Refusal> {
        subject.expect_replicas(replicas)?;
        check_settled(subject, pods)?;
        let revision = subject.rollout.current().map(|current| current.uid).unwrap_or_default();
        let known = subject.model.pods_of(subject.rollout).map(|pod| pod.uid).collect();
        Ok(Self { revision, replicas, evicted: subject.names(pods), known, began: subject.now })
    }

    fn pods<'a>(&self, subject: Subject<'a>) -> (Vec<&'a Pod>, Vec<&'a Pod>) {
        let active = subject.model.pods_of_revision(self.revision).filter(|pod| pod.is_active());
        active.partition(|pod| self.known.contains(&pod.uid))
    }

    pub fn replacements(&self, subject: Subject) -> Result<Replacements, Refusal> {
        subject.expect_replicas(self.replicas)?;
        let (established, new) = self.pods(subject);
        let lag = subject.now.since(self.began);
        // Where creation is refused, the fall in the ReplicaSet's own count is the same proof.
        let blocked = subject.model.revision(self.revision).is_some_and(|revision| {
            revision.create_failure.is_some() && revision.counted as usize == established.len() + new.len()
        });
        let seen = established.len() + self.evicted.len() <= self.replicas as usize
            && (new.len() >= self.evicted.len() || blocked);
        if !seen && lag > REPLACEMENT_TIMEOUT {
            return refuse("no replacement appeared within 30 s, so the controller may not have seen the eviction");
        } else if !seen {
            return Ok(Replacements::Awaited);
        }
        let cheapest = established.iter().map(|pod| pod.effective_cost().saturating_sub(1)).fold(GOES_FIRST, i32::min);
        let cheapest = Text::from(cheapest.to_string());
        let costs = new.iter().map(|pod| Step::Send(cost::write(subject, pod, pod.cost_text(), Some(&cheapest))));
        let names: Vec<&str> = new.iter().map(|pod| &*pod.name).collect();
        Ok(match new.len() {
            0 => Replacements::Seen(
                "the replacement is refused, and the ReplicaSet has seen the eviction".into(),
                Vec::new(),
            ),
            count => Replacements::Seen(
                format!("{} appeared: {}", count_of(count, "replacement"), name_list(&names, 3)),
                costs.chain([Step::Confirm, Step::Pause(lag + LAG_MARGIN)]).collect(),
            ),
        })
    }

    /// Begins the tally of the scale-down, if that will spare every established pod.
    pub fn recheck(&self, subject: Subject) -> Result<Tally, Refusal> {
        subject.expect_replicas(self.replicas)?;
        let prediction = subject.predict(self.replicas - self.evicted.len() as u32);
        let (established, _) = self.pods(subject);
        match established.iter().find(|pod| prediction.allows(pod.uid)) {
            _ if subject.rollout.has_old_pods() => refuse("a rollout began meanwhile"),
            Some(pod) => refuse(format!("the scale-down could now take {} in place of the replacement", pod.name)),
            None => Ok(Tally::begin(subject, &prediction, self.evicted.clone())),
        }
    }

    /// Takes our cost off replacements that are to stay after all.
    pub fn clean_up(&self, subject: Subject) -> Vec<Step> {
        let (_, new) = self.pods(subject);
        let marked = new.into_iter().filter(|pod| pod.effective_cost() <= GOES_FIRST);
        marked.map(|pod| Step::Attempt(cost::write(subject, pod, pod.cost_text(), None))).collect()
    }
}

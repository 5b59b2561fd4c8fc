//! Nothing moves, and no other rule knows why: what the pod waits for, or what its controller keeps
//! warning of.

use compact_str::format_compact;
use std::time::Duration;

use super::probe_failing::ORDINARY_START;
use super::setup::BURST;
use crate::model::causes::cause::Gist;
use crate::model::causes::diagnosis::Symptom;
use crate::model::causes::remedy::{Remedy, Trouble};
use crate::model::causes::rule::{Finding, Inquiry, Reports, Rule, WorkloadFinding};
use crate::model::causes::situation::Situation;
use crate::model::objects::neighbours::ClusterEvent;
use crate::model::objects::pod::{Class, Pod};
use crate::model::objects::time::Time;

/// A pull often takes so long.
const ORDINARY_SETUP: Duration = Duration::from_secs(60);
/// A controller's retries grow up to 1,000 s apart.
const LONGEST_SILENCE: Duration = Duration::from_secs(1_200);
/// The reasons of a controller's failures have one of these in them.
const FAILURES: &[&str] = &["Fail", "Error", "Invalid"];

pub struct Waiting;

impl Rule for Waiting {
    fn remedy(&self, trouble: &Trouble, inquiry: &Inquiry) -> Option<Remedy> {
        let is_the_pods = trouble.situation == Situation::Unexplained;
        inquiry.replace_or_undo(trouble).filter(|_| is_the_pods)
    }

    fn in_pod<'a>(&self, pod: &'a Pod, inquiry: &Inquiry<'a>) -> Option<Finding<'a>> {
        if pod.class() != Class::Starting || pod.node.is_empty() {
            return None;
        }
        let diagnosis = pod.diagnosis.as_deref();
        let (situation, ordinary) = match diagnosis.map(|diagnosis| diagnosis.symptom) {
            Some(Symptom::Initializing) => (Situation::InitRunning, ORDINARY_START),
            Some(Symptom::Unfamiliar) => (Situation::Unexplained, ORDINARY_SETUP),
            _ => (Situation::NotStarted, ORDINARY_SETUP),
        };
        let finding = match diagnosis {
            Some(diagnosis) => Finding::diagnosed(pod, situation, diagnosis),
            None => Finding {
                reason: "Pending",
                ..Finding::new(pod, situation, pod.ready_changed.unwrap_or(pod.created))
            },
        };
        let warnings = unfamiliar(inquiry.store.events_about(pod.uid), finding.since);
        match warnings.filter(|it| it.count > 1 && !has_stopped(*it, inquiry)) {
            Some(warnings) if situation == Situation::NotStarted => {
                Some(Finding::reported(pod, Situation::Unexplained, warnings))
            }
            _ => inquiry
                .clock
                .is_past(finding.since + ordinary)
                .then_some(finding),
        }
    }

    fn in_workload<'a>(&self, inquiry: &Inquiry<'a>) -> Option<WorkloadFinding<'a>> {
        let Inquiry {
            workload,
            rollout,
            store,
            clock,
            ..
        } = *inquiry;
        if rollout.available || workload.is_finished_job() {
            return None;
        }
        let revisions = rollout.revisions.iter().map(|revision| revision.uid);
        let subjects = revisions
            .filter(|uid| *uid != workload.uid)
            .chain([workload.uid]);
        let events = || subjects.clone().flat_map(|uid| store.events_about(uid));
        unfamiliar(events(), Time::default())?;

        let steps = store
            .pods_of(rollout)
            .flat_map(|pod| [Some(pod.created), pod.ready_changed]);
        let last_step = steps.chain([workload.template_written]).flatten().max();
        let last_step = last_step.unwrap_or(workload.created);
        let warnings = unfamiliar(events(), last_step)?;
        let (latest, since) = (warnings.latest, warnings.first_seen.max(last_step));
        let repeats = warnings.count > 1;
        if clock.is_past(latest.last_seen + LONGEST_SILENCE)
            || !(repeats || clock.is_past(since + ORDINARY_START))
        {
            return None;
        }
        // A pod that is starting shows that the controller gets on in spite of it.
        let fails = repeats
            && rollout.pods.starting == 0
            && FAILURES.iter().any(|word| latest.reason.contains(word));
        let situation = if fails {
            Situation::ControllerFails
        } else {
            Situation::ControllerWarns
        };
        let words = format_compact!("{}: {}", latest.reason, latest.message);
        Some(WorkloadFinding {
            since: Some(since),
            ..WorkloadFinding::new(situation, Gist::Quoted(words))
        })
    }
}

fn unfamiliar<'a>(
    events: impl Iterator<Item = &'a ClusterEvent>,
    since: Time,
) -> Option<Reports<'a>> {
    Reports::sum(events.filter(|it| it.last_seen >= since && it.is_an_unfamiliar_warning()))
}

fn has_stopped(warnings: Reports, inquiry: &Inquiry) -> bool {
    let last_seen = warnings.latest.last_seen;
    let silence = (last_seen.since(warnings.first_seen) * 2).max(ORDINARY_SETUP);
    let is_throttled = warnings.count >= BURST;
    !is_throttled && inquiry.clock.is_past(last_seen + silence)
}

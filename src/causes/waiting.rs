//! Nothing moves, and no other rule knows why: what the pod waits for, or what its controller keeps
//! warning of.

use compact_str::format_compact;
use std::time::Duration;

use super::probe_failing::ORDINARY_START;
use super::shared::cause::Summary;
use super::shared::cause_id::CauseId;
use super::shared::context::{Reports, RuleContext};
use super::shared::diagnosis::Symptom;
use super::shared::remedy::{Remedy, Trouble};
use super::shared::rule::{Finding, Rule, WorkloadFinding};
use super::shared::setup::BURST;
use super::shared::situation::{Situation, Timeout};
use crate::model::{Class, ClusterEvent, Pod, Time};

/// A pull often takes so long.
const ORDINARY_SETUP: Duration = Duration::from_secs(60);
/// A controller's retries grow up to 1,000 s apart.
const LONGEST_SILENCE: Duration = Duration::from_secs(1_200);
/// The reasons of a controller's failures have one of these in them.
const FAILURES: &[&str] = &["Fail", "Error", "Invalid"];
const NEXT_STEP: &str = "Read the workload's events, and fix what its controller warns of";

pub const INIT_RUNNING: Situation = Situation {
    cause: CauseId::Waiting,
    timeout: Timeout::WhileItLasts,
    waiting_for: Some("an init container to end"),
    next_step: "See in the init container's log what it waits for",
};

pub const NOT_STARTED: Situation = Situation {
    cause: CauseId::Waiting,
    timeout: Timeout::WhileItLasts,
    waiting_for: Some("its node to start it"),
    next_step: "Check the node, and whether the image is still being pulled",
};

pub const UNEXPLAINED: Situation = Situation {
    cause: CauseId::Waiting,
    timeout: Timeout::Seconds(300),
    waiting_for: Some("its node to get past this"),
    next_step: "Read the pod's events, and fix what they name",
};

pub const CONTROLLER_WARNS: Situation = Situation {
    cause: CauseId::Waiting,
    timeout: Timeout::WhileItLasts,
    waiting_for: Some("its controller"),
    next_step: NEXT_STEP,
};

pub const CONTROLLER_FAILS: Situation = Situation {
    cause: CauseId::Waiting,
    timeout: Timeout::Seconds(120),
    waiting_for: Some("its controller"),
    next_step: NEXT_STEP,
};

pub struct Waiting;

impl Rule for Waiting {
    fn remedy(&self, trouble: &Trouble, context: &RuleContext) -> Option<Remedy> {
        let is_the_pods = trouble.situation == UNEXPLAINED;
        context.replace_or_undo(trouble).filter(|_| is_the_pods)
    }

    fn in_pod<'a>(&self, pod: &'a Pod, context: &RuleContext<'a>) -> Option<Finding<'a>> {
        if pod.class() != Class::Starting || pod.node.is_empty() {
            return None;
        }
        let diagnosis = pod.diagnosis.as_deref();
        let (situation, ordinary) = match diagnosis.map(|diagnosis| diagnosis.symptom) {
            Some(Symptom::Initializing) => (INIT_RUNNING, ORDINARY_START),
            Some(Symptom::Unfamiliar) => (UNEXPLAINED, ORDINARY_SETUP),
            _ => (NOT_STARTED, ORDINARY_SETUP),
        };
        let finding = match diagnosis {
            Some(diagnosis) => Finding::diagnosed(pod, situation, diagnosis),
            None => Finding {
                reason: "Pending",
                ..Finding::new(pod, situation, pod.ready_changed.unwrap_or(pod.created))
            },
        };
        let warnings = unfamiliar(context, context.store.events_about(pod.uid), finding.since);
        match warnings.filter(|it| it.count > 1 && !has_stopped(*it, context)) {
            Some(warnings) if situation == NOT_STARTED => {
                Some(Finding::reported(pod, UNEXPLAINED, warnings))
            }
            _ => context
                .clock
                .is_past(finding.since + ordinary)
                .then_some(finding),
        }
    }

    fn in_workload<'a>(&self, context: &RuleContext<'a>) -> Option<WorkloadFinding<'a>> {
        let RuleContext {
            workload,
            rollout,
            store,
            clock,
            ..
        } = *context;
        if rollout.available || workload.is_finished_job() {
            return None;
        }
        let revisions = rollout.revisions.iter().map(|revision| revision.uid);
        let subjects = revisions
            .filter(|uid| *uid != workload.uid)
            .chain([workload.uid]);
        let events = || subjects.clone().flat_map(|uid| store.events_about(uid));
        unfamiliar(context, events(), Time::default())?;

        let steps = rollout
            .all_pods(store)
            .flat_map(|pod| [Some(pod.created), pod.ready_changed]);
        let last_step = steps.chain([workload.template_written]).flatten().max();
        let last_step = last_step.unwrap_or(workload.created);
        let warnings = unfamiliar(context, events(), last_step)?;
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
            CONTROLLER_FAILS
        } else {
            CONTROLLER_WARNS
        };
        let words = format_compact!("{}: {}", latest.reason, latest.message);
        Some(WorkloadFinding {
            since: Some(since),
            ..WorkloadFinding::new(situation, Summary::Quoted(words))
        })
    }
}

fn unfamiliar<'a>(
    context: &RuleContext,
    events: impl Iterator<Item = &'a ClusterEvent>,
    since: Time,
) -> Option<Reports<'a>> {
    Reports::sum(events.filter(|it| it.last_seen >= since && (context.is_unfamiliar)(it)))
}

fn has_stopped(warnings: Reports, context: &RuleContext) -> bool {
    let last_seen = warnings.latest.last_seen;
    let silence = (last_seen.since(warnings.first_seen) * 2).max(ORDINARY_SETUP);
    let is_throttled = warnings.count >= BURST;
    !is_throttled && context.clock.is_past(last_seen + silence)
}

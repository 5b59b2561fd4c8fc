//! Runs the rules over a workload, and groups and ranks what they find.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use super::cause::{Cause, CommonFactor, Summary, Waited};
use super::cause_id::CauseId;
use super::context::RuleContext;
use super::diagnose::is_an_unfamiliar_warning;
use super::diagnosis::{Detail, Diagnosis, Symptom};
use super::remedy::{Remedy, Trouble};
use super::rule::{Finding, WorkloadFinding};
use super::situation::{Situation, Timeout};
use crate::causes::probe_failing::{self, ORDINARY_START};
use crate::causes::{node_not_ready, overdue, rule_of};
use crate::model::{
    Ability, Class, Clock, Controller, Pod, Rollout, Store, Text, Time, Uid, Workload,
};

/// How many pod names and distinct messages a cause keeps as evidence.
const EVIDENCE_LIMIT: usize = 4;

#[derive(Default)]
pub struct Findings {
    /// What really blocks comes first.
    pub causes: Vec<Cause>,
    /// Starting pods whose timeout has run out, each with its revision.
    pub timed_out_pods: Vec<(Uid, Uid)>,
    /// Of a pod that is worth a word, though no cause names it yet.
    pub starting: Option<Rc<Diagnosis>>,
}

pub fn find_causes(
    workload: &Workload,
    rollout: &Rollout,
    store: &Store,
    clock: &Clock,
) -> Findings {
    let revisions = rollout.revisions.iter();
    let mut unsettled = revisions.flat_map(|revision| store.pods.unsettled(revision.uid));
    let is_at_rest = rollout.pods.finished == 0
        && unsettled.all(|pod| pod.proven_at().is_some_and(|at| clock.is_past(at)));
    let typical_start = if is_at_rest {
        None
    } else {
        rollout.typical_start(store)
    };
    let context = RuleContext {
        is_unfamiliar: is_an_unfamiliar_warning,
        workload,
        rollout,
        store,
        clock,
        typical_start,
    };
    let mut findings = if is_at_rest {
        Findings::default()
    } else {
        among_pods(&context)
    };
    let causes = &mut findings.causes;
    causes.extend(
        CauseId::ALL
            .iter()
            .filter_map(|id| workload_cause(&context, *id)),
    );
    causes.sort_by_key(|cause| {
        (
            !cause.holds_up(),
            !(cause.id == CauseId::Unserved && cause.holds_up()),
            // It only follows from whatever else holds the rollout up.
            cause.id == CauseId::Deadline,
            !cause.blocking,
            cause.id,
            Reverse(cause.pod_count),
        )
    });
    causes.shrink_to_fit();
    findings
}

fn workload_cause<'a>(context: &RuleContext<'a>, id: CauseId) -> Option<Cause> {
    let WorkloadFinding {
        situation,
        summary,
        since,
        evidence,
        pods,
    } = rule_of(id).in_workload(context)?;
    let timeout = situation.timeout;
    let blocks_at = match (timeout, since) {
        (Timeout::Immediate, _) => Some(Time::default()),
        (Timeout::Seconds(seconds), Some(since)) => Some(since + Duration::from_secs(seconds)),
        _ => None,
    };
    let blocking = blocks_at.is_some_and(|at| context.clock.is_past(at));
    let trouble = Trouble {
        situation,
        container: "",
        pods: &pods,
    };
    let names: BTreeSet<&str> = pods.iter().map(|pod| &*pod.name).collect();
    Some(Cause {
        id,
        situation,
        summary,
        blocking,
        wait: (!blocking && timeout != Timeout::NeverBlocks).then_some(Waited {
            situation,
            since: None,
            blocks_at,
            holds_up: true,
        }),
        pod_count: pods.len(),
        pods: names
            .into_iter()
            .take(EVIDENCE_LIMIT)
            .map(Text::from)
            .collect(),
        evidence: Vec::from_iter(evidence),
        common_factor: Vec::from_iter(context.only_node(&pods)),
        suspect_nodes: Vec::new(),
        remedy: remedy_for(context, id, &trouble),
    })
}

fn among_pods<'a>(context: &RuleContext<'a>) -> Findings {
    let awaits_old_pods = awaits_old_pods(context);
    let mut findings = Findings::default();
    // By cause and container, and apart for each situation that is still being waited out.
    let mut groups: BTreeMap<(CauseId, &str, Option<Situation>), Vec<Finding>> = BTreeMap::new();
    for revision in &context.rollout.revisions {
        // Looked up in a loop of their own, the cache misses overlap.
        for pod in Vec::from_iter(context.store.pods.unsettled(revision.uid)) {
            let Some(mut finding) = examine(context, pod) else {
                if findings.starting.is_none() && should_mention(context, pod) {
                    findings.starting.clone_from(&pod.diagnosis);
                }
                continue;
            };
            // An old pod is on its way out, however badly it is doing.
            finding.holds_up &= revision.current || awaits_old_pods || pod.deletion.is_some();
            let can_wait = blocks_at(context, &finding).is_none_or(|at| !context.clock.is_past(at));
            if !can_wait && pod.class() == Class::Starting {
                findings.timed_out_pods.push((pod.uid, revision.uid));
            }
            let key = (
                finding.situation.cause,
                finding.container,
                can_wait.then_some(finding.situation),
            );
            groups.entry(key).or_default().push(finding);
        }
    }
    let causes = groups
        .into_iter()
        .map(|((id, _, waiting), group)| merge_into_a_cause(context, id, waiting, group));
    findings.causes = causes.flatten().collect();
    findings
}

/// It waits for a reason that no rule knows, or starts slowly and its probes allow that.
fn should_mention<'a>(context: &RuleContext<'a>, pod: &Pod) -> bool {
    match pod.diagnosis.as_deref() {
        _ if pod.class() != Class::Starting => false,
        Some(diagnosis) if diagnosis.situation() == Some(probe_failing::SLOW_START) => {
            let since = diagnosis.since.unwrap_or(pod.created);
            context.clock.is_past(since + ORDINARY_START)
        }
        Some(diagnosis) => diagnosis.symptom == Symptom::Unfamiliar,
        None => false,
    }
}

/// `None` if it never does.
fn blocks_at<'a>(context: &RuleContext<'a>, finding: &Finding) -> Option<Time> {
    let timeout = match finding.situation.timeout {
        Timeout::Immediate => return Some(Time::default()),
        Timeout::WhileItLasts | Timeout::NeverBlocks => return None,
        Timeout::Seconds(seconds) => Duration::from_secs(seconds),
        Timeout::Start(seconds) => {
            let by_siblings = context.typical_start.unwrap_or_default() * 2;
            Duration::from_secs(seconds)
                .max(by_siblings)
                .max(finding.allowance)
        }
    };
    Some(finding.since + timeout)
}

fn awaits_old_pods<'a>(context: &RuleContext<'a>) -> bool {
    let kind = context.workload.kind;
    let cannot_tell_old_from_new =
        kind.knows_current_only_by_revisions() && context.rollout.current().is_none();
    kind.spec().controller == Controller::AwaitsOldPods
        || context.workload.updates_on_delete()
        || cannot_tell_old_from_new
}

fn examine<'a>(context: &RuleContext<'a>, pod: &'a Pod) -> Option<Finding<'a>> {
    if pod.deletion.is_none()
        && let Some(diagnosis) = pod.diagnosis.as_deref()
        && let Some(situation) = diagnosis.situation()
    {
        let finding = Finding::diagnosed(pod, situation, diagnosis);
        return rule_of(situation.cause).corroborate(finding, context);
    }
    CauseId::ALL
        .iter()
        .find_map(|id| rule_of(*id).in_pod(pod, context))
}

fn merge_into_a_cause<'a>(
    context: &RuleContext<'a>,
    id: CauseId,
    waiting: Option<Situation>,
    mut findings: Vec<Finding<'a>>,
) -> Option<Cause> {
    // Only the first few are named, and there can be thousands.
    let named = EVIDENCE_LIMIT.min(findings.len());
    let order = |finding: &Finding<'a>| (!finding.holds_up, &finding.pod.name);
    findings.select_nth_unstable_by_key(named.checked_sub(1)?, order);
    findings[..named].sort_by_key(order);

    let (mut evidence, mut details) = (BTreeSet::new(), BTreeSet::new());
    for finding in &findings {
        if !finding.evidence.is_empty() {
            evidence.insert(finding.evidence);
        }
        if *finding.detail != Detail::None {
            details.insert(&*finding.detail);
        }
    }
    let first = findings.first()?;
    let longest = findings
        .iter()
        .min_by_key(|finding| (!finding.holds_up, finding.since))?;
    let pods: Vec<&Pod> = findings.iter().map(|finding| finding.pod).collect();
    let trouble = Trouble {
        situation: first.situation,
        container: first.container,
        pods: &pods,
    };
    let is_nodes_silence = matches!(
        first.situation,
        node_not_ready::NODE_SILENT | overdue::OVERDUE
    ) && !matches!(*first.detail, Detail::Finalizers(_));
    let common_factor = [context.only_revision(&pods), context.only_node(&pods)];
    Some(Cause {
        id,
        situation: first.situation,
        summary: Summary::Pods {
            reason: first.reason.into(),
            container: first.container.into(),
            detail: first.detail.as_ref().clone(),
            other_details: details.len().saturating_sub(1),
        },
        blocking: first.holds_up && waiting.is_none(),
        wait: waiting.map(|situation| Waited {
            situation,
            since: Some(longest.since),
            blocks_at: blocks_at(context, longest),
            holds_up: first.holds_up,
        }),
        pod_count: pods.len(),
        pods: pods[..named]
            .iter()
            .map(|pod| Text::from(&*pod.name))
            .collect(),
        evidence: evidence
            .into_iter()
            .take(EVIDENCE_LIMIT)
            .map(Text::from)
            .collect(),
        common_factor: common_factor.into_iter().flatten().collect(),
        suspect_nodes: if waiting.is_none() || is_nodes_silence {
            context.suspect_nodes(&pods, is_nodes_silence)
        } else {
            Vec::new()
        },
        remedy: remedy_for(context, id, &trouble),
    })
}

fn remedy_for<'a>(context: &RuleContext<'a>, id: CauseId, trouble: &Trouble) -> Option<Remedy> {
    let is_old = |pod: &&Pod| {
        context
            .rollout
            .current()
            .is_some_and(|current| current.uid != pod.owner)
    };
    if let Some(CommonFactor::Node(node)) = context.only_node(trouble.pods) {
        context.if_able(Ability::Replace, Remedy::LeaveNode(node))
    } else if !trouble.pods.is_empty() && trouble.pods.iter().all(is_old) {
        context.remedy_for_old_pods(id)
    } else {
        rule_of(id).remedy(trouble, context)
    }
}

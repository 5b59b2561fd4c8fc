//! Runs the rules over a workload, and groups and ranks what they find.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use super::cause::{Cause, Confinement, Gist, Waited};
use super::cause_id::CauseId;
use super::context::Inquiry;
use super::diagnosis::{Detail, Diagnosis, Symptom};
use super::remedy::{Remedy, Trouble};
use super::rule::{Finding, WorkloadFinding};
use super::situation::{Patience, Situation};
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
    /// Starting pods whose patience has run out, each with its revision.
    pub given_up: Vec<(Uid, Uid)>,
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
    let inquiry = Inquiry {
        workload,
        rollout,
        store,
        clock,
        typical_start,
    };
    let mut findings = if is_at_rest {
        Findings::default()
    } else {
        among_pods(&inquiry)
    };
    let causes = &mut findings.causes;
    causes.extend(
        CauseId::ALL
            .iter()
            .filter_map(|id| workload_cause(&inquiry, *id)),
    );
    causes.sort_by_key(|cause| {
        (
            !cause.holds_up(),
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

fn workload_cause<'a>(inquiry: &Inquiry<'a>, id: CauseId) -> Option<Cause> {
    let WorkloadFinding {
        situation,
        gist,
        since,
        evidence,
        pods,
    } = rule_of(id).in_workload(inquiry)?;
    let patience = situation.timeout;
    let blocks_at = match (patience, since) {
        (Patience::None, _) => Some(Time::default()),
        (Patience::Seconds(seconds), Some(since)) => Some(since + Duration::from_secs(seconds)),
        _ => None,
    };
    let blocking = blocks_at.is_some_and(|at| inquiry.clock.is_past(at));
    let trouble = Trouble {
        situation,
        container: "",
        pods: &pods,
    };
    let names: BTreeSet<&str> = pods.iter().map(|pod| &*pod.name).collect();
    Some(Cause {
        id,
        situation,
        gist,
        blocking,
        wait: (!blocking && patience != Patience::Aside).then_some(Waited {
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
        confined_to: Vec::from_iter(inquiry.only_node(&pods)),
        suspect_nodes: Vec::new(),
        remedy: remedy_for(inquiry, id, &trouble),
    })
}

fn among_pods<'a>(inquiry: &Inquiry<'a>) -> Findings {
    let awaits_old_pods = awaits_old_pods(inquiry);
    let mut findings = Findings::default();
    // By cause and container, and apart for each situation that is still being waited out.
    let mut groups: BTreeMap<(CauseId, &str, Option<Situation>), Vec<Finding>> = BTreeMap::new();
    for revision in &inquiry.rollout.revisions {
        // Looked up in a loop of their own, the cache misses overlap.
        for pod in Vec::from_iter(inquiry.store.pods.unsettled(revision.uid)) {
            let Some(mut finding) = examine(inquiry, pod) else {
                if findings.starting.is_none() && is_worth_a_word(inquiry, pod) {
                    findings.starting.clone_from(&pod.diagnosis);
                }
                continue;
            };
            // An old pod is on its way out, however badly it is doing.
            finding.holds_up &= revision.current || awaits_old_pods || pod.deletion.is_some();
            let is_patient =
                blocks_at(inquiry, &finding).is_none_or(|at| !inquiry.clock.is_past(at));
            if !is_patient && pod.class() == Class::Starting {
                findings.given_up.push((pod.uid, revision.uid));
            }
            let key = (
                finding.situation.cause,
                finding.container,
                is_patient.then_some(finding.situation),
            );
            groups.entry(key).or_default().push(finding);
        }
    }
    let causes = groups
        .into_iter()
        .map(|((id, _, waiting), group)| merge_into_a_cause(inquiry, id, waiting, group));
    findings.causes = causes.flatten().collect();
    findings
}

/// It waits for a reason that no rule knows, or starts slowly and its probes allow that.
fn is_worth_a_word<'a>(inquiry: &Inquiry<'a>, pod: &Pod) -> bool {
    match pod.diagnosis.as_deref() {
        _ if pod.class() != Class::Starting => false,
        Some(diagnosis) if diagnosis.situation() == Some(probe_failing::SLOW_START) => {
            let since = diagnosis.since.unwrap_or(pod.created);
            inquiry.clock.is_past(since + ORDINARY_START)
        }
        Some(diagnosis) => diagnosis.symptom == Symptom::Unfamiliar,
        None => false,
    }
}

/// `None` if it never does.
fn blocks_at<'a>(inquiry: &Inquiry<'a>, finding: &Finding) -> Option<Time> {
    let patience = match finding.situation.timeout {
        Patience::None => return Some(Time::default()),
        Patience::WhileItLasts | Patience::Aside => return None,
        Patience::Seconds(seconds) => Duration::from_secs(seconds),
        Patience::Start(seconds) => {
            let by_siblings = inquiry.typical_start.unwrap_or_default() * 2;
            Duration::from_secs(seconds)
                .max(by_siblings)
                .max(finding.allowance)
        }
    };
    Some(finding.since + patience)
}

fn awaits_old_pods<'a>(inquiry: &Inquiry<'a>) -> bool {
    let kind = inquiry.workload.kind;
    let cannot_tell_old_from_new =
        kind.knows_current_only_by_revisions() && inquiry.rollout.current().is_none();
    kind.spec().controller == Controller::AwaitsOldPods
        || inquiry.workload.updates_on_delete()
        || cannot_tell_old_from_new
}

fn examine<'a>(inquiry: &Inquiry<'a>, pod: &'a Pod) -> Option<Finding<'a>> {
    if pod.deletion.is_none()
        && let Some(diagnosis) = pod.diagnosis.as_deref()
        && let Some(situation) = diagnosis.situation()
    {
        let finding = Finding::diagnosed(pod, situation, diagnosis);
        return rule_of(situation.cause).corroborate(finding, inquiry);
    }
    CauseId::ALL
        .iter()
        .find_map(|id| rule_of(*id).in_pod(pod, inquiry))
}

fn merge_into_a_cause<'a>(
    inquiry: &Inquiry<'a>,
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
    let confined_to = [inquiry.only_revision(&pods), inquiry.only_node(&pods)];
    Some(Cause {
        id,
        situation: first.situation,
        gist: Gist::Pods {
            reason: first.reason.into(),
            container: first.container.into(),
            detail: first.detail.as_ref().clone(),
            other_details: details.len().saturating_sub(1),
        },
        blocking: first.holds_up && waiting.is_none(),
        wait: waiting.map(|situation| Waited {
            situation,
            since: Some(longest.since),
            blocks_at: blocks_at(inquiry, longest),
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
        confined_to: confined_to.into_iter().flatten().collect(),
        suspect_nodes: if waiting.is_none() || is_nodes_silence {
            inquiry.suspect_nodes(&pods, is_nodes_silence)
        } else {
            Vec::new()
        },
        remedy: remedy_for(inquiry, id, &trouble),
    })
}

fn remedy_for<'a>(inquiry: &Inquiry<'a>, id: CauseId, trouble: &Trouble) -> Option<Remedy> {
    let is_old = |pod: &&Pod| {
        inquiry
            .rollout
            .current()
            .is_some_and(|current| current.uid != pod.owner)
    };
    if let Some(Confinement::Node(node)) = inquiry.only_node(trouble.pods) {
        inquiry.if_able(Ability::Replace, Remedy::LeaveNode(node))
    } else if !trouble.pods.is_empty() && trouble.pods.iter().all(is_old) {
        inquiry.remedy_for_old_pods(id)
    } else {
        rule_of(id).remedy(trouble, inquiry)
    }
}

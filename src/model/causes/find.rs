//! Runs the rules over a workload, and groups and ranks what they find.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use super::cause::{Cause, Confinement, Gist, Waited};
use super::cause_id::CauseId;
use super::diagnosis::{Detail, Diagnosis, Symptom};
use super::remedy::{Remedy, Trouble};
use super::rule::{Finding, Inquiry, WorkloadFinding};
use super::rules::probe_failing::ORDINARY_START;
use super::rules::rule_of;
use super::situation::{Patience, Situation};
use crate::model::assess::clock::Clock;
use crate::model::assess::rollout::Rollout;
use crate::model::kinds::spec::{Ability, Controller};
use crate::model::objects::pod::{Class, Pod};
use crate::model::objects::text::Text;
use crate::model::objects::time::Time;
use crate::model::objects::uid::Uid;
use crate::model::objects::workload::Workload;
use crate::model::store::objects::Store;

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
        inquiry.among_pods()
    };
    let causes = &mut findings.causes;
    causes.extend(
        CauseId::ALL
            .iter()
            .filter_map(|id| inquiry.workload_cause(*id)),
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

impl<'a> Inquiry<'a> {
    fn workload_cause(&self, id: CauseId) -> Option<Cause> {
        let WorkloadFinding {
            situation,
            gist,
            since,
            evidence,
            pods,
        } = rule_of(id).in_workload(self)?;
        let patience = situation.patience();
        let blocks_at = match (patience, since) {
            (Patience::None, _) => Some(Time::default()),
            (Patience::Seconds(seconds), Some(since)) => Some(since + Duration::from_secs(seconds)),
            _ => None,
        };
        let blocking = blocks_at.is_some_and(|at| self.clock.is_past(at));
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
            confined_to: Vec::from_iter(self.only_node(&pods)),
            suspect_nodes: Vec::new(),
            remedy: self.remedy_for(id, &trouble),
        })
    }

    fn among_pods(&self) -> Findings {
        let awaits_old_pods = self.awaits_old_pods();
        let mut findings = Findings::default();
        // By cause and container, and apart for each situation that is still being waited out.
        let mut groups: BTreeMap<(CauseId, &str, Option<Situation>), Vec<Finding>> =
            BTreeMap::new();
        for revision in &self.rollout.revisions {
            // Looked up in a loop of their own, the cache misses overlap.
            for pod in Vec::from_iter(self.store.pods.unsettled(revision.uid)) {
                let Some(mut finding) = self.examine(pod) else {
                    if findings.starting.is_none() && self.is_worth_a_word(pod) {
                        findings.starting.clone_from(&pod.diagnosis);
                    }
                    continue;
                };
                // An old pod is on its way out, however badly it is doing.
                finding.holds_up &= revision.current || awaits_old_pods || pod.deletion.is_some();
                let is_patient = self
                    .blocks_at(&finding)
                    .is_none_or(|at| !self.clock.is_past(at));
                if !is_patient && pod.class() == Class::Starting {
                    findings.given_up.push((pod.uid, revision.uid));
                }
                let key = (
                    finding.situation.cause(),
                    finding.container,
                    is_patient.then_some(finding.situation),
                );
                groups.entry(key).or_default().push(finding);
            }
        }
        let causes = groups
            .into_iter()
            .map(|((id, _, waiting), group)| self.group(id, waiting, group));
        findings.causes = causes.flatten().collect();
        findings
    }

    /// It waits for a reason that no rule knows, or starts slowly and its probes allow that.
    fn is_worth_a_word(&self, pod: &Pod) -> bool {
        match pod.diagnosis.as_deref() {
            _ if pod.class() != Class::Starting => false,
            Some(diagnosis) if diagnosis.situation() == Some(Situation::SlowStart) => {
                let since = diagnosis.since.unwrap_or(pod.created);
                self.clock.is_past(since + ORDINARY_START)
            }
            Some(diagnosis) => diagnosis.symptom == Symptom::Unfamiliar,
            None => false,
        }
    }

    /// `None` if it never does.
    fn blocks_at(&self, finding: &Finding) -> Option<Time> {
        let patience = match finding.situation.patience() {
            Patience::None => return Some(Time::default()),
            Patience::WhileItLasts | Patience::Aside => return None,
            Patience::Seconds(seconds) => Duration::from_secs(seconds),
            Patience::Start(seconds) => {
                let by_siblings = self.typical_start.unwrap_or_default() * 2;
                Duration::from_secs(seconds)
                    .max(by_siblings)
                    .max(finding.allowance)
            }
        };
        Some(finding.since + patience)
    }

    fn awaits_old_pods(&self) -> bool {
        let kind = self.workload.kind;
        let cannot_tell_old_from_new =
            kind.knows_current_only_by_revisions() && self.rollout.current().is_none();
        kind.spec().controller == Controller::AwaitsOldPods
            || self.workload.updates_on_delete()
            || cannot_tell_old_from_new
    }

    fn examine(&self, pod: &'a Pod) -> Option<Finding<'a>> {
        if pod.deletion.is_none()
            && let Some(diagnosis) = pod.diagnosis.as_deref()
            && let Some(situation) = diagnosis.situation()
        {
            let finding = Finding::diagnosed(pod, situation, diagnosis);
            return rule_of(situation.cause()).corroborate(finding, self);
        }
        CauseId::ALL
            .iter()
            .find_map(|id| rule_of(*id).in_pod(pod, self))
    }

    fn group(
        &self,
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
        let is_nodes_silence =
            matches!(first.situation, Situation::NodeSilent | Situation::Overdue)
                && !matches!(*first.detail, Detail::Finalizers(_));
        let confined_to = [self.only_revision(&pods), self.only_node(&pods)];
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
                blocks_at: self.blocks_at(longest),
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
                self.suspect_nodes(&pods, is_nodes_silence)
            } else {
                Vec::new()
            },
            remedy: self.remedy_for(id, &trouble),
        })
    }

    fn remedy_for(&self, id: CauseId, trouble: &Trouble) -> Option<Remedy> {
        let is_old = |pod: &&Pod| {
            self.rollout
                .current()
                .is_some_and(|current| current.uid != pod.owner)
        };
        if let Some(Confinement::Node(node)) = self.only_node(trouble.pods) {
            self.if_able(Ability::Replace, Remedy::LeaveNode(node))
        } else if !trouble.pods.is_empty() && trouble.pods.iter().all(is_old) {
            self.remedy_for_old_pods(id)
        } else {
            rule_of(id).remedy(trouble, self)
        }
    }
}

//! Runs the rules over a workload, and groups and ranks what they find.

use super::cause::{Cause, Confinement, Gist, Remedy, Waited};
use super::cause_id::CauseId;
use super::diagnosis::{Detail, Diagnosis, Symptom};
use super::rule::{Finding, Inquiry, WorkloadFinding};
use super::rules::rule_of;
use super::situation::{Patience, Situation};
use crate::model::assess::{Clock, Presence, Rollout};
use crate::model::kinds::{Ability, Controller};
use crate::model::objects::{Class, Pod, Text, Time, Uid, Workload};
use crate::model::store::Store;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

/// How many pod names and distinct messages a cause keeps as evidence.
const EVIDENCE_LIMIT: usize = 4;

#[derive(Default)]
pub struct Findings {
    /// What really blocks comes first.
    pub causes: Vec<Cause>,
    /// Starting pods whose patience has run out, each with its revision.
    pub given_up: Vec<(Uid, Uid)>,
    /// Of a pod that waits for a reason that no rule knows.
    pub unfamiliar: Option<Rc<Diagnosis>>,
}

pub fn find_causes(
    workload: &Workload,
    rollout: &Rollout,
    store: &Store,
    clock: &Clock,
) -> Findings {
    let is_at_rest = rollout.pods.footprint() == rollout.pods.ready && rollout.pods.finished == 0;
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
            !cause.blocking,
            !cause.holds_up(),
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
            evidence,
            pods,
        } = rule_of(id).in_workload(self)?;
        let blocking = situation.patience() == Patience::None;
        let names: BTreeSet<&str> = pods.iter().map(|pod| &*pod.name).collect();
        Some(Cause {
            id,
            gist,
            blocking,
            wait: (!blocking).then_some(Waited {
                situation,
                since: None,
                blocks_at: None,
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
            remedy: self.available_remedy(id),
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
                    let unfamiliar =
                        |diagnosis: &&Rc<Diagnosis>| diagnosis.symptom == Symptom::Unfamiliar;
                    if findings.unfamiliar.is_none() && pod.is_active() {
                        findings.unfamiliar = pod.diagnosis.as_ref().filter(unfamiliar).cloned();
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

    /// `None` if it never does.
    fn blocks_at(&self, finding: &Finding) -> Option<Time> {
        let patience = match finding.situation.patience() {
            Patience::None => return Some(Time::default()),
            Patience::WhileItLasts => return None,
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
        let confined_to = [self.only_revision(&pods), self.only_node(&pods)];
        Some(Cause {
            id,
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
            remedy: if first.situation == Situation::VolumeDeadlock
                && self.workload.kind.is_deployment()
            {
                Remedy::Recreate
            } else {
                self.remedy_for(id, &pods)
            },
        })
    }

    fn remedy_for(&self, id: CauseId, pods: &[&Pod]) -> Remedy {
        let workload = self.workload;
        let Some(current) = self.rollout.current() else {
            return self.available_remedy(id);
        };
        if pods.iter().any(|pod| pod.owner == current.uid) {
            return self.available_remedy(id);
        }
        // Only old pods have it, so an undo would bring it back.
        let stops_in_order = workload
            .ordinals()
            .is_some_and(|ordinals| ordinals.ordered && ordinals.partition == 0);
        let is_never_replaced = workload.updates_on_delete() || stops_in_order;
        let would_go = !matches!(
            id,
            CauseId::Overdue | CauseId::Finalizer | CauseId::NodeNotReady
        );
        if is_never_replaced && would_go {
            Remedy::DeletePods(workload.kind)
        } else {
            Remedy::Elsewhere
        }
    }

    fn available_remedy(&self, id: CauseId) -> Remedy {
        let current = self.rollout.current().map(|current| current.uid);
        let mut revisions = self.store.existing_revisions_of(self.workload.uid);
        let can_undo = self.workload.kind.can(Ability::History)
            && revisions.any(|other| Some(other.uid) != current);
        match rule_of(id).remedy() {
            Remedy::Undo if !can_undo => Remedy::Elsewhere,
            remedy => remedy,
        }
    }

    /// Worth saying only where another revision has pods that are well.
    fn only_revision(&self, pods: &[&Pod]) -> Option<Confinement> {
        let revision = self.rollout.revision(pods.first()?.owner)?;
        let mut others = self
            .rollout
            .revisions
            .iter()
            .filter(|other| other.uid != revision.uid);
        let is_confined = revision.presence == Presence::Exists
            && others.any(|other| other.pods.ready > 0)
            && pods
                .iter()
                .all(|pod| pod.owner == revision.uid && pod.is_active());
        let which = if revision.current {
            Confinement::NewRevision
        } else {
            Confinement::OldRevision
        };
        is_confined.then_some(which)
    }

    /// Worth saying only of several pods, whose siblings elsewhere are well.
    fn only_node(&self, pods: &[&Pod]) -> Option<Confinement> {
        let [first, _, ..] = pods else { return None };
        let mut siblings = self.store.pods_of_revision(first.owner);
        let is_confined = !first.node.is_empty()
            && pods.iter().all(|pod| pod.node == first.node)
            && siblings.any(|pod| pod.ready && pod.node != first.node);
        is_confined.then(|| Confinement::Node(first.node.clone()))
    }
}

//! Runs the rules over a workload, and groups and ranks what they find.

use super::cause::{Cause, Confinement, Gist, Remedy};
use super::cause_id::CauseId;
use super::diagnosis::Detail;
use super::rule::{Finding, Inquiry, Onset, Patience};
use super::rules::rule_of;
use crate::model::assess::{Clock, Presence, Rollout};
use crate::model::kinds::{Ability, Controller};
use crate::model::objects::{Pod, Text, Workload};
use crate::model::store::Store;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// The least that a start may take before we call it stuck.
const SHORTEST_START: Duration = Duration::from_secs(30);
/// How many pod names and distinct messages a cause keeps as evidence.
const EVIDENCE_LIMIT: usize = 4;

/// What really blocks comes first.
pub fn find_causes(
    workload: &Workload,
    rollout: &Rollout,
    store: &Store,
    clock: &Clock,
) -> Vec<Cause> {
    let inquiry = Inquiry {
        workload,
        rollout,
        store,
        clock,
    };
    let of_workload = CauseId::ALL
        .iter()
        .filter_map(|id| inquiry.workload_cause(*id));
    let mut causes: Vec<Cause> = of_workload.collect();
    if !rollout.is_at_rest() {
        causes.extend(inquiry.pod_causes());
    }
    causes.sort_by_key(|cause| (!cause.blocking, cause.id, Reverse(cause.pod_count)));
    causes.shrink_to_fit();
    causes
}

impl<'a> Inquiry<'a> {
    fn workload_cause(&self, id: CauseId) -> Option<Cause> {
        let (gist, evidence) = rule_of(id).in_workload(self)?;
        Some(Cause {
            id,
            gist,
            blocking: true,
            pod_count: 0,
            pods: Vec::new(),
            evidence: Vec::from_iter(evidence),
            confined_to: Vec::new(),
            remedy: self.available_remedy(id),
        })
    }

    fn pod_causes(&self) -> Vec<Cause> {
        let typical_start = self.rollout.typical_start(self.store).unwrap_or_default();
        let start = SHORTEST_START.max(typical_start * 2);
        let awaits_old_pods = self.awaits_old_pods();
        let mut groups: BTreeMap<(CauseId, &str), Vec<Finding>> = BTreeMap::new();
        for revision in &self.rollout.revisions {
            // Looked up in a loop of their own, the cache misses overlap.
            for pod in Vec::from_iter(self.store.pods.unsettled(revision.uid)) {
                let Some((id, finding)) = self.examine(pod) else {
                    continue;
                };
                let Some(mut finding) = self.with_patience(id, finding, start) else {
                    continue;
                };
                // An old pod is on its way out, however badly it is doing.
                finding.blocking &= revision.current || awaits_old_pods || pod.deletion.is_some();
                groups
                    .entry((id, finding.container))
                    .or_default()
                    .push(finding);
            }
        }
        let causes = groups
            .into_iter()
            .map(|((id, _), findings)| self.group(id, findings));
        causes.flatten().collect()
    }

    fn awaits_old_pods(&self) -> bool {
        let kind = self.workload.kind;
        let cannot_tell_old_from_new =
            kind.knows_current_only_by_revisions() && self.rollout.current().is_none();
        kind.spec().controller == Controller::AwaitsOldPods
            || self.workload.updates_on_delete()
            || cannot_tell_old_from_new
    }

    fn examine(&self, pod: &'a Pod) -> Option<(CauseId, Finding<'a>)> {
        if pod.deletion.is_none()
            && let Some(diagnosis) = pod.diagnosis.as_deref()
            && let Some(id) = diagnosis.cause
        {
            let finding = Finding::diagnosed(pod, diagnosis);
            return Some((id, rule_of(id).corroborate(finding, self)?));
        }
        CauseId::ALL
            .iter()
            .find_map(|id| Some((*id, rule_of(*id).in_pod(pod, self)?)))
    }

    fn with_patience(
        &self,
        id: CauseId,
        mut finding: Finding<'a>,
        start: Duration,
    ) -> Option<Finding<'a>> {
        let Some(Onset { since, allowance }) = finding.onset else {
            return Some(finding);
        };
        let has_lasted = |length: Duration| self.clock.is_past(since + length.max(allowance));
        match rule_of(id).patience() {
            Patience::None => Some(finding),
            Patience::ShownDuringAStart => {
                finding.blocking &= has_lasted(start);
                Some(finding)
            }
            Patience::HiddenDuringAStart => has_lasted(start).then_some(finding),
            Patience::HiddenFor(length) => has_lasted(length).then_some(finding),
        }
    }

    fn group(&self, id: CauseId, mut findings: Vec<Finding<'a>>) -> Option<Cause> {
        // Only the first few are named, and there can be thousands.
        let named = EVIDENCE_LIMIT.min(findings.len());
        let order = |finding: &Finding<'a>| (!finding.blocking, &finding.pod.name);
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
            blocking: first.blocking,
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
            remedy: self.remedy_for(id, &pods),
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
        let would_go = !matches!(id, CauseId::Overdue | CauseId::NodeNotReady);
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

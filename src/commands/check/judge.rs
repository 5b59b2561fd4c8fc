//! From all that has been read and asked about one workload to its findings.

use super::dry_run::{Admission, Tried};
use super::output::Checked;
use super::quotas;
use super::references::{Inventory, References};
use super::room::Room;
use crate::model::{Ability, Kind, Link, Resource, Strategy, digest, name_list};
use crate::plan::impact::{Impact, counted_twice};
use crate::plan::new_pods::NewPods;
use crate::plan::new_pods::finding::{Certainty, Finding, FindingId, Findings};
use crate::plan::new_pods::forecast::forecast;
use crate::plan::quota_fit::QuotaFit;
use crate::plan::warning::WarningId;

/// What the workloads of a namespace share.
pub struct Surroundings<'a> {
    pub all: &'a [NewPods<'a>],
    pub inventory: &'a Inventory,
    pub room: Option<&'a Room>,
    pub new_rules: &'a [String],
}

/// `new` is `None` if the workload was refused or could not be read.
pub fn judge(
    mut checked: Checked,
    tried: &Tried,
    new: Option<NewPods>,
    references: &References,
    surroundings: &Surroundings,
) -> Checked {
    checked.findings = tried.findings.clone();
    let Some(new) = new else { return checked };
    let findings = &mut checked.findings;
    let impact = Impact::of(new);
    findings.found.extend(impact.findings.found.clone());
    findings
        .not_checked
        .extend(impact.findings.not_checked.clone());
    if new.to_create() > 0 {
        if let Admission::Refused(refusal) = &tried.admission {
            findings.found.push(refusal.clone());
        } else {
            let fit = impact.quota.as_ref();
            findings.found.extend(quotas::finding(
                new,
                fit,
                &tried.admission,
                surroundings.all,
            ));
        }
        if let Some(QuotaFit::Unread(resource)) = impact.quota {
            let why = Link::why_unknown(new.subject.model.link(resource));
            findings.skip(resource.plural(), why.unwrap_or_default());
        }
        if !surroundings.new_rules.is_empty() {
            let rules = name_list(surroundings.new_rules, 3);
            findings.skip(&format!("what {rules} will admit"), "it is not applied yet");
        }
        surroundings.inventory.check(references, findings);
        if let Some(room) = surroundings.room {
            room.check(new, findings);
        }
    } else if new.after.desired > 0 {
        surroundings.inventory.check_for_later(references, findings);
    }
    check_the_count(new, tried, findings);
    findings.found.extend(outage(new, &impact));
    findings.found.extend(present_trouble(new, tried, findings));
    findings.found.extend(stuck_on_an_old_pod(new));
    if tried.changes.is_none() {
        findings.skip(
            "whether it rolls",
            "only the server can tell what the manifest removes",
        );
        findings
            .found
            .iter_mut()
            .for_each(|it| it.certainty = Certainty::Warns);
    }
    findings.found.sort_by_key(|finding| !finding.blocks());
    let mut forecast = forecast(new, impact.fewest_ready, impact.quota.as_ref());
    forecast.blocked_by = findings.blocked_by();
    let is_held = new.after.paused || new.after.updates_on_delete() || is_all_held_back(new);
    checked.rolls = tried
        .changes
        .as_ref()
        .map(|it| (tried.is_new || !it.is_empty()) && !is_held);
    checked.was_tried = !matches!(tried.admission, Admission::Unknown);
    checked.forecast = Some(forecast);
    checked.change = change_in_words(new, tried);
    checked
}

fn check_the_count(new: NewPods, tried: &Tried, findings: &mut Findings) {
    let (model, from, to) = (
        new.subject.model,
        new.subject.workload.desired,
        new.after.desired,
    );
    if tried.is_new || from == to || !new.after.kind.can(Ability::Scale) {
        return;
    }
    match (
        model.autoscaler_of(new.after),
        Link::why_unknown(model.link(Resource::Autoscalers)),
    ) {
        (Some(autoscaler), _) => findings.found.push(Finding::warning(
            WarningId::ApplyResetsReplicas,
            format!(
                "It takes replicas from {from} to {to}, though HPA {} sets that count.",
                autoscaler.name
            ),
            "Leave replicas out of the manifest. Under kubectl, take it out of the last applied \
             manifest first, with kubectl apply edit-last-applied",
        )),
        (None, Some(why)) => findings.skip("whether an autoscaler sets its replicas", why),
        (None, None) => {}
    }
}

fn outage(new: NewPods, impact: &Impact) -> Option<Finding> {
    let (message, remedy) = match new.after.desired {
        0 if new.after.kind == Kind::DaemonSet => (
            "It matches no node, and is left with no pod.",
            "Check its nodeSelector, affinity and tolerations",
        ),
        0 => (
            "It is left with no ready pod.",
            "Set replicas, unless that is meant",
        ),
        _ if new.after.strategy_fields.strategy == Strategy::Recreate => (
            "It has no ready pod until a new one is ready.",
            "Use RollingUpdate, if two versions may run at once",
        ),
        _ if counted_twice(new) > 0 => (
            "It may have no ready pod for a time, as it scales down and rolls at once.",
            "Lower replicas and change the template in separate releases",
        ),
        _ => (
            "It has no ready pod until a new one is ready.",
            "Run more than one replica, or start a new pod before an old one stops",
        ),
    };
    impact
        .is_an_outage()
        .then(|| Finding::warning(WarningId::Outage, message, remedy))
}

/// An apply that leaves the template as it is cures nothing in it.
fn present_trouble(new: NewPods, tried: &Tried, known: &Findings) -> Option<Finding> {
    tried
        .changes
        .as_ref()
        .filter(|it| it.is_empty() && !tried.is_new)?;
    let cause = new.subject.rollout.causes.iter().find(|it| it.blocking)?;
    let is_known = known
        .found
        .iter()
        .any(|it| it.id == FindingId::Cause(cause.id));
    let message = format!(
        "It is in trouble already, and its template stays the same: {}.",
        cause.sentence_at(new.subject.now)
    );
    (!is_known).then(|| Finding::of(cause.situation, Certainty::Warns, message))
}

/// A StatefulSet that goes in order replaces no pod while another is not ready.
fn stuck_on_an_old_pod(new: NewPods) -> Option<Finding> {
    let mut causes = new.subject.rollout.causes.iter();
    let cause = causes.find(|it| it.blocking && !it.pods.is_empty())?;
    let pods = Vec::from_iter(cause.pods.iter().map(ToString::to_string));
    (new.after.is_ordered() && new.replaces_old_pods() && new.kept.is_none_or(|it| !it.current))
        .then(|| Finding {
            id: FindingId::Cause(cause.id),
            certainty: Certainty::Warns,
            message: format!(
                "It will not roll while {} is not ready, whatever the new template mends.",
                name_list(&pods, 3)
            ),
            remedy: "Once it is applied, replace that pod",
        })
}

fn is_all_held_back(new: NewPods) -> bool {
    new.after.to_update() == 0 && new.after.desired > 0 && new.subject.rollout.pods.active() > 0
}

fn change_in_words(new: NewPods, tried: &Tried) -> String {
    let (before, after) = (new.subject.workload, new.after);
    if tried.is_new {
        return "created".into();
    }
    let mut parts = Vec::new();
    match &tried.changes {
        None => parts.push("may not roll".into()),
        Some(changes) if changes.is_empty() => {}
        Some(changes) => {
            let containers = tried.template["spec"]["containers"]
                .as_array()
                .map_or(1, Vec::len);
            let verb = match (after.paused, after.updates_on_delete()) {
                (true, _) => "rolls once it is resumed",
                (_, true) => "rolls as you delete its pods",
                _ if is_all_held_back(new) => "rolls as you lower its partition",
                _ => "rolls",
            };
            parts.push(format!("{verb}: {}", digest(changes, containers)));
        }
    }
    if before.desired != after.desired {
        parts.push(format!("replicas {} → {}", before.desired, after.desired));
    }
    match parts.is_empty() {
        true if new.replaces_old_pods() => "goes on with the rollout under way".into(),
        true => "does not roll".into(),
        false => parts.join("; "),
    }
}

//! Quotas, as the whole release meets them. `plan/quota_fit.rs` judges one workload alone.

use serde_json::{Value, json};

use super::dry_run::Admission;
use crate::causes::QUOTA_FULL;
use crate::model::{Demand, Quantity, Quota, QuotaLimit, Template, Text};
use crate::plan::new_pods::NewPods;
use crate::plan::new_pods::finding::{Certainty, Finding};
use crate::plan::quota_fit::{QuotaFit, demand_of_revision};
use crate::plan::subject::{Subject, World};

/// `all` are the workloads of the release in this namespace.
pub fn finding(
    new: NewPods,
    fit: Option<&QuotaFit>,
    admission: &Admission,
    all: &[NewPods],
) -> Option<Finding> {
    let pod = demand(new);
    let quotas = new.subject.model.quotas.in_namespace(&new.after.namespace);
    let limits = quotas.filter(|quota| quota.covers(&pod));
    let limits = limits.flat_map(|quota| quota.limits.iter().map(move |limit| (quota, limit)));
    let limits = Vec::from_iter(limits.filter(|(_, limit)| pod.of(&limit.resource) > 0));
    let others = || all.iter().filter(|it| it.after.uid != new.after.uid);
    let others_shrink = limits
        .iter()
        .any(|it| others().any(|other| growth(*other, *it) < 0));
    let may_be_freed = others_will_free_some(new);
    let finding = |is_certain, message| {
        Some(Finding::of(
            QUOTA_FULL,
            Certainty::blocks_if(is_certain),
            message,
        ))
    };

    let is_final = !others_shrink && !may_be_freed;
    let stalls = if is_final { "stalls" } else { "may stall" };
    if let Some(fit) = fit.filter(|it| it.fits() == Some(false)) {
        return finding(is_final, format!("The rollout {stalls}. {fit}"));
    }
    for &(quota, limit) in &limits {
        let grown: i128 = all.iter().map(|it| growth(*it, (quota, limit))).sum();
        let left = i128::from(limit.hard.millis) - i128::from(limit.used.millis) - grown;
        let others_grow = others().any(|it| growth(*it, (quota, limit)) > 0);
        let named = format!(
            "quota {} ({} {}/{})",
            quota.name, limit.resource, limit.used.text, limit.hard.text
        );
        if left < 0 && others_grow && growth(new, (quota, limit)) > 0 {
            let lacking = Quantity::of(&limit.resource, u64::try_from(-left).unwrap_or(u64::MAX));
            let message = format!(
                "The release stalls. Together its workloads need {} more than {named} has.",
                lacking.text
            );
            return finding(!may_be_freed, message);
        } else if left < pod.of(&limit.resource).into()
            && others_grow
            && new.must_stand_beside_old_pods()
        {
            let message = format!(
                "The rest of the release fills {named}, and then this rollout has no room for a \
                 new pod."
            );
            return finding(false, message);
        }
    }
    match (admission, fit) {
        // Only the server knows all that it adds to a pod.
        (Admission::OverQuota(why), _) if new.must_stand_beside_old_pods() => {
            let has_own_leaving = new.subject.rollout.pods.terminating > 0;
            finding(
                is_final && !has_own_leaving,
                format!("The rollout {stalls}, as no old pod may go first: {why}."),
            )
        }
        (_, Some(fit @ (QuotaFit::InTurn { .. } | QuotaFit::Later { .. }))) => {
            finding(false, fit.to_string())
        }
        (Admission::OverQuota(why), _) => finding(
            false,
            format!("A new pod fits only once an old one has ended: {why}."),
        ),
        _ => None,
    }
}

fn demand(new: NewPods) -> Demand {
    let quotas = &new.subject.model.quotas;
    quotas.demand(&new.after.template, &new.after.namespace)
}

/// How much more of it the workload takes once it has rolled out.
fn growth(new: NewPods, (quota, limit): (&Quota, &QuotaLimit)) -> i128 {
    if !new.replaces_old_pods() && new.after.desired == new.subject.rollout.pods.footprint() {
        return 0;
    }
    let pod = demand(new);
    let each = i128::from(pod.of(&limit.resource)) * i128::from(quota.covers(&pod));
    each * i128::from(new.after.desired)
        - taken(new.subject, &new.after.template, quota, &limit.resource)
}

/// By its present pods.
fn taken(subject: Subject, admitted: &Template, quota: &Quota, resource: &str) -> i128 {
    let each = subject.rollout.revisions.iter().map(|revision| {
        let pod = demand_of_revision(subject, revision, admitted);
        let pods = revision.pods.footprint() * u32::from(quota.covers(&pod));
        i128::from(pod.of(resource)) * i128::from(pods)
    });
    each.sum()
}

/// Jobs end, and so do terminating pods and the surge of a rollout.
fn others_will_free_some(new: NewPods) -> bool {
    let rollouts = new.subject.model.rollouts();
    let mut others = rollouts.filter(|(workload, _)| workload.uid != new.after.uid);
    others.any(|(workload, rollout)| {
        let lasting = if workload.job().is_some() {
            0
        } else {
            workload.desired
        };
        rollout.pods.footprint() > lasting
    })
}

/// The manifest of a quota, with the status that it will have.
pub fn with_a_status(manifest: &Value) -> Value {
    let (mut quota, hard) = (manifest.clone(), &manifest["spec"]["hard"]);
    let names = hard.as_object().into_iter().flat_map(|it| it.keys());
    let used = Value::from_iter(names.map(|name| (name.clone(), "0")));
    quota["status"] = json!({"hard": hard, "used": used});
    quota
}

/// From the live quota where that counts the same, and otherwise from the workloads' pods.
pub fn count_its_use(quota: &mut Quota, live: Option<&Quota>, world: World) {
    let used_of = |resource: &Text| {
        let counted = live
            .filter(|it| it.scopes == quota.scopes)
            .into_iter()
            .flat_map(|it| &it.limits);
        let counted = counted
            .filter(|it| it.resource == *resource)
            .map(|it| it.used.clone())
            .next();
        counted.unwrap_or_else(|| {
            let subjects = world
                .model
                .rollouts()
                .map(|(workload, rollout)| world.about(workload, rollout));
            let sum: i128 = subjects
                .map(|it| taken(it, &it.workload.template, quota, resource))
                .sum();
            Quantity::of(resource, sum.try_into().unwrap_or(u64::MAX))
        })
    };
    let used = Vec::from_iter(quota.limits.iter().map(|it| used_of(&it.resource)));
    for (limit, used) in quota.limits.iter_mut().zip(used) {
        limit.used = used;
    }
}

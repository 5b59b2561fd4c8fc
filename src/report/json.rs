//! The JSON output. Its fields are a promise: add to them, and never rename or remove one. See docs/json.md.

use serde::Serialize;
use serde_json::{Value, json};

use crate::change::{Ending, Kubectl, Operation, Plan, Write, standing_warnings};
use crate::model::{
    BlindSpot, Counts, Health, Link, Model, Omissions, Resource, Rollout, Scope, Specifics, Time, Workload,
};

pub(super) const VERSION: u32 = 1;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StatusJson<'a> {
    version: u32,
    live: bool,
    unreadable: usize,
    unread: Vec<BlindSpot>,
    folded_jobs: usize,
    unclaimed_terminating: u32,
    workloads: Vec<WorkloadJson<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct WorkloadJson<'a> {
    kind: &'static str,
    namespace: &'a str,
    name: &'a str,
    state: &'static str,
    desired: u32,
    budget: u32,
    floor: u32,
    footprint: u32,
    pods: Counts,
    causes: Vec<Value>,
    revisions: Vec<Value>,
    policy: &'static str,
    emulated: bool,
    deadline: Option<String>,
    autoscaler: Value,
    managed_by: Option<String>,
    warnings: Value,
    summary: String,
    /// What only some kinds have.
    #[serde(flatten)]
    specifics: Value,
}

pub fn status_json<'a>(model: &'a Model, scope: &'a Scope) -> StatusJson<'a> {
    let omissions = Omissions::of(model, scope);
    StatusJson {
        version: VERSION,
        live: model.health() == Health::Live,
        unreadable: model.unreadable_count(),
        unread: omissions.unread,
        folded_jobs: omissions.finished_jobs,
        unclaimed_terminating: omissions.unclaimed_terminating,
        workloads: model.shown(scope).map(|(workload, rollout)| workload_json(workload, rollout, model)).collect(),
    }
}

pub(super) fn workload_json<'a>(workload: &'a Workload, rollout: &Rollout, model: &Model) -> WorkloadJson<'a> {
    let causes = rollout.causes.iter().map(|cause| {
        json!({"id": cause.id.name(), "message": cause.sentence(), "blocking": cause.blocking,
            "pods": cause.pods, "evidence": cause.evidence, "nextStep": cause.next_step()})
    });
    let revisions = rollout.revisions.iter().map(|revision| {
        json!({"name": revision.name, "revision": revision.number, "current": revision.current,
            "desired": revision.desired, "pods": revision.pods})
    });
    let autoscaler = match (model.link(Resource::Autoscalers), model.autoscaler_of(workload)) {
        (Some(Link::Live), None) => Value::Null,
        (Some(Link::Live), Some(found)) => json!({"name": found.name, "min": found.min, "max": found.max,
            "current": found.current, "desired": found.desired, "metrics": found.metrics, "limitedBy": found.limit,
            "scaledObject": found.scaled_object}),
        _ => json!("unknown"),
    };
    WorkloadJson {
        kind: workload.kind.name(),
        namespace: &workload.namespace,
        name: &workload.name,
        state: rollout.state.name(),
        desired: workload.desired,
        budget: rollout.budget,
        floor: rollout.floor,
        footprint: rollout.pods.footprint(),
        pods: rollout.pods,
        causes: causes.collect(),
        revisions: revisions.collect(),
        policy: rollout.policy.name(),
        emulated: rollout.policy.is_emulated(),
        deadline: rollout.deadline(workload).map(Time::rfc3339),
        autoscaler,
        managed_by: workload.gitops.as_ref().map(ToString::to_string),
        warnings: json!(standing_warnings(workload, model)),
        summary: rollout.summary(workload),
        specifics: match &workload.specifics {
            Specifics::None => json!({}),
            Specifics::StatefulSet(ordinals) => json!({"partition": ordinals.partition}),
            Specifics::Controlled { by, .. } => json!({"controlledBy": by}),
            Specifics::Job(job) => json!({"job": {"parallelism": job.parallelism, "completions": job.completions,
                "active": rollout.pods.active(), "succeeded": job.succeeded, "failed": job.failed}}),
            Specifics::Argo(argo) => {
                json!({"argo": {"stable": argo.stable, "step": argo.step, "pausedBy": argo.pause_reason}})
            }
        },
    }
}

/// `operations` is `None` for a dry run. Otherwise it holds one for each plan that was started.
pub fn change_json(plans: &[Plan], operations: Option<&[Operation]>, kubectl: &Kubectl) -> Value {
    let stored = || operations.into_iter().flatten().flat_map(|operation| &operation.stored);
    let changes = plans.iter().flat_map(|plan| &plan.changes).flat_map(|write| {
        let object = write.object();
        let same = |other: &&Write| {
            other.object() == object
                && other.fields().first().map(|field| &field.to) == write.fields().first().map(|field| &field.to)
        };
        let applied = stored().any(|other| same(&other));
        let change = move |field: &str, from: &Value, to: &Value| {
            json!({"resource": object.resource.plural(), "namespace": object.namespace, "name": object.name,
                "field": field, "from": without_objects(from), "to": without_objects(to), "applied": applied})
        };
        let fields = write.fields().iter();
        let fields =
            fields.map(move |field| change(&field.path.join("."), field.from.as_ref().unwrap_or_default(), &field.to));
        fields.chain(matches!(write, Write::Evict(_)).then(|| change("eviction", &json!(false), &json!(true))))
    });
    let ending =
        operations.map(|operations| operations.iter().filter_map(Operation::ending).max().unwrap_or(Ending::Done));
    let mut document = json!({
        "version": VERSION,
        "result": match ending {
            None => "dry-run",
            Some(Ending::Done) => "done",
            Some(Ending::Stopped) => "stopped",
            Some(Ending::TimedOut) => "timeout",
            Some(Ending::Failed) => "failed",
            Some(Ending::Unknown) => "unknown",
        },
        "changes": changes.collect::<Vec<_>>(),
        "notes": plans.iter().flat_map(|plan| &plan.notes).collect::<Vec<_>>(),
        "warnings": plans.iter().flat_map(|plan| &plan.warnings).collect::<Vec<_>>(),
        "commands": plans.iter().flat_map(|plan| &plan.commands).map(|command| kubectl.line(command)).collect::<Vec<_>>(),
        "steps": operations.into_iter().flatten().flat_map(|operation| &operation.log).map(|(_, line)| line).collect::<Vec<_>>(),
    });
    if let Some(forecast) = plans.iter().find_map(|plan| plan.forecast.as_ref()) {
        document["forecast"] = json!({"worstFootprint": forecast.worst_footprint, "budget": forecast.budget,
            "fewestReady": forecast.fewest_ready, "seconds": forecast.duration.map(|duration| duration.as_secs()),
            "notCovered": forecast.not_covered});
    }
    let victims = || plans.iter().filter_map(|plan| plan.victims.as_ref());
    if victims().next().is_some() {
        document["victims"] = json!({
            "certain": victims().flat_map(|victims| &victims.certain).collect::<Vec<_>>(),
            "tied": victims().flat_map(|victims| &victims.tied).collect::<Vec<_>>(),
            "fromTied": victims().map(|victims| victims.from_tied).sum::<usize>(),
            "went": operations.map(|operations| operations.iter().flat_map(|operation| &operation.went).collect::<Vec<_>>()),
        });
    }
    document
}

/// A template holds environment values, and this output ends up in pipeline logs.
fn without_objects(value: &Value) -> Value {
    if value.is_object() { json!("{…}") } else { value.clone() }
}

impl Serialize for BlindSpot {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

//! The JSON output. Its fields are a promise: add to them, and never rename or remove one. See
//! docs/json.md.

use serde::Serialize;
use serde_json::{Value, json};

use crate::actions::shared::drain_blocks::drain_blocks;
use crate::actions::shared::remedies;
use crate::actions::shared::workload_warnings::workload_warnings;
use crate::cli::output::VERSION;
use crate::model::{
    BadNode, BlindSpot, ChangedField, Counts, Drain, Health, Link, Omissions, PacerState,
    PortStatus, Position, Resource, Specifics, StopCounts, Stops, Time, UnrevertedChange, drains,
};
use crate::plan::subject::Subject;
use crate::plan::warning::Warning;
use crate::session::Session;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StatusJson<'a> {
    version: u32,
    live: bool,
    unreadable: usize,
    unread: Vec<BlindSpot>,
    folded_jobs: usize,
    unclaimed_terminating: u32,
    bad_nodes: Vec<Value>,
    nodes: Option<Vec<Value>>,
    workloads: Vec<WorkloadJson<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WorkloadJson<'a> {
    context: &'a str,
    kind: &'static str,
    namespace: &'a str,
    name: &'a str,
    state: &'static str,
    desired: u32,
    budget: u32,
    floor: u32,
    footprint: u32,
    pods: Counts,
    services: Option<Vec<Value>>,
    stops: Value,
    causes: Vec<Value>,
    revisions: Vec<Value>,
    policy: &'static str,
    emulated: bool,
    pacer: Option<PacerState>,
    deadline: Option<String>,
    autoscaler: Value,
    managed_by: Option<String>,
    warnings: Value,
    #[serde(rename = "standing")]
    unreverted: Vec<Value>,
    summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    controlled_by: Option<String>,
    /// What only some kinds have.
    #[serde(flatten)]
    specifics: Value,
}

pub fn status_json(session: &Session) -> StatusJson<'_> {
    let Session { model, scope, .. } = session;
    let omissions = Omissions::of(model, scope);
    let bad_node = |node: &BadNode| {
        let remedy =
            remedies::leave_node_command(session.world(), scope.namespace.as_deref(), &node.name);
        json!({
            "name": node.name,
            "pods": node.pods,
            "workloads": node.workloads,
            "remedy": remedy.to_string(),
        })
    };
    let is_listing_nodes = model.link(Resource::Nodes) == Some(&Link::Loading);
    let nodes = drains(model)
        .iter()
        .map(|it| drain_json(it, session))
        .collect();
    StatusJson {
        version: VERSION,
        live: model.health() == Health::Live,
        unreadable: model.unreadable_count(),
        unread: omissions.unread,
        folded_jobs: omissions.finished_jobs,
        unclaimed_terminating: omissions.unclaimed_terminating,
        bad_nodes: model.bad_nodes().iter().map(bad_node).collect(),
        nodes: (!is_listing_nodes).then_some(nodes),
        workloads: session
            .shown()
            .map(|it| workload_json(it, session))
            .collect(),
    }
}

fn drain_json(drain: &Drain, session: &Session) -> Value {
    let blocks = drain_blocks(drain, session.world())
        .into_iter()
        .map(|block| {
            json!({
                "namespace": block.workload.namespace,
                "kind": block.workload.kind.name(),
                "workload": block.workload.name,
                "pdb": block.budget,
                "message": block.message,
                "remedy": block.remedy.map(|command| command.to_string()),
            })
        });
    json!({
        "name": drain.node,
        "cordoned": drain.sign.is_cordoned(),
        "pods": drain.pods.len(),
        "blockedBy": Vec::from_iter(blocks),
    })
}

pub fn workload_json<'a>(subject: Subject<'a>, session: &'a Session) -> WorkloadJson<'a> {
    let Subject {
        workload,
        rollout,
        model,
        ..
    } = subject;
    let causes = rollout.causes.iter().map(|cause| {
        json!({
            "id": cause.id.name(),
            "message": cause.sentence_at(subject.now),
            "blocking": cause.blocking,
            "waitingFor": cause.wait.and_then(|wait| wait.situation.waiting_for),
            "blocksAt": cause.blocks_at().map(Time::rfc3339),
            "pods": cause.pods,
            "evidence": cause.evidence,
            "nextStep": remedies::next_step(cause, subject),
            "remedy": remedies::remedy_command(subject, cause).map(|command| command.to_string()),
        })
    });
    let revisions = rollout.revisions.iter().map(|revision| {
        json!({"name": revision.name, "revision": revision.number, "current": revision.current,
            "desired": revision.desired, "pods": revision.pods})
    });
    let autoscaler = match (
        model.link(Resource::Autoscalers),
        model.autoscaler_of(workload),
    ) {
        (Some(Link::Live), None) => Value::Null,
        (Some(Link::Live), Some(found)) => {
            json!({"name": found.name, "min": found.min, "max": found.max,
            "current": found.current, "desired": found.desired, "metrics": found.metrics,
            "limitedBy": found.limit,
            "scaledObject": found.scaled_object})
        }
        _ => json!("unknown"),
    };
    WorkloadJson {
        context: &session.info.context,
        kind: workload.kind.name(),
        namespace: &workload.namespace,
        name: &workload.name,
        state: rollout.state.name(),
        desired: workload.desired,
        budget: rollout.budget,
        floor: rollout.floor,
        footprint: rollout.pods.footprint(),
        pods: rollout.pods,
        services: rollout
            .services
            .known()
            .map(|ports| ports.iter().map(port_json).collect()),
        stops: stops_json(model.stops(workload.uid)),
        causes: causes.collect(),
        revisions: revisions.collect(),
        policy: rollout.policy.name(),
        emulated: rollout.policy.is_emulated(),
        pacer: rollout.pacer,
        deadline: rollout.deadline(workload).map(Time::rfc3339),
        autoscaler,
        managed_by: workload.gitops.as_ref().map(ToString::to_string),
        warnings: warnings_json(&workload_warnings(subject)),
        unreverted: model
            .unreverted_changes(workload)
            .map(|change| unreverted_json(change, subject))
            .collect(),
        summary: rollout.summary(workload),
        controlled_by: workload.controlled_by.as_ref().map(ToString::to_string),
        specifics: match &workload.specifics {
            Specifics::None => json!({}),
            Specifics::StatefulSet(ordinals) => json!({"partition": ordinals.partition}),
            Specifics::Job(job) => {
                json!({"job": {"parallelism": job.parallelism, "completions": job.completions,
                "active": rollout.pods.active(), "succeeded": job.succeeded, "failed": job.failed}})
            }
            Specifics::Argo(argo) => {
                json!({"argo": {"stable": argo.stable, "step": argo.step,
                    "pausedBy": argo.pause_reason}})
            }
        },
    }
}

fn port_json(status: &PortStatus) -> Value {
    json!({
        "name": status.service.name,
        "port": status.port().number,
        "serving": status.own.serving,
        "stopping": status.own.stopping,
    })
}

pub fn stops_json(stops: Option<&Stops>) -> Value {
    let none = StopCounts::default();
    let counts = stops.map_or(&none, |stops| &stops.all);
    json!({"seen": counts.seen, "killed": counts.killed, "tooSoon": counts.too_soon})
}

fn unreverted_json(change: &UnrevertedChange, subject: Subject) -> Value {
    let value = |position: &Position| match position {
        Position::Replicas(count) => json!(count),
        Position::Bounds { min, max } => json!({"min": min, "max": max}),
        Position::Paused(is_so)
        | Position::Suspended(is_so)
        | Position::Cordon {
            is_cordoned: is_so, ..
        } => json!(is_so),
        Position::Policy { .. } => json!(position.to_string()),
        Position::Annotation { value, .. } => json!(value.as_ref().map(|_| "{…}")),
    };
    let field = change.to.field();
    let mut document = json!({
        "field": field.name(),
        "from": value(&change.from),
        "to": value(&change.to),
        "at": change.at.map(Time::rfc3339),
        "by": change.by,
    });
    match field {
        ChangedField::Cordon(node) => document["node"] = json!(node),
        ChangedField::Annotation(key) => document["key"] = json!(key),
        _ => {}
    }
    if !subject
        .model
        .doubt_about(subject.workload, change)
        .is_empty()
    {
        document["checked"] = json!(false);
    }
    document
}

pub fn warnings_json<'a>(warnings: impl IntoIterator<Item = &'a Warning>) -> Value {
    let each =
        |warning: &Warning| json!({"id": warning.id, "message": warning.message.to_string()});
    warnings.into_iter().map(each).collect()
}

impl Serialize for BlindSpot {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

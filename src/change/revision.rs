//! Undo, restart, pause and resume, as kubectl does them, and the difference between two templates.

use serde_json::{Map, Value, json};
use similar::{ChangeTag, TextDiff};

use super::plan::{Subject, refuse};
use super::warnings::WarningId;
use super::{Action, FieldChange, Forecast, PaceFields, Plan, Refusal, Write, kubectl};
use crate::model::{Kind, RevisionHistory, Strategy, Text, Time, clean};
use crate::words::count_of;

/// An undo keeps these from the Deployment, and takes every other annotation from the ReplicaSet.
const KEPT_ANNOTATIONS: [&str; 6] = [
    "kubectl.kubernetes.io/last-applied-configuration",
    "deployment.kubernetes.io/revision",
    "deployment.kubernetes.io/revision-history",
    "deployment.kubernetes.io/desired-replicas",
    "deployment.kubernetes.io/max-replicas",
    "deprecated.deployment.rollback.to",
];

pub(super) fn undo(
    subject: Subject,
    history: &RevisionHistory,
    to_revision: Option<i64>,
    lift: bool,
) -> Result<Plan, Refusal> {
    let Subject { workload, rollout, .. } = subject;
    let reference = workload.reference();
    let target = match to_revision {
        Some(number) => {
            history.revision(number).ok_or(format!("{reference} has no revision {number} in its history"))?
        }
        None => history.previous().ok_or(format!("{reference} has no earlier revision to go back to"))?,
    };
    if workload.paused {
        return refuse(format!("{reference} is paused: resume it before an undo"));
    }
    let summary = format!("undo {reference} to revision {} ({})", target.number, target.images);
    if target.template == history.template {
        let mut plan = subject.plan(summary, Vec::new());
        plan.notes.push(format!("The template already matches revision {}.", target.number));
        return Ok(plan);
    }
    let is_kept = |key: &String| KEPT_ANNOTATIONS.contains(&key.as_str());
    let kept = history.annotations.iter().filter(|(key, _)| is_kept(key));
    let restored = target.annotations.iter().filter(|(key, _)| !is_kept(key));
    let annotations: Map<String, Value> =
        kept.chain(restored).map(|(key, value)| (key.clone(), value.clone())).collect();
    let mut fields = vec![
        FieldChange::new(&["spec", "template"], &history.template, &target.template),
        FieldChange::new(&["metadata", "annotations"], &history.annotations, annotations),
    ];
    // The other kinds keep their annotations.
    fields.truncate(if workload.kind == Kind::Deployment { 2 } else { 1 });
    let mut commands =
        vec![subject.command(["rollout", "undo", &reference, &format!("--to-revision={}", target.number)])];
    let lift = lift && rollout.policy.is_emulated();
    if lift {
        let pace = PaceFields::of(workload);
        let lifting = pace.changes_to(&pace.lifted());
        commands.insert(0, subject.command(kubectl::patch(reference, &lifting)));
        fields.extend(lifting);
    }
    let mut plan = subject.plan(summary, vec![Write::Patch(workload.object(), fields)]);
    plan.commands = commands;
    if lift {
        plan.notes.push("The emulated TerminationComplete is lifted too, so that the rollback is fast.".into());
    } else {
        describe_rollout(subject, &mut plan);
    }
    Ok(plan)
}

pub(super) fn restart(subject: Subject, at: Time) -> Result<Plan, Refusal> {
    let reference = subject.workload.reference();
    if subject.workload.paused {
        return refuse(format!("{reference} is paused: resume it before a restart"));
    }
    let path = vec!["spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt"];
    let field = FieldChange { path, from: None, to: json!(at.rfc3339()) };
    let mut plan =
        subject.plan(format!("restart {reference}"), vec![Write::Patch(subject.workload.object(), vec![field])]);
    plan.commands.push(subject.command(["rollout", "restart", &reference]));
    let spares_some = subject.workload.updates_on_delete() || subject.workload.to_update() < subject.workload.desired;
    plan.notes.push(
        if spares_some { "This makes a new revision." } else { "Every pod is replaced, as a new revision." }.into(),
    );
    describe_rollout(subject, &mut plan);
    Ok(plan)
}

/// What the pacing means for the rollout that a change starts.
fn describe_rollout(subject: Subject, plan: &mut Plan) {
    let Subject { workload, rollout, model, .. } = subject;
    if workload.pacing.strategy == Strategy::Recreate {
        plan.notes.push("The strategy is Recreate: every pod stops before any starts.".into());
    }
    if workload.updates_on_delete() {
        plan.notes.push("The strategy is OnDelete: no pod changes until you delete it.".into());
    } else if let Some(ordinals) = workload.ordinals() {
        plan.notes
            .extend((ordinals.partition > 0).then(|| {
                format!("The partition keeps the first {} as they are.", count_of(ordinals.partition, "pod"))
            }));
        let broken = subject.names(&subject.broken_ordered_pods());
        plan.warnings.extend((!broken.is_empty()).then(|| {
            WarningId::BrokenPod.says(format!(
                "A StatefulSet replaces nothing while a pod is not ready. Afterwards, run: kubectl -n {} delete pod {}",
                workload.namespace,
                broken.join(" ")
            ))
        }));
    }
    if rollout.policy.is_emulated() {
        let duration = Forecast::of(&PaceFields::of(workload), workload, rollout, model).duration_in_words();
        plan.warnings.push(WarningId::Emulated.says(format!(
            "The emulated TerminationComplete holds each step for {}s. Duration: {duration}.",
            workload.pacing.min_ready_seconds
        )));
    }
}

pub(super) fn pause(subject: Subject, paused: bool) -> Result<Plan, Refusal> {
    let Subject { workload, rollout, .. } = subject;
    let (reference, verb) = (workload.reference(), if paused { "pause" } else { "resume" });
    if workload.paused == paused {
        return refuse(format!("{reference} is {} paused", if paused { "already" } else { "not" }));
    }
    let field = FieldChange::new(&["spec", "paused"], !paused, paused);
    let mut plan = subject.plan(format!("{verb} {reference}"), vec![Write::Patch(workload.object(), vec![field])]);
    plan.commands.push(subject.command(["rollout", verb, &reference]));
    plan.inverse = Some(Action::Pause(!paused));
    if !paused {
        plan.notes.push("The rollout goes on, with every template change made while it was paused.".into());
        return Ok(plan);
    }
    let mut unfrozen =
        "Pause is not a freeze: scaling goes on, lost pods are replaced, and undo and restart are refused.".to_owned();
    if workload.pacing.strategy == Strategy::Recreate && rollout.pods.terminating > 0 && rollout.pods.active() == 0 {
        unfrozen += &format!(
            " Pausing this Recreate now starts {} pods at once, perhaps of the old version.",
            workload.desired
        );
    } else if rollout.has_old_pods() {
        unfrozen +=
            " Mid-rollout the controller also tops the ReplicaSets up to replicas + maxSurge, with old pods too.";
    }
    plan.warnings.push(WarningId::Paused.says(unfrozen));
    Ok(plan)
}

#[derive(Clone, Debug, PartialEq)]
pub enum DiffLine {
    Same(Text),
    Removed(Text),
    Added(Text),
    /// Unchanged lines left out.
    Gap,
}

impl std::fmt::Display for DiffLine {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Same(line) => write!(out, "  {line}"),
            Self::Removed(line) => write!(out, "- {line}"),
            Self::Added(line) => write!(out, "+ {line}"),
            Self::Gap => write!(out, "  …"),
        }
    }
}

/// The two templates as YAML, with two lines of context around each change.
pub fn template_diff(before: &Value, after: &Value) -> Vec<DiffLine> {
    let yaml = |template| serde_saphyr::to_string(template).unwrap_or_else(|_| format!("{template:#}"));
    let (before, after) = (yaml(before), yaml(after));
    let diff = TextDiff::from_lines(&before, &after);
    let hunks = diff.grouped_ops(2).into_iter().map(|hunk| {
        let lines = hunk.iter().flat_map(|operation| diff.iter_changes(operation)).map(|change| {
            let line = clean(change.value().trim_end_matches('\n'));
            match change.tag() {
                ChangeTag::Equal => DiffLine::Same(line),
                ChangeTag::Delete => DiffLine::Removed(line),
                ChangeTag::Insert => DiffLine::Added(line),
            }
        });
        lines.collect::<Vec<_>>()
    });
    hunks.collect::<Vec<_>>().join(&DiffLine::Gap)
}

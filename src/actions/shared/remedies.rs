//! From a cause to the command that cures it, and to the advice where there is none.

use super::config_warnings::put_the_values_back;
use crate::actions::policy::fields::PolicyFields;
use crate::actions::policy::forecast::forecast_for;
use crate::actions::set::plan::ContainerEdit;
use crate::actions::undo::stay::{Safeguard, has_just_been_undone, was_undone};
use crate::causes::{Cause, CauseId, LEFT_BY_A_RELEASE, Remedy};
use crate::model::{
    Ability, Amounts, ChangedField, ConfigChange, ImageEdit, Intervention, Model, Text,
    TrackRecords,
};
use crate::plan::kubectl::ShellCommand;
use crate::plan::subject::{Subject, World};

/// The cause's own, unless that could not help or has just been undone.
pub fn remedy_for(subject: Subject, cause: &Cause) -> Option<Remedy> {
    let Subject {
        workload,
        rollout,
        model,
        ..
    } = subject;
    if changed_config_behind(cause, subject).is_some() {
        let can_pause = workload.kind.can(Ability::Pause) && !workload.paused;
        return (can_pause && subject.configuration().has_serving_pods()).then_some(Remedy::Pause);
    }
    let remedy = model.remedy_for(cause)?;
    match remedy {
        Remedy::Undo { .. } | Remedy::SetImage { .. } | Remedy::SetMemory { .. }
            if was_undone(subject) =>
        {
            let revision = TrackRecords::of(rollout, model).way_back()?;
            (Safeguard::needed_by(subject) != Safeguard::None).then_some(Remedy::Undo { revision })
        }
        Remedy::Recreate | Remedy::StopOneFirst | Remedy::AwaitTermination
            if has_just_been_undone(subject, &ChangedField::Policy) =>
        {
            None
        }
        Remedy::RaiseMaximum(_) if has_just_been_undone(subject, &ChangedField::Bounds) => None,
        // The policy is one only where its forecast beats that of doing nothing.
        Remedy::AwaitTermination => {
            let switched = forecast_for(&PolicyFields::emulating(subject, None).ok()?, subject);
            let as_it_is = forecast_for(&PolicyFields::of(workload), subject);
            switched.finishes_before(&as_it_is).then_some(remedy)
        }
        _ => Some(remedy),
    }
}

/// If a ConfigMap is all that has changed, and could have this effect.
pub fn changed_config_behind<'a>(cause: &Cause, subject: Subject<'a>) -> Option<ConfigChange<'a>> {
    use CauseId::{ConfigError, CrashLoop, Deadline, InitFailing, ProbeFailing};
    let could_be = matches!(
        cause.id,
        ConfigError | CrashLoop | Deadline | InitFailing | ProbeFailing
    );
    let is_a_nodes = matches!(subject.model.remedy_for(cause), Some(Remedy::LeaveNode(_)));
    (could_be && !is_a_nodes).then(|| subject.configuration().only_change())?
}

/// To follow "F" or "Remedy:".
pub fn remedy_in_words(remedy: &Remedy, subject: Subject) -> String {
    match (remedy, Safeguard::needed_by(subject)) {
        (Remedy::Undo { .. }, Safeguard::Suspend) => format!("suspend its sync and {remedy}"),
        (Remedy::Undo { .. }, Safeguard::Pause) => format!("{remedy} and pause"),
        (Remedy::LeaveNode(node), _) if subject.model.nodes.is_leaving(node) => {
            format!("replace the pods on {node}")
        }
        _ => remedy.to_string(),
    }
}

/// `None` if there is no remedy, or it lacks a value that only a person can give.
pub fn remedy_command(subject: Subject, cause: &Cause) -> Option<ShellCommand> {
    let reference = subject.workload.reference();
    let on_it = |verb: &str, rest: &[&str]| {
        let words = [&[verb, &reference], rest].concat();
        Vec::from_iter(words.into_iter().map(String::from))
    };
    let set = |edit: ContainerEdit| [vec!["set".into()], edit.arguments(&reference)].concat();
    let arguments = match remedy_for(subject, cause)? {
        Remedy::Undo { revision } => {
            let mut words = on_it("undo", &["--to-revision", &revision.to_string()]);
            words.extend(subject.workload.paused.then(|| "--resume".into()));
            words.extend(Safeguard::needed_by(subject).flag().map(String::from));
            words
        }
        Remedy::SetImage { container, image } => set(ContainerEdit::Images(vec![ImageEdit {
            container,
            image: image?,
        }])),
        Remedy::SetMemory { container, limit } => set(ContainerEdit::Resources {
            container,
            limits: Amounts([("memory".into(), limit)].into()),
            requests: Amounts::default(),
        }),
        Remedy::ReplacePods | Remedy::Unblock => {
            let pods = cause.pods.iter().map(ToString::to_string);
            ["replace".into()].into_iter().chain(pods).collect()
        }
        Remedy::LeaveNode(node) => leaving(subject.model, &node)
            .into_iter()
            .map(String::from)
            .collect(),
        Remedy::Recreate => on_it("policy", &["recreate"]),
        Remedy::StopOneFirst => {
            let limits = ["--max-surge", "0", "--max-unavailable", "1"];
            on_it("policy", &[&["rolling-update"], &limits[..]].concat())
        }
        Remedy::AwaitTermination => on_it("policy", &["termination-complete"]),
        Remedy::Pause => on_it("pause", &[]),
        Remedy::Nudge => on_it("nudge", &[]),
        Remedy::RaiseMaximum(max) => on_it("bounds", &["--max", &max.to_string()]),
    };
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    Some(subject.own_command(&arguments))
}

pub fn leave_node_command(world: World, namespace: Option<&str>, node: &str) -> ShellCommand {
    world
        .kubectl
        .own_command(namespace, &leaving(world.model, node))
}

fn leaving<'a>(model: &Model, node: &'a str) -> Vec<&'a str> {
    let mut words = vec!["replace", "--node", node];
    words.extend((!model.nodes.is_leaving(node)).then_some("--cordon"));
    words
}

/// `web-1 on node-a, web-2 on node-b and 3 more`.
pub fn pods_with_nodes(cause: &Cause, subject: Subject) -> String {
    let with_node = |name: &Text| {
        let mut pods = subject.rollout.all_pods(subject.model);
        match pods.find(|pod| *name == *pod.name && !pod.node.is_empty()) {
            Some(pod) => format!("{name} on {}", pod.node),
            None => name.to_string(),
        }
    };
    cause.and_the_rest(Vec::from_iter(cause.pods.iter().map(with_node)).join(", "))
}

pub fn advice_for(intervention: Intervention, subject: Subject) -> String {
    let Subject {
        workload, rollout, ..
    } = subject;
    let reference = workload.reference();
    let patch = |patch: &str| subject.command(&["patch", &reference, "--type=merge", "-p", patch]);
    match intervention {
        Intervention::Resume if workload.job().is_some() => format!(
            "it is suspended. To resume it: {}",
            patch(r#"{"spec":{"suspend":false}}"#)
        ),
        Intervention::Resume if rollout.is_left_paused() => format!(
            "a pacer left it paused. To resume it: {}",
            subject.own_command(&["resume", &reference])
        ),
        Intervention::Resume if workload.kind.can(Ability::Pause) => format!(
            "it is paused. To resume it: {}",
            subject.own_command(&["resume", &reference])
        ),
        Intervention::Resume => format!(
            "it is paused. To resume it: {}",
            patch(r#"{"spec":{"paused":false}}"#)
        ),
        Intervention::DeleteOldPods | Intervention::RaiseParallelism => rollout.summary(workload),
        Intervention::Promote => format!(
            "{}, until it is promoted with Argo's plugin",
            rollout.summary(workload)
        ),
        Intervention::StartByHand => "it has no trigger, so it waits for oc rollout latest".into(),
    }
}

pub fn next_step(cause: &Cause, subject: Subject) -> String {
    let Subject {
        workload,
        rollout,
        model,
        ..
    } = subject;
    let can_undo = || TrackRecords::of(rollout, model).way_back().is_some();
    let can_pause = workload.kind.can(Ability::Pause) && !workload.paused;
    if let Some(change) = changed_config_behind(cause, subject) {
        return put_the_values_back(change, subject);
    }
    match remedy_for(subject, cause) {
        _ if let (true, Some(ownership)) = (was_undone(subject), subject.ownership()) => format!(
            "Fix the manifest in Git. {} has put this template back once already.",
            ownership.gitops
        ),
        Some(Remedy::Undo { .. })
            if cause.situation == LEFT_BY_A_RELEASE && can_pause && rollout.has_old_pods() =>
        {
            format!(
                "{}, or undo. A pause keeps the old pods meanwhile.",
                cause.situation.next_step
            )
        }
        Some(Remedy::Undo { .. } | Remedy::SetImage { .. } | Remedy::SetMemory { .. })
            if can_undo() =>
        {
            format!("{}, or undo.", cause.situation.next_step)
        }
        Some(Remedy::StopOneFirst) => "The old pods leave no node for a new one, and stay until a \
             new one is ready. Let one old pod stop first."
            .into(),
        Some(Remedy::Unblock) => format!(
            "Delete {}. The {} does not replace a broken pod by itself.",
            cause.pod_names(),
            workload.kind.name()
        ),
        Some(Remedy::LeaveNode(node)) => {
            format!("Check node {node}, or move its pods elsewhere.")
        }
        Some(Remedy::AwaitTermination) => "Make replacements wait for terminating pods, which \
                                           count against the quota."
            .into(),
        _ => format!("{}.", cause.situation.next_step),
    }
}

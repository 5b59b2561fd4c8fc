//! Editing deletion costs, and saying when one will not help.

use super::plan::{Step, Subject, refuse};
use super::warnings::WarningId;
use super::{Action, CostEdit, FieldChange, Plan, Refusal, Warning, Write};
use crate::model::{COST_ANNOTATION, Phase, Pod, Prediction, Resize, Text, parse_cost};
use crate::words::{count_of, name_list};

/// Far from 0, and still too small to steer Karpenter, which reads the same annotation.
pub const GOES_FIRST: i32 = -1_000;
pub const PROTECTED: i32 = 1_000;

pub(super) fn write(subject: Subject, pod: &Pod, from: Option<&Text>, to: Option<&Text>) -> Write {
    let field = FieldChange::new(&["metadata", "annotations", COST_ANNOTATION], from, to);
    Write::Patch(subject.workload.pod_object(pod), vec![field])
}

pub(super) fn plan(subject: Subject, edits: &[CostEdit]) -> Result<Plan, Refusal> {
    let present =
        edits.iter().filter_map(|edit| Some((subject.model.pod(edit.pod).filter(|pod| pod.is_active())?, edit)));
    let present: Vec<(&Pod, &CostEdit)> = present.collect();
    let Some((first, first_edit)) = present.first() else {
        return refuse("a cost has no effect on a pod that is terminating, finished or gone");
    };
    if let Some((pod, _)) =
        present.iter().find(|(pod, edit)| ![&edit.from, &edit.to].contains(&&pod.cost_text().cloned()))
    {
        let cost = pod.cost_text().map_or("unset", Text::as_str);
        return refuse(format!("the cost of {} was changed to {cost} meanwhile", pod.name));
    }
    let which = if present.len() == 1 { format!("pod/{}", first.name) } else { count_of(present.len(), "pod") };
    let summary = match &first_edit.to {
        _ if present.iter().any(|(_, edit)| edit.to != first_edit.to) => {
            format!("restore the deletion cost of {which}")
        }
        Some(cost) => format!("set the deletion cost of {which} to {cost}"),
        None => format!("clear the deletion cost of {which}"),
    };
    let writes = present.iter().map(|(pod, edit)| write(subject, pod, pod.cost_text(), edit.to.as_ref()));
    let mut plan = subject.plan(summary, writes.collect());
    plan.steps = plan.changes.iter().cloned().map(Step::Attempt).chain([Step::Confirm]).collect();
    if present.len() < edits.len() {
        plan.notes
            .push(format!("Left out: {} terminating, finished or gone.", count_of(edits.len() - present.len(), "pod")));
    }
    plan.notes.push("A lower cost goes sooner, among equally ready pods of one ReplicaSet.".into());
    plan.warnings.extend(will_not_help(subject, &present));

    let mut by_value = present.clone();
    by_value.sort_by_key(|(pod, edit)| (&edit.to, &pod.name));
    for same in by_value.chunk_by(|a, b| a.1.to == b.1.to) {
        let assignment =
            same[0].1.to.as_ref().map_or(format!("{COST_ANNOTATION}-"), |to| format!("{COST_ANNOTATION}={to}"));
        let pods = same.iter().map(|(pod, _)| &*pod.name);
        plan.commands
            .push(subject.command(["annotate", "--overwrite", "pod"].into_iter().chain(pods).chain([&*assignment])));
    }
    let changed = present.iter().filter(|(pod, edit)| pod.cost_text() != edit.to.as_ref());
    let inverse = changed.map(|(pod, edit)| CostEdit { pod: pod.uid, from: edit.to.clone(), to: edit.from.clone() });
    plan.inverse = Some(Action::Cost(inverse.collect()));
    Ok(plan)
}

/// Rules 1 to 3 of the scale-down order, which come before cost.
fn readiness(pod: &Pod) -> (bool, Phase, bool) {
    (!pod.node.is_empty(), pod.phase, pod.ready)
}

fn outranked(message: String) -> Warning {
    Warning { id: WarningId::CostOutranked, message }
}

fn will_not_help(subject: Subject, edits: &[(&Pod, &CostEdit)]) -> Vec<Warning> {
    let cost = |edit: &CostEdit| edit.to.as_ref().and_then(|to| parse_cost(to).ok()).unwrap_or(0);
    let next_scale_down = subject.predict(subject.workload.desired.saturating_sub(1));
    let mut warnings = Vec::new();
    for revision in &subject.rollout.revisions {
        let edited = || edits.iter().filter(|(pod, _)| pod.owner == revision.uid);
        let siblings = || subject.model.pods_of_revision(revision.uid).filter(|pod| pod.is_active());
        if let Some(cheapened) = edited().filter(|(_, edit)| cost(edit) < 0).map(|(pod, _)| readiness(pod)).max() {
            let ahead =
                siblings().filter(|pod| readiness(pod) < cheapened && edited().all(|(own, _)| own.uid != pod.uid));
            let ahead: Vec<&str> = ahead.map(|pod| &*pod.name).collect();
            if !ahead.is_empty() {
                warnings.push(outranked(format!(
                    "Not being ready outranks any cost, so {} would go first.",
                    name_list(&ahead, 3)
                )));
            }
            let shrinks = |resize: &Resize| resize.revision == revision.uid && resize.lowest < resize.from;
            if subject.rollout.has_old_pods()
                && !next_scale_down.resizes.is_empty()
                && !next_scale_down.resizes.iter().any(shrinks)
            {
                let name = &revision.name;
                warnings.push(outranked(format!(
                    "Cost only orders pods within one ReplicaSet, and {name} will not shrink if you scale down by one."
                )));
            }
        }
        let best = siblings().map(readiness).max();
        let exposed = edited().filter(|(pod, edit)| cost(edit) > 0 && Some(readiness(pod)) < best);
        let exposed: Vec<&str> = exposed.map(|(pod, _)| &*pod.name).collect();
        if !exposed.is_empty() {
            warnings.push(outranked(format!("No cost protects a pod that is not ready: {}.", name_list(&exposed, 3))));
        }
    }
    warnings
}

/// Pods that will survive this scale-down although a pod with a higher cost will not.
pub(super) fn outranked_in(subject: Subject, prediction: &Prediction) -> Option<Warning> {
    let victims = prediction.certain.iter().chain(&prediction.tied).filter_map(|uid| subject.model.pod(*uid));
    let dearest = victims.clone().max_by_key(|pod| pod.effective_cost())?;
    let going: std::collections::HashSet<_> = victims.map(|pod| pod.uid).collect();
    let spared = subject.model.pods_of(subject.rollout).filter(|pod| pod.is_active() && !going.contains(&pod.uid));
    let cheapest = spared.min_by_key(|pod| (pod.effective_cost(), &pod.name))?;
    let why = match cheapest.owner == dearest.owner {
        true => "not being ready outranks any cost",
        false => "cost only orders pods within one ReplicaSet",
    };
    let (low, high) = (cheapest.effective_cost(), dearest.effective_cost());
    (low < high).then(|| {
        outranked(format!("{} (cost {low}) stays and {} (cost {high}) goes: {why}.", cheapest.name, dearest.name))
    })
}

//! Editing deletion costs, and saying when one will not help.

use clap::{ArgGroup, Args};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use super::shared::args::{Chosen, LookedUp, WriteArgs, for_each};
use super::shared::field::{Field, Values};
use super::shared::form::{Form, NoPlan, Opened, Selection, only};
use crate::cli::exit::Failure;
use crate::cli::flags::WriteFlags;
use crate::model::{
    Ability, COST_ANNOTATION, Phase, Pod, Prediction, Resize, Text, Uid, count_of, name_list,
    parse_cost,
};
use crate::plan::Plan;
use crate::plan::change::{Change, Intent};
use crate::plan::kubectl::ShellCommand;
use crate::plan::refusal::{ChangedMeanwhile, Found, Refusal, refuse};
use crate::plan::step::{Cleanup, Step};
use crate::plan::subject::Subject;
use crate::plan::warning::{Warning, WarningId};
use crate::plan::write::{FieldChange, Receipt, Write};

/// Far from 0, and too small to steer Karpenter, which reads the same annotation.
pub const GOES_FIRST: i32 = -1_000;
pub const PROTECTED: i32 = 1_000;

#[derive(Debug)]
pub struct SetCosts(pub Vec<CostEdit>);

#[derive(Clone, Debug)]
pub struct CostEdit {
    pub pod: Uid,
    pub from: Option<Text>,
    pub to: Option<Text>,
}

impl CostEdit {
    pub fn new(pod: &Pod, to: Option<i32>) -> Self {
        Self {
            pod: pod.uid,
            from: pod.cost_text().cloned(),
            to: to.map(|cost| cost.to_string().into()),
        }
    }

    pub fn reversed(&self) -> Self {
        Self {
            pod: self.pod,
            from: self.to.clone(),
            to: self.from.clone(),
        }
    }

    pub fn write(&self, subject: Subject, pod: &Pod) -> Write {
        let path = ["metadata", "annotations", COST_ANNOTATION];
        let field = FieldChange::new(&path, &self.from, &self.to);
        Write::Patch(subject.workload.pod_object(pod), vec![field])
    }

    fn effective(&self) -> i32 {
        self.to
            .as_ref()
            .and_then(|to| parse_cost(to).ok())
            .unwrap_or(0)
    }
}

/// The cost that makes a pod go before any of these.
pub fn cost_below<'a>(pods: impl Iterator<Item = &'a Pod>) -> i32 {
    let below_each = pods.map(|pod| pod.effective_cost().saturating_sub(1));
    below_each.fold(GOES_FIRST, i32::min)
}

/// For a scale-down to come. If that is not made, the cost is put back.
pub fn cheapen(subject: Subject, pod: &Pod, cost: i32) -> Step {
    let edit = CostEdit::new(pod, Some(cost));
    let cleanup = Cleanup {
        write: edit.reversed().write(subject, pod),
        command: cost_command(subject, [&*pod.name], edit.from.as_ref()),
    };
    Step::Temporary(edit.write(subject, pod), cleanup)
}

type Edited<'a> = (&'a Pod, &'a CostEdit);

impl SetCosts {
    fn of_active_pods<'a>(&'a self, subject: Subject<'a>) -> Vec<Edited<'a>> {
        let with_pod = |edit: &'a CostEdit| Some((subject.active_pod(edit.pod)?, edit));
        self.0.iter().filter_map(with_pod).collect()
    }
}

impl Change for SetCosts {
    fn ability(&self) -> Ability {
        Ability::Cost
    }

    fn stale(&self, subject: Subject) -> Option<ChangedMeanwhile> {
        let mut edited = self.of_active_pods(subject).into_iter();
        let (pod, edit) = edited.find(|(pod, edit)| pod.cost_text() != edit.from.as_ref())?;
        Some(ChangedMeanwhile {
            found: Found::Cost {
                pod: name(pod),
                cost: pod.cost_text().cloned(),
            },
            has_arrived: pod.cost_text() == edit.to.as_ref(),
            by: pod.cost.as_ref().and_then(|cost| cost.manager.clone()),
        })
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let edited = self.of_active_pods(subject);
        if edited.is_empty() {
            return refuse("a cost has no effect on a pod that is terminating, finished or gone");
        }
        let mut by_value: BTreeMap<Option<Text>, BTreeSet<&str>> = BTreeMap::new();
        for (pod, edit) in &edited {
            by_value
                .entry(edit.to.clone())
                .or_default()
                .insert(&pod.name);
        }
        let which = match *edited {
            [(only, _)] => format!("pod/{}", only.name),
            _ => count_of(edited.len(), "pod"),
        };
        let summary = match *Vec::from_iter(by_value.keys()) {
            [Some(cost)] => format!("set the deletion cost of {which} to {cost}"),
            [None] => format!("clear the deletion cost of {which}"),
            _ => format!("restore the deletion cost of {which}"),
        };
        let writes = edited.iter().map(|(pod, edit)| edit.write(subject, pod));
        let mut plan = Plan::new(subject, summary, writes.collect());
        let attempts = plan.writes.iter().cloned().map(Step::Attempt);
        plan.steps = attempts.chain([Step::Confirm]).collect();
        if edited.len() < self.0.len() {
            plan.note(format!(
                "Left out: {} terminating, finished or gone.",
                count_of(self.0.len() - edited.len(), "pod")
            ));
        }
        plan.note(
            "In a scale-down, pods with a lower cost go first, if they are equally ready and in \
             one ReplicaSet.",
        );
        for message in will_not_help(subject, &edited) {
            plan.warn(WarningId::CostOutranked, message);
        }
        for (cost, pods) in by_value {
            plan.commands
                .push(cost_command(subject, pods, cost.as_ref()));
        }
        Ok(plan)
    }

    fn inverse(&self, stored: &[Receipt]) -> Option<Rc<dyn Change>> {
        let written: HashSet<Uid> = stored
            .iter()
            .map(|receipt| receipt.write.object().uid)
            .collect();
        let edits = self.0.iter().filter(|edit| written.contains(&edit.pod));
        Some(Rc::new(Self(edits.map(CostEdit::reversed).collect())))
    }
}

pub fn cost_command<'a>(
    subject: Subject,
    pods: impl IntoIterator<Item = &'a str>,
    cost: Option<&Text>,
) -> ShellCommand {
    let assignment = match cost {
        Some(cost) => format!("{COST_ANNOTATION}={cost}"),
        None => format!("{COST_ANNOTATION}-"),
    };
    let pods = Vec::from_iter(pods);
    subject.command(&[&["annotate", "--overwrite", "pod"], &*pods, &[&assignment]].concat())
}

fn name(pod: &Pod) -> Text {
    Text::from(&*pod.name)
}

/// Rules 1 to 3 of the scale-down order, which come before cost.
fn readiness(pod: &Pod) -> (bool, Phase, bool) {
    (!pod.node.is_empty(), pod.phase, pod.ready)
}

fn will_not_help(subject: Subject, edited: &[Edited]) -> Vec<String> {
    let resizes = subject
        .predict(subject.workload.desired.saturating_sub(1))
        .resizes;
    let is_spread = subject.rollout.has_old_pods() && !resizes.is_empty();
    let edited_pods: HashSet<Uid> = edited.iter().map(|(pod, _)| pod.uid).collect();
    let mut notes = Vec::new();
    for revision in &subject.rollout.revisions {
        let own = || edited.iter().filter(|(pod, _)| pod.owner == revision.uid);
        let siblings = || {
            subject
                .model
                .pods_of_revision(revision.uid)
                .filter(|pod| pod.is_active())
        };
        let cheapened = own().filter(|(_, edit)| edit.effective() < 0);
        if let Some(readiest) = cheapened.map(|(pod, _)| readiness(pod)).max() {
            let is_ahead =
                |pod: &&Pod| readiness(pod) < readiest && !edited_pods.contains(&pod.uid);
            let ahead: Vec<Text> = siblings().filter(is_ahead).map(name).collect();
            if !ahead.is_empty() {
                notes.push(format!(
                    "Pods that are not ready go first whatever their cost, so {} would go first.",
                    name_list(&ahead, 3)
                ));
            }
            let shrinks =
                |resize: &Resize| resize.revision == revision.uid && resize.lowest < resize.from;
            if is_spread && !resizes.iter().any(shrinks) {
                notes.push(format!(
                    "Cost only orders pods within one ReplicaSet, and {revision} will not shrink \
                     if you scale down by one.",
                    revision = revision.name
                ));
            }
        }
        let best = siblings().map(readiness).max();
        let exposed =
            own().filter(|(pod, edit)| edit.effective() > 0 && Some(readiness(pod)) < best);
        let exposed: Vec<Text> = exposed.map(|(pod, _)| name(pod)).collect();
        if !exposed.is_empty() {
            notes.push(format!(
                "No cost protects a pod that is not ready: {}.",
                name_list(&exposed, 3)
            ));
        }
    }
    notes
}

/// A pod that will survive this scale-down although a dearer one will not.
pub fn outranked_in(subject: Subject, prediction: &Prediction) -> Option<Warning> {
    let going = || prediction.certain.iter().chain(&prediction.tied);
    let victims = going().filter_map(|uid| subject.model.pod(*uid));
    let dearest = victims.max_by_key(|pod| pod.effective_cost())?;
    let going: HashSet<&Uid> = going().collect();
    let spared = subject
        .active_pods()
        .filter(|pod| !going.contains(&pod.uid));
    let cheapest = spared.min_by_key(|pod| (pod.effective_cost(), &pod.name))?;
    if cheapest.effective_cost() >= dearest.effective_cost() {
        return None;
    }
    let why = if cheapest.owner == dearest.owner {
        "a pod that is not ready goes first whatever its cost"
    } else {
        "cost only orders pods within one ReplicaSet"
    };
    let with_cost = |pod: &Pod| format!("{} (cost {})", pod.name, pod.effective_cost());
    Some(WarningId::CostOutranked.says(format!(
        "{} stays and {} goes: {why}.",
        with_cost(cheapest),
        with_cost(dearest)
    )))
}

const COST: &str = "Cost";
const PODS: &str = "Pods";
const CLEAR: &str = "clear";

#[derive(Debug)]
struct CostForm {
    suggested: i32,
    chosen: Vec<CostEdit>,
    /// Where their node has more of the workload's pods.
    on_node: Option<(Text, Vec<CostEdit>)>,
}

pub fn open(on: &Selection) -> Opened {
    let chosen: Vec<&Pod> = on
        .pods
        .iter()
        .filter_map(|uid| on.subject.model.pod(*uid))
        .collect();
    let mut form = CostForm {
        suggested: chosen.first().map_or(0, |pod| pod.effective_cost()),
        chosen: chosen.iter().map(|pod| CostEdit::new(pod, None)).collect(),
        on_node: None,
    };
    if let Some(Pod { node, .. }) = chosen.first()
        && !node.is_empty()
        && chosen.iter().all(|pod| pod.node == *node)
    {
        let on_node = on.subject.active_pods().filter(|pod| pod.node == *node);
        let edits: Vec<CostEdit> = on_node.map(|pod| CostEdit::new(pod, None)).collect();
        form.on_node = (edits.len() > chosen.len()).then(|| (Text::clone(node), edits));
    }
    Ok(Box::new(form))
}

impl Form for CostForm {
    fn title(&self) -> &'static str {
        "Deletion cost"
    }

    fn fields(&self, _: Subject) -> Vec<Field> {
        let mut fields = vec![Field::text(COST, self.suggested)];
        if let Some((node, all)) = &self.on_node {
            let chosen = format!("the {} chosen", count_of(self.chosen.len(), "pod"));
            fields.push(Field::choice(
                PODS,
                [chosen, format!("all {} on {node}", all.len())],
                0,
            ));
        }
        fields
    }

    fn intents(&mut self, values: &Values, subject: Subject) -> Result<Vec<Intent>, NoPlan> {
        let to = match values.text(COST) {
            CLEAR => None,
            typed => Some(Text::from(parse_cost(typed)?.to_string())),
        };
        let mut edits = match (values.choice(PODS), &self.on_node) {
            (Some(1), Some((_, all))) => all.clone(),
            _ => self.chosen.clone(),
        };
        edits.iter_mut().for_each(|edit| edit.to.clone_from(&to));
        only(subject, SetCosts(edits))
    }

    fn shortcuts(&self) -> &'static [(&'static str, &'static str)] {
        &[("f", "goes first"), ("p", "protect"), ("c", "clear")]
    }

    fn shortcut(&self, key: &str, _: &Values) -> Option<Field> {
        match key {
            "f" => Some(Field::text(COST, GOES_FIRST)),
            "p" => Some(Field::text(COST, PROTECTED)),
            "c" => Some(Field::text(COST, CLEAR)),
            _ => None,
        }
    }
}

/// Set or clear the deletion cost of pods
#[derive(Args)]
#[command(
    group(ArgGroup::new("value").required(true)),
    group(ArgGroup::new("which").required(true))
)]
pub struct CostArgs {
    /// The pods, by name
    #[arg(value_name = "POD", group = "which")]
    pods: Vec<String>,
    /// Every pod on this node, in place of names
    #[arg(long, group = "which")]
    node: Option<String>,
    /// The cost; lower goes first
    #[arg(
        long,
        value_name = "N",
        group = "value",
        allow_negative_numbers = true,
        value_parser = parse_cost
    )]
    set: Option<i32>,
    /// Remove the cost
    #[arg(long, group = "value")]
    clear: bool,
    #[command(flatten)]
    flags: WriteFlags,
}

impl WriteArgs for CostArgs {
    fn targets_and_flags(&self) -> (&[String], WriteFlags) {
        (&[], self.flags)
    }

    fn intents(&self, chosen: Chosen, _: LookedUp) -> Result<Vec<Intent>, Failure> {
        let pods = match &self.node {
            Some(node) => chosen.pods_on(node)?,
            None => chosen.named_pods(&self.pods)?,
        };
        let edit = |pod: &&Pod| CostEdit::new(pod, self.set);
        Ok(for_each(pods, |_, pods| {
            SetCosts(pods.iter().map(edit).collect())
        }))
    }
}

//! Setting and removing annotations on a workload or its pods, and never on its template.

use clap::Args;
use serde_json::Value;
use std::rc::Rc;

use super::shared::args::{Chosen, LookedUp, Lookup, WriteArgs};
use super::shared::failing_revision::warn_if_a_sync_would_fail;
use super::shared::field::{Field, Values};
use super::shared::form::{Fetch, Fetched, Form, Loadable, NoPlan, Opened, Selection, only};
use crate::cli::exit::Failure;
use crate::cli::flags::WriteFlags;
use crate::cli::targets::{names_pods, parse_edits, split_edits};
use crate::model::{
    Ability, Annotated, AnnotationEdit, COST_ANNOTATION, FLUX_OFF, FLUX_RECONCILE, ObjectRef, Pod,
    Position, Resource, Tool, Uid, Workload, clean, name_list, parse_cost,
};
use crate::plan::Plan;
use crate::plan::change::{Change, Intent};
use crate::plan::next_apply::LAST_APPLIED;
use crate::plan::refusal::{ChangedMeanwhile, Refusal, refuse};
use crate::plan::step::Step;
use crate::plan::subject::Subject;
use crate::plan::write::{FieldChange, ROLLBACK_TO, Receipt, Write, is_controllers_annotation};

/// The API server's limit on all of an object's keys and values together.
pub const ANNOTATIONS_LIMIT: usize = 256 << 10;

#[derive(Debug)]
pub struct Annotate(Vec<(ObjectRef, Vec<FieldChange>)>);

fn reference(object: &ObjectRef) -> String {
    format!("{}/{}", object.resource.singular(), object.name)
}

impl Annotate {
    pub fn one(object: ObjectRef, key: &str, from: Option<&str>, to: Option<&str>) -> Self {
        let field = FieldChange::new(&["metadata", "annotations", key], from, to);
        Self(vec![(object, vec![field])])
    }

    pub fn new(
        objects: &[Annotated],
        edits: &[AnnotationEdit],
        overwrites: bool,
    ) -> Result<Self, Refusal> {
        for (index, AnnotationEdit { key, value }) in edits.iter().enumerate() {
            if edits[..index].iter().any(|earlier| earlier.key == *key) {
                return refuse(format!("{key} is given twice"));
            } else if key == ROLLBACK_TO && value.is_some() {
                return refuse(format!(
                    "{key} makes the controller replace the template: use undo"
                ));
            } else if key == LAST_APPLIED {
                return refuse(format!(
                    "{key} is a whole manifest, which may hold secrets: use kubectl apply edit-last-applied"
                ));
            } else if is_controllers_annotation(key) {
                return refuse(format!("{key} is the Deployment controller's to set"));
            } else if let (COST_ANNOTATION, Some(cost)) = (key.as_str(), value) {
                parse_cost(cost)?;
            }
        }
        let each = objects
            .iter()
            .map(|it| Ok((it.object.clone(), fields(it, edits, overwrites)?)));
        each.collect::<Result<_, _>>().map(Self)
    }
}

fn fields(
    annotated: &Annotated,
    edits: &[AnnotationEdit],
    overwrites: bool,
) -> Result<Vec<FieldChange>, Refusal> {
    let (reference, mut after) = (reference(&annotated.object), annotated.annotations.clone());
    let mut fields = Vec::new();
    for AnnotationEdit { key, value } in edits {
        let before = match value {
            Some(value) => after.insert(key.to_string(), value.clone()),
            None => after.remove(key.as_str()),
        };
        if !overwrites && before.is_some() && value.is_some() && before != *value {
            return refuse(format!(
                "{reference} already has {key}: pass --overwrite to replace it"
            ));
        }
        fields.push(FieldChange::new(
            &["metadata", "annotations", key],
            before,
            value,
        ));
    }
    let size: usize = after
        .iter()
        .map(|(key, value)| key.len() + value.len())
        .sum();
    if size > ANNOTATIONS_LIMIT {
        return refuse(format!(
            "the annotations of {reference} would pass the limit of {} KiB",
            ANNOTATIONS_LIMIT >> 10
        ));
    }
    Ok(fields)
}

/// A pod's annotation goes with the pod, and needs none.
fn leave_notes(subject: Subject, plan: &mut Plan) {
    let own = plan
        .writes
        .iter()
        .filter(|it| it.object().uid == subject.workload.uid);
    for field in Vec::from_iter(own.flat_map(Write::fields).cloned()) {
        let position = |value: Option<&Value>| Position::Annotation {
            key: field.key().into(),
            value: value.and_then(Value::as_str).map(String::from),
        };
        if field.key() == FLUX_RECONCILE && field.to.is_null() {
            warn_if_a_sync_would_fail(subject, plan);
        }
        if !field.key().starts_with("rollout-top/") {
            plan.leave_a_note(
                subject,
                position(field.from.as_ref()),
                position(Some(&field.to)),
            );
        }
    }
}

/// `None` for a value that cannot be printed as it is.
fn as_argument(field: &FieldChange) -> Option<String> {
    match &field.to {
        Value::String(value) => (clean(value) == value).then(|| format!("{}={value}", field.key())),
        _ => Some(format!("{}-", field.key())),
    }
}

impl Change for Annotate {
    fn ability(&self) -> Ability {
        Ability::Annotate
    }

    /// Annotations are not kept in the model. Each write has a precondition of its own.
    fn stale(&self, _: Subject) -> Option<ChangedMeanwhile> {
        None
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let references = self.0.iter().map(|(object, _)| reference(object));
        let writes = self
            .0
            .iter()
            .cloned()
            .map(|(object, fields)| Write::Patch(object, fields));
        let mut plan = Plan::new(
            subject,
            format!("annotate {}", name_list(&Vec::from_iter(references), 3)),
            writes.collect(),
        );
        let attempts = plan.writes.iter().cloned().map(Step::Attempt);
        plan.steps = attempts.chain([Step::Confirm]).collect();
        for write in &plan.writes {
            let edits: Option<Vec<String>> = write.fields().iter().map(as_argument).collect();
            let Some(edits) = edits else { continue };
            let reference = reference(write.object());
            let mut arguments = vec!["annotate", "--overwrite", &reference];
            arguments.extend(edits.iter().map(String::as_str));
            plan.commands.push(subject.command(&arguments));
        }
        let (switch, off) = (FLUX_RECONCILE, FLUX_OFF);
        let mut fields = plan.writes.iter().flat_map(Write::fields);
        if self
            .0
            .iter()
            .any(|(object, _)| object.resource == Resource::Pods)
        {
            plan.note("Only this pod gets the annotation. Its replacement will not have it.");
        } else if fields.any(|field| field.key() == switch && field.to == off) {
            plan.note(
                "Flux will not touch this workload, even for new commits, until the annotation \
                 is removed.",
            );
        } else {
            plan.note("The pod template stays as it is, so no pod restarts.");
        }
        leave_notes(subject, &mut plan);
        Ok(plan)
    }

    fn inverse(&self, stored: &[Receipt]) -> Option<Rc<dyn Change>> {
        let reversed = |Receipt { write, .. }: &Receipt| {
            let fields = write.fields().iter().filter_map(FieldChange::reversed);
            (write.object().clone(), fields.collect())
        };
        Some(Rc::new(Self(stored.iter().map(reversed).collect())))
    }
}

const ANNOTATION: &str = "Annotation";

#[derive(Debug)]
struct AnnotateForm {
    objects: Vec<ObjectRef>,
    suggested: String,
    found: Loadable<Vec<Annotated>>,
}

pub fn open(on: &Selection) -> Opened {
    let workload = on.subject.workload;
    let pods = on.pods.iter().filter_map(|uid| on.subject.model.pod(*uid));
    let mut objects: Vec<ObjectRef> = pods.map(|pod| workload.pod_object(pod)).collect();
    let (switch, off) = (FLUX_RECONCILE, FLUX_OFF);
    let suggested = match workload
        .gitops
        .as_ref()
        .filter(|it| it.tool == Tool::FluxKustomization)
    {
        _ if !on.pods.is_empty() => String::new(),
        Some(flux) if flux.is_switched_off() => format!("{switch}-"),
        Some(_) => format!("{switch}={off}"),
        None => String::new(),
    };
    objects.extend(on.pods.is_empty().then(|| workload.object()));
    Ok(Box::new(AnnotateForm {
        objects,
        suggested,
        found: Loadable::Loading,
    }))
}

impl Form for AnnotateForm {
    fn title(&self) -> &'static str {
        "Annotate"
    }

    fn fields(&self, _: Subject) -> Vec<Field> {
        vec![Field::text(ANNOTATION, &self.suggested)]
    }

    fn intents(&mut self, values: &Values, subject: Subject) -> Result<Vec<Intent>, NoPlan> {
        let found = self.found.get("Reading the annotations")?;
        let edit = match values.whole_text(ANNOTATION)? {
            "" => return Err(NoPlan::Waiting("Type KEY=VALUE, or KEY- to remove one")),
            typed => typed.parse()?,
        };
        only(subject, Annotate::new(found, &[edit], true)?)
    }

    fn fetch(&self, _: &Workload) -> Option<Fetch> {
        Some(Fetch::Annotations(self.objects.clone()))
    }

    fn receive(&mut self, fetched: Fetched) {
        match fetched {
            Fetched::Annotations(found) => self.found = Loadable::Loaded(found),
            Fetched::Failed(why) => self.found = Loadable::Failed(why),
            _ => {}
        }
    }
}

pub fn annotation_edits(words: &[String]) -> Result<Vec<AnnotationEdit>, Failure> {
    parse_edits(words, "KEY=VALUE or KEY-")
}

/// By workload.
pub fn to_annotate(
    words: &[String],
    chosen: Chosen,
) -> Result<Vec<(Uid, Vec<ObjectRef>)>, Failure> {
    let (named, _) = split_edits(words);
    if !names_pods(named) {
        let workload = chosen.only_workload()?.workload;
        return Ok(vec![(workload.uid, vec![workload.object()])]);
    }
    let objects = |(workload, pods): (&Workload, Vec<&Pod>)| {
        (
            workload.uid,
            pods.iter().map(|pod| workload.pod_object(pod)).collect(),
        )
    };
    Ok(chosen.named_pods(named)?.into_iter().map(objects).collect())
}

/// Set or remove annotations on a workload or on pods
#[derive(Args)]
pub struct AnnotateArgs {
    /// A workload or pod/NAME, and then each KEY=VALUE, or KEY- to remove one
    #[arg(value_names = ["TARGET", "KEY=VALUE"], required = true, num_args = 1..)]
    words: Vec<String>,
    /// Replace an annotation that already has a value
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    flags: WriteFlags,
}

impl WriteArgs for AnnotateArgs {
    fn targets_and_flags(&self) -> (&[String], WriteFlags) {
        let (named, _) = split_edits(&self.words);
        (if names_pods(named) { &[] } else { named }, self.flags)
    }

    fn check(&self, _: bool) -> Result<(), Failure> {
        annotation_edits(&self.words).map(drop)
    }

    fn lookup<'a>(&self, chosen: Chosen<'a>) -> Result<Option<Lookup<'a>>, Failure> {
        let by_workload = to_annotate(&self.words, chosen)?.into_iter();
        let objects = by_workload.flat_map(|(_, objects)| objects);
        Ok(Some(Lookup::Annotations(objects.collect())))
    }

    fn intents(&self, chosen: Chosen, looked_up: LookedUp) -> Result<Vec<Intent>, Failure> {
        let edits = annotation_edits(&self.words)?;
        let mut found = looked_up.annotated.into_iter();
        let mut intents = Vec::new();
        for (workload, objects) in to_annotate(&self.words, chosen)? {
            let annotated = Vec::from_iter(found.by_ref().take(objects.len()));
            let change = Annotate::new(&annotated, &edits, self.overwrite)?;
            intents.push(Intent::new(workload, change));
        }
        Ok(intents)
    }
}

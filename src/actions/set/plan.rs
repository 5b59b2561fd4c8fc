//! Fixing forward: new images or resources for the template's containers, as `kubectl set` does.

use serde::Serialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::actions::shared::new_revision::{prepare_rollout, template_moved};
use crate::actions::shared::restore::Restore;
use crate::model::{
    Ability, Amounts, ImageEdit, Quantity, Template, TemplateContainer, TemplateState, Text,
    Workload, clean, name_list,
};
use crate::plan::Plan;
use crate::plan::change::Change;
use crate::plan::follow_up::RolloutNote;
use crate::plan::refusal::{ChangedMeanwhile, Refusal, refuse};
use crate::plan::subject::Subject;
use crate::plan::warning::WarningId;
use crate::plan::write::{FieldChange, Receipt, TEMPLATE};

/// As a container's name.
pub const EVERY_CONTAINER: &str = "*";

#[derive(Debug)]
pub struct SetContainers {
    pub present: Rc<TemplateState>,
    pub edit: ContainerEdit,
}

#[derive(Debug)]
pub enum ContainerEdit {
    Images(Vec<ImageEdit>),
    Resources {
        container: Text,
        limits: Amounts,
        requests: Amounts,
    },
}

pub fn containers_named<'a>(
    present: &'a TemplateState,
    name: &str,
) -> Result<Vec<TemplateContainer<'a>>, Refusal> {
    let all = || present.containers();
    let chosen: Vec<_> = all()
        .filter(|it| [it.name, EVERY_CONTAINER].contains(&name))
        .collect();
    if chosen.is_empty() {
        let known: Vec<String> = all()
            .map(|container| clean(container.name).into())
            .collect();
        return refuse(format!(
            "there is no container \"{name}\". It has: {}",
            name_list(&known, 8),
            name = clean(name)
        ));
    }
    Ok(chosen)
}

impl SetContainers {
    fn fields(&self) -> Result<Vec<FieldChange>, Refusal> {
        let mut fields: Vec<FieldChange> = Vec::new();
        match &self.edit {
            ContainerEdit::Images(edits) => {
                for ImageEdit { container, image } in edits {
                    for container in containers_named(&self.present, container)? {
                        let field = field_of(&container, &["image"], image);
                        fields.retain(|earlier| earlier.path != field.path);
                        fields.push(field);
                    }
                }
            }
            ContainerEdit::Resources {
                container,
                limits,
                requests,
            } => {
                for container in containers_named(&self.present, container)? {
                    check_requests(&container, limits, requests)?;
                    for (side, amounts) in [("limits", limits), ("requests", requests)] {
                        let each = amounts.0.iter();
                        fields.extend(each.map(|(resource, amount)| {
                            field_of(&container, &["resources", side, resource], &amount.text)
                        }));
                    }
                }
            }
        }
        Ok(fields)
    }
}

impl ContainerEdit {
    /// Gives a template the requests and limits that it will have.
    fn resize(&self, template: &mut Template) {
        let Self::Resources {
            container: name,
            limits,
            requests,
        } = self
        else {
            return;
        };
        for container in &mut template.containers {
            if container.name != *name && name != EVERY_CONTAINER {
                continue;
            }
            let mut resources = BTreeMap::from_iter(container.resources.iter().cloned());
            for (side, amounts) in [("limits", limits), ("requests", requests)] {
                for (resource, amount) in &amounts.0 {
                    resources.insert(format!("{side}.{resource}").into(), amount.millis);
                }
            }
            container.resources = resources.into_iter().collect();
        }
    }

    /// What follows `set`, for kubectl and for us alike.
    pub fn arguments(&self, reference: &str) -> Vec<String> {
        match self {
            Self::Images(edits) => {
                let pairs = edits
                    .iter()
                    .map(|edit| format!("{}={}", edit.container, edit.image));
                ["image".into(), reference.into()]
                    .into_iter()
                    .chain(pairs)
                    .collect()
            }
            Self::Resources {
                container,
                limits,
                requests,
            } => {
                let mut arguments = ["resources", reference, "-c", container]
                    .map(String::from)
                    .to_vec();
                for (flag, amounts) in [("--limits", limits), ("--requests", requests)] {
                    if !amounts.0.is_empty() {
                        arguments.extend([flag.into(), amounts.to_string()]);
                    }
                }
                arguments
            }
        }
    }
}

pub fn field_of(container: &TemplateContainer, inner: &[&str], to: impl Serialize) -> FieldChange {
    let index = container.index.to_string();
    let path = [&TEMPLATE[..], &["spec", container.list, &index], inner].concat();
    let from = inner.iter().fold(container.spec, |value, key| &value[key]);
    FieldChange {
        container: clean(container.name),
        ..FieldChange::new(&path, from, to)
    }
}

/// The API server would refuse it too, with less to go on.
fn check_requests(
    container: &TemplateContainer,
    limits: &Amounts,
    requests: &Amounts,
) -> Result<(), Refusal> {
    let afterwards = |side: &str, new: &Amounts, resource: &str| -> Option<Quantity> {
        let present: &Value = &container.spec["resources"][side][resource];
        new.0
            .get(resource)
            .cloned()
            .or_else(|| present.as_str()?.parse().ok())
    };
    for resource in limits.0.keys().chain(requests.0.keys()) {
        if let Some(limit) = afterwards("limits", limits, resource)
            && let Some(request) = afterwards("requests", requests, resource)
            && request.millis > limit.millis
        {
            return refuse(format!(
                "{container} would request {request} of {resource}, above its limit of {limit}",
                container = clean(container.name),
                request = request.text,
                limit = limit.text
            ));
        }
    }
    Ok(())
}

/// `after` is the workload with its new template.
pub fn roll_out(subject: Subject, after: &Workload, plan: &mut Plan) {
    if subject.workload.paused {
        plan.warn(
            WarningId::Paused,
            "It is paused, so nothing rolls out until it is resumed.",
        );
    } else {
        plan.note("This rolls out a new revision.");
    }
    // Only so can a correction by Argo CD or Flux be told from a rollback.
    if after.gitops.is_some() {
        plan.follow_up.rollout = RolloutNote::of(subject, false);
    }
    prepare_rollout(subject, after, None, plan);
}

impl Change for SetContainers {
    fn ability(&self) -> Ability {
        Ability::History
    }

    fn stale(&self, subject: Subject) -> Option<ChangedMeanwhile> {
        template_moved(subject, &self.present, None)
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let reference = subject.workload.reference();
        let arguments = self.edit.arguments(&reference);
        let summary = match self.edit {
            ContainerEdit::Images(_) => format!("set the image of {reference}"),
            ContainerEdit::Resources { .. } => format!("set the resources of {reference}"),
        };
        let mut plan = Plan::patching(subject, summary, self.fields()?);
        if plan.writes.is_empty() {
            return Ok(plan);
        }
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
        plan.commands
            .push(subject.command(&[&["set"], &*arguments].concat()));
        let mut after = subject.workload.clone();
        self.edit.resize(Rc::make_mut(&mut after.template));
        roll_out(subject, &after, &mut plan);
        Ok(plan)
    }

    fn inverse(&self, stored: &[Receipt]) -> Option<Rc<dyn Change>> {
        Restore::taking_back(stored, None)
    }
}

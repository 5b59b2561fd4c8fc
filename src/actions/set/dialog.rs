//! One container's image, or its resources.

use std::rc::Rc;

use super::plan::{ContainerEdit, SetContainers};
use crate::actions::shared::field::{Field, Values};
use crate::actions::shared::form::{
    Fetch, Fetched, Form, Loadable, NoPlan, Opened, Selection, only,
};
use crate::causes::Remedy;
use crate::model::{Amounts, ImageEdit, TemplateContainer, TemplateState, Text, Workload, clean};
use crate::plan::change::Intent;
use crate::plan::subject::Subject;

const CONTAINER: &str = "Container";
const IMAGE: &str = "Image";

/// Each field's label, and its place under `resources`.
const AMOUNTS: [(&str, &str, &str); 4] = [
    ("Memory limit", "limits", "memory"),
    ("Memory request", "requests", "memory"),
    ("CPU limit", "limits", "cpu"),
    ("CPU request", "requests", "cpu"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Image,
    Resources,
}

#[derive(Debug)]
struct ContainerForm {
    part: Part,
    present: Loadable<Rc<TemplateState>>,
    /// The container in trouble, and what its first field should be.
    suggested: Option<(Text, Option<Text>)>,
    /// Whose values the fields were filled with.
    shown: usize,
}

pub fn open(on: &Selection, part: Part) -> Opened {
    let suggested = match (part, on.remedy.clone()) {
        (Part::Image, Some(Remedy::SetImage { container, image })) => Some((container, image)),
        (Part::Resources, Some(Remedy::SetMemory { container, limit })) => {
            Some((container, Some(limit.text)))
        }
        _ => None,
    };
    Ok(Box::new(ContainerForm {
        part,
        present: Loadable::Loading,
        suggested,
        shown: 0,
    }))
}

impl ContainerForm {
    fn filled_fields(&self) -> Vec<Field> {
        let Loadable::Loaded(present) = &self.present else {
            return Vec::new();
        };
        let Some(TemplateContainer { name, spec, .. }) = present.containers().nth(self.shown)
        else {
            return Vec::new();
        };
        let field = |label, value: &serde_json::Value| {
            Field::text(label, clean(value.as_str().unwrap_or_default()))
        };
        let mut fields = match self.part {
            Part::Image => vec![field(IMAGE, &spec["image"])],
            Part::Resources => AMOUNTS
                .map(|(label, side, resource)| field(label, &spec["resources"][side][resource]))
                .into(),
        };
        if let Some((container, Some(value))) = &self.suggested
            && container == name
        {
            fields[0] = Field::text(fields[0].label, value);
        }
        let names = present.containers().map(|container| clean(container.name));
        fields.push(Field::choice(CONTAINER, names, self.shown));
        fields
    }
}

impl Form for ContainerForm {
    fn title(&self) -> &'static str {
        match self.part {
            Part::Image => "Set the image",
            Part::Resources => "Set resources",
        }
    }

    fn fields(&self, _: Subject) -> Vec<Field> {
        self.filled_fields()
    }

    fn refill(&mut self, values: &Values) -> Option<Vec<Field>> {
        self.shown = values
            .choice(CONTAINER)
            .filter(|chosen| *chosen != self.shown)?;
        Some(self.filled_fields())
    }

    fn intents(&mut self, values: &Values, subject: Subject) -> Result<Vec<Intent>, NoPlan> {
        let present = self.present.get("Reading the template")?.clone();
        let container = present
            .containers()
            .nth(self.shown)
            .map_or("", |container| container.name);
        let edit = match self.part {
            Part::Image => {
                ContainerEdit::Images(vec![ImageEdit::new(container, values.whole_text(IMAGE)?)?])
            }
            Part::Resources => {
                let (mut limits, mut requests) = (Amounts::default(), Amounts::default());
                for (label, side, resource) in AMOUNTS {
                    let amounts = if side == "limits" {
                        &mut limits
                    } else {
                        &mut requests
                    };
                    match values.text(label) {
                        "" => {}
                        amount => amounts.set(resource, amount)?,
                    }
                }
                ContainerEdit::Resources {
                    container: container.into(),
                    limits,
                    requests,
                }
            }
        };
        only(subject, SetContainers { present, edit })
    }

    fn fetch(&self, workload: &Workload) -> Option<Fetch> {
        Some(Fetch::Template(workload.object(), workload.kind))
    }

    fn receive(&mut self, fetched: Fetched) {
        match fetched {
            Fetched::Template(present) => {
                let troubled = self
                    .suggested
                    .as_ref()
                    .map(|(container, _)| container.as_str());
                let place = present
                    .containers()
                    .position(|container| Some(container.name) == troubled);
                (self.shown, self.present) =
                    (place.unwrap_or(0), Loadable::Loaded(Rc::new(present)));
            }
            Fetched::Failed(why) => self.present = Loadable::Failed(why),
            _ => {}
        }
    }
}

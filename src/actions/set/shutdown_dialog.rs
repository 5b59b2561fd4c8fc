//! The dialog of `T`: the preStop sleep and the grace period.

use std::rc::Rc;

use super::plan::EVERY_CONTAINER;
use super::shutdown::{SetShutdown, USUAL_SLEEP};
use crate::actions::shared::field::{Field, Values};
use crate::actions::shared::form::{
    Fetch, Fetched, Form, Loadable, NoPlan, Opened, Selection, only,
};
use crate::model::{TemplateState, Text, Workload, clean, format_duration, parse_duration};
use crate::plan::change::Intent;
use crate::plan::refusal::Refusal;
use crate::plan::subject::Subject;

const SLEEP: &str = "preStop sleep";
const GRACE: &str = "Grace period";
const CONTAINER: &str = "Container";
const AUTOMATIC: &str = "auto";

#[derive(Debug, Default)]
struct ShutdownForm {
    present: Loadable<Rc<TemplateState>>,
}

pub fn open(_: &Selection) -> Opened {
    Ok(Box::<ShutdownForm>::default())
}

fn choices(present: &TemplateState) -> Vec<Text> {
    let regular = present.containers().filter(|it| it.list == "containers");
    let names = regular.map(|container| clean(container.name));
    ["all".into()].into_iter().chain(names).collect()
}

impl Form for ShutdownForm {
    fn title(&self) -> &'static str {
        "Set the shutdown"
    }

    fn fields(&self, _: Subject) -> Vec<Field> {
        let Loadable::Loaded(present) = &self.present else {
            return Vec::new();
        };
        vec![
            Field::text(SLEEP, format_duration(USUAL_SLEEP)),
            Field::text(GRACE, AUTOMATIC),
            Field::choice(CONTAINER, choices(present), 0),
        ]
    }

    fn intents(&mut self, values: &Values, subject: Subject) -> Result<Vec<Intent>, NoPlan> {
        let present = self.present.get("Reading the template")?.clone();
        let length = |label| match values.text(label) {
            "" | AUTOMATIC => Ok(None),
            text => parse_duration(text).map(Some).map_err(Refusal),
        };
        let container = match values.choice(CONTAINER) {
            Some(place @ 1..) => choices(&present).swap_remove(place),
            _ => EVERY_CONTAINER.into(),
        };
        let (sleep, grace) = (length(SLEEP)?, length(GRACE)?);
        only(
            subject,
            SetShutdown {
                present,
                container,
                sleep,
                grace,
            },
        )
    }

    fn fetch(&self, workload: &Workload) -> Option<Fetch> {
        Some(Fetch::Template(workload.object(), workload.kind))
    }

    fn receive(&mut self, fetched: Fetched) {
        match fetched {
            Fetched::Template(present) => self.present = Loadable::Loaded(Rc::new(present)),
            Fetched::Failed(why) => self.present = Loadable::Failed(why),
            _ => {}
        }
    }
}

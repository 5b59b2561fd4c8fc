//! The revision to go back to.

use crate::app::field::{Field, Values};
use crate::app::form::{Form, Hold, Opened, Selection};
use crate::app::message::{Fetch, Fetched, Loadable};
use crate::change::{Change, Refusal, Subject, Undo, state};
use crate::model::{RevisionHistory, Workload};
use std::rc::Rc;

const REVISION: &str = "Revision";
const EMULATION: &str = "Emulated policy";

#[derive(Debug)]
struct UndoForm {
    history: Loadable<Rc<RevisionHistory>>,
    preferred: Option<i64>,
}

pub fn open(on: &Selection) -> Opened {
    Ok(Box::new(UndoForm {
        history: Loadable::Loading,
        preferred: on.revision,
    }))
}

impl Form for UndoForm {
    fn title(&self) -> &'static str {
        "Undo"
    }

    fn fields(&self, subject: Subject) -> Vec<Field> {
        let mut fields = Vec::new();
        let Loadable::Loaded(history) = &self.history else {
            return fields;
        };
        let revisions = &history.revisions;
        if revisions.len() > 1 {
            let options = revisions
                .iter()
                .map(|revision| format!("{} {}", revision.number, revision.images));
            let preferred = revisions
                .iter()
                .position(|revision| Some(revision.number) == self.preferred);
            fields.push(Field::choice(REVISION, options, preferred.unwrap_or(1)));
        }
        if subject.rollout.policy.is_emulated() {
            fields.push(Field::choice(EMULATION, ["lift it", "keep it"], 0));
        }
        fields
    }

    fn change(&mut self, values: &Values, subject: Subject) -> Result<Rc<dyn Change>, Hold> {
        let history = match &self.history {
            Loadable::Loading => return Err(Hold::Waiting("Reading the history")),
            Loadable::Failed(why) => return Err(Refusal(state(why.clone())).into()),
            Loadable::Loaded(history) => history,
        };
        let target = values
            .choice(REVISION)
            .and_then(|index| history.revisions.get(index));
        let lift = values.choice(EMULATION) == Some(0);
        Ok(Rc::new(Undo::new(
            subject,
            history.clone(),
            target.map(|target| target.number),
            lift,
        )))
    }

    fn fetch(&self, workload: &Workload) -> Option<Fetch> {
        Some(Fetch::history(workload))
    }

    fn receive(&mut self, fetched: Fetched) {
        match fetched {
            Fetched::History(history) => self.history = Loadable::Loaded(Rc::new(history)),
            Fetched::Failed(why) => self.history = Loadable::Failed(why),
            _ => {}
        }
    }
}

//! The revision to go back to.

use std::rc::Rc;

use crate::app::field::{Field, Values};
use crate::app::form::{Form, Hold, Opened, Selection, only};
use crate::app::message::{Fetch, Fetched, Loadable};
use crate::change::changes::undo::{Besides, ToRevision, Undo};
use crate::change::intent::Intent;
use crate::change::subject::Subject;
use crate::model::{RevisionHistory, TrackRecords, Workload};

const REVISION: &str = "Revision";
const PAUSE: &str = "Pause";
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
            let records = TrackRecords::of(subject.rollout, subject.model);
            let options = revisions.iter().map(|revision| {
                let option = format!("{} {}", revision.number, revision.summary.images);
                match records.get(revision.number).name() {
                    "" => option,
                    record => format!("{option} ({record})"),
                }
            });
            // With nowhere better to go, it opens on the present one.
            let wanted = self.preferred.or(records.way_back());
            let preferred = revisions
                .iter()
                .position(|revision| Some(revision.number) == wanted);
            fields.push(Field::choice(REVISION, options, preferred.unwrap_or(0)));
        }
        if subject.workload.paused {
            fields.push(Field::choice(PAUSE, ["resume it", "keep it"], 0));
        }
        if subject.rollout.policy.is_emulated() {
            fields.push(Field::choice(EMULATION, ["lift it", "keep it"], 0));
        }
        fields
    }

    fn intents(&mut self, values: &Values, subject: Subject) -> Result<Vec<Intent>, Hold> {
        let history = self.history.get("Reading the history")?;
        let target = values
            .choice(REVISION)
            .and_then(|index| history.revisions.get(index));
        let to = target.map_or(ToRevision::Previous, |target| {
            ToRevision::Number(target.number)
        });
        let besides = Besides {
            lifts_policy: values.choice(EMULATION) == Some(0),
            resumes: values.choice(PAUSE) == Some(0),
        };
        only(subject, Undo::new(subject, history.clone(), to, besides)?)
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

//! The dialogs of `u`: for the selected workload, for the marked ones, and for a release.

use std::rc::Rc;

use super::plan::{ToRevision, Undo, UndoOptions};
use super::stay::Safeguard;
use crate::actions::shared::field::{Field, Values};
use crate::actions::shared::form::{Fetch, Fetched, Form, Loadable, NoPlan, Opened, Selection};
use crate::actions::suspend::READING_THE_OWNER;
use crate::actions::suspend::plan::why_needless;
use crate::model::{
    Ability, HistoryQuery, Release, RevisionHistory, TrackRecords, Uid, Untraceable, Workload,
    shorten_image,
};
use crate::plan::change::Intent;
use crate::plan::subject::{Histories, Subject};

/// It leaves room for the revision's record in 80 columns.
const IMAGE_WIDTH: usize = 26;

const REVISION: &str = "Revision";
const PAUSE: &str = "Pause";
const EMULATION: &str = "Waiting for old pods";

const SYNC: &str = "GitOps sync";
const SAFEGUARDS: [(Safeguard, &str); 3] = [
    (Safeguard::Suspend, "suspend it"),
    (Safeguard::Pause, "pause after the undo"),
    (Safeguard::None, "leave it"),
];

fn is_unread(subject: Subject) -> bool {
    subject.ownership().is_some_and(|it| it.is_unread())
}

/// `None` where Argo CD and Flux have no say.
fn safeguard_field(subjects: &[Subject]) -> Option<Field> {
    subjects.iter().find(|it| why_needless(**it).is_none())?;
    let is_needed = |(safeguard, _): &(Safeguard, &str)| {
        subjects
            .iter()
            .any(|it| Safeguard::needed_by(*it) == *safeguard)
    };
    let first = SAFEGUARDS.iter().position(is_needed)?;
    Some(Field::choice(
        SYNC,
        SAFEGUARDS.map(|(_, words)| words),
        first,
    ))
}

fn chosen_safeguard(values: &Values) -> Safeguard {
    values
        .choice(SYNC)
        .map_or(Safeguard::None, |place| SAFEGUARDS[place].0)
}

#[derive(Debug)]
struct UndoForm {
    workload: Uid,
    history: Loadable<Rc<RevisionHistory>>,
    preferred: Option<i64>,
}

pub fn open(on: &Selection) -> Opened {
    Ok(Box::new(UndoForm {
        workload: on.subject.workload.uid,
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
        let (Loadable::Loaded(history), false) = (&self.history, is_unread(subject)) else {
            return fields;
        };
        let revisions = &history.revisions;
        if revisions.len() > 1 {
            let records = TrackRecords::of(subject.rollout, subject.model);
            let images = Vec::from_iter(revisions.iter().map(|it| it.summary.images.as_str()));
            let options = revisions.iter().map(|revision| {
                let image = shorten_image(&revision.summary.images, &images, IMAGE_WIDTH);
                let option = format!("{} {image}", revision.number);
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
        fields.extend(safeguard_field(&[subject]));
        if subject.workload.paused {
            fields.push(Field::choice(PAUSE, ["resume it", "keep it"], 0));
        }
        if subject.rollout.policy.is_emulated() {
            fields.push(Field::choice(EMULATION, ["switch it off", "keep it"], 0));
        }
        fields
    }

    fn intents(&mut self, values: &Values, subject: Subject) -> Result<Vec<Intent>, NoPlan> {
        let history = self.history.get("Reading the history")?;
        if is_unread(subject) {
            return Err(READING_THE_OWNER);
        }
        let target = values
            .choice(REVISION)
            .and_then(|index| history.revisions.get(index));
        let to = target.map_or(ToRevision::Previous, |target| {
            ToRevision::Number(target.number)
        });
        let options = UndoOptions {
            lifts_policy: values.choice(EMULATION) == Some(0),
            resumes: values.choice(PAUSE) == Some(0),
            safeguard: chosen_safeguard(values),
        };
        let undo = Intent::new(
            self.workload,
            Undo::new(subject, history.clone(), to, options)?,
        );
        Ok(options.safeguard.around(vec![undo], subject.world()))
    }

    fn rolls_back(&self) -> Vec<Uid> {
        vec![self.workload]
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

const REACH: &str = "Roll back";
const PAUSED_ONES: &str = "Paused workloads";

pub fn undo_marked(subjects: &[Subject]) -> Box<dyn Form> {
    let workloads = subjects.iter().map(|subject| subject.workload.uid);
    Box::new(UndoEach::new(
        subjects,
        UndoTargets::WayBack(workloads.collect()),
    ))
}

/// The last of `releases` is the one that was picked.
pub fn undo_release(releases: &[Release], subjects: &[Subject]) -> Box<dyn Form> {
    let firsts = |releases: &[Release]| {
        let mut firsts: Vec<(Uid, i64)> = Vec::new();
        for (workload, start) in releases.iter().rev().flat_map(|release| &release.rollouts) {
            if firsts.iter().all(|(known, _)| *known != workload.uid) {
                firsts.push((workload.uid, start.number));
            }
        }
        firsts
    };
    let picked = &releases[releases.len().saturating_sub(1)..];
    let targets = UndoTargets::Release {
        alone: firsts(picked),
        with_all_since: if releases.len() > 1 {
            firsts(releases)
        } else {
            Vec::new()
        },
    };
    Box::new(UndoEach::new(subjects, targets))
}

#[derive(Debug)]
struct UndoEach {
    targets: UndoTargets,
    queries: Vec<HistoryQuery>,
    histories: Option<Histories>,
    has_paused: bool,
    has_emulated: bool,
}

#[derive(Debug)]
enum UndoTargets {
    /// Each to where a single undo would go.
    WayBack(Vec<Uid>),
    /// Each to what it ran before the rollout of this number.
    Release {
        alone: Vec<(Uid, i64)>,
        with_all_since: Vec<(Uid, i64)>,
    },
}

impl UndoEach {
    fn subjects<'a>(&self, any: Subject<'a>) -> Vec<Subject<'a>> {
        let workloads = self.queries.iter().map(|query| query.workload.uid);
        workloads.flat_map(|uid| any.world().subject(uid)).collect()
    }

    fn new(subjects: &[Subject], targets: UndoTargets) -> Self {
        let workloads = || subjects.iter().map(|subject| subject.workload);
        let with_history = workloads().filter(|workload| workload.kind.can(Ability::History));
        Self {
            targets,
            queries: with_history.map(HistoryQuery::of).collect(),
            histories: None,
            has_paused: workloads().any(|workload| workload.paused),
            has_emulated: subjects
                .iter()
                .any(|subject| subject.rollout.policy.is_emulated()),
        }
    }
}

impl Form for UndoEach {
    fn title(&self) -> &'static str {
        "Undo"
    }

    fn is_a_batch(&self) -> bool {
        true
    }

    fn rolls_back(&self) -> Vec<Uid> {
        self.queries
            .iter()
            .map(|query| query.workload.uid)
            .collect()
    }

    fn fields(&self, subject: Subject) -> Vec<Field> {
        let (mut fields, subjects) = (Vec::new(), self.subjects(subject));
        if subjects.iter().copied().any(is_unread) {
            return fields;
        }
        if let UndoTargets::Release { with_all_since, .. } = &self.targets
            && !with_all_since.is_empty()
        {
            fields.push(Field::choice(
                REACH,
                ["this release", "this and all later releases"],
                0,
            ));
        }
        fields.extend(safeguard_field(&subjects));
        if self.has_paused {
            fields.push(Field::choice(PAUSED_ONES, ["resume them", "leave them"], 0));
        }
        if self.has_emulated {
            fields.push(Field::choice(EMULATION, ["switch it off", "keep it"], 0));
        }
        fields
    }

    fn intents(&mut self, values: &Values, subject: Subject) -> Result<Vec<Intent>, NoPlan> {
        let histories = self
            .histories
            .as_ref()
            .ok_or(NoPlan::Waiting("Reading their histories"))?;
        let options = UndoOptions {
            lifts_policy: values.choice(EMULATION) == Some(0),
            resumes: values.choice(PAUSED_ONES) == Some(0),
            safeguard: chosen_safeguard(values),
        };
        if self.subjects(subject).into_iter().any(is_unread) {
            return Err(READING_THE_OWNER);
        }
        let world = subject.world();
        let to_the_way_back = |workload: &Uid| {
            let subject = world.subject(*workload).ok()?;
            let records = TrackRecords::of(subject.rollout, subject.model);
            let to = records
                .way_back()
                .map_or(ToRevision::Serving, ToRevision::Number);
            Some(Undo::among_others(subject, to, histories, options))
        };
        let takes_all_since = values.choice(REACH) == Some(1);
        let to_before = |(workload, number): &(Uid, i64)| {
            let subject = world.subject(*workload).ok()?;
            let rollout_starts = subject.rollout_starts();
            let earlier = match (rollout_starts.numbered(*number), rollout_starts.latest()) {
                (Some(_), Some(latest)) if latest.number > *number && !takes_all_since => {
                    Err(Untraceable::Followed(latest.number))
                }
                (Some(start), _) => start.what_ran_before(),
                (None, _) => Err(Untraceable::HistoryGone),
            };
            Some(Undo::back_to(subject, earlier, histories, options))
        };
        let undos = match &self.targets {
            UndoTargets::WayBack(workloads) => {
                workloads.iter().filter_map(to_the_way_back).collect()
            }
            UndoTargets::Release { with_all_since, .. } if takes_all_since => {
                with_all_since.iter().filter_map(to_before).collect()
            }
            UndoTargets::Release { alone, .. } => alone.iter().filter_map(to_before).collect(),
        };
        Ok(options.safeguard.around(undos, world))
    }

    fn fetch(&self, _: &Workload) -> Option<Fetch> {
        Some(Fetch::Histories(self.queries.clone()))
    }

    fn receive(&mut self, fetched: Fetched) {
        if let Fetched::Histories(histories) = fetched {
            self.histories = Some(histories);
        }
    }
}

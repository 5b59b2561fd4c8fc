//! `suspend` and `Y`: stopping Argo CD or Flux from putting changes back.

pub mod plan;
pub mod watch;

use clap::Args;

use super::shared::args::{Chosen, LookedUp, WriteArgs};
use super::shared::field::{Field, Values};
use super::shared::form::{Form, NoPlan, Opened, Selection};
use super::shared::left_out::Omit;
use crate::cli::exit::Failure;
use crate::cli::flags::WriteFlags;
use crate::model::{Ability, ObjectRef};
use crate::plan::LeftOut;
use crate::plan::change::Intent;
use crate::plan::subject::Subject;
use crate::plan::suspendable::check_suspendable;
use plan::{EndSuspension, Suspend, why_needless};
use watch::SeeThatItStays;

pub const READING_THE_OWNER: NoPlan = NoPlan::Waiting("Reading who deploys it");

/// One Application can deploy several workloads, and is suspended once.
pub fn application_of<'a>(subject: Subject<'a>) -> Option<&'a ObjectRef> {
    let object = subject.ownership()?.object()?;
    object.application.as_ref().map(|_| &object.object)
}

/// Whether one that comes before it among these has the same Application.
pub fn shares_an_application(subject: Subject, earlier: &[Subject]) -> bool {
    let own = application_of(subject);
    own.is_some() && earlier.iter().any(|it| application_of(*it) == own)
}

/// Those that will write come last, since the last one watches.
fn suspend_each(subjects: &[Subject]) -> Vec<Intent> {
    let (mut intents, mut writing, mut watched) = (Vec::new(), Vec::new(), Vec::new());
    for (place, subject) in subjects.iter().enumerate() {
        let uid = subject.workload.uid;
        let suspend = Intent::new(
            uid,
            Suspend {
                is_prerequisite: false,
            },
        );
        if why_needless(*subject).is_some() || check_suspendable(*subject).is_err() {
            intents.push(suspend);
        } else if shares_an_application(*subject, &subjects[..place]) {
            let why = "its Application is suspended with another workload".into();
            intents.push(Intent::new(
                uid,
                Omit {
                    how: LeftOut::Skipped,
                    why,
                },
            ));
        } else {
            writing.push(suspend);
            watched.push(uid);
        }
    }
    intents.extend(writing);
    SeeThatItStays::add_to_the_last(&mut intents, watched, Vec::new());
    intents
}

#[derive(Debug, Default)]
struct SuspendForm {
    /// As it was first read, so that Enter never does the opposite of what was shown.
    was_suspended: Option<bool>,
}

pub fn open(_: &Selection) -> Opened {
    Ok(Box::new(SuspendForm::default()))
}

impl Form for SuspendForm {
    fn title(&self) -> &'static str {
        match self.was_suspended {
            Some(true) => "End the suspension",
            _ => "Suspend",
        }
    }

    fn fields(&self, _: Subject) -> Vec<Field> {
        Vec::new()
    }

    fn intents(&mut self, _: &Values, subject: Subject) -> Result<Vec<Intent>, NoPlan> {
        let ownership = subject.ownership();
        if ownership.is_some_and(|it| it.is_unread()) {
            return Err(READING_THE_OWNER);
        }
        let is_suspended = ownership.and_then(|it| it.is_suspended()) == Some(true);
        Ok(match self.was_suspended.get_or_insert(is_suspended) {
            true => vec![Intent::new(subject.workload.uid, EndSuspension)],
            false => suspend_each(&[subject]),
        })
    }
}

/// Stop Argo CD or Flux from putting changes back, until `revert`
#[derive(Args)]
pub struct SuspendArgs {
    /// The workloads: web, deploy/web, or deployment web api
    #[arg(value_name = "TARGET", required = true)]
    targets: Vec<String>,
    #[command(flatten)]
    flags: WriteFlags,
}

impl WriteArgs for SuspendArgs {
    fn targets_and_flags(&self) -> (&[String], WriteFlags) {
        (&self.targets, self.flags)
    }

    fn ability_of_several(&self) -> Option<Ability> {
        Some(Ability::Annotate)
    }

    fn intents(&self, chosen: Chosen, _: LookedUp) -> Result<Vec<Intent>, Failure> {
        Ok(suspend_each(&chosen.each_workload()?))
    }
}

//! Putting a change back, and leaving no field ours, so that the next apply meets no conflict.

use clap::{ArgGroup, Args};
use std::rc::Rc;

use super::bounds::{Bounds, SetBounds};
use super::pause::SetPaused;
use super::scale::plan::Scale;
use super::shared::args::{Chosen, LookedUp, WriteArgs};
use crate::cli::exit::Failure;
use crate::cli::flags::WriteFlags;
use crate::model::{Ability, Position, Resource, SpecOwner, UnrevertedChange};
use crate::plan::Plan;
use crate::plan::change::{Change, Intent};
use crate::plan::refusal::{ChangedMeanwhile, Refusal};
use crate::plan::subject::Subject;
use crate::plan::write::{Receipt, Write};

/// Holds the change that puts it back.
#[derive(Debug)]
pub struct Revert(pub Rc<dyn Change>);

/// For a workload on which nothing stands.
#[derive(Debug)]
struct Disown;

impl Revert {
    pub fn of(change: &UnrevertedChange) -> Self {
        Self(match (change.to, change.from) {
            (Position::Replicas(from), Position::Replicas(to)) => Rc::new(Scale {
                from,
                to,
                at_once: false,
            }),
            (
                Position::Bounds { min, max },
                Position::Bounds {
                    min: low,
                    max: high,
                },
            ) => Rc::new(SetBounds {
                from: Bounds { min, max },
                to: Bounds {
                    min: low,
                    max: high,
                },
            }),
            (_, earlier) => Rc::new(SetPaused(earlier == Position::Paused(true))),
        })
    }

    /// Of all that stands on it.
    pub fn everything(subject: Subject) -> Vec<Intent> {
        let uid = subject.workload.uid;
        let unreverted = subject.model.unreverted_changes(subject.workload);
        let mut intents: Vec<Intent> = unreverted
            .map(|change| Intent::new(uid, Self::of(change)))
            .collect();
        let reverts_only_bounds = !subject.workload.notes.iter().any(|noted| noted.stands);
        if intents.is_empty()
            || (reverts_only_bounds && is_ours(&subject.workload.spec_owners, subject))
        {
            intents.push(Intent::new(uid, Disown));
        }
        intents
    }
}

fn is_ours(owners: &[SpecOwner], subject: Subject) -> bool {
    owners
        .iter()
        .any(|owner| owner.manager.name == subject.author.field_manager)
}

impl Change for Revert {
    fn ability(&self) -> Ability {
        self.0.ability()
    }

    fn stale(&self, subject: Subject) -> Option<ChangedMeanwhile> {
        self.0.stale(subject)
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let mut plan = self.0.plan(subject)?;
        let mut objects = plan.writes.iter().map(Write::object);
        let applied = objects
            .find(|object| object.uid == plan.workload || object.resource == Resource::Autoscalers);
        plan.follow_up.disowned = applied.cloned();
        if plan.follow_up.disowned.is_some() {
            plan.note(format!(
                "No field of it stays owned by {manager}.",
                manager = subject.author.field_manager
            ));
        }
        Ok(plan)
    }

    fn inverse(&self, stored: &[Receipt]) -> Option<Rc<dyn Change>> {
        self.0.inverse(stored)
    }
}

impl Change for Disown {
    fn ability(&self) -> Ability {
        Ability::Annotate
    }

    fn stale(&self, _: Subject) -> Option<ChangedMeanwhile> {
        None
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let workload = subject.workload;
        let autoscaler = subject.model.autoscaler_of(workload);
        // Bounds that stand are disowned as they are put back.
        let autoscaler =
            autoscaler.filter(|autoscaler| !autoscaler.note.iter().any(|noted| noted.stands));
        let objects = [(workload.object(), &workload.spec_owners)].into_iter();
        let objects = objects.chain(autoscaler.map(|it| (it.object(), &it.spec_owners)));
        let ours = objects.filter(|(_, owners)| is_ours(owners, subject));
        let writes =
            ours.map(|(object, _)| Write::Disown(object, subject.author.field_manager.clone()));
        let summary = format!("revert {reference}", reference = workload.reference());
        let mut plan = Plan::new(subject, summary, writes.collect());
        plan.note(
            "No scale or pause of it stands. Its values stay, even those that a later manifest \
             drops.",
        );
        Ok(plan)
    }

    fn inverse(&self, _: &[Receipt]) -> Option<Rc<dyn Change>> {
        None
    }
}

/// Put back the scales, bounds and pauses that still stand
#[derive(Args)]
#[command(group(ArgGroup::new("which").required(true)))]
pub struct RevertArgs {
    /// The workloads: web, deploy/web, or deployment web api
    #[arg(value_name = "TARGET", group = "which")]
    targets: Vec<String>,
    /// Every workload on which one stands
    #[arg(long, group = "which")]
    all: bool,
    #[command(flatten)]
    flags: WriteFlags,
}

impl WriteArgs for RevertArgs {
    fn targets_and_flags(&self) -> (&[String], WriteFlags) {
        (&self.targets, self.flags)
    }

    fn ability_of_several(&self) -> Option<Ability> {
        Some(Ability::Scale)
    }

    fn check(&self, _: bool) -> Result<(), Failure> {
        Ok(())
    }

    fn is_a_batch(&self, _: Chosen) -> bool {
        true
    }

    fn nothing_to_do(&self) -> &'static str {
        "No change stands."
    }

    fn intents(&self, chosen: Chosen, _: LookedUp) -> Result<Vec<Intent>, Failure> {
        let mut subjects = chosen.each_workload()?;
        if self.all {
            subjects.retain(|it| it.model.unreverted_changes(it.workload).next().is_some());
        }
        Ok(subjects.into_iter().flat_map(Revert::everything).collect())
    }
}

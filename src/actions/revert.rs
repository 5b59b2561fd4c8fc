//! Putting a change back, and leaving no field ours, so that the next apply meets no conflict.

use clap::{ArgGroup, Args};
use std::rc::Rc;

use super::annotate::Annotate;
use super::bounds::{Bounds, SetBounds};
use super::pause::SetPaused;
use super::policy::daemon_set::SetDaemonLimits;
use super::policy::job::SetJobPolicy;
use super::policy::plan::SetPolicy;
use super::replace::cordon::SetCordon;
use super::scale::plan::Scale;
use super::shared::args::{Chosen, LookedUp, WriteArgs};
use super::shared::failing_revision::warn_if_the_template_fails;
use super::shared::left_out::Omit;
use super::suspend::plan::EndSuspension;
use crate::cli::exit::Failure;
use crate::cli::flags::WriteFlags;
use crate::model::{
    Ability, ChangedField, Kind, NativePolicy, ObjectName, Position, Reading, Resource, SpecOwner,
    Strategy, Tool, UnrevertedChange,
};
use crate::plan::change::{Change, Intent, Proposal};
use crate::plan::refusal::{ChangedMeanwhile, Refusal, refuse};
use crate::plan::subject::Subject;
use crate::plan::warning::WarningId;
use crate::plan::write::{Receipt, Write};
use crate::plan::{LeftOut, Plan};

/// Holds the change that puts it back.
#[derive(Debug)]
pub struct Revert(pub Rc<dyn Change>);

/// For a workload on which nothing stands.
#[derive(Debug)]
struct Disown;

impl Revert {
    pub fn of(change: &UnrevertedChange, subject: Subject) -> Intent {
        let uid = subject.workload.uid;
        match putting_back(change, subject) {
            Ok(change) => Intent::new(uid, Self(change)),
            Err(why) => Omit::refused(uid, why),
        }
    }

    /// Of all that stands on it.
    fn everything(subject: Subject) -> Vec<Intent> {
        let Subject {
            workload, model, ..
        } = subject;
        let unreverted = Vec::from_iter(model.unreverted_changes(workload));
        let mut intents = Vec::from_iter(unreverted.iter().map(|it| Self::of(it, subject)));
        let has = |field: ChangedField| unreverted.iter().any(|it| it.to.field() == field);
        // Its note can be on another workload of the same Application.
        let is_suspended = subject
            .ownership()
            .and_then(|it| it.application().and(it.is_suspended()));
        if is_suspended == Some(true) && !has(ChangedField::Suspended) {
            intents.push(Intent::new(workload.uid, Self(Rc::new(EndSuspension))));
        }
        let is_elsewhere = |it: &&UnrevertedChange| match it.to.field() {
            ChangedField::Bounds | ChangedField::Cordon(_) => true,
            ChangedField::Suspended => workload
                .gitops
                .as_ref()
                .is_some_and(|it| it.tool == Tool::ArgoCd),
            _ => false,
        };
        let writes_it_anyway = !unreverted.iter().all(is_elsewhere);
        if intents.is_empty() || (!writes_it_anyway && is_ours(&workload.spec_owners, subject)) {
            intents.push(Intent::new(workload.uid, Disown));
        }
        intents
    }
}

fn putting_back(change: &UnrevertedChange, subject: Subject) -> Result<Rc<dyn Change>, Refusal> {
    let workload = subject.workload;
    Ok(match (change.to.clone(), change.from.clone()) {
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
        (
            _,
            Position::Policy {
                strategy,
                awaits_termination,
            },
        ) => policy_back_to(strategy, awaits_termination, subject)?,
        (Position::Suspended(_), _) => Rc::new(EndSuspension),
        (Position::Cordon { node, .. }, _) => match subject.model.reading(&ObjectName::node(&node))
        {
            Some(Reading::Node(node)) => Rc::new(SetCordon {
                node: node.object.clone(),
                cordoned: false,
            }),
            _ => {
                let uncordon = subject.command(&["uncordon", &node]);
                return refuse(format!(
                    "node {node} cannot be read. Ask someone with that right to run: {uncordon}"
                ));
            }
        },
        (Position::Annotation { key, value }, Position::Annotation { value: earlier, .. }) => {
            Rc::new(Annotate::one(
                workload.object(),
                &key,
                value.as_deref(),
                earlier.as_deref(),
            ))
        }
        (_, earlier) => Rc::new(SetPaused(earlier == Position::Paused(true))),
    })
}

fn policy_back_to(
    strategy: Strategy,
    awaits_termination: bool,
    subject: Subject,
) -> Result<Rc<dyn Change>, Refusal> {
    let (workload, (surge, unavailable)) = (subject.workload, strategy.limits());
    Ok(match workload.kind {
        Kind::Job => Rc::new(SetJobPolicy {
            from: workload.native_policy,
            to: NativePolicy::awaiting(awaits_termination),
        }),
        Kind::DaemonSet => Rc::new(SetDaemonLimits {
            from: workload.strategy_fields.strategy,
            max_surge: Some(surge),
            max_unavailable: Some(unavailable),
        }),
        _ => Rc::new(SetPolicy::back_to(strategy, awaits_termination, subject)?),
    })
}

/// Its plan's summary and its warning, if it would start a revision that is known to fail.
fn would_fail(revert: &Intent, subject: Subject) -> Option<(String, String)> {
    let Proposal { plan, .. } = revert.clone().propose(subject.world()).ok()?;
    let mut warnings = plan.warnings.into_iter();
    let warning = warnings.find(|it| it.id == WarningId::BadRevision)?;
    Some((plan.summary, warning.message))
}

/// For a list of what stands.
pub fn warning_before_a_revert(subject: Subject) -> Option<String> {
    let mut changes = subject.model.unreverted_changes(subject.workload);
    let (_, warning) = changes.find_map(|it| would_fail(&Revert::of(it, subject), subject))?;
    Some(warning)
}

/// `--all` has not been told of this one workload, and so starts nothing that is known to fail.
fn unless_it_would_fail(intent: Intent, subject: Subject) -> Intent {
    let Some((summary, warning)) = would_fail(&intent, subject) else {
        return intent;
    };
    let revert = subject.own_command(&["revert", &subject.workload.reference()]);
    let why = format!("it would {summary}. {warning} To do it anyway: {revert}");
    Intent::new(
        intent.workload,
        Omit {
            how: LeftOut::Skipped,
            why,
        },
    )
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
        let desired = Some(subject.workload.desired);
        if plan.writes.iter().any(|write| write.replicas() > desired) {
            warn_if_the_template_fails(subject, &mut plan);
        }
        let mut objects = plan.writes.iter().map(Write::object);
        let applied = objects
            .find(|object| object.uid == plan.workload || object.resource == Resource::Autoscalers);
        plan.follow_up.disowned = applied.cloned();
        if plan.follow_up.disowned.is_some() {
            plan.note(format!(
                "The field manager {manager} gives up the fields that it owns, so the next apply \
                 can set them.",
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
            "There is no change to put back. The values stay as they are, even if a later \
             manifest leaves them out.",
        );
        Ok(plan)
    }

    fn inverse(&self, _: &[Receipt]) -> Option<Rc<dyn Change>> {
        None
    }
}

/// Reverse the changes that are still in place, such as a scale, a pause or a suspension
#[derive(Args)]
#[command(group(ArgGroup::new("which").required(true)))]
pub struct RevertArgs {
    /// The workloads: web, deploy/web, or deployment web api
    #[arg(value_name = "TARGET", group = "which")]
    targets: Vec<String>,
    /// Every workload's changes, except those that would restart a revision that is known to fail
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
        let mut intents = Vec::new();
        for subject in chosen.each_workload()? {
            if !self.all {
                intents.extend(Revert::everything(subject));
            } else if subject
                .model
                .unreverted_changes(subject.workload)
                .next()
                .is_some()
            {
                let each = Revert::everything(subject).into_iter();
                intents.extend(each.map(|intent| unless_it_would_fail(intent, subject)));
            }
        }
        Ok(intents)
    }
}

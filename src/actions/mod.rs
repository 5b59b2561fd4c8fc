//! Every write, with its plan, its dialog and its arguments. This file lists them.

mod annotate;
mod bounds;
pub mod cost;
mod nudge;
pub mod pause;
pub mod policy;
pub mod remove;
pub mod replace;
mod restart;
pub mod revert;
pub mod scale;
mod set;
pub mod several;
pub mod shared;
pub mod suspend;
pub mod undo;

use clap::Subcommand;

use crate::model::Ability;
use nudge::nudge;
use pause::pause;
use policy::replacement_policy;
use remove::remove;
use restart::restart;
use set::dialog::Part;
use shared::args::WriteArgs;
use shared::form::{Opener, Takes};

/// The keys that open a dialog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteKey {
    Scale,
    ScaleUp,
    ScaleDown,
    Cost,
    Remove,
    Replace,
    Image,
    Resources,
    Shutdown,
    Annotate,
    Nudge,
    Bounds,
    Policy,
    Undo,
    Restart,
    Pause,
    Suspend,
}

pub fn of(key: WriteKey) -> Opener {
    let on_workload = |ability, open| Opener {
        ability,
        takes: Takes::Workload,
        open,
    };
    let on_pods = |ability, open| Opener {
        ability,
        takes: Takes::Pods,
        open,
    };
    match key {
        WriteKey::Scale => on_workload(Ability::Scale, |on| scale::dialog::open(on, 0)),
        WriteKey::ScaleUp => on_workload(Ability::Scale, |on| scale::dialog::open(on, 1)),
        WriteKey::ScaleDown => on_workload(Ability::Scale, |on| scale::dialog::open(on, -1)),
        WriteKey::Cost => on_pods(Ability::Cost, cost::open),
        WriteKey::Remove => on_pods(Ability::Remove, remove),
        WriteKey::Replace => on_pods(Ability::Replace, replace::dialog::open),
        WriteKey::Image => on_workload(Ability::History, |on| set::dialog::open(on, Part::Image)),
        WriteKey::Resources => on_workload(Ability::History, |on| {
            set::dialog::open(on, Part::Resources)
        }),
        WriteKey::Shutdown => on_workload(Ability::History, set::shutdown_dialog::open),
        WriteKey::Nudge => on_workload(Ability::Nudge, nudge),
        WriteKey::Annotate => Opener {
            ability: Ability::Annotate,
            takes: Takes::Either,
            open: annotate::open,
        },
        WriteKey::Bounds => on_workload(Ability::Scale, bounds::open),
        WriteKey::Policy => on_workload(Ability::Policy, replacement_policy),
        WriteKey::Undo => on_workload(Ability::History, undo::dialog::open),
        WriteKey::Restart => on_workload(Ability::Restart, restart),
        WriteKey::Pause => on_workload(Ability::Pause, pause),
        WriteKey::Suspend => on_workload(Ability::Annotate, suspend::open),
    }
}

#[derive(Subcommand)]
pub enum WriteCommand {
    Scale(scale::ScaleArgs),
    Cost(cost::CostArgs),
    Remove(remove::RemoveArgs),
    Bounds(bounds::BoundsArgs),
    Policy(policy::PolicyArgs),
    Undo(undo::UndoArgs),
    Pause(pause::PauseArgs),
    Resume(pause::ResumeArgs),
    Suspend(suspend::SuspendArgs),
    Restart(restart::RestartArgs),
    Revert(revert::RevertArgs),
    Replace(replace::ReplaceArgs),
    Nudge(nudge::NudgeArgs),
    #[command(subcommand)]
    Set(set::SetCommand),
    Annotate(annotate::AnnotateArgs),
}

impl WriteCommand {
    pub fn args(&self) -> &dyn WriteArgs {
        match self {
            Self::Scale(args) => args,
            Self::Cost(args) => args,
            Self::Remove(args) => args,
            Self::Bounds(args) => args,
            Self::Policy(args) => args,
            Self::Undo(args) => args,
            Self::Pause(args) => args,
            Self::Resume(args) => args,
            Self::Suspend(args) => args,
            Self::Restart(args) => args,
            Self::Revert(args) => args,
            Self::Replace(args) => args,
            Self::Nudge(args) => args,
            Self::Set(args) => args,
            Self::Annotate(args) => args,
        }
    }
}

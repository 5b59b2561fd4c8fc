//! The form that each write key opens. One with fields has a file of its own.

mod annotate;
mod bounds;
mod container;
mod cost;
mod job_policy;
mod policy;
mod replace;
mod scale;
pub mod several;
mod undo;
pub mod undo_several;

use super::form::{Fixed, Opened, Opener, Selection, Takes};
use super::keymap::WriteKey;
use crate::change::changes::daemon_limits::SetDaemonLimits;
use crate::change::changes::nudge::Nudge;
use crate::change::changes::pause::SetPaused;
use crate::change::changes::remove::Remove;
use crate::change::changes::restart::Restart;
use crate::model::{Ability, Kind};
use container::Part;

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
        WriteKey::Scale => on_workload(Ability::Scale, |on| scale::open(on, 0)),
        WriteKey::ScaleUp => on_workload(Ability::Scale, |on| scale::open(on, 1)),
        WriteKey::ScaleDown => on_workload(Ability::Scale, |on| scale::open(on, -1)),
        WriteKey::Cost => on_pods(Ability::Cost, cost::open),
        WriteKey::Remove => on_pods(Ability::Remove, remove),
        WriteKey::Replace => on_pods(Ability::Replace, replace::open),
        WriteKey::Image => on_workload(Ability::History, |on| container::open(on, Part::Image)),
        WriteKey::Resources => {
            on_workload(Ability::History, |on| container::open(on, Part::Resources))
        }
        WriteKey::Nudge => on_workload(Ability::Nudge, nudge),
        WriteKey::Annotate => Opener {
            ability: Ability::Annotate,
            takes: Takes::Either,
            open: annotate::open,
        },
        WriteKey::Bounds => on_workload(Ability::Scale, bounds::open),
        WriteKey::Policy => on_workload(Ability::Policy, replacement_policy),
        WriteKey::Undo => on_workload(Ability::History, undo::open),
        WriteKey::Restart => on_workload(Ability::Restart, restart),
        WriteKey::Pause => on_workload(Ability::Pause, pause),
    }
}

fn remove(on: &Selection) -> Opened {
    Fixed::open(
        "Remove pods",
        on,
        Remove {
            from: on.subject.workload.desired,
            pods: on.pods.clone(),
        },
    )
}

fn replacement_policy(on: &Selection) -> Opened {
    let workload = on.subject.workload;
    match workload.kind {
        Kind::Job => job_policy::open(on),
        // Only as a remedy.
        Kind::DaemonSet => Fixed::open("Limits", on, SetDaemonLimits::stopping_one_first(workload)),
        _ => policy::open(on),
    }
}

fn restart(on: &Selection) -> Opened {
    Fixed::open("Restart", on, Restart { at: on.subject.now })
}

fn nudge(on: &Selection) -> Opened {
    Fixed::open("Nudge", on, Nudge { at: on.subject.now })
}

fn pause(on: &Selection) -> Opened {
    let is_paused = on.subject.workload.paused || on.subject.rollout.is_left_paused();
    Fixed::open(
        if is_paused { "Resume" } else { "Pause" },
        on,
        SetPaused(!is_paused),
    )
}

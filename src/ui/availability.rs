//! Why a key would do nothing just now.

use super::app::App;
use super::fix;
use super::keymap::{Command, Group, binding};
use super::panels::PanelKind;
use crate::actions::{self, WriteKey};
use crate::model::{Ability, Health};
use crate::runner::Operation;
use crate::session::Session;

pub fn lacking(app: &App, ability: Ability) -> Option<String> {
    let lacking = app.selected()?.workload.kind.check(ability).err()?;
    Some(lacking.to_string())
}

fn as_a_sentence(clause: &str) -> String {
    let (first, rest) = clause.split_at_checked(1).unwrap_or(("", clause));
    format!("{}{rest}.", first.to_uppercase())
}

/// Why Enter would be refused, whatever the dialog's plan is.
pub fn in_the_way(app: &App) -> Option<&'static str> {
    let dialog = app.dialog()?;
    let is_in_the_way = |operation: &Operation| {
        let mut plans = dialog.plans();
        operation.is_writing() && plans.any(|plan| plan.workload == operation.plan.workload)
    };
    let is_blocked = app.session.runner.running().any(is_in_the_way);
    is_blocked.then_some(UNDER_WAY)
}

const UNDER_WAY: &str =
    "Your last change to this workload is still under way. Wait, or press esc and K to stop it.";

/// Why a key would do nothing just now. The hints and the help grey it out.
pub fn why_unavailable(app: &App, command: Command) -> Option<String> {
    let Session { info, model, .. } = &app.session;
    let writes = binding(command)?.group == Group::Change;
    let is_a_replay = app.playback.is_some();
    let why = match command {
        _ if is_a_replay && writes => "This is a recording, so nothing can be changed.",
        Command::Logs | Command::PreviousLogs if is_a_replay => "A recording holds no logs.",
        Command::Events if is_a_replay => {
            "A recording has only the Events that explain a cause. Press x for those."
        }
        Command::History if is_a_replay => {
            "A recording holds no whole pod templates. Press w for a summary of each change."
        }
        Command::Namespace if is_a_replay => {
            "A recording shows only the namespace that was recorded."
        }
        Command::Report if is_a_replay => {
            "For a report of a recording, run: rollout-top report --from FILE"
        }
        Command::LogIn if !info.can_log_in => {
            "This context has no credential plugin to log in with."
        }
        Command::Contexts if is_a_replay => "A recording shows only the context that was recorded.",
        _ if writes && let Some(why) = &info.read_only => return Some(as_a_sentence(why)),
        Command::Stop => return None,
        _ if writes && model.health() != Health::Live => {
            "The view is not live, so nothing is written until it is."
        }
        Command::History => return lacking(app, Ability::History),
        Command::Fix if fix::fixing_key(app).is_none() => "No automatic fix. Press x for details.",
        Command::Write(WriteKey::Replace) if app.node_in_view().is_some() => return None,
        Command::Write(WriteKey::Undo) if let Some(PanelKind::Releases(_)) = app.panel_kind() => {
            return None;
        }
        Command::Write(_) if app.acts_on_marks() => return None,
        Command::Write(key) => return lacking(app, actions::of(key).ability),
        _ => return None,
    };
    Some(why.into())
}

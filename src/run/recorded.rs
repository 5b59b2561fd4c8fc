//! A recording in place of a cluster.

use std::path::Path;

use super::options::{Options, is_a_plugin};
use super::scope::{ScopeRequest, Wanted};
use crate::cli::exit::{Exit, Failure};
use crate::model::{Scope, Target, Text};
use crate::recording::{Moment, Player};
use crate::session::Session;

pub fn unreadable(why: Text) -> Failure {
    Exit::Unreadable.because(why)
}

pub fn open(file: &Path, scope: Scope) -> Result<(Player, Session), Failure> {
    let (player, mut session) = Player::open(file, scope).map_err(unreadable)?;
    session.info.kubectl.is_our_host = is_a_plugin();
    Ok((player, session))
}

pub fn check_namespace(options: &Options, session: &Session) -> Result<(), Failure> {
    match &options.namespace {
        Some(asked)
            if !options.all_namespaces && session.scope.namespace.as_deref() != Some(asked) =>
        {
            let (time, place) = (session.now.time_of_day(), session.scope.place());
            Err(Exit::Usage.because(format!("at {time} the recording is of {place}")))
        }
        _ => Ok(()),
    }
}

pub fn play(
    options: &Options,
    wanted: Wanted,
    file: &Path,
    at: Option<Moment>,
) -> Result<(Player, Session), Failure> {
    let play_for = |scope: Scope| {
        let (mut player, mut session) = open(file, scope)?;
        let (start, end) = player.span();
        let time = at.map_or(end, |at| at.counted_from(start));
        if !(start..=end).contains(&time) {
            let [start, end] = [start, end].map(|time| time.rfc3339_with_millis());
            return Err(Exit::Usage.because(format!("the recording runs from {start} to {end}")));
        }
        player.play_to(time, &mut session).map_err(unreadable)?;
        check_namespace(options, &session)?;
        Ok((player, session))
    };
    let (scope, kinds) = ScopeRequest::read(options, wanted)?.within_a_recording()?;
    let (player, session) = play_for(scope.clone())?;
    let is_missing = |target: &&Target| {
        let mut seen = player.measures.workloads.values();
        target.name.is_some() && !seen.any(|it| target.matches(&it.workload))
    };
    match (scope.targets.iter().find(is_missing), kinds) {
        (Some(_), Some(targets)) => play_for(Scope { targets, ..scope }),
        (Some(target), None) if !player.measures.changes.is_empty() => {
            Err(Exit::Failed.because(format!("there is no {target} in the recording by then")))
        }
        _ => Ok((player, session)),
    }
}

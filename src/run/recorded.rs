//! `status --from` and `report --from`.

use std::path::Path;

use super::output::Output;
use super::read::print_status;
use crate::cli::arguments::Cli;
use crate::cli::exit::{Exit, Failure};
use crate::cli::scope::ScopeRequest;
use crate::model::{Health, Scope, Target, Text};
use crate::recording::{Moment, Player};
use crate::report::format::Format;
use crate::report::handover::Handover;
use crate::report::recorded::Recorded;
use crate::session::Session;

pub fn unreadable(why: Text) -> Failure {
    Exit::Unreadable.because(why)
}

pub fn open(file: &Path, scope: Scope) -> Result<(Player, Session), Failure> {
    let (player, mut session) = Player::open(file, scope).map_err(unreadable)?;
    session.setting.kubectl.is_our_host = Cli::is_a_plugin();
    Ok((player, session))
}

pub fn check_namespace(cli: &Cli, session: &Session) -> Result<(), Failure> {
    match &cli.options.namespace {
        Some(asked)
            if !cli.options.all_namespaces && session.scope.namespace.as_deref() != Some(asked) =>
        {
            let (time, place) = (session.now.time_of_day(), session.scope.place());
            Err(Exit::Usage.because(format!("at {time} the recording is of {place}")))
        }
        _ => Ok(()),
    }
}

fn play(
    cli: &Cli,
    words: &[String],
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
        check_namespace(cli, &session)?;
        Ok((player, session))
    };
    let (scope, kinds) = ScopeRequest::read(cli, words)?.within_a_recording()?;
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

pub fn status(
    cli: &Cli,
    words: &[String],
    file: &Path,
    at: Option<Moment>,
    output: Output,
) -> Result<Exit, Failure> {
    let (mut player, mut session) = play(cli, words, file, at)?;
    let now = session.now.rfc3339_with_millis();
    let trouble = session.model.health().trouble();
    let has_been_whole = !player.measures.changes.is_empty();
    let note = match (session.model.health(), trouble) {
        (_, None) => format!("As recorded at {now}."),
        (Health::Stale { since, why }, _) if has_been_whole => {
            format!(
                "At {now} the recording has a gap: {why}. This is as of {}.",
                since.time_of_day()
            )
        }
        (_, Some(why)) => {
            let mut message = format!("at {now} the recorder had no whole picture: {why}");
            if player.play_to_next_change(&mut session).is_ok() && session.world().is_live() {
                message += &format!(". It has from {}", session.now.rfc3339_with_millis());
            }
            return Err(Exit::Unreadable.because(message));
        }
    };
    // Text has no field to say so, and must not pass for live where errors are not shown.
    if output.format() == Format::Text && !session.world().is_live() {
        output.print(&note)?;
    } else {
        output.warn(&note);
    }
    print_status(&session, output)
}

pub fn report(cli: &Cli, words: &[String], file: &Path, output: Output) -> Result<Exit, Failure> {
    let (player, session) = play(cli, words, file, None)?;
    let (start, end) = player.span();
    let recorded = Recorded {
        start,
        end,
        is_whole: player.is_whole(),
        has_moved: player.has_moved,
        measures: &player.measures,
        writes: &player.writes,
    };
    let handover = Handover {
        session: &session,
        since: recorded.since(),
        events: Ok(session.model.events().cloned().collect()),
        recorded: Some(recorded),
    };
    output.print(&handover.render(output.format()))
}

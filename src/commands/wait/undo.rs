//! Sends the undos of `--undo-on-failure`, by the same plan and runner as `undo`.

use std::collections::HashMap;

use crate::actions::shared::left_out::{Omit, propose_each};
use crate::actions::undo::plan::{ToRevision, Undo, UndoOptions};
use crate::cli::exit::Exit;
use crate::commands::write::text::{Narrator, plan_text};
use crate::model::Uid;
use crate::plan::refusal::Refusal;
use crate::run::connection::Connection;
use crate::run::live::Live;
use crate::run::signals::Signals;
use crate::runner::{Approved, Operation};

/// For each workload whether its undo was stored, or else why not.
pub type Written = HashMap<Uid, Result<(), String>>;

/// `narrator` has told of the undos before these. The error is the signal that came.
pub async fn send_undos(
    chosen: &[(Uid, i64)],
    live: &mut Live,
    connection: &Connection,
    signals: &mut Signals,
    narrator: &mut Narrator,
) -> Result<Written, Exit> {
    let workloads = chosen
        .iter()
        .filter_map(|(uid, _)| live.session.model.workload(*uid));
    let judged = HashMap::<_, _>::from_iter(
        workloads
            .clone()
            .map(|it| (it.uid, it.template.fingerprint)),
    );
    let (histories, user) = tokio::join!(
        connection.revision_histories(workloads),
        connection.user_name()
    );
    live.session.info.author.user = user;
    live.advance().await;
    let world = live.session.world();
    let undo = |(uid, to): &(Uid, i64)| {
        let (subject, to) = (world.subject(*uid).ok()?, ToRevision::Number(*to));
        let read = histories
            .of(*uid)
            .ok()
            .map(|it| it.present.summary.fingerprint);
        if read.is_some_and(|read| Some(&read) != judged.get(uid)) {
            return Some(Omit::refused(
                *uid,
                Refusal("someone has just changed its template".into()),
            ));
        }
        Some(Undo::among_others(
            subject,
            to,
            &histories,
            UndoOptions::default(),
        ))
    };
    let proposals = match propose_each(chosen.iter().filter_map(undo).collect(), world) {
        Ok(proposals) => proposals,
        Err(why) => {
            return Ok(chosen
                .iter()
                .map(|(uid, _)| (*uid, Err(why.0.clone())))
                .collect());
        }
    };
    for proposal in &proposals {
        narrator.tell(&plan_text(&proposal.plan, &live.session.info.context));
    }
    live.session
        .runner
        .start(Approved::in_advance(proposals), &[], live.source.now());
    let signal = live
        .finish(signals, None, |_| true, |runner| narrator.follow(runner))
        .await;
    if let Some(number) = signal {
        return Err(Exit::Signal(number));
    }
    let operations = live.session.runner.operations();
    Ok(operations
        .map(|it| (it.plan.workload, outcome(it)))
        .collect())
}

fn outcome(operation: &Operation) -> Result<(), String> {
    if operation
        .record
        .stored
        .iter()
        .any(|it| it.write.touches_template())
    {
        return Ok(());
    }
    let first = operation.record.log.first();
    Err(
        first.map_or("it has that template already".into(), |(_, line)| {
            line.to_string()
        }),
    )
}

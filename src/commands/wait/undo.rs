//! Sends the undos of `--undo-on-failure`, by the same plan and runner as `undo`.

use std::collections::HashMap;
use std::time::Duration;
use tokio::time::Instant;

use crate::actions::replace::evict::Floor;
use crate::actions::replace::plan::Replace;
use crate::actions::shared::left_out::{Omit, propose_each};
use crate::actions::undo::plan::{ToRevision, Undo, UndoOptions};
use crate::cli::exit::Exit;
use crate::commands::write::text::{Narrator, plan_text};
use crate::model::Uid;
use crate::plan::change::{Intent, Proposal};
use crate::plan::refusal::Refusal;
use crate::run::connection::Connection;
use crate::run::live::Live;
use crate::run::signals::Signals;
use crate::runner::{Approved, Operation};

const CONTROLLER_TIMEOUT: Duration = Duration::from_secs(10);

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
    carry_out(proposals, live, signals, narrator).await?;
    let operations = live.session.runner.operations();
    let written: Written = operations
        .map(|it| (it.plan.workload, outcome(it)))
        .collect();
    for (uid, _) in chosen
        .iter()
        .filter(|(uid, _)| written.get(uid) == Some(&Ok(())))
    {
        unblock(*uid, live, signals, narrator).await?;
    }
    Ok(written)
}

async fn carry_out(
    proposals: Vec<Proposal>,
    live: &mut Live,
    signals: &mut Signals,
    narrator: &mut Narrator,
) -> Result<(), Exit> {
    for proposal in &proposals {
        narrator.tell(&plan_text(&proposal.plan, &live.session.info.context, true));
    }
    live.session
        .runner
        .start(Approved::in_advance(proposals), &[], live.source.now());
    let signal = live
        .finish(signals, None, |_| true, |runner| narrator.follow(runner))
        .await;
    signal.map_or(Ok(()), |number| Err(Exit::Signal(number)))
}

/// A StatefulSet never replaces a broken pod, so its rollback would not even begin.
async fn unblock(
    workload: Uid,
    live: &mut Live,
    signals: &mut Signals,
    narrator: &mut Narrator,
) -> Result<(), Exit> {
    let began = Instant::now();
    let pods = loop {
        let Ok(subject) = live.session.world().subject(workload) else {
            return Ok(());
        };
        let mut broken = subject.broken_ordered_pods();
        if broken.is_empty() || began.elapsed() > CONTROLLER_TIMEOUT {
            return Ok(());
        }
        // Until its controller has seen the undo, a new pod could be of the bad revision.
        if let (true, Some(current)) = (subject.workload.is_observed(), subject.rollout.current()) {
            broken.retain(|uid| {
                subject
                    .model
                    .pod(*uid)
                    .is_some_and(|pod| pod.owner != current.uid)
            });
            break broken;
        }
        live.advance().await;
    };
    let replace = Replace {
        pods,
        floor: Floor::Kept,
        node: None,
    };
    if replace.pods.is_empty() {
        return Ok(());
    }
    let proposals = propose_each(vec![Intent::new(workload, replace)], live.session.world());
    carry_out(proposals.unwrap_or_default(), live, signals, narrator).await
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

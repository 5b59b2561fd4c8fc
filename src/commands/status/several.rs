//! `status` over several contexts: one table, in which a workload's rows stand together.

use std::cell::RefCell;
use std::collections::HashMap;
use std::pin::pin;
use std::time::Duration;
use tokio::sync::Notify;
use tokio::time::sleep;

use super::json::status_json;
use super::load::load;
use super::text::{StatusText, row, status_parts};
use crate::cli::exit::{Exit, Failure};
use crate::cli::output::{Format, Output, aligned};
use crate::commands::contexts;
use crate::kube::watch::follow::Following;
use crate::model::{self, Urgency};
use crate::run::connection::Connection;
use crate::run::options::Options;
use crate::run::scope::ScopeRequest;
use crate::session::Session;

/// A table waits so long for more contexts. Those that are slower get another.
const PATIENCE: Duration = Duration::from_secs(2);

pub async fn status_of_each(
    chosen: &[String],
    request: ScopeRequest<'_>,
    options: &Options,
    output: Output,
) -> Result<Exit, Failure> {
    let (loaded, arrival) = (RefCell::new(Vec::new()), Notify::new());
    let work = async |connection: &Connection, _| {
        let session = load(connection, Following::ListOnly).await?.session;
        if output.format() == Format::Json {
            return Ok((serde_json::to_value(status_json(&session)).ok(), Exit::Done));
        }
        loaded.borrow_mut().push(session);
        arrival.notify_one();
        Ok((None, Exit::Done))
    };
    let print_the_loaded = || {
        let mut sessions: Vec<Session> = loaded.take();
        sessions.sort_by_key(|it| chosen.iter().position(|name| *name == it.info.context));
        match *sessions {
            [] => Ok(Exit::Done),
            _ => output.print(&text(&sessions)),
        }
    };
    let mut all = pin!(contexts::in_each(chosen, request, options, output, work));
    let outcomes = loop {
        let impatience = async {
            arrival.notified().await;
            sleep(PATIENCE).await;
        };
        tokio::select! {
            outcomes = &mut all => break outcomes?,
            () = impatience => print_the_loaded()?,
        };
    };
    let exit = contexts::worst(&outcomes);
    let printed = if output.format() == Format::Json {
        let mut document = contexts::merged(&outcomes);
        document["live"] = (exit == Exit::Done).into();
        output.print_document(&document)?
    } else {
        print_the_loaded()?
    };
    Ok(if exit == Exit::Done { printed } else { exit })
}

fn text(sessions: &[Session]) -> String {
    let (mut rows, mut worst) = (Vec::new(), HashMap::new());
    for session in sessions {
        for subject in session.shown() {
            let (workload, rollout) = (subject.workload, subject.rollout);
            let (label, urgency) = (
                session.scope.label(workload),
                Urgency::of(rollout, workload),
            );
            let of_its_name = worst.entry(label.clone()).or_insert(urgency);
            *of_its_name = urgency.min(*of_its_name);
            let why = model::why(rollout, workload, subject.model, subject.now);
            let [
                name,
                state,
                ready,
                starting,
                failing,
                terminating,
                _,
                _,
                why,
            ] = row(
                label,
                rollout.state_name(),
                rollout.pods,
                workload.desired,
                String::new(),
                why,
            );
            let (context, tag) = (
                session.info.context.to_string(),
                workload.template.tag().into(),
            );
            rows.push([
                name,
                context,
                tag,
                state,
                ready,
                starting,
                failing,
                terminating,
                why,
            ]);
        }
    }
    rows.sort_by_cached_key(|[name, ..]| (worst.get(name), name.clone()));
    let heading = [
        "WORKLOAD", "CONTEXT", "TAG", "STATE", "READY", "START", "FAIL", "TERM", "WHY",
    ];
    rows.insert(0, heading.map(String::from));
    let mut lines = aligned(&rows);
    for session in sessions {
        let StatusText { nodes, remarks, .. } = status_parts(session, false);
        let remarks = nodes
            .iter()
            .chain(&remarks)
            .map(|it| it.trim_start_matches('\n'));
        lines.extend(remarks.map(|line| format!("[{}] {line}", session.info.context)));
    }
    lines.join("\n")
}

//! One command in several contexts at once, and what their results add up to.

use futures::future::join_all;
use serde_json::{Value, json};

use crate::cli::exit::{Exit, Failure};
use crate::cli::output::{Output, VERSION};
use crate::model::{Text, count_of};
use crate::run::connection::Connection;
use crate::run::options::Options;
use crate::run::scope::ScopeRequest;

pub struct Outcome {
    pub context: Text,
    pub exit: Exit,
    /// What it would have printed as JSON.
    pub document: Option<Value>,
    /// Why it came to no result.
    pub error: Option<String>,
}

/// Each one's output is marked with its context, and an error is printed as it comes.
pub async fn in_each(
    contexts: &[String],
    request: ScopeRequest<'_>,
    options: &Options,
    output: Output,
    work: impl AsyncFn(&Connection, Output) -> Result<(Option<Value>, Exit), Failure>,
) -> Result<Vec<Outcome>, Failure> {
    let open = |context: &String| {
        Connection::to_context(options, request.clone(), context, options.allow_writes)
    };
    let connections: Vec<Connection> = contexts.iter().map(open).collect::<Result<_, _>>()?;
    let runs = connections.iter().map(async |connection| {
        let context = connection.context().clone();
        let output = output.of_context(&context);
        let ended = work(connection, output).await;
        connection.end(output).await;
        let (document, exit, error) = match ended {
            Ok((document, exit)) => (document, exit, None),
            Err(Failure { exit, message }) => {
                output.warn(&format!("error: {message}"));
                (None, exit, Some(message))
            }
        };
        Outcome {
            context,
            exit,
            document,
            error,
        }
    });
    Ok(join_all(runs).await)
}

/// A certain failure comes before what is not known.
pub fn worst(outcomes: &[Outcome]) -> Exit {
    let rank = |exit: &Exit| match exit {
        Exit::Done => 0,
        Exit::TimedOut => 1,
        Exit::Unreadable => 2,
        Exit::Usage => 3,
        Exit::Failed => 4,
        Exit::Signal(_) => 5,
        Exit::Panicked => 6,
    };
    let exits = outcomes.iter().map(|outcome| outcome.exit);
    exits.max_by_key(rank).unwrap_or(Exit::Failed)
}

pub fn result_name(exit: Exit) -> &'static str {
    match exit {
        Exit::Done => "done",
        Exit::Failed | Exit::Usage => "failed",
        Exit::TimedOut => "timeout",
        Exit::Unreadable | Exit::Signal(_) | Exit::Panicked => "unknown",
    }
}

/// `complete in 1 of 3 contexts. Not in: prod-eu (failed), prod-us (not known)`.
pub fn summary(outcomes: &[Outcome], success: &str) -> String {
    let others = outcomes.iter().filter_map(|outcome| {
        let why = match outcome.exit {
            Exit::Done => return None,
            Exit::Failed | Exit::Usage => "failed",
            Exit::TimedOut => "timed out",
            Exit::Unreadable | Exit::Signal(_) | Exit::Panicked => "not known",
        };
        Some(format!("{} ({why})", outcome.context))
    });
    let others = Vec::from_iter(others);
    let (done, all) = (
        outcomes.len() - others.len(),
        count_of(outcomes.len(), "context"),
    );
    match *others {
        [] => format!("{success} in {done} of {all}"),
        _ => format!(
            "{success} in {done} of {all}. Not in: {}",
            others.join(", ")
        ),
    }
}

/// Lists are joined, with the context on each entry, and counts are added.
pub fn merged(outcomes: &[Outcome]) -> Value {
    let mut whole = json!({"workloads": []});
    for Outcome {
        context, document, ..
    } in outcomes
    {
        for (key, value) in document.iter().filter_map(Value::as_object).flatten() {
            let sum = &mut whole[key];
            if let Some(count) = value.as_u64() {
                *sum = json!(sum.as_u64().unwrap_or(0) + count);
            } else if let Some(entries) = value.as_array() {
                let mut all = sum.as_array_mut().map(std::mem::take).unwrap_or_default();
                all.extend(entries.iter().map(|entry| marked(entry, context)));
                *sum = all.into();
            }
        }
    }
    if let Some(workloads) = whole["workloads"].as_array_mut() {
        workloads
            .sort_by_cached_key(|it| ["name", "kind", "namespace"].map(|key| it[key].to_string()));
    }
    let context = |it: &Outcome| json!({"name": it.context, "result": result_name(it.exit), "error": it.error});
    whole["contexts"] = outcomes.iter().map(context).collect();
    whole["version"] = VERSION.into();
    whole
}

fn marked(entry: &Value, context: &str) -> Value {
    let mut entry = entry.clone();
    match &mut entry {
        Value::String(text) => *text = format!("{context}: {text}"),
        Value::Object(fields) => drop(fields.insert("context".into(), context.into())),
        _ => {}
    }
    entry
}

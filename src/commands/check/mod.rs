//! The `check` command: what applying a release, or a restart, would do. `dry_run.rs` asks the
//! server about each workload, and `namespace.rs` judges the answers by `plan/new_pods`.

mod dry_run;
mod judge;
mod merge;
mod namespace;
mod other_objects;
mod output;
mod quotas;
mod references;
mod refusals;
mod release;
mod room;
mod three_way;

use clap::Args;
use serde_json::Value;
use std::collections::BTreeMap;

use super::contexts;
use crate::cli::exit::{Exit, Failure};
use crate::cli::flags::ManifestFlags;
use crate::cli::output::{Format, Output, Style};
use crate::kube::watch::follow::Following;
use crate::kube::watch::resources::Watcher;
use crate::model::{Kind, ObjectName, Text};
use crate::run::connection::Connection;
use crate::run::contexts::chosen_contexts;
use crate::run::document::Document;
use crate::run::live::Live;
use crate::run::options::Options;
use crate::run::scope::{ScopeRequest, Wanted};
use output::{Checked, check_json, check_text};
use release::Release;

#[derive(Args)]
pub struct CheckArgs {
    /// The workloads whose restart to check: web, deploy/web, or deployment web
    #[arg(value_name = "TARGET", required_unless_present = "filename")]
    pub targets: Vec<String>,
    #[command(flatten)]
    pub manifests: ManifestFlags,
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,
    /// The output format
    #[arg(long, short, default_value = "text")]
    pub output: Style,
}

pub async fn run(
    arguments: &CheckArgs,
    options: &Options,
    output: Output,
) -> Result<Exit, Failure> {
    let wanted = Wanted {
        manifests: &arguments.manifests.filename,
        recursive: arguments.manifests.recursive,
        documents: true,
        ..Wanted::targets(&arguments.targets)
    };
    let mut request = ScopeRequest::read(options, wanted)?;
    let documents = request.take_documents();
    let work = async |connection: &Connection, output: Output| {
        let checked = check(connection, &documents).await?;
        conclude(&checked, connection.context(), arguments.strict, output)
    };
    let Some(chosen) = chosen_contexts(options)? else {
        let connection = Connection::open_for(options, request).await?;
        let alone = async |connection: &Connection| {
            let (document, exit) = work(connection, output).await?;
            let printed = document.map(|it| output.print_document(&it)).transpose();
            if exit == Exit::Done {
                Ok(printed?.unwrap_or(exit))
            } else {
                Ok(exit)
            }
        };
        return connection.run(output, alone).await;
    };
    let outcomes = contexts::in_each(&chosen, request, options, output, work).await?;
    let exit = contexts::worst(&outcomes);
    if output.format() == Format::Text {
        output.print(&contexts::summary(&outcomes, "It passes"))?;
    } else {
        let mut document = contexts::merged(&outcomes);
        document["result"] = if exit == Exit::Done { "ok" } else { "blocked" }.into();
        output.print_document(&document)?;
    }
    Ok(exit)
}

/// A namespace at a time, so that rights in those namespaces are enough.
async fn check(connection: &Connection, documents: &[Document]) -> Result<Vec<Checked>, Failure> {
    let mut by_namespace: BTreeMap<Text, Vec<(Kind, ObjectName)>> = BTreeMap::new();
    for (kind, namespace, name) in workloads(connection, documents).await? {
        let object = ObjectName {
            resource: kind.resource(),
            namespace: namespace.clone(),
            name,
        };
        by_namespace
            .entry(namespace)
            .or_default()
            .push((kind, object));
    }
    let mut checked = Vec::new();
    for (namespace, workloads) in &by_namespace {
        let release = Release::new(documents, namespace, &connection.usual_namespace);
        checked.extend(namespace::check(connection, &release, workloads).await?);
    }
    Ok(checked)
}

/// Each with its namespace and name.
async fn workloads(
    connection: &Connection,
    documents: &[Document],
) -> Result<Vec<(Kind, Text, Text)>, Failure> {
    if !documents.is_empty() {
        let targets = connection.scope.targets.iter().cloned();
        return Ok(targets
            .filter_map(|it| Some((it.kind?, it.namespace?, it.name?)))
            .collect());
    }
    let live = Live::load(connection, Watcher::History, Following::ListOnly).await?;
    let subjects = live.session.chosen().each_workload()?;
    let workloads = subjects.iter().map(|subject| subject.workload);
    Ok(workloads
        .map(|it| (it.kind, it.namespace.clone(), it.name.clone()))
        .collect())
}

/// Text is printed, and JSON is returned.
fn conclude(
    checked: &[Checked],
    context: &str,
    is_strict: bool,
    output: Output,
) -> Result<(Option<Value>, Exit), Failure> {
    let mut findings = checked.iter().flat_map(|it| &it.findings.found);
    let fails = findings.any(|finding| finding.blocks() || is_strict);
    let (document, printed) = match output.format() {
        Format::Json => (Some(check_json(checked, context, fails)), Ok(Exit::Done)),
        Format::Text => (
            None,
            output.print(&check_text(checked, is_strict, output.style == Style::Wide)),
        ),
    };
    Ok((document, if fails { Exit::Failed } else { printed? }))
}

//! `history --since`: what has rolled out lately.

use serde_json::{Value, json};
use std::time::Duration;

use crate::cli::output::{Format, Printout, VERSION, aligned};
use crate::model::{
    Ability, FieldDiff, Omissions, Release, Revision, RolloutStart, Time, Workload, changed_fields,
    releases,
};
use crate::plan::subject::{Histories, Subject};
use crate::run::connection::Connection;
use crate::session::Session;
use crate::session::config_history::{config_unread, config_writes};

pub async fn recent_changes(
    connection: &Connection,
    session: &Session,
    within: Duration,
    format: Format,
) -> Printout {
    let since = session.now - within;
    let has_a_diff = |subject: &Subject| {
        let is_updated = subject
            .rollout_starts()
            .since(since)
            .any(|start| start.replaced.is_some());
        is_updated && subject.workload.kind.can(Ability::History)
    };
    let changed = session
        .shown()
        .filter(has_a_diff)
        .map(|subject| subject.workload);
    let histories = &connection.revision_histories(changed).await;
    let releases = releases(&session.model, since, session.now);
    match format {
        Format::Json => Printout::Document(
            json!({"version": VERSION, "changes": changes_json(&releases, histories),
                "configChanges": config_changes_json(session, since)}),
        ),
        Format::Text => {
            let omissions = Omissions::of(&session.model, &session.scope);
            let mut lines = changes_text(&releases, histories, session);
            let writes = config_writes(session, since);
            lines.extend(writes.iter().map(|write| write.sentence(session.now)));
            lines.extend(config_unread(session));
            lines.extend(
                omissions
                    .unread
                    .iter()
                    .map(|unread| format!("Not read: {unread}")),
            );
            Printout::Text(lines.join("\n"))
        }
    }
}

/// `None` unless both templates have been read whole.
fn whole_diff(
    workload: &Workload,
    start: &RolloutStart,
    histories: &Histories,
) -> Option<Vec<FieldDiff>> {
    let history = histories.of(workload.uid).ok()?;
    let template = |revision: &Revision| {
        let stored = history
            .revisions
            .iter()
            .find(|stored| stored.name == revision.name);
        stored.map(|stored| &stored.template)
    };
    Some(changed_fields(
        template(start.replaced?)?,
        template(start.revision)?,
    ))
}

fn digest(workload: &Workload, start: &RolloutStart, histories: &Histories) -> String {
    start.digest_of(&whole_diff(workload, start, histories).unwrap_or_else(|| start.fields()))
}

pub fn config_changes_json(session: &Session, since: Time) -> Value {
    let writes = config_writes(session, since).into_iter();
    Value::from_iter(writes.map(|write| {
        json!({
            "kind": "ConfigMap",
            "namespace": write.namespace,
            "name": write.change.name,
            "at": write.change.at().rfc3339(),
            "by": write.change.config_map.by,
            "workloads": write.workloads,
        })
    }))
}

pub fn changes_json(releases: &[Release], histories: &Histories) -> Value {
    let field_json = |field: &FieldDiff| {
        let [from, to] = field.disclosed();
        json!({"path": field.dotted_path(), "from": from, "to": to})
    };
    let mut changes = Vec::new();
    for (index, release) in releases.iter().enumerate() {
        for (workload, start) in release.rollouts.iter().rev() {
            let fields = whole_diff(workload, start, histories).unwrap_or_else(|| {
                // Of the rest we have only hashes.
                let is_kept = |field: &FieldDiff| {
                    field
                        .path
                        .last()
                        .is_some_and(|key| key == "image" || key == "memory")
                };
                start.fields().into_iter().filter(is_kept).collect()
            });
            changes.push(json!({
                "kind": workload.kind.name(),
                "namespace": workload.namespace,
                "name": workload.name,
                "revision": start.number,
                "at": start.at.map(Time::rfc3339),
                "by": start.manager(),
                "user": start.ours.and_then(|ours| ours.by.as_ref()),
                "fields": Value::from_iter(fields.iter().map(field_json)),
                "digest": digest(workload, start, histories),
                "changeCause": start.change_cause(),
                "release": index,
            }));
        }
    }
    changes.into()
}

fn changes_text(releases: &[Release], histories: &Histories, session: &Session) -> Vec<String> {
    if releases.is_empty() {
        return vec![format!(
            "Nothing has rolled out in {} in that time.",
            session.scope.place()
        )];
    }
    let row = |(workload, start): &(&Workload, RolloutStart)| {
        let cause = start.change_cause().map(|cause| format!(" ({cause})"));
        [
            format!("  {}", session.scope.label(workload)),
            start.number.to_string(),
            start.when(session.now),
            start.who().into(),
            digest(workload, start, histories) + &cause.unwrap_or_default(),
        ]
    };
    let heading = ["  WORKLOAD", "REVISION", "BEGAN", "BY", "CHANGE"].map(String::from);
    let rollouts = releases.iter().flat_map(|release| &release.rollouts);
    let rows: Vec<_> = [heading].into_iter().chain(rollouts.map(row)).collect();
    let mut rows = aligned(&rows).into_iter();
    let mut lines = Vec::from_iter(rows.next());
    for release in releases {
        lines.push(release.title(session.now));
        lines.extend(rows.by_ref().take(release.rollouts.len()));
    }
    lines
}

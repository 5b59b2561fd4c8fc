//! The `history` command's output.

use serde_json::json;

use super::format::Format;
use super::json::VERSION;
use super::status::aligned;
use crate::model::{
    Kind, Resource, RevisionHistory, StoredRevision, Time, TrackRecords, age, clean, template_diff,
};
use crate::plan::subject::Subject;

pub fn history_list(history: &RevisionHistory, subject: Subject, format: Format) -> String {
    let (records, now) = (
        TrackRecords::of(subject.rollout, subject.model),
        subject.now,
    );
    let onsets = subject.onsets();
    let revisions = history
        .revisions
        .iter()
        .map(|revision| (revision, revision.template == history.present.template));
    if format == Format::Json {
        let kind = revision_kind(subject.workload.kind);
        let revisions = revisions.map(|(revision, current)| {
            json!({"revision": revision.number, "kind": kind, "name": revision.name,
                "current": current,
                "trackRecord": records.get(revision.number).name(),
                "created": revision.created.rfc3339(),
                "began": onsets.began(revision.number).map(Time::rfc3339),
                "images": revision.summary.images, "changeCause": revision.change_cause})
        });
        return format!(
            "{:#}",
            json!({"version": VERSION, "revisions": revisions.collect::<Vec<_>>()})
        );
    }
    let rows = revisions.map(|(revision, current)| {
        let number = format!(
            "{}{}",
            revision.number,
            if current { " current" } else { "" }
        );
        [
            number,
            revision.name.to_string(),
            onsets
                .began(revision.number)
                .map_or("unknown".into(), |began| age(now.since(began))),
            revision.summary.images.to_string(),
            records.get(revision.number).name().into(),
            revision.change_cause.to_string(),
        ]
    });
    let heading = ["REVISION", "NAME", "AGE", "IMAGE", "RECORD", "CHANGE CAUSE"].map(String::from);
    aligned(&std::iter::once(heading).chain(rows).collect::<Vec<_>>()).join("\n")
}

fn revision_kind(kind: Kind) -> &'static str {
    match kind.revision_resource() {
        Resource::Of(kind) => kind.name(),
        _ => "ControllerRevision",
    }
}

fn stored(history: &RevisionHistory, number: i64) -> Result<&StoredRevision, String> {
    let found = history.revision(number);
    found.ok_or(format!("there is no revision {number} in its history"))
}

pub fn history_revision(
    history: &RevisionHistory,
    kind: Kind,
    number: i64,
    format: Format,
) -> Result<String, String> {
    let StoredRevision { name, template, .. } = stored(history, number)?;
    if format == Format::Json {
        let document = json!({"version": VERSION, "revision": number, "kind": revision_kind(kind),
            "name": name, "template": template});
        return Ok(format!("{document:#}"));
    }
    let yaml = serde_saphyr::to_string(template).map_err(|error| error.to_string())?;
    let lines: Vec<_> = yaml.lines().map(clean).collect();
    Ok(format!("# revision {number}, {name}\n{}", lines.join("\n")))
}

pub fn history_diff(
    history: &RevisionHistory,
    from: i64,
    to: i64,
    format: Format,
) -> Result<String, String> {
    let template = |number| stored(history, number).map(|revision| &revision.template);
    let lines: Vec<String> = template_diff(template(from)?, template(to)?)
        .iter()
        .map(ToString::to_string)
        .collect();
    Ok(match format {
        Format::Json => format!(
            "{:#}",
            json!({"version": VERSION, "from": from, "to": to, "diff": lines})
        ),
        Format::Text if lines.is_empty() => "The templates are the same.".into(),
        Format::Text => lines.join("\n"),
    })
}

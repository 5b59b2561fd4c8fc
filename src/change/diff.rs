//! The difference between two pod templates.

use crate::model::{Text, clean};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

#[derive(Clone, Debug, PartialEq)]
pub enum DiffLine {
    Same(Text),
    Removed(Text),
    Added(Text),
    /// Unchanged lines left out.
    Gap,
}

/// The two templates as YAML, with two lines of context around each change.
pub fn template_diff(before: &Value, after: &Value) -> Vec<DiffLine> {
    let yaml =
        |template| serde_saphyr::to_string(template).unwrap_or_else(|_| format!("{template:#}"));
    let (before, after) = (yaml(before), yaml(after));
    let diff = TextDiff::from_lines(&before, &after);
    let hunks = diff.grouped_ops(2).into_iter().map(|hunk| {
        let lines = hunk
            .iter()
            .flat_map(|operation| diff.iter_changes(operation))
            .map(|change| {
                let line = clean(change.value().trim_end_matches('\n'));
                match change.tag() {
                    ChangeTag::Equal => DiffLine::Same(line),
                    ChangeTag::Delete => DiffLine::Removed(line),
                    ChangeTag::Insert => DiffLine::Added(line),
                }
            });
        lines.collect::<Vec<_>>()
    });
    hunks.collect::<Vec<_>>().join(&DiffLine::Gap)
}

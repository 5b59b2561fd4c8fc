//! The difference between two pod templates.

use serde::{Serialize, Serializer};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use crate::model::{Text, clean};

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
    let yaml = |template| {
        serde_saphyr::to_string(&NameFirst(template)).unwrap_or_else(|_| format!("{template:#}"))
    };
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

/// An item's first key shares the dash's line. Unless that is the name, a key that is added before
/// it makes it look changed.
struct NameFirst<'a>(&'a Value);

impl Serialize for NameFirst<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => serializer.collect_seq(items.iter().map(NameFirst)),
            Value::Object(fields) => {
                let mut fields = Vec::from_iter(fields);
                fields.sort_by_key(|(key, _)| *key != "name");
                serializer.collect_map(
                    fields
                        .into_iter()
                        .map(|(key, value)| (key, NameFirst(value))),
                )
            }
            plain => plain.serialize(serializer),
        }
    }
}

#[test]
fn new_env_leaves_the_image_unchanged() {
    let before = serde_json::json!({"containers": [{"name": "app", "image": "app:1"}]});
    let mut after = before.clone();
    after["containers"][0]["env"] = serde_json::json!([{"name": "A", "value": "1"}]);
    let diff = template_diff(&before, &after);
    let added = diff
        .iter()
        .filter(|line| matches!(line, DiffLine::Added(_)));
    assert_eq!(added.count(), 3, "{diff:?}");
    assert!(
        !diff.iter().any(|line| matches!(line, DiffLine::Removed(_))),
        "{diff:?}"
    );
}

//! How two pod templates differ: by field, in one line, and line by line.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use similar::{ChangeTag, TextDiff};
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use super::short_names::{shorten, split_tag};
use super::template::{ContainerSummary, RESTARTED_AT, TEMPLATE_PARTS, Template};
use super::text::{Text, clean, clean_message, name_list};

/// Null stands for an absent field.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldDiff {
    /// An item of a list goes by its name, where each has one.
    pub path: Vec<Text>,
    pub from: Value,
    pub to: Value,
}

impl FieldDiff {
    pub fn dotted_path(&self) -> String {
        self.path.join(".")
    }

    /// Before and after, with a mark in place of what could be secret.
    pub fn disclosed(&self) -> [Value; 2] {
        let path: Vec<&str> = self.path.iter().map(Text::as_str).collect();
        let is_open = matches!(
            *path,
            [
                "spec",
                "containers" | "initContainers",
                _,
                "image" | "resources",
                ..
            ] | ["metadata", "annotations", RESTARTED_AT]
        );
        [&self.from, &self.to].map(|value| match value {
            Value::String(_) if is_open => show_value(value).as_str().into(),
            Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
            Value::String(_) | Value::Array(_) | Value::Object(_) => HIDDEN.into(),
        })
    }
}

/// `spec.containers.app.image app:2 → app:1`.
impl Display for FieldDiff {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let path = self.dotted_path();
        match self.disclosed() {
            [Value::Null, to] if to == HIDDEN => write!(out, "{path} added"),
            [from, Value::Null] if from == HIDDEN => write!(out, "{path} removed"),
            [from, _] if from == HIDDEN => write!(out, "{path} changed"),
            [from, to] => write!(out, "{path} {} → {}", show_value(&from), show_value(&to)),
        }
    }
}

pub fn changed_fields(before: &Value, after: &Value) -> Vec<FieldDiff> {
    let mut found = Vec::new();
    compare(before, after, &mut Vec::new(), &mut found);
    found
}

/// What we keep of a template, in a template's shape. Hashes stand in for the rest.
pub fn outline(template: &Template) -> Value {
    let container = |container: &ContainerSummary| {
        let env = container
            .env
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string()));
        let memory = container.memory_limit.as_ref().map(|limit| &limit.text);
        json!({
            "name": container.name,
            "image": container.image,
            "resources": {"limits": {"memory": memory}},
            "env": Value::from_iter(env),
        })
    };
    let mut spec = Value::from_iter(TEMPLATE_PARTS.into_iter().zip(template.parts));
    spec["containers"] = template.containers.iter().map(container).collect();
    json!({"spec": spec})
}

fn compare(before: &Value, after: &Value, path: &mut Vec<Text>, found: &mut Vec<FieldDiff>) {
    if before == after {
        return;
    }
    let whole = |path: &[Text]| FieldDiff {
        path: path.to_vec(),
        from: before.clone(),
        to: after.clone(),
    };
    // What was added to a list, or taken from it, is one change.
    let is_item = |value: &Value| value["name"].is_string();
    let came_or_went = (is_item(before) && after.is_null()) || (is_item(after) && before.is_null());
    let (Some(old), Some(new), false) = (parts(before), parts(after), came_or_went) else {
        return found.push(whole(path));
    };
    // A list whose items are only in another order.
    if old == new && before.is_array() && after.is_array() {
        return found.push(whole(path));
    }
    let added = new.keys().filter(|key| !old.contains_key(*key));
    for key in old.keys().chain(added) {
        let [from, to] = [&old, &new].map(|parts| parts.get(key).copied().unwrap_or_default());
        path.push(clean(key));
        compare(from, to, path, found);
        path.pop();
    }
}

/// `None` for what is compared whole.
fn parts(value: &Value) -> Option<BTreeMap<&str, &Value>> {
    match value {
        Value::Null => Some(BTreeMap::new()),
        Value::Object(fields) => Some(fields.iter().map(|(key, it)| (key.as_str(), it)).collect()),
        Value::Array(items) => {
            let named = items
                .iter()
                .map(|item| Some((item["name"].as_str()?, item)));
            let named: BTreeMap<&str, &Value> = named.collect::<Option<_>>()?;
            (named.len() == items.len()).then_some(named)
        }
        Value::Bool(_) | Value::Number(_) | Value::String(_) => None,
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum DiffLine {
    Same(Text),
    Removed(Text),
    Added(Text),
    /// Unchanged lines left out.
    Gap,
}

impl Display for DiffLine {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Same(line) => write!(out, "  {line}"),
            Self::Removed(line) => write!(out, "- {line}"),
            Self::Added(line) => write!(out, "+ {line}"),
            Self::Gap => write!(out, "  …"),
        }
    }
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

/// Never a whole object, which can hold environment values.
pub fn show_value(value: &Value) -> Text {
    match value {
        Value::Null => "unset".into(),
        Value::String(text) => clean_message(text),
        Value::Object(_) | Value::Array(_) => "{…}".into(),
        Value::Bool(_) | Value::Number(_) => value.to_string().into(),
    }
}

const PARTS_LIMIT: usize = 6;
const HIDDEN: &str = "{…}";

/// A lone container needs no name.
pub fn digest(fields: &[FieldDiff], containers: usize) -> String {
    let whose = |name: &str| {
        if containers > 1 {
            format!("{name} ")
        } else {
            String::new()
        }
    };
    let (mut figures, mut others, mut variables) = (Vec::new(), Vec::new(), Vec::new());
    for field in fields {
        let path: Vec<&str> = field.path.iter().map(Text::as_str).collect();
        let (from, to) = (show_value(&field.from), show_value(&field.to));
        match *path {
            [
                "spec",
                "containers" | "initContainers",
                name,
                ref inner @ ..,
            ] => match *inner {
                [] if field.from.is_null() => figures.push(format!("container {name} added")),
                [] => figures.push(format!("container {name} removed")),
                ["image"] => figures.insert(0, format!("{}image {}", whose(name), images(field))),
                ["resources", side @ ("limits" | "requests"), resource] => {
                    let side = side.trim_end_matches('s');
                    figures.push(format!("{}{resource} {side} {from} → {to}", whose(name)));
                }
                ["env", variable, ..] => variables.push((name.to_owned(), variable.to_owned())),
                [part, ..] => others.push(part.to_owned()),
            },
            [.., RESTARTED_AT] => others.push("restart".into()),
            [_, part, ..] | [part] => others.push(part.to_owned()),
            [] => {}
        }
    }
    variables.dedup();
    others.sort();
    others.dedup();
    let env = (!variables.is_empty()).then(|| format!("{} env", variables.len()));
    name_list(
        &[figures, Vec::from_iter(env), others].concat(),
        PARTS_LIMIT,
    )
}

/// Only the tags, where the rest is the same.
fn images(field: &FieldDiff) -> String {
    const LONG_TAG: usize = 20;
    const SHORT_TAG: usize = 12;
    let (from, to) = (show_value(&field.from), show_value(&field.to));
    match (split_tag(&from), split_tag(&to)) {
        ((name, from), (same, to)) if name == same && !from.is_empty() && !to.is_empty() => {
            let is_long = from.len().max(to.len()) > LONG_TAG;
            let short = |tag| shorten(tag, [from, to], if is_long { SHORT_TAG } else { LONG_TAG });
            format!("{} → {}", short(from), short(to))
        }
        _ => format!("{from} → {to}"),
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

#[test]
fn a_digest_has_the_figures_and_no_secret() {
    use serde_json::json;
    let template = |tag: &str, memory: &str, secret: &str, more: Value| {
        json!({"spec": {"containers": [more, {
            "name": "app", "image": format!("registry:5000/app:{tag}"), "args": [secret],
            "resources": {"limits": {"memory": memory}},
            "env": [{"name": "A", "value": secret}, {"name": secret, "value": "x"}],
        }]}})
    };
    let before = template(
        "1",
        "1Gi",
        "old-secret",
        json!({"name": "mesh", "image": "mesh"}),
    );
    let after = template(
        "2",
        "256Mi",
        "new-secret",
        json!({"name": "log", "image": "log"}),
    );
    assert_eq!(
        digest(&changed_fields(&before, &after), 2),
        "app image 1 → 2, app memory limit 1Gi → 256Mi, container mesh removed, container log \
         added, 3 env, args"
    );
}

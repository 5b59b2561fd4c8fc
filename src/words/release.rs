//! What a template changed, in one line. Values appear only where they cannot be secret.

use serde_json::Value;
use std::fmt::{self, Display, Formatter};

use super::changes::plan::show_value;
use super::phrases::name_list;
use super::time::age;
use crate::change::dossier::TemplateChange;
use crate::change::field_diff::{FieldDiff, changed_fields, outline};
use crate::model::{Onset, RESTARTED_AT, Release, Revision, Text, Time};

const PARTS_LIMIT: usize = 6;
const HIDDEN: &str = "{…}";

impl TemplateChange {
    /// `image 2.3.1 → 2.4.0, memory limit 1Gi → 256Mi, 2 env`.
    pub fn digest(&self) -> String {
        digest(&self.fields, self.containers)
    }
}

impl Onset<'_> {
    /// From what the model keeps of the two templates.
    pub fn fields(&self) -> Vec<FieldDiff> {
        let after = outline(&self.revision.template);
        let changed = |before: &Revision| changed_fields(&outline(&before.template), &after);
        self.replaced.map(changed).unwrap_or_default()
    }

    pub fn digest(&self) -> String {
        self.digest_of(&self.fields())
    }

    pub fn digest_of(&self, fields: &[FieldDiff]) -> String {
        let template = &self.revision.template;
        let digest = match digest(fields, template.containers.len()) {
            _ if self.is_first() => format!("created with {}", template.images),
            _ if self.replaced.is_none() => {
                format!("{}, in place of a revision that is gone", template.images)
            }
            digest if digest.is_empty() => "other settings".into(),
            digest => digest,
        };
        if self.is_rollback {
            format!("rolled back: {digest}")
        } else {
            digest
        }
    }

    /// `10m ago`.
    pub fn when(&self, now: Time) -> String {
        match self.at {
            Some(at) => format!("{} ago", age(now.since(at))),
            None => "time unknown".into(),
        }
    }

    /// With who made it, and why.
    pub fn in_full(&self) -> String {
        let cause = self.change_cause().map(|cause| format!(": {cause}"));
        format!(
            "{}, by {}{}",
            self.digest(),
            self.who(),
            cause.unwrap_or_default()
        )
    }

    pub fn who(&self) -> &str {
        self.by.map_or("unknown", |manager| &manager.name)
    }
}

impl Release<'_> {
    pub fn title(&self, now: Time) -> String {
        let when =
            |began: Time| format!("{}, {} ago", began.day_and_time(now), age(now.since(began)));
        self.title_at(self.began().map(when))
    }

    pub fn title_at(&self, when: Option<String>) -> String {
        let when = when.unwrap_or("Time unknown".into());
        match self.rollouts.len() {
            1 => when,
            workloads => format!("{when}: a release of {workloads} workloads"),
        }
    }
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

/// A lone container needs no name.
fn digest(fields: &[FieldDiff], containers: usize) -> String {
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
    let split = |image: &Value| {
        let image = show_value(image);
        let (name, tag) = image.rsplit_once(':')?;
        (!tag.contains('/') && !name.contains('@')).then(|| (name.to_owned(), tag.to_owned()))
    };
    match (split(&field.from), split(&field.to)) {
        (Some((name, from)), Some((same, to))) if name == same => format!("{from} → {to}"),
        _ => format!("{} → {}", show_value(&field.from), show_value(&field.to)),
    }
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
        "app image 1 → 2, app memory limit 1Gi → 256Mi, container mesh removed, \
         container log added, 3 env, args"
    );
}

//! A plan and its writes.

use compact_str::format_compact;
use serde_json::Value;
use std::fmt::{self, Display, Formatter};

use crate::change::plan::{Plan, Victims};
use crate::change::write::{FieldChange, Write};
use crate::model::{
    APPLIED_LABEL, CHANGE_CAUSE, COST_ANNOTATION, ORIGINAL_LABEL, PACER_PAUSED_LABEL,
    PACER_SEEN_LABEL, Text, clean, clean_message, without_arguments,
};
use crate::words::phrases::name_list;

impl Plan {
    /// Old → new: a line for each field of a single object, or else for each object.
    pub fn change_lines(&self) -> Vec<String> {
        match &*self.writes {
            [only @ (Write::Patch(..) | Write::Scale(..))] => {
                only.fields().iter().map(ToString::to_string).collect()
            }
            writes => writes.iter().map(ToString::to_string).collect(),
        }
    }
}

impl Victims {
    /// With at most `limit` names in each.
    pub fn sentences(&self, limit: usize) -> Vec<String> {
        let mut sentences = Vec::new();
        if !self.certain.is_empty() {
            sentences.push(format!("Will go: {}", name_list(&self.certain, limit)));
        }
        if !self.tied.is_empty() {
            let which = match self.from_tied {
                0 => "May go, if the controller acts on lagging counts".into(),
                count => format!("Tied, of which {count} will go"),
            };
            sentences.push(format!("{which}: {}", name_list(&self.tied, limit)));
        }
        sentences
    }
}

/// `deployment/web replicas 3 → 5`.
impl Display for Write {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (resource, name) = (self.object().resource.singular(), &self.object().name);
        match self {
            Self::Evict(_) => write!(out, "evict {resource}/{name}"),
            Self::Disown(_, manager) => write!(
                out,
                "release the fields of {resource}/{name} that {manager} owns"
            ),
            Self::Announce(..) => write!(out, "an Event about {resource}/{name}"),
            Self::Patch(..) | Self::Scale(..) => {
                write!(out, "{resource}/{name} {}", self.describe_fields())
            }
        }
    }
}

const POLICY_LABELS: [&str; 4] = [
    ORIGINAL_LABEL,
    APPLIED_LABEL,
    PACER_PAUSED_LABEL,
    PACER_SEEN_LABEL,
];

impl Write {
    /// Our own labels only record the other fields, so they are left out unless
    /// they are the whole change.
    pub fn describe_fields(&self) -> String {
        let is_our_label = |field: &&FieldChange| POLICY_LABELS.contains(&field.key());
        let (labels, others): (Vec<_>, Vec<_>) = self.fields().iter().partition(is_our_label);
        let shown = if others.is_empty() { labels } else { others };
        let shown: Vec<String> = shown.iter().map(ToString::to_string).collect();
        shown.join(", ")
    }
}

impl FieldChange {
    /// One of its values, for output that ends up in pipeline logs.
    pub fn disclosed(&self, value: &Value) -> Value {
        match value {
            Value::Object(_) => "{…}".into(),
            Value::String(cause) if self.key() == CHANGE_CAUSE => {
                without_arguments(cause).as_str().into()
            }
            _ => value.clone(),
        }
    }

    pub fn name(&self) -> Text {
        let container = &self.container;
        match &*self.path {
            [.., key] if key == COST_ANNOTATION => "deletion cost".into(),
            [.., key] if key == "type" && !self.is_an_annotation() => "strategy".into(),
            [.., parent, side, resource] if parent == "resources" => {
                format_compact!("{container} {resource} {}", side.trim_end_matches('s'))
            }
            [.., key] if !container.is_empty() => format_compact!("{container} {key}"),
            _ => clean(self.key()),
        }
    }
}

impl Display for FieldChange {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let show = |value| show_value(&self.disclosed(value));
        let (name, to) = (self.name(), show(&self.to));
        match &self.from {
            _ if self.to.is_object() => write!(out, "{name} replaced"),
            Some(from) => write!(out, "{name} {} → {to}", show(from)),
            None => write!(out, "{name} → {to}"),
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

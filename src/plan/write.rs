//! One write to the cluster, and the proof that it was stored.

use compact_str::format_compact;
use serde::Serialize;
use serde_json::{Value, json};
use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

use crate::model::{
    APPLIED_LABEL, CHANGE_CAUSE, COST_ANNOTATION, ORIGINAL_LABEL, ObjectRef, PACER_PAUSED_LABEL,
    PACER_SEEN_LABEL, Quantity, RESTARTED_AT, SAVED_SYNC_ANNOTATION, TemplateState, Text, clean,
    show_value, without_arguments,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Write {
    Patch(ObjectRef, Vec<FieldChange>),
    /// A patch of the scale subresource.
    Scale(ObjectRef, FieldChange),
    Evict(ObjectRef),
    /// Of a pod, as long as it is not ready. No disruption budget is asked.
    Delete(ObjectRef),
    /// Takes this field manager off the object's `managedFields`.
    Disown(ObjectRef, Text),
    /// Posts an Event about the object, with this message.
    Announce(ObjectRef, Text),
}

pub const TEMPLATE: [&str; 2] = ["spec", "template"];
pub const PAUSED: [&str; 2] = ["spec", "paused"];
pub const AUTOMATED_SYNC: [&str; 3] = ["spec", "syncPolicy", "automated"];
const ANNOTATIONS: [&str; 2] = ["metadata", "annotations"];
/// The Deployment controller still obeys it.
pub const ROLLBACK_TO: &str = "deprecated.deployment.rollback.to";

/// The Deployment controller rewrites these after any change of template.
pub fn is_controllers_annotation(key: &str) -> bool {
    key.starts_with("deployment.kubernetes.io/")
}

impl Write {
    pub fn scale(workload: ObjectRef, from: u32, to: u32) -> Self {
        Self::Scale(workload, FieldChange::new(&["spec", "replicas"], from, to))
    }

    pub fn object(&self) -> &ObjectRef {
        let (Self::Patch(object, _)
        | Self::Scale(object, _)
        | Self::Evict(object)
        | Self::Delete(object)
        | Self::Disown(object, _)
        | Self::Announce(object, _)) = self;
        object
    }

    pub fn fields(&self) -> &[FieldChange] {
        match self {
            Self::Patch(_, fields) => fields,
            Self::Scale(_, field) => std::slice::from_ref(field),
            Self::Evict(_) | Self::Delete(_) | Self::Disown(..) | Self::Announce(..) => &[],
        }
    }

    /// The count that a scale sets.
    pub fn replicas(&self) -> Option<u32> {
        let Self::Scale(_, field) = self else {
            return None;
        };
        field.to.as_u64()?.try_into().ok()
    }

    pub fn scales_up(&self) -> bool {
        matches!(self, Self::Scale(_, field) if field.to.as_u64() > field.from.as_ref().and_then(Value::as_u64))
    }

    pub fn ends_a_pod(&self) -> bool {
        matches!(self, Self::Evict(_) | Self::Delete(_))
    }

    /// A pacer's pause, renewal or resume.
    pub fn is_a_pacers(&self) -> bool {
        let mut keys = self.fields().iter().map(FieldChange::key);
        self.object().as_of.is_some() && keys.any(|key| key == PACER_SEEN_LABEL)
    }

    pub fn touches_template(&self) -> bool {
        let mut paths = self.fields().iter().map(|field| &field.path);
        paths.any(|path| path.iter().take(2).eq(&TEMPLATE))
    }

    pub fn without_no_ops(mut self) -> Option<Self> {
        if let Self::Patch(_, fields) = &mut self {
            fields.retain(FieldChange::is_change);
        }
        let changes = match self {
            Self::Patch(..) | Self::Scale(..) => self.fields().iter().any(FieldChange::is_change),
            Self::Evict(_) | Self::Delete(_) | Self::Disown(..) | Self::Announce(..) => true,
        };
        changes.then_some(self)
    }
}

/// `deployment/web replicas 3 → 5`.
impl Display for Write {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (resource, name) = (self.object().resource.singular(), &self.object().name);
        match self {
            Self::Evict(_) => write!(out, "evict {resource}/{name}"),
            Self::Delete(_) => write!(out, "delete {resource}/{name}"),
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

impl Write {
    /// Our own labels only record the other fields, so they are left out unless
    /// they are the whole change.
    pub fn describe_fields(&self) -> String {
        let is_our_label = |field: &&FieldChange| {
            RECORDS.contains(&field.key()) || field.key().starts_with("rollout-top/bounds")
        };
        let (labels, others): (Vec<_>, Vec<_>) = self.fields().iter().partition(is_our_label);
        let shown = if others.is_empty() { labels } else { others };
        let shown: Vec<String> = shown.iter().map(ToString::to_string).collect();
        shown.join(", ")
    }

    pub fn changes_only_our_labels(&self) -> bool {
        self.fields().iter().all(|it| RECORDS.contains(&it.key()))
    }
}

/// Null stands for an absent field.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldChange {
    pub path: Vec<Text>,
    /// The precondition: what the operator saw. `None` where any value will do.
    pub from: Option<Value>,
    pub to: Value,
    /// The name of the container that the path gives by its index, if it does.
    pub container: Text,
}

impl FieldChange {
    pub fn new(path: &[&str], from: impl Serialize, to: impl Serialize) -> Self {
        Self {
            from: Some(json!(from)),
            ..Self::unconditional(path, to)
        }
    }

    pub fn unconditional(path: &[&str], to: impl Serialize) -> Self {
        Self {
            path: path.iter().copied().map(Text::from).collect(),
            from: None,
            to: json!(to),
            container: Text::default(),
        }
    }

    pub fn of_label(key: &str, value: Option<String>) -> Self {
        Self::unconditional(&["metadata", "labels", key], value)
    }

    pub fn key(&self) -> &str {
        self.path.last().map_or("", Text::as_str)
    }

    pub fn reversed(&self) -> Option<Self> {
        Some(Self {
            from: Some(self.to.clone()),
            to: self.from.clone()?,
            ..self.clone()
        })
    }

    pub fn value_in<'a>(&self, object: &'a Value) -> &'a Value {
        value_at(object, &self.path)
    }

    /// One key of an object's own annotations.
    pub fn is_an_annotation(&self) -> bool {
        self.path
            .split_last()
            .is_some_and(|(_, parent)| parent == ANNOTATIONS)
    }

    pub fn is_change(&self) -> bool {
        self.from.as_ref().is_none_or(|from| !self.is_wanted(from))
    }

    /// The server stores a quantity in a spelling of its own.
    fn is_wanted(&self, value: &Value) -> bool {
        let millis = |value: &Value| Some(value.as_str()?.parse::<Quantity>().ok()?.millis);
        let is_quantity =
            !self.container.is_empty() && self.path.iter().any(|key| key == "resources");
        self.is_the_same(value, &self.to) || (is_quantity && millis(value) == millis(&self.to))
    }

    /// The server leaves out fields that hold their zero value. To Argo CD, `automated: {}` is on.
    fn is_the_same(&self, first: &Value, second: &Value) -> bool {
        let is_zero =
            |value: &Value| [Value::Null, json!(0), json!(false), json!({})].contains(value);
        first == second || (is_zero(first) && is_zero(second) && self.path != AUTOMATED_SYNC)
    }

    /// Whether the object no longer has what the operator saw.
    pub fn conflicts_with(&self, object: &Value) -> bool {
        self.from
            .as_ref()
            .is_some_and(|from| !self.is_the_same(from, self.value_in(object)))
    }

    /// Whether the object holds our own value, and not merely a new one.
    pub fn holds_in(&self, object: &Value) -> bool {
        self.is_wanted(self.value_in(object))
    }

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
            [.., key] if key == RESTARTED_AT && self.path.len() > 3 => "restartedAt".into(),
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
        let sleep = self.to["sleep"]["seconds"]
            .as_u64()
            .map(|it| it.to_string());
        let command = self.to["exec"]["command"][1].as_str().map(String::from);
        match &self.from {
            // We write no other hook.
            _ if let ("preStop", Some(seconds)) = (self.key(), sleep.or(command)) => {
                write!(out, "{name} → sleep {seconds}s")
            }
            _ if self.path == AUTOMATED_SYNC && self.to.is_null() => {
                write!(out, "automated sync on → off")
            }
            _ if self.path == AUTOMATED_SYNC => write!(out, "automated sync off → on"),
            _ if self.to.is_object() => write!(out, "{name} replaced"),
            Some(from) => write!(out, "{name} {} → {to}", show(from)),
            None => write!(out, "{name} → {to}"),
        }
    }
}

/// What is left of an object's `managedFields` without one manager.
pub fn disowning(object: &Value, manager: &str) -> FieldChange {
    let path = ["metadata", "managedFields"];
    let entries = object["metadata"]["managedFields"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    let mut others = entries.clone();
    others.retain(|entry| entry["manager"] != manager);
    // The server takes an empty list for no change.
    if others.is_empty() && !entries.is_empty() {
        others.push(json!({}));
    }
    FieldChange::new(&path, entries, others)
}

pub fn merge_patch(fields: &[FieldChange]) -> Value {
    let mut patch = Value::Null;
    for field in fields.iter().filter(|field| field.is_change()) {
        let place = field
            .path
            .iter()
            .fold(&mut patch, |value, key| &mut value[key.as_str()]);
        *place = field.to.clone();
    }
    patch
}

pub fn value_at<'a>(object: &'a Value, path: &[Text]) -> &'a Value {
    path.iter()
        .fold(object, |value, key| match key.parse::<usize>() {
            Ok(index) if value.is_array() => &value[index],
            _ => &value[key.as_str()],
        })
}

/// A write that the cluster has stored.
#[derive(Clone, Debug)]
pub struct Receipt {
    pub write: Write,
    /// The watch shows it from this resource version on.
    pub version: u64,
    /// Before and after, if it touched the template.
    pub templates: Option<(Rc<TemplateState>, Rc<TemplateState>)>,
}

const RECORDS: [&str; 5] = [
    SAVED_SYNC_ANNOTATION,
    ORIGINAL_LABEL,
    APPLIED_LABEL,
    PACER_PAUSED_LABEL,
    PACER_SEEN_LABEL,
];

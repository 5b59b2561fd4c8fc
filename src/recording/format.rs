//! The lines of a recording. This is a stored format: docs/history.md describes it, and every
//! later release must open each tests/recordings/format-*.jsonl.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::time::Duration;

use crate::model::{COST_ANNOTATION, Kind, Link, Resource, Scope, Target, Text, Time, clean};
use crate::plan::kubectl::Kubectl;
use crate::plan::write::{FieldChange, Write};
use crate::runner::{Answer, RequestError};
use crate::session::SessionInfo;

pub const FORMAT: &str = "rollout-top-recording";
pub const VERSION: u64 = 2;
pub const SIZE_LIMIT: u64 = 1 << 30;
/// A recorder that has nothing else to write says this often that it is still there.
pub const HEARTBEAT: Duration = Duration::from_secs(2);

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    format: Text,
    version: u64,
    release: Text,
    context: Text,
    pub scope: StoredScope,
    /// For the commands that remedies print.
    kubectl_flags: Vec<String>,
    kubeconfig_list: Option<String>,
}

impl Header {
    pub fn new(info: &SessionInfo, scope: &Scope) -> Self {
        Self {
            format: FORMAT.into(),
            version: VERSION,
            release: env!("CARGO_PKG_VERSION").into(),
            context: info.context.clone(),
            scope: scope.into(),
            kubectl_flags: info.kubectl.flags.clone(),
            kubeconfig_list: info.kubectl.kubeconfig_list.clone(),
        }
    }

    pub fn info(&self) -> SessionInfo {
        SessionInfo {
            context: clean(&self.context),
            kubectl: Kubectl {
                flags: self.kubectl_flags.clone(),
                kubeconfig_list: self.kubeconfig_list.clone(),
                is_our_host: false,
            },
            read_only: Some("this is a recording".into()),
            ..SessionInfo::default()
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum LineKind {
    Added,
    Modified,
    Deleted,
    Unreadable,
    Listing,
    Listed,
    Link,
    Scope,
    Write,
    Tick,
    End,
}

#[derive(Deserialize, Serialize)]
pub struct StoredScope {
    namespace: Option<Text>,
    selector: Option<String>,
    targets: Vec<StoredTarget>,
}

#[derive(Deserialize, Serialize)]
struct StoredTarget {
    kind: Option<Text>,
    namespace: Option<Text>,
    name: Option<Text>,
}

impl From<&Scope> for StoredScope {
    fn from(scope: &Scope) -> Self {
        let target = |target: &Target| StoredTarget {
            kind: target.kind.map(|kind| kind.name().into()),
            namespace: target.namespace.clone(),
            name: target.name.clone(),
        };
        Self {
            namespace: scope.namespace.clone(),
            selector: scope.selector.as_ref().map(ToString::to_string),
            targets: scope.targets.iter().map(target).collect(),
        }
    }
}

impl From<&StoredScope> for Scope {
    fn from(scope: &StoredScope) -> Self {
        let target = |target: &StoredTarget| Target {
            kind: target.kind.as_deref().and_then(Kind::named),
            namespace: target.namespace.as_deref().map(clean),
            name: target.name.as_deref().map(clean),
            ..Target::default()
        };
        Self {
            namespace: scope.namespace.as_deref().map(clean),
            selector: scope.selector.as_ref().and_then(|it| it.parse().ok()),
            targets: scope.targets.iter().map(target).collect(),
            shows_finished_jobs: false,
        }
    }
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "state", rename_all = "lowercase")]
pub enum StoredLink {
    Loading,
    Live,
    Down { since: Option<Text>, why: Text },
    Forbidden { why: Text },
    Absent,
}

impl From<Link> for StoredLink {
    fn from(link: Link) -> Self {
        match link {
            Link::Loading => Self::Loading,
            Link::Live => Self::Live,
            Link::Down {
                since,
                why,
                needs_login,
            } => Self::Down {
                since: since.map(|since| since.rfc3339_with_millis().into()),
                // A credential plugin's last words could be anything.
                why: if needs_login {
                    "login needed".into()
                } else {
                    why
                },
            },
            Link::Forbidden(why) => Self::Forbidden { why },
            Link::Absent => Self::Absent,
        }
    }
}

impl From<StoredLink> for Link {
    fn from(link: StoredLink) -> Self {
        match link {
            StoredLink::Loading => Self::Loading,
            StoredLink::Live => Self::Live,
            StoredLink::Down { since, why } => Self::Down {
                since: since.and_then(|since| parse_time(&since)),
                why: clean(&why),
                needs_login: false,
            },
            StoredLink::Forbidden { why } => Self::Forbidden(clean(&why)),
            StoredLink::Absent => Self::Absent,
        }
    }
}

#[derive(Deserialize, Serialize)]
pub struct StoredWrite {
    pub uid: String,
    namespace: Text,
    object: String,
    changes: Vec<String>,
    outcome: Text,
}

impl StoredWrite {
    /// `None` for what only follows a change, such as its Event.
    pub fn new(write: &Write, answer: &Answer) -> Option<Self> {
        let changes: Vec<String> = match write {
            Write::Evict(_) => vec!["evict".into()],
            Write::Delete(_) => vec!["delete".into()],
            _ => write.fields().iter().filter_map(describe).collect(),
        };
        let object = write.object();
        let outcome = match answer {
            Ok(_) => "accepted",
            Err(RequestError::Lost(_)) => "unanswered",
            Err(RequestError::NotFound | RequestError::Refused { .. }) => "refused",
            Err(RequestError::Unsent(_)) => return None,
        };
        (!changes.is_empty()).then(|| Self {
            uid: object.uid.uuid(),
            namespace: object.namespace.clone(),
            object: format!("{}/{}", object.resource.singular(), object.name),
            changes,
            outcome: outcome.into(),
        })
    }

    pub fn sentence(&self) -> Text {
        let Self {
            object, outcome, ..
        } = self;
        clean(&format!("{object} {} ({outcome})", self.changes.join(", ")))
    }
}

/// With its values, where the allow-list has them too.
fn describe(field: &FieldChange) -> Option<String> {
    let path: Vec<&str> = field.path.iter().map(Text::as_str).collect();
    match *path {
        _ if !field.is_change() => None,
        ["metadata", "labels", ..] => None,
        ["metadata", "annotations", COST_ANNOTATION] => Some(field.to_string()),
        ["spec", "template", ..] if !field.container.is_empty() => Some(field.to_string()),
        ["spec", "template", ..] => Some("template".into()),
        ["spec", ..] if !matches!(field.to, Value::Array(_)) => Some(field.to_string()),
        _ => path.get(1).map(ToString::to_string),
    }
}

pub fn parse_time(text: &str) -> Option<Time> {
    let moment: jiff::Timestamp = text.parse().ok()?;
    Some(Time::from_millis(moment.as_millisecond()))
}

/// The plural, and for a watch of Normal Events their reason too.
pub fn resource_name(resource: Resource) -> Text {
    match resource {
        Resource::NormalEvents(reason) => compact_str::format_compact!("events/{}", reason.name()),
        _ => resource.plural().into(),
    }
}

pub fn resource_named(name: &str) -> Option<Resource> {
    Resource::all().find(|resource| resource_name(*resource) == name)
}

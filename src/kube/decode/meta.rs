//! The pieces that every object shares. All text is cleaned here, as it is read.

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;

use crate::model::{self, Requirement, Text, Time, Uid, clean};

/// A cleaned string, borrowed from the response where it needed no change. Null reads as empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Str<'a>(Cow<'a, str>);

impl<'a> Str<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        match str::from_utf8(bytes) {
            Ok(text) if bytes.iter().all(|byte| matches!(byte, b' '..=b'~')) => Self(text.into()),
            _ => Self(Cow::Owned(clean(&String::from_utf8_lossy(bytes)).into())),
        }
    }

    pub fn text(&self) -> Text {
        Text::from(&**self)
    }

    pub fn non_empty(&self) -> Option<Text> {
        (!self.is_empty()).then(|| self.text())
    }
}

impl Deref for Str<'_> {
    type Target = str;
    fn deref(&self) -> &str {
        &self.0
    }
}

impl std::borrow::Borrow<str> for Str<'_> {
    fn borrow(&self) -> &str {
        self
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Str<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct StrVisitor;
        impl<'de> Visitor<'de> for StrVisitor {
            type Value = Str<'de>;
            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a string")
            }
            fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Self::Value, E> {
                // JSON has no unescaped control characters below space.
                let plain = text.is_ascii() && !text.contains('\x7f');
                if plain {
                    Ok(Str(Cow::Borrowed(text)))
                } else {
                    self.visit_str(text)
                }
            }
            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(Str(Cow::Owned(clean(text).into())))
            }
            fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
                Ok(Str(Cow::Owned(number.to_string())))
            }
            fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
                Ok(Str(Cow::Owned(number.to_string())))
            }
            fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
                Ok(Str(Cow::Owned(number.to_string())))
            }
            fn visit_unit<E>(self) -> Result<Self::Value, E> {
                Ok(Str::default())
            }
        }
        deserializer.deserialize_any(StrVisitor)
    }
}

/// Absent, null and unreadable times all read as none.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timestamp(pub Option<Time>);

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = Str::deserialize(deserializer)?;
        let parsed = (!text.is_empty())
            .then(|| text.parse::<jiff::Timestamp>().ok())
            .flatten();
        Ok(Self(
            parsed.map(|time| Time::from_millis(time.as_millisecond())),
        ))
    }
}

pub type StringMap<'a> = BTreeMap<Str<'a>, Str<'a>>;

pub fn labels(map: &StringMap) -> model::Labels {
    let pairs = map.iter();
    pairs
        .map(|(key, value)| (key.text(), value.text()))
        .collect()
}

/// The type parameters let a pod skip all but the few parts that we read.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Metadata<'a, Labels, Annotations, Managers = Option<&'a RawValue>> {
    #[serde(borrow)]
    pub name: Str<'a>,
    pub namespace: Str<'a>,
    pub uid: Str<'a>,
    pub resource_version: Str<'a>,
    pub generation: i64,
    pub creation_timestamp: Timestamp,
    pub deletion_timestamp: Timestamp,
    pub deletion_grace_period_seconds: i64,
    pub finalizers: Vec<Str<'a>>,
    pub owner_references: Vec<OwnerReference<'a>>,
    pub labels: Labels,
    pub annotations: Annotations,
    pub managed_fields: Managers,
}

pub type FullMetadata<'a> = Metadata<'a, StringMap<'a>, StringMap<'a>>;

pub type BareMetadata<'a> = Metadata<'a, de::IgnoredAny, de::IgnoredAny>;

impl<Labels, Annotations, Managers> Metadata<'_, Labels, Annotations, Managers> {
    pub fn uid(&self) -> Uid {
        Uid::parse(&self.uid)
    }

    pub fn version(&self) -> u64 {
        self.resource_version.parse().unwrap_or(0)
    }

    pub fn created(&self) -> Time {
        self.creation_timestamp.0.unwrap_or_default()
    }

    pub fn controller(&self) -> Option<&OwnerReference<'_>> {
        self.owner_references.iter().find(|owner| owner.controller)
    }
}

impl FullMetadata<'_> {
    pub fn label(&self, key: &str) -> Option<Text> {
        self.labels.get(key).map(Str::text)
    }

    pub fn annotation(&self, key: &str) -> Option<Text> {
        self.annotations.get(key).map(Str::text)
    }

    pub fn number<Number: std::str::FromStr>(&self, annotation: &str) -> Option<Number> {
        self.annotations.get(annotation)?.parse().ok()
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct OwnerReference<'a> {
    #[serde(borrow)]
    pub kind: Str<'a>,
    pub api_version: Str<'a>,
    pub name: Str<'a>,
    pub uid: Str<'a>,
    pub controller: bool,
}

/// The API group of an `apiVersion`.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// As little as can be asked of an object or a list.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Identified<'a> {
    #[serde(borrow)]
    pub metadata: Identity<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Identity<'a> {
    #[serde(borrow)]
    pub uid: Str<'a>,
    pub name: Str<'a>,
    pub resource_version: Str<'a>,
    #[serde(rename = "continue")]
    pub next_page: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Condition<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Str<'a>,
    pub status: Str<'a>,
    pub reason: Str<'a>,
    pub message: Str<'a>,
    pub last_transition_time: Timestamp,
    pub last_update_time: Timestamp,
}

impl Condition<'_> {
    pub fn holds(&self) -> bool {
        &*self.status == "True"
    }
}

pub fn condition<'a, 'b>(conditions: &'b [Condition<'a>], kind: &str) -> Option<&'b Condition<'a>> {
    conditions.iter().find(|condition| &*condition.kind == kind)
}

/// The message of a `ReplicaFailure` condition that is about creating.
pub fn create_failure(conditions: &[Condition]) -> Option<Text> {
    let failure = condition(conditions, "ReplicaFailure")?;
    (failure.holds() && &*failure.reason == "FailedCreate")
        .then(|| model::clean_message(&failure.message))
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct LabelSelector<'a> {
    #[serde(borrow)]
    pub match_labels: StringMap<'a>,
    pub match_expressions: Vec<Expression<'a>>,
    /// ReplicationControllers and DeploymentConfigs give their labels directly.
    #[serde(flatten)]
    pub labels: StringMap<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Expression<'a> {
    #[serde(borrow)]
    key: Str<'a>,
    operator: Str<'a>,
    values: Vec<Str<'a>>,
}

impl LabelSelector<'_> {
    pub fn to_model(&self) -> model::Selector {
        let labels = self
            .match_labels
            .iter()
            .chain(&self.labels)
            .map(|(key, value)| (key.text(), Requirement::In([value.text()].into())));
        let expressions = self.match_expressions.iter().filter_map(|expression| {
            let values = expression.values.iter().map(Str::text).collect();
            let requirement = match &*expression.operator {
                "In" => Requirement::In(values),
                "NotIn" => Requirement::NotIn(values),
                "Exists" => Requirement::Exists,
                "DoesNotExist" => Requirement::DoesNotExist,
                _ => return None,
            };
            Some((expression.key.text(), requirement))
        });
        model::Selector(labels.chain(expressions).collect())
    }
}

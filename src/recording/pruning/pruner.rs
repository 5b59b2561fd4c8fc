//! Applies the allow-list to an object, in one pass over its JSON.

use compact_str::{CompactString, format_compact};
use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt;
use std::hash::{BuildHasher, Hash, RandomState};

use super::allow_list::shape_of;
use super::pod::write_pod;
use super::shape::{Keep, Others, Shape};
use super::writer::{object, string};
use crate::kube::decode::{ManagedFields, Str, with_pod};
use crate::model::{Resource, Text, Verbatim, without_free_text};

const MEMORY_LIMIT: usize = 512;

#[derive(Default)]
pub struct Pruner {
    /// Random and never stored, so that nobody can test a guess at a masked value.
    key: RandomState,
    remembered: RefCell<HashMap<u64, Box<[u8]>>>,
    /// Of the Event that is being pruned. It says who wrote the message.
    reason: Cell<Text>,
}

/// One value on its way to `out`.
struct Pass<'a> {
    pruner: &'a Pruner,
    /// A ControllerRevision holds its template with the keys in another order.
    in_any_order: bool,
    keep: Keep,
    out: &'a mut Vec<u8>,
}

#[derive(Deserialize)]
struct Reason<'a> {
    #[serde(borrow, default)]
    reason: Str<'a>,
}

/// An object, or an array of them.
struct Objects<'a>(Pass<'a>, &'static Shape);

impl Pruner {
    /// Adds its JSON to `out`. After `None`, what was added is of no use.
    pub fn prune(&self, resource: Resource, source: Verbatim, out: &mut Vec<u8>) -> Option<()> {
        let json = match source {
            Verbatim::Json(json) => json,
            Verbatim::Protobuf(pod) => {
                return with_pod(&pod.into(), |pod, manager| write_pod(out, pod, manager));
            }
        };
        if resource == Resource::Pods {
            let pod = serde_json::from_slice(&json).ok()?;
            write_pod(out, &pod, &|| ManagedFields::of_object(&json).of_cost());
            return Some(());
        }
        if matches!(resource, Resource::Events | Resource::NormalEvents(_)) {
            let event: Reason = serde_json::from_slice(&json).ok()?;
            self.reason.set(event.reason.text());
        }
        let pass = Pass {
            pruner: self,
            in_any_order: match resource {
                Resource::Of(kind) => kind.owns_pods_of_revisions(),
                _ => resource == Resource::ControllerRevisions,
            },
            keep: Keep::Fields(shape_of(resource)),
            out,
        };
        pass.deserialize(&mut serde_json::Deserializer::from_str(
            str::from_utf8(&json).ok()?,
        ))
        .ok()
    }

    fn mask(&self, value: impl Hash) -> CompactString {
        format_compact!("#{:08x}", self.key.hash_one(value) as u32)
    }
}

impl<'de> DeserializeSeed<'de> for Pass<'_> {
    type Value = ();

    fn deserialize<Source: Deserializer<'de>>(self, source: Source) -> Result<(), Source::Error> {
        let Self {
            pruner,
            in_any_order,
            keep,
            out,
        } = self;
        match keep {
            Keep::Fields(shape) => {
                return source.deserialize_any(Objects(Self { out, ..self }, shape));
            }
            Keep::Whole => {
                // A proxy may have spread it over lines.
                let lines = <&RawValue>::deserialize(source)?.get().split('\n');
                lines.for_each(|line| out.extend(line.as_bytes()));
            }
            Keep::Masked if in_any_order => string(out, &pruner.mask(Value::deserialize(source)?)),
            Keep::Masked => string(out, &pruner.mask(<&RawValue>::deserialize(source)?.get())),
            Keep::CachedFields(shape) => {
                let json = <&RawValue>::deserialize(source)?;
                let key = pruner.key.hash_one((json.get(), in_any_order));
                if let Some(pruned) = pruner.remembered.borrow().get(&key) {
                    out.extend_from_slice(pruned);
                    return Ok(());
                }
                let (start, keep) = (out.len(), Keep::Fields(shape));
                Pass {
                    pruner,
                    in_any_order,
                    keep,
                    out,
                }
                .deserialize(json)
                .map_err(Error::custom)?;
                let mut remembered = pruner.remembered.borrow_mut();
                if remembered.len() == MEMORY_LIMIT {
                    remembered.clear();
                }
                remembered.insert(key, out[start..].into());
            }
            Keep::Replicas => {
                let applied = Str::deserialize(source)?;
                let applied: Value = serde_json::from_str(&applied).unwrap_or_default();
                let replicas = applied["spec"]["replicas"].as_u64();
                string(out, &json!({"spec": {"replicas": replicas}}).to_string());
            }
            Keep::IfNone => {
                let is_none = &*Str::deserialize(source)? == "None";
                string(out, if is_none { "None" } else { "" });
            }
            Keep::KnownPhrases => {
                let message = Str::deserialize(source)?;
                string(out, &without_free_text(&pruner.reason.take(), &message));
            }
        }
        Ok(())
    }
}

impl<'de> Visitor<'de> for Objects<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_unit<Failure>(self) -> Result<(), Failure> {
        self.0.out.extend(b"null");
        Ok(())
    }

    fn visit_seq<Items: SeqAccess<'de>>(self, mut items: Items) -> Result<(), Items::Error> {
        let Pass {
            pruner,
            in_any_order,
            keep,
            out,
        } = self.0;
        out.push(b'[');
        while let Some(()) = items.next_element_seed(Pass {
            pruner,
            in_any_order,
            keep,
            out,
        })? {
            out.push(b',');
        }
        out.pop_if(|last| *last == b',');
        out.push(b']');
        Ok(())
    }

    fn visit_map<Fields: MapAccess<'de>>(self, mut fields: Fields) -> Result<(), Fields::Error> {
        let Self(
            Pass {
                pruner,
                in_any_order,
                out,
                ..
            },
            shape,
        ) = self;
        object(out, |out| {
            while let Some(key) = fields.next_key::<Str>()? {
                let (keep, out) = match (shape.keep(&key), shape.others) {
                    (Some(keep), _) => (keep, out.key(&key)),
                    (None, Others::Masked) => (Keep::Masked, out.key(&key)),
                    (None, Others::MaskedWithTheirKeys) => {
                        (Keep::Masked, out.key(&pruner.mask(&key)))
                    }
                    (None, Others::Dropped | Others::Emptied) => {
                        if shape.others == Others::Emptied {
                            out.key(&key).extend(b"{}");
                        }
                        fields.next_value::<IgnoredAny>()?;
                        continue;
                    }
                };
                fields.next_value_seed(Pass {
                    pruner,
                    in_any_order,
                    keep,
                    out,
                })?;
            }
            Ok(())
        })
    }
}

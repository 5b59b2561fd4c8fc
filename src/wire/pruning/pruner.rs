//! Applies the allow-list to an object's JSON.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash, RandomState};

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::allow_list::shape_of;
use super::pod::pruned_pod;
use super::shape::{Keep, Others, Shape};
use super::writer::{array, object, string};
use crate::model::{Event, Resource};
use crate::wire::json::first_value;
use crate::wire::managed_fields::ManagedFields;
use crate::wire::meta::Str;

/// Its key is random and never stored, so nobody can test a guess at a masked value.
#[derive(Clone, Debug, Default)]
pub struct Pruner(RandomState);

impl Pruner {
    /// Of the object at the start of `bytes`.
    pub fn prune(&self, resource: Resource, bytes: &[u8]) -> Option<Event> {
        if resource == Resource::Pods {
            let (pod, _) = first_value(bytes).ok()?;
            return Some(pruned_pod(&pod, || {
                ManagedFields::of_object(bytes).of_cost()
            }));
        }
        let pass = Pass {
            key: &self.0,
            in_any_order: match resource {
                Resource::Of(kind) => kind.owns_pods_of_revisions(),
                _ => resource == Resource::ControllerRevisions,
            },
        };
        let mut out = Vec::with_capacity(4 << 10);
        pass.fields(shape_of(resource), first_value(bytes).ok()?.0, &mut out);
        Some(Event::Pruned(out))
    }
}

struct Pass<'a> {
    key: &'a RandomState,
    /// A ControllerRevision holds its template with the keys in another order.
    in_any_order: bool,
}

fn parse<'a, Parsed: Deserialize<'a>>(json: &'a str) -> Option<Parsed> {
    serde_json::from_str(json).ok()
}

impl Pass<'_> {
    fn value(&self, keep: Keep, json: &str, out: &mut Vec<u8>) {
        match keep {
            // A proxy may have spread it over lines.
            Keep::Whole => json
                .split('\n')
                .for_each(|line| out.extend(line.as_bytes())),
            Keep::Masked if self.in_any_order => string(out, &self.mask(parse::<Value>(json))),
            Keep::Masked => string(out, &self.mask(json)),
            Keep::Fields(_) if json.starts_with('[') => {
                let items: Vec<&RawValue> = parse(json).unwrap_or_default();
                array(out, items, |out, item| self.value(keep, item.get(), out));
            }
            Keep::Fields(shape) => match parse(json) {
                Some(fields) => self.fields(shape, fields, out),
                None => out.extend(b"null"),
            },
            Keep::Replicas => {
                let applied = parse::<String>(json).and_then(|it| parse::<Value>(&it));
                let replicas = applied.unwrap_or_default()["spec"]["replicas"].as_u64();
                string(out, &json!({"spec": {"replicas": replicas}}).to_string());
            }
            Keep::ChangeCause => string(
                out,
                &self.without_arguments(parse(json).unwrap_or_default()),
            ),
        }
    }

    fn fields(&self, shape: &Shape, fields: BTreeMap<Str, &RawValue>, out: &mut Vec<u8>) {
        object(out, |out| {
            for (key, value) in fields {
                let json = value.get();
                match (shape.keep(&key), shape.others) {
                    (Some(keep), _) => self.value(keep, json, out.key(&key)),
                    (None, Others::Dropped) => {}
                    (None, Others::Emptied) => out.key(&key).extend(b"{}"),
                    (None, Others::Masked) => self.value(Keep::Masked, json, out.key(&key)),
                    (None, Others::MaskedWithTheirKeys) => {
                        self.value(Keep::Masked, json, out.key(&self.mask(&key)))
                    }
                }
            }
        });
    }

    fn mask(&self, value: impl Hash) -> compact_str::CompactString {
        compact_str::format_compact!("#{:08x}", self.key.hash_one(value) as u32)
    }

    /// kubectl's `--record` puts its whole command line there, env values and all.
    fn without_arguments(&self, cause: String) -> String {
        if !cause.starts_with("kubectl") {
            return cause;
        }
        let is_a_verb = |word: &&str| word.bytes().all(|byte| byte.is_ascii_lowercase());
        let command: Vec<&str> = cause.split(' ').take(3).take_while(is_a_verb).collect();
        format!("{} {}", command.join(" "), self.mask(&cause))
    }
}

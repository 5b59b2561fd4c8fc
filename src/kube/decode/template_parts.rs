//! A hash for each part of a pod template, so that two can be compared without being kept.

use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::error::DecodeError;
use super::meta::Str;
use crate::model::{RESTARTED_AT, TEMPLATE_PARTS};

type Fields<'a> = BTreeMap<Str<'a>, &'a RawValue>;

#[derive(Default)]
struct Hashes([u32; TEMPLATE_PARTS.len()]);

pub fn hashes(
    spec: &str,
    annotations: &str,
    labels: u64,
) -> Result<[u32; TEMPLATE_PARTS.len()], DecodeError> {
    let mut hashes = Hashes::default();
    hashes.add("labels", labels);
    for (key, value) in fields(annotations)? {
        let part = if &*key == RESTARTED_AT {
            "restart"
        } else {
            "annotations"
        };
        hashes.add(part, (key, value.get()));
    }
    for (key, value) in fields(spec)? {
        if let "containers" | "initContainers" = &*key {
            let containers: Option<Vec<Fields>> = serde_json::from_str(value.get())?;
            containers
                .into_iter()
                .flatten()
                .try_for_each(|container| hashes.add_container(container))?;
        } else {
            hashes.add(&key, (&key, value.get()));
        }
    }
    Ok(hashes.0)
}

impl Hashes {
    /// In any order.
    fn add(&mut self, part: &str, value: impl Hash) {
        let named = TEMPLATE_PARTS.iter().position(|known| *known == part);
        let sum = &mut self.0[named.unwrap_or(TEMPLATE_PARTS.len() - 1)];
        *sum = sum.wrapping_add(hash_of(value) as u32);
    }

    /// Less what its summary holds, and what the server gives every container.
    fn add_container(&mut self, container: Fields) -> Result<(), DecodeError> {
        for (key, value) in container {
            match &*key {
                "name" | "image" | "env" | "imagePullPolicy" => {}
                "terminationMessagePath" | "terminationMessagePolicy" => {}
                "resources" => self.add_resources(value)?,
                _ => self.add(&key, (&key, value.get())),
            }
        }
        Ok(())
    }

    fn add_resources(&mut self, resources: &RawValue) -> Result<(), DecodeError> {
        for (side, amounts) in fields(resources.get())? {
            if &*side != "limits" {
                self.add("resources", (side, amounts.get()));
                continue;
            }
            let others = fields(amounts.get())?
                .into_iter()
                .filter(|(name, _)| &**name != "memory");
            others.for_each(|(name, amount)| self.add("resources", (name, amount.get())));
        }
        Ok(())
    }
}

fn fields(json: &str) -> Result<Fields<'_>, DecodeError> {
    Ok(serde_json::from_str::<Option<Fields>>(json)?.unwrap_or_default())
}

pub fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

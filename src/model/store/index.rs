//! Lookups in ordered sets that serve as indexes.

use std::collections::BTreeSet;

use crate::model::objects::text::Text;
use crate::model::objects::uid::Uid;

/// The second halves of the pairs that begin with `key`.
pub fn related(index: &BTreeSet<(Uid, Uid)>, key: Uid) -> impl Iterator<Item = Uid> {
    index
        .range((key, Uid::default())..)
        .take_while(move |pair| pair.0 == key)
        .map(|pair| pair.1)
}

/// Objects by namespace and name.
pub type NameIndex = BTreeSet<(Text, Text, Uid)>;

pub fn named(index: &NameIndex, namespace: &Text, name: &Text) -> impl Iterator<Item = Uid> {
    let first = (namespace.clone(), name.clone(), Uid::default());
    let has_the_name = move |key: &&(Text, Text, Uid)| key.0 == *namespace && key.1 == *name;
    index
        .range(first..)
        .take_while(has_the_name)
        .map(|key| key.2)
}

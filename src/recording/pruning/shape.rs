//! The terms in which the allow-list is written.

/// What becomes of a value. An array is treated item by item.
#[derive(Clone, Copy)]
pub enum Keep {
    Whole,
    /// A keyed hash stands for it, so that equal values still compare as equal.
    Masked,
    Fields(&'static Shape),
    /// The same, for what is large and seldom changes.
    CachedFields(&'static Shape),
    /// Of an applied manifest, only the count.
    Replicas,
    /// Of an address, only whether it is `None`.
    IfNone,
    /// Of a message, only the phrases that Kubernetes is known to write.
    KnownPhrases,
}

pub struct Shape {
    /// A name that ends in `/` stands for all that start with it.
    pub whole: &'static [&'static str],
    pub parts: &'static [(&'static str, Keep)],
    pub others: Others,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Others {
    Dropped,
    /// Only the key is kept.
    Emptied,
    Masked,
    MaskedWithTheirKeys,
}

impl Shape {
    pub const NOTHING: Self = Self::of(&[]);

    pub const fn of(whole: &'static [&'static str]) -> Self {
        Self {
            whole,
            parts: &[],
            others: Others::Dropped,
        }
    }

    pub const fn with(self, parts: &'static [(&'static str, Keep)]) -> Self {
        Self { parts, ..self }
    }

    pub const fn others(self, others: Others) -> Self {
        Self { others, ..self }
    }

    pub fn keep(&self, key: &str) -> Option<Keep> {
        let names = |name: &&str| key == *name || (name.ends_with('/') && key.starts_with(name));
        if self.whole.iter().any(names) {
            return Some(Keep::Whole);
        }
        let part = self.parts.iter().find(|(name, _)| *name == key);
        part.map(|(_, keep)| *keep)
    }
}

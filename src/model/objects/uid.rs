//! Object identity.

use std::hash::{DefaultHasher, Hash, Hasher};

/// An object's UID in 16 bytes. UUIDs order as their text does, which the scale-down order relies
/// on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Uid(u64, u64);

impl Uid {
    /// API servers issue UUIDs. Any other text is hashed, which keeps identity but not order.
    pub fn parse(text: &str) -> Self {
        let (high, low) = match uuid::Uuid::try_parse(text) {
            Ok(uuid) => uuid.as_u64_pair(),
            Err(_) => (digest((0, text)), digest((1, text))),
        };
        Self(high, low)
    }

    /// As the server wrote it, if that was a UUID.
    pub fn uuid(self) -> String {
        uuid::Uuid::from_u64_pair(self.0, self.1).to_string()
    }

    /// Stands for the object of this name that belongs to this one.
    pub fn child(self, name: &str) -> Self {
        Self(digest((0, self, name)), digest((1, self, name)))
    }
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

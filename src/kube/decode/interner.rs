//! One record for all the objects that would make the same, for as long as any holds it.

use foldhash::HashMap;
use std::rc::{Rc, Weak};

pub struct Interner<Record>(HashMap<u64, Weak<Record>>);

impl<Record> Default for Interner<Record> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<Record> Interner<Record> {
    /// `identity` is a hash of all that the record is made from.
    pub fn get(&self, identity: u64) -> Option<Rc<Record>> {
        self.0.get(&identity)?.upgrade()
    }

    pub fn get_or_insert(&mut self, identity: u64, make: impl FnOnce() -> Record) -> Rc<Record> {
        self.get(identity)
            .unwrap_or_else(|| self.insert(identity, make()))
    }

    pub fn insert(&mut self, identity: u64, record: Record) -> Rc<Record> {
        let known = &mut self.0;
        if known.len() == known.capacity() {
            known.retain(|_, record| record.strong_count() > 0);
            known.reserve(known.len());
        }
        let record = Rc::new(record);
        known.insert(identity, Rc::downgrade(&record));
        record
    }
}

//! One summary for all that have the same template: a workload, its current revision, and each of
//! their updates. That saves its memory, and several passes over its JSON.

use foldhash::HashMap;
use std::cell::RefCell;
use std::rc::{Rc, Weak};

use super::error::DecodeError;
use crate::model::Template;

thread_local! {
    static KNOWN: RefCell<HashMap<u64, Weak<Template>>> = RefCell::default();
}

pub fn interned(
    identity: u64,
    summarise: impl FnOnce() -> Result<Template, DecodeError>,
) -> Result<Rc<Template>, DecodeError> {
    KNOWN.with_borrow_mut(|known| {
        if let Some(template) = known.get(&identity).and_then(Weak::upgrade) {
            return Ok(template);
        }
        if known.len() == known.capacity() {
            known.retain(|_, template| template.strong_count() > 0);
            known.reserve(known.len());
        }
        let template = Rc::new(summarise()?);
        known.insert(identity, Rc::downgrade(&template));
        Ok(template)
    })
}

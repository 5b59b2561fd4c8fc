//! The objects as the watches last showed them. Nothing here judges.

mod event;
mod index;
mod link;
mod objects;
mod pod_table;
mod quota_table;
pub use event::{Event, Object, Verbatim};
pub use link::{Health, Link};
pub use objects::Store;

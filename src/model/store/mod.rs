//! The objects as the watches last showed them. Nothing here judges.

pub mod event;
mod index;
pub mod link;
pub mod objects;
mod pod_table;
mod quota_table;

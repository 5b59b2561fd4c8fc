//! Lists and watches, as one stream of events.

pub mod feed;
pub mod follow;
pub mod list;
mod narrowing;
pub mod resources;
pub mod services_in_scope;
mod urgent_pods;

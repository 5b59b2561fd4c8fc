//! Whether a node can be cordoned.

use crate::model::{ObjectRef, Text};

/// As found out by reading the node, and by a dry run.
#[derive(Clone, Debug, Default)]
pub enum Cordoning {
    #[default]
    NotAsked,
    /// It is cordoned already.
    Needless,
    Possible(ObjectRef),
    Impossible(Text),
}

//! Who writes to an object.

use std::fmt::{self, Display, Formatter};

use super::text::Text;
use super::time::Time;

#[derive(Clone, Debug, PartialEq)]
pub struct FieldManager {
    pub name: Text,
    /// It applied a whole manifest, client side or server side.
    pub applied: bool,
    pub at: Option<Time>,
}

impl Display for FieldManager {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self.name.as_str() {
            "kube-controller-manager" => write!(out, "the HPA (kube-controller-manager)"),
            name if self.applied => write!(out, "an apply ({name})"),
            name => write!(out, "{name}"),
        }
    }
}

/// A manager with a part in the spec.
#[derive(Clone, Debug, PartialEq)]
pub struct SpecOwner {
    pub manager: FieldManager,
    pub is_server_side: bool,
    /// A bit for each of [`Self::FIELDS`].
    fields: u16,
}

impl SpecOwner {
    /// Those of the spec's own that we write.
    const FIELDS: [&str; 10] = [
        "replicas",
        "template",
        "paused",
        "suspend",
        "strategy",
        "minReadySeconds",
        "progressDeadlineSeconds",
        "podReplacementPolicy",
        "minReplicas",
        "maxReplicas",
    ];

    pub fn new(manager: FieldManager, is_server_side: bool, owns: impl Fn(&str) -> bool) -> Self {
        let bits = Self::FIELDS.iter().enumerate();
        let fields = bits.map(|(bit, field)| u16::from(owns(field)) << bit).sum();
        Self {
            manager,
            is_server_side,
            fields,
        }
    }

    pub fn owns(&self, field: &str) -> bool {
        let bit = Self::FIELDS.iter().position(|known| *known == field);
        bit.is_some_and(|bit| self.fields >> bit & 1 == 1)
    }
}

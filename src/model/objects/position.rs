//! Where something stands that we can change and put back.

use std::fmt::{self, Display, Formatter};

use super::input::parse_count;
use super::strategy::Strategy;
use super::text::Text;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChangedField {
    Replicas,
    Bounds,
    Paused,
    Policy,
    Suspended,
    /// Of this node.
    Cordon(Text),
    /// With this key.
    Annotation(Text),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Position {
    Replicas(u32),
    Bounds {
        min: u32,
        max: u32,
    },
    Paused(bool),
    Policy {
        /// Under an emulated policy it is the budget, and not the narrow step.
        strategy: Strategy,
        awaits_termination: bool,
    },
    Suspended(bool),
    Cordon {
        node: Text,
        is_cordoned: bool,
    },
    Annotation {
        key: Text,
        value: Option<String>,
    },
}

impl ChangedField {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Replicas => "replicas",
            Self::Bounds => "bounds",
            Self::Paused => "paused",
            Self::Policy => "policy",
            Self::Suspended => "suspended",
            Self::Cordon(_) => "cordon",
            Self::Annotation(_) => "annotation",
        }
    }
}

impl Position {
    pub fn field(&self) -> ChangedField {
        match self {
            Self::Replicas(_) => ChangedField::Replicas,
            Self::Bounds { .. } => ChangedField::Bounds,
            Self::Paused(_) => ChangedField::Paused,
            Self::Policy { .. } => ChangedField::Policy,
            Self::Suspended(_) => ChangedField::Suspended,
            Self::Cordon { node, .. } => ChangedField::Cordon(node.clone()),
            Self::Annotation { key, .. } => ChangedField::Annotation(key.clone()),
        }
    }

    /// Nobody resumes in order to pause again.
    pub fn is_worth_putting_back(&self) -> bool {
        !matches!(
            self,
            Self::Paused(false)
                | Self::Suspended(false)
                | Self::Cordon {
                    is_cordoned: false,
                    ..
                }
        )
    }

    /// For a label, which no annotation's value fits.
    pub fn encode(&self) -> String {
        match self {
            Self::Replicas(count) => count.to_string(),
            Self::Bounds { min, max } => format!("{min}-{max}"),
            Self::Paused(is_so)
            | Self::Suspended(is_so)
            | Self::Cordon {
                is_cordoned: is_so, ..
            } => is_so.to_string(),
            Self::Policy {
                strategy,
                awaits_termination,
            } => {
                let policy = if *awaits_termination { "c" } else { "s" };
                match strategy {
                    Strategy::RollingUpdate {
                        max_surge,
                        max_unavailable,
                    } => format!("{policy}-{max_surge}-{max_unavailable}").replace('%', "pct"),
                    Strategy::Recreate => format!("{policy}-recreate"),
                    Strategy::Unpaced => policy.into(),
                }
            }
            Self::Annotation { .. } => String::new(),
        }
    }

    pub fn decode(field: &ChangedField, text: &str) -> Option<Self> {
        let count = |text: &str| parse_count(text).ok();
        Some(match field {
            ChangedField::Replicas => Self::Replicas(count(text)?),
            ChangedField::Bounds => {
                let (min, max) = text.split_once('-')?;
                Self::Bounds {
                    min: count(min)?,
                    max: count(max)?,
                }
            }
            ChangedField::Paused => Self::Paused(text.parse().ok()?),
            ChangedField::Policy => decode_policy(&text.replace("pct", "%"))?,
            ChangedField::Suspended => Self::Suspended(text.parse().ok()?),
            ChangedField::Cordon(node) => Self::Cordon {
                node: node.clone(),
                is_cordoned: text.parse().ok()?,
            },
            ChangedField::Annotation(_) => return None,
        })
    }
}

fn decode_policy(text: &str) -> Option<Position> {
    let parts = Vec::from_iter(text.split('-'));
    let (&policy, strategy) = parts.split_first()?;
    let strategy = match *strategy {
        [] => Strategy::Unpaced,
        ["recreate"] => Strategy::Recreate,
        [surge, unavailable] => Strategy::RollingUpdate {
            max_surge: surge.parse().ok()?,
            max_unavailable: unavailable.parse().ok()?,
        },
        _ => return None,
    };
    ["c", "s"].contains(&policy).then_some(Position::Policy {
        strategy,
        awaits_termination: policy == "c",
    })
}

impl Display for Position {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Bounds { min, max } => write!(out, "{min}–{max}"),
            Self::Policy {
                strategy,
                awaits_termination,
            } => match (strategy, awaits_termination) {
                (Strategy::Unpaced, true) => write!(out, "TerminationComplete"),
                (Strategy::Unpaced, false) => write!(out, "TerminationStarted"),
                (Strategy::RollingUpdate { .. }, true) => {
                    write!(out, "{strategy} with TerminationComplete")
                }
                _ => write!(out, "{strategy}"),
            },
            _ => write!(out, "{}", self.encode()),
        }
    }
}

/// `bounds 3–6 → 10–20`. An annotation's values could be secret.
pub fn movement(from: &Position, to: &Position) -> String {
    match (from, to) {
        (_, Position::Paused(true)) => "paused".into(),
        (_, Position::Suspended(true)) => "sync suspended".into(),
        (_, Position::Cordon { node, .. }) => format!("node {node} cordoned"),
        (_, Position::Annotation { key, value: None }) => format!("annotation {key} removed"),
        (Position::Annotation { key, value: None }, _) => format!("annotation {key} added"),
        (_, Position::Annotation { key, .. }) => format!("annotation {key} changed"),
        _ => format!("{} {from} → {to}", to.field().name()),
    }
}

//! Trouble that is foreseen, under the id of the cause or warning that it would become.

use crate::causes::{CauseId, Situation};
use crate::plan::warning::{Warning, WarningId};

#[derive(Clone, Debug)]
pub struct Finding {
    pub id: FindingId,
    pub certainty: Certainty,
    pub message: String,
    /// Without its full stop.
    pub remedy: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FindingId {
    Cause(CauseId),
    Warning(WarningId),
    /// The API server refuses the workload itself.
    Invalid,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Certainty {
    /// The rollout cannot succeed.
    Blocks,
    /// It may well not, or it does at a cost.
    Warns,
}

#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub found: Vec<Finding>,
    /// Each says what, and why not.
    pub not_checked: Vec<String>,
}

impl Certainty {
    pub fn blocks_if(is_certain: bool) -> Self {
        if is_certain {
            Self::Blocks
        } else {
            Self::Warns
        }
    }
}

impl FindingId {
    pub fn name(self) -> String {
        match self {
            Self::Cause(id) => id.name().into(),
            Self::Warning(id) => id.name(),
            Self::Invalid => "invalid".into(),
        }
    }
}

impl Finding {
    pub fn of(situation: Situation, certainty: Certainty, message: impl ToString) -> Self {
        Self {
            id: FindingId::Cause(situation.cause),
            certainty,
            message: message.to_string(),
            remedy: situation.next_step,
        }
    }

    pub fn warning(id: WarningId, message: impl ToString, remedy: &'static str) -> Self {
        Self {
            id: FindingId::Warning(id),
            certainty: Certainty::Warns,
            message: message.to_string(),
            remedy,
        }
    }

    pub fn blocks(&self) -> bool {
        self.certainty == Certainty::Blocks
    }

    /// A plan has its own ids for two of the causes.
    pub fn in_a_plan(&self) -> Warning {
        let (id, opening) = match self.id {
            FindingId::Cause(CauseId::Unserved) => (WarningId::Outage, "Outage: "),
            FindingId::Cause(CauseId::ConfigError) => (WarningId::ConfigMissing, ""),
            FindingId::Cause(CauseId::Volume) => (WarningId::Volume, ""),
            FindingId::Cause(_) | FindingId::Invalid => (WarningId::Unschedulable, ""),
            FindingId::Warning(id) => (id, ""),
        };
        id.says(format!("{opening}{} {}.", self.message, self.remedy))
    }
}

impl Findings {
    pub fn add(&mut self, situation: Situation, certainty: Certainty, message: impl ToString) {
        self.found.push(Finding::of(situation, certainty, message));
    }

    pub fn skip(&mut self, what: &str, why: &str) {
        self.not_checked.push(format!("{what} ({why})"));
    }

    /// The first cause that blocks.
    pub fn blocked_by(&self) -> Option<CauseId> {
        self.found.iter().find_map(|finding| match finding.id {
            FindingId::Cause(id) if finding.blocks() => Some(id),
            _ => None,
        })
    }
}

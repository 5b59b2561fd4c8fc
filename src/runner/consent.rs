//! What must be answered before anything is sent.

use std::fmt::{self, Display, Formatter};

use crate::model::Text;
use crate::plan::change::Proposal;

#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    Apply,
    /// Where a slip would cause an outage, the workload's name must be typed.
    Name(Text),
}

impl Question {
    pub fn about(proposals: &[Proposal]) -> Vec<Self> {
        let plans = || proposals.iter().map(|proposal| &proposal.plan);
        let names = plans().filter_map(|plan| plan.confirm_by_name.clone());
        let mut questions: Vec<Self> = names.map(Self::Name).collect();
        if questions.is_empty() && plans().any(|plan| !plan.changes_nothing()) {
            questions.push(Self::Apply);
        }
        questions
    }

    pub fn accepts(&self, answer: &str) -> bool {
        match self {
            Self::Apply => ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()),
            Self::Name(name) => answer.trim() == name,
        }
    }
}

impl Display for Question {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Apply => write!(out, "Apply? [y/N]"),
            Self::Name(name) => write!(out, "Type {name} to confirm:"),
        }
    }
}

/// The only thing that the runner starts.
pub struct Approved(pub(super) Vec<Proposal>);

impl Approved {
    /// One answer for each of [`Question::about`].
    pub fn by_answers(proposals: Vec<Proposal>, answers: &[String]) -> Option<Self> {
        let mut answers = answers.iter();
        let is_answered = |question: &Question| {
            answers
                .next()
                .is_some_and(|answer| question.accepts(answer))
        };
        Question::about(&proposals)
            .iter()
            .all(is_answered)
            .then_some(Self(proposals))
    }

    /// As with `--yes`.
    pub fn in_advance(proposals: Vec<Proposal>) -> Self {
        Self(proposals)
    }
}

//! Which pods really went in a scale-down, against the prediction.

use std::collections::HashSet;
use std::time::Duration;

use super::fact::{Refusal, state};
use super::step::{Decision, Ending, Report, Role, SoFar, Step, Turn};
use super::subject::Subject;
use crate::model::{Prediction, Uid};

pub const TALLY_TIMEOUT: Duration = Duration::from_secs(20);
/// Deletes go out in parallel, so the first to show need not be the whole story.
const STRAGGLERS: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub struct Tally {
    before: Vec<(Uid, String)>,
    certain: HashSet<Uid>,
    tied: HashSet<Uid>,
    expected: usize,
    /// In a removal, the chosen pods. The scale-down takes their replacements.
    evicted: Vec<String>,
    /// A rollout takes pods of its own accord as new ones turn available.
    rolling: bool,
    awaits_stragglers: bool,
}

#[derive(Debug)]
pub enum Counted {
    TooFew {
        expected: usize,
        went: Vec<String>,
    },
    Removed {
        evicted: Vec<String>,
        replacements: Vec<String>,
    },
    NoneHadToGo,
    AsPredicted {
        went: Vec<String>,
    },
    MoreMidRollout {
        went: Vec<String>,
        unforeseen: Vec<String>,
    },
    Missed {
        unforeseen: Vec<String>,
        stayed: Vec<String>,
    },
}

impl Tally {
    /// Notes which pods there are just before the scale-down.
    pub fn begin(subject: Subject, prediction: &Prediction, evicted: Vec<String>) -> Self {
        let named = subject
            .active_pods()
            .map(|pod| (pod.uid, pod.name.to_string()));
        let mut before: Vec<(Uid, String)> = named.collect();
        before.sort_by(|a, b| a.1.cmp(&b.1));
        Self {
            before,
            certain: prediction.certain.iter().copied().collect(),
            tied: prediction.tied.iter().copied().collect(),
            expected: prediction.certain.len() + prediction.from_tied,
            evicted,
            rolling: subject.rollout.has_old_pods(),
            awaits_stragglers: false,
        }
    }
}

impl Decision for Tally {
    fn role(&self) -> Role {
        Role::Observes
    }

    fn decide(&self, subject: Subject, so_far: SoFar) -> Result<Turn, Refusal> {
        let (mut went, mut unforeseen, mut stayed) = (Vec::new(), Vec::new(), Vec::new());
        for (uid, name) in &self.before {
            if subject.active_pod(*uid).is_none() {
                went.push(name.clone());
                if !self.certain.contains(uid) && !self.tied.contains(uid) {
                    unforeseen.push(name.clone());
                }
            } else if self.certain.contains(uid) {
                stayed.push(name.clone());
            }
        }
        let all_that_went = [self.evicted.clone(), went.clone()].concat();
        let is_exact = stayed.is_empty() && unforeseen.is_empty();
        let counted = if went.len() < self.expected {
            if so_far.waited <= TALLY_TIMEOUT {
                return Ok(Turn::Wait);
            }
            Counted::TooFew {
                expected: self.expected,
                went,
            }
        } else if is_exact && !self.evicted.is_empty() {
            Counted::Removed {
                evicted: self.evicted.clone(),
                replacements: went,
            }
        } else if self.expected == 0 && went.is_empty() {
            Counted::NoneHadToGo
        } else if is_exact {
            Counted::AsPredicted { went }
        } else if stayed.is_empty() && self.rolling {
            Counted::MoreMidRollout { went, unforeseen }
        } else if !self.awaits_stragglers {
            let once_more = Self {
                awaits_stragglers: true,
                ..self.clone()
            };
            return Ok(Turn::Next(vec![Step::decide(once_more)]));
        } else if so_far.waited < STRAGGLERS {
            return Ok(Turn::Wait);
        } else {
            Counted::Missed { unforeseen, stayed }
        };
        let report = Report {
            line: state(counted),
            // The cluster has taken the change, whichever pods then went.
            ending: Ending::Done,
            went: all_that_went,
        };
        Ok(Turn::Report(report, Vec::new()))
    }
}

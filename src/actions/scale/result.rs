//! Which pods really went in a scale-down, against the prediction.

use std::collections::HashSet;
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use crate::model::{Prediction, Uid, count_of, name_list};
use crate::plan::refusal::Refusal;
use crate::plan::step::{Decision, Ending, Report, Role, Step, StepProgress, Turn};
use crate::plan::subject::Subject;

pub const RESULT_TIMEOUT: Duration = Duration::from_secs(20);
/// Deletes go out in parallel, so the first to show need not be the whole story.
const STRAGGLERS: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub struct ScaleDownResult {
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

impl ScaleDownResult {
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

impl Decision for ScaleDownResult {
    fn role(&self) -> Role {
        Role::Observes
    }

    fn decide(&self, subject: Subject, progress: StepProgress) -> Result<Turn, Refusal> {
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
            if progress.waited <= RESULT_TIMEOUT {
                return Ok(Turn::Wait);
            }
            format!(
                "{} should have gone within {} s. Gone: {}",
                count_of(self.expected, "pod"),
                RESULT_TIMEOUT.as_secs(),
                list(&went)
            )
        } else if is_exact && !self.evicted.is_empty() {
            let mut line = format!("removed {}", list(&self.evicted));
            if !went.is_empty() {
                let them = if self.evicted.len() == 1 {
                    "it"
                } else {
                    "them"
                };
                line += &format!(
                    ", and also {}, which had been started to replace {them}",
                    list(&went)
                );
            }
            line + ". Every other pod stays"
        } else if self.expected == 0 && went.is_empty() {
            "no further pod had to go".into()
        } else if is_exact {
            format!("the predicted pods went: {}", list(&went))
        } else if stayed.is_empty() && self.rolling {
            format!(
                "the predicted pods went: {}. The rollout also removed: {}",
                list(&went),
                list(&unforeseen)
            )
        } else if !self.awaits_stragglers {
            let once_more = Self {
                awaits_stragglers: true,
                ..self.clone()
            };
            return Ok(Turn::Next(vec![Step::decide(once_more)]));
        } else if progress.waited < STRAGGLERS {
            return Ok(Turn::Wait);
        } else {
            format!(
                "other pods went than predicted. These went: {}. These stayed: {}",
                list(&unforeseen),
                list(&stayed)
            )
        };
        let report = Report {
            line: counted,
            // The cluster has taken the change, whichever pods then went.
            ending: Ending::Done,
            went: all_that_went,
        };
        Ok(Turn::Report(report, Vec::new()))
    }
}

impl Display for ScaleDownResult {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "watching which pods go")
    }
}

fn list(pods: &[String]) -> String {
    if pods.is_empty() {
        "none".into()
    } else {
        name_list(pods, 6)
    }
}

//! Which pods really went in a scale-down, against the prediction.

use std::collections::HashSet;
use std::time::Duration;

use super::Ending;
use super::plan::Subject;
use crate::model::{Prediction, Time, Uid};
use crate::words::{count_of, name_list};

const TIMEOUT: Duration = Duration::from_secs(20);
/// Deletes go out in parallel, so the first to show need not be the whole story.
const STRAGGLERS: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(super) struct Tally {
    before: Vec<(Uid, String)>,
    certain: HashSet<Uid>,
    tied: HashSet<Uid>,
    expected: usize,
    /// In a removal, the chosen pods. The scale-down then takes their replacements.
    evicted: Vec<String>,
    /// A rollout takes pods of its own accord as new ones turn available.
    rolling: bool,
    enough_since: Option<Time>,
}

pub(super) struct Counted {
    pub went: Vec<String>,
    pub message: String,
    pub ending: Ending,
}

impl Tally {
    pub fn begin(subject: Subject, prediction: &Prediction, evicted: Vec<String>) -> Self {
        let active = subject.model.pods_of(subject.rollout).filter(|pod| pod.is_active());
        let mut before: Vec<(Uid, String)> = active.map(|pod| (pod.uid, pod.name.to_string())).collect();
        before.sort_by(|a, b| a.1.cmp(&b.1));
        Self {
            before,
            certain: prediction.certain.iter().copied().collect(),
            tied: prediction.tied.iter().copied().collect(),
            expected: prediction.certain.len() + prediction.from_tied,
            evicted,
            rolling: subject.rollout.has_old_pods(),
            enough_since: None,
        }
    }

    pub fn count(&mut self, subject: Subject, waited: Duration) -> Option<Counted> {
        let has_gone = |uid: &Uid| subject.model.pod(*uid).is_none_or(|pod| !pod.is_active());
        let names = |keep: &dyn Fn(&Uid) -> bool| -> Vec<String> {
            self.before.iter().filter(|(uid, _)| keep(uid)).map(|(_, name)| name.clone()).collect()
        };
        let went = names(&has_gone);
        let survived = names(&|uid| self.certain.contains(uid) && !has_gone(uid));
        let unforeseen = names(&|uid| has_gone(uid) && !self.certain.contains(uid) && !self.tied.contains(uid));
        let list = |names: &[String]| if names.is_empty() { "none".into() } else { name_list(names, 6) };
        let (ending, message) = if went.len() < self.expected {
            let message =
                format!("{} should have gone within 20 s. Gone: {}", count_of(self.expected, "pod"), list(&went));
            (waited > TIMEOUT).then_some((Ending::TimedOut, message))?
        } else if !self.evicted.is_empty() && survived.is_empty() && unforeseen.is_empty() {
            let replacements = if went.is_empty() {
                String::new()
            } else {
                format!(", and {} made to replace {}", list(&went), if self.evicted.len() == 1 { "it" } else { "them" })
            };
            (Ending::Done, format!("removed {}{replacements}. Every other pod stays", list(&self.evicted)))
        } else if self.expected == 0 && went.is_empty() {
            (Ending::Done, "no further pod had to go".into())
        } else if survived.is_empty() && unforeseen.is_empty() {
            (Ending::Done, format!("went as predicted: {}", list(&went)))
        } else if survived.is_empty() && self.rolling {
            (
                Ending::Done,
                format!("went: {}. Beyond the prediction, with the rollout moving: {}", list(&went), list(&unforeseen)),
            )
        } else {
            let message =
                format!("missed the prediction. Went unforeseen: {}. Stayed: {}", list(&unforeseen), list(&survived));
            let since = *self.enough_since.get_or_insert(subject.now);
            (subject.now.since(since) >= STRAGGLERS).then_some((Ending::Failed, message))?
        };
        Some(Counted { went: [self.evicted.clone(), went].concat(), message, ending })
    }
}

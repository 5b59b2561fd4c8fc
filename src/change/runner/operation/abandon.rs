//! Ending early. A stop, a lost link and a failure each end in [`Operation::abandon`], which cleans
//! up and says what was not done.

use super::{Operation, OperationPhase};
use crate::change::fact::Fact;
use crate::change::runner::record::RunFact;
use crate::change::step::{Debt, Ending, Step};
use crate::change::write::Write;

impl Operation {
    /// Ends it here and now, and lists what that leaves.
    pub fn give_up(&mut self) {
        if self.ending().is_some() {
            return;
        }
        self.stop();
        if let Some((delivery, _)) = self
            .delivery
            .take()
            .filter(|(delivery, _)| delivery.is_in_doubt())
        {
            if let Some(Step::Borrow(_, debt)) = self.steps.front() {
                self.debts.push(debt.clone());
            }
            self.record.tried.push(delivery.write.clone());
            self.record
                .fail(Ending::Unknown, RunFact::Unanswered(delivery.write));
        }
        if self.phase != OperationPhase::CleaningUp {
            self.abandon(Ending::Stopped, RunFact::Stopped);
        }
        self.leave_debts();
    }

    pub fn abandon(&mut self, ending: Ending, why: impl Fact + 'static) {
        let record = &mut self.record;
        record.fail(ending, why);
        let scales = self
            .plan
            .writes
            .iter()
            .any(|write| write.replicas().is_some());
        if scales && record.ends_on_an_eviction() && record.trouble != Some(Ending::Unknown) {
            record.fail(ending, RunFact::EvictedOnly);
        }
        let unsent: Vec<Write> = self
            .plan
            .writes
            .iter()
            .filter(|write| !record.has_tried(write))
            .cloned()
            .collect();
        if !unsent.is_empty() {
            record.fail(ending, RunFact::NotSent(unsent));
        }
        if self.phase == OperationPhase::ScalingDown {
            self.debts.clear();
        }
        self.steps = self.debts.drain(..).map(Step::Repay).collect();
        (self.phase, self.delivery) = (OperationPhase::CleaningUp, None);
    }

    pub(super) fn leave_debts(&mut self) {
        for step in std::mem::take(&mut self.steps) {
            if let Step::Repay(debt) = step {
                self.leave(debt);
            }
        }
    }

    pub(super) fn leave(&mut self, debt: Debt) {
        self.record
            .fail(Ending::Stopped, RunFact::LeftBehind(debt.clone()));
        self.record.left_behind.push(debt);
    }
}

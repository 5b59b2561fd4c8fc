//! How an operation ends early, and what it says of the writes that it leaves.

use super::{Operation, OperationPhase};
use crate::model::name_list;
use crate::plan::step::{Cleanup, Ending, Step};
use crate::plan::write::Write;

/// So many of the writes that were not sent are named.
const UNSENT_LIMIT: usize = 50;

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
            if let Some(Step::Temporary(_, cleanup)) = self.steps.front() {
                self.cleanups.push(cleanup.clone());
            }
            self.record.tried.push(delivery.write.clone());
            self.record.fail(
                Ending::Unknown,
                format!(
                    "outcome unknown: {write}: it was sent, and the answer not awaited",
                    write = delivery.write
                ),
            );
        }
        if self.phase != OperationPhase::CleaningUp {
            self.abandon(Ending::Stopped, "stopped before the end");
        }
        self.leave_cleanups();
    }

    pub fn abandon(&mut self, ending: Ending, why: impl ToString) {
        let record = &mut self.record;
        record.fail(ending, why);
        let scales = self
            .plan
            .writes
            .iter()
            .any(|write| write.replicas().is_some());
        if scales && record.ends_on_an_eviction() && record.trouble != Some(Ending::Unknown) {
            record.fail(
                ending,
                "the last eviction was not followed by its scale-down",
            );
        }
        let unsent: Vec<Write> = self
            .plan
            .writes
            .iter()
            .filter(|write| !record.has_tried(write))
            .cloned()
            .collect();
        let unsent = Vec::from_iter(unsent.iter().map(Write::to_string));
        if !unsent.is_empty() {
            record.fail(
                ending,
                format!("not sent: {}", name_list(&unsent, UNSENT_LIMIT)),
            );
        }
        if self.phase == OperationPhase::ScalingDown {
            self.cleanups.clear();
        }
        self.steps = self.cleanups.drain(..).map(Step::CleanUp).collect();
        (self.phase, self.delivery) = (OperationPhase::CleaningUp, None);
        self.refusals.clear();
    }

    pub(super) fn leave_cleanups(&mut self) {
        for step in std::mem::take(&mut self.steps) {
            if let Step::CleanUp(cleanup) = step {
                self.leave(cleanup);
            }
        }
    }

    pub(super) fn leave(&mut self, cleanup: Cleanup) {
        self.record.fail(
            Ending::Stopped,
            format!(
                "not cleaned up: {}. To do it, run: {}",
                cleanup.write, cleanup.command
            ),
        );
        self.record.left_behind.push(cleanup);
    }
}

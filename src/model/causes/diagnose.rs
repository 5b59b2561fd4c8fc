//! Runs the rules over one pod's status, as it is decoded.

use super::cause_id::CauseId;
use super::diagnosis::{Course, Diagnosis};
use super::evidence::Evidence;
use super::rules::rule_of;
use crate::model::objects::ClusterEvent;

impl Evidence<'_> {
    /// The first rule that fits wins.
    pub fn diagnose(&self) -> Option<Diagnosis> {
        if !self.reason.is_empty() {
            return Some(Diagnosis::new(Course::Held, self.reason, self.message));
        }
        for id in CauseId::ALL {
            if let Some(diagnosis) = rule_of(*id).in_status(self) {
                return Some(Diagnosis {
                    cause: Some(*id),
                    ..diagnosis
                });
            }
        }
        self.progress()
    }

    /// How far a pod has come that has nothing wrong with it.
    fn progress(&self) -> Option<Diagnosis> {
        if let Some((container, _)) = self.first_unready() {
            let running = Diagnosis::new(Course::Held, "Init:Running", "");
            return Some(running.in_container(container));
        }
        let waiting = self.waiting_for(&["ContainerCreating", "PodInitializing"])?;
        Some(Diagnosis::new(
            Course::Held,
            waiting.reason,
            waiting.message,
        ))
    }
}

impl ClusterEvent {
    /// The only Events worth keeping for every workload.
    pub fn can_explain_a_cause(&self) -> bool {
        let mut reasons = CauseId::ALL
            .iter()
            .flat_map(|id| rule_of(*id).event_reasons());
        reasons.any(|reason| self.reason == *reason)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{
        Condition, ContainerEvidence, ContainerExit, ContainerRole, ContainerState, Time,
    };

    const BACKOFF: ContainerState = ContainerState::Waiting {
        reason: "CrashLoopBackOff",
        message: "",
    };
    const ERROR: ContainerExit = ContainerExit {
        code: 1,
        reason: "Error",
        message: "",
    };
    const OOM: ContainerExit = ContainerExit {
        code: 137,
        reason: "OOMKilled",
        message: "",
    };
    const RUNNING: ContainerState = ContainerState::Running {
        since: Some(Time::from_millis(100_000)),
    };

    fn cause(
        role: ContainerRole,
        state: ContainerState,
        restarts: u32,
        last_exit: Option<ContainerExit>,
    ) -> Option<CauseId> {
        let container = ContainerEvidence {
            name: "app",
            role,
            state,
            restarts,
            last_exit,
            ..Default::default()
        };
        Evidence {
            containers: vec![container],
            ..Default::default()
        }
        .diagnose()?
        .cause
    }

    #[test]
    fn a_crash_loop_is_one_failure_in_each_of_its_states() {
        for state in [BACKOFF, RUNNING, ContainerState::Terminated(ERROR)] {
            assert_eq!(
                cause(ContainerRole::Regular, state, 4, Some(ERROR)),
                Some(CauseId::CrashLoop)
            );
            assert_eq!(
                cause(ContainerRole::Sidecar, state, 4, Some(ERROR)),
                Some(CauseId::CrashLoop)
            );
            assert_eq!(
                cause(ContainerRole::Init, state, 4, Some(ERROR)),
                Some(CauseId::InitFailing)
            );
        }
    }

    #[test]
    fn an_out_of_memory_kill_outranks_the_loop_it_causes() {
        assert_eq!(
            cause(ContainerRole::Regular, BACKOFF, 1, Some(OOM)),
            Some(CauseId::OomKilled)
        );
    }

    #[test]
    fn one_restart_and_a_finished_init_container_are_no_failure() {
        assert_eq!(
            cause(ContainerRole::Regular, RUNNING, 1, Some(ERROR)),
            Some(CauseId::ProbeFailing)
        );
        assert_eq!(
            cause(
                ContainerRole::Init,
                ContainerState::Terminated(ContainerExit::default()),
                3,
                Some(ERROR)
            ),
            None
        );
    }

    #[test]
    fn old_restarts_do_not_make_lost_readiness_a_crash_loop() {
        let container = ContainerEvidence {
            state: RUNNING,
            restarts: 9,
            last_exit: Some(ERROR),
            ..Default::default()
        };
        let ready = Condition {
            changed: Some(Time::from_millis(900_000)),
            ..Default::default()
        };
        let pod = Evidence {
            containers: vec![container],
            ready: Some(ready),
            ..Default::default()
        };
        assert_eq!(pod.diagnose().unwrap().cause, Some(CauseId::ProbeFailing));
    }
}

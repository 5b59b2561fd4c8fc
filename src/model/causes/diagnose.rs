//! Runs the rules over one pod's status, as it is decoded.

use super::cause_id::CauseId;
use super::diagnosis::{Diagnosis, Symptom};
use super::evidence::{ContainerEvidence, ContainerState, Evidence};
use super::rules::crash::after_a_restart;
use super::rules::rule_of;
use super::situation::Situation;
use crate::model::kinds::kind::Kind;
use crate::model::objects::neighbours::ClusterEvent;

const ORDINARY_WAITS: &[&str] = &["ContainerCreating", "PodInitializing"];

/// Warnings that repeat a pod's status, or that healthy pods and rollouts get too.
const NO_NEWS: &[&str] = &[
    "BackOff",
    "FailedScheduling",
    "DNSConfigForming",
    "MissingClusterDNS",
    "FailedToRetrieveImagePullSecret",
    "InvalidEnvironmentVariableNames",
    "ProbeWarning",
    "RecreatingFailedPod",
];

impl Evidence<'_> {
    /// The first rule that fits wins.
    pub fn diagnose(&self) -> Option<Diagnosis> {
        if self.ready.is_some_and(|ready| ready.holds) {
            return after_a_restart(self);
        }
        if !self.reason.is_empty() {
            return Some(Diagnosis::new(
                Symptom::Unfamiliar,
                self.reason,
                self.message,
            ));
        }
        let known = CauseId::ALL
            .iter()
            .find_map(|id| rule_of(*id).in_status(self));
        // A container that is merely starting must not hide another's trouble.
        match known {
            Some(diagnosis) if diagnosis.situation() != Some(Situation::SlowStart) => {
                Some(diagnosis)
            }
            starting => self.unfamiliar().or(starting).or_else(|| self.progress()),
        }
    }

    fn unfamiliar(&self) -> Option<Diagnosis> {
        self.containers
            .iter()
            .find_map(|container| match container.state {
                ContainerState::Waiting { reason, message }
                    if !reason.is_empty() && !ORDINARY_WAITS.contains(&reason) =>
                {
                    Some(
                        Diagnosis::new(Symptom::Unfamiliar, reason, message)
                            .in_container(container)
                            .since(self.last_step()),
                    )
                }
                _ => None,
            })
    }

    /// How far a pod has come that has nothing wrong with it.
    fn progress(&self) -> Option<Diagnosis> {
        if let Some((container, since)) = self.first_unready() {
            let diagnosis = Diagnosis::new(Symptom::Initializing, "Init:Running", "");
            return Some(diagnosis.in_container(container).since(since));
        }
        let waiting = self.waiting_for(ORDINARY_WAITS)?;
        let has_begun = |container: &ContainerEvidence| {
            matches!(
                container.state,
                ContainerState::Running { .. } | ContainerState::Terminated(_)
            )
        };
        let is_set_up = self
            .sandbox_ready
            .map_or(self.containers.iter().any(has_begun), |sandbox| {
                sandbox.holds
            });
        let symptom = if is_set_up {
            Symptom::Proceeding
        } else {
            Symptom::SettingUp
        };
        Some(Diagnosis::new(symptom, waiting.reason, waiting.message).since(self.last_step()))
    }
}

impl ClusterEvent {
    /// The only Events worth keeping for every workload.
    pub fn can_explain_a_cause(&self) -> bool {
        self.has_a_rule() || self.is_an_unfamiliar_warning()
    }

    fn has_a_rule(&self) -> bool {
        let mut reasons = CauseId::ALL
            .iter()
            .flat_map(|id| rule_of(*id).event_reasons());
        reasons.any(|reason| self.reason == *reason)
    }

    pub(super) fn is_an_unfamiliar_warning(&self) -> bool {
        let is_ours = self.about_kind == "Pod" || Kind::named(&self.about_kind).is_some();
        self.warning && is_ours && !self.has_a_rule() && !NO_NEWS.contains(&self.reason.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::super::evidence::{ContainerExit, ContainerRole};
    use super::*;
    use crate::model::objects::time::Time;

    fn exit(code: i64, reason: &str) -> ContainerExit<'_> {
        ContainerExit {
            code,
            reason,
            ..ContainerExit::default()
        }
    }

    fn waiting<'a>(reason: &'a str, message: &'a str) -> ContainerState<'a> {
        ContainerState::Waiting { reason, message }
    }

    const RUNNING: ContainerState = ContainerState::Running {
        since: Some(Time::from_millis(100_000)),
    };

    fn situation(
        state: ContainerState,
        restarts: u32,
        last_exit: Option<ContainerExit>,
    ) -> Option<Situation> {
        let container = ContainerEvidence {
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
        .situation()
    }

    #[test]
    fn a_crash_loop_is_one_failure_in_each_of_its_states_and_roles() {
        let error = exit(1, "Error");
        let roles = [
            (ContainerRole::Regular, Situation::CrashLoop),
            (ContainerRole::Sidecar, Situation::CrashLoop),
            (ContainerRole::Init, Situation::InitLoop),
        ];
        for state in [
            waiting("CrashLoopBackOff", ""),
            RUNNING,
            ContainerState::Terminated(error),
        ] {
            for (role, expected) in roles {
                let container = ContainerEvidence {
                    role,
                    state,
                    restarts: 4,
                    last_exit: Some(error),
                    ..Default::default()
                };
                let pod = Evidence {
                    containers: vec![container],
                    ..Default::default()
                };
                assert_eq!(pod.diagnose().unwrap().situation(), Some(expected));
            }
        }
    }

    #[test]
    fn only_crashes_in_a_row_make_a_loop() {
        let (error, oom) = (Some(exit(1, "Error")), Some(exit(137, "OOMKilled")));
        let first_back_off = waiting(
            "CrashLoopBackOff",
            "back-off 10s restarting failed container",
        );
        assert_eq!(
            situation(first_back_off, 1, error),
            Some(Situation::Crashed)
        );
        // A kubelet can be told never to back off for longer.
        assert_eq!(
            situation(first_back_off, 20, error),
            Some(Situation::CrashLoop)
        );
        assert_eq!(situation(first_back_off, 1, oom), Some(Situation::OomLoop));
        assert_eq!(situation(RUNNING, 2, error), Some(Situation::SlowStart));
        assert_eq!(
            situation(RUNNING, 9, Some(exit(255, "Unknown"))),
            Some(Situation::SlowStart)
        );
    }

    #[test]
    fn the_registrys_answer_decides_and_not_the_images_name() {
        let cases = [
            (
                r#"failed to resolve reference "a:1": a:1: not found"#,
                Situation::ImageUnobtainable,
            ),
            (
                "manifest unknown: manifest unknown",
                Situation::ImageUnobtainable,
            ),
            (
                "pull access denied, repository does not exist",
                Situation::ImageUnobtainable,
            ),
            (
                r#"Back-off pulling image "a:1": SignatureValidationFailed: rejected"#,
                Situation::ImageUnobtainable,
            ),
            ("pull QPS exceeded", Situation::PullFailing),
            (
                "429 Too Many Requests: denied: rate limit",
                Situation::PullFailing,
            ),
            (
                r#"Back-off pulling image "errors/not-found:1""#,
                Situation::PullFailing,
            ),
        ];
        for (message, expected) in cases {
            assert_eq!(
                situation(waiting("ErrImagePull", message), 0, None),
                Some(expected),
                "{message}"
            );
        }
    }
}

//! Runs the rules over one pod's status, as it is decoded.

use super::cause_id::CauseId;
use super::diagnosis::{Diagnosis, Symptom};
use super::evidence::{ContainerEvidence, ContainerState, Evidence};
use crate::causes::crash_loop::after_a_restart;
use crate::causes::{probe_failing, rule_of};
use crate::model::{ClusterEvent, Kind};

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

/// The first rule that fits wins.
pub fn diagnose(pod: &Evidence) -> Option<Diagnosis> {
    if pod.ready.is_some_and(|ready| ready.holds) {
        return after_a_restart(pod);
    }
    if !pod.reason.is_empty() {
        return Some(Diagnosis::new(Symptom::Unfamiliar, pod.reason, pod.message));
    }
    let known = CauseId::ALL
        .iter()
        .find_map(|id| rule_of(*id).in_status(pod));
    // A container that is merely starting must not hide another's trouble.
    match known {
        Some(diagnosis) if diagnosis.situation() != Some(probe_failing::SLOW_START) => {
            Some(diagnosis)
        }
        starting => unfamiliar(pod).or(starting).or_else(|| progress(pod)),
    }
}

fn unfamiliar(pod: &Evidence) -> Option<Diagnosis> {
    pod.containers
        .iter()
        .find_map(|container| match container.state {
            ContainerState::Waiting { reason, message }
                if !reason.is_empty() && !ORDINARY_WAITS.contains(&reason) =>
            {
                Some(
                    Diagnosis::new(Symptom::Unfamiliar, reason, message)
                        .in_container(container)
                        .since(pod.last_step()),
                )
            }
            _ => None,
        })
}

/// How far a pod has come that has nothing wrong with it.
fn progress(pod: &Evidence) -> Option<Diagnosis> {
    if let Some((container, since)) = pod.first_unready() {
        let diagnosis = Diagnosis::new(Symptom::Initializing, "Init:Running", "");
        return Some(diagnosis.in_container(container).since(since));
    }
    let waiting = pod.waiting_for(ORDINARY_WAITS)?;
    let has_begun = |container: &ContainerEvidence| {
        matches!(
            container.state,
            ContainerState::Running { .. } | ContainerState::Terminated(_)
        )
    };
    let is_set_up = pod
        .sandbox_ready
        .map_or(pod.containers.iter().any(has_begun), |sandbox| {
            sandbox.holds
        });
    let symptom = if is_set_up {
        Symptom::Proceeding
    } else {
        Symptom::SettingUp
    };
    Some(Diagnosis::new(symptom, waiting.reason, waiting.message).since(pod.last_step()))
}

/// The only Events worth keeping for every workload. A `BackOff` outlives its pod, and so tells
/// which earlier revision failed.
pub fn can_explain_a_cause(event: &ClusterEvent) -> bool {
    has_a_rule(event) || is_an_unfamiliar_warning(event) || event.reason == "BackOff"
}

fn has_a_rule(event: &ClusterEvent) -> bool {
    let mut reasons = CauseId::ALL
        .iter()
        .flat_map(|id| rule_of(*id).event_reasons());
    reasons.any(|reason| event.reason == *reason)
}

pub fn is_an_unfamiliar_warning(event: &ClusterEvent) -> bool {
    let is_ours = event.about_kind == "Pod" || Kind::named(&event.about_kind).is_some();
    event.warning && is_ours && !has_a_rule(event) && !NO_NEWS.contains(&event.reason.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::causes::shared::evidence::{ContainerExit, ContainerRole};
    use crate::causes::shared::situation::Situation;
    use crate::causes::{crash_loop, image_pull, init_failing, oom_killed};
    use crate::model::Time;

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
        diagnose(&Evidence {
            containers: vec![container],
            ..Default::default()
        })?
        .situation()
    }

    #[test]
    fn a_crash_loop_is_one_failure_in_each_of_its_states_and_roles() {
        let error = exit(1, "Error");
        let roles = [
            (ContainerRole::Regular, crash_loop::CRASH_LOOP),
            (ContainerRole::Sidecar, crash_loop::CRASH_LOOP),
            (ContainerRole::Init, init_failing::INIT_LOOP),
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
                assert_eq!(diagnose(&pod).unwrap().situation(), Some(expected));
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
            Some(crash_loop::CRASHED)
        );
        // A kubelet can be told never to back off for longer.
        assert_eq!(
            situation(first_back_off, 20, error),
            Some(crash_loop::CRASH_LOOP)
        );
        assert_eq!(
            situation(first_back_off, 1, oom),
            Some(oom_killed::OOM_LOOP)
        );
        assert_eq!(
            situation(RUNNING, 2, error),
            Some(probe_failing::SLOW_START)
        );
        assert_eq!(
            situation(RUNNING, 9, Some(exit(255, "Unknown"))),
            Some(probe_failing::SLOW_START)
        );
    }

    #[test]
    fn the_registrys_answer_decides_and_not_the_images_name() {
        let cases = [
            (
                r#"failed to resolve reference "a:1": a:1: not found"#,
                image_pull::IMAGE_UNOBTAINABLE,
            ),
            (
                "manifest unknown: manifest unknown",
                image_pull::IMAGE_UNOBTAINABLE,
            ),
            (
                "pull access denied, repository does not exist",
                image_pull::IMAGE_UNOBTAINABLE,
            ),
            (
                r#"Back-off pulling image "a:1": SignatureValidationFailed: rejected"#,
                image_pull::IMAGE_UNOBTAINABLE,
            ),
            ("pull QPS exceeded", image_pull::PULL_FAILING),
            (
                "429 Too Many Requests: denied: rate limit",
                image_pull::PULL_FAILING,
            ),
            (
                r#"Back-off pulling image "errors/not-found:1""#,
                image_pull::PULL_FAILING,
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

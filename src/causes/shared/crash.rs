//! What the rules about crashes share.

use std::borrow::Cow;
use std::time::Duration;

use super::cause_id::CauseId;
use super::context::{Reports, RuleContext};
use super::diagnosis::{Detail, Diagnosis};
use super::evidence::{ContainerEvidence, ContainerExit, ContainerRole, ContainerState, Evidence};
use super::rule::Finding;
use super::situation::Situation;
use crate::causes::probe_failing::slow_start;
use crate::model::{Text, clean_message, without_application_text};

/// So many crashes in a row are a loop. Fewer are common while a dependency comes up.
const LOOP: u32 = 3;
/// Added to twice a container's last run, which is how long it must last to have got past it.
const RECOVERY_MARGIN: Duration = Duration::from_secs(5);
pub const UNHEALTHY: &[&str] = &["Unhealthy"];

pub struct Crash<'a> {
    pub container: &'a ContainerEvidence<'a>,
    pub exit: Option<ContainerExit<'a>>,
    pub repeats: bool,
}

impl<'a> Crash<'a> {
    /// The worst of them.
    pub fn find(pod: &'a Evidence) -> Option<Self> {
        let unready = pod.containers.iter().filter(|container| !container.ready);
        unready
            .filter_map(|container| Self::of(container, pod))
            .min_by_key(|crash| !crash.repeats)
    }

    /// A loop passes through waiting, running and terminated, and is one failure in all three.
    fn of(container: &'a ContainerEvidence, pod: &Evidence) -> Option<Self> {
        let before = container.last_exit.filter(|exit| !is_lost(*exit));
        let (exit, crashes) = match container.state {
            ContainerState::Waiting {
                reason: "CrashLoopBackOff",
                ..
            } => (container.last_exit, container.restarts.saturating_add(1)),
            ContainerState::Terminated(exit) if is_lost(exit) || is_done(exit, container, pod) => {
                return None;
            }
            ContainerState::Terminated(exit) if before.is_some_and(is_short) => {
                (Some(exit), container.restarts.saturating_add(1))
            }
            ContainerState::Terminated(exit) => (Some(exit), 1),
            ContainerState::Running { .. } if !pod.lost_readiness(container) => {
                (Some(before?), container.restarts)
            }
            _ => return None,
        };
        let repeats = is_a_loop(crashes, exit);
        let is_running = matches!(container.state, ContainerState::Running { .. });
        (!is_running || (repeats && before.is_some_and(is_short))).then_some(Self {
            container,
            exit,
            repeats,
        })
    }

    pub fn ran_out_of_memory(&self) -> bool {
        self.exit.is_some_and(is_oom)
    }

    pub fn diagnosis(&self, once: Situation, repeating: Situation, reason: &str) -> Diagnosis {
        let situation = if self.repeats { repeating } else { once };
        let exit = self.exit.unwrap_or_default();
        // A container that never started has the runtime's words in place of its own.
        let message = match exit.reason {
            "StartError" | "ContainerCannotRun" => {
                without_application_text("StartError", exit.message)
            }
            _ => Text::default(),
        };
        let code = self
            .exit
            .map_or(Detail::None, |exit| Detail::ExitCode(exit.code));
        let mut diagnosis = Diagnosis::new(situation, reason, "")
            .in_container(self.container)
            .with(code);
        (diagnosis.message, diagnosis.application_text) = (message, clean_message(exit.message));
        let ContainerState::Running { since } = self.container.state else {
            return diagnosis.since(self.exit.and_then(|exit| exit.finished));
        };
        let last_run = self.exit.and_then(|exit| exit.length()).unwrap_or_default();
        diagnosis.recovers_at = Some(since.unwrap_or_default() + last_run * 2 + RECOVERY_MARGIN);
        diagnosis.allowance = self.container.probe_allowance;
        diagnosis.since(since)
    }

    /// Kubernetes' own word, short of a loop.
    pub fn reason(&self) -> &str {
        match self.container.state {
            ContainerState::Terminated(exit) if !self.repeats => exit.reason,
            _ => "CrashLoopBackOff",
        }
    }
}

/// A container that has outlasted its crashes is well, or only starting.
pub fn unless_recovered<'a>(
    mut finding: Finding<'a>,
    context: &RuleContext<'a>,
) -> Option<Finding<'a>> {
    if let Some(recovers_at) = finding.pod.diagnosis.as_ref()?.recovers_at
        && context.clock.is_past(recovers_at)
    {
        if finding.pod.ready {
            return None;
        }
        finding.detail = Cow::Owned(Detail::None);
        return slow_start(finding, context);
    }
    // A kill by the liveness probe looks like any crash, except in the Events.
    let probes = context.events(finding.pod.uid, UNHEALTHY);
    if finding.situation.cause == CauseId::CrashLoop
        && let Some(kills) =
            Reports::sum(probes.filter(|event| !event.message.starts_with("Readiness")))
    {
        finding.evidence = &kills.latest.message;
    }
    Some(finding)
}

pub fn is_a_loop(crashes: u32, exit: Option<ContainerExit>) -> bool {
    // The same limit will be met again.
    let least = if exit.is_some_and(is_oom) { 2 } else { LOOP };
    crashes >= least
}

pub fn is_oom(exit: ContainerExit) -> bool {
    exit.reason == "OOMKilled"
}

/// It went with its node, by no fault of its own.
pub fn is_lost(exit: ContainerExit) -> bool {
    ["Unknown", "ContainerStatusUnknown"].contains(&exit.reason)
}

/// The kubelet forgets a back-off after a run of ten minutes.
pub fn is_short(exit: ContainerExit) -> bool {
    exit.length()
        .is_none_or(|length| length < Duration::from_secs(600))
}

fn is_done(exit: ContainerExit, container: &ContainerEvidence, pod: &Evidence) -> bool {
    exit.code == 0 && (container.role == ContainerRole::Init || pod.runs_to_completion)
}

//! A container exits.

use std::time::Duration;

use super::oom_killed;
use super::shared::cause_id::CauseId;
use super::shared::context::RuleContext;
use super::shared::crash::{
    Crash, UNHEALTHY, is_a_loop, is_lost, is_oom, is_short, unless_recovered,
};
use super::shared::diagnosis::{Detail, Diagnosis};
use super::shared::evidence::{ContainerEvidence, ContainerState, Evidence};
use super::shared::remedy::{Remedy, Trouble};
use super::shared::rule::{Finding, Rule};
use super::shared::situation::{Situation, Timeout};
use crate::model::clean;

const NEXT_STEP: &str = "Fix the error in the container's log";

pub const CRASHED: Situation = Situation {
    cause: CauseId::CrashLoop,
    timeout: Timeout::Seconds(60),
    waiting_for: Some("a restart"),
    next_step: NEXT_STEP,
};

pub const CRASH_LOOP: Situation = Situation {
    cause: CauseId::CrashLoop,
    timeout: Timeout::Immediate,
    waiting_for: None,
    next_step: NEXT_STEP,
};

pub const RESTARTED: Situation = Situation {
    cause: CauseId::CrashLoop,
    timeout: Timeout::WhileItLasts,
    waiting_for: Some("a restarted container to stay up"),
    next_step: NEXT_STEP,
};

pub struct CrashLoop;

impl Rule for CrashLoop {
    fn remedy(&self, trouble: &Trouble, context: &RuleContext) -> Option<Remedy> {
        if trouble.situation == RESTARTED {
            return None;
        }
        context.replace_or_undo(trouble)
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        UNHEALTHY
    }

    fn in_status(&self, pod: &Evidence) -> Option<Diagnosis> {
        let crash = Crash::find(pod)?;
        Some(crash.diagnosis(CRASHED, CRASH_LOOP, crash.reason()))
    }

    fn corroborate<'a>(
        &self,
        finding: Finding<'a>,
        context: &RuleContext<'a>,
    ) -> Option<Finding<'a>> {
        unless_recovered(finding, context)
    }
}

/// Of a ready pod. With no readiness probe, a container is ready between its crashes.
pub fn after_a_restart(pod: &Evidence) -> Option<Diagnosis> {
    let diagnose = |container: &ContainerEvidence| {
        let ContainerState::Running { .. } = container.state else {
            return None;
        };
        let exit = container.last_exit.filter(|exit| !is_lost(*exit))?;
        let repeats = is_a_loop(container.restarts, Some(exit)) && is_short(exit);
        if !repeats && exit.length()? >= AT_ITS_START {
            return None;
        }
        let crash = Crash {
            container,
            exit: Some(exit),
            repeats,
        };
        Some(if is_oom(exit) {
            let limit = Detail::MemoryLimit(container.memory_limit.map(clean));
            let diagnosis = crash.diagnosis(RESTARTED, oom_killed::OOM_LOOP, exit.reason);
            diagnosis.with(limit)
        } else {
            let reason = if repeats { crash.reason() } else { exit.reason };
            crash.diagnosis(RESTARTED, CRASH_LOOP, reason)
        })
    };
    let diagnoses = pod.containers.iter().filter_map(diagnose);
    diagnoses.max_by_key(|diagnosis| diagnosis.recovers_at)
}

/// One or two crashes hold up a ready pod only if the container had run for less.
const AT_ITS_START: Duration = Duration::from_secs(60);

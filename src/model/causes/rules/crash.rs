//! What the rules about crashes share.

use crate::model::causes::{
    ContainerEvidence, ContainerExit, ContainerRole, ContainerState, Course, Detail, Diagnosis,
    Evidence,
};

pub struct Crash<'a> {
    pub container: &'a ContainerEvidence<'a>,
    exit: Option<ContainerExit<'a>>,
}

impl<'a> Crash<'a> {
    /// A crash loop passes through waiting, running and terminated. It is the
    /// same failure in all three.
    pub fn first_in(pod: &'a Evidence) -> Option<Self> {
        let mut unready = pod.containers.iter().filter(|container| !container.ready);
        unready.find_map(|container| {
            let is_init = container.role == ContainerRole::Init;
            let exit = match container.state {
                ContainerState::Waiting {
                    reason: "CrashLoopBackOff",
                    ..
                } => container.last_exit,
                ContainerState::Terminated(exit) if exit.code == 0 && is_init => return None,
                ContainerState::Terminated(exit)
                    if is_oom(exit) || is_init || container.restarts > 0 =>
                {
                    Some(exit)
                }
                ContainerState::Running { .. } if !pod.lost_readiness(container) => {
                    let repeats = |exit: &ContainerExit| container.restarts > 1 || is_oom(*exit);
                    Some(container.last_exit.filter(repeats)?)
                }
                _ => return None,
            };
            Some(Self { container, exit })
        })
    }

    pub fn ran_out_of_memory(&self) -> bool {
        self.exit.is_some_and(is_oom)
    }

    pub fn diagnosis(&self, reason: &str) -> Diagnosis {
        let message = self.exit.map_or("", |exit| exit.message);
        let code = self
            .exit
            .map_or(Detail::None, |exit| Detail::ExitCode(exit.code));
        Diagnosis::new(Course::Failing, reason, message)
            .in_container(self.container)
            .with(code)
    }
}

fn is_oom(exit: ContainerExit) -> bool {
    exit.reason == "OOMKilled"
}

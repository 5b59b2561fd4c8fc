//! A Service port has lost its endpoints, or will once the old pods have gone.
//! `model/status/port_loss.rs` finds such ports.

use super::shared::cause::Summary;
use super::shared::cause_id::CauseId;
use super::shared::context::RuleContext;
use super::shared::remedy::{Remedy, Trouble};
use super::shared::rule::{Rule, WorkloadFinding};
use super::shared::situation::{Situation, Timeout};
use crate::model::{
    Ability, Backend, LostBy, Mismatch, PortLoss, PortStatus, RevisionSummary, Served, ServicePort,
    name_list,
};

pub const LEFT_BY_A_RELEASE: Situation = Situation {
    cause: CauseId::Unserved,
    timeout: Timeout::Seconds(5),
    waiting_for: Some("the rest of the apply"),
    next_step: "Make the template and the Service agree",
};

pub const SERVICE_MISSES_THE_PODS: Situation = Situation {
    cause: CauseId::Unserved,
    timeout: Timeout::Seconds(5),
    waiting_for: Some("the rest of the apply"),
    next_step: "Correct the Service's selector or targetPort, or delete the Service if it is \
         unused",
};

pub const LONG_UNSERVED: Situation = Situation {
    cause: CauseId::Unserved,
    timeout: Timeout::NeverBlocks,
    waiting_for: None,
    next_step: "Correct the Service, or remove the port if nothing uses it",
};

pub struct Unserved;

impl Rule for Unserved {
    fn remedy(&self, trouble: &Trouble, context: &RuleContext) -> Option<Remedy> {
        if trouble.situation != LEFT_BY_A_RELEASE {
            return None;
        }
        let pause = || context.if_able(Ability::Pause, Remedy::Pause);
        let can_keep_old_pods = context.rollout.has_old_pods() && !context.workload.paused;
        context
            .undo()
            .or_else(|| pause().filter(|_| can_keep_old_pods))
    }

    fn in_workload<'a>(&self, context: &RuleContext<'a>) -> Option<WorkloadFinding<'a>> {
        let ports = context.rollout.services.ports();
        let mut lost = Vec::from_iter(ports.filter_map(|it| Some((it, it.loss.as_deref()?))));
        lost.sort_by_key(|(_, loss)| (!loss.is_recent, loss.since));
        let (&(status, loss), others) = lost.split_first()?;
        let situation = match loss.by {
            _ if !loss.is_recent => LONG_UNSERVED,
            LostBy::Release { .. } => LEFT_BY_A_RELEASE,
            LostBy::ServiceEdit | LostBy::Unknown => SERVICE_MISSES_THE_PODS,
        };
        let others = Vec::from_iter(others.iter().map(|(it, loss)| sentence(it, loss, context)));
        let summary = Summary::Sentence(sentence(status, loss, context));
        Some(WorkloadFinding {
            since: Some(loss.since),
            evidence: (!others.is_empty())
                .then(|| format!("Also {}", name_list(&others, 3)).into()),
            ..WorkloadFinding::new(situation, summary)
        })
    }
}

fn sentence(status: &PortStatus, loss: &PortLoss, context: &RuleContext) -> String {
    let harm = match status.served {
        Served::Fully => "will have no endpoint once the old pods go",
        Served::ByStoppingPods => "has only stopping pods left",
        Served::Not => "has no endpoint",
    };
    let (service, pods) = match loss.by {
        LostBy::Release { .. } => ("it", "the new pods"),
        LostBy::ServiceEdit => ("since its last edit it", "the pods"),
        LostBy::Unknown => ("it", "the pods"),
    };
    let (wants, has) = disagreement(
        &loss.mismatch,
        status.port(),
        missed_backend(status, context),
    );
    format!(
        "Service {} {harm}: {service} {wants}, and {pods} {has}",
        status.address()
    )
}

/// What the Service does, and what the pods do.
pub fn disagreement(mismatch: &Mismatch, port: &ServicePort, pod: &Backend) -> (String, String) {
    match mismatch {
        Mismatch::Label { key, selected } => (
            format!("selects {key}={selected}"),
            match pod.label(key) {
                Some(value) => format!("have {key}={value}"),
                None => "lack that label".into(),
            },
        ),
        Mismatch::PortName(name) => (
            format!("targets the port named {name}{}", port.protocol.suffix()),
            port_names(pod),
        ),
    }
}

/// A pod has all that a webhook adds, so it says more than its template.
fn missed_backend<'a>(status: &PortStatus, context: &RuleContext<'a>) -> &'a Backend {
    let (rollout, template) = (context.rollout, &context.workload.template.backend);
    let pod_of = |revision: &RevisionSummary| context.store.pods.backends_of(revision.uid).first();
    // If the template is right, then no pod of it is coming.
    let old = rollout
        .revisions
        .iter()
        .find_map(pod_of)
        .filter(|_| status.sends_to(template));
    let pod = rollout.current().and_then(pod_of).or(old);
    pod.map_or(template, |(backend, _)| backend)
}

fn port_names(backend: &Backend) -> String {
    let named = backend.ports().filter(|port| !port.name.is_empty());
    let names = Vec::from_iter(named.map(|it| format!("{}{}", it.name, it.protocol.suffix())));
    match names.len() {
        0 => "have no named port".into(),
        1 => format!("call their port \"{}\"", names[0]),
        _ => format!("name their ports {}", name_list(&names, 4)),
    }
}

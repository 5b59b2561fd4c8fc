//! Where a workload may have dropped requests. The API never says how many, so nor do these.

use crate::model::{Ability, Backend, StopCounts, format_duration};
use crate::plan::subject::Subject;
use crate::plan::warning::{Warning, WarningId};

pub const WHY_PODS_ARE_KILLED: &str = "Usually the process ignores SIGTERM: it has no handler, \
    or a shell starts it without exec. A longer grace period helps only if it needs more time.";

/// `wait --strict` fails on these.
pub fn request_warnings(subject: Subject) -> Vec<Warning> {
    let mut warnings = Vec::new();
    if let Some(timeline) = subject.model.timeline(subject.workload.uid) {
        let gaps = timeline.gaps.ports().iter();
        warnings.extend(gaps.map(|port| WarningId::ServiceGap.says(port.sentence())));
    }
    if let Some(stops) = subject.model.stops(subject.workload.uid) {
        let counts = &stops.of_this_release;
        warnings.extend(killed(counts, subject));
        warnings.extend(too_soon(counts, subject));
        warnings.extend(failed_hooks(counts, subject));
        warnings.extend(without_grace(counts, subject));
    }
    warnings.extend(unprobed(subject));
    warnings
}

/// Whether `set shutdown` would cure one of them.
pub fn lacks_a_pre_stop(subject: Subject) -> bool {
    let counts = subject
        .model
        .stops(subject.workload.uid)
        .map(|it| &it.of_this_release);
    let container = counts
        .filter(|counts| counts.is_common(counts.too_soon))
        .and_then(|counts| counts.too_soon_container.as_ref());
    let has_one = |name| {
        let mut containers = new_pod(subject).into_iter().flat_map(|it| &it.containers);
        containers.any(|container| container.name == name && container.has_pre_stop)
    };
    subject.workload.kind.can(Ability::History) && container.is_some_and(|name| !has_one(name))
}

fn share(pods: u32, counts: &StopCounts) -> String {
    match counts.seen {
        1 => "The 1 pod that stopped".into(),
        seen if seen == pods => format!("All {seen} pods that stopped"),
        seen => format!("{pods} of the {seen} pods that stopped"),
    }
}

fn killed(counts: &StopCounts, subject: Subject) -> Option<Warning> {
    let (container, grace) = counts.killed_container.as_ref()?;
    let is_behind_a_service = subject.rollout.services.ports().next().is_some();
    let loss = if is_behind_a_service {
        "dropped requests"
    } else {
        "lost work"
    };
    let message = format!(
        "{} {} killed at the end of the {} grace period (container {container}), and may have \
         {loss}. {WHY_PODS_ARE_KILLED}",
        share(counts.killed, counts),
        if counts.killed == 1 { "was" } else { "were" },
        format_duration(*grace),
    );
    counts
        .is_common(counts.killed)
        .then(|| WarningId::KilledAtDeadline.says(message))
}

fn too_soon(counts: &StopCounts, subject: Subject) -> Option<Warning> {
    let container = counts.too_soon_container.as_ref()?;
    let mut message = format!(
        "{} did so at once, with no preStop hook (container {container}), and may have dropped \
         requests.",
        share(counts.too_soon, counts)
    );
    if lacks_a_pre_stop(subject) {
        let cure = subject.own_command(&["set", "shutdown", &subject.workload.reference()]);
        message += &format!(" To add one: {cure}");
    } else if subject.workload.kind.can(Ability::History) {
        message += " The new pods have one.";
    }
    counts
        .is_common(counts.too_soon)
        .then(|| WarningId::StopsTooSoon.says(message))
}

fn failed_hooks(counts: &StopCounts, subject: Subject) -> Option<Warning> {
    let mut ports = subject.rollout.services.ports();
    ports.find(|status| !status.service.is_headless)?;
    let message = format!(
        "{} did so at once, after a failed preStop hook, and may have dropped requests. Check \
         that the image has the hook's command.",
        share(counts.quick_failed_hooks, counts)
    );
    counts
        .is_common(counts.quick_failed_hooks)
        .then(|| WarningId::StopsTooSoon.says(message))
}

/// Such pods go before they have a last status.
fn without_grace(counts: &StopCounts, subject: Subject) -> Option<Warning> {
    let template = &subject.workload.template;
    let services = &subject.rollout.services;
    let status = services.in_front_of(&template.backend).next()?;
    (template.grace.is_zero() && counts.not_seen > 0).then(|| {
        WarningId::StopsTooSoon.says(format!(
            "Its grace period is 0s, so its pods are killed while Service {} still sends to them, \
             and may have dropped requests.",
            status.address()
        ))
    })
}

fn new_pod(subject: Subject<'_>) -> Option<&Backend> {
    let backends = subject
        .model
        .pods
        .backends_of(subject.rollout.current()?.uid);
    backends.first().map(|(backend, _)| &**backend)
}

fn unprobed(subject: Subject) -> Option<Warning> {
    let Subject {
        workload, rollout, ..
    } = subject;
    if workload.desired == 0 || workload.job().is_some() {
        return None;
    }
    let backend = new_pod(subject).unwrap_or(&workload.template.backend);
    // A port that no container declares can be any container's, and so one probe is enough.
    let (status, container) = rollout.services.in_front_of(backend).find_map(|status| {
        let listeners = status.port().listeners(backend);
        let is_judged = !status.service.publishes_unready;
        let container = listeners.first().filter(|_| is_judged)?;
        listeners
            .iter()
            .all(|it| !it.is_probed)
            .then_some((status, container))
    })?;
    Some(WarningId::NoReadinessProbe.says(format!(
        "Container {} has no readiness probe, so Service {} can send it requests before it \
         listens. A new pod may have dropped requests.",
        container.name,
        status.address()
    )))
}

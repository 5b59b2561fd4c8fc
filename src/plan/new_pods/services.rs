//! Whether each Service port that the workload serves today still has endpoints afterwards.

use super::finding::{Certainty, Findings};
use super::pods::NewPods;
use crate::causes::{LEFT_BY_A_RELEASE, disagreement};
use crate::model::{Link, PortStatus, Resource, Service, ServicePort, Workload};

pub fn check(new: NewPods, findings: &mut Findings) {
    let subject = new.subject;
    if new.after.desired == 0 {
        return;
    } else if let Some(why) = Link::why_unknown(subject.model.link(Resource::Services)) {
        return findings.skip("whether the pods stay behind their Services", why);
    }
    let today = &subject.workload.template.backend;
    let served = Vec::from_iter(subject.rollout.services.in_front_of(today));
    for status in &served {
        let mut edited = new.same_release.services.iter();
        let service = edited.find(|it| it.name == status.service.name);
        let service = service.unwrap_or(&status.service);
        // To take a port off the Service is no accident.
        let port = service.ports.iter().find(|it| it.is(status.port()));
        if let Some(port) = port.filter(|_| !has_unknown_pods(new, status, service)) {
            let harm = match new.replaces_old_pods()
                && service.sends_to(today, port)
                && status.own.serving > 0
            {
                true => "will have no endpoint once the old pods go",
                false => "will have no endpoint",
            };
            let is_certain = !new.after.paused && status.own.serving > 0;
            check_port(
                new,
                (service, port),
                harm,
                Certainty::blocks_if(is_certain),
                findings,
            );
        }
    }
    // Only its name and labels tell whose a new Service is, and nothing tells whose a new port is.
    for service in new
        .same_release
        .services
        .iter()
        .filter(|it| !it.is_headless)
    {
        let same = Vec::from_iter(served.iter().filter(|it| it.service.name == service.name));
        let is_new = |port: &&ServicePort| match same.first() {
            Some(status) => status.service.ports.iter().all(|it| !port.is(it)),
            None => service.seems_meant_for(new.after),
        };
        for port in service.ports.iter().filter(is_new) {
            let harm = "will have no endpoint";
            check_port(new, (service, port), harm, Certainty::Warns, findings);
        }
    }
}

fn check_port(
    new: NewPods,
    (service, port): (&Service, &ServicePort),
    harm: &str,
    certainty: Certainty,
    findings: &mut Findings,
) {
    let pod = &new.after.template.backend;
    let mut others = other_workloads(new);
    let has_others =
        others.any(|it| it.desired > 0 && service.sends_to(&it.template.backend, port));
    // Its pods can have a label or a port that something else gives them.
    let mut pods = new.subject.active_pods();
    let gains_it_later = pods.any(|pod| service.sends_to(&pod.backend, port))
        && !service.sends_to(&new.subject.workload.template.backend, port);
    if let (Some(mismatch), false) = (
        service.mismatches(pod, port).first(),
        has_others || gains_it_later,
    ) {
        let (wants, has) = disagreement(mismatch, port, pod);
        let address = service.address(port);
        let message = format!("Service {address} {harm}: it {wants}, and the new pods {has}.");
        findings.add(LEFT_BY_A_RELEASE, certainty, message);
    }
}

/// Those of its namespace, as the release leaves them.
fn other_workloads(new: NewPods<'_>) -> impl Iterator<Item = &Workload> {
    let released = &new.same_release.workloads;
    let live = new.subject.model.workloads();
    let untouched = live.filter(|it| released.iter().all(|other| other.uid != it.uid));
    let all = untouched.chain(released);
    all.filter(move |it| it.uid != new.after.uid && it.namespace == new.after.namespace)
}

/// Whether pods that the release does not touch go on serving the port.
fn has_unknown_pods(new: NewPods, status: &PortStatus, service: &Service) -> bool {
    let model = new.subject.model;
    let released = new.same_release.workloads.iter();
    let rollouts =
        released.filter_map(|it| model.rollout(it.uid).filter(|_| it.uid != new.after.uid));
    let ports = rollouts.flat_map(|(_, rollout)| rollout.services.ports());
    let same = ports.filter(|it| it.address() == status.address());
    let of_the_release: u32 = same.map(|it| it.own.serving).sum();
    service.selector == status.service.selector && status.others(model) > of_the_release
}

//! Finds the Service ports that concern a workload, and what each has of it.

use super::port_loss::PortQuestion;
use super::rollout::Rollout;
use super::services::{PortStatus, Services};
use crate::model::kinds::kind::Resource;
use crate::model::objects::service::Service;
use crate::model::objects::time::Clock;
use crate::model::objects::workload::Workload;
use crate::model::store::Store;
use crate::model::store::link::{Health, Link};
use crate::model::store::service_table::CountedService;

/// `before` is what the last assessment found.
pub fn find_ports(
    workload: &Workload,
    rollout: &Rollout,
    before: &Services,
    store: &Store,
    clock: &Clock,
) -> Services {
    if store.link(Resource::Services) != Some(&Link::Live) || store.health() == Health::Loading {
        let ports = before.ports.clone();
        return Services {
            ports,
            are_known: false,
        };
    }
    let mut ports = Vec::new();
    for counted in candidates(workload, rollout, before, store) {
        for (index, port) in counted.service.ports.iter().enumerate() {
            let mut earlier = before.ports.iter();
            let earlier =
                earlier.find(|it| it.service.uid == counted.service.uid && it.port().is(port));
            let question = PortQuestion {
                workload,
                rollout,
                store,
                clock,
                counted,
                port,
                all: counted.ports[index],
                last_served: earlier.and_then(|it| it.last_served.as_deref()),
            };
            ports.extend(port_status(&question, index, earlier));
        }
    }
    ports.sort_by(|a, b| (&a.service.name, a.index).cmp(&(&b.service.name, b.index)));
    Services {
        ports: ports.into(),
        are_known: true,
    }
}

/// Every Service that selects it, did, or may be meant to.
fn candidates<'a>(
    workload: &Workload,
    rollout: &Rollout,
    before: &Services,
    store: &'a Store,
) -> Vec<&'a CountedService> {
    let (table, namespace) = (&store.services, &workload.namespace);
    if !table.any_in(namespace) {
        return Vec::new();
    }
    let mut found = Vec::from_iter(before.ports.iter().map(|status| status.service.uid));
    table.selecting(namespace, &workload.template.backend, &mut found);
    for revision in store.revisions_of(workload.uid) {
        table.selecting(namespace, &revision.template.backend, &mut found);
    }
    for revision in &rollout.revisions {
        for (backend, _) in store.pods.backends_of(revision.uid) {
            table.selecting(namespace, backend, &mut found);
        }
    }
    let theirs = found.iter().filter_map(|uid| table.get(*uid));
    let theirs = Vec::from_iter(theirs.map(|counted| &*counted.service));
    let meant = table.idle_in(namespace).filter(|idle| {
        idle.seems_meant_for(workload)
            && (idle.name == workload.name || !is_a_spare(idle, &theirs, workload))
    });
    found.extend(meant.map(|service| service.uid));
    found.sort_unstable();
    found.dedup();
    found.iter().filter_map(|uid| table.get(*uid)).collect()
}

/// A workload that has a Service can have an idle one for the same ports, as for a canary.
fn is_a_spare(idle: &Service, others: &[&Service], workload: &Workload) -> bool {
    let pod = &workload.template.backend;
    let others = others
        .iter()
        .filter(|it| !it.is_headless && it.selects(pod));
    let in_use = Vec::from_iter(others.flat_map(|service| &service.ports));
    let mut unreached = pod
        .ports()
        .filter(|port| in_use.iter().all(|it| !it.targets(port)));
    !in_use.is_empty() && !unreached.any(|port| idle.ports.iter().any(|it| it.targets(port)))
}

/// `None` if the port turns out to be no concern of the workload's.
fn port_status(
    question: &PortQuestion,
    index: usize,
    before: Option<&PortStatus>,
) -> Option<PortStatus> {
    let PortQuestion { workload, all, .. } = *question;
    let (service, own) = (&question.counted.service, question.own());
    let loss = question.loss();
    let is_selected = service.selects(&workload.template.backend)
        || question
            .backends()
            .any(|(backend, _)| service.selects(backend));
    if !is_selected && loss.is_none() && before.is_none() {
        return None;
    }
    let has_left = own.serving == 0 && all.serving > 0 && !question.will_be_sent_to();
    let answers_for_it = question.can_harm_users() && !has_left;
    let had_endpoints = match before {
        Some(before) => before.is_relied_on,
        None => question.seems_to_have_been_served(),
    };
    let is_lost = loss.as_ref().is_some_and(|loss| loss.is_recent);
    let last_served = match own.serving {
        0 => before.and_then(|before| before.last_served.clone()),
        _ => Some(service.clone()),
    };
    Some(PortStatus {
        service: service.clone(),
        index,
        own,
        served: all.served(),
        loss: loss.map(Box::new),
        is_relied_on: answers_for_it && (all.serving > 0 || had_endpoints || is_lost),
        last_served: last_served.filter(|_| answers_for_it),
    })
}

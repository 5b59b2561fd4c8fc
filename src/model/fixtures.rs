//! Records and small models for unit tests.

use std::time::Duration;

use super::kinds::kind::{Kind, Resource};
use super::kinds::specifics::Specifics;
use super::objects::deletion::Deletion;
use super::objects::pod::{Class, Cost, Owner, Phase, Pod};
use super::objects::revision::Revision;
use super::objects::selector::Selector;
use super::objects::strategy::{SavedStrategy, Strategy, StrategyFields};
use super::objects::template::{ContainerSummary, Template};
use super::objects::text::Text;
use super::objects::time::Time;
use super::objects::uid::Uid;
use super::objects::workload::{Progress, ProgressReason, Workload, WorkloadStatus};
use super::status::model::Model;
use super::store::event::{Event, Object};
use super::store::link::Link;
use crate::causes::{
    self, ContainerEvidence, ContainerExit, ContainerRole, ContainerState, Evidence,
};

pub const NOW: Time = Time::from_millis(1_800_000_000_000);

pub fn ago(seconds: u64) -> Time {
    NOW - Duration::from_secs(seconds)
}

pub fn uid(name: &str) -> Uid {
    Uid::parse(name)
}

pub fn template(version: u64) -> Template {
    Template {
        fingerprint: version,
        images: format!("app:{version}").into(),
        grace: Duration::from_secs(30),
        containers: Box::new([ContainerSummary {
            probe_delay: 0,
            env: [].into(),
            role: ContainerRole::Regular,
            resources: [].into(),
            name: "app".into(),
            image: format!("app:{version}").into(),
            memory_limit: "512Mi".parse().ok(),
        }]),
        ..Template::default()
    }
}

/// Complete, as far as its own status says.
pub fn workload(name: &str, desired: u32, version: u64) -> Workload {
    let progress = Some(Progress {
        reason: ProgressReason::Finished,
        updated: ago(200),
    });
    Workload {
        uid: uid(name),
        version: 1,
        kind: Kind::Deployment,
        namespace: "shop".into(),
        name: name.into(),
        created: ago(100_000),
        generation: 1,
        deleting: false,
        desired,
        paused: false,
        pacer_pause: None,
        has_pacer_labels: false,
        strategy_fields: StrategyFields {
            strategy: Strategy::DEFAULT,
            min_ready_seconds: 0,
            progress_deadline_seconds: 600,
        },
        saved_strategy: SavedStrategy::default(),
        native_policy: None,
        revision: None,
        selector: Selector::default(),
        template: template(version).into(),
        status: WorkloadStatus {
            observed_generation: 1,
            replicas: desired,
            updated: desired,
            rolled_out: true,
            progress,
            ..WorkloadStatus::default()
        },
        replicas_manager: None,
        spec_manager: None,
        template_written: None,
        spec_owners: [].into(),
        notes: [].into(),
        applied_replicas: None,
        gitops: None,
        own_rollouts: [].into(),
        written_strategy: Strategy::DEFAULT,
        helm_3_wrote: None,
        controlled_by: None,
        specifics: Specifics::None,
    }
}

pub fn revision(owner: &Workload, version: u64, desired: u32) -> Revision {
    let name = format!("{}-r{version}", owner.name);
    Revision {
        uid: uid(&name),
        version: 1,
        resource: Resource::Of(Kind::ReplicaSet),
        name: name.into(),
        owner: owner.uid,
        created: ago(10_000 - version),
        number: Some(version as i64),
        former_numbers: [].into(),
        written: None,
        change_cause: "".into(),
        generation: 1,
        desired,
        min_ready_seconds: 0,
        template: template(version).into(),
        counted: desired,
        ready: desired,
        available: desired,
        sized_for: Some(owner.desired),
        sized_within: Some(
            owner.desired + owner.strategy_fields.strategy.step(owner.desired).surge,
        ),
        create_failure: None,
    }
}

/// Its name must be its revision's, a dash and something more.
pub fn pod(name: &str, class: Class) -> Pod {
    let (revision, suffix) = name.rsplit_once('-').unwrap();
    let index: u64 = suffix.parse().unwrap_or(0);
    let oom = ContainerExit {
        code: 137,
        reason: "OOMKilled",
        ..ContainerExit::default()
    };
    let container = ContainerEvidence {
        name: "app",
        state: ContainerState::Terminated(oom),
        memory_limit: Some("512Mi"),
        restarts: 4,
        last_exit: Some(oom),
        ..Default::default()
    };
    let evidence = Evidence {
        containers: vec![container],
        ..Default::default()
    };
    let ready = matches!(class, Class::Ready | Class::Terminating);
    Pod {
        uid: uid(name),
        version: 1,
        name: name.into(),
        owner: uid(revision),
        node: Text::from(format!("node-{}", index % 3)).into(),
        created: ago(if ready { 3_010 } else { 10 }),
        phase: if class == Class::Finished {
            Phase::Failed
        } else {
            Phase::Running
        },
        ready,
        ready_changed: Some(ago(3_000 - index % 7)),
        has_been_ready: ready,
        containers_ready: ready.into(),
        containers: 1,
        restarts: 0,
        sidecar_restarts: 0,
        cost: None,
        deletion: (class == Class::Terminating).then(|| {
            Box::new(Deletion {
                deadline: NOW + Duration::from_secs(42),
                began: ago(2),
                grace: Duration::from_secs(44),
                was_ready: true,
                ..Deletion::default()
            })
        }),
        disruption: None,
        eviction_notes: None,
        backend: Default::default(),
        diagnosis: if class == Class::Failing {
            causes::diagnose(&evidence).map(Into::into)
        } else {
            None
        },
    }
}

pub fn random_pod(random: &mut fastrand::Rng) -> Pod {
    Pod {
        uid: uid(&random.u64(..).to_string()),
        node: Text::from(["a", "a", "a", "b", "b", ""][random.usize(..6)]).into(),
        ready: random.u8(..) > 40,
        ready_changed: Some(ago([100, 101, 102, 900][random.usize(..4)])),
        created: ago([1_000, 1_001, 5_000][random.usize(..3)]),
        restarts: random.u32(..2),
        cost: (random.u8(..) < 30).then(|| {
            Box::new(Cost {
                text: "-1".into(),
                manager: None,
            })
        }),
        ..pod("web-r1-0", Class::Ready)
    }
}

impl From<Workload> for Event {
    fn from(workload: Workload) -> Self {
        Self::Applied(
            workload.kind.resource(),
            Object::Workload(Box::new(workload)),
        )
    }
}

impl From<Revision> for Event {
    fn from(revision: Revision) -> Self {
        Self::Applied(
            Resource::Of(Kind::ReplicaSet),
            Object::Revision(Box::new(revision)),
        )
    }
}

impl From<Pod> for Event {
    fn from(pod: Pod) -> Self {
        let name = pod.name.rsplit_once('-').unwrap().0;
        let owner = Owner {
            namespace: "shop".into(),
            name: name.into(),
            named_after: Some(name.rsplit_once('-').unwrap().0.into()),
            workload: None,
        };
        Self::Applied(Resource::Pods, Object::Pod(Box::new(pod), owner))
    }
}

pub fn live() -> Vec<Event> {
    [
        Resource::Of(Kind::Deployment),
        Resource::Of(Kind::ReplicaSet),
        Resource::Pods,
        Resource::Autoscalers,
    ]
    .map(|resource| Event::Link(resource, Link::Live))
    .into()
}

/// A workload with a revision for each list of pods, oldest first, and the status that goes with
/// them.
pub fn rollout(name: &str, desired: u32, revisions: &[&[(Class, u32)]]) -> Vec<Event> {
    let mut workload = workload(name, desired, revisions.len() as u64);
    workload.status.replicas = 0;
    let mut events = Vec::new();
    for (version, classes) in (1..).zip(revisions) {
        let classes = classes
            .iter()
            .flat_map(|(class, count)| (0..*count).map(|_| *class));
        let pods: Vec<Pod> = classes
            .enumerate()
            .map(|(index, class)| pod(&format!("{name}-r{version}-{index}"), class))
            .collect();
        let active = pods.iter().filter(|pod| pod.is_active()).count() as u32;
        let available = pods
            .iter()
            .filter(|pod| pod.class() == Class::Ready)
            .count() as u32;
        let status = &mut workload.status;
        (status.replicas, status.updated) = (status.replicas + active, active);
        status.rolled_out = [status.replicas, available] == [desired; 2];
        events.push(
            Revision {
                ready: available,
                available,
                ..revision(&workload, version, active)
            }
            .into(),
        );
        events.extend(pods.into_iter().map(Event::from));
    }
    if !workload.is_rolled_out() {
        workload.status.progress = Some(Progress {
            reason: ProgressReason::Underway,
            updated: ago(200),
        });
    }
    events.push(workload.into());
    events
}

pub fn model(events: impl IntoIterator<Item = Event>) -> Model {
    let mut model = Model::default();
    update(&mut model, live().into_iter().chain(events), NOW);
    model
}

pub fn update(model: &mut Model, events: impl IntoIterator<Item = Event>, now: Time) {
    events.into_iter().for_each(|event| model.apply(event, now));
    model.settle(now);
}

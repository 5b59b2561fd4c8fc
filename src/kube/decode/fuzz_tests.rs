//! Real objects, damaged at random. k8s-openapi says what the intact ones mean.

use fastrand::Rng;
use k8s_openapi::api::{apps, autoscaling, batch, core, policy};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::sync::LazyLock;

use super::list::ListDecoder;
use super::watch::WatchDecoder;
use crate::fuzz::{cases, damaged};
use crate::model::{
    self, COST_ANNOTATION, Event, Kind, Model, Object, Resource, Strategy, Time, Uid, Workload,
};

static RECORDED: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_str(include_str!(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/golden/objects.json"
    )))
    .unwrap()
});

fn any_resource(random: &mut Rng) -> Resource {
    let others = [
        Resource::Pods,
        Resource::Pods,
        Resource::ControllerRevisions,
        Resource::Autoscalers,
        Resource::DisruptionBudgets,
        Resource::Events,
    ];
    random
        .choice([&Kind::ALL.map(Kind::resource)[..], &others].concat())
        .unwrap()
}

fn sample(resource: Resource, random: &mut Rng) -> Value {
    random
        .choice(RECORDED[resource.plural()].as_array().unwrap())
        .unwrap()
        .clone()
}

/// Still JSON of the same shape, with fields left out and values changed.
fn vary(value: &mut Value, numbers: &[i64], random: &mut Rng) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, _| {
                ["metadata", "spec", "uid"].contains(&key.as_str()) || random.u32(..25) > 0
            });
            fields
                .values_mut()
                .for_each(|field| vary(field, numbers, random));
        }
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| vary(item, numbers, random)),
        Value::Number(_) if random.bool() => *value = json!(random.choice(numbers)),
        Value::Bool(_) if random.u32(..8) == 0 => *value = json!(random.bool()),
        Value::String(status) if status == "True" && random.u32(..4) == 0 => {
            *status = "False".into()
        }
        _ => {}
    }
}

fn watched(resource: Resource, object: &Value) -> Event {
    let line = format!("{{\"type\":\"ADDED\",\"object\":{object}}}\n");
    let mut events = Vec::new();
    WatchDecoder::new(resource, "0".into())
        .push(line.as_bytes(), &mut events)
        .unwrap();
    events.remove(0)
}

#[test]
fn fuzzed_framing_gives_the_same_however_it_is_cut() {
    cases(1_000, |random| {
        let resource = any_resource(random);
        let items = [sample(resource, random), sample(resource, random)];
        let list = json!({"metadata": {"resourceVersion": "7"}, "items": items}).to_string();
        let list = damaged(list.as_bytes(), random);
        let read_list = |size: usize| {
            let (mut decoder, mut events) = (ListDecoder::new(resource), Vec::new());
            let pushed = list
                .chunks(size)
                .try_for_each(|chunk| decoder.push(chunk, &mut events));
            let page = pushed.and_then(|()| decoder.finish(&mut events));
            (page.is_ok(), events.len(), format!("{page:?} {events:?}"))
        };
        let (is_read, count, whole) = read_list(usize::MAX);
        assert_eq!(read_list(random.usize(1..900)).2, whole);
        // Whatever is sound JSON and a list gives one event for each item.
        if let Ok(sound) = serde_json::from_slice::<Value>(&list)
            && let Some(items) = sound["items"].as_array()
            && is_read
        {
            assert_eq!(count, items.len());
        }

        let lines = items.map(|item| format!("{{\"type\":\"ADDED\",\"object\":{item}}}\n"));
        let stream = damaged(lines.concat().as_bytes(), random);
        let read_watch = |size: usize| {
            let (mut decoder, mut events) = (WatchDecoder::new(resource, "0".into()), Vec::new());
            let pushed = stream
                .chunks(size)
                .try_for_each(|chunk| decoder.push(chunk, &mut events));
            format!("{pushed:?} {events:?} {}", decoder.version)
        };
        let whole = read_watch(usize::MAX);
        assert_eq!(read_watch(random.usize(1..900)), whole);
        assert!(!whole.contains("\\u{1b}"), "an escape got through");
    });
}

#[test]
fn fuzzed_objects_with_extreme_numbers_can_be_assessed_and_described() {
    let extremes = [0, 1, 3, -1, i32::MAX.into(), u32::MAX.into(), i64::MAX];
    cases(60, |random| {
        let (mut model, now) = (
            Model::default(),
            Time::from_millis(random.i64(0..4_000_000_000_000)),
        );
        for _ in 0..80 {
            let resource = any_resource(random);
            let mut object = sample(resource, random);
            let numbers = [1, 2, extremes[random.usize(..extremes.len())]];
            vary(&mut object, &numbers, random);
            model.apply(watched(resource, &object), now);
        }
        model.settle(now);
        for (workload, rollout) in model.rollouts() {
            let words = [
                model::why(rollout, workload, &model, now),
                model::details(rollout, workload, &model, now).concat(),
            ];
            assert!(!words.concat().contains(char::is_control));
            rollout.mismatch(workload);
            assert!(rollout.floor <= rollout.budget);
        }
    });
}

/// Has `agree` compare our record of a varied object with k8s-openapi's reading.
fn against<Typed: DeserializeOwned + Serialize>(resource: Resource, agree: impl Fn(Typed, Object)) {
    let mut compared = 0;
    cases(200, |random| {
        let mut object = sample(resource, random);
        vary(&mut object, &[0, 1, 2, 7, 100], random);
        let Ok(typed) = serde_json::from_value::<Typed>(object.clone()) else {
            return;
        };
        match watched(resource, &object) {
            Event::Applied(_, ours) => {
                compared += 1;
                agree(typed, ours);
            }
            // A pod that has lost its controller.
            Event::Deleted(..) => assert_eq!(resource, Resource::Pods),
            other => panic!("{other:?}"),
        }
    });
    assert!(compared > 100);
}

fn count(number: Option<i32>) -> u32 {
    number.unwrap_or(0).unsigned_abs()
}

fn millis(time: Option<&k8s_openapi::apimachinery::pkg::apis::meta::v1::Time>) -> Option<Time> {
    time.map(|time| Time::from_millis(time.0.as_millisecond()))
}

fn workload_with(metadata: ObjectMeta, ours: Object) -> Workload {
    let (Object::Workload(workload) | Object::Standalone { workload, .. }) = ours else {
        panic!("{ours:?}")
    };
    assert_eq!(workload.uid, Uid::parse(&metadata.uid.unwrap()));
    assert_eq!(workload.name, metadata.name.unwrap_or_default());
    assert_eq!(workload.generation, metadata.generation.unwrap_or(0));
    assert_eq!(
        workload.created,
        millis(metadata.creation_timestamp.as_ref()).unwrap_or_default()
    );
    *workload
}

#[test]
fn fuzzed_pods_read_as_k8s_openapi_reads_them() {
    against(Resource::Pods, |pod: core::v1::Pod, ours| {
        let backend = match &ours {
            Object::Pod(ours, _) => &ours.backend,
            Object::OtherPod(ours) => &ours.backend,
            _ => panic!("{ours:?}"),
        };
        let labels = pod.metadata.labels.iter().flatten();
        assert!(
            backend
                .labels
                .iter()
                .map(|it| (&*it.0, &*it.1))
                .eq(labels.map(|it| (&**it.0, &**it.1)))
        );
        let Object::Pod(ours, _) = ours else { return };
        let (metadata, spec, status) = (
            pod.metadata,
            pod.spec.unwrap(),
            pod.status.unwrap_or_default(),
        );
        let ready = status
            .conditions
            .iter()
            .flatten()
            .find(|condition| condition.type_ == "Ready");
        let restarts = spec.containers.iter().filter_map(|container| {
            let mut statuses = status.container_statuses.iter().flatten();
            Some(
                statuses
                    .find(|status| status.name == container.name)?
                    .restart_count,
            )
        });
        assert_eq!(*ours.name, metadata.name.unwrap_or_default());
        assert_eq!(ours.restarts, count(restarts.max()));
        assert_eq!(usize::from(ours.containers), spec.containers.len());
        assert_eq!(*ours.node, spec.node_name.unwrap_or_default());
        assert_eq!(
            format!("{:?}", ours.phase),
            status.phase.unwrap_or("Pending".into())
        );
        assert_eq!(
            ours.ready,
            ready.is_some_and(|ready| ready.status == "True")
        );
        assert_eq!(
            ours.ready_changed,
            millis(ready.and_then(|ready| ready.last_transition_time.as_ref()))
        );
        assert_eq!(
            ours.deletion.as_ref().map(|deletion| deletion.deadline),
            millis(metadata.deletion_timestamp.as_ref())
        );
        let cost = metadata
            .annotations
            .unwrap_or_default()
            .remove(COST_ANNOTATION);
        assert_eq!(ours.cost_text().map(ToString::to_string), cost);
    });
}

#[test]
fn fuzzed_workloads_read_as_k8s_openapi_reads_them() {
    against(
        Kind::Deployment.resource(),
        |typed: apps::v1::Deployment, ours| {
            let ours = workload_with(typed.metadata, ours);
            let (spec, status) = (typed.spec.unwrap(), typed.status.unwrap_or_default());
            assert_eq!(ours.desired, count(spec.replicas.or(Some(1))));
            assert_eq!(ours.paused, spec.paused.unwrap_or(false));
            assert_eq!(
                ours.strategy_fields.min_ready_seconds,
                count(spec.min_ready_seconds)
            );
            assert_eq!(ours.status.updated, count(status.updated_replicas));
            assert_eq!(
                ours.status.observed_generation,
                status.observed_generation.unwrap_or(0)
            );
            let recreates = spec
                .strategy
                .and_then(|strategy| strategy.type_)
                .is_some_and(|kind| kind == "Recreate");
            assert_eq!(
                ours.strategy_fields.strategy == Strategy::Recreate,
                recreates
            );
            let pod = spec.template.spec.unwrap_or_default();
            assert_eq!(
                ours.template.grace.as_secs(),
                pod.termination_grace_period_seconds
                    .unwrap_or(30)
                    .unsigned_abs()
            );
            let images: Vec<String> = pod
                .containers
                .into_iter()
                .map(|container| container.image.unwrap_or_default())
                .collect();
            assert_eq!(ours.template.images, images.join(", "));
        },
    );
    against(
        Kind::StatefulSet.resource(),
        |typed: apps::v1::StatefulSet, ours| {
            let (ours, spec) = (workload_with(typed.metadata, ours), typed.spec.unwrap());
            let partition = spec
                .update_strategy
                .and_then(|strategy| strategy.rolling_update?.partition);
            assert_eq!(ours.desired, count(spec.replicas.or(Some(1))));
            assert_eq!(ours.ordinals().unwrap().partition, count(partition));
            assert_eq!(
                ours.status.current_revision,
                typed
                    .status
                    .and_then(|status| status.update_revision)
                    .unwrap_or_default()
            );
        },
    );
    against(
        Kind::DaemonSet.resource(),
        |typed: apps::v1::DaemonSet, ours| {
            let (ours, status) = (
                workload_with(typed.metadata, ours),
                typed.status.unwrap_or_default(),
            );
            assert_eq!(ours.desired, status.desired_number_scheduled.unsigned_abs());
            assert_eq!(ours.status.updated, count(status.updated_number_scheduled));
        },
    );
    against(Kind::Job.resource(), |typed: batch::v1::Job, ours| {
        let (ours, spec) = (workload_with(typed.metadata, ours), typed.spec.unwrap());
        let job = ours.job().unwrap();
        assert_eq!(job.parallelism, count(spec.parallelism.or(Some(1))));
        assert_eq!(job.completions, spec.completions.map(i32::unsigned_abs));
        assert_eq!(
            job.succeeded,
            count(typed.status.and_then(|status| status.succeeded))
        );
    });
}

#[test]
fn fuzzed_revisions_and_neighbours_read_as_k8s_openapi_reads_them() {
    against(
        Kind::ReplicaSet.resource(),
        |typed: apps::v1::ReplicaSet, ours| {
            let (Object::Revision(ours) | Object::Standalone { revision: ours, .. }) = ours else {
                panic!()
            };
            assert_eq!(
                ours.desired,
                count(typed.spec.unwrap().replicas.or(Some(1)))
            );
            assert_eq!(
                ours.available,
                count(typed.status.and_then(|status| status.available_replicas))
            );
        },
    );
    against(
        Resource::Autoscalers,
        |typed: autoscaling::v2::HorizontalPodAutoscaler, ours| {
            let (Object::Autoscaler(ours), spec) = (ours, typed.spec.unwrap()) else {
                panic!()
            };
            assert_eq!(
                [ours.min, ours.max],
                [spec.min_replicas.or(Some(1)), Some(spec.max_replicas)].map(count)
            );
            assert_eq!(ours.target_name, spec.scale_target_ref.name);
        },
    );
    against(
        Resource::DisruptionBudgets,
        |typed: policy::v1::PodDisruptionBudget, ours| {
            let Object::DisruptionBudget(ours) = ours else {
                panic!()
            };
            assert_eq!(
                json!(ours.disruptions_allowed),
                json!(typed.status.unwrap_or_default())
                    .get("disruptionsAllowed")
                    .cloned()
                    .unwrap_or(json!(0))
            );
            assert_eq!(
                ours.selector.is_some(),
                typed.spec.unwrap().selector.is_some()
            );
        },
    );
}

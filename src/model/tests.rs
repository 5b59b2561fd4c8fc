//! Properties of the whole model.

use fastrand::Rng;
use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::fixtures::{NOW, ago, model, pod, revision, rollout, uid, update, workload};
use super::kinds::kind::{Kind, Resource};
use super::objects::neighbours::ClusterEvent;
use super::objects::pod::{Class, Counts};
use super::objects::revision::Revision;
use super::objects::strategy::{Amount, Strategy};
use super::objects::workload::{Progress, ProgressReason, Workload};
use super::scale_down::victims::Prediction;
use super::status::assess;
use super::status::model::Model;
use super::status::rollout::State;
use super::status::timeline::TimelineEvent;
use super::store::event::{Event, Object};
use super::store::link::Link;

const CLASSES: [Class; 5] = [
    Class::Ready,
    Class::Starting,
    Class::Failing,
    Class::Terminating,
    Class::Finished,
];

/// A random history for each resource. Order holds within a resource only.
fn random_streams(random: &mut Rng) -> [VecDeque<Event>; 4] {
    let mut streams: [VecDeque<Event>; 4] = Default::default();
    for _ in 0..random.usize(1..120) {
        let owner = workload(
            ["web", "api"][random.usize(..2)],
            random.u32(..6),
            random.u64(1..4),
        );
        let set = revision(&owner, random.u64(1..4), random.u32(..4));
        let member = pod(
            &format!("{}-{}", set.name, random.u32(..5)),
            CLASSES[random.usize(..5)],
        );
        match random.u32(..20) {
            0 => streams[0].push_back(Event::Deleted(Resource::Of(Kind::Deployment), owner.uid)),
            1..4 => streams[0].push_back(owner.into()),
            4 => streams[1].push_back(Event::Deleted(Resource::Of(Kind::ReplicaSet), set.uid)),
            5..9 => streams[1].push_back(set.into()),
            9..12 => streams[2].push_back(Event::Deleted(Resource::Pods, member.uid)),
            12 if random.u8(..) < 40 => {
                streams[2].extend([
                    Event::ListStarted(Resource::Pods),
                    member.into(),
                    Event::ListFinished(Resource::Pods),
                ]);
            }
            13 => streams[3].push_back(Event::Applied(Resource::Events, refusal(&owner))),
            14 => streams[3].push_back(Event::Deleted(Resource::Events, refusal(&owner).uid())),
            _ => streams[2].push_back(member.into()),
        }
    }
    streams
}

fn refusal(workload: &Workload) -> Object {
    Object::ClusterEvent(Box::new(ClusterEvent {
        whole_message: None,
        version: 1,
        uid: workload.uid.child("refusal"),
        about: workload.uid,
        about_kind: "Deployment".into(),
        about_name: workload.name.clone(),
        warning: true,
        reason: "FailedCreate".into(),
        message: "exceeded quota".into(),
        count: 1,
        first_seen: NOW,
        last_seen: NOW,
    }))
}

fn interleaved(mut streams: [VecDeque<Event>; 4], random: &mut Rng) -> Model {
    let mut model = model([]);
    while streams.iter().any(|stream| !stream.is_empty()) {
        streams[random.usize(..4)]
            .pop_front()
            .into_iter()
            .for_each(|event| model.apply(event, NOW));
        if random.bool() {
            model.settle(NOW);
        }
    }
    model.settle(NOW);
    model
}

#[test]
fn any_order_of_events_across_kinds_gives_the_same_model() {
    for seed in 0..500 {
        let mut random = Rng::with_seed(seed);
        let streams = random_streams(&mut random);
        let (first, second) = (
            interleaved(streams.clone(), &mut random),
            interleaved(streams, &mut random),
        );
        assert_eq!(
            first.rollouts().collect::<Vec<_>>(),
            second.rollouts().collect::<Vec<_>>(),
            "seed {seed}"
        );
    }
}

#[test]
fn an_assessment_kept_through_time_equals_a_fresh_one() {
    let mut changed_with_time = 0;
    for seed in 0..300 {
        let mut random = Rng::with_seed(seed);
        let mut model = interleaved(random_streams(&mut random), &mut random);
        let causes = |model: &Model| {
            model
                .rollouts()
                .map(|(_, rollout)| rollout.causes.len())
                .sum::<usize>()
        };
        let at_first = causes(&model);
        for seconds in [5, 20, 40, 55, 0] {
            changed_with_time += usize::from(causes(&model) != at_first);
            let now = NOW + Duration::from_secs(seconds);
            model.settle(now);
            for (workload, kept) in model.rollouts() {
                assert_eq!(
                    *kept,
                    assess::assess(workload, &kept.services, &model, now),
                    "seed {seed} after {seconds} s"
                );
            }
        }
    }
    assert!(changed_with_time > 100, "{changed_with_time}");
}

#[test]
fn running_totals_equal_a_recount() {
    for seed in 0..500 {
        let mut random = Rng::with_seed(seed);
        let streams = random_streams(&mut random);
        let mut pods = BTreeMap::new();
        for event in streams[2].clone() {
            match event {
                Event::Applied(_, Object::Pod(pod, _)) => drop(pods.insert(pod.uid, pod)),
                Event::Deleted(_, uid) => drop(pods.remove(&uid)),
                Event::ListStarted(_) => pods.clear(),
                _ => {}
            }
        }
        let model = interleaved(streams, &mut random);
        for revision in model.rollouts().flat_map(|(_, rollout)| &rollout.revisions) {
            let mut recount = Counts::default();
            pods.values()
                .filter(|pod| pod.owner == revision.uid)
                .for_each(|pod| recount[pod.class()] += 1);
            assert_eq!(revision.pods, recount, "seed {seed}");
        }
        assert_eq!(model.pods.iter().count(), pods.len(), "seed {seed}");
    }
}

fn state(revisions: &[&[(Class, u32)]], edit: impl FnOnce(&mut Workload)) -> State {
    let mut events = rollout("web", 4, revisions);
    let Some(Event::Applied(_, Object::Workload(workload))) = events.last_mut() else {
        panic!()
    };
    edit(workload);
    model(events).rollout(uid("web")).unwrap().1.state
}

#[test]
fn the_eight_states() {
    use Class::*;
    let progress = |reason| {
        move |workload: &mut Workload| {
            workload.status.progress = Some(Progress {
                reason,
                updated: ago(5),
            })
        }
    };
    assert_eq!(
        state(&[&[(Ready, 4), (Finished, 1)]], |_| {}),
        State::Complete
    );
    assert_eq!(
        state(&[&[(Ready, 4)]], |workload| workload.generation = 2),
        State::Pending
    );
    assert_eq!(
        state(&[&[(Ready, 4)]], |workload| workload.paused = true),
        State::Paused
    );
    assert_eq!(
        state(&[&[(Terminating, 4)], &[(Ready, 4)]], |_| {}),
        State::Draining
    );
    assert_eq!(
        state(&[&[(Ready, 3)], &[(Starting, 2)]], |_| {}),
        State::Progressing
    );
    assert_eq!(
        state(&[&[(Failing, 3)], &[(Starting, 2)]], |_| {}),
        State::Progressing
    );
    assert_eq!(
        state(&[&[(Ready, 3)], &[(Failing, 2)]], |_| {}),
        State::Stalled
    );
    assert_eq!(
        state(
            &[&[(Ready, 3)], &[(Failing, 2)]],
            progress(ProgressReason::DeadlineExceeded)
        ),
        State::Failed
    );
    assert_eq!(
        state(
            &[&[(Ready, 3), (Failing, 1)]],
            progress(ProgressReason::Finished)
        ),
        State::Degraded
    );
}

#[test]
fn a_deadline_passed_before_the_template_changed_is_not_this_rollouts() {
    let edited = |seconds| {
        state(
            &[&[(Class::Ready, 3)], &[(Class::Starting, 2)]],
            |workload| {
                workload.status.progress = Some(Progress {
                    reason: ProgressReason::DeadlineExceeded,
                    updated: ago(900),
                });
                workload.template_written = Some(ago(seconds));
            },
        )
    };
    assert_eq!(
        [edited(10), edited(700), edited(2_000)],
        [State::Progressing, State::Failed, State::Failed]
    );
}

#[test]
fn history_stays_bounded_and_keeps_its_peak_and_its_gap() {
    let mut model = model(rollout("web", 4, &[&[(Class::Ready, 4)]]));
    for second in 1..800 {
        let extra = (10..if second == 300 { 40 } else { 10 + second % 3 })
            .map(|index| pod(&format!("web-r1-{index}"), Class::Terminating).into());
        let gone =
            (10..40).map(|index| Event::Deleted(Resource::Pods, uid(&format!("web-r1-{index}"))));
        let link = if second == 500 {
            Link::Down {
                since: Some(NOW + Duration::from_secs(500)),
                why: "".into(),
                needs_login: false,
            }
        } else {
            Link::Live
        };
        let scaled = workload("web", 4 + second as u32 % 2, 1).into();
        update(
            &mut model,
            gone.chain(extra)
                .chain([Event::Link(Resource::Pods, link), scaled]),
            NOW + Duration::from_secs(second),
        );
    }
    let history = model.timeline(uid("web")).unwrap();
    assert!(history.samples().len() <= 96 && history.entries().len() <= 41);
    assert_eq!(
        history
            .samples()
            .iter()
            .filter_map(|(_, sample)| Some(sample.as_ref()?.pods.footprint()))
            .max(),
        Some(34)
    );
    assert!(history.samples().iter().any(|(_, sample)| sample.is_none()));
}

#[test]
fn an_undo_starts_one_revision_under_its_new_number() {
    let mut model = model(rollout(
        "web",
        4,
        &[&[(Class::Ready, 4)], &[(Class::Failing, 1)]],
    ));
    let undone = workload("web", 4, 1);
    let renumbered = Revision {
        number: Some(3),
        ..revision(&undone, 1, 4)
    };
    update(&mut model, [undone.into()], NOW);
    update(&mut model, [renumbered.into()], NOW);
    let timeline = model.timeline(uid("web")).unwrap().entries();
    let started = timeline.iter().filter_map(|(_, event)| match event {
        TimelineEvent::RevisionStarted { number, .. } => Some(*number),
        _ => None,
    });
    assert_eq!(started.collect::<Vec<_>>(), [3]);
}

#[test]
fn a_scale_mid_rollout_is_shared_in_proportion() {
    let strategy = Strategy::RollingUpdate {
        max_surge: Amount::Pods(10),
        max_unavailable: Amount::Pods(0),
    };
    let mut web = Workload {
        paused: true,
        ..workload("web", 100, 3)
    };
    web.strategy_fields.strategy = strategy;
    let model = model(
        [(1, 60), (2, 30), (3, 20)]
            .map(|(version, size)| revision(&web, version, size).into())
            .into_iter()
            .chain([web.into()]),
    );
    let (web, rollout) = model.rollout(uid("web")).unwrap();
    let shares: Vec<u32> = Prediction::of(web, rollout, &model, 120, NOW)
        .resizes
        .iter()
        .map(|resize| resize.shared)
        .collect();
    assert_eq!(shares, [24, 35, 71]);
}

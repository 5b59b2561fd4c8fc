//! The switch, the pacer's rule and the time left, on hand-made models.

use std::time::Duration;

use super::fields::{NativeSupport, PolicyFields, PolicyRequest};
use super::pacer_rule::{WaitReason, choose};
use super::pacer_step::PacerStep;
use super::plan::SetPolicy;
use crate::model::fixtures::{NOW, ago, model, pod, rollout, uid, update, workload};
use crate::model::{
    Amount, Class, Event, Model, NativePolicy, Object, PacerPause, Pod, Resource, Strategy,
    TimeLeft, Workload,
};
use crate::plan::change::Change;
use crate::plan::kubectl::Kubectl;
use crate::plan::refusal::Refusal;
use crate::plan::subject::{Author, Subject, World};

fn about<T>(model: &Model, look: impl FnOnce(Subject) -> T) -> T {
    let world = World {
        server_version: None,
        model,
        kubectl: &Kubectl::default(),
        author: &Author::default(),
        now: NOW,
    };
    look(world.subject(uid("web")).unwrap())
}

fn switch(web: &Workload, policy: NativePolicy) -> Result<Workload, Refusal> {
    let request = PolicyRequest {
        policy: Some(policy),
        ..Default::default()
    };
    about(&model([web.clone().into()]), |subject| {
        let to = PolicyFields::of(web).switched(request, subject, &NativeSupport::UnknownField)?;
        Ok(to.applied_to(web))
    })
}

#[test]
fn the_narrow_step_fits_today_is_safe_at_every_count_and_switches_back() {
    crate::fuzz::cases(2_000, |random| {
        let mut amount = || match random.bool() {
            true => Amount::Pods(random.u32(..8)),
            false => Amount::Percent(random.u32(..=100)),
        };
        let (max_surge, max_unavailable) = (amount(), amount());
        if max_surge.is_zero() && max_unavailable.is_zero() {
            return;
        }
        let mut web = workload("web", random.u32(..100), 1);
        let original = Strategy::RollingUpdate {
            max_surge,
            max_unavailable,
        };
        web.strategy_fields.strategy = original;
        let switched = switch(&web, NativePolicy::TerminationComplete).unwrap();
        let narrow = switched.strategy_fields.strategy;
        let story = format!("{original:?} at {} gives {narrow:?}", web.desired);

        let (allowed, step) = (original.step(web.desired), narrow.step(web.desired));
        let over = u32::from(allowed.surge <= 1);
        assert!(
            2 * step.surge + step.unavailable <= allowed.surge + over,
            "{story}"
        );
        for replicas in (1..40).chain([100, 1_000]) {
            let (allowed, step) = (original.step(replicas), narrow.step(replicas));
            assert!(
                step.unavailable <= allowed.unavailable,
                "{story}, at {replicas}"
            );
            assert!(
                step.surge <= allowed.surge && step.width() > 0,
                "{story}, at {replicas}"
            );
        }
        let (surge, unavailable) = narrow.limits();
        assert!(!surge.is_zero() || !unavailable.is_zero(), "{story}");
        assert_eq!(switched.strategy_fields.min_ready_seconds, 0);
        assert_eq!(
            switch(&switched, NativePolicy::TerminationComplete).unwrap(),
            switched
        );
        assert_eq!(
            switch(&switched, NativePolicy::TerminationStarted).unwrap(),
            web
        );
    });
}

#[test]
fn labels_from_a_newer_release_are_not_overwritten() {
    let mut web = workload("web", 4, 1);
    web.saved_strategy.original = Some("v3_something".into());
    let refusal = switch(&web, NativePolicy::TerminationComplete).unwrap_err();
    assert!(refusal.to_string().contains("newer release"));
}

/// Twenty replicas at 25% and 25%, with so many old pods ready and terminating, and new ones ready.
fn rolling(old: u32, terminating: u32, new: u32, edit: impl Fn(&mut Workload)) -> Model {
    let old = [(Class::Ready, old), (Class::Terminating, terminating)];
    let mut events = rollout("web", 20, &[&old, &[(Class::Ready, new)]]);
    if let Some(Event::Applied(_, Object::Workload(web))) = events.last_mut() {
        edit(web);
    }
    model(events)
}

fn emulate(web: &mut Workload) {
    *web = switch(web, NativePolicy::TerminationComplete).unwrap();
}

#[test]
fn it_pauses_only_at_full_size_and_resumes_once_the_step_fits() {
    use PacerStep::{Pause, Renew, Resume};
    // Old, terminating, new, seconds since the pause was renewed, and the step.
    let cases = [
        (17, 3, 4, None, Some(Pause)),
        (17, 0, 4, None, None),
        (13, 4, 4, None, None),
        (15, 5, 10, None, None),
        (1, 4, 20, None, None),
        (2, 3, 19, None, None),
        (17, 1, 4, Some(0), None),
        (17, 1, 4, Some(5), Some(Renew)),
        (17, 1, 4, Some(500), Some(Renew)),
        (17, 0, 4, Some(0), Some(Resume)),
        (2, 3, 19, Some(0), Some(Resume)),
    ];
    for case @ (old, terminating, new, renewed, step) in cases {
        let model = rolling(old, terminating, new, |web| {
            emulate(web);
            web.pacer_pause = renewed.map(|seconds| PacerPause {
                since: ago(600),
                seen: ago(seconds),
                seen_generation: web.generation,
            });
        });
        let steps = about(&model, |subject| choose(subject, None).steps);
        assert_eq!(steps, Vec::from_iter(step), "{case:?}");
    }
}

/// Paused with room for one pod of a step of four. The first three new pods took a minute to start.
/// Each of the other four has an age in seconds, and has just turned ready or is still starting.
fn paused_in_a_step(step: [(u64, Class); 4]) -> Model {
    let mut model = rolling(14, 3, 7, |web| {
        emulate(web);
        web.pacer_pause = Some(PacerPause {
            since: ago(600),
            seen: NOW,
            seen_generation: web.generation,
        });
    });
    let earlier = [(200, Some(140)); 3];
    let step = step.map(|(age, class)| (age, (class == Class::Ready).then_some(0)));
    for (index, (age, ready_for)) in earlier.into_iter().chain(step).enumerate() {
        let name = format!("web-r2-{index}");
        let as_of = |class, time| Pod {
            created: ago(age),
            ready_changed: Some(time),
            ..pod(&name, class)
        };
        let deleted = Event::Deleted(Resource::Pods, uid(&name));
        let created = as_of(Class::Starting, ago(age)).into();
        update(&mut model, [deleted, created], ago(age));
        if let Some(time) = ready_for.map(ago) {
            update(&mut model, [as_of(Class::Ready, time).into()], time);
        }
    }
    update(&mut model, [], NOW);
    model
}

#[test]
fn it_resumes_for_the_rest_of_a_step_only_beside_pods_too_young_to_turn_ready() {
    use Class::{Ready, Starting};
    let resumes = |step| {
        let steps = about(&paused_in_a_step(step), |it| choose(it, None).steps);
        steps.contains(&PacerStep::Resume)
    };
    let beside_three = |first, age| [first, (age, Starting), (age, Starting), (age, Starting)];
    let cases = [
        // The last pod of the step before.
        (beside_three((59, Starting), 1), true),
        (beside_three((1, Starting), 1), false),
        // This step is much quicker, as with an image that the nodes now have.
        (beside_three((3, Ready), 3), false),
        // The pods of one step come of age a moment apart.
        (beside_three((16, Starting), 14), false),
    ];
    assert_eq!(cases.map(|(step, _)| (step, resumes(step))), cases);
}

#[test]
fn a_switch_that_was_worked_out_at_rest_is_refused_in_a_wide_step() {
    let at_rest = workload("web", 20, 2);
    let switched = switch(&at_rest, NativePolicy::TerminationComplete).unwrap();
    let change = SetPolicy {
        from: PolicyFields::of(&at_rest),
        to: PolicyFields::of(&switched),
        support: NativeSupport::UnknownField,
        pacer: None,
    };
    let wide = model(rollout(
        "web",
        20,
        &[&[(Class::Ready, 15)], &[(Class::Failing, 10)]],
    ));
    let refusal = about(&wide, |subject| change.plan(subject)).unwrap_err();
    assert!(refusal.to_string().contains("could cost serving pods"));
}

#[test]
fn the_surge_is_not_narrowed_just_before_the_controller_fills_it() {
    // Scaled from 4 to 20, and its ReplicaSets have yet to follow.
    let scaled = model(rollout(
        "web",
        20,
        &[&[(Class::Ready, 4)], &[(Class::Failing, 1)]],
    ));
    let to = about(&scaled, |subject| PolicyFields::emulating(subject, None)).unwrap();
    assert_eq!(to.strategy_fields.strategy.limits().0, Amount::Percent(25));
}

#[test]
fn a_pause_for_a_wide_step_needs_a_pod_to_wait_for() {
    let mut events = rollout("web", 20, &[&[(Class::Ready, 20)], &[]]);
    let wide = about(&model(events.clone()), |subject| {
        PolicyFields::emulating(subject, None)
    })
    .unwrap();
    assert!(wide.step_to_reach(20).is_some());
    if let Some(Event::Applied(_, Object::Workload(web))) = events.last_mut() {
        **web = wide.applied_to(web);
    }
    assert_eq!(
        about(&model(events), |subject| choose(subject, None).steps),
        []
    );
}

#[test]
fn it_does_not_hold_back_the_fix_for_an_outage() {
    let old = [(Class::Failing, 17), (Class::Terminating, 4)];
    let mut events = rollout("web", 20, &[&old, &[(Class::Starting, 4)]]);
    if let Some(Event::Applied(_, Object::Workload(web))) = events.last_mut() {
        emulate(web);
    }
    let choice = about(&model(events), |subject| choose(subject, None));
    assert_eq!(
        (choice.steps, choice.waits_for),
        (vec![], WaitReason::UnderTheFloor)
    );
}

#[test]
fn the_time_left_counts_the_pods_still_to_stop() {
    let time_left = |model: &Model, is_paced| {
        about(model, |it| {
            TimeLeft::of(it.rollout, it.workload, model, is_paced, NOW).unwrap()
        })
    };
    // A pod starts in 13 s and has 30 s to stop. Those that are terminating are due in 42 s.
    let stock = time_left(&rolling(5, 5, 10, |_| {}), false);
    assert!(stock.is_at_most);
    assert!(stock.duration >= Duration::from_secs(42), "{stock:?}");
    // Four more steps, each of which waits for the pods of the one before.
    let paced = time_left(&rolling(17, 3, 4, emulate), true);
    assert!(
        paced.duration >= Duration::from_secs(42 + 4 * 30),
        "{paced:?}"
    );
    assert!(
        paced.duration <= Duration::from_secs(42 + 5 * 30),
        "{paced:?}"
    );
}

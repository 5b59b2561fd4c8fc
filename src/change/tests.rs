//! Plans and operations on hand-made models. What the real controller then does is tested in tests/cluster.

use std::time::Duration;

use super::*;
use crate::model::fixtures::*;
use crate::model::{Amount, Class, Event, Link, Model, NativePolicy, Resource, Strategy, Workload};

fn planned(model: &Model, action: Action) -> Result<Plan, Refusal> {
    plan(&Intent { workload: uid("web"), action }, model, NOW)
}

fn four_ready() -> Model {
    model(rollout("web", 4, &[&[(Class::Ready, 4)]]))
}

#[test]
fn the_recipe_fits_the_budget_wherever_there_is_room_and_always_switches_back() {
    for seed in 0..3_000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut amount =
            || if random.bool() { Amount::Pods(random.u32(..8)) } else { Amount::Percent(random.u32(..=100)) };
        let (max_surge, max_unavailable) = (amount(), amount());
        let mut web = workload("web", random.u32(1..60), 1);
        web.pacing.strategy = Strategy::RollingUpdate { max_surge, max_unavailable };
        if max_surge.is_zero() && max_unavailable.is_zero() {
            continue;
        }
        let switch = |web: &Workload, policy| {
            let (model, request) =
                (model([web.clone().into()]), PolicyRequest { policy: Some(policy), ..Default::default() });
            let switched = PaceFields::of(web).switched(
                request,
                model.rollout(web.uid).unwrap().1,
                web.desired,
                &NativeSupport::UnknownField,
            );
            switched.unwrap().applied_to(web)
        };
        let armed = switch(&web, NativePolicy::TerminationComplete);
        let (allowed, step) = (web.pacing.strategy.step(web.desired), armed.pacing.strategy.step(web.desired));
        let no_room = allowed.surge == 0 || (allowed.surge, allowed.unavailable) == (1, 0);
        assert!(
            step.unavailable <= allowed.unavailable
                && 2 * step.surge + step.unavailable <= allowed.surge + u32::from(no_room),
            "seed {seed}"
        );
        assert_eq!(switch(&armed, NativePolicy::TerminationComplete), armed, "seed {seed}");
        assert_eq!(switch(&armed, NativePolicy::TerminationStarted), web, "seed {seed}");
    }
}

#[test]
fn labels_from_a_newer_release_are_not_overwritten() {
    let mut web = workload("web", 4, 1);
    web.saved_pacing.original = Some("v2_something".into());
    let refusal = PaceFields::of(&web).switched(
        PolicyRequest::default(),
        four_ready().rollout(web.uid).unwrap().1,
        4,
        &NativeSupport::UnknownField,
    );
    assert!(refusal.unwrap_err().0.contains("newer release"));
}

#[test]
fn nothing_is_planned_on_a_stale_view() {
    let mut model = four_ready();
    update(
        &mut model,
        [Event::Link(Resource::Pods, Link::Down { since: Some(NOW), why: "".into(), needs_login: false })],
        NOW,
    );
    assert!(planned(&model, Action::Pause(true)).unwrap_err().0.contains("not live"));
}

#[test]
fn a_write_is_pending_until_the_watch_shows_it() {
    let mut model = four_ready();
    let mut operation =
        Operation::start(planned(&model, Action::Scale { from: 4, to: 5, at_once: false }).unwrap(), NOW);
    assert!(operation.advance(&model, NOW).is_some() && operation.advance(&model, NOW).is_none());
    operation.answer(Outcome::Stored { version: 9 }, &model, NOW);
    assert_eq!((operation.advance(&model, NOW), operation.ending()), (None, None));
    update(&mut model, [Workload { version: 9, ..workload("web", 5, 1) }.into()], NOW);
    assert_eq!(
        (operation.advance(&model, NOW), operation.ending(), operation.drift(&model)),
        (None, Some(Ending::Done), None)
    );
    update(&mut model, [Workload { version: 10, ..workload("web", 4, 1) }.into()], NOW);
    assert_eq!(operation.drift(&model).unwrap(), "reverted by someone else: replicas is now 4");
}

#[test]
fn a_scale_down_is_not_sent_once_its_victims_have_changed() {
    let mut model = four_ready();
    let plan = planned(&model, Action::Scale { from: 4, to: 3, at_once: false }).unwrap();
    update(&mut model, [pod("web-r1-1", Class::Starting).into()], NOW);
    let mut operation = Operation::start(plan, NOW);
    assert_eq!((operation.advance(&model, NOW), operation.ending()), (None, Some(Ending::Failed)));
    assert!(operation.result().ends_with("it would now take web-r1-1"));
}

#[test]
fn a_removal_never_scales_down_without_proof_that_the_controller_saw_the_eviction() {
    let mut model = four_ready();
    let mut operation =
        Operation::start(planned(&model, Action::Remove { from: 4, pods: vec![uid("web-r1-2")] }).unwrap(), NOW);
    assert!(matches!(operation.advance(&model, NOW), Some(Write::Evict(_))));
    operation.answer(Outcome::Stored { version: 2 }, &model, NOW);
    update(&mut model, [pod("web-r1-2", Class::Terminating).into()], NOW);
    assert_eq!((operation.advance(&model, NOW + Duration::from_secs(29)), operation.ending()), (None, None));
    assert_eq!(
        (operation.advance(&model, NOW + Duration::from_secs(31)), operation.ending()),
        (None, Some(Ending::Failed))
    );
}

#[test]
fn a_cost_in_a_replica_set_that_will_not_shrink_is_warned_of() {
    let model = model(rollout("web", 8, &[&[(Class::Ready, 6)], &[(Class::Starting, 4)]]));
    let warned = ["web-r1-0", "web-r2-0"].map(|name| {
        let plan = planned(&model, Action::Cost(vec![CostEdit::new(model.pod(uid(name)).unwrap(), Some(-1))])).unwrap();
        plan.warnings.iter().any(|warning| warning.message.contains("will not shrink"))
    });
    assert_eq!(warned, [false, true]);
}

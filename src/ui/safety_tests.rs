//! Random keys among random cluster events, judged only by what was on screen.

use fastrand::Rng;
use std::mem::discriminant;
use std::time::Duration;

use super::input;
use super::message::{Effect, Message};
use super::screen::tests::render;
use super::tests::{burst, events, shop};
use crate::model::fixtures::{NOW, pod, rollout, uid, workload};
use crate::model::{Class, Event, Kind, Link, Resource};
use crate::plan::write::Write;
use crate::runner::{RequestError, WriteRequest};
use crate::session::Update;

const NAMES: [&str; 3] = ["checkout", "search", "cart"];

fn random_events(random: &mut Rng) -> Vec<Event> {
    let name = NAMES[random.usize(..3)];
    let pod_name = format!("{name}-r1-{}", random.u32(..6));
    let down = Link::Down {
        since: Some(NOW),
        why: "cut".into(),
        needs_login: false,
    };
    match random.u32(..12) {
        0 | 1 => vec![Event::Deleted(Resource::Of(Kind::Deployment), uid(name))],
        2..5 => rollout(name, 6, &[&[(Class::Ready, 6)]]),
        5 => vec![workload(name, random.u32(..9), 1).into()],
        6 => vec![Event::Deleted(Resource::Pods, uid(&pod_name))],
        7 => vec![pod(&pod_name, Class::Failing).into()],
        8 => vec![Event::Link(Resource::Pods, down)],
        _ => vec![Event::Link(Resource::Pods, Link::Live)],
    }
}

fn random_burst(random: &mut Rng) -> String {
    let keys = [
        "\n", "\n", "\n", "\n", "\x1b", "\x1b", "j", "/", " ", "s", "+", "-", "r", "Z", "C", "X",
        "U", "R", "F", "n", "f", "0", "3", "cart",
    ];
    (0..[1, 1, 1, 3][random.usize(..4)])
        .map(|_| keys[random.usize(..keys.len())])
        .collect()
}

/// The text inside the dialog's frame, as one line.
fn dialog_text(screen: &str) -> String {
    let rows = screen
        .lines()
        .skip_while(|row| !row.contains('╭'))
        .take_while(|row| !row.contains('╰'));
    let inside = rows.filter_map(|row| row.rsplit('│').nth(1));
    inside
        .flat_map(str::split_whitespace)
        .map(|word| format!("{word} "))
        .collect()
}

fn shows(dialog: &str, workload: &str, write: &Write) -> bool {
    let object = format!("{} ", write.object().name);
    let names_both =
        dialog.contains(&format!("deployment/{workload} ")) && dialog.contains(&object);
    // The notice to other operators is part of the eviction.
    if let [only] = write.fields()
        && only.key() == crate::model::EVICTING_ANNOTATION
    {
        return names_both && dialog.contains(&format!("evict pod/{object}"));
    }
    names_both
        && write
            .fields()
            .iter()
            .all(|field| dialog.contains(&format!("{field} ")))
}

#[test]
fn every_write_sent_was_shown_for_that_object_and_then_confirmed() {
    let mut writes = 0;
    for seed in 0..120 {
        let (mut app, mut random, mut now) = (shop(), Rng::with_seed(seed), NOW);
        let (width, height) = [(80, 20), (80, 20), (60, 9), (20, 3)][random.usize(..4)];
        // Since the dialog opened, and as of each Enter that started something.
        let (mut shown, mut confirmed) = (String::new(), Vec::new());
        for _ in 0..80 {
            now = now + Duration::from_millis(random.u64(..700));
            let (mode, mut keys) = (discriminant(&app.keyboard), random_burst(&mut random));
            if random.u32(..4) == 0 {
                input::update(&mut app, events(random_events(&mut random)), now);

                keys.clear();
            }
            let operations = app.session.runner.entries().len();
            input::update(&mut app, burst(&keys), now);
            if app.session.runner.entries().len() > operations {
                assert!(keys.contains('\n'), "seed {seed}");
                confirmed.push(shown.clone());
            }
            for effect in app.settle(now) {
                let Effect::Dispatch(requests) = effect else {
                    continue;
                };
                for (id, WriteRequest::Read(write) | WriteRequest::Send(write, _)) in requests {
                    let workload = write.object().name.split('-').next().unwrap();
                    let was_shown = confirmed
                        .iter()
                        .any(|dialog| shows(dialog, workload, &write));
                    assert!(was_shown, "seed {seed}: {write} after {confirmed:?}");
                    writes += 1;
                    let refusal = RequestError::Refused {
                        code: 403,
                        why: "no".into(),
                    };
                    input::update(
                        &mut app,
                        Message::Cluster(Update::Answer(id, Err(refusal))),
                        now,
                    );
                }
            }
            assert!(
                !keys.is_empty() || discriminant(&app.keyboard) == mode,
                "seed {seed}"
            );
            if app.dialog().is_none() {
                shown.clear();
            }
            if random.u32(..5) > 0 {
                shown += &dialog_text(&render(&app, width, height));
            }
        }
    }
    assert!(writes > 50, "only {writes} writes, which proves little");
}

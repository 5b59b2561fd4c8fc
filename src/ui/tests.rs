//! The dashboard's state under keys and events.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::app::App;
use super::dialog::Shown;
use super::input;
use super::keymap::{Group, KEYMAP};
use super::message::{Effect, Message};
use super::panels::{Panel, PanelKind};
use crate::actions::policy::fields::NativeSupport;
use crate::actions::shared::form::{Fetch, Fetched};
use crate::model::fixtures::{NOW, live, pod, rollout, uid};
use crate::model::{Class, Event, Scope};
use crate::plan::kubectl::Kubectl;
use crate::plan::subject::Subject;
use crate::session::{Session, SessionInfo, Update};

pub fn empty_shop() -> App {
    let info = SessionInfo {
        context: "prod-eu".into(),
        server_version: Some("v1.34.3".into()),
        kubectl: Kubectl {
            flags: vec!["--context=prod-eu".into()],
            ..Kubectl::default()
        },
        ..SessionInfo::default()
    };
    App::new(Session::new(
        info,
        Scope {
            namespace: Some("shop".into()),
            ..Scope::default()
        },
        NOW,
    ))
}

pub fn shop() -> App {
    use Class::*;
    let mut app = empty_shop();
    let listed = [
        live(),
        rollout(
            "checkout",
            8,
            &[
                &[(Ready, 6), (Terminating, 2)],
                &[(Starting, 2), (Failing, 2)],
            ],
        ),
        rollout("search", 12, &[&[(Terminating, 9)], &[(Ready, 12)]]),
        rollout("cart", 6, &[&[(Ready, 6)]]),
    ];
    tell(&mut app, events(listed.concat()));
    app
}

/// As the loop does: update, settle, draw.
pub fn tell(app: &mut App, message: Message) -> Vec<Effect> {
    input::update(app, message, NOW);
    let effects = app.settle(NOW);
    if let Some(dialog) = app.dialog() {
        dialog.shown.set(Shown::Whole);
    }
    if effects
        .iter()
        .any(|effect| matches!(effect, Effect::Fetch(Fetch::NativeSupport(_))))
    {
        tell(
            app,
            Message::Fetched(Fetched::NativeSupport(NativeSupport::UnknownField)),
        );
    }
    effects
}

pub fn events(events: Vec<Event>) -> Message {
    Message::Cluster(Update::Events(events))
}

pub fn burst(keys: &str) -> Message {
    let code = |key| match key {
        '\n' => KeyCode::Enter.into(),
        '\t' => KeyCode::Tab.into(),
        '\x1b' => KeyCode::Esc.into(),
        '\x04' => KeyEvent::new(KeyCode::Char('d'), KeyModifiers::CONTROL),
        key => KeyCode::Char(key).into(),
    };
    Message::Keys(keys.chars().map(code).collect())
}

pub fn press(app: &mut App, keys: &str) -> Vec<Effect> {
    keys.chars()
        .flat_map(|key| tell(app, burst(&key.to_string())))
        .collect()
}

pub fn random_keys(seed: u64, count: usize) -> String {
    let (mut random, keys) = (
        fastrand::Rng::with_seed(seed),
        b"\n\n\n\x1b\x1b\x1b\t\x04jkgG /oONxethlpmcs+-CXHPurZUWKFRIMAvwn?0159%",
    );
    (0..count)
        .map(|_| char::from(keys[random.usize(..keys.len())]))
        .collect()
}

#[test]
fn the_selection_follows_its_workload_as_rows_move() {
    let mut app = shop();
    press(&mut app, "G");
    let failing: Event = pod("cart-r1-0", Class::Failing).into();
    tell(&mut app, events(vec![failing]));
    assert_eq!(app.workloads.rows, ["checkout", "cart", "search"].map(uid));
    assert_eq!(app.selected().unwrap().workload.name, "cart");
}

#[test]
fn lost_capacity_ranks_above_a_stalled_rollout_that_still_serves() {
    use Class::*;
    let mut app = shop();
    let more = [
        rollout("api", 3, &[&[(Ready, 3)], &[(Failing, 1)]]),
        rollout("mail", 1, &[&[(Failing, 1)]]),
    ];
    tell(&mut app, events(more.concat()));
    assert_eq!(
        app.workloads.rows[..3],
        ["mail", "checkout", "api"].map(uid)
    );
}

#[test]
fn pods_of_bad_releases_that_share_a_node_do_not_make_it_a_bad_one() {
    use Class::*;
    let mut app = shop();
    let releases = ["api", "mail"].map(|name| rollout(name, 3, &[&[(Ready, 3)], &[(Failing, 1)]]));
    tell(&mut app, events(releases.concat()));
    assert_eq!(app.session.model.bad_nodes(), []);
    let on_node_1 = ["cart-r1-1", "search-r2-4"].map(|name| pod(name, Failing).into());
    tell(&mut app, events(on_node_1.into()));
    assert_eq!(app.session.model.bad_nodes()[0].name, "node-1");
}

#[test]
fn no_run_of_keys_writes_in_a_read_only_run_or_without_enter() {
    let writes = |app: &mut App, keys: &str| {
        press(app, keys)
            .iter()
            .filter(|effect| matches!(effect, Effect::Dispatch(_)))
            .count()
    };
    let mut written = 0;
    for seed in 0..160 {
        let (keys, mut read_only) = (random_keys(seed, 60), shop());
        read_only.session.info.read_only = Some("this run is read-only".into());
        assert_eq!(
            (
                writes(&mut read_only, &keys),
                writes(&mut shop(), &keys.replace('\n', ""))
            ),
            (0, 0),
            "{keys:?}"
        );
        written += writes(&mut shop(), &keys);
    }
    assert!(
        written > 20,
        "the keys must be able to write, or this proves nothing"
    );
}

#[test]
fn no_key_means_two_things_in_one_place() {
    let mut seen = std::collections::HashSet::new();
    for binding in KEYMAP {
        let place = [Group::Logs, Group::Replay].map(|group| binding.group == group);
        assert!(
            binding.keys.iter().all(|key| seen.insert((key, place))),
            "{:?}",
            binding.keys
        );
    }
}

#[test]
fn the_log_buffer_is_bounded_and_a_scrolled_view_stays_on_its_line() {
    let mut app = shop();
    press(&mut app, "l");
    let lines = |range: std::ops::Range<u32>| {
        Message::Fetched(Fetched::LogLines(
            range.map(|line| line.to_string().into()).collect(),
        ))
    };
    tell(&mut app, lines(0..25_000));
    press(&mut app, "/24990\n");
    tell(&mut app, lines(25_000..25_100));
    let Some(Panel {
        kind: PanelKind::Logs(logs),
        ..
    }) = &app.panel
    else {
        panic!()
    };
    assert_eq!(
        (
            logs.lines.len(),
            logs.dropped,
            logs.lines[logs.lines.len() - 1 - logs.below].as_str()
        ),
        (10_000, 15_100, "24990")
    );
}

#[test]
fn the_reference_has_every_key_and_no_other() {
    let tables = Group::ALL.map(|group| {
        let bindings = KEYMAP.iter().filter(|binding| binding.group == group);
        let rows = bindings
            .map(|binding| format!("| `{}` | {} |\n", binding.keys.join("` `"), binding.help));
        format!(
            "| {} | |\n|---|---|\n{}\n",
            group.title(),
            rows.collect::<String>()
        )
    });
    let expected = format!("## Keys\n\n{}In a dialog", tables.concat());
    assert!(
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md")).contains(&expected),
        "docs/reference.md must have:\n{expected}"
    );
}

#[test]
fn a_write_key_is_refused_just_after_its_workload_has_left_the_list() {
    let mut app = shop();
    let Subject { workload, .. } = app.selected().unwrap();
    let deleted = Event::Deleted(workload.kind.resource(), workload.uid);
    tell(&mut app, events(vec![deleted]));
    assert!(press(&mut app, "r\n").is_empty() && app.dialog().is_none());
    press(&mut app, "\x1bjr");
    assert_eq!(app.dialog().unwrap().reference, "deployment/cart");
}

#[test]
fn a_paste_that_comes_in_pieces_cannot_apply() {
    let mut app = shop();
    let pieces = ["ab1ab1ab1ab1"; 6].into_iter().chain(["r", "\n", "\n"]);
    let effects: Vec<Effect> = pieces
        .flat_map(|piece| tell(&mut app, burst(piece)))
        .collect();
    assert!(
        !effects
            .iter()
            .any(|effect| matches!(effect, Effect::Dispatch(_)))
    );
    assert!(app.notice.unwrap().text.contains("looked like pasted text"));
}

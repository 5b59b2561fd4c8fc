//! What must hold of the screen at any size.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use std::time::Duration;

use super::draw;
use crate::model::fixtures::{NOW, ago, pod, rollout};
use crate::model::{Class, Event, Kind, Link, Resource};
use crate::ui::app::App;
use crate::ui::dialog::Shown;
use crate::ui::input;
use crate::ui::tests::{burst, events, press, random_keys, shop, tell};
use crate::ui::theme::{BAD, CAUTION, Palette, Theme};

fn drawn(app: &App, width: u16, height: u16) -> Buffer {
    let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
    draw(
        app,
        Theme {
            palette: Palette::Full,
            ascii: false,
        },
        &mut buffer,
    );
    buffer
}

pub fn render(app: &App, width: u16, height: u16) -> String {
    let buffer = drawn(app, width, height);
    let rows = buffer
        .content
        .chunks(usize::from(width).max(1))
        .map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>());
    rows.map(|row| row.trim_end().to_owned() + "\n").collect()
}

#[test]
fn stale_data_is_labelled() {
    let mut app = shop();
    let link = Link::Down {
        since: Some(ago(12)),
        why: "the connection went silent".into(),
        needs_login: false,
    };
    tell(&mut app, events(vec![Event::Link(Resource::Pods, link)]));
    insta::assert_snapshot!(render(&app, 80, 8));
}

#[test]
fn the_header_is_live_only_once_every_watch_has_answered() {
    let optional = [
        Resource::Autoscalers,
        Resource::DisruptionBudgets,
        Resource::Quotas,
        Resource::Events,
    ];
    for resource in optional {
        let mut app = shop();
        let links = [
            (Link::Loading, "○ loading"),
            (Link::Live, "● live"),
            (Link::Forbidden("".into()), "● live"),
        ];
        for (link, header) in links {
            tell(&mut app, events(vec![Event::Link(resource, link)]));
            let screen = render(&app, 80, 24);
            assert!(screen.contains(header), "{resource:?}:\n{screen}");
            assert!(screen.contains("6/6"), "the counts do not wait:\n{screen}");
        }
    }
}

#[test]
fn the_stale_age_counts_from_the_oldest_loss() {
    let mut app = shop();
    let down = |resource, seconds| {
        Event::Link(
            resource,
            Link::Down {
                since: Some(ago(seconds)),
                why: "".into(),
                needs_login: false,
            },
        )
    };
    tell(
        &mut app,
        events(vec![
            down(Resource::Pods, 5),
            down(Resource::Of(Kind::ReplicaSet), 12),
        ]),
    );
    for (later, age) in [(0, "12s"), (30, "42s"), (600, "10m")] {
        app.settle(NOW + Duration::from_secs(later));
        assert!(
            render(&app, 80, 8).contains(&format!("○ stale {age} ")),
            "{later}"
        );
    }
}

#[test]
fn every_screen_keeps_its_link_and_its_frame_at_any_size() {
    for seed in 0..16 {
        let (mut app, mut random) = (shop(), fastrand::Rng::with_seed(seed));
        for key in random_keys(seed, 40).chars() {
            press(&mut app, &key.to_string());
            let before = render(&app, 80, 40);
            render(&app, 1, 1);
            render(&app, random.u16(1..12), random.u16(1..40));
            assert_eq!(
                render(&app, 80, 40),
                before,
                "seed {seed}: a small screen left its mark"
            );

            let (width, height) = (random.u16(30..130), random.u16(4..30));
            let screen = render(&app, width, height);
            let context = format!("seed {seed} at {width}×{height}:\n{screen}");
            assert!(
                screen.lines().next().unwrap().contains("● live"),
                "{context}"
            );
            assert_ne!(screen.lines().last().unwrap(), "", "{context}");
            let has_a_frame = ['╭', '╮', '╰', '╯']
                .iter()
                .all(|corner| screen.contains(*corner));
            assert_eq!(has_a_frame, app.dialog().is_some(), "{context}");
        }
    }
}

#[test]
fn enter_reads_on_through_a_plan_that_does_not_fit_and_is_refused_where_none_does() {
    let applies_after = |width, height| {
        let mut app = shop();
        press(&mut app, "GP");
        app.dialog().unwrap().shown.set(Shown::Undrawn);
        let mut seen = String::new();
        let enters = (1..20).find(|_| {
            seen += &render(&app, width, height);
            input::update(&mut app, burst("\n"), NOW);
            app.settle(NOW);
            app.is_busy()
        });
        assert!(enters.is_none() || seen.contains("The policy is emulated"));
        enters
    };
    assert_eq!(
        [
            applies_after(120, 40),
            applies_after(80, 16),
            applies_after(20, 3)
        ],
        [Some(1), Some(2), None]
    );
}

#[test]
fn the_reason_for_trouble_is_whole_at_any_usual_size() {
    let app = shop();
    for (width, height) in [(60, 16), (80, 24), (100, 30), (120, 35), (220, 55)] {
        let screen = render(&app, width, height).replace('▌', "");
        let words = Vec::from_iter(screen.split_whitespace()).join(" ");
        let reason = "OOMKilled in 2 pods (container app), limit 512Mi; only on the new revision";
        assert!(words.contains(reason), "{screen}");
        let blank = screen.lines().filter(|line| line.is_empty()).count();
        assert!(blank <= usize::from(height) / 5, "{screen}");
    }
}

#[test]
fn a_panel_that_is_cut_short_says_so() {
    let old: &[_] = &[(Class::Ready, 1)];
    let mut app = shop();
    tell(&mut app, events(rollout("web", 30, &[old; 30])));
    press(&mut app, "/web\n");
    let screen = render(&app, 80, 24);
    let above_the_keys = screen.lines().nth(22).unwrap();
    assert!(above_the_keys.contains("web-"), "{screen}");
    assert!(above_the_keys.ends_with('…'), "{screen}");
    assert!(!render(&app, 80, 60).contains('…'));
}

#[test]
fn enter_is_offered_only_where_it_does_something() {
    let cases = [
        ("Gs", None),
        ("Gs4", Some("apply")),
        ("Gs0", Some("confirm by name")),
        ("Gs0\ncar", None),
        ("Gs0\ncart", Some("apply")),
    ];
    for (keys, offer) in cases {
        let mut app = shop();
        press(&mut app, keys);
        let screen = render(&app, 80, 24);
        let border = screen.lines().find(|line| line.contains('╰')).unwrap();
        let offered = border
            .split_once("enter ")
            .and_then(|(_, rest)| rest.split("  ").next());
        assert_eq!(offered, offer, "{screen}");
    }
}

/// The colour of the first cell that shows this, under the header.
fn colour_of(sign: &str, app: &App) -> Option<ratatui::style::Color> {
    let buffer = drawn(app, 80, 24);
    let mut cells = buffer.content.iter().skip(3 * 80);
    cells.find(|cell| cell.symbol() == sign).map(|cell| cell.fg)
}

#[test]
fn an_outage_is_red_and_first_and_a_stall_that_serves_is_amber() {
    use Class::*;
    let mut app = shop();
    let more = [
        rollout("api", 3, &[&[(Ready, 3)], &[(Failing, 1)]]),
        rollout("mail", 3, &[&[(Failing, 3)]]),
    ];
    tell(&mut app, events(more.concat()));
    press(&mut app, "g");
    let screen = render(&app, 80, 24);
    let places = [
        "No pod is ready in mail.",
        "mail     ✗",
        "checkout ▼",
        "api      ! stalled",
    ];
    assert!(
        places.map(|it| screen.find(it).unwrap()).is_sorted(),
        "{screen}"
    );
    assert_eq!(
        [colour_of("✗", &app), colour_of("!", &app)],
        [BAD.fg, CAUTION.fg]
    );
}

#[test]
fn trouble_that_is_scrolled_out_of_sight_leaves_a_mark() {
    let mut app = shop();
    let healthy = (0..40).map(|it| rollout(&format!("w{it}"), 1, &[&[(Class::Ready, 1)]]));
    tell(&mut app, events(healthy.flatten().collect()));
    assert!(!render(&app, 80, 24).contains("in trouble"));
    press(&mut app, "G");
    assert!(render(&app, 80, 24).contains("↑ 1 in trouble above"));
    tell(
        &mut app,
        events(vec![pod("w3-r1-0", Class::Failing).into()]),
    );
    assert!(render(&app, 80, 24).contains("↑ 2 in trouble above"));
    press(&mut app, "Og");
    assert!(render(&app, 80, 24).contains("↓ 2 in trouble below"));
}

#[test]
fn the_chart_gives_its_rows_to_the_pods_while_nothing_moves() {
    let mut app = shop();
    tell(
        &mut app,
        events(rollout("web", 25, &[&[(Class::Ready, 25)]])),
    );
    press(&mut app, "G");
    let look = |app: &App| {
        let screen = render(app, 160, 45);
        (
            screen.contains("▒ starting"),
            screen.matches("web-r1-").count(),
        )
    };
    assert_eq!(look(&app), (false, 25));
    tell(
        &mut app,
        events(vec![pod("web-r1-0", Class::Starting).into()]),
    );
    assert!(look(&app).0);
    tell(&mut app, events(vec![pod("web-r1-0", Class::Ready).into()]));
    app.settle(NOW + Duration::from_secs(200));
    assert_eq!(look(&app), (false, 25));
}

#[test]
fn the_timeline_does_not_repeat_itself_as_single_pods_come_and_go() {
    let mut app = shop();
    for _ in 0..3 {
        for class in [Class::Terminating, Class::Finished] {
            tell(&mut app, events(vec![pod("cart-r1-9", class).into()]));
        }
    }
    press(&mut app, "Gt");
    let screen = render(&app, 120, 40);
    let lines = [
        "6 pods ready, and 1 still terminating",
        "complete: 6 pods of revision 1 ready",
    ];
    assert_eq!(
        lines.map(|it| screen.matches(it).count()),
        [1, 1],
        "{screen}"
    );
}

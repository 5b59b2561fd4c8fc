//! Snapshots of whole screens, and every screen at awkward sizes.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use std::time::Duration;

use super::draw;
use crate::model::fixtures::{NOW, ago};
use crate::model::{Event, Kind, Link, Resource};
use crate::ui::app::App;
use crate::ui::dialog::Shown;
use crate::ui::input;
use crate::ui::tests::{burst, events, press, random_keys, shop, tell};
use crate::ui::theme::{Palette, Theme};

pub fn render(app: &App, width: u16, height: u16) -> String {
    let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
    draw(
        app,
        Theme {
            palette: Palette::Full,
            ascii: false,
        },
        &mut buffer,
    );
    let rows = buffer
        .content
        .chunks(usize::from(width).max(1))
        .map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>());
    rows.map(|row| row.trim_end().to_owned() + "\n").collect()
}

#[test]
fn screens() {
    let screens = [
        ("overview", "", 80, 24),
        ("overview_wide", "j", 140, 30),
        ("pods", "\n ", 80, 24),
        ("why", "x", 80, 24),
        ("scale", "G\ns4", 80, 24),
        ("policy", "GP", 80, 24),
        ("help", "?", 80, 34),
    ];
    for (name, keys, width, height) in screens {
        let mut app = shop();
        press(&mut app, keys);
        insta::assert_snapshot!(
            name,
            render(&app, width, height).replace(env!("CARGO_PKG_VERSION"), "x.y.z")
        );
    }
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
        assert!(enters.is_none() || seen.contains("Emulated:"));
        enters
    };
    assert_eq!(
        [
            applies_after(120, 40),
            applies_after(80, 14),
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
fn enter_is_offered_only_where_it_does_something() {
    let cases = [
        ("Gs", None),
        ("Gs4", Some("apply")),
        ("Gs0", Some("go on")),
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

//! Snapshots of whole screens, and every screen at awkward sizes.

use super::*;
use crate::app::Message;
use crate::app::tests::{press, random_keys, shop, tell};
use crate::model::fixtures::ago;
use crate::model::{Event, Link, Resource};

fn render(app: &App, width: u16, height: u16) -> String {
    let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
    draw(app, Theme { palette: Palette::Full, ascii: false }, &mut buffer);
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
        insta::assert_snapshot!(name, render(&app, width, height).replace(env!("CARGO_PKG_VERSION"), "x.y.z"));
    }
}

#[test]
fn stale_data_is_labelled() {
    let mut app = shop();
    let link = Link::Down { since: Some(ago(12)), why: "the connection went silent".into(), needs_login: false };
    tell(&mut app, Message::Events(vec![Event::Link(Resource::Pods, link)]));
    insta::assert_snapshot!(render(&app, 80, 8));
}

#[test]
fn every_screen_draws_within_any_size() {
    for seed in 0..40 {
        let (mut app, mut random) = (shop(), fastrand::Rng::with_seed(seed));
        for key in random_keys(seed, 40).chars() {
            press(&mut app, &key.to_string());
            for (width, height) in
                [(1, 1), (random.u16(1..12), random.u16(1..40)), (random.u16(1..130), random.u16(1..30))]
            {
                assert_eq!(render(&app, width, height).lines().count(), usize::from(height));
            }
        }
    }
}

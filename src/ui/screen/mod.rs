//! Shares the screen out among its parts.

mod activity;
mod contexts_header;
mod footer;
mod header;
#[cfg(test)]
mod snapshot_tests;
#[cfg(test)]
pub mod tests;

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::Line;

use super::app::{App, Keyboard};
use super::contexts::Contexts;
use super::dialog::frame;
use super::panels::why::why_panel;
use super::panels::{
    Panel, PanelKind, changes, contexts, events, help, history, logs, namespaces, node, releases,
    timeline,
};
use super::pods::{pod_table, pods_page};
use super::theme::{self, CAUTION, Theme};
use super::widgets::chart;
use super::widgets::lines::{height_of, put, text};
use super::workloads::overview::{self, Listing};
use super::workloads::revisions;
use crate::plan::subject::Subject;

const CHART_HEIGHT: u16 = 11;

pub fn draw(app: &App, theme: Theme, buffer: &mut Buffer) {
    draw_listing(&Listing { app, several: None }, theme, buffer);
}

/// Whatever is open over the overview belongs to one context, and is drawn as for that alone.
pub fn draw_contexts(contexts: &Contexts, theme: Theme, buffer: &mut Buffer) {
    let app = contexts.front();
    let several = Some(contexts).filter(|it| it.apps.len() > 1 && app.shows_the_overview());
    draw_listing(&Listing { app, several }, theme, buffer);
}

fn draw_listing(listing: &Listing, theme: Theme, buffer: &mut Buffer) {
    let (app, area) = (listing.app, buffer.area);
    let header = match listing.several {
        Some(contexts) => contexts_header::lines(contexts, area.width),
        None => header::lines(app, area.width),
    };
    let parts = Layout::vertical([
        height_of(&header),
        Fill(1),
        Length(footer::height(app, area)),
    ]);
    let [mut top, middle, bottom] = area.layout(&parts);
    put(&mut top, buffer, header);

    let activity = activity::latest(app, middle);
    let [body, mut below] = middle.layout(&Layout::vertical([Fill(1), height_of(&activity)]));
    put(&mut below, buffer, activity);
    if let Keyboard::Namespaces(picker) = &app.keyboard {
        namespaces::draw(&app.session, picker, body, buffer);
    } else if let Keyboard::Contexts(picker) = &app.keyboard {
        contexts::draw(picker, body, buffer);
    } else {
        draw_body(listing, body, buffer);
    }
    if let Some(dialog) = app.dialog() {
        theme::dim(body, buffer);
        frame::draw(app, dialog, body, buffer);
    }
    footer::draw(app, bottom, buffer);
    theme.apply(buffer);
}

fn draw_body(listing: &Listing, area: Rect, buffer: &mut Buffer) {
    let app = listing.app;
    match (&app.panel, &app.pods, app.selected()) {
        (Some(panel), _, subject) => draw_panel(app, panel, subject, area, buffer),
        (None, Some(pods), Some(subject)) => pods_page::draw(app, pods, subject, area, buffer),
        (None, Some(_), None) => draw_gone(area, buffer),
        (None, None, Some(subject)) if area.height >= 12 && app.workloads.has_counts() => {
            draw_overview(listing, subject, area, buffer)
        }
        (None, None, _) => put(
            &mut { area },
            buffer,
            overview::lines(listing, area.width, area.height),
        ),
    }
    let shows_the_model = app
        .panel
        .as_ref()
        .is_none_or(|panel| !matches!(panel.kind, PanelKind::Help));
    // Until the first lists are in, each row says whether its counts are known.
    let is_loading = !app.workloads.has_counts() && app.shows_the_overview();
    if shows_the_model && !app.session.world().is_live() && !is_loading && listing.several.is_none()
    {
        theme::dim(area, buffer);
    }
}

/// The list takes what it needs, short of crowding out the selected workload.
fn draw_overview(listing: &Listing, subject: Subject, mut area: Rect, buffer: &mut Buffer) {
    let app = listing.app;
    // Each may take two lines, and comes before the chart.
    let for_trouble = 2 * listing.troubled_rows().len() + 2;
    let for_trouble = u16::try_from(for_trouble).unwrap_or(u16::MAX);
    let kept = if area.height >= 30 { 17 } else { 7 };
    let height = for_trouble.clamp(area.height - kept, area.height - 7);
    let list = overview::lines(listing, area.width, height);
    put(&mut area, buffer, list);
    let below = area;
    revisions::draw(app, subject, &mut area, buffer);
    draw_under_the_revisions(app, subject, area, buffer);
    if !app.session.world().is_live() {
        theme::dim(below, buffer);
    }
}

/// The chart while something moves, then the pods, and then the timeline.
fn draw_under_the_revisions(app: &App, subject: Subject, mut area: Rect, buffer: &mut Buffer) {
    let (session, uid) = (&app.session, subject.workload.uid);
    let timeline = timeline::latest(session, subject, area.width);
    let for_the_rest = subject.rollout.pods.footprint() as usize + 2 + timeline.len();
    let has_room_to_spare = usize::from(area.height) >= for_the_rest + usize::from(CHART_HEIGHT);
    let is_worth_a_chart =
        chart::has_movement(session, uid) || (subject.rollout.is_replacing() && has_room_to_spare);
    if area.height >= 5 && is_worth_a_chart {
        let spare = usize::from(area.height).saturating_sub(for_the_rest) as u16;
        let height = spare.clamp(CHART_HEIGHT, 2 * CHART_HEIGHT).min(area.height);
        let mut unused = Rect { height, ..area };
        chart::draw(session, uid, &mut unused, buffer);
        let drawn = Length(height - unused.height);
        [_, area] = area.layout(&Layout::vertical([drawn, Fill(1)]));
    }
    let for_the_timeline = match timeline.len().min(usize::from(area.height / 4)) {
        0..3 => 0,
        lines => lines as u16,
    };
    let room = area.height - for_the_timeline;
    let pods = pod_table::most_telling(app, subject, area.width, room);
    put(&mut area, buffer, pods);
    if area.height >= 2 {
        put(&mut area, buffer, timeline);
    }
}

fn draw_panel(app: &App, panel: &Panel, subject: Option<Subject>, area: Rect, buffer: &mut Buffer) {
    let (session, scroll) = (&app.session, &panel.scroll);
    match (&panel.kind, subject) {
        (PanelKind::Help, _) => help::draw(app, scroll, area, buffer),
        (PanelKind::Changes(picked), _) => {
            changes::draw(session, scroll, picked.as_ref(), area, buffer)
        }
        (PanelKind::Releases(picked), _) => releases::draw(session, scroll, *picked, area, buffer),
        (PanelKind::Logs(logs), _) => logs::draw(logs, area, buffer),
        (PanelKind::Node(name), _) => node::draw(session, scroll, name, area, buffer),
        (_, None) => draw_gone(area, buffer),
        (PanelKind::Why(state), Some(subject)) => {
            why_panel::draw(app, scroll, state, subject, area, buffer)
        }
        (PanelKind::Timeline(log), Some(subject)) => {
            timeline::draw(session, scroll, log, subject, area, buffer)
        }
        (PanelKind::Events(log), Some(subject)) => {
            events::draw(session, scroll, log, subject.workload, area, buffer)
        }
        (PanelKind::History(state), Some(subject)) => {
            history::draw(session, scroll, state, subject, area, buffer)
        }
    }
}

fn draw_gone(mut area: Rect, buffer: &mut Buffer) {
    let message = "The workload that you had open no longer exists. Press esc to go back.";
    let lines = [vec![Line::default()], text(message, CAUTION, area.width)].concat();
    put(&mut area, buffer, lines);
}

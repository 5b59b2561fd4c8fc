//! Shares the screen out among its parts.

mod activity;
mod footer;
mod header;
#[cfg(test)]
pub mod tests;

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::Line;

use super::app::{App, Keyboard};
use super::dialog::frame;
use super::panels::why::why_panel;
use super::panels::{
    Panel, PanelKind, changes, events, help, history, logs, namespaces, node, releases, timeline,
};
use super::pods::{pod_table, pods_page};
use super::theme::{self, CAUTION, Theme};
use super::widgets::chart;
use super::widgets::lines::{height_of, put, text};
use super::workloads::{overview, revisions};
use crate::model::State;
use crate::plan::subject::Subject;

const CHART_HEIGHT: u16 = 11;

pub fn draw(app: &App, theme: Theme, buffer: &mut Buffer) {
    let area = buffer.area;
    let header = header::lines(app, area.width);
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
    } else {
        draw_body(app, body, buffer);
    }
    if let Some(dialog) = app.dialog() {
        theme::dim(body, buffer);
        frame::draw(app, dialog, body, buffer);
    }
    footer::draw(app, bottom, buffer);
    theme.apply(buffer);
}

fn draw_body(app: &App, area: Rect, buffer: &mut Buffer) {
    match (&app.panel, &app.pods, app.selected()) {
        (Some(panel), _, subject) => draw_panel(app, panel, subject, area, buffer),
        (None, Some(pods), Some(subject)) => pods_page::draw(app, pods, subject, area, buffer),
        (None, Some(_), None) => draw_gone(area, buffer),
        (None, None, Some(subject)) if area.height >= 12 && app.workloads.has_counts() => {
            draw_overview(app, subject, area, buffer)
        }
        (None, None, _) => put(
            &mut { area },
            buffer,
            overview::lines(app, area.width, area.height),
        ),
    }
    let shows_the_model = app
        .panel
        .as_ref()
        .is_none_or(|panel| !matches!(panel.kind, PanelKind::Help));
    if shows_the_model && !app.session.world().is_live() {
        theme::dim(area, buffer);
    }
}

/// The list takes what it needs, short of crowding out the selected workload. That gets its
/// revisions first, then its chart and timeline, and on a tall screen its pods.
fn draw_overview(app: &App, subject: Subject, mut area: Rect, buffer: &mut Buffer) {
    let in_trouble: usize = app
        .workloads
        .states
        .range(..=State::Degraded)
        .map(|(_, count)| count)
        .sum();
    // Each may take two lines, and comes before the chart.
    let for_trouble = u16::try_from(2 * in_trouble + 2).unwrap_or(u16::MAX);
    let kept = if area.height >= 30 { 17 } else { 7 };
    let list = overview::lines(
        app,
        area.width,
        for_trouble.clamp(area.height - kept, area.height - 7),
    );
    put(&mut area, buffer, list);
    revisions::draw(app, subject, &mut area, buffer);

    let timeline = timeline::latest(&app.session, subject, area.width);
    let for_the_timeline = timeline.len().min(usize::from(area.height / 4)) as u16;
    let spare = area.height.saturating_sub(CHART_HEIGHT + for_the_timeline);
    if spare >= 4 {
        let pods = pod_table::most_telling(app, subject, area.width, spare);
        put(&mut area, buffer, pods);
    }
    if area.height >= 5 {
        let height = (area.height - for_the_timeline)
            .max(CHART_HEIGHT)
            .min(area.height);
        let mut unused = Rect { height, ..area };
        chart::draw(&app.session, subject.workload.uid, &mut unused, buffer);
        let drawn = Length(height - unused.height);
        [_, area] = area.layout(&Layout::vertical([drawn, Fill(1)]));
    }
    if area.height >= 3 {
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

//! Shares the screen out among its parts.

use ratatui::layout::Constraint::{Fill, Length};

use super::lines::{height_of, put, text};
use super::theme::{CAUTION, Theme};
use super::{
    activity, changes, chart, dialog, events, footer, header, help, history, logs, namespaces,
    node, pods, releases, revisions, theme, timeline, why, workloads,
};
use crate::app::{App, Keyboard, Panel, PanelKind};
use crate::change::Subject;
use ratatui::buffer::Buffer;
use ratatui::layout::{Layout, Rect};
use ratatui::text::Line;

const CHART_HEIGHT: u16 = 11;

pub fn draw(app: &App, theme: Theme, buffer: &mut Buffer) {
    let area = buffer.area;
    let header = header::lines(app, area.width);
    let parts = Layout::vertical([height_of(&header), Fill(1), Length(1)]);
    let [mut top, middle, bottom] = area.layout(&parts);
    put(&mut top, buffer, header);

    let activity = activity::latest(app, middle);
    let [body, mut below] = middle.layout(&Layout::vertical([Fill(1), height_of(&activity)]));
    put(&mut below, buffer, activity);
    if let Keyboard::Namespaces(picker) = &app.keyboard {
        namespaces::draw(app, picker, body, buffer);
    } else {
        draw_body(app, body, buffer);
    }
    if let Some(dialog) = app.dialog() {
        theme::dim(body, buffer);
        dialog::draw(app, dialog, body, buffer);
    }
    // After the dialog, whose keys depend on how much of it fitted.
    footer::draw(app, bottom, buffer);
    theme.apply(buffer);
}

fn draw_body(app: &App, area: Rect, buffer: &mut Buffer) {
    match (&app.panel, &app.pods, app.selected()) {
        (Some(panel), _, subject) => draw_panel(app, panel, subject, area, buffer),
        (None, Some(pods), Some(subject)) => pods::draw(app, pods, subject, area, buffer),
        (None, Some(_), None) => draw_gone(area, buffer),
        (None, None, Some(subject)) if area.height >= 12 && app.workloads.has_counts() => {
            draw_overview(app, subject, area, buffer)
        }
        (None, None, _) => workloads::draw(app, area, buffer),
    }
    let shows_the_model = app
        .panel
        .as_ref()
        .is_none_or(|panel| !matches!(panel.kind, PanelKind::Help));
    if shows_the_model && !app.session.world().is_live() {
        theme::dim(area, buffer);
    }
}

/// The list takes what it needs, short of crowding out the selected workload's
/// revisions and chart.
fn draw_overview(app: &App, subject: Subject, area: Rect, buffer: &mut Buffer) {
    let wanted = u16::try_from(app.workloads.rows.len() + 2).unwrap_or(u16::MAX);
    let kept = if area.height >= 30 { 17 } else { 7 };
    let [list, mut rest] = area.layout(&Layout::vertical([
        Length(wanted.min(area.height - kept)),
        Fill(1),
    ]));
    workloads::draw(app, list, buffer);
    revisions::draw(app, subject, &mut rest, buffer);
    let chart_height = if rest.height >= 5 { CHART_HEIGHT } else { 0 };
    let [chart, timeline] = rest.layout(&Layout::vertical([Length(chart_height), Fill(1)]));
    chart::draw(app, subject.workload.uid, chart, buffer);
    if timeline.height >= 3 {
        timeline::draw_latest(app, subject, timeline, buffer);
    }
}

fn draw_panel(app: &App, panel: &Panel, subject: Option<Subject>, area: Rect, buffer: &mut Buffer) {
    match (&panel.kind, subject) {
        (PanelKind::Help, _) => help::draw(app, panel, area, buffer),
        (PanelKind::Changes(picked), _) => changes::draw(app, panel, *picked, area, buffer),
        (PanelKind::Releases(picked), _) => releases::draw(app, panel, *picked, area, buffer),
        (PanelKind::Logs(logs), _) => logs::draw(logs, area, buffer),
        (PanelKind::Node(name), _) => node::draw(app, panel, name, area, buffer),
        (_, None) => draw_gone(area, buffer),
        (PanelKind::Why(state), Some(subject)) => {
            why::draw(app, panel, state, subject, area, buffer)
        }
        (PanelKind::Timeline(log), Some(subject)) => {
            timeline::draw(app, panel, log, subject, area, buffer)
        }
        (PanelKind::Events(log), Some(subject)) => {
            events::draw(app, panel, log, subject.workload, area, buffer)
        }
        (PanelKind::History(state), Some(subject)) => {
            history::draw(app, panel, state, subject, area, buffer)
        }
    }
}

fn draw_gone(mut area: Rect, buffer: &mut Buffer) {
    let message = "The workload that you had open no longer exists. Press esc to go back.";
    let lines = [vec![Line::default()], text(message, CAUTION, area.width)].concat();
    put(&mut area, buffer, lines);
}

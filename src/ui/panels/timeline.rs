//! How the workload got here, in words.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::events::EventLog;
use crate::model::{Time, Timeline, TimelineEvent, reconstruct, shorten_image};
use crate::plan::subject::Subject;
use crate::session::Session;
use crate::ui::theme::{self, ACCENT, BAD, CAUTION, GOOD, MUTED, PLAIN};
use crate::ui::widgets::chart;
use crate::ui::widgets::lines::{line, paragraph, rule, span};
use crate::ui::widgets::page::{Scroll, page};

pub fn draw(
    session: &Session,
    scroll: &Scroll,
    log: &EventLog,
    subject: Subject,
    area: Rect,
    buffer: &mut Buffer,
) {
    let workload = subject.workload;
    let chart_height = (area.height / 2).min(14);
    let [mut above, area] = area.layout(&Layout::vertical([
        Constraint::Length(chart_height),
        Constraint::Fill(1),
    ]));
    chart::draw(session, workload.uid, &mut above, buffer);
    let title = format!("timeline of {}", session.scope.label(workload));
    page(
        scroll,
        &title,
        "newest first",
        lines(session, subject, log, area.width),
        area,
        buffer,
    );
}

pub fn latest(session: &Session, subject: Subject, width: u16) -> Vec<Line<'static>> {
    let entries = lines(session, subject, &EventLog::default(), width);
    [vec![rule("timeline", "", width)], entries].concat()
}

fn lines(session: &Session, subject: Subject, log: &EventLog, width: u16) -> Vec<Line<'static>> {
    let workload = subject.workload.uid;
    let mut entries = Vec::new();
    for operation in session.runner.operations() {
        if operation.plan.workload == workload && !operation.record.stored.is_empty() {
            entries.push((
                operation.started,
                format!("you: {}", operation.plan.summary),
                ACCENT,
            ));
        }
    }
    let timeline = session.model.timeline(workload);
    for (at, event) in timeline.map(Timeline::entries).unwrap_or_default() {
        entries.push((at, in_words(&event, width), style_of(&event)));
    }
    let stamped = |(at, text, style): (Time, String, Style)| {
        let time = span(format!(" {}  ", at.day_and_time(subject.now)), MUTED);
        paragraph(time, &text, style, width)
    };
    entries.sort_by_key(|(at, ..)| *at);
    let mut lines: Vec<Line> = entries.into_iter().rev().flat_map(stamped).collect();

    let opened = timeline
        .and_then(|timeline| timeline.opened)
        .unwrap_or(subject.now);
    let Subject {
        workload,
        rollout,
        model,
        now,
        ..
    } = subject;
    let mut earlier = reconstruct(workload, rollout, model, log.events(), now);
    earlier.retain(|(at, _)| *at <= opened);
    if !earlier.is_empty() {
        lines.push(line(
            "┈┈ before this dashboard opened, reconstructed from the cluster ┈┈",
            MUTED,
        ));
    }
    let earlier = earlier
        .iter()
        .rev()
        .map(|(at, it)| (*at, in_words(it, width), style_of(it)));
    lines.extend(earlier.flat_map(stamped));
    if lines.is_empty() {
        lines.push(line(
            "Nothing has changed since rollout-top started.",
            MUTED,
        ));
    }
    lines
}

fn in_words(event: &TimelineEvent, width: u16) -> String {
    let mut event = event.clone();
    if let TimelineEvent::RevisionStarted { images, .. } = &mut event {
        *images = shorten_image(images, &[], usize::from(width) * 2 / 5).into();
    }
    event.to_string()
}

fn style_of(event: &TimelineEvent) -> Style {
    match event {
        TimelineEvent::FirstFailure(_) => BAD,
        TimelineEvent::Peak { footprint, budget } if footprint > budget => CAUTION,
        TimelineEvent::Event(event) if event.warning => CAUTION,
        TimelineEvent::Service(_, served) => theme::of_served(*served),
        TimelineEvent::Failed => CAUTION,
        TimelineEvent::Complete { .. } => GOOD,
        _ => PLAIN,
    }
}

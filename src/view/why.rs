//! Every cause, with its evidence and a next step.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::lines::{paragraph, span, text};
use super::page::page;
use super::theme::{self, ACCENT, BAD, CAUTION, MUTED, PLAIN};
use crate::app::{App, Panel};
use crate::change::{Subject, standing_warnings};
use crate::model::{Cause, Link, Resource, Time};
use crate::words::countdown;

pub fn draw(app: &App, panel: &Panel, subject: Subject, area: Rect, buffer: &mut Buffer) {
    let Subject {
        workload, rollout, ..
    } = subject;
    let title = format!("why {}", workload.label(&app.session.scope));
    if !app.workloads.has_counts() {
        return page(panel, &title, "loading", Vec::new(), area, buffer);
    }
    let (width, pods) = (area.width, rollout.pods);
    let state = span(
        format!(" {}  ", rollout.state_with_age(app.session.now)),
        theme::of_state(rollout.state).bold(),
    );
    let figures = format!(
        "ready {}/{}, floor {} · footprint {}/{}",
        pods.ready,
        workload.desired,
        rollout.floor,
        pods.footprint(),
        rollout.budget
    );
    let mut sections = vec![
        [
            paragraph(state, &figures, PLAIN, width),
            text(
                &rollout
                    .facts(workload, &app.session.model, app.session.now)
                    .join(" · "),
                MUTED,
                width,
            ),
        ]
        .concat(),
    ];
    sections.extend(
        rollout
            .causes
            .iter()
            .map(|cause| cause_lines(cause, subject.now, width)),
    );
    if !rollout.causes.iter().any(Cause::holds_up) {
        let why = Some(rollout.why(workload, &app.session.model, app.session.now))
            .filter(|why| !why.is_empty() && rollout.causes.is_empty());
        sections.push(text(
            &format!(
                "Nothing is known to block it{}.",
                why.map(|why| format!(": {why}")).unwrap_or_default()
            ),
            PLAIN,
            width,
        ));
    }
    sections.extend(rollout.excess().map(|excess| {
        text(
            &format!("{excess}. P can make replacements wait for them."),
            CAUTION,
            width,
        )
    }));
    sections.extend(
        app.session
            .model
            .autoscaler_of(workload)
            .map(|autoscaler| text(&autoscaler.describe(), PLAIN, width)),
    );
    sections.extend(
        standing_warnings(subject)
            .iter()
            .map(|warning| text(&warning.message.to_string(), CAUTION, width)),
    );
    let unread = app.session.model.links().filter_map(|(resource, link)| {
        let why = match link {
            _ if matches!(resource, Resource::NormalEvents(_)) => return None,
            Link::Forbidden(_) => "not permitted",
            Link::Down { .. } if !resource.is_required() => "not readable just now",
            _ => return None,
        };
        let loss = if resource == Resource::Events {
            ", so failing probes and mounts may go unseen"
        } else {
            ""
        };
        Some(text(
            &format!("{}: {why}{loss}", resource.plural()),
            MUTED,
            width,
        ))
    });
    sections.push(unread.flatten().collect());
    page(
        panel,
        &title,
        "",
        sections.join(&Line::default()),
        area,
        buffer,
    );
}

fn cause_lines(cause: &Cause, now: Time, width: u16) -> Vec<Line<'static>> {
    let style = if cause.blocking { BAD } else { CAUTION };
    let sentence = cause.sentence()
        + if cause.holds_up() {
            ""
        } else {
            " (not what blocks it)"
        };
    let mut lines = paragraph(
        span(format!(" {}  ", cause.id.name()), style.bold()),
        &sentence,
        style,
        width,
    );
    let detail = |label: &str, text: &str, style| {
        paragraph(span(format!("   {label:9}"), MUTED), text, style, width)
    };
    for evidence in cause.further_evidence() {
        lines.extend(detail("evidence", evidence, PLAIN));
    }
    if !cause.pods.is_empty() {
        lines.extend(detail("pods", &cause.pod_names(), PLAIN));
    }
    if let Some(at) = cause.blocks_at() {
        let outlook = format!(
            "This usually heals. It counts as stuck in {}.",
            countdown(at.since(now))
        );
        lines.extend(detail("outlook", &outlook, PLAIN));
    }
    lines.extend(detail("next", &cause.next_step(), ACCENT));
    lines
}

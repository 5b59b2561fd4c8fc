//! Every cause, with its evidence and its remedy.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::Why;
use crate::actions::shared::config_warnings::config_unchecked;
use crate::actions::shared::form::Loadable;
use crate::actions::shared::remedies;
use crate::actions::shared::workload_warnings::workload_warnings;
use crate::causes::Cause;
use crate::model::{self, Harm, Link, Resource, State, Stopped, Text, countdown};
use crate::plan::subject::Subject;
use crate::session::failure_details;
use crate::ui::app::App;
use crate::ui::keymap::Command;
use crate::ui::theme::{self, ACCENT, BAD, CAUTION, MUTED, PLAIN};
use crate::ui::widgets::diff::diff_lines;
use crate::ui::widgets::lines::{fit, paragraph, rule, span, text};
use crate::ui::widgets::page::{Scroll, page};
use crate::ui::workloads::pacer;
use crate::ui::workloads::state::state_span;
use crate::ui::{availability, fix};

/// About so many are given to one long line of a log.
const LOG_LINE_ROWS: usize = 3;

const STOPS_SHOWN: usize = 5;

type Lines = Vec<Line<'static>>;

pub fn draw(
    app: &App,
    scroll: &Scroll,
    why: &Why,
    subject: Subject,
    area: Rect,
    buffer: &mut Buffer,
) {
    let title = format!("status of {}", app.session.scope.label(subject.workload));
    if !app.workloads.has_counts() {
        return page(scroll, &title, "loading", Vec::new(), area, buffer);
    }
    let width = area.width;
    let mut sections = vec![status(app, subject, width)];
    for cause in &subject.rollout.causes {
        sections.push(cause_lines(app, cause, subject, width));
    }
    sections.extend([
        remarks(app, subject, width),
        requests(subject, width),
        log(why, width),
        release(why, width),
        unread(subject, width),
    ]);
    sections.retain(|section| !section.is_empty());
    page(
        scroll,
        &title,
        "",
        sections.join(&Line::default()),
        area,
        buffer,
    );
}

fn status(app: &App, subject: Subject, width: u16) -> Lines {
    let Subject {
        workload,
        rollout,
        model,
        now,
        ..
    } = subject;
    let state = state_span(&app.session, subject);
    let state = span(format!(" {state}  "), state.style.bold());
    let figures = format!(
        "ready {}/{}, floor {} · {}",
        rollout.pods.ready,
        workload.desired,
        rollout.floor,
        rollout.total()
    );
    let details = model::details(rollout, workload, model, now).join(" · ");
    [
        paragraph(state, &figures, PLAIN, width),
        text(&details, MUTED, width),
    ]
    .concat()
}

fn detail(label: &str, text: &str, style: Style, width: u16) -> Lines {
    paragraph(span(format!("   {label:9}"), MUTED), text, style, width)
}

fn cause_lines(app: &App, cause: &Cause, subject: Subject, width: u16) -> Lines {
    let is_an_outage = Harm::of(subject.rollout, subject.workload) == Harm::Outage;
    let style = if cause.blocking && is_an_outage {
        BAD
    } else {
        CAUTION
    };
    let mut sentence = cause.sentence_at(subject.now);
    if !cause.holds_up() && !subject.rollout.available {
        sentence += " (this does not block the rollout)";
    }
    let id = span(format!(" {}  ", cause.id.name()), style.bold());
    let mut lines = paragraph(id, &sentence, style, width);
    for evidence in cause.further_evidence() {
        lines.extend(detail("evidence", evidence, PLAIN, width));
    }
    if let Some(said) = failure_details::application_text(subject, cause) {
        lines.extend(detail("message", &said, PLAIN, width));
    }
    if !cause.pods.is_empty() {
        lines.extend(detail(
            "pods",
            &remedies::pods_with_nodes(cause, subject),
            PLAIN,
            width,
        ));
    }
    if let Some(at) = cause.blocks_at() {
        let left = countdown(at.since(subject.now));
        let outlook = format!(
            "This usually clears by itself. If not, the rollout counts as stalled in {left}."
        );
        lines.extend(detail("outlook", &outlook, PLAIN, width));
    }
    lines.extend(detail(
        "next",
        &remedies::next_step(cause, subject),
        PLAIN,
        width,
    ));
    let Some(remedy) = remedies::remedy_for(subject, cause) else {
        return lines;
    };
    let is_first = fix::remedy(app).is_some_and(|(first, _)| std::ptr::eq(first, cause));
    if is_first && availability::why_unavailable(app, Command::Fix).is_none() {
        lines.extend(detail(
            "remedy",
            &format!("press F to {}", remedies::remedy_in_words(&remedy, subject)),
            ACCENT.bold(),
            width,
        ));
    } else if let Some(command) = remedies::remedy_command(subject, cause) {
        lines.extend(detail("remedy", &command.to_string(), ACCENT, width));
    }
    lines
}

fn remarks(app: &App, subject: Subject, width: u16) -> Lines {
    let Subject {
        workload,
        rollout,
        model,
        now,
        ..
    } = subject;
    let mut lines = Vec::new();
    if !rollout.causes.iter().any(Cause::holds_up) && !rollout.is_capped() {
        let why = model::why(rollout, workload, model, now);
        if rollout.causes.is_empty() && !why.is_empty() {
            lines.extend(text(&format!("Progress: {why}."), PLAIN, width));
        }
        let verdict = match rollout.state {
            State::Paused => "The rollout is paused. No other problem was found.",
            _ => "No problem was found that would block a rollout.",
        };
        lines.extend(text(verdict, PLAIN, width));
    }
    lines.extend(
        pacer::note(app, subject)
            .iter()
            .flat_map(|note| text(note, PLAIN, width)),
    );
    if let Some(excess) = rollout.excess() {
        let sentence = if rollout.policy.is_emulated() {
            format!("{excess}.")
        } else {
            format!("{excess}. Press P to make new pods wait for them.")
        };
        lines.extend(text(&sentence, CAUTION, width));
    }
    if let Some(autoscaler) = model.autoscaler_of(workload) {
        lines.extend(text(&autoscaler.describe(), PLAIN, width));
    }
    for warning in workload_warnings(subject) {
        lines.extend(text(&warning.message.to_string(), CAUTION, width));
    }
    lines.extend(
        config_unchecked(subject)
            .iter()
            .flat_map(|it| text(it, MUTED, width)),
    );
    lines
}

/// Who is behind each Service, and how the latest pods stopped.
fn requests(subject: Subject, width: u16) -> Lines {
    let Subject { rollout, model, .. } = subject;
    let mut lines = Vec::new();
    for (words, served) in model::service_lines(rollout, model) {
        lines.extend(text(&words, theme::of_served(served), width));
    }
    let Some(stops) = model.stops(rollout.uid) else {
        return lines;
    };
    lines.extend(text(&stops.sentence(), PLAIN, width));
    for stop in stops.recent.iter().take(STOPS_SHOWN) {
        let style = match stop.how {
            Stopped::Cleanly { .. } | Stopped::NotSeen => MUTED,
            _ => CAUTION,
        };
        let time = span(format!("   {}  ", stop.seen_at.time_of_day()), MUTED);
        lines.extend(paragraph(
            time,
            &format!("{} {stop}", stop.pod),
            style,
            width,
        ));
    }
    lines
}

fn log(why: &Why, width: u16) -> Lines {
    let Some(log_source) = &why.log_source else {
        return Vec::new();
    };
    let wrapped = |line: &Text| {
        let start = fit(
            Line::from(line.as_str()),
            usize::from(width) * LOG_LINE_ROWS,
        );
        text(&start.to_string(), PLAIN, width)
    };
    let (title, body) = match &why.log {
        Loadable::Loading => ("log", text("Loading…", MUTED, width)),
        Loadable::Failed(why) => (
            "log",
            text(&format!("The log cannot be read: {why}"), MUTED, width),
        ),
        Loadable::Loaded(tail) if tail.lines.is_empty() => {
            (tail.title(), text("The log is empty.", MUTED, width))
        }
        Loadable::Loaded(tail) => (tail.title(), tail.lines.iter().flat_map(wrapped).collect()),
    };
    [vec![rule(title, &log_source.to_string(), width)], body].concat()
}

fn release(why: &Why, width: u16) -> Lines {
    match &why.release {
        Loadable::Loading | Loadable::Loaded(None) => Vec::new(),
        Loadable::Failed(why) => text(&format!("What changed cannot be read: {why}"), MUTED, width),
        Loadable::Loaded(Some((release, diff))) => {
            let since = format!("since revision {}", release.since.number);
            let heading = vec![rule("what changed", &since, width)];
            [
                heading,
                text(&release.digest(), PLAIN, width),
                diff_lines(diff, width),
            ]
            .concat()
        }
    }
}

fn unread(subject: Subject, width: u16) -> Lines {
    let mut lines = Vec::new();
    for (resource, link) in subject.model.links() {
        let why = match link {
            _ if matches!(resource, Resource::NormalEvents(_)) => continue,
            Link::Forbidden(_) => "not permitted",
            Link::Down { .. } if !resource.is_required() => "not readable just now",
            _ => continue,
        };
        let loss = match resource {
            Resource::Events => ", so failing probes and mounts may go unseen",
            Resource::Nodes => ", so plans do not check that pods fit them",
            Resource::Services => ", so whether they have endpoints is not checked",
            Resource::Quotas => ", so a quota's figures can be old, and forecasts leave it out",
            Resource::LimitRanges | Resource::RuntimeClasses => {
                ", so pods may take more of a quota than plans say"
            }
            _ => "",
        };
        lines.extend(text(
            &format!("{}: {why}{loss}", resource.plural()),
            MUTED,
            width,
        ));
    }
    lines
}

//! The selected workload: its details, and its pods apart for each revision.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::pacer;
use super::row::our_doing;
use crate::actions::shared::workload_warnings::workload_warnings;
use crate::model::{
    self, Kind, Resource, RevisionSummary, Rollout, Timeline, TimelineEvent, Workload, age,
    shorten_image,
};
use crate::plan::subject::Subject;
use crate::ui::app::App;
use crate::ui::theme::{self, ACCENT, BAD, CAUTION, GOOD, LEAVING, MUTED, PLAIN};
use crate::ui::widgets::bar;
use crate::ui::widgets::lines::{focused_rule, line, put, rule, span, tail, text, within};
use crate::ui::widgets::table::{Column, Table, cell, count, gap};
use std::cmp::Reverse;

/// How long another writer's change of replicas stays in view.
const RECENT: std::time::Duration = std::time::Duration::from_secs(600);

pub fn heading(
    app: &App,
    workload: &Workload,
    rollout: &Rollout,
    width: u16,
) -> Vec<Line<'static>> {
    let rule = if app.pods.is_some() {
        focused_rule
    } else {
        rule
    };
    let (name, details) = (
        app.session.scope.label(workload),
        model::details(rollout, workload, &app.session.model, app.session.now).join(" · "),
    );
    if name.len() + details.chars().count() + 8 <= width.into() {
        vec![rule(&name, &details, width)]
    } else {
        [vec![rule(&name, "", width)], text(&details, MUTED, width)].concat()
    }
}

pub fn images(app: &App, revision: &RevisionSummary) -> String {
    app.session
        .model
        .revision(revision.uid)
        .map(|revision| revision.template.images.to_string())
        .unwrap_or_default()
}

pub fn draw(app: &App, subject: Subject, area: &mut Rect, buffer: &mut Buffer) {
    let Subject {
        workload, rollout, ..
    } = subject;
    let width = usize::from(area.width);
    let longest = |of: &dyn Fn(&RevisionSummary) -> usize| {
        rollout.revisions.iter().map(of).max().unwrap_or(0)
    };
    let name =
        longest(&|revision| revision.name.len() + rollout.remark_on(revision, workload).len() + 1)
            .clamp(10, (width / 3).max(10));
    let spare = width.saturating_sub(1 + 3 + name + 22 + 8 * gap(area.width));
    let image = longest(&|revision| images(app, revision).len())
        .max(5)
        .min(spare * 3 / 4);
    let table = Table::new(
        [
            Column::right("REV", 3),
            Column::left(
                if workload.kind.revision_resource() == Resource::Of(Kind::ReplicaSet) {
                    "REPLICASET"
                } else {
                    "REVISION"
                },
                name,
            ),
            Column::left("IMAGE", image),
            Column::right("WANT", 4),
            Column::right("READY", 5),
            Column::right("START", 5),
            Column::right("FAIL", 4),
            Column::right("TERM", 4),
            Column::left("", spare - image),
        ],
        area.width,
    );
    let all_images = Vec::from_iter(rollout.revisions.iter().map(|it| images(app, it)));
    let all_images = Vec::from_iter(all_images.iter().map(String::as_str));
    let scale = longest(&|revision| revision.pods.footprint() as usize) as u32;
    let rows = rollout.revisions.iter().map(|revision| {
        let (pods, remark) = (revision.pods, rollout.remark_on(revision, workload));
        let label = span(
            tail(&revision.name, name.saturating_sub(remark.len() + 1).max(6)),
            PLAIN,
        );
        let new_ready = if revision.current { pods.ready } else { 0 };
        let cells = [
            cell(
                revision
                    .number
                    .map_or("·".into(), |number| number.to_string()),
                MUTED,
            ),
            Line::from(vec![
                label,
                span(
                    format!(" {remark}"),
                    if revision.current { ACCENT } else { MUTED },
                ),
            ]),
            cell(
                shorten_image(&images(app, revision), &all_images, image),
                PLAIN,
            ),
            count(revision.desired, PLAIN),
            count(pods.ready, GOOD),
            count(pods.starting, ACCENT),
            count(pods.failing, BAD),
            count(pods.terminating, LEAVING),
            bar::draw(pods, new_ready, None, scale, spare - image),
        ];
        table.row(false, cells)
    });
    let lines = heading(app, workload, rollout, area.width)
        .into_iter()
        .chain([table.heading()])
        .chain(rows)
        .chain(remarks(app, subject, width as u16));
    put(area, buffer, within(lines.collect(), area.height.into()));
}

/// All its ports on one line, the worst first.
fn services(subject: Subject) -> Option<Line<'static>> {
    if let Some(unchecked) = model::services_unchecked(subject.model) {
        return Some(line(unchecked, MUTED));
    }
    let mut ports = model::service_lines(subject.rollout, subject.model);
    ports.sort_by_key(|(_, served)| Reverse(*served));
    let mut ports = ports.into_iter();
    let (first, served) = ports.next()?;
    let mut line = line(first, theme::of_served(served));
    for (words, served) in ports {
        let words = words.trim_start_matches("Service ").to_owned();
        line.extend([span(" · ", MUTED), span(words, theme::of_served(served))]);
    }
    Some(line)
}

/// In brief. `x` has them in full.
fn remarks(app: &App, subject: Subject, width: u16) -> Vec<Line<'static>> {
    let Subject {
        workload,
        rollout,
        model,
        now,
        ..
    } = subject;
    let mut lines = Vec::from_iter(services(subject));
    let is_on_the_row = our_doing(app, subject).is_none();
    for cause in rollout.causes.iter().skip(is_on_the_row.into()).take(2) {
        lines.push(line(cause.sentence_at(now), CAUTION));
    }
    if let Some(start) = subject
        .rollout_starts()
        .latest()
        .filter(|start| !start.is_first())
    {
        lines.push(line(
            format!("Last change, {}: {}", start.when(now), start.in_full()),
            PLAIN,
        ));
    }
    for change in model.unreverted_changes(workload) {
        lines.push(line(
            format!("* {}. Press m to put it back", change.in_full(now)),
            CAUTION,
        ));
    }
    let stops = model.stops(workload.uid);
    lines.extend(stops.map(|stops| line(stops.sentence(), MUTED)));
    lines.extend(rollout.excess().map(|excess| line(excess, CAUTION)));
    lines.extend(pacer::note(app, subject).map(|note| line(note, MUTED)));
    let (ready, floor) = (rollout.pods.ready, rollout.floor);
    if ready < floor {
        lines.push(line(
            format!("{ready} ready, under the floor of {floor} that a rollout should keep"),
            if ready == 0 { BAD } else { CAUTION },
        ));
    }
    // A surge is no news beside the table's own figures.
    let is_a_surge =
        rollout.has_old_pods() && (workload.desired..=rollout.budget).contains(&rollout.wanted());
    let mismatch = rollout.mismatch(workload).filter(|_| !is_a_surge);
    lines.extend(mismatch.map(|mismatch| line(mismatch, MUTED)));
    lines.extend(
        model
            .autoscaler_of(workload)
            .map(|autoscaler| line(autoscaler.describe(), MUTED)),
    );
    for budget in model.disruption_budgets_of(workload) {
        lines.push(line(budget.describe(), MUTED));
    }
    let timeline = model
        .timeline(workload.uid)
        .map(Timeline::entries)
        .unwrap_or_default();
    let is_an_apply = |event: &TimelineEvent| match event {
        TimelineEvent::Scaled { by: Some(by), .. } => by.applied,
        _ => false,
    };
    if let Some((at, applied)) = timeline.iter().rfind(|(_, event)| is_an_apply(event))
        && now.since(*at) < RECENT
    {
        lines.push(line(
            format!("{applied}, {} ago", age(now.since(*at))),
            CAUTION,
        ));
    }
    for warning in workload_warnings(subject) {
        let words = match warning.message.split_once(". ") {
            Some((first, _)) if warning.message.len() >= width.into() => format!("{first}."),
            _ => warning.message,
        };
        lines.extend(within(text(&words, CAUTION, width), 2));
    }
    lines
}

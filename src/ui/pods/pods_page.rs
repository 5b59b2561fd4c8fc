//! One workload's pods, grouped by revision.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::pod_table::{PodTable, explained};
use super::{PodList, PodRow};
use crate::model::{Class, Pod, RevisionSummary, Rollout, Workload, count_of, shorten_image};
use crate::plan::subject::Subject;
use crate::ui::app::App;
use crate::ui::theme::{self, ACCENT, CAUTION, MUTED, PLAIN, STRONG};
use crate::ui::widgets::bar;
use crate::ui::widgets::lines::{line, put, span, tail};
use crate::ui::workloads::revisions;
use crate::ui::workloads::state::state_span;

pub fn draw(app: &App, list: &PodList, subject: Subject, mut area: Rect, buffer: &mut Buffer) {
    let Subject {
        workload, rollout, ..
    } = subject;
    let heading = revisions::heading(app, workload, rollout, area.width);
    put(&mut area, buffer, heading);
    if !app.workloads.has_counts() {
        return put(&mut area, buffer, [line("Loading…", PLAIN)]);
    }
    let status = status(app, subject, area.width);
    put(&mut area, buffer, [status]);

    let visible = list
        .cursor
        .visible(list.rows.len(), area.height.saturating_sub(2).into());
    let rows = &list.rows[visible];
    let pod_in = |row: &PodRow| app.session.model.pod(row.pod()?);
    let pods: Vec<&Pod> = rows.iter().filter_map(pod_in).collect();
    let table = PodTable::new(app, &pods, Some(&list.places), area.width);
    let width = area.width;
    let lines = rows.iter().filter_map(|row| match row {
        PodRow::Revision(uid) => Some(revision_line(
            app,
            workload,
            rollout,
            rollout.revision(*uid)?,
            width,
        )),
        PodRow::Pod(uid) => {
            let is_selected = list.cursor.selected == Some(*uid);
            Some(table.row(pod_in(row)?, is_selected, list.marked.contains(uid)))
        }
    });
    let mut summary = summary(list, rollout);
    if let Some(place) = list.cursor.selected.and_then(|uid| list.places.get(&uid))
        && !table.explains_places
    {
        summary += span(
            format!(" · in a scale-down, this pod {}", explained(place)),
            MUTED,
        );
    }
    put(
        &mut area,
        buffer,
        [table.heading()].into_iter().chain(lines).chain([summary]),
    );
}

fn status(app: &App, subject: Subject, width: u16) -> Line<'static> {
    let (workload, rollout) = (subject.workload, subject.rollout);
    let (pods, floor) = (rollout.pods, rollout.floor);
    let mut line = Line::from(" ") + state_span(&app.session, subject) + span("  ", PLAIN);
    line.extend(bar::of_rollout(rollout, usize::from(width) / 5));
    let ready = format!("  ready {}/{}, floor {floor}", pods.ready, workload.desired);
    line + span(ready, if pods.ready < floor { CAUTION } else { PLAIN })
        + span(" · ", MUTED)
        + span(
            rollout.total(),
            if rollout.over_budget() > 0 {
                CAUTION
            } else {
                PLAIN
            },
        )
}

fn revision_line(
    app: &App,
    workload: &Workload,
    rollout: &Rollout,
    revision: &RevisionSummary,
    width: u16,
) -> Line<'static> {
    let number = revision
        .number
        .map(|number| format!("rev {number} "))
        .unwrap_or_default();
    let name = tail(&revision.name, usize::from(width) / 4);
    let mut line = line(format!("{number}{name}"), STRONG);
    line.extend(
        Some(rollout.remark_on(revision, workload))
            .filter(|remark| !remark.is_empty())
            .map(|remark| span(format!(" {remark}"), ACCENT)),
    );
    line += span(format!(" · wants {}", revision.desired), MUTED);
    let classes = [
        Class::Ready,
        Class::Starting,
        Class::Failing,
        Class::Terminating,
    ];
    for class in classes
        .into_iter()
        .filter(|class| revision.pods[*class] > 0)
    {
        line.extend([
            span(" · ", MUTED),
            span(
                format!("{} {}", revision.pods[class], class.name()),
                theme::of_class(class),
            ),
        ]);
    }
    let room = usize::from(width).saturating_sub(line.width() + 2);
    let images = shorten_image(&revisions::images(app, revision), &[], room);
    line + span(format!("  {images}"), MUTED)
}

fn summary(list: &PodList, rollout: &Rollout) -> Line<'static> {
    let shown = list.rows.len().saturating_sub(rollout.revisions.len());
    let mut summary = format!(
        "{}, sorted by {}",
        count_of(shown, "pod"),
        list.order.name()
    );
    summary.extend(list.cursor.reversed.then_some(", reversed"));
    summary.extend((!list.cursor.filter.value().is_empty()).then_some(", filtered"));
    let marked =
        (!list.marked.is_empty()).then(|| span(format!(" · {} marked", list.marked.len()), ACCENT));
    marked
        .into_iter()
        .fold(line(summary, MUTED), |line, marked| line + marked)
}

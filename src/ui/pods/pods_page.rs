//! One workload's pods, grouped by revision.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::pod_table::{PodTable, explained};
use super::{PodList, PodRow};
use crate::model::{Pod, RevisionSummary, Rollout, Workload, count_of};
use crate::plan::subject::Subject;
use crate::ui::app::App;
use crate::ui::theme::{self, ACCENT, BAD, CAUTION, MUTED, PLAIN, STRONG};
use crate::ui::widgets::bar::{self, STACK};
use crate::ui::widgets::lines::{line, put, span};
use crate::ui::workloads::revisions;

pub fn draw(app: &App, list: &PodList, subject: Subject, mut area: Rect, buffer: &mut Buffer) {
    let Subject {
        workload, rollout, ..
    } = subject;
    let heading = revisions::heading(app, workload, rollout, area.width);
    put(&mut area, buffer, heading);
    if !app.workloads.has_counts() {
        return put(&mut area, buffer, [line("Loading…", PLAIN)]);
    }
    let status = status(app, workload, rollout, area.width);
    put(&mut area, buffer, [status]);

    let visible = list
        .cursor
        .visible(list.rows.len(), area.height.saturating_sub(2).into());
    let rows = &list.rows[visible];
    let pod_in = |row: &PodRow| app.session.model.pod(row.pod()?);
    let pods: Vec<&Pod> = rows.iter().filter_map(pod_in).collect();
    let table = PodTable::new(app, &pods, Some(&list.places), area.width);
    let lines = rows.iter().filter_map(|row| match row {
        PodRow::Revision(uid) => Some(revision_line(
            app,
            workload,
            rollout,
            rollout.revision(*uid)?,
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
        summary += span(format!(" · this one {}", explained(place)), MUTED);
    }
    put(
        &mut area,
        buffer,
        [table.heading()].into_iter().chain(lines).chain([summary]),
    );
}

fn status(app: &App, workload: &Workload, rollout: &Rollout, width: u16) -> Line<'static> {
    let (pods, floor) = (rollout.pods, rollout.floor);
    let state = rollout.state_with_age(app.session.now);
    let mut line = line(format!("{state}  "), theme::of_state(rollout.state));
    let scale = rollout.budget.max(pods.footprint());
    line.extend(bar::draw(
        pods,
        rollout.budget_in_force(),
        scale,
        usize::from(width) / 4,
    ));
    let ready = format!("  ready {}/{}, floor {floor}", pods.ready, workload.desired);
    line + span(ready, if pods.ready < floor { BAD } else { PLAIN })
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
) -> Line<'static> {
    let number = revision
        .number
        .map(|number| format!("rev {number} "))
        .unwrap_or_default();
    let mut line = line(format!("{number}{}", revision.name), STRONG);
    line.extend(
        Some(rollout.remark_on(revision, workload))
            .filter(|remark| !remark.is_empty())
            .map(|remark| span(format!(" {remark}"), ACCENT)),
    );
    line += span(format!(" · wants {}", revision.desired), MUTED);
    for class in STACK.into_iter().filter(|class| revision.pods[*class] > 0) {
        line.extend([
            span(" · ", MUTED),
            span(
                format!("{} {}", revision.pods[class], class.name()),
                theme::of_class(class).1,
            ),
        ]);
    }
    line + span(format!("  {}", revisions::images(app, revision)), MUTED)
}

fn summary(list: &PodList, rollout: &Rollout) -> Line<'static> {
    let shown = list.rows.len().saturating_sub(rollout.revisions.len());
    let mut summary = format!("{} by {}", count_of(shown, "pod"), list.order.name());
    summary.extend(list.cursor.reversed.then_some(", reversed"));
    summary.extend((!list.cursor.filter.value().is_empty()).then_some(", filtered"));
    let marked =
        (!list.marked.is_empty()).then(|| span(format!(" · {} marked", list.marked.len()), ACCENT));
    marked
        .into_iter()
        .fold(line(summary, MUTED), |line, marked| line + marked)
}

//! One workload's pods, grouped by revision.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::bar::{self, STACK};
use super::lines::{line, put, span, tail};
use super::revisions;
use super::table::{Column, Table, cell, count, gap};
use super::theme::{self, ACCENT, BAD, CAUTION, MUTED, PLAIN, STRONG};
use crate::app::{App, PodList, PodRow};
use crate::change::Subject;
use crate::model::{Class, Place, Pod, RevisionSummary, Rollout, Workload};
use crate::words::{age, count_of};

pub fn draw(app: &App, list: &PodList, subject: Subject, mut area: Rect, buffer: &mut Buffer) {
    let Subject {
        workload, rollout, ..
    } = subject;
    let heading = revisions::heading(app, workload, rollout, area.width);
    put(&mut area, buffer, heading);
    if !app.workloads.has_counts() {
        return put(&mut area, buffer, [line("Loading…", PLAIN)]);
    }
    let standing = standing(app, workload, rollout, area.width);
    put(&mut area, buffer, [standing]);

    let visible = list
        .cursor
        .visible(list.rows.len(), area.height.saturating_sub(2).into());
    let rows = &list.rows[visible];
    let pods = || {
        rows.iter().filter_map(|row| {
            if let PodRow::Pod(uid) = row {
                app.session.model.pod(*uid)
            } else {
                None
            }
        })
    };
    let longest = |of: &dyn Fn(&Pod) -> usize| pods().map(of).max().unwrap_or(0);
    let wide = area.width >= 120;
    let cost = longest(&|pod| pod.cost_text().map_or(0, |cost| cost.len())).clamp(4, 11);
    let (restarts, containers, order) = if wide { (8, 5, 24) } else { (3, 0, 16) };
    let spare = usize::from(area.width)
        .saturating_sub(2 + 11 + containers + 4 + restarts + cost + order + 8 * gap(area.width));
    let node = longest(&|pod| pod.node.len()).max(4).min(spare / 4);
    // Where the whole name does not fit, the revision's line above says all but its last part.
    let (whole, room) = (longest(&|pod| pod.name.len()).max(4), (spare - node) / 2);
    let last_part = longest(&|pod| pod.name.rsplit('-').next().map_or(0, str::len) + 2);
    let name = if whole <= room {
        whole
    } else {
        last_part.max(4).min(room)
    };
    let table = Table::new(
        [
            Column::left(" POD", name + 1),
            Column::left("CLASS", 11),
            Column::right("READY", containers),
            Column::left("REASON", spare.saturating_sub(name + node).min(44)),
            Column::left("NODE", node),
            Column::right("AGE", 4),
            Column::right(if wide { "RESTARTS" } else { "RST" }, restarts),
            Column::right("COST", cost),
            Column::left("SCALE-DOWN", order),
        ],
        area.width,
    );
    let lines = rows.iter().filter_map(|row| match row {
        PodRow::Revision(uid) => Some(revision_line(
            app,
            workload,
            rollout,
            rollout.revision(*uid)?,
        )),
        PodRow::Pod(uid) => Some(table.row(
            list.cursor.selected == Some(*uid),
            cells(app, list, app.session.model.pod(*uid)?, name, node),
        )),
    });
    put(
        &mut area,
        buffer,
        [table.heading()]
            .into_iter()
            .chain(lines)
            .chain([summary(list, rollout)]),
    );
}

fn standing(app: &App, workload: &Workload, rollout: &Rollout, width: u16) -> Line<'static> {
    let (pods, over) = (rollout.pods, rollout.over_budget() > 0);
    let mut line = line(
        format!("{}  ", rollout.state_with_age(app.session.now)),
        theme::of_state(rollout.state),
    );
    line.extend(bar::draw(
        pods,
        Some(rollout.budget),
        rollout.budget.max(pods.footprint()),
        usize::from(width) / 4,
    ));
    line + span(
        format!(
            "  ready {}/{}, floor {}",
            pods.ready, workload.desired, rollout.floor
        ),
        if pods.ready < rollout.floor {
            BAD
        } else {
            PLAIN
        },
    ) + span(" · ", MUTED)
        + span(
            format!(
                "footprint {}/{}{}",
                pods.footprint(),
                rollout.budget,
                if over { " !" } else { "" }
            ),
            if over { CAUTION } else { PLAIN },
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
        Some(revision.remark(workload, rollout))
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

fn cells(
    app: &App,
    list: &PodList,
    pod: &Pod,
    name_width: usize,
    node_width: usize,
) -> [Line<'static>; 9] {
    let rollout = app.session.model.rollout(list.workload);
    let class = rollout.map_or(pod.class(), |(_, rollout)| rollout.class_of(pod));
    let overdue = pod.due().is_some_and(|due| due <= app.session.now);
    let mark = span(
        if list.marked.contains(&pod.uid) {
            "●"
        } else {
            " "
        },
        ACCENT,
    );
    [
        Line::from(vec![
            mark,
            span(
                tail(&pod.name, name_width),
                if pod.is_active() { PLAIN } else { MUTED },
            ),
        ]),
        cell(class.name(), theme::of_class(class).1),
        cell(
            format!("{}/{}", pod.containers_ready, pod.containers),
            MUTED,
        ),
        cell(
            pod.reason(app.session.now),
            if overdue || class == Class::Failing {
                BAD
            } else {
                PLAIN
            },
        ),
        cell(tail(&pod.node, node_width), MUTED),
        cell(age(app.session.now.since(pod.created)), MUTED),
        count(pod.restarts.max(pod.sidecar_restarts), CAUTION),
        pod.cost_text()
            .map_or(cell("·", MUTED), |cost| cell(cost, ACCENT)),
        match list.places.get(&pod.uid) {
            Some(found) if pod.is_active() => place(found),
            _ => Line::default(),
        },
    ]
}

fn place(Place { range, reason }: &Place) -> Line<'static> {
    let (first, last) = (range.earliest + 1, range.latest + 1);
    let position = if first == last {
        first.to_string()
    } else {
        format!("{first}–{last}")
    };
    Line::from(vec![
        span(position, if first == 1 { CAUTION } else { PLAIN }),
        span(format!(" {reason}"), MUTED),
    ])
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

//! The overview: a row for each workload.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::lines::{both_ends, line, put, span, text};
use super::table::{Column, Table, cell, count, gap};
use super::theme::{self, ACCENT, BAD, CAUTION, LEAVING, MUTED, PLAIN};
use super::{bar, pacing};
use crate::app::{App, WorkloadOrder};
use crate::change::{Operation, Subject};
use crate::model::{Health, RECENT, Rollout, State, Workload};

pub fn draw(app: &App, mut area: Rect, buffer: &mut Buffer) {
    let list = &app.workloads;
    let mut left_out = Vec::from_iter(list.omissions.sentence("f shows them"));
    if let marked @ 1.. = list.marked.len() {
        left_out.insert(0, format!("{marked} marked"));
    }
    if list.rows.is_empty() {
        let message = match app.session.model.health() {
            _ if !list.states.is_empty() => "No workload matches the filter.".into(),
            Health::Live => {
                list.omissions.nothing_found(&app.session.scope) + " Press N for another namespace."
            }
            Health::Loading => "Loading…".into(),
            _ => format!(
                "What is in {} is unknown. Press N for another namespace.",
                app.session.scope.place()
            ),
        };
        let lines = text(&message, PLAIN, area.width);
        return put(
            &mut area,
            buffer,
            [Line::default()]
                .into_iter()
                .chain(lines)
                .chain([line(left_out.join(" · "), MUTED)]),
        );
    }
    let shows_position = !left_out.is_empty()
        || list.rows.len() >= area.height.into()
        || list.order != WorkloadOrder::default()
        || list.cursor.reversed;
    let visible = list.cursor.visible(
        list.rows.len(),
        area.height
            .saturating_sub(1 + u16::from(shows_position))
            .into(),
    );
    let rollouts: Vec<_> = list.rows[visible.clone()]
        .iter()
        .filter_map(|uid| app.session.model.rollout(*uid))
        .collect();

    let width = usize::from(area.width);
    let longest = |of: &dyn Fn(&Workload, &Rollout) -> usize| {
        rollouts
            .iter()
            .map(|(workload, rollout)| of(workload, rollout))
            .max()
            .unwrap_or(0)
    };
    let name = longest(&|workload, _| {
        workload.label(&app.session.scope).len() + signs(app, workload).len()
    })
    .min(width / 4)
    .max(8);
    let digits = longest(&|_, rollout| {
        rollout
            .budget
            .max(rollout.pods.footprint())
            .to_string()
            .len()
    })
    .max(2);
    let figures = [
        2 * digits + 1,
        digits.max(5),
        digits.max(4),
        digits.max(4),
        (2 * digits + 3).max(9),
    ];
    let spare =
        width.saturating_sub(1 + name + 11 + figures.iter().sum::<usize>() + 8 * gap(area.width));
    let bar_width = if spare >= 36 {
        (spare * 2 / 5).min(longest(&|_, rollout| scale(rollout) as usize + 1).max(12))
    } else {
        0
    };
    let table = Table::new(
        [
            Column::left("WORKLOAD", name),
            Column::left("STATE", 11),
            Column::left("PODS", bar_width),
            Column::right("READY", figures[0]),
            Column::right("START", figures[1]),
            Column::right("FAIL", figures[2]),
            Column::right("TERM", figures[3]),
            Column::right("FOOTPRINT", figures[4]),
            Column::left(
                "WHY",
                spare - bar_width + if bar_width == 0 { gap(area.width) } else { 0 },
            ),
        ],
        area.width,
    );
    let rows = rollouts.iter().map(|(workload, rollout)| {
        table.row(
            list.cursor.selected == Some(workload.uid),
            cells(app, workload, rollout, name, bar_width),
        )
    });
    let order = format!(
        "by {}{}",
        list.order.name(),
        if list.cursor.reversed {
            ", reversed"
        } else {
            ""
        }
    );
    let position = format!(
        "{}–{} of {}, {order}",
        visible.start + 1,
        visible.end,
        list.rows.len()
    );
    let position =
        shows_position.then(|| line([vec![position], left_out].concat().join(" · "), MUTED));
    put(
        &mut area,
        buffer,
        [table.heading()].into_iter().chain(rows).chain(position),
    );
}

/// Beside a name.
struct Signs {
    mark: &'static str,
    stands: &'static str,
}

impl Signs {
    fn len(&self) -> usize {
        self.mark.chars().count() + self.stands.len()
    }
}

fn signs(app: &App, workload: &Workload) -> Signs {
    let marked = &app.workloads.marked;
    let stands = app
        .session
        .model
        .standing_changes(workload)
        .next()
        .is_some();
    Signs {
        mark: match marked.contains(&workload.uid) {
            true => "● ",
            false if marked.is_empty() => "",
            false => "  ",
        },
        stands: if stands { "*" } else { "" },
    }
}

/// What was done to it lately. It follows the reason, and so is what gets cut.
fn lately(subject: Subject) -> Vec<Span<'static>> {
    let Subject {
        workload,
        model,
        now,
        ..
    } = subject;
    let standing = model.standing_changes(workload);
    let mut parts: Vec<Span> = standing
        .map(|change| span(change.with_age(now), CAUTION))
        .collect();
    if let Some(update) = subject.rollout.last_update
        && let Some(onset) = subject.onsets().latest()
    {
        let style = if now.since(update) < RECENT {
            ACCENT
        } else {
            MUTED
        };
        parts.push(span(
            format!("{}: {}", onset.when(now), onset.digest()),
            style,
        ));
    }
    parts
}

fn scale(rollout: &Rollout) -> u32 {
    rollout.budget.max(rollout.pods.footprint())
}

fn cells(
    app: &App,
    workload: &Workload,
    rollout: &Rollout,
    name_width: usize,
    bar_width: usize,
) -> [Line<'static>; 9] {
    let signs = signs(app, workload);
    let label = both_ends(
        &workload.label(&app.session.scope),
        name_width - signs.len(),
    );
    let name = Line::from(vec![
        span(signs.mark, ACCENT),
        span(label, PLAIN),
        span(signs.stands, CAUTION),
    ]);
    if !app.workloads.has_counts() {
        // Half-loaded counts would read as an outage.
        let mut cells: [Line; 9] = Default::default();
        (cells[0], cells[1], cells[3]) = (
            name,
            cell("loading", MUTED),
            cell(format!("?/{}", workload.desired), MUTED),
        );
        return cells;
    }
    let pods = rollout.pods;
    let over = rollout.over_budget() > 0;
    let ready_style = if pods.ready < rollout.floor {
        BAD
    } else {
        PLAIN
    };
    let writing = app
        .session
        .runner
        .running()
        .find(|operation| operation.plan.workload == workload.uid);
    let subject = app.session.world().about(workload, rollout);
    let mut why = match writing.and_then(Operation::activity) {
        Some(activity) => cell(format!("your change: {activity}"), ACCENT),
        None if let Some(why) = pacing::why(app, subject) => cell(why, ACCENT),
        None => cell(
            rollout.why(workload, &app.session.model, app.session.now),
            if rollout.state <= State::Degraded {
                PLAIN
            } else if rollout.is_capped() {
                CAUTION
            } else {
                MUTED
            },
        ),
    };
    for part in lately(subject) {
        if why.width() > 0 {
            why += span(" · ", MUTED);
        }
        why += part;
    }
    [
        name,
        cell(
            pacing::state(app, subject),
            if rollout.state == State::Complete && rollout.is_capped() {
                CAUTION
            } else {
                theme::of_state(rollout.state)
            },
        ),
        bar::draw(pods, Some(rollout.budget), scale(rollout), bar_width),
        Line::from(vec![
            span(pods.ready, ready_style),
            span(format!("/{}", workload.desired), PLAIN),
        ]),
        count(pods.starting, ACCENT),
        count(pods.failing, BAD),
        count(pods.terminating, LEAVING),
        cell(
            format!(
                "{}/{}{}",
                pods.footprint(),
                rollout.budget,
                if over { " !" } else { "  " }
            ),
            if over { CAUTION } else { PLAIN },
        ),
        why,
    ]
}

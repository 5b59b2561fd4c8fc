//! A workload's row in the overview. Its reason goes under it rather than be cut.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::pacer;
use crate::model::{self, RECENT, Rollout, Served, State, Workload};
use crate::plan::subject::Subject;
use crate::runner::Operation;
use crate::ui::app::App;
use crate::ui::theme::{self, ACCENT, BAD, CAUTION, LEAVING, MUTED, PLAIN};
use crate::ui::widgets::bar;
use crate::ui::widgets::lines::{both_ends, paragraph, span, within};
use crate::ui::widgets::table::{Column, Table, cell, count, gap};

const STATE_WIDTH: usize = 11;
/// In less, not even a rollout's progress can be told.
const TELLING_WIDTH: usize = 26;
const REASON_LINES: usize = 3;

pub struct Rows<'a> {
    app: &'a App,
    table: Table<10>,
    width: u16,
    name_width: usize,
    bar_width: usize,
    reason_width: usize,
}

impl<'a> Rows<'a> {
    /// With columns that fit these workloads.
    pub fn new(app: &'a App, subjects: &[Subject], width: u16) -> Self {
        let longest = |of: &dyn Fn(&Subject) -> usize| subjects.iter().map(of).max().unwrap_or(0);
        let label = |it: &Subject| app.session.scope.label(it.workload).len();
        let name_width = longest(&|it| label(it) + signs(app, it.workload).len())
            .min((width / 3).max(width.saturating_sub(72)).into())
            .max(8);
        let most_pods = longest(&|it| scale(it.rollout).max(it.workload.desired) as usize);
        let digits = most_pods.to_string().len().max(2);
        let has_a_budget = subjects.iter().any(|it| it.rollout.is_replacing());
        let mut columns = [
            Column::left("WORKLOAD", name_width),
            Column::left("STATE", STATE_WIDTH),
            Column::left("PODS", 0),
            Column::right("READY", 2 * digits + 1),
            Column::right("START", digits.max(5)),
            Column::right("FAIL", digits.max(4)),
            Column::right("TERM", digits.max(4)),
            Column::right("TOTAL", digits.max(5)),
            Column::right("BUDGET", if has_a_budget { (digits + 2).max(6) } else { 0 }),
            Column::left("WHY", 0),
        ];
        let spare = Table::new(columns, width).spare(width);
        let bar_width = if spare >= TELLING_WIDTH + 12 {
            (spare / 3).min((most_pods + 1).max(12))
        } else {
            0
        };
        let reason_width = match bar_width {
            0 => spare,
            _ => spare - bar_width - gap(width),
        };
        (columns[2].width, columns[9].width) = (bar_width, reason_width);
        Self {
            app,
            table: Table::new(columns, width),
            width,
            name_width,
            bar_width,
            reason_width,
        }
    }

    pub fn heading(&self) -> Line<'static> {
        self.table.heading()
    }

    pub fn height(&self, subject: Subject) -> usize {
        1 + self.below(subject).len()
    }

    pub fn lines(&self, subject: Subject) -> Vec<Line<'static>> {
        let is_selected = self.app.workloads.cursor.selected == Some(subject.workload.uid);
        let mut lines = self.below(subject);
        let cells = self.cells(subject, lines.is_empty());
        for line in lines.iter_mut().filter(|_| is_selected) {
            line.spans[0] = span("▌  ", ACCENT);
        }
        lines.insert(0, self.table.row(is_selected, cells));
        lines
    }

    /// Progress changes by the second, so its place depends on the column alone.
    fn below(&self, subject: Subject) -> Vec<Line<'static>> {
        let rollout = subject.rollout;
        let is_trouble = rollout.state <= State::Degraded || !rollout.causes.is_empty();
        let is_cramped = rollout.state != State::Complete && self.reason_width < TELLING_WIDTH;
        if !self.app.workloads.has_counts() || !(is_trouble || is_cramped) {
            return Vec::new();
        }
        let (reason, style) = reason(self.app, subject);
        if reason.is_empty() || (is_trouble && reason.width() <= self.reason_width) {
            return Vec::new();
        }
        let lines = paragraph(Span::raw("   "), &reason, style, self.width);
        within(lines, REASON_LINES)
    }

    fn cells(&self, subject: Subject, has_the_reason: bool) -> [Line<'static>; 10] {
        let (
            app,
            Subject {
                workload, rollout, ..
            },
        ) = (self.app, subject);
        let signs = signs(app, workload);
        let label = app.session.scope.label(workload);
        let name = Line::from(vec![
            span(signs.mark, ACCENT),
            span(both_ends(&label, self.name_width - signs.len()), PLAIN),
            span(signs.stands, CAUTION),
        ]);
        if !app.workloads.has_counts() {
            // Half-loaded counts would read as an outage.
            let mut cells: [Line; 10] = Default::default();
            cells[0] = name;
            cells[1] = cell("loading", MUTED);
            cells[3] = cell(format!("?/{}", workload.desired), MUTED);
            return cells;
        }
        let mut why = Line::default();
        if has_the_reason {
            let (reason, style) = reason(app, subject);
            why += span(reason, style);
        }
        for part in lately(subject) {
            if why.width() > 0 {
                why += span(" · ", MUTED);
            }
            why += part;
        }
        let pods = rollout.pods;
        let state_style = match rollout.state {
            _ if rollout.unserved().is_some() || rollout.services.for_users() == Served::Not => BAD,
            State::Complete if rollout.is_capped() => CAUTION,
            state => theme::of_state(state),
        };
        let ready_style = if pods.ready < rollout.floor {
            BAD
        } else {
            PLAIN
        };
        let budget = match rollout.budget_mark() {
            Some(budget) if rollout.over_budget() == 0 => budget + "  ",
            alarming => alarming.unwrap_or_default(),
        };
        let total_style = if rollout.over_budget() > 0 {
            CAUTION
        } else {
            PLAIN
        };
        [
            name,
            cell(pacer::state(app, subject), state_style),
            bar::draw(
                pods,
                rollout.budget_in_force(),
                scale(rollout),
                self.bar_width,
            ),
            cell(pods.ready, ready_style) + span(format!("/{}", workload.desired), PLAIN),
            count(pods.starting, ACCENT),
            count(pods.failing, BAD),
            count(pods.terminating, LEAVING),
            cell(pods.footprint(), total_style),
            cell(budget, total_style),
            why,
        ]
    }
}

fn reason(app: &App, subject: Subject) -> (String, Style) {
    let Subject {
        workload,
        rollout,
        model,
        now,
        ..
    } = subject;
    let style = match rollout.state {
        _ if rollout.unserved().is_some() => BAD,
        State::Failed | State::Stalled | State::Degraded => PLAIN,
        _ if rollout.is_capped() => CAUTION,
        _ => MUTED,
    };
    match our_doing(app, subject) {
        Some(doing) => (doing, ACCENT),
        None => (model::why(rollout, workload, model, now), style),
    }
}

/// It takes the reason's place.
pub fn our_doing(app: &App, subject: Subject) -> Option<String> {
    let mut running = app.session.runner.running();
    let writing = running.find(|operation| operation.plan.workload == subject.workload.uid);
    match writing.and_then(Operation::activity) {
        Some(activity) => Some(format!("your change: {activity}")),
        None => pacer::why(app, subject),
    }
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
        .unreverted_changes(workload)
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
    let unreverted = model.unreverted_changes(workload);
    let mut parts: Vec<Span> = unreverted
        .map(|change| span(change.with_age(now), CAUTION))
        .collect();
    if let Some(update) = subject.rollout.last_update
        && let Some(start) = subject.rollout_starts().latest()
    {
        let style = if now.since(update) < RECENT {
            ACCENT
        } else {
            MUTED
        };
        parts.push(span(
            format!("{}: {}", start.when(now), start.digest()),
            style,
        ));
    }
    parts
}

fn scale(rollout: &Rollout) -> u32 {
    rollout.budget.max(rollout.pods.footprint())
}

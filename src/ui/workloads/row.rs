//! A workload's row in the overview. Its reason goes under it rather than be cut.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::pacer;
use super::state::{STATE_WIDTH, state_span};
use crate::model::{self, Harm, RECENT, State, Workload, shorten};
use crate::plan::subject::Subject;
use crate::runner::Operation;
use crate::ui::app::App;
use crate::ui::theme::{ACCENT, BAD, CAUTION, LEAVING, MUTED, PLAIN};
use crate::ui::widgets::bar::{self, BANDS};
use crate::ui::widgets::lines::{paragraph, span, within};
use crate::ui::widgets::table::{Column, Table, cell, count, gap};

const BAR: usize = 2;
const STARTING: usize = 4;
const FAILING: usize = 5;
const TERMINATING: usize = 6;
const TOTAL: usize = 7;
const LIMIT: usize = 8;
const REASON: usize = 9;

/// Enough for the legend over it.
const NARROWEST_BAR: usize = 12;
/// In less, not even a rollout's progress can be told.
const TELLING_WIDTH: usize = 24;
/// The counts get only what is left beyond this.
const ROOMY_WIDTH: usize = 38;
const REASON_LINES: usize = 3;

pub struct Rows<'a> {
    app: &'a App,
    table: Table<10>,
    width: u16,
    /// Of the workloads that may be on screen together.
    labels: Vec<String>,
}

impl<'a> Rows<'a> {
    /// With columns that fit these workloads.
    pub fn new(app: &'a App, subjects: &[Subject], width: u16) -> Self {
        let longest = |of: &dyn Fn(&Subject) -> usize| subjects.iter().map(of).max().unwrap_or(0);
        let label = |it: &Subject| app.session.scope.label(it.workload);
        let name_width = longest(&|it| label(it).len() + signs(app, it.workload).len())
            .min((width * 3 / 10).max(width.saturating_sub(85)).into())
            .max(8);
        let most_pods = longest(&|it| it.rollout.budget.max(it.rollout.pods.footprint()) as usize);
        let digits = most_pods.to_string().len().max(2);
        let bar_width = (usize::from(width) / 7).min(most_pods + 1);
        let columns = [
            Column::left("WORKLOAD", name_width),
            Column::left("STATE", STATE_WIDTH),
            Column::left(
                "",
                if width >= 60 {
                    bar_width.max(NARROWEST_BAR)
                } else {
                    0
                },
            ),
            Column::right("READY", 2 * digits + 1),
            Column::right("START", 0),
            Column::right("FAIL", 0),
            Column::right("TERM", 0),
            Column::right("TOTAL", 0),
            Column::right("LIMIT", 0),
            Column::left("WHY", 0),
        ];
        let mut table = Table::new(columns, width);
        add_counts(&mut table, subjects, digits, width);
        table.columns[REASON].width = table.spare(width);
        Self {
            app,
            table,
            width,
            labels: subjects.iter().map(label).collect(),
        }
    }

    pub fn heading(&self) -> Line<'static> {
        let mut titles = self.table.titles();
        titles[BAR] = bar::legend(&BANDS[..2]).into();
        self.table.row(false, titles)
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
        let (rollout, room) = (subject.rollout, self.table.columns[REASON].width);
        let is_trouble = rollout.state <= State::Degraded || !rollout.causes.is_empty();
        let is_cramped = rollout.state != State::Complete && room < TELLING_WIDTH;
        if !self.app.workloads.has_counts() || !(is_trouble || is_cramped) {
            return Vec::new();
        }
        let (reason, style) = reason(self.app, subject);
        if reason.is_empty() || (is_trouble && reason.width() <= room) {
            return Vec::new();
        }
        let lines = paragraph(Span::raw("   "), &reason, style, self.width);
        within(lines, REASON_LINES)
    }

    fn name(&self, workload: &Workload) -> Line<'static> {
        let (label, signs) = (
            self.app.session.scope.label(workload),
            signs(self.app, workload),
        );
        let others = self.labels.iter().map(String::as_str);
        let name = shorten(&label, others, self.table.columns[0].width - signs.len());
        cell(signs.mark, ACCENT) + span(name, PLAIN) + span(signs.stands, CAUTION)
    }

    /// What does not fit is left out or said more briefly, so that nothing ends in mid-word.
    fn why(&self, subject: Subject, has_the_reason: bool) -> Line<'static> {
        let room = self.table.columns[REASON].width;
        let mut why = Line::default();
        if has_the_reason {
            let (mut reason, style) = reason(self.app, subject);
            while reason.width() > room
                && let Some(last_clause) = reason.rfind(", ")
            {
                reason.truncate(last_clause);
            }
            why += span(reason, style);
        }
        for (wordings, style) in lately(subject) {
            let joint = if why.width() > 0 { " · " } else { "" };
            let fits = |words: &String| why.width() + joint.width() + words.width() <= room;
            if let Some(words) = wordings.into_iter().find(fits) {
                why.extend([span(joint, MUTED), span(words, style)]);
            }
        }
        why
    }

    fn cells(&self, subject: Subject, has_the_reason: bool) -> [Line<'static>; 10] {
        let (workload, rollout, pods) = (subject.workload, subject.rollout, subject.rollout.pods);
        if !self.app.workloads.has_counts() {
            // Half-loaded counts would read as an outage.
            let mut cells: [Line; 10] = Default::default();
            cells[0] = self.name(workload);
            cells[1] = cell("○ loading", MUTED);
            cells[3] = cell(format!("?/{}", workload.desired), MUTED);
            return cells;
        }
        let ready_style = match Harm::of(rollout, workload) {
            Harm::Outage if pods.ready == 0 => BAD.bold(),
            Harm::ShortOfPods => CAUTION.bold(),
            _ => PLAIN,
        };
        let is_over = rollout.over_budget() > 0;
        let limit = match rollout.budget_mark() {
            Some(limit) if !is_over => limit + "  ",
            alarming => alarming.unwrap_or_default(),
        };
        let total_style = if is_over { CAUTION } else { PLAIN };
        [
            self.name(workload),
            state_span(&self.app.session, subject).into(),
            bar::of_rollout(rollout, self.table.columns[BAR].width),
            cell(pods.ready, ready_style) + span(format!("/{}", workload.desired), PLAIN),
            count(pods.starting, ACCENT),
            count(pods.failing, BAD),
            count(pods.terminating, LEAVING),
            cell(pods.footprint(), total_style),
            cell(limit, total_style),
            self.why(subject, has_the_reason),
        ]
    }
}

/// All of them where there is room, so that columns do not come and go. Otherwise the most telling
/// of those that hold more than zeros.
fn add_counts(table: &mut Table<10>, subjects: &[Subject], digits: usize, width: u16) {
    let any = |has: fn(&Subject) -> bool| subjects.iter().any(has);
    let has_a_limit = any(|it| it.rollout.is_replacing());
    let limit_width = if has_a_limit { (digits + 2).max(5) } else { 0 };
    let groups: [(bool, &[(usize, usize)]); 4] = [
        (
            any(|it| it.rollout.pods.terminating > 0),
            &[(TERMINATING, digits.max(4))],
        ),
        (
            any(|it| it.rollout.pods.failing > 0),
            &[(FAILING, digits.max(4))],
        ),
        (
            any(|it| it.rollout.pods.starting > 0),
            &[(STARTING, digits.max(5))],
        ),
        (has_a_limit, &[(TOTAL, digits.max(5)), (LIMIT, limit_width)]),
    ];
    let needs = |group: &[(usize, usize)]| -> usize {
        group.iter().map(|(_, cells)| cells + gap(width)).sum()
    };
    let for_all: usize = groups.iter().map(|(_, group)| needs(group)).sum();
    let has_room_for_all = table.spare(width) >= ROOMY_WIDTH + for_all;
    for (has_pods, group) in groups {
        if has_room_for_all || (has_pods && table.spare(width) >= ROOMY_WIDTH + needs(group)) {
            for (column, cells) in group {
                table.columns[*column].width = *cells;
            }
        }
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
    let style = match Harm::of(rollout, workload) {
        Harm::Outage => BAD,
        Harm::ShortOfPods | Harm::StillServing => PLAIN,
        Harm::None if rollout.is_capped() => CAUTION,
        Harm::None => MUTED,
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

/// What was done to it lately, each in its longest wording first.
fn lately(subject: Subject) -> Vec<(Vec<String>, Style)> {
    let now = subject.now;
    let mut parts = Vec::new();
    for change in subject.model.unreverted_changes(subject.workload) {
        parts.push((vec![change.with_age(now), change.what()], CAUTION));
    }
    if let Some(update) = subject.rollout.last_update
        && let Some(start) = subject.rollout_starts().latest()
    {
        let (when, digest) = (start.when(now), start.digest());
        let mut wordings = vec![format!("{when}: {digest}")];
        if let Some((first, _)) = digest.split_once(", ") {
            wordings.push(format!("{when}: {first}, …"));
        }
        wordings.extend(start.at.map(|_| format!("changed {when}")));
        let is_recent = now.since(update) < RECENT;
        parts.push((wordings, if is_recent { ACCENT } else { MUTED }));
    }
    parts
}

//! A workload's row in the overview. Its reason goes under it rather than be cut.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::pacer;
use super::state::{STATE_WIDTH, state_span};
use std::collections::BTreeSet;

use crate::model::{self, Harm, RECENT, State, Workload, cluster_in, context_label, shorten};
use crate::plan::subject::Subject;
use crate::runner::Operation;
use crate::ui::app::App;
use crate::ui::theme::{self, ACCENT, BAD, CAUTION, LEAVING, MUTED, PLAIN};
use crate::ui::widgets::bar::{self, BANDS};
use crate::ui::widgets::lines::{paragraph, span, within};
use crate::ui::widgets::table::{Column, Table, cell, count, gap};

const CONTEXT: usize = 1;
const TAG: usize = 2;
const STATE: usize = 3;
const BAR: usize = 4;
const READY: usize = 5;
const STARTING: usize = 6;
const FAILING: usize = 7;
const TERMINATING: usize = 8;
const TOTAL: usize = 9;
const LIMIT: usize = 10;
const REASON: usize = 11;
const COLUMNS: usize = 12;

/// Enough for the legend over it.
const NARROWEST_BAR: usize = 12;
/// In less, not even a rollout's progress can be told.
const TELLING_WIDTH: usize = 24;
/// The counts get only what is left beyond this.
const ROOMY_WIDTH: usize = 38;
const REASON_LINES: usize = 3;

/// A workload, in the context that has it.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub app: &'a App,
    pub subject: Subject<'a>,
    pub is_selected: bool,
}

pub struct Rows {
    table: Table<COLUMNS>,
    width: u16,
    /// Of the workloads that may be on screen together.
    labels: Vec<String>,
    contexts: Vec<String>,
    tags: Vec<String>,
}

impl Rows {
    /// With columns that fit these workloads.
    pub fn new(rows: &[Row], has_contexts: bool, width: u16) -> Self {
        let longest = |of: &dyn Fn(&Row) -> usize| rows.iter().map(of).max().unwrap_or(0);
        let label = |it: &Row| it.app.session.scope.label(it.subject.workload);
        let contexts =
            BTreeSet::from_iter(rows.iter().map(|it| it.app.session.info.context.as_str()));
        let context = |it: &Row| {
            context_label(&it.app.session.info.context, contexts.iter().copied()).to_owned()
        };
        let tag = |it: &Row| it.subject.workload.template.tag().to_owned();
        let (name_room, context_room, tag_room) = match has_contexts {
            true => (width * 9 / 40, (width / 7).max(7), width / 9),
            false => ((width * 3 / 10).max(width.saturating_sub(85)), 0, 0),
        };
        let name_width = longest(&|it| label(it).len() + signs(it.app, it.subject.workload).len());
        let most_pods = longest(&|it| {
            let rollout = it.subject.rollout;
            rollout.budget.max(rollout.pods.footprint()) as usize
        });
        let digits = most_pods.to_string().len().max(2);
        let bar_width = (usize::from(width) / 7).min(most_pods + 1);
        let columns = [
            Column::left("WORKLOAD", name_width.min(name_room.into()).max(8)),
            Column::left(
                "CONTEXT",
                longest(&|it| context(it).len())
                    .max(7)
                    .min(context_room.into()),
            ),
            Column::left(
                "TAG",
                longest(&|it| tag(it).len()).max(3).min(tag_room.into()),
            ),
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
        let subjects = Vec::from_iter(rows.iter().map(|row| row.subject));
        add_counts(&mut table, &subjects, digits, width);
        table.columns[REASON].width = table.spare(width);
        Self {
            table,
            width,
            labels: rows.iter().map(label).collect(),
            contexts: rows.iter().map(context).collect(),
            tags: rows.iter().map(tag).collect(),
        }
    }

    pub fn heading(&self) -> Line<'static> {
        let mut titles = self.table.titles();
        titles[BAR] = bar::legend(&BANDS[..2]).into();
        self.table.row(false, titles)
    }

    pub fn height(&self, row: Row) -> usize {
        1 + self.below(row).len()
    }

    pub fn lines(&self, row: Row) -> Vec<Line<'static>> {
        let is_selected = row.is_selected;
        let mut lines = self.below(row);
        let mut cells = self.cells(row, lines.is_empty());
        // Among several contexts, only the rows of the one that is lost are dimmed.
        if self.table.columns[CONTEXT].width > 0
            && row.app.workloads.has_counts()
            && !row.subject.world().is_live()
        {
            cells[STATE] = cell("○ stale", MUTED);
            let spans = cells[TAG..]
                .iter_mut()
                .chain(&mut lines)
                .flat_map(|it| &mut it.spans);
            spans.for_each(|span| span.style = MUTED);
        }
        for line in lines.iter_mut().filter(|_| is_selected) {
            line.spans[0] = span("▌  ", ACCENT);
        }
        lines.insert(0, self.table.row(is_selected, cells));
        lines
    }

    /// Progress changes by the second, so its place depends on the column alone.
    fn below(&self, Row { app, subject, .. }: Row) -> Vec<Line<'static>> {
        let (rollout, room) = (subject.rollout, self.table.columns[REASON].width);
        let is_trouble = rollout.state <= State::Degraded || !rollout.causes.is_empty();
        let is_cramped = rollout.state != State::Complete && room < TELLING_WIDTH;
        if !app.workloads.has_counts_of(subject) || !(is_trouble || is_cramped) {
            return Vec::new();
        }
        let (reason, style) = reason(app, subject);
        if reason.is_empty() || (is_trouble && reason.width() <= room) {
            return Vec::new();
        }
        let lines = paragraph(Span::raw("   "), &reason, style, self.width);
        within(lines, REASON_LINES)
    }

    fn name(&self, app: &App, workload: &Workload) -> Line<'static> {
        let (label, signs) = (app.session.scope.label(workload), signs(app, workload));
        let others = self.labels.iter().map(String::as_str);
        let name = shorten(&label, others, self.table.columns[0].width - signs.len());
        cell(signs.mark, ACCENT) + span(name, PLAIN) + span(signs.stands, CAUTION)
    }

    /// What does not fit is left out or said more briefly, so that nothing ends in mid-word.
    fn why(&self, app: &App, subject: Subject, has_the_reason: bool) -> Line<'static> {
        let room = self.table.columns[REASON].width;
        let mut why = Line::default();
        if has_the_reason {
            let (mut reason, style) = reason(app, subject);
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

    fn cells(
        &self,
        Row { app, subject, .. }: Row,
        has_the_reason: bool,
    ) -> [Line<'static>; COLUMNS] {
        let (workload, rollout, pods) = (subject.workload, subject.rollout, subject.rollout.pods);
        let short =
            |name: &str, others: &[String], column: usize| match self.table.columns[column].width {
                0 => String::new(),
                width => shorten(name, others.iter().map(String::as_str), width),
            };
        let info = &app.session.info;
        let is_shown_whole = self.contexts.iter().any(|it| *it == info.context);
        let label = if is_shown_whole {
            &info.context
        } else {
            cluster_in(&info.context)
        };
        let context = cell(
            short(label, &self.contexts, CONTEXT),
            info.color.map_or(PLAIN, theme::of_context),
        );
        let tag = cell(short(workload.template.tag(), &self.tags, TAG), PLAIN);
        if !app.workloads.has_counts_of(subject) {
            // Half-loaded counts would read as an outage.
            let mut cells: [Line; COLUMNS] = Default::default();
            cells[0] = self.name(app, workload);
            (cells[CONTEXT], cells[TAG]) = (context, tag);
            cells[STATE] = cell("○ loading", MUTED);
            cells[READY] = cell(format!("?/{}", workload.desired), MUTED);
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
            self.name(app, workload),
            context,
            tag,
            state_span(&app.session, subject).into(),
            bar::of_rollout(rollout, self.table.columns[BAR].width),
            cell(pods.ready, ready_style) + span(format!("/{}", workload.desired), PLAIN),
            count(pods.starting, ACCENT),
            count(pods.failing, BAD),
            count(pods.terminating, LEAVING),
            cell(pods.footprint(), total_style),
            cell(limit, total_style),
            self.why(app, subject, has_the_reason),
        ]
    }
}

/// All of them where there is room, so that columns do not come and go. Otherwise the most telling
/// of those that hold more than zeros.
fn add_counts(table: &mut Table<COLUMNS>, subjects: &[Subject], digits: usize, width: u16) {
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

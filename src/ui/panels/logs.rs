//! One container's log, in a bounded buffer.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;
use std::cell::Cell;
use std::collections::VecDeque;
use tui_input::Input;

use crate::actions::shared::form::{Fetch, Fetched};
use crate::model::{ObjectRef, Text};
use crate::ui::keymap::Movement;
use crate::ui::theme::{ACCENT, BAD, HIGHLIGHT, MUTED, PLAIN};
use crate::ui::widgets::lines::{focused_rule, height_of, prefix, put, span, text};

const LINE_LIMIT: usize = 10_000;
const BYTE_LIMIT: usize = 2 << 20;

#[derive(Clone, Debug, PartialEq)]
pub enum LogState {
    Opening,
    Following,
    Ended,
    Failed(Text),
}

#[derive(Debug)]
pub struct Logs {
    pub pod: ObjectRef,
    pub previous: bool,
    pub containers: Vec<Text>,
    pub container: usize,
    pub state: LogState,
    pub lines: VecDeque<Text>,
    /// How many older lines have been let go.
    pub dropped: usize,
    /// How many lines are below the last one on screen. At 0 the view follows.
    pub below: usize,
    pub wrap: bool,
    pub search: Input,
    /// How many lines the last frame showed.
    pub page: Cell<usize>,
    bytes: usize,
}

impl Logs {
    pub fn new(pod: ObjectRef, previous: bool) -> Self {
        Self {
            pod,
            previous,
            containers: Vec::new(),
            container: 0,
            state: LogState::Opening,
            lines: VecDeque::new(),
            dropped: 0,
            below: 0,
            wrap: false,
            search: Input::default(),
            page: Cell::new(0),
            bytes: 0,
        }
    }

    /// Starts afresh, for the container and instance now chosen.
    pub fn reopen(&mut self) -> Fetch {
        (self.state, self.dropped, self.below, self.bytes) = (LogState::Opening, 0, 0, 0);
        self.lines.clear();
        Fetch::Log {
            pod: self.pod.clone(),
            container: self.containers.get(self.container).cloned(),
            previous: self.previous,
        }
    }

    pub fn receive(&mut self, fetched: Fetched) {
        match fetched {
            Fetched::Containers(choice) => {
                (self.containers, self.container) = (choice.names, choice.first)
            }
            Fetched::LogLines(lines) => {
                self.state = LogState::Following;
                lines.into_iter().for_each(|line| self.push(line));
            }
            Fetched::LogEnded => self.state = LogState::Ended,
            Fetched::Failed(why) => self.state = LogState::Failed(why),
            _ => {}
        }
    }

    fn push(&mut self, line: Text) {
        self.bytes += line.len();
        self.lines.push_back(line);
        while self.lines.len() > LINE_LIMIT || self.bytes > BYTE_LIMIT {
            self.bytes -= self.lines.pop_front().map_or(0, |oldest| oldest.len());
            self.dropped += 1;
        }
        if self.below > 0 {
            self.below = (self.below + 1).min(self.lines.len().saturating_sub(1));
        }
    }

    pub fn step(&mut self, movement: Movement) {
        let last = self.lines.len().saturating_sub(1);
        let first_page = self.page.get().saturating_sub(1).min(last);
        self.below = last
            - movement
                .from(last - self.below.min(last), self.page.get())
                .clamp(first_page, last);
    }

    /// Where the search matches in a line, whatever the case.
    pub fn matches(&self, line: &str) -> Vec<std::ops::Range<usize>> {
        let (line, term) = (
            line.to_ascii_lowercase(),
            self.search.value().to_ascii_lowercase(),
        );
        if term.is_empty() {
            return Vec::new();
        }
        line.match_indices(&term)
            .map(|(start, _)| start..start + term.len())
            .collect()
    }

    /// Brings the next matching line to the bottom. A new search starts with the line that is there
    /// now.
    pub fn find(&mut self, older: bool, skip: usize) -> bool {
        let last = self.lines.len().saturating_sub(1);
        let matches = |below: &usize| {
            self.lines
                .get(last - below)
                .is_some_and(|line| !self.matches(line).is_empty())
        };
        let found = if older {
            (self.below + skip..=last).find(matches)
        } else {
            (0..self.below).rfind(matches)
        };
        self.below = found.unwrap_or(self.below);
        found.is_some()
    }
}

pub fn draw(logs: &Logs, mut area: Rect, buffer: &mut Buffer) {
    let position = match (&logs.state, logs.below) {
        (LogState::Opening, _) => "opening".into(),
        (LogState::Following, 0) if !logs.previous => "following".into(),
        (_, 0) => "ended".into(),
        (_, below) => format!("{below} lines below"),
    };
    let dropped = if logs.dropped > 0 {
        format!(" · {} older lines dropped", logs.dropped)
    } else {
        String::new()
    };
    let title = format!(
        "{}logs of {}",
        if logs.previous { "previous " } else { "" },
        logs.pod.name
    );
    let containers = logs.containers.iter().enumerate().map(|(index, name)| {
        if index == logs.container {
            span(format!(" [{name}]"), ACCENT.bold())
        } else {
            span(format!(" {name}"), MUTED)
        }
    });
    let heading = [
        focused_rule(&title, &(position + &dropped), area.width),
        containers.collect(),
    ];
    put(&mut area, buffer, heading);
    let remark = match &logs.state {
        LogState::Failed(why) => text(why, BAD, area.width),
        LogState::Following | LogState::Ended if logs.lines.is_empty() => {
            text("No output.", MUTED, area.width)
        }
        _ => Vec::new(),
    };
    if logs.lines.is_empty() {
        return put(&mut area, buffer, remark);
    }
    let [mut area, mut below] =
        area.layout(&Layout::vertical([Constraint::Fill(1), height_of(&remark)]));
    put(&mut below, buffer, remark);

    let (mut rows, mut shown) = (Vec::new(), 0);
    for line in logs.lines.iter().rev().skip(logs.below) {
        if rows.len() >= area.height.into() {
            break;
        }
        rows.extend(rows_of(logs, line, area.width.into()).into_iter().rev());
        shown += 1;
    }
    logs.page.set(shown);
    rows.truncate(area.height.into());
    put(&mut area, buffer, rows.into_iter().rev());
}

fn rows_of(logs: &Logs, line: &str, width: usize) -> Vec<Line<'static>> {
    let matches = logs.matches(line);
    let (mut rows, mut start) = (Vec::new(), 0);
    loop {
        let end = if logs.wrap && width > 2 {
            start + prefix(&line[start..], width - 1).len()
        } else {
            line.len()
        };
        let (mut row, mut at) = (Line::from(" "), start);
        for found in matches
            .iter()
            .filter(|found| found.start < end && found.end > start)
        {
            let (from, until) = (found.start.max(start), found.end.min(end));
            row.extend([
                span(&line[at..from], PLAIN),
                span(&line[from..until], HIGHLIGHT),
            ]);
            at = until;
        }
        rows.push(row + span(&line[at..end], PLAIN));
        if end == line.len() || end == start {
            return rows;
        }
        start = end;
    }
}

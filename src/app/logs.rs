//! One container's log, in a bounded buffer.

use std::cell::Cell;
use std::collections::VecDeque;
use tui_input::Input;

use super::keymap::Movement;
use crate::actions::shared::form::{Fetch, Fetched};
use crate::model::{ObjectRef, Text};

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
    pub(super) fn new(pod: ObjectRef, previous: bool) -> Self {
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
    pub(super) fn reopen(&mut self) -> Fetch {
        (self.state, self.dropped, self.below, self.bytes) = (LogState::Opening, 0, 0, 0);
        self.lines.clear();
        Fetch::Log {
            pod: self.pod.clone(),
            container: self.containers.get(self.container).cloned(),
            previous: self.previous,
        }
    }

    pub(super) fn receive(&mut self, fetched: Fetched) {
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

    pub(super) fn step(&mut self, movement: Movement) {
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
    pub(super) fn find(&mut self, older: bool, skip: usize) -> bool {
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

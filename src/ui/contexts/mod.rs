//! The contexts in view. Each has an `App` of its own, and keys go to the one whose row is
//! selected, so that a write can only ever reach one cluster.

mod list;

use crossterm::event::KeyEvent;
use std::mem::{swap, take};

use super::app::{App, Elsewhere, Keyboard};
use super::input;
use super::keymap::{self, Command, Movement};
use super::message::Effect;
use crate::model::drains;
use list::{ContextRow, MergedList};

pub struct Contexts {
    /// Never empty.
    pub apps: Vec<App>,
    pub list: MergedList,
    front: usize,
    /// Until all have loaded or a key is pressed, the selection stays on top.
    is_anchored: bool,
}

impl Contexts {
    pub fn new(apps: Vec<App>) -> Self {
        Self {
            apps,
            list: MergedList::default(),
            front: 0,
            is_anchored: false,
        }
    }

    pub fn front_index(&self) -> usize {
        self.front
    }

    pub fn front(&self) -> &App {
        &self.apps[self.front]
    }

    pub fn front_mut(&mut self) -> &mut App {
        &mut self.apps[self.front]
    }

    pub fn press(&mut self, burst: Vec<KeyEvent>) {
        for key in input::typed_keys(self.front_mut(), burst) {
            if self.apps.len() == 1 {
                input::take_key(self.front_mut(), key);
            } else {
                self.press_among_several(key);
            }
        }
    }

    fn press_among_several(&mut self, key: KeyEvent) {
        self.is_anchored |= self.apps.iter().any(|app| app.workloads.has_counts());
        let front = self.front();
        let command = match front.keyboard {
            _ if !front.shows_the_overview() => None,
            Keyboard::Filter => keymap::movement_while_typing(key).map(Command::Move),
            _ => keymap::lookup(key, None),
        };
        let with_marks = self
            .apps
            .iter()
            .position(|app| !app.workloads.marked.is_empty());
        let marks_elsewhere = with_marks.filter(|index| *index != self.front);
        let needing_a_login = self.apps.iter().position(App::needs_a_login);
        match command {
            Some(Command::Move(movement)) => self.step(movement),
            Some(Command::Node) if let Some(index) = self.with_a_node_in_the_header() => {
                self.bring_to_the_front(index);
                self.pass_on(key);
            }
            Some(Command::Mark) => self.mark(marks_elsewhere),
            Some(Command::LogIn) if let Some(index) = needing_a_login => {
                self.apps[index].effects.push(Effect::LogIn)
            }
            Some(command)
                if let (true, Some(index)) = (acts_on_marks(command), marks_elsewhere) =>
            {
                self.bring_to_the_front(index);
                self.pass_on(key);
            }
            _ => self.pass_on(key),
        }
    }

    /// The selected context before the others.
    fn with_a_node_in_the_header(&self) -> Option<usize> {
        [self.front]
            .into_iter()
            .chain(0..self.apps.len())
            .find(|index| {
                let model = &self.apps[*index].session.model;
                !model.bad_nodes().is_empty() || !drains(model).is_empty()
            })
    }

    fn step(&mut self, movement: Movement) {
        let front = self.front_mut();
        front.notice = None;
        if let Keyboard::Quitting = front.keyboard {
            front.keyboard = Keyboard::Commands;
        }
        if let Some(row) = self.list.step(movement) {
            self.select(row);
        }
    }

    fn mark(&mut self, marks_elsewhere: Option<usize>) {
        if let Some(index) = marks_elsewhere {
            let context = self.apps[index].session.info.context.clone();
            return self.front_mut().complain(format!(
                "A change goes to one cluster, and you have marked workloads in {context}."
            ));
        }
        self.front_mut().workloads.toggle_mark();
        // That has moved on to this context's next row.
        self.refresh();
    }

    /// The others then get the same view.
    fn pass_on(&mut self, key: KeyEvent) {
        let others = || {
            self.apps
                .iter()
                .enumerate()
                .filter(|it| it.0 != self.front)
                .map(|it| it.1)
        };
        self.apps[self.front].elsewhere = Elsewhere {
            is_writing: others().any(|app| app.session.runner.is_writing()),
            is_busy: others().any(|app| app.is_busy() || app.is_pacing()),
        };
        let switches = |app: &App| {
            app.effects
                .iter()
                .filter(|it| **it == Effect::Watch)
                .count()
        };
        let before = switches(self.front());
        input::take_key(self.front_mut(), key);
        if switches(self.front()) > before {
            let (front, namespace) = (self.front, self.front().session.scope.namespace.clone());
            for (_, app) in self.apps.iter_mut().enumerate().filter(|it| it.0 != front) {
                app.switch_to(namespace.clone());
            }
            (self.list, self.is_anchored) = (MergedList::default(), false);
        }
        self.refresh();
    }

    /// Call it after the apps have settled, before drawing.
    pub fn refresh(&mut self) {
        if self.apps.len() == 1 {
            return;
        }
        self.share_the_view();
        let front = &self.apps[self.front];
        self.list
            .refresh(&self.apps, front.workloads.cursor.reversed);
        if !front.shows_the_overview() {
            return;
        }
        let selected = front.workloads.cursor.selected;
        let selected = selected.map(|workload| ContextRow {
            context: self.front,
            workload,
        });
        let wanted = if self.is_anchored {
            selected
        } else {
            self.list.rows.first().copied()
        };
        self.is_anchored |= self.apps.iter().all(|app| app.workloads.has_been_whole());
        let had_counts = front.workloads.has_counts();
        if let Some(row) = self
            .list
            .select(wanted)
            .filter(|row| Some(*row) != selected)
        {
            let is_another_cluster = row.context != self.front;
            self.select(row);
            if is_another_cluster && had_counts && selected.is_some() {
                let front = self.front_mut();
                front.workloads.cursor.displace(front.session.now);
            }
        }
    }

    /// The filter, the order, and whether finished Jobs show.
    fn share_the_view(&mut self) {
        let front = self.front();
        let (filter, order) = (front.workloads.cursor.filter.clone(), front.workloads.order);
        let (reversed, finished) = (
            front.workloads.cursor.reversed,
            front.session.scope.shows_finished_jobs,
        );
        for app in &mut self.apps {
            let (list, scope) = (&mut app.workloads, &mut app.session.scope);
            let theirs = (
                list.cursor.filter.value(),
                list.order,
                list.cursor.reversed,
                scope.shows_finished_jobs,
            );
            if theirs != (filter.value(), order, reversed, finished) {
                (list.cursor.filter, list.order) = (filter.clone(), order);
                (list.cursor.reversed, scope.shows_finished_jobs) = (reversed, finished);
                list.cursor.outdate();
                app.refresh_lists();
            }
        }
    }

    fn select(&mut self, row: ContextRow) {
        self.bring_to_the_front(row.context);
        let list = &mut self.front_mut().workloads;
        list.hold_the_selection();
        list.cursor.choose(&list.rows, row.workload);
    }

    /// What the keyboard was doing goes along.
    fn bring_to_the_front(&mut self, index: usize) {
        if let Ok([old, new]) = self.apps.get_disjoint_mut([self.front, index]) {
            new.keyboard = take(&mut old.keyboard);
            new.workloads.cursor.filter = old.workloads.cursor.filter.clone();
            old.notice = None;
            swap(&mut old.pastes, &mut new.pastes);
            self.front = index;
        }
    }
}

fn acts_on_marks(command: Command) -> bool {
    matches!(command, Command::Back | Command::Write(_))
}

//! Feeds a recording to a session, as its watches once did.

use std::path::Path;
use std::time::Duration;

use super::format::HEARTBEAT;
use super::reader::{Entry, Reader};
use crate::model::{Event, Link, Measures, Object, Resource, Scope, Text, Time, Uid};
use crate::session::Session;

/// After so long without a line, the recorder was not looking: suspended, or asleep.
const SILENCE: Duration = HEARTBEAT.saturating_mul(3);

pub struct Player {
    reader: Reader,
    /// What is asked for beyond the recording's own scope.
    narrowing: Scope,
    next: Option<(Time, Entry)>,
    /// Of the last line played.
    heard: Time,
    /// During a silence, the link as it was before.
    interrupted: Option<Link>,
    pub has_moved: bool,
    pub measures: Measures,
    pub writes: Vec<(Time, Text)>,
}

impl Player {
    /// The session has seen nothing yet.
    pub fn open(path: &Path, narrowing: Scope) -> Result<(Self, Session), Text> {
        let reader = Reader::open(path)?;
        let mut session = Session::new(reader.header.info(), Scope::default(), reader.start);
        session.scope.shows_finished_jobs = narrowing.shows_finished_jobs;
        let mut player = Self {
            heard: reader.start,
            reader,
            narrowing,
            next: None,
            interrupted: None,
            has_moved: false,
            measures: Measures::default(),
            writes: Vec::new(),
        };
        player.rewind(&mut session)?;
        Ok((player, session))
    }

    pub fn span(&self) -> (Time, Time) {
        (self.reader.start, self.reader.end)
    }

    pub fn is_whole(&self) -> bool {
        self.reader.is_whole
    }

    fn rewind(&mut self, session: &mut Session) -> Result<(), Text> {
        self.reader.rewind()?;
        self.next = self.reader.next()?;
        (self.heard, self.interrupted) = (self.reader.start, None);
        (self.measures, self.writes, self.has_moved) = Default::default();
        session.now = self.reader.start;
        self.switch_to(Scope::from(&self.reader.header.scope), session);
        Ok(())
    }

    fn switch_to(&self, mut scope: Scope, session: &mut Session) {
        scope.namespace = scope.namespace.or(self.narrowing.namespace.clone());
        if !self.narrowing.targets.is_empty() {
            scope.targets.clone_from(&self.narrowing.targets);
        }
        scope.shows_finished_jobs = session.scope.shows_finished_jobs;
        session.switch_to(scope);
    }

    /// Going back plays it again from the start.
    pub fn play_to(&mut self, time: Time, session: &mut Session) -> Result<(), Text> {
        if time < session.now {
            self.rewind(session)?;
        }
        while self.next_moment().is_some_and(|next| next <= time) {
            self.step(session)?;
        }
        session.model.doubt_the_clock();
        self.settle(time.min(self.reader.end), session);
        Ok(())
    }

    /// Or to the end, if nothing more changes.
    pub fn play_to_next_change(&mut self, session: &mut Session) -> Result<(), Text> {
        let known = self.measures.changes.len();
        while self.measures.changes.len() == known && self.next.is_some() {
            self.step(session)?;
        }
        Ok(())
    }

    pub fn play_to_previous_change(&mut self, session: &mut Session) -> Result<(), Text> {
        let mut changes = self.measures.changes.iter().map(|(at, _)| *at);
        let first = changes.clone().next().unwrap_or(session.now);
        let previous = changes.rfind(|at| *at < session.now);
        self.play_to(previous.unwrap_or(first), session)
    }

    fn next_moment(&self) -> Option<Time> {
        let (at, _) = self.next.as_ref()?;
        Some(if self.silence_begins() {
            self.heard + 2 * HEARTBEAT
        } else {
            *at
        })
    }

    fn silence_begins(&self) -> bool {
        let is_far = |(at, _): &(Time, Entry)| at.since(self.heard) > SILENCE;
        self.interrupted.is_none() && self.next.as_ref().is_some_and(is_far)
    }

    /// Plays all that happened at the next moment.
    fn step(&mut self, session: &mut Session) -> Result<(), Text> {
        let Some(now) = self.next_moment() else {
            return Ok(());
        };
        if self.silence_begins() {
            let before = session.model.link(Resource::Pods).cloned();
            self.interrupted = Some(before.unwrap_or(Link::Loading));
            let silent = Link::Down {
                since: Some(self.heard),
                why: "nothing was recorded".into(),
                needs_login: false,
            };
            self.apply(Event::Link(Resource::Pods, silent), now, session);
            return Ok(());
        }
        if let Some(link) = self.interrupted.take() {
            session.model.apply(Event::Link(Resource::Pods, link), now);
        }
        while let Some((_, entry)) = self.next.take_if(|(at, _)| *at == now) {
            match entry {
                Entry::Event(event) => self.apply(event, now, session),
                Entry::Scope(scope) => {
                    self.has_moved = true;
                    self.switch_to(scope, session);
                }
                Entry::Write(write) => {
                    session
                        .model
                        .note_write(Uid::parse(&write.uid), write.sentence(), now);
                    self.writes.push((now, write.sentence()));
                }
                Entry::Tick => {}
            }
            self.next = self.reader.next()?;
        }
        self.heard = now;
        self.settle(now, session);
        Ok(())
    }

    fn apply(&mut self, event: Event, now: Time, session: &mut Session) {
        if matches!(&event, Event::Applied(_, object) if !self.is_wanted(object)) {
            return;
        }
        let is_lost = matches!(&event, Event::Link(_, link) if *link != Link::Live);
        self.measures.note(&event, &session.model, now);
        session.model.apply(event, now);
        if is_lost {
            self.settle(now, session);
        }
    }

    fn is_wanted(&self, object: &Object) -> bool {
        let is_in = |namespace| {
            self.narrowing
                .namespace
                .as_ref()
                .is_none_or(|it| it == namespace)
        };
        match object {
            Object::Workload(workload) | Object::Standalone { workload, .. } => {
                is_in(&workload.namespace) && self.narrowing.includes(workload)
            }
            Object::Pod(_, owner) => is_in(&owner.namespace),
            _ => true,
        }
    }

    fn settle(&mut self, now: Time, session: &mut Session) {
        session.now = now;
        let reassessed = session.model.settle(now);
        self.measures.sample(&reassessed, &session.model, now);
    }
}

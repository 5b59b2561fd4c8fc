//! Copies a source's updates to the recorder.

use std::cell::RefCell;
use std::rc::Rc;
use std::task::Context;
use tokio::time::{Interval, MissedTickBehavior, interval};

use super::connection::Connection;
use crate::kube::api::Api;
use crate::model::{Event, Scope, Text};
use crate::recording::{HEARTBEAT, Recorder};
use crate::runner::{Answer, Errand};

pub struct Tap {
    recorder: Rc<RefCell<Recorder>>,
    api: Api,
    scope: Scope,
    heartbeat: Interval,
}

impl Tap {
    pub fn of(connection: &Connection) -> Option<Self> {
        let mut heartbeat = interval(HEARTBEAT);
        heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Some(Self {
            recorder: connection.recorder.clone()?,
            api: connection.api.clone(),
            scope: connection.scope.clone(),
            heartbeat,
        })
    }

    pub fn follow(&mut self, scope: &Scope) {
        if (&scope.namespace, &scope.targets) != (&self.scope.namespace, &self.scope.targets) {
            self.scope = scope.clone();
            self.recorder.borrow_mut().switch_to(scope, self.api.now());
        }
    }

    pub fn standing(&self) -> Result<(), Text> {
        self.recorder
            .borrow()
            .why_stopped()
            .cloned()
            .map_or(Ok(()), Err)
    }

    pub fn keep_time(&mut self, context: &mut Context) {
        while self.heartbeat.poll_tick(context).is_ready() {
            self.recorder.borrow_mut().tick(self.api.now());
        }
    }

    pub fn take(&self, events: &mut Vec<Event>) {
        let now = self.api.has_answered().then(|| self.api.now());
        self.recorder.borrow_mut().events(events, now);
    }

    pub fn for_the_answer_to(&self, errand: &Errand) -> Option<impl FnOnce(&Answer) + use<>> {
        let Errand::Send(write, _) = errand else {
            return None;
        };
        // A pacer renews its pause every few seconds, which would drown the timeline.
        if write.is_a_pacers()
            && write
                .fields()
                .iter()
                .all(|field| field.path[0] == "metadata")
        {
            return None;
        }
        let (recorder, api, write) = (self.recorder.clone(), self.api.clone(), write.clone());
        Some(move |answer: &Answer| recorder.borrow_mut().write(&write, answer, api.now()))
    }
}

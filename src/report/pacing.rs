//! The pacer's lines: one for each step, and one when it leaves a rollout unpaced.

use serde_json::json;
use std::collections::HashMap;

use super::format::Format;
use super::json::VERSION;
use crate::actions::policy::pacer_rule::WaitReason;
use crate::model::Uid;
use crate::runner::{News, StepState};
use crate::session::Session;

pub struct PacerLog {
    format: Format,
    told: HashMap<Uid, WaitReason>,
}

impl PacerLog {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            told: HashMap::new(),
        }
    }

    /// Since the last call.
    pub fn lines(&mut self, session: &mut Session) -> Vec<String> {
        let mut lines = Vec::new();
        for News {
            workload,
            state,
            line,
        } in session.runner.pacer.take_news()
        {
            let event = if state == StepState::Done {
                "step"
            } else {
                "unpaced"
            };
            lines.push(self.line(session, workload, event, &line.to_string()));
        }
        let pacer = &session.runner.pacer;
        for workload in pacer.workloads() {
            let reason = pacer.of(workload).and_then(|paced| paced.waits_for);
            let Some(reason) = reason.filter(|reason| reason.leaves_it_unpaced()) else {
                self.told.remove(&workload);
                continue;
            };
            if self.told.insert(workload, reason) == Some(reason) {
                continue;
            }
            let mut message = reason.to_string();
            if let (WaitReason::Helm3, Ok(subject)) = (reason, session.world().subject(workload)) {
                let wait = subject.own_command(&["wait", &subject.workload.reference(), "--pace"]);
                message += &format!(". Once helm upgrade has ended, run: {wait}");
            }
            lines.push(self.line(session, workload, "unpaced", &message));
        }
        lines
    }

    pub fn line(&self, session: &Session, workload: Uid, event: &str, message: &str) -> String {
        let workload = session.model.workload(workload);
        let name = workload
            .map(|workload| workload.label(&session.scope))
            .unwrap_or_default();
        match self.format {
            Format::Text => format!("{} {name}: {message}", session.now.time_of_day()),
            Format::Json => {
                json!({"version": VERSION, "event": event, "workload": name, "message": message})
                    .to_string()
            }
        }
    }
}

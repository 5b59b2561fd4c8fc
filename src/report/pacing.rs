//! The pacer's lines: one for each step, and one when it stands still for a reason worth knowing.

use super::format::Format;
use super::json::VERSION;
use crate::change::{News, Standstill, StepState, standing_warnings};
use crate::model::Uid;
use crate::session::Session;
use serde_json::json;
use std::collections::HashMap;

pub struct PacerLog {
    format: Format,
    told: HashMap<Uid, Standstill>,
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
            self.told.remove(&workload);
        }
        let pacer = &session.runner.pacer;
        for workload in pacer.workloads() {
            let Some(standstill) = pacer.of(workload).and_then(|paced| paced.standstill) else {
                continue;
            };
            if !standstill.is_unusual()
                || self.told.insert(workload, standstill) == Some(standstill)
            {
                continue;
            }
            let mut message = standstill.to_string();
            if let (Standstill::HalfStep, Ok(subject)) =
                (standstill, session.world().subject(workload))
            {
                message.extend(
                    standing_warnings(subject)
                        .first()
                        .map(|mend| format!(". {}", mend.message)),
                );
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

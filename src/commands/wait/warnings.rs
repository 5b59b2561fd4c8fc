//! What `wait` says of requests and stops, whatever its verdict.

use serde_json::{Value, json};
use std::time::Duration;

use super::args::Goal;
use crate::actions::shared::request_warnings::request_warnings;
use crate::model::{Link, Resource, Time, Uid, services_unchecked};
use crate::plan::warning::{Warning, WarningId};
use crate::session::Session;

/// How long a success waits for Services that are slow to be read.
const SERVICES_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Remarks {
    /// Each with its workload's name.
    pub warnings: Vec<(String, Warning)>,
    pub notes: Vec<String>,
}

impl Remarks {
    pub fn about(workloads: impl Iterator<Item = Uid>, goal: Goal, session: &Session) -> Self {
        let mut remarks = Self::default();
        for subject in workloads.flat_map(|uid| session.world().subject(uid)) {
            let name = session.scope.label(subject.workload);
            let mut warnings = request_warnings(subject);
            // Under `--for available` it is no failure, and must still be said.
            if let (Goal::Available, Some(cause)) = (goal, subject.rollout.unserved()) {
                warnings.retain(|warning| warning.id != WarningId::ServiceGap);
                warnings.insert(0, WarningId::ServiceGap.says(cause.sentence() + "."));
            }
            let named = warnings.into_iter().map(|it| (name.clone(), it));
            remarks.warnings.extend(named);
            let stops = subject.model.stops(subject.workload.uid);
            let unusual = stops.filter(|stops| stops.all.has_unclean_ones());
            let note = unusual.map(|stops| format!("{name}: {}.", stops.sentence()));
            remarks.notes.extend(note);
        }
        remarks.notes.extend(services_unchecked(&session.model));
        remarks
    }

    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.warnings.iter().map(|(name, warning)| {
            format!(
                "Warning for {name} ({}): {}",
                warning.id.name(),
                warning.message
            )
        })
    }

    pub fn json(&self) -> Value {
        let each = self.warnings.iter().map(
            |(name, warning)| json!({"workload": name, "id": warning.id, "message": warning.message}),
        );
        each.collect()
    }

    /// Why `--strict` fails, if it does.
    pub fn strict_failure(&self) -> Option<String> {
        let (name, first) = self.warnings.first()?;
        let more = match self.warnings.len() {
            1 => String::new(),
            all => format!(", and {} more", all - 1),
        };
        Some(format!(
            "--strict fails on the warning {} for {name}{more}",
            first.id.name()
        ))
    }
}

/// A refusal is final. Any other fault may pass, and hides an outage while it lasts.
pub fn awaits_services(session: &Session, since: &mut Option<Time>) -> bool {
    let link = session.model.link(Resource::Services);
    if !matches!(link, Some(Link::Loading | Link::Down { .. })) {
        *since = None;
        return false;
    }
    session.now.since(*since.get_or_insert(session.now)) < SERVICES_TIMEOUT
}

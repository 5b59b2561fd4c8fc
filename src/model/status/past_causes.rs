//! Causes that are kept after they are over: by a run that saw them, and in an Event of ours.

use std::fmt::{self, Display, Formatter};

use super::rollout::{Rollout, State};
use crate::causes::{Cause, CauseId};
use crate::model::objects::backend::Served;
use crate::model::objects::text::Text;
use crate::model::objects::time::Time;

const PAST_CAUSES_LIMIT: usize = 8;
const EVIDENCE_LIMIT: usize = 2;
const OUTAGE: &str = ", with an outage";

/// A cause in words, which outlive its pods.
#[derive(Clone, Debug, PartialEq)]
pub struct CauseRecord {
    pub revision: Option<i64>,
    pub id: Text,
    pub message: String,
    pub evidence: Vec<Text>,
    /// It had no ready pod, or a Service port had no endpoint.
    pub was_an_outage: bool,
}

#[derive(Debug)]
pub struct SeenCause {
    pub record: CauseRecord,
    pub since: Time,
    /// `None` while it lasts.
    pub until: Option<Time>,
}

#[derive(Debug, Default)]
pub struct SeenCauses(pub Vec<SeenCause>);

impl CauseRecord {
    /// Of the first cause, if that is a failure and not a wait.
    pub fn of(rollout: &Rollout) -> Option<Self> {
        let is_a_failure = |cause: &&Cause| cause.blocking || rollout.state <= State::Degraded;
        let cause = rollout.causes.first().filter(is_a_failure)?;
        let evidence = cause.further_evidence().iter().take(EVIDENCE_LIMIT);
        Some(Self {
            revision: failing_revision(rollout),
            was_an_outage: rollout.pods.ready == 0 || rollout.services.for_users() == Served::Not,
            id: cause.id.name().into(),
            message: cause.sentence(),
            evidence: evidence.cloned().collect(),
        })
    }

    pub fn from_message(message: &str) -> Option<Self> {
        let (number, rest) = message
            .strip_prefix("revision ")?
            .split_once(" had the cause ")?;
        let (id, rest) = rest.split_once(": ")?;
        let (id, was_an_outage) = id.strip_suffix(OUTAGE).map_or((id, false), |id| (id, true));
        // Anyone can post an Event, and the id is shown as it is.
        CauseId::ALL.iter().find(|known| known.name() == id)?;
        let mut parts = rest.split(" | ");
        Some(Self {
            revision: number.parse().ok(),
            id: id.into(),
            was_an_outage,
            message: parts.next()?.into(),
            evidence: parts.map(Text::from).collect(),
        })
    }
}

/// The current one, unless only pods of an earlier one fail.
pub fn failing_revision(rollout: &Rollout) -> Option<i64> {
    let failing = rollout.revisions.iter().filter(|it| it.pods.failing > 0);
    let worst = failing.max_by_key(|it| (it.current, it.number));
    worst.or(rollout.current())?.number
}

/// As an Event's message.
impl Display for CauseRecord {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let number = self.revision.map_or("unknown".into(), |it| it.to_string());
        let outage = if self.was_an_outage { OUTAGE } else { "" };
        write!(
            out,
            "revision {number} had the cause {}{outage}: {}",
            self.id, self.message
        )?;
        self.evidence
            .iter()
            .try_for_each(|it| write!(out, " | {it}"))
    }
}

impl SeenCauses {
    pub fn record(&mut self, rollout: &Rollout, now: Time) {
        let record = CauseRecord::of(rollout);
        if let Some(last) = self.0.last_mut() {
            // A crash loop comes and goes.
            if let Some(record) = &record
                && (&record.id, record.revision) == (&last.record.id, last.record.revision)
            {
                let was_an_outage = last.record.was_an_outage || record.was_an_outage;
                (last.record, last.until) = (record.clone(), None);
                last.record.was_an_outage = was_an_outage;
                return;
            }
            last.until.get_or_insert(now);
        }
        if let Some(record) = record {
            if self.0.len() == PAST_CAUSES_LIMIT {
                self.0.remove(0);
            }
            self.0.push(SeenCause {
                record,
                since: now,
                until: None,
            });
        }
    }
}

#[test]
fn an_events_message_reads_back() {
    let message = "revision 2 had the cause crash-loop, with an outage: Error in 2 pods: exit 1 | back-off 10s";
    let record = CauseRecord::from_message(message).unwrap();
    assert_eq!(
        (record.revision, &*record.message),
        (Some(2), "Error in 2 pods: exit 1")
    );
    assert_eq!(record.to_string(), message);
}

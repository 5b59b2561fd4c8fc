//! One write on its way: read, compare with what the operator saw, send once,
//! and if the answer is lost, read until it is clear what happened.

use serde_json::Value;
use std::fmt::{self, Display, Formatter};
use std::rc::Rc;
use std::time::Duration;

use crate::model::{FieldDiff, TemplateState, Text, Time, Uid, changed_fields, show_value};
use crate::plan::write::{FieldChange, Receipt, TEMPLATE, Write, disowning};

/// How long a change that has begun waits for a lost link.
pub const LINK_TIMEOUT: Duration = Duration::from_secs(30);
pub const RETRY_AFTER: Duration = Duration::from_secs(1);
/// So many reads must miss a write before we stop looking for it.
const READS_TO_MISS: u32 = 3;
/// A pacer can change a Deployment between our read and our write, in ways that are no conflict.
const RESENDS: u32 = 5;

/// One request for the cluster. It must be made once, and answered.
#[derive(Clone, Debug, PartialEq)]
pub enum WriteRequest {
    Read(Write),
    /// With the object as it was just read.
    Send(Write, Rc<Observed>),
}

/// An object as the server returned it.
#[derive(Debug, Default, PartialEq)]
pub struct Observed {
    pub json: Value,
    /// For a write that touches the template.
    pub template: Option<Rc<TemplateState>>,
}

impl Observed {
    pub fn version(&self) -> u64 {
        let version = self.json["metadata"]["resourceVersion"].as_str();
        version.and_then(|text| text.parse().ok()).unwrap_or(0)
    }

    fn is_a_ready_pod(&self) -> bool {
        let mut conditions = self.json["status"]["conditions"]
            .as_array()
            .into_iter()
            .flatten();
        conditions.any(|it| it["type"] == "Ready" && it["status"] == "True")
    }
}

pub type Answer = Result<Rc<Observed>, RequestError>;

/// Each has the reason in the words of the server or the connection.
#[derive(Clone, Debug)]
pub enum RequestError {
    NotFound,
    /// The request certainly did not reach the server.
    Unsent(Text),
    Refused {
        code: u16,
        why: Text,
    },
    /// It may or may not have been carried out.
    Lost(Text),
}

#[derive(Debug)]
pub enum Outcome {
    Stored(Receipt),
    /// The answer was lost, and a fresh read found our own value.
    FoundStored(Receipt),
    /// It was not sent, and can be tried again.
    Unreachable(Text),
    NotDone(Obstacle),
    /// It is never sent again.
    Unknown(Doubt),
}

#[derive(Debug)]
pub enum Obstacle {
    Gone,
    Replaced,
    Conflict {
        field: FieldChange,
        now: Value,
    },
    AlreadyDone,
    /// A disruption budget has no room for the eviction just now.
    NoRoom(Text),
    Refused(Text),
}

impl Display for Obstacle {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Gone => write!(out, "it no longer exists"),
            Self::Replaced => write!(out, "it has been replaced by another of the same name"),
            Self::Conflict {
                field,
                now: Value::Object(_),
            } => {
                write!(out, "someone else changed the {} meanwhile", field.name())
            }
            Self::Conflict { field, now } => {
                write!(
                    out,
                    "someone else changed {} to {} meanwhile",
                    field.name(),
                    show_value(now)
                )
            }
            Self::AlreadyDone => write!(out, "it has just been done already"),
            Self::NoRoom(why) | Self::Refused(why) => write!(out, "{why}"),
        }
    }
}

#[derive(Debug)]
pub enum Doubt {
    /// The server accepted it, and stored another value.
    Altered {
        field: FieldChange,
        stored: Value,
    },
    /// `instead` is what someone else has done to it, if anything.
    NotShown {
        lost: Text,
        instead: Option<Obstacle>,
    },
    Overridden(FieldDiff),
    Unchecked(Text),
    Unreadable {
        lost: Text,
        why: Text,
    },
}

impl Display for Doubt {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Altered { field, stored } => {
                write!(
                    out,
                    "the server accepted it, and stored {} as {}",
                    field.name(),
                    show_value(stored)
                )
            }
            Self::NotShown {
                lost,
                instead: None,
            } => {
                write!(
                    out,
                    "{lost}. A fresh read does not show it. It was not sent again"
                )
            }
            Self::NotShown {
                lost,
                instead: Some(instead),
            } => {
                write!(
                    out,
                    "{lost}. A fresh read does not show it: {instead}. It was not sent again"
                )
            }
            Self::Overridden(field) => write!(
                out,
                "the server accepted it, and admission put {} back to {}",
                field.dotted_path(),
                show_value(&field.disclosed()[1])
            ),
            Self::Unchecked(lost) => write!(out, "{lost}"),
            Self::Unreadable { lost, why } => write!(
                out,
                "{lost}. A fresh read failed ({why}). It was not sent again"
            ),
        }
    }
}

#[derive(Debug)]
pub struct Delivery {
    pub write: Write,
    stage: Stage,
    /// When the next request is due. `None` while one is out.
    due: Option<Time>,
    resends: u32,
}

#[derive(Clone, Debug)]
enum Stage {
    Reading,
    Sending(Rc<Observed>),
    /// A failed test comes back as a 422 that does not say which.
    Explaining(Text, Rc<Observed>),
    Verifying(Search),
}

#[derive(Clone, Debug)]
struct Search {
    before: Rc<Observed>,
    lost: Text,
    until: Time,
    misses: u32,
}

impl Delivery {
    pub fn new(write: Write, now: Time) -> Self {
        let stage = if needs_no_reads(&write) {
            Stage::Sending(Rc::default())
        } else {
            Stage::Reading
        };
        Self {
            write,
            stage,
            due: Some(now),
            resends: 0,
        }
    }

    /// Whether dropping it now would leave the cluster untouched.
    pub fn is_unsent(&self) -> bool {
        match self.stage {
            Stage::Reading | Stage::Sending(_) => self.due.is_some(),
            Stage::Explaining(..) | Stage::Verifying(_) => false,
        }
    }

    /// Whether the write may have reached the server.
    pub fn is_in_doubt(&self) -> bool {
        match self.stage {
            Stage::Reading | Stage::Explaining(..) => false,
            Stage::Sending(_) => self.due.is_none(),
            Stage::Verifying(_) => true,
        }
    }

    pub fn request(&mut self, now: Time) -> Option<WriteRequest> {
        // The clock can be corrected backwards.
        self.due
            .take_if(|due| *due <= now || due.since(now) > RETRY_AFTER)?;
        let write = self.write.clone();
        Some(match &self.stage {
            Stage::Sending(live) => WriteRequest::Send(write, live.clone()),
            Stage::Reading | Stage::Explaining(..) | Stage::Verifying(_) => {
                WriteRequest::Read(write)
            }
        })
    }

    /// `None` if it takes another request.
    pub fn answer(&mut self, answer: Answer, now: Time) -> Option<Outcome> {
        self.due = Some(now);
        match self.stage.clone() {
            Stage::Reading => self.after_reading(answer),
            Stage::Sending(before) => self.after_sending(before, answer, now),
            Stage::Explaining(why, before) => self.after_explaining(why, &before, answer),
            Stage::Verifying(search) => self.after_verifying(search, answer, now),
        }
    }

    fn after_reading(&mut self, answer: Answer) -> Option<Outcome> {
        let obstacle = match answer {
            Err(
                RequestError::Unsent(why)
                | RequestError::Lost(why)
                | RequestError::Refused { code: 429, why },
            ) => {
                return Some(Outcome::Unreachable(why));
            }
            Err(RequestError::Refused { why, .. }) => Obstacle::Refused(why),
            Err(RequestError::NotFound) => Obstacle::Gone,
            Ok(live) if let Some(conflict) = self.conflict(&live) => conflict,
            Ok(live) if self.is_shown_by(&live) => Obstacle::AlreadyDone,
            Ok(live) if matches!(self.write, Write::Delete(_)) && live.is_a_ready_pod() => {
                Obstacle::Refused("it has become ready".into())
            }
            Ok(live) => {
                self.stage = Stage::Sending(live);
                return None;
            }
        };
        Some(Outcome::NotDone(obstacle))
    }

    fn after_sending(
        &mut self,
        before: Rc<Observed>,
        answer: Answer,
        now: Time,
    ) -> Option<Outcome> {
        let needs_no_reads = needs_no_reads(&self.write);
        self.stage = match answer {
            Err(RequestError::Refused { why, .. }) if needs_no_reads => {
                return Some(Outcome::NotDone(Obstacle::Refused(why)));
            }
            Err(RequestError::Lost(lost)) if needs_no_reads => {
                return Some(Outcome::Unknown(Doubt::Unchecked(lost)));
            }
            Ok(after) => return Some(self.accepted(&before, &after)),
            Err(RequestError::NotFound) => return Some(Outcome::NotDone(Obstacle::Gone)),
            Err(RequestError::Unsent(why)) => return Some(Outcome::Unreachable(why)),
            Err(RequestError::Refused {
                code: 409 | 422,
                why,
            }) => Stage::Explaining(why, before),
            Err(RequestError::Refused { code: 429, why })
                if matches!(self.write, Write::Evict(_)) =>
            {
                return Some(Outcome::NotDone(Obstacle::NoRoom(why)));
            }
            Err(RequestError::Refused { why, .. }) => {
                return Some(Outcome::NotDone(Obstacle::Refused(why)));
            }
            Err(RequestError::Lost(lost)) => Stage::Verifying(Search {
                before,
                lost,
                until: now + LINK_TIMEOUT,
                misses: 0,
            }),
        };
        None
    }

    fn after_explaining(
        &mut self,
        why: Text,
        before: &Observed,
        answer: Answer,
    ) -> Option<Outcome> {
        let generation = |object: &Observed| object.json["metadata"]["generation"].clone();
        let has_moved = |live: &Observed| match self.write {
            Write::Delete(_) => live.version() != before.version(),
            _ => generation(live) != generation(before),
        };
        let obstacle = match answer {
            Ok(live) if let Some(conflict) = self.conflict(&live) => conflict,
            // The server stored nothing, and all that the operator saw still holds.
            Ok(live) if has_moved(&live) && self.resends < RESENDS => {
                self.resends += 1;
                return self.after_reading(Ok(live));
            }
            _ => Obstacle::Refused(why),
        };
        Some(Outcome::NotDone(obstacle))
    }

    fn accepted(&self, before: &Observed, after: &Observed) -> Outcome {
        for field in self.write.fields() {
            let stored = field.value_in(&after.json);
            if field.path == TEMPLATE
                && let Some(part) = overridden(field, stored)
            {
                return Outcome::Unknown(Doubt::Overridden(part));
            }
            // This is the answer to our own request, so whatever differs in a
            // whole template is admission's doing.
            let was_amended = field.to.is_object() && field.conflicts_with(&after.json);
            if !field.holds_in(&after.json) && !was_amended {
                return Outcome::Unknown(Doubt::Altered {
                    field: field.clone(),
                    stored: stored.clone(),
                });
            }
        }
        Outcome::Stored(self.receipt(before, after))
    }

    fn after_verifying(
        &mut self,
        mut search: Search,
        answer: Answer,
        now: Time,
    ) -> Option<Outcome> {
        let (before, lost) = (&search.before, search.lost.clone());
        match answer {
            Ok(live) if self.is_shown_by(&live) => {
                return Some(Outcome::FoundStored(self.receipt(before, &live)));
            }
            Err(RequestError::NotFound) if self.write.ends_a_pod() => {
                return Some(Outcome::FoundStored(self.receipt(before, before)));
            }
            Err(RequestError::NotFound) => {
                return Some(Outcome::Unknown(Doubt::NotShown {
                    lost,
                    instead: Some(Obstacle::Gone),
                }));
            }
            Ok(live) if search.misses + 1 == READS_TO_MISS => {
                return Some(Outcome::Unknown(Doubt::NotShown {
                    lost,
                    instead: self.conflict(&live),
                }));
            }
            Ok(_) => search.misses += 1,
            Err(
                RequestError::Unsent(why)
                | RequestError::Lost(why)
                | RequestError::Refused { why, .. },
            ) => {
                if now > search.until {
                    return Some(Outcome::Unknown(Doubt::Unreadable { lost, why }));
                }
            }
        }
        (self.stage, self.due) = (Stage::Verifying(search), Some(now + RETRY_AFTER));
        None
    }

    fn is_the_same_object(&self, live: &Observed) -> bool {
        let uid = live.json["metadata"]["uid"].as_str().unwrap_or_default();
        Uid::parse(uid) == self.write.object().uid
    }

    fn conflict(&self, live: &Observed) -> Option<Obstacle> {
        if !self.is_the_same_object(live) {
            return Some(Obstacle::Replaced);
        }
        let field = self
            .write
            .fields()
            .iter()
            .find(|field| field.conflicts_with(&live.json))?;
        Some(Obstacle::Conflict {
            field: field.clone(),
            now: field.value_in(&live.json).clone(),
        })
    }

    fn is_shown_by(&self, live: &Observed) -> bool {
        let holds = match &self.write {
            Write::Announce(..) => false,
            Write::Disown(_, manager) => !disowning(&live.json, manager).is_change(),
            Write::Evict(_) | Write::Delete(_) => {
                !live.json["metadata"]["deletionTimestamp"].is_null()
            }
            Write::Patch(..) | Write::Scale(..) => self
                .write
                .fields()
                .iter()
                .all(|field| field.holds_in(&live.json)),
        };
        holds && self.is_the_same_object(live)
    }

    fn receipt(&self, before: &Observed, after: &Observed) -> Receipt {
        let version = match self.write {
            // Its answer is a bare Status. Any later version will show it.
            Write::Evict(_) | Write::Delete(_) => before.version() + 1,
            Write::Announce(..) => 0,
            Write::Patch(..) | Write::Scale(..) | Write::Disown(..) => after.version(),
        };
        let templates = before.template.clone().zip(after.template.clone());
        Receipt {
            write: self.write.clone(),
            version,
            templates,
        }
    }
}

/// Such a write cannot land twice, or on anything else, so the watch can be left to tell.
fn needs_no_reads(write: &Write) -> bool {
    write.object().as_of.is_some() || matches!(write, Write::Announce(..))
}

/// A part of our change that admission has put back as it was.
fn overridden(field: &FieldChange, stored: &Value) -> Option<FieldDiff> {
    let ours = changed_fields(field.from.as_ref()?, &field.to);
    let amended = changed_fields(&field.to, stored);
    let was_ours = |amendment: &FieldDiff| {
        ours.iter()
            .any(|change| change.path == amendment.path && change.from == amendment.to)
    };
    amended.into_iter().find(was_ours)
}

//! `undo` and `u`: going back to an earlier revision. Its arguments are here.

pub mod dialog;
pub mod plan;

use super::shared::args::each_workload;
use crate::cli::exit::Failure;
use crate::model::{Ability, InvalidInput, Time, Workload, parse_count};
use crate::plan::change::Intent;
use crate::plan::subject::{Histories, Subject};
use crate::session::Session;
use plan::{Besides, ToRevision, Undo};

pub fn parse_revision(text: &str) -> Result<ToRevision, InvalidInput> {
    if text == "serving" {
        return Ok(ToRevision::Serving);
    }
    Ok(match parse_count(text)? {
        0 => ToRevision::Previous,
        number => ToRevision::Number(number.into()),
    })
}

/// Those whose history an undo needs.
pub fn to_undo(session: &Session, since: Option<Time>) -> Result<Vec<&Workload>, Failure> {
    let mut subjects = each_workload(session)?;
    subjects.retain(|subject| {
        let has_rolled_out = |since| matches!(subject.onsets().before(since), Ok(Some(_)));
        subject.workload.kind.can(Ability::History) && since.is_none_or(has_rolled_out)
    });
    Ok(subjects.iter().map(|subject| subject.workload).collect())
}

pub fn undo_each(
    session: &Session,
    histories: &Histories,
    to: ToRevision,
    besides: Besides,
) -> Result<Vec<Intent>, Failure> {
    let undo = |subject: Subject| Undo::among_others(subject, to, histories, besides);
    Ok(each_workload(session)?.into_iter().map(undo).collect())
}

pub fn undo_since(
    session: &Session,
    histories: &Histories,
    since: Time,
    besides: Besides,
) -> Result<Vec<Intent>, Failure> {
    let undo = |subject: Subject| {
        let earlier = subject.onsets().before(since).transpose()?;
        Some(Undo::back_to(subject, earlier, histories, besides))
    };
    Ok(each_workload(session)?
        .into_iter()
        .filter_map(undo)
        .collect())
}

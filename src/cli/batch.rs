//! The commands that take several workloads.

use super::chosen::{each_workload, is_a_batch};
use super::exit::Failure;
use crate::change::changes::left_out::Omit;
use crate::change::changes::revert::Revert;
use crate::change::changes::undo::{Besides, ToRevision, Undo};
use crate::change::dossier::Histories;
use crate::change::fact::Refusal;
use crate::change::intent::{Change, Intent};
use crate::change::subject::Subject;
use crate::model::{Ability, Time, Workload};
use crate::session::Session;

/// One refusal ends the command only if it is for one workload.
pub fn for_each_workload<Made: Change + 'static>(
    session: &Session,
    change: impl Fn(Subject) -> Result<Made, Refusal>,
) -> Result<Vec<Intent>, Failure> {
    let intent = |subject: Subject| match change(subject) {
        Ok(change) => Ok(Intent::new(subject.workload.uid, change)),
        Err(why) if is_a_batch(session) => Ok(Omit::refused(subject.workload.uid, why)),
        Err(why) => Err(why.into()),
    };
    each_workload(session)?.into_iter().map(intent).collect()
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

pub fn revert_each(session: &Session, only_standing: bool) -> Result<Vec<Intent>, Failure> {
    let mut subjects = each_workload(session)?;
    if only_standing {
        subjects.retain(|subject| {
            subject
                .model
                .standing_changes(subject.workload)
                .next()
                .is_some()
        });
    }
    Ok(subjects.into_iter().flat_map(Revert::everything).collect())
}

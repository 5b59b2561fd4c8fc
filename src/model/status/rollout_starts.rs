//! When each of a workload's rollouts began, as far as the cluster remembers. A revision's creation
//! dates only its first: a rollback reuses it under a new number.

use std::time::Duration;

use super::rollout_start::{ROUNDING, RolloutStart, Untraceable};
use crate::model::objects::gitops::Tool;
use crate::model::objects::manager::FieldManager;
use crate::model::objects::own_rollout::OwnRollout;
use crate::model::objects::revision::Revision;
use crate::model::objects::strategy::Strategy;
use crate::model::objects::time::Time;
use crate::model::objects::workload::{ProgressReason, Workload};
use crate::model::store::Store;

/// From a write of the template to what its controller makes of it.
const REACTION: Duration = Duration::from_secs(10);

/// Oldest first.
pub struct RolloutStarts<'a> {
    workload: &'a Workload,
    pub all: Vec<RolloutStart<'a>>,
}

impl<'a> RolloutStarts<'a> {
    pub fn of(workload: &'a Workload, store: &'a Store, now: Time) -> Self {
        let mut all = numbered(workload, store);
        for start in &mut all {
            start.ours = workload.own_rollouts.iter().find(|it| tells_of(it, start));
            start.at = start.at.or(start.ours.map(|ours| ours.at));
            start.latest = start.at.unwrap_or_default();
        }
        if let [earlier @ .., last] = &mut *all
            && last.at.is_none()
        {
            // With no pods to replace, the controller does not renew its condition.
            last.latest = match finished(workload) {
                Some(finished) if workload.desired > 0 => workload
                    .template_written
                    .map_or(finished, |written| written.max(finished)),
                _ => now,
            };
            let after = earlier
                .iter()
                .filter_map(|start| start.at)
                .max()
                .unwrap_or(last.revision.created);
            last.at = last_rollback(last.revision, after, workload, store);
        }
        let mut earliest = Time::default();
        for start in &mut all {
            // Our note goes by an estimate of the server's clock.
            if start.ours.is_some() {
                start.at = start.at.max(Some(earliest));
            }
            earliest = start.at.unwrap_or(earliest.max(start.revision.created));
            start.earliest = earliest;
        }
        let mut latest = all
            .last()
            .map_or(now, |last| last.latest.max(last.earliest));
        for start in all.iter_mut().rev() {
            latest = start.at.unwrap_or(latest);
            start.latest = latest;
        }
        for index in 0..all.len() {
            let before = index.checked_sub(1).map(|before| all[before]);
            let after = all.get(index + 1).copied();
            let start = &mut all[index];
            if let Some(before) = before.filter(|before| before.number + 1 == start.number) {
                start.replaced = Some(before.revision);
            }
            start.by = author(start, before, after, workload);
            all[index].is_rollback = is_rollback(&all[..=index], workload);
        }
        Self { workload, all }
    }

    pub fn latest(&self) -> Option<&RolloutStart<'a>> {
        self.all.last()
    }

    /// Whether someone else has put back the very template that the rollout before replaced, where
    /// that one was ours or a rollback.
    pub fn was_put_back(&self) -> bool {
        let [.., first, second, third] = &*self.all else {
            return false;
        };
        third.revision.uid == first.revision.uid
            && third.ours.is_none()
            && (second.ours.is_some() || second.is_rollback)
    }

    pub fn numbered(&self, number: i64) -> Option<&RolloutStart<'a>> {
        self.all.iter().find(|start| start.number == number)
    }

    pub fn began(&self, number: i64) -> Option<Time> {
        self.numbered(number)?.at
    }

    pub fn last_update(&self) -> Option<Time> {
        let latest = self.latest().filter(|latest| !latest.is_first())?;
        Some(latest.earliest)
    }

    pub fn since(&self, time: Time) -> impl Iterator<Item = &RolloutStart<'a>> {
        self.all
            .iter()
            .filter(move |start| start.may_be_since(time))
    }

    /// What it ran before `time`. `None` if nothing has rolled out since.
    pub fn before(&self, time: Time) -> Result<Option<&'a Revision>, Untraceable> {
        // A rollback of unknown date, with a release after it, went to what was good until then.
        let certain = self.since(time).find(|it| it.earliest + ROUNDING > time);
        let Some(first) = certain.or(self.since(time).next()) else {
            return Ok(None);
        };
        if self.workload.created + ROUNDING > time {
            Err(Untraceable::CreatedSince)
        } else if first.earliest + ROUNDING <= time {
            Err(Untraceable::Undated(first.number))
        } else {
            first.what_ran_before().map(Some)
        }
    }
}

/// Each with its time, if its revision tells that.
fn numbered<'a>(workload: &Workload, store: &'a Store) -> Vec<RolloutStart<'a>> {
    let existing: Vec<&Revision> = store.existing_revisions_of(workload.uid).collect();
    let start = |revision, number, at: Option<Time>, is_a_return| RolloutStart {
        number,
        revision,
        replaced: None,
        is_a_return,
        is_rollback: false,
        ours: None,
        at,
        earliest: Time::default(),
        latest: at.unwrap_or_default(),
        by: None,
    };
    let (mut all, mut unnumbered) = (Vec::new(), Vec::new());
    for &revision in &existing {
        let Some(number) = revision.number else {
            continue;
        };
        let created = Some(revision.created);
        // A workload that is made anew rewrites the revisions that it adopts.
        let is_adopted = revision.created < workload.created
            && revision.written <= Some(workload.created + REACTION);
        let was_rewritten = revision.written > created && !is_adopted;
        let was_overtaken_by = |other: &Revision| {
            other.created > revision.created && other.number.is_some_and(|its| its < number)
        };
        if let Some((first, later)) = revision.former_numbers.split_first() {
            all.push(start(revision, *first, created, false));
            let later = later.iter().chain([&number]);
            all.extend(later.map(|number| start(revision, *number, None, true)));
        } else if was_rewritten || existing.iter().copied().any(was_overtaken_by) {
            let at = if was_rewritten {
                revision.written
            } else {
                None
            };
            all.push(start(revision, number, at, true));
            unnumbered.push(revision);
        } else {
            all.push(start(revision, number, created, false));
        }
    }
    // Some kinds keep no record of former numbers. A first rollout then fills the gap after it.
    unnumbered.sort_by_key(|revision| std::cmp::Reverse(revision.created));
    for revision in unnumbered {
        let later = all.iter().filter(|start| {
            start.revision.uid == revision.uid || start.at >= Some(revision.created)
        });
        if let Some(number) = later.map(|start| start.number - 1).min()
            && number > 0
            && all.iter().all(|start| start.number != number)
        {
            all.push(start(revision, number, Some(revision.created), false));
        }
    }
    all.sort_by_key(|start| start.number);
    all
}

/// A note has the number that we expected, which someone else's rollout can have taken.
fn tells_of(ours: &OwnRollout, start: &RolloutStart) -> bool {
    let is_then = |at: Time| at.since(ours.at).max(ours.at.since(at)) <= REACTION;
    ours.number == start.number && start.at.map_or(start.is_a_return, is_then)
}

/// Of the last of these.
fn is_rollback(starts: &[RolloutStart], workload: &Workload) -> bool {
    let [.., before, start] = starts else {
        return starts.iter().any(|only| only.is_a_return);
    };
    // Argo CD and Flux take a mended template back too.
    let is_a_correction = before.ours.is_some()
        && workload
            .gitops
            .as_ref()
            .is_some_and(|it| it.tool != Tool::Helm)
        && matches!(starts, [.., first, _, _] if first.revision.uid == start.revision.uid);
    match start.ours {
        _ if !start.is_a_return => false,
        Some(ours) if ours.is_undo => true,
        _ if start.replaced.is_none() => true,
        _ => start.revision.is_older_than(before.revision) && !is_a_correction,
    }
}

fn finished(workload: &Workload) -> Option<Time> {
    let progress = workload.status.progress?;
    (progress.reason == ProgressReason::Finished).then_some(progress.updated)
}

/// The template's managers are stamped by their other writes too, and not at all by one that only
/// removes fields. So the stamp counts only if the revision made its next pod just then.
fn last_rollback(
    revision: &Revision,
    after: Time,
    workload: &Workload,
    store: &Store,
) -> Option<Time> {
    let written = workload
        .template_written
        .filter(|written| *written > after)?;
    if finished(workload).is_some_and(|finished| finished < written) {
        return None;
    }
    let mut until = written + REACTION;
    if workload.strategy_fields.strategy == Strategy::Recreate {
        until = until + workload.template.grace;
    }
    let created = || store.pods_of_revision(revision.uid).map(|pod| pod.created);
    // A revision that kept its pods may have made none, and then a later scale looks the same.
    let may_be_a_scale = workload
        .spec_owners
        .iter()
        .any(|owner| owner.manager.at == Some(written) && owner.owns("replicas"));
    if may_be_a_scale && finished(workload).is_none() && created().any(|at| at <= after) {
        return None;
    }
    let first = created().filter(|created| *created > after).min()?;
    (written..=until).contains(&first).then_some(written)
}

/// The one manager of the template whose stamp fits this rollout and no other.
fn author<'a>(
    start: &RolloutStart,
    before: Option<RolloutStart>,
    after: Option<RolloutStart>,
    workload: &'a Workload,
) -> Option<&'a FieldManager> {
    let at = start.at?;
    let fits = |stamp: Time| {
        (at - REACTION..=at).contains(&stamp)
            && before.is_none_or(|before| stamp > before.latest)
            && after.is_none_or(|after| stamp < after.earliest)
    };
    let owners = workload
        .spec_owners
        .iter()
        .filter(|owner| owner.owns("template"));
    let mut fitting = owners
        .map(|owner| &owner.manager)
        .filter(|manager| manager.at.is_some_and(fits));
    let only = fitting.next()?;
    fitting.next().is_none().then_some(only)
}

//! A workload's revisions that matter now, each with its pods counted, and which of them is
//! current.

use std::cmp::Reverse;

use crate::model::kinds::spec::CurrentRevision;
use crate::model::objects::pod::Counts;
use crate::model::objects::revision::Revision;
use crate::model::objects::text::Text;
use crate::model::objects::uid::Uid;
use crate::model::objects::workload::Workload;
use crate::model::store::Store;

#[derive(Clone, Debug, PartialEq)]
pub struct RevisionSummary {
    pub uid: Uid,
    pub name: Text,
    pub number: Option<i64>,
    pub current: bool,
    pub presence: Presence,
    pub desired: u32,
    pub pods: Counts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Exists,
    /// We saw it owned by this workload, and then deleted.
    Deleted,
    /// It was gone before we looked. Only its name, on its terminating pods, ties it to this
    /// workload.
    Inferred,
}

/// The current revision first, then the others that want or have pods, newest first.
pub fn summarize(workload: &Workload, store: &Store) -> Vec<RevisionSummary> {
    let current = current(workload, store).map(|revision| revision.uid);
    let owned = store.revisions_of(workload.uid).filter_map(|revision| {
        let pods = store.pods.group(revision.uid).map(|group| group.counts);
        let exists = !store.is_deleted(revision.uid);
        let current = current == Some(revision.uid);
        let desired = if exists { revision.desired } else { 0 };
        (current || desired > 0 || pods.is_some()).then(|| RevisionSummary {
            uid: revision.uid,
            name: revision.name.clone(),
            number: revision.number,
            current,
            presence: if exists {
                Presence::Exists
            } else {
                Presence::Deleted
            },
            desired,
            pods: pods.unwrap_or_default(),
        })
    });
    let mut revisions: Vec<RevisionSummary> =
        owned.chain(known_by_their_pods(workload, store)).collect();
    if workload.kind.owns_pods_of_revisions() {
        for revision in &mut revisions {
            let held_back = workload.desired - workload.to_update();
            revision.desired = if revision.current {
                workload
                    .to_update()
                    .max(revision.pods.active().min(workload.desired))
            } else {
                held_back.min(revision.pods.active())
            };
        }
    }
    revisions.sort_by_key(|revision| (!revision.current, Reverse(revision.number), revision.uid));
    revisions.shrink_to_fit();
    revisions
}

fn current<'a>(workload: &Workload, store: &'a Store) -> Option<&'a Revision> {
    let existing = || store.existing_revisions_of(workload.uid);
    match workload.kind.spec().current {
        // The oldest ReplicaSet with its template, as the controller chooses it.
        CurrentRevision::SameTemplate => {
            let same_template = existing()
                .filter(|revision| revision.template.fingerprint == workload.template.fingerprint);
            same_template
                .min_by_key(|revision| (revision.created, &revision.name))
                .or_else(|| {
                    // Templates can be equal and spelled differently (1Gi, 1073741824). Updated
                    // pods prove that one matches.
                    let matched = workload.is_observed() && workload.status.updated > 0;
                    existing().find(|revision| {
                        matched && revision.number.is_some() && revision.number == workload.revision
                    })
                })
        }
        CurrentRevision::HighestNumber => existing().max_by_key(|revision| revision.number),
        CurrentRevision::NamedInStatus => {
            existing().find(|revision| revision.name == workload.status.current_revision)
        }
    }
}

/// Revisions that we cannot read, or that were gone before we looked.
fn known_by_their_pods<'a>(
    workload: &'a Workload,
    store: &'a Store,
) -> impl Iterator<Item = RevisionSummary> {
    let owned = store
        .pods
        .groups_owned_by(workload.uid)
        .map(|uid| (uid, Presence::Exists));
    let named = store
        .pods
        .groups_named_after(&workload.namespace, &workload.name);
    let named = workload
        .kind
        .is_deployment()
        .then_some(named)
        .into_iter()
        .flatten();
    let named = named.map(|uid| (uid, Presence::Inferred));
    owned.chain(named).filter_map(|(uid, presence)| {
        if store.revision(uid).is_some() {
            return None;
        }
        let group = store.pods.group(uid)?;
        // Older pods belonged to an earlier workload of the same name.
        let is_draining = || {
            group.counts.terminating > 0
                && store
                    .pods
                    .members(uid)
                    .all(|pod| pod.created >= workload.created)
        };
        (presence == Presence::Exists || is_draining()).then(|| RevisionSummary {
            uid,
            name: group.owner.name.clone(),
            number: None,
            current: group.owner.name == workload.status.current_revision,
            presence,
            desired: 0,
            pods: group.counts,
        })
    })
}

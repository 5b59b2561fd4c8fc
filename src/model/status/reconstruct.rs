//! What happened to a workload before we looked, from what the cluster still has.

use std::collections::BTreeMap;

use super::model::Model;
use super::rollout::Rollout;
use super::rollout_starts::RolloutStarts;
use super::timeline::{PodStep, TimelineEvent};
use crate::model::objects::neighbours::{ClusterEvent, OUR_REASON};
use crate::model::objects::pod::Pod;
use crate::model::objects::time::Time;
use crate::model::objects::uid::Uid;
use crate::model::objects::unreverted_change::UnrevertedChange;
use crate::model::objects::workload::{ProgressReason, Workload};

/// Normal Events that say what no object does.
const TELLING_REASONS: [&str; 3] = ["ScalingReplicaSet", "SuccessfulRescale", OUR_REASON];
/// So many rollouts back.
const ROLLOUT_LIMIT: usize = 10;

/// `events` are of this workload. The model's own are added.
pub fn reconstruct<'a>(
    workload: &Workload,
    rollout: &'a Rollout,
    model: &'a Model,
    events: impl Iterator<Item = &'a ClusterEvent>,
    now: Time,
) -> Vec<(Time, TimelineEvent)> {
    let mut found = Vec::new();
    let rollout_starts = RolloutStarts::of(workload, model, now);
    for start in rollout_starts.all.iter().rev().take(ROLLOUT_LIMIT).rev() {
        let started = TimelineEvent::RevisionStarted {
            number: start.number,
            images: start.revision.template.images.clone(),
            by: start.by.cloned(),
        };
        found.extend(start.at.map(|at| (at, started)));
    }
    let began = rollout_starts
        .latest()
        .map_or(workload.created, |latest| latest.earliest);
    found.extend(of_pods(rollout, model, began));
    if let Some(progress) = workload.status.progress {
        match progress.reason {
            ProgressReason::Finished => found.push((progress.updated, TimelineEvent::AllAvailable)),
            ProgressReason::DeadlineExceeded => {
                found.push((progress.updated, TimelineEvent::Failed))
            }
            ProgressReason::Underway => {}
        }
    }
    let unreverted = model.unreverted_changes(workload);
    let noted =
        |change: &UnrevertedChange| Some((change.at?, TimelineEvent::Noted(change.clone().into())));
    found.extend(unreverted.filter_map(noted));

    let unsettled = rollout
        .revisions
        .iter()
        .flat_map(|revision| model.pods.unsettled(revision.uid));
    let kept = unsettled.flat_map(|pod| model.events_about(pod.uid));
    found.extend(of_events(events.chain(kept)));
    found.sort_by_key(|(at, _)| *at);
    found
}

/// Pods that have gone leave no trace, so these are the first and last of those that are left.
fn of_pods(rollout: &Rollout, model: &Model, began: Time) -> Vec<(Time, TimelineEvent)> {
    let mut found = Vec::new();
    for revision in &rollout.revisions {
        for step in [PodStep::Created, PodStep::Ready, PodStep::Unready] {
            let time_of = |pod: &Pod| match step {
                PodStep::Created => Some(pod.created),
                PodStep::Ready if pod.ready => pod.ready_changed,
                PodStep::Unready if pod.has_been_ready && !pod.ready && pod.is_active() => {
                    pod.ready_changed
                }
                PodStep::Ready | PodStep::Unready => None,
            };
            let times = model.pods_of_revision(revision.uid).filter_map(time_of);
            let times: Vec<Time> = times.filter(|time| *time >= began).collect();
            if let (Some(first), Some(last)) = (times.iter().min(), times.iter().max()) {
                let (pods, revision, until) = (times.len(), revision.number, *last);
                found.push((
                    *first,
                    TimelineEvent::Pods {
                        step,
                        pods,
                        revision,
                        over: until.since(*first),
                    },
                ));
            }
        }
    }
    found
}

/// Each Warning's reason once, where it first appeared.
fn of_events<'a>(events: impl Iterator<Item = &'a ClusterEvent>) -> Vec<(Time, TimelineEvent)> {
    let mut firsts: BTreeMap<(&str, Option<Uid>), &ClusterEvent> = BTreeMap::new();
    for event in events.filter(|event| event.warning || TELLING_REASONS.contains(&&*event.reason)) {
        let apart = (!event.warning).then_some(event.uid);
        let first = firsts.entry((&event.reason, apart)).or_insert(event);
        *first = std::cmp::min_by_key(*first, event, |event| (event.first_seen, event.uid));
    }
    let told = |event: &ClusterEvent| {
        (
            event.first_seen,
            TimelineEvent::Event(Box::new(event.clone())),
        )
    };
    firsts.into_values().map(told).collect()
}

pub fn concerns(event: &ClusterEvent, workload: Uid, model: &Model) -> bool {
    let autoscaler = model
        .rollout(workload)
        .and_then(|(workload, _)| model.autoscaler_of(workload));
    // A pod that has gone is known only by its name.
    let made_by = match event.about_name.rsplit_once('-') {
        Some((revision, _)) if event.about_kind == "Pod" => Some(revision),
        _ => None,
    };
    event.about == workload
        || autoscaler.is_some_and(|autoscaler| autoscaler.uid == event.about)
        || match model.pod(event.about) {
            Some(pod) => model
                .rollout_of(pod)
                .is_some_and(|(owner, _)| owner.uid == workload),
            None => model
                .revisions_of(workload)
                .any(|revision| revision.uid == event.about || made_by == Some(&revision.name)),
        }
}

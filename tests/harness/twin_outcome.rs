//! What a story did to one Deployment's floor and budget, from every change to its pods.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{Act, is_ready, is_terminating, name_of};

/// The controller can pick a pod to delete just before it turns ready.
const SETTLING: Duration = Duration::from_secs(1);

/// `maxSurge` and `maxUnavailable`.
#[derive(Clone, Debug)]
pub struct Limits(pub Value, pub Value);

impl Limits {
    fn in_pods(&self, replicas: u32) -> (u32, u32) {
        let resolve = |limit: &Value, rounding: u32| match limit.as_str() {
            Some(text) => {
                let percent: u32 = text.trim_end_matches('%').parse().unwrap();
                (percent * replicas + rounding) / 100
            }
            None => limit.as_u64().unwrap() as u32,
        };
        (resolve(&self.0, 99), resolve(&self.1, 0))
    }
}

/// Why a pod was created over the budget, by what had come before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Excess {
    /// A surge of 0 or 1 has no step that fits.
    NoRoom,
    NoPacer,
    /// The last act was this, or a scale to any count.
    After(Act),
    /// Nobody had disturbed it.
    LatePause,
}

#[derive(Debug, Default)]
pub struct Outcome {
    /// The most by which the deletion of a ready pod left it under the floor, and after which act.
    pub under_the_floor: Option<(u32, Act)>,
    /// The same, if a pod raises the floor after a scale-up in the instant that it turns ready.
    pub under_the_instant_floor: bool,
    /// The most by which the creation of a pod took it over the budget.
    pub over_the_budget: Option<(u32, Excess)>,
}

pub fn version_of(object: &Value) -> u64 {
    let version = object["metadata"]["resourceVersion"].as_str();
    version.unwrap().parse().unwrap()
}

impl Outcome {
    /// `changes` has each pod with when it was seen and whether it is gone, and `acts` each act with its resource version.
    pub fn of(
        app: &str,
        changes: &[(Instant, bool, &Value)],
        acts: &[(u64, Act)],
        first_replicas: u32,
        limits: &Limits,
    ) -> Self {
        let mut outcome = Self::default();
        // Since when each serves. A flap is no fault of the policy's, so it does not end that.
        let mut pods: HashMap<&str, Option<Instant>> = HashMap::new();
        let (mut floor, mut instant_floor) = (0, 0);
        for &(now, is_gone, pod) in changes {
            if pod["metadata"]["labels"]["app"] != app {
                continue;
            }
            let before = acts.iter().filter(|(at, _)| *at < version_of(pod));
            let before = Vec::from_iter(before.map(|(_, act)| *act));
            let scaled_to = before.iter().rev().find_map(|act| match act {
                Act::Scale(replicas) => Some(*replicas),
                _ => None,
            });
            let replicas = scaled_to.unwrap_or(first_replicas);
            let (surge, unavailable) = limits.in_pods(replicas);

            let known = pods.get(name_of(pod)).copied();
            let served = known.flatten();
            let serves = served.or(is_ready(pod).then_some(now));
            let serves = serves.filter(|_| !is_gone && !is_terminating(pod));
            if is_gone || pod["status"]["phase"] == "Failed" {
                pods.remove(name_of(pod));
            } else {
                pods.insert(name_of(pod), serves);
            }
            let serving = pods.values().flatten().count() as u32;
            let settled = pods
                .values()
                .flatten()
                .filter(|since| now >= **since + SETTLING);
            // After a scale-up the floor rises as pods come to serve.
            let full_floor = replicas.saturating_sub(unavailable);
            let has_scaled = scaled_to.is_some();
            floor = floor
                .max(if has_scaled {
                    settled.count() as u32
                } else {
                    serving
                })
                .min(full_floor);
            instant_floor = instant_floor.max(serving).min(full_floor);
            let was_ready = served.is_some() && serves.is_none() && is_marked_ready(pod);
            outcome.under_the_instant_floor |= was_ready && serving < instant_floor;
            if was_ready && serving < floor {
                let under = (floor - serving, *before.last().unwrap());
                outcome.under_the_floor = outcome.under_the_floor.max(Some(under));
            }
            let over = (pods.len() as u32).saturating_sub(replicas + surge);
            let is_worse = over > outcome.over_the_budget.map_or(0, |(most, _)| most);
            if known.is_none() && !is_gone && is_worse {
                outcome.over_the_budget = Some((over, Excess::of(over, surge, &before)));
            }
        }
        outcome
    }
}

fn is_marked_ready(pod: &Value) -> bool {
    let mut pod = pod.clone();
    pod["metadata"]["deletionTimestamp"].take();
    is_ready(&pod)
}

impl Excess {
    fn of(over: u32, surge: u32, before: &[Act]) -> Self {
        let mut latest_first = before.iter().rev();
        let of_the_pacer = latest_first.find(|act| matches!(act, Act::StartPacer | Act::KillPacer));
        let is_undisturbed = before.iter().filter(|act| **act != Act::StartPacer).count() <= 2
            && before.first() == Some(&Act::Switch);
        match before.last() {
            _ if over == 1 && surge <= 1 => Self::NoRoom,
            _ if of_the_pacer != Some(&Act::StartPacer) => Self::NoPacer,
            _ if is_undisturbed => Self::LatePause,
            Some(Act::Scale(_)) => Self::After(Act::Scale(0)),
            Some(Act::BadRelease) => Self::After(Act::Release),
            Some(act) => Self::After(*act),
            None => Self::NoPacer,
        }
    }
}

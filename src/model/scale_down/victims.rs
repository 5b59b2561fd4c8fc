//! Which pods a change of replica count will remove.

use foldhash::{HashMap, HashSet};

use super::cut::{Crowding, Likelihood, before_the_cut};
use super::order;
use super::spread::{Resize, spread};
use crate::model::objects::pod::{Class, Phase, Pod};
use crate::model::objects::text::Text;
use crate::model::objects::time::Time;
use crate::model::objects::uid::Uid;
use crate::model::objects::workload::Workload;
use crate::model::status::model::Model;
use crate::model::status::rollout::Rollout;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prediction {
    /// Newest ReplicaSet first.
    pub resizes: Vec<Resize>,
    /// These will go.
    pub certain: Vec<Uid>,
    /// `from_tied` of these will go. The controller's rules leave open which.
    pub tied: Vec<Uid>,
    pub from_tied: usize,
}

/// One ReplicaSet that shrinks.
struct Shrinking<'a> {
    pods: Vec<&'a Pod>,
    fewest: usize,
    most: usize,
    in_one_pass: bool,
}

impl Prediction {
    pub fn of(
        workload: &Workload,
        rollout: &Rollout,
        model: &Model,
        replicas: u32,
        now: Time,
    ) -> Self {
        if let Some(ordinals) = workload.ordinals() {
            let kept = ordinals.first..ordinals.first.saturating_add(replicas);
            let going = rollout.all_pods(model).filter(|pod| {
                pod.is_active()
                    && pod
                        .ordinal()
                        .is_some_and(|ordinal| !kept.contains(&ordinal))
            });
            let mut going: Vec<&Pod> = going.collect();
            going.sort_by_key(|pod| std::cmp::Reverse(pod.ordinal()));
            return Self {
                certain: going.iter().map(|pod| pod.uid).collect(),
                ..Self::default()
            };
        }
        let resizes = spread(workload, rollout, model, replicas);
        let shrinking: Vec<Shrinking> = resizes
            .iter()
            .filter_map(|resize| Shrinking::of(resize, model))
            .collect();
        let arrivals: u32 = resizes
            .iter()
            .map(|resize| resize.to.max(resize.shared).saturating_sub(resize.lowest))
            .sum();
        let crowding = order::crowding(workload, rollout, model);

        let (mut certain, mut possible) = victims(&shrinking, &crowding, arrivals, now);

        // A pod that is starting may be ready by the time that the controller sorts.
        let is_starting = |pod: &Pod| {
            let is_under_way = pod.phase == Phase::Pending || pod.diagnosis.is_some();
            is_under_way && !pod.has_been_ready && rollout.class_of(pod) == Class::Starting
        };
        let pods = shrinking.iter().flat_map(|set| &set.pods).copied();
        let starting = Vec::from_iter(pods.filter(|pod| is_starting(pod)));
        if !starting.is_empty() {
            let started =
                HashMap::from_iter(starting.iter().map(|it| (it.uid, once_ready(it, now))));
            let later = Vec::from_iter(shrinking.iter().map(|set| set.with(&started)));
            let unbound = starting.iter().filter(|pod| pod.node.is_empty()).count() as u32;
            let (_, possible_later) = victims(&later, &crowding, arrivals + unbound, now);
            possible.extend(possible_later);
            possible.extend(started.keys());
            for set in shrinking.iter().filter(|set| set.fewest < set.pods.len()) {
                for pod in set.pods.iter().filter(|pod| is_starting(pod)) {
                    certain.remove(&pod.uid);
                }
            }
        }
        let going: usize = shrinking.iter().map(|set| set.fewest).sum();
        if possible.len() == going {
            certain.clone_from(&possible);
        }

        let by_name = |uids: &mut dyn Iterator<Item = &Uid>| {
            let mut uids: Vec<Uid> = uids.copied().collect();
            uids.sort_by_cached_key(|uid| model.pod(*uid).map(|pod| &pod.name));
            uids
        };
        Self {
            from_tied: going.saturating_sub(certain.len()),
            tied: by_name(&mut possible.difference(&certain)),
            certain: by_name(&mut certain.iter()),
            resizes,
        }
    }

    pub fn removes_pods(&self) -> bool {
        !self.certain.is_empty() || !self.tied.is_empty()
    }

    pub fn allows(&self, pod: Uid) -> bool {
        self.certain.contains(&pod) || self.tied.contains(&pod)
    }
}

fn once_ready(pod: &Pod, now: Time) -> Pod {
    let node = pod.node.clone();
    Pod {
        node: if node.is_empty() {
            Text::from("any").into()
        } else {
            node
        },
        phase: Phase::Running,
        ready: true,
        ready_changed: Some(now),
        ..pod.clone()
    }
}

/// Those that certainly go and those that possibly do, if no pod changes meanwhile.
fn victims(
    shrinking: &[Shrinking],
    crowding: &HashMap<&str, u32>,
    arrivals: u32,
    now: Time,
) -> (HashSet<Uid>, HashSet<Uid>) {
    // Crowding is counted when each ReplicaSet sorts, and other victims may or may not have
    // left by then. Start from every pod being a possible victim, and narrow.
    let mut possible: HashSet<Uid> = shrinking
        .iter()
        .flat_map(|set| &set.pods)
        .map(|pod| pod.uid)
        .collect();
    let mut certain = HashSet::default();
    let contended = shrinking.len() > 1 || shrinking.iter().any(|set| !set.in_one_pass);
    for _ in 0..if contended { 3 } else { 1 } {
        let mut narrowed = HashSet::default();
        for (index, set) in shrinking.iter().enumerate() {
            let mut departures: HashMap<&str, u32> = HashMap::default();
            for (other_index, other) in shrinking.iter().enumerate() {
                let limit = if other_index != index {
                    other.most
                } else if set.in_one_pass {
                    0
                } else {
                    set.most - 1
                };
                other.add_departures(&possible, limit, &mut departures);
            }
            let pods = set.with_crowding(crowding, &departures, arrivals);
            certain.extend(before_the_cut(
                &pods,
                set.fewest,
                Likelihood::Certainly,
                now,
            ));
            narrowed.extend(before_the_cut(&pods, set.most, Likelihood::Possibly, now));
        }
        if narrowed == possible {
            break;
        }
        possible = narrowed;
    }
    (certain, possible)
}

impl<'a> Shrinking<'a> {
    fn with(&self, changed: &'a HashMap<Uid, Pod>) -> Self {
        let pods = self
            .pods
            .iter()
            .map(|pod| changed.get(&pod.uid).unwrap_or(pod));
        Self {
            pods: pods.collect(),
            ..*self
        }
    }

    fn of(resize: &Resize, model: &'a Model) -> Option<Self> {
        let pods: Vec<&Pod> = model
            .pods_of_revision(resize.revision)
            .filter(|pod| pod.is_active())
            .collect();
        let excess = |size: u32| pods.len().saturating_sub(size as usize);
        let (fewest, most) = (excess(resize.lowest), excess(resize.lowest_if_hasty));
        // The controller deletes at most 500 pods in a pass.
        (most > 0).then_some(Self {
            fewest,
            most,
            in_one_pass: resize.cuts <= 1 && most <= 500,
            pods,
        })
    }

    /// Adds the most pods that can have left each node, if at most `limit` of this set have gone.
    fn add_departures(
        &self,
        possible: &HashSet<Uid>,
        limit: usize,
        departures: &mut HashMap<&'a str, u32>,
    ) {
        let mut own: HashMap<&str, usize> = HashMap::default();
        for pod in self.pods.iter().filter(|pod| possible.contains(&pod.uid)) {
            *own.entry(&pod.node).or_default() += 1;
        }
        for (node, count) in own {
            *departures.entry(node).or_default() += count.min(limit) as u32;
        }
    }

    fn with_crowding(
        &self,
        present: &HashMap<&str, u32>,
        departures: &HashMap<&str, u32>,
        arrivals: u32,
    ) -> Vec<(&'a Pod, Crowding)> {
        let crowding = |pod: &Pod| {
            let on_its_node =
                |counts: &HashMap<&str, u32>| counts.get(pod.node.as_str()).copied().unwrap_or(0);
            let present = on_its_node(present);
            Crowding {
                emptiest: present.saturating_sub(on_its_node(departures)),
                fullest: present.saturating_add(arrivals),
            }
        };
        self.pods.iter().map(|pod| (*pod, crowding(pod))).collect()
    }
}

//! The order in which a ReplicaSet deletes its pods.
//!
//! The controller's comparison has ties and cycles, so it cannot be handed to a sort. Instead each
//! pod's losses are counted as in a round-robin tournament. Pods then fall into blocks: every pod
//! of one block goes before every pod of the next, and inside a block the outcome depends on the
//! order of the controller's cache.

use foldhash::HashMap;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use crate::model::kinds::kind::Kind;
use crate::model::kinds::spec::{Ability, HeldBy};
use crate::model::objects::pod::{Phase, Pod};
use crate::model::objects::time::Time;
use crate::model::objects::uid::Uid;
use crate::model::objects::workload::Workload;
use crate::model::status::model::Model;
use crate::model::status::rollout::Rollout;

/// Age buckets are read by the controller's clock, a moment after we predict. We allow for this
/// much either way.
const CLOCK_ERROR: Duration = Duration::from_secs(1);
const REACTION_TIME: Duration = Duration::from_secs(2);

/// The first and last position, from 0, at which a pod can come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub earliest: usize,
    pub latest: usize,
}

/// A pod's place in its ReplicaSet's scale-down order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub range: Range,
    pub reason: Placing,
}

impl Place {
    /// `goes 7th`, or `goes 2nd–4th`.
    pub fn turn(&self) -> String {
        let (first, last) = (self.range.earliest + 1, self.range.latest + 1);
        if first == last {
            format!("goes {}", ordinal(first))
        } else {
            format!("goes {}–{}", ordinal(first), ordinal(last))
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placing {
    /// This puts it ahead of the pod that follows.
    Ahead(Criterion),
    /// It is the last, and this puts it behind the others.
    Behind(Criterion),
    Tied,
    Alone,
    ByOrdinal,
}

impl Display for Placing {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(match *self {
            Self::Ahead(criterion) => sides(criterion).0,
            Self::Behind(criterion) => sides(criterion).1,
            Self::Tied => "tied",
            Self::Alone => "it has no siblings",
            Self::ByOrdinal => "by its number",
        })
    }
}

/// What the controller compares pods by, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    Node,
    Phase,
    Readiness,
    Cost,
    Crowding,
    ReadyTime,
    Restarts,
    Age,
    Uid,
}

/// Rules 1 to 4, which nothing but the pod itself can change.
pub type SortKey = (bool, Phase, bool, i32);

pub fn sort_key(pod: &Pod) -> SortKey {
    (
        !pod.node.is_empty(),
        pod.phase,
        pod.ready,
        pod.effective_cost(),
    )
}

/// Active pods per node, over every ReplicaSet with the same controller. The count is skipped for a
/// ReplicaSet with no controller, and for ReplicationControllers.
pub fn crowding<'a>(
    workload: &Workload,
    rollout: &'a Rollout,
    model: &'a Model,
) -> HashMap<&'a str, u32> {
    let related: Vec<&Rollout> = match (workload.kind.spec().revisions, &workload.controlled_by) {
        (HeldBy::ReplicaSets { .. }, _) => vec![rollout],
        (_, controller @ Some(_)) if workload.kind == Kind::ReplicaSet => {
            let siblings = model.rollouts().filter(|(other, _)| {
                other.kind == Kind::ReplicaSet && other.controlled_by == *controller
            });
            siblings.map(|(_, sibling)| sibling).collect()
        }
        _ => Vec::new(),
    };
    let mut counts = HashMap::default();
    for pod in related
        .into_iter()
        .flat_map(|rollout| rollout.all_pods(model))
        .filter(|pod| pod.is_active())
    {
        *counts.entry(pod.node.as_str()).or_default() += 1;
    }
    counts
}

/// floor(log2(age in nanoseconds)). A missing time comes before all.
fn age_bucket(time: Option<Time>, now: Time) -> Option<i64> {
    time.map(|time| {
        now.since(time)
            .as_nanos()
            .checked_ilog2()
            .map_or(-1, i64::from)
    })
}

fn ready_time(pod: &Pod) -> Option<Time> {
    if pod.ready { pod.ready_changed } else { None }
}

/// For each item, how many come before it by `order` among those equal to it by `group`, and the
/// group's size.
fn positions<T, G: Ord, O: Ord>(
    items: &[T],
    group: impl Fn(&T) -> G,
    order: impl Fn(&T) -> O,
) -> Vec<(usize, usize)> {
    let mut keyed: Vec<_> = items
        .iter()
        .enumerate()
        .map(|(index, item)| (group(item), order(item), index))
        .collect();
    keyed.sort_unstable();
    let mut found = vec![(0, 0); items.len()];
    for members in keyed.chunk_by(|a, b| a.0 == b.0) {
        for (position, member) in members.iter().enumerate() {
            found[member.2] = (position, members.len());
        }
    }
    found
}

fn ranges_at(pods: &[&Pod], rank: &dyn Fn(&Pod) -> u32, now: Time) -> Vec<Range> {
    let leading = |pod: &&Pod| {
        (
            sort_key(pod),
            Reverse(rank(pod)),
            age_bucket(ready_time(pod), now),
        )
    };
    let restarts = |pod: &&Pod| Reverse((pod.restarts, pod.sidecar_restarts));
    // Pods that turned ready in different seconds are settled by UID. The others go on to restarts
    // and age,
    let same_second = |pod: &&Pod| (leading(pod), ready_time(pod));
    // and those that were also created in the same second tie.
    let twins = |pod: &&Pod| (same_second(pod), restarts(pod), pod.created);

    let overall = positions(pods, |_| (), |pod| (leading(pod), pod.uid));
    let by_uid = positions(pods, same_second, |pod| pod.uid);
    let by_later_rules = positions(pods, same_second, |pod| {
        (restarts(pod), age_bucket(Some(pod.created), now), pod.uid)
    });
    let among_twins = positions(pods, twins, |pod| pod.uid);
    // In half points, a tie being half a loss.
    let losses = |index: usize| {
        let (twins_ahead, twin_count) = among_twins[index];
        2 * (overall[index].0 - by_uid[index].0 + by_later_rules[index].0 - twins_ahead)
            + twin_count
            - 1
    };

    let mut order: Vec<usize> = (0..pods.len()).collect();
    order.sort_unstable_by_key(|index| losses(*index));
    let mut ranges = vec![
        Range {
            earliest: 0,
            latest: 0
        };
        pods.len()
    ];
    let (mut earliest, mut total) = (0, 0);
    for (latest, index) in order.iter().enumerate() {
        total += losses(*index);
        // A block ends where the pods so far have lost only to each other.
        if total == latest * (latest + 1) {
            order[earliest..=latest]
                .iter()
                .for_each(|member| ranges[*member] = Range { earliest, latest });
            earliest = latest + 1;
        }
    }
    ranges
}

/// Where each pod can come, whenever in the next moments the controller sorts them.
pub fn ranges(pods: &[&Pod], rank: &dyn Fn(&Pod) -> u32, now: Time) -> Vec<Range> {
    let (from, until) = (now - CLOCK_ERROR, now + CLOCK_ERROR + REACTION_TIME);
    let times: BTreeSet<Time> = pods
        .iter()
        .flat_map(|pod| [Some(pod.created), ready_time(pod)])
        .flatten()
        .collect();
    let edges = times.into_iter().flat_map(|time| {
        let later_buckets = (20..62)
            .map(move |power| time + Duration::from_nanos(1 << power) + Duration::from_millis(1));
        later_buckets
            .skip_while(move |edge| *edge <= from)
            .take_while(move |edge| *edge <= until)
    });
    let mut widest = ranges_at(pods, rank, from);
    for edge in edges.collect::<BTreeSet<Time>>() {
        for (range, at_edge) in widest.iter_mut().zip(ranges_at(pods, rank, edge)) {
            *range = Range {
                earliest: range.earliest.min(at_edge.earliest),
                latest: range.latest.max(at_edge.latest),
            };
        }
    }
    widest
}

/// For pods that differ in neither sort key nor crowding. Each range is right about whether the pod
/// can come before `cut`, and about nothing more: only those near it are put in order.
pub fn ranges_about(pods: &[&Pod], cut: usize, now: Time) -> Vec<Range> {
    let (from, until) = (now - CLOCK_ERROR, now + CLOCK_ERROR + REACTION_TIME);
    let bucket = |pod: &Pod, at| age_bucket(ready_time(pod), at);
    let nth_bucket = |position: usize, at| {
        let mut buckets = Vec::from_iter(pods.iter().map(|pod| bucket(pod, at)));
        *buckets.select_nth_unstable(position).1
    };
    let (lowest, highest) = (nth_bucket(cut - 1, from), nth_bucket(cut, until));
    let is_before = |pod: &Pod| bucket(pod, until) < lowest;
    let is_near = |pod: &Pod| !is_before(pod) && bucket(pod, from) <= highest;
    let before = pods.iter().filter(|pod| is_before(pod)).count();
    let near = Vec::from_iter(pods.iter().copied().filter(|pod| is_near(pod)));
    let mut of_the_near = ranges(&near, &|_| 0, now).into_iter();
    let range = |pod: &&Pod| {
        let (earliest, latest) = if is_before(pod) {
            (0, before - 1)
        } else if is_near(pod)
            && let Some(range) = of_the_near.next()
        {
            (before + range.earliest, before + range.latest)
        } else {
            (cut, pods.len() - 1)
        };
        Range { earliest, latest }
    };
    pods.iter().map(range).collect()
}

/// The first criterion that separates two pods.
fn deciding(first: &Pod, second: &Pod, rank: &dyn Fn(&Pod) -> u32, now: Time) -> Criterion {
    let bucket = |time| age_bucket(time, now);
    let restarts = |pod: &Pod| (pod.restarts, pod.sidecar_restarts);
    let same_second = ready_time(first) == ready_time(second);
    if first.node.is_empty() != second.node.is_empty() {
        Criterion::Node
    } else if first.phase != second.phase {
        Criterion::Phase
    } else if first.ready != second.ready {
        Criterion::Readiness
    } else if first.effective_cost() != second.effective_cost() {
        Criterion::Cost
    } else if rank(first) != rank(second) {
        Criterion::Crowding
    } else if bucket(ready_time(first)) != bucket(ready_time(second)) {
        Criterion::ReadyTime
    } else if same_second && restarts(first) != restarts(second) {
        Criterion::Restarts
    } else if same_second && bucket(Some(first.created)) != bucket(Some(second.created)) {
        Criterion::Age
    } else {
        Criterion::Uid
    }
}

impl Place {
    /// Each active pod's place in the order of its own ReplicaSet.
    pub fn of_each_pod(
        rollout: &Rollout,
        workload: &Workload,
        model: &Model,
        now: Time,
    ) -> HashMap<Uid, Place> {
        if workload.ordinals().is_some() {
            let mut pods: Vec<&Pod> = rollout
                .all_pods(model)
                .filter(|pod| pod.is_active())
                .collect();
            pods.sort_by_key(|pod| Reverse(pod.ordinal()));
            let place = |position| Place {
                range: Range {
                    earliest: position,
                    latest: position,
                },
                reason: Placing::ByOrdinal,
            };
            return pods
                .iter()
                .enumerate()
                .map(|(position, pod)| (pod.uid, place(position)))
                .collect();
        } else if !workload.kind.can(Ability::Cost) {
            return HashMap::default();
        }
        let crowding = crowding(workload, rollout, model);
        let rank = |pod: &Pod| crowding.get(pod.node.as_str()).copied().unwrap_or(0);
        let mut places = HashMap::default();
        for revision in &rollout.revisions {
            let pods: Vec<&Pod> = model
                .pods_of_revision(revision.uid)
                .filter(|pod| pod.is_active())
                .collect();
            let mut ordered: Vec<(Range, &Pod)> =
                ranges(&pods, &rank, now).into_iter().zip(pods).collect();
            ordered.sort_by_key(|(range, _)| (range.earliest, range.latest));
            for (position, (range, pod)) in ordered.iter().enumerate() {
                let reason = match (ordered.get(range.latest + 1), ordered[..position].last()) {
                    _ if range.earliest != range.latest => Placing::Tied,
                    (Some((_, next)), _) => Placing::Ahead(deciding(pod, next, &rank, now)),
                    (None, Some((_, previous))) => {
                        Placing::Behind(deciding(previous, pod, &rank, now))
                    }
                    (None, None) => Placing::Alone,
                };
                places.insert(
                    pod.uid,
                    Place {
                        range: *range,
                        reason,
                    },
                );
            }
        }
        places
    }
}

fn ordinal(number: usize) -> String {
    let ending = match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{number}{ending}")
}

/// As said of the pod that goes first, and of the other.
fn sides(criterion: Criterion) -> (&'static str, &'static str) {
    match criterion {
        Criterion::Node => ("it has no node yet", "it has a node"),
        Criterion::Phase => ("it is not running", "it is running"),
        Criterion::Readiness => ("it is not ready", "it is ready"),
        Criterion::Cost => ("lower cost", "higher cost"),
        Criterion::Crowding => ("more siblings on its node", "fewer siblings on its node"),
        Criterion::ReadyTime => ("it was ready later", "it was ready sooner"),
        Criterion::Restarts => ("more restarts", "fewer restarts"),
        Criterion::Age => ("it is newer", "it is older"),
        Criterion::Uid => ("a tie, broken by UID", "a tie, broken by UID"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fixtures::{NOW, random_pod};

    /// The controller's rules, pair by pair.
    fn goes_before(a: &Pod, b: &Pod, rank: &dyn Fn(&Pod) -> u32) -> bool {
        let by_age = |of_a: Option<Time>, of_b: Option<Time>| {
            (age_bucket(of_a, NOW), a.uid) < (age_bucket(of_b, NOW), b.uid)
        };
        if sort_key(a) != sort_key(b) {
            sort_key(a) < sort_key(b)
        } else if rank(a) != rank(b) {
            rank(a) > rank(b)
        } else if a.ready && a.ready_changed != b.ready_changed {
            by_age(a.ready_changed, b.ready_changed)
        } else if (a.restarts, a.sidecar_restarts) != (b.restarts, b.sidecar_restarts) {
            (a.restarts, a.sidecar_restarts) > (b.restarts, b.sidecar_restarts)
        } else {
            a.created != b.created && by_age(Some(a.created), Some(b.created))
        }
    }

    #[test]
    fn blocks_are_exactly_the_ties_and_cycles_of_the_pairwise_rules() {
        let rank = |pod: &Pod| u32::from(*pod.node == "a");
        for seed in 0..2_000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let pods: Vec<Pod> = (0..random.usize(1..9))
                .map(|_| random_pod(&mut random))
                .collect();
            let pods: Vec<&Pod> = pods.iter().collect();
            let all = 0..pods.len();
            let mut may_precede: Vec<Vec<bool>> = pods
                .iter()
                .map(|a| pods.iter().map(|b| !goes_before(b, a, &rank)).collect())
                .collect();
            for via in all.clone() {
                for (a, b) in all.clone().flat_map(|a| all.clone().map(move |b| (a, b))) {
                    may_precede[a][b] |= may_precede[a][via] && may_precede[via][b];
                }
            }
            let expected = all.clone().map(|a| Range {
                earliest: all.clone().filter(|b| !may_precede[a][*b]).count(),
                latest: all.clone().filter(|b| may_precede[*b][a]).count() - 1,
            });
            assert_eq!(
                ranges_at(&pods, &rank, NOW),
                expected.collect::<Vec<_>>(),
                "seed {seed}"
            );
        }
    }

    #[test]
    fn a_pod_about_to_change_age_bucket_ties_with_the_one_it_would_swap_with() {
        let mut random = fastrand::Rng::with_seed(1);
        let base = Pod {
            ready: true,
            ..random_pod(&mut random)
        };
        let ready_for = |uid: &str, seconds| {
            let uid = Uid::parse(&format!("00000000-0000-0000-0000-00000000000{uid}"));
            Pod {
                uid,
                ready_changed: Some(NOW - Duration::from_secs(seconds)),
                ..base.clone()
            }
        };
        let older = ready_for("1", 200);
        let spread = |younger: Pod| ranges(&[&younger, &older], &|_| 1, NOW)[0];
        assert_eq!(
            spread(ready_for("2", 100)),
            Range {
                earliest: 0,
                latest: 0
            }
        );
        assert_eq!(
            spread(ready_for("2", 136)),
            Range {
                earliest: 0,
                latest: 1
            }
        );
    }

    #[test]
    fn ordinals_are_english() {
        assert_eq!(
            [1, 2, 3, 4, 11, 12, 21, 113].map(ordinal),
            ["1st", "2nd", "3rd", "4th", "11th", "12th", "21st", "113th"]
        );
    }
}

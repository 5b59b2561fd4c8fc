//! Which of a ReplicaSet's pods come before a cut in its order, while the crowding of nodes is
//! known only within bounds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::order::{Range, SortKey, ranges_about, sort_key};
use crate::model::objects::pod::Pod;
use crate::model::objects::time::Time;
use crate::model::objects::uid::Uid;

/// Once so many pods have been put in order, those of further nodes that may tie count as tied.
const WORK_LIMIT: usize = 2_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Likelihood {
    Possibly,
    Certainly,
}

/// How many pods a node can hold when the controller sorts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Crowding {
    pub emptiest: u32,
    pub fullest: u32,
}

type KeyAndRank = (SortKey, Reverse<u32>);

/// A pod comes soonest with its own node as full as it can be and the others as empty, and latest
/// with the reverse.
pub fn before_the_cut(
    pods: &[(&Pod, Crowding)],
    cut: usize,
    likelihood: Likelihood,
    now: Time,
) -> Vec<Uid> {
    let ranks = |crowding: Crowding| match likelihood {
        Likelihood::Possibly => (crowding.fullest, crowding.emptiest),
        Likelihood::Certainly => (crowding.emptiest, crowding.fullest),
    };
    let as_seen_by_others =
        |(pod, crowding): &(&'_ Pod, Crowding)| (sort_key(pod), Reverse(ranks(*crowding).1));
    let mut sorted: Vec<(KeyAndRank, &Pod)> = pods
        .iter()
        .map(|it| (as_seen_by_others(it), it.0))
        .collect();
    sorted.sort_unstable_by_key(|(key, _)| *key);
    // Nodes whose crowding is certain all see the same order, and so are taken together.
    let mut groups: BTreeMap<(SortKey, Crowding, Option<&str>), Vec<&Pod>> = BTreeMap::new();
    for (pod, crowding) in pods {
        let node = (crowding.emptiest != crowding.fullest).then_some(pod.node.as_str());
        groups
            .entry((sort_key(pod), *crowding, node))
            .or_default()
            .push(pod);
    }

    let (mut found, mut work) = (Vec::new(), 0);
    for ((sort_key, crowding, _), mut contenders) in groups {
        let (own_rank, rank_for_others) = ranks(crowding);
        let (key, own) = ((sort_key, Reverse(own_rank)), contenders.len());
        let start = sorted.partition_point(|(other, _)| *other < key);
        let end = sorted.partition_point(|(other, _)| *other <= key);
        let ahead = if rank_for_others > own_rank {
            start - own
        } else {
            start
        };
        let is_among_them = own_rank == rank_for_others;
        let peers = if is_among_them {
            end - start - own
        } else {
            end - start
        };
        let ranges = if cut <= ahead || ahead + own + peers <= cut || work > WORK_LIMIT {
            vec![
                Range {
                    earliest: 0,
                    latest: own + peers - 1
                };
                own
            ]
        } else {
            let uids: HashSet<Uid> = contenders.iter().map(|pod| pod.uid).collect();
            let is_a_peer = |pod: &&Pod| !is_among_them || !uids.contains(&pod.uid);
            contenders.extend(
                sorted[start..end]
                    .iter()
                    .map(|(_, pod)| *pod)
                    .filter(is_a_peer),
            );
            work += contenders.len();
            ranges_about(&contenders, cut - ahead, now)
        };
        for (pod, range) in contenders.iter().zip(ranges).take(own) {
            let position = match likelihood {
                Likelihood::Possibly => range.earliest,
                Likelihood::Certainly => range.latest,
            };
            found.extend((ahead + position < cut).then_some(pod.uid));
        }
    }
    found
}

#[test]
fn it_agrees_with_ordering_every_pod_for_every_node() {
    use crate::model::fixtures::{NOW, random_pod};
    crate::fuzz::cases(1_000, |random| {
        let pods = Vec::from_iter((0..random.usize(1..14)).map(|_| random_pod(random)));
        let bounds = [(); 4].map(|()| {
            let emptiest = random.u32(..3);
            Crowding {
                emptiest,
                fullest: emptiest + random.u32(..2),
            }
        });
        let crowding = |pod: &Pod| bounds[pod.node.bytes().last().unwrap_or(0) as usize % 4];
        let crowded = Vec::from_iter(pods.iter().map(|pod| (pod, crowding(pod))));
        let (all, cut) = (Vec::from_iter(&pods), random.usize(..=pods.len()));
        for likelihood in [Likelihood::Possibly, Likelihood::Certainly] {
            let found = before_the_cut(&crowded, cut, likelihood, NOW);
            let is_soonest = likelihood == Likelihood::Possibly;
            for (index, pod) in pods.iter().enumerate() {
                let rank = |other: &Pod| match (other.node == pod.node) == is_soonest {
                    true => crowding(other).fullest,
                    false => crowding(other).emptiest,
                };
                let range = super::order::ranges(&all, &rank, NOW)[index];
                let position = if is_soonest {
                    range.earliest
                } else {
                    range.latest
                };
                assert_eq!(found.contains(&pod.uid), position < cut);
            }
        }
    });
}

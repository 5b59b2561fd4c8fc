//! One seeded rollout under the pacer, with something going wrong on the way.

use fastrand::Rng;

use super::{Deployment, Namespace, Trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mishap {
    None,
    Kill,
    ScaleUp,
    ScaleDown,
    SecondPacer,
}

#[derive(Debug)]
pub struct PacedRun {
    pub seed: u64,
    /// Replicas, surge and unavailable.
    pub shape: (usize, usize, usize),
    pub is_exact: bool,
    pub mishap: Mishap,
    pub steps: usize,
    pub peak: usize,
    pub promised_peak: usize,
    pub fewest_ready: usize,
    pub floor: usize,
}

impl PacedRun {
    pub fn kept_its_promise(&self) -> bool {
        self.peak <= self.promised_peak && self.fewest_ready >= self.floor
    }

    pub fn of(ns: &Namespace, seed: u64, most_replicas: usize) -> Self {
        let mut random = Rng::with_seed(seed);
        let replicas = random.usize(3..=most_replicas);
        let (surge, unavailable) =
            match (random.usize(..=replicas / 2), random.usize(..=replicas / 3)) {
                (0, 0) => (1, 0),
                limits => limits,
            };
        let mishaps = [
            Mishap::None,
            Mishap::Kill,
            Mishap::ScaleUp,
            Mishap::ScaleDown,
            Mishap::SecondPacer,
        ];
        let mishap = mishaps[seed as usize % mishaps.len()];
        let has_no_room = surge == 0 || (surge, unavailable) == (1, 0);
        // What a kill costs an exact pacer has a test of its own.
        let is_exact = (surge, unavailable) == (1, 0) && mishap != Mishap::Kill && random.bool();

        let deployment = Deployment::new("web", replicas as u32)
            .limits(surge, unavailable)
            .grace(3);
        ns.deploy(
            deployment
                .starts_in(random.u32(..1_500))
                .stops_in(random.u32(..3_000)),
        );
        ns.run("policy web termination-complete --yes").succeeded();
        let command = if is_exact {
            "pace web --exact"
        } else {
            "pace web"
        };
        let count = if mishap == Mishap::SecondPacer { 2 } else { 1 };
        let mut pacers = Vec::from_iter((0..count).map(|_| ns.program(command).spawn()));
        pacers.iter().for_each(|pacer| pacer.expect("pacing it"));

        let mut trace = Trace::begin(ns);
        ns.release("web", "2");
        let moment = random.usize(1..replicas);
        trace.follow_until(|trace| trace.ready_with("2") >= moment);
        let last = match mishap {
            Mishap::ScaleUp => replicas + random.usize(1..=3),
            Mishap::ScaleDown => replicas - random.usize(1..=2),
            Mishap::None | Mishap::Kill | Mishap::SecondPacer => replicas,
        };
        if mishap == Mishap::Kill {
            pacers[0].child.kill().unwrap();
        }
        ns.scale("web", last as u32);
        trace.follow_to_the_end("2", last);
        ns.delete("deployments/web", serde_json::Value::Null);
        Self {
            seed,
            shape: (replicas, surge, unavailable),
            is_exact,
            mishap,
            steps: pacers
                .iter()
                .map(|pacer| pacer.output().matches("replicaset/").count())
                .sum(),
            peak: trace.peak,
            promised_peak: replicas.max(last) + surge + usize::from(has_no_room && !is_exact),
            fewest_ready: trace.fewest_ready,
            floor: replicas.min(last).saturating_sub(unavailable),
        }
    }
}

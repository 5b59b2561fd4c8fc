//! Seeded releases are checked and then really applied, on the real controllers and scheduler.

use serde_json::{Value, json};
use std::ops::Range;
use std::sync::Mutex;
use std::time::Instant;

use crate::Cluster;
use crate::harness::release_stories::{Release, STORIES, Setting};
use crate::harness::{Namespace, Trace, eventually, eventually_eq, name_of};

tests![
    check_foresees_each_doom_and_passes_its_twin,
    measure_240_checked_releases
];

#[derive(Debug, Default)]
struct Score {
    sound: usize,
    doomed: usize,
    wrongly_blocked: Vec<String>,
    missed: Vec<String>,
    /// Doomed, but Kubernetes let their pods past the quota.
    over_their_quota: usize,
    /// Sound, and not timed.
    slowed_by_a_quota: usize,
    outside_the_counts: Vec<String>,
    outside_the_time: Vec<String>,
}

#[derive(PartialEq)]
enum Fate {
    Stopped,
    OverItsQuota,
}

fn check_foresees_each_doom_and_passes_its_twin(cluster: &Cluster) {
    let score = play(cluster, 0..2 * STORIES.len() as u64);
    assert_eq!(score.missed, [""; 0]);
    // A new template with fewer replicas, which can go under the floor.
    play(cluster, 1_032..1_033);
}

fn measure_240_checked_releases(cluster: &Cluster) {
    let score = play(cluster, 1_000..1_240);
    assert!(score.missed.len() * 20 <= score.doomed);
    assert!((score.outside_the_time.len() + score.slowed_by_a_quota) * 10 <= score.sound);
}

fn play(cluster: &Cluster, seeds: Range<u64>) -> Score {
    let (seeds, score) = (Mutex::new(seeds), Mutex::default());
    let next = || seeds.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                std::iter::from_fn(next).for_each(|seed| play_one(cluster, seed, &score))
            });
        }
    });
    let score: Score = score.into_inner().unwrap();
    println!("{score:#?}");
    assert_eq!(score.wrongly_blocked, [""; 0]);
    assert_eq!(score.outside_the_counts, [""; 0]);
    score
}

fn play_one(cluster: &Cluster, seed: u64, score: &Mutex<Score>) {
    let ns = cluster.namespace_with_scheduler();
    let (name, story) = STORIES[seed as usize / 2 % STORIES.len()];
    let mut setting = Setting {
        ns: &ns,
        is_doomed: seed % 2 == 1,
        random: fastrand::Rng::with_seed(seed),
        seed,
    };
    let release = story(&mut setting);
    let flags = if setting.random.bool() {
        "--server-side"
    } else {
        ""
    };
    // A quota that is there before its pods can be slow to count them.
    let (quotas, others): (Vec<Value>, Vec<Value>) =
        release.before.iter().cloned().partition(is_a_quota);
    ns.apply(&others, flags).succeeded();
    ns.run("wait").succeeded();
    if !quotas.is_empty() {
        ns.apply(&quotas, flags).succeeded();
        ns.await_quotas();
    }

    let checked = ns.check(&release.after, "-o json").never_said("s3cret");
    let result = checked.json();
    assert_eq!(checked.code == 1, result["result"] == "blocked");
    let workloads = result["workloads"].as_array().unwrap();
    let told = format!("seed {seed}, {name}: {result}");
    if setting.is_doomed {
        let fate = await_its_doom(&ns, &release, flags, &told);
        let mut findings = workloads
            .iter()
            .flat_map(|it| it["findings"].as_array().unwrap());
        let is_foreseen = findings.any(|it| it["id"] == release.cause && it["blocking"] == true);
        let mut score = score.lock().unwrap();
        score.doomed += 1;
        score.over_their_quota += usize::from(fate == Fate::OverItsQuota);
        return score.missed.extend((!is_foreseen).then_some(told));
    }

    let figures = |field: &'static str| {
        workloads
            .iter()
            .map(move |it| it["forecast"][field].as_u64().unwrap_or(0))
    };
    let mut trace = Trace::begin(&ns);
    apply(&ns, &release, flags).succeeded();
    let began = Instant::now();
    let pods = release.after.iter().map(pods_of).sum();
    let is_slowed = workloads
        .iter()
        .any(|it| it["findings"][0]["id"] == "quota");
    if is_slowed {
        nudge_to_the_end(&ns);
    }
    trace.follow_to_the_end("2", pods);
    let seconds = began.elapsed().as_secs();
    let told = format!(
        "{told}, but {} to {} pods in {seconds}s",
        trace.fewest_ready, trace.peak
    );
    let counts_hold = trace.peak as u64 <= figures("worstFootprint").sum()
        && trace.fewest_ready as u64 >= figures("fewestReady").sum();
    let time_holds =
        (figures("leastSeconds").max()..=figures("seconds").max()).contains(&Some(seconds));
    let mut score = score.lock().unwrap();
    score.sound += 1;
    score
        .wrongly_blocked
        .extend((checked.code != 0).then(|| told.clone()));
    score
        .outside_the_counts
        .extend((!counts_hold).then(|| told.clone()));
    score.slowed_by_a_quota += usize::from(is_slowed);
    score
        .outside_the_time
        .extend((!time_holds && !is_slowed).then_some(told));
}

/// After a quota's refusals, the controller alone can take over ten minutes to try again.
fn nudge_to_the_end(ns: &Namespace) {
    eventually_eq(true, || {
        let now = json!({"metadata": {"annotations": {"test/nudged": jiff::Timestamp::now()}}});
        for replica_set in ns.list("replicasets") {
            ns.patch(
                &format!("replicasets/{}", name_of(&replica_set)),
                now.clone(),
            );
        }
        has_finished(&ns.run("status -o json").json())
    });
}

fn is_a_quota(manifest: &Value) -> bool {
    manifest["kind"] == "ResourceQuota"
}

fn pods_of(manifest: &Value) -> usize {
    match manifest["kind"].as_str() {
        Some("DaemonSet") => 3,
        _ => manifest["spec"]["replicas"].as_u64().unwrap_or(0) as usize,
    }
}

/// A quota is in force only once its controller has copied it to its status.
fn apply(ns: &Namespace, release: &Release, flags: &str) -> crate::harness::Finished {
    for quota in release.after.iter().filter(|it| is_a_quota(it)) {
        ns.apply(std::slice::from_ref(quota), flags).succeeded();
        eventually_eq(true, || {
            let stored = ns.get(&format!("resourcequotas/{}", name_of(quota)));
            stored["spec"]["hard"] == stored["status"]["hard"]
        });
    }
    ns.apply(&release.after, flags)
}

/// Until the live cause has the foreseen id, and no pod is on its way that could end it.
fn await_its_doom(ns: &Namespace, release: &Release, flags: &str, told: &str) -> Fate {
    let applied = apply(ns, release, flags);
    if release.cause == "invalid" {
        applied.exited(1).said("is invalid");
        return Fate::Stopped;
    }
    applied.succeeded();
    eventually(|| {
        let status = ns.run("status -o json").json();
        let is_stuck = |workload: &Value| {
            let mut causes = workload["causes"].as_array().unwrap().iter();
            let waits_for_its_own = |cause: &Value| {
                cause["waitingFor"]
                    .as_str()
                    .is_some_and(|it| it.starts_with("its own pods"))
            };
            workload["pods"]["terminating"] == 0
                && causes.any(|cause| cause["id"] == release.cause && !waits_for_its_own(cause))
        };
        let mut workloads = status["workloads"].as_array().unwrap().iter();
        if workloads.any(is_stuck) {
            Ok(Fate::Stopped)
        } else if has_finished(&status) && is_over_its_quota(ns) {
            Ok(Fate::OverItsQuota)
        } else {
            Err(format!("{told}\n{status}"))
        }
    })
}

fn has_finished(status: &Value) -> bool {
    let mut workloads = status["workloads"].as_array().unwrap().iter();
    workloads.all(|workload| workload["state"] == "complete")
}

/// When a pod ends, the quota's controller counts again, and can miss one that was just admitted.
/// That frees room which does not exist (kubernetes/kubernetes#123434).
fn is_over_its_quota(ns: &Namespace) -> bool {
    let number =
        |text: &Value| -> Option<usize> { text.as_str()?.trim_end_matches('m').parse().ok() };
    let pods = ns.list("pods");
    let requests = pods
        .iter()
        .map(|pod| &pod["spec"]["containers"][0]["resources"]["requests"]);
    let millicores: usize = requests.filter_map(|it| number(&it["cpu"])).sum();
    ns.list("resourcequotas").iter().any(|quota| {
        let hard = &quota["status"]["hard"];
        number(&hard["pods"]).is_some_and(|most| pods.len() > most)
            || number(&hard["requests.cpu"]).is_some_and(|most| millicores > most)
    })
}

//! The emulated TerminationComplete and the strategy switch, on the real controller.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Namespace, eventually_eq, is_ready, name_of};

tests![
    the_peak_stays_within_the_promise_when_armed_before,
    the_peak_stays_within_the_promise_when_armed_during,
    measure_peaks,
    switching_back_restores_the_fields_after_an_undo_too,
    edits_by_others_are_shown_and_not_overwritten,
    the_dialog_compares_the_choices,
    scale_ups_go_in_instalments,
    recreate_mid_rollout_says_what_it_does,
];

const SHAPES: [(u32, &str, &str); 12] = [
    (20, "25%", "25%"),
    (15, "25%", "25%"),
    (3, "25%", "25%"),
    (16, "30%", "20%"),
    (10, "50%", "0"),
    (4, "100%", "0"),
    (12, "4", "0"),
    (10, "3", "1"),
    (8, "2", "2"),
    (9, "5", "3"),
    (6, "1", "0"),
    (6, "0", "1"),
];

/// All twelve at once can make a busy machine's pods overdue, which no promise covers.
const QUICK_SHAPES: [(u32, &str, &str); 6] = [
    SHAPES[0],
    SHAPES[2],
    SHAPES[4],
    SHAPES[7],
    SHAPES[9],
    (3, "0", "1"),
];

#[derive(Clone, Copy, PartialEq)]
enum Armed {
    Never,
    Before,
    During,
}

struct Run {
    forecast: Value,
    floor: u64,
    peak: u64,
    fewest_ready: u64,
}

fn the_peak_stays_within_the_promise_when_armed_before(cluster: &Cluster) {
    for (run, (_, surge, unavailable)) in roll_each(cluster, QUICK_SHAPES, Armed::Before)
        .iter()
        .zip(QUICK_SHAPES)
    {
        let no_room = matches!(
            (surge, unavailable, run.floor),
            ("0", ..) | ("1", "0", _) | ("25%", _, 3)
        );
        assert!(
            run.peak <= run.forecast["budget"].as_u64().unwrap() + u64::from(no_room),
            "{surge} {unavailable}: {}",
            run.peak
        );
    }
}

fn the_peak_stays_within_the_promise_when_armed_during(cluster: &Cluster) {
    roll_each(cluster, QUICK_SHAPES, Armed::During);
}

fn measure_peaks(cluster: &Cluster) {
    let [stock, before, during] =
        [Armed::Never, Armed::Before, Armed::During].map(|armed| roll_each(cluster, SHAPES, armed));
    for (index, (replicas, surge, unavailable)) in SHAPES.iter().enumerate() {
        let (before, during) = (&before[index], &during[index]);
        let against_promise =
            |run: &Run| format!("{} ({})", run.peak, run.forecast["worstFootprint"]);
        let fewest = format!(
            "{} ({})",
            before.fewest_ready.min(during.fewest_ready),
            before.floor
        );
        let figures = [
            before.forecast["budget"].to_string(),
            stock[index].peak.to_string(),
            against_promise(before),
            against_promise(during),
            fewest,
        ];
        println!(
            "| {replicas}, {surge}, {unavailable} | {} |",
            figures.join(" | ")
        );
    }
}

fn roll_each<const COUNT: usize>(
    cluster: &Cluster,
    shapes: [(u32, &str, &str); COUNT],
    armed: Armed,
) -> [Run; COUNT] {
    std::thread::scope(|scope| {
        shapes
            .map(|shape| scope.spawn(move || roll(&cluster.namespace(), shape, armed)))
            .map(|run| run.join().unwrap())
    })
}

fn roll(
    ns: &Namespace,
    shape @ (replicas, surge, unavailable): (u32, &str, &str),
    armed: Armed,
) -> Run {
    let amount = |text: &str| text.parse::<u32>().map_or(json!(text), Value::from);
    ns.deploy(
        Deployment::new("web", replicas)
            .limits(amount(surge), amount(unavailable))
            .grace(4)
            .stops_in(3_000)
            .starts_in(1_000),
    );
    let floor = ns.status("web")["floor"].as_u64().unwrap();
    let arm = || {
        ns.run("policy web termination-complete --yes -o json")
            .succeeded()
            .json()["forecast"]
            .take()
    };
    let mut forecast = if armed == Armed::Before {
        arm()
    } else {
        Value::Null
    };
    let listed = ns.get("pods");
    // The first new pods wait for the test, so that the switch lands mid-rollout however busy the
    // machine is.
    ns.release(
        "web",
        if armed == Armed::During {
            "manual"
        } else {
            "2"
        },
    );
    let mut changes = ns.plane.client.watch(
        &ns.path("pods"),
        listed["metadata"]["resourceVersion"].as_str().unwrap(),
    );
    let is_new = |pod: &Value| pod["spec"]["containers"][0]["image"] != "app:1";
    // A forecast says nothing of pods that had gone before it was made.
    let mut promised_from = 0;
    if armed == Armed::During {
        let budget = ns.status("web")["budget"].clone();
        ns.await_status("web", |status| {
            status["pods"]["ready"] == floor
                && json!(floor + status["pods"]["starting"].as_u64().unwrap()) == budget
        });
        forecast = arm();
        promised_from = version_of(&ns.get("pods"));
    }
    let mut pods: HashMap<String, Value> = listed["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|pod| (name_of(pod).into(), pod.clone()))
        .collect();
    let (mut peak, mut fewest_ready) = (0, u64::MAX);
    while !pods.values().all(|pod| is_new(pod) && is_ready(pod)) || pods.len() != replicas as usize
    {
        let (kind, pod) = changes.next().unwrap();
        if armed == Armed::During
            && is_new(&pod)
            && pod["spec"]["nodeName"].is_string()
            && pod["status"]["phase"] == "Pending"
        {
            ns.set_status(name_of(&pod), crate::harness::pod_status(true, Vec::new()));
        }
        if version_of(&pod) > promised_from {
            peak = peak.max(pods.len() as u64);
        }
        if kind == "DELETED" {
            pods.remove(name_of(&pod))
        } else {
            pods.insert(name_of(&pod).into(), pod)
        };
        fewest_ready = fewest_ready.min(pods.values().filter(|pod| is_ready(pod)).count() as u64);
    }
    assert!(
        fewest_ready >= floor,
        "{shape:?}: {fewest_ready} ready, under the floor of {floor}"
    );
    if armed != Armed::Never {
        let promised =
            ["worstFootprint", "fewestReady"].map(|figure| forecast[figure].as_u64().unwrap());
        assert!(
            peak <= promised[0] && fewest_ready >= promised[1],
            "{shape:?}: peak {peak}, fewest {fewest_ready}, against {forecast}"
        );
    }
    Run {
        forecast,
        floor,
        peak,
        fewest_ready,
    }
}

fn version_of(object: &Value) -> u64 {
    let version = object["metadata"]["resourceVersion"].as_str();
    version.unwrap().parse().unwrap()
}

fn stored(ns: &Namespace) -> Value {
    let mut deployment = ns.get("deployments/web");
    deployment["spec"]["template"].take();
    json!([deployment["metadata"]["labels"], deployment["spec"]])
}

fn switching_back_restores_the_fields_after_an_undo_too(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 8).with("spec.progressDeadlineSeconds", json!(20)));
    ns.release("web", "2");
    ns.await_available("web");
    let original = stored(&ns);
    assert_eq!(
        ns.run("policy web termination-complete --yes -o json")
            .succeeded()
            .said("has no podReplacementPolicy")
            .warnings(),
        ["emulated"]
    );
    let armed = stored(&ns);
    assert_eq!(
        armed[1]["strategy"]["rollingUpdate"],
        json!({"maxSurge": 0, "maxUnavailable": "25%"})
    );
    assert_eq!(
        [
            &armed[1]["minReadySeconds"],
            &armed[1]["progressDeadlineSeconds"]
        ],
        [35, 55]
    );
    ns.run("policy web termination-complete --yes")
        .succeeded()
        .said("Nothing to change");
    ns.scale("web", 12);
    let status = ns.status("web");
    assert_eq!(
        json!([status["policy"], status["emulated"], status["budget"]]),
        json!(["TerminationComplete", true, 15])
    );
    ns.scale("web", 8);
    ns.kubectl("rollout undo deployment/web").run().succeeded();
    assert_eq!(stored(&ns), armed);
    ns.run("policy web termination-started --yes").succeeded();
    assert_eq!(stored(&ns), original);
    ns.run("policy web termination-started --yes")
        .succeeded()
        .said("Nothing to change");

    ns.run("policy web termination-complete --yes").succeeded();
    ns.run("undo web --dry-run")
        .succeeded()
        .said("holds each step for 35s");
    ns.run("undo web --lift-policy --yes").succeeded();
    assert_eq!(stored(&ns), original);
}

fn edits_by_others_are_shown_and_not_overwritten(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 8).limits(2, 2));
    let original = stored(&ns);
    let arm_and_edit = || {
        ns.run("policy web termination-complete --yes").succeeded();
        ns.patch(
            "deployments/web",
            json!({"spec": {"strategy": {"rollingUpdate": {"maxSurge": 6}}}}),
        );
    };
    arm_and_edit();
    assert_eq!(ns.status("web")["policy"], "TerminationStarted");
    ns.run("policy web termination-started --yes")
        .exited(1)
        .said("it is now RollingUpdate +6 −2");
    ns.dashboard("")
        .press("P")
        .expect("someone has edited the pacing")
        .expect("[keep]");
    ns.run("policy web termination-started --overwrite --yes")
        .succeeded();
    assert_eq!(stored(&ns), original);
    arm_and_edit();
    ns.run("policy web termination-started --keep-edits --yes")
        .succeeded();
    assert_eq!(
        json!([
            stored(&ns)[1]["strategy"]["rollingUpdate"]["maxSurge"],
            stored(&ns)[1]["minReadySeconds"]
        ]),
        json!([6, null])
    );
}

fn the_dialog_compares_the_choices(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 6).limits(1, 0).grace(600));
    let original = stored(&ns);
    let screen = ns.dashboard("");
    screen
        .press("P")
        .expect("most pods 12/7 (5 over) 8/7 (one over) 6/6")
        .expect("6 pods younger than the hold will count as unavailable")
        .expect("fewest ready 6 6 0")
        // Seven holds of 605 s. The last digit depends on how fast the pods were seen to start.
        .expect("about 1h1");
    screen
        .press("\t\t\t20")
        .expect("does not outlast the grace period of 10m00s")
        .apply();
    screen
        .expect("TerminationComplete (emulated, short hold)")
        .expect("── done");
    assert_eq!(stored(&ns)[1]["minReadySeconds"], 20);
    screen.press("U").expect("minReadySeconds 20 → 0").apply();
    eventually_eq(original, || stored(&ns));
}

fn scale_ups_go_in_instalments(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 8).limits(2, 2).held());
    ns.scale("web", 2);
    ns.await_terminating("web", 6);
    ns.run("policy web termination-complete --yes").succeeded();
    let screen = ns.dashboard("");
    screen
        .press("s8")
        .expect("4 now, and the rest in instalments")
        .apply()
        .expect("at 4 of 8");
    assert_eq!(ns.await_bound("web", 4).len() + 6, 10);
    ns.end_terminating("web", 1);
    screen
        .expect("at 5 of 8")
        .press("W")
        .expect("replicas 5 → 8");

    let mut command = ns.program("scale web --replicas 14 --yes").spawn();
    command.expect("at 11 of 14");
    assert!(command.is_running());
    ns.end_terminating("web", 5);
    command.finish().succeeded();
    assert_eq!(ns.replicas("web"), 14);
}

fn recreate_mid_rollout_says_what_it_does(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 4).limits(1, 0).held());
    let original = stored(&ns);
    ns.release("web", "manual");
    ns.await_bound("web", 5);
    ns.run("policy web recreate --yes")
        .succeeded()
        .said("stops every old pod at once");
    ns.await_terminating("web", 4);
    ns.run("policy web rolling-update --yes").succeeded();
    assert_eq!(stored(&ns), original);
    ns.run("policy web rolling-update --max-surge 0 --yes")
        .exited(1)
        .said("cannot both be 0");
    ns.run("policy web rolling-update --max-surge 50% --max-unavailable 1 --yes")
        .succeeded();
    assert_eq!(
        stored(&ns)[1]["strategy"]["rollingUpdate"],
        json!({"maxSurge": "50%", "maxUnavailable": 1})
    );
}

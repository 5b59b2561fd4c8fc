//! The pacer, on the real controller. With a grace period of 600 s only pacing can finish in time.

use serde_json::{Value, json};

use crate::Cluster;
use crate::access::grant;
use crate::harness::{
    Deployment, Fault, Mishap, Namespace, PacedRun, Running, Trace, eventually_eq, pod_status,
    send_signal,
};

tests![
    seeded_rollouts_keep_the_promise,
    wait_paces_young_pods_with_one_right_and_ends_when_they_have,
    a_rollout_stalled_on_its_quota_finishes_after_p_and_enter,
    without_the_right_it_runs_on_the_hold_and_says_why,
    it_stands_still_unless_all_is_as_expected,
    the_original_min_ready_seconds_still_holds,
    old_revisions_go_oldest_first_through_a_second_release_and_an_undo,
    exact_pacing_keeps_a_surge_of_one,
    a_half_step_is_taken_back_on_exit_and_mended_after_a_kill,
    the_dialog_never_opens_on_undoing_the_switch,
    a_new_pod_that_lost_its_readiness_or_fell_behind_stops_it,
    a_release_on_a_failed_one_says_which_serving_pods_it_costs,
];

fn switched(cluster: &Cluster, deployment: Deployment) -> Namespace {
    let ns = cluster.namespace();
    ns.deploy(deployment.grace(600));
    ns.run("policy web termination-complete --yes").succeeded();
    ns
}

fn pace(ns: &Namespace, arguments: &str) -> Running {
    let pacer = ns.program(&format!("pace {arguments}")).spawn();
    pacer.expect("pacing it");
    pacer
}

fn await_next_step(ns: &Namespace, text: &str) {
    eventually_eq(true, || ns.run("pace web --dry-run").stdout.contains(text));
}

fn limits(ns: &Namespace) -> Value {
    let limits = ns.get("deployments/web")["spec"]["strategy"]["rollingUpdate"].take();
    json!([limits["maxSurge"], limits["maxUnavailable"]])
}

fn seeded_rollouts_keep_the_promise(cluster: &Cluster) {
    std::thread::scope(|scope| {
        for seed in 0..5 {
            scope.spawn(move || {
                let run = PacedRun::of(&cluster.namespace(), seed, 6);
                // The controller's own answer to an outside scale can add a pod.
                let is_scaled = matches!(run.mishap, Mishap::ScaleUp | Mishap::ScaleDown);
                // In a half step, it answers a scale-down by that step's looser limits.
                let looser = usize::from(run.is_exact && run.mishap == Mishap::ScaleDown);
                let most = run.promised_peak + usize::from(is_scaled) + looser;
                assert!(run.peak <= most, "{run:?}");
                assert!(run.fewest_ready + looser >= run.floor, "{run:?}");
            });
        }
    });
}

fn wait_paces_young_pods_with_one_right_and_ends_when_they_have(cluster: &Cluster) {
    let ns = switched(cluster, Deployment::new("web", 20).held());
    grant(
        &ns,
        "ci",
        json!(["pods", "replicasets", "deployments"]),
        json!(["list", "watch"]),
    );
    grant(&ns, "ci", json!(["replicasets/scale"]), json!(["patch"]));
    let mut trace = Trace::begin(&ns);
    ns.release("web", "2");
    let mut waiting = ns.program("wait deploy/web --pace --as ci").spawn();
    trace.follow_until(|trace| trace.peak >= 25);
    eventually_eq(false, || {
        ns.end_terminating("web", usize::MAX);
        waiting.is_running()
    });
    let told = waiting.finish().succeeded().stdout;
    trace.follow_to_the_end("2", 20);
    assert_eq!((trace.peak, trace.fewest_ready), (25, 15));
    assert!(
        told.contains("web: replicaset/web-") && told.contains(" → 0, with "),
        "{told}"
    );
    assert_eq!(ns.status("web")["state"], "complete");
    assert_eq!(
        ns.get("deployments/web")["status"]["availableReplicas"],
        Value::Null,
        "its own count lags"
    );
    ns.run("wait web --pace --for available").succeeded();
}

fn a_rollout_stalled_on_its_quota_finishes_after_p_and_enter(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 8).held());
    ns.limit_pods(10);
    ns.release("web", "2");
    ns.await_terminating("web", 4);
    crate::quotas::deepen_the_back_off(&ns);
    ns.patch(
        "deployments/web",
        json!({"spec": {"progressDeadlineSeconds": 1}}),
    );
    let cause = &ns.await_state("web", "failed")["causes"][0];
    assert_eq!(cause["id"], "quota", "the deadline only follows from it");
    let screen = ns.program("").in_terminal(100, 30);
    screen
        .expect("terminating pods hold it")
        .press("P")
        .expect("[yes]")
        .expect("own Available lags")
        .apply();
    screen.expect_row(&["web", "paced"]);
    eventually_eq(json!("complete"), || {
        ns.end_terminating("web", 8);
        ns.status("web")["state"].take()
    });
    screen.expect_row(&["web", "complete", "8/8"]);
}

fn without_the_right_it_runs_on_the_hold_and_says_why(cluster: &Cluster) {
    let ns = switched(cluster, Deployment::new("web", 8));
    grant(
        &ns,
        "viewer",
        json!(["pods", "replicasets", "deployments"]),
        json!(["get", "list", "watch"]),
    );
    ns.release("web", "2");
    let waiting = ns.program("wait web --pace --as viewer").spawn();
    waiting.expect("not paced, so it runs on the hold alone: ");
    waiting.expect("replicasets/scale");
    let screen = ns.dashboard("--as viewer");
    screen
        .press("P")
        .expect("While this runs, it is paced")
        .apply();
    screen.expect_row(&["web", "progressing", "on the hold alone"]);
    ns.dashboard("--read-only")
        .expect("a read-only run cannot pace");
    ns.run("pace web --read-only").exited(1).said("read-only");
    ns.run("pace web --dry-run")
        .succeeded()
        .said("would now send replicaset/web-");
    ns.time_out("wait web --pace --read-only")
        .said("on their hold alone");
    assert_eq!(
        ns.status("web")["revisions"][1]["desired"],
        6,
        "nothing paces unless it may"
    );

    ns.deploy(Deployment::new("api", 1));
    ns.run("pace api")
        .exited(1)
        .said("policy deployment/api termination-complete");
}

fn it_stands_still_unless_all_is_as_expected(cluster: &Cluster) {
    let ns = switched(cluster, Deployment::new("web", 8));
    let relay = ns.plane.relay();
    let writes = || relay.requests(|request| request.is_write()).len();
    ns.release("web", "manual");
    let is_new = |pod: &Value| {
        pod["spec"]["containers"][0]["image"] == "app:manual" && pod["spec"]["nodeName"].is_string()
    };
    eventually_eq(2, || {
        ns.pods("web").iter().filter(|pod| is_new(pod)).count()
    });
    let new = Vec::from_iter(ns.pods("web").into_iter().filter(is_new));
    let [good, bad] = [0, 1].map(|index| crate::harness::name_of(&new[index]));
    ns.crash(bad);
    ns.set_status(good, pod_status(true, Vec::new()));
    let pacer = ns.program_via(&relay, "pace --all").spawn();
    pacer.expect("standing still while new pods are in trouble");

    ns.run("pause web --yes").succeeded();
    pacer.expect("standing still while it is paused");
    ns.set_status(bad, pod_status(true, Vec::new()));
    ns.patch(
        "deployments/web",
        json!({"spec": {"paused": false, "minReadySeconds": 700}}),
    );
    pacer.expect("someone has edited the pacing");

    relay.inject(|request| {
        if request.resource() == "pods" {
            Fault::status(503)
        } else {
            Fault::None
        }
    });
    relay.cut();
    pacer.expect("standing still while the view is stale");
    ns.patch("deployments/web", json!({"spec": {"minReadySeconds": 605}}));
    await_next_step(&ns, "would now send");
    assert_eq!(writes(), 0);
    relay.inject(|_| Fault::None);
    pacer.expect("6 → 4");
}

fn the_original_min_ready_seconds_still_holds(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 4).limits(2, 2));
    ns.patch("deployments/web", json!({"spec": {"minReadySeconds": 100}}));
    ns.run("policy web termination-complete --hold 900s --yes")
        .succeeded();
    ns.release("web", "2");
    ns.await_status("web", |status| {
        status["revisions"][0]["pods"]["ready"] == 2 && status["footprint"] == 4
    });
    let relay = ns.plane.relay();
    relay.inject(|_| Fault::ShiftClock(60));
    ns.program_via(&relay, "pace web --dry-run")
        .run()
        .said("waiting for new pods to be ready");
    relay.inject(|_| Fault::ShiftClock(120));
    ns.program_via(&relay, "wait web --pace").run().succeeded();
    ns.run("status web")
        .said("progressing")
        .said("held for minReadySeconds 100");
}

fn old_revisions_go_oldest_first_through_a_second_release_and_an_undo(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 8).stops_in(500).grace(600));
    ns.release("web", "crash");
    ns.await_state("web", "stalled");
    ns.run("policy web termination-complete --yes").succeeded();
    let pacer = pace(&ns, "web");
    let mut trace = Trace::begin(&ns);
    ns.release("web", "3");
    trace.follow_until(|trace| trace.ready_with("3") >= 4);
    ns.release("web", "4");
    trace.follow_until(|trace| trace.ready_with("4") >= 4);
    // An undo in the instant of a step makes the controller count a pod that is already going.
    drop(pacer);
    eventually_eq(true, || {
        let is_settled = |set: &Value| {
            set["spec"]["replicas"] == set["status"]["readyReplicas"].as_u64().unwrap_or(0)
        };
        ns.list("replicasets").iter().all(is_settled)
    });
    ns.run("undo web --to-revision 1 --yes").succeeded();
    let _pacer = ns.program("pace web").spawn();
    trace.follow_to_the_end("1", 8);
    assert!(trace.fewest_ready >= 6, "{} ready", trace.fewest_ready);
}

fn exact_pacing_keeps_a_surge_of_one(cluster: &Cluster) {
    let ns = switched(cluster, Deployment::new("web", 3).stops_in(700));
    for (tag, flags, peak) in [("2", "--exact", 4), ("3", "", 5)] {
        let mut trace = Trace::begin(&ns);
        ns.release("web", tag);
        let finished = ns.run(&format!("wait web --pace {flags}")).succeeded();
        trace.follow_to_the_end(tag, 3);
        assert!(
            trace.peak <= peak && trace.fewest_ready == 3,
            "{} {}",
            trace.peak,
            trace.fewest_ready
        );
        assert_eq!(finished.stderr.contains("under its floor"), peak == 4);
        assert_eq!(limits(&ns), json!([1, 0]));
    }
}

fn a_half_step_is_taken_back_on_exit_and_mended_after_a_kill(cluster: &Cluster) {
    let ns = switched(cluster, Deployment::new("web", 4).limits(1, 0).held());
    let labels = ns.get("deployments/web")["metadata"]["labels"].take();
    let (whole, half) = (json!([1, 0]), json!([0, 1]));
    ns.release("web", "2");
    let pacer = pace(&ns, "web --exact");
    ns.await_terminating("web", 1);
    assert_eq!(limits(&ns), half);
    send_signal(pacer.child.id(), "INT");
    pacer.finish().exited(130).said("goes on unpaced");
    assert_eq!(limits(&ns), whole);

    ns.end_terminating("web", 1);
    let pacer = pace(&ns, "web --exact");
    eventually_eq(half, || limits(&ns));
    drop(pacer);
    assert_eq!(ns.status("web")["warnings"][0]["id"], "half-step");
    assert_eq!(ns.status("web")["floor"], 4);
    pace(&ns, "web").expect("run: rollout-top policy deployment/web termination-complete");
    let screen = ns.dashboard("");
    screen
        .expect("at a pacer's half step: P mends it")
        .press("P")
        .expect("maxSurge 0 → 1, maxUnavailable 1 → 0");
    screen.apply().expect("── done");
    assert_eq!(
        (
            limits(&ns),
            &ns.get("deployments/web")["metadata"]["labels"]
        ),
        (whole, &labels)
    );
}

fn the_dialog_never_opens_on_undoing_the_switch(cluster: &Cluster) {
    let ns = switched(cluster, Deployment::new("web", 20).held());
    let spec = || ns.get("deployments/web")["spec"].take();
    ns.release("web", "2");
    let before = spec();
    let mut screen = ns.dashboard("");
    screen
        .expect("P paces it")
        .press("P")
        .expect("[TerminationComplete]")
        .expect("current policy");
    screen.expect("The budget is +25% −25%. To keep to it, the step is +0 −");
    screen
        .apply()
        .expect_row(&["web", "paced", "waiting for 5 pods to leave"]);
    assert_eq!(spec(), before);
    // A first step that took no time would leave no time to show.
    let has_lasted =
        |text: &str| (0..7).any(|second| text.contains(&format!("due in 9:5{second}")));
    screen
        .press("\r")
        .expect_that("a few seconds", has_lasted)
        .escape();
    ns.end_terminating("web", 5);
    screen.expect_row(&["web", "paced", "20/20", "to leave, about ", " left"]);
    screen
        .press("P")
        .expect("Nothing to change")
        .escape()
        .press("q");
    assert_eq!(screen.exit_code(), 0);
    screen.expect(
        "The rollout of deployment/web goes on unpaced, within its budget. Time to finish: about ",
    );
}

fn a_release_on_a_failed_one_says_which_serving_pods_it_costs(cluster: &Cluster) {
    let ns = switched(cluster, Deployment::new("web", 8));
    ns.run("restart web --dry-run")
        .succeeded()
        .never_said("under the floor");
    // Of two ReplicaSets from the same second, the controller takes either for the older.
    ns.await_age("deployments/web", 2);
    ns.release("web", "crash");
    ns.await_status("web", |status| status["warnings"][0]["id"] == "floor");
    ns.run("undo web --dry-run")
        .succeeded()
        .never_said("under the floor");
    ns.run("set image web app=app:manual --yes")
        .said("leaves 4 ready, under the floor of 6");
    ns.await_status("web", |status| {
        status["pods"]["ready"] == 4 && status["pods"]["starting"] == 2
    });
}

fn a_new_pod_that_lost_its_readiness_or_fell_behind_stops_it(cluster: &Cluster) {
    let ns = switched(cluster, Deployment::new("web", 8));
    let old = ns.active("web");
    let bound_new = |count| {
        let new = || {
            Vec::from_iter(
                ns.await_bound("web", 8)
                    .into_iter()
                    .filter(|pod| !old.contains(pod)),
            )
        };
        eventually_eq(count, || new().len());
        new()
    };
    ns.release("web", "manual");
    let first = bound_new(2);
    ns.set_status(&first[0], pod_status(true, Vec::new()));
    ns.await_age(&format!("pods/{}", first[1]), 2);
    let pacer = pace(&ns, "web");
    let later = bound_new(3)
        .into_iter()
        .find(|pod| !first.contains(pod))
        .unwrap();
    drop(pacer);
    ns.set_status(&later, pod_status(true, Vec::new()));

    await_next_step(&ns, "waiting for new pods to be ready");
    ns.set_status(&first[1], pod_status(true, Vec::new()));
    await_next_step(&ns, "would now send");

    let relay = ns.plane.relay();
    relay.inject(|request| {
        if request.is_write() {
            Fault::status(409)
        } else {
            Fault::None
        }
    });
    let pacer = ns.program_via(&relay, "pace web").spawn();
    pacer.expect("pacing it");
    ns.await_age(&format!("pods/{later}"), 3);
    ns.set_status(&later, pod_status(false, Vec::new()));
    pacer.expect("standing still while new pods are in trouble");
}

//! The pacer's pauses on the real controller: what they keep, and whose they are.

use serde_json::{Value, json};

use crate::Cluster;
use crate::access::grant;
use crate::harness::{
    Act, Deployment, Fault, Namespace, Running, Trace, TwinStory, eventually_eq, pod_status,
};

tests![
    seeded_stories_keep_the_floor_that_their_twins_keep,
    a_rollout_keeps_its_budget_and_a_pause_is_no_failure,
    four_bad_releases_and_a_scale_down_to_one_cost_no_serving_pod,
    a_scale_down_in_a_bad_release_costs_no_serving_pod,
    a_second_release_and_an_undo_in_mid_step_keep_the_floor,
    a_switch_in_a_wide_step_costs_no_serving_pod,
    a_persons_pause_wins,
    our_changes_work_while_it_is_paused,
    a_rollout_stalled_on_its_quota_finishes_after_p_and_enter,
    without_the_right_it_says_why_it_does_not_pace,
    the_dashboard_offers_to_pace_and_never_opens_on_undoing_the_switch,
    a_pod_that_never_goes_does_not_block_the_rollout,
];

pub fn switched(cluster: &Cluster, deployment: Deployment) -> Namespace {
    let ns = cluster.namespace();
    ns.deploy(deployment);
    ns.run("policy web termination-complete --yes").succeeded();
    ns
}

pub fn pace(ns: &Namespace, arguments: &str) -> Running {
    let pacer = ns.program(&format!("pace {arguments}")).spawn();
    pacer.expect("pacing it");
    pacer
}

/// Its first step fills the budget, and the next must wait until the test ends a pod.
pub fn with_a_full_budget(cluster: &Cluster) -> Namespace {
    let ns = switched(cluster, Deployment::new("web", 6).limits(3, 1).held());
    ns.release("web", "manual");
    ns.await_terminating("web", 1);
    ns
}

pub fn is_paused(ns: &Namespace) -> bool {
    ns.get("deployments/web")["spec"]["paused"] == true
}

#[track_caller]
pub fn await_paused(ns: &Namespace, paused: bool) {
    eventually_eq(paused, || is_paused(ns));
}

pub fn limits(ns: &Namespace) -> Value {
    let limits = ns.get("deployments/web")["spec"]["strategy"]["rollingUpdate"].take();
    json!([limits["maxSurge"], limits["maxUnavailable"]])
}

/// Waits until so many of its pods are bound and not ready, and makes them ready.
pub fn start_pods(ns: &Namespace, count: usize) {
    let pending = || {
        let is_pending = |pod: &Value| {
            pod["status"]["phase"] == "Pending" && pod["spec"]["nodeName"].is_string()
        };
        Vec::from_iter(ns.pods("web").into_iter().filter(is_pending))
    };
    eventually_eq(count, || pending().len());
    for pod in pending() {
        ns.set_status(crate::harness::name_of(&pod), pod_status(true, Vec::new()));
    }
}

/// Ends the terminating pods until the rollout is complete.
pub fn finish(ns: &Namespace) {
    eventually_eq(json!("complete"), || {
        ns.end_terminating("web", usize::MAX);
        ns.status("web")["state"].take()
    });
}

fn seeded_stories_keep_the_floor_that_their_twins_keep(cluster: &Cluster) {
    // An undo or a scale can lose a race inside the controller, for either twin and by chance.
    // Those are for the benchmark to count, and have tests of their own here.
    let can_race = |(_, act): &(u64, Act)| matches!(act, Act::Undo | Act::Scale(_));
    let stories = (0..).map(|seed| TwinStory::new(seed, 6));
    let stories = stories.filter(|story| story.is_disturbed() && !story.acts.iter().any(can_race));
    std::thread::scope(|scope| {
        for story in stories.take(4) {
            scope.spawn(move || {
                let told = story.tell(&cluster.namespace());
                assert!(!told.is_worse_than_its_twin(), "{told:?}");
            });
        }
    });
}

fn a_rollout_keeps_its_budget_and_a_pause_is_no_failure(cluster: &Cluster) {
    let ns = switched(cluster, Deployment::new("web", 20).held());
    assert_eq!(limits(&ns), json!(["1%", "15%"]));
    let mut trace = Trace::begin(&ns);
    ns.release("web", "manual");
    let waiting = ns.program("wait web --pace --fail-fast=1s").spawn();
    for step in 0..4 {
        ns.await_terminating("web", if step == 0 { 3 } else { 4 });
        await_paused(&ns, true);
        start_pods(&ns, 4);
        if step == 0 {
            let status = ns.await_status("web", |status| status["pods"]["ready"] == 21);
            let shown = ["state", "pacer", "floor", "budget"].map(|field| &status[field]);
            assert_eq!(json!(shown), json!(["progressing", "pacing", 15, 25]));
            // No pod has been seen to stop, and 17 have yet to begin.
            ns.run("status")
                .said("pacing")
                .never_said("paused")
                .said("waiting for 3 pods to stop, up to ");
            waiting.expect("web pacing: 4 of 20 new pods ready");
        }
        ns.end_terminating("web", usize::MAX);
    }
    start_pods(&ns, 4);
    finish(&ns);
    waiting
        .finish()
        .succeeded()
        .said("resume, with 21 ready of 21, about ");
    trace.follow_to_the_end("manual", 20);
    assert_eq!((trace.peak, trace.fewest_ready), (25, 17));
    let labels = ns.get("deployments/web")["metadata"]["labels"].to_string();
    assert!(!labels.contains("pacer"), "{labels}");
}

fn four_bad_releases_and_a_scale_down_to_one_cost_no_serving_pod(cluster: &Cluster) {
    let ns = switched(cluster, Deployment::new("web", 20));
    let _pacer = pace(&ns, "web");
    let release = |tag: &str, failing: u32| {
        let number = ns.status("web")["revisions"][0]["revision"]
            .as_u64()
            .unwrap()
            + 1;
        ns.release("web", tag);
        ns.await_status("web", |status| {
            let new = &status["revisions"][0];
            new["revision"] == number && new["pods"]["failing"] == failing
        })
    };
    let mut trace = Trace::begin(&ns);
    for tag in ["a:crash", "b:crash", "c:crash", "d:crash"] {
        release(tag, 4);
    }
    ns.release("web", "1");
    trace.follow_until(|trace| trace.ready_with("1") < 20);
    trace.follow_to_the_end("1", 20);
    assert_eq!(trace.fewest_ready, 17);

    ns.await_available("web");
    ns.scale("web", 1);
    ns.await_available("web");
    let serving = ns.active("web");
    assert_eq!(release("e:crash", 1)["pods"]["ready"], 1);
    assert!(ns.active("web").contains(&serving[0]));
}

fn a_scale_down_in_a_bad_release_costs_no_serving_pod(cluster: &Cluster) {
    // With the widest step that fits, each would end one under its floor.
    let cases = [
        (10, "50%", "0%", 9),
        (20, "100%", "0%", 18),
        (16, "30%", "20%", 14),
    ];
    for (replicas, surge, unavailable, fewer) in cases {
        let ns = switched(
            cluster,
            Deployment::new("web", replicas).limits(surge, unavailable),
        );
        ns.release("web", "crash");
        ns.await_status("web", |status| {
            let pods = &status["pods"];
            status["footprint"] == replicas + 1 && pods["starting"] == 0 && pods["terminating"] == 0
        });
        ns.scale("web", fewer);
        let status = ns.await_status("web", |status| status["footprint"] == fewer + 1);
        assert!(
            status["pods"]["ready"].as_u64() >= status["floor"].as_u64(),
            "{status}"
        );
    }
}

fn a_second_release_and_an_undo_in_mid_step_keep_the_floor(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 8).stops_in(500).grace(600));
    ns.release("web", "crash");
    ns.await_state("web", "stalled");
    ns.run("policy web termination-complete --yes").succeeded();
    let _pacer = pace(&ns, "web");
    let mut trace = Trace::begin(&ns);
    ns.release("web", "3");
    trace.follow_until(|trace| trace.ready_with("3") >= 4);
    ns.release("web", "4");
    trace.follow_until(|trace| trace.ready_with("4") >= 4);
    ns.run("undo web --to-revision 1 --yes").succeeded();
    trace.follow_to_the_end("1", 8);
    assert!(trace.fewest_ready >= 6, "{} ready", trace.fewest_ready);
}

fn a_switch_in_a_wide_step_costs_no_serving_pod(cluster: &Cluster) {
    let in_a_wide_step = || {
        let ns = cluster.namespace();
        ns.deploy(Deployment::new("web", 20));
        ns.release("web", "manual");
        ns.await_status("web", |status| status["pods"]["starting"] == 10);
        ns
    };
    let old_pods_once_paused = |ns: &Namespace| {
        ns.kubectl("rollout pause deployment/web").run().succeeded();
        ns.await_state("web", "paused")["revisions"][1]["desired"].take()
    };
    // This is why the switch leaves the surge alone.
    let ns = in_a_wide_step();
    let narrow = json!({"spec": {"strategy": {"rollingUpdate": {"maxSurge": "1%"}}}});
    ns.patch("deployments/web", narrow);
    assert_eq!(old_pods_once_paused(&ns), 13);

    let ns = in_a_wide_step();
    let mut trace = Trace::begin(&ns);
    ns.run("policy web termination-complete --yes")
        .succeeded()
        .said("maxSurge is lowered only once");
    assert_eq!(old_pods_once_paused(&ns), 15);
    ns.kubectl("rollout resume deployment/web")
        .run()
        .succeeded();
    let pacer = pace(&ns, "web");
    await_paused(&ns, true);
    assert_eq!(limits(&ns), json!(["25%", "15%"]));
    for pod in ns.active("web") {
        let path = ns.path(&format!("pods/{pod}/status"));
        let ready = json!({"status": pod_status(true, Vec::new())});
        // The narrowing takes some of them.
        ns.plane.client.try_send("PATCH", &path, &ready).ok();
    }
    pacer.expect("correct the step: maxSurge 25% → 1%");
    ns.release("web", "3");
    trace.follow_to_the_end("3", 20);
    assert_eq!(trace.fewest_ready, 15);
}

fn a_persons_pause_wins(cluster: &Cluster) {
    let ns = with_a_full_budget(cluster);
    let pacer = pace(&ns, "web");
    await_paused(&ns, true);
    ns.run("pause web --yes").succeeded();
    pacer.expect("not paced while someone else has it paused");
    let status = ns.status("web");
    assert_eq!(
        json!([status["state"], status["pacer"]]),
        json!(["paused", null])
    );
    assert_eq!(status["standing"][0]["field"], "paused");
    ns.end_terminating("web", 1);
    pacer.interrupt().exited(130).never_said("resume, with");
    assert!(is_paused(&ns));

    // Labels that a killed pacer left do not make a later pause its own.
    let ns = with_a_full_budget(cluster);
    let pacer = pace(&ns, "web");
    await_paused(&ns, true);
    drop(pacer);
    for verb in ["resume", "pause"] {
        ns.kubectl(&format!("rollout {verb} deployment/web"))
            .run()
            .succeeded();
    }
    ns.end_terminating("web", 1);
    let pacer = pace(&ns, "web");
    pacer.expect("not paced while someone else has it paused");
    pacer.interrupt().exited(130);
    assert!(is_paused(&ns));
}

fn our_changes_work_while_it_is_paused(cluster: &Cluster) {
    let ns = with_a_full_budget(cluster);
    let pacer = pace(&ns, "web");
    for change in ["restart web", "set image web app=app:3"] {
        await_paused(&ns, true);
        let changed = ns.run(&format!("{change} --yes")).succeeded();
        changed.never_said("nothing rolls out");
    }
    await_paused(&ns, true);
    drop(pacer);
    // With no pacer to resume it, the undo does.
    // Neither of those templates has become a revision.
    ns.run("undo web --dry-run")
        .said("to revision 2 (app:manual)");
    ns.run("undo web --to-revision 1 --yes")
        .succeeded()
        .said("a pacer left it paused");
    assert!(!is_paused(&ns));
    finish(&ns);
    assert_eq!(ns.image("deployments/web"), "app:1");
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
        .expect("[TerminationComplete]")
        .expect("only while this dashboard is open")
        .apply();
    screen.expect("This dashboard pauses the rollout");
    finish(&ns);
    screen.expect_row(&["web", "complete", "8/8"]);
}

fn without_the_right_it_says_why_it_does_not_pace(cluster: &Cluster) {
    let ns = with_a_full_budget(cluster);
    let resources = json!(["pods", "replicasets", "deployments"]);
    grant(&ns, "viewer", resources, json!(["get", "list", "watch"]));
    let waiting = ns.program("wait web --pace --as viewer").spawn();
    waiting.expect("not paced, because it cannot be paused: ");
    waiting.expect("cannot patch");
    let screen = ns.dashboard("--as viewer");
    screen
        .press("P")
        .expect("only while this dashboard is open")
        .apply();
    screen.expect_row(&["web", "progressing", "not paced: "]);
    ns.dashboard("--read-only")
        .expect("a read-only dashboard cannot");
    ns.run("pace web --read-only").exited(1).said("read-only");
    ns.run("pace web --dry-run=server")
        .succeeded()
        .said("would now pause");
    ns.time_out("wait web --pace --read-only")
        .said("cannot pace");
    assert!(!is_paused(&ns), "nothing paces unless it may");

    ns.deploy(Deployment::new("api", 1));
    ns.run("pace api")
        .exited(1)
        .said("policy deployment/api termination-complete");
}

fn the_dashboard_offers_to_pace_and_never_opens_on_undoing_the_switch(cluster: &Cluster) {
    let ns = with_a_full_budget(cluster);
    let before = limits(&ns);
    let screen = ns.dashboard("");
    screen
        .expect("Nothing paces this rollout")
        .press("F")
        .expect("[TerminationComplete]")
        .expect("Steps shrink from +3 −1 to +1 −1,")
        .apply()
        .expect_row(&["web", "pacing", "waiting for 1 pod to stop"]);
    await_paused(&ns, true);
    assert_eq!(limits(&ns), before);
    ns.dashboard("")
        .expect("Another rollout-top pauses this rollout");
    screen
        .expect("── done")
        .press("P")
        .expect("Nothing to change")
        .escape();
    screen.press("K").expect("goes on without pacing");
    await_paused(&ns, false);
}

fn a_pod_that_never_goes_does_not_block_the_rollout(cluster: &Cluster) {
    let ns = with_a_full_budget(cluster);
    let relay = ns.plane.relay();
    let next_step = |seconds_on| {
        relay.inject(move |_| Fault::ShiftClock(seconds_on));
        ns.program_via(&relay, "pace web --dry-run").run().stdout
    };
    eventually_eq(true, || next_step(0).contains("would now pause"));
    assert!(next_step(640).contains("waiting for new pods"));
}

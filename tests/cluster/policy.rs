//! The emulated TerminationComplete and the strategy switch, on the real controller.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{
    Deployment, Namespace, Trace, eventually_eq, is_ready, is_terminating, labels_but_history,
    name_of, pod_status,
};
use crate::pacer::pace;

tests![
    each_shape_keeps_its_forecast_when_switched_before,
    each_shape_keeps_its_forecast_when_switched_during,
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

fn each_shape_keeps_its_forecast_when_switched_before(cluster: &Cluster) {
    for_each_shape(cluster, |ns, shape @ (replicas, surge, unavailable)| {
        let before = ns.status("web");
        let forecast = switch(ns);
        let no_room = ["0", "1"].contains(&surge) || (replicas, unavailable) == (3, "25%");
        let most = before["budget"].as_u64().unwrap() + u64::from(no_room);
        assert!(
            forecast["worstFootprint"].as_u64() <= Some(most),
            "{shape:?}: {forecast}"
        );
        let trace = Trace::begin(ns);
        ns.release("web", "manual");
        roll_to_the_end(ns, trace, shape, &before, &forecast);
    });
}

fn each_shape_keeps_its_forecast_when_switched_during(cluster: &Cluster) {
    for_each_shape(cluster, |ns, shape| {
        let (before, trace) = (ns.status("web"), Trace::begin(ns));
        ns.release("web", "manual");
        ns.await_status("web", |status| {
            let [ready, starting] =
                ["ready", "starting"].map(|it| status["pods"][it].as_u64().unwrap());
            before["floor"] == ready && before["budget"] == ready + starting
        });
        let forecast = switch(ns);
        roll_to_the_end(ns, trace, shape, &before, &forecast);
    });
}

type Shape = (u32, &'static str, &'static str);

fn for_each_shape(cluster: &Cluster, test: fn(&Namespace, Shape)) {
    let amount = |text: &str| text.parse::<u32>().map_or(json!(text), Value::from);
    for shape @ (replicas, surge, unavailable) in SHAPES {
        let ns = cluster.namespace();
        let deployment = Deployment::new("web", replicas).held();
        ns.deploy(deployment.limits(amount(surge), amount(unavailable)));
        test(&ns, shape);
    }
}

fn switch(ns: &Namespace) -> Value {
    let switched = ns.run("policy web termination-complete --yes -o json");
    switched.succeeded().json()["forecast"].take()
}

/// New pods turn ready only once the pacer has had its say, as slow ones would, and old pods stop
/// only once nothing else can happen. So it comes as near to its peak as it can, on any machine.
fn roll_to_the_end(
    ns: &Namespace,
    mut trace: Trace,
    shape: Shape,
    before: &Value,
    forecast: &Value,
) {
    let (replicas, _pacer) = (u64::from(shape.0), pace(ns, "web"));
    eventually_eq(true, || {
        let deployment = ns.get("deployments/web");
        let (sets, pods) = (ns.list("replicasets"), ns.pods("web"));
        let count =
            |holds: &dyn Fn(&Value) -> bool| pods.iter().filter(|pod| holds(pod)).count() as u64;
        let size = |set: &Value| set["spec"]["replicas"].as_u64().unwrap();
        let (wanted, active) = (
            sets.iter().map(size).sum::<u64>(),
            count(&|pod| !is_terminating(pod)),
        );
        let is_pending = |pod: &Value| !is_terminating(pod) && !is_ready(pod);
        let is_new = |object: &Value| object.to_string().contains("app:manual");
        let (is_paused, is_last_step) = (
            deployment["spec"]["paused"] == true,
            count(&is_new) == replicas,
        );
        let will_stay = || {
            is_paused
                || ns
                    .run("pace web --dry-run")
                    .stdout
                    .contains("waiting for new pods")
        };
        if wanted != active {
            return false;
        } else if count(&is_pending) > 0 && (is_last_step || will_stay()) {
            for pod in pods.iter().filter(|pod| is_pending(pod)) {
                let path = ns.path(&format!("pods/{}/status", name_of(pod)));
                let ready = json!({"status": pod_status(true, Vec::new())});
                // Narrowing the surge can take some of them.
                ns.plane.client.try_send("PATCH", &path, &ready).ok();
            }
        } else if count(&is_pending) == 0 && (is_paused || is_last_step) {
            ns.end_terminating("web", usize::MAX);
        }
        pods.len() as u64 == replicas && count(&|pod| is_new(pod) && is_ready(pod)) == replicas
    });
    trace.follow_to_the_end("manual", shape.0 as usize);
    let figure = |of: &Value, name: &str| of[name].as_u64().unwrap() as usize;
    let least = figure(before, "floor").max(figure(forecast, "fewestReady"));
    assert!(
        trace.peak <= figure(forecast, "worstFootprint") && trace.fewest_ready >= least,
        "{shape:?}: peak {}, fewest {}, against {forecast}",
        trace.peak,
        trace.fewest_ready
    );
}

fn stored(ns: &Namespace) -> Value {
    let mut deployment = ns.get("deployments/web");
    deployment["spec"]["template"].take();
    json!([labels_but_history(&deployment), deployment["spec"]])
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
            .said(
                "has no podReplacementPolicy. The pod limit holds only while this runs: \
                 rollout-top pace deployment/web"
            )
            .warnings(),
        ["emulated"]
    );
    let armed = stored(&ns);
    assert_eq!(
        armed[1]["strategy"]["rollingUpdate"],
        json!({"maxSurge": "1%", "maxUnavailable": "0%"})
    );
    assert_eq!(
        [
            &armed[1]["minReadySeconds"],
            &armed[1]["progressDeadlineSeconds"]
        ],
        [&Value::Null, &json!(20)]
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
        .said("rollout-top wait deployment/web --pace");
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
        .said("it is now RollingUpdate +6 −0");
    ns.dashboard("")
        .press("P")
        .expect("someone has edited the strategy")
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
        .expect("Most pods 12 ! over limit 7 8 ! over limit 7 6")
        .expect("Fewest ready 6 6 0")
        // No pod has been seen to stop, so five steps each wait for ten minutes.
        .expect("up to 50m");
    screen
        .press("\t\t\t20")
        .expect("counts as available only after 20s")
        .apply();
    screen
        .expect("TerminationComplete (emulated)")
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
        .expect("4 now, and the rest as the")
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

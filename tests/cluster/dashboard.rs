//! The screen, driven by keys through a pseudo-terminal.

use serde_json::json;

use crate::Cluster;
use crate::harness::{Deployment, eventually_eq};

tests![
    a_plain_scale_has_no_budget_to_pass_and_its_dialog_shows_its_pods,
    forty_pods_against_a_budget_of_25_read_as_draining_and_a_key_scales_them,
    the_selection_and_an_open_dialog_hold_on_to_their_pod,
    costs_are_set_on_marked_pods_and_reverted,
    scaling_to_zero_asks_for_the_name,
    an_empty_namespace_says_so_and_the_picker_leaves_it,
    a_target_that_appears_later_is_picked_up,
];

fn forty_pods_against_a_budget_of_25_read_as_draining_and_a_key_scales_them(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 20).held());
    let mut screen = ns.dashboard("");
    screen.expect_row(&["web", "complete", "20/20 0 0 0 20"]);
    ns.release("web", "2");
    ns.kubectl("rollout status deployment/web")
        .run()
        .succeeded()
        .said("successfully rolled out");
    screen.expect_row(&[
        "web",
        "finishing",
        "20/20 0 0 20 40 25 !",
        "old pods end within",
    ]);
    screen
        .expect("app:2 20 20 0 0 0")
        .expect("app:1 0 0 0 0 20")
        .expect("peak of 40 pods, against a limit of 25");

    screen
        .press("s")
        .expect("Replicas 20")
        .press("22")
        .expect("replicas 20 → 22")
        .press("\x04")
        .expect("--current-replicas=20 --replicas=22");
    screen
        .apply()
        .expect("── done")
        .expect_row(&["web", "22/22", "42 28 !"]);
    assert_eq!(ns.replicas("web"), 22);
    ns.end_terminating("web", 20);
    screen
        .expect_row(&["web", "complete", "22/22 0 0 0 22"])
        .press("q");
    assert_eq!(screen.exit_code(), 0);
    screen.expect("scale deployment/web 20 → 22");
    screen.assert_restored();
}

fn the_selection_and_an_open_dialog_hold_on_to_their_pod(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 5));
    let pods = ns.active("web");
    let screen = ns.dashboard("");
    screen.press("\rjj").expect(&format!("▌ {}", pods[2]));
    ns.delete(
        &format!("pods/{}", pods[0]),
        json!({"gracePeriodSeconds": 0}),
    );
    screen
        .expect_gone(&pods[0])
        .expect(&format!("▌ {}", pods[2]));

    screen
        .press("Cf")
        .expect(&pods[2])
        .expect("deletion cost unset → -1000");
    ns.delete(
        &format!("pods/{}", pods[2]),
        json!({"gracePeriodSeconds": 0}),
    );
    screen
        .expect("terminating, finished or gone")
        .press("\r")
        .escape()
        .expect_gone("Deletion cost");

    screen.press("-").expect("replicas 5 → 4");
    ns.scale("web", 7);
    screen
        .expect("changed replicas from 5 to 7 meanwhile")
        .press("\r")
        .escape()
        .press("m")
        .expect("You have changed nothing.");
    assert_eq!(ns.replicas("web"), 7);
    assert!(ns.costs("web").is_empty());
}

fn costs_are_set_on_marked_pods_and_reverted(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 3));
    let pods = ns.active("web");
    let costs = || json!(pods.iter().map(|pod| ns.cost_of(pod)).collect::<Vec<_>>());
    let screen = ns.dashboard("");
    screen
        .press("\r  ")
        .expect("2 marked")
        .press("C")
        .expect("Deletion cost");
    screen
        .press("+5")
        .expect("is not a deletion cost")
        .press("p")
        .expect("unset → 1000")
        .apply();
    screen
        .expect("── done")
        .expect_row(&[&pods[2], "goes 1st: lower cost"]);
    assert_eq!(costs(), json!(["1000", "1000", null]));
    screen.press("U").expect("1000 → unset").apply();
    eventually_eq(json!([null, null, null]), costs);
}

fn scaling_to_zero_asks_for_the_name(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    let screen = ns.dashboard("");
    screen
        .press("s0")
        .expect("Every pod stops.")
        .press("\r")
        .expect("Type web to confirm");
    screen
        .press("we\r")
        .expect("That is not the workload's name.");
    assert_eq!(ns.replicas("web"), 2);
    screen.press("b\r").expect("the predicted pods went");
    assert_eq!(ns.replicas("web"), 0);
}

fn an_empty_namespace_says_so_and_the_picker_leaves_it(cluster: &Cluster) {
    let (empty, other) = (cluster.namespace(), cluster.namespace());
    other.deploy(Deployment::new("web", 1));
    other.deploy(Deployment::new("api", 1));
    let screen = empty.dashboard("");
    screen.expect(&format!("No workloads in namespace {}.", empty.name));
    screen
        .press("N")
        .expect("kube-system")
        .press(&format!("{}\r", other.name))
        .expect_row(&["web", "complete"]);
    screen
        .press("/api\r")
        .expect_gone("web")
        .expect("▌api")
        .escape()
        .expect("web");
}

fn a_target_that_appears_later_is_picked_up(cluster: &Cluster) {
    let ns = cluster.namespace();
    let screen = ns.dashboard("deploy/web");
    screen.expect(r#"No Deployment "web" in namespace"#);
    ns.deploy(Deployment::new("api", 1));
    ns.deploy(Deployment::new("web", 3));
    screen
        .expect_row(&["web", "complete", "3/3"])
        .expect("1 workload");
}

fn a_plain_scale_has_no_budget_to_pass_and_its_dialog_shows_its_pods(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 10).held());
    // Among pods a few seconds old, the order changes with every second.
    for pod in &ns.active("web")[3..6] {
        ns.run(&format!("cost {pod} --set=-1 --yes")).succeeded();
    }
    let screen = ns.program("").in_terminal(80, 24);
    screen
        .expect("● live")
        .press("\rs")
        .expect("Nothing to change");
    assert!(!screen.text().contains("enter apply"));
    screen
        .press("7")
        .expect("replicas 10 → 7")
        .expect("the pods named above");
    let shown = screen.text();
    screen.apply();
    ns.await_terminating("web", 3);
    for pod in ns
        .pods("web")
        .iter()
        .filter(|pod| crate::harness::is_terminating(pod))
    {
        let row = format!("\n{} ready", crate::harness::name_of(pod));
        assert!(shown.contains(&row), "{shown}");
    }
    screen
        .escape()
        .expect_row(&["web", "finishing", "▆▆▆▆▆▆▆░░░ 7/7"]);
    ns.end_terminating("web", 3);
    screen
        .expect_row(&["web", "complete"])
        .press("t")
        .expect("10 peak")
        .expect("7 now");
    let (chart, status) = (screen.text(), ns.run("status web").stdout);
    for untrue in ["limit", " !", "TerminationStarted"] {
        assert!(
            !chart.contains(untrue) && !status.contains(untrue),
            "{chart}{status}"
        );
    }
}

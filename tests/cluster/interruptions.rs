//! Writes that meet a signal, a lost link, or someone else.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::channel;

use serde_json::json;

use crate::Cluster;
use crate::harness::{
    Deployment, Fault, Namespace, Relay, Request, Running, eventually_eq, send_signal,
};

tests![
    a_link_that_stays_down_leaves_the_command_that_cleans_up,
    a_removal_waits_out_a_short_loss_of_the_link,
    an_interrupted_removal_cleans_up,
    a_second_interrupt_gives_up_and_says_what_is_left,
    quitting_the_dashboard_cleans_up,
    an_interrupt_sends_nothing_more_and_lists_both_halves,
    only_our_own_value_proves_a_write_whose_answer_was_lost,
    victims_are_checked_again_mid_rollout,
];

fn has_no_costs(ns: &Namespace) -> bool {
    ns.costs("web").is_empty()
}

/// Starts the command, and interrupts it while its nth write is on the way.
fn interrupted_at(ns: &Namespace, relay: &Relay, nth: usize, command: &str) -> Running {
    let ((announce, pid), mut writes) = (channel(), 0);
    relay.inject(move |request| {
        writes += usize::from(request.is_write());
        if request.is_write() && writes == nth {
            send_signal(pid.recv().unwrap(), "INT");
        }
        Fault::None
    });
    let running = ns.program_via(relay, command).spawn();
    announce.send(running.child.id()).unwrap();
    running
}

fn an_interrupt_sends_nothing_more_and_lists_both_halves(cluster: &Cluster) {
    let ns = cluster.namespace();
    for name in ["api", "web"] {
        ns.deploy(Deployment::new(name, 10).with("spec.template.spec.nodeName", json!("node-a")));
    }
    let pods = [ns.active("api"), ns.active("web")].concat();
    let relay = ns.plane.relay();
    let told = interrupted_at(&ns, &relay, 2, "cost --node node-a --set 5 --yes")
        .finish()
        .exited(130);
    assert_eq!(relay.requests(Request::is_write).len(), 2);
    let done: Vec<&String> = pods.iter().filter(|pod| ns.cost_of(pod) == "5").collect();
    assert_eq!(done.len(), 2);
    for pod in &pods {
        let listed = [
            told.stdout.contains(&format!("✓ pod/{pod} ")),
            told.stderr.contains(pod),
        ];
        assert_eq!(
            listed,
            [done.contains(&pod), !done.contains(&pod)],
            "{pod}: {told:?}"
        );
    }

    let told = interrupted_at(&ns, &relay, 3, "cost --node node-a --set 6 --yes -o json")
        .finish()
        .exited(130)
        .json();
    let applied = told["changes"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|change| change["applied"] == true);
    assert_eq!((&told["result"], applied.count()), (&json!("stopped"), 3));
}

fn an_interrupted_removal_cleans_up(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 3));
    let (pods, relay) = (ns.active("web"), ns.plane.relay());
    let told = interrupted_at(&ns, &relay, 3, &format!("remove {} --yes", pods[0])).finish();
    told.exited(130)
        .said("cleaned up: pod/")
        .said("not sent: deployment/web replicas 3 → 2");
    assert!(ns.replicas("web") == 3 && has_no_costs(&ns));
}

/// Loses every request from the scale-down's first on, until the flag is cleared.
fn cut_before_the_scale_down(relay: &Relay) -> Arc<AtomicBool> {
    let is_down = Arc::new(AtomicBool::new(false));
    let (flag, mut has_cut) = (is_down.clone(), false);
    relay.inject(move |request| {
        if request.resource() == "scale" && !std::mem::replace(&mut has_cut, true) {
            flag.store(true, Relaxed);
        }
        if flag.load(Relaxed) {
            Fault::LoseRequest
        } else {
            Fault::None
        }
    });
    is_down
}

/// A removal that has given the replacement its cost, and then lost the link.
fn stranded_removal(ns: &Namespace, relay: &Relay) -> (Running, Arc<AtomicBool>) {
    ns.deploy(Deployment::new("web", 3));
    let is_down = cut_before_the_scale_down(relay);
    let removal = ns
        .program_via(relay, &format!("remove {} --yes", ns.active("web")[0]))
        .spawn();
    removal.expect("waiting for the link to come back");
    relay.cut();
    (removal, is_down)
}

fn a_removal_waits_out_a_short_loss_of_the_link(cluster: &Cluster) {
    let ns = cluster.namespace();
    let relay = ns.plane.relay();
    let (removal, is_down) = stranded_removal(&ns, &relay);
    let mut others = ns.active("web");
    others.retain(|pod| ns.cost_of(pod).is_null());
    let watches = || {
        relay
            .requests(|request| request.is_watch() && request.resource() == "pods")
            .len()
    };
    eventually_eq(true, || watches() > 2);
    is_down.store(false, Relaxed);
    removal.finish().succeeded().said("Every other pod stays");
    assert_eq!((ns.replicas("web"), ns.active("web")), (2, others));
}

fn run_the_clean_up(ns: &Namespace, relay: &Relay, stderr: &str) {
    assert!(!has_no_costs(ns));
    let command = stderr
        .split_once("To do it, run: ")
        .expect(stderr)
        .1
        .lines()
        .next()
        .unwrap();
    relay.inject(|_| Fault::None);
    ns.paste_in_another_shell(command).succeeded();
    assert!(ns.replicas("web") == 3 && has_no_costs(ns));
}

fn a_link_that_stays_down_leaves_the_command_that_cleans_up(cluster: &Cluster) {
    let ns = cluster.namespace();
    let relay = ns.plane.relay();
    let told = stranded_removal(&ns, &relay)
        .0
        .finish()
        .exited(1)
        .said("not followed by its scale-down");
    run_the_clean_up(&ns, &relay, &told.stderr);
}

fn a_second_interrupt_gives_up_and_says_what_is_left(cluster: &Cluster) {
    let ns = cluster.namespace();
    let relay = ns.plane.relay();
    let (removal, _) = stranded_removal(&ns, &relay);
    send_signal(removal.child.id(), "INT");
    eventually_eq(true, || removal.errors().contains("stopped before the end"));
    send_signal(removal.child.id(), "INT");
    run_the_clean_up(&ns, &relay, &removal.finish().exited(130).stderr);
}

fn quitting_the_dashboard_cleans_up(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 3));
    let relay = ns.plane.relay();
    relay.inject(|request| {
        if request.resource() == "scale" {
            Fault::LoseRequest
        } else {
            Fault::None
        }
    });
    let mut screen = ns.program_via(&relay, "").in_terminal(140, 40);
    screen
        .expect("● live")
        .press("\rX")
        .expect("replicas 3 → 2")
        .apply();
    screen
        .expect("waiting for the link")
        .press("q")
        .expect("Press q again")
        .press("q");
    assert_eq!(screen.exit_code(), 0);
    screen.expect("cleaned up: pod/");
    assert!(ns.replicas("web") == 3 && has_no_costs(&ns));
}

fn only_our_own_value_proves_a_write_whose_answer_was_lost(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    ns.release("web", "2");
    ns.await_available("web");
    let image =
        || ns.get("deployments/web")["spec"]["template"]["spec"]["containers"][0]["image"].take();
    let relay = ns.plane.relay();
    relay.inject(|request| {
        if request.is_write() {
            Fault::LoseAnswer
        } else {
            Fault::None
        }
    });
    ns.program_via(&relay, "undo web --yes")
        .run()
        .succeeded()
        .said("a fresh read shows it");
    ns.await_available("web");
    assert_eq!(image(), "app:1");

    let (client, path) = (ns.plane.client.clone(), ns.path("deployments/web"));
    relay.inject(move |request| {
        if !request.is_write() {
            return Fault::None;
        }
        let template = json!({"spec": {"containers": [{"name": "app", "image": "app:theirs"}]}});
        let metadata = json!({"annotations": {"kubernetes.io/change-cause": "theirs"}});
        client.send(
            "PATCH",
            &path,
            &json!({"metadata": metadata, "spec": {"template": template}}),
        );
        Fault::status(503)
    });
    let told = ns
        .program_via(&relay, "undo web --yes -o json")
        .run()
        .exited(1)
        .said("someone else changed the template")
        .json();
    assert_eq!(
        json!([told["result"], told["changes"][0]["applied"], image()]),
        json!(["unknown", false, "app:theirs"])
    );
}

fn victims_are_checked_again_mid_rollout(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 6).limits(1, 0));
    let old = ns.active("web");
    ns.release("web", "manual");
    ns.await_bound("web", 7);
    ns.run(&format!("cost {} {} --set -1 --yes", old[0], old[1]))
        .succeeded();
    let mut terminal = ns.program("scale web --replicas 4").in_terminal(200, 30);
    terminal
        .expect(&format!("Pods that will go: {}, {}\n", old[0], old[1]))
        .expect("[y/N]");
    ns.run(&format!("cost {} --set -9 --yes", old[5]))
        .succeeded();
    terminal
        .press("y\r")
        .expect(&format!("it would now take {}", old[5]));
    assert_eq!((terminal.exit_code(), ns.replicas("web")), (1, 6));
}

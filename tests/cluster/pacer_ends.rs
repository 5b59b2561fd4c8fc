//! What a pacer leaves behind, however it ends.

use serde_json::json;

use crate::Cluster;
use crate::harness::{Fault, Terminal, eventually_eq, process_state, send_signal};
use crate::pacer::{await_paused, is_paused, pace, with_a_full_budget};

tests![
    every_signal_resumes_it,
    quitting_or_suspending_the_dashboard_resumes_it,
    after_a_kill_everything_says_so_and_the_next_pacer_carries_on,
    with_a_lost_link_it_says_what_may_be_left,
];

fn every_signal_resumes_it(cluster: &Cluster) {
    let ns = with_a_full_budget(cluster);
    for command in ["pace web", "wait web --pace"] {
        for (signal, code) in [("INT", 130), ("TERM", 143), ("HUP", 129)] {
            let pacer = ns.program(command).spawn();
            await_paused(&ns, true);
            // Twice, as `timeout` sends it.
            send_signal(pacer.child.id(), signal);
            send_signal(pacer.child.id(), signal);
            pacer.finish().exited(code).said("goes on without pacing");
            assert!(!is_paused(&ns), "{command} {signal}");
        }
        let pacer = ns.program(command).spawn();
        await_paused(&ns, true);
        send_signal(pacer.child.id(), "TSTP");
        eventually_eq(Some('T'), || process_state(pacer.child.id()));
        assert!(!is_paused(&ns), "{command}");
        send_signal(pacer.child.id(), "CONT");
        await_paused(&ns, true);
        pacer.interrupt().exited(130);
    }
    ns.time_out("wait web --pace");
    assert!(!is_paused(&ns));
}

fn quitting_or_suspending_the_dashboard_resumes_it(cluster: &Cluster) {
    let ns = with_a_full_budget(cluster);
    let pacing = || -> Terminal {
        let screen = ns.dashboard("");
        screen
            .press("P")
            .expect("only while this dashboard is open")
            .apply();
        await_paused(&ns, true);
        screen.expect("── done");
        screen
    };
    let mut screen = pacing();
    screen.press("\x1a");
    eventually_eq(Some('T'), || process_state(screen.pid()));
    assert!(!is_paused(&ns));
    send_signal(screen.pid(), "CONT");
    await_paused(&ns, true);
    screen.expect("● live").press("q");
    assert_eq!(screen.exit_code(), 0);
    screen.expect("The rollout of deployment/web goes on without pacing");
    assert!(!is_paused(&ns));

    let mut screen = pacing();
    send_signal(screen.pid(), "HUP");
    assert_eq!(screen.exit_code(), 129);
    assert!(!is_paused(&ns));
}

fn after_a_kill_everything_says_so_and_the_next_pacer_carries_on(cluster: &Cluster) {
    let ns = with_a_full_budget(cluster);
    let kill_a_pacer = || {
        let pacer = pace(&ns, "web");
        await_paused(&ns, true);
        drop(pacer);
    };
    kill_a_pacer();
    let status = ns.await_state("web", "paused");
    assert_eq!(
        json!([status["pacer"], status["warnings"][0]["id"]]),
        json!(["left-paused", "left-paused"])
    );
    let command = "rollout-top resume deployment/web";
    ns.run("status")
        .said("a pacer left it paused")
        .said(command);
    ns.run("wait web --fail-fast=1s")
        .exited(1)
        .said("a pacer left it paused")
        .said(command);
    ns.dashboard("")
        .expect("a pacer left it paused. Press F to resume it")
        .press("F")
        .expect("paused → false")
        .apply()
        .expect("── done");
    assert!(!is_paused(&ns));

    kill_a_pacer();
    ns.end_terminating("web", 1);
    pace(&ns, "--all").expect("resume, with");
    assert!(!is_paused(&ns));
}

fn with_a_lost_link_it_says_what_may_be_left(cluster: &Cluster) {
    let ns = with_a_full_budget(cluster);
    let relay = ns.plane.relay();
    let lose_the_link_to = |resource: &'static str| {
        relay.inject(|_| Fault::None);
        let pacer = ns.program_via(&relay, "pace web").spawn();
        pacer.expect("pause before the next step");
        relay.inject(move |request| {
            if request.path.contains(resource) {
                Fault::status(503)
            } else {
                Fault::None
            }
        });
        relay.cut();
        pacer.expect("not paced while the view is stale");
        pacer.interrupt().exited(130)
    };
    lose_the_link_to("/pods");
    assert!(!is_paused(&ns), "a resume needs no live view");
    lose_the_link_to("/")
        .said("may be left paused")
        .said("resume deployment/web");
    assert!(is_paused(&ns));
}

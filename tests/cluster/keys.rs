//! Keys act only on what they were meant for, and Enter only on what was seen.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Namespace, Request, eventually_eq};

tests![
    text_stays_text_when_its_workload_is_deleted,
    an_unmarked_paste_of_any_length_never_writes,
    enter_needs_the_whole_plan_on_screen,
    a_prompt_takes_nothing_typed_before_it,
];

fn text_stays_text_when_its_workload_is_deleted(cluster: &Cluster) {
    let modes: [&[(&str, &str)]; 4] = [
        &[("s0", "Every pod stops."), ("\r", "Type orders to confirm")],
        &[("s", "Replicas 1")],
        &[("\r", "SCALE-DOWN"), ("/", "enter keep")],
        &[("l", "logs of orders"), ("/", "enter keep")],
    ];
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("payments", 1));
    for mode in modes {
        ns.deploy(Deployment::new("orders", 1));
        let relay = ns.plane.relay();
        let screen = ns.program_via(&relay, "").in_terminal(140, 40);
        screen.expect("● live").expect("▌orders complete");
        for (keys, shown) in mode {
            screen.press(keys).expect(shown);
        }
        ns.delete("deployments/orders", Value::Null);
        screen.expect("1 workload\n");
        // As a command, the `r` would open the restart of payments.
        screen.press("order");
        screen.expect_that("the text in its field", |text| {
            ["confirm: order", "Replicas order", "/order"]
                .iter()
                .any(|field| text.contains(field))
        });
        screen
            .press("s\r")
            .escape()
            .escape()
            .escape()
            .press("m")
            .expect("You have changed nothing.");
        assert!(relay.requests(Request::is_write).is_empty());
        eventually_eq(0, || ns.pods("orders").len());
    }
}

fn is_untouched(ns: &Namespace) -> bool {
    ns.get("deployments/web")["metadata"]["generation"] == 1
}

fn an_unmarked_paste_of_any_length_never_writes(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    for length in [900, 1_500, 5_000, 40_000] {
        let paste = format!("r{}", "12 45\r".repeat(length / 6));
        let screen = ns.dashboard("");
        screen.press(&paste).escape().escape();
        screen.expect_that("the list of changes", |text| {
            let is_open = text.contains("my changes");
            // A key that comes within the paste's last burst is part of it.
            if !is_open {
                screen.press("\x1b[27um");
            }
            is_open
        });
        assert!(is_untouched(&ns), "{length} bytes");
    }
}

fn enter_needs_the_whole_plan_on_screen(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    let screen = ns.program("").in_terminal(20, 3);
    screen
        .expect("● live")
        .press("r")
        .expect("This needs more")
        .press("\r")
        .expect("Nothing was sent");
    assert!(is_untouched(&ns));

    screen.resize(100, 30);
    screen
        .expect("Every pod is replaced")
        .escape()
        .press("s")
        .expect("Replicas 2");
    screen
        .press("7\r")
        .expect("enter came before this was on screen");
    assert!(is_untouched(&ns));
    screen.escape().expect_gone("Replicas");

    screen.resize(80, 14);
    screen
        .press("P")
        .expect("most pods")
        .expect("enter read on");
    screen.press("\r").expect("Emulated:").expect("enter apply");
    assert!(is_untouched(&ns));
    screen.press("\r").expect("── done");
    assert_eq!(ns.status("web")["emulated"], json!(true));
}

fn a_prompt_takes_nothing_typed_before_it(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    let relay = ns.plane.relay();
    let (typed, has_typed) = std::sync::mpsc::channel::<()>();
    relay.inject(move |_| {
        has_typed.recv().ok();
        crate::harness::Fault::None
    });
    let mut terminal = ns.program_via(&relay, "restart web").in_terminal(120, 30);
    terminal.press("yes\r").expect("yes");
    drop(typed);
    terminal.expect("[y/N]").press("n\r");
    assert_eq!(terminal.exit_code(), 1);
    assert!(is_untouched(&ns));
}

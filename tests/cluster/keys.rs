//! Keys act only on what they were meant for.

use serde_json::Value;

use crate::Cluster;
use crate::harness::{Deployment, Request, eventually_eq};

tests![text_stays_text_when_its_workload_is_deleted,];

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
        screen.expect("● live").expect("▌orders ✓ complete");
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

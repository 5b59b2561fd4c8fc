//! `rollout-top demo`.

use crate::harness::Program;

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn the_demo_needs_no_cluster_and_takes_writes() {
    let screen = Program::rollout_top("demo").in_terminal(140, 40);
    screen
        .expect_row(&["checkout", "stalled"])
        .expect("OOMKilled in 10 pods")
        .expect("Service coupons:80 is left without endpoints.")
        .expect_row(&["search", "finishing"])
        .expect_row(&["api", "progressing"])
        .expect_row(&["orders-paced", "paced", "25 25"]);
    for kind in ["sts", "ds", "job", "rs", "rc", "dc", "ro"] {
        screen.expect(&format!("\n{kind}/"));
    }
    screen
        .press("jl")
        .expect("preloading price cache")
        .press("e")
        .expect("Back-off restarting");
    screen
        .press("u")
        .expect("image 2.4.0 → 2.3.1")
        .press("\x04")
        .expect("+ image: shop/checkout:2.3.1")
        .apply()
        .expect("rolled back: image 2.4.0 → 2.3.1")
        .expect_gone("1 stalled");
    screen
        .press("H")
        .expect("Minimum")
        .press("12")
        .expect("minReplicas 10 → 12")
        .apply()
        .expect("HPA 12–40");
    screen
        .press("/cart\r+")
        .expect("replicas 6 → 7")
        .apply()
        .expect_row(&["cart", "complete", "7/7"]);
    screen
        .press("\rX")
        .expect("replicas 7 → 6")
        .apply()
        .expect("removed cart-")
        .escape();
    screen
        .press("P")
        .expect("The policy is emulated")
        .apply()
        .expect("TerminationComplete (emulated) ── done");
}

//! `set shutdown` and its dialog.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Namespace, eventually_eq};

tests![
    the_sleep_takes_the_servers_form_and_the_grace_period_grows_by_it,
    the_printed_command_does_the_same_and_a_hook_of_its_own_stays,
    the_dialog_sets_it_and_can_be_reverted,
];

fn spec(ns: &Namespace, name: &str) -> Value {
    ns.get(&format!("deployments/{name}"))["spec"]["template"]["spec"].take()
}

fn sleep(ns: &Namespace, seconds: u32) -> Value {
    match ns.plane.minor_version {
        30.. => json!({"preStop": {"sleep": {"seconds": seconds}}}),
        _ => json!({"preStop": {"exec": {"command": ["sleep", seconds.to_string()]}}}),
    }
}

fn the_sleep_takes_the_servers_form_and_the_grace_period_grows_by_it(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let expect = |seconds, grace: u32| {
        let spec = spec(&ns, "web");
        assert_eq!(spec["containers"][0]["lifecycle"], sleep(&ns, seconds));
        assert_eq!(spec["terminationGracePeriodSeconds"], grace);
    };
    ns.run("set shutdown web --yes")
        .succeeded()
        .said("app preStop → sleep 10s")
        .said("The old pods have no sleep yet")
        .said("This rolls out a new revision");
    expect(10, 40);
    ns.run("set shutdown web --yes").succeeded();
    expect(10, 40);
    ns.run("set shutdown web --pre-stop 1m --yes").succeeded();
    expect(60, 90);
    ns.run("set shutdown web --grace 2m --yes").succeeded();
    expect(60, 120);
    for (flags, why) in [
        ("--grace 60s", "leaves no time to stop after a sleep of 60s"),
        ("--pre-stop 0s", "whole seconds"),
        ("--pre-stop 1500ms", "whole seconds"),
        ("-c proxy", "there is no container"),
    ] {
        ns.run(&format!("set shutdown web {flags} --yes"))
            .exited(1)
            .said(why);
    }
    expect(60, 120);
}

fn the_printed_command_does_the_same_and_a_hook_of_its_own_stays(cluster: &Cluster) {
    let ns = cluster.namespace();
    let hook = |command: Value| json!({"preStop": {"exec": {"command": command}}});
    let containers = json!([
        {"name": "app", "image": "app:1", "lifecycle": hook(json!(["sleep", "3"]))},
        {"name": "proxy", "image": "proxy:1", "lifecycle": hook(json!(["drain"]))},
    ]);
    for name in ["ours", "theirs"] {
        ns.deploy(
            Deployment::new(name, 1).with("spec.template.spec.containers", containers.clone()),
        );
    }
    ns.run("set shutdown ours -c proxy --yes")
        .exited(1)
        .said("has a preStop hook of its own");
    ns.run("set shutdown ours --yes")
        .succeeded()
        .said("Left as it is: the preStop hook of proxy");
    let plan = ns
        .run("set shutdown theirs --dry-run=server -o json")
        .succeeded()
        .json();
    ns.paste_in_another_shell(plan["commands"][0].as_str().unwrap())
        .succeeded();
    let ours = spec(&ns, "ours");
    assert_eq!(ours, spec(&ns, "theirs"));
    assert_eq!(ours["containers"][0]["lifecycle"], sleep(&ns, 10));
    assert_eq!(ours["containers"][1]["lifecycle"], hook(json!(["drain"])));
    assert_eq!(ours["terminationGracePeriodSeconds"], 37);
}

fn the_dialog_sets_it_and_can_be_reverted(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let before = spec(&ns, "web");
    let screen = ns.dashboard("");
    screen
        .press("T")
        .expect("sleep 10s")
        .press("20s")
        .expect("sleep 20s")
        .apply();
    eventually_eq(sleep(&ns, 20), || {
        spec(&ns, "web")["containers"][0]["lifecycle"].take()
    });
    screen
        .expect("done")
        .press("U")
        .expect("restore deployment/web")
        .apply();
    eventually_eq(before, || spec(&ns, "web"));
}

//! What the next deploy makes of our changes, with the real Helm and kubectl.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Chart, Deployment, Finished, HELM_3, HELM_4, Namespace, eventually_eq, helm};
use crate::ignoring::needs;

tests![
    a_release_of_six_is_undone_with_three_keys_at_80_by_24,
    helm_does_what_the_warning_says_and_a_revert_clears_its_way,
    an_apply_keeps_the_container_that_the_undo_warned_of,
    a_webhook_that_overrides_an_undo_is_named,
];

fn our_entries(ns: &Namespace) -> usize {
    let entries = ns.get("deployments/web")["metadata"]["managedFields"].take();
    entries
        .as_array()
        .unwrap()
        .iter()
        .filter(|entry| entry["manager"] == "rollout-top")
        .count()
}

fn helm_does_what_the_warning_says_and_a_revert_clears_its_way(cluster: &Cluster) {
    for (version, is_server_side) in [(HELM_3, false), (HELM_4, true)] {
        let ns = cluster.namespace();
        let chart = Chart::new(needs("Helm", helm(version)));
        let upgrade = |replicas: u32, tag: &str| -> Finished {
            let web = Deployment::new("web", replicas).tag(tag);
            chart.upgrade(&ns, &web, "").run()
        };
        upgrade(1, "1").succeeded();
        ns.await_available("web");
        let expected = if is_server_side {
            "field-conflict"
        } else {
            "gitops"
        };
        let change = |command: &str| {
            let warnings = ns
                .run(&format!("{command} --yes -o json"))
                .succeeded()
                .warnings();
            assert_eq!(warnings, [expected], "Helm {version}: {command}");
        };

        change("scale web --replicas 2");
        change("scale web --replicas 3");
        if is_server_side {
            upgrade(1, "1")
                .exited(1)
                .said("conflict with \"rollout-top\"");
            ns.run("revert web --yes")
                .succeeded()
                .never_said("conflict");
            assert_eq!(our_entries(&ns), 0);
        }
        upgrade(2, "2").succeeded();
        assert_eq!(ns.replicas("web"), 2);
        ns.await_available("web");

        change("undo web");
        if is_server_side {
            upgrade(2, "3")
                .exited(1)
                .said("conflict with \"rollout-top\"");
            ns.run("revert web --yes").succeeded();
            assert_eq!(
                (our_entries(&ns), ns.image("deployments/web")),
                (0, json!("app:1"))
            );
        }
        upgrade(2, "3").succeeded();
        assert_eq!(ns.image("deployments/web"), "app:3");
    }
}

fn an_apply_keeps_the_container_that_the_undo_warned_of(cluster: &Cluster) {
    for flags in ["", "--server-side --force-conflicts"] {
        let (ns, file) = (cluster.namespace(), tempfile::NamedTempFile::new().unwrap());
        let apply = |tag: &str, second: &str| {
            let containers = json!([{"name": "app", "image": format!("app:{tag}")}, {"name": second,
                "image": "app:1"}]);
            let manifest =
                Deployment::new("web", 1).with("spec.template.spec.containers", containers);
            std::fs::write(file.path(), manifest.0.to_string()).unwrap();
            ns.kubectl(&format!("apply {flags} -f"))
                .argument(file.path())
                .run()
                .succeeded();
            ns.await_available("web");
        };
        apply("1", "courier");
        apply("2", "courier");
        ns.run("undo web --dry-run")
            .succeeded()
            .never_said("This brings back");
        apply("2", "porter");
        let undone = ns
            .run("undo web --yes -o json")
            .succeeded()
            .said("This brings back container courier.");
        assert!(undone.warnings().contains(&"apply-keeps-fields".into()));
        apply("2", "porter");
        let containers = ns.get("deployments/web")["spec"]["template"]["spec"]["containers"].take();
        assert_eq!(containers.as_array().map(Vec::len), Some(3), "{flags}");
    }
}

fn a_webhook_that_overrides_an_undo_is_named(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    // It changes something else too, which the webhook leaves alone.
    let container = json!({"name": "app", "image": "app:2"});
    ns.patch(
        "deployments/web",
        json!({"spec": {"template": {"spec": {"containers": [container]}}}}),
    );
    ns.await_available("web");
    let pin = json!([{"op": "replace", "path": "/spec/template/spec/containers/0/image",
        "value": "app:2"}]);
    let _webhook = ns.mutate_on("UPDATE", "deployments", pin);
    let probe = || {
        ns.kubectl("set image deploy/web app=app:9 --dry-run=server -o json")
            .run()
            .json()
    };
    let image =
        |object: Value| object["spec"]["template"]["spec"]["containers"][0]["image"].clone();
    eventually_eq(json!("app:2"), || image(probe()));
    ns.run("undo web --yes")
        .exited(1)
        .said("admission put spec.containers.app.image back to app:2");
}

fn a_release_of_six_is_undone_with_three_keys_at_80_by_24(cluster: &Cluster) {
    let ns = cluster.namespace();
    let chart = Chart::new(needs("Helm", helm(HELM_4)));
    let names = [
        "eu-west-front",
        "us-west-front",
        "eu-west-mails",
        "a",
        "b",
        "c",
    ]
    .map(|end| format!("checkout-service-{end}"));
    let image = |tag: &str| format!("123456789012.dkr.ecr.eu-west-1.amazonaws.com/shop/app:{tag}");
    let release = |tag: &str| {
        let each =
            |name: &String| Deployment::new(name, 1).in_container("image", json!(image(tag)));
        let workloads = names.each_ref().map(each);
        chart.upgrade_all(&ns, &workloads, "").run().succeeded();
    };
    let good = "4f2a9b1c3d4e5f60718293a4b5c6d7e8f9012345";
    release(good);
    names.iter().for_each(|name| ns.await_available(name));
    release("crash");
    for name in &names {
        ns.await_state(name, "stalled");
    }

    let printed = ns
        .run(&format!("undo {} --dry-run", names.join(" ")))
        .succeeded()
        .stdout;
    let parts = [
        "undo to revision 1",
        "field conflict",
        "Helm's own rollback",
    ];
    assert_eq!(
        parts.map(|it| printed.matches(it).count()),
        [6, 1, 1],
        "{printed}"
    );
    assert!(printed.lines().count() <= 12, "{printed}");

    let terminal = ns.program("").in_terminal(80, 24);
    terminal
        .expect("● live")
        .press("w")
        .expect("a release of 6 workloads")
        .press("u");
    let dialog = terminal.expect("enter apply").text();
    assert_eq!(
        parts.map(|it| dialog.matches(it).count()),
        [6, 1, 1],
        "{dialog}"
    );
    assert!(!dialog.contains("pgdn"), "{dialog}");
    terminal.apply();
    for name in &names {
        eventually_eq(json!(image(good)), || {
            ns.image(&format!("deployments/{name}"))
        });
    }
}

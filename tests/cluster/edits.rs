//! `replace`, `set` and `annotate` as commands: their limits, and what they refuse.

use serde_json::json;

use crate::Cluster;
use crate::harness::{Deployment, Trace, eventually_eq};

tests![
    ready_pods_are_replaced_one_by_one_within_floor_and_budget,
    a_replacement_that_fails_stops_the_rest,
    set_makes_the_template_that_kubectl_makes,
    annotate_follows_kubectls_rules,
    a_new_commands_name_alone_is_still_a_workloads,
];

fn ready_pods_are_replaced_one_by_one_within_floor_and_budget(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 4).starts_in(700));
    let budget = json!({"minAvailable": 3, "selector": {"matchLabels": {"app": "web"}}});
    ns.post(
        "poddisruptionbudgets",
        json!({"metadata": {"name": "web"}, "spec": budget}),
    );
    let allowed = || ns.get("poddisruptionbudgets/web")["status"]["disruptionsAllowed"].take();
    eventually_eq(json!(1), allowed);
    let (before, mut trace) = (ns.active("web"), Trace::begin(&ns));
    ns.run(&format!("replace {} --yes", before[..3].join(" ")))
        .succeeded();
    trace.follow_until(|trace| !before[..3].iter().any(|pod| trace.has(pod)));
    trace.follow_to_the_end("1", 4);
    let kept: Vec<String> = ns
        .active("web")
        .into_iter()
        .filter(|pod| before.contains(pod))
        .collect();
    assert_eq!(
        (trace.fewest_ready, &*kept, ns.replicas("web")),
        (3, &before[3..], 4)
    );

    ns.patch(
        "poddisruptionbudgets/web",
        json!({"spec": {"minAvailable": 4}}),
    );
    eventually_eq(json!(0), allowed);
    let mut trace = Trace::begin(&ns);
    ns.run(&format!("replace {} --yes", kept[0]))
        .succeeded()
        .said("its disruption budget cannot spare one");
    trace.follow_until(|trace| !trace.has(&kept[0]));
    trace.follow_to_the_end("1", 4);
    assert_eq!((trace.fewest_ready, ns.replicas("web")), (4, 4));

    ns.deploy(Deployment::new("api", 3));
    let pod = &ns.active("api")[0];
    ns.run(&format!("replace {pod} --dry-run"))
        .succeeded()
        .said("under its floor of 3");
    assert_eq!(
        ns.run(&format!("replace pod {pod} --under-floor --yes -o json"))
            .succeeded()
            .warnings(),
        ["floor"]
    );
}

fn a_replacement_that_fails_stops_the_rest(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 4));
    let before = ns.active("web");
    let _webhook = ns.mutate(
        "pods",
        json!([{"op": "replace", "path": "/spec/containers/0/image", "value": "app:crash"}]),
    );
    eventually_eq(true, || {
        ns.kubectl("run probe --image=x --dry-run=server -o json")
            .run()
            .stdout
            .contains("app:crash")
    });
    ns.run(&format!("replace {} {} --yes", before[0], before[1]))
        .exited(1)
        .said("is failing too: CrashLoopBackOff")
        .said(&format!("not sent: evict pod/{}", before[1]));
    assert!(ns.active("web").contains(&before[1]));
}

fn set_makes_the_template_that_kubectl_makes(cluster: &Cluster) {
    let (ours, theirs) = (cluster.namespace(), cluster.namespace());
    let containers = json!([{"name": "app", "image": "app:1"}, {"name": "log", "image": "log:1"}]);
    let workload = Deployment::stateful_set("db", 0)
        .with("spec.template.spec.containers", containers)
        .with(
            "spec.template.spec.initContainers",
            json!([{"name": "migrate", "image": "app:1"}]),
        );
    for ns in [&ours, &theirs] {
        ns.create_workload(&workload);
    }
    for edit in [
        "image sts/db log=log:2 migrate=registry:5000/app@sha256:ab12",
        "image statefulset db *=app:3",
        "resources sts/db -c log --limits memory=1024Mi,cpu=0.5 --requests cpu=250m",
        "resources sts/db --requests memory=64Mi",
    ] {
        ours.run(&format!("set {edit} --yes")).succeeded();
        theirs.kubectl(&format!("set {edit}")).run().succeeded();
        let [first, second] =
            [&ours, &theirs].map(|ns| ns.get("statefulsets/db")["spec"]["template"].take());
        assert_eq!(first, second, "{edit}");
    }
    ours.run("set resources db -c log --limits memory=1024Mi --yes")
        .succeeded()
        .said("Nothing to change");

    let relay = ours.plane.relay();
    for (edit, code, reason) in [
        (
            "image db web=app:4",
            1,
            "no container \"web\". It has: app, log, migrate",
        ),
        ("image db app:4", 2, "CONTAINER=IMAGE"),
        ("image db app=", 2, "not an image's name"),
        (
            "resources db --limits memory=1GB",
            2,
            "\"1GB\" is not a quantity",
        ),
        ("resources db --limits memory=512m", 2, "less than 1Mi"),
        ("resources db --limits cpu=-1", 2, "not a quantity"),
        (
            "resources db --limits ram=1Gi",
            2,
            "not a container's resource",
        ),
        (
            "resources db -c log --limits cpu=100m",
            1,
            "request 250m of cpu, above its limit of 100m",
        ),
    ] {
        ours.program_via(&relay, &format!("set {edit} --yes"))
            .run()
            .exited(code)
            .said(reason);
    }
    assert!(relay.requests(|request| request.is_write()).is_empty());
}

fn annotate_follows_kubectls_rules(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let (template, long) = (
        ns.get("deployments/web")["spec"]["template"].take(),
        "k".repeat(64),
    );
    let keys = [
        "type",
        "A.b_c-d",
        "Example.COM/x",
        "0",
        &long[1..],
        &long,
        "a/b/c",
        "/a",
        "a/",
        "_a",
        "a_b/c",
        "a..b/c",
        "é",
    ];
    for key in keys {
        let theirs = ns
            .kubectl(&format!("annotate deploy/web --dry-run=server {key}=1"))
            .run();
        let ours = ns.run(&format!("annotate web {key}=1 --yes"));
        assert_eq!(
            ours.code,
            if theirs.code == 0 { 0 } else { 2 },
            "{key}: {}",
            ours.stderr
        );
    }
    ns.run("annotate web type=2 --yes")
        .exited(1)
        .said("--overwrite");
    ns.run("annotate web deprecated.deployment.rollback.to=1 --yes")
        .exited(1)
        .said("use undo");
    ns.run("annotate web kubectl.kubernetes.io/last-applied-configuration- --yes")
        .exited(1)
        .said("may hold secrets");
    ns.run("annotate web type=2 type- --yes")
        .exited(1)
        .said("twice");
    ns.run("annotate web deployment.kubernetes.io/revision=9 --overwrite --yes")
        .exited(1);
    ns.run("annotate deployment web type=a=<b> 0- --overwrite --yes")
        .succeeded()
        .said("type 1 → a=<b>");
    let deployment = ns.get("deployments/web");
    let annotations = &deployment["metadata"]["annotations"];
    assert_eq!(
        json!([annotations["type"], annotations["0"]]),
        json!(["a=<b>", null])
    );
    assert_eq!(deployment["spec"]["template"], template);

    let pod = &ns.active("web")[0];
    for value in ["<é>", ""] {
        ns.run(&format!(
            "annotate pod/{pod} note={value} --overwrite --yes"
        ))
        .succeeded();
        assert_eq!(
            ns.get(&format!("pods/{pod}"))["metadata"]["annotations"]["note"],
            value
        );
    }
}

fn a_new_commands_name_alone_is_still_a_workloads(cluster: &Cluster) {
    let ns = cluster.namespace();
    for name in [
        "report", "suspend", "revert", "pace", "replace", "nudge", "set", "annotate",
    ] {
        ns.create_workload(&Deployment::new(name, 0));
        for words in [
            name,
            &format!("deployment {name}"),
            &format!("-n {} {name}", ns.name),
        ] {
            ns.run(words)
                .succeeded()
                .said(&format!("\n{name}: RollingUpdate"));
        }
    }
    ns.run("set image").exited(2);
}

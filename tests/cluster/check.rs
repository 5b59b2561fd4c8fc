//! What `check` prints and sends, and what it does with fewer rights.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Finished, Namespace, core_object, eventually};

tests![
    a_sound_release_is_a_line_each_and_changes_nothing,
    a_read_only_check_sends_only_gets_and_lists_what_it_lacks,
    its_role_is_enough_and_less_is_listed,
    a_secret_goes_nowhere_and_an_operator_may_still_make_one,
    a_restart_and_its_check_say_the_same,
    bad_files_get_the_errors_of_wait,
];

/// Each as its id, with a `!` if it blocks.
pub fn findings(checked: &Finished) -> Vec<String> {
    let result = checked.json();
    let workloads = result["workloads"].as_array().unwrap().iter();
    let each = workloads.flat_map(|it| it["findings"].as_array().unwrap());
    let mark = |it: &Value| if it["blocking"] == true { "!" } else { "" };
    each.map(|it| format!("{}{}", it["id"].as_str().unwrap(), mark(it)))
        .collect()
}

pub fn apply_and_wait(ns: &Namespace, manifests: &[Value], flags: &str) {
    ns.apply(manifests, flags).succeeded();
    ns.run("wait").succeeded();
}

fn a_sound_release_is_a_line_each_and_changes_nothing(cluster: &Cluster) {
    let ns = cluster.namespace_with_scheduler();
    let (web, db) = (
        Deployment::new("web", 4).grace(5),
        Deployment::stateful_set("db", 2),
    );
    let claim = json!({"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}}}});
    let new = Deployment::stateful_set("new", 1)
        .with("spec.volumeClaimTemplates", json!([claim]))
        .in_container(
            "volumeMounts",
            json!([{"name": "data", "mountPath": "/data"}]),
        );
    apply_and_wait(&ns, &[web.0.clone(), db.0.clone()], "");
    let state = || ["deployments", "statefulsets", "pods"].map(|it| ns.list(it).len());
    let (before, generation) = (
        state(),
        ns.get("deployments/web")["metadata"]["generation"].take(),
    );

    let release = [web.tag("2").0, db.0, new.0];
    let text = ns.check(&release, "").succeeded().stdout;
    let lines = Vec::from_iter(
        text.lines()
            .map(|it| Vec::from_iter(it.split_whitespace()).join(" ")),
    );
    assert!(
        lines[1].starts_with("web ok 8 3 ") && lines[1].ends_with("rolls: image 1 → 2"),
        "{text}"
    );
    assert_eq!(
        lines[2..4],
        [
            "sts/db ok 2 2 does not roll",
            "sts/new ok 1 0 unknown created"
        ],
        "{text}"
    );
    assert!(
        lines[5].ends_with("A crash or a bad image cannot be foreseen."),
        "{text}"
    );
    assert_eq!(lines[6..], ["Nothing blocks it."]);

    let web = &ns.check(&release, "-o json").json()["workloads"][0];
    assert_eq!(
        json!([web["rolls"], web["findings"], web["notChecked"]]),
        json!([true, [], []])
    );
    assert!(
        web["forecast"]["restsOn"]
            .as_str()
            .unwrap()
            .ends_with("may take 5s to stop")
    );
    assert_eq!(state(), before);
    assert_eq!(
        ns.get("deployments/web")["metadata"]["generation"],
        generation
    );
}

fn a_read_only_check_sends_only_gets_and_lists_what_it_lacks(cluster: &Cluster) {
    let ns = cluster.namespace();
    let web =
        Deployment::new("web", 2).in_container("resources", json!({"requests": {"cpu": 0.01}}));
    apply_and_wait(&ns, std::slice::from_ref(&web.0), "");
    let relay = ns.plane.relay();
    let flags = format!("--read-only --server {} -o json", relay.url());
    let same = ns
        .check(std::slice::from_ref(&web.0), &flags)
        .succeeded()
        .json();
    assert_eq!(same["workloads"][0]["rolls"], Value::Null, "{same}");

    let broken = web.in_container("envFrom", json!([{"secretRef": {"name": "gone"}}]));
    let checked = ns.check(&[broken.0], &flags).exited(1);
    assert_eq!(findings(&checked), ["config-error!"]);
    checked
        .said("whether the server accepts the workload (a dry run is a write")
        .said("what admission adds");
    assert_eq!(relay.requests(|it| it.method != "GET").len(), 0);
}

fn its_role_is_enough_and_less_is_listed(cluster: &Cluster) {
    let ns = cluster.namespace();
    let source = json!([{"secretRef": {"name": "db"}}]);
    let web = Deployment::new("web", 1).in_container("envFrom", source);
    apply_and_wait(
        &ns,
        &[core_object("Secret", "db", json!({})), web.0.clone()],
        "",
    );
    ns.kubectl("apply --validate=false -f assets/rbac/")
        .run()
        .succeeded();
    let (release, user) = ([web.tag("2").0], format!("ci-{}", ns.name));
    let grant = |role: &str, wanted: Value| {
        let binding = format!("create rolebinding {role} --role {role} --user {user}");
        ns.kubectl(&binding).run().succeeded();
        eventually(|| {
            let checked = ns.check(&release, &format!("--as {user} -o json"));
            let result: Value = serde_json::from_str(&checked.stdout).unwrap_or_default();
            (result["workloads"][0]["notChecked"] == wanted)
                .then_some(())
                .ok_or(format!("{checked:?}"))
        });
    };
    let nodes = "whether the pods fit the nodes (not permitted)";
    let admission = "what admission adds to the pods, and whether it refuses them (not permitted)";
    let validity = "whether the server accepts the workload (not permitted)";
    grant(
        "rollout-top-read-only",
        json!([validity, admission, nodes, "Secret db (not permitted)"]),
    );
    ns.check(&release, &format!("--as {user}"))
        .succeeded()
        .said("partly checked")
        .said("Nothing that was checked blocks it.");
    grant("rollout-top-check", json!([nodes]));
}

fn a_secret_goes_nowhere_and_an_operator_may_still_make_one(cluster: &Cluster) {
    let ns = cluster.namespace();
    let variable =
        json!({"name": "A", "valueFrom": {"secretKeyRef": {"name": "db", "key": "user"}}});
    let web = Deployment::new("web", 1)
        .in_container("env", json!([variable]))
        .0;
    let secret = core_object(
        "Secret",
        "db",
        json!({"stringData": {"password": "s3cret"}}),
    );
    let (relay, log) = (ns.plane.relay(), ns.folder().join("log"));
    let flags = format!(
        "--server {} --log-file {} -o wide",
        relay.url(),
        log.display()
    );
    ns.check(&[secret.clone(), web.clone()], &flags)
        .exited(1)
        .said("the key user, which Secret db lacks")
        .never_said("s3cret");
    let sent = relay.requests(|it| String::from_utf8_lossy(&it.body).contains("s3cret"));
    assert!(sent.is_empty() && !std::fs::read_to_string(log).unwrap().contains("s3cret"));

    let external = json!({"apiVersion": "external-secrets.io/v1", "kind": "ExternalSecret",
        "metadata": {"name": "vault"}, "spec": {"target": {"name": "db"}}});
    ns.check(&[external, web.clone()], "")
        .succeeded()
        .said("ExternalSecret vault may create it");

    ns.apply(&[secret], "").succeeded();
    ns.check(&[web], &flags)
        .succeeded()
        .said("their values are never read");
    let reads = relay.requests(|it| it.path.contains("/secrets/"));
    assert!(
        reads.len() == 2
            && reads
                .iter()
                .all(|it| it.1.path.ends_with("includeObject=None"))
    );
}

fn a_restart_and_its_check_say_the_same(cluster: &Cluster) {
    let ns = cluster.namespace_with_scheduler();
    let ports = json!([{"containerPort": 80, "hostPort": 9_000}]);
    ns.deploy(Deployment::new("api", 4).grace(7));
    ns.deploy(Deployment::new("web", 3).in_container("ports", ports));
    let planned = ns.run("restart api --dry-run -o json").succeeded().json();
    let checked = ns.run("check api -o json").succeeded().json();
    assert_eq!(planned["forecast"], checked["workloads"][0]["forecast"]);
    assert_eq!(planned["forecast"]["worstFootprint"], 8);

    let deadlock =
        "A new pod cannot start beside any of the 3 old pods, because of host port 9000.";
    ns.run("check web").exited(1).said(deadlock);
    let planned = ns.run("restart web --dry-run -o json").said(deadlock);
    assert_eq!(planned.warnings(), ["unschedulable"]);
    ns.run("set image web app=app:2 --dry-run").said(deadlock);
    ns.run("scale web --replicas 4 --dry-run")
        .said("Only 3 of the 4 pods can be placed");
    let screen = ns.dashboard("web");
    screen
        .press("r")
        .expect("Up to 6 pods at once")
        .expect("because of host port 9000");
}

fn bad_files_get_the_errors_of_wait(cluster: &Cluster) {
    let ns = cluster.namespace();
    let file = ns.folder().join("bad.yaml");
    for text in [
        "",
        "kind: Secret\ndata: {a: \"s3cret\"\n x: [",
        "replicas: 3",
    ] {
        std::fs::write(&file, text).unwrap();
        let [check, wait] =
            ["check -f", "wait -f"].map(|it| ns.program(it).argument(&file).run().exited(2));
        assert_eq!(check.never_said("s3cret").stderr, wait.stderr);
    }
    ns.run("check").exited(1).said("see check --help");
    ns.deploy(Deployment::new("check", 1));
    ns.run("check").succeeded().said("complete");
}

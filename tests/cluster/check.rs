//! `check`, and the plans that share its findings.

use serde_json::{Value, json};

use crate::Cluster;
use crate::drains::plane_with_scheduler;
use crate::harness::{
    Chart, Deployment, Finished, HELM_3, HELM_4, Namespace, core_object, eventually, helm,
};
use crate::ignoring::needs;

tests![
    a_sound_release_is_a_line_each_and_changes_nothing,
    what_a_manifest_drops_and_what_others_set_is_judged_as_its_deployer_would,
    replicas_that_reset_an_autoscaler_warn_and_fail_only_when_strict,
    an_injected_sidecar_counts_against_the_quota,
    a_quota_that_slows_it_allows_for_the_controllers_backoff,
    a_read_only_check_sends_only_gets_and_lists_what_it_lacks,
    its_role_is_enough_and_less_is_listed,
    a_secret_goes_nowhere_and_an_operator_may_still_make_one,
    a_release_can_bring_its_namespace,
    a_restart_and_its_check_say_the_same,
    full_nodes_and_a_volume_of_one_node_are_only_likely,
    a_hot_fix_is_merged_as_kubectl_merges_it,
    what_the_release_or_kubernetes_will_make_is_not_missing,
    keys_that_an_apply_leaves_or_takes_count,
    a_refusal_that_rests_on_a_guess_only_warns,
    mistakes_in_a_manifest_are_named,
    a_stateful_set_is_foreseen_as_its_controller_rolls_it,
    larger_pods_need_room_once_all_have_rolled,
    a_new_port_and_a_slower_probe_count,
    bad_files_get_the_errors_of_wait,
];

/// Each as its id, with a `!` if it blocks.
fn findings(checked: &Finished) -> Vec<String> {
    let result = checked.json();
    let workloads = result["workloads"].as_array().unwrap().iter();
    let each = workloads.flat_map(|it| it["findings"].as_array().unwrap());
    let mark = |it: &Value| if it["blocking"] == true { "!" } else { "" };
    each.map(|it| format!("{}{}", it["id"].as_str().unwrap(), mark(it)))
        .collect()
}

fn apply_and_wait(ns: &Namespace, manifests: &[Value], flags: &str) {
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

fn what_a_manifest_drops_and_what_others_set_is_judged_as_its_deployer_would(cluster: &Cluster) {
    let plain = Deployment::new("web", 1);
    let source = json!([{"configMapRef": {"name": "gone"}}]);
    let reading = plain.clone().in_container("envFrom", source);
    let deploy = |ns: &Namespace, deployer: &str| match deployer {
        HELM_3 | HELM_4 => Chart::new(needs("helm", helm(deployer)))
            .upgrade(ns, &reading, "")
            .run(),
        flags => ns.apply(std::slice::from_ref(&reading.0), flags),
    };
    for deployer in ["", "--server-side", HELM_3, HELM_4] {
        let ns = cluster.namespace();
        deploy(&ns, deployer).succeeded();
        ns.kubectl("rollout restart deploy/web").run().succeeded();
        ns.kubectl("set env deploy/web BY_HAND=1").run().succeeded();
        ns.run("wait").succeeded();
        let same = ns
            .check(std::slice::from_ref(&reading.0), "-o json")
            .succeeded()
            .json();
        assert_eq!(same["workloads"][0]["rolls"], false, "{deployer}: {same}");
        let kept = ns.check(&[reading.clone().tag("2").0], "-o json").exited(1);
        assert_eq!(findings(&kept), ["config-error!"], "{deployer}");
        let dropped = ns
            .check(std::slice::from_ref(&plain.0), "-o json")
            .succeeded()
            .json();
        assert_eq!(
            dropped["workloads"][0]["change"], "rolls: envFrom",
            "{deployer}"
        );
    }
}

fn replicas_that_reset_an_autoscaler_warn_and_fail_only_when_strict(cluster: &Cluster) {
    let ns = cluster.namespace();
    let web = Deployment::new("web", 2);
    apply_and_wait(&ns, std::slice::from_ref(&web.0), "");
    ns.autoscale("web", 5, 9);
    ns.await_status("web", |it| it["pods"]["ready"] == 5);
    let release = [web.0.clone()];
    ns.check(&release, "")
        .succeeded()
        .said("from 5 to 2, though HPA web");
    let strict = ns.check(&release, "--strict -o json").exited(1);
    assert_eq!(findings(&strict), ["apply-resets-replicas"]);

    // kubectl removes what it applied last, so the default of one takes its place.
    let release = [web.without("replicas").0];
    ns.check(&release, "").said("from 5 to 1, though HPA web");
    let applied = ns.apply(&release, "-o json").succeeded().json();
    assert_eq!(applied["spec"]["replicas"], 1);
}

fn an_injected_sidecar_counts_against_the_quota(cluster: &Cluster) {
    let ns = cluster.namespace();
    let cpu = |amount: &str| json!({"requests": {"cpu": amount}});
    let web = Deployment::new("web", 2)
        .limits(1, 0)
        .in_container("resources", cpu("100m"));
    let quota = core_object(
        "ResourceQuota",
        "compute",
        json!({"spec": {"hard": {"requests.cpu": "550m"}}}),
    );
    apply_and_wait(&ns, std::slice::from_ref(&web.0), "");
    ns.apply(&[quota], "").succeeded();
    ns.await_quotas();
    let release = [web.tag("2").0];
    assert_eq!(
        findings(&ns.check(&release, "-o json").succeeded()),
        [""; 0]
    );

    let proxy = json!({"name": "proxy", "image": "proxy", "resources": cpu("200m")});
    let _webhook = ns.mutate(
        "pods",
        json!([{"op": "add", "path": "/spec/containers/-", "value": proxy}]),
    );
    eventually(|| {
        let found = findings(&ns.check(&release, "-o json"));
        (found == ["quota!"])
            .then_some(())
            .ok_or(format!("{found:?}"))
    });
    ns.apply(&release, "").succeeded();
    ns.await_status("web", |it| {
        it["state"] == "stalled" && it["causes"][0]["id"] == "quota"
    });
}

fn a_quota_that_slows_it_allows_for_the_controllers_backoff(cluster: &Cluster) {
    let ns = cluster.namespace();
    let web = Deployment::new("web", 3).limits(1, 1);
    apply_and_wait(&ns, std::slice::from_ref(&web.0), "");
    ns.limit_pods(3);
    let checked = ns.check(&[web.tag("2").0], "-o json").succeeded();
    assert_eq!(findings(&checked), ["quota"]);
    let longest = checked.json()["workloads"][0]["forecast"]["seconds"].as_u64();
    assert!(longest > Some(3 * 1_000), "{checked:?}");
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

fn a_release_can_bring_its_namespace(cluster: &Cluster) {
    let ns = cluster.namespace();
    let name = format!("{}-new", ns.name);
    let web = Deployment::new("web", 2)
        .with("metadata.namespace", json!(name))
        .0;
    let alone = ns.check(std::slice::from_ref(&web), "-o json").succeeded();
    assert_eq!(findings(&alone), ["invalid"]);
    let release = [
        core_object("Namespace", &name, json!({})),
        web,
        Deployment::job("setup").0,
    ];
    let checked = ns.check(&release, "-o json").succeeded();
    assert_eq!(findings(&checked), [""; 0]);
    checked
        .said("its namespace does not exist yet")
        .said("only Deployments, StatefulSets and DaemonSets");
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

fn full_nodes_and_a_volume_of_one_node_are_only_likely(cluster: &Cluster) {
    let ns = cluster.namespace_with_scheduler();
    ns.create_claim("data", "ReadWriteOnce");
    let volume = json!({"name": "data", "persistentVolumeClaim": {"claimName": "data"}});
    ns.deploy(Deployment::new("db", 1).with("spec.template.spec.volumes", json!([volume])));
    assert_eq!(
        findings(&ns.run("check db -o json").succeeded()),
        ["volume"]
    );

    let large = json!({"requests": {"memory": "33Gi"}});
    ns.deploy(Deployment::new("web", 3).in_container("resources", large));
    ns.run("check web")
        .succeeded()
        .said("The nodes have room for 0 more pods");
    ns.run("restart web --yes").succeeded();
    ns.await_status("web", |it| it["causes"][0]["id"] == "unschedulable");
}

fn a_hot_fix_is_merged_as_kubectl_merges_it(cluster: &Cluster) {
    let variable = |name: &str| json!({"name": name, "value": "1"});
    let ports = json!([{"containerPort": 53, "protocol": "UDP"}, {"containerPort": 53}]);
    let web = Deployment::new("web", 3)
        .in_container("env", json!([variable("A"), variable("B")]))
        .in_container("ports", ports);
    let with_env = |env: Value| web.clone().in_container("env", env);
    let from_a_field =
        json!({"name": "C", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}});
    let no_annotations = web
        .clone()
        .with("spec.template.metadata.annotations", Value::Null);
    for (first, hot_fix, next) in [
        ("apply", "set env deploy/web C=1", web.clone()),
        (
            "apply",
            "set env deploy/web B=2",
            with_env(json!([variable("A")])),
        ),
        (
            "apply",
            "set env deploy/web C=1",
            with_env(json!([from_a_field])),
        ),
        (
            "apply",
            "set env deploy/web C=1",
            with_env(json!([variable("B"), variable("A")])),
        ),
        ("apply", "rollout restart deploy/web", no_annotations),
        (
            "apply",
            "scale deploy/web --replicas 2",
            web.clone().recreate(),
        ),
        (
            "create",
            "set env deploy/web C=1",
            web.clone().without("replicas"),
        ),
    ] {
        let ns = cluster.namespace();
        let file = ns.write_release(std::slice::from_ref(&web.0));
        ns.kubectl(&format!("{first} -f {}", file.display()))
            .run()
            .succeeded();
        ns.kubectl(hot_fix).run().succeeded();
        ns.run("wait").succeeded();
        let (before, release) = (ns.get("deployments/web")["spec"].take(), [next.0]);
        let checked = ns.check(&release, "-o json");
        let applied = ns.apply(&release, "");
        assert_eq!(checked.code, applied.code, "{checked:?} {applied:?}");
        if applied.code == 0 {
            let (after, said) = (
                ns.get("deployments/web")["spec"].take(),
                &checked.json()["workloads"][0],
            );
            let scales = said["change"].as_str().unwrap().contains("replicas");
            assert_eq!(
                json!([said["rolls"], scales]),
                json!(["template", "replicas"].map(|it| before[it] != after[it])),
                "{hot_fix}: {said}"
            );
        }
    }
}

fn what_the_release_or_kubernetes_will_make_is_not_missing(cluster: &Cluster) {
    let ns = cluster.namespace();
    let quota = |count: &str| {
        let spec = json!({"spec": {"hard": {"count/deployments.apps": count}}});
        core_object("ResourceQuota", "objects", spec)
    };
    ns.apply(&[quota("0")], "").succeeded();
    ns.await_quotas();
    let sources =
        json!([{"secretRef": {"name": "pg-app"}}, {"configMapRef": {"name": "kube-root-ca.crt"}}]);
    let volume = json!({"name": "data", "persistentVolumeClaim": {"claimName": "data-db-0"}});
    let web = Deployment::new("web", 1)
        .in_container("envFrom", sources)
        .with("spec.template.spec.volumes", json!([volume]));
    let claim = json!({"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteMany"],
        "resources": {"requests": {"storage": "1Gi"}}}});
    let db = Deployment::stateful_set("db", 1).with("spec.volumeClaimTemplates", json!([claim]));
    let custom = |version: &str, kind: &str, spec: Value| json!({"apiVersion": version, "kind": kind, "metadata": {"name": "pg"}, "spec": spec});
    let mut release = [
        custom("postgresql.cnpg.io/v1", "Cluster", json!({})),
        quota("1"),
        db.0,
        web.0,
    ];
    assert_eq!(
        findings(&ns.check(&release, "-o json").succeeded()),
        [""; 0]
    );

    release[0] = custom(
        "monitoring.coreos.com/v1",
        "ServiceMonitor",
        json!({"secret": "pg-app"}),
    );
    assert_eq!(
        findings(&ns.check(&release, "-o json").exited(1)),
        ["config-error!"]
    );
}

fn keys_that_an_apply_leaves_or_takes_count(cluster: &Cluster) {
    let ns = cluster.namespace();
    let settings = |data: Value| core_object("ConfigMap", "settings", json!({"data": data}));
    let reading = |key: &str| {
        let source = json!({"configMapKeyRef": {"name": "settings", "key": key}});
        Deployment::new("web", 1).in_container("env", json!([{"name": "A", "valueFrom": source}]))
    };
    apply_and_wait(&ns, &[settings(json!({"old": "1"})), reading("old").0], "");
    ns.patch(
        "configmaps/settings",
        json!({"data": {"old": "2", "by-hand": "1"}}),
    );
    for (workload, expected) in [
        (reading("by-hand"), &[][..]),
        (reading("old").tag("2"), &["config-error!"]),
        (reading("old"), &["config-error"]),
    ] {
        let release = [settings(json!({"new": "1"})), workload.0];
        assert_eq!(findings(&ns.check(&release, "-o json")), expected);
    }

    let ns = cluster.namespace();
    ns.apply(
        &[settings(json!({"old": "1", "new": "1"}))],
        "--server-side",
    )
    .succeeded();
    let release = |key: &str| [settings(json!({"new": "1"})), reading(key).0];
    assert_eq!(
        findings(&ns.check(&release("old"), "-o json")),
        ["config-error!"]
    );
    ns.apply(
        &[settings(json!({"theirs": "1"}))],
        "--server-side --field-manager operator",
    )
    .succeeded();
    ns.patch("configmaps/settings", json!({"data": {"old": "2"}}));
    for key in ["theirs", "old"] {
        assert_eq!(
            findings(&ns.check(&release(key), "-o json")),
            ["config-error"]
        );
    }
}

fn a_refusal_that_rests_on_a_guess_only_warns(cluster: &Cluster) {
    let ns = cluster.namespace();
    let chart = Chart::new(needs("helm", helm(HELM_3)));
    let with = |variable: Value| Deployment::new("web", 1).in_container("env", json!([variable]));
    chart
        .upgrade(&ns, &with(json!({"name": "A", "value": "1"})), "")
        .run()
        .succeeded();
    ns.kubectl("set env deploy/web A=2").run().succeeded();
    ns.run("wait").succeeded();
    let next =
        with(json!({"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}));
    let checked = ns
        .check(std::slice::from_ref(&next.0), "-o json")
        .succeeded();
    assert_eq!(findings(&checked), ["invalid"]);
    let broken = next.clone().with("spec.replicas", json!(-1));
    assert_eq!(findings(&ns.check(&[broken.0], "-o json")), ["invalid!"]);
    chart.upgrade(&ns, &next, "").run().succeeded();
}

fn mistakes_in_a_manifest_are_named(cluster: &Cluster) {
    let web = Deployment::new("web", 1);
    let misspelt = [web
        .clone()
        .in_container("readynessProbe", json!({"periodSeconds": 1}))
        .0];
    for (deployer, expected) in [("", "invalid"), ("--server-side", "invalid!")] {
        let ns = cluster.namespace();
        ns.check(&misspelt, "--strict")
            .exited(1)
            .said("readynessProbe");
        apply_and_wait(&ns, std::slice::from_ref(&web.0), deployer);
        assert_eq!(
            findings(&ns.check(&misspelt, "-o json").said("readynessProbe")),
            [expected]
        );
        ns.apply(&misspelt, &format!("{deployer} --validate=strict"))
            .exited(1);
        let number = web
            .clone()
            .in_container("env", json!([{"name": "PORT", "value": 80}]));
        ns.check(&[number.0], "")
            .exited(1)
            .never_said("patch: Invalid")
            .never_said("deleted first");
        let old = web.clone().with("apiVersion", json!("extensions/v1beta1"));
        ns.check(&[old.0, Deployment::new("api", 1).0], "")
            .exited(2)
            .said("use apps/v1");
    }
}

fn a_stateful_set_is_foreseen_as_its_controller_rolls_it(cluster: &Cluster) {
    let ns = cluster.namespace();
    let db = |replicas| {
        Deployment::stateful_set("db", replicas)
            .with("spec.podManagementPolicy", json!("OrderedReady"))
    };
    apply_and_wait(&ns, &[db(3).0], "");
    let checked =
        |workload: Deployment| ns.check(&[workload.0], "-o json").json()["workloads"][0].take();
    assert_eq!(checked(db(1).tag("2"))["forecast"]["fewestReady"], 0);
    let held = json!({"type": "RollingUpdate", "rollingUpdate": {"partition": 3}});
    assert_eq!(
        checked(db(3).tag("2").with("spec.updateStrategy", held))["rolls"],
        false
    );

    ns.apply(&[db(3).tag("crash").0], "").succeeded();
    ns.await_state("db", "stalled");
    let finding = checked(db(3).tag("2"))["findings"][0].take();
    assert!(
        finding["message"]
            .as_str()
            .unwrap()
            .contains("while db-2 is not ready"),
        "{finding}"
    );
}

fn larger_pods_need_room_once_all_have_rolled(_: &Cluster) {
    let ns = Namespace::create(&plane_with_scheduler());
    ns.add_nodes(3);
    let taking = |name: &str, replicas, cpu: u32| {
        let workload = Deployment::new(name, replicas);
        ns.on_own_nodes(workload.in_container("resources", json!({"requests": {"cpu": cpu}})))
            .0
    };
    apply_and_wait(&ns, &[taking("web", 5, 1)], "");
    ns.check(&[taking("web", 5, 4)], "--strict").succeeded();
    ns.check(&[taking("web", 5, 5)], "")
        .said("room for 3 of the 5 new ones");
    ns.check(&[taking("api", 2, 5)], "--strict").succeeded();
    ns.check(&[taking("api", 2, 5), taking("cart", 2, 5)], "")
        .said("room for 1 more pod");
}

fn a_new_port_and_a_slower_probe_count(cluster: &Cluster) {
    let ns = cluster.namespace();
    let web = Deployment::new("web", 2)
        .grace(1)
        .in_container("ports", json!([{"name": "http", "containerPort": 80}]));
    let service = |port: Value| {
        core_object(
            "Service",
            "web",
            json!({"spec": {"selector": {"app": "web"}, "ports": [port]}}),
        )
    };
    let today = service(json!({"name": "http", "port": 80, "targetPort": "http"}));
    apply_and_wait(&ns, &[today, web.0.clone()], "");
    let renamed = service(json!({"name": "web", "port": 8080, "targetPort": "web"}));
    assert_eq!(
        findings(&ns.check(&[renamed, web.0.clone()], "-o json")),
        ["unserved"]
    );

    let probe = json!({"tcpSocket": {"port": 80}, "initialDelaySeconds": 600});
    ns.check(&[web.in_container("readinessProbe", probe).0], "-o wide")
        .said("The new probes wait 600s longer")
        .said("20m");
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

//! `check` merges a manifest with the live object as kubectl or Helm will.

use serde_json::{Value, json};

use crate::Cluster;
use crate::check::{apply_and_wait, findings};
use crate::harness::{Chart, Deployment, HELM_3, HELM_4, Namespace, core_object, helm};
use crate::ignoring::needs;

tests![
    what_a_manifest_drops_and_what_others_set_is_judged_as_its_deployer_would,
    replicas_that_reset_an_autoscaler_warn_and_fail_only_when_strict,
    a_hot_fix_is_merged_as_kubectl_merges_it,
    keys_that_an_apply_leaves_or_takes_count,
    a_refusal_that_rests_on_a_guess_only_warns,
    mistakes_in_a_manifest_are_named,
];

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

//! `pace --all` left running: beside Helm, and in a pod under the manifest that we ship.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Chart, Deployment, HELM_3, HELM_4, eventually_eq, helm};
use crate::ignoring::{ignore, needs};
use crate::pacer::{await_paused, is_paused, pace, with_a_full_budget};

tests![
    helm_still_fails_a_crashing_release,
    the_shipped_manifest_paces_from_a_pod_with_no_right_to_spare,
];

fn helm_still_fails_a_crashing_release(cluster: &Cluster) {
    for version in [HELM_3, HELM_4] {
        let ns = cluster.namespace();
        let chart = Chart::new(needs("Helm", helm(version)));
        let web = |tag| Deployment::new("web", 20).held().tag(tag);
        chart.upgrade(&ns, &web("1"), "").run().succeeded();
        ns.await_available("web");
        ns.run("policy web termination-complete --yes").succeeded();
        let pacer = pace(&ns, "--all");

        let upgrade = chart.upgrade(&ns, &web("crash"), "--wait --timeout 7s");
        upgrade.run().exited(1).said("deadline exceeded");
        if version == HELM_4 {
            await_paused(&ns, true);
            continue;
        }
        pacer.expect("Helm 3 may be waiting");
        pacer.expect("rollout-top wait deployment/web --pace");
        assert!(
            !pacer.output().contains("pause before"),
            "{}",
            pacer.output()
        );

        let screen = ns.dashboard("");
        screen
            .press("P")
            .expect("[may be waiting]")
            .expect("once you say that Helm has finished");
        screen.press("\t\t\t\t\t ").expect("[has finished]").apply();
        await_paused(&ns, true);
        screen.expect("── done").press("K");
        await_paused(&ns, false);

        // The word that Helm has finished does not hold for its next upgrade.
        let waiting = ns.program("wait web --pace").spawn();
        await_paused(&ns, true);
        chart.upgrade(&ns, &web("b:crash"), "").run().succeeded();
        waiting.expect("Helm 3 may be waiting");
        await_paused(&ns, false);
    }
}

fn the_shipped_manifest_paces_from_a_pod_with_no_right_to_spare(cluster: &Cluster) {
    let ns = with_a_full_budget(cluster);
    if ns.shell("unshare -rm mount -t tmpfs none /run").run().code != 0 {
        ignore("this machine gives no mount namespace");
    }
    let restricted = json!({"pod-security.kubernetes.io/warn": "restricted"});
    let path = format!("/api/v1/namespaces/{}", ns.name);
    ns.plane
        .client
        .send("PATCH", &path, &json!({"metadata": {"labels": restricted}}));
    let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/pacer/pacer.yaml");
    let applied = ns
        .kubectl("apply --warnings-as-errors -f")
        .argument(manifest);
    applied.run().succeeded();

    let pod = ns.get("deployments/rollout-top-pacer")["spec"]["template"]["spec"].take();
    let account = pod["serviceAccountName"].as_str().unwrap();
    let token = ns
        .kubectl(&format!("create token {account}"))
        .run()
        .succeeded()
        .stdout;
    let may = |right: &str| {
        let user = format!("system:serviceaccount:{}:{account}", ns.name);
        ns.kubectl(&format!("auth can-i {right} --as {user}"))
            .run()
            .code
            == 0
    };
    eventually_eq(true, || may("patch deployments"));
    for right in [
        "list secrets",
        "delete pods",
        "patch pods",
        "create deployments",
    ] {
        assert!(!may(right), "{right}");
    }

    let arguments = pod["containers"][0]["args"].as_array().unwrap();
    let arguments = Vec::from_iter(arguments.iter().filter_map(Value::as_str));
    let script = format!(
        "mount -t tmpfs none /run; account=/run/secrets/kubernetes.io/serviceaccount
         mkdir -p $account; cp {} $account; printf {} > $account/token; printf {} > $account/namespace
         exec rollout-top {}",
        ns.plane.folder.join("ca.crt").display(),
        token.trim(),
        ns.name,
        arguments.join(" ")
    );
    let port = ns.plane.client.url.rsplit(':').next().unwrap();
    let pacer = ns
        .shell("exec unshare -rm sh -ec \"$SCRIPT\"")
        .variable("SCRIPT", script)
        .variable("KUBECONFIG", "")
        .variable("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        .variable("KUBERNETES_SERVICE_PORT", port)
        .spawn();
    pacer.expect("pause before the next step");
    assert!(is_paused(&ns));
    pacer.interrupt().exited(130).never_said("cannot");
    assert!(!is_paused(&ns));
}

//! Who else writes the replica count.

use serde_json::json;

use crate::Cluster;
use crate::harness::{Deployment, eventually_eq};

tests![
    the_hpa_is_predicted_to_revert_a_scale_and_is_seen_to,
    an_apply_that_sets_replicas_fights_the_hpa,
    bounds_are_the_change_that_holds,
    a_watch_prints_a_change_to_the_autoscaler_alone,
    an_overwritten_cost_names_its_writer,
    keda_and_gitops_owners_are_named,
];

fn the_hpa_is_predicted_to_revert_a_scale_and_is_seen_to(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 5));
    ns.autoscale("web", 5, 9);
    eventually_eq(true, || {
        ns.get("horizontalpodautoscalers/web")["status"]["conditions"].is_array()
    });
    assert_eq!(
        ns.status("web")["autoscaler"]["desired"],
        serde_json::Value::Null
    );
    assert_eq!(
        ns.run("scale web --replicas 0 --dry-run -o json")
            .warnings(),
        ["outage", "hpa-suspended"]
    );
    let screen = ns.dashboard("--field-manager on-call");
    screen
        .expect("HPA 5–9: 5 now, no count computed")
        .expect("cannot read its metrics");
    screen
        .press("s1")
        .expect("maxReplicas 9 → 1")
        .press("\t ")
        .expect("will put this back to 5 within about 15 s")
        .apply();
    screen
        .expect("scaled 5 → 1 by on-call")
        .expect("reverted by the HPA (kube-controller-manager): replicas is now 5");
}

fn an_apply_that_sets_replicas_fights_the_hpa(cluster: &Cluster) {
    let ns = cluster.namespace();
    let apply = |tag: &str| {
        let manifest = Deployment::new("web", 6).tag(tag).limits("50%", 0);
        let file = ns
            .plane
            .write_file(&format!("{}.json", ns.name), manifest.0.to_string());
        ns.kubectl("apply --validate=false -f")
            .argument(file)
            .run()
            .succeeded();
    };
    apply("1");
    ns.scale("web", 3);
    ns.await_available("web");
    ns.autoscale("web", 3, 12);
    let screen = ns.dashboard("");
    screen.expect("The applied manifest sets replicas: 6 under an HPA of 3–12");
    assert!(
        ns.run("restart web --dry-run -o json")
            .said("apply edit-last-applied")
            .warnings()
            .contains(&"apply-resets-replicas".into())
    );
    apply("manual");
    screen
        .expect("an apply (kubectl-client-side-apply) changed replicas 3 → 6")
        .expect_row(&["web", "0 9 9"]);
    apply("2");
    screen.expect_row(&["web", "complete", "6/6 0 0 0 6"]);
}

fn bounds_are_the_change_that_holds(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    ns.run("bounds web --min 3 --yes")
        .exited(1)
        .said("no HorizontalPodAutoscaler");
    ns.autoscale("web", 2, 4);
    ns.run("bounds web --min 5 --yes")
        .exited(1)
        .said("above the maximum");
    ns.run("bounds web --max 8 --yes").succeeded();
    let screen = ns.dashboard("");
    screen
        .expect("HPA 2–8")
        .press("H5")
        .expect("The HPA will scale 2 → 5")
        .apply()
        .expect_row(&["web", "complete", "5/5"]);
    assert_eq!(ns.status("web")["autoscaler"]["min"], 5);
}

fn a_watch_prints_a_change_to_the_autoscaler_alone(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    let watching = ns.program("status --watch -o json").spawn();
    watching.expect("workloads");
    ns.autoscale("web", 2, 4);
    eventually_eq(json!(4), || {
        watching.last_json()["workloads"][0]["autoscaler"]["max"].take()
    });
}

fn an_overwritten_cost_names_its_writer(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let pod = ns.active("web").remove(0);
    let screen = ns.dashboard("");
    screen
        .press("\rC")
        .expect("Deletion cost")
        .press("p")
        .expect("unset → 1000")
        .apply()
        .expect("done");
    ns.run(&format!("cost {pod} --set 7 --yes --field-manager packer"))
        .succeeded();
    screen.expect(&format!(
        "overwritten by packer: the cost of {pod} is now 7"
    ));
}

fn keda_and_gitops_owners_are_named(cluster: &Cluster) {
    let ns = cluster.namespace();
    let tracking_id = format!("shop:apps/Deployment:{}/argo", ns.name);
    let owners = [
        (
            "argo",
            "annotations",
            "argocd.argoproj.io/tracking-id",
            &*tracking_id,
            "Argo CD shop",
        ),
        (
            "flux",
            "labels",
            "kustomize.toolkit.fluxcd.io/name",
            "apps",
            "Flux Kustomization apps",
        ),
        (
            "release",
            "labels",
            "helm.toolkit.fluxcd.io/name",
            "shop",
            "Flux HelmRelease shop",
        ),
        (
            "helm",
            "annotations",
            "meta.helm.sh/release-name",
            "shop",
            "Helm release shop",
        ),
    ];
    for (name, section, key, value, owner) in owners {
        ns.deploy(
            Deployment::new(name, 1).with(&format!("metadata.{section}"), json!({key: value})),
        );
        assert_eq!(ns.status(name)["managedBy"], owner);
        for write in ["scale --replicas 2", "restart"] {
            assert_eq!(
                ns.run(&format!("{write} {name} --dry-run -o json"))
                    .said(owner)
                    .warnings(),
                ["gitops"]
            );
        }
    }
    ns.deploy(Deployment::new("queue", 1));
    ns.autoscale("queue", 1, 5);
    ns.patch(
        "horizontalpodautoscalers/queue",
        json!({"metadata": {"labels": {"scaledobject.keda.sh/name": "orders"}}}),
    );
    assert_eq!(
        ns.run("scale queue --replicas 2 --dry-run -o json")
            .warnings(),
        ["hpa", "keda"]
    );
    assert_eq!(
        ns.run("bounds queue --min 2 --dry-run -o json")
            .said("ScaledObject orders")
            .warnings(),
        ["keda"]
    );
}

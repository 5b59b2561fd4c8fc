//! An undo under Argo CD, Flux and Helm. The harness plays the controllers.

use serde_json::{Value, json};

use crate::Cluster;
use crate::access::bind;
use crate::harness::{Deployment, Namespace, eventually_eq};

tests![
    an_undo_that_argo_took_back_is_offered_with_a_suspension_which_holds,
    the_dialog_suspends_once_for_all_workloads_of_an_application,
    an_application_set_is_named_and_an_undo_with_a_pause_holds,
    a_suspension_that_does_not_stay_fails_and_is_not_offered_again,
    an_application_out_of_reach_gets_the_command_to_run,
    flux_is_suspended_on_the_one_object,
    each_owner_is_said_to_do_only_what_it_will,
    helm_rollback_is_given_once,
];

fn self_heal() -> Value {
    json!({"prune": true, "selfHeal": true})
}

fn break_under_argo(ns: &Namespace, name: &str) {
    ns.deploy(ns.tracked_by_argo(Deployment::new(name, 2)));
    ns.release(name, "crash");
    ns.await_state(name, "stalled");
}

fn remedy(ns: &Namespace) -> String {
    let status = ns.await_state("web", "stalled");
    status["causes"][0]["remedy"]
        .as_str()
        .unwrap_or_default()
        .into()
}

fn standing(ns: &Namespace) -> Vec<Value> {
    let status = ns.status("web");
    let changes = status["standing"].as_array().unwrap().iter();
    changes.map(|change| change["field"].clone()).collect()
}

fn an_undo_that_argo_took_back_is_offered_with_a_suspension_which_holds(cluster: &Cluster) {
    let ns = cluster.namespace_with_gitops();
    ns.create_application(self_heal(), json!({}));
    break_under_argo(&ns, "web");
    let _argo = ns.play_argo("web");
    ns.run("undo web --yes")
        .succeeded()
        .said("within seconds, since self-heal is on");
    eventually_eq(json!("app:crash"), || ns.image("deployments/web"));
    assert!(remedy(&ns).contains("--suspend"));
    ns.run("status web")
        .said("has put this template back once already");
    ns.run("history web --since 1h")
        .said("deployed again: image 1 → crash");

    let command = format!("{} --yes", remedy(&ns));
    ns.paste_in_another_shell(&command)
        .succeeded()
        .said("This stops automated sync of the whole Application")
        .said("it has stayed for 6s")
        .never_said("Managed by");
    let status = ns.await_state("web", "complete");
    assert_eq!(status["standing"][0]["field"], "suspended");
    assert_eq!(ns.image("deployments/web"), "app:1");

    ns.run("revert --all --yes")
        .succeeded()
        .said("that brings back revision 4");
    assert_eq!(ns.automated_sync(), Value::Null);
    ns.run("revert web --yes").succeeded();
    let application = ns.get(&ns.application_path());
    let before = ns.application(&ns.name, self_heal());
    assert_eq!(application["spec"], before["spec"]);
    assert_eq!(application["metadata"]["annotations"], Value::Null);
    assert!(standing(&ns).is_empty());
}

fn the_dialog_suspends_once_for_all_workloads_of_an_application(cluster: &Cluster) {
    let ns = cluster.namespace_with_gitops();
    ns.create_application(self_heal(), json!({}));
    break_under_argo(&ns, "api");
    break_under_argo(&ns, "web");
    let _argo = [ns.play_argo("api"), ns.play_argo("web")];
    let screen = ns.dashboard("");
    screen.expect_row(&["web", "stalled"]).press("  u");
    screen.expect("GitOps sync").expect("suspend Argo CD");
    assert_eq!(screen.text().matches("suspend Argo CD").count(), 1);
    screen.apply().expect("3 done");
    for name in ["api", "web"] {
        ns.await_state(name, "complete");
    }
    screen.press("m").expect("api: sync suspended");

    // With the other's name, and an `automated` that is empty and yet on.
    ns.run("revert web --yes").succeeded();
    assert_eq!(ns.automated_sync(), self_heal());
    let empty = json!({"prune": null, "selfHeal": null});
    ns.patch(
        &ns.application_path(),
        json!({"spec": {"syncPolicy": {"automated": empty}}}),
    );
    ns.run("suspend web api --yes").succeeded();
    assert_eq!(ns.automated_sync(), Value::Null);
    ns.run("revert api --yes").succeeded();
    assert_eq!(ns.automated_sync(), json!({}));
}

fn an_application_set_is_named_and_an_undo_with_a_pause_holds(cluster: &Cluster) {
    let ns = cluster.namespace_with_gitops();
    let template =
        json!({"metadata": {"name": "x"}, "spec": ns.application("x", self_heal())["spec"]});
    let set = ns.post(
        "applicationsets",
        json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": "shops"},
            "spec": {"generators": [], "template": template}}),
    );
    let owner = json!({"apiVersion": set["apiVersion"], "kind": set["kind"], "name": "shops",
        "uid": set["metadata"]["uid"], "controller": true});
    ns.create_application(self_heal(), json!({"ownerReferences": [owner]}));
    break_under_argo(&ns, "web");
    let _argo = ns.play_argo("web");
    let refused = ns
        .run("undo web --suspend --yes")
        .exited(1)
        .said("ApplicationSet shops would switch");
    assert_eq!(ns.automated_sync(), self_heal());
    assert!(remedy(&ns).contains("--pause"));

    let serving = ns
        .pods("web")
        .into_iter()
        .filter(crate::harness::is_ready)
        .count();
    ns.apply_remedy("web");
    eventually_eq(json!("app:crash"), || ns.image("deployments/web"));
    let status = ns.status("web");
    assert_eq!(status["pods"]["ready"], serving);
    assert_eq!(standing(&ns), ["paused"]);
    assert_eq!(status["causes"][0]["remedy"], Value::Null);
    ns.run("revert --all --yes")
        .succeeded()
        .said("To do it anyway");
    assert_eq!(standing(&ns), ["paused"]);

    let (_, command) = refused.stderr.split_once("To exempt it, run: ").unwrap();
    ns.paste_in_another_shell(command.split(" · ").next().unwrap())
        .succeeded();
    ns.run("undo web --to-revision serving --resume --suspend --yes")
        .succeeded();
    ns.await_state("web", "complete");
}

fn a_suspension_that_does_not_stay_fails_and_is_not_offered_again(cluster: &Cluster) {
    let ns = cluster.namespace_with_gitops();
    ns.create_application(self_heal(), json!({}));
    break_under_argo(&ns, "web");
    let parent = ns.play_a_parent();
    ns.run("suspend web --yes")
        .exited(1)
        .said("did not stay")
        .said("--pause");
    assert!(standing(&ns).is_empty());
    assert!(remedy(&ns).contains("--pause"));

    // A parent that says so is not even tried.
    drop(parent);
    let root = format!("{}-root", ns.name);
    ns.post("applications", ns.application(&root, self_heal()));
    let id = format!("{root}:argoproj.io/Application:{0}/{0}", ns.name);
    let tracked = json!({"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": id}}});
    ns.patch(&ns.application_path(), tracked);
    ns.run("suspend web --yes")
        .exited(1)
        .said(&format!("argocd app set --sync-policy=none -- {root}"));
}

fn an_application_out_of_reach_gets_the_command_to_run(cluster: &Cluster) {
    let ns = cluster.namespace_with_gitops();
    break_under_argo(&ns, "web");
    ns.run("undo web --suspend --yes")
        .exited(1)
        .said("is not in this cluster")
        .said(&format!("argocd app set --sync-policy=none -- {}", ns.name))
        .said("--pause");

    ns.create_application(self_heal(), json!({}));
    let id = format!("{0}_{0}:apps/Deployment:{0}/web", ns.name);
    let tracked = json!({"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": id}}});
    ns.patch("deployments/web", tracked);
    ns.kubectl("apply --validate=false -f assets/rbac/")
        .run()
        .succeeded();
    let grant = |role: &str, right: &str| {
        bind(&ns, "viewer", role);
        let question = format!("auth can-i {right} --as viewer");
        eventually_eq(0, || ns.kubectl(&question).run().code);
    };
    grant("rollout-top-read-only", "list pods");
    grant("rollout-top-operator", "patch deployments");
    let suspend = || ns.run("undo web --suspend --yes --as viewer");
    suspend().exited(1).said("cannot be read (not permitted)");
    ns.kubectl("apply --validate=false -f assets/rbac/gitops/")
        .run()
        .succeeded();
    grant(
        "rollout-top-gitops-read-only",
        "get applications.argoproj.io",
    );
    suspend().exited(1).said("you may not patch Application");
    assert_eq!(ns.image("deployments/web"), "app:crash");
    grant(
        "rollout-top-gitops-operator",
        "patch applications.argoproj.io",
    );
    suspend().succeeded();
}

fn flux_labels(ns: &Namespace, group: &str, name: &str) -> Value {
    json!({format!("{group}.toolkit.fluxcd.io/name"): name,
        format!("{group}.toolkit.fluxcd.io/namespace"): ns.name})
}

fn helm_release(ns: &Namespace, name: &str, drift_detection: &str) {
    let spec = json!({"interval": "1m", "driftDetection": {"mode": drift_detection},
        "chartRef": {"kind": "OCIRepository", "name": "shop"}});
    ns.post(
        "helmreleases",
        json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": name}, "spec": spec}),
    );
}

fn flux_is_suspended_on_the_one_object(cluster: &Cluster) {
    let switches = [
        ("kustomize", "kustomize.toolkit.fluxcd.io/reconcile"),
        ("helm", "helm.toolkit.fluxcd.io/driftDetection"),
    ];
    for (group, switch) in switches {
        let ns = cluster.namespace_with_gitops();
        helm_release(&ns, "shop", "enabled");
        ns.deploy(
            Deployment::new("web", 1).with("metadata.labels", flux_labels(&ns, group, "shop")),
        );
        ns.release("web", "crash");
        let _flux = ns.play_flux("web", switch);
        assert!(remedy(&ns).contains("--suspend"));
        ns.apply_remedy("web");
        ns.await_state("web", "complete");
        assert_eq!(standing(&ns), ["suspended"]);
        ns.run("revert web --yes")
            .succeeded()
            .said("Unless the manifest in Git has been fixed");
        eventually_eq(json!("app:crash"), || ns.image("deployments/web"));
        assert!(standing(&ns).is_empty());
    }
}

fn each_owner_is_said_to_do_only_what_it_will(cluster: &Cluster) {
    let ns = cluster.namespace_with_gitops();
    helm_release(&ns, "calm", "warn");
    ns.create_application(json!({"prune": true}), json!({}));
    let spec = json!({"interval": "1m", "prune": true, "suspend": true,
        "sourceRef": {"kind": "GitRepository", "name": "shop"}});
    ns.post(
        "kustomizations",
        json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": {"name": "off"}, "spec": spec}),
    );
    let flux = |name| flux_labels(&ns, "kustomize", name);
    let copied = format!("{0}:apps/Deployment:{0}/another", ns.name);
    let cases = [
        (
            flux_labels(&ns, "helm", "calm"),
            json!({}),
            "at the next upgrade, and no sooner",
        ),
        (flux("off"), json!({}), "once it is resumed"),
        (
            flux("on"),
            json!({"kustomize.toolkit.fluxcd.io/reconcile": "Disabled"}),
            "",
        ),
        (
            flux("on"),
            json!({"kustomize.toolkit.fluxcd.io/ssa": "IfNotPresent"}),
            "",
        ),
        (
            json!({"argocd.argoproj.io/instance": ns.name}),
            json!({}),
            "since self-heal is off",
        ),
        (
            json!({}),
            json!({"argocd.argoproj.io/tracking-id": copied}),
            "",
        ),
        (
            json!({"app.kubernetes.io/instance": ns.name}),
            json!({}),
            "",
        ),
    ];
    for (number, (labels, annotations, when)) in cases.into_iter().enumerate() {
        let name = format!("app{number}");
        let workload = Deployment::new(&name, 0).with("metadata.labels", labels);
        ns.deploy(workload.with("metadata.annotations", annotations));
        let plan = ns
            .run(&format!("restart {name} --dry-run -o json"))
            .said(when);
        assert_eq!(
            plan.warnings().is_empty(),
            when.is_empty(),
            "{}",
            plan.stdout
        );
        plan.never_said("first run");
    }
    ns.run("suspend app0 --yes")
        .succeeded()
        .said("does not correct drift");
    assert_eq!(ns.status("app0")["standing"], json!([]));
}

fn helm_rollback_is_given_once(cluster: &Cluster) {
    let ns = cluster.namespace();
    for name in ["api", "web"] {
        let release = json!({"meta.helm.sh/release-name": "shop"});
        ns.deploy(Deployment::new(name, 1).with("metadata.annotations", release));
        ns.release(name, "2");
        ns.await_available(name);
    }
    let plan = ns.run("undo api web --dry-run").succeeded();
    assert_eq!(plan.stdout.matches("helm rollback").count(), 1);
    plan.said(&format!("helm rollback shop -n {} ", ns.name))
        .said("--kube-context=test")
        .said("also restores ConfigMaps");
}

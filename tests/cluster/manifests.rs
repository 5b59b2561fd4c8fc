//! `wait -f`.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, HELM_3, Namespace, helm};
use crate::ignoring::needs;

tests![
    apply_and_wait_is_the_whole_gate,
    manifests_name_their_own_namespaces,
    a_charts_output_is_taken_with_its_hooks,
    what_cannot_be_waited_for_is_named,
    documents_are_told_apart_as_kubectl_does,
];

fn save(ns: &Namespace, file: &str, documents: &[&Value]) {
    let path = ns.folder().join(file);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, serde_saphyr::to_string_multiple(documents).unwrap()).unwrap();
}

fn settings() -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}})
}

fn apply_and_wait_is_the_whole_gate(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.create_workload(&Deployment::new("other", 1).tag("crash"));
    let (web, db) = (Deployment::new("web", 2), Deployment::stateful_set("db", 1));
    save(&ns, "k8s/app.yaml", &[&settings(), &web.0, &db.0]);
    save(
        &ns,
        "k8s/extra/bad.yml",
        &[&Deployment::new("bad", 1).tag("missing").0],
    );
    std::fs::write(ns.folder().join("k8s/README.md"), "Not a manifest.").unwrap();
    let gates = [
        "kubectl apply -f k8s >&2 && rollout-top wait -f k8s",
        "kubectl apply -f k8s -o name | rollout-top wait -f -",
        "rollout-top wait -f 'k8s/*.yaml',k8s/app.yaml",
        "kubectl apply -f k8s | rollout-top wait -f -",
        "kubectl apply -f k8s -o yaml | rollout-top wait -f -",
        "kubectl get -f k8s -o json | rollout-top wait -f - -f k8s/app.yaml",
        "kubectl apply -f k8s/app.yaml --dry-run=client -o json | rollout-top wait --filename=-",
    ];
    for gate in gates {
        let names = ns
            .shell(&format!("{gate} -o name"))
            .run()
            .succeeded()
            .stdout;
        assert_eq!(
            names, "statefulset.apps/db\ndeployment.apps/web\n",
            "{gate}"
        );
    }
    ns.shell("rollout-top wait -f k8s -l app=web -o name")
        .run()
        .said("/web")
        .never_said("/db");
    ns.shell("kubectl apply -Rf k8s && rollout-top wait -Rf k8s --fail-fast=0s")
        .run()
        .exited(1)
        .said("image-pull");

    ns.shell("echo deployment.apps/web | rollout-top wait -f -")
        .run()
        .said(&format!("{} is assumed", ns.name));

    let relay = ns.plane.relay();
    ns.shell(&format!("rollout-top wait -f k8s -s {}", relay.url()))
        .run()
        .succeeded();
    let lists = relay.requests(|request| request.resource() == "pods");
    assert!(
        !lists.is_empty()
            && lists
                .iter()
                .all(|(_, it)| it.path.contains("labelSelector=app"))
    );
}

fn manifests_name_their_own_namespaces(cluster: &Cluster) {
    let (ns, other, third) = (
        cluster.namespace(),
        cluster.namespace(),
        cluster.namespace(),
    );
    third.create_workload(&Deployment::new("web", 1).tag("crash"));
    let here = Deployment::new("web", 1);
    let there = here.clone().with("metadata.namespace", json!(other.name));
    save(&ns, "both.yaml", &[&here.0, &there.0]);
    save(&ns, "there.yaml", &[&there.0]);
    ns.shell("rollout-top wait -f there.yaml")
        .run()
        .exited(1)
        .said(&other.name);
    let waited = ns.shell("kubectl apply -f both.yaml >&2; rollout-top wait -f both.yaml -o json");
    let waited = waited.run().succeeded();
    let result: Value = serde_json::from_str(waited.stdout.lines().last().unwrap()).unwrap();
    assert_eq!(result["workloads"].as_array().unwrap().len(), 2);
    ns.shell(&format!("rollout-top wait -f there.yaml -n {}", ns.name))
        .run()
        .exited(2)
        .said("and -n says");
}

fn a_charts_output_is_taken_with_its_hooks(cluster: &Cluster) {
    let ns = cluster.namespace();
    let helm = needs("Helm", helm(HELM_3));
    let on_delete = json!({"helm.sh/hook": "pre-delete"});
    let hook = Deployment::job("tidy").with("metadata.annotations", on_delete);
    save(
        &ns,
        "chart/Chart.yaml",
        &[&json!({"apiVersion": "v2", "name": "a", "version": "1.0.0"})],
    );
    save(
        &ns,
        "chart/templates/all.yaml",
        &[&settings(), &Deployment::new("web", 1).0, &hook.0],
    );
    let helm = helm.display();
    let gate = format!(
        "{helm} install a chart >&2; {helm} template a chart | rollout-top wait -f - -o name"
    );
    assert_eq!(
        ns.shell(&gate).run().succeeded().stdout,
        "deployment.apps/web\n"
    );
}

fn what_cannot_be_waited_for_is_named(cluster: &Cluster) {
    let ns = cluster.namespace();
    save(&ns, "settings.yaml", &[&settings()]);
    let cases = [
        (
            "rollout-top wait -f settings.yaml",
            "there is no workload in settings.yaml",
        ),
        (
            "rollout-top wait -f missing.yaml",
            "cannot read missing.yaml: No such file",
        ),
        (
            "true | rollout-top wait -f -",
            "there is no workload in standard input",
        ),
        (
            "echo 'a: [' > cut.yaml; rollout-top wait -f cut.yaml",
            "cannot read cut.yaml",
        ),
        ("rollout-top wait -f /dev/zero", "past the limit of 64 MiB"),
    ];
    for (line, words) in cases {
        let outcome = ns.shell(line).run().exited(2).said(words);
        assert_eq!(outcome.stderr.lines().count(), 1, "{outcome:?}");
    }
}

fn documents_are_told_apart_as_kubectl_does(cluster: &Cluster) {
    let ns = cluster.namespace();
    let yaml = |it: Deployment| serde_saphyr::to_string(&it.0).unwrap();
    let bad = yaml(Deployment::new("bad", 1).tag("missing"));
    let good = yaml(Deployment::new("good", 1));
    let text = format!("{bad}---# Source: good.yaml\n{good}");
    std::fs::write(ns.folder().join("all.yaml"), text).unwrap();
    std::fs::write(ns.folder().join("good.yaml"), good).unwrap();
    let run = |line: &str| ns.shell(line).run();
    run("kubectl apply -f all.yaml; rollout-top wait -f all.yaml --fail-fast=0s")
        .exited(1)
        .said("image-pull");

    let prune = "kubectl apply -f good.yaml --prune --all --prune-allowlist apps/v1/Deployment";
    run(&format!(
        "{prune} --dry-run=server -o yaml | rollout-top wait -f -"
    ))
    .exited(2)
    .said("a --- is missing");
    run(&format!("{prune} | rollout-top wait -f -")).succeeded();
    crate::harness::eventually_eq(1, || ns.list("replicasets").len());
    for form in ["yaml", "name"] {
        run(&format!(
            "kubectl get all -o {form} | rollout-top wait -f -"
        ))
        .succeeded()
        .said("1 workload complete");
    }
    run("kubectl get replicasets -o name | rollout-top wait -f -")
        .exited(1)
        .said("is one revision of a workload");
}

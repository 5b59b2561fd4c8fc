//! What `check` foresees for the new pods: quotas, nodes, missing objects and Services.

use serde_json::{Value, json};

use crate::Cluster;
use crate::check::{apply_and_wait, findings};
use crate::drains::plane_with_scheduler;
use crate::harness::{Deployment, Namespace, core_object, eventually};

tests![
    an_injected_sidecar_counts_against_the_quota,
    a_quota_that_slows_it_allows_for_the_controllers_backoff,
    a_release_can_bring_its_namespace,
    full_nodes_and_a_volume_of_one_node_are_only_likely,
    what_the_release_or_kubernetes_will_make_is_not_missing,
    a_stateful_set_is_foreseen_as_its_controller_rolls_it,
    larger_pods_need_room_once_all_have_rolled,
    a_new_port_and_a_slower_probe_count,
];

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

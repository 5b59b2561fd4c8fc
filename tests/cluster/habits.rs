//! What fingers, aliases and wrappers type for kubectl.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Request};
use crate::ignoring::ignore;

tests![
    a_dry_run_is_of_the_client_or_of_the_server,
    a_kind_alone_yields_to_a_workload_of_that_name,
    the_last_flag_wins_and_groups_add_up,
    names_yaml_and_one_revision,
    in_a_pod_its_namespace_counts,
    unused_and_repeated_parts_of_a_kubeconfig_do_no_harm,
];

fn a_dry_run_is_of_the_client_or_of_the_server(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 3).limits(1, 1));
    let (pods, relay) = (ns.active("web"), ns.plane.relay());
    let run = |line: &str| ns.program_via(&relay, line).run();
    run("scale web --replicas 5 --dry-run=client")
        .succeeded()
        .said("nothing was sent");
    assert_eq!(relay.requests(|request| request.method != "GET").len(), 0);
    for write in [
        "scale web --replicas 5",
        "restart web",
        &format!("remove pod {}", pods[0]),
    ] {
        run(&format!("{write} --yes --dry-run=server"))
            .succeeded()
            .said("the server would take it");
    }
    assert_eq!(relay.requests(Request::stores).len(), 0);
    assert_eq!((ns.replicas("web"), ns.active("web")), (3, pods.clone()));

    let resources = json!(["pods", "replicasets", "deployments", "deployments/scale"]);
    crate::access::grant(&ns, "reader", resources, json!(["get", "list", "watch"]));
    run("scale web --replicas 5 --dry-run=server --as reader")
        .exited(1)
        .said("cannot patch");
    run("scale web --replicas 5 --dry-run=server --read-only")
        .exited(1)
        .said("read-only");
    run(&format!(
        "remove pod {} --dry-run --dry-run=none --yes",
        pods[0]
    ))
    .succeeded();
    assert_eq!(ns.active("web"), pods[1..]);
}

fn a_kind_alone_yields_to_a_workload_of_that_name(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    ns.create_workload(&Deployment::stateful_set("db", 1));
    let names = |line: &str| ns.run(&format!("{line} -o name")).succeeded().stdout;
    assert_eq!(names("status deploy"), "deployment.apps/web\n");
    assert_eq!(names("wait statefulsets"), "statefulset.apps/db\n");
    assert_eq!(names("status deploy,sts,ds").lines().count(), 2);
    ns.run("restart deploy --yes")
        .exited(1)
        .said("there is no workload \"deploy\"");
    ns.create_workload(&Deployment::stateful_set("deploy", 1));
    assert_eq!(names("status deploy"), "statefulset.apps/deploy\n");
}

fn the_last_flag_wins_and_groups_add_up(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let lines = [
        format!(
            "-n other -n other status -n another -n {} -o json -o name",
            ns.name
        ),
        "-n other status --namespace= --selector= -o name".into(),
        "status -Aw --watch=false --all-namespaces=false --finished=true -o name".into(),
        "restart web --yes=true --dry-run=true --yes -oname".into(),
    ];
    for line in lines {
        assert_eq!(
            ns.run(&line).succeeded().stdout,
            "deployment.apps/web\n",
            "{line}"
        );
    }
    ns.run("wait web --watch=false").exited(2);
    ns.run("revert --all=false --yes").exited(2);
    ns.run("restart web -y --yes=false")
        .exited(1)
        .said("pass --yes");

    let relay = ns.plane.relay();
    ns.program_via(
        &relay,
        "--as me --as-group a set --as-group b image web app=x --as-group c",
    )
    .run();
    let (_, request) = relay.requests(|_| true).remove(0);
    let groups = request
        .headers
        .iter()
        .filter(|(name, _)| name == "impersonate-group");
    assert_eq!(
        Vec::from_iter(groups.map(|(_, group)| &**group)),
        ["a", "b", "c"]
    );
}

fn names_yaml_and_one_revision(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    ns.release("web", "2");
    ns.await_state("web", "complete");
    for line in [
        "status",
        "history web",
        "history web --revision 1",
        "pause web --dry-run",
    ] {
        let yaml = ns.run(&format!("{line} -o yaml")).succeeded().stdout;
        let json = ns.run(&format!("{line} -o json")).json();
        assert_eq!(
            serde_saphyr::from_str::<Value>(&yaml).unwrap(),
            json,
            "{line}"
        );
    }
    ns.run("status").succeeded().never_said("app:2");
    ns.run("status -o wide").said("app:2");
    ns.run("history web --revision=1")
        .said("image: app:1")
        .never_said("app:2");
    ns.run("history web --revision 0")
        .said("app:1")
        .said("app:2");
    ns.run("history web --revision 9")
        .exited(1)
        .said("no revision 9");
    ns.run("history web --revision 1 -o name")
        .said("replicaset.apps/web-");
    let pod = format!("pod/{}", ns.active("web")[0]);
    assert_eq!(
        ns.run(&format!("cost {pod} --set 4 --dry-run -o name"))
            .stdout,
        pod + "\n"
    );
    let revisions = ns.shell("rollout-top history web -o name | xargs kubectl get -o name");
    assert_eq!(revisions.run().succeeded().stdout.lines().count(), 2);
}

/// Beside kubectl, with a service account mounted where only they can see it.
fn in_a_pod_its_namespace_counts(cluster: &Cluster) {
    let (ns, other) = (cluster.namespace(), cluster.namespace());
    if ns.shell("unshare -rm mount -t tmpfs none /run").run().code != 0 {
        ignore("this machine gives no mount namespace");
    }
    ns.deploy(Deployment::new("of-the-account", 1));
    other.deploy(Deployment::new("of-the-pod", 1));
    let url = &ns.plane.client.url;
    let without_a_namespace = ns.plane.write_kubeconfig(
        &format!("{}-pod", ns.name),
        url,
        "",
        json!({"token": "admin-token"}),
    );
    let script = format!(
        "mount -t tmpfs none /run; account=/run/secrets/kubernetes.io/serviceaccount; mkdir -p $account
         cp {} $account; printf admin-token > $account/token; printf {} > $account/namespace
         rollout-top status -o name; kubectl get deployments -o name",
        ns.plane.folder.join("ca.crt").display(),
        ns.name
    );
    let cases = [
        ("".into(), "", "of-the-account"),
        ("".into(), &*other.name, "of-the-pod"),
        (without_a_namespace, &other.name, "of-the-pod"),
        (ns.kubeconfig.clone(), &other.name, "of-the-account"),
    ];
    for (kubeconfig, namespace, expected) in cases {
        let pod = ns
            .shell("unshare -rm sh -ec \"$SCRIPT\"")
            .variable("SCRIPT", &script)
            .variable("KUBECONFIG", kubeconfig)
            .variable("POD_NAMESPACE", namespace)
            .variable("KUBERNETES_SERVICE_HOST", "127.0.0.1")
            .variable("KUBERNETES_SERVICE_PORT", url.rsplit(':').next().unwrap());
        assert_eq!(
            pod.run().succeeded().stdout,
            format!("deployment.apps/{expected}\n").repeat(2)
        );
    }
}

fn unused_and_repeated_parts_of_a_kubeconfig_do_no_harm(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let (server, namespace) = (&ns.plane.client.url, &ns.name);
    let kubeconfig = format!(
        "current-context: bare
current-context: test
preferences:
clusters:
- name: test
  cluster: {{server: 'https://127.0.0.1:1', certificate-authority: ca.crt, server: '{server}'}}
- name: blank
  cluster:
contexts:
- name: bare
  context: {{user: test}}
- name: blank
  context: {{cluster: , user: }}
-
- name: test
  context: {{cluster: test, user: test, namespace: {namespace}}}
users:
- name: old
  cluster: stray
  user:
    as-user-extra: {{a: null}}
    auth-provider: {{name: gcp, config: null}}
- name: plugin
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: login
      args: null
      interactiveMode: ''
      env:
      - name: PROFILE
        value:
- name: test
  user: {{token: stale, token: admin-token}}
"
    );
    let file = ns
        .plane
        .write_file(&format!("{namespace}-untidy"), kubeconfig);
    ns.kubectl("get deployments")
        .variable("KUBECONFIG", &file)
        .run()
        .succeeded()
        .said("web");
    let ours = |line| ns.program(line).variable("KUBECONFIG", &file).run();
    ours("status").succeeded().said("web");
    ours("status --context bare")
        .exited(4)
        .said("the context \"bare\" names no cluster");
}

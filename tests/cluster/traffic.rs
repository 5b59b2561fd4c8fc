//! What is asked of the server: in which encoding, how much, and how often.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{
    ControlPlane, Deployment, Fault, Namespace, Options, Relay, Request, container_status,
    eventually, pod_status,
};

tests![
    protobuf_and_json_tell_the_same,
    chosen_workloads_download_only_their_own_pods,
    a_report_opens_no_watch_and_compresses_every_page_from_afar,
    workloads_show_before_their_pods,
    an_open_dialog_probes_for_silence,
    record_pods_in_both_encodings,
];

fn is_pod_list(request: &Request) -> bool {
    request.resource() == "pods" && !request.is_watch()
}

fn pod_lists(relay: &Relay) -> Vec<Request> {
    relay
        .requests(is_pod_list)
        .into_iter()
        .map(|(_, request)| request)
        .collect()
}

fn protobuf_and_json_tell_the_same(cluster: &Cluster) {
    let ns = cluster.namespace();
    for tag in ["crash", "oom", "missing"] {
        ns.create_workload(&Deployment::new(tag, 2).tag(tag));
        ns.await_status(tag, |status| status["pods"]["failing"] == 2);
    }
    ns.deploy(Deployment::new("web", 2).held());
    ns.release("web", "2");
    ns.await_state("web", "draining");
    let relay = ns.plane.relay();
    let workloads = |fault: Fault| {
        relay.inject(move |_| fault.clone());
        ns.program_via(&relay, "status -o json").run().json()["workloads"].take()
    };
    // Until nothing has changed between the first reading and the third.
    let (in_protobuf, in_json) = eventually(|| {
        let [before, in_json, after] =
            [Fault::None, Fault::Rewrite(|line| line), Fault::None].map(workloads);
        let is_steady = before == after;
        is_steady
            .then_some((before, in_json))
            .ok_or(after.to_string())
    });
    assert_eq!(in_protobuf, in_json);
    assert!(
        pod_lists(&relay)[0]
            .header("accept")
            .unwrap()
            .contains("protobuf")
    );
}

fn chosen_workloads_download_only_their_own_pods(cluster: &Cluster) {
    let ns = cluster.namespace();
    let front = |name| Deployment::new(name, 1).with("metadata.labels.tier", json!("front"));
    for deployment in [front("a"), front("b"), Deployment::new("c", 1)] {
        ns.deploy(deployment);
    }
    for arguments in ["status a b", "wait -l tier=front"] {
        let relay = ns.plane.relay();
        ns.program_via(&relay, arguments).run().succeeded();
        let paths = Vec::from_iter(pod_lists(&relay).into_iter().map(|list| list.path));
        assert!(
            matches!(&*paths, [path] if path.contains("labelSelector=app+in+%28a%2Cb%29")),
            "{paths:?}"
        );
    }
    let screen = ns.dashboard("-l tier=front");
    ns.deploy(front("d"));
    screen.expect_row(&["d", "complete", "1/1"]);
}

fn a_report_opens_no_watch_and_compresses_every_page_from_afar(cluster: &Cluster) {
    let ns = cluster.namespace();
    for index in 0..3 {
        let spec = json!({"containers": [{"name": "app", "image": "app:1"}]});
        ns.post(
            "pods",
            json!({"metadata": {"name": format!("bare-{index}")}, "spec": spec}),
        );
    }
    let relay = ns.plane.relay();
    relay.inject(|_| Fault::Pages {
        size: 2,
        delay: std::time::Duration::from_millis(100),
    });
    ns.program_via(&relay, "status").run().succeeded();
    assert_eq!(relay.requests(Request::is_watch).len(), 0);
    let lists = pod_lists(&relay);
    let encodings = lists.iter().map(|list| list.header("accept-encoding"));
    assert_eq!(Vec::from_iter(encodings), [Some("gzip"); 2]);
}

fn workloads_show_before_their_pods(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    let relay = ns.plane.relay();

    relay.inject(|request| {
        if is_pod_list(request) {
            Fault::Hold
        } else {
            Fault::None
        }
    });
    ns.program_via(&relay, "--request-timeout 1h")
        .in_terminal(100, 20)
        .expect_row(&["web", "loading", "?/2"]);
}

fn an_open_dialog_probes_for_silence(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let relay = ns.plane.relay();
    let screen = ns.program_via(&relay, "").in_terminal(100, 20);
    screen.expect("● live").press("r").expect("enter apply");
    // Only the probe is held up, so no watch can have found this out.

    relay.inject(|request| match request.resource() {
        "version" => Fault::Hold,
        _ => Fault::status(503),
    });
    screen.expect("went silent");
}

/// For the decoders' tests. Every field that we read is set in one of them.
fn record_pods_in_both_encodings(_: &Cluster) {
    let options = Options {
        without_controllers: true,
        ..Options::default()
    };
    let ns = Namespace::named(&ControlPlane::start(options).into(), "shop");
    let probe = |base: u32| {
        json!({"exec": {"command": ["true"]}, "initialDelaySeconds": base,
            "periodSeconds": base + 1,
            "failureThreshold": base + 2})
    };
    let mut app = json!({"name": "app", "image": "app:1", "resources": {"limits": {"cpu": 1,
        "memory": "1Gi"}},
        "readinessProbe": probe(3), "startupProbe": probe(20)});
    app["readinessProbe"]["successThreshold"] = json!(9);
    let (early, late) = ("2026-01-01T10:00:00Z", "2026-01-01T10:00:07Z");
    let exit = |code: i32, reason: &str| {
        json!({"terminated": {"exitCode": code, "reason": reason, "message": "bye \u{1b}[2J 日本",
            "startedAt": early, "finishedAt": late}})
    };
    let running = json!({"running": {"startedAt": late}});
    let waiting = |reason: &str| json!({"waiting": {"reason": reason, "message": "back-off 5m0s"}});
    let with = |state: &Value, last: Value| {
        let mut container = container_status("app", false, 6, state.clone());
        container["lastState"] = last;
        let mut status = pod_status(false, vec![container]);
        status["startTime"] = json!(early);
        status
    };
    let ready = pod_status(
        true,
        vec![container_status("app", true, 2, running.clone())],
    );
    let unscheduled = |reason: &str| {
        json!({"phase": "Pending", "nominatedNodeName": "node-b",
            "conditions": [{"type": "PodScheduled",
            "status": "False", "reason": reason, "message": "0/3 nodes are available",
            "lastTransitionTime": late}]})
    };
    let mut gated = ready.clone();
    gated["conditions"][0]["status"] = json!("False");
    let mut initializing = with(&waiting("PodInitializing"), json!({}));
    initializing["initContainerStatuses"] =
        json!([container_status("mesh", false, 4, exit(2, "Error"))]);
    let mut mesh = json!({"name": "mesh", "image": "mesh:1"});
    let mut gates = json!({"nodeName": null});
    if ns.plane.minor_version >= 29 {
        mesh["restartPolicy"] = json!("Always");
        gates["schedulingGates"] = json!([{"name": "example.com/quota"}]);
    }
    let cases = [
        ("ready", json!({}), ready.clone()),
        ("costly", json!({}), ready.clone()),
        ("leaving", json!({}), ready),
        (
            "crashing",
            json!({}),
            with(&waiting("CrashLoopBackOff"), exit(1, "Error")),
        ),
        (
            "killed",
            json!({}),
            with(&exit(137, "OOMKilled"), exit(137, "OOMKilled")),
        ),
        (
            "once",
            json!({"restartPolicy": "OnFailure"}),
            with(&exit(0, "Completed"), json!({})),
        ),
        ("slow", json!({}), with(&running, json!({}))),
        (
            "pulling",
            json!({}),
            with(&waiting("ImagePullBackOff"), json!({})),
        ),
        (
            "initializing",
            json!({"initContainers": [mesh]}),
            initializing,
        ),
        (
            "unplaced",
            json!({"nodeName": null}),
            unscheduled("Unschedulable"),
        ),
        ("held", gates, unscheduled("SchedulingGated")),
        (
            "gated",
            json!({"readinessGates": [{"conditionType": "example.com/lb"}]}),
            gated,
        ),
        (
            "evicted",
            json!({}),
            json!({"phase": "Failed", "reason": "Evicted", "message": "low on memory"}),
        ),
    ];
    for (index, (name, mut spec, status)) in cases.into_iter().enumerate() {
        spec["containers"] = json!([app]);
        spec.as_object_mut()
            .unwrap()
            .entry("nodeName")
            .or_insert(json!("node-a"));
        let kind = ["ReplicaSet", "StatefulSet", "DaemonSet"][index % 3];
        let owner = json!({"apiVersion": "apps/v1", "kind": kind, "name": "web-abc", "uid": kind,
            "controller": true});
        let metadata = json!({"name": name, "ownerReferences": [owner],
            "finalizers": ["example.com/hold"],
            "labels": {"pod-template-hash": "abc", "controller-revision-hash": "def"}});
        ns.post("pods", json!({"metadata": metadata, "spec": spec}));
        ns.set_status(name, status);
    }
    let cost = json!({"controller.kubernetes.io/pod-deletion-cost": "-5"});
    ns.patch(
        "pods/costly?fieldManager=coster",
        json!({"metadata": {"annotations": cost}}),
    );
    ns.delete("pods/leaving", Value::Null);

    let protobuf = "application/vnd.kubernetes.protobuf";
    let answers = [
        ("json", "", "application/json"),
        ("list.pb", "", protobuf),
        ("watch.pb", "?watch=true&timeoutSeconds=1", protobuf),
    ];
    for (extension, query, accept) in answers {
        let client = &ns.plane.client;
        let request = client
            .agent
            .get(format!("{}{}{query}", client.url, ns.path("pods")));
        let request = request
            .header("Authorization", "Bearer admin-token")
            .header("Accept", accept);
        let body = request.call().unwrap().into_body().read_to_vec().unwrap();
        std::fs::write(
            format!("tests/pods/1.{}.{extension}", ns.plane.minor_version),
            body,
        )
        .unwrap();
    }
}

//! Who is behind each Service, the cause `unserved`, and gaps.

use serde_json::{Value, json};

use crate::Cluster;
use crate::access::grant;
use crate::harness::{Deployment, Fault, Namespace, eventually_eq, name_of, pod_status};

tests![
    a_renamed_port_is_raised_while_old_pods_serve,
    a_late_arrival_is_led_past_a_second_bad_release,
    an_edit_of_the_service_is_named_and_no_undo_is_offered,
    a_selector_that_moves_in_the_same_apply_is_only_a_gap,
    a_service_that_moves_to_a_release_that_is_held_back_is_unserved,
    pods_of_others_count_under_a_target_and_in_its_recording,
    services_that_say_nothing_of_users_raise_no_alarm,
    a_port_that_a_webhook_adds_is_judged_by_the_pods,
    a_port_that_never_had_an_endpoint_fails_no_release,
    a_gap_is_on_the_chart_in_the_result_and_in_the_report,
    without_the_right_to_read_services_the_rest_works,
    a_slow_list_of_services_hides_no_outage,
];

pub fn web(replicas: u32) -> Deployment {
    Deployment::new("web", replicas).listens_on("http")
}

pub fn deploy_exposed(ns: &Namespace, web: Deployment) {
    ns.expose("web", json!({"app": "web"}), json!({}));
    ns.deploy(web);
}

pub fn await_unserved(ns: &Namespace) -> Value {
    ns.await_status("web", |status| {
        status["causes"][0]["id"] == "unserved" && status["causes"][0]["blocking"] == true
    })
}

fn assert_no_alarm(ns: &Namespace, target: &str) {
    let status = ns.run_later(60, &format!("status {target} -o json")).json();
    let mut causes = status["workloads"][0]["causes"].as_array().unwrap().iter();
    assert!(causes.all(|cause| cause["id"] != "unserved"), "{status}");
}

fn a_renamed_port_is_raised_while_old_pods_serve(cluster: &Cluster) {
    let ns = cluster.namespace();
    deploy_exposed(&ns, web(2));
    ns.deploy(Deployment::new("api", 1));
    ns.release("api", "crash");
    let screen = ns.dashboard("");
    ns.roll_to(&web(2).listens_on("web").tag("manual"));
    let status = await_unserved(&ns);
    let sentence = "Service web:80 will have no endpoint once the old pods go: it targets the \
                    port named http, and the new pods call their port \"web\"";
    assert_eq!(status["summary"], sentence);
    assert_eq!(status["state"], "stalled");
    let ports = json!([{"name": "web", "port": 80, "serving": 2, "stopping": 0}]);
    assert_eq!(status["services"], ports);
    screen.expect("Service web:80 is left without endpoints.");
    screen.expect_that("web above api", |text| {
        text.find("web ✗ stalled")
            .zip(text.find("api ! stalled"))
            .is_some_and(|(web, api)| web < api)
    });
    ns.run("wait web")
        .exited(1)
        .said("web is not served")
        .said("A pause keeps the old pods");

    ns.run("pause web -y").succeeded();
    let resume = ns.run("resume web --dry-run -o json");
    assert!(resume.warnings().contains(&"outage".into()));

    ns.apply_remedy("web");
    ns.run("wait web --strict").succeeded();
    screen.expect_gone("Unserved");
}

fn a_late_arrival_is_led_past_a_second_bad_release(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.expose("web", json!({"app": "web", "version": "v1"}), json!({}));
    ns.deploy(web(2).label("version", "v1"));
    for tag in ["2", "3"] {
        ns.roll_to(&web(2).label("version", "v2").tag(tag));
        ns.await_available("web");
    }
    ns.await_terminating("web", 0);
    let status = await_unserved(&ns);
    assert_eq!(status["state"], "degraded");
    let sentence = "Service web:80 has no endpoint: it selects version=v1, and the new pods have \
                    version=v2";
    assert_eq!(status["summary"], sentence);
    ns.run("wait web").exited(1).said("--to-revision 1");
    ns.run("wait web --for available --fail-fast=0s")
        .succeeded()
        .said(sentence);
    ns.run("wait web --for available --strict").exited(1);
    ns.run("history web").said("cut off from its Service");
    ns.run("report --since 1h").said("Cause unserved");

    ns.apply_remedy("web");
    eventually_eq(2, || ns.endpoints("web", "main")[0].len());
    ns.run("wait web").succeeded();
    let back = ns.run("undo web --to-revision 3 --dry-run -o json");
    assert!(back.warnings().contains(&"outage".into()));
}

fn an_edit_of_the_service_is_named_and_no_undo_is_offered(cluster: &Cluster) {
    let ns = cluster.namespace();
    deploy_exposed(&ns, web(1));
    ns.release("web", "2");
    ns.await_available("web");
    let screen = ns.dashboard("web");
    screen.expect("Service web:80: 1 serving");
    ns.patch(
        "services/web?fieldManager=editor",
        json!({"spec": {"selector": {"app": "wbe"}}}),
    );
    screen.expect("since its last edit it selects app=wbe, and the pods have app=web");
    assert_eq!(await_unserved(&ns)["causes"][0]["remedy"], Value::Null);
    ns.run("wait web")
        .exited(1)
        .said("Correct the Service's selector");
}

fn a_selector_that_moves_in_the_same_apply_is_only_a_gap(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.expose("web", json!({"app": "web", "version": "v1"}), json!({}));
    ns.deploy(web(1).label("version", "v1"));
    ns.patch(
        "services/web",
        json!({"spec": {"selector": {"version": "v2"}}}),
    );
    ns.roll_to(&web(1).label("version", "v2").tag("manual"));
    let wait = ns.program("wait web --fail-fast=0s").spawn();
    wait.expect("progressing");
    assert_no_alarm(&ns, "web");
    for pod in ns.await_bound("web", 2) {
        ns.set_status(&pod, pod_status(true, Vec::new()));
    }
    wait.finish()
        .succeeded()
        .said("(service-gap): Service web:80 had no endpoint for");
}

fn a_service_that_moves_to_a_release_that_is_held_back_is_unserved(cluster: &Cluster) {
    let partition = json!({"type": "RollingUpdate", "rollingUpdate": {"partition": 2}});
    for (workload, path, hold, port) in [
        (web(2), "deployments/web", json!({"paused": true}), "web:80"),
        (
            Deployment::stateful_set("web", 2).listens_on("http"),
            "statefulsets/web",
            json!({"updateStrategy": partition}),
            "web:80 of sts/web",
        ),
    ] {
        let ns = cluster.namespace();
        ns.expose("web", json!({"app": "web"}), json!({}));
        ns.create_workload(&workload);
        ns.await_state("web", "complete");
        let screen = ns.dashboard("web");
        screen.expect("Service web:80: 2 serving");
        ns.patch(path, json!({"spec": hold}));
        let template = workload.listens_on("web").0["spec"]["template"].take();
        ns.patch(path, json!({"spec": {"template": template}}));
        let ports = json!([{"name": "main", "port": 80, "targetPort": "web"}]);
        ns.patch(
            "services/web?fieldManager=editor",
            json!({"spec": {"ports": ports}}),
        );
        screen.expect(&format!("Service {port} is left without endpoints."));
        await_unserved(&ns);
        ns.run("wait web")
            .exited(1)
            .said("named web, and the pods call their port \"http\"");
    }
}

fn pods_of_others_count_under_a_target_and_in_its_recording(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.expose("front", json!({"tier": "front"}), json!({}));
    ns.deploy(web(1).label("tier", "front"));
    ns.deploy(Deployment::new("unrelated", 1));
    let mut bare =
        web(1).label("tier", "front").label("app", "by-hand").0["spec"]["template"].take();
    bare["metadata"]["name"] = json!("by-hand");
    let bare = ns.post("pods", bare);
    eventually_eq(2, || ns.endpoints("front", "main")[0].len());
    ns.roll_to(&web(1).label("tier", "front").listens_on("web"));
    let file = ns.folder().join("run.jsonl");
    ns.run(&format!("wait web --strict --record {}", file.display()))
        .succeeded();
    assert_no_alarm(&ns, "web");
    ns.run(&format!("status web --from {}", file.display()))
        .said("Service front:80: 0 serving, beside 1 of other workloads")
        .never_said("unserved");
    assert!(!std::fs::read_to_string(file).unwrap().contains("unrelated"));

    ns.delete(&format!("pods/{}", name_of(&bare)), json!({}));
    await_unserved(&ns);
}

fn services_that_say_nothing_of_users_raise_no_alarm(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.expose("peers", json!({"app": "web"}), json!({"clusterIP": "None"}));
    ns.expose("web", Value::Null, json!({}));
    let alias = json!({"type": "ExternalName", "externalName": "example.com"});
    ns.expose("alias", json!({"app": "web"}), alias);
    ns.expose(
        "numeric",
        json!({"app": "web"}),
        json!({"ports": [{"port": 81}]}),
    );
    ns.expose(
        "web-canary",
        json!({"app": "web", "track": "canary"}),
        json!({}),
    );
    ns.deploy(web(1).label("track", "stable"));
    ns.roll_to(&web(1).label("track", "stable").listens_on("web"));
    ns.run("wait web --strict").succeeded();
    assert_no_alarm(&ns, "web");
    let ports = json!([{"name": "numeric", "port": 81, "serving": 1, "stopping": 0},
        {"name": "peers", "port": 80, "serving": 0, "stopping": 0}]);
    assert_eq!(ns.status("web")["services"], ports);

    // An operator moves this label, and for a while no pod has it.
    ns.expose(
        "leader",
        json!({"app": "web", "role": "leader"}),
        json!({"ports": [{"port": 82}]}),
    );
    let pod = format!("pods/{}", ns.active("web")[0]);
    ns.patch(&pod, json!({"metadata": {"labels": {"role": "leader"}}}));
    let screen = ns.dashboard("");
    screen.expect("leader:82: 1 serving");
    ns.patch(&pod, json!({"metadata": {"labels": {"role": "follower"}}}));
    screen
        .expect("Service leader:82 has had no endpoint")
        .expect_row(&["web", "complete"]);
    assert!(!screen.text().contains("it selects"));
}

fn a_port_that_a_webhook_adds_is_judged_by_the_pods(cluster: &Cluster) {
    let ns = cluster.namespace();
    let ports = json!([{"name": "http", "containerPort": 4180}]);
    let patch = json!([{"op": "add", "path": "/spec/containers/0/ports", "value": ports}]);
    let _webhook = ns.mutate("pods", patch);
    let probe = json!({"metadata": {"name": "probe"},
        "spec": {"containers": [{"name": "app", "image": "app:1"}]}});
    let adds_the_port = || {
        let pod = ns.post("pods?dryRun=All", probe.clone());
        pod["spec"]["containers"][0]["ports"].is_array()
    };
    eventually_eq(true, adds_the_port);
    deploy_exposed(&ns, Deployment::new("web", 1));
    ns.release("web", "2");
    ns.run("wait web").succeeded();
    let webhooks = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";
    ns.plane
        .client
        .send("DELETE", &format!("{webhooks}/{}", ns.name), &Value::Null);
    eventually_eq(false, adds_the_port);
    ns.release("web", "manual");
    let cause = await_unserved(&ns)["causes"][0].take();
    assert!(
        cause["message"]
            .as_str()
            .unwrap()
            .ends_with("the new pods have no named port")
    );
}

fn a_port_that_never_had_an_endpoint_fails_no_release(cluster: &Cluster) {
    let ns = cluster.namespace();
    let ports = json!({"ports": [{"name": "main", "port": 80, "targetPort": "http"},
        {"name": "metrics", "port": 9090, "targetPort": "metrics"}]});
    ns.expose("web", json!({"app": "web"}), ports);
    ns.deploy(web(1));
    let mut ports = ns.get("services/web")["spec"]["ports"].take();
    let third = json!({"name": "admin", "port": 81, "targetPort": "http"});
    ports.as_array_mut().unwrap().push(third);
    ns.patch(
        "services/web?fieldManager=editor",
        json!({"spec": {"ports": ports}}),
    );
    ns.release("web", "2");
    ns.run("wait web --strict").succeeded();
    let status = ns.run_later(60, "status web -o json").json()["workloads"][0].take();
    assert_eq!(status["state"], "complete");
    assert_eq!(status["causes"][0]["id"], "unserved");
    assert_eq!(status["causes"][0]["blocking"], false);
}

fn a_gap_is_on_the_chart_in_the_result_and_in_the_report(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.expose("web", json!({"app": "web"}), json!({}));
    ns.create_workload(&web(1).recreate().held().starts_in(1_000));
    ns.run("wait web --strict")
        .succeeded()
        .never_said("service-gap");

    let screen = ns.dashboard("");
    ns.roll_to(&web(1).tag("manual"));
    ns.await_terminating("web", 1);
    let file = ns.folder().join("run.jsonl");
    let wait = format!("wait web --strict -o json --record {}", file.display());
    let wait = ns.program(&wait).spawn();
    wait.expect(r#""serving":0,"stopping":1"#);
    screen
        .expect("Service web:80 has only stopping pods")
        .expect("all stopping");
    ns.end_terminating("web", 1);
    screen
        .expect("Service web:80 has no endpoint")
        .expect("! no endpoint");
    let pod = ns.await_bound("web", 1).remove(0);
    wait.expect(r#""starting":1"#);
    ns.set_status(&pod, pod_status(true, Vec::new()));
    screen.expect("Service web:80 is served again");

    let finished = wait
        .finish()
        .exited(1)
        .said("--strict fails on the warning service-gap");
    let result: Value = serde_json::from_str(finished.stdout.lines().last().unwrap()).unwrap();
    assert_eq!(result["warnings"][0]["id"], "service-gap");
    ns.run(&format!("report --from {}", file.display()))
        .said("Not served throughout. `Service web:80 had no endpoint for")
        .said("and only stopping pods for");
}

fn without_the_right_to_read_services_the_rest_works(cluster: &Cluster) {
    let ns = cluster.namespace();
    deploy_exposed(&ns, web(1));
    ns.roll_to(&web(1).listens_on("web"));
    let core = json!(["pods", "replicasets", "deployments"]);
    grant(&ns, "viewer", core, json!(["get", "list", "watch"]));
    let note = "Not checked: whether Services have endpoints (not permitted).";
    ns.run("wait deploy/web --strict --as viewer")
        .succeeded()
        .said(note);
    assert_eq!(ns.status("deploy/web --as viewer")["services"], Value::Null);
    ns.dashboard("--token viewer-token").expect(note);
}

fn a_slow_list_of_services_hides_no_outage(cluster: &Cluster) {
    let ns = cluster.namespace();
    deploy_exposed(&ns, web(1));
    ns.roll_to(&web(1).listens_on("web"));
    ns.await_available("web");
    ns.await_terminating("web", 0);
    let relay = ns.plane.relay();
    relay.inject(|request| match request.resource() {
        "services" => Fault::status(500),
        _ => Fault::None,
    });
    let wait = ns.program_via(&relay, "wait web").spawn();
    wait.expect("web complete");
    relay.inject(|_| Fault::None);
    wait.finish().exited(1).said("web is not served");
}

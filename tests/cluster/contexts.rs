//! Several contexts at once, the configuration file, and notifications.

use serde_json::{Value, json};
use std::path::PathBuf;
use std::time::Duration;

use crate::Cluster;
use crate::harness::contexts::Context;
use crate::harness::{Deployment, Fault, Namespace, Plugin, Program, Request, eventually_eq};

tests![
    one_release_is_followed_across_contexts,
    a_context_that_is_down_or_logged_out_holds_up_no_other,
    a_context_that_breaks_after_it_has_finished_fails_the_wait,
    a_context_that_has_finished_may_lose_its_link,
    contexts_go_by_their_clusters_and_say_what_they_lack,
    a_write_reaches_only_the_selected_context,
    the_configuration_file_guards_writes,
    clusters_behind_one_address_are_guarded_apart,
    news_comes_once_and_only_out_of_focus,
    troubled_workloads_are_counted_before_the_rest,
];

struct Stages {
    staging: Namespace,
    production: Namespace,
    kubeconfig: PathBuf,
}

impl Stages {
    fn new(cluster: &Cluster, more: impl FnOnce(&Namespace) -> Vec<Context>) -> Self {
        let (staging, production) = (cluster.namespace(), cluster.namespace());
        for ns in [&staging, &production] {
            ns.deploy(Deployment::new("api", 1));
            ns.deploy(Deployment::new("web", 2));
        }
        let mut contexts = vec![
            staging.as_context("staging"),
            production.as_context("prod-eu"),
        ];
        contexts.extend(more(&production));
        let kubeconfig = staging.write_contexts(&contexts);
        Self {
            staging,
            production,
            kubeconfig,
        }
    }

    fn program(&self, arguments: &str) -> Program {
        Program::rollout_top(arguments)
            .variable("KUBECONFIG", &self.kubeconfig)
            .variable("XDG_CONFIG_HOME", self.staging.folder())
    }

    fn configure(&self, text: &str) {
        let folder = self.staging.folder().join("rollout-top");
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("config.toml"), text).unwrap();
    }
}

fn of_each(list: &Value, keys: [&str; 2]) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|it| json!(keys.map(|key| &it[key])))
        .collect()
}

fn one_release_is_followed_across_contexts(cluster: &Cluster) {
    let stages = Stages::new(cluster, |_| Vec::new());
    let run = |arguments: &str| {
        stages
            .program(&format!("{arguments} --contexts staging,,prod-*"))
            .run()
    };
    let status = run("status -o json").succeeded().json();
    assert_eq!(
        of_each(&status["workloads"], ["name", "context"]),
        json!([
            ["api", "staging"],
            ["api", "prod-eu"],
            ["web", "staging"],
            ["web", "prod-eu"]
        ])
    );
    run("wait").succeeded().said("complete in 2 of 2 contexts");
    for repeated in [
        "wait --contexts staging --contexts prod-eu",
        "--contexts staging wait --contexts prod-eu",
    ] {
        stages
            .program(repeated)
            .run()
            .said("complete in 2 of 2 contexts");
    }
    let manifests = stages
        .staging
        .write_release(&[Deployment::new("web", 2).tag("2").0]);
    let checked = run(&format!("check -o json -f {}", manifests.display()))
        .succeeded()
        .json();
    assert_eq!(
        of_each(&checked["workloads"], ["context", "rolls"]),
        json!([["staging", true], ["prod-eu", true]])
    );

    stages.staging.roll_to(&Deployment::new("web", 2).tag("2"));
    stages.production.release("web", "crash");
    let waited = run("wait web --fail-fast=1s -o json").exited(1).stdout;
    let result: Value = serde_json::from_str(waited.lines().last().unwrap()).unwrap();
    assert_eq!(
        (
            waited.matches(r#""event":"result""#).count(),
            &result["result"]
        ),
        (1, &json!("failed"))
    );
    assert_eq!(
        of_each(&result["contexts"], ["name", "result"]),
        json!([["staging", "done"], ["prod-eu", "failed"]])
    );
    let table = run("status").stdout;
    let rows = table
        .lines()
        .skip(1)
        .take(3)
        .map(|row| Vec::from_iter(row.split_whitespace().take(4)).join(" "));
    assert_eq!(
        Vec::from_iter(rows),
        [
            "web staging 2 complete",
            "web prod-eu crash stalled",
            "api staging 1 complete"
        ]
    );

    for refused in [
        "scale web --replicas 1 --yes",
        "wait --pace",
        "wait --record x",
        "status --token x",
        "status --context staging",
    ] {
        run(refused).exited(2);
    }
    stages
        .program("status --contexts staging,pord-*")
        .run()
        .exited(2)
        .said("pord-*");
    stages.program("status --contexts ,").run().exited(2);
    stages
        .program("status --context staging --context prod-eu")
        .in_terminal(120, 30)
        .expect("Context prod-eu, namespace");
}

fn a_context_that_is_down_or_logged_out_holds_up_no_other(cluster: &Cluster) {
    let relay = cluster.namespace().plane.relay();
    relay.inject(|_| Fault::Hold);
    let stages = Stages::new(cluster, |ns| {
        let script = format!(
            "[ -t 0 ] || exit 1\n{}",
            Plugin::print(json!({"token": "admin-token"}))
        );
        vec![
            Context {
                server: relay.url(),
                ..ns.as_context("prod-slow")
            },
            Context {
                server: "ftp://nowhere".into(),
                ..ns.as_context("prod-broken")
            },
            Context {
                user: Plugin::new(&ns.folder(), &script).user,
                ..ns.as_context("prod-login")
            },
        ]
    });
    let waiting = stages
        .program("wait --contexts * --request-timeout 1h")
        .spawn();
    waiting.expect("web complete");
    stages
        .program("wait --contexts staging,prod-broken,prod-login")
        .run()
        .exited(4)
        .said("complete in 1 of 3 contexts")
        .said("is not an http or https URL")
        .said("login needed")
        .said("with that --context alone");
    stages
        .program("status --contexts * --request-timeout 1h")
        .spawn()
        .expect("prod-eu");

    let screen = stages.program("--contexts *").in_terminal(140, 40);
    screen
        .expect_row(&["web", "staging", "complete", "2/2"])
        .expect_row(&["web", "prod-eu", "complete", "2/2"])
        .expect("prod-broken ○ cannot read")
        .expect("Press L to log in to prod-login")
        .press("L")
        .expect_row(&["web", "prod-login", "complete", "2/2"]);
}

fn a_context_that_breaks_after_it_has_finished_fails_the_wait(cluster: &Cluster) {
    let stages = Stages::new(cluster, |_| Vec::new());
    let Stages {
        staging,
        production,
        ..
    } = &stages;
    staging.expose(
        "web",
        json!({"app": "web"}),
        json!({"ports": [{"port": 80}]}),
    );
    production.release("web", "crash");
    let waiting = stages.program("wait web --contexts *").spawn();
    waiting.expect("web complete");
    staging.patch(
        "services/web",
        json!({"spec": {"selector": {"app": "web", "tier": "none"}}}),
    );
    waiting.expect("is not served");
    production.roll_to(&Deployment::new("web", 2).tag("2"));
    waiting.finish().exited(1).said("Not in: staging (failed)");
}

fn a_context_that_has_finished_may_lose_its_link(cluster: &Cluster) {
    let relay = cluster.namespace().plane.relay();
    let stages = Stages::new(cluster, |ns| {
        let server = relay.url();
        vec![Context {
            server,
            ..ns.as_context("prod-us")
        }]
    });
    stages.staging.release("web", "crash");
    let waiting = stages
        .program("wait web --contexts staging,prod-us")
        .spawn();
    waiting.expect("web complete");
    // Watches fail one by one, and that of the Services can be the first.
    relay.inject(|request| match request.resource() {
        "services" => Fault::status(503),
        _ => Fault::None,
    });
    relay.cut();
    waiting.expect("live again");
    relay.inject(|_| Fault::status(503));
    relay.cut();
    eventually_eq(2, || waiting.output().matches("stale").count());
    stages.staging.roll_to(&Deployment::new("web", 2).tag("2"));
    waiting.finish().succeeded();
}

fn contexts_go_by_their_clusters_and_say_what_they_lack(cluster: &Cluster) {
    let arn = "arn:aws:eks:eu-west-1:123456789012:cluster/live-eu";
    let stages = Stages::new(cluster, |ns| vec![ns.as_context(arn)]);
    stages.staging.deploy(Deployment::new("cart", 1));
    stages
        .program("web cart --contexts staging,arn:*")
        .in_terminal(100, 30)
        .expect_row(&["web", " live-eu ", "complete"])
        .expect("live-eu: There is no workload \"cart\"");
}

fn a_write_reaches_only_the_selected_context(cluster: &Cluster) {
    let stages = Stages::new(cluster, |_| Vec::new());
    let before = std::fs::read(&stages.kubeconfig).unwrap();
    let screen = stages.program("").in_terminal(140, 40);
    screen
        .expect("● live")
        .press("@")
        .expect("in view")
        .press("stag ")
        .press("\x15prod \r");
    screen
        .expect("2 contexts")
        .expect("● live")
        .expect_row(&["web", "prod-eu"]);
    screen
        .press("/web\r")
        .expect_gone("api")
        .press("gj")
        .expect_row(&["▌", "web", "prod-eu"]);
    screen.press("+").expect("prod-eu › ").apply();
    screen.expect_row(&["web", "prod-eu", "3/3"]);
    assert_eq!(
        [&stages.staging, &stages.production].map(|ns| ns.replicas("web")),
        [2, 3]
    );

    screen
        .press("g j ")
        .expect("you have marked workloads in staging");
    screen.press("r").expect("staging › ").escape();
    screen
        .press("@stag\r")
        .expect(&format!("staging › {}", stages.staging.name))
        .expect_gone("prod-eu");
    screen.press("q").expect("replicas 2 → 3");
    assert_eq!(std::fs::read(&stages.kubeconfig).unwrap(), before);
}

fn the_configuration_file_guards_writes(cluster: &Cluster) {
    let relay = cluster.namespace().plane.relay();
    let stages = Stages::new(cluster, |ns| {
        vec![
            Context {
                server: relay.url(),
                ..ns.as_context("prod-us")
            },
            ns.as_context("alias"),
        ]
    });
    stages.configure(
        "\u{feff}[[context]]\r\nmatch = \"prod-*\"\r\nread-only = true\r\ncolor = \"red\"\r\n",
    );
    let scale = |flags: &str| {
        stages
            .program(&format!("scale web --replicas 3 --yes {flags}"))
            .run()
    };
    scale("--context prod-us").exited(1).said("--allow-writes");
    scale("--context staging --cluster prod-us")
        .exited(1)
        .said("prod-us is read-only");
    scale("--context prod-us --allow-writes --read-only").exited(1);
    scale("--context alias")
        .exited(1)
        .said("prod-eu is read-only");
    scale(&format!("--context staging -n {}", stages.production.name)).exited(1);
    stages
        .program("pace --all -A --context staging")
        .run()
        .exited(1)
        .said("prod-eu is read-only");
    let there = Deployment::new("web", 2).with("metadata.namespace", json!(stages.production.name));
    let file = stages.staging.write_release(&[there.0]);
    stages
        .program(&format!("wait -f {} --undo-on-failure", file.display()))
        .run()
        .exited(2)
        .said("prod-eu is read-only");
    stages
        .program("")
        .in_terminal(140, 40)
        .expect("● live")
        .press(&format!("N{}\r", stages.production.name))
        .expect("● live read-only");
    stages
        .program("pace --all --context prod-us")
        .run()
        .exited(1)
        .said("--allow-writes");
    stages
        .program("wait --pace --context prod-us")
        .run()
        .succeeded()
        .said("cannot pace");
    stages
        .program("--context prod-us")
        .in_terminal(140, 40)
        .expect("● live read-only")
        .press("+")
        .expect("--allow-writes");
    assert_eq!(relay.requests(|it: &Request| it.method != "GET").len(), 0);
    scale("").succeeded();
    scale("--context prod-us --allow-writes").succeeded();
    stages
        .program("--context prod-us --allow-writes")
        .in_terminal(140, 40)
        .expect("● live")
        .press("@prod-eu\r")
        .expect("● live read-only")
        .press("@prod-us\r")
        .expect("prod-us › ")
        .expect_gone("read-only");

    stages.configure("[[context]]\nmatch = \"prod-*\"\nreadonly = true\n");
    scale("--allow-writes")
        .exited(1)
        .said("line 3")
        .said("readonly");
    stages.program("status").run().succeeded().said("line 3");
}

/// As behind Teleport, where the TLS server name chooses the cluster.
fn clusters_behind_one_address_are_guarded_apart(cluster: &Cluster) {
    let stages = Stages::new(cluster, |ns| vec![ns.as_context("neighbour")]);
    stages.configure("[[context]]\nmatch = \"prod-*\"\nread-only = true\n");
    stages
        .staging
        .kubectl("config set-cluster prod-eu --tls-server-name prod.cluster.test")
        .variable("KUBECONFIG", &stages.kubeconfig)
        .run()
        .succeeded();

    let scale = "scale web --replicas 3 --yes --context neighbour";
    stages
        .program(&format!("{scale} --tls-server-name 127.0.0.1"))
        .run()
        .exited(1)
        .said("prod-eu is read-only");
    stages.program(scale).run().succeeded();
}

fn news_comes_once_and_only_out_of_focus(cluster: &Cluster) {
    let stages = Stages::new(cluster, |_| Vec::new());
    let ns = &stages.staging;
    ns.expose(
        "web",
        json!({"app": "web"}),
        json!({"ports": [{"port": 80}]}),
    );
    let screen = stages.program("").in_terminal(140, 40);
    screen.expect("● live");
    stages.configure("notify = false\ntitle = false\n");
    let silent = stages.program("").in_terminal(140, 40);
    silent.expect("● live").press("\x1b[O");
    ns.roll_to(&Deployment::new("api", 1).tag("2"));
    screen
        .expect_row(&["api", "complete", "2"])
        .press("\x1b[O?")
        .expect("contexts")
        .escape();
    let expect_once = |news: &str| {
        let sequence = format!("\x1b]9;rollout-top: {news} in staging");
        eventually_eq((news, 1), || (news, screen.times_sent(&sequence)))
    };

    ns.release("web", "crash");
    expect_once("web has stalled");
    eventually_eq(true, || {
        screen.times_sent("\x1b]2;1 in trouble - staging/") > 0
    });
    ns.roll_to(&Deployment::new("web", 2).tag("2"));
    expect_once("web has finished");
    ns.patch(
        "services/web",
        json!({"spec": {"selector": {"app": "web", "tier": "none"}}}),
    );
    expect_once("web has lost its Service");
    silent.expect("left without endpoints");
    eventually_eq(3, || screen.times_sent("\x07"));
    assert_eq!(silent.times_sent("\x07") + silent.times_sent("\x1b]"), 0);
}

fn troubled_workloads_are_counted_before_the_rest(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("fine", 2));
    ns.deploy(Deployment::new("web", 3));
    ns.release("web", "crash");
    ns.await_state("web", "stalled");
    // It makes the cluster look large, and gets no pod.
    let wide = Deployment::new("wide", 2_000).with("spec.paused", json!(true));
    ns.create_workload(&wide);
    let relay = ns.plane.relay();
    relay.inject(|request| {
        match request.resource() == "pods" && !request.path.contains("labelSelector") {
            true => Fault::Lag(Duration::from_secs(3_600)),
            false => Fault::None,
        }
    });
    ns.program_via(&relay, "--request-timeout 1h")
        .in_terminal(140, 40)
        .expect_row(&["web", "stalled", "3/3"])
        .expect_row(&["fine", "loading", "?/2"]);
}

//! What we print: commands that work anywhere, and each failure once.

use std::fs::File;

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Fault, Namespace, Program, eventually_eq};

tests![
    printed_commands_do_the_same_in_another_shell,
    commands_inside_warnings_work_in_another_shell,
    a_failed_write_gives_its_reason_once,
    output_that_cannot_be_written_is_reported,
    a_history_past_its_limit_cites_that_limit,
];

/// Aimed by a list of two kubeconfigs, whose context has another namespace.
fn aimed_from_elsewhere(ns: &Namespace, arguments: &str) -> Program {
    let credentials = json!({"token": "admin-token"});
    let file = ns.plane.write_kubeconfig(
        &format!("it's {}", ns.name),
        &ns.plane.client.url,
        "default",
        credentials,
    );
    let list = std::env::join_paths([&file, &ns.kubeconfig]).unwrap();
    Program::rollout_top(&format!("{arguments} -n {}", ns.name)).variable("KUBECONFIG", list)
}

fn outcome(ns: &Namespace) -> Value {
    let mut deployment = ns.get("deployments/web");
    let restarted = deployment["spec"]["template"]["metadata"]["annotations"].take();
    let costs = ns.costs("web");
    let autoscalers = ns.list("horizontalpodautoscalers");
    let bounds = autoscalers.first().map(|autoscaler| &autoscaler["spec"]);
    json!([
        deployment["spec"],
        crate::harness::labels_but_notes(&deployment),
        restarted.is_object(),
        costs,
        bounds
    ])
}

fn printed_commands_do_the_same_in_another_shell(cluster: &Cluster) {
    let (ours, pasted) = (cluster.namespace(), cluster.namespace());
    for ns in [&ours, &pasted] {
        ns.deploy(Deployment::new("web", 3));
        ns.release("web", "2");
    }
    let commands = [
        "undo web",
        "restart web",
        "scale web --replicas 4",
        "remove POD",
        "cost POD --set -5",
        "pause web",
        "resume web",
        "policy web recreate",
        "policy web termination-complete --max-surge 2",
        "bounds web --max 9",
    ];
    for command in commands {
        for ns in [&ours, &pasted] {
            if command.starts_with("bounds") {
                ns.autoscale("web", 1, 5);
            } else {
                ns.await_available("web");
            }
        }
        let on = |ns: &Namespace| command.replace("POD", &ns.active("web")[0]);
        ours.run(&format!("{} --yes", on(&ours))).succeeded();
        let plan = aimed_from_elsewhere(&pasted, &format!("{} --dry-run -o json", on(&pasted)))
            .run()
            .succeeded()
            .json();
        for line in plan["commands"].as_array().unwrap() {
            pasted
                .paste_in_another_shell(line.as_str().unwrap())
                .succeeded();
        }
        assert_eq!(outcome(&ours), outcome(&pasted), "{command}");
    }

    // A file named from one folder is found from another.
    let (folder, file) = (
        ours.kubeconfig.parent().unwrap(),
        ours.kubeconfig.file_name().unwrap(),
    );
    let relative = Program::rollout_top("pause web --dry-run -o json --kubeconfig").argument(file);
    let plan: Value = serde_json::from_slice(
        &relative
            .command()
            .current_dir(folder)
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap();
    ours.paste_in_another_shell(plan["commands"][0].as_str().unwrap())
        .succeeded();
    assert_eq!(ours.get("deployments/web")["spec"]["paused"], true);
}

fn commands_inside_warnings_work_in_another_shell(cluster: &Cluster) {
    let ns = cluster.namespace();
    let warning = |arguments: &str, id: &str| {
        let told = aimed_from_elsewhere(&ns, &format!("{arguments} -o json"))
            .run()
            .succeeded()
            .json();
        let mut warnings = told["warnings"].as_array().unwrap().iter();
        warnings.find(|warning| warning["id"] == id).unwrap()["message"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    ns.create_workload(&Deployment::stateful_set("db", 2));
    ns.await_state("db", "complete");
    ns.release("statefulsets/db", "crash");
    ns.await_state("db", "stalled");
    let advice = warning("undo sts/db --yes", "broken-pod");
    eventually_eq(json!(3), || {
        ns.status("db")["revisions"][0]["revision"].take()
    });
    ns.paste_in_another_shell(advice.split_once("run: ").unwrap().1)
        .succeeded();
    ns.run("wait db").succeeded();

    let manifest = ns.plane.write_file(
        &format!("{}.json", ns.name),
        Deployment::new("web", 2).0.to_string(),
    );
    ns.kubectl("apply -f").argument(manifest).run().succeeded();
    ns.autoscale("web", 1, 5);
    let advice = warning("restart web --dry-run", "apply-resets-replicas");
    let edit = advice.split('`').nth(1).unwrap();
    ns.paste_in_another_shell(&format!("KUBE_EDITOR='sed -i /replicas/d' {edit}"))
        .succeeded();
    let annotations = ns.get("deployments/web")["metadata"]["annotations"].to_string();
    assert!(
        annotations.contains("containers") && !annotations.contains("replicas"),
        "{annotations}"
    );
}

fn a_failed_write_gives_its_reason_once(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let relay = ns.plane.relay();
    relay.inject(|request| {
        if request.is_write() {
            Fault::status(403)
        } else {
            Fault::None
        }
    });
    let told = ns
        .program_via(&relay, "scale web --replicas 2 --yes")
        .run()
        .exited(1);
    assert!(!told.stdout.contains("injected"), "{told:?}");
    assert_eq!(
        told.stderr,
        "error: not done: deployment/web replicas 1 → 2: injected 403\n"
    );
}

fn output_that_cannot_be_written_is_reported(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let cases = [
        ("status", 1),
        ("history web", 1),
        ("wait web", 1),
        ("--help", 1),
        ("--version", 1),
        ("scale web --replicas 2 --dry-run", 1),
        ("scale web --replicas 2 --dry-run -o json", 1),
        // A plan that could not be shown is not sent.
        ("scale web --replicas 2 --yes", 1),
        ("scale web --replicas 2 --yes -o json", 2),
    ];
    for (command, replicas) in cases {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let ended = ns.program(command).command().stdout(full).output().unwrap();
        let complaint = String::from_utf8_lossy(&ended.stderr);
        assert!(
            complaint.starts_with("error: cannot write the output: No space"),
            "{command}: {complaint}"
        );
        assert_eq!(complaint.contains("The change was made"), replicas == 2);
        assert_eq!(
            (ended.status.code(), ns.replicas("web")),
            (Some(1), replicas),
            "{command}"
        );
    }
    ns.run("status --log-file /dev/full")
        .succeeded()
        .said("the log file /dev/full is incomplete");
}

fn a_history_past_its_limit_cites_that_limit(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let relay = ns.plane.relay();
    relay.inject(|request| {
        if request.resource() == "web" {
            Fault::Answer(200, " ".repeat(65 << 20))
        } else {
            Fault::None
        }
    });
    ns.program_via(&relay, "history web --request-timeout 50s")
        .run()
        .exited(4)
        .said("the limit of 64 MiB");
}

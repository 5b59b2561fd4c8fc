//! Jobs, on their real controller.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, eventually_eq};
use crate::ignoring::needs_kubernetes;

tests![
    a_jobs_replacement_waits_after_the_switch,
    finished_jobs_are_folded_away,
    a_job_that_has_deleted_itself_is_judged_by_its_events,
    a_cron_jobs_runs_are_no_part_of_the_release,
];

fn a_jobs_replacement_waits_after_the_switch(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.create_workload(
        &Deployment::job("batch")
            .held()
            .with("spec.parallelism", json!(2))
            .with("spec.completions", json!(5)),
    );
    let first = ns.await_bound("batch", 2);
    if ns.plane.minor_version < 29 {
        ns.run("policy job/batch termination-complete --yes")
            .exited(1)
            .said("1.29 or later");
    }
    needs_kubernetes(&ns, 29);
    ns.delete(&format!("pods/{}", first[0]), Value::Null);
    let status = ns.await_status("batch", |status| {
        status["pods"]["ready"] == 2 && status["pods"]["terminating"] == 1
    });
    assert_eq!(
        json!([status["footprint"], status["budget"], status["policy"]]),
        json!([3, 2, "TerminationStarted"])
    );
    ns.end_terminating("batch", 1);
    ns.await_terminating("batch", 0);

    let screen = ns.dashboard("");
    screen.expect_row(&["job/batch", "0 of 5 succeeded, 1 failed, 2 active"]);
    screen
        .press("P")
        .expect("podReplacementPolicy TerminatingOrFailed → Failed")
        .apply()
        .expect("── done");
    ns.delete(&format!("pods/{}", first[1]), Value::Null);
    // The controller has seen the pod go, has nothing to back off from, and has made no other.
    eventually_eq(json!([1, 1, 1]), || {
        json!(
            ["active", "terminating", "failed"]
                .map(|count| ns.get("jobs/batch")["status"][count].take())
        )
    });
    assert_eq!(
        (ns.active("batch").len(), &ns.status("batch")["footprint"]),
        (1, &json!(2))
    );
    ns.set_status(&first[1], json!({"phase": "Succeeded"}));
    ns.await_bound("batch", 2);
    ns.run("policy job/batch termination-started --yes")
        .succeeded();
    assert_eq!(
        ns.get("jobs/batch")["spec"]["podReplacementPolicy"],
        "TerminatingOrFailed"
    );
    ns.run("policy job/batch termination-complete --hold 4s --yes")
        .exited(1)
        .said("takes no --hold");
    ns.run("policy job/batch recreate --yes").exited(1);
}

fn finished_jobs_are_folded_away(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    for (name, phase, code) in [("good", "Succeeded", 0), ("bad", "Failed", 1)] {
        ns.create_workload(
            &Deployment::job(name)
                .tag("manual")
                .with("spec.backoffLimit", json!(0)),
        );
        let waiting = ns.program(&format!("wait job/{name}")).spawn();
        waiting.expect("progressing");
        ns.set_status(&ns.await_bound(name, 1)[0], json!({"phase": phase}));
        waiting.finish().exited(code);
    }
    ns.run("status").said("2 finished Jobs").never_said("job/");
    ns.run("status --finished")
        .said("BackoffLimitExceeded")
        .said("1 of 1 succeeded");
    ns.run("wait")
        .succeeded()
        .said("Left out: 2 finished Jobs (1 failed");
    ns.run("wait -l app!=good").exited(1).said("job/bad failed");
    ns.run("wait -l app=good").succeeded();
    ns.run("status -l app=bad")
        .said("No unfinished workloads matching app=bad");
    assert_eq!(ns.run("status -o json").json()["foldedJobs"], 2);
    ns.dashboard("")
        .expect("2 finished Jobs (1 failed; press f to show them)")
        .expect("1 workload")
        .press("f")
        .expect_row(&["job/bad", "failed"]);
}

fn a_job_that_has_deleted_itself_is_judged_by_its_events(cluster: &Cluster) {
    let ns = cluster.namespace();
    let lasting = Deployment::job("setup")
        .tag("manual")
        .with("spec.backoffLimit", json!(0));
    let job = lasting
        .clone()
        .with("spec.ttlSecondsAfterFinished", json!(0));
    std::fs::write(ns.folder().join("job.json"), job.0.to_string()).unwrap();
    std::fs::write(ns.folder().join("lasting.json"), lasting.0.to_string()).unwrap();
    let wait = |file: &str| ns.shell(&format!("rollout-top wait -f {file}")).run();
    wait("job.json")
        .exited(1)
        .said("no Event says that it ended");
    // Each run has the name of the one before.
    for (phase, code, words) in [
        ("Failed", 1, "job/setup failed: BackoffLimitExceeded"),
        (
            "Succeeded",
            0,
            "job/setup is gone. Its Events say that it completed",
        ),
    ] {
        ns.create_workload(&job);
        ns.set_status(&ns.await_bound("setup", 1)[0], json!({"phase": phase}));
        eventually_eq(0, || ns.list("jobs").len() + ns.pods("setup").len());
        wait("job.json").exited(code).said(words);
        ns.run("wait job/setup").exited(code).said(words);
    }
    wait("lasting.json").exited(1).said("there is no Job");
}

fn a_cron_jobs_runs_are_no_part_of_the_release(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1).with("metadata.labels.release", json!("x")));
    let create = "create cronjob backup --image app:manual --schedule @yearly -o json";
    let cron_job = ns.kubectl(create).run().succeeded().json();
    let owner = json!([{"apiVersion": "batch/v1", "kind": "CronJob", "name": "backup",
        "uid": cron_job["metadata"]["uid"], "controller": true}]);
    for name in ["last-night", "running"] {
        let run = Deployment::job(name)
            .tag("manual")
            .with("spec.backoffLimit", json!(0))
            .with("metadata.labels.release", json!("x"))
            .with("metadata.ownerReferences", owner.clone());
        ns.create_workload(&run);
    }
    ns.set_status(
        &ns.await_bound("last-night", 1)[0],
        json!({"phase": "Failed"}),
    );
    ns.run("wait job/last-night").exited(1);
    ns.run("wait -l release=x")
        .succeeded()
        .said("Left out: 2 Jobs that a CronJob ran");
    ns.run("wait job -l release=x").exited(1);
    ns.shell("kubectl get all -o yaml | rollout-top wait -f -")
        .run()
        .succeeded()
        .said("1 workload complete");
}

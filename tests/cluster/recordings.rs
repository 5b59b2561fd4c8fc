//! `--record`, and what is made of a recording.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{
    BROKEN, Deployment, Fault, HEALTHY, Namespace, Program, eventually, eventually_eq, send_signal,
};

tests![
    a_recording_says_what_status_said_under_faults,
    no_secret_is_recorded_and_our_writes_are,
    a_report_measures_the_rollout,
    a_full_disk_stops_only_the_recording,
    a_replay_plays_jumps_and_shows_its_gaps,
    a_change_of_namespace_is_recorded,
    a_report_claims_no_more_than_was_seen,
    record_stories,
];

fn file_of(ns: &Namespace) -> PathBuf {
    ns.folder().join("run.jsonl")
}

fn recording(program: Program, ns: &Namespace) -> Program {
    program.argument("--record").argument(file_of(ns))
}

/// With no kubeconfig.
fn from(ns: &Namespace, arguments: &str) -> Program {
    Program::rollout_top(arguments).argument(file_of(ns))
}

fn lines(file: &Path) -> Vec<Value> {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    text.lines()
        .map_while(|line| serde_json::from_str(line).ok())
        .collect()
}

/// Returns a time that the recording covers, and that is after the call.
fn await_a_tick(ns: &Namespace) -> String {
    let before = lines(&file_of(ns)).len();
    eventually(|| {
        let mut added = lines(&file_of(ns)).into_iter().skip(before);
        // Other lines can be older, in a batch that is still being written.
        let tick = added.rfind(|line| line["type"] == "TICK");
        Ok(tick.ok_or("no new tick")?["at"]
            .as_str()
            .unwrap()
            .to_owned())
    })
}

fn a_recording_says_what_status_said_under_faults(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 4).held());
    ns.deploy(Deployment::new("api", 2));
    ns.autoscale("api", 1, 5);
    ns.create_workload(&Deployment::stateful_set("db", 2));
    ns.create_workload(&Deployment::daemon_set("agent"));
    let relay = ns.plane.relay();
    let recorder = recording(ns.program_via(&relay, "status --watch -o json"), &ns).spawn();
    let mut seen = Vec::new();
    // A time at which the recorder and a fresh `status` said the same, before and after.
    let mut look = |is_wanted: &dyn Fn(&Value) -> bool| {
        seen.push(eventually(|| {
            let (printed, said) = (recorder.output(), recorder.last_json());
            if !is_wanted(&said) {
                return Err(said.to_string());
            }
            let at = await_a_tick(&ns);
            let fresh = match said["live"] == true {
                true => ns.program_via(&relay, "status -o json").run().stdout,
                false => said.to_string(),
            };
            await_a_tick(&ns);
            let is_steady = serde_json::from_str::<Value>(&fresh).ok() == Some(said.clone())
                && recorder.output() == printed;
            is_steady.then_some((at, said)).ok_or(fresh)
        }));
    };
    let state = |name: &'static str, state: &'static str| {
        move |said: &Value| {
            let mut workloads = said["workloads"].as_array().into_iter().flatten();
            said["live"] == true && workloads.any(|it| it["name"] == name && it["state"] == state)
        }
    };
    look(&state("db", "complete"));
    ns.release("web", "2");
    look(&state("web", "draining"));

    relay.inject(|_| Fault::status(503));
    relay.cut();
    look(&|said| said["live"] == false);
    ns.end_terminating("web", 4);
    ns.release("api", "missing");
    ns.release("statefulsets/db", "2");
    ns.delete("daemonsets/agent", Value::Null);
    let mut expired = std::collections::HashSet::new();
    relay.inject(move |request| {
        match request.is_watch() && expired.insert(request.resource().to_owned()) {
            true => Fault::expired(),
            false => Fault::None,
        }
    });
    look(&state("api", "stalled"));
    ns.release("api", "1");
    look(&state("api", "complete"));

    drop(recorder);
    for (at, said) in seen {
        let replayed = from(&ns, &format!("status -o json --at {at} --from"))
            .run()
            .succeeded();
        assert_eq!(replayed.json(), said, "at {at}");
    }
    let report = from(&ns, "report -o json --from").run().succeeded().json();
    assert_eq!(report["recording"]["whole"], false);
    assert!(report["recording"]["gaps"][0]["to"].is_string(), "{report}");
}

fn no_secret_is_recorded_and_our_writes_are(cluster: &Cluster) {
    let ns = cluster.namespace();
    let container = "spec.template.spec.containers.0";
    let web = Deployment::new("web", 2)
        .with(
            &format!("{container}.env"),
            json!([{"name": "KEY", "value": "s3cret-1"}]),
        )
        .with(&format!("{container}.args"), json!(["--password=s3cret"]))
        .with(
            &format!("{container}.terminationMessagePolicy"),
            json!("FallbackToLogsOnError"),
        )
        .with(
            "metadata.annotations",
            json!({"example.com/s3cret": "s3cret"}),
        )
        .with(
            "spec.template.metadata.annotations",
            json!({"example.com/key": "s3cret"}),
        );
    std::fs::write(ns.folder().join("web.json"), web.0.to_string()).unwrap();
    ns.shell("kubectl apply -f web.json").run().succeeded();
    ns.await_available("web");
    let program = recording(ns.program("--token admin-token"), &ns);
    let mut screen = program.in_terminal(140, 40);
    screen.expect("● live recording");
    ns.kubectl("set env deployment/web KEY=s3cret-2")
        .run()
        .succeeded();
    screen.expect("1 env").expect_row(&["web", "complete"]);
    screen
        .press("Anote=s3cret")
        .expect("note")
        .apply()
        .expect("✓");
    screen
        .press("s3")
        .expect("2 → 3")
        .apply()
        .expect_row(&["web", "complete", "3/3"]);
    let pod = &ns.active("web")[0];
    ns.crash(pod);
    let mut statuses = ns.get(&format!("pods/{pod}"))["status"]["containerStatuses"].take();
    statuses[0]["lastState"]["terminated"]["message"] = json!("log line with s3cret");
    ns.set_status(pod, json!({"containerStatuses": statuses}));
    screen.expect("degraded");
    await_a_tick(&ns);
    screen.press("q");
    assert_eq!(screen.exit_code(), 0);

    let text = std::fs::read_to_string(file_of(&ns)).unwrap();
    assert!(
        !text.contains("s3cret") && !text.contains("admin-token"),
        "{text}"
    );
    ns.run("status web")
        .said("CrashLoopBackOff")
        .never_said("s3cret");
    from(&ns, "report --from")
        .run()
        .said("`1 env`")
        .said("`deployment/web annotations (accepted)`")
        .said("`deployment/web replicas 2 → 3 (accepted)`")
        .never_said("interrupted");
    let again = recording(ns.program("wait web"), &ns).run();
    again.exited(2).said("overwrites nothing");
    assert_eq!(std::fs::read_to_string(file_of(&ns)).unwrap(), text);
}

fn a_report_measures_the_rollout(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 4).held().limits(1, 0));
    ns.patch("deployments/web", json!({"spec": {"paused": true}}));
    ns.release("web", "2");
    let waiting = recording(ns.program("wait web"), &ns).spawn();
    waiting.expect("paused");
    ns.patch("deployments/web", json!({"spec": {"paused": false}}));
    waiting.expect("finishing");
    let pod = &ns.active("web")[0];
    ns.crash(pod);
    waiting.expect("degraded");
    ns.end_terminating("web", 4);
    ns.await_terminating("web", 0);
    ns.delete(&format!("pods/{pod}"), json!({"gracePeriodSeconds": 0}));
    waiting.finish().succeeded();

    let report = from(&ns, "report -o json --from").run().succeeded().json();
    let web = &report["recording"]["workloads"][0];
    let figures = ["/peakFootprint", "/budget", "/starts/pods", "/graceSeconds"];
    assert_eq!(
        json!(figures.map(|path| web.pointer(path))),
        json!([8, 5, 5, 600]),
        "{web}"
    );
    // `wait` tells of a state once it has held for a second.
    let at_least_a_second = [&web["secondsUnderFloor"], &web["exits"]["medianSeconds"]];
    assert!(
        at_least_a_second.iter().all(|it| it.as_f64() > Some(0.9)),
        "{web}"
    );
    from(&ns, "report --from")
        .run()
        .said("image 1 → 2")
        .said("with 3 ready against a floor of 4")
        .said("At most 8 pods against a limit of 5");
    assert_eq!(
        from(&ns, "status web -o json --from").run().json()["workloads"][0]["autoscaler"],
        Value::Null
    );
}

fn a_full_disk_stops_only_the_recording(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    let limited = |file: &str, command: &str| {
        ns.shell(&format!(
            "ulimit -f 32; exec rollout-top {command} --record {file}"
        ))
    };
    let screen = limited("screen.jsonl", "").in_terminal(140, 30);
    screen.expect("● live");
    ns.scale("web", 12);
    ns.release("web", "2");
    let verdict = limited("run.jsonl", "wait web").run().succeeded();
    assert_eq!(
        verdict
            .stderr
            .matches("the recording run.jsonl has stopped")
            .count(),
        1
    );
    screen
        .expect("has stopped")
        .expect_row(&["web", "complete", "12/12"]);
    let cut = ns.folder().join("screen.jsonl");
    Program::rollout_top("status --from")
        .argument(cut)
        .run()
        .succeeded()
        .said("web");
}

fn a_replay_plays_jumps_and_shows_its_gaps(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 2));
    let recorder = recording(ns.program("status --watch"), &ns).spawn();
    recorder.expect("complete");
    await_a_tick(&ns);
    ns.release("web", "missing");
    recorder.expect("stalled");
    await_a_tick(&ns);
    send_signal(recorder.child.id(), "STOP");
    (0..8).for_each(|_| _ = ns.next_second());
    send_signal(recorder.child.id(), "CONT");
    ns.release("web", "1");
    recorder.expect("web complete");
    send_signal(recorder.child.id(), "INT");
    recorder.finish().exited(130);
    assert_eq!(lines(&file_of(&ns)).last().unwrap()["type"], "END");

    let mut screen = from(&ns, "replay").in_terminal(120, 35);
    screen
        .expect("replay")
        .press(">>>>")
        .expect("‖ end")
        .expect_row(&["web", "complete"]);
    let jump_to = |key: &str, wanted: &str| {
        eventually(|| {
            let text = screen.text();
            assert!(!text.contains("live"), "{text}");
            if text.contains(wanted) {
                return Ok(());
            }
            // Two changes can look alike. The speed shows that the key before it was handled.
            screen.press(key).press("<").expect("10x");
            screen.press(">").expect("30x");
            Err(text)
        })
    };
    jump_to("[", "○ gap");
    screen.expect("nothing was recorded");
    jump_to("[", "0:00 of");
    screen.expect("‖ paused").expect_row(&["web", "complete"]);
    jump_to("]", "web ! stalled");
    screen
        .press("x")
        .expect("image-pull")
        .expect("not in a recording");
    screen
        .press("u")
        .expect("This is a recording")
        .press(" ")
        .expect("‖ end")
        .press("q");
    assert_eq!(screen.exit_code(), 0);
    screen.assert_restored();
}

fn a_change_of_namespace_is_recorded(cluster: &Cluster) {
    let (ns, other) = (cluster.namespace(), cluster.namespace());
    ns.deploy(Deployment::new("web", 1));
    other.deploy(Deployment::new("api", 1));
    let screen = recording(ns.program(""), &ns).in_terminal(120, 30);
    screen.expect("● live");
    await_a_tick(&ns);
    let before = await_a_tick(&ns);
    screen
        .press(&format!("N{}", other.name))
        .expect(&format!("▌{}\n", other.name));
    screen.press("\r").expect_row(&["api", "complete"]);
    let names = |at: &str| {
        from(&ns, &format!("status -o name {at} --from"))
            .run()
            .stdout
    };
    eventually_eq("deployment.apps/api\n".to_owned(), || names(""));
    assert_eq!(names(&format!("--at {before}")), "deployment.apps/web\n");
    assert_eq!(
        names(&format!("-n {}", other.name)),
        "deployment.apps/api\n"
    );
    from(&ns, &format!("status -n {} --from", ns.name))
        .run()
        .exited(2)
        .said(&other.name);
}

fn a_report_claims_no_more_than_was_seen(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("late", 2));
    ns.deploy(Deployment::new("gone", 1));
    ns.deploy(Deployment::new("web", 6).limits(1, 0));
    let recorder = recording(ns.program("status --watch"), &ns).spawn();
    recorder.expect("complete");
    ns.scale("web", 1);
    ns.delete("deployments/gone", Value::Null);
    ns.await_state("web", "complete");
    ns.release("web", "2");
    ns.await_state("web", "complete");
    await_a_tick(&ns);
    send_signal(recorder.child.id(), "STOP");
    ns.release("late", "2");
    ns.await_state("late", "complete");
    (0..4).for_each(|_| _ = ns.next_second());
    send_signal(recorder.child.id(), "CONT");
    let report = eventually(|| {
        await_a_tick(&ns);
        let report = from(&ns, "report -o json --from").run().succeeded().json();
        let late = &report["status"]["workloads"][0];
        let has_caught_up = late["state"] == "complete" && late["revisions"][0]["revision"] == 2;
        has_caught_up
            .then_some(report.clone())
            .ok_or(report.to_string())
    });
    let [gone, late, web] = [0, 1, 2].map(|index| &report["recording"]["workloads"][index]);
    assert!(gone["deleted"].is_string(), "{gone}");
    assert_eq!(json!([late["starts"], late["exits"]]), json!([null, null]));
    assert_eq!(json!([web["peakFootprint"], web["budget"]]), json!([2, 2]));
    assert!(
        report["markdown"].as_str().unwrap().contains("late`. "),
        "{report}"
    );
}

/// Writes tests/recordings afresh, in real time.
fn record_stories(cluster: &Cluster) {
    let stories = HEALTHY.iter().map(|it| (it, "healthy"));
    let stories = stories.chain(BROKEN.iter().map(|it| (it, it.expected)));
    let record = |story: &crate::harness::Story, verdict: &str| {
        let (ns, before) = (cluster.namespace(), Deployment::new("web", 1));
        ns.deploy(before.clone());
        let after = story.told_of(before, 1, &mut fastrand::Rng::with_seed(1));
        ns.patch("deployments/web", json!({"spec": after.0["spec"]}));
        recording(ns.program("wait web --fail-fast"), &ns)
            .command()
            .output()
            .unwrap();
        ns.delete("deployments/web", Value::Null);

        let text = std::fs::read_to_string(file_of(&ns)).unwrap();
        let (header, rest) = text.split_once('\n').unwrap();
        let mut header: Value = serde_json::from_str(header).unwrap();
        header["kubectlFlags"] = json!([]);

        let folder = Path::new("tests/recordings").join(verdict);
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join(story.file_name()), format!("{header}\n{rest}")).unwrap();
    };
    std::thread::scope(|scope| {
        for (story, verdict) in stories {
            scope.spawn(move || record(story, verdict));
        }
    });
}

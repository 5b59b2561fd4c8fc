//! Seeded releases and Service edits, judged by the real controller's EndpointSlices.

use std::ops::Range;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Namespace, Running, eventually, is_ready, is_terminating};

tests![
    counts_and_outages_agree_with_the_slices,
    measure_200_service_stories
];

const BATCH: u64 = 20;
/// Each of a Service's ports, by name and number.
const PORTS: [(&str, u64); 2] = [("main", 80), ("side", 81)];

fn counts_and_outages_agree_with_the_slices(cluster: &Cluster) {
    // In story 167 a release meets a Service that an edit has already broken.
    let seen = run(&cluster.namespace(), 160..160 + BATCH);
    assert!(
        seen.outages > 5 && seen.healthy > 5 && seen.stopping > 0,
        "{seen:?}"
    );
}

fn measure_200_service_stories(cluster: &Cluster) {
    let mut all = Seen::default();
    for first in (0..200).step_by(BATCH as usize) {
        all.add(run(&cluster.namespace(), first..first + BATCH));
    }
    println!("{all:?}");
}

/// Over every change of every story.
#[derive(Debug, Default)]
struct Seen {
    outages: usize,
    healthy: usize,
    ports: usize,
    /// Ports that had a stopping endpoint.
    stopping: usize,
}

impl Seen {
    fn add(&mut self, more: Self) {
        self.outages += more.outages;
        self.healthy += more.healthy;
        self.ports += more.ports;
        self.stopping += more.stopping;
    }
}

struct Story {
    random: Rng,
    name: String,
    /// The first is the one that is released. A second shares its `group` label.
    workloads: Vec<Deployment>,
    service: Value,
}

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

impl Story {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let name = format!("s{seed}");
        let workload = |name: &str, group: &str, track: &str, replicas| {
            let ports = json!([{"name": "http", "containerPort": 8080},
                {"name": "admin", "containerPort": 9090}]);
            let workload = Deployment::new(name, replicas).in_container("ports", ports);
            workload.label("group", group).label("track", track)
        };
        let replicas = if random.u8(..12) == 0 {
            0
        } else {
            random.u32(1..4)
        };
        let mut main = workload(&name, &name, "blue", replicas);
        match random.u8(..6) {
            0 => main = main.of_kind("apps/v1", "StatefulSet"),
            1 => main = main.recreate(),
            2 | 3 => main = main.held(),
            _ => {}
        }
        let mut workloads = vec![main];
        if replicas > 0 && random.u8(..3) == 0 {
            workloads.push(workload(&format!("{name}x"), &name, "green", 1));
        }
        let mut service = json!({"selector": {"group": name},
            "ports": [{"name": "main", "port": 80, "targetPort": "http"}]});
        if random.u8(..3) > 0 {
            service["selector"]["track"] = json!("blue");
        }
        if random.bool() {
            let target = if random.bool() {
                json!("admin")
            } else {
                json!(9090)
            };
            let side = json!({"name": "side", "port": 81, "targetPort": target});
            service["ports"].as_array_mut().unwrap().push(side);
        }
        if random.u8(..10) == 0 {
            service["clusterIP"] = json!("None");
        }
        Self {
            random,
            name,
            workloads,
            service,
        }
    }

    fn create(&self, ns: &Namespace) {
        self.workloads
            .iter()
            .for_each(|it| drop(ns.create_workload(it)));
        ns.post(
            "services",
            json!({"metadata": {"name": self.name}, "spec": self.service}),
        );
    }

    /// A release, a Service edit, or both in either order.
    fn change(&mut self, ns: &Namespace) {
        let random = &mut self.random;
        let port = pick(random, &["http", "http", "web"]);
        let track = pick(random, &["blue", "blue", "blue", "green", "red"]);
        let protocol = if random.u8(..12) == 0 { "UDP" } else { "TCP" };
        let released = self.workloads[0].clone().tag(&random.u32(2..).to_string());
        let released = released.label("track", track).with(
            "spec.template.spec.containers.0.ports.0",
            json!({"name": port, "containerPort": 8080, "protocol": protocol}),
        );
        let mut edited = self.service.clone();
        edited["ports"][0]["targetPort"] = json!(port);
        if edited["selector"]["track"].is_string() {
            edited["selector"]["track"] = json!(track);
        }
        let order: &[bool] =
            [&[true][..], &[false], &[true, false], &[false, true]][random.usize(..4)];
        for is_the_release in order {
            if *is_the_release {
                ns.roll_to(&released);
                self.workloads[0] = released.clone();
            } else {
                let path = format!("services/{}?fieldManager=editor", self.name);
                ns.patch(&path, json!({"spec": edited}));
                self.service = edited.clone();
            }
        }
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.workloads
            .iter()
            .map(|it| crate::harness::name_of(&it.0))
    }

    /// Until every pod that is not terminating is ready, and of the latest template.
    fn await_rest(&self, ns: &Namespace) {
        for (name, workload) in self.names().zip(&self.workloads) {
            let image = &workload.0["spec"]["template"]["spec"]["containers"][0]["image"];
            eventually(|| {
                let mut pods = ns.pods(name);
                pods.retain(|pod| !is_terminating(pod));
                let is_done =
                    |pod: &Value| is_ready(pod) && pod["spec"]["containers"][0]["image"] == *image;
                let is_at_rest =
                    workload.0["spec"]["replicas"] == pods.len() && pods.iter().all(is_done);
                is_at_rest.then_some(()).ok_or(format!("{name} is rolling"))
            });
        }
    }

    /// `statuses` has one for each workload.
    fn compare(&self, ns: &Namespace, statuses: &[Value]) -> Result<Seen, String> {
        let mut seen = Seen::default();
        let mut is_an_outage = false;
        let ports = &PORTS[..self.service["ports"].as_array().unwrap().len()];
        for (port_name, number) in ports {
            let slices = ns.endpoints(&self.name, port_name);
            is_an_outage |= slices[0].is_empty();
            seen.ports += 1;
            seen.stopping += usize::from(!slices[1].is_empty());
            for (name, status) in self.names().zip(statuses) {
                let is_its = |pod: &&String| pod.starts_with(&format!("{name}-"));
                let theirs = slices
                    .each_ref()
                    .map(|pods| pods.iter().filter(is_its).count());
                let listed = status["services"].as_array().ok_or("no Services yet")?;
                let entry = listed
                    .iter()
                    .find(|it| it["name"] == *self.name && it["port"] == *number);
                let count = |key| entry.map_or(0, |it| it[key].as_u64().unwrap() as usize);
                if ["serving", "stopping"].map(count) != theirs {
                    return Err(format!(
                        "{name} port {number}: slices {slices:?}, ours {status}"
                    ));
                }
            }
        }
        is_an_outage &=
            self.service["clusterIP"] != "None" && self.workloads[0].0["spec"]["replicas"] != 0;
        let is_raised = statuses.iter().any(|status| {
            let cause = &status["causes"][0];
            cause["id"] == "unserved"
                && (cause["blocking"] == true || cause["blocksAt"].is_string())
        });
        if is_raised != is_an_outage {
            let (name, service) = (&self.name, &self.service);
            return Err(format!(
                "{name}: outage {is_an_outage}, {service}, ours {}",
                json!(statuses)
            ));
        }
        (seen.outages, seen.healthy) = (is_an_outage.into(), (!is_an_outage).into());
        Ok(seen)
    }

    /// For someone who watched the namespace, and for someone who asks about one workload now.
    fn check(&self, ns: &Namespace, watcher: &Running) -> Seen {
        eventually(|| {
            let all = watcher.last_json()["workloads"].take();
            let all = all.as_array().ok_or("nothing yet")?;
            let named = |name| {
                all.iter()
                    .find(|it| it["name"] == name)
                    .cloned()
                    .unwrap_or_default()
            };
            self.compare(ns, &Vec::from_iter(self.names().map(named)))?;
            let late = Vec::from_iter(self.names().map(|name| ns.status(name)));
            self.compare(ns, &late)
                .map_err(|why| format!("arriving late: {why}"))
        })
    }
}

fn run(ns: &Namespace, seeds: Range<u64>) -> Seen {
    let mut stories = Vec::from_iter(seeds.map(Story::new));
    stories.iter().for_each(|story| story.create(ns));
    stories.iter().for_each(|story| story.await_rest(ns));
    let watcher = ns.program("status --watch -o json").spawn();
    watcher.expect("\"serving\"");
    let mut all = Seen::default();
    // The second change meets whatever the first has broken.
    for _ in 0..2 {
        stories.iter_mut().for_each(|story| story.change(ns));
        for story in &stories {
            story.await_rest(ns);
            all.add(story.check(ns, &watcher));
        }
    }
    all
}

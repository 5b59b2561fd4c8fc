//! One seeded story, told at once to a Deployment under the pacer and to a stock twin.

use std::thread::sleep;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};

use super::twin_outcome::{Limits, Outcome, version_of};
use super::{Deployment, Namespace, Running, eventually_eq, is_ready, name_of, pod_status};

const BOTH: [&str; 2] = ["web", "twin"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Act {
    Release,
    BadRelease,
    Undo,
    Scale(u32),
    /// One pod loses its readiness for a second.
    Flap,
    KillPacer,
    StartPacer,
    Switch,
}

#[derive(Debug)]
pub struct TwinStory {
    pub seed: u64,
    pub replicas: u32,
    pub limits: Limits,
    pub start_millis: u32,
    pub stop_millis: u32,
    /// Each after so many milliseconds. The pauses are the story, and no result waits on them.
    pub acts: Vec<(u64, Act)>,
}

#[derive(Debug)]
pub struct Told {
    pub story: TwinStory,
    pub paced: Outcome,
    pub twin: Outcome,
    /// The seconds that the pacer said were left, and the truth. `None` where it gave only a bound.
    pub times_left: Vec<(Option<f64>, f64)>,
}

impl Told {
    pub fn is_worse_than_its_twin(&self) -> bool {
        self.paced.under_the_floor.is_some() && self.twin.under_the_floor.is_none()
    }
}

impl TwinStory {
    /// Nobody disturbs those whose seed is a multiple of five.
    pub fn new(seed: u64, most_replicas: u32) -> Self {
        let mut random = Rng::with_seed(seed);
        let replicas = random.u32(3..=most_replicas);
        let percent = |random: &mut Rng, choices: &[u32]| {
            json!(format!("{}%", random.choice(choices).unwrap()))
        };
        let limits = match random.u8(..5) {
            0 | 1 => Limits(json!("25%"), json!("25%")),
            2 => Limits(
                percent(&mut random, &[25, 30, 50, 100]),
                percent(&mut random, &[0, 0, 20, 50]),
            ),
            3 => Limits(json!(random.u32(2..=5)), json!(random.u32(..=2))),
            _ => match random.u32(..=3) {
                0 => Limits(json!(0), json!(random.u32(1..=2))),
                surge => Limits(json!(surge), json!(0)),
            },
        };
        let mut acts = vec![(0, Act::Switch), (0, Act::StartPacer), (0, Act::Release)];
        if !seed.is_multiple_of(5) {
            disturb(&mut acts, most_replicas, &mut random);
        }
        Self {
            seed,
            replicas,
            limits,
            start_millis: random.u32(700..2_000),
            stop_millis: random.u32(500..3_500),
            acts,
        }
    }

    pub fn is_disturbed(&self) -> bool {
        self.acts.len() > 3
    }

    pub fn tell(self, ns: &Namespace) -> Told {
        for name in BOTH {
            let Limits(surge, unavailable) = self.limits.clone();
            let deployment = Deployment::new(name, self.replicas).limits(surge, unavailable);
            let deployment = deployment
                .with("spec.template.spec.containers.0.resources", json!({}))
                .starts_in(self.start_millis)
                .stops_in(self.stop_millis);
            ns.create_workload(&deployment.grace(600));
        }
        BOTH.iter().for_each(|name| ns.await_available(name));
        let (began, listed) = (Instant::now(), ns.get("pods"));
        let version = listed["metadata"]["resourceVersion"].as_str().unwrap();
        let watch = ns.plane.client.watch(&ns.path("pods"), version);
        let recorder = std::thread::spawn(move || {
            let changes = watch.take_while(|(_, pod)| pod["metadata"]["labels"]["end"].is_null());
            Vec::from_iter(changes.map(|change| (Instant::now(), change)))
        });

        let mut teller = Teller {
            ns,
            tags: vec!["1".into()],
            replicas: self.replicas,
            pacers: Vec::new(),
            done: Default::default(),
        };
        for (wait, act) in &self.acts {
            sleep(Duration::from_millis(*wait));
            teller.act(*act);
        }
        let said = teller.await_the_end();
        let end = json!({"metadata": {"labels": {"end": "true"}}});
        ns.patch(&format!("pods/{}", ns.active("web")[0]), end);

        let changes = recorder.join().unwrap();
        let ended = changes
            .iter()
            .rfind(|(_, (_, pod))| pod["metadata"]["labels"]["app"] == "web");
        let ended = ended.unwrap().0;
        let listed = listed["items"].as_array().unwrap().iter();
        let changes = changes
            .iter()
            .map(|(at, (kind, pod))| (*at, kind == "DELETED", pod));
        let changes = Vec::from_iter(listed.map(|pod| (began, false, pod)).chain(changes));
        let [paced, twin] = [0, 1].map(|index| {
            let acts = &teller.done[index];
            Outcome::of(BOTH[index], &changes, acts, self.replicas, &self.limits)
        });
        let times_left = said
            .into_iter()
            .map(|(at, said)| (said, (ended - at).as_secs_f64()));
        Told {
            story: self,
            paced,
            twin,
            times_left: times_left.collect(),
        }
    }
}

fn disturb(acts: &mut Vec<(u64, Act)>, most_replicas: u32, random: &mut Rng) {
    if random.bool() {
        acts[2].1 = Act::BadRelease;
    }
    match random.u8(..4) {
        // The switch meets a wide step.
        0 => *acts = vec![acts[2], (random.u64(..2_000), Act::Switch), acts[1]],
        1 => acts.insert(1, (0, Act::StartPacer)),
        _ => {}
    }
    // With the first and the last, there are five releases at most.
    let mut releases = 2;
    for _ in 0..random.u8(1..=5) {
        let act = match random.u8(..10) {
            0 | 1 if releases < 5 => Act::BadRelease,
            2 | 3 if releases < 5 => Act::Release,
            0..=4 => Act::Undo,
            5 => Act::Scale(1),
            6 | 7 => Act::Scale(random.u32(2..=most_replicas + 4)),
            8 => Act::Flap,
            _ => Act::KillPacer,
        };
        releases += u32::from(matches!(act, Act::Release | Act::BadRelease));
        acts.push((random.u64(..3_500), act));
    }
    acts.push((random.u64(..3_500), Act::Release));
    if acts.iter().any(|(_, act)| *act == Act::KillPacer) {
        acts.push((random.u64(..3_500), Act::StartPacer));
    }
}

struct Teller<'a> {
    ns: &'a Namespace,
    /// Each that has been released, the present one last.
    tags: Vec<String>,
    replicas: u32,
    pacers: Vec<Running>,
    /// For each of [`BOTH`], with the resource version at which it was done.
    done: [Vec<(u64, Act)>; 2],
}

impl Teller<'_> {
    fn act(&mut self, act: Act) {
        let (ns, count) = (self.ns, self.tags.len());
        match act {
            Act::Release => self.tags.push((count + 1).to_string()),
            Act::BadRelease => self.tags.push(format!("{}:crash", count + 1)),
            Act::Undo => self.tags.push(self.tags[count - 2].clone()),
            Act::Scale(replicas) => self.replicas = replicas,
            Act::Flap => flap(ns),
            Act::KillPacer => self.pacers.clear(),
            Act::StartPacer => self
                .pacers
                .push_mut(ns.program("pace web").spawn())
                .expect("pacing it"),
            Act::Switch => drop(ns.run("policy web termination-complete --yes").succeeded()),
        }
        for (name, done) in BOTH.iter().zip(&mut self.done) {
            let path = format!("deployments/{name}");
            let written = match act {
                Act::Release | Act::BadRelease | Act::Undo => {
                    let image = format!("app:{}", self.tags.last().unwrap());
                    let pod = json!({"spec": {"containers": [{"name": "app", "image": image}]}});
                    ns.patch(&path, json!({"spec": {"template": pod}}))
                }
                Act::Scale(replicas) => ns.patch(&path, json!({"spec": {"replicas": replicas}})),
                _ => ns.get("pods?limit=1"),
            };
            done.push((version_of(&written), act));
        }
    }

    /// Returns each time left that the pacer gave from the second step on, and when.
    fn await_the_end(&self) -> Vec<(Instant, Option<f64>)> {
        let image = format!("app:{}", self.tags.last().unwrap());
        let is_final =
            |pod: &Value| is_ready(pod) && pod["spec"]["containers"][0]["image"] == image;
        for name in BOTH {
            eventually_eq(true, || {
                // Hundreds of stories would keep the server busy with lists.
                sleep(Duration::from_millis(500));
                let pods = self.ns.pods(name);
                pods.len() == self.replicas as usize && pods.iter().all(is_final)
            });
        }
        eventually_eq(Value::Null, || {
            self.ns.get("deployments/web")["spec"]["paused"].take()
        });
        let lines = self.pacers[0].timed_lines().into_iter();
        lines
            .filter_map(|(at, line)| Some((at, seconds_left(&line)?)))
            .collect()
    }
}

fn flap(ns: &Namespace) {
    let ready = |name| ns.pods(name).into_iter().find(is_ready);
    let pods = Vec::from_iter(BOTH.into_iter().filter_map(ready));
    for (is_ready, wait) in [(false, 0), (true, 1)] {
        sleep(Duration::from_secs(wait));
        for pod in &pods {
            let path = ns.path(&format!("pods/{}/status", name_of(pod)));
            let status = json!({"status": pod_status(is_ready, Vec::new())});
            // It may have gone meanwhile.
            ns.plane.client.try_send("PATCH", &path, &status).ok();
        }
    }
}

fn seconds_left(line: &str) -> Option<Option<f64>> {
    let (how, span) = line.strip_suffix(" left")?.rsplit_once(' ')?;
    let span: jiff::SignedDuration = span.parse().unwrap();
    Some(how.ends_with("about").then_some(span.as_secs_f64()))
}

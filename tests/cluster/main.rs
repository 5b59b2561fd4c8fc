//! The built binary against a real control plane. `-- --ignored` runs the long measurements behind
//! the docs' figures.
#![allow(clippy::unwrap_used, clippy::expect_used)]

#[path = "../harness/mod.rs"]
mod harness;

/// Lists a file's tests by name.
macro_rules! tests {
    ($($test:ident),* $(,)?) => { pub const TESTS: &[(&str, fn(&crate::Cluster))] = &[$((stringify!($test), $test)),*]; };
}

mod access;
mod add_ons;
mod causes;
mod counts;
mod credentials;
mod dashboard;
mod edits;
mod examples;
mod faults;
mod habits;
mod interruptions;
mod jobs;
mod keys;
mod kinds;
mod kubeconfig;
mod late_arrival;
mod manifests;
mod native_policy;
mod next_apply;
mod oidc;
mod owners;
mod owners_rules;
mod pacer;
mod policy;
mod prediction;
mod printed;
mod quotas;
mod recordings;
mod remedies;
mod removal;
mod reverts;
mod revisions;
mod several;
mod standing;
mod stateful_sets;
mod terminal;
mod traffic;
mod verdicts;
mod wait;
mod writes;

use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use harness::{ControlPlane, Namespace, Options};
use libtest_mimic::{Arguments, Trial};

type Suite = (&'static str, &'static [(&'static str, fn(&Cluster))]);

/// The slowest first.
const SUITES: &[Suite] = &[
    ("owners_rules", owners_rules::TESTS),
    ("verdicts", verdicts::TESTS),
    ("pacer", pacer::TESTS),
    ("late_arrival", late_arrival::TESTS),
    ("several", several::TESTS),
    ("standing", standing::TESTS),
    ("next_apply", next_apply::TESTS),
    ("traffic", traffic::TESTS),
    ("recordings", recordings::TESTS),
    ("oidc", oidc::TESTS),
    ("manifests", manifests::TESTS),
    ("habits", habits::TESTS),
    ("examples", examples::TESTS),
    ("remedies", remedies::TESTS),
    ("quotas", quotas::TESTS),
    ("edits", edits::TESTS),
    ("policy", policy::TESTS),
    ("faults", faults::TESTS),
    ("interruptions", interruptions::TESTS),
    ("printed", printed::TESTS),
    ("keys", keys::TESTS),
    ("reverts", reverts::TESTS),
    ("removal", removal::TESTS),
    ("prediction", prediction::TESTS),
    ("stateful_sets", stateful_sets::TESTS),
    ("jobs", jobs::TESTS),
    ("kinds", kinds::TESTS),
    ("add_ons", add_ons::TESTS),
    ("owners", owners::TESTS),
    ("credentials", credentials::TESTS),
    ("causes", causes::TESTS),
    ("wait", wait::TESTS),
    ("counts", counts::TESTS),
    ("dashboard", dashboard::TESTS),
    ("writes", writes::TESTS),
    ("revisions", revisions::TESTS),
    ("native_policy", native_policy::TESTS),
    ("access", access::TESTS),
    ("kubeconfig", kubeconfig::TESTS),
    ("terminal", terminal::TESTS),
];

/// The control plane that tests share, started when the first one asks.
#[derive(Default)]
pub struct Cluster(OnceLock<Arc<ControlPlane>>);

impl Cluster {
    pub fn namespace(&self) -> Namespace {
        Namespace::create(
            self.0
                .get_or_init(|| Arc::new(ControlPlane::start(Options::default()))),
        )
    }
}

fn main() -> ExitCode {
    let mut arguments = Arguments::from_args();
    // They spend their time waiting for controllers.
    arguments.test_threads.get_or_insert(6);
    let cluster = Arc::new(Cluster::default());
    let trials = SUITES
        .iter()
        .flat_map(|(suite, tests)| tests.iter().map(move |test| (suite, test)))
        .map(|(suite, (name, test))| {
            let cluster = cluster.clone();
            let trial = Trial::test(format!("{suite}::{name}"), move || {
                test(&cluster);
                Ok(())
            });
            trial.with_ignored_flag(name.starts_with("measure_") || name.starts_with("record_"))
        });
    let trials: Vec<Trial> = trials.collect();
    if let Some(Err(why)) = (!arguments.list).then(harness::find_or_install) {
        eprintln!(
            "\nerror: the {} tests against a real control plane cannot run, because {why}.\n\
             Install micromamba (https://mamba.readthedocs.io), or set that variable.\n",
            trials.len()
        );
        return ExitCode::FAILURE;
    }
    libtest_mimic::run(&arguments, trials).exit_code()
}

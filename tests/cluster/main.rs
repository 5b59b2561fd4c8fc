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
mod check;
mod check_findings;
mod check_merges;
mod check_releases;
mod configuration;
mod contexts;
mod counts;
mod credentials;
mod dashboard;
mod drains;
mod edits;
mod evacuations;
mod examples;
mod faults;
mod gitops;
mod habits;
mod handover;
mod holds;
mod ignoring;
mod impact;
mod interruptions;
mod jobs;
mod keys;
mod kinds;
mod kubeconfig;
mod late_arrival;
mod manifests;
mod native_policy;
mod next_apply;

mod owners;
mod owners_rules;
mod pacer;
mod pacer_ends;
mod policy;
mod prediction;
mod printed;
mod quotas;
mod recordings;
mod remedies;
mod removal;
mod reverts;
mod revisions;
mod secrets;
mod service_edits;
mod service_stories;
mod services;
mod several;
mod shutdown;
mod stalls;
mod standing;
mod stateful_sets;
mod stops;
mod text;
mod traffic;
mod unattended_pacer;
mod undo_on_failure;
mod verdicts;
mod wait;
mod writes;

use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use harness::{ControlPlane, HELM_3, HELM_4, Namespace, Options};
use libtest_mimic::{Arguments, Trial};

type Suite = (&'static str, &'static [(&'static str, fn(&Cluster))]);

/// The slowest first.
const SUITES: &[Suite] = &[
    ("examples", examples::TESTS),
    ("check_releases", check_releases::TESTS),
    ("check_merges", check_merges::TESTS),
    ("check_findings", check_findings::TESTS),
    ("check", check::TESTS),
    ("policy", policy::TESTS),
    ("prediction", prediction::TESTS),
    ("owners_rules", owners_rules::TESTS),
    ("verdicts", verdicts::TESTS),
    ("gitops", gitops::TESTS),
    ("undo_on_failure", undo_on_failure::TESTS),
    ("configuration", configuration::TESTS),
    ("handover", handover::TESTS),
    ("service_edits", service_edits::TESTS),
    ("service_stories", service_stories::TESTS),
    ("services", services::TESTS),
    ("stops", stops::TESTS),
    ("shutdown", shutdown::TESTS),
    ("stalls", stalls::TESTS),
    ("pacer", pacer::TESTS),
    ("unattended_pacer", unattended_pacer::TESTS),
    ("pacer_ends", pacer_ends::TESTS),
    ("holds", holds::TESTS),
    ("late_arrival", late_arrival::TESTS),
    ("several", several::TESTS),
    ("standing", standing::TESTS),
    ("next_apply", next_apply::TESTS),
    ("traffic", traffic::TESTS),
    ("recordings", recordings::TESTS),
    ("manifests", manifests::TESTS),
    ("habits", habits::TESTS),
    ("remedies", remedies::TESTS),
    ("quotas", quotas::TESTS),
    ("impact", impact::TESTS),
    ("secrets", secrets::TESTS),
    ("edits", edits::TESTS),
    ("contexts", contexts::TESTS),
    ("drains", drains::TESTS),
    ("evacuations", evacuations::TESTS),
    ("faults", faults::TESTS),
    ("interruptions", interruptions::TESTS),
    ("printed", printed::TESTS),
    ("keys", keys::TESTS),
    ("reverts", reverts::TESTS),
    ("removal", removal::TESTS),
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
    ("text", text::TESTS),
];

/// The control planes that tests share, each started when the first test asks. A test that changes
/// a whole cluster, such as its nodes, starts one of its own.
#[derive(Default)]
pub struct Cluster {
    usual: OnceLock<Arc<ControlPlane>>,
    gitops_crds: OnceLock<()>,
    without_controllers: OnceLock<Arc<ControlPlane>>,
    with_scheduler: OnceLock<Arc<ControlPlane>>,
}

impl Cluster {
    pub fn namespace_with_gitops(&self) -> Namespace {
        let ns = self.namespace();
        self.gitops_crds
            .get_or_init(|| harness::gitops::install(&ns.plane));
        ns
    }

    pub fn namespace(&self) -> Namespace {
        let start = || Arc::new(ControlPlane::start(Options::default()));
        Namespace::create(self.usual.get_or_init(start))
    }

    /// With the real scheduler, and admission that looks for ServiceAccounts.
    pub fn namespace_with_scheduler(&self) -> Namespace {
        let ns = Namespace::create(self.with_scheduler.get_or_init(|| {
            Arc::new(ControlPlane::start(Options {
                with_scheduler: true,
                with_service_accounts: true,
                ..Options::default()
            }))
        }));
        let account = serde_json::json!({"metadata": {"name": "default"}});
        ns.post("serviceaccounts", account);
        ns
    }

    /// Where statuses are written by hand. It has the add-on kinds too.
    pub fn namespace_without_controllers(&self) -> Namespace {
        Namespace::create(self.without_controllers.get_or_init(|| {
            let plane = ControlPlane::start(Options {
                without_controllers: true,
                ..Options::default()
            });
            plane.install_add_ons();
            Arc::new(plane)
        }))
    }
}

/// They spend about half of their time waiting for controllers.
fn thread_count() -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    (2 * cores).min(12)
}

fn main() -> ExitCode {
    let mut arguments = Arguments::from_args();
    arguments.test_threads.get_or_insert_with(thread_count);
    let cluster = Arc::new(Cluster::default());
    let mut trials = Vec::new();
    for (suite, tests) in SUITES {
        for (name, test) in *tests {
            let cluster = cluster.clone();
            let run = move || Ok(ignoring::run(|| test(&cluster)));
            let is_long = name.starts_with("measure_") || name.starts_with("record_");
            let trial = Trial::ignorable_test(format!("{suite}::{name}"), run);
            trials.push(trial.with_ignored_flag(is_long));
        }
    }
    if arguments.list {
        return libtest_mimic::run(&arguments, trials).exit_code();
    }
    if let Err(why) = harness::find_or_install() {
        return ignoring::ignore_all(arguments, trials, &why);
    }
    // Now, so that no installation competes with the tests. With no conda client to do it, the
    // tests that need a tool say so.
    for version in [HELM_3, HELM_4] {
        harness::helm(version).ok();
    }
    harness::jq().ok();
    libtest_mimic::run(&arguments, trials).exit_code()
}

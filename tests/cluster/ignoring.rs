//! Tests that cannot run here are reported as ignored, with the reason. None passes in silence.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Completion, FormatSetting, Trial};

use crate::harness::Namespace;

struct Ignored(String);

fn is_ci() -> bool {
    std::env::var_os("CI").is_some_and(|value| value == "true")
}

pub fn run(test: impl FnOnce()) -> Completion {
    let Err(panic) = catch_unwind(AssertUnwindSafe(test)) else {
        return Completion::Completed;
    };
    match panic.downcast::<Ignored>() {
        Ok(ignored) => Completion::ignored_with(ignored.0),
        Err(panic) => resume_unwind(panic),
    }
}

/// Ends the test.
pub fn ignore(why: &str) -> ! {
    resume_unwind(Box::new(Ignored(why.into())))
}

pub fn needs_kubernetes(ns: &Namespace, minor_version: u32) {
    if ns.plane.minor_version < minor_version {
        ignore(&format!("it needs Kubernetes 1.{minor_version}"));
    }
}

/// A tool that could not be installed fails the test in CI.
pub fn needs<Tool>(name: &str, tool: Result<Tool, String>) -> Tool {
    tool.unwrap_or_else(|why| {
        assert!(!is_ci(), "it needs {name}, and {why}");
        ignore(&format!("it needs {name}, and {why}"))
    })
}

/// For a machine with no control plane. That is a failure in CI, and where ignored tests were
/// asked for.
pub fn ignore_all(mut arguments: Arguments, trials: Vec<Trial>, why: &str) -> ExitCode {
    if is_ci() || arguments.ignored || arguments.include_ignored {
        eprintln!("error: the tests on a real control plane cannot run, because {why}.");
        return ExitCode::FAILURE;
    }
    arguments.format.get_or_insert(FormatSetting::Terse);
    let ignored = trials.into_iter().map(|it| it.with_ignored_flag(true));
    let conclusion = libtest_mimic::run(&arguments, ignored.collect());
    eprintln!("note: the tests on a real control plane were ignored, because {why}.");
    conclusion.exit_code()
}

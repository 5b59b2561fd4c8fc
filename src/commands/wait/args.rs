//! The arguments of `wait`.

use clap::Args;
use std::time::Duration;

use crate::cli::exit::{Exit, Failure};
use crate::cli::flags::ManifestFlags;
use crate::cli::output::Style;
use crate::model::{parse_count, parse_duration};

#[derive(Args)]
pub struct WaitArgs {
    /// The workloads: web, deploy/web, or deployment web. Without one, all of them
    #[arg(value_name = "TARGET")]
    pub targets: Vec<String>,
    #[command(flatten)]
    pub manifests: ManifestFlags,
    /// Give up after this long; 0 waits for ever
    #[arg(long, value_name = "DURATION", default_value = "0", value_parser = parse_duration)]
    pub timeout: Duration,
    /// What to wait for
    #[arg(long = "for", value_name = "GOAL", default_value = "complete")]
    pub goal: Goal,
    /// Fail once a cause has blocked a rollout for this long [default: 10s]
    #[arg(
        long,
        value_name = "DURATION",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "10s",
        value_parser = parse_duration
    )]
    pub fail_fast: Option<Duration>,
    /// Fail too if requests may have been dropped, as when a Service had no endpoint
    #[arg(long)]
    pub strict: bool,
    /// Roll what fails back to the revision that served, and wait for that. It still exits 1
    #[arg(long)]
    pub undo_on_failure: bool,
    /// Fail unless this is the revision that is rolling out; 0 takes any
    #[arg(long, default_value = "0", value_parser = parse_count)]
    pub revision: u32,
    /// Pace what has the emulated TerminationComplete. Any helm upgrade must have ended
    #[arg(long)]
    pub pace: bool,
    /// On failure, print the last lines of a failing container's log. They may hold secrets
    #[arg(long)]
    pub logs: bool,
    /// The output format; json prints one object per line
    #[arg(long, short, default_value = "text")]
    pub output: Style,
}

impl WaitArgs {
    pub fn time_limit(&self) -> Duration {
        if self.timeout.is_zero() {
            Duration::MAX
        } else {
            self.timeout
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Goal {
    /// Every new pod is available, and every old pod is gone
    #[default]
    Complete,
    /// What `kubectl rollout status` calls success
    Available,
}

impl Goal {
    pub fn name(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Available => "available",
        }
    }
}

/// `--fail-fast 30s` reads as a flag with no value, and a target.
pub fn with_fail_fast_hint(mut failure: Failure, arguments: &WaitArgs) -> Failure {
    if arguments.fail_fast.is_some()
        && failure.exit == Exit::Failed
        && let Some(duration) = arguments
            .targets
            .iter()
            .find(|word| parse_duration(word).is_ok())
    {
        failure.message += &format!(". For a duration, write --fail-fast={duration}");
    }
    failure
}

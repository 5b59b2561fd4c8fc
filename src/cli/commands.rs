//! The subcommands and their own flags.

use std::time::Duration;

use clap::{ArgGroup, Args, Subcommand, ValueEnum};

use crate::change::{OnEdit, PolicyRequest};
use crate::cluster::parse_duration;
use crate::model::{Amount, NativePolicy, parse_cost, parse_count};
use crate::report::{Format, Goal};

#[derive(Subcommand)]
pub enum Command {
    /// The dashboard on a built-in simulated cluster
    Demo,
    /// Print each rollout's state
    Status {
        /// The workloads: web, deploy/web, or deployment web. Without one, all of them
        #[arg(value_name = "TARGET")]
        targets: Vec<String>,
        /// Show finished Jobs too
        #[arg(long)]
        finished: bool,
        /// Go on printing as things change
        #[arg(long, short)]
        watch: bool,
        /// The output format
        #[arg(long, short, default_value = "text")]
        output: Format,
    },
    /// Wait until rollouts are complete and their old pods are gone
    Wait(WaitArgs),
    /// List a workload's revisions, or compare two
    History {
        /// The workload: web, deploy/web, or deployment web
        #[arg(value_name = "TARGET", required = true)]
        target: Vec<String>,
        /// Show how the template changed between two revisions
        #[arg(long, num_args = 2, value_names = ["FROM", "TO"])]
        diff: Option<Vec<i64>>,
        /// The output format
        #[arg(long, short, default_value = "text")]
        output: Format,
    },
    #[command(flatten)]
    Write(WriteCommand),
    /// Print a completion script for a shell
    Completion { shell: clap_complete::Shell },
    /// Print the manual page, in roff
    Man,
}

#[derive(Args)]
pub struct WaitArgs {
    /// The workloads: web, deploy/web, or deployment web. Without one, all of them
    #[arg(value_name = "TARGET")]
    pub targets: Vec<String>,
    /// Give up after this long; 0 waits for ever
    #[arg(long, value_name = "DURATION", default_value = "0", value_parser = parse_duration)]
    pub timeout: Duration,
    /// What to wait for
    #[arg(long = "for", value_name = "GOAL", default_value = "complete")]
    pub goal: Goal,
    /// Fail once a cause has blocked a rollout for this long [default: 10s]
    #[arg(long, value_name = "DURATION", num_args = 0..=1, require_equals = true, default_missing_value = "10s", value_parser = parse_duration)]
    pub fail_fast: Option<Duration>,
    /// Fail unless this is the revision that is rolling out; 0 takes any
    #[arg(long, default_value = "0", value_parser = parse_count)]
    pub revision: u32,
    /// The output format; json prints one object per line
    #[arg(long, short, default_value = "text")]
    pub output: Format,
}

#[derive(Subcommand)]
pub enum WriteCommand {
    /// Set the replica count, naming the pods that will go
    Scale {
        #[command(flatten)]
        on: OnWorkload,
        /// The new count
        #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = parse_count)]
        replicas: u32,
        /// Refuse unless this is the count now
        #[arg(long, value_name = "N", value_parser = parse_count)]
        current_replicas: Option<u32>,
        /// Under TerminationComplete, scale up without waiting for terminating pods
        #[arg(long)]
        at_once: bool,
    },
    /// Set or clear the deletion cost of pods
    #[command(group(ArgGroup::new("value").required(true)), group(ArgGroup::new("which").required(true)))]
    Cost {
        /// The pods, by name
        #[arg(value_name = "POD", group = "which")]
        pods: Vec<String>,
        /// Every pod on this node, in place of names
        #[arg(long, group = "which")]
        node: Option<String>,
        /// The cost; lower goes first
        #[arg(long, value_name = "N", group = "value", allow_negative_numbers = true, value_parser = parse_cost)]
        set: Option<i32>,
        /// Remove the cost
        #[arg(long, group = "value")]
        clear: bool,
        #[command(flatten)]
        flags: WriteFlags,
    },
    /// Remove these pods and scale down by as many
    Remove {
        /// The pods, by name
        #[arg(value_name = "POD", required = true)]
        pods: Vec<String>,
        #[command(flatten)]
        flags: WriteFlags,
    },
    /// Set the minimum and maximum of a workload's autoscaler
    #[command(visible_alias = "hpa", group(ArgGroup::new("bound").required(true).multiple(true)))]
    Bounds {
        #[command(flatten)]
        on: OnWorkload,
        /// The new minimum
        #[arg(long, value_name = "N", group = "bound", value_parser = parse_count)]
        min: Option<u32>,
        /// The new maximum
        #[arg(long, value_name = "N", group = "bound", value_parser = parse_count)]
        max: Option<u32>,
    },
    /// Switch when replacement pods start, or the strategy
    Policy(PolicyArgs),
    /// Roll back to the previous or a chosen revision
    Undo {
        #[command(flatten)]
        on: OnWorkload,
        /// The revision to go back to; 0 is the previous
        #[arg(long, value_name = "N", default_value = "0", value_parser = parse_count)]
        to_revision: u32,
        /// Also lift an emulated TerminationComplete, so that the rollback is fast
        #[arg(long)]
        lift_policy: bool,
    },
    /// Pause a rollout
    Pause(OnWorkload),
    /// Resume a paused rollout
    Resume(OnWorkload),
    /// Replace every pod, as a new revision
    Restart(OnWorkload),
}

#[derive(Args)]
pub struct OnWorkload {
    /// The workload: web, deploy/web, or deployment web
    #[arg(value_name = "TARGET", required = true)]
    pub target: Vec<String>,
    #[command(flatten)]
    pub flags: WriteFlags,
}

#[derive(Args, Clone, Copy)]
pub struct WriteFlags {
    /// Show the plan and send nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Do not ask first
    #[arg(long, short)]
    pub yes: bool,
    /// The output format
    #[arg(long, short, default_value = "text")]
    pub output: Format,
}

#[derive(Args)]
pub struct PolicyArgs {
    /// The workload: web, deploy/web, or deployment web
    #[arg(value_name = "TARGET", required = true)]
    pub target: Vec<String>,
    policy: PolicyName,
    /// A number of pods or a percentage
    #[arg(long, value_name = "AMOUNT")]
    max_surge: Option<Amount>,
    /// A number of pods or a percentage
    #[arg(long, value_name = "AMOUNT")]
    max_unavailable: Option<Amount>,
    /// How long the emulated policy holds each step [default: the grace period + 5s]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    hold: Option<Duration>,
    /// Keep what others have edited since the last switch
    #[arg(long, conflicts_with = "overwrite")]
    keep_edits: bool,
    /// Discard what others have edited since the last switch
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    pub flags: WriteFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum PolicyName {
    /// Replacements wait until the old pods are gone
    TerminationComplete,
    /// Replacements start as soon as the old pods begin terminating
    TerminationStarted,
    Recreate,
    RollingUpdate,
}

impl PolicyArgs {
    pub fn request(&self) -> PolicyRequest {
        let (policy, recreate) = match self.policy {
            PolicyName::TerminationComplete => (Some(NativePolicy::TerminationComplete), None),
            PolicyName::TerminationStarted => (Some(NativePolicy::TerminationStarted), None),
            PolicyName::Recreate => (None, Some(true)),
            PolicyName::RollingUpdate => (None, Some(false)),
        };
        PolicyRequest {
            policy,
            recreate,
            max_surge: self.max_surge,
            max_unavailable: self.max_unavailable,
            hold_seconds: self.hold.map(|hold| hold.as_secs() as u32),
            on_edit: match (self.keep_edits, self.overwrite) {
                (true, _) => OnEdit::Keep,
                (_, true) => OnEdit::Overwrite,
                _ => OnEdit::Refuse,
            },
        }
    }
}

impl WriteCommand {
    /// The words that name its workload, of which a command on pods has none, and its flags.
    pub fn common(&self) -> (&[String], WriteFlags) {
        match self {
            Self::Cost { flags, .. } | Self::Remove { flags, .. } => (&[], *flags),
            Self::Policy(policy) => (&policy.target, policy.flags),
            Self::Scale { on, .. } | Self::Bounds { on, .. } | Self::Undo { on, .. } => (&on.target, on.flags),
            Self::Pause(on) | Self::Resume(on) | Self::Restart(on) => (&on.target, on.flags),
        }
    }
}

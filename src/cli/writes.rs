//! The write commands: their flags, and the changes that they ask for.

use super::chosen::{PodsByWorkload, named_pods, only_workload, pods_on};
use super::exit::{Exit, Failure};
use crate::change::{
    Bounds, Change, CostEdit, Intent, NativeSupport, OnEdit, PaceFields, PolicyRequest, Refusal,
    Remove, Restart, Scale, SetBounds, SetCosts, SetJobPolicy, SetPace, SetPaused, Subject, Undo,
};
use crate::cluster::parse_duration;
use crate::model::{
    Ability, Amount, NativePolicy, Pod, RevisionHistory, Workload, parse_cost, parse_count,
};
use crate::report::Format;
use crate::session::Session;
use clap::{ArgGroup, Args, Subcommand, ValueEnum};
use std::rc::Rc;
use std::time::Duration;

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
    fn change(&self, subject: Subject, support: NativeSupport) -> Result<Rc<dyn Change>, Failure> {
        let (
            Subject {
                workload, rollout, ..
            },
            request,
        ) = (subject, self.request());
        workload
            .kind
            .check(Ability::Policy)
            .map_err(Refusal::from)?;
        if workload.job().is_none() {
            let from = PaceFields::of(workload);
            let to = from.switched(request, rollout, workload.desired, &support)?;
            return Ok(Rc::new(SetPace { from, to, support }));
        }
        let Some(to) = request.policy else {
            return Err(
                Exit::Failed.because("a Job has only termination-complete and termination-started")
            );
        };
        if self.max_surge.is_some() || self.max_unavailable.is_some() || self.hold.is_some() {
            return Err(
                Exit::Failed.because("a Job takes no --hold, --max-surge or --max-unavailable")
            );
        }
        Ok(Rc::new(SetJobPolicy {
            from: workload.native_policy,
            to,
        }))
    }

    fn request(&self) -> PolicyRequest {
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

/// What a command must read from the cluster before it can be planned.
pub enum Lookup {
    History,
    NativeSupport,
}

#[derive(Default)]
pub struct LookedUp {
    pub history: RevisionHistory,
    pub support: NativeSupport,
}

impl WriteCommand {
    /// The words that name its workload. A command on pods has none.
    pub fn targets(&self) -> &[String] {
        self.common().0
    }

    pub fn flags(&self) -> WriteFlags {
        self.common().1
    }

    pub fn lookup(&self) -> Option<Lookup> {
        self.common().2
    }

    fn common(&self) -> (&[String], WriteFlags, Option<Lookup>) {
        match self {
            Self::Cost { flags, .. } | Self::Remove { flags, .. } => (&[], *flags, None),
            Self::Policy(policy) => (&policy.target, policy.flags, Some(Lookup::NativeSupport)),
            Self::Undo { on, .. } => (&on.target, on.flags, Some(Lookup::History)),
            Self::Scale { on, .. }
            | Self::Bounds { on, .. }
            | Self::Pause(on)
            | Self::Resume(on)
            | Self::Restart(on) => (&on.target, on.flags, None),
        }
    }

    /// One for each workload that it touches.
    pub fn intents(&self, session: &Session, looked_up: LookedUp) -> Result<Vec<Intent>, Failure> {
        let subject = || only_workload(session);
        let change: Rc<dyn Change> = match self {
            Self::Cost {
                pods, node, set, ..
            } => {
                let chosen = match node {
                    Some(node) => pods_on(node, session)?,
                    None => named_pods(pods, session)?,
                };
                let edit = |pod: &&Pod| CostEdit::new(pod, *set);
                return Ok(for_each(chosen, |_, pods| {
                    SetCosts(pods.iter().map(edit).collect())
                }));
            }
            Self::Remove { pods, .. } => {
                let remove = |workload: &Workload, pods: &[&Pod]| Remove {
                    from: workload.desired,
                    pods: pods.iter().map(|pod| pod.uid).collect(),
                };
                return Ok(for_each(named_pods(pods, session)?, remove));
            }
            Self::Scale {
                replicas: to,
                current_replicas,
                at_once,
                ..
            } => {
                let from = subject()?.workload.desired;
                if let Some(expected) = current_replicas.filter(|expected| *expected != from) {
                    return Err(Exit::Failed.because(format!(
                        "not scaled to {to}: replicas is {from}, not {expected}"
                    )));
                }
                Rc::new(Scale {
                    from,
                    to: *to,
                    at_once: *at_once,
                })
            }
            Self::Bounds { min, max, .. } => {
                let from = Bounds::of(subject()?)?;
                let to = Bounds {
                    min: min.unwrap_or(from.min),
                    max: max.unwrap_or(from.max),
                };
                Rc::new(SetBounds { from, to })
            }
            Self::Policy(arguments) => arguments.change(subject()?, looked_up.support)?,
            Self::Undo {
                to_revision,
                lift_policy,
                ..
            } => {
                let to_revision = (*to_revision > 0).then_some((*to_revision).into());
                Rc::new(Undo::new(
                    subject()?,
                    Rc::new(looked_up.history),
                    to_revision,
                    *lift_policy,
                ))
            }
            Self::Pause(_) => Rc::new(SetPaused(true)),
            Self::Resume(_) => Rc::new(SetPaused(false)),
            Self::Restart(_) => Rc::new(Restart { at: session.now }),
        };
        Ok(vec![Intent {
            workload: subject()?.workload.uid,
            change,
        }])
    }
}

fn for_each<Made: Change + 'static>(
    chosen: PodsByWorkload,
    change: impl Fn(&Workload, &[&Pod]) -> Made,
) -> Vec<Intent> {
    let intents = chosen
        .iter()
        .map(|(workload, pods)| Intent::new(workload.uid, change(workload, pods)));
    intents.collect()
}

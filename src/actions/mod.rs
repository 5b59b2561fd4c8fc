//! Every write, with its plan, its dialog and its arguments. This file lists them.

mod annotate;
mod bounds;
pub mod cost;
mod nudge;
pub mod pause;
pub mod policy;
pub mod remedies;
pub mod remove;
pub mod replace;
mod restart;
pub mod revert;
pub mod scale;
mod set;
pub mod several;
pub mod shared;
pub mod undo;
pub mod workload_warnings;

use clap::{ArgGroup, Subcommand};
use std::rc::Rc;
use std::time::Duration;

use crate::cli::exit::{Exit, Failure};
use crate::cli::flags::{OnWorkload, OnWorkloads, WriteFlags};
use crate::cli::targets::{names_pods, split_edits};
use crate::model::{
    Ability, BlindSpot, Pod, Resource, Workload, check_name, parse_cost, parse_count,
    parse_duration,
};
use crate::plan::change::{Change, Intent};
use crate::plan::refusal::Refusal;
use crate::session::Session;
use annotate::{Annotate, annotation_edits, to_annotate};
use bounds::{Bounds, SetBounds};
use cost::{CostEdit, SetCosts};
use nudge::{Nudge, nudge};
use pause::{SetPaused, pause};
use policy::{PolicyArgs, replacement_policy};
use remove::{Remove, remove};
use replace::off_the_node;
use replace::plan::{AtFloor, Replace};
use restart::{Restart, restart};
use revert::revert_each;
use scale::plan::Scale;
use set::SetCommand;
use set::dialog::Part;
use set::plan::SetContainers;
use shared::args::{
    LookedUp, Lookup, for_each, for_each_workload, is_a_batch, named_pods, only_workload, pods_on,
};
use shared::form::{Opener, Takes};
use undo::plan::{Besides, ToRevision, Undo};
use undo::{parse_revision, to_undo, undo_each, undo_since};

/// The keys that open a dialog.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteKey {
    Scale,
    ScaleUp,
    ScaleDown,
    Cost,
    Remove,
    Replace,
    Image,
    Resources,
    Annotate,
    Nudge,
    Bounds,
    Policy,
    Undo,
    Restart,
    Pause,
}

pub fn of(key: WriteKey) -> Opener {
    let on_workload = |ability, open| Opener {
        ability,
        takes: Takes::Workload,
        open,
    };
    let on_pods = |ability, open| Opener {
        ability,
        takes: Takes::Pods,
        open,
    };
    match key {
        WriteKey::Scale => on_workload(Ability::Scale, |on| scale::dialog::open(on, 0)),
        WriteKey::ScaleUp => on_workload(Ability::Scale, |on| scale::dialog::open(on, 1)),
        WriteKey::ScaleDown => on_workload(Ability::Scale, |on| scale::dialog::open(on, -1)),
        WriteKey::Cost => on_pods(Ability::Cost, cost::open),
        WriteKey::Remove => on_pods(Ability::Remove, remove),
        WriteKey::Replace => on_pods(Ability::Replace, replace::dialog::open),
        WriteKey::Image => on_workload(Ability::History, |on| set::dialog::open(on, Part::Image)),
        WriteKey::Resources => on_workload(Ability::History, |on| {
            set::dialog::open(on, Part::Resources)
        }),
        WriteKey::Nudge => on_workload(Ability::Nudge, nudge),
        WriteKey::Annotate => Opener {
            ability: Ability::Annotate,
            takes: Takes::Either,
            open: annotate::open,
        },
        WriteKey::Bounds => on_workload(Ability::Scale, bounds::open),
        WriteKey::Policy => on_workload(Ability::Policy, replacement_policy),
        WriteKey::Undo => on_workload(Ability::History, undo::dialog::open),
        WriteKey::Restart => on_workload(Ability::Restart, restart),
        WriteKey::Pause => on_workload(Ability::Pause, pause),
    }
}

#[derive(Subcommand)]
pub enum WriteCommand {
    /// Set the replica count, naming the pods that will go
    Scale {
        #[command(flatten)]
        on: OnWorkloads,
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
    #[command(
        group(ArgGroup::new("value").required(true)),
        group(ArgGroup::new("which").required(true))
    )]
    Cost {
        /// The pods, by name
        #[arg(value_name = "POD", group = "which")]
        pods: Vec<String>,
        /// Every pod on this node, in place of names
        #[arg(long, group = "which")]
        node: Option<String>,
        /// The cost; lower goes first
        #[arg(
            long,
            value_name = "N",
            group = "value",
            allow_negative_numbers = true,
            value_parser = parse_cost
        )]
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
        on: OnWorkloads,
        /// Return all that has rolled out within this time to what it ran before
        #[arg(long, value_name = "DURATION", conflicts_with = "to_revision", value_parser = parse_duration)]
        since: Option<Duration>,
        /// The revision to go back to; 0 is the previous, and serving the one with ready pods
        #[arg(long, value_name = "N|serving", default_value = "0", value_parser = parse_revision)]
        to_revision: ToRevision,
        /// If it is paused, resume it too
        #[arg(long)]
        resume: bool,
        /// Also lift an emulated TerminationComplete, so that the rollback is fast
        #[arg(long)]
        lift_policy: bool,
    },
    /// Pause a rollout
    Pause(OnWorkloads),
    /// Resume a paused rollout
    Resume(OnWorkloads),
    /// Replace every pod, as a new revision
    Restart(OnWorkloads),
    /// Put back the scales, bounds and pauses that still stand
    #[command(group(ArgGroup::new("which").required(true)))]
    Revert {
        /// The workloads: web, deploy/web, or deployment web api
        #[arg(value_name = "TARGET", group = "which")]
        targets: Vec<String>,
        /// Every workload on which one stands
        #[arg(long, group = "which")]
        all: bool,
        #[command(flatten)]
        flags: WriteFlags,
    },
    /// Evict pods and await their replacements, keeping the replica count
    #[command(group(ArgGroup::new("which").required(true)))]
    Replace {
        /// The pods, by name
        #[arg(value_name = "POD", group = "which")]
        pods: Vec<String>,
        /// Every pod on this node that can move, in place of names
        #[arg(
            long,
            group = "which",
            value_parser = |name: &str| check_name(name).map(str::to_owned)
        )]
        node: Option<String>,
        /// Cordon the node first
        #[arg(long, conflicts_with = "pods")]
        cordon: bool,
        /// Evict a ready pod although that leaves fewer than the floor
        #[arg(long)]
        under_floor: bool,
        #[command(flatten)]
        flags: WriteFlags,
    },
    /// Wake a controller that is backing off
    Nudge(OnWorkload),
    /// Set a container's image or resources
    #[command(subcommand)]
    Set(SetCommand),
    /// Set or remove annotations on a workload or on pods
    Annotate {
        /// A workload or pod/NAME, and then each KEY=VALUE, or KEY- to remove one
        #[arg(value_names = ["TARGET", "KEY=VALUE"], required = true, num_args = 1..)]
        words: Vec<String>,
        /// Replace a value that is there
        #[arg(long)]
        overwrite: bool,
        #[command(flatten)]
        flags: WriteFlags,
    },
}

impl WriteCommand {
    /// The words that name its workload. A command on pods has none.
    pub fn targets(&self) -> &[String] {
        self.common().0
    }

    pub fn flags(&self) -> WriteFlags {
        self.common().1
    }

    fn common(&self) -> (&[String], WriteFlags) {
        match self {
            Self::Cost { flags, .. } | Self::Remove { flags, .. } | Self::Replace { flags, .. } => {
                (&[], *flags)
            }
            Self::Annotate { words, flags, .. } if names_pods(split_edits(words).0) => {
                (&[], *flags)
            }
            Self::Annotate { words, flags, .. } => (split_edits(words).0, *flags),
            Self::Policy(policy) => (&policy.target, policy.flags),
            Self::Set(set) => set.common(),
            Self::Revert { targets, flags, .. } => (targets, *flags),
            Self::Bounds { on, .. } | Self::Nudge(on) => (&on.target, on.flags),
            Self::Scale { on, .. }
            | Self::Undo { on, .. }
            | Self::Pause(on)
            | Self::Resume(on)
            | Self::Restart(on) => (&on.targets, on.flags),
        }
    }

    /// What can be refused without asking the cluster.
    pub fn check(&self, has_selector: bool) -> Result<(), Failure> {
        match self {
            Self::Set(set) => set.edit().map(drop),
            Self::Annotate { words, .. } => annotation_edits(words).map(drop),
            Self::Undo { since: Some(_), .. } => Ok(()),
            _ if self.takes_several() && self.targets().is_empty() && !has_selector => {
                Err(Exit::Usage.because("name the workloads, or choose them with -l"))
            }
            _ => Ok(()),
        }
    }

    fn takes_several(&self) -> bool {
        matches!(
            self,
            Self::Scale { .. }
                | Self::Undo { .. }
                | Self::Pause(_)
                | Self::Resume(_)
                | Self::Restart(_)
        )
    }

    /// Whether one workload that is refused leaves the others to go ahead.
    pub fn is_a_batch(&self, session: &Session) -> bool {
        match self {
            Self::Undo { since: Some(_), .. } | Self::Revert { .. } => true,
            _ => self.takes_several() && is_a_batch(session),
        }
    }

    /// The kinds that cannot be read and may hold more of what it was asked to change.
    pub fn blind_spots(&self, session: &Session) -> Vec<BlindSpot> {
        let ability = match self {
            Self::Scale { .. } | Self::Revert { .. } => Ability::Scale,
            Self::Undo { .. } => Ability::History,
            Self::Pause(_) | Self::Resume(_) => Ability::Pause,
            Self::Restart(_) => Ability::Restart,
            _ => return Vec::new(),
        };
        let mut spots = BlindSpot::all(&session.model);
        spots.retain(|spot| match *spot {
            _ if session.scope.names_each() => false,
            BlindSpot::Forbidden(Resource::Of(kind))
            | BlindSpot::Unreadable(Resource::Of(kind)) => kind.can(ability),
            _ => true,
        });
        spots
    }

    /// For when it comes to no plan at all.
    pub fn nothing_to_do(&self) -> &'static str {
        match self {
            Self::Undo { .. } => "Nothing has rolled out in that time.",
            _ => "No change stands.",
        }
    }

    pub fn lookup<'a>(&self, session: &'a Session) -> Result<Option<Lookup<'a>>, Failure> {
        let workload = || only_workload(session).map(|subject| subject.workload);
        Ok(match self {
            Self::Undo { since, .. } if self.is_a_batch(session) => {
                let since = since.map(|since| session.now - since);
                Some(Lookup::Histories(to_undo(session, since)?))
            }
            Self::Undo { .. } => Some(Lookup::History(workload()?)),
            Self::Policy(_) if workload()?.kind.is_deployment() => {
                Some(Lookup::NativeSupport(workload()?))
            }
            Self::Set(_) if workload()?.kind.can(Ability::History) => {
                Some(Lookup::Template(workload()?))
            }
            Self::Annotate { words, .. } => {
                let objects = to_annotate(words, session)?
                    .into_iter()
                    .flat_map(|(_, objects)| objects);
                Some(Lookup::Annotations(objects.collect()))
            }
            Self::Replace {
                node, cordon: true, ..
            } => node.clone().map(Lookup::Cordoning),
            Self::Scale { .. }
            | Self::Cost { .. }
            | Self::Remove { .. }
            | Self::Replace { .. }
            | Self::Bounds { .. }
            | Self::Policy(_)
            | Self::Set(_)
            | Self::Pause(_)
            | Self::Resume(_)
            | Self::Restart(_)
            | Self::Revert { .. }
            | Self::Nudge(_) => None,
        })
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
                return for_each_workload(session, |subject| {
                    let (from, to, at_once) = (subject.workload.desired, *to, *at_once);
                    match *current_replicas {
                        Some(expected) if expected != from => Err(Refusal(format!(
                            "not scaled to {to}: replicas is {from}, not {expected}"
                        ))),
                        _ => Ok(Scale { from, to, at_once }),
                    }
                });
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
                since,
                to_revision,
                lift_policy,
                resume,
                ..
            } => {
                let besides = Besides {
                    lifts_policy: *lift_policy,
                    resumes: *resume,
                };
                if let Some(since) = *since {
                    return undo_since(session, &looked_up.histories, session.now - since, besides);
                } else if self.is_a_batch(session) {
                    return undo_each(session, &looked_up.histories, *to_revision, besides);
                }
                Rc::new(Undo::new(
                    subject()?,
                    Rc::new(looked_up.history),
                    *to_revision,
                    besides,
                )?)
            }
            Self::Replace {
                node: Some(node),
                under_floor,
                ..
            } => {
                let at_floor = if *under_floor {
                    AtFloor::GoUnder
                } else {
                    AtFloor::Leave
                };
                return off_the_node(node, looked_up.cordoning, at_floor, session);
            }
            Self::Replace {
                pods, under_floor, ..
            } => {
                let replace = |_: &Workload, pods: &[&Pod]| Replace {
                    pods: pods.iter().map(|pod| pod.uid).collect(),
                    at_floor: if *under_floor {
                        AtFloor::GoUnder
                    } else {
                        AtFloor::Refuse
                    },
                    uncordoned: None,
                };
                return Ok(for_each(named_pods(pods, session)?, replace));
            }
            Self::Annotate {
                words, overwrite, ..
            } => {
                let (edits, mut found) =
                    (annotation_edits(words)?, looked_up.annotated.into_iter());
                let mut intents = Vec::new();
                for (workload, objects) in to_annotate(words, session)? {
                    let annotated = Vec::from_iter(found.by_ref().take(objects.len()));
                    intents.push(Intent::new(
                        workload,
                        Annotate::new(&annotated, &edits, *overwrite)?,
                    ));
                }
                return Ok(intents);
            }
            Self::Set(set) => Rc::new(SetContainers {
                present: Rc::new(looked_up.template),
                edit: set.edit()?,
            }),
            Self::Nudge(_) => Rc::new(Nudge { at: session.now }),
            Self::Pause(_) => return for_each_workload(session, |_| Ok(SetPaused(true))),
            Self::Resume(_) => return for_each_workload(session, |_| Ok(SetPaused(false))),
            Self::Restart(_) => {
                return for_each_workload(session, |_| Ok(Restart { at: session.now }));
            }
            Self::Revert { all, .. } => return revert_each(session, *all),
        };
        Ok(vec![Intent {
            workload: subject()?.workload.uid,
            change,
        }])
    }
}

//! `set`, `I`, `M` and `T`: new images, resources or shutdown. Its arguments are here.

pub mod dialog;
pub mod plan;
mod shutdown;
pub mod shutdown_dialog;

use clap::{ArgGroup, Args, Subcommand};
use std::rc::Rc;
use std::time::Duration;

use super::shared::args::{Chosen, LookedUp, Lookup, WriteArgs};
use crate::cli::exit::Failure;
use crate::cli::flags::WriteFlags;
use crate::cli::targets::{parse_edits, split_edits};
use crate::model::{Ability, Amounts, parse_duration};
use crate::plan::change::Intent;
use plan::{ContainerEdit, EVERY_CONTAINER, SetContainers};
use shutdown::{SetShutdown, USUAL_SLEEP};

/// Set a container's image, resources or shutdown
#[derive(Subcommand)]
pub enum SetCommand {
    /// Set the images of containers
    Image(ImageArgs),
    /// Set the limits and requests of containers
    Resources(ResourcesArgs),
    /// Add a preStop sleep and size the grace period, so that pods leave their Services first
    Shutdown(ShutdownArgs),
}

#[derive(Args)]
pub struct ImageArgs {
    /// The workload, and then each CONTAINER=IMAGE; * is every container
    #[arg(value_names = ["TARGET", "CONTAINER=IMAGE"], required = true, num_args = 1..)]
    words: Vec<String>,
    #[command(flatten)]
    flags: WriteFlags,
}

#[derive(Args)]
struct OnContainers {
    /// The workload: web, deploy/web, or deployment web
    #[arg(value_name = "TARGET", required = true)]
    target: Vec<String>,
    /// The container; * is every one
    #[arg(
        long,
        short,
        alias = "container",
        value_name = "CONTAINER",
        default_value = EVERY_CONTAINER
    )]
    containers: String,
}

#[derive(Args)]
#[command(group(ArgGroup::new("amounts").required(true).multiple(true)))]
pub struct ResourcesArgs {
    #[command(flatten)]
    on: OnContainers,
    /// Such as cpu=500m,memory=1Gi
    #[arg(long, value_name = "AMOUNTS", group = "amounts")]
    limits: Option<Amounts>,
    /// Such as cpu=500m,memory=1Gi
    #[arg(long, value_name = "AMOUNTS", group = "amounts")]
    requests: Option<Amounts>,
    #[command(flatten)]
    flags: WriteFlags,
}

#[derive(Args)]
pub struct ShutdownArgs {
    #[command(flatten)]
    on: OnContainers,
    /// How long a pod goes on serving before SIGTERM [default: 10s, unless only --grace is given]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pre_stop: Option<Duration>,
    /// The grace period, sleep included. By default it grows by the sleep
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    grace: Option<Duration>,
    #[command(flatten)]
    flags: WriteFlags,
}

impl ImageArgs {
    fn edit(&self) -> Result<ContainerEdit, Failure> {
        parse_edits(&self.words, "CONTAINER=IMAGE").map(ContainerEdit::Images)
    }
}

impl WriteArgs for SetCommand {
    fn targets_and_flags(&self) -> (&[String], WriteFlags) {
        match self {
            Self::Image(args) => (split_edits(&args.words).0, args.flags),
            Self::Resources(args) => (&args.on.target, args.flags),
            Self::Shutdown(args) => (&args.on.target, args.flags),
        }
    }

    fn check(&self, _: bool) -> Result<(), Failure> {
        match self {
            Self::Image(args) => args.edit().map(drop),
            Self::Resources(_) | Self::Shutdown(_) => Ok(()),
        }
    }

    fn lookup<'a>(&self, chosen: Chosen<'a>) -> Result<Option<Lookup<'a>>, Failure> {
        let workload = chosen.only_workload()?.workload;
        let lookup = Lookup::Template(workload);
        Ok(workload.kind.can(Ability::History).then_some(lookup))
    }

    fn intents(&self, chosen: Chosen, looked_up: LookedUp) -> Result<Vec<Intent>, Failure> {
        let present = Rc::new(looked_up.template);
        let edit = match self {
            Self::Image(args) => args.edit()?,
            Self::Resources(args) => ContainerEdit::Resources {
                container: (&args.on.containers).into(),
                limits: args.limits.clone().unwrap_or_default(),
                requests: args.requests.clone().unwrap_or_default(),
            },
            Self::Shutdown(args) => {
                return chosen.for_the_workload(SetShutdown {
                    present,
                    container: (&args.on.containers).into(),
                    sleep: args
                        .pre_stop
                        .or(args.grace.is_none().then_some(USUAL_SLEEP)),
                    grace: args.grace,
                });
            }
        };
        chosen.for_the_workload(SetContainers { present, edit })
    }
}

//! `set`, `I` and `M`: new images or resources. Its arguments are here, in kubectl's spelling.

pub mod dialog;
pub mod plan;

use clap::{ArgGroup, Subcommand};
use std::rc::Rc;

use super::shared::args::{Chosen, LookedUp, Lookup, WriteArgs};
use crate::cli::exit::Failure;
use crate::cli::flags::WriteFlags;
use crate::cli::targets::{parse_edits, split_edits};
use crate::model::{Ability, Amounts};
use crate::plan::change::Intent;
use plan::{ContainerEdit, EVERY_CONTAINER, SetContainers};

/// Set a container's image or resources
#[derive(Subcommand)]
pub enum SetCommand {
    /// Set the images of containers
    Image {
        /// The workload, and then each CONTAINER=IMAGE; * is every container
        #[arg(value_names = ["TARGET", "CONTAINER=IMAGE"], required = true, num_args = 1..)]
        words: Vec<String>,
        #[command(flatten)]
        flags: WriteFlags,
    },
    /// Set the limits and requests of containers
    #[command(group(ArgGroup::new("amounts").required(true).multiple(true)))]
    Resources {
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
        /// Such as cpu=500m,memory=1Gi
        #[arg(long, value_name = "AMOUNTS", group = "amounts")]
        limits: Option<Amounts>,
        /// Such as cpu=500m,memory=1Gi
        #[arg(long, value_name = "AMOUNTS", group = "amounts")]
        requests: Option<Amounts>,
        #[command(flatten)]
        flags: WriteFlags,
    },
}

impl SetCommand {
    pub fn edit(&self) -> Result<ContainerEdit, Failure> {
        Ok(match self {
            Self::Image { words, .. } => {
                ContainerEdit::Images(parse_edits(words, "CONTAINER=IMAGE")?)
            }
            Self::Resources {
                containers,
                limits,
                requests,
                ..
            } => ContainerEdit::Resources {
                container: containers.into(),
                limits: limits.clone().unwrap_or_default(),
                requests: requests.clone().unwrap_or_default(),
            },
        })
    }
}

impl WriteArgs for SetCommand {
    fn targets_and_flags(&self) -> (&[String], WriteFlags) {
        match self {
            Self::Image { words, flags } => (split_edits(words).0, *flags),
            Self::Resources { target, flags, .. } => (target, *flags),
        }
    }

    fn check(&self, _: bool) -> Result<(), Failure> {
        self.edit().map(drop)
    }

    fn lookup<'a>(&self, chosen: Chosen<'a>) -> Result<Option<Lookup<'a>>, Failure> {
        let workload = chosen.only_workload()?.workload;
        let lookup = Lookup::Template(workload);
        Ok(workload.kind.can(Ability::History).then_some(lookup))
    }

    fn intents(&self, chosen: Chosen, looked_up: LookedUp) -> Result<Vec<Intent>, Failure> {
        chosen.for_the_workload(SetContainers {
            present: Rc::new(looked_up.template),
            edit: self.edit()?,
        })
    }
}

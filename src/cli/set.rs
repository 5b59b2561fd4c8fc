//! The `set` command, in kubectl's spelling.

use clap::{ArgGroup, Subcommand};

use super::exit::Failure;
use super::flags::WriteFlags;
use super::targets::{parse_edits, split_edits};
use crate::change::changes::set_containers::{ContainerEdit, EVERY_CONTAINER};
use crate::model::Amounts;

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
    pub(super) fn common(&self) -> (&[String], WriteFlags) {
        match self {
            Self::Image { words, flags } => (split_edits(words).0, *flags),
            Self::Resources { target, flags, .. } => (target, *flags),
        }
    }

    pub(super) fn edit(&self) -> Result<ContainerEdit, Failure> {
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

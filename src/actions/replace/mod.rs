//! `replace` and `R`: replacing chosen pods, or those on a node. Its arguments are here.

pub mod cordon;
pub mod dialog;
pub mod evict;
pub mod extra_pod;
mod new_pod_first;
pub mod plan;

use clap::{ArgGroup, Args};

use super::shared::args::{Chosen, LookedUp, Lookup, WriteArgs, for_each};
use crate::actions::shared::cordoning::Cordoning;
use crate::cli::exit::{Exit, Failure};
use crate::cli::flags::WriteFlags;
use crate::model::{Pod, Workload, check_name};
use crate::plan::change::Intent;
use cordon::leave_node;
use evict::Floor;
use plan::Replace;

/// Whoever asks for a cordon does not want the pods to come back to the node.
pub fn off_the_node(
    node: &str,
    cordoning: Cordoning,
    floor: Floor,
    chosen: Chosen,
) -> Result<Vec<Intent>, Failure> {
    if let Cordoning::Impossible(why) = cordoning {
        let namespace = chosen.scope.namespace.as_deref().unwrap_or("default");
        let cordon = chosen.world.kubectl.command(namespace, &["cordon", node]);
        return Err(Exit::Failed.because(format!(
            "nothing was sent, since {node} cannot be cordoned: {why}. Once someone has run \
             `{cordon}`, leave out --cordon"
        )));
    }
    Ok(leave_node(node, cordoning, floor, chosen.world)?)
}

/// Replace pods one by one, starting the new pod first where none can be spared
#[derive(Args)]
#[command(group(ArgGroup::new("which").required(true)))]
pub struct ReplaceArgs {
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
    /// Evict a ready pod at once, although that leaves fewer than the floor
    #[arg(long)]
    under_floor: bool,
    #[command(flatten)]
    flags: WriteFlags,
}

impl WriteArgs for ReplaceArgs {
    fn targets_and_flags(&self) -> (&[String], WriteFlags) {
        (&[], self.flags)
    }

    fn lookup<'a>(&self, _: Chosen<'a>) -> Result<Option<Lookup<'a>>, Failure> {
        let node = self.node.clone().filter(|_| self.cordon);
        Ok(node.map(Lookup::Cordoning))
    }

    fn intents(&self, chosen: Chosen, looked_up: LookedUp) -> Result<Vec<Intent>, Failure> {
        let floor = if self.under_floor {
            Floor::Ignored
        } else {
            Floor::Kept
        };
        if let Some(node) = &self.node {
            return off_the_node(node, looked_up.cordoning, floor, chosen);
        }
        let replace = |_: &Workload, pods: &[&Pod]| Replace {
            pods: pods.iter().map(|pod| pod.uid).collect(),
            floor,
            node: None,
        };
        Ok(for_each(chosen.named_pods(&self.pods)?, replace))
    }
}

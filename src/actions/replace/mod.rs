//! `replace` and `R`: evicting pods and awaiting their replacements. Its arguments are here.

pub mod cordon;
pub mod dialog;
pub mod plan;

use clap::{ArgGroup, Args};

use super::shared::args::{Chosen, LookedUp, Lookup, WriteArgs, for_each};
use crate::cli::exit::{Exit, Failure};
use crate::cli::flags::WriteFlags;
use crate::model::{Pod, Workload, check_name};
use crate::plan::change::Intent;
use cordon::{Cordoning, leave_node};
use plan::{AtFloor, Replace};

/// Whoever asks for a cordon does not want the pods to come back to the node.
pub fn off_the_node(
    node: &str,
    cordoning: Cordoning,
    at_floor: AtFloor,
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
    Ok(leave_node(node, cordoning, at_floor, chosen.world)?)
}

/// Evict pods and wait for their replacements, keeping the replica count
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
    /// Evict a ready pod although that leaves fewer than the floor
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
        let at_floor = match self.node {
            _ if self.under_floor => AtFloor::GoUnder,
            Some(_) => AtFloor::Leave,
            None => AtFloor::Refuse,
        };
        if let Some(node) = &self.node {
            return off_the_node(node, looked_up.cordoning, at_floor, chosen);
        }
        let replace = |_: &Workload, pods: &[&Pod]| Replace {
            pods: pods.iter().map(|pod| pod.uid).collect(),
            at_floor,
            uncordoned: None,
        };
        Ok(for_each(chosen.named_pods(&self.pods)?, replace))
    }
}

//! `replace` and `R`: evicting pods and awaiting their replacements. Its arguments are here.

pub mod cordon;
pub mod dialog;
pub mod plan;

use crate::cli::exit::{Exit, Failure};
use crate::plan::change::Intent;
use crate::session::Session;
use cordon::{Cordoning, leave_node};
use plan::AtFloor;

/// Whoever asks for a cordon does not want the pods to come back to the node.
pub fn off_the_node(
    node: &str,
    cordoning: Cordoning,
    at_floor: AtFloor,
    session: &Session,
) -> Result<Vec<Intent>, Failure> {
    if let Cordoning::Impossible(why) = cordoning {
        let namespace = session.scope.namespace.as_deref().unwrap_or("default");
        let cordon = session
            .setting
            .kubectl
            .command(namespace, &["cordon", node]);
        return Err(Exit::Failed.because(format!(
            "nothing was sent, since {node} cannot be cordoned: {why}. Once someone has run \
             `{cordon}`, leave out --cordon"
        )));
    }
    Ok(leave_node(node, cordoning, at_floor, session.world())?)
}

//! Who writes to an object.

use super::clean::Text;
use super::time::Time;

#[derive(Clone, Debug, PartialEq)]
pub struct FieldManager {
    pub name: Text,
    /// It applied a whole manifest, client side or server side.
    pub applied: bool,
    pub at: Option<Time>,
}

/// The tool that deploys a workload, with its name for it.
#[derive(Clone, Debug, PartialEq)]
pub enum GitOps {
    ArgoCd(Text),
    FluxKustomization(Text),
    /// Its [`FLUX_SWITCH`] is off.
    FluxSwitchedOff(Text),
    FluxHelmRelease(Text),
    Helm(Text),
}

/// The annotation, and the value, that make Flux leave an object of a Kustomization alone.
pub const FLUX_SWITCH: (&str, &str) = ("kustomize.toolkit.fluxcd.io/reconcile", "disabled");

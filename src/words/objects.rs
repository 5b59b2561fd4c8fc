//! The parts of objects that sentences name.

use std::fmt::{self, Display, Formatter};

use crate::model::{FieldManager, GitOps, Kind, Lack, Lacking, Pacing, Policy, Strategy, Target};

impl Display for Strategy {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::RollingUpdate {
                max_surge,
                max_unavailable,
            } => {
                write!(out, "RollingUpdate +{max_surge} −{max_unavailable}")
            }
            Self::Recreate => write!(out, "Recreate"),
            Self::Unpaced => write!(out, "no strategy"),
        }
    }
}

impl Display for Pacing {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Self {
            strategy,
            min_ready_seconds,
            progress_deadline_seconds,
        } = self;
        write!(
            out,
            "{strategy}, minReadySeconds {min_ready_seconds}, deadline {progress_deadline_seconds}s"
        )
    }
}

impl Display for Policy {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::TerminationStarted => "TerminationStarted",
            Self::TerminationComplete => "TerminationComplete",
            Self::Emulated { .. } => "TerminationComplete (emulated)",
        })
    }
}

impl Display for Target {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let name = self
            .name
            .as_ref()
            .map(|name| format!(" \"{name}\""))
            .unwrap_or_default();
        write!(out, "{}{name}", self.kind.map_or("workload", Kind::name))
    }
}

impl Display for FieldManager {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self.name.as_str() {
            "kube-controller-manager" => write!(out, "the HPA (kube-controller-manager)"),
            name if self.applied => write!(out, "an apply ({name})"),
            name => write!(out, "{name}"),
        }
    }
}

impl Display for GitOps {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (tool, name) = match self {
            Self::ArgoCd(name) => ("Argo CD", name),
            Self::FluxKustomization(name) => ("Flux Kustomization", name),
            Self::FluxSwitchedOff(name) => {
                return write!(out, "Flux Kustomization {name} (reconcile disabled)");
            }
            Self::FluxHelmRelease(name) => ("Flux HelmRelease", name),
            Self::Helm(name) => ("Helm release", name),
        };
        write!(out, "{}", format!("{tool} {name}").trim_end())
    }
}

impl Display for Lacking {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let why = match self.lack {
            Lack::ScalesByOrdinal => "scales down by ordinal, whichever pod you would choose",
            Lack::AlwaysWaits => "always waits for a pod to end before it replaces it",
            Lack::NoPause => "cannot be paused",
            Lack::NoPolicy => "has no replacement policy",
            Lack::OnePerNode => "runs one pod on each node, and does not scale",
            Lack::RunsToCompletion => "runs to completion, and does not scale",
            Lack::CountsEvictions => "counts an evicted pod as a failure",
            Lack::NoRollouts => "does not roll out",
            Lack::LeftTo(tool) => &format!(
                "can only be scaled, annotated and given costs here: use {tool} for the rest"
            ),
        };
        write!(out, "A {} {why}.", self.kind.name())
    }
}

impl Display for crate::model::ControlledBy {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{} {}", self.kind, self.name)
    }
}

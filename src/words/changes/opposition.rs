//! Who or what will work against a change.

use std::fmt::{self, Display, Formatter};

use crate::change::opposition::{Opposition, Reaction, Unread};
use crate::model::GitOps;

impl Display for Opposition {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::AutoscalerUnknown(why) => write!(
                out,
                "An autoscaler may undo this. It is unknown, because {why}."
            ),
            Self::Autoscaler {
                name,
                min,
                max,
                reaction,
            } => describe_reaction(&format!("HPA {name} ({min}–{max})"), reaction, out),
            Self::KedaScales { scaled_object } => write!(
                out,
                "KEDA checks every 30 s, from zero too. To hold a count, set \
                 autoscaling.keda.sh/paused-replicas on ScaledObject {scaled_object}."
            ),
            Self::Controlled { by, kind } => {
                write!(
                    out,
                    "{by} controls this {}, and may put this back. Change that instead.",
                    kind.name()
                )
            }
            Self::AppliedUnderAutoscaler {
                applied,
                min,
                max,
                now,
                edit,
            } => write!(
                out,
                "The applied manifest sets replicas: {applied} under an HPA of \
                 {min}–{max}, so each apply resets it (now {now}). Remove it with \
                 `{edit}` first and from the manifest after, or the next apply scales to \
                 1."
            ),
            Self::ManagedUnderAutoscaler {
                manager,
                replicas,
                min,
                max,
            } => write!(
                out,
                "{manager} applies replicas: {replicas} under an HPA of {min}–{max}. \
                 Remove it from the manifest once the HPA has scaled, or that apply \
                 scales to 1."
            ),
            Self::ApplyResets { applied } => {
                write!(
                    out,
                    "The next kubectl apply of its manifest sets replicas back to {applied}."
                )
            }
            Self::NoDisruptionAllowed { budget } => write!(
                out,
                "PodDisruptionBudget {budget} allows no disruption now, so evicting a \
                 ready pod will be refused."
            ),
            Self::BudgetUnmet {
                budget,
                min,
                evicts: true,
            } => write!(
                out,
                "PodDisruptionBudget {budget} wants {min} available, and will stop this \
                 there."
            ),
            Self::BudgetUnmet {
                budget,
                min,
                evicts: false,
            } => write!(
                out,
                "PodDisruptionBudget {budget} wants {min} available. It does not stop a \
                 scale-down, and will then block drains."
            ),
            Self::HalfStep { mend } => write!(
                out,
                "An earlier rollout-top left it at a half step, which can cost a serving pod. \
                 To mend it, press P or run: {mend}"
            ),
            Self::OldSwitch { mend } => write!(
                out,
                "An earlier rollout-top switched it with a hold, which can cost serving pods. \
                 To lift the hold, press P or run: {mend}"
            ),
            Self::LeftPaused { resume } => write!(
                out,
                "A pacer left it paused. To resume it, press F or run: {resume}"
            ),
            Self::PausedMidRollout => {
                write!(
                    out,
                    "Paused mid-rollout: the old revision takes its share of the change too."
                )
            }
            Self::GitOps {
                tool,
                replaces_template,
                switch,
            } => {
                let what = if *replaces_template {
                    "It will bring back the template in its source"
                } else {
                    "If its source sets what you are changing, it will put that back"
                };
                write!(out, "Managed by {tool}. {what} {}.", next_sync(tool))?;
                switch.iter().try_for_each(|switch| {
                    write!(out, " To stop that, press A first, or run: {switch}")
                })
            }
        }
    }
}

fn describe_reaction(hpa: &str, reaction: &Reaction, out: &mut Formatter) -> fmt::Result {
    let remedy = "Change its bounds to hold it.";
    match reaction {
        Reaction::SwitchedOff => write!(
            out,
            "Scaling to 0 switches {hpa} off until someone scales up again."
        ),
        Reaction::Clamps(count) => write!(
            out,
            "{hpa} will put this back to {count} within about 15 s. {remedy}"
        ),
        Reaction::Wants(count) => {
            write!(
                out,
                "{hpa} last wanted {count}, and can undo this within about 15 s. {remedy}"
            )
        }
        Reaction::Idle => write!(
            out,
            "{hpa} is not computing a count now. It can undo this once it does."
        ),
    }
}

fn next_sync(tool: &GitOps) -> &'static str {
    match tool {
        GitOps::ArgoCd(_) => "within seconds under self-heal, or else at the next sync",
        GitOps::FluxKustomization(_) => "at its next interval",
        GitOps::FluxSwitchedOff(_) => "once it reconciles again",
        GitOps::FluxHelmRelease(_) => "at the next upgrade, or sooner with drift detection",
        GitOps::Helm(_) => "at the next upgrade or rollback",
    }
}

impl Display for Unread {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Forbidden => write!(
                out,
                "you are not permitted to list and watch HorizontalPodAutoscalers"
            ),
            Self::Loading => write!(out, "HorizontalPodAutoscalers are still loading"),
            Self::Failing => write!(out, "HorizontalPodAutoscalers cannot be read"),
        }
    }
}

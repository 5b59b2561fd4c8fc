//! `policy` and `P`: when replacement pods start, and the pacer that enforces it. Its arguments are
//! here.

pub mod daemon_set;
mod dialog;
pub mod fields;
pub mod forecast;
pub mod hold;
pub mod job;
mod narrowing;
pub mod pacer_rule;
pub mod pacer_step;
pub mod plan;
#[cfg(test)]
mod tests;
pub mod young_pods;

use clap::{Args, ValueEnum};
use std::rc::Rc;
use std::time::Duration;

use super::shared::args::{Chosen, LookedUp, Lookup, WriteArgs};
use super::shared::form::{Fixed, Opened, Selection};
use crate::cli::exit::{Exit, Failure};
use crate::cli::flags::WriteFlags;
use crate::model::{Ability, Amount, Kind, NativePolicy, parse_duration};
use crate::plan::change::{Change, Intent};
use crate::plan::refusal::Refusal;
use crate::plan::subject::Subject;
use daemon_set::SetDaemonLimits;
use fields::{NativeSupport, OnEdit, PolicyFields, PolicyRequest};
use job::SetJobPolicy;
use plan::SetPolicy;

/// Choose when replacement pods start, or change the rollout strategy
#[derive(Args)]
pub struct PolicyArgs {
    /// The workload: web, deploy/web, or deployment web
    #[arg(value_name = "TARGET", required = true)]
    pub target: Vec<String>,
    policy: PolicyName,
    /// A number of pods or a percentage
    #[arg(long, value_name = "AMOUNT")]
    max_surge: Option<Amount>,
    /// A number of pods or a percentage
    #[arg(long, value_name = "AMOUNT")]
    max_unavailable: Option<Amount>,
    /// Set minReadySeconds too, to slow the steps where no pacer runs
    #[arg(long, value_name = "SECONDS", value_parser = parse_duration)]
    hold: Option<Duration>,
    /// Keep what others have edited since the last switch
    #[arg(long, conflicts_with = "overwrite")]
    keep_edits: bool,
    /// Discard what others have edited since the last switch
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    pub flags: WriteFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum PolicyName {
    /// Replacements wait until the old pods are gone
    TerminationComplete,
    /// Replacements start as soon as the old pods begin terminating
    TerminationStarted,
    Recreate,
    RollingUpdate,
}

impl PolicyArgs {
    pub fn change(
        &self,
        subject: Subject,
        support: NativeSupport,
    ) -> Result<Rc<dyn Change>, Failure> {
        let (workload, request) = (subject.workload, self.request());
        let sets_only_limits = request.recreate == Some(false) && self.hold.is_none();
        if workload.kind == Kind::DaemonSet && sets_only_limits {
            return Ok(Rc::new(SetDaemonLimits {
                from: workload.strategy_fields.strategy,
                max_surge: self.max_surge,
                max_unavailable: self.max_unavailable,
            }));
        }
        workload
            .kind
            .check(Ability::Policy)
            .map_err(Refusal::from)?;
        if workload.job().is_none() {
            let from = PolicyFields::of(workload);
            let to = from.switched(request, subject, &support)?;
            return Ok(Rc::new(SetPolicy {
                from,
                to,
                support,
                pacer: None,
            }));
        }
        let Some(to) = request.policy else {
            return Err(
                Exit::Failed.because("a Job has only termination-complete and termination-started")
            );
        };
        if self.max_surge.is_some() || self.max_unavailable.is_some() || self.hold.is_some() {
            return Err(
                Exit::Failed.because("a Job takes no --hold, --max-surge or --max-unavailable")
            );
        }
        Ok(Rc::new(SetJobPolicy {
            from: workload.native_policy,
            to,
        }))
    }

    fn request(&self) -> PolicyRequest {
        let (policy, recreate) = match self.policy {
            PolicyName::TerminationComplete => (Some(NativePolicy::TerminationComplete), None),
            PolicyName::TerminationStarted => (Some(NativePolicy::TerminationStarted), None),
            PolicyName::Recreate => (None, Some(true)),
            PolicyName::RollingUpdate => (None, Some(false)),
        };
        PolicyRequest {
            policy,
            recreate,
            max_surge: self.max_surge,
            max_unavailable: self.max_unavailable,
            hold_seconds: self.hold.map(|hold| hold.as_secs() as u32),
            on_edit: match (self.keep_edits, self.overwrite) {
                (true, _) => OnEdit::Keep,
                (_, true) => OnEdit::Overwrite,
                _ => OnEdit::Refuse,
            },
        }
    }
}

pub fn replacement_policy(on: &Selection) -> Opened {
    let workload = on.subject.workload;
    match workload.kind {
        Kind::Job => job::open(on),
        // Only as a remedy.
        Kind::DaemonSet => Fixed::open("Limits", on, SetDaemonLimits::stopping_one_first(workload)),
        _ => dialog::open(on),
    }
}

impl WriteArgs for PolicyArgs {
    fn targets_and_flags(&self) -> (&[String], WriteFlags) {
        (&self.target, self.flags)
    }

    fn lookup<'a>(&self, chosen: Chosen<'a>) -> Result<Option<Lookup<'a>>, Failure> {
        let workload = chosen.only_workload()?.workload;
        let lookup = Lookup::NativeSupport(workload);
        Ok(workload.kind.is_deployment().then_some(lookup))
    }

    fn intents(&self, chosen: Chosen, looked_up: LookedUp) -> Result<Vec<Intent>, Failure> {
        let subject = chosen.only_workload()?;
        Ok(vec![Intent {
            workload: subject.workload.uid,
            change: self.change(subject, looked_up.support)?,
        }])
    }
}

//! The `policy` command.

use clap::{Args, ValueEnum};
use std::rc::Rc;
use std::time::Duration;

use super::exit::{Exit, Failure};
use super::flags::WriteFlags;
use crate::change::changes::daemon_limits::SetDaemonLimits;
use crate::change::changes::job_policy::SetJobPolicy;
use crate::change::changes::pace::SetPace;
use crate::change::fact::Refusal;
use crate::change::intent::Change;
use crate::change::pace_fields::{NativeSupport, OnEdit, PaceFields, PolicyRequest};
use crate::change::subject::Subject;
use crate::model::{Ability, Amount, Kind, NativePolicy, parse_duration};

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
    pub(super) fn change(
        &self,
        subject: Subject,
        support: NativeSupport,
    ) -> Result<Rc<dyn Change>, Failure> {
        let (workload, request) = (subject.workload, self.request());
        let sets_only_limits = request.recreate == Some(false) && self.hold.is_none();
        if workload.kind == Kind::DaemonSet && sets_only_limits {
            return Ok(Rc::new(SetDaemonLimits {
                from: workload.pacing.strategy,
                max_surge: self.max_surge,
                max_unavailable: self.max_unavailable,
            }));
        }
        workload
            .kind
            .check(Ability::Policy)
            .map_err(Refusal::from)?;
        if workload.job().is_none() {
            let from = PaceFields::of(workload);
            let to = from.switched(request, subject, &support)?;
            return Ok(Rc::new(SetPace {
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

//! The policy dialog's fields, and the three choices that it compares.

use super::field::{Field, Values};
use crate::change::{Action, Forecast, NativeSupport, OnEdit, PaceFields, PolicyRequest, Refusal};
use crate::model::{Model, NativePolicy, Policy, Rollout, Strategy, Workload, parse_count};

const POLICY: &str = "Policy";
const SURGE: &str = "maxSurge";
const UNAVAILABLE: &str = "maxUnavailable";
const HOLD: &str = "Hold (seconds)";
const EDITS: &str = "Their edits";

#[derive(Debug)]
pub struct PolicyForm {
    pub from: PaceFields,
    /// Absent until the probe answers.
    pub support: Option<NativeSupport>,
    /// One for each of [`Self::CHOICES`].
    pub forecasts: [Option<Forecast>; 3],
}

impl PolicyForm {
    pub const CHOICES: [&str; 3] = ["TerminationStarted", "TerminationComplete", "Recreate"];

    pub(super) fn new(workload: &Workload) -> Self {
        Self { from: PaceFields::of(workload), support: None, forecasts: Default::default() }
    }

    /// It opens on the other policy, since that is what the key is for.
    pub(super) fn fields(&self, rollout: &Rollout) -> Vec<Field> {
        let base = self.from.original_with_edits();
        let (surge, unavailable) = base.strategy.limits();
        let started = rollout.policy == Policy::TerminationStarted && self.from.pacing.strategy != Strategy::Recreate;
        let mut fields = vec![
            Field::choice(POLICY, Self::CHOICES, started.into()),
            Field::text(SURGE, surge),
            Field::text(UNAVAILABLE, unavailable),
        ];
        let emulates = self.from.native.is_none() && self.support != Some(NativeSupport::Kept);
        fields.extend(emulates.then(|| Field::text(HOLD, self.from.usual_hold(rollout))));
        fields.extend(self.from.edited_since().map(|_| Field::choice(EDITS, ["keep", "overwrite"], 0)));
        fields
    }

    pub(super) fn action(
        &mut self,
        values: &Values,
        workload: &Workload,
        rollout: &Rollout,
        model: &Model,
    ) -> Result<Action, Refusal> {
        let support =
            self.support.as_ref().ok_or("Asking the server whether it has podReplacementPolicy…".to_owned())?;
        let rolling = PolicyRequest {
            policy: None,
            recreate: Some(false),
            max_surge: values.edited(SURGE).map(str::parse).transpose()?,
            max_unavailable: values.edited(UNAVAILABLE).map(str::parse).transpose()?,
            hold_seconds: values.edited(HOLD).map(parse_count).transpose()?,
            on_edit: [OnEdit::Keep, OnEdit::Overwrite][values.choice(EDITS).unwrap_or(0)],
        };
        let requests = [
            PolicyRequest { policy: Some(NativePolicy::TerminationStarted), ..rolling },
            PolicyRequest { policy: Some(NativePolicy::TerminationComplete), ..rolling },
            PolicyRequest { recreate: Some(true), max_surge: None, max_unavailable: None, ..rolling },
        ];
        let switched = requests.map(|request| self.from.switched(request, rollout, workload.desired, support));
        self.forecasts = switched.each_ref().map(|to| Some(Forecast::of(to.as_ref().ok()?, workload, rollout, model)));
        Ok(Action::Pace {
            from: self.from.clone(),
            to: switched[values.choice(POLICY).unwrap_or(0)].clone()?,
            support: support.clone(),
        })
    }
}

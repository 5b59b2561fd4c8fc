//! A Deployment's policy and strategy, with the three choices compared.

use super::fields::{NativeSupport, OnEdit, PolicyFields, PolicyRequest};
use super::forecast::forecast_for;
use super::plan::SetPolicy;
use crate::actions::shared::field::{Field, Values};
use crate::actions::shared::form::{
    Comparison, Fetch, Fetched, Form, NoPlan, Opened, Selection, only,
};
use crate::causes::Remedy;
use crate::model::{Amount, NativePolicy, Policy, Strategy, Time, Workload, parse_count};
use crate::plan::PacerOrder;
use crate::plan::change::Intent;
use crate::plan::subject::Subject;

const POLICY: &str = "Policy";
const SURGE: &str = "maxSurge";
const UNAVAILABLE: &str = "maxUnavailable";
const PACE: &str = "Pace from here";
const HELM: &str = "Helm 3";
const HOLD: &str = "Hold (seconds)";
const EDITS: &str = "Others' edits";
const CHOICES: [&str; 3] = ["TerminationStarted", "TerminationComplete", "Recreate"];

#[derive(Debug)]
struct PolicyForm {
    from: PolicyFields,
    /// Absent until the probe answers.
    support: Option<NativeSupport>,
    comparison: Comparison,
    remedy: Option<Remedy>,
    paced: Option<PacerOrder>,
    /// As it was when the dialog opened: the answer about Helm is for no later upgrade.
    helm_3_wrote: Option<Time>,
}

pub fn open(on: &Selection) -> Opened {
    let from = PolicyFields::of(on.subject.workload);
    let comparison = Comparison {
        choices: CHOICES.map(|choice| (choice, None)),
        current: match (on.subject.rollout.policy, from.strategy_fields.strategy) {
            (_, Strategy::Recreate) => 2,
            (Policy::TerminationStarted, _) => 0,
            (Policy::TerminationComplete | Policy::Emulated { .. }, _) => 1,
        },
        chosen: 0,
        edit: from.edited_since(),
    };
    Ok(Box::new(PolicyForm {
        from,
        support: None,
        paced: on.paced,
        helm_3_wrote: on.subject.workload.helm_3_wrote,
        remedy: on.remedy.clone(),
        comparison,
    }))
}

impl Form for PolicyForm {
    fn title(&self) -> &'static str {
        "Replacement policy"
    }

    /// It never opens on taking back a switch, which may be a colleague's fix.
    fn fields(&self, _: Subject) -> Vec<Field> {
        let Some(support) = &self.support else {
            return Vec::new();
        };
        let (mut surge, mut unavailable) = self.from.original_with_edits().strategy.limits();
        let suggested = match self.remedy {
            Some(Remedy::Recreate) => 2,
            Some(Remedy::StopOneFirst) => {
                (surge, unavailable) = (Amount::Pods(0), Amount::Pods(1));
                self.comparison.current
            }
            _ => self.comparison.current.max(1),
        };
        let limits_stay = self.remedy != Some(Remedy::StopOneFirst);
        let hold = self.from.chosen_hold();
        let mut fields = vec![
            Field::choice(POLICY, CHOICES, suggested),
            Field::text(SURGE, surge).for_tuning(limits_stay),
            Field::text(UNAVAILABLE, unavailable).for_tuning(limits_stay),
        ];
        if self.from.native.is_none() && *support != NativeSupport::Kept {
            fields.push(Field::text(HOLD, hold.unwrap_or(0)).for_tuning(hold.is_none()));
            fields.push(Field::choice(PACE, ["yes", "no"], 0).for_tuning(true));
            if self.helm_3_wrote.is_some() {
                let helm_finished = self.helm_3_wrote;
                let was_said = self.paced == Some(PacerOrder::Start { helm_finished });
                let answers = ["may be waiting", "has finished"];
                fields.push(Field::choice(HELM, answers, was_said.into()));
            }
        }
        if self.comparison.edit.is_some() {
            fields.push(Field::choice(EDITS, ["keep", "overwrite"], 0));
        }
        fields
    }

    fn intents(&mut self, values: &Values, subject: Subject) -> Result<Vec<Intent>, NoPlan> {
        let Some(support) = self.support.clone() else {
            return Err(NoPlan::Waiting(
                "Asking the server whether it has podReplacementPolicy",
            ));
        };
        let stops_one_first = self.remedy == Some(Remedy::StopOneFirst);
        let limit = |name, suggested| {
            let edited = values.edited(name).map(str::parse).transpose();
            edited.map(|edited| edited.or(stops_one_first.then_some(Amount::Pods(suggested))))
        };
        let rolling = PolicyRequest {
            policy: None,
            recreate: Some(false),
            max_surge: limit(SURGE, 0)?,
            max_unavailable: limit(UNAVAILABLE, 1)?,
            hold_seconds: values
                .edited(HOLD)
                .map(parse_count)
                .transpose()?
                .or(self.from.chosen_hold()),
            on_edit: [OnEdit::Keep, OnEdit::Overwrite][values.choice(EDITS).unwrap_or(0)],
        };
        let requests = [
            PolicyRequest {
                policy: Some(NativePolicy::TerminationStarted),
                ..rolling
            },
            PolicyRequest {
                policy: Some(NativePolicy::TerminationComplete),
                ..rolling
            },
            PolicyRequest {
                recreate: Some(true),
                max_surge: None,
                max_unavailable: None,
                ..rolling
            },
        ];
        let switched = requests.map(|request| self.from.switched(request, subject, &support));
        for ((_, forecast), to) in self.comparison.choices.iter_mut().zip(&switched) {
            *forecast = to.as_ref().ok().map(|to| forecast_for(to, subject));
        }
        self.comparison.chosen = values.choice(POLICY).unwrap_or(0);
        let to = switched[self.comparison.chosen].clone()?;
        let is_emulated = Policy::of(&to.applied_to(subject.workload)).is_emulated();
        let pacer = if is_emulated && values.choice(PACE) == Some(0) {
            let helm_finished = self.helm_3_wrote.filter(|_| values.choice(HELM) == Some(1));
            let start = PacerOrder::Start { helm_finished };
            (self.paced != Some(start) || to != self.from).then_some(start)
        } else {
            self.paced.map(|_| PacerOrder::Stop)
        };
        only(
            subject,
            SetPolicy {
                pacer,
                from: self.from.clone(),
                to,
                support,
            },
        )
    }

    fn fetch(&self, workload: &Workload) -> Option<Fetch> {
        Some(Fetch::NativeSupport(workload.object()))
    }

    fn receive(&mut self, fetched: Fetched) {
        if let Fetched::NativeSupport(support) = fetched {
            self.support = Some(support);
        }
    }

    fn comparison(&self) -> Option<&Comparison> {
        self.support.is_some().then_some(&self.comparison)
    }
}

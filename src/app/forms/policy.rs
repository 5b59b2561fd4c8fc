//! A Deployment's policy and strategy, with the three choices compared.

use crate::app::field::{Field, Values};
use crate::app::form::{Comparison, Form, Hold, Opened, Selection, only};
use crate::app::message::{Fetch, Fetched};
use crate::change::{
    Forecast, Intent, NativeSupport, OnEdit, PaceFields, PacerMode, PacerOrder, PolicyRequest,
    SetPace, Subject,
};
use crate::model::{NativePolicy, Policy, Remedy, StepSize, Strategy, Workload, parse_count};

const POLICY: &str = "Policy";
const SURGE: &str = "Surge budget";
const UNAVAILABLE: &str = "Unavailable";
const PACE: &str = "Pace it";
const PACES: [(&str, Option<PacerMode>); 3] = [
    ("yes", Some(PacerMode::Plain)),
    ("no", None),
    ("exactly", Some(PacerMode::Exact)),
];
const HOLD: &str = "Hold (seconds)";
const EDITS: &str = "Their edits";
const CHOICES: [&str; 3] = ["TerminationStarted", "TerminationComplete", "Recreate"];

#[derive(Debug)]
struct PolicyForm {
    from: PaceFields,
    /// Absent until the probe answers.
    support: Option<NativeSupport>,
    comparison: Comparison,
    needs_recreate: bool,
    paced: Option<PacerMode>,
}

pub fn open(on: &Selection) -> Opened {
    let from = PaceFields::of(on.subject.workload);
    let comparison = Comparison {
        choices: CHOICES.map(|choice| (choice, None)),
        current: match (on.subject.rollout.policy, from.pacing.strategy) {
            (_, Strategy::Recreate) => 2,
            (Policy::TerminationStarted, _) => 0,
            (Policy::TerminationComplete | Policy::Emulated { .. }, _) => 1,
        },
        edit: from.edited_since(),
    };
    Ok(Box::new(PolicyForm {
        from,
        support: None,
        paced: on.paced,
        needs_recreate: on.remedy == Some(Remedy::Recreate),
        comparison,
    }))
}

impl Form for PolicyForm {
    fn title(&self) -> &'static str {
        "Replacement policy"
    }

    /// It never opens on taking back a switch, which may be a colleague's fix.
    fn fields(
        &self,
        Subject {
            workload, rollout, ..
        }: Subject,
    ) -> Vec<Field> {
        let Some(support) = &self.support else {
            return Vec::new();
        };
        let (surge, unavailable) = self.from.original_with_edits().strategy.limits();
        let suggested = if self.needs_recreate {
            2
        } else {
            self.comparison.current.max(1)
        };
        let mut fields = vec![
            Field::choice(POLICY, CHOICES, suggested),
            Field::text(SURGE, surge),
            Field::text(UNAVAILABLE, unavailable),
        ];
        if self.from.native.is_none() && *support != NativeSupport::Kept {
            fields.push(Field::text(HOLD, self.from.usual_hold(rollout)));
            let budget = self
                .from
                .original_with_edits()
                .strategy
                .step(workload.desired);
            let offered = if budget == StepSize::SURGE_OF_ONE {
                &PACES[..]
            } else {
                &PACES[..2]
            };
            let chosen = offered
                .iter()
                .position(|(_, mode)| mode.is_some() && *mode == self.paced);
            fields.push(Field::choice(
                PACE,
                offered.iter().map(|(name, _)| name),
                chosen.unwrap_or(0),
            ));
        }
        if self.comparison.edit.is_some() {
            fields.push(Field::choice(EDITS, ["keep", "overwrite"], 0));
        }
        fields
    }

    fn intents(&mut self, values: &Values, subject: Subject) -> Result<Vec<Intent>, Hold> {
        let Subject {
            workload,
            rollout,
            model,
            ..
        } = subject;
        let Some(support) = self.support.clone() else {
            return Err(Hold::Waiting(
                "Asking the server whether it has podReplacementPolicy",
            ));
        };
        let rolling = PolicyRequest {
            policy: None,
            recreate: Some(false),
            max_surge: values.edited(SURGE).map(str::parse).transpose()?,
            max_unavailable: values.edited(UNAVAILABLE).map(str::parse).transpose()?,
            hold_seconds: values.edited(HOLD).map(parse_count).transpose()?,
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
        let switched = requests.map(|request| {
            self.from
                .switched(request, rollout, workload.desired, &support)
        });
        for ((_, forecast), to) in self.comparison.choices.iter_mut().zip(&switched) {
            *forecast = to
                .as_ref()
                .ok()
                .map(|to| Forecast::of(to, workload, rollout, model));
        }
        let to = switched[values.choice(POLICY).unwrap_or(0)].clone()?;
        let is_emulated = Policy::of(&to.applied_to(workload), rollout.grace).is_emulated();
        let pacer = match values.choice(PACE).and_then(|index| PACES[index].1) {
            Some(mode) if is_emulated => {
                (self.paced != Some(mode)).then_some(PacerOrder::Start(mode))
            }
            _ => self.paced.map(|_| PacerOrder::Stop),
        };
        only(
            subject,
            SetPace {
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

//! Editing an autoscaler's bounds: the change of replicas that holds.

use clap::{ArgGroup, Args};
use std::fmt::{self, Display, Formatter};
use std::rc::Rc;

use super::shared::args::{Chosen, LookedUp, WriteArgs};
use super::shared::field::{Field, Values};
use super::shared::form::{Form, NoPlan, Opened, Selection, only};
use crate::cli::exit::Failure;
use crate::cli::flags::{OnWorkload, WriteFlags};
use crate::model::{Ability, Autoscaler, parse_count};
use crate::plan::Plan;
use crate::plan::change::{Change, Intent};
use crate::plan::impact::Impact;
use crate::plan::refusal::{ChangedMeanwhile, Found, Refusal, refuse};
use crate::plan::subject::Subject;
use crate::plan::warning::WarningId;
use crate::plan::will_be_undone::autoscalers_unread;
use crate::plan::write::{FieldChange, Receipt, Write};

#[derive(Debug)]
pub struct SetBounds {
    pub from: Bounds,
    pub to: Bounds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub min: u32,
    pub max: u32,
}

impl Bounds {
    /// Moved no further than it takes to bring the count from `now` to `wanted`.
    pub fn forcing(self, now: u32, wanted: u32) -> Self {
        if wanted > now {
            Self {
                min: wanted,
                max: self.max.max(wanted),
            }
        } else {
            Self {
                min: self.min.min(wanted),
                max: wanted,
            }
        }
    }

    pub fn of(subject: Subject) -> Result<Self, Refusal> {
        let &Autoscaler { min, max, .. } = autoscaler_of(subject)?;
        Ok(Self { min, max })
    }
}

impl Display for Bounds {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}–{}", self.min, self.max)
    }
}

fn autoscaler_of(subject: Subject<'_>) -> Result<&Autoscaler, Refusal> {
    if let Some(why) = autoscalers_unread(subject.model) {
        return refuse(format!("its autoscaler is unknown: {why}"));
    }
    match subject.model.autoscaler_of(subject.workload) {
        Some(autoscaler) => Ok(autoscaler),
        None => refuse(format!(
            "no HorizontalPodAutoscaler scales {reference}",
            reference = subject.workload.reference()
        )),
    }
}

impl Change for SetBounds {
    fn ability(&self) -> Ability {
        Ability::Scale
    }

    fn stale(&self, subject: Subject) -> Option<ChangedMeanwhile> {
        let autoscaler = subject.model.autoscaler_of(subject.workload)?;
        let (min, max) = (autoscaler.min, autoscaler.max);
        let now = Bounds { min, max };
        (now != self.from).then(|| ChangedMeanwhile {
            found: Found::Bounds { min, max },
            has_arrived: now == self.to,
            by: autoscaler.spec_manager.clone(),
        })
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let Self { from, to } = *self;
        let autoscaler = autoscaler_of(subject)?;
        if to.min > to.max {
            return refuse(format!(
                "the minimum, {}, is above the maximum, {}",
                to.min, to.max
            ));
        }
        if to.min == 0 && from.min > 0 {
            return refuse(
                "the minimum must be at least 1: scale to 0 to switch the autoscaler off",
            );
        }
        let reference = format!("hpa/{}", autoscaler.name);
        let fields = vec![
            FieldChange::new(&["spec", "minReplicas"], from.min, to.min),
            FieldChange::new(&["spec", "maxReplicas"], from.max, to.max),
        ];
        let command = subject.patch_command(&reference, &fields);
        let object = autoscaler.object();
        let summary = format!("set the bounds of {reference} {from} → {to}");
        let mut plan = Plan::new(subject, summary, vec![Write::Patch(object, fields)]);
        plan.commands.push(command);
        let replicas = subject.workload.desired;
        plan.note(match replicas.clamp(to.min, to.max) {
            _ if replicas == 0 => "The autoscaler stays off while replicas is 0.".into(),
            clamped if clamped == replicas => {
                format!("The current {replicas} replicas are within these bounds.")
            }
            clamped => format!("The HPA will scale {replicas} → {clamped} within about 15 s."),
        });
        // An autoscaler that was held back by its maximum goes on to what its metrics call for.
        let wanted = autoscaler.called_for.filter(|_| autoscaler.is_capped());
        let next = wanted.unwrap_or(replicas).clamp(to.min, to.max);
        if replicas > 0 && next != replicas {
            plan.impact = Some(Impact::of_scale(subject, next, &subject.predict(next)));
        }
        if to.max < from.max && to.max <= replicas {
            plan.warn(
                WarningId::Hpa,
                format!(
                    "The HPA can then add no pod above {}, whatever the load.",
                    to.max
                ),
            );
        }
        if let Some(scaled_object) = autoscaler.scaled_object.clone() {
            plan.warn(
                WarningId::Keda,
                format!(
                    "KEDA will put these bounds back. Edit ScaledObject {scaled_object} instead."
                ),
            );
        }
        Ok(plan)
    }

    fn inverse(&self, _: &[Receipt]) -> Option<Rc<dyn Change>> {
        Some(Rc::new(Self {
            from: self.to,
            to: self.from,
        }))
    }
}

const MIN: &str = "Minimum";
const MAX: &str = "Maximum";

#[derive(Debug)]
struct BoundsForm {
    from: Bounds,
    suggested_max: u32,
}

pub fn open(on: &Selection) -> Opened {
    let from = Bounds::of(on.subject)?;
    let suggested_max = match on.subject.model.autoscaler_of(on.subject.workload) {
        Some(autoscaler) if autoscaler.is_capped() => autoscaler.roomier_maximum(),
        _ => from.max,
    };
    Ok(Box::new(BoundsForm {
        from,
        suggested_max,
    }))
}

impl Form for BoundsForm {
    fn title(&self) -> &'static str {
        "Autoscaler bounds"
    }

    fn fields(&self, _: Subject) -> Vec<Field> {
        vec![
            Field::text(MIN, self.from.min),
            Field::text(MAX, self.suggested_max),
        ]
    }

    fn intents(&mut self, values: &Values, subject: Subject) -> Result<Vec<Intent>, NoPlan> {
        let to = Bounds {
            min: parse_count(values.text(MIN))?,
            max: parse_count(values.text(MAX))?,
        };
        only(
            subject,
            SetBounds {
                from: self.from,
                to,
            },
        )
    }
}

/// Set the minimum and maximum of a workload's autoscaler
#[derive(Args)]
#[command(visible_alias = "hpa", group(ArgGroup::new("bound").required(true).multiple(true)))]
pub struct BoundsArgs {
    #[command(flatten)]
    on: OnWorkload,
    /// The new minimum
    #[arg(long, value_name = "N", group = "bound", value_parser = parse_count)]
    min: Option<u32>,
    /// The new maximum
    #[arg(long, value_name = "N", group = "bound", value_parser = parse_count)]
    max: Option<u32>,
}

impl WriteArgs for BoundsArgs {
    fn targets_and_flags(&self) -> (&[String], WriteFlags) {
        (&self.on.target, self.on.flags)
    }

    fn intents(&self, chosen: Chosen, _: LookedUp) -> Result<Vec<Intent>, Failure> {
        let from = Bounds::of(chosen.only_workload()?)?;
        let to = Bounds {
            min: self.min.unwrap_or(from.min),
            max: self.max.unwrap_or(from.max),
        };
        chosen.for_the_workload(SetBounds { from, to })
    }
}

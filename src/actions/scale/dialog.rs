//! The replica count.

use super::plan::Scale;
use crate::actions::bounds::{Bounds, SetBounds};
use crate::actions::shared::field::{Field, Values};
use crate::actions::shared::form::{Form, NoPlan, Opened, Selection, only};
use crate::model::parse_count;
use crate::plan::change::Intent;
use crate::plan::subject::Subject;

const REPLICAS: &str = "Replicas";
const THROUGH: &str = "How";

#[derive(Debug)]
struct ScaleForm {
    from: u32,
    suggested: u32,
    /// Of an autoscaler that would undo a plain scale.
    bounds: Option<Bounds>,
}

pub fn open(on: &Selection, step: i32) -> Opened {
    let from = on.subject.workload.desired;
    Ok(Box::new(ScaleForm {
        from,
        suggested: from.saturating_add_signed(step),
        bounds: if from > 0 {
            Bounds::of(on.subject).ok()
        } else {
            None
        },
    }))
}

impl Form for ScaleForm {
    fn title(&self) -> &'static str {
        "Scale"
    }

    fn fields(&self, _: Subject) -> Vec<Field> {
        let mut fields = vec![Field::text(REPLICAS, self.suggested)];
        if self.bounds.is_some() {
            fields.push(Field::choice(
                THROUGH,
                ["move the HPA's bounds", "set only the replicas"],
                0,
            ));
        }
        fields
    }

    fn intents(&mut self, values: &Values, subject: Subject) -> Result<Vec<Intent>, NoPlan> {
        let to = parse_count(values.text(REPLICAS))?;
        // Zero switches the autoscaler off, and so holds by itself.
        if let (Some(from), Some(0)) = (self.bounds, values.choice(THROUGH))
            && ![0, self.from].contains(&to)
        {
            let to = from.forcing(self.from, to);
            return only(subject, SetBounds { from, to });
        }
        only(
            subject,
            Scale {
                from: self.from,
                to,
                at_once: false,
            },
        )
    }

    fn shortcuts(&self) -> &'static [(&'static str, &'static str)] {
        &[("+ -", "step")]
    }

    fn shortcut(&self, key: &str, values: &Values) -> Option<Field> {
        let step = match key {
            "+" | "=" => 1,
            "-" => -1,
            _ => return None,
        };
        let replicas = parse_count(values.text(REPLICAS)).ok()?;
        Some(Field::text(REPLICAS, replicas.saturating_add_signed(step)))
    }
}

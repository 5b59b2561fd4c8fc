//! An autoscaler's bounds.

use crate::app::field::{Field, Values};
use crate::app::form::{Form, Hold, Opened, Selection, only};
use crate::change::changes::bounds::{Bounds, SetBounds};
use crate::change::intent::Intent;
use crate::change::subject::Subject;
use crate::model::parse_count;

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

    fn intents(&mut self, values: &Values, subject: Subject) -> Result<Vec<Intent>, Hold> {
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

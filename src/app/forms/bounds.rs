//! An autoscaler's bounds.

use crate::app::field::{Field, Values};
use crate::app::form::{Form, Hold, Opened, Selection};
use crate::change::{Bounds, Change, SetBounds, Subject};
use crate::model::parse_count;
use std::rc::Rc;

const MIN: &str = "Minimum";
const MAX: &str = "Maximum";

#[derive(Debug)]
struct BoundsForm {
    from: Bounds,
}

pub fn open(on: &Selection) -> Opened {
    Ok(Box::new(BoundsForm {
        from: Bounds::of(on.subject)?,
    }))
}

impl Form for BoundsForm {
    fn title(&self) -> &'static str {
        "Autoscaler bounds"
    }

    fn fields(&self, _: Subject) -> Vec<Field> {
        vec![
            Field::text(MIN, self.from.min),
            Field::text(MAX, self.from.max),
        ]
    }

    fn change(&mut self, values: &Values, _: Subject) -> Result<Rc<dyn Change>, Hold> {
        let to = Bounds {
            min: parse_count(values.text(MIN))?,
            max: parse_count(values.text(MAX))?,
        };
        Ok(Rc::new(SetBounds {
            from: self.from,
            to,
        }))
    }
}

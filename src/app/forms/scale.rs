//! The replica count.

use crate::app::field::{Field, Values};
use crate::app::form::{Form, Hold, Opened, Selection};
use crate::change::{Change, Scale, Subject};
use crate::model::parse_count;
use std::rc::Rc;

const REPLICAS: &str = "Replicas";

#[derive(Debug)]
struct ScaleForm {
    from: u32,
    suggested: u32,
}

pub fn open(on: &Selection, step: i32) -> Opened {
    let from = on.subject.workload.desired;
    Ok(Box::new(ScaleForm {
        from,
        suggested: from.saturating_add_signed(step),
    }))
}

impl Form for ScaleForm {
    fn title(&self) -> &'static str {
        "Scale"
    }

    fn fields(&self, _: Subject) -> Vec<Field> {
        vec![Field::text(REPLICAS, self.suggested)]
    }

    fn change(&mut self, values: &Values, _: Subject) -> Result<Rc<dyn Change>, Hold> {
        let to = parse_count(values.text(REPLICAS))?;
        Ok(Rc::new(Scale {
            from: self.from,
            to,
            at_once: false,
        }))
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

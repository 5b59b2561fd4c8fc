//! The deletion cost of the chosen pods, or of all on their node.

use crate::app::field::{Field, Values};
use crate::app::form::{Form, Hold, Opened, Selection, only};
use crate::change::changes::cost::{CostEdit, GOES_FIRST, PROTECTED, SetCosts};
use crate::change::intent::Intent;
use crate::change::subject::Subject;
use crate::model::{Pod, Text, count_of, parse_cost};

const COST: &str = "Cost";
const PODS: &str = "Pods";
const CLEAR: &str = "clear";

#[derive(Debug)]
struct CostForm {
    suggested: i32,
    chosen: Vec<CostEdit>,
    /// Where their node has more of the workload's pods.
    on_node: Option<(Text, Vec<CostEdit>)>,
}

pub fn open(on: &Selection) -> Opened {
    let chosen: Vec<&Pod> = on
        .pods
        .iter()
        .filter_map(|uid| on.subject.model.pod(*uid))
        .collect();
    let mut form = CostForm {
        suggested: chosen.first().map_or(0, |pod| pod.effective_cost()),
        chosen: chosen.iter().map(|pod| CostEdit::new(pod, None)).collect(),
        on_node: None,
    };
    if let Some(Pod { node, .. }) = chosen.first()
        && !node.is_empty()
        && chosen.iter().all(|pod| pod.node == *node)
    {
        let on_node = on.subject.active_pods().filter(|pod| pod.node == *node);
        let edits: Vec<CostEdit> = on_node.map(|pod| CostEdit::new(pod, None)).collect();
        form.on_node = (edits.len() > chosen.len()).then(|| (Text::clone(node), edits));
    }
    Ok(Box::new(form))
}

impl Form for CostForm {
    fn title(&self) -> &'static str {
        "Deletion cost"
    }

    fn fields(&self, _: Subject) -> Vec<Field> {
        let mut fields = vec![Field::text(COST, self.suggested)];
        if let Some((node, all)) = &self.on_node {
            let chosen = format!("the {} chosen", count_of(self.chosen.len(), "pod"));
            fields.push(Field::choice(
                PODS,
                [chosen, format!("all {} on {node}", all.len())],
                0,
            ));
        }
        fields
    }

    fn intents(&mut self, values: &Values, subject: Subject) -> Result<Vec<Intent>, Hold> {
        let to = match values.text(COST) {
            CLEAR => None,
            typed => Some(Text::from(parse_cost(typed)?.to_string())),
        };
        let mut edits = match (values.choice(PODS), &self.on_node) {
            (Some(1), Some((_, all))) => all.clone(),
            _ => self.chosen.clone(),
        };
        edits.iter_mut().for_each(|edit| edit.to.clone_from(&to));
        only(subject, SetCosts(edits))
    }

    fn shortcuts(&self) -> &'static [(&'static str, &'static str)] {
        &[("f", "goes first"), ("p", "protect"), ("c", "clear")]
    }

    fn shortcut(&self, key: &str, _: &Values) -> Option<Field> {
        match key {
            "f" => Some(Field::text(COST, GOES_FIRST)),
            "p" => Some(Field::text(COST, PROTECTED)),
            "c" => Some(Field::text(COST, CLEAR)),
            _ => None,
        }
    }
}

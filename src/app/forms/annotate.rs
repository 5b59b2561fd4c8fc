//! One annotation, on the chosen pods or else on the workload.

use crate::app::field::{Field, Values};
use crate::app::form::{Form, Hold, Opened, Selection, only};
use crate::app::message::{Fetch, Fetched, Loadable};
use crate::change::changes::annotate::Annotate;
use crate::change::intent::Intent;
use crate::change::subject::Subject;
use crate::model::{Annotated, FLUX_SWITCH, GitOps, ObjectRef, Workload};

const ANNOTATION: &str = "Annotation";

#[derive(Debug)]
struct AnnotateForm {
    objects: Vec<ObjectRef>,
    suggested: String,
    found: Loadable<Vec<Annotated>>,
}

pub fn open(on: &Selection) -> Opened {
    let workload = on.subject.workload;
    let pods = on.pods.iter().filter_map(|uid| on.subject.model.pod(*uid));
    let mut objects: Vec<ObjectRef> = pods.map(|pod| workload.pod_object(pod)).collect();
    let (switch, off) = FLUX_SWITCH;
    let suggested = match &workload.gitops {
        _ if !on.pods.is_empty() => String::new(),
        Some(GitOps::FluxKustomization(_)) => format!("{switch}={off}"),
        Some(GitOps::FluxSwitchedOff(_)) => format!("{switch}-"),
        _ => String::new(),
    };
    objects.extend(on.pods.is_empty().then(|| workload.object()));
    Ok(Box::new(AnnotateForm {
        objects,
        suggested,
        found: Loadable::Loading,
    }))
}

impl Form for AnnotateForm {
    fn title(&self) -> &'static str {
        "Annotate"
    }

    fn fields(&self, _: Subject) -> Vec<Field> {
        vec![Field::text(ANNOTATION, &self.suggested)]
    }

    fn intents(&mut self, values: &Values, subject: Subject) -> Result<Vec<Intent>, Hold> {
        let found = self.found.get("Reading the annotations")?;
        let edit = match values.whole_text(ANNOTATION)? {
            "" => return Err(Hold::Waiting("Type KEY=VALUE, or KEY- to remove one")),
            typed => typed.parse()?,
        };
        only(subject, Annotate::new(found, &[edit], true)?)
    }

    fn fetch(&self, _: &Workload) -> Option<Fetch> {
        Some(Fetch::Annotations(self.objects.clone()))
    }

    fn receive(&mut self, fetched: Fetched) {
        match fetched {
            Fetched::Annotations(found) => self.found = Loadable::Loaded(found),
            Fetched::Failed(why) => self.found = Loadable::Failed(why),
            _ => {}
        }
    }
}

//! What is said of ConfigMaps that have changed, or gone.

use crate::model::{ConfigChange, StoredRevision, Tool, count_of};
use crate::plan::subject::Subject;
use crate::plan::warning::{Warning, WarningId};

pub fn config_warnings(subject: Subject) -> Vec<Warning> {
    let configuration = subject.configuration();
    let since = if configuration.has_serving_pods() {
        ", after the serving pods started"
    } else {
        ""
    };
    let warn = |change: ConfigChange| {
        WarningId::ConfigChanged.says(format!("{}{since}.", change.sentence(subject.now)))
    };
    configuration.changes().into_iter().map(warn).collect()
}

/// Said only of a workload in trouble.
pub fn config_unchecked(subject: Subject) -> Option<String> {
    subject.rollout.causes.first()?;
    subject
        .configuration()
        .unchecked(&subject.workload.template)
}

/// For trouble that came with nothing but this change.
pub fn put_the_values_back(change: ConfigChange, subject: Subject) -> String {
    let how = match subject.workload.gitops.as_ref().map(|gitops| gitops.tool) {
        Some(Tool::Helm) => ", as a Helm rollback does",
        Some(_) => ", in its source",
        None => "",
    };
    let mut advice = format!(
        "Put the old values back in ConfigMap {}{how}. Nothing else has changed, so an undo would \
         not help.",
        change.name
    );
    if subject.configuration().has_serving_pods() {
        let pods = count_of(subject.rollout.pods.ready, "ready pod");
        advice += &format!(" Do not delete the {pods}: only they still have the old values.");
    }
    advice
}

pub fn warnings_of_an_undo(target: &StoredRevision, subject: Subject) -> Vec<Warning> {
    let (configuration, number) = (subject.configuration(), target.number);
    let mut warnings = Vec::new();
    for change in configuration.changes_after(number, &target.summary) {
        warnings.push(WarningId::ConfigChanged.says(format!(
            "{}, and an undo does not put that back. New pods will start with the new values.",
            change.sentence(subject.now)
        )));
    }
    warnings
}

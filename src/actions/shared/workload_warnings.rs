//! What is worth knowing about a workload before anyone changes it.

use super::config_warnings::config_warnings;
use super::request_warnings::request_warnings;
use crate::actions::policy::fields::PolicyFields;
use crate::actions::policy::young_pods::young_pods_at_risk;
use crate::plan::subject::Subject;
use crate::plan::warning::{Warning, WarningId};
use crate::plan::will_be_undone::fight_over_replicas;

pub fn workload_warnings(subject: Subject) -> Vec<Warning> {
    let workload = subject.workload;
    let mut warnings = Vec::new();
    let reference = workload.reference();
    if subject.rollout.is_left_paused() {
        let resume = subject.own_command(&["resume", &reference]);
        warnings.push(WarningId::LeftPaused.says(format!(
            "A pacer left it paused. To resume it, press F or run: {resume}"
        )));
    }
    let mend = || subject.own_command(&["policy", &reference, "termination-complete"]);
    if PolicyFields::of(workload).is_at_a_half_step() {
        warnings.push(WarningId::HalfStep.says(format!(
            "An earlier rollout-top left it at a half step, which can cost a serving pod. To fix \
             that, press P or run: {mend}",
            mend = mend()
        )));
    } else if subject.has_an_old_switch() {
        warnings.push(WarningId::OldSwitch.says(format!(
            "An earlier rollout-top switched it with a hold, which can cost serving pods. To \
             lift the hold, press P or run: {mend}",
            mend = mend()
        )));
    }
    // The next release may come from a pipeline, which sees no plan.
    if workload.has_a_hold() && subject.rollout.pods.failing > 0 {
        let at_risk = young_pods_at_risk(subject, workload.strategy_fields, None);
        warnings.extend(at_risk.map(|message| WarningId::Floor.says(message)));
    }
    warnings.extend(fight_over_replicas(subject));
    warnings.extend(config_warnings(subject));
    warnings.extend(request_warnings(subject));
    warnings
}

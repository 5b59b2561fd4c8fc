//! The ConfigMaps that the new pods cannot start without.

use super::finding::{Certainty, Findings};
use super::pods::NewPods;
use crate::causes::MISCONFIGURED;
use crate::model::{ObjectName, Reading};

pub fn check(new: NewPods, findings: &mut Findings) {
    let used = new.after.template.config_maps.iter();
    for name in used.filter(|it| !it.is_optional).map(|it| &it.name) {
        let object = ObjectName::config_map(&new.after.namespace, name);
        match new.subject.model.reading(&object) {
            Some(Reading::Missing) => findings.add(
                MISCONFIGURED,
                Certainty::Blocks,
                format!(
                    "The new pods use ConfigMap {name}, which does not exist, so none can start."
                ),
            ),
            Some(Reading::Failed(why)) => findings.skip(&format!("ConfigMap {name}"), why),
            _ => {}
        }
    }
}

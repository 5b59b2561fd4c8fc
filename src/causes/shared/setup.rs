//! What the rules about a pod's volumes and network share.

use std::time::Duration;

use super::context::{Reports, RuleContext};
use super::diagnosis::Symptom;
use crate::model::{Pod, Time};

/// The kubelet's first retries are closer together than this.
const LEAST_SILENCE: Duration = Duration::from_secs(20);
/// The kubelet posts 25 Events about a pod, and then one in five minutes. Some of the 25 are Normal
/// ones, which we do not see.
pub const BURST: u32 = 20;

/// Since when the pod has been waiting for its volumes and network, if it still is.
pub fn setting_up_since(pod: &Pod) -> Option<Time> {
    match pod.diagnosis.as_deref() {
        _ if !pod.is_active() => None,
        None => Some(pod.created),
        Some(diagnosis) if diagnosis.symptom == Symptom::SettingUp => {
            Some(diagnosis.since.unwrap_or(pod.created))
        }
        Some(_) => None,
    }
}

/// The status does not change while an image is pulled, so it cannot show that a failure is over.
/// But retries back off by doubling, and one that has kept quiet for twice as long as it had been
/// failing has stopped, unless the kubelet is holding its Events back.
pub fn still_failing<'a>(
    pod: &Pod,
    reasons: &'static [&str],
    context: &RuleContext<'a>,
) -> Option<Reports<'a>> {
    let since = setting_up_since(pod)?;
    let reports = context.reports(pod.uid, reasons)?;
    let posted = Reports::sum(context.store.events_about(pod.uid))?;
    if posted.count >= BURST && posted.latest.last_seen == reports.latest.last_seen {
        return Some(reports);
    }
    let last_seen = reports.latest.last_seen;
    let silence = LEAST_SILENCE.max(last_seen.since(since.min(reports.first_seen)) * 2);
    (!context.clock.is_past(last_seen + silence)).then_some(reports)
}

pub const FAILED_MOUNT: &[&str] = &["FailedMount", "FailedMapVolume"];

/// Whether a mount fails for want of a ConfigMap or Secret, as opposed to a disk.
pub fn lacks_an_object(reports: Reports) -> bool {
    let message = &reports.latest.message;
    let names_one = message.contains("configmap \"") || message.contains("secret \"");
    (names_one && message.contains("not found")) || message.contains("non-existent")
}

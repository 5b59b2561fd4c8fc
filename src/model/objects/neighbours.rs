//! Objects beside a workload that act on it or speak of it.

use super::manager::{FieldManager, SpecOwner};
use super::text::Text;
use super::time::Time;
use super::uid::Uid;
use super::unreverted_change::Noted;
use super::workload::Workload;
use crate::model::kinds::kind::{ObjectRef, Resource};

#[derive(Clone, Debug, PartialEq)]
pub struct Autoscaler {
    pub uid: Uid,
    pub version: u64,
    pub namespace: Text,
    pub name: Text,
    pub target_group: Text,
    pub target_kind: Text,
    pub target_name: Text,
    pub min: u32,
    pub max: u32,
    /// Each is absent until the autoscaler has reported it.
    pub current: Option<u32>,
    pub desired: Option<u32>,
    /// `cpu 72%/60%`, one for each metric.
    pub metrics: Vec<Text>,
    /// What its metrics call for, whatever the bounds.
    pub called_for: Option<u32>,
    /// The reason of the condition that holds it back, such as `TooManyReplicas`.
    pub limit: Option<Text>,
    /// False while it cannot compute a count. It still enforces its bounds.
    pub active: bool,
    /// The KEDA ScaledObject that owns it.
    pub scaled_object: Option<Text>,
    pub spec_manager: Option<FieldManager>,
    pub spec_owners: Box<[SpecOwner]>,
    pub note: Option<Noted>,
}

impl Autoscaler {
    pub fn object(&self) -> ObjectRef {
        ObjectRef {
            resource: Resource::Autoscalers,
            namespace: self.namespace.clone(),
            name: self.name.clone(),
            uid: self.uid,
            as_of: None,
        }
    }

    /// Its conditions outlast a change of bounds until its next round, so the count must agree.
    pub fn is_capped(&self) -> bool {
        self.limit.as_deref() == Some("TooManyReplicas") && self.desired >= Some(self.max)
    }

    /// What its metrics call for, or else half as many again.
    pub fn roomier_maximum(&self) -> u32 {
        match self.called_for {
            Some(count) if count > self.max => count,
            _ => self.max.saturating_add(self.max.div_ceil(2)),
        }
    }

    pub fn scales(&self, workload: &Workload) -> bool {
        self.target_name == workload.name
            && self.namespace == workload.namespace
            && self.target_kind == workload.kind.name()
            // Old manifests leave the API version out, or name the retired `extensions` group.
            && ["", "extensions", workload.kind.resource().group()].contains(&&*self.target_group)
    }

    pub fn label(&self) -> String {
        format!(
            "{} {}–{}",
            if self.scaled_object.is_some() {
                "KEDA HPA"
            } else {
                "HPA"
            },
            self.min,
            self.max
        )
    }

    pub fn describe(&self) -> String {
        let current = self
            .current
            .map(|current| format!("{current} now, "))
            .unwrap_or_default();
        let desired = self.desired.map_or("no count computed".into(), |desired| {
            format!("wants {desired}")
        });
        let counts = format!("{}: {current}{desired}", self.label());
        let limit = self.limit.as_deref().map(limit_in_words);
        let parts = std::iter::once(counts)
            .chain(self.metrics.iter().map(ToString::to_string))
            .chain(limit);
        parts.collect::<Vec<_>>().join(" · ")
    }
}

/// The reason of the Events that we post.
pub const OUR_REASON: &str = "RolloutTop";

/// A Kubernetes Event.
#[derive(Clone, Debug, PartialEq)]
pub struct ClusterEvent {
    pub uid: Uid,
    pub version: u64,
    pub about: Uid,
    pub about_kind: Text,
    pub about_name: Text,
    pub warning: bool,
    pub reason: Text,
    /// Less an application's own text.
    pub message: Text,
    /// If that is more. It is shown only on request.
    pub whole_message: Option<Box<str>>,
    pub count: u32,
    pub first_seen: Time,
    pub last_seen: Time,
}

impl ClusterEvent {
    pub fn in_full(&self) -> &str {
        self.whole_message.as_deref().unwrap_or(&self.message)
    }
}

fn limit_in_words(reason: &str) -> String {
    let words = match reason {
        "TooManyReplicas" => "at its maximum",
        "TooFewReplicas" => "at its minimum",
        "ScaleUpLimit" => "scaling up as fast as it may",
        "ScaleDownLimit" => "scaling down as fast as it may",
        "ScalingDisabled" => "off while the workload is at 0",
        _ if reason.ends_with("Metric") => return format!("cannot read its metrics ({reason})"),
        _ => return format!("cannot scale ({reason})"),
    };
    words.into()
}

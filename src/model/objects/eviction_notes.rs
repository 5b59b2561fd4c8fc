//! What a pod's annotations say about evicting it.

use std::time::Duration;

use super::input::parse_duration;
use super::note_labels::{decode_time, encode_time};
use super::time::Time;

pub const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";
pub const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
/// A stored format: see docs/reference.md.
pub const EVICTING_ANNOTATION: &str = "rollout-top/evicting";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct EvictionNotes {
    pub protection: Option<Protection>,
    pub notice: Option<EvictionNotice>,
}

/// Keeps a node autoscaler from evicting the pod.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protection {
    FromKarpenter { until: Option<Time> },
    FromTheClusterAutoscaler,
}

/// Someone's word that they are about to evict the pod. Every watch shows notices in the same
/// order, so operators who act at once agree on who goes first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct EvictionNotice {
    pub at: Time,
    /// Of the pod, when the notice was first seen.
    pub version: u64,
}

impl EvictionNotice {
    /// For so long, whoever gave it may act on it.
    pub const IS_FRESH: Duration = Duration::from_secs(20);
    /// Long enough for the eviction to land. Whoever gave the notice may have gone since.
    pub const LASTS: Duration = Duration::from_secs(60);

    pub fn encode(at: Time) -> String {
        format!("v1_{}", encode_time(at))
    }

    pub fn decode(text: &str, version: u64) -> Option<Self> {
        let at = decode_time(text.strip_prefix("v1_")?)?;
        Some(Self { at, version })
    }

    pub fn holds_at(self, now: Time) -> bool {
        now < self.at + Self::LASTS && self.at < now + Self::LASTS
    }
}

impl Protection {
    /// Karpenter takes `true`, or a time from the pod's start.
    pub fn of(do_not_disrupt: &str, safe_to_evict: &str, started: Time) -> Option<Self> {
        match do_not_disrupt {
            "" | "false" => (safe_to_evict == "false").then_some(Self::FromTheClusterAutoscaler),
            "true" => Some(Self::FromKarpenter { until: None }),
            duration => {
                let until = Some(started + parse_duration(duration).ok()?);
                Some(Self::FromKarpenter { until })
            }
        }
    }

    pub fn holds_at(self, now: Time) -> bool {
        !matches!(self, Self::FromKarpenter { until: Some(until) } if until <= now)
    }

    pub fn annotation(self) -> &'static str {
        match self {
            Self::FromKarpenter { .. } => DO_NOT_DISRUPT,
            Self::FromTheClusterAutoscaler => SAFE_TO_EVICT,
        }
    }

    pub fn keeps_away(self) -> &'static str {
        match self {
            Self::FromKarpenter { .. } => "Karpenter",
            Self::FromTheClusterAutoscaler => "the cluster autoscaler",
        }
    }
}

impl EvictionNotes {
    pub fn carry_on_from(&mut self, earlier: &Self) {
        // A second operator's notice must not cost the first one their place.
        if let (Some(notice), Some(earlier)) = (&mut self.notice, earlier.notice)
            && notice.at <= earlier.at + EvictionNotice::IS_FRESH
        {
            notice.version = earlier.version;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_notice_of_format_1_is_read_and_lapses() {
        let notice = EvictionNotice::decode("v1_1798761600", 7).unwrap();
        assert_eq!(notice.at.rfc3339(), "2027-01-01T00:00:00Z");
        assert_eq!(EvictionNotice::encode(notice.at), "v1_1798761600");
        let holds_after = |seconds| notice.holds_at(notice.at + Duration::from_secs(seconds));
        assert_eq!([0, 59, 60].map(holds_after), [true, true, false]);
    }

    #[test]
    fn karpenters_protection_can_run_out() {
        let started = Time::from_millis(1_000);
        let holds = |value| {
            let protection = Protection::of(value, "", started);
            protection.is_some_and(|it| it.holds_at(started + Duration::from_secs(600)))
        };
        let values = ["true", "1h30m", "5m", "false", "maybe"];
        assert_eq!(values.map(holds), [true, true, false, false, false]);
    }
}

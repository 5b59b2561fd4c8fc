//! How many more of a workload's pods its ResourceQuotas will admit.

use std::fmt::{self, Display, Formatter};

use crate::model::objects::quantity::Quantity;
use crate::model::objects::quota::{Quota, QuotaLimit};
use crate::model::objects::text::Text;
use crate::model::objects::time::Time;
use crate::model::objects::workload::Workload;
use crate::model::store::Store;

/// By the limit that leaves the least.
#[derive(Clone, Debug, PartialEq)]
pub struct Headroom {
    pub quota: Text,
    pub limit: QuotaLimit,
    /// Negative if so many must go before the quota is even met.
    pub pods: i64,
    pub updated: Time,
}

/// What admission said of a pod, with all that webhooks and LimitRanges had added to it.
pub struct Overrun<'a> {
    quota: &'a str,
    requested: &'a str,
}

impl<'a> Overrun<'a> {
    pub fn in_message(message: &'a str) -> Option<Self> {
        let (_, rest) = message.split_once("exceeded quota: ")?;
        let (quota, rest) = rest.split_once(", requested: ")?;
        let (requested, _) = rest.split_once(", used: ")?;
        Some(Self { quota, requested })
    }

    fn demand(&self, resource: &str) -> Option<u64> {
        let mut pairs = self
            .requested
            .split(',')
            .filter_map(|pair| pair.split_once('='));
        let (_, amount) = pairs.find(|(name, _)| *name == resource)?;
        Some(amount.parse::<Quantity>().ok()?.millis)
    }
}

impl Headroom {
    /// `None` if no quota that we can read limits its pods.
    pub fn of(workload: &Workload, overrun: Option<&Overrun>, store: &Store) -> Option<Self> {
        let has_refused =
            |quota: &Quota| overrun.is_some_and(|overrun| quota.name == overrun.quota);
        let mut tightest: Option<Self> = None;
        for quota in store.quotas.in_namespace(&workload.namespace) {
            let pod = store.quotas.demand(&workload.template, &workload.namespace);
            if !quota.covers(&pod) && !has_refused(quota) {
                continue;
            }
            for limit in &quota.limits {
                let reported = overrun.and_then(|overrun| overrun.demand(&limit.resource));
                let demand = reported.unwrap_or(pod.of(&limit.resource));
                let left = i128::from(limit.hard.millis) - i128::from(limit.used.millis);
                let Some(pods) = left.checked_div_euclid(demand.into()) else {
                    continue;
                };
                let pods = pods.clamp(i32::MIN.into(), i32::MAX.into()) as i64;
                if tightest.as_ref().is_none_or(|known| pods < known.pods) {
                    tightest = Some(Self {
                        quota: quota.name.clone(),
                        limit: limit.clone(),
                        pods,
                        updated: quota.updated,
                    });
                }
            }
        }
        tightest
    }

    /// With what its revisions were last told, if they are being refused.
    pub fn as_last_refused(workload: &Workload, store: &Store) -> Option<Self> {
        let mut revisions = store.existing_revisions_of(workload.uid);
        let overrun =
            revisions.find_map(|revision| Overrun::in_message(revision.create_failure.as_ref()?));
        Self::of(workload, overrun.as_ref(), store)
    }

    /// How many of its pods fit in all, if it has so many now.
    pub fn capacity(&self, footprint: u32) -> u32 {
        (self.pods + i64::from(footprint)).try_into().unwrap_or(0)
    }
}

/// `compute (requests.cpu 4/4)`.
impl Display for Headroom {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let QuotaLimit {
            resource,
            hard,
            used,
        } = &self.limit;
        write!(
            out,
            "{} ({resource} {}/{})",
            self.quota, used.text, hard.text
        )
    }
}

//! What a run is about, what it leaves out, and whether it can be believed.

use std::fmt::{self, Display, Formatter};

use super::phrases::count_of;
use crate::model::{BlindSpot, Health, Omissions, Scope, Text, Workload};

impl Scope {
    /// ` matching app=web`, for a sentence.
    pub fn matching(&self) -> String {
        self.selector
            .as_ref()
            .map(|selector| format!(" matching {selector}"))
            .unwrap_or_default()
    }

    /// `namespace shop`, for a sentence.
    pub fn place(&self) -> String {
        self.namespace
            .as_ref()
            .map_or("any namespace".into(), |namespace| {
                format!("namespace {namespace}")
            })
    }
}

impl Workload {
    /// As short as the scope allows. A Deployment needs no kind, as on the command line.
    pub fn label(&self, scope: &Scope) -> String {
        let mut label = String::new();
        if scope.namespace.is_none() {
            label += &format!("{}/", self.namespace);
        }
        if !self.kind.is_deployment() {
            label += &format!("{}/", self.kind.short_name());
        }
        label + &self.name
    }
}

impl Omissions {
    /// `Left out: 2 finished Jobs (1 failed; --finished shows them), daemonsets (not permitted).`
    pub fn sentence(&self, how_to_unfold: &str) -> Option<String> {
        let failed = if self.failed_jobs > 0 {
            format!("{} failed; ", self.failed_jobs)
        } else {
            String::new()
        };
        let jobs = (self.finished_jobs > 0).then(|| {
            format!(
                "{} ({failed}{how_to_unfold})",
                count_of(self.finished_jobs, "finished Job")
            )
        });
        let pods = (self.unclaimed_terminating > 0).then(|| {
            format!(
                "{} with no workload here",
                count_of(self.unclaimed_terminating, "terminating pod")
            )
        });
        let parts: Vec<String> = jobs
            .into_iter()
            .chain(pods)
            .chain(self.unread.iter().map(ToString::to_string))
            .collect();
        (!parts.is_empty()).then(|| format!("Left out: {}.", parts.join(", ")))
    }

    /// For a list with no rows.
    pub fn nothing_found(&self, scope: &Scope) -> String {
        let what = match scope.targets.first() {
            Some(target) => target.to_string(),
            None if self.finished_jobs > 0 => "unfinished workloads".into(),
            None => "workloads".into(),
        };
        format!("No {what}{} in {}.", scope.matching(), scope.place())
    }
}

impl Display for BlindSpot {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Forbidden(resource) => write!(out, "{} (not permitted)", resource.plural()),
            Self::Unreadable(resource) => write!(out, "{} (not readable)", resource.plural()),
            Self::Undecoded(count) => write!(
                out,
                "{} that could not be decoded",
                count_of(*count, "object")
            ),
        }
    }
}

impl Health {
    /// Why the model cannot be believed, if it cannot.
    pub fn trouble(&self) -> Option<Text> {
        match self {
            Self::Live => None,
            Self::Loading => Some("loading".into()),
            Self::Unserved(resource) => {
                Some(format!("the server has no {}", resource.plural()).into())
            }
            Self::Stale { why, .. } | Self::Unreachable(why) | Self::Forbidden(why) => {
                Some(why.clone())
            }
        }
    }
}

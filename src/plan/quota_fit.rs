//! Whether the pods that a plan starts fit the namespace's quotas.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use super::subject::Subject;
use crate::model::{
    Demand, Headroom, Link, Quota, QuotaLimit, Resource, RevisionSummary, Template, Text, Workload,
    countdown,
};

#[derive(Clone, Debug)]
pub enum QuotaFit {
    Fits,
    /// They fit, as far as we can tell without these.
    Unread(Resource),
    /// Each starts only once an old pod has gone.
    InTurn {
        headroom: Headroom,
    },
    /// So many must wait for its terminating pods.
    Later {
        headroom: Headroom,
        pods: u32,
        within: Duration,
    },
    Short {
        headroom: Headroom,
        room: u32,
        wanted: u32,
    },
    /// The quota refuses a pod that does not state this resource.
    Unstated {
        quota: Text,
        resource: Text,
    },
}

impl QuotaFit {
    pub fn holds_pods_back(&self) -> bool {
        !matches!(self, Self::Fits | Self::Unread(_) | Self::InTurn { .. })
    }

    /// Whether they all start in the end, if that is known.
    pub fn fits(&self) -> Option<bool> {
        match self {
            Self::Unread(_) => None,
            Self::Fits | Self::InTurn { .. } | Self::Later { .. } => Some(true),
            Self::Short { .. } | Self::Unstated { .. } => Some(false),
        }
    }
}

impl Display for QuotaFit {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Fits => write!(out, "The new pods fit the quota."),
            Self::Unread(Resource::Quotas) => {
                write!(out, "Quotas cannot be read, so the new pods may not fit.")
            }
            Self::Unread(resource) => write!(
                out,
                "The new pods fit the quota, unless {} add to them: those cannot be read.",
                resource.plural()
            ),
            Self::InTurn { headroom } => write!(
                out,
                "The new pods fit quota {headroom} only as old ones end. The controller can then \
                 take minutes to try again."
            ),
            Self::Later {
                headroom,
                pods,
                within,
            } => write!(
                out,
                "Terminating pods still count against quota {headroom}, so {pods} new ones must \
                 wait for them, for up to {}. The controller may then need a nudge.",
                countdown(*within)
            ),
            Self::Short {
                headroom,
                room,
                wanted,
            } => write!(
                out,
                "Quota {headroom} has room for {room} of its pods, so {} will be refused.",
                wanted - room
            ),
            Self::Unstated { quota, resource } => write!(
                out,
                "Quota {quota} refuses the new pods, since a container does not state {resource}."
            ),
        }
    }
}

pub fn of_scale(subject: Subject, to: u32) -> Option<QuotaFit> {
    let (workload, pods) = (subject.workload, subject.rollout.pods);
    if to <= pods.active() {
        return None;
    }
    let Some(headroom) = Headroom::as_last_refused(workload, subject.model) else {
        return unstated(subject, &workload.template).or(unread(subject, &workload.template));
    };
    let room = headroom.capacity(pods.footprint());
    let at_once = headroom.capacity(pods.active());
    let shortage = match subject.rollout.last_due {
        _ if to > room => Some(QuotaFit::Short {
            headroom,
            room,
            wanted: to,
        }),
        Some(due) if to > at_once => Some(QuotaFit::Later {
            headroom,
            pods: to - at_once.max(pods.active()),
            within: due.since(subject.now),
        }),
        _ => None,
    };
    Some(verdict(subject, &workload.template, shortage))
}

/// A pod counts against a quota until it has ended.
pub fn of_replacement(subject: Subject) -> Option<QuotaFit> {
    let template = &subject.workload.template;
    let Some(headroom) = Headroom::as_last_refused(subject.workload, subject.model) else {
        return unstated(subject, template).or(unread(subject, template));
    };
    let wanted = subject.workload.desired;
    let room = headroom.capacity(subject.rollout.pods.footprint());
    let shortage = match headroom.pods {
        1.. => None,
        _ if room >= wanted => Some(QuotaFit::InTurn { headroom }),
        _ => Some(QuotaFit::Short {
            headroom,
            room,
            wanted,
        }),
    };
    Some(verdict(subject, template, shortage))
}

/// `kept` is the revision whose pods it already has. The controller keeps `floor` pods throughout.
pub fn of_rollout(
    subject: Subject,
    after: &Workload,
    kept: Option<&RevisionSummary>,
    floor: u32,
) -> Option<QuotaFit> {
    let has = kept.map_or(0, |kept| kept.pods.active());
    let wanted = after.to_update();
    if has >= wanted {
        return None;
    }
    let pod = demand(subject, &after.template);
    let mut turnovers = Vec::new();
    for quota in quotas(subject).filter(|quota| quota.covers(&pod)) {
        for limit in quota.limits.iter().filter(|it| pod.of(&it.resource) > 0) {
            let turnover = Turnover::new(subject, after, quota, limit, kept);
            turnovers.push((turnover.room(floor), turnover.headroom));
        }
    }
    let tightest = turnovers.iter().min_by_key(|(room, it)| (*room, it.pods));
    let Some((room, headroom)) = tightest.cloned() else {
        return unstated(subject, &after.template).or(unread(subject, &after.template));
    };
    let surge = after.strategy_fields.strategy.step(after.desired).surge;
    let full = turnovers.into_iter().map(|(_, headroom)| headroom);
    let mut full = full.filter(|it| it.pods < surge.min(wanted - has).into());
    let shortage = if has.saturating_add(room) < wanted {
        Some(QuotaFit::Short {
            headroom,
            room: has + room,
            wanted,
        })
    } else {
        full.next().map(|headroom| QuotaFit::InTurn { headroom })
    };
    Some(verdict(subject, &after.template, shortage))
}

/// One limit of a quota, as new pods take the place of old ones.
struct Turnover {
    headroom: Headroom,
    left: i128,
    needs: i128,
    /// What each old pod gives back, in the order in which they go.
    frees: Vec<i128>,
    /// Of all its revisions.
    active: u32,
}

impl Turnover {
    fn new(
        subject: Subject,
        after: &Workload,
        quota: &Quota,
        limit: &QuotaLimit,
        kept: Option<&RevisionSummary>,
    ) -> Self {
        let unused = i128::from(limit.hard.millis) - i128::from(limit.used.millis);
        let (mut left, mut unready, mut ready) = (unused, Vec::new(), Vec::new());
        for revision in &subject.rollout.revisions {
            let pod = demand_of_revision(subject, revision, &after.template);
            let takes = i128::from(pod.of(&limit.resource)) * i128::from(quota.covers(&pod));
            let pods = revision.pods;
            left += takes * i128::from(pods.terminating);
            if kept.is_none_or(|kept| kept.uid != revision.uid) {
                unready.extend((pods.ready..pods.active()).map(|_| takes));
                ready.extend((0..pods.ready).map(|_| takes));
            }
        }
        let mut active = subject.rollout.pods.active();
        // A Deployment that grows and rolls at once scales its old pods up first.
        if let (Some(&takes), None, true) = (ready.last(), kept, after.kind.is_deployment()) {
            let wanted = i128::from(after.desired.saturating_sub(active));
            let added = wanted.min(left.checked_div(takes).unwrap_or(wanted)).max(0);
            unready.extend((0..added).map(|_| takes));
            (left, active) = (left - added * takes, active + added as u32);
        }
        let needs = i128::from(demand(subject, &after.template).of(&limit.resource));
        let pods = unused
            .div_euclid(needs)
            .clamp(i32::MIN.into(), i32::MAX.into());
        Self {
            headroom: Headroom {
                quota: quota.name.clone(),
                limit: limit.clone(),
                pods: pods as i64,
                updated: quota.updated,
            },
            left,
            needs,
            frees: [unready, ready].concat(),
            active,
        }
    }

    /// How many new pods start. Each one that is ready lets another old one go.
    fn room(&self, floor: u32) -> u32 {
        let mut old = self.frees.iter();
        let may_go_first = self.active.saturating_sub(floor) as usize;
        let mut left = self.left + old.by_ref().take(may_go_first).sum::<i128>();
        let mut started = 0;
        for frees in old {
            if left < self.needs {
                break;
            }
            (left, started) = (left - self.needs + frees, started + 1);
        }
        let all = started + left.max(0) / self.needs;
        all.try_into().unwrap_or(u32::MAX)
    }
}

/// With the sidecars that admission adds to `new`, where the revision's pods run them too.
pub fn demand_of_revision(subject: Subject, revision: &RevisionSummary, new: &Template) -> Demand {
    let stored = subject.model.revision(revision.uid);
    let mut template =
        Template::clone(stored.map_or(&subject.workload.template, |it| &it.template));
    let pods = subject.model.pods.backends_of(revision.uid);
    let running = pods
        .first()
        .into_iter()
        .flat_map(|(pod, _)| &pod.containers);
    let added = running.filter(|it| template.container(&it.name).is_none());
    let added = Vec::from_iter(added.filter_map(|it| new.container(&it.name)).cloned());
    template.containers = [&*template.containers, &added].concat().into();
    if template.runtime_class == new.runtime_class {
        template.overhead = new.overhead.clone();
    }
    demand(subject, &template)
}

fn verdict(subject: Subject, template: &Template, shortage: Option<QuotaFit>) -> QuotaFit {
    let trouble = unstated(subject, template).or(shortage);
    trouble
        .or(unread(subject, template))
        .unwrap_or(QuotaFit::Fits)
}

fn unstated(subject: Subject, template: &Template) -> Option<QuotaFit> {
    // A LimitRange may state it.
    if subject.model.link(Resource::LimitRanges) != Some(&Link::Live) {
        return None;
    }
    let pod = demand(subject, template);
    let mut covering = quotas(subject).filter(|quota| quota.covers(&pod));
    covering.find_map(|quota| {
        let mut limits = quota.limits.iter();
        let limit = limits.find(|limit| pod.leaves_unstated(&limit.resource))?;
        Some(QuotaFit::Unstated {
            quota: quota.name.clone(),
            resource: limit.resource.clone(),
        })
    })
}

fn unread(subject: Subject, template: &Template) -> Option<QuotaFit> {
    let has_a_quota = quotas(subject).next().is_some();
    let needed = [
        (Resource::Quotas, true),
        (Resource::LimitRanges, has_a_quota),
        (
            Resource::RuntimeClasses,
            has_a_quota && !template.runtime_class.is_empty(),
        ),
    ];
    let is_unread = |resource| {
        let link = subject.model.link(resource);
        link.is_some_and(|link| !matches!(link, Link::Live | Link::Absent))
    };
    let mut needed = needed.into_iter().filter(|(_, is_needed)| *is_needed);
    let (resource, _) = needed.find(|(resource, _)| is_unread(*resource))?;
    Some(QuotaFit::Unread(resource))
}

fn quotas(subject: Subject<'_>) -> impl Iterator<Item = &Quota> {
    let namespace = &subject.workload.namespace;
    subject.model.quotas.in_namespace(namespace)
}

fn demand(subject: Subject, template: &Template) -> Demand {
    let namespace = &subject.workload.namespace;
    subject.model.quotas.demand(template, namespace)
}

//! Decides which of the objects that are not watched to read, and when to read them again.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::model::{Model, ObjectName, Position, Reading, Template, Time, Uid, Workload};

/// So many objects are kept fresh at most.
const READ_LIMIT: usize = 200;
const PLAN_EVERY: Duration = Duration::from_millis(500);
const READ_EVERY: Duration = Duration::from_secs(5);
/// Each object adds this to the time between two rounds, which bounds the rate of requests.
const PER_OBJECT: Duration = Duration::from_millis(200);
const AFTER_A_FAILURE: Duration = Duration::from_secs(30);

/// What someone is looking at. Trouble and notes are reasons to read in any case.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Attention {
    #[default]
    Nothing,
    /// Who deploys them, for a plan's warnings.
    Owners(Vec<Uid>),
    /// That, and the ConfigMaps and claims of each of their revisions.
    Workloads(Vec<Uid>),
    /// The ConfigMaps of every workload's template.
    AllConfigMaps,
}

#[derive(Debug, Default)]
pub struct Reader {
    attention: Attention,
    /// When each was last answered. `None` while it is being read.
    answered: BTreeMap<ObjectName, Option<Time>>,
    planned: Option<Time>,
}

impl Reader {
    pub fn attend_to(&mut self, attention: Attention) {
        (self.attention, self.planned) = (attention, None);
    }

    pub fn attention(&self) -> &Attention {
        &self.attention
    }

    /// Whether some object has yet to be read for the first time.
    pub fn is_loading(&self, model: &Model) -> bool {
        self.answered
            .keys()
            .any(|name| model.reading(name).is_none())
    }

    pub fn receive(&mut self, name: ObjectName, reading: Reading, model: &mut Model, now: Time) {
        if let Some(answered) = self.answered.get_mut(&name) {
            *answered = Some(now);
            model.set_reading(name, Some(reading));
        }
    }

    /// `busy` are the workloads with a change under way, whose owners are read at every turn.
    pub fn due(&mut self, model: &mut Model, busy: &[Uid], now: Time) -> Vec<ObjectName> {
        let is_recent = |at: Time| at <= now && now.since(at) < PLAN_EVERY;
        if self.planned.is_some_and(is_recent) {
            return Vec::new();
        }
        self.planned = Some(now);
        let busy = busy
            .iter()
            .filter_map(|uid| owner_of(model.workload(*uid)?));
        let urgent = Vec::from_iter(busy);
        let wanted = self.wanted(model, &urgent);
        for (name, _) in self
            .answered
            .extract_if(.., |name, _| !wanted.contains(name))
        {
            model.set_reading(name, None);
        }
        let round = READ_EVERY.max(PER_OBJECT * wanted.len() as u32);
        let is_due = |name: &ObjectName| match (self.answered.get(name), model.reading(name)) {
            (None, _) => true,
            (Some(None), _) => false,
            (Some(Some(at)), Some(Reading::Failed(_))) if !urgent.contains(name) => {
                now.since(*at) >= round.max(AFTER_A_FAILURE)
            }
            (Some(Some(at)), _) => urgent.contains(name) || now.since(*at) >= round,
        };
        let due = Vec::from_iter(wanted.into_iter().filter(is_due));
        self.answered
            .extend(due.iter().map(|name| (name.clone(), None)));
        due
    }

    fn wanted(&self, model: &Model, urgent: &[ObjectName]) -> BTreeSet<ObjectName> {
        // The most important first.
        let mut names = urgent.to_vec();
        if let Attention::Owners(chosen) | Attention::Workloads(chosen) = &self.attention {
            let chosen = || chosen.iter().filter_map(|uid| model.workload(*uid));
            names.extend(chosen().filter_map(owner_of));
            if matches!(self.attention, Attention::Workloads(_)) {
                for workload in chosen() {
                    names.extend(config_maps(workload, &workload.template));
                }
                for workload in chosen() {
                    let revisions = model.existing_revisions_of(workload.uid);
                    names.extend(revisions.flat_map(|it| config_maps(workload, &it.template)));
                }
                for workload in chosen() {
                    let revisions = model.existing_revisions_of(workload.uid);
                    let templates = revisions.map(|it| &it.template).chain([&workload.template]);
                    let claims = templates.flat_map(|it| &it.placement.claims);
                    names.extend(claims.map(|it| ObjectName::claim(&workload.namespace, it)));
                }
            }
        }
        for (workload, rollout) in model.rollouts() {
            names.extend(named_in_notes(workload));
            if !rollout.causes.is_empty() {
                names.extend(owner_of(workload));
                names.extend(config_maps(workload, &workload.template));
            }
        }
        if self.attention == Attention::AllConfigMaps {
            for (workload, _) in model.rollouts() {
                names.extend(config_maps(workload, &workload.template));
            }
        }
        let mut wanted = BTreeSet::new();
        for name in names {
            if wanted.len() < READ_LIMIT {
                wanted.insert(name);
            }
        }
        wanted
    }
}

fn owner_of(workload: &Workload) -> Option<ObjectName> {
    ObjectName::of_gitops(workload.gitops.as_ref()?)
}

fn config_maps(workload: &Workload, template: &Template) -> impl Iterator<Item = ObjectName> {
    let used = template.config_maps.iter();
    used.map(|used| ObjectName::config_map(&workload.namespace, &used.name))
}

fn named_in_notes(workload: &Workload) -> impl Iterator<Item = ObjectName> {
    workload
        .notes
        .iter()
        .filter_map(|noted| match &noted.change.to {
            Position::Cordon { node, .. } => Some(ObjectName::node(node)),
            Position::Suspended(_) => owner_of(workload),
            _ => None,
        })
}

//! What a write command is, and the workloads or pods that its words name.

use super::left_out::Omit;
use crate::actions::policy::fields::NativeSupport;
use crate::actions::shared::cordoning::Cordoning;
use crate::cli::exit::{Exit, Failure};
use crate::cli::flags::WriteFlags;
use crate::cli::targets::parse_pods;
use crate::model::{
    Ability, Annotated, BlindSpot, ObjectRef, Omissions, Pod, Resource, RevisionHistory, Rollout,
    Scope, Target, TemplateState, Workload, clean, name_list,
};
use crate::plan::change::{Change, Intent};
use crate::plan::refusal::Refusal;
use crate::plan::subject::{Histories, Subject, World};

pub type PodsByWorkload<'a> = Vec<(&'a Workload, Vec<&'a Pod>)>;

fn too_many(found: &[(&Workload, &Rollout)], is_one_name: bool) -> Failure {
    let in_full =
        |workload: &Workload| format!("{} in {}", workload.reference(), workload.namespace);
    let names: Vec<String> = found
        .iter()
        .map(|(workload, _)| in_full(workload))
        .collect();
    let how = if is_one_name {
        ", with its kind and namespace"
    } else {
        " at a time"
    };
    Exit::Usage.because(format!(
        "name one workload{how}. This matches {}",
        name_list(&names, 5)
    ))
}

/// The arguments of a write command.
pub trait WriteArgs {
    /// The words that name its workloads, of which a command on pods has none.
    fn targets_and_flags(&self) -> (&[String], WriteFlags);

    /// Set if it takes several workloads.
    fn ability_of_several(&self) -> Option<Ability> {
        None
    }

    /// What can be refused without asking the cluster.
    fn check(&self, has_selector: bool) -> Result<(), Failure> {
        expect_targets(self, has_selector)
    }

    /// Whether one workload that is refused leaves the others to go ahead.
    fn is_a_batch(&self, chosen: Chosen) -> bool {
        self.ability_of_several().is_some() && chosen.is_a_batch()
    }

    /// For when it comes to no plan at all.
    fn nothing_to_do(&self) -> &'static str {
        "Nothing to change."
    }

    fn lookup<'a>(&self, _: Chosen<'a>) -> Result<Option<Lookup<'a>>, Failure> {
        Ok(None)
    }

    /// One for each workload that it touches.
    fn intents(&self, chosen: Chosen, looked_up: LookedUp) -> Result<Vec<Intent>, Failure>;
}

/// A write to several must not go to all just because none was named.
pub fn expect_targets(
    args: &(impl WriteArgs + ?Sized),
    are_chosen_otherwise: bool,
) -> Result<(), Failure> {
    let (targets, _) = args.targets_and_flags();
    if args.ability_of_several().is_some() && targets.is_empty() && !are_chosen_otherwise {
        return Err(Exit::Usage.because("name the workloads, or choose them with -l"));
    }
    Ok(())
}

/// The cluster, narrowed to what the command line names.
#[derive(Clone, Copy)]
pub struct Chosen<'a> {
    pub world: World<'a>,
    pub scope: &'a Scope,
}

impl<'a> Chosen<'a> {
    /// For a command that takes exactly one.
    pub fn only_workload(self) -> Result<Subject<'a>, Failure> {
        let found: Vec<_> = self.world.model.rollouts().collect();
        match *found {
            [(workload, rollout)] => Ok(self.world.about(workload, rollout)),
            _ => Err(too_many(&found, self.scope.targets.len() == 1)),
        }
    }

    /// Whether the words stand for any number of workloads, as opposed to naming one.
    pub fn is_a_batch(self) -> bool {
        !matches!(*self.scope.targets, [Target { name: Some(_), .. }])
    }

    /// A name must still mean one workload.
    pub fn each_workload(self) -> Result<Vec<Subject<'a>>, Failure> {
        for target in self
            .scope
            .targets
            .iter()
            .filter(|target| target.name.is_some())
        {
            let rollouts = self.world.model.rollouts();
            let found: Vec<_> = rollouts
                .filter(|(workload, _)| target.matches(workload))
                .collect();
            if found.len() > 1 {
                return Err(too_many(&found, true));
            }
        }
        let subjects: Vec<Subject> = self.world.shown(self.scope).collect();
        if subjects.is_empty() {
            let omissions = Omissions::of(self.world.model, self.scope);
            return Err(Exit::Failed.because(omissions.nothing_found(self.scope)));
        }
        Ok(subjects)
    }

    /// One refusal ends the command only if it is for one workload.
    pub fn for_each_workload<Made: Change + 'static>(
        self,
        change: impl Fn(Subject) -> Result<Made, Refusal>,
    ) -> Result<Vec<Intent>, Failure> {
        let intent = |subject: Subject| match change(subject) {
            Ok(change) => Ok(Intent::new(subject.workload.uid, change)),
            Err(why) if self.is_a_batch() => Ok(Omit::refused(subject.workload.uid, why)),
            Err(why) => Err(why.into()),
        };
        self.each_workload()?.into_iter().map(intent).collect()
    }

    pub fn named_pods(self, words: &[String]) -> Result<PodsByWorkload<'a>, Failure> {
        let names = parse_pods(words).map_err(|why| Exit::Usage.because(why))?;
        let found = self.pods_where(|_, pod| names.contains(&*pod.name));
        for name in &names {
            let pods = found.iter().flat_map(|(_, pods)| pods);
            match pods.filter(|pod| &*pod.name == *name).count() {
                0 => {
                    return Err(Exit::Failed.because(format!(
                        "no workload in {} has a pod \"{name}\"",
                        self.scope.place()
                    )));
                }
                1 => {}
                _ => {
                    return Err(Exit::Usage.because(format!(
                        "several namespaces have a pod \"{name}\": choose one with -n"
                    )));
                }
            }
        }
        Ok(found)
    }

    /// Those that can have a cost.
    pub fn pods_on(self, node: &str) -> Result<PodsByWorkload<'a>, Failure> {
        let found = self.pods_where(|workload, pod| {
            *pod.node == node && pod.is_active() && workload.kind.can(Ability::Cost)
        });
        if found.is_empty() {
            return Err(Exit::Failed.because(format!(
                "no workload here has a pod on node \"{}\"",
                clean(node)
            )));
        }
        Ok(found)
    }

    /// Each workload's pods are in name order.
    fn pods_where(self, is_wanted: impl Fn(&Workload, &Pod) -> bool) -> PodsByWorkload<'a> {
        let mut found = Vec::new();
        for (workload, rollout) in self.world.model.rollouts() {
            let mut pods: Vec<&Pod> = rollout
                .all_pods(self.world.model)
                .filter(|pod| is_wanted(workload, pod))
                .collect();
            pods.sort_by_key(|pod| &pod.name);
            if !pods.is_empty() {
                found.push((workload, pods));
            }
        }
        found.sort_by_key(|(workload, _)| workload.uid);
        found
    }

    pub fn for_the_workload(self, change: impl Change + 'static) -> Result<Vec<Intent>, Failure> {
        Ok(vec![Intent::new(
            self.only_workload()?.workload.uid,
            change,
        )])
    }

    /// The kinds that have the ability and cannot be read, and so may hold more to change.
    pub fn blind_spots(self, ability: Ability) -> Vec<BlindSpot> {
        let mut spots = BlindSpot::all(self.world.model);
        spots.retain(|spot| match *spot {
            _ if self.scope.names_each() => false,
            BlindSpot::Forbidden(Resource::Of(kind))
            | BlindSpot::Unreadable(Resource::Of(kind)) => kind.can(ability),
            _ => true,
        });
        spots
    }
}

/// What a command must read from the cluster before it can be planned.
pub enum Lookup<'a> {
    History(&'a Workload),
    Histories(Vec<&'a Workload>),
    NativeSupport(&'a Workload),
    Template(&'a Workload),
    Annotations(Vec<ObjectRef>),
    Cordoning(String),
}

#[derive(Default)]
pub struct LookedUp {
    pub history: RevisionHistory,
    pub histories: Histories,
    pub support: NativeSupport,
    pub template: TemplateState,
    pub annotated: Vec<Annotated>,
    pub cordoning: Cordoning,
}

pub fn for_each<Made: Change + 'static>(
    chosen: PodsByWorkload,
    change: impl Fn(&Workload, &[&Pod]) -> Made,
) -> Vec<Intent> {
    let intents = chosen
        .iter()
        .map(|(workload, pods)| Intent::new(workload.uid, change(workload, pods)));
    intents.collect()
}

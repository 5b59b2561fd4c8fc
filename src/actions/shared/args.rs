//! What a write command is, and the workloads or pods that its words name.

use super::left_out::Omit;
use crate::actions::policy::fields::NativeSupport;
use crate::actions::replace::cordon::Cordoning;
use crate::cli::exit::{Exit, Failure};
use crate::cli::targets::parse_pods;
use crate::model::{
    Ability, Annotated, ObjectRef, Omissions, Pod, RevisionHistory, Rollout, Target, TemplateState,
    Workload, clean, name_list,
};
use crate::plan::change::{Change, Intent};
use crate::plan::refusal::Refusal;
use crate::plan::subject::{Histories, Subject};
use crate::session::Session;

pub type PodsByWorkload<'a> = Vec<(&'a Workload, Vec<&'a Pod>)>;

/// For a command that takes exactly one.
pub fn only_workload(session: &Session) -> Result<Subject<'_>, Failure> {
    let found: Vec<_> = session.model.rollouts().collect();
    match *found {
        [(workload, rollout)] => Ok(session.world().about(workload, rollout)),
        _ => Err(too_many(&found, session.scope.targets.len() == 1)),
    }
}

/// Whether the words stand for any number of workloads, as opposed to naming one.
pub fn is_a_batch(session: &Session) -> bool {
    !matches!(*session.scope.targets, [Target { name: Some(_), .. }])
}

/// A name must still mean one workload.
pub fn each_workload(session: &Session) -> Result<Vec<Subject<'_>>, Failure> {
    for target in session
        .scope
        .targets
        .iter()
        .filter(|target| target.name.is_some())
    {
        let rollouts = session.model.rollouts();
        let found: Vec<_> = rollouts
            .filter(|(workload, _)| target.matches(workload))
            .collect();
        if found.len() > 1 {
            return Err(too_many(&found, true));
        }
    }
    let subjects: Vec<Subject> = session.shown().collect();
    if subjects.is_empty() {
        let omissions = Omissions::of(&session.model, &session.scope);
        return Err(Exit::Failed.because(omissions.nothing_found(&session.scope)));
    }
    Ok(subjects)
}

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

pub fn named_pods<'a>(
    words: &[String],
    session: &'a Session,
) -> Result<PodsByWorkload<'a>, Failure> {
    let names = parse_pods(words).map_err(|why| Exit::Usage.because(why))?;
    let found = pods_where(session, |_, pod| names.contains(&*pod.name));
    for name in &names {
        let pods = found.iter().flat_map(|(_, pods)| pods);
        match pods.filter(|pod| &*pod.name == *name).count() {
            0 => {
                return Err(Exit::Failed.because(format!(
                    "no workload in {} has a pod \"{name}\"",
                    session.scope.place()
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
pub fn pods_on<'a>(node: &str, session: &'a Session) -> Result<PodsByWorkload<'a>, Failure> {
    let found = pods_where(session, |workload, pod| {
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
fn pods_where(
    session: &Session,
    is_wanted: impl Fn(&Workload, &Pod) -> bool,
) -> PodsByWorkload<'_> {
    let mut found = Vec::new();
    for (workload, rollout) in session.model.rollouts() {
        let mut pods: Vec<&Pod> = rollout
            .all_pods(&session.model)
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

/// One refusal ends the command only if it is for one workload.
pub fn for_each_workload<Made: Change + 'static>(
    session: &Session,
    change: impl Fn(Subject) -> Result<Made, Refusal>,
) -> Result<Vec<Intent>, Failure> {
    let intent = |subject: Subject| match change(subject) {
        Ok(change) => Ok(Intent::new(subject.workload.uid, change)),
        Err(why) if is_a_batch(session) => Ok(Omit::refused(subject.workload.uid, why)),
        Err(why) => Err(why.into()),
    };
    each_workload(session)?.into_iter().map(intent).collect()
}

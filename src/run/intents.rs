//! From a write command's arguments to intents, the same as the dashboard's dialogs make.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::live::Live;
use super::{Connection, Exit, Failure};
use crate::change::{Action, Bounds, CostEdit, Intent, NativeSupport, PaceFields, PolicyRequest};
use crate::cli::{WriteCommand, parse_pods};
use crate::cluster::Writer;
use crate::model::{Ability, Kind, ObjectRef, Pod, RevisionHistory, Uid, Workload, clean};

/// One for each workload that the command touches.
pub async fn of(command: &WriteCommand, connection: &Connection, live: &Live<'_>) -> Result<Vec<Intent>, Failure> {
    let for_pods = |pods: Vec<(&Workload, &Pod)>, action: &dyn Fn(&Workload, Vec<&Pod>) -> Action| {
        let mut groups: BTreeMap<Uid, (&Workload, Vec<&Pod>)> = BTreeMap::new();
        pods.into_iter()
            .for_each(|(workload, pod)| groups.entry(workload.uid).or_insert((workload, Vec::new())).1.push(pod));
        groups
            .into_iter()
            .map(|(uid, (workload, pods))| Intent { workload: uid, action: action(workload, pods) })
            .collect()
    };
    match command {
        WriteCommand::Cost { pods, node, set, .. } => {
            let pods = node.as_ref().map_or_else(|| named_pods(pods, connection, live), |node| pods_on(node, live))?;
            Ok(for_pods(pods, &|_, pods| Action::Cost(pods.iter().map(|pod| CostEdit::new(pod, *set)).collect())))
        }
        WriteCommand::Remove { pods, .. } => Ok(for_pods(named_pods(pods, connection, live)?, &|workload, pods| {
            Action::Remove { from: workload.desired, pods: pods.iter().map(|pod| pod.uid).collect() }
        })),
        _ => Ok(vec![Intent {
            workload: live.only_workload()?.0.uid,
            action: on_workload(command, connection, live).await?,
        }]),
    }
}

async fn on_workload(command: &WriteCommand, connection: &Connection, live: &Live<'_>) -> Result<Action, Failure> {
    let (workload, rollout) = live.only_workload()?;
    Ok(match command {
        WriteCommand::Scale { replicas, current_replicas: Some(expected), .. } if *expected != workload.desired => {
            return Err(Exit::Failed
                .because(format!("not scaled to {replicas}: replicas is {}, not {expected}", workload.desired)));
        }
        WriteCommand::Scale { replicas, at_once, .. } => {
            Action::Scale { from: workload.desired, to: *replicas, at_once: *at_once }
        }
        WriteCommand::Bounds { min, max, .. } => {
            let from = Bounds::of(Bounds::find(workload, &live.model)?);
            Action::Bounds { from, to: Bounds { min: min.unwrap_or(from.min), max: max.unwrap_or(from.max) } }
        }
        WriteCommand::Policy(_)
            if let Some(why) = workload.kind.check(Ability::Policy).err().map(|why| why.to_string()) =>
        {
            return Err(Exit::Failed.because(why));
        }
        WriteCommand::Policy(arguments) if workload.kind == Kind::Job => match arguments.request() {
            PolicyRequest { policy: Some(to), max_surge: None, max_unavailable: None, hold_seconds: None, .. } => {
                Action::JobPolicy { from: workload.native_policy, to }
            }
            PolicyRequest { policy: Some(_), .. } => {
                return Err(Exit::Failed.because("a Job takes no --hold, --max-surge or --max-unavailable"));
            }
            _ => return Err(Exit::Failed.because("a Job has only termination-complete and termination-started")),
        },
        WriteCommand::Policy(arguments) => {
            let support = native_support(connection.writer.as_ref(), &workload.object()).await;
            let from = PaceFields::of(workload);
            Action::Pace { to: from.switched(arguments.request(), rollout, workload.desired, &support)?, from, support }
        }
        WriteCommand::Undo { to_revision, lift_policy, .. } => Action::Undo {
            history: Rc::new(revision_history(connection, workload).await?),
            to_revision: (*to_revision > 0).then_some((*to_revision).into()),
            lift: *lift_policy,
        },
        WriteCommand::Restart(_) => Action::Restart(live.now()),
        other => Action::Pause(matches!(other, WriteCommand::Pause(_))),
    })
}

/// Even a dry run is a write request, so a read-only run does not ask.
pub async fn native_support(writer: Option<&Writer>, workload: &ObjectRef) -> NativeSupport {
    match writer {
        Some(writer) => writer.probe_native_policy(workload).await,
        None => NativeSupport::Undetermined("this run is read-only".into()),
    }
}

pub async fn revision_history(connection: &Connection, workload: &Workload) -> Result<RevisionHistory, Failure> {
    if let Some(why) = workload.kind.check(Ability::History).err().map(|why| why.to_string()) {
        return Err(Exit::Failed.because(why));
    }
    let history = connection.api.revision_history(&workload.object(), workload.kind, &workload.selector).await;
    history.map_err(|error| Exit::Unreadable.because(format!("cannot read the history: {error}")))
}

fn all_pods<'a>(live: &'a Live) -> impl Iterator<Item = (&'a Workload, &'a Pod)> {
    live.model.rollouts().flat_map(|(workload, rollout)| live.model.pods_of(rollout).map(move |pod| (workload, pod)))
}

fn named_pods<'a>(
    words: &[String],
    connection: &Connection,
    live: &'a Live,
) -> Result<Vec<(&'a Workload, &'a Pod)>, Failure> {
    let names = parse_pods(words).map_err(|why| Exit::Usage.because(why))?;
    let mut found: Vec<_> = all_pods(live).filter(|(_, pod)| names.contains(&*pod.name)).collect();
    for name in names {
        match found.iter().filter(|(_, pod)| &*pod.name == name).count() {
            0 => {
                return Err(
                    Exit::Failed.because(format!("no workload in {} has a pod \"{name}\"", connection.scope.place()))
                );
            }
            1 => {}
            _ => {
                return Err(
                    Exit::Usage.because(format!("several namespaces have a pod \"{name}\": choose one with -n"))
                );
            }
        }
    }
    found.sort_by_key(|(_, pod)| &pod.name);
    Ok(found)
}

fn pods_on<'a>(node: &str, live: &'a Live) -> Result<Vec<(&'a Workload, &'a Pod)>, Failure> {
    let found: Vec<_> = all_pods(live)
        .filter(|(workload, pod)| pod.node == node && pod.is_active() && workload.kind.can(Ability::Cost))
        .collect();
    if found.is_empty() {
        Err(Exit::Failed.because(format!("no workload here has a pod on node \"{}\"", clean(node))))
    } else {
        Ok(found)
    }
}

//! The changes that the write commands ask for.

use std::rc::Rc;

use super::batch::{for_each_workload, revert_each, to_undo, undo_each, undo_since};
use super::chosen::{PodsByWorkload, is_a_batch, named_pods, only_workload, pods_on};
use super::exit::{Exit, Failure};
use super::flags::WriteFlags;
use super::targets::{names_pods, parse_edits, split_edits};
use super::writes::WriteCommand;
use crate::change::changes::annotate::Annotate;
use crate::change::changes::bounds::{Bounds, SetBounds};
use crate::change::changes::cordon::{Cordoning, leave_node};
use crate::change::changes::cost::{CostEdit, SetCosts};
use crate::change::changes::nudge::Nudge;
use crate::change::changes::pause::SetPaused;
use crate::change::changes::remove::Remove;
use crate::change::changes::replace::{AtFloor, Replace};
use crate::change::changes::restart::Restart;
use crate::change::changes::scale::Scale;
use crate::change::changes::set_containers::SetContainers;
use crate::change::changes::undo::{Besides, Undo};
use crate::change::dossier::Histories;
use crate::change::fact::Refusal;
use crate::change::intent::{Change, Intent};
use crate::change::pace_fields::NativeSupport;
use crate::model::{
    Ability, Annotated, AnnotationEdit, BlindSpot, ObjectRef, Pod, Resource, RevisionHistory,
    TemplateState, Uid, Workload,
};
use crate::session::Session;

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

impl WriteCommand {
    /// The words that name its workload. A command on pods has none.
    pub fn targets(&self) -> &[String] {
        self.common().0
    }

    pub fn flags(&self) -> WriteFlags {
        self.common().1
    }

    fn common(&self) -> (&[String], WriteFlags) {
        match self {
            Self::Cost { flags, .. } | Self::Remove { flags, .. } | Self::Replace { flags, .. } => {
                (&[], *flags)
            }
            Self::Annotate { words, flags, .. } if names_pods(split_edits(words).0) => {
                (&[], *flags)
            }
            Self::Annotate { words, flags, .. } => (split_edits(words).0, *flags),
            Self::Policy(policy) => (&policy.target, policy.flags),
            Self::Set(set) => set.common(),
            Self::Revert { targets, flags, .. } => (targets, *flags),
            Self::Bounds { on, .. } | Self::Nudge(on) => (&on.target, on.flags),
            Self::Scale { on, .. }
            | Self::Undo { on, .. }
            | Self::Pause(on)
            | Self::Resume(on)
            | Self::Restart(on) => (&on.targets, on.flags),
        }
    }

    /// What can be refused without asking the cluster.
    pub fn check(&self, has_selector: bool) -> Result<(), Failure> {
        match self {
            Self::Set(set) => set.edit().map(drop),
            Self::Annotate { words, .. } => annotation_edits(words).map(drop),
            Self::Undo { since: Some(_), .. } => Ok(()),
            _ if self.takes_several() && self.targets().is_empty() && !has_selector => {
                Err(Exit::Usage.because("name the workloads, or choose them with -l"))
            }
            _ => Ok(()),
        }
    }

    fn takes_several(&self) -> bool {
        matches!(
            self,
            Self::Scale { .. }
                | Self::Undo { .. }
                | Self::Pause(_)
                | Self::Resume(_)
                | Self::Restart(_)
        )
    }

    /// Whether one workload that is refused leaves the others to go ahead.
    pub fn is_a_batch(&self, session: &Session) -> bool {
        match self {
            Self::Undo { since: Some(_), .. } | Self::Revert { .. } => true,
            _ => self.takes_several() && is_a_batch(session),
        }
    }

    /// The kinds that cannot be read and may hold more of what it was asked to change.
    pub fn blind_spots(&self, session: &Session) -> Vec<BlindSpot> {
        let ability = match self {
            Self::Scale { .. } | Self::Revert { .. } => Ability::Scale,
            Self::Undo { .. } => Ability::History,
            Self::Pause(_) | Self::Resume(_) => Ability::Pause,
            Self::Restart(_) => Ability::Restart,
            _ => return Vec::new(),
        };
        let mut spots = BlindSpot::all(&session.model);
        spots.retain(|spot| match *spot {
            _ if session.scope.names_each() => false,
            BlindSpot::Forbidden(Resource::Of(kind))
            | BlindSpot::Unreadable(Resource::Of(kind)) => kind.can(ability),
            _ => true,
        });
        spots
    }

    /// For when it comes to no plan at all.
    pub fn nothing_to_do(&self) -> &'static str {
        match self {
            Self::Undo { .. } => "Nothing has rolled out in that time.",
            _ => "No change stands.",
        }
    }

    pub fn lookup<'a>(&self, session: &'a Session) -> Result<Option<Lookup<'a>>, Failure> {
        let workload = || only_workload(session).map(|subject| subject.workload);
        Ok(match self {
            Self::Undo { since, .. } if self.is_a_batch(session) => {
                let since = since.map(|since| session.now - since);
                Some(Lookup::Histories(to_undo(session, since)?))
            }
            Self::Undo { .. } => Some(Lookup::History(workload()?)),
            Self::Policy(_) if workload()?.kind.is_deployment() => {
                Some(Lookup::NativeSupport(workload()?))
            }
            Self::Set(_) if workload()?.kind.can(Ability::History) => {
                Some(Lookup::Template(workload()?))
            }
            Self::Annotate { words, .. } => {
                let objects = to_annotate(words, session)?
                    .into_iter()
                    .flat_map(|(_, objects)| objects);
                Some(Lookup::Annotations(objects.collect()))
            }
            Self::Replace {
                node, cordon: true, ..
            } => node.clone().map(Lookup::Cordoning),
            Self::Scale { .. }
            | Self::Cost { .. }
            | Self::Remove { .. }
            | Self::Replace { .. }
            | Self::Bounds { .. }
            | Self::Policy(_)
            | Self::Set(_)
            | Self::Pause(_)
            | Self::Resume(_)
            | Self::Restart(_)
            | Self::Revert { .. }
            | Self::Nudge(_) => None,
        })
    }

    /// One for each workload that it touches.
    pub fn intents(&self, session: &Session, looked_up: LookedUp) -> Result<Vec<Intent>, Failure> {
        let subject = || only_workload(session);
        let change: Rc<dyn Change> = match self {
            Self::Cost {
                pods, node, set, ..
            } => {
                let chosen = match node {
                    Some(node) => pods_on(node, session)?,
                    None => named_pods(pods, session)?,
                };
                let edit = |pod: &&Pod| CostEdit::new(pod, *set);
                return Ok(for_each(chosen, |_, pods| {
                    SetCosts(pods.iter().map(edit).collect())
                }));
            }
            Self::Remove { pods, .. } => {
                let remove = |workload: &Workload, pods: &[&Pod]| Remove {
                    from: workload.desired,
                    pods: pods.iter().map(|pod| pod.uid).collect(),
                };
                return Ok(for_each(named_pods(pods, session)?, remove));
            }
            Self::Scale {
                replicas: to,
                current_replicas,
                at_once,
                ..
            } => {
                return for_each_workload(session, |subject| {
                    let (from, to, at_once) = (subject.workload.desired, *to, *at_once);
                    match *current_replicas {
                        Some(expected) if expected != from => Err(Refusal(format!(
                            "not scaled to {to}: replicas is {from}, not {expected}"
                        ))),
                        _ => Ok(Scale { from, to, at_once }),
                    }
                });
            }
            Self::Bounds { min, max, .. } => {
                let from = Bounds::of(subject()?)?;
                let to = Bounds {
                    min: min.unwrap_or(from.min),
                    max: max.unwrap_or(from.max),
                };
                Rc::new(SetBounds { from, to })
            }
            Self::Policy(arguments) => arguments.change(subject()?, looked_up.support)?,
            Self::Undo {
                since,
                to_revision,
                lift_policy,
                resume,
                ..
            } => {
                let besides = Besides {
                    lifts_policy: *lift_policy,
                    resumes: *resume,
                };
                if let Some(since) = *since {
                    return undo_since(session, &looked_up.histories, session.now - since, besides);
                } else if self.is_a_batch(session) {
                    return undo_each(session, &looked_up.histories, *to_revision, besides);
                }
                Rc::new(Undo::new(
                    subject()?,
                    Rc::new(looked_up.history),
                    *to_revision,
                    besides,
                )?)
            }
            Self::Replace {
                node: Some(node),
                under_floor,
                ..
            } => {
                let at_floor = if *under_floor {
                    AtFloor::GoUnder
                } else {
                    AtFloor::Leave
                };
                return off_the_node(node, looked_up.cordoning, at_floor, session);
            }
            Self::Replace {
                pods, under_floor, ..
            } => {
                let replace = |_: &Workload, pods: &[&Pod]| Replace {
                    pods: pods.iter().map(|pod| pod.uid).collect(),
                    at_floor: if *under_floor {
                        AtFloor::GoUnder
                    } else {
                        AtFloor::Refuse
                    },
                    uncordoned: None,
                };
                return Ok(for_each(named_pods(pods, session)?, replace));
            }
            Self::Annotate {
                words, overwrite, ..
            } => {
                let (edits, mut found) =
                    (annotation_edits(words)?, looked_up.annotated.into_iter());
                let mut intents = Vec::new();
                for (workload, objects) in to_annotate(words, session)? {
                    let annotated = Vec::from_iter(found.by_ref().take(objects.len()));
                    intents.push(Intent::new(
                        workload,
                        Annotate::new(&annotated, &edits, *overwrite)?,
                    ));
                }
                return Ok(intents);
            }
            Self::Set(set) => Rc::new(SetContainers {
                present: Rc::new(looked_up.template),
                edit: set.edit()?,
            }),
            Self::Nudge(_) => Rc::new(Nudge { at: session.now }),
            Self::Pause(_) => return for_each_workload(session, |_| Ok(SetPaused(true))),
            Self::Resume(_) => return for_each_workload(session, |_| Ok(SetPaused(false))),
            Self::Restart(_) => {
                return for_each_workload(session, |_| Ok(Restart { at: session.now }));
            }
            Self::Revert { all, .. } => return revert_each(session, *all),
        };
        Ok(vec![Intent {
            workload: subject()?.workload.uid,
            change,
        }])
    }
}

fn for_each<Made: Change + 'static>(
    chosen: PodsByWorkload,
    change: impl Fn(&Workload, &[&Pod]) -> Made,
) -> Vec<Intent> {
    let intents = chosen
        .iter()
        .map(|(workload, pods)| Intent::new(workload.uid, change(workload, pods)));
    intents.collect()
}

fn annotation_edits(words: &[String]) -> Result<Vec<AnnotationEdit>, Failure> {
    parse_edits(words, "KEY=VALUE or KEY-")
}

/// By workload.
fn to_annotate(words: &[String], session: &Session) -> Result<Vec<(Uid, Vec<ObjectRef>)>, Failure> {
    let (named, _) = split_edits(words);
    if !names_pods(named) {
        let workload = only_workload(session)?.workload;
        return Ok(vec![(workload.uid, vec![workload.object()])]);
    }
    let objects = |(workload, pods): (&Workload, Vec<&Pod>)| {
        (
            workload.uid,
            pods.iter().map(|pod| workload.pod_object(pod)).collect(),
        )
    };
    Ok(named_pods(named, session)?
        .into_iter()
        .map(objects)
        .collect())
}

/// Whoever asks for a cordon does not want the pods to come back to the node.
fn off_the_node(
    node: &str,
    cordoning: Cordoning,
    at_floor: AtFloor,
    session: &Session,
) -> Result<Vec<Intent>, Failure> {
    if let Cordoning::Impossible(why) = cordoning {
        let namespace = session.scope.namespace.as_deref().unwrap_or("default");
        let cordon = session
            .setting
            .kubectl
            .command(namespace, &["cordon", node]);
        return Err(Exit::Failed.because(format!(
            "nothing was sent, since {node} cannot be cordoned: {why}. Once someone has run \
             `{cordon}`, leave out --cordon"
        )));
    }
    Ok(leave_node(node, cordoning, at_floor, session.world())?)
}

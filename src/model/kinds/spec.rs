//! What a kind of workload declares about itself.

pub struct KindSpec {
    pub name: &'static str,
    /// As kubectl abbreviates it.
    pub short_name: &'static str,
    pub api: ApiPath,
    pub served: Served,
    pub revisions: HeldBy,
    pub current: CurrentRevision,
    pub controller: Controller,
    pub abilities: Abilities,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ApiPath {
    pub group: &'static str,
    pub version: &'static str,
    pub plural: &'static str,
}

impl ApiPath {
    pub const fn new(group: &'static str, version: &'static str, plural: &'static str) -> Self {
        Self {
            group,
            version,
            plural,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Served {
    /// Without it there is nothing true to show.
    Required,
    /// Every cluster has it, though a role may not read it.
    BuiltIn,
    /// Most clusters lack it.
    AddOn,
}

/// What holds a workload's revisions. `numbered_by` is an annotation.
#[derive(Clone, Copy, PartialEq)]
pub enum HeldBy {
    /// It is its own, and only, revision.
    Itself,
    ReplicaSets {
        numbered_by: &'static str,
    },
    ReplicationControllers {
        numbered_by: &'static str,
    },
    /// The workload owns its pods, and a label on each tells its revision.
    ControllerRevisions {
        pod_label: PodLabel,
    },
}

/// What `controller-revision-hash` holds of the revision's name.
#[derive(Clone, Copy, PartialEq)]
pub enum PodLabel {
    Name,
    /// What follows the workload's name.
    Hash,
}

/// How to tell which revision is being rolled out.
#[derive(Clone, Copy, PartialEq)]
pub enum CurrentRevision {
    SameTemplate,
    /// Its controller renumbers whichever revision it returns to.
    HighestNumber,
    NamedInStatus,
}

/// What we know of its controller's ways.
#[derive(Clone, Copy, PartialEq)]
pub enum Controller {
    /// We know how it names its revisions, shares a scale among them, paces
    /// a rollout and treats annotations in an undo.
    Deployment,
    /// A broken old pod holds it up, where others would replace that pod.
    AwaitsOldPods,
    Other,
}

/// What a change needs of a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ability {
    Scale,
    Cost,
    Remove,
    Replace,
    Nudge,
    Annotate,
    Policy,
    /// History, diff, undo, and edits of the template.
    History,
    Restart,
    Pause,
}

pub struct Abilities {
    pub scale: Result<(), Lack>,
    pub cost: Result<(), Lack>,
    pub remove: Result<(), Lack>,
    pub replace: Result<(), Lack>,
    pub nudge: Result<(), Lack>,
    pub policy: Result<(), Lack>,
    pub history: Result<(), Lack>,
    pub restart: Result<(), Lack>,
    pub pause: Result<(), Lack>,
}

impl Abilities {
    pub fn check(&self, ability: Ability) -> Result<(), Lack> {
        match ability {
            Ability::Scale => self.scale,
            Ability::Cost => self.cost,
            Ability::Remove => self.remove,
            Ability::Replace => self.replace,
            Ability::Nudge => self.nudge,
            Ability::Annotate => Ok(()),
            Ability::Policy => self.policy,
            Ability::History => self.history,
            Ability::Restart => self.restart,
            Ability::Pause => self.pause,
        }
    }
}

/// Why a kind does not have an ability.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lack {
    ScalesByOrdinal,
    AlwaysWaits,
    NoPause,
    NoPolicy,
    OnePerNode,
    RunsToCompletion,
    NoRollouts,
    CountsEvictions,
    /// The tool that does it.
    LeftTo(&'static str),
}

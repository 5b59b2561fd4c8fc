//! What the tool that deploys a workload will do about a change to it.

use std::fmt::{self, Display, Formatter};

use crate::model::objects::gitops::{Application, GitOps, GitOpsObject, SyncMode, Tool};
use crate::model::objects::reading::{ObjectName, Reading};
use crate::model::objects::workload::Workload;
use crate::model::store::Store;

#[derive(Clone, Copy)]
pub struct Ownership<'a> {
    pub gitops: &'a GitOps,
    /// Of the tool's own object. `None` until that has been read.
    pub reading: Option<&'a Reading>,
    workload: &'a Workload,
}

/// When a change is put back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Correction {
    /// By itself, with no new commit.
    Soon,
    /// That depends on settings that we could not read.
    PerhapsSoon,
    AtTheNextDeploy,
    Never,
}

impl<'a> Ownership<'a> {
    pub fn of(workload: &'a Workload, store: &'a Store) -> Option<Self> {
        let gitops = workload.gitops.as_deref()?;
        let name = ObjectName::of_gitops(gitops);
        Some(Self {
            gitops,
            reading: name.and_then(|name| store.reading(&name)),
            workload,
        })
    }

    pub fn is_unread(self) -> bool {
        self.reading.is_none() && ObjectName::of_gitops(self.gitops).is_some()
    }

    /// An Application of the same name can be for another cluster.
    pub fn object(self) -> Option<&'a GitOpsObject> {
        let Reading::GitOps(object) = self.reading? else {
            return None;
        };
        let workload = self.workload;
        let named = [workload.kind.name(), &workload.namespace, &workload.name];
        let has_it =
            |it: &Application| it.deploys_here || it.resources.iter().any(|it| *it == named);
        object
            .application
            .as_ref()
            .is_none_or(has_it)
            .then_some(object)
    }

    pub fn application(self) -> Option<&'a Application> {
        self.object()?.application.as_ref()
    }

    /// Whether our own switch is off. `None` if that cannot be read.
    pub fn is_suspended(self) -> Option<bool> {
        if self.gitops.tool != Tool::ArgoCd {
            return Some(self.gitops.is_switched_off());
        }
        let application = self.application()?;
        Some(application.saved.is_some() && application.automated.is_null())
    }

    pub fn correction(self) -> Correction {
        let sync = self.object().map(|object| object.sync);
        match (self.gitops.tool, sync) {
            (Tool::Helm, _) => Correction::AtTheNextDeploy,
            (Tool::FluxKustomization, _) if self.gitops.exemption.is_some() => Correction::Never,
            (Tool::FluxHelmRelease, _) if self.gitops.is_switched_off() => {
                Correction::AtTheNextDeploy
            }
            (Tool::ArgoCd, _) if self.is_suspended() == Some(true) => Correction::Never,
            (_, Some(SyncMode::CorrectsDrift)) | (Tool::FluxKustomization, None) => {
                Correction::Soon
            }
            (_, Some(SyncMode::OnNewCommits | SyncMode::ByHand)) => Correction::AtTheNextDeploy,
            (_, None) => Correction::PerhapsSoon,
        }
    }

    /// To follow "It will put that back". `None` if it will not.
    pub fn when(self) -> Option<&'static str> {
        let is_by_hand = self.object().is_some_and(|it| it.sync == SyncMode::ByHand);
        Some(match (self.gitops.tool, self.correction()) {
            (_, Correction::Never) => return None,
            (Tool::Helm, _) => "at the next upgrade or rollback",
            (Tool::ArgoCd, Correction::Soon) => "within seconds, since self-heal is on",
            (Tool::ArgoCd, Correction::PerhapsSoon) => {
                "within seconds if self-heal is on, or else at the next sync"
            }
            (Tool::ArgoCd, _) if is_by_hand => "when someone next syncs it",
            (Tool::ArgoCd, _) => "at the next commit, since self-heal is off",
            _ if is_by_hand => "once it is resumed",
            (Tool::FluxKustomization, _) => "at its next interval",
            (_, Correction::Soon) => "at its next interval, since drift detection is on",
            (_, Correction::PerhapsSoon) => {
                "at the next upgrade, or sooner if drift detection is on"
            }
            (_, Correction::AtTheNextDeploy) => "at the next upgrade, and no sooner",
        })
    }
}

impl Display for Ownership<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let is_by_hand = self.object().is_some_and(|it| it.sync == SyncMode::ByHand);
        let remark = match self.gitops.tool {
            Tool::ArgoCd if self.is_suspended() == Some(true) => " (suspended)",
            Tool::FluxKustomization | Tool::FluxHelmRelease if is_by_hand => " (suspended)",
            _ => "",
        };
        write!(out, "{}{remark}", self.gitops)
    }
}

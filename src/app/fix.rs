//! From the selected workload's trouble to the dialog that cures it.

use super::panel::PanelKind;
use super::state::App;
use crate::actions::{WriteKey, remedies};
use crate::causes::{Cause, Remedy};
use crate::model::{Ability, Intervention, Pod, Text, Uid};
use crate::plan::subject::Subject;

impl App {
    /// Of the first cause that has one.
    pub fn remedy(&self) -> Option<(&Cause, Remedy)> {
        // A pause that a pacer left comes first, since nothing else would roll out.
        let subject = self.selected().filter(|it| !it.rollout.is_left_paused())?;
        let mut causes = subject.rollout.causes.iter();
        causes.find_map(|cause| Some((cause, remedies::remedy_for(subject, cause)?)))
    }

    /// The key whose dialog holds the remedy.
    pub fn fixing_key(&self) -> Option<WriteKey> {
        if self.node_in_view().is_some() {
            return Some(WriteKey::Replace);
        }
        let Some((_, remedy)) = self.remedy() else {
            let subject = self.selected()?;
            if subject.rollout.is_left_paused() {
                return Some(WriteKey::Pause);
            } else if subject.has_an_old_switch() || self.lacks_a_pacer(subject) {
                return Some(WriteKey::Policy);
            }
            let awaits_resuming =
                Intervention::of(subject.rollout, subject.workload) == Some(Intervention::Resume);
            return (awaits_resuming && subject.workload.kind.can(Ability::Pause))
                .then_some(WriteKey::Pause);
        };
        Some(match remedy {
            Remedy::Undo { .. } => WriteKey::Undo,
            Remedy::SetImage { .. } => WriteKey::Image,
            Remedy::SetMemory { .. } => WriteKey::Resources,
            Remedy::ReplacePods | Remedy::Unblock | Remedy::LeaveNode(_) => WriteKey::Replace,
            Remedy::Recreate | Remedy::StopOneFirst | Remedy::AwaitTermination => WriteKey::Policy,
            Remedy::Nudge => WriteKey::Nudge,
            Remedy::RaiseMaximum(_) => WriteKey::Bounds,
        })
    }

    fn lacks_a_pacer(&self, subject: Subject) -> bool {
        let Subject {
            workload, rollout, ..
        } = subject;
        rollout.policy.is_emulated()
            && rollout.has_old_pods()
            && !workload.paused
            && self.session.runner.pacer.of(workload.uid).is_none()
            && !rollout.shows_a_pacer(subject.model, subject.now)
    }

    pub(super) fn open_fix(&mut self) {
        let Some(key) = self.fixing_key() else { return };
        let (pods, node) = match (self.remedy(), self.selected()) {
            (Some((_, Remedy::LeaveNode(node))), _) => (Vec::new(), Some(node)),
            (Some((cause, _)), Some(subject)) => {
                let is_named = |pod: &&Pod| cause.pods.iter().any(|name| name == &*pod.name);
                let named: Vec<Uid> = subject
                    .active_pods()
                    .filter(is_named)
                    .map(|pod| pod.uid)
                    .collect();
                (named, None)
            }
            _ => (Vec::new(), None),
        };
        self.open_form(key, pods, self.node_in_view().cloned().or(node));
    }

    pub(super) fn node_in_view(&self) -> Option<&Text> {
        match &self.panel.as_ref()?.kind {
            PanelKind::Node(node) => Some(node),
            _ => None,
        }
    }

    /// The selected pod's, or else the one most under suspicion.
    pub(super) fn node_to_show(&self) -> Option<Text> {
        let model = &self.session.model;
        let troubled = || self.selected()?.rollout.pod_in_trouble(model);
        let node = match (
            self.selected_pod(),
            self.remedy(),
            model.bad_nodes().first(),
        ) {
            (Some(pod), ..) => Text::clone(&pod.node),
            (None, Some((_, Remedy::LeaveNode(node))), _) => node,
            (None, _, Some(bad)) => bad.name.clone(),
            (None, _, None) => Text::clone(&troubled()?.node),
        };
        (!node.is_empty()).then_some(node)
    }
}

//! From the selected workload's trouble to the dialog that cures it.

use super::app::App;
use crate::actions::WriteKey;
use crate::actions::shared::drain_blocks::{DrainBlock, drain_blocks};
use crate::actions::shared::remedies;
use crate::actions::shared::request_warnings::lacks_a_pre_stop;
use crate::causes::{Cause, Remedy};
use crate::model::{Ability, Drain, Intervention, Text, drains};
use crate::plan::subject::Subject;

/// For each frame. An upgrade can cordon thousands of nodes at once.
const DRAINS_LOOKED_AT: usize = 20;

/// Of the first cause that has one.
pub fn remedy(app: &App) -> Option<(&Cause, Remedy)> {
    // A pause that a pacer left comes first, since nothing else would roll out.
    let subject = app.selected().filter(|it| !it.rollout.is_left_paused())?;
    let mut causes = subject.rollout.causes.iter();
    causes.find_map(|cause| Some((cause, remedies::remedy_for(subject, cause)?)))
}

/// The key whose dialog holds the remedy.
pub fn fixing_key(app: &App) -> Option<WriteKey> {
    if app.node_in_view().is_some() {
        return Some(WriteKey::Replace);
    }
    let Some((_, remedy)) = remedy(app) else {
        let subject = app.selected()?;
        if subject.rollout.is_left_paused() {
            return Some(WriteKey::Pause);
        } else if subject.has_an_old_switch() || lacks_a_pacer(app, subject) {
            return Some(WriteKey::Policy);
        } else if subject.rollout.available && lacks_a_pre_stop(subject) {
            return Some(WriteKey::Shutdown);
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
        Remedy::Pause => WriteKey::Pause,
        Remedy::Nudge => WriteKey::Nudge,
        Remedy::RaiseMaximum(_) => WriteKey::Bounds,
    })
}

fn lacks_a_pacer(app: &App, subject: Subject) -> bool {
    let Subject {
        workload, rollout, ..
    } = subject;
    rollout.policy.is_emulated()
        && rollout.has_old_pods()
        && !workload.paused
        && app.session.runner.pacer.of(workload.uid).is_none()
        && !subject.model.shows_a_pacer(rollout.uid, subject.now)
}

/// The first that something holds up, with what does, and how many others there are.
pub fn drain_to_show(app: &App) -> Option<(Drain<'_>, Vec<DrainBlock<'_>>, usize)> {
    let mut all = drains(&app.session.model);
    let others = all.len().checked_sub(1)?;
    let blocks = all.iter().map(|it| drain_blocks(it, app.session.world()));
    let held = blocks
        .take(DRAINS_LOOKED_AT)
        .enumerate()
        .find(|(_, it)| !it.is_empty());
    let (index, blocks) = held.unwrap_or_default();
    Some((all.swap_remove(index), blocks, others))
}

/// The selected pod's, or else the one most under suspicion.
pub fn node_to_show(app: &App) -> Option<Text> {
    let model = &app.session.model;
    let troubled = || app.selected()?.rollout.pod_in_trouble(model);
    let node = match (app.selected_pod(), remedy(app), model.bad_nodes().first()) {
        (Some(pod), ..) => Text::clone(&pod.node),
        (None, Some((_, Remedy::LeaveNode(node))), _) => node,
        (None, _, Some(bad)) => bad.name.clone(),
        (None, _, None) if let Some((drain, ..)) = drain_to_show(app) => drain.node.into(),
        (None, _, None) => Text::clone(&troubled()?.node),
    };
    (!node.is_empty()).then_some(node)
}

//! Whether a rollout on the emulated policy is being paced, and if not, why.

use crate::actions::policy::pacer_rule::WaitReason;
use crate::plan::subject::Subject;
use crate::runner::Paced;
use crate::ui::app::App;

fn our_pacer<'a>(app: &'a App, subject: Subject) -> Option<&'a Paced> {
    let paced = app.session.runner.pacer.of(subject.workload.uid);
    paced.filter(|_| subject.rollout.policy.is_emulated())
}

/// For the row, where it says more than the rollout's own reason.
pub fn why(app: &App, subject: Subject) -> Option<String> {
    if subject.rollout.is_left_paused() && app.may_write() {
        return Some("a pacer left it paused. Press F to resume it".into());
    }
    our_pacer(app, subject)?.why(subject)
}

pub fn note(app: &App, subject: Subject) -> Option<String> {
    let Subject {
        rollout,
        model,
        now,
        ..
    } = subject;
    let note = match our_pacer(app, subject) {
        Some(Paced {
            refusal: Some(why), ..
        }) => return Some(format!("This rollout cannot be paced: {why}")),
        Some(paced) if paced.waits_for == Some(WaitReason::Helm3) => {
            "Not paced while Helm 3 may be waiting. Press P once it has finished."
        }
        Some(_) => {
            "This dashboard pauses the rollout between steps, so that old pods can stop. Press K \
             to end that."
        }
        None if !rollout.policy.is_emulated() || !rollout.has_old_pods() => return None,
        None if model.shows_a_pacer(rollout.uid, now) => {
            "Another rollout-top pauses this rollout between steps, to keep it within its pod \
             limit."
        }
        None if app.may_write() => {
            "Nothing paces this rollout, so it can go over its pod limit. Press P to pace it."
        }
        None => "Nothing paces this rollout, and a read-only dashboard cannot.",
    };
    Some(note.into())
}

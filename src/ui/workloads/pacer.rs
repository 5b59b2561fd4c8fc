//! Whether a rollout on the emulated policy is being paced, and if not, why.

use crate::actions::policy::pacer_rule::WaitReason;
use crate::model::State;
use crate::plan::subject::Subject;
use crate::runner::Paced;
use crate::ui::app::App;

fn our_pacer<'a>(app: &'a App, subject: Subject) -> Option<&'a Paced> {
    let paced = app.session.runner.pacer.of(subject.workload.uid);
    paced.filter(|_| subject.rollout.policy.is_emulated())
}

/// It stays `pacing` between one pause and the next.
pub fn state(app: &App, subject: Subject) -> String {
    let Subject {
        rollout,
        model,
        now,
        ..
    } = subject;
    let is_paced = our_pacer(app, subject).is_some_and(Paced::is_at_work)
        || model.shows_a_pacer(rollout.uid, now);
    match rollout.state {
        State::Progressing | State::Pending if is_paced && rollout.is_replacing() => {
            "pacing".into()
        }
        _ => rollout.state_with_age(now),
    }
}

/// For the row, where it says more than the rollout's own reason.
pub fn why(app: &App, subject: Subject) -> Option<String> {
    if subject.rollout.is_left_paused() && app.may_write() {
        return Some("a pacer left it paused: F resumes it".into());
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
        }) => return Some(format!("It cannot be paced: {why}")),
        Some(paced) if paced.waits_for == Some(WaitReason::Helm3) => {
            "Not paced while Helm 3 may be waiting. Press P once it has finished."
        }
        Some(_) => "This dashboard paces it. K stops that.",
        None if !rollout.policy.is_emulated() || !rollout.has_old_pods() => return None,
        None if model.shows_a_pacer(rollout.uid, now) => "A pacer elsewhere keeps its budget.",
        None if app.may_write() => "No pacer has been seen, so it can pass its budget. P paces it.",
        None => "No pacer has been seen, and a read-only run cannot pace.",
    };
    Some(note.into())
}

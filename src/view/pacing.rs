//! Whether a rollout on the emulated policy is being paced, and if not, why.

use crate::app::App;
use crate::change::{Paced, Subject};
use crate::model::State;
use crate::words::span;
use std::time::Duration;

fn pacer_at_work<'a>(app: &'a App, subject: Subject) -> Option<&'a Paced> {
    let is_rolling =
        subject.rollout.state != State::Complete && subject.rollout.policy.is_emulated();
    if is_rolling {
        app.session.runner.pacer.of(subject.workload.uid)
    } else {
        None
    }
}

/// A half step leaves it `pending` for a moment.
pub fn state(app: &App, subject: Subject) -> String {
    let Subject { rollout, now, .. } = subject;
    match (pacer_at_work(app, subject), rollout.state) {
        (Some(Paced { refusal: None, .. }), State::Progressing | State::Pending) => "paced".into(),
        _ => rollout.state_with_age(now),
    }
}

/// For the row, where it says more than the rollout's own reason.
pub fn why(app: &App, subject: Subject) -> Option<String> {
    if app.has_a_stray_half_step(subject) {
        return Some("at a pacer's half step: P mends it".into());
    }
    pacer_at_work(app, subject)?.why(subject)
}

pub fn note(app: &App, subject: Subject) -> Option<String> {
    let Subject {
        workload, rollout, ..
    } = subject;
    if !rollout.policy.is_emulated() {
        return None;
    }
    let hold = span(Duration::from_secs(
        workload.pacing.min_ready_seconds.into(),
    ));
    let alone = format!("Each step waits out the hold of {hold}");
    match app.session.runner.pacer.of(workload.uid) {
        Some(Paced {
            refusal: Some(why), ..
        }) => Some(format!("{alone}, since it cannot be paced: {why}")),
        Some(_) => {
            Some("Paced from here. Its own Available lags by the hold. K stops that.".into())
        }
        None if !rollout.has_old_pods() => None,
        None if app.session.setting.read_only => {
            Some(format!("{alone}: a read-only run cannot pace."))
        }
        None => Some(format!(
            "{alone}, unless it is paced from elsewhere. P paces it."
        )),
    }
}

//! A workload's state as the dashboard shows it: a sign, a word and a colour.

use ratatui::style::Style;
use ratatui::text::Span;

use crate::model::{Harm, State};
use crate::plan::subject::Subject;
use crate::runner::Paced;
use crate::session::Session;
use crate::ui::theme::{self, CAUTION};
use crate::ui::widgets::lines::span;

pub const STATE_WIDTH: usize = 13;

/// The worst sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ShownState {
    pub harm: Harm,
    pub state: State,
    pub word: &'static str,
}

impl ShownState {
    /// It stays `pacing` between one pause and the next.
    pub fn of(session: &Session, subject: Subject) -> Self {
        let (workload, rollout) = (subject.workload, subject.rollout);
        let is_paced = || {
            let ours = session.runner.pacer.of(workload.uid);
            (ours.is_some_and(Paced::is_at_work) && rollout.policy.is_emulated())
                || session.model.shows_a_pacer(workload.uid, session.now)
        };
        let word = match rollout.state {
            State::Progressing | State::Pending if rollout.is_replacing() && is_paced() => "pacing",
            _ => rollout.state_name(),
        };
        Self {
            harm: Harm::of(rollout, workload),
            state: rollout.state,
            word,
        }
    }

    pub fn sign(self) -> &'static str {
        theme::of_state(self.harm, self.state).0
    }

    pub fn style(self) -> Style {
        theme::of_state(self.harm, self.state).1
    }
}

/// `! stalled 3m`.
pub fn state_span(session: &Session, subject: Subject) -> Span<'static> {
    let (shown, rollout) = (ShownState::of(session, subject), subject.rollout);
    let word = match rollout.stalled_since {
        Some(_) => rollout.state_with_age(subject.now),
        None => shown.word.into(),
    };
    let is_only_capped = rollout.is_capped() && shown.harm == Harm::None;
    match is_only_capped && rollout.state == State::Complete {
        true => span(format!("! {word}"), CAUTION),
        false => span(format!("{} {word}", shown.sign()), shown.style()),
    }
}

//! What someone who has looked away would want to hear of, and the window's title.

use foldhash::HashMap;

use super::app::App;
use crate::model::{Harm, State, Uid, count_of};
use crate::plan::subject::Subject;

#[derive(Debug, Default)]
pub struct News {
    known: HashMap<Uid, Known>,
    made_from: u64,
}

/// What has been so since the workload was last complete, and so is no news.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Known {
    revision: Option<i64>,
    is_rolling: bool,
    has_stalled: bool,
    is_unserved: bool,
}

impl News {
    /// Each piece comes once. What is found on arriving is none.
    pub fn of(&mut self, app: &App) -> Vec<String> {
        let (session, list) = (&app.session, &app.workloads);
        let is_whole = session.world().is_live() && list.has_been_whole();
        if !is_whole || std::mem::replace(&mut self.made_from, list.refreshes) == list.refreshes {
            return Vec::new();
        }
        let mut news = Vec::new();
        self.known
            .retain(|uid, _| session.model.workload(*uid).is_some());
        for subject in session.shown() {
            let before = self.known.get(&subject.workload.uid).copied();
            let (known, what) = before.unwrap_or_default().after(subject);
            self.known.insert(subject.workload.uid, known);
            if let (Some(_), Some(what)) = (before, what) {
                let label = session.scope.label(subject.workload);
                news.push(format!("{label} {what} in {}", session.info.context));
            }
        }
        news
    }
}

impl Known {
    fn after(mut self, subject: Subject) -> (Self, Option<&'static str>) {
        let Subject {
            workload, rollout, ..
        } = subject;
        let revision = rollout.current().and_then(|it| it.number);
        // A second bad release is news too.
        if revision.is_some() && std::mem::replace(&mut self.revision, revision) != revision {
            (self.is_rolling, self.has_stalled) = (true, false);
        }
        self.is_rolling |= rollout.has_old_pods() || rollout.is_rolling(workload);
        let is_unserved = rollout.unserved().is_some_and(|cause| cause.blocking);
        let has_stalled = matches!(rollout.state, State::Stalled | State::Failed);
        let what = if is_unserved {
            (!self.is_unserved).then_some("has lost its Service")
        } else if has_stalled {
            (!self.has_stalled).then_some("has stalled")
        } else {
            (rollout.state == State::Complete && self.is_rolling).then_some("has finished")
        };
        self.is_unserved |= is_unserved;
        self.has_stalled |= has_stalled;
        if rollout.state == State::Complete && !is_unserved {
            self = Self {
                revision: self.revision,
                ..Self::default()
            };
        }
        (self, what)
    }
}

/// `2 in trouble, 1 rolling - prod-eu/shop - rollout-top`.
pub fn title(apps: &[App]) -> String {
    let (live, lost): (Vec<&App>, Vec<&App>) =
        apps.iter().partition(|it| it.session.world().is_live());
    let (mut troubled, mut rolling, mut paused) = (0, 0, 0);
    for (shown, count) in live.iter().flat_map(|app| &app.workloads.states) {
        match shown.state {
            _ if shown.harm != Harm::None => troubled += count,
            State::Complete => {}
            State::Paused => paused += count,
            _ => rolling += count,
        }
    }
    let counts = [
        (troubled, "in trouble"),
        (rolling, "rolling"),
        (paused, "paused"),
    ];
    let counts = counts.into_iter().filter(|(count, _)| *count > 0);
    let mut parts = Vec::from_iter(counts.map(|(count, what)| format!("{count} {what}")));
    match (live.len(), lost.len()) {
        (0, _) => parts.push("not live".into()),
        (_, 0) if parts.is_empty() => parts.push("all complete".into()),
        (_, 0) => {}
        (_, lost) => parts.push(format!("{} not live", count_of(lost, "context"))),
    }
    let place = match apps {
        [only] => {
            let namespace = only.session.scope.namespace.as_deref();
            format!("{}/{}", only.session.info.context, namespace.unwrap_or("*"))
        }
        several => count_of(several.len(), "context"),
    };
    format!("{} - {place} - rollout-top", parts.join(", "))
}

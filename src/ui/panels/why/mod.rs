//! What the why panel has read from the cluster, beyond the model.

pub mod why_panel;

use crate::actions::shared::form::{Fetch, Fetched, Loadable};
use crate::model::{Ability, DiffLine, LogSource, LogTail, template_diff};
use crate::plan::subject::Subject;
use crate::session::failure_details::{self, TemplateChange};

#[derive(Debug, Default)]
pub struct Why {
    pub log_source: Option<LogSource>,
    pub log: Loadable<LogTail>,
    /// `None` if there is no earlier template to compare with.
    pub release: Loadable<Option<(TemplateChange, Vec<DiffLine>)>>,
    /// The template that was asked about.
    fingerprint: Option<u64>,
}

impl Why {
    /// Reads again once the template or the container in trouble is another.
    pub fn refresh(&mut self, subject: Subject) -> Option<Vec<Fetch>> {
        let (log_source, fingerprint) = (
            failure_details::log_source(subject),
            Some(subject.workload.template.fingerprint),
        );
        if (&log_source, fingerprint) == (&self.log_source, self.fingerprint) {
            return None;
        }
        let has_history = subject.workload.kind.can(Ability::History);
        if fingerprint != self.fingerprint {
            self.release = if has_history {
                Loadable::Loading
            } else {
                Loadable::Loaded(None)
            };
        }
        (self.log_source, self.fingerprint, self.log) =
            (log_source.clone(), fingerprint, Loadable::Loading);
        let history =
            matches!(self.release, Loadable::Loading).then(|| Fetch::history(subject.workload));
        Some(
            history
                .into_iter()
                .chain(log_source.map(Fetch::LogTail))
                .collect(),
        )
    }

    pub fn receive(&mut self, fetched: Fetched, subject: Subject) {
        match fetched {
            Fetched::LogTail(Ok(tail)) => self.log = Loadable::Loaded(tail),
            Fetched::LogTail(Err(why)) => self.log = Loadable::Failed(why),
            Fetched::History(history) => {
                let with_diff = |release: TemplateChange| {
                    let diff = template_diff(&release.since.template, &history.present.template);
                    (release, diff)
                };
                self.release = Loadable::Loaded(
                    failure_details::template_change(subject, &history).map(with_diff),
                );
            }
            Fetched::Failed(why) => self.release = Loadable::Failed(why),
            _ => {}
        }
    }
}

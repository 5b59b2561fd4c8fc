//! Going back to an earlier revision, as `kubectl rollout undo` does.

use std::rc::Rc;

use super::stay::Safeguard;
use crate::actions::pause::SetPaused;
use crate::actions::policy::plan::SetPolicy;
use crate::actions::shared::config_warnings::warnings_of_an_undo;
use crate::actions::shared::left_out::Omit;
use crate::actions::shared::new_revision::{
    LIFTS_HOLD, prepare_rollout, template_moved, undo_command,
};
use crate::actions::shared::restore::Restore;
use crate::actions::suspend::plan::why_needless;
use crate::model::{
    Ability, CHANGE_CAUSE, Policy, Revision, RevisionHistory, StoredRevision, Tool, TrackRecord,
    TrackRecords, Untraceable, shorten, shorten_image, split_tag,
};
use crate::plan::Plan;
use crate::plan::change::{Change, Intent};
use crate::plan::next_apply::kept_by_applies;
use crate::plan::refusal::{ChangedMeanwhile, Refusal, refuse};
use crate::plan::subject::{Histories, Subject};
use crate::plan::warning::WarningId;
use crate::plan::write::{FieldChange, PAUSED, Receipt, TEMPLATE};

#[derive(Debug)]
pub struct Undo {
    history: Rc<RevisionHistory>,
    to_revision: Option<i64>,
    lifting: Option<SetPolicy>,
    resumes: bool,
    safeguard: Safeguard,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ToRevision {
    Previous,
    Number(i64),
    Serving,
}

/// What goes with an undo.
#[derive(Clone, Copy, Debug, Default)]
pub struct UndoOptions {
    /// End an emulated policy, so that the rollback is fast.
    pub lifts_policy: bool,
    pub resumes: bool,
    /// That is a plan of its own.
    pub safeguard: Safeguard,
}

impl Undo {
    pub fn new(
        subject: Subject,
        history: Rc<RevisionHistory>,
        to: ToRevision,
        options: UndoOptions,
    ) -> Result<Self, Refusal> {
        let Subject {
            workload,
            rollout,
            model,
            ..
        } = subject;
        let to_revision = match to {
            // A paused controller gives a new template no revision, so the newest is the one
            // before.
            ToRevision::Previous
                if workload.is_paused_by_anyone() && rollout.current().is_none() =>
            {
                history.revisions.first().map(|newest| newest.number)
            }
            ToRevision::Previous => None,
            ToRevision::Number(number) => Some(number),
            ToRevision::Serving => match TrackRecords::of(rollout, model).serving() {
                None => {
                    return refuse(format!(
                        "no revision of {reference} is serving: choose one by its number",
                        reference = workload.reference()
                    ));
                }
                number => number,
            },
        };
        let lifts = options.lifts_policy && rollout.policy.is_emulated();
        Ok(Self {
            history,
            to_revision,
            lifting: if lifts {
                Some(SetPolicy::lifting(workload))
            } else {
                SetPolicy::lifting_the_hold(subject)
            },
            resumes: options.resumes && workload.paused,
            safeguard: options.safeguard,
        })
    }

    /// For one of several: back to what it ran before. If it cannot be, the undo has failed.
    pub fn back_to(
        subject: Subject,
        earlier: Result<&Revision, Untraceable>,
        histories: &Histories,
        options: UndoOptions,
    ) -> Intent {
        let workload = subject.workload;
        let number = earlier.and_then(|revision| revision.number.ok_or(Untraceable::HistoryGone));
        match number {
            Ok(number) => {
                Self::among_others(subject, ToRevision::Number(number), histories, options)
            }
            Err(why) => Omit::refused(workload.uid, Refusal(why.to_string())),
        }
    }

    pub fn among_others(
        subject: Subject,
        to: ToRevision,
        histories: &Histories,
        options: UndoOptions,
    ) -> Intent {
        let workload = subject.workload;
        if let Err(lacking) = workload.kind.check(Ability::History) {
            return Intent::new(workload.uid, Omit::for_lack(lacking));
        }
        match histories
            .of(workload.uid)
            .and_then(|history| Self::new(subject, history, to, options))
        {
            Ok(undo) => Intent::new(workload.uid, undo),
            Err(why) => Omit::refused(workload.uid, why),
        }
    }

    fn target(&self) -> Option<&StoredRevision> {
        match self.to_revision {
            Some(number) => self.history.revision(number),
            None => self.history.previous(),
        }
    }

    /// It describes the template. The object's other annotations stay, where kubectl's undo
    /// replaces them with the ReplicaSet's.
    fn change_cause(&self, target: &StoredRevision) -> FieldChange {
        FieldChange::new(
            &["metadata", "annotations", CHANGE_CAUSE],
            self.history.present.annotations.get(CHANGE_CAUSE),
            target.annotations.get(CHANGE_CAUSE),
        )
    }
}

impl Change for Undo {
    fn ability(&self) -> Ability {
        Ability::History
    }

    fn stale(&self, subject: Subject) -> Option<ChangedMeanwhile> {
        let template = template_moved(subject, &self.history.present, None);
        template.or_else(|| self.lifting.as_ref()?.stale(subject))
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let (reference, present) = (subject.workload.reference(), &self.history.present.template);
        let Some(target) = self.target() else {
            return refuse(match self.to_revision {
                Some(number) => format!("{reference} has no revision {number} in its history"),
                None => format!("{reference} has no earlier revision to go back to"),
            });
        };
        if subject.workload.paused && !self.resumes {
            return refuse(format!(
                "{reference} is paused: resume it before an undo, or with it by --resume"
            ));
        }
        let summary = format!(
            "undo {reference} to revision {revision} ({images})",
            revision = target.number,
            images = target.summary.images
        );
        if target.template == *present {
            let mut plan = if self.resumes {
                SetPaused(false).plan(subject)?
            } else {
                Plan::new(subject, summary, Vec::new())
            };
            plan.note(format!(
                "The template already matches revision {revision}.",
                revision = target.number
            ));
            return Ok(plan);
        }
        let mut fields =
            Vec::from_iter(self.resumes.then(|| FieldChange::new(&PAUSED, true, false)));
        if subject.workload.kind.is_deployment() {
            fields.push(self.change_cause(target));
        }
        fields.extend(self.lifting.iter().flat_map(SetPolicy::fields));
        // Last, so that the changes within it are listed right under it.
        fields.push(FieldChange::new(&TEMPLATE, present, &target.template));
        let mut plan = Plan::patching(subject, summary, fields);
        plan.action = Some(action(target, subject));
        let records = TrackRecords::of(subject.rollout, subject.model);
        let (revision, serving) = (target.number, records.serving());
        let record = records.get(revision);
        if record.is_bad() {
            plan.warn(
                WarningId::BadRevision,
                bad_revision(revision, record, serving),
            );
        }
        if self.resumes {
            plan.note(
                "The Deployment is resumed in the same write, so the current template gets no \
                 time to roll out.",
            );
            plan.commands
                .push(subject.command(&["rollout", "resume", &reference]));
        }
        plan.warnings.extend(warnings_of_an_undo(target, subject));
        plan.notes
            .extend(subject.configuration().unchecked(&target.summary));
        plan.notes.extend(helm_rollback(subject));
        plan.follows_a_suspension =
            self.safeguard == Safeguard::Suspend && why_needless(subject).is_none();
        plan.warnings.extend(kept_by_applies(
            subject,
            &self.history.present,
            &target.template,
        ));
        plan.show_templates(present, &target.template);
        let mut after = subject.workload.clone();
        if let Some(lifting) = &self.lifting {
            after = lifting.to.applied_to(&after);
            lifting.leave_a_note(subject, &mut plan);
            plan.commands
                .push(subject.patch_command(&reference, &lifting.fields()));
            plan.note(if Policy::of(&after) == subject.rollout.policy {
                LIFTS_HOLD
            } else {
                "The emulated TerminationComplete is switched off too, so that the rollback is \
                 fast."
            });
        }
        after.template = target.summary.clone();
        plan.commands.push(undo_command(subject, target.number));
        prepare_rollout(subject, &after, Some(revision), &mut plan);
        Ok(plan)
    }

    fn inverse(&self, stored: &[Receipt]) -> Option<Rc<dyn Change>> {
        Restore::taking_back(stored, self.lifting.as_ref())
    }
}

fn action(target: &StoredRevision, subject: Subject) -> String {
    const IMAGE_WIDTH: usize = 12;
    let present = [subject.workload.template.images.as_str()];
    let image = match split_tag(&target.summary.images) {
        (repository, tag) if !tag.is_empty() && repository == split_tag(present[0]).0 => {
            shorten(tag, [split_tag(present[0]).1], IMAGE_WIDTH)
        }
        _ => shorten_image(&target.summary.images, &present, IMAGE_WIDTH),
    };
    format!("undo to revision {} ({image})", target.number)
}

fn helm_rollback(subject: Subject) -> Option<String> {
    let release = subject
        .workload
        .gitops
        .as_ref()
        .filter(|it| it.tool == Tool::Helm)?;
    let command = subject
        .kubectl
        .helm_command(&release.namespace, &["rollback", &release.name]);
    Some(format!(
        "This restores only the pod template. Helm's own rollback also restores ConfigMaps and \
         Services, runs hooks and updates Helm's record. It goes to Helm's previous revision, \
         good or not: {command}"
    ))
}

fn bad_revision(revision: i64, record: TrackRecord, serving: Option<i64>) -> String {
    let verb = match record {
        TrackRecord::Failing | TrackRecord::Unserved => "is ",
        TrackRecord::RolledBackFrom => "was ",
        _ => "",
    };
    let mut warning = format!("Revision {revision} {verb}{}.", record.name());
    if let Some(serving) = serving {
        warning += &format!(" Revision {serving} is serving (--to-revision serving).");
    }
    warning
}

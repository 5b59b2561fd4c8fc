//! Replacing a pod without losing one: scale up, await the new pod, remove the old, scale down.
//!
//! The old pod is made the cheapest first. So the scale-down takes it, or else the replacement
//! that its eviction has set off, whichever the controller sees.

use std::collections::HashSet;
use std::fmt::{self, Display, Formatter};
use std::rc::Rc;
use std::time::Duration;

use super::evict::{READY_TIMEOUT, can_spare, on_their_way};
use super::extra_pod::{Removal, check_the_workload, hold_the_autoscaler};
use crate::actions::cost::{cheapen, cost_below};
use crate::actions::scale::result::RESULT_TIMEOUT;
use crate::actions::shared::eviction::{Notice, end};
use crate::model::{Class, ObjectRef, Pod, Position, Text, Uid};
use crate::plan::note::Note;
use crate::plan::refusal::{Refusal, refuse};
use crate::plan::step::{Decision, Ending, Report, Role, Step, StepProgress, Turn};
use crate::plan::subject::Subject;
use crate::plan::write::Write;

/// Nothing shows that the controller has seen a cost, so it is given time.
const CONTROLLER_LAG: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub struct NewPodFirst {
    pub pod: Uid,
    pub replicas: u32,
    pub removal: Removal,
    /// The node on which a new pod would be of no use.
    pub away_from: Option<Text>,
}

impl Decision for NewPodFirst {
    fn role(&self) -> Role {
        Role::Prepares
    }

    fn decide(&self, subject: Subject, progress: StepProgress) -> Result<Turn, Refusal> {
        let Some(pod) = subject.active_pod(self.pod) else {
            return Ok(Turn::Next(Vec::new()));
        };
        let Subject {
            workload, rollout, ..
        } = subject;
        let (from, to) = (self.replicas, self.replicas + 1);
        subject.expect_replicas(from)?;
        check_the_workload(subject)?;
        let is_settled =
            workload.is_observed() && rollout.pods.active() == from && on_their_way(subject) == 0;
        if !is_settled && progress.waited > READY_TIMEOUT {
            return refuse("its other pods have not settled");
        } else if !is_settled {
            return Ok(Turn::Wait);
        }
        let mut steps = vec![
            cheapen(subject, pod, cost_below(subject.active_pods())),
            Step::Send(Write::scale(workload.object(), from, to)),
        ];
        let note = Note::new(
            subject,
            Position::Replicas(from),
            Position::Replicas(to),
            &[],
        );
        steps.extend(note.map(|note| Step::Record(note.write_now(subject))));
        let hold = hold_the_autoscaler(subject, to);
        let under_way = Rc::new(UnderWay {
            plan: self.clone(),
            workload: workload.object(),
            name: pod.name.to_string(),
            known: rollout.all_pods(subject.model).map(|it| it.uid).collect(),
            ready: rollout.pods.ready,
            release: hold.as_ref().map(|hold| hold.cleanup.write.clone()),
        });
        steps.extend(hold.map(|hold| Step::Temporary(hold.write, hold.cleanup)));
        steps.extend([Step::Confirm, Step::decide(NewPod(under_way))]);
        Ok(Turn::Next(steps))
    }
}

impl Display for NewPodFirst {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "waiting for its other pods to settle")
    }
}

#[derive(Debug)]
struct UnderWay {
    plan: NewPodFirst,
    workload: ObjectRef,
    name: String,
    /// Every pod that there was before the scale-up, and how many were ready.
    known: HashSet<Uid>,
    ready: u32,
    /// Puts the autoscaler's minimum back.
    release: Option<Write>,
}

impl UnderWay {
    fn check(&self, subject: Subject) -> Result<(), Refusal> {
        subject.expect_replicas(self.plan.replicas + 1)?;
        check_the_workload(subject)
            .or_else(|Refusal(why)| refuse(format!("{why}. The extra pod stays")))
    }

    fn new_pods<'a>(&self, subject: Subject<'a>) -> Vec<&'a Pod> {
        let active = subject.active_pods();
        active
            .filter(|pod| !self.known.contains(&pod.uid))
            .collect()
    }

    /// The old pod is the cheapest so far, and a scale-down would take that.
    fn give_up(self: &Rc<Self>, subject: Subject, why: String) -> Turn {
        let cost = cost_below(subject.active_pods());
        let new = self.new_pods(subject).into_iter();
        let mut steps = Vec::from_iter(new.map(|pod| cheapen(subject, pod, cost)));
        steps.extend([Step::Confirm, Step::decide(TakeBack(self.clone(), why))]);
        Turn::Next(steps)
    }

    /// `failure` is why the old pod stays, if it does.
    fn scale_back(self: &Rc<Self>, failure: Option<String>) -> Vec<Step> {
        let to = self.plan.replicas;
        let mut steps = Vec::from_iter(self.release.clone().map(Step::Attempt));
        steps.extend([
            Step::Send(Write::scale(self.workload.clone(), to + 1, to)),
            Step::Confirm,
            Step::decide(BackAtTheCount(self.clone(), failure)),
        ]);
        steps
    }
}

#[derive(Debug)]
struct NewPod(Rc<UnderWay>);

impl Decision for NewPod {
    fn role(&self) -> Role {
        Role::Prepares
    }

    fn decide(&self, subject: Subject, progress: StepProgress) -> Result<Turn, Refusal> {
        let (under_way, rollout) = (&self.0, subject.rollout);
        under_way.check(subject)?;
        let give_up = |why: String| Ok(under_way.give_up(subject, why));
        let new = under_way.new_pods(subject);
        let min_ready = subject.workload.strategy_fields.min_ready_seconds;
        let is_available = |pod: &Pod| {
            pod.available_from(min_ready)
                .is_some_and(|at| at <= subject.now)
        };
        let is_misplaced = |pod: &Pod| under_way.plan.away_from.as_ref() == Some(&pod.node);
        let blocking = rollout.causes.iter().find(|cause| cause.blocking);
        let cause = blocking
            .map(|it| format!(": {}", it.message()))
            .unwrap_or_default();
        if let Some(pod) = new.iter().find(|it| is_available(it) && !is_misplaced(it)) {
            let report = Report::new(
                Ending::Done,
                format!("{} is available on {}", pod.name, pod.node),
            );
            let remove = OldPod(under_way.clone(), Notice::NotGiven);
            Ok(Turn::Report(report, vec![Step::decide(remove)]))
        } else if let Some(pod) = new.iter().find(|it| is_misplaced(it)) {
            give_up(format!(
                "the new pod landed on {} too, so cordon that first",
                pod.node
            ))
        } else if let Some(pod) = new.iter().find(|it| rollout.class_of(it) == Class::Failing) {
            give_up(format!("the new pod {} is failing{cause}", pod.name))
        } else if new.is_empty() && blocking.is_some() && progress.waited > RESULT_TIMEOUT {
            give_up(format!("no new pod was made{cause}"))
        } else if progress.waited > READY_TIMEOUT {
            give_up(format!(
                "no new pod was available within {} minutes",
                READY_TIMEOUT.as_secs() / 60
            ))
        } else {
            Ok(Turn::Wait)
        }
    }
}

impl Display for NewPod {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "waiting for the new pod to be available")
    }
}

#[derive(Debug)]
struct OldPod(Rc<UnderWay>, Notice);

impl Decision for OldPod {
    fn role(&self) -> Role {
        Role::Prepares
    }

    fn decide(&self, subject: Subject, progress: StepProgress) -> Result<Turn, Refusal> {
        let Self(under_way, notice) = self;
        under_way.check(subject)?;
        let scale_back = under_way.scale_back(None);
        // A drain takes it as soon as the budget has room.
        let Some(pod) = subject.active_pod(under_way.plan.pod) else {
            return Ok(Turn::Next(scale_back));
        };
        if under_way.plan.removal == Removal::ScaleDown {
            // The controller that counts the new pod has seen the old one's cost too.
            let current = subject
                .rollout
                .current()
                .and_then(|it| subject.model.revision(it.uid));
            let has_seen_it = current.is_some_and(|it| it.ready >= subject.rollout.pods.ready);
            let is_next = subject.predict(under_way.plan.replicas).certain == [pod.uid];
            return match has_seen_it && is_next {
                true => Ok(Turn::Next(scale_back)),
                false if progress.waited < RESULT_TIMEOUT => Ok(Turn::Wait),
                false => {
                    let why = "the scale-down would take another pod".into();
                    Ok(under_way.give_up(subject, why))
                }
            };
        }
        if pod.ready {
            match can_spare(subject, pod, under_way.ready, *notice, progress.waited) {
                Ok(true) => {}
                Ok(false) => return Ok(Turn::Wait),
                Err(Refusal(why)) => return refuse(format!("{why}. The extra pod stays")),
            }
            if notice.is_due(subject.now) {
                let mut steps = Notice::give(subject, pod);
                steps.push(Step::decide(Self(
                    under_way.clone(),
                    Notice::Given(subject.now),
                )));
                return Ok(Turn::Next(steps));
            }
        }
        Ok(Turn::Send(end(subject, pod), scale_back))
    }
}

impl Display for OldPod {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "waiting until {} can be spared", self.0.name)
    }
}

/// Scales down once that will spare every pod that served before. It holds why we gave up.
#[derive(Debug)]
struct TakeBack(Rc<UnderWay>, String);

impl Decision for TakeBack {
    fn role(&self) -> Role {
        Role::Prepares
    }

    fn decide(&self, subject: Subject, progress: StepProgress) -> Result<Turn, Refusal> {
        let Self(under_way, why) = self;
        under_way.check(subject)?;
        if progress.waited < CONTROLLER_LAG {
            return Ok(Turn::Wait);
        }
        let prediction = subject.predict(under_way.plan.replicas);
        let served_before = |pod: &&Pod| pod.ready && under_way.known.contains(&pod.uid);
        let mut serving = subject.active_pods().filter(served_before);
        match serving.find(|pod| prediction.allows(pod.uid)) {
            None => Ok(Turn::Next(under_way.scale_back(Some(why.clone())))),
            Some(_) if progress.waited < RESULT_TIMEOUT => Ok(Turn::Wait),
            Some(pod) => refuse(format!(
                "{why}. A scale-down could take {}, so the extra pod stays",
                pod.name
            )),
        }
    }
}

impl Display for TakeBack {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "taking the new pod back")
    }
}

#[derive(Debug)]
struct BackAtTheCount(Rc<UnderWay>, Option<String>);

impl Decision for BackAtTheCount {
    fn role(&self) -> Role {
        Role::Observes
    }

    fn decide(&self, subject: Subject, progress: StepProgress) -> Result<Turn, Refusal> {
        let Self(under_way, failure) = self;
        let (name, replicas) = (&under_way.name, under_way.plan.replicas);
        let has_gone = subject.active_pod(under_way.plan.pod).is_none();
        let rollout = subject.rollout;
        let is_back = rollout.wanted() == replicas && rollout.pods.active() <= replicas;
        let (ending, line) = match failure {
            _ if !(is_back && (has_gone || failure.is_some()))
                && progress.waited < RESULT_TIMEOUT =>
            {
                return Ok(Turn::Wait);
            }
            Some(why) if has_gone => (
                Ending::Failed,
                format!("{why}. {name} has gone all the same, and the count is back at {replicas}"),
            ),
            Some(why) => (
                Ending::Failed,
                format!("{why}. The count is back at {replicas}"),
            ),
            None if has_gone => (
                Ending::Done,
                format!("{name} is replaced, and the count is back at {replicas}"),
            ),
            None => (
                Ending::Failed,
                format!("the scale-down did not take {name}"),
            ),
        };
        Ok(Turn::Report(Report::new(ending, line), Vec::new()))
    }
}

impl Display for BackAtTheCount {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "watching which pod goes")
    }
}

//! Plans and operations on hand-made models. What the real controller then does is tested in
//! tests/cluster.

use serde_json::{Value, json};
use std::rc::Rc;
use std::time::Duration;

use super::consent::Approved;
use super::delivery::{Observed, RequestError, WriteRequest};
use super::operation::Operation;
use super::{OperationId, Runner};
use crate::actions::cost::{CostEdit, SetCosts};
use crate::actions::pause::SetPaused;
use crate::actions::remove::Remove;
use crate::actions::replace::evict::Floor;
use crate::actions::replace::plan::Replace;
use crate::actions::scale::plan::Scale;
use crate::model::fixtures::{NOW, model, pod, rollout, uid, update, workload};
use crate::model::{Class, Event, Link, Model, Resource, Workload};
use crate::model::{EvictionNotes, EvictionNotice};
use crate::plan::change::{Change, Intent, Proposal};
use crate::plan::kubectl::Kubectl;
use crate::plan::refusal::Refusal;
use crate::plan::step::Ending;
use crate::plan::subject::{Author, World};
use crate::plan::write::Write;

fn four_ready() -> Model {
    model(rollout("web", 4, &[&[(Class::Ready, 4)]]))
}

/// A runner on a hand-made model, whose requests the test answers.
struct Bench {
    model: Model,
    runner: Runner,
    now: crate::model::Time,
}

impl Bench {
    fn new(model: Model) -> Self {
        Self {
            model,
            runner: Runner::default(),
            now: NOW,
        }
    }

    fn propose(&self, change: impl Change + 'static) -> Result<Proposal, Refusal> {
        let world = World {
            server_version: None,
            model: &self.model,
            kubectl: &Kubectl::default(),
            author: &Author::default(),
            now: self.now,
        };
        Intent::new(uid("web"), change).propose(world)
    }

    fn start(&mut self, change: impl Change + 'static) {
        let proposal = self.propose(change).unwrap();
        self.runner
            .start(Approved::in_advance(vec![proposal]), &[], self.now);
    }

    fn see(&mut self, event: impl Into<Event>) {
        update(&mut self.model, [event.into()], self.now);
    }

    fn wait(&mut self, seconds: u64) {
        self.now = self.now + Duration::from_secs(seconds);
    }

    fn request(&mut self) -> Option<(OperationId, WriteRequest)> {
        let world = World {
            server_version: None,
            model: &self.model,
            kubectl: &Kubectl::default(),
            author: &Author::default(),
            now: self.now,
        };
        self.runner.advance(world).pop()
    }

    /// Answers the next request as a server that takes the write would.
    fn answer(&mut self) -> Write {
        let (id, request) = self.request().unwrap();
        let (WriteRequest::Read(write) | WriteRequest::Send(write, _)) = request.clone();
        let mut json = json!({"metadata": {"uid": write.object().name, "resourceVersion": "9"}});
        for field in write.fields() {
            let value = if let WriteRequest::Read(_) = request {
                field.from.clone().unwrap_or_default()
            } else {
                field.to.clone()
            };
            *field
                .path
                .iter()
                .fold(&mut json, |node: &mut Value, key| &mut node[key.as_str()]) = value;
        }
        self.runner.answer(
            id,
            Ok(Rc::new(Observed {
                json,
                template: None,
            })),
            self.now,
        );
        write
    }

    fn store(&mut self) -> String {
        self.answer();
        self.answer().to_string()
    }

    /// Stores our notice on this pod, and shows it.
    fn give_notice(&mut self, name: &str) {
        assert!(
            self.store()
                .starts_with(&format!("pod/{name} rollout-top/evicting"))
        );
        assert_eq!(self.request(), None);
        self.see_a_notice(name, 9);
    }

    fn see_a_notice(&mut self, name: &str, version: u64) {
        let mut pod = self.model.pod(uid(name)).unwrap().clone();
        let notice = Some(EvictionNotice {
            at: self.now,
            version,
        });
        pod.version = version;
        pod.eviction_notes = Some(Box::new(EvictionNotes {
            notice,
            protection: None,
        }));
        self.see(pod);
    }

    fn ending(&mut self) -> Option<Ending> {
        assert_eq!(self.request(), None);
        self.runner.operations().last().unwrap().ending()
    }

    fn log(&self) -> String {
        let lines = self
            .runner
            .operations()
            .flat_map(|operation| &operation.record.log);
        lines.map(|(_, line)| format!("{line}\n")).collect()
    }

    /// A removal, up to where the replacement has our cost.
    fn cheapened_replacement() -> Self {
        let mut bench = Self::new(four_ready());
        bench.start(Remove {
            from: 4,
            pods: vec![uid("web-r1-2")],
        });
        bench.give_notice("web-r1-2");
        assert_eq!(bench.store(), "evict pod/web-r1-2");
        bench.see(Event::Deleted(Resource::Pods, uid("web-r1-2")));
        bench.see(pod("web-r1-9", Class::Starting));
        assert_eq!(bench.store(), "pod/web-r1-9 deletion cost unset → -1000");
        bench.see(crate::model::Pod {
            version: 9,
            ..pod("web-r1-9", Class::Starting)
        });
        assert_eq!(bench.ending(), None);
        bench
    }
}

fn link(is_live: bool) -> Event {
    let down = Link::Down {
        since: Some(NOW),
        why: "".into(),
        needs_login: false,
    };
    Event::Link(Resource::Pods, if is_live { Link::Live } else { down })
}

fn scale(from: u32, to: u32) -> Scale {
    Scale {
        from,
        to,
        at_once: false,
    }
}

#[test]
fn nothing_is_planned_on_a_stale_view() {
    let mut bench = Bench::new(four_ready());
    bench.see(link(false));
    assert!(
        bench
            .propose(SetPaused(true))
            .unwrap_err()
            .to_string()
            .contains("not live")
    );
}

#[test]
fn a_write_is_pending_until_the_watch_shows_it() {
    let mut bench = Bench::new(four_ready());
    bench.start(scale(4, 5));
    bench.store();
    assert_eq!(bench.answer().to_string(), "an Event about deployment/web");
    assert_eq!(bench.ending(), None);
    bench.see(Workload {
        version: 9,
        ..workload("web", 5, 1)
    });
    assert_eq!(bench.ending(), Some(Ending::Done));
    assert!(bench.runner.entries()[0].overwritten.is_none());
    bench.see(Workload {
        version: 10,
        ..workload("web", 4, 1)
    });
    bench.request();
    let drift = bench.runner.entries()[0].overwritten.as_ref().unwrap();
    assert_eq!(
        drift.to_string(),
        "reverted by someone else: replicas is now 4"
    );
}

#[test]
fn a_write_that_lost_a_race_with_no_conflict_is_sent_again() {
    let mut bench = Bench::new(four_ready());
    bench.start(SetPaused(true));
    let at_generation = |generation: u32| {
        let json = json!({"metadata": {"uid": "web", "generation": generation}});
        Ok(Rc::new(Observed {
            json,
            template: None,
        }))
    };
    let rejected = || {
        Err(RequestError::Refused {
            code: 422,
            why: "rejected".into(),
        })
    };
    let answers = [
        at_generation(1),
        rejected(),
        at_generation(2),
        rejected(),
        at_generation(2),
    ];
    let sent = answers.map(|answer| {
        let (id, request) = bench.request().unwrap();
        bench.runner.answer(id, answer, NOW);
        matches!(request, WriteRequest::Send(..))
    });
    assert_eq!(sent, [false, true, false, true, false]);
    assert_eq!(bench.ending(), Some(Ending::Failed));
}

#[test]
fn a_scale_down_is_not_sent_once_its_victims_have_changed() {
    let mid_rollout = model(rollout(
        "web",
        4,
        &[&[(Class::Ready, 4)], &[(Class::Starting, 1)]],
    ));
    for model in [four_ready(), mid_rollout] {
        let mut bench = Bench::new(model);
        let shown = bench.propose(scale(4, 3)).unwrap().plan.victims.unwrap();
        let mut names = (0..4).map(|index| format!("web-r1-{index}"));
        let spared = names
            .find(|name| !shown.certain.contains(name) && !shown.tied.contains(name))
            .unwrap();
        bench.start(scale(4, 3));
        bench.see(pod(&spared, Class::Starting));
        assert_eq!(bench.ending(), Some(Ending::Failed));
        assert!(
            bench
                .log()
                .contains(&format!("it would now take {spared}\n")),
            "{}",
            bench.log()
        );
    }
}

#[test]
fn a_removal_never_scales_down_without_proof_that_the_controller_saw_the_eviction() {
    let mut bench = Bench::new(four_ready());
    bench.start(Remove {
        from: 4,
        pods: vec![uid("web-r1-2")],
    });
    bench.give_notice("web-r1-2");
    bench.store();
    bench.see(pod("web-r1-2", Class::Terminating));
    bench.wait(29);
    assert_eq!(bench.ending(), None);
    bench.wait(2);
    let Write::Announce(_, message) = bench.answer() else {
        panic!("no Event")
    };
    assert!(message.ends_with("(done in part)"), "{message}");
    assert_eq!(bench.ending(), Some(Ending::Failed));
}

#[test]
fn a_stop_between_the_read_and_the_write_sends_nothing() {
    let mut bench = Bench::new(four_ready());
    bench.start(scale(4, 5));
    bench.answer();
    bench.runner.stop_writing();
    assert_eq!(bench.ending(), Some(Ending::Stopped));
    assert_eq!(
        bench.log(),
        "stopped before the end\nnot sent: deployment/web replicas 4 → 5\n"
    );
}

#[test]
fn a_stopped_removal_takes_its_cost_back_unless_the_scale_down_is_stored() {
    let mut bench = Bench::cheapened_replacement();
    bench.runner.stop_writing();
    assert_eq!(bench.store(), "pod/web-r1-9 deletion cost -1000 → unset");
    assert_eq!(bench.ending(), Some(Ending::Stopped));

    let mut bench = Bench::cheapened_replacement();
    bench.wait(1);
    assert_eq!(bench.store(), "deployment/web replicas 4 → 3");
    bench.runner.running_mut().for_each(Operation::stop);
    assert_eq!(bench.ending(), Some(Ending::Stopped));
}

#[test]
fn a_lost_link_is_waited_for_up_to_the_bound_and_what_is_left_is_listed() {
    let mut bench = Bench::cheapened_replacement();
    bench.see(link(false));
    assert_eq!(bench.ending(), None);
    bench.wait(29);
    assert_eq!(bench.ending(), None);
    bench.wait(2);
    let (id, _) = bench.request().unwrap();
    bench
        .runner
        .answer(id, Err(RequestError::Unsent("refused".into())), bench.now);
    assert_eq!(bench.ending(), Some(Ending::Failed));
    let command = "run: kubectl -n shop annotate --overwrite pod web-r1-9 \
                   controller.kubernetes.io/pod-deletion-cost-\n";
    assert!(bench.log().ends_with(command), "{}", bench.log());
}

#[test]
fn a_cost_in_a_replica_set_that_will_not_shrink_is_warned_of() {
    let bench = Bench::new(model(rollout(
        "web",
        8,
        &[&[(Class::Ready, 6)], &[(Class::Starting, 4)]],
    )));
    let warned = ["web-r1-0", "web-r2-0"].map(|name| {
        let edit = CostEdit::new(bench.model.pod(uid(name)).unwrap(), Some(-1));
        let warnings = bench.propose(SetCosts(vec![edit])).unwrap().plan.warnings;
        warnings
            .iter()
            .any(|warning| warning.message.to_string().contains("will not shrink"))
    });
    assert_eq!(warned, [false, true]);
}

#[test]
fn only_the_first_of_two_notices_leads_to_an_eviction() {
    for (theirs, evicts) in [(8, false), (10, true)] {
        let mut bench = Bench::new(four_ready());
        bench.start(Replace {
            pods: vec![uid("web-r1-2")],
            floor: Floor::Kept,
            node: None,
        });
        bench.give_notice("web-r1-2");
        bench.see_a_notice("web-r1-3", theirs);
        assert_eq!(
            bench.request().is_some(),
            evicts,
            "theirs is at version {theirs}"
        );
    }
}

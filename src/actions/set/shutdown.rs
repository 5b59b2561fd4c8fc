//! `set shutdown` and `T`: a preStop sleep, so that a pod leaves its Services before it stops.

use serde_json::{Value, json};
use std::rc::Rc;
use std::time::Duration;

use super::plan::{EVERY_CONTAINER, containers_named, field_of, roll_out};
use crate::actions::shared::new_revision::template_moved;
use crate::actions::shared::request_warnings::WHY_PODS_ARE_KILLED;
use crate::actions::shared::restore::Restore;
use crate::model::{
    Ability, TemplateContainer, TemplateState, Text, clean, format_duration, name_list,
};
use crate::plan::Plan;
use crate::plan::change::Change;
use crate::plan::refusal::{ChangedMeanwhile, Refusal, refuse};
use crate::plan::subject::Subject;
use crate::plan::warning::WarningId;
use crate::plan::write::{FieldChange, Receipt};

pub const USUAL_SLEEP: Duration = Duration::from_secs(10);
/// From this minor version the kubelet can sleep by itself.
const SLEEP_ACTION_FROM: u32 = 30;
const GRACE: [&str; 4] = ["spec", "template", "spec", "terminationGracePeriodSeconds"];
const LONGEST: Duration = Duration::from_secs(24 * 3_600);

#[derive(Debug)]
pub struct SetShutdown {
    pub present: Rc<TemplateState>,
    pub container: Text,
    /// `None` leaves the hooks as they are.
    pub sleep: Option<Duration>,
    /// `None` leaves the process as long after the sleep as it has now.
    pub grace: Option<Duration>,
}

/// A container's preStop hook.
enum Hook {
    None,
    Sleep(u64),
    Other,
}

impl Hook {
    fn of(container: &TemplateContainer) -> Self {
        let hook = &container.spec["lifecycle"]["preStop"];
        let command = hook["exec"]["command"].as_array().map(Vec::as_slice);
        let seconds = match command {
            Some([program, seconds]) if program == "sleep" || program == "/bin/sleep" => {
                seconds.as_str().and_then(|seconds| seconds.parse().ok())
            }
            _ => hook["sleep"]["seconds"].as_u64(),
        };
        match seconds {
            Some(seconds) => Self::Sleep(seconds),
            None if hook.is_null() => Self::None,
            None => Self::Other,
        }
    }

    fn seconds(&self) -> u64 {
        match self {
            Self::Sleep(seconds) => *seconds,
            Self::None | Self::Other => 0,
        }
    }
}

fn whole_seconds(length: Duration, what: &str) -> Result<u64, Refusal> {
    if length.is_zero() || length.subsec_nanos() > 0 || length > LONGEST {
        return refuse(format!("{what} must be whole seconds, from 1s to 24h"));
    }
    Ok(length.as_secs())
}

fn has_the_sleep_action(subject: Subject) -> bool {
    let minor = subject.server_version.and_then(|it| it.split('.').nth(1));
    minor.and_then(|minor| minor.parse().ok()) >= Some(SLEEP_ACTION_FROM)
}

fn names(containers: &[TemplateContainer]) -> String {
    name_list(
        &Vec::from_iter(containers.iter().map(|it| clean(it.name))),
        4,
    )
}

impl SetShutdown {
    /// Those that get the sleep, and those that keep a hook of their own.
    fn containers(&self) -> Result<[Vec<TemplateContainer<'_>>; 2], Refusal> {
        let mut chosen = containers_named(&self.present, &self.container)?;
        // A sidecar stops after the others, so it outlasts their sleep.
        chosen.retain(|it| it.list == "containers" || self.container != EVERY_CONTAINER);
        let ends_early = |it: &TemplateContainer| {
            it.list != "containers" && it.spec["restartPolicy"] != "Always"
        };
        if chosen.iter().any(ends_early) {
            return refuse(format!(
                "{} is an init container, which has no hooks",
                names(&chosen)
            ));
        } else if self.sleep.is_none() {
            return Ok(Default::default());
        }
        let each = chosen.into_iter();
        let (kept, changed): (Vec<_>, Vec<_>) =
            each.partition(|it| matches!(Hook::of(it), Hook::Other));
        if changed.is_empty() {
            return refuse(format!(
                "{} has a preStop hook of its own, which is never replaced. The grace period can \
                 still be set alone",
                names(&kept)
            ));
        }
        Ok([changed, kept])
    }

    /// In seconds: the grace period, and the longest sleep within it.
    fn times(&self, changed: &[TemplateContainer], sleep: u64) -> Result<(u64, u64), Refusal> {
        let sleeps_now = self.present.containers().map(|it| Hook::of(&it).seconds());
        let sleeps_after = self.present.containers().map(|container| {
            let is_changed = changed.iter().any(|it| it.name == container.name);
            if is_changed {
                sleep
            } else {
                Hook::of(&container).seconds()
            }
        });
        let (before, after) = (
            sleeps_now.max().unwrap_or(0),
            sleeps_after.max().unwrap_or(0),
        );
        let grace = match self.grace {
            Some(grace) => whole_seconds(grace, "the grace period")?,
            None => {
                after
                    + self
                        .present
                        .summary
                        .grace
                        .as_secs()
                        .saturating_sub(before)
                        .max(1)
            }
        };
        if grace <= after {
            return refuse(format!(
                "a grace period of {grace}s leaves no time to stop after a sleep of {after}s"
            ));
        }
        Ok((grace, after))
    }
}

impl Change for SetShutdown {
    fn ability(&self) -> Ability {
        Ability::History
    }

    fn stale(&self, subject: Subject) -> Option<ChangedMeanwhile> {
        template_moved(subject, &self.present, None)
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        let [changed, kept] = self.containers()?;
        let sleep = self
            .sleep
            .map(|it| whole_seconds(it, "the sleep"))
            .transpose()?;
        let sleep = sleep.unwrap_or(0);
        let (grace, longest_sleep) = self.times(&changed, sleep)?;
        let is_native = has_the_sleep_action(subject);
        let hook = if is_native {
            json!({"sleep": {"seconds": sleep}})
        } else {
            json!({"exec": {"command": ["sleep", sleep.to_string()]}})
        };
        let set_hook = |container| field_of(container, &["lifecycle", "preStop"], &hook);
        let mut fields = Vec::from_iter(changed.iter().map(set_hook));
        let adds_a_sleep = fields.iter().any(FieldChange::is_change);
        fields.push(FieldChange::new(
            &GRACE,
            &self.present.template["spec"][GRACE[3]],
            grace,
        ));

        let reference = subject.workload.reference();
        let mut plan = Plan::patching(subject, format!("set the shutdown of {reference}"), fields);
        if plan.writes.is_empty() {
            return Ok(plan);
        }
        let patch = strategic_patch(&changed, &hook, grace).to_string();
        plan.commands
            .push(subject.command(&["patch", &reference, "-p", &patch]));
        if adds_a_sleep {
            plan.note(format!(
                "A stopping pod serves for {sleep}s more, and then has {}s from SIGTERM until it \
                 is killed. A cloud load balancer can need a sleep of 30s to 120s.",
                grace - longest_sleep
            ));
            plan.note(
                "The old pods have no sleep yet, so this rollout can drop requests one last time.",
            );
        } else {
            plan.note("The old pods have no sleep yet, and stop as they did before.");
        }
        if adds_a_sleep && !is_native {
            plan.note(
                "The server is not known to be 1.30 or later, so the hook runs the sleep command. \
                 That fails in an image that has no sleep command.",
            );
        }
        if !kept.is_empty() {
            plan.note(format!(
                "Left as it is: the preStop hook of {}.",
                names(&kept)
            ));
        }
        warn_of_kills(subject, &mut plan);
        let mut after = subject.workload.clone();
        Rc::make_mut(&mut after.template).grace = Duration::from_secs(grace);
        roll_out(subject, &after, &mut plan);
        Ok(plan)
    }

    fn inverse(&self, stored: &[Receipt]) -> Option<Rc<dyn Change>> {
        Restore::taking_back(stored, None)
    }
}

fn warn_of_kills(subject: Subject, plan: &mut Plan) {
    let counts = subject.model.stops(subject.workload.uid).map(|it| &it.all);
    if let Some(counts) = counts.filter(|it| it.killed == it.seen)
        && let Some((container, grace)) = &counts.killed_container
    {
        let message = format!(
            "Every pod that stopped was killed after its {} (container {container}), which a \
             sleep does not cure. {WHY_PODS_ARE_KILLED}",
            format_duration(*grace)
        );
        plan.warn(WarningId::KilledAtDeadline, message);
    }
}

/// For kubectl, which merges containers by their names.
fn strategic_patch(containers: &[TemplateContainer], hook: &Value, grace: u64) -> Value {
    let mut spec = json!({GRACE[3]: grace});
    for container in containers {
        let mut hook = hook.clone();
        let forms = container.spec["lifecycle"]["preStop"].as_object();
        for form in forms.into_iter().flat_map(|forms| forms.keys()) {
            // A null removes the form that it has now.
            hook[form] = hook[form].take();
        }
        let entry = json!({"name": container.name, "lifecycle": {"preStop": hook}});
        match &mut spec[container.list] {
            Value::Array(list) => list.push(entry),
            absent => *absent = json!([entry]),
        }
    }
    json!({"spec": {"template": {"spec": spec}}})
}

//! Switching the replacement policy and the strategy, natively or by the recipe in docs/replacement-policy.md.

use std::time::Duration;

use serde_json::{Value, json};

use super::plan::{Subject, refuse};
use super::warnings::WarningId;
use super::{Action, FieldChange, Forecast, Plan, Refusal, Write, kubectl};
use crate::model::{
    APPLIED_LABEL, Amount, NativePolicy, ORIGINAL_LABEL, Pacing, Policy, Rollout, SavedPacing, Step, Strategy, Workload,
};
use crate::words::{count_of, span};

/// A kubelet takes a moment past the grace period to kill a pod and report it gone.
const HOLD_MARGIN_SECONDS: u32 = 5;
const NATIVE_FIELD: [&str; 2] = ["spec", "podReplacementPolicy"];

/// What a strict dry run says about `spec.podReplacementPolicy`.
#[derive(Clone, Debug, PartialEq)]
pub enum NativeSupport {
    Kept,
    UnknownField,
    /// The server knows the field, and its feature gate is off.
    Dropped,
    Undetermined(String),
}

/// The change to send as a dry run.
pub fn native_probe() -> FieldChange {
    FieldChange::new(&NATIVE_FIELD, Value::Null, NativePolicy::TerminationComplete.name())
}

/// Every field that a switch can touch.
#[derive(Clone, Debug, PartialEq)]
pub struct PaceFields {
    pub pacing: Pacing,
    pub saved: SavedPacing,
    pub native: Option<NativePolicy>,
}

/// Whatever is left out stays as it is.
#[derive(Clone, Copy, Debug, Default)]
pub struct PolicyRequest {
    pub policy: Option<NativePolicy>,
    pub recreate: Option<bool>,
    pub max_surge: Option<Amount>,
    pub max_unavailable: Option<Amount>,
    pub hold_seconds: Option<u32>,
    pub on_edit: OnEdit,
}

/// What to do about fields that someone has edited since we saved the originals.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum OnEdit {
    #[default]
    Refuse,
    Keep,
    Overwrite,
}

impl PaceFields {
    pub fn of(workload: &Workload) -> Self {
        Self { pacing: workload.pacing, saved: workload.saved_pacing.clone(), native: workload.native_policy }
    }

    /// The original pacing, with each field that someone else has edited since as they left it.
    pub fn original_with_edits(&self) -> Pacing {
        fn merge<Field: PartialEq>(original: Field, applied: Field, live: Field) -> Field {
            if live == applied { original } else { live }
        }
        let Some((original, applied)) = self.saved.read() else { return self.pacing };
        let live = self.pacing;
        let min_ready_seconds = merge(original.min_ready_seconds, applied.min_ready_seconds, live.min_ready_seconds);
        let deadline = merge(
            original.progress_deadline_seconds,
            applied.progress_deadline_seconds,
            live.progress_deadline_seconds,
        );
        Pacing {
            strategy: merge(original.strategy, applied.strategy, live.strategy),
            min_ready_seconds,
            progress_deadline_seconds: if deadline > min_ready_seconds {
                deadline
            } else {
                live.progress_deadline_seconds
            },
        }
    }

    /// Says what someone else has changed since our last switch, unless they only put it back.
    pub fn edited_since(&self) -> Option<String> {
        let (original, applied) = self.saved.read()?;
        (self.original_with_edits() != original).then(|| {
            format!("someone has edited the pacing since the switch: it set {applied}, and it is now {}", self.pacing)
        })
    }

    fn base(&self, on_edit: OnEdit) -> Result<Pacing, Refusal> {
        match (self.saved.read(), self.edited_since(), on_edit) {
            (None, ..) if self.saved != SavedPacing::default() && on_edit == OnEdit::Refuse => refuse(format!(
                "the labels {ORIGINAL_LABEL} and {APPLIED_LABEL} cannot be read, perhaps because a newer release wrote them"
            )),
            (_, Some(edit), OnEdit::Refuse) => refuse(format!("{edit}. Choose --keep-edits or --overwrite")),
            (Some((original, _)), _, OnEdit::Overwrite) => Ok(original),
            _ => Ok(self.original_with_edits()),
        }
    }

    pub fn switched(
        &self,
        request: PolicyRequest,
        rollout: &Rollout,
        replicas: u32,
        support: &NativeSupport,
    ) -> Result<Self, Refusal> {
        let base = self.base(request.on_edit)?;
        let native = self.native.is_some() || *support == NativeSupport::Kept;
        let has_limits = request.max_surge.or(request.max_unavailable).is_some();
        let recreate = request.recreate.unwrap_or(match request.policy {
            _ if has_limits => false,
            Some(NativePolicy::TerminationStarted) if !native => base.strategy == Strategy::Recreate,
            _ => self.pacing.strategy == Strategy::Recreate,
        });
        let emulate = !native
            && request
                .policy
                .map_or(rollout.policy.is_emulated(), |policy| policy == NativePolicy::TerminationComplete);
        let (base, pacing) = if recreate {
            if has_limits {
                return refuse("Recreate has no maxSurge or maxUnavailable");
            } else if !native && request.policy == Some(NativePolicy::TerminationStarted) {
                return refuse(
                    "Recreate always waits for the old pods on this cluster: switch to rolling-update instead",
                );
            }
            (base, Pacing { strategy: Strategy::Recreate, ..base })
        } else {
            let base = Pacing { strategy: with_limits(base.strategy, request)?, ..base };
            let hold = request.hold_seconds.unwrap_or(self.usual_hold(rollout));
            (base, if emulate { recipe(base, replicas, hold)? } else { base })
        };
        let saved = SavedPacing { original: Some(base.to_label()), applied: Some(pacing.to_label()) };
        Ok(Self {
            pacing,
            saved: if pacing != base || (emulate && !recreate) { saved } else { SavedPacing::default() },
            native: if native { request.policy.or(self.native) } else { None },
        })
    }

    /// The hold in force, or else one that outlasts the grace period.
    pub fn usual_hold(&self, rollout: &Rollout) -> u32 {
        let grace = u32::try_from(rollout.grace.as_secs()).unwrap_or(u32::MAX);
        if rollout.policy.is_emulated() {
            self.pacing.min_ready_seconds
        } else {
            grace.saturating_add(HOLD_MARGIN_SECONDS)
        }
    }

    /// The fields with the emulation lifted, and other people's edits kept.
    pub(super) fn lifted(&self) -> Self {
        Self { pacing: self.original_with_edits(), saved: SavedPacing::default(), native: self.native }
    }

    pub fn applied_to(&self, workload: &Workload) -> Workload {
        Workload {
            pacing: self.pacing,
            saved_pacing: self.saved.clone(),
            native_policy: self.native,
            ..workload.clone()
        }
    }

    pub(super) fn changes_to(&self, to: &Self) -> Vec<FieldChange> {
        let (before, after) = (self.pacing, to.pacing);
        let kind = |pacing: Pacing| if pacing.strategy == Strategy::Recreate { "Recreate" } else { "RollingUpdate" };
        let (old_limits, new_limits) = (limits(before.strategy), limits(after.strategy));
        let mut fields = vec![FieldChange::new(&["spec", "strategy", "type"], kind(before), kind(after))];
        if after.strategy == Strategy::Recreate {
            fields.push(FieldChange::new(&["spec", "strategy", "rollingUpdate"], old_limits, Value::Null));
        } else {
            for limit in ["maxSurge", "maxUnavailable"] {
                let path = ["spec", "strategy", "rollingUpdate", limit];
                // Left out, a 0 would be given the default of 25%.
                let from = (before.strategy != Strategy::Recreate).then(|| old_limits[limit].clone());
                fields.push(FieldChange { path: path.to_vec(), from, to: new_limits[limit].clone() });
            }
        }
        fields.extend([
            FieldChange::new(&["spec", "minReadySeconds"], before.min_ready_seconds, after.min_ready_seconds),
            FieldChange::new(
                &["spec", "progressDeadlineSeconds"],
                before.progress_deadline_seconds,
                after.progress_deadline_seconds,
            ),
            FieldChange::new(&NATIVE_FIELD, self.native.map(NativePolicy::name), to.native.map(NativePolicy::name)),
            FieldChange::new(&["metadata", "labels", ORIGINAL_LABEL], &self.saved.original, &to.saved.original),
            FieldChange::new(&["metadata", "labels", APPLIED_LABEL], &self.saved.applied, &to.saved.applied),
        ]);
        fields
    }
}

fn limits(strategy: Strategy) -> Value {
    let Strategy::RollingUpdate { max_surge, max_unavailable } = strategy else { return Value::Null };
    let value = |amount| match amount {
        Amount::Pods(pods) => json!(pods),
        Amount::Percent(_) => json!(amount.to_string()),
    };
    json!({"maxSurge": value(max_surge), "maxUnavailable": value(max_unavailable)})
}

fn with_limits(strategy: Strategy, request: PolicyRequest) -> Result<Strategy, Refusal> {
    let (surge, unavailable) = strategy.limits();
    let (max_surge, max_unavailable) =
        (request.max_surge.unwrap_or(surge), request.max_unavailable.unwrap_or(unavailable));
    if max_surge.is_zero() && max_unavailable.is_zero() {
        return refuse("maxSurge and maxUnavailable cannot both be 0");
    } else if matches!(max_unavailable, Amount::Percent(101..)) {
        return refuse("maxUnavailable cannot be above 100%");
    }
    Ok(Strategy::RollingUpdate { max_surge, max_unavailable })
}

/// The widest step with `u ≤ U` and `2s + u ≤ S`, or a step of one where none fits, and a hold between steps.
fn recipe(base: Pacing, replicas: u32, hold_seconds: u32) -> Result<Pacing, Refusal> {
    // With no replicas every percentage is 0 pods, and the switch must still make sense after a scale-up.
    let replicas = replicas.max(1);
    let allowed = base.strategy.step(replicas);
    let unavailable = allowed.unavailable.min(allowed.surge);
    let step = match (Step { surge: (allowed.surge - unavailable) / 2, unavailable }) {
        step if step.width() > 0 => step,
        _ if allowed.surge == 0 => Step { surge: 0, unavailable: 1 },
        _ => Step { surge: 1, unavailable: 0 },
    };
    let in_pods = Strategy::RollingUpdate {
        max_surge: Amount::Pods(step.surge),
        max_unavailable: Amount::Pods(step.unavailable),
    };
    let in_percent = in_percent(base.strategy).filter(|strategy| strategy.step(replicas) == step);
    let min_ready_seconds = base.min_ready_seconds.max(hold_seconds);
    if min_ready_seconds >= Pacing::NO_DEADLINE {
        return refuse("the hold is longer than minReadySeconds can be");
    }
    // A pod keeps as long to start as it had before.
    let deadline = base.progress_deadline_seconds.saturating_add(min_ready_seconds - base.min_ready_seconds);
    Ok(Pacing {
        strategy: in_percent.unwrap_or(in_pods),
        min_ready_seconds,
        progress_deadline_seconds: deadline.min(Pacing::NO_DEADLINE),
    })
}

/// The same narrowing in percentages, which follow the replica count.
fn in_percent(strategy: Strategy) -> Option<Strategy> {
    let (surge, unavailable) = match strategy.limits() {
        (Amount::Percent(surge), Amount::Percent(unavailable)) => (surge, unavailable.min(surge)),
        (Amount::Percent(surge), Amount::Pods(0)) => (surge, 0),
        _ => return None,
    };
    let amount = |percent| if percent == 0 { Amount::Pods(0) } else { Amount::Percent(percent) };
    let narrowed = (surge - unavailable) / 2;
    (narrowed + unavailable > 0)
        .then(|| Strategy::RollingUpdate { max_surge: amount(narrowed), max_unavailable: amount(unavailable) })
}

pub(super) fn plan(
    subject: Subject,
    from: &PaceFields,
    to: &PaceFields,
    support: &NativeSupport,
) -> Result<Plan, Refusal> {
    let Subject { workload, rollout, model, .. } = subject;
    if PaceFields::of(workload) != *from {
        return refuse(format!("the pacing was changed to {} meanwhile", workload.pacing));
    }
    let policy = Policy::of(&to.applied_to(workload), rollout.grace);
    let fields = from.changes_to(to);
    let command = subject.command(kubectl::patch(workload.reference(), &fields));
    let summary = format!("set {} to {}, {policy}", workload.reference(), to.pacing.strategy);
    let mut plan = subject.plan(summary, vec![Write::Patch(workload.object(), fields)]);
    plan.commands.push(command);
    plan.inverse = Some(Action::Pace { from: to.clone(), to: from.clone(), support: support.clone() });
    plan.forecast = Some(Forecast::of(to, workload, rollout, model));
    if to.pacing.strategy == Strategy::Recreate && from.pacing.strategy != Strategy::Recreate {
        plan.confirm_by_name = Some(workload.name.clone());
        plan.notes.push(match rollout.has_old_pods() {
            true => "Mid-rollout, this stops every old pod at once.".into(),
            false => "The next rollout stops every pod before it starts any.".into(),
        });
    }
    plan.notes.extend(young_pods_note(subject, to.pacing));
    if let Policy::Emulated { short_hold, .. } = policy {
        let (hold, grace) = (span(Duration::from_secs(to.pacing.min_ready_seconds.into())), span(rollout.grace));
        let reason = match support {
            NativeSupport::Dropped => "this cluster has podReplacementPolicy switched off".into(),
            NativeSupport::Undetermined(why) => {
                format!("whether this cluster has podReplacementPolicy is unknown ({why})")
            }
            _ => "this cluster has no podReplacementPolicy".to_owned(),
        };
        let short = format!(" That does not outlast the grace period of {grace}, so slow pods can pass the budget.");
        plan.warnings.push(WarningId::Emulated.says(format!(
            "Emulated: {reason}. The step is narrowed, and each new pod counts as available only after {hold}.{}",
            if short_hold { &short } else { "" }
        )));
    }
    Ok(plan)
}

/// A longer `minReadySeconds` applies to the pods that are there already.
fn young_pods_note(Subject { workload, rollout, model, now }: Subject, to: Pacing) -> Option<String> {
    let newly_held = u64::from(workload.pacing.min_ready_seconds)..to.min_ready_seconds.into();
    let ready_since =
        model.pods_of(rollout).filter(|pod| pod.is_active() && pod.ready).filter_map(|pod| pod.ready_changed);
    let young = ready_since.filter(|since| newly_held.contains(&now.since(*since).as_secs())).count();
    (young > 0).then(|| {
        format!("{} younger than the hold will count as unavailable, and keep serving.", count_of(young, "pod"))
    })
}

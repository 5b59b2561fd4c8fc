//! The fields that a switch of policy or strategy touches, and their new values.

use serde_json::{Value, json};
use std::fmt::{self, Display, Formatter};

use super::narrowing::{is_safe_to_narrow, narrowed};
use crate::model::{
    APPLIED_LABEL, Amount, NativePolicy, ORIGINAL_LABEL, SavedStrategy, Strategy, StrategyFields,
    Text, Workload,
};
use crate::plan::refusal::{Refusal, refuse};
use crate::plan::subject::Subject;
use crate::plan::write::FieldChange;

pub const NATIVE_FIELD: [&str; 2] = ["spec", "podReplacementPolicy"];

/// What a strict dry run says about `spec.podReplacementPolicy`.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum NativeSupport {
    Kept,
    UnknownField,
    /// The server knows the field, and its feature gate is off.
    Dropped,
    /// Even a dry run is a write request.
    #[default]
    NotAsked,
    Undetermined(Text),
}

impl Display for NativeSupport {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Kept => write!(out, "this cluster has podReplacementPolicy"),
            Self::UnknownField => write!(out, "this cluster has no podReplacementPolicy"),
            Self::Dropped => write!(out, "this cluster has podReplacementPolicy switched off"),
            Self::NotAsked => write!(
                out,
                "whether this cluster has podReplacementPolicy is unknown (this run is read-only)"
            ),
            Self::Undetermined(why) => write!(
                out,
                "whether this cluster has podReplacementPolicy is unknown ({why})"
            ),
        }
    }
}

/// Someone else has changed the strategy fields since our last switch.
#[derive(Debug)]
pub struct ForeignEdit {
    pub applied: StrategyFields,
    pub now: StrategyFields,
}

impl Display for ForeignEdit {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(
            out,
            "someone has edited the strategy since the policy was switched: rollout-top set {}, \
             and it is now {}",
            self.applied, self.now
        )
    }
}

/// Every field that a switch can touch.
#[derive(Clone, Debug, PartialEq)]
pub struct PolicyFields {
    pub strategy_fields: StrategyFields,
    pub saved: SavedStrategy,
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

impl PolicyFields {
    pub fn of(workload: &Workload) -> Self {
        Self {
            strategy_fields: workload.strategy_fields,
            saved: workload.saved_strategy.clone(),
            native: workload.native_policy,
        }
    }

    /// Whether `--exact` of an earlier release was killed in the middle of a step.
    pub fn is_at_a_half_step(&self) -> bool {
        self.saved.without_half_step(self.strategy_fields) != self.strategy_fields
    }

    /// The hold in force, if someone asked for it.
    pub fn chosen_hold(&self) -> Option<u32> {
        let (original, applied) = self.saved.read()?;
        let hold = self.strategy_fields.min_ready_seconds;
        let is_ours = hold == applied.min_ready_seconds && hold > original.min_ready_seconds;
        (is_ours && !self.saved.is_format_1()).then_some(hold)
    }

    /// The narrow step, if the switch had to leave the surge wider than that.
    pub fn step_to_reach(&self, replicas: u32) -> Option<Strategy> {
        let (original, applied) = self.saved.read()?;
        let narrow = narrowed(original.strategy, replicas);
        let is_wider = applied.strategy.step(replicas).surge > narrow.step(replicas.max(1)).surge;
        (is_wider && self.strategy_fields == applied).then_some(narrow)
    }

    pub fn narrowed_further(&self, replicas: u32) -> Option<Self> {
        let (original, _) = self.saved.read()?;
        let strategy_fields = StrategyFields {
            strategy: self.step_to_reach(replicas)?,
            ..self.strategy_fields
        };
        Some(Self {
            strategy_fields,
            saved: SavedStrategy::new(original, strategy_fields),
            native: self.native,
        })
    }

    /// As a switch to the emulated policy would leave them now. It keeps other people's edits.
    pub fn emulating(subject: Subject, hold_seconds: Option<u32>) -> Result<Self, Refusal> {
        let request = PolicyRequest {
            policy: Some(NativePolicy::TerminationComplete),
            hold_seconds,
            on_edit: OnEdit::Keep,
            ..PolicyRequest::default()
        };
        Self::of(subject.workload).switched(request, subject, &NativeSupport::UnknownField)
    }

    /// The original strategy, with each field that someone else has edited since as they left it.
    pub fn original_with_edits(&self) -> StrategyFields {
        fn merge<Field: PartialEq>(original: Field, applied: Field, live: Field) -> Field {
            if live == applied { original } else { live }
        }
        let Some((original, applied)) = self.saved.read() else {
            return self.strategy_fields;
        };
        let live = self.saved.without_half_step(self.strategy_fields);
        let min_ready_seconds = merge(
            original.min_ready_seconds,
            applied.min_ready_seconds,
            live.min_ready_seconds,
        );
        let deadline = merge(
            original.progress_deadline_seconds,
            applied.progress_deadline_seconds,
            live.progress_deadline_seconds,
        );
        StrategyFields {
            strategy: merge(original.strategy, applied.strategy, live.strategy),
            min_ready_seconds,
            progress_deadline_seconds: if deadline > min_ready_seconds {
                deadline
            } else {
                live.progress_deadline_seconds
            },
        }
    }

    /// Unless they only put it back.
    pub fn edited_since(&self) -> Option<ForeignEdit> {
        let (original, applied) = self.saved.read()?;
        (self.original_with_edits() != original).then_some(ForeignEdit {
            applied,
            now: self.strategy_fields,
        })
    }

    fn base(&self, on_edit: OnEdit) -> Result<StrategyFields, Refusal> {
        match (self.saved.read(), self.edited_since(), on_edit) {
            (None, _, OnEdit::Refuse) if self.saved != SavedStrategy::default() => refuse(format!(
                "the labels {ORIGINAL_LABEL} and {APPLIED_LABEL} cannot be read, perhaps because \
                 a newer release wrote them"
            )),
            (_, Some(edit), OnEdit::Refuse) => {
                refuse(format!("{edit}. Choose --keep-edits or --overwrite"))
            }
            (Some((original, _)), _, OnEdit::Overwrite) => Ok(original),
            _ => Ok(self.original_with_edits()),
        }
    }

    pub fn switched(
        &self,
        request: PolicyRequest,
        subject: Subject,
        support: &NativeSupport,
    ) -> Result<Self, Refusal> {
        let base = self.base(request.on_edit)?;
        let native = self.native.is_some() || *support == NativeSupport::Kept;
        let has_limits = request.max_surge.or(request.max_unavailable).is_some();
        let recreate = request.recreate.unwrap_or(match request.policy {
            _ if has_limits => false,
            Some(NativePolicy::TerminationStarted) if !native => {
                base.strategy == Strategy::Recreate
            }
            _ => self.strategy_fields.strategy == Strategy::Recreate,
        });
        let emulate = !native
            && request
                .policy
                .map_or(subject.rollout.policy.is_emulated(), |policy| {
                    policy == NativePolicy::TerminationComplete
                });
        let (base, strategy_fields) = if recreate {
            if has_limits {
                return refuse("Recreate has no maxSurge or maxUnavailable");
            } else if !native && request.policy == Some(NativePolicy::TerminationStarted) {
                return refuse(
                    "Recreate always waits for the old pods on this cluster: switch to \
                     rolling-update instead",
                );
            }
            (
                base,
                StrategyFields {
                    strategy: Strategy::Recreate,
                    ..base
                },
            )
        } else {
            let base = StrategyFields {
                strategy: with_limits(base.strategy, request)?,
                ..base
            };
            let kept_hold = self.chosen_hold().filter(|_| request.policy.is_none());
            if emulate {
                let hold = request.hold_seconds.or(kept_hold);
                (base, emulation(base, hold, subject)?)
            } else {
                (base, base)
            }
        };
        let saved = SavedStrategy::new(base, strategy_fields);
        Ok(Self {
            strategy_fields,
            saved: if strategy_fields != base || (emulate && !recreate) {
                saved
            } else {
                SavedStrategy::default()
            },
            native: if native {
                request.policy.or(self.native)
            } else {
                None
            },
        })
    }

    /// The fields with the emulation lifted, and other people's edits kept.
    pub fn lifted(&self) -> Self {
        Self {
            strategy_fields: self.original_with_edits(),
            saved: SavedStrategy::default(),
            native: self.native,
        }
    }

    pub fn applied_to(&self, workload: &Workload) -> Workload {
        Workload {
            strategy_fields: self.strategy_fields,
            saved_strategy: self.saved.clone(),
            native_policy: self.native,
            ..workload.clone()
        }
    }

    pub fn changes_to(&self, to: &Self) -> Vec<FieldChange> {
        let (before, after) = (self.strategy_fields, to.strategy_fields);
        let kind = |strategy_fields: StrategyFields| {
            if strategy_fields.strategy == Strategy::Recreate {
                "Recreate"
            } else {
                "RollingUpdate"
            }
        };
        let (old_limits, new_limits) = (limits(before.strategy), limits(after.strategy));
        let mut fields = vec![FieldChange::new(
            &["spec", "strategy", "type"],
            kind(before),
            kind(after),
        )];
        if after.strategy == Strategy::Recreate {
            fields.push(FieldChange::new(
                &["spec", "strategy", "rollingUpdate"],
                old_limits,
                Value::Null,
            ));
        } else {
            for limit in ["maxSurge", "maxUnavailable"] {
                let path = ["spec", "strategy", "rollingUpdate", limit];
                // Left out, a 0 would be given the default of 25%.
                let from =
                    (before.strategy != Strategy::Recreate).then(|| old_limits[limit].clone());
                fields.push(FieldChange {
                    from,
                    ..FieldChange::unconditional(&path, &new_limits[limit])
                });
            }
        }
        fields.extend([
            FieldChange::new(
                &["spec", "minReadySeconds"],
                before.min_ready_seconds,
                after.min_ready_seconds,
            ),
            FieldChange::new(
                &["spec", "progressDeadlineSeconds"],
                before.progress_deadline_seconds,
                after.progress_deadline_seconds,
            ),
            FieldChange::new(
                &NATIVE_FIELD,
                self.native.map(NativePolicy::name),
                to.native.map(NativePolicy::name),
            ),
            FieldChange::new(
                &["metadata", "labels", ORIGINAL_LABEL],
                &self.saved.original,
                &to.saved.original,
            ),
            FieldChange::new(
                &["metadata", "labels", APPLIED_LABEL],
                &self.saved.applied,
                &to.saved.applied,
            ),
        ]);
        fields
    }
}

fn emulation(
    base: StrategyFields,
    hold: Option<u32>,
    subject: Subject,
) -> Result<StrategyFields, Refusal> {
    let (live, replicas) = (
        subject.workload.strategy_fields.strategy,
        subject.workload.desired,
    );
    let min_ready_seconds = base.min_ready_seconds.max(hold.unwrap_or(0));
    let deadline = base.progress_deadline_seconds;
    // An apply puts the manifest's deadline back, and leaves the hold.
    if min_ready_seconds >= deadline {
        return refuse(format!(
            "the hold must be shorter than its progressDeadlineSeconds of {deadline}, or its \
             manifest could no longer be applied"
        ));
    }
    let narrow = narrowed(base.strategy, replicas);
    let strategy = if !is_safe_to_narrow(subject, narrow) {
        Strategy::RollingUpdate {
            max_surge: live.limits().0,
            max_unavailable: narrow.limits().1,
        }
    } else {
        narrow
    };
    Ok(StrategyFields {
        strategy,
        min_ready_seconds,
        ..base
    })
}

fn limits(strategy: Strategy) -> Value {
    let Strategy::RollingUpdate {
        max_surge,
        max_unavailable,
    } = strategy
    else {
        return Value::Null;
    };
    json!({"maxSurge": max_surge, "maxUnavailable": max_unavailable})
}

fn with_limits(strategy: Strategy, request: PolicyRequest) -> Result<Strategy, Refusal> {
    let (surge, unavailable) = strategy.limits();
    let (max_surge, max_unavailable) = (
        request.max_surge.unwrap_or(surge),
        request.max_unavailable.unwrap_or(unavailable),
    );
    if max_surge.is_zero() && max_unavailable.is_zero() {
        return refuse("maxSurge and maxUnavailable cannot both be 0");
    } else if matches!(max_unavailable, Amount::Percent(101..)) {
        return refuse("maxUnavailable cannot be above 100%");
    }
    Ok(Strategy::RollingUpdate {
        max_surge,
        max_unavailable,
    })
}

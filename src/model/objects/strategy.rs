//! The fields that pace a rollout, and their saved form.

use serde::{Serialize, Serializer};
use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use super::input::parse_count;
use super::invalid_input::InvalidInput;
use super::text::{Text, clean};

/// Labels, because `kubectl rollout undo` replaces every annotation.
pub const ORIGINAL_LABEL: &str = "rollout-top/original";
pub const APPLIED_LABEL: &str = "rollout-top/applied";

/// `maxSurge` or `maxUnavailable`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Amount {
    Pods(u32),
    Percent(u32),
}

impl Amount {
    pub fn rounded_up(self, replicas: u32) -> u32 {
        self.resolve(replicas, 99)
    }

    pub fn rounded_down(self, replicas: u32) -> u32 {
        self.resolve(replicas, 0)
    }

    fn resolve(self, replicas: u32, rounding: u64) -> u32 {
        match self {
            Self::Pods(pods) => pods,
            Self::Percent(percent) => {
                u32::try_from((u64::from(percent) * u64::from(replicas) + rounding) / 100)
                    .unwrap_or(u32::MAX)
            }
        }
    }

    pub fn is_zero(self) -> bool {
        matches!(self, Self::Pods(0) | Self::Percent(0))
    }
}

impl FromStr for Amount {
    type Err = InvalidInput;
    fn from_str(text: &str) -> Result<Self, InvalidInput> {
        let (digits, amount): (_, fn(u32) -> Self) = match text.strip_suffix('%') {
            Some(digits) => (digits, Self::Percent),
            None => (text, Self::Pods),
        };
        let number = parse_count(digits);
        number
            .map(amount)
            .map_err(|_| InvalidInput::Amount(clean(text)))
    }
}

impl Serialize for Amount {
    fn serialize<Out: Serializer>(&self, out: Out) -> Result<Out::Ok, Out::Error> {
        match self {
            Self::Pods(pods) => pods.serialize(out),
            Self::Percent(_) => out.collect_str(self),
        }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Pods(pods) => write!(out, "{pods}"),
            Self::Percent(percent) => write!(out, "{percent}%"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    RollingUpdate {
        max_surge: Amount,
        max_unavailable: Amount,
    },
    Recreate,
    /// Nothing paces it: `OnDelete`, or a kind that does not roll out.
    Unpaced,
}

/// A strategy's limits in pods, at some replica count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StepSize {
    pub surge: u32,
    pub unavailable: u32,
}

impl StepSize {
    pub fn width(self) -> u32 {
        self.surge.saturating_add(self.unavailable)
    }
}

impl Strategy {
    pub const DEFAULT: Self = Self::RollingUpdate {
        max_surge: Amount::Percent(25),
        max_unavailable: Amount::Percent(25),
    };

    /// What `--exact` of an earlier release set for a moment, in place of a surge of one.
    const HALF_STEP: Self = Self::RollingUpdate {
        max_surge: Amount::Pods(0),
        max_unavailable: Amount::Pods(1),
    };

    /// `maxSurge` and `maxUnavailable`. For Recreate, those that a switch to RollingUpdate starts
    /// from.
    pub fn limits(self) -> (Amount, Amount) {
        match self {
            Self::RollingUpdate {
                max_surge,
                max_unavailable,
            } => (max_surge, max_unavailable),
            Self::Recreate | Self::Unpaced => Self::DEFAULT.limits(),
        }
    }

    /// Resolved as the Deployment controller resolves it.
    pub fn step(self, replicas: u32) -> StepSize {
        let Self::RollingUpdate {
            max_surge,
            max_unavailable,
        } = self
        else {
            return StepSize::default();
        };
        let (surge, unavailable) = (
            max_surge.rounded_up(replicas),
            max_unavailable.rounded_down(replicas),
        );
        let unavailable = if surge == 0 {
            unavailable.max(1)
        } else {
            unavailable
        };
        StepSize {
            surge,
            unavailable: unavailable.min(replicas),
        }
    }
}

impl Display for Strategy {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::RollingUpdate {
                max_surge,
                max_unavailable,
            } => {
                write!(out, "RollingUpdate +{max_surge} −{max_unavailable}")
            }
            Self::Recreate => write!(out, "Recreate"),
            Self::Unpaced => write!(out, "no strategy"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StrategyFields {
    pub strategy: Strategy,
    pub min_ready_seconds: u32,
    pub progress_deadline_seconds: u32,
}

impl StrategyFields {
    /// The value of `progressDeadlineSeconds` that switches the deadline off.
    pub const NO_DEADLINE: u32 = i32::MAX.unsigned_abs();

    /// A stored format. Later releases must go on reading it: see docs/reference.md.
    fn to_label(self, format: u32) -> Text {
        let strategy = match self.strategy {
            Strategy::RollingUpdate {
                max_surge,
                max_unavailable,
            } => format!("{max_surge}_{max_unavailable}"),
            Strategy::Recreate | Strategy::Unpaced => "recreate".into(),
        };
        format!(
            "v{format}_{strategy}_{}_{}",
            self.min_ready_seconds, self.progress_deadline_seconds
        )
        .replace('%', "pct")
        .into()
    }

    fn from_label(label: &str) -> Option<Self> {
        let label = label.replace("pct", "%");
        let (strategy, min_ready, deadline) = match *label.split('_').collect::<Vec<_>>() {
            ["v1" | "v2", "recreate", min_ready, deadline] => {
                (Strategy::Recreate, min_ready, deadline)
            }
            ["v1" | "v2", surge, unavailable, min_ready, deadline] => {
                let (max_surge, max_unavailable) = (surge.parse().ok()?, unavailable.parse().ok()?);
                (
                    Strategy::RollingUpdate {
                        max_surge,
                        max_unavailable,
                    },
                    min_ready,
                    deadline,
                )
            }
            _ => return None,
        };
        Some(Self {
            strategy,
            min_ready_seconds: min_ready.parse().ok()?,
            progress_deadline_seconds: deadline.parse().ok()?,
        })
    }
}

impl Display for StrategyFields {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Self {
            strategy,
            min_ready_seconds,
            progress_deadline_seconds,
        } = self;
        write!(
            out,
            "{strategy}, minReadySeconds {min_ready_seconds}, deadline {progress_deadline_seconds}s"
        )
    }
}

/// Our two labels as stored: the strategy before we changed it, and the one that we set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SavedStrategy {
    pub original: Option<Text>,
    pub applied: Option<Text>,
}

impl SavedStrategy {
    /// Format 2 differs from format 1 in meaning: any hold in it was asked for.
    pub fn new(original: StrategyFields, applied: StrategyFields) -> Self {
        Self {
            original: Some(original.to_label(1)),
            applied: Some(applied.to_label(2)),
        }
    }

    pub fn is_format_1(&self) -> bool {
        let applied = self.applied.as_ref();
        applied.is_some_and(|label| label.starts_with("v1_"))
    }

    /// `(original, applied)`, if both labels are there and readable.
    pub fn read(&self) -> Option<(StrategyFields, StrategyFields)> {
        StrategyFields::from_label(self.original.as_ref()?)
            .zip(StrategyFields::from_label(self.applied.as_ref()?))
    }

    pub fn without_half_step(&self, live: StrategyFields) -> StrategyFields {
        let Some((_, applied)) = self.read() else {
            return live;
        };
        let half_step = StrategyFields {
            strategy: Strategy::HALF_STEP,
            ..applied
        };
        let step = applied.strategy.step(1);
        let could_take_one = self.is_format_1() && (step.surge, step.unavailable) == (1, 0);
        if could_take_one && live == half_step {
            applied
        } else {
            live
        }
    }
}

/// `spec.podReplacementPolicy`, on a server that has the field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NativePolicy {
    TerminationStarted,
    TerminationComplete,
}

impl NativePolicy {
    pub fn awaiting(termination: bool) -> Self {
        if termination {
            Self::TerminationComplete
        } else {
            Self::TerminationStarted
        }
    }

    pub const ALL: [Self; 2] = [Self::TerminationStarted, Self::TerminationComplete];

    pub fn name_for_jobs(self) -> &'static str {
        match self {
            Self::TerminationStarted => "TerminatingOrFailed",
            Self::TerminationComplete => "Failed",
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::TerminationStarted => "TerminationStarted",
            Self::TerminationComplete => "TerminationComplete",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn surge_rounds_up_and_unavailable_rounds_down() {
        assert_eq!(
            Strategy::DEFAULT.step(15),
            StepSize {
                surge: 4,
                unavailable: 3
            }
        );
        let tight = Strategy::RollingUpdate {
            max_surge: Amount::Pods(0),
            max_unavailable: Amount::Percent(10),
        };
        assert_eq!(
            tight.step(3),
            StepSize {
                surge: 0,
                unavailable: 1
            }
        );
        assert_eq!(tight.step(0), StepSize::default());
    }

    #[test]
    fn labels_of_formats_1_and_2_read_and_write_unchanged() {
        let rolling = Strategy::RollingUpdate {
            max_surge: Amount::Percent(25),
            max_unavailable: Amount::Pods(2),
        };
        for (format, label, strategy) in [
            (1, "v1_25pct_2_5_600", rolling),
            (1, "v1_recreate_5_600", Strategy::Recreate),
            (2, "v2_25pct_2_5_600", rolling),
            (2, "v2_recreate_5_600", Strategy::Recreate),
        ] {
            let strategy_fields = StrategyFields {
                strategy,
                min_ready_seconds: 5,
                progress_deadline_seconds: 600,
            };
            assert_eq!(StrategyFields::from_label(label), Some(strategy_fields));
            assert_eq!(strategy_fields.to_label(format), label);
        }
        assert_eq!(StrategyFields::from_label("v3_25pct_2_5_600"), None);
    }

    #[test]
    fn fuzzed_labels_read_back_and_resolve_within_their_replicas() {
        let samples = [
            "v1_25pct_2_5_600",
            "v1_recreate_5_600",
            "v1_2147483647pct_100pct_0_2147483647",
        ];
        crate::fuzz::cases(5_000, |random| {
            if let Some(strategy_fields) =
                StrategyFields::from_label(&crate::fuzz::damaged_text(&samples, random))
            {
                assert_eq!(
                    StrategyFields::from_label(&strategy_fields.to_label(1)),
                    Some(strategy_fields)
                );
                let replicas = random.u32(..) >> random.u32(..32);
                assert!(strategy_fields.strategy.step(replicas).unavailable <= replicas);
            }
        });
    }
}

//! A change that is meant to be put back, as it is noted in two labels on the object. They are
//! labels because `kubectl rollout undo` replaces annotations, and brings old ones back.

use std::fmt::{self, Display, Formatter};

use super::text::{Text, clean};
use super::time::{Time, age};

const LABEL_LIMIT: usize = 63;

/// What can stand changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangedField {
    Replicas,
    Bounds,
    Paused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Replicas(u32),
    Bounds { min: u32, max: u32 },
    Paused(bool),
}

#[derive(Clone, Debug, PartialEq)]
pub struct UnrevertedChange {
    pub from: Position,
    pub to: Position,
    pub at: Time,
    pub by: Option<Text>,
}

/// What the labels say, which can have ceased to be so.
#[derive(Clone, Debug, PartialEq)]
pub struct Noted {
    pub change: UnrevertedChange,
    pub stands: bool,
}

impl ChangedField {
    pub fn name(self) -> &'static str {
        match self {
            Self::Replicas => "replicas",
            Self::Bounds => "bounds",
            Self::Paused => "paused",
        }
    }

    /// The one for the change, and the one for who made it.
    pub fn labels(self) -> [String; 2] {
        ["", "-by"].map(|suffix| format!("rollout-top/{}{suffix}", self.name()))
    }
}

impl Position {
    pub fn field(self) -> ChangedField {
        match self {
            Self::Replicas(_) => ChangedField::Replicas,
            Self::Bounds { .. } => ChangedField::Bounds,
            Self::Paused(_) => ChangedField::Paused,
        }
    }

    fn encode(self) -> String {
        match self {
            Self::Replicas(count) => count.to_string(),
            Self::Bounds { min, max } => format!("{min}-{max}"),
            Self::Paused(paused) => paused.to_string(),
        }
    }

    fn decode(field: ChangedField, text: &str) -> Option<Self> {
        let count = |text: &str| super::input::parse_count(text).ok();
        Some(match field {
            ChangedField::Replicas => Self::Replicas(count(text)?),
            ChangedField::Bounds => {
                let (min, max) = text.split_once('-')?;
                Self::Bounds {
                    min: count(min)?,
                    max: count(max)?,
                }
            }
            ChangedField::Paused => Self::Paused(text.parse().ok()?),
        })
    }
}

impl Display for Position {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Replicas(count) => write!(out, "{count}"),
            Self::Bounds { min, max } => write!(out, "{min}–{max}"),
            Self::Paused(paused) => write!(out, "{paused}"),
        }
    }
}

impl UnrevertedChange {
    /// Stored format 1. Later releases must go on reading it: see docs/handover.md.
    pub fn to_labels(&self) -> [Option<String>; 2] {
        let (from, to, seconds) = (
            self.from.encode(),
            self.to.encode(),
            self.at.millis() / 1_000,
        );
        [
            Some(format!("v1_{from}_{to}_{seconds}")),
            self.by.as_deref().map(encode_user),
        ]
    }

    pub fn from_labels(field: ChangedField, change: &str, by: Option<&str>) -> Option<Self> {
        let ["v1", from, to, seconds] = *change.split('_').collect::<Vec<_>>() else {
            return None;
        };
        Some(Self {
            from: Position::decode(field, from)?,
            to: Position::decode(field, to)?,
            at: Time::from_millis(i64::from(seconds.parse::<u32>().ok()?) * 1_000),
            by: by.and_then(decode_user),
        })
    }

    pub fn what(&self) -> String {
        movement(self.from, self.to)
    }

    pub fn with_age(&self, now: Time) -> String {
        format!("{}, {} ago", self.what(), age(now.since(self.at)))
    }

    pub fn in_full(&self, now: Time) -> String {
        format!(
            "{}, by {}",
            self.with_age(now),
            self.by.as_deref().unwrap_or("unknown")
        )
    }
}

/// A name that is too long keeps its end, which is where an ARN has the person.
fn encode_user(name: &str) -> String {
    let encode = |(index, byte): (usize, u8)| {
        let may_be_punctuation = index + 1 < name.len();
        if byte.is_ascii_alphanumeric() || (may_be_punctuation && b"-.".contains(&byte)) {
            char::from(byte).to_string()
        } else {
            format!("_{byte:02x}")
        }
    };
    let pieces: Vec<String> = name.bytes().enumerate().map(encode).collect();
    let rests = (0..pieces.len()).map(|cut| (cut, pieces[cut..].concat()));
    let mut fitting = rests.filter(|(_, rest)| rest.len() <= LABEL_LIMIT - "v1_".len());
    match fitting.next() {
        Some((0, whole)) => format!("v1_{whole}"),
        Some((_, end)) => format!("v1.{end}"),
        None => "v1".into(),
    }
}

fn decode_user(label: &str) -> Option<Text> {
    let (lead, encoded) = match label.split_at_checked("v1_".len())? {
        ("v1_", whole) => ("", whole),
        ("v1.", end) => ("…", end),
        _ => return None,
    };
    let escaped = encoded.replace('_', "%");
    let name = percent_encoding::percent_decode_str(&escaped).decode_utf8_lossy();
    Some(clean(&format!("{lead}{name}")))
}

/// `bounds 3–6 → 10–20`.
pub fn movement(from: Position, to: Position) -> String {
    match to {
        Position::Paused(true) => "paused".into(),
        _ => format!("{} {from} → {to}", to.field().name()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_of_format_1_read_and_write_unchanged() {
        let bounds = |min, max| Position::Bounds { min, max };
        let samples = [
            (
                "v1_3_5_1790000000",
                Position::Replicas(3),
                Position::Replicas(5),
            ),
            ("v1_3-6_10-20_1790000000", bounds(3, 6), bounds(10, 20)),
            (
                "v1_false_true_1790000000",
                Position::Paused(false),
                Position::Paused(true),
            ),
        ];
        let user = "v1_on_5fcall_40example.com";
        for (label, from, to) in samples {
            let change = UnrevertedChange {
                from,
                to,
                at: Time::from_millis(1_790_000_000_000),
                by: Some("on_call@example.com".into()),
            };
            assert_eq!(change.to_labels(), [Some(label.into()), Some(user.into())]);
            assert_eq!(
                UnrevertedChange::from_labels(to.field(), label, Some(user)),
                Some(change)
            );
        }
        assert_eq!(
            UnrevertedChange::from_labels(ChangedField::Replicas, "v2_3_5_1", None),
            None
        );
        assert_eq!(decode_user("v1.Admin_2fops").unwrap(), "…Admin/ops");
    }

    #[test]
    fn any_name_makes_a_valid_label_that_reads_back() {
        let names = [
            "arn:aws:sts::123456789012:assumed-role/AWSReservedSSO_Admin_0123/ops.",
            "ops-",
        ];
        crate::fuzz::cases(2_000, |random| {
            let name = clean(&crate::fuzz::damaged_text(&names, random));
            let label = encode_user(&name);
            let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
            assert!(
                label.len() <= LABEL_LIMIT && label.bytes().all(is_allowed),
                "{label}"
            );
            assert!(
                label.ends_with(|end: char| end.is_ascii_alphanumeric()),
                "{label}"
            );
            if label.starts_with("v1_") {
                assert_eq!(decode_user(&label), Some(name));
            }
        });
    }
}

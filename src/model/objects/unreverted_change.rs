//! A change that is meant to be put back, as it is noted on the workload or its autoscaler. These
//! are stored formats, which later releases must go on reading: see docs/reference.md.
//!
//! A note is two labels, because `kubectl rollout undo` replaces annotations and brings old ones
//! back. The note of an annotation is itself one, so that the two come and go together.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use super::note_labels::{decode_time, decode_user, encode_time, encode_user};
use super::position::{ChangedField, Position, movement};
use super::text::{Text, clean};
use super::time::{Time, age};

/// It follows the node's name, which only the first half of a label's key has room for.
pub const CORDON_LABEL_END: &str = "/rollout-top-cordon";
/// A number follows.
pub const ANNOTATION_NOTE: &str = "rollout-top/annotation-";
/// Text is cleaned as it is decoded, and a value must come back as it was.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

#[derive(Clone, Debug, PartialEq)]
pub struct UnrevertedChange {
    pub from: Position,
    pub to: Position,
    /// Unknown for a policy that has no note.
    pub at: Option<Time>,
    pub by: Option<Text>,
}

/// What a note says, which can have ceased to be so.
#[derive(Clone, Debug, PartialEq)]
pub struct Noted {
    pub change: UnrevertedChange,
    /// As far as the object itself shows.
    pub stands: bool,
    /// Of the label or annotation that holds it.
    pub key: Text,
}

#[derive(Deserialize, Serialize)]
struct StoredAnnotation {
    version: u32,
    key: String,
    from: Option<String>,
    to: Option<String>,
    at: u32,
    by: Option<String>,
}

/// The label for the change, and the one for who made it.
pub fn note_labels(field: &ChangedField) -> [String; 2] {
    let key = match field {
        ChangedField::Cordon(node) => format!("{node}{CORDON_LABEL_END}"),
        _ => format!("rollout-top/{}", field.name()),
    };
    [key.clone(), key + "-by"]
}

impl UnrevertedChange {
    pub fn to_labels(&self) -> [Option<String>; 2] {
        let (from, to) = (self.from.encode(), self.to.encode());
        let seconds = encode_time(self.at.unwrap_or_default());
        [
            Some(format!("v1_{from}_{to}_{seconds}")),
            self.by.as_deref().map(encode_user),
        ]
    }

    pub fn from_labels(field: &ChangedField, change: &str, by: Option<&str>) -> Option<Self> {
        let ["v1", from, to, seconds] = *change.split('_').collect::<Vec<_>>() else {
            return None;
        };
        Some(Self {
            from: Position::decode(field, from)?,
            to: Position::decode(field, to)?,
            at: Some(decode_time(seconds)?),
            by: by.and_then(decode_user),
        })
    }

    /// `None` unless it is the change of an annotation.
    pub fn to_annotation(&self) -> Option<String> {
        let (Position::Annotation { key, value: from }, Position::Annotation { value: to, .. }) =
            (&self.from, &self.to)
        else {
            return None;
        };
        let escaped = |text: &str| utf8_percent_encode(text, ESCAPED).to_string();
        let stored = StoredAnnotation {
            version: 1,
            key: key.to_string(),
            from: from.as_deref().map(escaped),
            to: to.as_deref().map(escaped),
            at: encode_time(self.at?).try_into().ok()?,
            by: self.by.as_deref().map(escaped),
        };
        serde_json::to_string(&stored).ok()
    }

    pub fn from_annotation(note: &str) -> Option<Self> {
        let stored: StoredAnnotation = serde_json::from_str(note).ok()?;
        let plain = |text: String| percent_decode_str(&text).decode_utf8_lossy().into_owned();
        let position = |value: Option<String>| Position::Annotation {
            key: clean(&stored.key),
            value: value.map(plain),
        };
        (stored.version == 1).then(|| Self {
            from: position(stored.from.clone()),
            to: position(stored.to.clone()),
            at: Some(Time::from_millis(i64::from(stored.at) * 1_000)),
            by: stored.by.clone().map(|by| clean(&plain(by))),
        })
    }

    pub fn what(&self) -> String {
        movement(&self.from, &self.to)
    }

    pub fn with_age(&self, now: Time) -> String {
        match self.at {
            Some(at) => format!("{}, {} ago", self.what(), age(now.since(at))),
            None => self.what(),
        }
    }

    pub fn in_full(&self, now: Time) -> String {
        let by = self.by.as_deref().unwrap_or("unknown");
        format!("{}, by {by}", self.with_age(now))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::objects::strategy::Strategy;

    fn change(from: Position, to: Position) -> UnrevertedChange {
        UnrevertedChange {
            from,
            to,
            at: Some(Time::from_millis(1_790_000_000_000)),
            by: Some("on_call@example.com".into()),
        }
    }

    #[test]
    fn labels_of_format_1_read_and_write_unchanged() {
        let bounds = |min, max| Position::Bounds { min, max };
        let policy = |strategy, awaits_termination| Position::Policy {
            strategy,
            awaits_termination,
        };
        let cordon = |is_cordoned| Position::Cordon {
            node: "node-a.example".into(),
            is_cordoned,
        };
        let samples = [
            (
                "rollout-top/replicas=v1_3_5_1790000000",
                Position::Replicas(3),
                Position::Replicas(5),
            ),
            (
                "rollout-top/bounds=v1_3-6_10-20_1790000000",
                bounds(3, 6),
                bounds(10, 20),
            ),
            (
                "rollout-top/paused=v1_false_true_1790000000",
                Position::Paused(false),
                Position::Paused(true),
            ),
            (
                "rollout-top/policy=v1_s-25pct-25pct_c-recreate_1790000000",
                policy(Strategy::DEFAULT, false),
                policy(Strategy::Recreate, true),
            ),
            (
                "rollout-top/policy=v1_s_c_1790000000",
                policy(Strategy::Unpaced, false),
                policy(Strategy::Unpaced, true),
            ),
            (
                "rollout-top/suspended=v1_false_true_1790000000",
                Position::Suspended(false),
                Position::Suspended(true),
            ),
            (
                "node-a.example/rollout-top-cordon=v1_false_true_1790000000",
                cordon(false),
                cordon(true),
            ),
        ];
        let user = "v1_on_5fcall_40example.com";
        for (sample, from, to) in samples {
            let (key, label) = sample.split_once('=').unwrap();
            let (field, change) = (to.field(), change(from, to));
            assert_eq!(note_labels(&field), [key.to_owned(), format!("{key}-by")]);
            assert_eq!(change.to_labels(), [Some(label.into()), Some(user.into())]);
            let read = UnrevertedChange::from_labels(&field, label, Some(user));
            assert_eq!(read, Some(change));
        }
        let newer = UnrevertedChange::from_labels(&ChangedField::Replicas, "v2_3_5_1", None);
        assert_eq!(newer, None);
        assert_eq!(decode_user("v1.Admin_2fops").unwrap(), "…Admin/ops");
    }

    #[test]
    fn the_note_of_an_annotation_in_format_1_reads_and_writes_unchanged() {
        let sample = concat!(
            r#"{"version":1,"key":"example.com/note","from":"5%25%0A%C3%A9","to":null,"#,
            r#""at":1790000000,"by":"on_call@example.com"}"#
        );
        let position = |value: Option<&str>| Position::Annotation {
            key: "example.com/note".into(),
            value: value.map(String::from),
        };
        let change = change(position(Some("5%\né")), position(None));
        assert_eq!(change.to_annotation().unwrap(), sample);
        assert_eq!(UnrevertedChange::from_annotation(sample), Some(change));
    }
}

//! A rollout that we started, as it is noted in two labels on the workload. The cluster by itself
//! does not date a rollback. This is a stored format: see docs/reference.md.

use super::note_labels::{decode_time, decode_user, encode_time, encode_user};
use super::text::Text;
use super::time::Time;

/// The revision's number follows.
const LABEL_START: &str = "rollout-top/revision-";

#[derive(Clone, Debug, PartialEq)]
pub struct OwnRollout {
    pub number: i64,
    pub is_undo: bool,
    pub at: Time,
    pub by: Option<Text>,
}

impl OwnRollout {
    /// The label for the rollout, and the one for who started it.
    pub fn labels(number: i64) -> [String; 2] {
        ["", "-by"].map(|suffix| format!("{LABEL_START}{number}{suffix}"))
    }

    pub fn number_in(key: &str) -> Option<i64> {
        key.strip_prefix(LABEL_START)?
            .parse::<u32>()
            .ok()
            .map(i64::from)
    }

    pub fn to_labels(&self) -> [Option<String>; 2] {
        let what = if self.is_undo { "undo" } else { "set" };
        [
            Some(format!("v1_{what}_{}", encode_time(self.at))),
            self.by.as_deref().map(encode_user),
        ]
    }

    pub fn from_labels(number: i64, rollout: &str, by: Option<&str>) -> Option<Self> {
        let ["v1", what @ ("undo" | "set"), seconds] = *Vec::from_iter(rollout.split('_')) else {
            return None;
        };
        Some(Self {
            number,
            is_undo: what == "undo",
            at: decode_time(seconds)?,
            by: by.and_then(decode_user),
        })
    }
}

#[test]
fn labels_of_format_1_read_and_write_unchanged() {
    let (label, user) = ("v1_undo_1790000000", "v1_admin");
    let rollout = OwnRollout {
        number: 7,
        is_undo: true,
        at: Time::from_millis(1_790_000_000_000),
        by: Some("admin".into()),
    };
    assert_eq!(
        OwnRollout::labels(7),
        ["rollout-top/revision-7", "rollout-top/revision-7-by"]
    );
    assert_eq!(rollout.to_labels(), [Some(label.into()), Some(user.into())]);
    assert_eq!(OwnRollout::from_labels(7, label, Some(user)), Some(rollout));
}

//! A pod's place in the scale-down order, and why it has it.

use std::fmt::{self, Display, Formatter};

use crate::model::{Criterion, Place, Placing};

impl Place {
    /// `goes 7th`, or `goes 2nd–4th`.
    pub fn turn(&self) -> String {
        let (first, last) = (self.range.earliest + 1, self.range.latest + 1);
        if first == last {
            format!("goes {}", ordinal(first))
        } else {
            format!("goes {}–{}", ordinal(first), ordinal(last))
        }
    }
}

fn ordinal(number: usize) -> String {
    let ending = match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{number}{ending}")
}

impl Display for Placing {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(match *self {
            Self::Ahead(criterion) => sides(criterion).0,
            Self::Behind(criterion) => sides(criterion).1,
            Self::Tied => "tied",
            Self::Alone => "it has no siblings",
            Self::ByOrdinal => "by its number",
        })
    }
}

/// As said of the pod that goes first, and of the other.
fn sides(criterion: Criterion) -> (&'static str, &'static str) {
    match criterion {
        Criterion::Node => ("it has no node yet", "it has a node"),
        Criterion::Phase => ("it is not running", "it is running"),
        Criterion::Readiness => ("it is not ready", "it is ready"),
        Criterion::Cost => ("lower cost", "higher cost"),
        Criterion::Crowding => ("more siblings on its node", "fewer siblings on its node"),
        Criterion::ReadyTime => ("it was ready later", "it was ready sooner"),
        Criterion::Restarts => ("more restarts", "fewer restarts"),
        Criterion::Age => ("it is newer", "it is older"),
        Criterion::Uid => ("a tie, broken by UID", "a tie, broken by UID"),
    }
}

#[test]
fn ordinals_are_english() {
    assert_eq!(
        [1, 2, 3, 4, 11, 12, 21, 113].map(ordinal),
        ["1st", "2nd", "3rd", "4th", "11th", "12th", "21st", "113th"]
    );
}

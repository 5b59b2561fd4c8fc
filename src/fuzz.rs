//! Seeded fuzzing, for the tests of the parsers that we wrote.

use fastrand::Rng;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Runs so many cases, times `ROLLOUT_TOP_FUZZ`. A failure names its seed.
pub fn cases(count: u64, mut case: impl FnMut(&mut Rng)) {
    let factor = std::env::var("ROLLOUT_TOP_FUZZ").map_or(1, |factor| factor.parse().unwrap());
    for seed in 0..count * factor {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| case(&mut Rng::with_seed(seed)))) {
            eprintln!("with seed {seed}");
            resume_unwind(panic);
        }
    }
}

/// The sample with up to three slips: a piece lost, doubled, moved or replaced.
pub fn damaged(sample: &[u8], random: &mut Rng) -> Vec<u8> {
    const SPLINTERS: [&str; 24] = [
        "{",
        "}",
        "[",
        "]",
        "(",
        ")",
        "\"",
        "\\",
        ",",
        ":",
        "\n",
        " ",
        "-",
        ".",
        "_",
        "=",
        "!",
        "%",
        "*",
        "null",
        "日",
        "\\u001b",
        "4294967296",
        "99999999999999999999",
    ];
    let mut bytes = sample.to_vec();
    for _ in 0..random.usize(..4) {
        let start = random.usize(..=bytes.len());
        let end = bytes.len().min(start + [0, 1, 1, 4, 60][random.usize(..5)]);
        let piece = bytes[start..end].to_vec();
        let replacement = match random.u32(..5) {
            0 => Vec::new(),
            1 => piece.repeat(2),
            2 => vec![random.u8(..)],
            3 => sample[random.usize(..=sample.len())..]
                .iter()
                .copied()
                .take(12)
                .collect(),
            _ => SPLINTERS[random.usize(..SPLINTERS.len())].into(),
        };
        bytes.splice(start..end, replacement);
    }
    bytes
}

pub fn damaged_text(samples: &[&str], random: &mut Rng) -> String {
    let sample = samples[random.usize(..samples.len())];
    String::from_utf8_lossy(&damaged(sample.as_bytes(), random)).into_owned()
}

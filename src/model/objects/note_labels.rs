//! What the labels of our notes share: a time, and a user's name in the letters that a label allows.

use super::text::{Text, clean};
use super::time::Time;

const LABEL_LIMIT: usize = 63;

pub fn encode_time(at: Time) -> i64 {
    at.millis() / 1_000
}

pub fn decode_time(seconds: &str) -> Option<Time> {
    let seconds: u32 = seconds.parse().ok()?;
    Some(Time::from_millis(i64::from(seconds) * 1_000))
}

/// A name that is too long keeps its end, which is where an ARN has the person.
pub fn encode_user(name: &str) -> String {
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

pub fn decode_user(label: &str) -> Option<Text> {
    let (lead, encoded) = match label.split_at_checked("v1_".len())? {
        ("v1_", whole) => ("", whole),
        ("v1.", end) => ("…", end),
        _ => return None,
    };
    let escaped = encoded.replace('_', "%");
    let name = percent_encoding::percent_decode_str(&escaped).decode_utf8_lossy();
    Some(clean(&format!("{lead}{name}")))
}

#[cfg(test)]
mod tests {
    use super::*;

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

//! Kubernetes' quantities, such as `500m` and `1Gi`.

use compact_str::format_compact;
use std::str::FromStr;

use super::invalid_input::InvalidInput;
use super::text::{Text, clean_message};

const MEBIBYTE: u64 = 1_000 << 20;
/// More could overflow, and no real quantity has so many.
const DIGIT_LIMIT: usize = 19;

/// Never negative.
#[derive(Clone, Debug, PartialEq)]
pub struct Quantity {
    /// As it was written.
    pub text: Text,
    /// In thousandths, rounded up as the API server does.
    pub millis: u64,
}

impl FromStr for Quantity {
    type Err = InvalidInput;

    fn from_str(text: &str) -> Result<Self, InvalidInput> {
        match millis(text) {
            Some(millis) => Ok(Self {
                text: text.into(),
                millis,
            }),
            None => Err(InvalidInput::Quantity(clean_message(text))),
        }
    }
}

impl Quantity {
    /// In the unit that people give such a resource.
    pub fn of(resource: &str, millis: u64) -> Self {
        let is_of_bytes = resource.ends_with("memory") || resource.ends_with("storage");
        let text = match millis.div_ceil(MEBIBYTE) {
            mebibytes if is_of_bytes && mebibytes.is_multiple_of(1_024) => {
                format_compact!("{}Gi", mebibytes / 1_024)
            }
            mebibytes if is_of_bytes => format_compact!("{mebibytes}Mi"),
            _ if millis.is_multiple_of(1_000) => format_compact!("{}", millis / 1_000),
            _ => format_compact!("{millis}m"),
        };
        Self { text, millis }
    }

    /// Of memory, in whole mebibytes or gibibytes.
    pub fn doubled(&self) -> Self {
        let mebibytes = self.millis.div_ceil(MEBIBYTE / 2);
        Self::of("memory", mebibytes.saturating_mul(MEBIBYTE))
    }

    /// `512m` of memory is half a byte.
    pub fn is_under_a_mebibyte(&self) -> bool {
        (1..MEBIBYTE).contains(&self.millis)
    }
}

fn millis(text: &str) -> Option<u64> {
    let unsigned = text.strip_prefix('+').unwrap_or(text);
    let is_of_the_number = |character: char| character.is_ascii_digit() || character == '.';
    let suffix = unsigned.trim_start_matches(is_of_the_number);
    let number = &unsigned[..unsigned.len() - suffix.len()];
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.len() + fraction.len() > DIGIT_LIMIT {
        return None;
    }
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let (twos, tens) = powers(suffix)?;
    let tens = i32::from(tens) + 3 - fraction.len() as i32;
    let scale = 10_u128.saturating_pow(tens.unsigned_abs());
    let millis = if tens >= 0 {
        (digits << twos).saturating_mul(scale)
    } else {
        (digits << twos).div_ceil(scale)
    };
    Some(millis.try_into().unwrap_or(u64::MAX))
}

/// Of two and of ten.
fn powers(suffix: &str) -> Option<(usize, i8)> {
    let binary = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    let decimal = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    if let Some(place) = binary.iter().position(|known| *known == suffix) {
        Some((10 * place, 0))
    } else if let Some(place) = decimal.iter().position(|known| *known == suffix) {
        Some((0, 3 * place as i8 - 9))
    } else {
        Some((0, suffix.strip_prefix(['e', 'E'])?.parse().ok()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_read_as_the_api_server_reads_them() {
        let cases = [
            ("500m", 500),
            (".5", 500),
            ("+2.", 2_000),
            ("100u", 1),
            ("1.5Ki", 1_536_000),
            ("1k", 1_000_000),
            ("12e-2", 120),
            ("1E3", 1_000_000),
            ("8E", u64::MAX),
        ];
        for (text, expected) in cases {
            assert_eq!(millis(text), Some(expected), "{text}");
        }
        for text in [
            "", ".", "Gi", "1GB", "1gi", "1K", "1 Gi", "-1", "1.2.3", "1e", "1e1.5",
        ] {
            assert_eq!(millis(text), None, "{text}");
        }
    }

    #[test]
    fn fuzzed_quantities_are_refused_or_grow_with_their_digits() {
        crate::fuzz::cases(2_000, |random| {
            let text = crate::fuzz::damaged_text(&["1.5Gi", "250m", "12e-2", "9Ei"], random);
            if let (Some(small), Some(large)) = (millis(&text), millis(&format!("1{text}"))) {
                assert!(small <= large, "{text}");
            }
        });
    }

    #[test]
    fn doubled_memory_is_a_round_figure() {
        let doubled = |text: &str| text.parse::<Quantity>().unwrap().doubled().text;
        assert_eq!(
            ["512Mi", "96Mi", "100M"].map(doubled),
            ["1Gi", "192Mi", "191Mi"]
        );
    }
}

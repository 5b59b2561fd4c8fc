//! What a user types, checked: names, counts, amounts and edits.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::str::FromStr;
use std::time::Duration;

use super::invalid_input::InvalidInput;
use super::quantity::Quantity;
use super::text::{Text, clean, clean_message};

/// Names end up in URLs and selectors, so anything else is refused first.
pub fn check_name(name: &str) -> Result<&str, InvalidInput> {
    let is_allowed = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.');
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphanumeric());
    if name.len() <= 253 && starts_well && name.bytes().all(is_allowed) {
        Ok(name)
    } else {
        Err(InvalidInput::Name(clean_message(name)))
    }
}

/// Up to the largest count that the API takes.
pub fn parse_count(text: &str) -> Result<u32, InvalidInput> {
    match text.parse::<i32>() {
        Ok(count @ 0..) => Ok(count.unsigned_abs()),
        _ => Err(InvalidInput::Count(clean(text))),
    }
}

pub fn parse_cost(text: &str) -> Result<i32, InvalidInput> {
    let starts_well = text == "0" || text.starts_with(|first| matches!(first, '-' | '1'..='9'));
    match text.parse() {
        Ok(cost) if starts_well => Ok(cost),
        _ => Err(InvalidInput::Cost(clean(text))),
    }
}

/// `KEY=VALUE`, or `KEY-` to remove it.
#[derive(Clone, Debug, PartialEq)]
pub struct AnnotationEdit {
    pub key: Text,
    pub value: Option<String>,
}

/// `CONTAINER=IMAGE`.
#[derive(Clone, Debug, PartialEq)]
pub struct ImageEdit {
    pub container: Text,
    pub image: Text,
}

/// `cpu=500m,memory=1Gi`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Amounts(pub BTreeMap<Text, Quantity>);

impl FromStr for AnnotationEdit {
    type Err = InvalidInput;

    fn from_str(text: &str) -> Result<Self, InvalidInput> {
        let (key, value) = match (text.split_once('='), text.strip_suffix('-')) {
            (Some((key, value)), _) => (key, Some(value.into())),
            (None, Some(key)) => (key, None),
            (None, None) => return Err(InvalidInput::Annotation(clean_message(text))),
        };
        // Only in an annotation may the prefix have capitals.
        if !is_qualified_name(&key.to_ascii_lowercase()) {
            return Err(InvalidInput::Key(clean_message(key)));
        }
        Ok(Self {
            key: key.into(),
            value,
        })
    }
}

fn is_qualified_name(key: &str) -> bool {
    let has_good_ends = |part: &str| {
        let is_good = |end: char| end.is_ascii_alphanumeric();
        part.starts_with(is_good) && part.ends_with(is_good)
    };
    let is_subdomain = |prefix| check_name(prefix).is_ok() && prefix.split('.').all(has_good_ends);
    let name = match key.split_once('/') {
        Some((prefix, name)) if is_subdomain(prefix) => name,
        _ => key,
    };
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    name.len() <= 63 && has_good_ends(name) && name.bytes().all(is_allowed)
}

impl ImageEdit {
    /// The API server takes any text, and leaves it to the kubelet to fail.
    pub fn new(container: &str, image: &str) -> Result<Self, InvalidInput> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-/:@+[]".contains(&byte);
        let ends_well = image.ends_with(|end: char| !":@/".contains(end));
        if !ends_well || !image.bytes().all(is_allowed) {
            return Err(InvalidInput::Image(clean_message(image)));
        }
        Ok(Self {
            container: container.into(),
            image: image.into(),
        })
    }
}

impl FromStr for ImageEdit {
    type Err = InvalidInput;

    fn from_str(text: &str) -> Result<Self, InvalidInput> {
        match text.split_once('=') {
            Some((container, image)) => Self::new(container, image),
            None => Err(InvalidInput::ImageEdit(clean_message(text))),
        }
    }
}

impl Amounts {
    pub fn set(&mut self, resource: &str, amount: &str) -> Result<(), InvalidInput> {
        let is_bytes = ["memory", "ephemeral-storage"].contains(&resource)
            || resource.starts_with("hugepages-");
        if !is_qualified_name(resource)
            || !(is_bytes || resource == "cpu" || resource.contains('/'))
        {
            return Err(InvalidInput::Resource(clean_message(resource)));
        }
        let quantity: Quantity = amount.parse()?;
        if is_bytes && quantity.is_under_a_mebibyte() {
            return Err(InvalidInput::TooFewBytes(quantity.text));
        }
        self.0.insert(resource.into(), quantity);
        Ok(())
    }
}

impl FromStr for Amounts {
    type Err = InvalidInput;

    fn from_str(text: &str) -> Result<Self, InvalidInput> {
        let mut amounts = Self::default();
        for pair in text.split(',') {
            let Some((resource, amount)) = pair.split_once('=') else {
                return Err(InvalidInput::Amounts(clean_message(pair)));
            };
            amounts.set(resource, amount)?;
        }
        Ok(amounts)
    }
}

impl Display for Amounts {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let pairs = self
            .0
            .iter()
            .map(|(resource, amount)| format!("{resource}={}", amount.text));
        out.write_str(&Vec::from_iter(pairs).join(","))
    }
}

/// `90s`, `5m`, `1h30m`, or a bare number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    const YEAR: Duration = Duration::from_secs(365 * 86_400);
    let spelled = || Duration::try_from(text.parse::<jiff::SignedDuration>().ok()?).ok();
    let duration = text.parse().map(Duration::from_secs).ok().or_else(spelled);
    duration
        .filter(|duration| *duration <= YEAR)
        .ok_or("use a duration such as 90s, 5m or 1h30m, of a year at most".into())
}

#[cfg(test)]
mod tests {
    use super::parse_cost;

    #[test]
    fn costs_are_validated_as_the_api_server_does() {
        for (text, cost) in [
            ("0", 0),
            ("-0", 0),
            ("-08", -8),
            ("10", 10),
            ("-2147483648", i32::MIN),
        ] {
            assert_eq!(parse_cost(text), Ok(cost));
        }
        for text in [
            "+10",
            "008",
            "",
            " 1",
            "1 ",
            "2147483648",
            "-",
            "1.5",
            "1e3",
        ] {
            assert!(parse_cost(text).is_err(), "{text:?}");
        }
    }
}

//! Edits as people type them, in kubectl's spelling.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use super::input::{InvalidInput, check_name};
use super::quantity::Quantity;
use super::text::{Text, clean_message};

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

//! Label selectors.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use super::invalid_input::InvalidInput;
use super::text::{Text, clean};

/// It parses from and prints in the form that the API's `labelSelector` takes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selector(pub Box<[(Text, Requirement)]>);

#[derive(Clone, Debug, PartialEq)]
pub enum Requirement {
    In(Box<[Text]>),
    NotIn(Box<[Text]>),
    Exists,
    DoesNotExist,
}

impl Selector {
    /// One that matches all that any of these does, and as little more as a selector can say.
    pub fn covering(selectors: &[&Self]) -> Self {
        let Some(Self(first)) = selectors.first() else {
            return Self::default();
        };
        let in_all = |(key, requirement): &(Text, Requirement)| {
            let mut values = BTreeSet::new();
            for Self(terms) in selectors {
                match (requirement, terms.iter().find(|(other, _)| other == key)?) {
                    (Requirement::In(_), (_, Requirement::In(its))) => {
                        values.extend(its.iter().cloned())
                    }
                    (_, (_, same)) if same == requirement => {}
                    _ => return None,
                }
            }
            let widened =
                (!values.is_empty()).then(|| Requirement::In(values.into_iter().collect()));
            Some((key.clone(), widened.unwrap_or(requirement.clone())))
        };
        Self(first.iter().filter_map(in_all).collect())
    }

    pub fn matches(&self, labels: &[(Text, Text)]) -> bool {
        self.matches_by(|key| Some(&labels.iter().find(|(name, _)| name == key)?.1))
    }

    pub fn matches_by<'a>(&self, label: impl Fn(&str) -> Option<&'a Text>) -> bool {
        self.0.iter().all(|(key, requirement)| {
            let value = label(key);
            match requirement {
                Requirement::In(values) => value.is_some_and(|value| values.contains(value)),
                Requirement::NotIn(values) => value.is_none_or(|value| !values.contains(value)),
                Requirement::Exists => value.is_some(),
                Requirement::DoesNotExist => value.is_none(),
            }
        })
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let terms = self.0.iter().map(|(key, requirement)| match requirement {
            Requirement::In(values) if values.len() == 1 => format!("{key}={}", values[0]),
            Requirement::In(values) => format!("{key} in ({})", values.join(",")),
            Requirement::NotIn(values) => format!("{key} notin ({})", values.join(",")),
            Requirement::Exists => key.to_string(),
            Requirement::DoesNotExist => format!("!{key}"),
        });
        write!(out, "{}", terms.collect::<Vec<_>>().join(","))
    }
}

impl FromStr for Selector {
    type Err = InvalidInput;
    fn from_str(text: &str) -> Result<Self, InvalidInput> {
        let mut in_list = false;
        let terms = text.split(|character| {
            in_list = character == '(' || (in_list && character != ')');
            character == ',' && !in_list
        });
        let terms = terms.map(str::trim).filter(|term| !term.is_empty());
        let parse = |term| parse_term(term).ok_or_else(|| InvalidInput::Selector(clean(term)));
        terms.map(parse).collect::<Result<_, _>>().map(Self)
    }
}

fn parse_term(term: &str) -> Option<(Text, Requirement)> {
    let word = |text: &str| {
        let is_plain = text
            .trim()
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte));
        is_plain.then(|| Text::from(text.trim()))
    };
    let list = |text: &str| {
        text.trim()
            .strip_prefix('(')?
            .strip_suffix(')')?
            .split(',')
            .map(word)
            .collect::<Option<_>>()
    };
    let (key, requirement) = if let Some((key, value)) = term.split_once("!=") {
        (key, Requirement::NotIn([word(value)?].into()))
    } else if let Some((key, value)) = term.split_once("==").or(term.split_once('=')) {
        (key, Requirement::In([word(value)?].into()))
    } else if let Some((key, values)) = term.split_once(" notin") {
        (key, Requirement::NotIn(list(values)?))
    } else if let Some((key, values)) = term.split_once(" in") {
        (key, Requirement::In(list(values)?))
    } else {
        term.strip_prefix('!')
            .map_or((term, Requirement::Exists), |key| {
                (key, Requirement::DoesNotExist)
            })
    };
    Some((word(key).filter(|key| !key.is_empty())?, requirement))
}

#[cfg(test)]
mod tests {
    use super::Selector;

    #[test]
    fn every_form_of_requirement_parses() {
        let selector: Selector = "a==1, b!=2,c in (3, 4),d notin(5),example.com/e,!f"
            .parse()
            .unwrap();
        assert_eq!(
            selector.to_string(),
            "a=1,b notin (2),c in (3,4),d notin (5),example.com/e,!f"
        );
        for bad in ["=1", "a=b c", "a in 1", "a in (1", "a&b"] {
            assert!(bad.parse::<Selector>().is_err(), "{bad}");
        }
    }

    #[test]
    fn a_covering_selector_keeps_what_they_share() {
        let covering = |texts: &[&str]| {
            let selectors: Vec<Selector> = texts.iter().map(|text| text.parse().unwrap()).collect();
            Selector::covering(&Vec::from_iter(&selectors)).to_string()
        };
        assert_eq!(
            covering(&["app=a,tier=web,!old,x=1", "!old,tier=web,app in (b,c),x!=1"]),
            "app in (a,b,c),tier=web,!old"
        );
        assert_eq!(covering(&["app=a", "name=b"]), "");
    }

    #[test]
    fn fuzzed_selectors_print_as_they_parse() {
        let samples = [
            "a==1, b!=2,c in (3, 4)",
            "d notin(5),example.com/e,!f",
            "app=",
            "x in ()",
        ];
        crate::fuzz::cases(5_000, |random| {
            match crate::fuzz::damaged_text(&samples, random).parse::<Selector>() {
                Ok(selector) => assert_eq!(selector.to_string().parse(), Ok(selector)),
                Err(why) => assert!(!why.to_string().contains(char::is_control)),
            }
        });
    }
}

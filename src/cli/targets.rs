//! Workloads and pods as kubectl names them.

use std::collections::BTreeSet;
use std::str::FromStr;

use super::exit::{Exit, Failure};
use crate::model::{ApiPath, InvalidInput, Kind, Target, check_name, clean};

pub fn kind_named(word: &str) -> Option<Kind> {
    let word = word.to_lowercase();
    let (name, qualifier) = word.split_once('.').unwrap_or((&word, ""));
    Kind::ALL.into_iter().find(|kind| {
        let resource = kind.resource();
        let ApiPath {
            group,
            version,
            plural,
        } = resource.api();
        [kind.short_name(), resource.singular(), plural].contains(&name)
            && ["", group, &format!("{version}.{group}")].contains(&qualifier)
    })
}

/// `web`, `deploy/web` and `deployment web api`. Beside a selector, a kind alone stands for all of
/// that kind.
pub fn parse_targets(words: &[String], has_selector: bool) -> Result<Vec<Target>, String> {
    let leading_kind = match words.first() {
        Some(first) if words.iter().all(|word| !word.contains('/')) => kind_named(first),
        _ => None,
    };
    let (shared_kind, names) = match (leading_kind, words) {
        (Some(kind), [_]) if has_selector => {
            return Ok(vec![Target {
                kind: Some(kind),
                ..Target::default()
            }]);
        }
        (Some(kind), [_, names @ ..]) if !names.is_empty() => (Some(kind), names),
        _ => (None, words),
    };
    let targets = names.iter().map(|word| {
        let (kind, name) = match word.split_once('/') {
            Some((kind, name)) => (
                Some(kind_named(kind).ok_or_else(|| unknown_kind(kind))?),
                name,
            ),
            None => (shared_kind, word.as_str()),
        };
        Ok(Target {
            kind,
            name: Some(check_name(name).map_err(|why| why.to_string())?.into()),
            ..Target::default()
        })
    });
    targets.collect()
}

/// What `deploy` or `deploy,sts` stands for, if no workload has that name.
pub fn kinds_alone(words: &[String]) -> Option<Vec<Target>> {
    let [word] = words else { return None };
    let all_of = |word| {
        Some(Target {
            kind: Some(kind_named(word)?),
            ..Target::default()
        })
    };
    word.split(',').map(all_of).collect()
}

fn unknown_kind(word: &str) -> String {
    format!(
        "\"{}\" is not a kind that rolls out: use one of {}",
        clean(word),
        Kind::ALL.map(Kind::short_name).join(", ")
    )
}

const POD_KINDS: [&str; 3] = ["pod", "pods", "po"];

/// `web-1`, `pod/web-1` and `pod web-1`, each once.
pub fn parse_pods(words: &[String]) -> Result<BTreeSet<&str>, InvalidInput> {
    let names = match words {
        [kind, names @ ..] if POD_KINDS.contains(&&**kind) && !names.is_empty() => names,
        names => names,
    };
    let bare = names.iter().map(|word| match word.split_once('/') {
        Some((kind, name)) if POD_KINDS.contains(&kind) => name,
        _ => word,
    });
    bare.map(check_name).collect()
}

/// Where a bare name would be a workload's.
pub fn names_pods(words: &[String]) -> bool {
    match words {
        [kind, _, ..] if POD_KINDS.contains(&&**kind) => true,
        _ => words.iter().any(|word| {
            word.split_once('/')
                .is_some_and(|(kind, _)| POD_KINDS.contains(&kind))
        }),
    }
}

/// What names objects, and the edits that follow it. No name holds `=` or ends in `-`.
pub fn split_edits(words: &[String]) -> (&[String], &[String]) {
    let first = words
        .iter()
        .position(|word| word.contains('=') || word.ends_with('-'));
    words.split_at(first.unwrap_or(words.len()))
}

pub fn parse_edits<Edit: FromStr<Err = InvalidInput>>(
    words: &[String],
    form: &str,
) -> Result<Vec<Edit>, Failure> {
    match split_edits(words) {
        ([], _) | (_, []) => Err(Exit::Usage.because(format!("give the target, and then {form}"))),
        (_, edits) => {
            let parsed: Result<_, _> = edits.iter().map(|edit| edit.parse()).collect();
            parsed.map_err(|why| Exit::Usage.because(why))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<String, String> {
        let words: Vec<String> = line.split(' ').map(Into::into).collect();
        parse_targets(&words, false).map(|targets| {
            targets
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(", ")
        })
    }

    #[test]
    fn kubectls_forms_all_name_the_same_workload() {
        for form in [
            "deploy/web",
            "deployment web",
            "Deployments.apps/web",
            "deployment.v1.apps web",
        ] {
            assert_eq!(parse(form).unwrap(), r#"Deployment "web""#);
        }
        assert_eq!(parse("deploy").unwrap(), r#"workload "deploy""#);
        assert!(parse("svc/web").unwrap_err().contains("not a kind"));
        assert!(
            parse("deploy/a,b")
                .unwrap_err()
                .contains("not a Kubernetes name")
        );
    }
}

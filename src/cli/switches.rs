//! kubectl's `--watch=false`. A switch that is turned off is taken out of the command line, so
//! that `--all=false` cannot stand in for a choice.

use clap::{Arg, ArgAction, Command};
use std::ffi::OsString;

pub fn without_values(command: &Command, words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let words: Vec<OsString> = words.collect();
    let switches = switches_of(command, &words);
    let (mut words, mut kept) = (words.into_iter(), Vec::<OsString>::new());
    while let Some(word) = words.next() {
        match word.to_str().and_then(|word| setting(word, &switches)) {
            Some((_, flag, true)) => kept.push(flag.into()),
            Some((switch, _, false)) => {
                let earlier = std::mem::take(&mut kept).into_iter();
                kept.extend(earlier.filter_map(|word| without(switch, word, &switches)));
            }
            None if word == "--" => kept.extend([word].into_iter().chain(&mut words)),
            None => kept.push(word),
        }
    }
    kept
}

/// Of the commands that the words name.
fn switches_of<'a>(command: &'a Command, words: &[OsString]) -> Vec<&'a Arg> {
    let own = command.get_arguments();
    let own = own.filter(|argument| matches!(argument.get_action(), ArgAction::SetTrue));
    let is_named = |inner: &&Command| {
        let names = inner.get_name_and_visible_aliases();
        words
            .iter()
            .any(|word| names.iter().any(|name| word == name))
    };
    let inner = command.get_subcommands().filter(is_named);
    own.chain(inner.flat_map(|inner| switches_of(inner, words)))
        .collect()
}

/// The switch, how it was spelled, and whether it is on. The values are Go's.
fn setting<'a, 'b>(word: &'a str, switches: &[&'b Arg]) -> Option<(&'b Arg, &'a str, bool)> {
    let (flag, value) = word.split_once('=')?;
    let is_on = match value {
        "true" | "True" | "TRUE" | "t" | "T" | "1" => true,
        "false" | "False" | "FALSE" | "f" | "F" | "0" => false,
        _ => return None,
    };
    let switch = switches.iter().find(|switch| is_spelled(switch, flag))?;
    Some((switch, flag, is_on))
}

fn is_spelled(switch: &Arg, flag: &str) -> bool {
    let names = switch.get_long_and_visible_aliases().unwrap_or_default();
    let is_long = flag
        .strip_prefix("--")
        .is_some_and(|name| names.contains(&name));
    is_long
        || switch
            .get_short()
            .is_some_and(|letter| flag == format!("-{letter}"))
}

/// What is left of an earlier word. `-Aw` loses only its `w`.
fn without(switch: &Arg, word: OsString, switches: &[&Arg]) -> Option<OsString> {
    let text = word.to_str().unwrap_or_default();
    let is_a_switch = |letter| {
        switches
            .iter()
            .any(|switch| switch.get_short() == Some(letter))
    };
    match (text.strip_prefix('-'), switch.get_short()) {
        _ if is_spelled(switch, text) => None,
        (Some(letters), Some(letter)) if letters.chars().all(is_a_switch) => {
            Some(text.replace(letter, "").into())
        }
        _ => Some(word),
    }
}

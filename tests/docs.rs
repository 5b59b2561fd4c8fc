//! The manual agrees with the program.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const REFERENCE: &str = include_str!("../docs/reference.md");

fn output_of(arguments: &[&str]) -> String {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_rollout-top"))
        .args(arguments)
        .output()
        .unwrap();
    assert!(output.status.success(), "{arguments:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn section<'a>(page: &'a str, heading: &str) -> &'a str {
    page.split_once(heading)
        .unwrap()
        .1
        .split("\n#")
        .next()
        .unwrap()
}

fn quoted(text: &str) -> BTreeSet<&str> {
    text.split('`').skip(1).step_by(2).collect()
}

/// The cells of the rows that start with a quoted word.
fn rows(text: &str) -> impl Iterator<Item = Vec<&str>> {
    text.lines()
        .filter(|line| line.starts_with("| `"))
        .map(|line| line.split('|').skip(1).collect())
}

fn flags_in(help: &str) -> BTreeSet<&str> {
    let words = help.split(|character: char| !character.is_ascii_lowercase() && character != '-');
    words
        .filter(|word| word.starts_with("--") && !["--help", "--version"].contains(word))
        .collect()
}

fn global_flags() -> BTreeSet<&'static str> {
    rows(section(REFERENCE, "## Flags for every command"))
        .flat_map(|cells| quoted(cells[0]))
        .collect()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                files_in(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

#[test]
fn the_reference_has_every_command_and_flag_and_no_other() {
    let help = output_of(&["--help"]);
    assert_eq!(
        flags_in(help.split_once("Examples:").unwrap().0),
        global_flags()
    );
    let listed = help
        .split_once("Commands:\n")
        .unwrap()
        .1
        .lines()
        .take_while(|line| !line.is_empty());
    let listed: Vec<&str> = listed
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    let commands: Vec<_> = rows(section(REFERENCE, "## Commands")).collect();
    let mut documented: Vec<&str> = commands
        .iter()
        .filter_map(|cells| cells[0].split(['`', ' ']).nth(2))
        .collect();
    documented.dedup();
    assert_eq!(documented, listed);
    for cells in &commands {
        for name in quoted(cells[0]) {
            assert_eq!(
                flags_in(&output_of(&Vec::from_iter(
                    name.split(' ').chain(["--help"])
                ))),
                &quoted(cells[2]) | &global_flags(),
                "{name}"
            );
        }
    }
}

#[test]
fn completions_and_the_manual_page_know_every_command() {
    let shells =
        ["bash", "zsh", "fish", "powershell"].map(|shell| output_of(&["completion", shell]));
    for text in shells.into_iter().chain([output_of(&["man"])]) {
        for cells in rows(section(REFERENCE, "## Commands")) {
            let words = cells[0]
                .split('`')
                .nth(1)
                .unwrap()
                .split(' ')
                .chain(quoted(cells[2]));
            words.for_each(|word| {
                assert!(
                    text.replace('\\', "")
                        .contains(word.trim_start_matches('-')),
                    "{word}"
                )
            });
        }
    }
}

#[test]
fn every_link_leads_somewhere() {
    for page in files_in(Path::new("docs"))
        .into_iter()
        .chain(["README.md".into()])
    {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.starts_with("https:")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let has_heading = || {
                let headings = std::fs::read_to_string(&target)
                    .unwrap()
                    .to_lowercase()
                    .replace(',', "")
                    .replace(' ', "-");
                headings.contains(&format!("#-{anchor}\n"))
            };
            assert!(
                target.exists() && (anchor.is_empty() || has_heading()),
                "{link} in {}",
                page.display()
            );
        }
    }
}

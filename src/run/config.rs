//! The configuration file, which nobody needs: see docs/setup.md.

use etcetera::BaseStrategy;
use serde::Deserialize;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::kube::yaml;
use crate::model::{Text, clean, clean_message, cluster_in};
use crate::session::ContextColor;

/// Whoever saved a file under one of these names believes that it guards their clusters.
const MISNAMED: [&str; 4] = ["config.toml.txt", "config.yaml", "config.yml", "config"];

#[derive(Clone, Debug, Default)]
pub struct Config {
    path: PathBuf,
    settings: Settings,
    /// Why the file cannot be understood. It may have been meant to guard any context.
    pub fault: Option<Text>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    notify: Option<bool>,
    title: Option<bool>,
    context: Vec<ContextSettings>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct ContextSettings {
    #[serde(rename = "match")]
    pattern: ContextPattern,
    #[serde(default)]
    read_only: bool,
    color: Option<ContextColor>,
}

/// Names and shell patterns, such as `staging,prod-*`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct ContextPattern(Vec<glob::Pattern>);

impl TryFrom<String> for ContextPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let invalid = |why: &str| format!("\"{}\" is not a pattern: {why}", clean(&text));
        let words = text.split(',').map(str::trim).filter(|it| !it.is_empty());
        let patterns: Result<Vec<_>, _> = words.map(glob::Pattern::new).collect();
        match patterns.map_err(|error| invalid(error.msg))? {
            // These would match nothing, and so guard nothing.
            _ if text.contains(['{', '}', '|', '^', '$']) => Err(invalid(SYNTAX)),
            patterns if patterns.iter().any(is_another_syntax) => Err(invalid(&format!(
                "{SYNTAX}. Write [ ] for a space in a name, and [.]* for a dot"
            ))),
            none if none.is_empty() => Err(invalid("it is empty")),
            patterns => Ok(Self(patterns)),
        }
    }
}

const SYNTAX: &str = "only *, ? and [] are known, and commas between names";

/// A regular expression, a negation, or names with spaces between them.
fn is_another_syntax(pattern: &glob::Pattern) -> bool {
    let text = pattern.as_str().replace("[ ]", "");
    text.starts_with('!') || text.contains(".*") || text.contains(char::is_whitespace)
}

impl ContextPattern {
    pub fn matches(&self, context: &str) -> bool {
        let mut patterns = self.0.iter();
        patterns.any(|it| it.as_str() == context || it.matches(context))
    }
}

impl Config {
    pub fn load() -> Self {
        let Ok(places) = etcetera::choose_base_strategy() else {
            return Self::default();
        };
        Self::in_folder(&places.config_dir().join("rollout-top"))
    }

    fn in_folder(folder: &Path) -> Self {
        let path = folder.join("config.toml");
        // Behind a locked folder or a link that leads nowhere is a file that cannot be read.
        let is_absent = match path.symlink_metadata() {
            Ok(_) => false,
            Err(error) => folder.symlink_metadata().is_err() || error.kind() == ErrorKind::NotFound,
        };
        let leads_nowhere = |it: &Path| it.is_symlink() && !it.exists();
        if !is_absent || folder.ancestors().any(leads_nowhere) {
            return Self::of(&path, yaml::read_file(&path));
        }
        match MISNAMED
            .iter()
            .map(|name| folder.join(name))
            .find(|it| it.exists())
        {
            Some(other) => Self::of(&other, Err("it must be named config.toml".into())),
            None => Self::default(),
        }
    }

    fn of(path: &Path, text: Result<String, String>) -> Self {
        let settings = text.and_then(|text| parse(&text));
        let fault = settings.as_ref().err();
        Self {
            path: path.into(),
            fault: fault.map(|why| {
                clean_message(&format!("{} cannot be understood: {why}", path.display()))
            }),
            settings: settings.unwrap_or_default(),
        }
    }

    /// For a cluster that has any of these names. `is_lifted` is `--allow-writes`.
    pub fn why_read_only(&self, names: &[String], is_lifted: bool) -> Option<Text> {
        if let Some(fault) = &self.fault {
            return Some(format!("this run is read-only, because {fault}").into());
        }
        let is_guarded = |name: &&String| self.about(name).any(|it| it.read_only);
        let name = names.iter().find(is_guarded).filter(|_| !is_lifted)?;
        Some(clean(&format!(
            "context {name} is read-only in {}. To write all the same, pass --allow-writes",
            self.path.display()
        )))
    }

    pub fn color_of(&self, names: &[String]) -> Option<ContextColor> {
        names
            .iter()
            .flat_map(|name| self.about(name))
            .find_map(|it| it.color)
    }

    pub fn names_contexts(&self) -> bool {
        !self.settings.context.is_empty()
    }

    pub fn notifies(&self) -> bool {
        self.settings.notify != Some(false)
    }

    pub fn sets_the_title(&self) -> bool {
        self.settings.title != Some(false)
    }

    fn about(&self, name: &str) -> impl Iterator<Item = &ContextSettings> {
        let entries = self.settings.context.iter();
        entries.filter(move |it| it.pattern.matches(name) || it.pattern.matches(cluster_in(name)))
    }
}

fn parse(text: &str) -> Result<Settings, String> {
    toml::from_str(text).map_err(|error| {
        let before = text.bytes().take(error.span().unwrap_or_default().start);
        let line = 1 + before.filter(|byte| *byte == b'\n').count();
        format!("line {line}: {}", error.message())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const GUARD: &str = "[[context]]\nmatch = \"*prod-*\"\nread-only = true\ncolor = \"red\"\n";

    fn config(text: &str) -> Config {
        Config::of(Path::new("config.toml"), yaml::read_text(text.as_bytes()))
    }

    #[test]
    fn a_file_means_the_same_however_it_was_saved() {
        let later = "[[context]]\nmatch = \"*\"\nread-only = false\n";
        let windows = format!("\u{feff}{}", GUARD.replace('\n', "\r\n"));
        for text in [
            GUARD,
            &windows,
            &GUARD.replace("*prod-*", "live, *prod-*,"),
            GUARD.trim_end(),
            &format!("{GUARD}\n\n{later}"),
        ] {
            let is_guarded = |name: &str, is_lifted| {
                config(text)
                    .why_read_only(&[name.into()], is_lifted)
                    .is_some()
            };
            assert!(is_guarded("arn:aws:eks:cluster/prod-eu", false), "{text}");
            assert!(
                !is_guarded("prod-eu", true) && !is_guarded("staging", false),
                "{text}"
            );
            assert_eq!(
                config(text).color_of(&["prod-eu".into()]),
                Some(ContextColor::Red)
            );
        }
    }

    #[test]
    fn a_pattern_also_matches_the_cluster_in_a_name_that_a_cloud_made() {
        let config = config(&GUARD.replace("*prod-*", "prod-*, my[ ]lab"));
        for (name, is_guarded) in [
            ("arn:aws:eks:eu-west-1:123456789012:cluster/prod-eu", true),
            ("gke_shop_europe-west1_prod-eu", true),
            ("gke_prod-shop_europe-west1_staging", false),
            ("my lab", true),
        ] {
            assert_eq!(
                config.why_read_only(&[name.into()], false).is_some(),
                is_guarded,
                "{name}"
            );
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_file_that_was_meant_and_cannot_be_found_stops_every_write() {
        let home = tempfile::tempdir().unwrap();
        let folder = home.path().join("rollout-top");
        assert_eq!(Config::in_folder(&folder).fault, None);
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join("config.toml.bak"), GUARD).unwrap();
        assert_eq!(Config::in_folder(&folder).fault, None);
        std::fs::write(folder.join("config.toml.txt"), GUARD).unwrap();
        assert!(
            Config::in_folder(&folder)
                .fault
                .unwrap()
                .contains("config.toml.txt")
        );

        let link = home.path().join("link");
        std::os::unix::fs::symlink("nowhere", &link).unwrap();
        assert!(Config::in_folder(&link.join("rollout-top")).fault.is_some());
    }

    #[test]
    fn a_file_that_is_not_understood_stops_every_write() {
        for (from, to, line) in [
            ("read-only", "readonly", 3),
            ("true", "\"yes\"", 3),
            ("red", "rouge", 4),
            ("*prod-*", "", 2),
            ("*prod-*", "prod-[", 2),
            ("*prod-*", "prod-{eu,us}", 2),
            ("*prod-*", "prod.*", 2),
            ("*prod-*", "!staging", 2),
            ("*prod-*", "prod-eu prod-us", 2),
            ("[[context]]", "[context]", 1),
            ("[[context]]", "[[contexts]]", 1),
            ("match = \"*prod-*\"\n", "", 1),
        ] {
            let config = config(&GUARD.replace(from, to));
            let why = config.why_read_only(&["staging".into()], true).unwrap();
            assert!(why.contains(&format!("line {line}:")), "{why}");
        }
    }
}

//! The configuration file, which nobody needs: see docs/setup.md.

use etcetera::BaseStrategy;
use serde::Deserialize;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::kube::yaml;
use crate::model::{Text, clean, clean_message};
use crate::session::ContextColor;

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
            _ if text.contains(['{', '}', '|', '^', '$']) => Err(invalid(
                "only *, ? and [] are known, and commas between names",
            )),
            none if none.is_empty() => Err(invalid("it is empty")),
            patterns => Ok(Self(patterns)),
        }
    }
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
        let folder = places.config_dir().join("rollout-top");
        let path = folder.join("config.toml");
        // Behind a locked folder or a link that leads nowhere is a file that cannot be read.
        let is_absent = match path.symlink_metadata() {
            Ok(_) => false,
            Err(error) => {
                folder.symlink_metadata().is_err()
                    || (error.kind() == ErrorKind::NotFound && folder.exists())
            }
        };
        if is_absent {
            Self::default()
        } else {
            Self::of(&path, yaml::read_file(&path))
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

    pub fn notifies(&self) -> bool {
        self.settings.notify != Some(false)
    }

    pub fn sets_the_title(&self) -> bool {
        self.settings.title != Some(false)
    }

    fn about(&self, name: &str) -> impl Iterator<Item = &ContextSettings> {
        let entries = self.settings.context.iter();
        entries.filter(move |it| it.pattern.matches(name))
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
    fn a_file_that_is_not_understood_stops_every_write() {
        for (from, to, line) in [
            ("read-only", "readonly", 3),
            ("true", "\"yes\"", 3),
            ("red", "rouge", 4),
            ("*prod-*", "", 2),
            ("*prod-*", "prod-[", 2),
            ("*prod-*", "prod-{eu,us}", 2),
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

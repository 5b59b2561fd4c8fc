//! Which credential plugins the user's kuberc lets run.

use serde::Deserialize;
use std::path::{Path, PathBuf};

use super::flags::ConnectionFlags;
use crate::kube::yaml;
use crate::model::clean;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Preference {
    credential_plugin_policy: Option<String>,
    credential_plugin_allowlist: Option<Vec<Allowed>>,
}

#[derive(Deserialize)]
struct Allowed {
    command: Option<String>,
    /// What Kubernetes 1.35 called it.
    name: Option<String>,
}

/// A kuberc that cannot be understood allows nothing.
pub fn allow(command: &str, flags: &ConnectionFlags) -> Result<(), String> {
    let Some(file) = file(flags) else {
        return Ok(());
    };
    let verdict = || {
        let preferences: Vec<Preference> = yaml::documents(&yaml::read_file(&file)?)?;
        let mut each = preferences.iter();
        each.try_for_each(|preference| preference.allow(command))
    };
    verdict().map_err(|why| {
        let file = file.display();
        clean(&format!(
            "the credential plugin {command} is not allowed by {file}: {why}"
        ))
        .into()
    })
}

fn file(flags: &ConnectionFlags) -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let is_off = variable("KUBERC").is_some_and(|value| value == "off")
        || variable("KUBECTL_KUBERC").is_some_and(|value| value.eq_ignore_ascii_case("false"));
    if is_off {
        return None;
    }
    let usual = std::env::home_dir().map(|home| home.join(".kube").join("kuberc"));
    let inherited = variable("KUBERC").map(PathBuf::from).or(usual);
    flags
        .kuberc
        .clone()
        .or(inherited.filter(|file| file.exists()))
}

impl Preference {
    fn allow(&self, command: &str) -> Result<(), String> {
        let policy = self.credential_plugin_policy.as_deref().unwrap_or_default();
        match (policy, &self.credential_plugin_allowlist) {
            ("" | "AllowAll", None) => Ok(()),
            ("DenyAll", _) => Err("its credentialPluginPolicy is DenyAll".into()),
            ("Allowlist", Some(list)) if list.iter().any(|entry| entry.names(command)) => Ok(()),
            ("Allowlist", _) => Err("it is not in the credentialPluginAllowlist".into()),
            ("" | "AllowAll", Some(_)) => {
                Err("it has an allowlist, and its credentialPluginPolicy is not Allowlist".into())
            }
            _ => Err(format!(
                "its credentialPluginPolicy {policy} is none of AllowAll, DenyAll and Allowlist"
            )),
        }
    }
}

impl Allowed {
    /// Both are looked up in PATH, and links are not followed.
    fn names(&self, command: &str) -> bool {
        let Some(allowed) = self.command.as_ref().or(self.name.as_ref()) else {
            return false;
        };
        let is_found_at = |path| which::which(allowed).is_ok_and(|found| found == path);
        Path::new(allowed) == Path::new(command) || which::which(command).is_ok_and(is_found_at)
    }
}

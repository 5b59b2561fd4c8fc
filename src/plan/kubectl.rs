//! The one place where commands are built for printing. Each names its cluster,
//! user and namespace, so that it does the same in any shell and folder.

use serde_json::json;
use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};

use crate::model::clean;

/// What aims kubectl at the same cluster as the same user. Never a token.
#[derive(Clone, Debug, Default)]
pub struct Kubectl {
    /// Several files cannot be given by a flag.
    pub kubeconfig_list: Option<String>,
    pub flags: Vec<String>,
    /// Whether we were run as `kubectl rollout-top`.
    pub is_our_host: bool,
}

/// Quoted for a POSIX shell.
#[derive(Clone, Debug, PartialEq)]
pub struct ShellCommand(String);

impl ShellCommand {
    /// For a program that has a login of its own.
    pub fn of(words: &[&str]) -> Self {
        Kubectl::default().line(&[words])
    }
}

impl Display for ShellCommand {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl Kubectl {
    pub fn command(&self, namespace: &str, arguments: &[&str]) -> ShellCommand {
        self.line(&[&["kubectl"], &self.flags(), &["-n", namespace], arguments])
    }

    /// kubectl has no verb for it, and `delete` would ignore the disruption budgets.
    pub fn eviction(&self, namespace: &str, pod: &str) -> ShellCommand {
        let body =
            json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}});
        let path = format!("/api/v1/namespaces/{namespace}/pods/{pod}/eviction");
        let create = self.command(namespace, &["create", "--raw", &path, "-f", "-"]);
        ShellCommand(format!("echo {} | {create}", quoted(&body.to_string())))
    }

    /// We take the same flags. Without a namespace it is for all of them.
    pub fn own_command(&self, namespace: Option<&str>, arguments: &[&str]) -> ShellCommand {
        let host: &[&str] = if self.is_our_host { &["kubectl"] } else { &[] };
        let place = namespace.map_or(vec!["-A"], |namespace| vec!["-n", namespace]);
        self.line(&[host, &["rollout-top"], arguments, &place, &self.flags()])
    }

    /// Helm has other names for kubectl's flags. One that it lacks makes it fail, and not go astray.
    pub fn helm_command(&self, namespace: &str, arguments: &[&str]) -> ShellCommand {
        let renamed = [
            ("--context=", "--kube-context="),
            ("--server=", "--kube-apiserver="),
            ("--as=", "--kube-as-user="),
            ("--as-group=", "--kube-as-group="),
            ("--certificate-authority=", "--kube-ca-file="),
            ("--tls-server-name=", "--kube-tls-server-name="),
            (
                "--insecure-skip-tls-verify=",
                "--kube-insecure-skip-tls-verify=",
            ),
        ];
        let for_helm = |flag: &String| {
            let mut names = renamed.iter();
            let found =
                names.find_map(|(ours, its)| Some(format!("{its}{}", flag.strip_prefix(ours)?)));
            found.unwrap_or(flag.clone())
        };
        let flags = Vec::from_iter(self.flags.iter().map(for_helm));
        let flags = Vec::from_iter(flags.iter().map(String::as_str));
        self.line(&[&["helm"], arguments, &["-n", namespace], &flags])
    }

    fn flags(&self) -> Vec<&str> {
        self.flags.iter().map(String::as_str).collect()
    }

    fn line(&self, parts: &[&[&str]]) -> ShellCommand {
        let variable = self
            .kubeconfig_list
            .iter()
            .map(|list| format!("KUBECONFIG={}", quoted(list)));
        let words = variable.chain(parts.concat().into_iter().map(quoted));
        ShellCommand(Vec::from_iter(words).join(" "))
    }
}

fn quoted(word: &str) -> String {
    shell_escape::unix::escape(Cow::Borrowed(&clean(word))).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_words_in_a_shell() {
        let kubectl = Kubectl {
            kubeconfig_list: Some("/a b:/c".into()),
            flags: vec!["--context=it's $(prod)\n".into()],
            is_our_host: false,
        };
        assert_eq!(
            kubectl.command("shop", &["get", "a;b"]).to_string(),
            r"KUBECONFIG='/a b:/c' kubectl '--context=it'\''s $(prod) ' -n shop get 'a;b'"
        );
    }
}

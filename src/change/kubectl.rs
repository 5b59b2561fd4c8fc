//! The one place where commands are built for printing. Each names its cluster,
//! user and namespace, so that it does the same in any shell and folder.

use crate::model::clean;
use std::borrow::Cow;
use std::fmt;
use std::fmt::{Display, Formatter};

/// What aims kubectl at the same cluster as the same user. Never a token.
#[derive(Clone, Debug, Default)]
pub struct Kubectl {
    /// Several files cannot be given by a flag.
    pub kubeconfig_list: Option<String>,
    pub flags: Vec<String>,
}

/// Quoted for a POSIX shell.
#[derive(Clone, Debug, PartialEq)]
pub struct ShellCommand(String);

impl Display for ShellCommand {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl Kubectl {
    pub fn command(&self, namespace: &str, arguments: &[&str]) -> ShellCommand {
        let mut words = Vec::new();
        if let Some(list) = &self.kubeconfig_list {
            words.push(format!("KUBECONFIG={}", quoted(list)));
        }
        words.push("kubectl".into());
        words.extend(self.flags.iter().map(|flag| quoted(flag)));
        words.extend(["-n", namespace].map(quoted));
        words.extend(arguments.iter().copied().map(quoted));
        ShellCommand(words.join(" "))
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
        };
        assert_eq!(
            kubectl.command("shop", &["get", "a;b"]).to_string(),
            r"KUBECONFIG='/a b:/c' kubectl '--context=it'\''s $(prod) ' -n shop get 'a;b'"
        );
    }
}

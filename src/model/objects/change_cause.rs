//! The annotation that says why a template changed.

use super::text::{Text, clean_message};

pub const CHANGE_CAUSE: &str = "kubernetes.io/change-cause";

/// Up to its first word that could be a secret. The `--record` of kubectl or oc puts its whole
/// command line there, and pipelines put URLs there.
pub fn without_arguments(cause: &str) -> Text {
    let sets_images = cause.contains(" set image ");
    let is_plain = |word: &&str| {
        let is_a_flag = word.starts_with('-') && word.len() > 1;
        let has_a_login = word
            .split_once('@')
            .is_some_and(|(login, _)| login.contains(':'));
        let holds_values =
            word.contains(['=', '{']) || (word.contains("://") && word.contains('?'));
        !is_a_flag && (sets_images || !(has_a_login || holds_values))
    };
    let cause = clean_message(cause);
    let plain = Vec::from_iter(cause.split(' ').take_while(is_plain)).join(" ");
    if plain == cause {
        cause
    } else {
        format!("{plain} …").trim_start().into()
    }
}

#[test]
fn a_change_cause_ends_before_what_could_be_a_secret() {
    for (cause, shown) in [
        (
            "Fix the cart - by ann@example.com",
            "Fix the cart - by ann@example.com",
        ),
        (
            "kubectl set env deploy/web A=s3cret",
            "kubectl set env deploy/web …",
        ),
        (
            "oc set image web a=a:2 --token=s3cret",
            "oc set image web a=a:2 …",
        ),
        ("kubectl --token s3cret apply", "kubectl …"),
        ("from https://ci:s3cret@git.example.com/web", "from …"),
        ("https://ci.example.com/run?s3cret", "…"),
    ] {
        assert_eq!(without_arguments(cause), shown);
    }
}

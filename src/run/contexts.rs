//! Which contexts `--contexts` names.

use super::config::ContextPattern;
use super::options::Options;
use crate::cli::exit::{Exit, Failure};
use crate::kube::connect::flags::ConnectionFlags;
use crate::kube::connect::kubeconfig::Kubeconfig;
use crate::model::{clean, name_list};

/// Each takes about twenty connections, and 1,024 open files is a common limit.
pub const CONTEXTS_LIMIT: usize = 32;

/// In the order given, and within a pattern by name. `None` without the flag.
pub fn chosen_contexts(options: &Options) -> Result<Option<Vec<String>>, Failure> {
    let Some(lists) = &options.contexts else {
        return Ok(None);
    };
    let usage = |why: String| Exit::Usage.because(why);
    if options.connection.context.is_some() {
        return Err(usage("give either --context or --contexts".into()));
    }
    let all = all_contexts(&options.connection).map_err(usage)?;
    let mut chosen = Vec::new();
    let words = lists.iter().flat_map(|list| list.split(',')).map(str::trim);
    for word in words.filter(|it| !it.is_empty()) {
        let mut matching = Vec::from_iter(all.iter().filter(|name| *name == word));
        if matching.is_empty() {
            let pattern = ContextPattern::try_from(word.to_owned()).map_err(usage)?;
            matching.extend(all.iter().filter(|name| pattern.matches(name)));
        }
        if matching.is_empty() {
            let known = Vec::from_iter(all.iter().map(|name| clean(name)));
            return Err(usage(format!(
                "no context matches \"{}\". The kubeconfig has: {}",
                clean(word),
                name_list(&known, 8)
            )));
        }
        for name in matching {
            if !chosen.contains(name) {
                chosen.push(name.clone());
            }
        }
    }
    check_the_count(chosen.len()).map_err(usage)?;
    Ok(Some(chosen))
}

pub fn check_the_count(count: usize) -> Result<(), String> {
    match count {
        0 => Err("--contexts names no context".into()),
        1..=CONTEXTS_LIMIT => Ok(()),
        _ => Err(format!(
            "{count} contexts are past the limit of {CONTEXTS_LIMIT}"
        )),
    }
}

/// By name. The error is why no other context can be chosen.
pub fn all_contexts(flags: &ConnectionFlags) -> Result<Vec<String>, String> {
    if let Some(flag) = flags.one_for_a_single_cluster() {
        return Err(format!(
            "{flag} is meant for one cluster, and would be used for every context"
        ));
    }
    let kubeconfig =
        Kubeconfig::load(flags)?.ok_or("there is no kubeconfig to take contexts from")?;
    let mut names = Vec::from_iter(kubeconfig.contexts.iter().map(|it| it.name().to_owned()));
    names.retain(|name| !name.is_empty());
    names.sort();
    names.dedup();
    Ok(names)
}

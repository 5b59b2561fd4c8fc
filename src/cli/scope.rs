//! Which workloads a command line asks for.

use super::arguments::Cli;
use super::commands::Command;
use super::exit::{Exit, Failure};
use super::manifests::Manifests;
use super::targets::{kinds_alone, parse_targets};
use crate::model::{Scope, Target, clean};

/// All that can be checked before the cluster is known.
pub struct ScopeRequest<'a> {
    cli: &'a Cli,
    targets: Vec<Target>,
    kinds: Option<Vec<Target>>,
    manifests: Option<Manifests<'a>>,
}

impl<'a> ScopeRequest<'a> {
    pub fn read(cli: &'a Cli, words: &[String]) -> Result<Self, Failure> {
        let selector = cli.options.selector.as_ref();
        let manifests = match &cli.command {
            Some(Command::Wait(wait)) if !wait.filename.is_empty() => {
                if cli.options.all_namespaces {
                    return Err(
                        Exit::Usage.because("-f takes no -A: a manifest or -n gives the namespace")
                    );
                }
                let read = Manifests::read(&wait.filename, wait.recursive, selector);
                Some(read.map_err(|why| Exit::Usage.because(why))?)
            }
            _ => None,
        };
        // For a write, a workload that has gone must not turn into all of a kind.
        let only_reads = match cli.command {
            Some(Command::Write(_) | Command::Pace(_)) => false,
            Some(Command::History { since, .. }) => since.is_some(),
            _ => true,
        };
        let kinds = if only_reads || selector.is_some() {
            kinds_alone(words)
        } else {
            None
        };
        let (targets, kinds) = match (parse_targets(words, selector.is_some()), kinds) {
            (_, Some(kinds)) if selector.is_some() || kinds.len() > 1 => (kinds, None),
            (targets, kinds) => (targets.map_err(|why| Exit::Usage.because(why))?, kinds),
        };
        Ok(Self {
            cli,
            targets,
            kinds,
            manifests,
        })
    }

    /// Whether the namespace is only assumed.
    pub fn assumes_a_namespace(&self) -> bool {
        let has_bare_names = self.manifests.as_ref().is_some_and(|it| it.has_bare_names);
        has_bare_names && self.cli.options.namespace.is_none()
    }

    /// With the targets to take in its place, if no workload has the one name given.
    pub fn within(self, usual_namespace: &str) -> Result<(Scope, Option<Vec<Target>>), Failure> {
        let options = &self.cli.options;
        let namespace = clean(options.namespace.as_deref().unwrap_or(usual_namespace));
        if let Some(manifests) = self.manifests {
            let scope = manifests.scope(&namespace, options.namespace.is_some());
            return Ok((scope.map_err(|why| Exit::Usage.because(why))?, None));
        }
        let scope = Scope {
            namespace: (!options.all_namespaces).then_some(namespace),
            selector: options.selector.clone(),
            targets: self.targets,
            shows_finished_jobs: match self.cli.command {
                Some(Command::Status { finished, .. }) => finished,
                // A chosen Job that fails just before the wait begins must not pass for a success.
                Some(Command::Wait(_)) => options.selector.is_some(),
                _ => false,
            },
        };
        Ok((scope, self.kinds))
    }

    /// A recording has a namespace of its own, and no labels to select by.
    pub fn within_a_recording(self) -> Result<(Scope, Option<Vec<Target>>), Failure> {
        let options = &self.cli.options;
        if options.selector.is_some() {
            return Err(Exit::Usage.because("a recording holds no labels for -l to choose by"));
        }
        let (mut scope, kinds) = self.within("")?;
        scope.namespace.take_if(|name| name.is_empty());
        Ok((scope, kinds))
    }
}

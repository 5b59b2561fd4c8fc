//! Which workloads a command line asks for.

use std::path::PathBuf;

use super::document::Document;
use super::manifests::Manifests;
use super::options::Options;
use crate::cli::exit::{Exit, Failure};
use crate::cli::output::Output;
use crate::cli::targets::{kinds_alone, parse_targets};
use crate::model::{Scope, Target, clean};

/// What a command's own arguments say of its workloads.
#[derive(Clone, Copy, Default)]
pub struct Wanted<'a> {
    pub words: &'a [String],
    /// `-f`.
    pub manifests: &'a [PathBuf],
    pub recursive: bool,
    /// For a write, a workload that has gone must not turn into all of a kind.
    pub needs_names: bool,
    pub finished_jobs: bool,
    /// The manifests' objects, and not only the names of their workloads.
    pub documents: bool,
}

impl<'a> Wanted<'a> {
    /// Workloads, or a kind that stands for all of its workloads.
    pub fn targets(words: &'a [String]) -> Self {
        Self {
            words,
            ..Self::default()
        }
    }

    /// A kind stands for its workloads only beside a selector.
    pub fn named(words: &'a [String]) -> Self {
        Self {
            needs_names: true,
            ..Self::targets(words)
        }
    }
}

/// All that can be checked before the cluster is known.
#[derive(Clone)]
pub struct ScopeRequest<'a> {
    first_word: String,
    options: &'a Options,
    finished_jobs: bool,
    targets: Vec<Target>,
    kinds: Option<Vec<Target>>,
    manifests: Option<Manifests<'a>>,
}

impl<'a> ScopeRequest<'a> {
    pub fn read(options: &'a Options, wanted: Wanted) -> Result<Self, Failure> {
        let (words, selector) = (wanted.words, options.selector.as_ref());
        let manifests = if wanted.manifests.is_empty() {
            None
        } else if options.all_namespaces {
            return Err(Exit::Usage.because("-f takes no -A: a manifest or -n gives the namespace"));
        } else {
            let read = Manifests::read(
                wanted.manifests,
                wanted.recursive,
                selector,
                wanted.documents,
            );
            Some(read.map_err(|why| Exit::Usage.because(why))?)
        };
        let kinds = if !wanted.needs_names || selector.is_some() {
            kinds_alone(words)
        } else {
            None
        };
        let (targets, kinds) = match (parse_targets(words, selector.is_some()), kinds) {
            (_, Some(kinds)) if selector.is_some() || kinds.len() > 1 => (kinds, None),
            (targets, kinds) => (targets.map_err(|why| Exit::Usage.because(why))?, kinds),
        };
        Ok(Self {
            first_word: words.first().cloned().unwrap_or_default(),
            options,
            finished_jobs: wanted.finished_jobs,
            targets,
            kinds,
            manifests,
        })
    }

    pub fn first_word(&self) -> &str {
        &self.first_word
    }

    pub fn take_documents(&mut self) -> Vec<Document> {
        let documents = self.manifests.as_mut().and_then(|it| it.documents.take());
        documents.unwrap_or_default()
    }

    /// With the targets to take in its place, if no workload has the one name given.
    pub fn within(self, usual_namespace: &str) -> Result<(Scope, Option<Vec<Target>>), Failure> {
        let options = self.options;
        let namespace = clean(options.namespace.as_deref().unwrap_or(usual_namespace));
        if let Some(manifests) = self.manifests {
            if manifests.has_bare_names && options.namespace.is_none() {
                Output::default().warn(&format!(
                    "warning: these names do not say their namespace, so {namespace} is assumed. \
                     Give -n, or pipe in -o yaml"
                ));
            }
            let scope = manifests.scope(&namespace, options.namespace.is_some());
            return Ok((scope.map_err(|why| Exit::Usage.because(why))?, None));
        }
        let scope = Scope {
            namespace: (!options.all_namespaces).then_some(namespace),
            selector: options.selector.clone(),
            targets: self.targets,
            shows_finished_jobs: self.finished_jobs,
        };
        Ok((scope, self.kinds))
    }

    /// A recording has a namespace of its own, and no labels to select by.
    pub fn within_a_recording(self) -> Result<(Scope, Option<Vec<Target>>), Failure> {
        let options = self.options;
        if options.selector.is_some() {
            return Err(Exit::Usage.because("a recording holds no labels for -l to choose by"));
        }
        let (mut scope, kinds) = self.within("")?;
        scope.namespace.take_if(|name| name.is_empty());
        Ok((scope, kinds))
    }
}

//! Where the configuration file lets a run write. A guarded context is guarded under its other
//! names too: those with the same server and namespace.

use super::options::Options;
use crate::kube::connect::endpoint::Endpoint;
use crate::kube::connect::flags::ConnectionFlags;
use crate::model::{Scope, Text};
use crate::session::ContextColor;

#[derive(Clone, Default)]
pub struct Guard {
    pub color: Option<ContextColor>,
    /// Why the context itself is read-only.
    everywhere: Option<Text>,
    /// The namespaces of the server's other guarded contexts, each with the reason.
    by_namespace: Vec<(String, Text)>,
}

impl Guard {
    /// `is_lifted` is whether `--allow-writes` was meant for this context.
    pub fn of(
        endpoint: &Endpoint,
        flags: &ConnectionFlags,
        options: &Options,
        is_lifted: bool,
    ) -> Self {
        let config = &options.config;
        let others = match config.names_contexts() {
            true => endpoint.contexts_of_its_server(flags),
            false => Vec::new(),
        };
        let is_by_flags = flags.server.is_some() || flags.cluster.is_some();
        let mut names = Vec::from_iter(endpoint.context.clone());
        let mut by_namespace = Vec::new();
        for (name, namespace) in others {
            let is_asked_for = options.namespace.as_ref() == Some(&namespace);
            if is_by_flags || is_asked_for || namespace == endpoint.namespace() {
                names.push(name);
            } else if let Some(why) = config.why_read_only(&[name], is_lifted) {
                by_namespace.push((namespace, why));
            }
        }
        Self {
            color: config.color_of(&names),
            everywhere: config.why_read_only(&names, is_lifted),
            by_namespace,
        }
    }

    pub fn why_read_only(&self, scope: &Scope) -> Option<Text> {
        let mut guarded = self.by_namespace.iter();
        let in_scope = guarded.find(|(namespace, _)| scope.includes_namespace(namespace));
        let why = in_scope.map(|(_, why)| why);
        self.everywhere.as_ref().or(why).cloned()
    }
}

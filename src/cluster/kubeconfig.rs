//! From kubeconfig files and flags to the server, user and namespace that kubectl would use.

use std::path::PathBuf;

use kube::Config;
use kube::config::{AuthInfo, Cluster, ExecAuthCluster, ExecConfig, Kubeconfig, KubeconfigError};

use super::error::{explain, without_passwords};
use super::flags::ConnectionFlags;
use super::overrides::{cluster_with_flags, set, user_with_flags};
use super::proxy;
use crate::change::Kubectl;
use crate::model::clean;
use crate::words::name_list;

pub struct Endpoint {
    pub(super) config: Config,
    /// We run it ourselves, since kube would let it use the terminal at any moment.
    pub(super) plugin: Option<ExecConfig>,
    pub context: Option<String>,
}

impl Endpoint {
    pub fn resolve(flags: &ConnectionFlags) -> Result<Self, String> {
        let mut endpoint = match (load(flags)?, &flags.server) {
            (Some(kubeconfig), _) => Self::from_kubeconfig(&kubeconfig, flags)?,
            (None, Some(_)) => Self::from_kubeconfig(&Kubeconfig::default(), flags)?,
            (None, None) => Self::in_cluster(flags)?,
        };
        let config = &mut endpoint.config;
        // kube would repeat a refused write for minutes, unseen.
        config.default_retry = false;
        let agent = concat!("rollout-top/", env!("CARGO_PKG_VERSION"));
        config.headers.push((
            http::header::USER_AGENT,
            http::HeaderValue::from_static(agent),
        ));
        Ok(endpoint)
    }

    pub fn namespace(&self) -> &str {
        &self.config.default_namespace
    }

    /// The server, and the proxy on the way to it.
    pub fn address(&self) -> String {
        let show = |uri: &http::Uri| without_passwords(uri.to_string().trim_end_matches('/'));
        let proxy = self
            .config
            .proxy_url
            .as_ref()
            .map(|proxy| format!(" through {}", show(proxy)));
        show(&self.config.cluster_url) + &proxy.unwrap_or_default()
    }

    /// What aims kubectl here from any shell and folder. The token is left out,
    /// since this gets printed.
    pub fn kubectl(&self, flags: &ConnectionFlags) -> Kubectl {
        let is_default = flags.kubeconfig.is_none() && listed_files().is_none();
        let files: Vec<PathBuf> = if is_default {
            Vec::new()
        } else {
            paths(flags).iter().map(absolute).collect()
        };
        let (kubeconfig, kubeconfig_list) = match &*files {
            [] => (None, None),
            [only] => (Some(only.display().to_string()), None),
            several => (
                None,
                std::env::join_paths(several)
                    .ok()
                    .map(|list| list.display().to_string()),
            ),
        };
        let file = |flag: &Option<String>| {
            flag.as_ref()
                .map(|path| absolute(path).display().to_string())
        };
        let named = [
            ("kubeconfig", kubeconfig),
            ("context", self.context.clone()),
            ("cluster", flags.cluster.clone()),
            ("user", flags.user.clone()),
            ("server", flags.server.as_deref().map(without_passwords)),
            ("as", flags.as_user.clone()),
            ("as-uid", flags.as_uid.clone()),
            ("certificate-authority", file(&flags.certificate_authority)),
            ("client-certificate", file(&flags.client_certificate)),
            ("client-key", file(&flags.client_key)),
            ("tls-server-name", flags.tls_server_name.clone()),
            (
                "insecure-skip-tls-verify",
                flags.insecure_skip_tls_verify.map(|skip| skip.to_string()),
            ),
        ];
        let groups = flags
            .as_group
            .iter()
            .map(|group| ("as-group", Some(group.clone())));
        let given = named
            .into_iter()
            .chain(groups)
            .filter_map(|(flag, value)| Some(format!("--{flag}={}", value?)));
        Kubectl {
            kubeconfig_list,
            flags: given.collect(),
            is_our_host: false,
        }
    }

    fn in_cluster(flags: &ConnectionFlags) -> Result<Self, String> {
        let advice =
            "no kubeconfig found: pass --kubeconfig, set KUBECONFIG, or try `rollout-top demo`";
        let (Ok(mut config), None) = (Config::incluster(), &flags.context) else {
            return Err(advice.into());
        };
        config.auth_info = user_with_flags(config.auth_info, flags);
        Ok(Self {
            config,
            plugin: None,
            context: None,
        })
    }

    fn from_kubeconfig(kubeconfig: &Kubeconfig, flags: &ConnectionFlags) -> Result<Self, String> {
        let context_name = flags.context.clone().or(set(&kubeconfig.current_context));
        let contexts = kubeconfig
            .contexts
            .iter()
            .map(|named| (&*named.name, &named.context));
        let context = context_name
            .as_ref()
            .map(|name| find("context", name, contexts))
            .transpose()?
            .unwrap_or_default();

        let clusters = kubeconfig
            .clusters
            .iter()
            .map(|named| (&*named.name, &named.cluster));
        let cluster = match flags
            .cluster
            .clone()
            .or(set(&Some(context.cluster)))
            .map(|name| find("cluster", &name, clusters))
        {
            Some(Err(_)) | None if flags.server.is_some() && flags.cluster.is_none() => {
                Cluster::default()
            }
            Some(found) => found?,
            None => {
                return Err(
                    "the kubeconfig has no current context: choose one with --context".into(),
                );
            }
        };
        let cluster = cluster_with_flags(cluster, flags);

        let users = kubeconfig
            .auth_infos
            .iter()
            .map(|named| (&*named.name, &named.auth_info));
        let user = match flags.user.clone() {
            Some(name) => find("user", &name, users)?,
            None => find("user", &context.user.unwrap_or_default(), users).unwrap_or_default(),
        };
        let mut user = user_with_flags(user, flags);

        let mut config = Config::new(server_url(&cluster, &user)?);
        if config.cluster_url.scheme_str() == Some("http") {
            // kubectl sends no credentials in the clear.
            let AuthInfo {
                impersonate,
                impersonate_uid,
                impersonate_groups,
                ..
            } = user;
            user = AuthInfo {
                impersonate,
                impersonate_uid,
                impersonate_groups,
                ..AuthInfo::default()
            };
        }
        let unreadable = |error: &(dyn std::error::Error + 'static)| {
            let source = cluster.certificate_authority.as_deref().unwrap_or("data");
            format!(
                "cannot read the certificate authority {}: {}",
                clean(source),
                explain(error)
            )
        };
        let plugin_cluster =
            ExecAuthCluster::try_from(&cluster).map_err(|error| unreadable(&error))?;
        if let Some(bundle) = &plugin_cluster.certificate_authority_data {
            let blocks = pem::parse_many(bundle).map_err(|error| unreadable(&error))?;
            config.root_cert = Some(
                blocks
                    .into_iter()
                    .filter(|block| block.tag() == "CERTIFICATE")
                    .map(pem::Pem::into_contents)
                    .collect(),
            );
        }
        let has_static_credentials =
            user.token.is_some() || user.token_file.is_some() || has_certificate(&user);
        let plugin = user.exec.take();
        let plugin = if has_static_credentials { None } else { plugin };
        let plugin = plugin.map(|plugin| ExecConfig {
            cluster: plugin.provide_cluster_info.then_some(plugin_cluster),
            ..plugin
        });
        config.default_namespace = set(&context.namespace).unwrap_or("default".into());
        config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or(false);
        config.disable_compression = cluster.disable_compression.unwrap_or(false);
        config.proxy_url = proxy::choose(
            &config.cluster_url,
            set(&cluster.proxy_url).as_deref(),
            |name| std::env::var(name).ok(),
        )?;
        config.tls_server_name = cluster.tls_server_name;
        config.auth_info = user;
        Ok(Self {
            config,
            plugin,
            context: context_name,
        })
    }
}

/// `None` if there is no kubeconfig file at all.
fn load(flags: &ConnectionFlags) -> Result<Option<Kubeconfig>, String> {
    let mut merged: Option<Kubeconfig> = None;
    for path in paths(flags) {
        let problem = |why: &str| {
            format!(
                "cannot read the kubeconfig {}: {}",
                clean(&path.to_string_lossy()),
                clean(why)
            )
        };
        let mut next = Kubeconfig::read_from(&path).map_err(|error| match &error {
            // The lines after the first quote the file, tokens and all.
            KubeconfigError::Parse(error) => problem(&without_quotations(
                error.to_string().lines().next().unwrap_or_default(),
            )),
            other => problem(&explain(other)),
        })?;
        next.current_context = set(&next.current_context);
        (next.kind, next.api_version) = (None, None);
        merged = Some(
            merged
                .unwrap_or_default()
                .merge(next)
                .map_err(|error| problem(&explain(&error)))?,
        );
    }
    Ok(merged)
}

fn without_quotations(message: &str) -> String {
    let pieces = message
        .split('"')
        .enumerate()
        .map(|(index, piece)| if index % 2 == 1 { "…" } else { piece });
    pieces.collect::<Vec<_>>().join("\"")
}

/// A file named by the flag must exist. Others are skipped if they don't.
fn paths(flags: &ConnectionFlags) -> Vec<PathBuf> {
    if let Some(path) = flags.kubeconfig.clone() {
        return vec![path];
    }
    let candidates: Vec<PathBuf> = match listed_files() {
        Some(list) => std::env::split_paths(&list).collect(),
        None => Vec::from_iter(std::env::home_dir().map(|home| home.join(".kube").join("config"))),
    };
    candidates
        .into_iter()
        .filter(|path| path.try_exists().unwrap_or(true))
        .collect()
}

fn listed_files() -> Option<std::ffi::OsString> {
    std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty())
}

fn absolute(path: impl AsRef<std::path::Path>) -> PathBuf {
    std::path::absolute(&path).unwrap_or_else(|_| path.as_ref().into())
}

fn find<'a, Entry>(
    what: &str,
    name: &str,
    entries: impl Iterator<Item = (&'a str, &'a Option<Entry>)> + Clone,
) -> Result<Entry, String>
where
    Entry: Clone + Default + 'a,
{
    let found = entries.clone().find(|(entry_name, _)| *entry_name == name);
    found
        .map(|(_, entry)| entry.clone().unwrap_or_default())
        .ok_or_else(|| {
            let names: Vec<_> = entries.map(|(name, _)| clean(name)).collect();
            let known = if names.is_empty() {
                "none".into()
            } else {
                name_list(&names, 8)
            };
            format!(
                "the kubeconfig has no {what} \"{}\". It has: {known}",
                clean(name)
            )
        })
}

fn has_certificate(user: &AuthInfo) -> bool {
    user.client_certificate.is_some() || user.client_certificate_data.is_some()
}

fn server_url(cluster: &Cluster, user: &AuthInfo) -> Result<http::Uri, String> {
    let server = cluster
        .server
        .as_deref()
        .ok_or("the kubeconfig's cluster has no server: pass --server")?;
    let trusts =
        cluster.certificate_authority.is_some() || cluster.certificate_authority_data.is_some();
    let wants_tls =
        trusts || has_certificate(user) || cluster.insecure_skip_tls_verify == Some(true);
    let scheme = if server.contains("://") {
        ""
    } else if wants_tls {
        "https://"
    } else {
        "http://"
    };
    let parsed = format!("{scheme}{server}").parse::<http::Uri>().ok();
    let usable = parsed.filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
    usable.ok_or(format!(
        "the server \"{}\" is not an http or https URL",
        clean(&without_passwords(server))
    ))
}

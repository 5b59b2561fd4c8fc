//! From kubeconfig files and flags to the server, user and namespace that kubectl would use.

use kube::Config;
use kube::config::{AuthInfo, Cluster, ExecAuthCluster, ExecConfig};
use std::path::PathBuf;
use std::rc::Rc;

use super::flags::ConnectionFlags;
use super::kubeconfig::{self, Entry, Kubeconfig, User, find, listed_files, paths};
use super::oidc::Oidc;
use super::overrides::{cluster_with_flags, set, user_with_flags};
use super::{kuberc, proxy};
use crate::kube::error::{explain, without_passwords};
use crate::model::clean;
use crate::plan::kubectl::Kubectl;

pub struct Endpoint {
    pub config: Config,
    pub login: Option<Login>,
    pub context: Option<String>,
}

/// Where credentials that expire come from.
pub enum Login {
    /// We run it ourselves, since kube would let it use the terminal at any moment.
    Plugin(Box<ExecConfig>),
    Oidc(Rc<Oidc>),
}

impl Endpoint {
    pub fn resolve(flags: &ConnectionFlags) -> Result<Self, String> {
        let mut endpoint = match (Kubeconfig::load(flags)?, &flags.server) {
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

    /// Every context that has its server, each with its namespace.
    pub fn contexts_of_its_server(&self, flags: &ConnectionFlags) -> Vec<(String, String)> {
        let Ok(Some(kubeconfig)) = Kubeconfig::load(flags) else {
            return Vec::new();
        };
        let at_its_server = |entry: &Entry<kubeconfig::Context>| {
            let context = entry.context();
            let cluster = find("cluster", &context.cluster?, &kubeconfig.clusters);
            let cluster = cluster.ok()?.cluster();
            let url = server_url(&cluster, &self.config.auth_info).ok()?;
            // A proxy such as Teleport has one address for all of its clusters.
            let has_its_name = flags.tls_server_name.is_some()
                || flags.server.is_some()
                || cluster.tls_server_name == self.config.tls_server_name;
            let namespace = set(&context.namespace).unwrap_or("default".into());
            (url == self.config.cluster_url && has_its_name)
                .then(|| (entry.name().to_owned(), namespace))
        };
        kubeconfig
            .contexts
            .iter()
            .filter_map(at_its_server)
            .collect()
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
        config.default_namespace = pod_namespace().unwrap_or(config.default_namespace);
        Ok(Self {
            config,
            login: None,
            context: None,
        })
    }

    fn from_kubeconfig(kubeconfig: &Kubeconfig, flags: &ConnectionFlags) -> Result<Self, String> {
        let context_name = flags.context.clone().or(kubeconfig.current_context.clone());
        let context = match &context_name {
            Some(name) => find("context", name, &kubeconfig.contexts)?.context(),
            None => Default::default(),
        };

        let cluster_name = flags.cluster.clone().or(set(&context.cluster));
        let cluster = match cluster_name.map(|name| find("cluster", &name, &kubeconfig.clusters)) {
            Some(Err(_)) | None if flags.server.is_some() && flags.cluster.is_none() => {
                Cluster::default()
            }
            Some(found) => found?.cluster(),
            None if let Some(name) = &context_name => {
                return Err(format!("the context \"{}\" names no cluster", clean(name)));
            }
            None => {
                return Err(
                    "the kubeconfig has no current context: choose one with --context".into(),
                );
            }
        };
        let cluster = cluster_with_flags(cluster, flags);

        let users = &kubeconfig.users;
        let entry = match &flags.user {
            Some(name) => find("user", name, users)?,
            None => find("user", &context.user.unwrap_or_default(), users).unwrap_or_default(),
        };
        let mut user = user_with_flags(entry.user(), flags);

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
            config.root_cert = Some(kubeconfig::roots(bundle).map_err(|error| unreadable(&error))?);
        }
        let login = take_login(&mut user, &entry, plugin_cluster, flags)?;
        let namespace = set(&context.namespace).or_else(pod_namespace);
        config.default_namespace = namespace.unwrap_or("default".into());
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
            login,
            context: context_name,
        })
    }
}

/// In a pod, kubectl takes the pod's namespace unless the context names one.
fn pod_namespace() -> Option<String> {
    let of_the_account = Config::incluster().ok()?.default_namespace;
    let given = set(&std::env::var("POD_NAMESPACE").ok());
    Some(given.unwrap_or(of_the_account.trim().into()))
}

/// Takes out of the user what we renew ourselves. Credentials that are given outright win.
fn take_login(
    user: &mut AuthInfo,
    entry: &Entry<User>,
    cluster: ExecAuthCluster,
    flags: &ConnectionFlags,
) -> Result<Option<Login>, String> {
    let plugin = user.exec.take();
    let provider = user
        .auth_provider
        .take_if(|provider| provider.name == "oidc");
    if user.token.is_some() || user.token_file.is_some() {
        return Ok(None);
    }
    if let Some(provider) = provider {
        let oidc = Oidc::new(entry, provider.config);
        return Ok(Some(Login::Oidc(Rc::new(oidc))));
    }
    let (Some(mut plugin), false) = (plugin, has_certificate(user)) else {
        return Ok(None);
    };
    kuberc::allow(plugin.command.as_deref().unwrap_or_default(), flags)?;
    plugin.cluster = plugin.provide_cluster_info.then_some(cluster);
    Ok(Some(Login::Plugin(Box::new(plugin))))
}

fn absolute(path: impl AsRef<std::path::Path>) -> PathBuf {
    std::path::absolute(&path).unwrap_or_else(|_| path.as_ref().into())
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

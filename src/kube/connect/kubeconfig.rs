//! The kubeconfig files, merged. As in kubectl, only the entries in use have to be complete.

use kube::config::{AuthInfo, AuthProviderConfig, Cluster, ExecConfig};
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::flags::ConnectionFlags;
use super::overrides::set;
use crate::kube::yaml;
use crate::model::{clean, name_list};

#[derive(Default)]
pub struct Kubeconfig {
    pub current_context: Option<String>,
    pub contexts: Vec<Entry<Context>>,
    pub clusters: Vec<Entry<Server>>,
    pub users: Vec<Entry<User>>,
}

#[derive(Clone, Default)]
pub struct Entry<Body> {
    name: Option<String>,
    body: Option<Body>,
    /// Where it was found.
    pub file: PathBuf,
}

/// An entry as a file has it. Only one of the three is read.
#[derive(Deserialize)]
struct Named<OfContext, OfCluster, OfUser> {
    name: Option<String>,
    context: Option<OfContext>,
    cluster: Option<OfCluster>,
    user: Option<OfUser>,
}

#[derive(Clone, Default, Deserialize)]
pub struct Context {
    pub cluster: Option<String>,
    pub user: Option<String>,
    pub namespace: Option<String>,
}

// kube's own types refuse a repeated key, and a blank where a value could be.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Server {
    server: Option<String>,
    certificate_authority: Option<String>,
    certificate_authority_data: Option<String>,
    insecure_skip_tls_verify: Option<bool>,
    tls_server_name: Option<String>,
    proxy_url: Option<String>,
    disable_compression: Option<bool>,
    extensions: Option<serde_json::Value>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct User {
    token: Option<String>,
    #[serde(rename = "tokenFile")]
    token_file: Option<String>,
    username: Option<String>,
    password: Option<String>,
    client_certificate: Option<String>,
    client_certificate_data: Option<String>,
    client_key: Option<String>,
    client_key_data: Option<String>,
    #[serde(rename = "as")]
    as_user: Option<String>,
    as_uid: Option<String>,
    as_groups: List<String>,
    as_user_extra: Option<HashMap<String, List<String>>>,
    auth_provider: Option<AuthProvider>,
    exec: Option<Exec>,
}

type Settings = HashMap<String, Option<String>>;

#[derive(Clone, Deserialize)]
struct AuthProvider {
    name: Option<String>,
    config: Option<Settings>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Exec {
    api_version: Option<String>,
    command: Option<String>,
    args: List<String>,
    env: List<Settings>,
    install_hint: Option<String>,
    interactive_mode: Option<String>,
    provide_cluster_info: Option<bool>,
}

type List<Item> = Option<Vec<Option<Item>>>;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Document {
    current_context: Option<String>,
    contexts: List<Named<Context, IgnoredAny, IgnoredAny>>,
    clusters: List<Named<IgnoredAny, Server, IgnoredAny>>,
    users: List<Named<IgnoredAny, IgnoredAny, User>>,
}

impl Kubeconfig {
    /// `None` if there is no file at all.
    pub fn load(flags: &ConnectionFlags) -> Result<Option<Self>, String> {
        match &*paths(flags) {
            [] => Ok(None),
            files => Self::read(files).map(Some),
        }
    }

    /// Whatever comes first wins.
    pub fn read(files: &[PathBuf]) -> Result<Self, String> {
        let mut merged = Self::default();
        for file in files {
            let documents = yaml::read_file(file).and_then(|text| yaml::documents(&text));
            let documents: Vec<Document> = documents.map_err(|why| {
                clean(&format!(
                    "cannot read the kubeconfig {}: {why}",
                    file.display()
                ))
            })?;
            for document in documents {
                merged.current_context = merged.current_context.or(set(&document.current_context));
                let contexts = items(document.contexts).map(|it| entry(file, it.name, it.context));
                let clusters = items(document.clusters).map(|it| entry(file, it.name, it.cluster));
                let users = items(document.users).map(|it| entry(file, it.name, it.user));
                merged.contexts.extend(contexts);
                merged.clusters.extend(clusters);
                merged.users.extend(users);
            }
        }
        Ok(merged)
    }
}

fn items<Item>(list: List<Item>) -> impl Iterator<Item = Item> {
    list.into_iter().flatten().flatten()
}

fn entry<Body>(file: &Path, name: Option<String>, body: Option<Body>) -> Entry<Body> {
    let file = file.into();
    Entry { name, body, file }
}

pub fn find<Body: Clone>(
    what: &str,
    name: &str,
    entries: &[Entry<Body>],
) -> Result<Entry<Body>, String> {
    let found = entries.iter().find(|entry| entry.name() == name);
    found.cloned().ok_or_else(|| {
        let names: Vec<_> = entries.iter().map(|entry| clean(entry.name())).collect();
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

impl<Body> Entry<Body> {
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    /// A relative path starts at the kubeconfig's folder.
    fn locate(&self, path: &Option<String>) -> Option<String> {
        Some(self.file.parent()?.join(set(path)?).display().to_string())
    }
}

impl Entry<Context> {
    pub fn context(&self) -> Context {
        self.body.clone().unwrap_or_default()
    }
}

impl Entry<Server> {
    pub fn cluster(&self) -> Cluster {
        let cluster = self.body.clone().unwrap_or_default();
        Cluster {
            server: cluster.server,
            certificate_authority: self.locate(&cluster.certificate_authority),
            certificate_authority_data: cluster.certificate_authority_data,
            insecure_skip_tls_verify: cluster.insecure_skip_tls_verify,
            tls_server_name: cluster.tls_server_name,
            proxy_url: cluster.proxy_url,
            disable_compression: cluster.disable_compression,
            extensions: cluster
                .extensions
                .and_then(|it| serde_json::from_value(it).ok()),
            ..Cluster::default()
        }
    }
}

impl Entry<User> {
    pub fn user(&self) -> AuthInfo {
        let user = self.body.clone().unwrap_or_default();
        AuthInfo {
            token: user.token.map(Into::into),
            token_file: self.locate(&user.token_file),
            username: user.username,
            password: user.password.map(Into::into),
            client_certificate: self.locate(&user.client_certificate),
            client_certificate_data: user.client_certificate_data,
            client_key: self.locate(&user.client_key),
            client_key_data: user.client_key_data.map(Into::into),
            impersonate: user.as_user,
            impersonate_uid: user.as_uid,
            impersonate_groups: Some(items(user.as_groups).collect()),
            impersonate_user_extra: user.as_user_extra.map(|extra| {
                let each = extra.into_iter();
                each.map(|(key, values)| (key, items(values).collect()))
                    .collect()
            }),
            auth_provider: user.auth_provider.map(|provider| AuthProviderConfig {
                name: provider.name.unwrap_or_default(),
                config: filled(provider.config),
                other: Default::default(),
            }),
            exec: user.exec.map(|exec| self.plugin(exec)),
            ..AuthInfo::default()
        }
    }

    fn plugin(&self, exec: Exec) -> ExecConfig {
        let is_a_path = |command: &str| command.contains(std::path::MAIN_SEPARATOR);
        let mode = serde_json::json!(exec.interactive_mode);
        let arguments = exec.args.into_iter().flatten();
        ExecConfig {
            api_version: exec.api_version,
            command: match &exec.command {
                Some(command) if is_a_path(command) => self.locate(&exec.command),
                _ => exec.command,
            },
            args: Some(arguments.map(Option::unwrap_or_default).collect()),
            env: Some(exec.env.into_iter().flatten().map(filled).collect()),
            install_hint: exec.install_hint,
            interactive_mode: serde_json::from_value(mode).ok(),
            provide_cluster_info: exec.provide_cluster_info.unwrap_or(false),
            ..ExecConfig::default()
        }
    }
}

fn filled(settings: Option<Settings>) -> HashMap<String, String> {
    let pairs = settings.into_iter().flatten();
    pairs
        .map(|(key, value)| (key, value.unwrap_or_default()))
        .collect()
}

/// A file named by the flag must exist. Others are skipped if they don't.
pub fn paths(flags: &ConnectionFlags) -> Vec<PathBuf> {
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

pub fn listed_files() -> Option<std::ffi::OsString> {
    std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty())
}

pub fn roots(bundle: &[u8]) -> Result<Vec<Vec<u8>>, pem::PemError> {
    let blocks = pem::parse_many(bundle)?.into_iter();
    let certificates = blocks.filter(|block| block.tag() == "CERTIFICATE");
    Ok(certificates.map(pem::Pem::into_contents).collect())
}

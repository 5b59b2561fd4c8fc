//! A kubeconfig's cluster and user, with the flags laid over them as kubectl does.

use kube::config::{AuthInfo, Cluster};
use secrecy::{ExposeSecret, SecretString};

use super::flags::ConnectionFlags;

/// To kubectl an empty string is an absent one.
pub fn set(value: &Option<String>) -> Option<String> {
    value.clone().filter(|value| !value.is_empty())
}

/// Base64 as people paste it, wrapped over lines.
fn set_data(data: &Option<String>) -> Option<String> {
    set(data).map(|data| data.replace(['\r', '\n'], ""))
}

pub fn cluster_with_flags(mut cluster: Cluster, flags: &ConnectionFlags) -> Cluster {
    if flags.certificate_authority.is_some() || flags.insecure_skip_tls_verify == Some(true) {
        cluster.certificate_authority = None;
        cluster.certificate_authority_data = None;
        cluster.insecure_skip_tls_verify = None;
    }
    if flags.server.is_some() {
        cluster.tls_server_name = None;
    }
    let flags = flags.clone();
    Cluster {
        certificate_authority: flags
            .certificate_authority
            .or(set(&cluster.certificate_authority)),
        certificate_authority_data: set_data(&cluster.certificate_authority_data),
        insecure_skip_tls_verify: flags
            .insecure_skip_tls_verify
            .or(cluster.insecure_skip_tls_verify),
        tls_server_name: flags.tls_server_name.or(set(&cluster.tls_server_name)),
        server: flags.server.or(set(&cluster.server)),
        ..cluster
    }
}

pub fn user_with_flags(mut user: AuthInfo, flags: &ConnectionFlags) -> AuthInfo {
    let flags = flags.clone();
    user.token_file = if flags.token.is_some() {
        None
    } else {
        set(&user.token_file)
    };
    if flags.client_certificate.is_some() {
        user.client_certificate_data = None;
    }
    if flags.client_key.is_some() {
        user.client_key_data = None;
    }
    if !flags.as_group.is_empty() {
        user.impersonate_groups = Some(flags.as_group);
    }
    let secret =
        |value: &Option<SecretString>| value.as_ref().map(|value| value.expose_secret().to_owned());
    let token = flags.token.or(set(&secret(&user.token)));
    AuthInfo {
        token: token.map(|token| token.trim().into()),
        username: set(&user.username),
        client_certificate: flags.client_certificate.or(set(&user.client_certificate)),
        client_certificate_data: set_data(&user.client_certificate_data),
        client_key: flags.client_key.or(set(&user.client_key)),
        client_key_data: set_data(&secret(&user.client_key_data)).map(Into::into),
        impersonate: flags.as_user.or(set(&user.impersonate)),
        impersonate_uid: flags.as_uid.or(set(&user.impersonate_uid)),
        ..user
    }
}

//! kubectl's connection flags.

use clap::builder::{OsStringValueParser, TypedValueParser};
use std::path::PathBuf;
use std::time::Duration;

use crate::model::parse_duration;

pub const HEADING: &str = "Connection (as in kubectl)";

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = HEADING)]
pub struct ConnectionFlags {
    /// The kubeconfig file, in place of $KUBECONFIG or ~/.kube/config
    #[arg(
        long,
        global = true,
        value_name = "FILE",
        value_parser = OsStringValueParser::new().map(PathBuf::from)
    )]
    pub kubeconfig: Option<PathBuf>,
    /// The kuberc file, in place of $KUBERC or ~/.kube/kuberc
    #[arg(
        long,
        global = true,
        value_name = "FILE",
        value_parser = OsStringValueParser::new().map(PathBuf::from)
    )]
    pub kuberc: Option<PathBuf>,
    /// The kubeconfig context
    #[arg(long, global = true, value_name = "NAME")]
    pub context: Option<String>,
    /// The kubeconfig cluster
    #[arg(long, global = true, value_name = "NAME")]
    pub cluster: Option<String>,
    /// The kubeconfig user
    #[arg(long, global = true, value_name = "NAME")]
    pub user: Option<String>,
    /// The address of the API server
    #[arg(long, short, global = true, value_name = "URL")]
    pub server: Option<String>,
    /// A bearer token
    #[arg(long, global = true)]
    pub token: Option<String>,
    /// A user to impersonate
    #[arg(long = "as", global = true, value_name = "USER")]
    pub as_user: Option<String>,
    /// It can be repeated, so `run/options.rs` declares it.
    #[arg(skip)]
    pub as_group: Vec<String>,
    /// A UID to impersonate
    #[arg(long, global = true, value_name = "UID")]
    pub as_uid: Option<String>,
    /// How long to wait for an answer; 0 keeps the default of 10s
    #[arg(long, global = true, value_name = "DURATION", value_parser = parse_duration)]
    pub request_timeout: Option<Duration>,
    /// The certificate authority's file
    #[arg(long, global = true, value_name = "FILE")]
    pub certificate_authority: Option<String>,
    /// A client certificate's file
    #[arg(long, global = true, value_name = "FILE")]
    pub client_certificate: Option<String>,
    /// A client key's file
    #[arg(long, global = true, value_name = "FILE")]
    pub client_key: Option<String>,
    /// The name to expect in the server's certificate
    #[arg(long, global = true, value_name = "NAME")]
    pub tls_server_name: Option<String>,
    /// Do not verify the server's certificate
    #[arg(
        long,
        global = true,
        value_name = "BOOL",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = "true"
    )]
    pub insecure_skip_tls_verify: Option<bool>,
}

impl ConnectionFlags {
    /// A flag that names a server or a credential.
    pub fn one_for_a_single_cluster(&self) -> Option<&'static str> {
        let flags = [
            ("--server", &self.server),
            ("--cluster", &self.cluster),
            ("--user", &self.user),
            ("--token", &self.token),
            ("--client-certificate", &self.client_certificate),
        ];
        flags
            .into_iter()
            .find_map(|(flag, value)| value.as_ref().map(|_| flag))
    }

    /// To kubectl, `--context=` is no flag at all. Scripts and k9s plugins rely on that.
    pub fn drop_empty(&mut self) {
        for file in [&mut self.kubeconfig, &mut self.kuberc] {
            file.take_if(|path| path.as_os_str().is_empty());
        }
        self.as_group.retain(|group| !group.is_empty());
        let names = [
            &mut self.context,
            &mut self.cluster,
            &mut self.user,
            &mut self.server,
            &mut self.tls_server_name,
        ];
        let identity = [&mut self.token, &mut self.as_user, &mut self.as_uid];
        let files = [
            &mut self.certificate_authority,
            &mut self.client_certificate,
            &mut self.client_key,
        ];
        for flag in names.into_iter().chain(identity).chain(files) {
            flag.take_if(|value| value.is_empty());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_durations_are_the_sum_of_their_parts_or_refused() {
        crate::fuzz::cases(5_000, |random| {
            let [hours, minutes, seconds] = [(); 3].map(|()| random.u64(..500));
            let text = format!("{hours}h{minutes}m{seconds}s");
            assert_eq!(
                parse_duration(&text),
                Ok(Duration::from_secs(hours * 3_600 + minutes * 60 + seconds))
            );
            let damaged = crate::fuzz::damaged_text(&[&text, "90", "1.5h", "300ms"], random);
            if let Ok(duration) = parse_duration(&damaged) {
                assert!(duration.as_secs() <= 365 * 86_400, "{damaged}");
                assert!(duration.is_zero() || !damaged.starts_with('-'), "{damaged}");
            }
        });
    }
}

//! Which proxy to use, by Go's rules, so that we go the same way as kubectl. kube's own rules
//! differ.

use http::Uri;
use std::net::IpAddr;

/// `variable` reads the environment. `proxy-url` in the kubeconfig always wins.
pub fn choose(
    server: &Uri,
    configured: Option<&str>,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<Uri>, String> {
    let either_case = |name: &str| {
        [name, &name.to_lowercase()]
            .iter()
            .find_map(|name| variable(name).filter(|set| !set.is_empty()))
    };
    let name = if server.scheme_str() == Some("http") {
        "HTTP_PROXY"
    } else {
        "HTTPS_PROXY"
    };
    let (source, proxy) = match (configured, either_case(name)) {
        (Some(proxy), _) => ("proxy-url", proxy.to_owned()),
        (None, Some(proxy)) if !bypasses(server, &either_case("NO_PROXY").unwrap_or_default()) => {
            (name, proxy)
        }
        _ => return Ok(None),
    };
    let proxy = if proxy.contains("://") {
        proxy
    } else {
        format!("http://{proxy}")
    };
    let parsed = proxy.parse::<Uri>().ok();
    let usable = parsed.filter(|uri| {
        matches!(
            uri.scheme_str(),
            Some("http" | "https" | "socks5" | "socks5h")
        )
    });
    usable
        .map(Some)
        .ok_or(format!("{source} is not an http, https or socks5 URL"))
}

fn host(uri: &Uri) -> String {
    uri.host()
        .unwrap_or_default()
        .trim_matches(['[', ']'])
        .to_lowercase()
}

pub fn is_loopback(server: &Uri) -> bool {
    let host = host(server);
    host == "localhost"
        || host
            .parse()
            .is_ok_and(|address: IpAddr| address.is_loopback())
}

fn bypasses(server: &Uri, no_proxy: &str) -> bool {
    let host = host(server);
    let address = host.parse::<IpAddr>().ok();
    let port = server
        .port_u16()
        .unwrap_or(if server.scheme_str() == Some("http") {
            80
        } else {
            443
        });
    let matches = |entry: &str| {
        if let Ok(network) = entry.parse::<ipnet::IpNet>() {
            return address.is_some_and(|address| network.contains(&address));
        }
        let (name, only_port) = match entry.rsplit_once(':') {
            Some((name, port)) if entry.parse::<IpAddr>().is_err() => {
                (name.trim_matches(['[', ']']), Some(port))
            }
            _ => (entry, None),
        };
        let name_matches = match (
            name.parse::<IpAddr>(),
            name.strip_prefix("*.").or(name.strip_prefix('.')),
        ) {
            (Ok(listed), _) => address == Some(listed),
            (_, Some(parent)) => address.is_none() && host.ends_with(&format!(".{parent}")),
            (_, None) => address.is_none() && (host == name || host.ends_with(&format!(".{name}"))),
        };
        entry == "*" || (name_matches && only_port.is_none_or(|only| only == port.to_string()))
    };
    is_loopback(server)
        || no_proxy
            .to_lowercase()
            .split(',')
            .map(str::trim)
            .filter(|entry| !entry.is_empty())
            .any(matches)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy_for(server: &str, configured: Option<&str>, no_proxy: &str) -> Option<String> {
        let variable = |name: &str| match name {
            "https_proxy" => Some("proxy.test:3128".to_owned()),
            "no_proxy" => Some(no_proxy.to_owned()),
            _ => None,
        };
        choose(&server.parse().unwrap(), configured, variable)
            .unwrap()
            .map(|uri| uri.to_string())
    }

    #[test]
    fn no_proxy_follows_the_rules_of_go() {
        let cases = [
            ("https://api.corp.test", "corp.test", true),
            ("https://corp.test", "other, CORP.test,", true),
            ("https://corp.test", ".corp.test", false),
            ("https://api.corp.test", "*.corp.test", true),
            ("https://notcorp.test", "corp.test", false),
            ("https://corp.test:6443", "corp.test:6443", true),
            ("https://corp.test", "corp.test:6443", false),
            ("https://10.1.2.3", "10.0.0.0/8", true),
            ("https://11.1.2.3", "10.0.0.0/8,1.2.3", false),
            ("https://[fd00::1]:6443", "fd00::1", true),
            ("https://[fd00::1]:6443", "[fd00::1]:6443", true),
            ("https://anything.test", "*", true),
            ("https://127.0.0.1:6443", "", true),
            ("https://localhost", "", true),
            ("http://corp.test", "", true),
        ];
        for (server, no_proxy, direct) in cases {
            let expected = (!direct).then(|| "http://proxy.test:3128/".to_owned());
            assert_eq!(
                proxy_for(server, None, no_proxy),
                expected,
                "{server} with {no_proxy}"
            );
        }
    }

    #[test]
    fn a_configured_proxy_is_always_used() {
        assert_eq!(
            proxy_for("https://127.0.0.1", Some("socks5://jump.test:1080"), "*").unwrap(),
            "socks5://jump.test:1080/"
        );
    }

    #[test]
    fn fuzzed_no_proxy_entries_count_each_alone_and_only_for_their_host() {
        let entries = [
            "corp.test:6443",
            "*.corp.test",
            "10.0.0.0/8",
            "[fd00::1]:6443",
            " .other ",
        ];
        let servers = [
            "https://api.corp.test:6443",
            "https://10.1.2.3",
            "https://[fd00::1]:6443",
            "https://elsewhere.example",
        ];
        crate::fuzz::cases(5_000, |random| {
            let [first, second] = [(); 2].map(|()| crate::fuzz::damaged_text(&entries, random));
            let server = random.choice(servers).unwrap();
            let is_direct = |no_proxy: &str| proxy_for(server, None, no_proxy).is_none();
            assert_eq!(
                is_direct(&format!("{first},{second}")),
                is_direct(&first) || is_direct(&second)
            );
            let has_a_wildcard = first.split(',').any(|entry| entry.trim() == "*");
            assert!(
                !server.contains("elsewhere") || !is_direct(&first) || has_a_wildcard,
                "{first:?}"
            );
        });
    }
}

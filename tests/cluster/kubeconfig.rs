//! The same server, user and namespace as kubectl, and a clear line where there is none.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Program, Relay, Request, ReservedPort};

tests![
    side_by_side_with_kubectl,
    start_up_failures_are_one_line_and_exit_4,
    certificates_and_tls_flags,
    proxies,
];

fn side_by_side_with_kubectl(cluster: &Cluster) {
    let ns = cluster.namespace();
    let (plane, relays) = (&ns.plane, [ns.plane.relay(), ns.plane.relay()]);
    let file = |name: &str, content: Value| {
        plane
            .write_file(&format!("{}-{name}", ns.name), content.to_string())
            .display()
            .to_string()
    };
    let cluster_at = |name, relay: &Relay| {
        json!({"name": name, "cluster": {"server": relay.url(),
        "certificate-authority": "ca.crt", "tls-server-name": ""}})
    };
    let context = |name, cluster, user, namespace| {
        json!({"name": name,
        "context": {"cluster": cluster, "user": user, "namespace": namespace}})
    };
    plane.write_file("operator.token", "operator-token\n");
    let first = file(
        "first",
        json!({"current-context": "", "clusters": [cluster_at("a", &relays[0])],
            "contexts": [context("one", "a", "admin", "first")],
        "users": [{"name": "admin", "user": {"token": "admin-token", "client-certificate": "",
        "as": ""}}]}),
    );
    let second = file(
        "second",
        json!({"apiVersion": "v1", "kind": "Config", "current-context": "two",
            "clusters": [cluster_at("a", &relays[1]), cluster_at("b", &relays[1])],
        "contexts": [context("one", "b", "file", "shadowed"), context("two", "a", "file", ""), context("three", "b", "proxy", "third")],
        "users": [{"name": "file", "user": {"tokenFile": "operator.token"}}, {"name": "proxy",
        "user": {"token": "admin-token", "as": "viewer", "as-groups": ["people"]}}]}),
    );
    let list = format!("{first}::/nonexistent:{second}");
    let (server, explicit) = (
        format!("-s {}", relays[1].url()),
        format!("--kubeconfig {second} --context one"),
    );
    let flags = [
        "",
        "--context one",
        "--context three",
        "--context one -n other",
        "--cluster b",
        "--user admin",
        "--context one --token viewer-token",
        "--context three --as operator --as-group a --as-group b",
        "--request-timeout 30s",
        "--kubeconfig= --context= --cluster= --user= --server= --token= --as= --certificate-authority= --client-key=",
        &server,
        &explicit,
    ];
    for flags in flags {
        let destination = |program: Program| {
            let is_ours = |request: &Request| request.resource() == "deployments";
            let before = relays.each_ref().map(|relay| relay.requests(is_ours).len());
            let outcome = program.variable("KUBECONFIG", &list).run();
            let reached = relays.iter().zip(before).find_map(|(relay, before)| {
                Some((relay.url(), relay.requests(is_ours).get(before)?.1.clone()))
            });
            let (url, request) = reached.unwrap_or_else(|| panic!("{flags}: {outcome:?}"));
            let identity = request
                .headers
                .iter()
                .filter(|(name, _)| name == "authorization" || name.starts_with("impersonate"));
            (
                url,
                request.path.split('?').next().unwrap().to_owned(),
                identity.cloned().collect::<std::collections::BTreeSet<_>>(),
            )
        };
        // A forbidden run may end before its first list of Deployments goes out, so everyone may
        // list here.
        relays.iter().for_each(|relay| {
            relay.inject(|request| match request.path.contains("/namespaces/") && !request.is_watch() {
                true => crate::harness::Fault::Answer(
                    200,
                    r#"{"apiVersion":"v1","kind":"List","metadata":{"resourceVersion":"1"},"items":[]}"#.into(),
                ),
                false => crate::harness::Fault::None,
            })
        });
        assert_eq!(
            destination(ns.program(&format!("status {flags}"))),
            destination(ns.kubectl(&format!("get deployments {flags}"))),
            "{flags}"
        );
    }
}

fn start_up_failures_are_one_line_and_exit_4(cluster: &Cluster) {
    let ns = cluster.namespace();
    let reserved = ReservedPort::new();
    let closed_port = reserved.address();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let broken = ns.plane.write_file(
        &format!("{}-broken", ns.name),
        "users:\n- name: me\n  user: {token: s3cret\n  x: [\n",
    );
    let misplaced = ns.plane.write_file(
        &format!("{}-misplaced", ns.name),
        "users:\n- name: me\n  user: s3cret\n",
    );
    let cases = [
        (Program::rollout_top(""), "no kubeconfig found"),
        (
            ns.program("--kubeconfig /nonexistent"),
            "cannot read the kubeconfig /nonexistent",
        ),
        (ns.program("--kubeconfig").argument(broken), "line"),
        (
            ns.program("--kubeconfig").argument(misplaced),
            "users[0].user must be a mapping",
        ),
        (
            ns.program("--context nope"),
            r#"no context "nope". It has: test"#,
        ),
        (ns.program("--user nope"), r#"no user "nope""#),
        (
            ns.program(&format!("-s https://{closed_port}")),
            "Connection refused",
        ),
        (
            ns.program(&format!(
                "-s https://{} --request-timeout 1s",
                silent.local_addr().unwrap()
            )),
            "no answer within 1s",
        ),
    ];
    for (program, words) in cases {
        let outcome = program.run().exited(4).said(words).never_said("s3cret");
        assert_eq!(outcome.stderr.lines().count(), 1, "{outcome:?}");
        let mut terminal = program.in_terminal(250, 24);
        assert_eq!(terminal.exit_code(), 4);
        terminal.expect(words).assert_restored();
    }
}

fn certificates_and_tls_flags(cluster: &Cluster) {
    let ns = cluster.namespace();
    let plane = &ns.plane;
    crate::access::grant(
        &ns,
        "holder",
        json!(["pods", "replicasets", "deployments"]),
        json!(["list", "watch"]),
    );
    let identity = plane.pki.issue("holder", &[]);
    let user = json!({"client-certificate-data": BASE64_STANDARD.encode(&identity.certificate), "client-key-data": BASE64_STANDARD.encode(&identity.key)});
    ns.program("status --kubeconfig")
        .argument(plane.write_kubeconfig("holder", &plane.client.url, &ns.name, user))
        .run()
        .succeeded();
    let files = [
        ("holder.crt", identity.certificate),
        ("holder.key", identity.key),
        ("other-ca.crt", crate::harness::Pki::generate().authority()),
    ];
    let [certificate, key, other_authority] =
        files.map(|(name, content)| plane.write_file(name, content).display().to_string());
    let flags = format!(
        "-s {} -n {} --client-certificate {certificate} --client-key {key}",
        plane.client.url, ns.name
    );
    Program::rollout_top(&format!("status {flags} --certificate-authority"))
        .argument(plane.folder.join("ca.crt"))
        .run()
        .succeeded();
    Program::rollout_top(&format!("status {flags} --insecure-skip-tls-verify"))
        .run()
        .succeeded();
    ns.run(&format!("status --certificate-authority {other_authority}"))
        .exited(4)
        .said("must be the CA that signed");
    ns.program("status --certificate-authority")
        .argument(plane.folder.join("server.crt"))
        .run()
        .exited(4)
        .said("must be the CA that signed");

    let by_name = Relay::start(&plane.client, &plane.pki, "api.cluster.test");
    ns.program_via(&by_name, "status")
        .run()
        .exited(4)
        .said("set tls-server-name");
    ns.program_via(&by_name, "status --tls-server-name api.cluster.test")
        .run()
        .succeeded();
}

/// A CONNECT and SOCKS5 proxy that sends every connection to one loopback address, and reports each
/// greeting.
fn start_proxy(upstream: String) -> (String, std::sync::mpsc::Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (sender, greetings)) = (
        listener.local_addr().unwrap().to_string(),
        std::sync::mpsc::channel(),
    );
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut reader = BufReader::new(client.try_clone().unwrap());
            let greeting = if reader.fill_buf().unwrap_or_default().first() == Some(&5) {
                let mut heard = Vec::new();
                let mut exchange = |reply: &[u8]| {
                    let mut message = [0; 600];
                    // A client may hang up midway, once it has all that it needs.
                    let length = reader.read(&mut message).unwrap_or(0);
                    heard.extend(&message[..length]);
                    let logs_in = reply == [5, 0] && message[..length].ends_with(&[2]);
                    client.write_all(if logs_in { &[5, 2] } else { reply }).ok();
                    logs_in
                };
                if exchange(&[5, 0]) {
                    exchange(&[1, 0]);
                }
                exchange(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]);
                format!("socks5 {}", String::from_utf8_lossy(&heard))
            } else {
                let head: String = reader
                    .by_ref()
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").ok();
                head
            };
            sender.send(greeting).ok();
            let mut server = TcpStream::connect(&upstream).unwrap();
            let mut answers = server.try_clone().unwrap();
            std::thread::spawn(move || std::io::copy(&mut reader, &mut server));
            std::thread::spawn(move || std::io::copy(&mut answers, &mut client));
        }
    });
    (address, greetings)
}

fn proxies(cluster: &Cluster) {
    let ns = cluster.namespace();
    let (proxy, greetings) = start_proxy(ns.plane.client.url.replace("https://", ""));
    let with_proxy_url = |url: String| {
        let kubeconfig = std::fs::read_to_string(&ns.kubeconfig)
            .unwrap()
            .replace("    server:", &format!("    proxy-url: {url}\n    server:"));
        ns.program("status --kubeconfig")
            .argument(
                ns.plane
                    .write_file(&format!("{}-proxy", ns.name), kubeconfig),
            )
            .variable("NO_PROXY", "*")
            .run()
    };
    ns.program("status")
        .variable("HTTPS_PROXY", &proxy)
        .variable("NO_PROXY", "other.test,")
        .run()
        .succeeded();
    assert_eq!(greetings.try_iter().count(), 0);

    // Only the proxy can resolve this name, and the certificate is for the address.
    ns.program("status -s https://api.cluster.test --tls-server-name 127.0.0.1")
        .variable("https_proxy", &proxy)
        .run()
        .succeeded();
    assert!(
        greetings
            .try_iter()
            .any(|greeting| greeting.starts_with("CONNECT api.cluster.test:443"))
    );
    with_proxy_url(format!("http://me:hunter2@{proxy}")).succeeded();
    assert!(
        greetings
            .try_iter()
            .any(|greeting| greeting.contains(&BASE64_STANDARD.encode("me:hunter2")))
    );
    with_proxy_url(format!("socks5://{proxy}")).succeeded();
    assert!(
        greetings
            .try_iter()
            .any(|greeting| greeting.starts_with("socks5"))
    );
    with_proxy_url(format!("socks5://me:hunter%402@{proxy}")).succeeded();
    assert!(
        greetings
            .try_iter()
            .any(|it| it.contains("\x02me\x08hunter@2"))
    );
    let reserved = ReservedPort::new();
    let closed_port = reserved.address();
    with_proxy_url(format!("http://me:hunter2@{closed_port}"))
        .exited(4)
        .said("through http://***@")
        .never_said("hunter2");
}

//! Exec credential plugins.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Fault, Namespace, Program, eventually_eq};

tests![
    one_login_and_a_renewal_on_401,
    a_prompt_never_lands_on_the_screen,
    a_hanging_plugin_never_freezes_the_screen,
    short_lived_certificates_are_renewed,
    failures_name_the_plugin_and_no_secret,
    a_kuberc_says_which_plugins_may_run,
];

/// A shell script that knows which run this is, in `$run`.
struct Plugin {
    kubeconfig: PathBuf,
    runs: PathBuf,
}

impl Plugin {
    fn new(ns: &Namespace, server: &str, script: &str) -> Self {
        let runs = ns.plane.write_file(&format!("{}-runs", ns.name), "");
        let script = format!("echo $$ >> \"$RUNS\"; run=$(wc -l < \"$RUNS\"); {script}");
        let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "sh",
            "args": ["-c", script],
            "env": [{"name": "RUNS", "value": runs}], "interactiveMode": "IfAvailable"});
        Self {
            kubeconfig: ns.plane.write_kubeconfig(
                &format!("{}-plugin", ns.name),
                server,
                &ns.name,
                json!({"exec": exec}),
            ),
            runs,
        }
    }

    fn program(&self, arguments: &str) -> Program {
        Program::rollout_top(arguments).variable("KUBECONFIG", &self.kubeconfig)
    }

    /// The process id of each run.
    fn runs(&self) -> Vec<String> {
        std::fs::read_to_string(&self.runs)
            .unwrap()
            .lines()
            .map(Into::into)
            .collect()
    }
}

fn print(status: Value) -> String {
    format!(
        "printf '%s' '{}'",
        json!({"kind": "ExecCredential", "status": status})
    )
}

fn expiring_soon() -> String {
    format!(
        "{:.0}",
        jiff::Timestamp::now() + jiff::SignedDuration::from_secs(8)
    )
}

fn one_login_and_a_renewal_on_401(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let relay = ns.plane.relay();
    crate::access::grant(
        &ns,
        "viewer",
        json!(["pods", "replicasets", "deployments"]),
        json!(["list", "watch"]),
    );
    let script = format!(
        "if [ $run = 1 ]; then {}; else {}; fi",
        print(json!({"token": "viewer-token"})),
        print(json!({"token": "admin-token"}))
    );
    let plugin = Plugin::new(&ns, &relay.url(), &script);
    let log = ns.plane.folder.join(format!("{}.log", ns.name));
    let screen = plugin
        .program("--log-file")
        .argument(&log)
        .in_terminal(120, 30);
    screen.expect_row(&["web", "1/1"]);
    assert_eq!(plugin.runs().len(), 1);
    relay.inject(|request| {
        if request.header("authorization") == Some("Bearer viewer-token") {
            Fault::status(401)
        } else {
            Fault::None
        }
    });
    relay.cut();
    ns.scale("web", 2);
    screen.expect_row(&["web", "2/2"]).expect("● live");
    assert_eq!(plugin.runs().len(), 2);
    let log = std::fs::read_to_string(log).unwrap();
    assert!(log.contains(" 401 ") && !log.contains("-token"), "{log}");
}

fn a_prompt_never_lands_on_the_screen(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let (short, long) = (
        print(json!({"token": "admin-token", "expirationTimestamp": expiring_soon()})),
        print(json!({"token": "admin-token"})),
    );
    let script = format!(
        "echo 'Code?' > /dev/tty; read code || {{ echo 'no terminal' >&2; exit 1; }}; if [ $run = 1 ]; then {short}; else {long}; fi"
    );
    let plugin = Plugin::new(&ns, &ns.plane.client.url, &script);
    let screen = plugin.program("").in_terminal(140, 30);
    screen
        .expect("Code?")
        .press("123\r")
        .expect_row(&["web", "1/1"]);
    screen
        .expect("login needed")
        .expect("no terminal")
        .expect("Press L to log in")
        .expect("○ stale");
    assert!(!screen.text().contains("Code?"));
    screen.press("L").expect_that("a second prompt", |screen| {
        screen.matches("Code?").count() == 2
    });
    screen.press("456\r").expect("● live").expect("▌web");
}

fn a_hanging_plugin_never_freezes_the_screen(cluster: &Cluster) {
    let ns = cluster.namespace();
    let script = format!(
        "[ $run = 1 ] || sleep 200; {}",
        print(json!({"token": "admin-token", "expirationTimestamp": expiring_soon()}))
    );
    let plugin = Plugin::new(&ns, &ns.plane.client.url, &script);
    let mut screen = plugin.program("").in_terminal(120, 30);
    screen
        .expect("● live")
        .expect("○ stale")
        .press("?")
        .expect("why it is stuck")
        .press("q");
    assert_eq!(screen.exit_code(), 0);
    let state =
        || std::fs::read_to_string(format!("/proc/{}/stat", plugin.runs()[1])).unwrap_or_default();
    eventually_eq(false, || state().contains(") S "));
}

fn short_lived_certificates_are_renewed(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    crate::access::grant(
        &ns,
        "first",
        json!(["pods", "replicasets", "deployments"]),
        json!(["list", "watch"]),
    );
    let certificate_for = |user, expiry: Option<String>| {
        let identity = ns.plane.pki.issue(user, &[]);
        print(
            json!({"clientCertificateData": identity.certificate, "clientKeyData": identity.key,
                "expirationTimestamp": expiry}),
        )
    };
    let script = format!(
        "if [ $run = 1 ]; then {}; else {}; fi",
        certificate_for("first", Some(expiring_soon())),
        certificate_for("second", None)
    );
    // The second holder has no rights, so the server's refusal shows which certificate is in use.
    Plugin::new(&ns, &ns.plane.client.url, &script)
        .program("")
        .in_terminal(160, 30)
        .expect_row(&["web", "1/1"])
        .expect(r#"User "second" cannot"#);
}

fn failures_name_the_plugin_and_no_secret(cluster: &Cluster) {
    let ns = cluster.namespace();
    let url = &ns.plane.client.url;
    Plugin::new(&ns, url, "echo s3cret; echo 'session expired' >&2; exit 3")
        .program("status")
        .run()
        .exited(4)
        .said("session expired")
        .never_said("s3cret");
    Plugin::new(&ns, url, "echo '{\"status\": \"s3cret\"}'")
        .program("status")
        .run()
        .exited(4)
        .said("did not print an ExecCredential")
        .never_said("s3cret");
    let missing =
        json!({"exec": {"command": "no-such-login", "installHint": "Get it from the wiki."}});
    ns.program("status --kubeconfig")
        .argument(ns.plane.write_kubeconfig("missing", url, &ns.name, missing))
        .run()
        .exited(4)
        .said("no-such-login is not installed. Get it from the wiki.");
}

fn a_kuberc_says_which_plugins_may_run(cluster: &Cluster) {
    let ns = cluster.namespace();
    let plugin = Plugin::new(
        &ns,
        &ns.plane.client.url,
        &print(json!({"token": "admin-token"})),
    );
    let kuberc = ns.folder().join(".kube/kuberc");
    std::fs::create_dir_all(kuberc.parent().unwrap()).unwrap();
    let program = plugin.program("status").variable("HOME", ns.folder());
    let cases = [
        ("AllowAll", true),
        ("Allowlist\ncredentialPluginAllowlist: [{name: sh}]", true),
        (
            "Allowlist\ncredentialPluginAllowlist: [{command: aws}, {command: /usr/bin/sh}]",
            true,
        ),
        (
            "Allowlist\ncredentialPluginAllowlist: [{command: /opt/sh}]",
            false,
        ),
        ("Allowlist", false),
        ("denyall", false),
        ("[", false),
        ("DenyAll", false),
    ];
    for (policy, may_run) in cases {
        let text = format!("kind: Preference\r\ncredentialPluginPolicy: {policy}\r\n");
        std::fs::write(&kuberc, text).unwrap();
        let (before, outcome) = (plugin.runs().len(), program.run());
        assert_eq!(plugin.runs().len() > before, may_run, "{policy}");
        if !may_run {
            outcome
                .exited(4)
                .said("the credential plugin sh is not allowed by");
        }
    }
    program.clone().variable("KUBERC", "off").run().succeeded();
    plugin
        .program("status")
        .variable("KUBERC", &kuberc)
        .run()
        .exited(4);
    plugin
        .program("status --kuberc")
        .argument(&kuberc)
        .run()
        .exited(4);
}

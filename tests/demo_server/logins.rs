//! Kubeconfigs and exec credential plugins.

use std::time::Duration;

use serde_json::json;

use crate::harness::{DemoServer, Fault, Plugin, Request, eventually_eq, process_state};

fn print_token(token: &str) -> String {
    Plugin::print(json!({"token": token}))
}

/// It prints `first-token` on its first run, and `second-token` from then on.
fn two_tokens(demo: &DemoServer, preamble: &str) -> Plugin {
    let [first, second] = ["first-token", "second-token"].map(print_token);
    let script = format!("{preamble}; if [ $run = 1 ]; then {first}; else {second}; fi");
    Plugin::new(demo.folder.path(), &script)
}

fn revoke_the_first_token(demo: &DemoServer) {
    demo.relay
        .inject(|request| match request.header("authorization") {
            Some("Bearer first-token") => Fault::status(401),
            _ => Fault::None,
        });
    demo.relay.cut();
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn one_login_and_a_renewal_on_401() {
    let demo = DemoServer::start();
    let plugin = two_tokens(&demo, "true");
    let log = demo.folder.path().join("log");
    let program = demo.program_as(&plugin.user, "payments --log-file");
    let screen = program.argument(&log).in_terminal(120, 30);
    screen.expect("● live");
    assert_eq!(plugin.runs().len(), 1);

    revoke_the_first_token(&demo);
    demo.program("scale payments --replicas 5 --yes")
        .run()
        .succeeded();
    screen.expect_row(&["payments", "5/5"]).expect("● live");
    assert_eq!(plugin.runs().len(), 2);
    let log = std::fs::read_to_string(log).unwrap();
    assert!(log.contains(" 401 ") && !log.contains("-token"), "{log}");
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn a_token_is_kept_until_it_expires() {
    let demo = DemoServer::start();
    let expiring = |token, at: jiff::Timestamp| {
        Plugin::print(json!({"token": token, "expirationTimestamp": format!("{at:.0}")}))
    };
    let now = jiff::Timestamp::now();
    let first = expiring("first-token", now + Duration::from_secs(8));
    let second = expiring("second-token", now + Duration::from_secs(3_600));
    let script = format!("if [ $run = 1 ]; then {first}; else {second}; fi");
    let plugin = Plugin::new(demo.folder.path(), &script);
    let screen = demo
        .program_as(&plugin.user, "payments")
        .in_terminal(120, 30);
    let is_renewed =
        |request: &Request| request.header("authorization") == Some("Bearer second-token");
    let renewed = || demo.relay.requests(is_renewed).len();
    eventually_eq(true, || renewed() > 0);

    // Every watch opens again, and none asks the plugin.
    for _ in 0..3 {
        screen.expect("● live");
        let before = renewed();
        demo.relay.cut();
        eventually_eq(true, || renewed() > before + 5);
    }
    assert_eq!(plugin.runs().len(), 2);
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn a_prompt_never_lands_on_the_screen() {
    let demo = DemoServer::start();
    let prompt = "echo 'Code?' > /dev/tty; read code || { echo 'no terminal' >&2; exit 1; }";
    let plugin = two_tokens(&demo, prompt);
    let screen = demo
        .program_as(&plugin.user, "payments")
        .in_terminal(140, 30);
    screen.expect("Code?").press("123\r").expect("● live");

    revoke_the_first_token(&demo);
    screen
        .expect("login needed")
        .expect("no terminal")
        .expect("Press L to log in")
        .expect("○ stale");
    assert!(!screen.text().contains("Code?"));
    screen.press("L").expect_that("a second prompt", |screen| {
        screen.matches("Code?").count() == 2
    });
    screen.press("456\r").expect("● live").expect("▌payments");
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn a_hanging_plugin_never_freezes_the_screen() {
    let demo = DemoServer::start();
    let plugin = two_tokens(&demo, "[ $run = 1 ] || sleep 200");
    let mut screen = demo.program_as(&plugin.user, "").in_terminal(120, 30);
    screen.expect("● live");

    revoke_the_first_token(&demo);
    eventually_eq(2, || plugin.runs().len());
    screen
        .expect("○ stale")
        .press("?")
        .expect("why it is stuck");
    assert!(process_state(plugin.runs()[1]).is_some(), "it still hangs");
    screen.press("q");
    assert_eq!(screen.exit_code(), 0);
    eventually_eq(None, || process_state(plugin.runs()[1]));
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn a_device_code_is_shown_with_no_terminal() {
    let demo = DemoServer::start();
    let done = demo.folder.path().join("done");
    let await_login = format!("until [ -e {done:?} ]; do sleep 0.05; done");
    let token = print_token("any");
    let script = format!("echo 'Enter ABCD' >&2; {await_login}; {token}");
    let plugin = Plugin::new(demo.folder.path(), &script);
    let run = demo.program_as(&plugin.user, "status").spawn();
    eventually_eq(true, || run.errors().contains("Enter ABCD"));
    std::fs::write(done, "").unwrap();
    run.finish().succeeded();
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn a_browser_that_a_plugin_leaves_running_holds_nothing_up() {
    let demo = DemoServer::start();
    let folder = demo.folder.path();
    let browser = format!("(while [ -d {folder:?} ]; do sleep 0.2; done) &");
    let plugin = Plugin::new(folder, &format!("{browser} {}", print_token("any")));
    let mut run = demo.program_as(&plugin.user, "status").spawn();
    run.expect("checkout");
    eventually_eq(false, || run.is_running());
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn failures_name_the_plugin_and_no_secret() {
    let demo = DemoServer::start();
    let cases = [
        (
            "echo s3cret; echo 'session expired' >&2; exit 3",
            "session expired",
        ),
        (
            r#"echo '{"status": "s3cret"}'"#,
            "did not print an ExecCredential",
        ),
    ];
    for (script, words) in cases {
        let plugin = Plugin::new(demo.folder.path(), script);
        let finished = demo.program_as(&plugin.user, "status").run();
        finished.exited(4).said(words).never_said("s3cret");
    }
    let missing = json!({"command": "no-such-login", "installHint": "Get it from the wiki."});
    demo.program_as(&json!({"exec": missing}), "status")
        .run()
        .exited(4)
        .said("no-such-login is not installed. Get it from the wiki.");
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn a_kuberc_says_which_plugins_may_run() {
    let demo = DemoServer::start();
    let plugin = Plugin::new(demo.folder.path(), &print_token("any-token"));
    let kuberc = demo.folder.path().join(".kube/kuberc");
    std::fs::create_dir_all(kuberc.parent().unwrap()).unwrap();
    let program = demo
        .program_as(&plugin.user, "status")
        .variable("HOME", demo.folder.path())
        .variable("PATH", "/bin:/usr/bin");
    let cases = [
        ("AllowAll", true),
        ("Allowlist\ncredentialPluginAllowlist: [{name: sh}]", true),
        (
            "Allowlist\ncredentialPluginAllowlist: [{command: aws}, {command: /bin/sh}]",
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
    demo.program_as(&plugin.user, "status")
        .variable("KUBERC", &kuberc)
        .run()
        .exited(4);
    demo.program_as(&plugin.user, "status --kuberc")
        .argument(&kuberc)
        .run()
        .exited(4);
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn kubeconfigs_as_people_save_them() {
    let demo = DemoServer::start();
    let clean = std::fs::read_to_string(demo.write_kubeconfig(json!({"token": "any"}))).unwrap();
    let utf16: Vec<u8> = "\u{feff}"
        .encode_utf16()
        .chain(clean.encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect();
    let variants = [
        clean.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{clean}").into_bytes(),
        format!("---\n# ours\n\n{}", clean.trim_end()).into_bytes(),
        format!("{clean}preferences: {{}}\nextensions: null\n").into_bytes(),
        utf16,
    ];
    for (index, variant) in variants.iter().enumerate() {
        let path = demo.folder.path().join(format!("variant-{index}"));
        std::fs::write(&path, variant).unwrap();
        demo.program("status --kubeconfig")
            .argument(path)
            .run()
            .succeeded()
            .said("checkout");
    }
}

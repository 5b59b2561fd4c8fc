//! The `oidc` auth-provider, when a refresh goes wrong.

use crate::harness::{
    DemoServer, EXPIRED_TOKEN, Fault, ID_TOKEN, Issuer, Program, eventually_eq, replace_in_file,
    send_signal,
};

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn a_refused_refresh_token_is_sent_once_and_a_new_login_is_noticed() {
    let demo = DemoServer::start();
    let issuer = Issuer::start(demo.folder.path(), "");
    let file = demo.write_kubeconfig(issuer.user(None));
    let screen = Program::rollout_top("")
        .variable("KUBECONFIG", &file)
        .in_terminal(160, 30);
    screen.expect("● live");

    replace_in_file(&file, ID_TOKEN, EXPIRED_TOKEN);
    replace_in_file(&file, "refresh-1", "revoked");
    demo.relay.inject(|_| Fault::status(401));
    demo.relay.cut();
    screen.expect("refused the refresh token: invalid_grant");
    let before = demo.relay.requests(|_| true).len();
    eventually_eq(true, || demo.relay.requests(|_| true).len() > before + 40);
    assert_eq!(issuer.verdicts(), [true, false]);

    replace_in_file(&file, "revoked", "refresh-1");
    eventually_eq(vec![true, false, true], || issuer.verdicts());
    demo.relay.inject(|_| Fault::None);
    screen.expect("● live");
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn a_token_that_cannot_be_saved_is_kept_and_said() {
    let demo = DemoServer::start();
    let issuer = Issuer::start(demo.folder.path(), "");
    let file = demo.write_kubeconfig(issuer.user(None));
    let lock = file.with_added_extension("lock");
    std::fs::write(&lock, "").unwrap();
    let mut refusals = 0..1;
    demo.relay
        .inject(move |_| refusals.next().map_or(Fault::None, |_| Fault::status(401)));
    Program::rollout_top("status")
        .variable("KUBECONFIG", &file)
        .run()
        .succeeded()
        .said("the refreshed token was not saved")
        .never_said("refresh-1");
    assert!(issuer.verdicts() == [true] && lock.exists());
}

#[test]
#[cfg_attr(windows, ignore = "the harness needs a POSIX system")]
fn an_interrupted_refresh_saves_the_new_token_and_nothing_else() {
    let demo = DemoServer::start();
    let issuer = Issuer::start(demo.folder.path(), "");
    let file = demo.write_kubeconfig(issuer.user(None));
    let other = "users:\n# Hers.\n- {name: other, user: {token: 4e71025}}\n";
    replace_in_file(&file, "users:\n", other);
    let held = issuer.answers.lock();
    let run = Program::rollout_top("status")
        .variable("KUBECONFIG", &file)
        .spawn();
    eventually_eq(vec![true], || issuer.verdicts());
    send_signal(run.child.id(), "INT");
    drop(held);
    assert_eq!(run.finish().stdout, "");
    let saved = std::fs::read_to_string(file).unwrap();
    assert!(
        saved.contains("refresh-1") && saved.contains(other),
        "{saved}"
    );
}

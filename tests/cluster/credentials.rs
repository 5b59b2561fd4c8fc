//! Logins that only the real server, or kubectl beside us, can judge.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, EXPIRED_TOKEN, ID_TOKEN, Issuer, Plugin, replace_in_file};

tests![
    an_expired_certificate_is_renewed,
    what_kubectl_takes_as_a_user_is_taken,
    a_refreshed_token_is_saved_and_shared_with_kubectl,
];

fn an_expired_certificate_is_renewed(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let resources = json!(["pods", "replicasets", "deployments"]);
    crate::access::grant(&ns, "first", resources, json!(["list", "watch"]));
    let [first, second] = ["first", "second"].map(|user| {
        let identity = ns.plane.pki.issue(user, &[]);
        Plugin::print(json!({
            "clientCertificateData": identity.certificate,
            "clientKeyData": identity.key,
            "expirationTimestamp": "2020-01-01T00:00:00Z",
        }))
    });
    let switch = ns.folder().join("switch");
    let script = format!("if [ -e {switch:?} ]; then {second}; else {first}; fi");
    let plugin = Plugin::new(&ns.folder(), &script);
    let kubeconfig = ns.write_kubeconfig("plugin", plugin.user);
    let program = ns.program("").variable("KUBECONFIG", kubeconfig);
    let screen = program.in_terminal(160, 30);
    screen.expect("● live").expect_row(&["web", "1/1"]);
    // The second holder has no rights, so the server's refusal shows which certificate is in use.
    std::fs::write(switch, "").unwrap();
    screen.expect(r#"User "second" cannot"#);
}

fn a_refreshed_token_is_saved_and_shared_with_kubectl(cluster: &Cluster) {
    for secret in [None, Some("hunter2")] {
        let ns = cluster.namespace();
        let issuer = Issuer::start(&ns.folder(), secret.unwrap_or_default());
        let file = ns.write_kubeconfig("oidc", issuer.user(secret));
        let (link, before) = (
            ns.folder().join("link"),
            std::fs::read_to_string(&file).unwrap(),
        );
        std::fs::hard_link(&file, &link).unwrap();
        ns.shell("chmod 640 link").run().succeeded();

        let ours = ns.program("status").variable("KUBECONFIG", &link);
        for run in [(); 4].map(|()| ours.spawn()) {
            assert_eq!(run.finish().succeeded().stderr, "");
        }
        assert_eq!(issuer.verdicts(), [true]);
        let parse = |text: &str| serde_saphyr::from_str::<Value>(text).unwrap();
        assert_eq!(
            parse(&std::fs::read_to_string(&file).unwrap()),
            parse(
                &before
                    .replace(EXPIRED_TOKEN, ID_TOKEN)
                    .replace("refresh-0", "refresh-1")
            )
        );
        assert_eq!(ns.shell("stat -c %a link").run().stdout, "640\n");

        for program in [ns.kubectl("get pods").variable("KUBECONFIG", &link), ours] {
            replace_in_file(&file, ID_TOKEN, EXPIRED_TOKEN);
            program.run().succeeded();
        }
        assert_eq!(issuer.verdicts(), [true; 3]);
    }
}

fn what_kubectl_takes_as_a_user_is_taken(cluster: &Cluster) {
    let ns = cluster.namespace();
    let answer = "apiVersion: client.authentication.k8s.io/v1\\nkind: ExecCredential\\n\
                  status: {token: admin-token, clientCertificateData: \"\", clientKeyData: \"\"}";
    let users = [
        json!({"token": "admin-token", "tokenFile": "/nonexistent"}),
        Plugin::new(&ns.folder(), &format!("printf '{answer}'")).user,
    ];
    for user in users {
        let file = ns.write_kubeconfig("user", user);
        for program in [ns.kubectl("get pods"), ns.program("status")] {
            program.variable("KUBECONFIG", &file).run().succeeded();
        }
    }
    ns.run("status --as josé")
        .exited(4)
        .said(r#"User "josé" cannot"#);
}

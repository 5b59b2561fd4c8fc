//! `U` puts back exactly what the last change replaced, or nothing.

use serde_json::{Value, json};

use crate::Cluster;
use crate::harness::{Deployment, Namespace, Terminal, eventually_eq, labels_but_notes};

tests![
    two_restarts_and_two_reverts_end_on_the_first_revision,
    a_release_by_someone_else_is_never_rolled_back,
    an_undo_that_lifted_the_policy_is_reverted_whole,
];

/// All but the annotations that the controller keeps for itself.
fn stored(ns: &Namespace, workload: &str) -> Value {
    let mut object = ns.get(workload);
    if let Some(annotations) = object["metadata"]["annotations"].as_object_mut() {
        annotations.retain(|key, _| {
            !key.starts_with("deployment.kubernetes.io/") && !key.contains("template.generation")
        });
    }
    json!([
        labels_but_notes(&object),
        object["metadata"]["annotations"],
        object["spec"]
    ])
}

/// Opens a dialog, applies it, and waits until the change is done.
fn change(screen: &Terminal, key: &str, shown: &str) {
    screen
        .press(key)
        .expect("enter apply")
        .expect(shown)
        .apply()
        .expect("── done");
}

fn two_restarts_and_two_reverts_end_on_the_first_revision(cluster: &Cluster) {
    let kinds = [
        (Deployment::new("web", 1), "deployments/web"),
        (Deployment::stateful_set("web", 1), "statefulsets/web"),
    ];
    for (manifest, path) in kinds {
        let ns = cluster.namespace();
        ns.create_workload(&manifest);
        ns.await_state("web", "complete");
        let screen = ns.dashboard("");
        let mut states = Vec::new();
        for revision in [2, 3] {
            states.push(stored(&ns, path));
            // The annotation counts whole seconds.
            let second = jiff::Timestamp::now().as_second();
            eventually_eq(true, || jiff::Timestamp::now().as_second() > second);
            change(&screen, "r", "restartedAt");
            screen.expect(&format!("revision {revision} started"));
        }
        for revision in [2, 1] {
            change(
                &screen,
                "U",
                &format!("/web to revision {revision} (app:1)"),
            );
            assert_eq!(Some(stored(&ns, path)), states.pop());
        }
        screen.press("U").expect("You have no change to revert.");
    }
}

fn a_release_by_someone_else_is_never_rolled_back(cluster: &Cluster) {
    let ns = cluster.namespace();
    ns.deploy(Deployment::new("web", 1));
    let screen = ns.dashboard("");
    change(&screen, "r", "restartedAt");
    ns.release("web", "theirs");
    let theirs = stored(&ns, "deployments/web");
    screen
        .press("U")
        .expect("the template was changed meanwhile, and now runs app:theirs");
    screen.press("\r").expect("Nothing was sent");
    assert_eq!(stored(&ns, "deployments/web"), theirs);
}

fn an_undo_that_lifted_the_policy_is_reverted_whole(cluster: &Cluster) {
    let ns = cluster.namespace();
    let first = json!({"kubernetes.io/change-cause": "<first> & 日本", "only-first": "1"});
    ns.deploy(Deployment::new("web", 4).with("metadata.annotations", first));
    let second = json!({"kubernetes.io/change-cause": "second", "only-first": null});
    let template = json!({"spec": {"containers": [{"name": "app", "image": "app:2"}]}});
    ns.patch(
        "deployments/web",
        json!({"metadata": {"annotations": second}, "spec": {"template": template}}),
    );
    ns.await_available("web");
    ns.run("policy web termination-complete --yes").succeeded();
    let before = stored(&ns, "deployments/web");

    let screen = ns.dashboard("");
    change(&screen, "u", "is switched off too");
    assert_eq!(ns.status("web")["emulated"], false);
    change(
        &screen,
        "U",
        "The policy goes back to TerminationComplete (emulated) too.",
    );
    assert_eq!(stored(&ns, "deployments/web"), before);
}

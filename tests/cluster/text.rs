//! Text from the cluster stays text.

use serde_json::json;

use crate::Cluster;
use crate::harness::{Deployment, container_status, pod_status};

tests![text_from_the_cluster_stays_text,];

fn text_from_the_cluster_stays_text(cluster: &Cluster) {
    let ns = cluster.namespace();
    let nasty = "日本\x1b[2J\x1b]0;title\x07\u{9b}31m\u{202e}\nend";
    let annotations =
        json!({"kubernetes.io/change-cause": nasty, "meta.helm.sh/release-name": nasty});
    ns.deploy(
        Deployment::new("web", 1)
            .with("metadata.annotations", annotations)
            .tag(nasty),
    );
    let state = json!({"waiting": {"reason": "CreateContainerConfigError", "message": nasty}});
    let mut status = pod_status(false, vec![container_status("app", false, 0, state)]);
    // Long enough ago to count as stuck.
    for condition in status["conditions"].as_array_mut().unwrap() {
        condition["lastTransitionTime"] = json!("2026-01-01T00:00:00Z");
    }
    ns.set_status(&ns.active("web")[0], status);
    // Each control character becomes a replacement character, which this terminal emulator leaves
    // out.
    let shown = "日本[2J]0;title31m end";
    ns.await_state("web", "degraded");
    ns.dashboard("")
        .expect(&format!("app:{shown}"))
        .press("x")
        .expect(&format!("(container app): {shown}"));
    ns.release("web", "2");
    ns.await_available("web");
    for command in [
        "status web",
        "status -o json",
        "history web",
        "history web --diff 1 2",
        "undo web --dry-run",
        "undo web --dry-run -o json",
    ] {
        let output = ns.run(command).succeeded().said("日本").stdout;
        assert!(
            !output.contains(
                |character: char| (character.is_control() && character != '\n')
                    || character == '\u{202e}'
            ),
            "{command}: {output:?}"
        );
    }
}

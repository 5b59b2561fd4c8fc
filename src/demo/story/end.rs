//! The last status of a deleted pod.

use serde_json::{Value, json};

/// With all of its containers exited at this time.
pub fn last_status(pod: &Value, exit_code: i64, at: &str) -> Value {
    let mut status = pod["status"].clone();
    let reason = if exit_code == 0 { "Completed" } else { "Error" };
    for list in ["containerStatuses", "initContainerStatuses"] {
        let containers = status.get_mut(list).and_then(Value::as_array_mut);
        for container in containers.into_iter().flatten() {
            if let Some(started) = container["state"]["running"].get("startedAt") {
                container["state"] = json!({"terminated": {"exitCode": exit_code,
                    "reason": reason, "startedAt": started, "finishedAt": at}});
                container["ready"] = json!(false);
            }
        }
    }
    let conditions = status.get_mut("conditions").and_then(Value::as_array_mut);
    for condition in conditions.into_iter().flatten() {
        let is_readiness = condition["type"] == "Ready" || condition["type"] == "ContainersReady";
        if is_readiness && condition["status"] == "True" {
            condition["status"] = json!("False");
            condition["lastTransitionTime"] = json!(at);
        }
    }
    status["phase"] = json!(if exit_code == 0 {
        "Succeeded"
    } else {
        "Failed"
    });
    status
}

//! What `kubectl rollout status` makes of a workload, and whether `wait` agrees.

use super::Namespace;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Done,
    Waiting,
    Failed,
}

pub fn verdict_of_kubectl(ns: &Namespace, target: &str) -> Verdict {
    let said = ns
        .kubectl(&format!("rollout status {target} --watch=false"))
        .run();
    match said.code {
        0 if said.stdout.to_lowercase().starts_with("waiting") => Verdict::Waiting,
        0 => Verdict::Done,
        _ => Verdict::Failed,
    }
}

#[track_caller]
pub fn agrees_with_kubectl(ns: &Namespace, target: &str, verdict: Verdict) {
    let wait = format!("wait {target} --for available");
    match verdict {
        Verdict::Done => ns.run(&wait).succeeded(),
        Verdict::Waiting => ns.time_out(&wait),
        Verdict::Failed => ns.run(&wait).exited(1),
    };
    assert_eq!(verdict_of_kubectl(ns, target), verdict);
}

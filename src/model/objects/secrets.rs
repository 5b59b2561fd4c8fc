//! A message cut down to the phrases that Kubernetes is known to write. The rest can quote
//! anything: a probe's URL or output, a command line, a webhook's idea of a helpful error.

use regex::bytes::{Regex, RegexBuilder};
use std::sync::LazyLock;

use super::text::{Text, clean_message};

/// What the kubelet and the runtime put around an application's own text. None takes any of it in.
const AROUND_AN_APPLICATION: &[&str] = &[
    r"(readiness|liveness|startup) probe (failed|errored|warning)",
    r"HTTP probe failed with statuscode: \d{3}\b",
    r"connection (refused|reset by peer)|no route to host|i/o timeout|context deadline exceeded",
    r"timed out|service unhealthy|server gave HTTP response to HTTPS client",
    r"(PostStart|PreStop)Hook failed|failed to (create|start) container(d task)?",
    r"OCI runtime (create|exec|start) failed|unable to start container process",
    r"executable file not found in \$PATH|no such file or directory|permission denied",
    r"exec format error|read-only file system|no space left on device",
];

/// NAME stands for the name of an object, a container or a resource, and LIST for several with
/// their amounts. The rules about causes read some of these.
const OF_THE_CLUSTER: &[&str] = &[
    // Controllers and admission.
    r"Error( creating)?:|\(combined from similar events\)|create Pod NAME in StatefulSet NAME \
      failed",
    r#"(pods|replicasets.apps) "NAME" is (forbidden|invalid):? ?"#,
    r"exceeded quota: NAME, requested: LIST, used: LIST, limited: LIST",
    r"failed quota: NAME(: must specify NAME)?|status unknown for quota: NAME",
    r#"admission webhook "NAME" denied the request|failed calling webhook "NAME""#,
    r#"violates PodSecurity "(baseline|restricted):NAME"|ValidatingAdmissionPolicy 'NAME'"#,
    r"(maximum|minimum) NAME usage per (Container|Pod) is NAME, but (limit|request) is NAME",
    r#"(serviceaccount|secret|configmap|persistentvolumeclaim|RuntimeClass) "NAME" (not found|is being deleted)"#,
    r"no PriorityClass with name NAME was found|couldn't find key|references non-existent",
    r"container has runAsNonRoot and image (will run as root|has non-numeric user)",
    r#"ReplicaSet "NAME" (is progressing|has (successfully progressed|timed out progressing))"#,
    r"Job has reached the specified backoff limit|Job was active longer than specified deadline",
    r"Container NAME for pod NAME failed with exit code \d{1,3}\b",
    r"Found failed daemon pod NAME on node NAME|Rollout aborted update to revision \d+",
    // Scheduling.
    r"\d+/\d+ nodes are available|\d+ (Insufficient NAME|Too many pods)",
    r"\d+ node\(s\) (were unschedulable|had untolerated taint|had volume node affinity conflict)",
    r"\d+ node\(s\) didn't (have free ports|find available persistent volumes to bind)",
    r"\d+ node\(s\) didn't match (Pod's node affinity/selector|pod topology spread constraints)",
    r"(\d+ node\(s\) didn't (match|satisfy existing) )?pods? (anti-)?affinity rules",
    r"pod has unbound immediate PersistentVolumeClaims|ReadWriteOncePod|exceed max volume count",
    r#"create the persistentvolumeclaim|plugin "VolumeBinding""#,
    r"pod (triggered|didn't trigger) scale-up|max node group size reached|Pod should schedule on",
    // The node.
    r"Pod was rejected|The node was low on resource: NAME|The node had condition",
    r#"(MountVolume|AttachVolume|MapVolume)\.\w+ (failed|succeeded) for volume "NAME""#,
    r#"(Multi-Attach error|Waiting for detach) for volume "NAME""#,
    r"Volume is already (used by pod\(s\) NAME(, NAME)*|used by \d+ pod\(s\))",
    r"Volume is already exclusively attached to one node and can't be attached to another",
    r"mount failed: exit status \d{1,3}\b|Unable to attach or mount volumes",
    r"Failed to create pod sandbox|failed to setup network for sandbox|network is not ready",
    r"no IP addresses available|failed to assign an IP address|cni plugin not initialized",
    r"back-off \d+[ms](\d+s)?( restarting failed container=NAME)?",
    // Registries.
    r#"(Failed to pull|Back-off pulling) image( "[\w./:@-]+")?|rpc error: code = \w+( desc =)?"#,
    r"not[ _-]?found|(manifest|name)[ _-]unknown|does not exist|no match for platform",
    r"no matching manifest|signature ?validation ?failed|(pull access )?denied|unauthorized",
    r"403 Forbidden|too ?many ?requests|(pull )?QPS exceeded|dial tcp|no such host",
    r"unexpected status(: \d{3}\b)?|Service Unavailable|certificate signed by unknown authority",
];

static ONLY_FIXED: LazyLock<Option<Regex>> = LazyLock::new(|| any_of(AROUND_AN_APPLICATION));

static WITH_NAMES: LazyLock<Option<Regex>> =
    LazyLock::new(|| any_of(&[OF_THE_CLUSTER, AROUND_AN_APPLICATION].concat()));

/// Whatever else is in quotes matches too, so that no phrase is found inside it.
fn any_of(phrases: &[&str]) -> Option<Regex> {
    let pattern = phrases.join("|").replace("LIST", "NAME=NAME(,NAME=NAME)*");
    let pattern = pattern.replace("NAME", r"[a-z0-9]([a-z0-9./-]*[a-z0-9-])?");
    let mut builder = RegexBuilder::new(&format!(r#"{pattern}|"[^"]*""#));
    builder.unicode(false).case_insensitive(true).build().ok()
}

/// Whether a message with this reason can hold an application's output or its command line.
pub fn may_quote_an_application(reason: &str, message: &str) -> bool {
    ["Unhealthy", "ProbeWarning", "StartError"].contains(&reason)
        || reason.contains("Hook")
        || ["exec:", "OCI runtime", "Hook"]
            .iter()
            .any(|sign| message.contains(sign))
}

/// For output that nobody asked to hold an application's text.
pub fn without_application_text(reason: &str, message: &str) -> Text {
    if may_quote_an_application(reason, message) {
        known_phrases(message, &ONLY_FIXED)
    } else {
        clean_message(message)
    }
}

/// For a file that may be published unread.
pub fn without_free_text(reason: &str, message: &str) -> Text {
    if may_quote_an_application(reason, message) {
        known_phrases(message, &ONLY_FIXED)
    } else {
        known_phrases(message, &WITH_NAMES)
    }
}

/// `…` stands for each part that is left out.
fn known_phrases(message: &str, phrases: &Option<Regex>) -> Text {
    let message = clean_message(message);
    let found = phrases
        .iter()
        .flat_map(|it| it.find_iter(message.as_bytes()));
    let (mut kept, mut end) = (Text::default(), 0);
    for phrase in found.filter(|phrase| !phrase.as_bytes().starts_with(b"\"")) {
        kept += &joint(&message[end..phrase.start()]);
        kept += &message[phrase.range()];
        end = phrase.end();
    }
    kept += &joint(&message[end..]);
    kept.trim().into()
}

fn joint(between: &str) -> Text {
    let punctuation = [' ', '.', ',', ':'];
    let rest = between.trim_start_matches(punctuation);
    if rest.is_empty() {
        return between.into();
    }
    let before = between[..between.len() - rest.len()].trim_end();
    Text::from(before) + " … "
}

pub const CHANGE_CAUSE: &str = "kubernetes.io/change-cause";

/// Up to its first word that could be a secret. The `--record` of kubectl or oc puts its whole
/// command line there, and pipelines put URLs there.
pub fn without_arguments(cause: &str) -> Text {
    let sets_images = cause.contains(" set image ");
    let is_plain = |word: &&str| {
        let is_a_flag = word.starts_with('-') && word.len() > 1;
        let has_a_login = word
            .split_once('@')
            .is_some_and(|(login, _)| login.contains(':'));
        let holds_values =
            word.contains(['=', '{']) || (word.contains("://") && word.contains('?'));
        !is_a_flag && (sets_images || !(has_a_login || holds_values))
    };
    let cause = clean_message(cause);
    let plain = Vec::from_iter(cause.split(' ').take_while(is_plain)).join(" ");
    if plain == cause {
        cause
    } else {
        format!("{plain} …").trim_start().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_probes_url_and_output_go_and_its_verdict_stays() {
        for (message, kept) in [
            (
                r#"Readiness probe failed: Get "http://a/?t=s3cret": dial: connection refused"#,
                "Readiness probe failed: … connection refused",
            ),
            (
                "Liveness probe failed: HTTP probe failed with statuscode: 503",
                "Liveness probe failed: HTTP probe failed with statuscode: 503",
            ),
            (
                r#"Readiness probe failed: secret "s3cret" not found"#,
                "Readiness probe failed: …",
            ),
        ] {
            assert_eq!(without_application_text("Unhealthy", message), kept);
            assert_eq!(without_free_text("Unhealthy", message), kept);
        }
    }

    #[test]
    fn a_recording_keeps_what_the_rules_read() {
        for message in [
            r#"pods "web-1-" is forbidden: exceeded quota: compute, requested: requests.cpu=500m, used: requests.cpu=4, limited: requests.cpu=4"#,
            r#"Multi-Attach error for volume "pvc-1" Volume is already used by pod(s) web-1, web-2"#,
            "0/3 nodes are available: 1 Insufficient nvidia.com/gpu, 2 node(s) didn't match pod \
             anti-affinity rules.",
            r#"0/3 nodes are available: persistentvolumeclaim "data" not found."#,
            r#"MountVolume.SetUp failed for volume "data" : secret "db" not found"#,
        ] {
            assert_eq!(without_free_text("Failed", message), message);
        }
        assert_eq!(
            without_free_text(
                "FailedCreate",
                r#"admission webhook "a.io" denied the request: env A=s3cret, image "not found""#
            ),
            r#"admission webhook "a.io" denied the request: …"#
        );
    }

    #[test]
    fn fuzzed_messages_lose_nothing_more_the_second_time() {
        let samples = [
            "Readiness probe failed: 日本 connection refused",
            r#"Failed to pull image "a:1": rpc error: code = NotFound desc = x"#,
        ];
        crate::fuzz::cases(500, |random| {
            let once = without_free_text("", &crate::fuzz::damaged_text(&samples, random));
            assert_eq!(without_free_text("", &once), once);
        });
    }

    #[test]
    fn a_change_cause_ends_before_what_could_be_a_secret() {
        for (cause, shown) in [
            (
                "Fix the cart - by ann@example.com",
                "Fix the cart - by ann@example.com",
            ),
            (
                "kubectl set env deploy/web A=s3cret",
                "kubectl set env deploy/web …",
            ),
            (
                "oc set image web a=a:2 --token=s3cret",
                "oc set image web a=a:2 …",
            ),
            ("kubectl --token s3cret apply", "kubectl …"),
            ("from https://ci:s3cret@git.example.com/web", "from …"),
            ("https://ci.example.com/run?s3cret", "…"),
        ] {
            assert_eq!(without_arguments(cause), shown);
        }
    }
}

//! What only an Argo Rollout has, read as Argo's own `status` reads it.

use compact_str::format_compact;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::kube::decode::error::DecodeError;
use crate::kube::decode::item::first_value;
use crate::kube::decode::meta::{Condition, Str, Timestamp};
use crate::kube::decode::workload::{Manifest, Particulars, set_limits};
use crate::model::{ArgoProgress, Specifics, Text, Workload, clean, clean_message};

const WORKLOAD_GENERATION: &str = "rollout.argoproj.io/workload-generation";

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Spec {
    strategy: Strategies,
    restart_at: Timestamp,
    workload_ref: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Strategies {
    canary: Option<Canary>,
    blue_green: Option<BlueGreen>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Canary {
    steps: Vec<Value>,
    traffic_routing: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct BlueGreen {
    auto_promotion_enabled: Option<bool>,
    auto_promotion_seconds: u32,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Status<'a> {
    #[serde(borrow)]
    phase: Str<'a>,
    message: Str<'a>,
    current_pod_hash: Str<'a>,
    #[serde(rename = "stableRS")]
    stable_hash: Str<'a>,
    current_step_index: Option<usize>,
    pause_conditions: Option<Vec<Condition<'a>>>,
    controller_pause: bool,
    workload_observed_generation: Str<'a>,
    restarted_at: Timestamp,
    blue_green: Selectors<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Selectors<'a> {
    #[serde(borrow)]
    active_selector: Str<'a>,
}

pub fn read(
    manifest: &Manifest,
    source: &[u8],
    workload: &mut Workload,
) -> Result<(), DecodeError> {
    let (Particulars::<Spec, Status> { spec, status }, _) = first_value(source)?;
    // Where traffic is switched and not shared out by pod count, the stable pods stay to the end.
    if spec.switches_traffic() {
        set_limits(workload, workload.desired, 0);
    }
    let steps = spec
        .strategy
        .canary
        .as_ref()
        .map(|canary| &canary.steps[..])
        .unwrap_or_default();
    let step = status
        .current_step_index
        .and_then(|index| Some((index, steps.get(index)?)));
    let pause_reason = status
        .pause_conditions
        .iter()
        .flatten()
        .next()
        .map(|pause| pause.reason.text());
    let is_unpausing = status.controller_pause && pause_reason.is_none();
    let ends_by_itself = |reason: &Text| match (reason.as_str(), step, &spec.strategy.blue_green) {
        ("CanaryPauseStep", Some((_, step)), _) => !step["pause"]["duration"].is_null(),
        ("BlueGreenPause", _, Some(strategy)) => {
            strategy.auto_promotion_enabled != Some(false) && strategy.auto_promotion_seconds > 0
        }
        _ => false,
    };
    let (is_healthy, failure) = match &*status.phase {
        _ if is_unpausing => (false, None),
        "" => verdict_without_a_phase(manifest, &spec, &status, workload.desired),
        "Degraded" => (false, Some(format!("Degraded: {}", &*status.message))),
        phase => (phase == "Healthy", None),
    };

    let ours = &mut workload.status;
    ours.observed_generation = if is_observed(manifest, &spec, &status) {
        workload.generation
    } else {
        workload.generation - 1
    };
    ours.current_revision = format_compact!("{}-{}", workload.name, &*status.current_pod_hash);
    ours.rolled_out = is_healthy;
    ours.awaits_promotion = workload.paused
        || pause_reason
            .as_ref()
            .is_some_and(|reason| !ends_by_itself(reason));
    if let Some(failure) = failure {
        (ours.failure, ours.progress) = (Some(clean_message(&failure)), None);
    }
    workload.paused |= pause_reason.is_some();
    workload.revision = manifest.metadata.number("rollout.argoproj.io/revision");
    workload.specifics = Specifics::Argo(Box::new(ArgoProgress {
        blue_green: spec.strategy.blue_green.is_some(),
        stable: format_compact!("{}-{}", workload.name, &*status.stable_hash),
        step: step.map(|(index, step)| {
            format_compact!(
                "step {}/{}: {}",
                index + 1,
                steps.len(),
                describe_step(step)
            )
        }),
        pause_reason,
        message: clean_message(&status.message),
    }));
    Ok(())
}

impl Spec {
    fn switches_traffic(&self) -> bool {
        let routes = self
            .strategy
            .canary
            .as_ref()
            .is_some_and(|canary| canary.traffic_routing.is_some());
        routes || self.strategy.blue_green.is_some()
    }
}

/// Of its own spec, and of the Deployment that it may take its template from.
fn is_observed(manifest: &Manifest, spec: &Spec, status: &Status) -> bool {
    // Before 0.10 this was a hash.
    let own = &manifest.status.observed_generation;
    let own = !own.is_empty()
        && own
            .parse::<i64>()
            .ok()
            .is_none_or(|seen| seen >= manifest.metadata.generation);
    let referred = manifest.metadata.number::<i64>(WORKLOAD_GENERATION);
    let seen = status.workload_observed_generation.parse::<i64>().ok();
    own && (spec.workload_ref.is_none()
        || referred
            .zip(seen)
            .is_none_or(|(referred, seen)| referred == seen))
}

/// Controllers before 1.0 report none. Returns whether it is healthy, and why it has failed.
fn verdict_without_a_phase(
    manifest: &Manifest,
    spec: &Spec,
    status: &Status,
    desired: u32,
) -> (bool, Option<String>) {
    let counts = &manifest.status;
    let is_failure = |found: &&Condition| {
        &*found.kind == "InvalidSpec"
            || ["RolloutAborted", "ProgressDeadlineExceeded"].contains(&&*found.reason)
    };
    if let Some(failure) = counts.conditions.iter().find(is_failure) {
        return (
            false,
            Some(format!("{}: {}", &*failure.reason, &*failure.message)),
        );
    }
    let is_paused =
        manifest.spec.paused || status.pause_conditions.iter().flatten().next().is_some();
    let is_restarting = spec.restart_at.0.is_some() && spec.restart_at.0 != status.restarted_at.0;
    let is_available =
        counts.updated_replicas >= desired && counts.available_replicas >= counts.updated_replicas;
    let has_old_pods = !spec.switches_traffic() && counts.replicas > counts.updated_replicas;
    let is_promoted =
        !status.stable_hash.is_empty() && status.stable_hash == status.current_pod_hash;
    let serves = spec.strategy.blue_green.is_none()
        || status.blue_green.active_selector == status.current_pod_hash;
    (
        !is_paused && !is_restarting && is_available && !has_old_pods && is_promoted && serves,
        None,
    )
}

/// A step is an object with one key: `setWeight 20`, `pause 10m`, `analysis`.
fn describe_step(step: &Value) -> Text {
    let Some((action, detail)) = step.as_object().and_then(|step| step.iter().next()) else {
        return "?".into();
    };
    match detail.get("duration").unwrap_or(detail) {
        Value::Number(number) => clean(&format!("{action} {number}")),
        Value::String(text) => clean(&format!("{action} {text}")),
        _ => clean(action),
    }
}

//! What only an Argo Rollout has.

use crate::model::{ArgoProgress, Specifics, Text, Workload, clean, clean_message};
use crate::wire::error::DecodeError;
use crate::wire::json::first_value;
use crate::wire::meta::{Condition, Str};
use crate::wire::workload::{Manifest, Particulars, set_limits};
use compact_str::format_compact;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Spec {
    strategy: Strategies,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Strategies {
    canary: Option<Canary>,
    blue_green: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Canary {
    steps: Vec<Value>,
    traffic_routing: Option<IgnoredAny>,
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
}

pub fn read(
    _manifest: &Manifest,
    source: &[u8],
    workload: &mut Workload,
) -> Result<(), DecodeError> {
    let (Particulars::<Spec, Status> { spec, status }, _) = first_value(source)?;
    let (canary, blue_green) = (
        spec.strategy.canary.as_ref(),
        spec.strategy.blue_green.is_some(),
    );
    // Where traffic is switched and not shared out by pod count, the stable pods all stay until the
    // end.
    if blue_green || canary.is_some_and(|canary| canary.traffic_routing.is_some()) {
        set_limits(workload, workload.desired, 0);
    }
    let steps = canary.map(|canary| &canary.steps[..]).unwrap_or_default();
    let step = status.current_step_index.and_then(|index| {
        Some(format_compact!(
            "step {}/{}: {}",
            index.saturating_add(1),
            steps.len(),
            describe_step(steps.get(index)?)
        ))
    });
    let pause_reason = status
        .pause_conditions
        .iter()
        .flatten()
        .next()
        .map(|pause| pause.reason.text());
    let stable = format_compact!("{}-{}", workload.name, &*status.stable_hash);
    workload.paused |= pause_reason.is_some();
    workload.status.current_revision =
        format_compact!("{}-{}", workload.name, &*status.current_pod_hash);
    workload.status.rolled_out &= status.stable_hash == status.current_pod_hash;
    if &*status.phase == "Degraded" {
        workload.status.failure = Some(clean_message(&format!("Degraded: {}", &*status.message)));
        workload.status.progress = None;
    }
    workload.specifics = Specifics::Argo(Box::new(ArgoProgress {
        blue_green,
        stable,
        step,
        pause_reason,
    }));

    Ok(())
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

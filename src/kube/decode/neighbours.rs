//! HorizontalPodAutoscalers, PodDisruptionBudgets and Events.

use compact_str::format_compact;
use serde::Deserialize;
use serde_json::Value;

use super::item::Item;
use super::managed_fields::ManagedFields;
use super::meta::{
    BareMetadata, Condition, FullMetadata, LabelSelector, OwnerReference, Str, Timestamp,
    condition, group_of,
};
use super::unreverted_change::note;
use crate::model::{
    self, BudgetLimit, Object, Position, Quantity, Text, Uid, clean, clean_message,
    without_application_text,
};

#[derive(Deserialize)]
pub struct Autoscaler<'a> {
    #[serde(borrow)]
    metadata: FullMetadata<'a>,
    spec: AutoscalerSpec<'a>,
    #[serde(default)]
    status: AutoscalerStatus<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct AutoscalerSpec<'a> {
    #[serde(borrow)]
    scale_target_ref: OwnerReference<'a>,
    min_replicas: Option<u32>,
    max_replicas: u32,
    metrics: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct AutoscalerStatus<'a> {
    current_replicas: u32,
    desired_replicas: u32,
    current_metrics: Option<Vec<Value>>,
    #[serde(borrow)]
    conditions: Vec<Condition<'a>>,
}

/// The five kinds of metric differ only in the key that holds them.
fn metric_source(metric: &Value) -> &Value {
    let sources = [
        "resource",
        "containerResource",
        "pods",
        "object",
        "external",
    ];
    sources
        .iter()
        .find_map(|source| metric.get(source))
        .unwrap_or(&Value::Null)
}

/// One metric's figure beside its target.
struct Reading<'a> {
    name: &'a str,
    current: &'a Value,
    target: &'a Value,
}

impl<'a> Reading<'a> {
    fn of(spec: &'a Value, status: Option<&'a Value>) -> Self {
        let (spec, status) = (
            metric_source(spec),
            status.map_or(&Value::Null, metric_source),
        );
        let measures = ["averageUtilization", "averageValue", "value"];
        let is_targeted = |measure: &&str| spec["target"].get(measure).is_some();
        let measure = measures.into_iter().find(is_targeted).unwrap_or_default();
        let name = spec["name"].as_str().or(spec["metric"]["name"].as_str());
        Self {
            name: name.unwrap_or("metric"),
            current: &status["current"][measure],
            target: &spec["target"][measure],
        }
    }

    fn text(&self) -> Text {
        let figure = |value: &Value| match value {
            Value::Number(percent) => format_compact!("{percent}%"),
            Value::String(quantity) => clean(quantity),
            _ => "unknown".into(),
        };
        format_compact!(
            "{} {}/{}",
            clean(self.name),
            figure(self.current),
            figure(self.target)
        )
    }

    /// How many replicas would bring it to its target.
    fn calls_for(&self, replicas: u32) -> Option<u32> {
        let size = |value: &Value| match value {
            Value::String(quantity) => Some(quantity.parse::<Quantity>().ok()?.millis),
            percent => percent.as_u64(),
        };
        let total = size(self.current)?.checked_mul(replicas.into())?;
        let target = size(self.target).filter(|target| *target > 0)?;
        i32::try_from(total.div_ceil(target)).ok()?.try_into().ok()
    }
}

impl From<Autoscaler<'_>> for Item {
    fn from(
        Autoscaler {
            metadata,
            spec,
            status,
        }: Autoscaler,
    ) -> Self {
        let failing = |kind| condition(&status.conditions, kind).filter(|found| !found.holds());
        let holding = |kind| condition(&status.conditions, kind).filter(|found| found.holds());
        // A count that was never worked out is stored as 0.
        let reported = |count: u32, proof| (count > 0 || holding(proof).is_some()).then_some(count);
        let current_metrics = status.current_metrics.as_deref().unwrap_or_default();
        let readings = || {
            let metrics = spec.metrics.iter().enumerate();
            metrics.map(|(index, metric)| Reading::of(metric, current_metrics.get(index)))
        };
        let scaled_object = metadata
            .owner_references
            .iter()
            .find(|owner| &*owner.kind == "ScaledObject");
        let managers = ManagedFields::read(metadata.managed_fields);
        let (min, max) = (spec.min_replicas.unwrap_or(1), spec.max_replicas);
        let autoscaler = model::Autoscaler {
            uid: metadata.uid(),
            version: metadata.version(),
            namespace: metadata.namespace.text(),
            name: metadata.name.text(),
            target_group: group_of(&spec.scale_target_ref.api_version).into(),
            target_kind: spec.scale_target_ref.kind.text(),
            target_name: spec.scale_target_ref.name.text(),
            min,
            max,
            current: reported(status.current_replicas, "AbleToScale"),
            desired: reported(status.desired_replicas, "ScalingActive"),
            metrics: readings().map(|reading| reading.text()).collect(),
            called_for: readings()
                .filter_map(|reading| reading.calls_for(status.current_replicas))
                .max(),
            limit: failing("AbleToScale")
                .or(failing("ScalingActive"))
                .or(holding("ScalingLimited"))
                .map(|found| found.reason.text()),
            active: failing("ScalingActive").is_none(),
            scaled_object: scaled_object
                .map(|owner| owner.name.text())
                .or(metadata.label("scaledobject.keda.sh/name")),
            spec_manager: managers.of_spec(),
            spec_owners: managers.spec_owners(),
            note: note(&metadata, &managers, Position::Bounds { min, max }, None),
        };
        Self::new(&metadata, Some(Object::Autoscaler(Box::new(autoscaler))))
    }
}

#[derive(Deserialize)]
pub struct DisruptionBudget<'a> {
    #[serde(borrow)]
    metadata: BareMetadata<'a>,
    #[serde(default)]
    spec: BudgetSpec<'a>,
    #[serde(default)]
    status: BudgetStatus,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct BudgetSpec<'a> {
    #[serde(borrow)]
    selector: Option<LabelSelector<'a>>,
    min_available: Str<'a>,
    max_unavailable: Str<'a>,
    unhealthy_pod_eviction_policy: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct BudgetStatus {
    observed_generation: i64,
    disruptions_allowed: u32,
    current_healthy: u32,
    desired_healthy: u32,
    expected_pods: u32,
}

impl From<DisruptionBudget<'_>> for Item {
    fn from(
        DisruptionBudget {
            metadata,
            spec,
            status,
        }: DisruptionBudget,
    ) -> Self {
        let least = spec.min_available.parse().map(BudgetLimit::MinAvailable);
        let most = spec
            .max_unavailable
            .parse()
            .map(BudgetLimit::MaxUnavailable);
        let budget = model::DisruptionBudget {
            uid: metadata.uid(),
            namespace: metadata.namespace.text(),
            name: metadata.name.text(),
            selector: spec.selector.as_ref().map(LabelSelector::to_model),
            disruptions_allowed: status.disruptions_allowed,
            limit: least.or(most).ok(),
            lets_unready_pods_go: &*spec.unhealthy_pod_eviction_policy == "AlwaysAllow",
            is_observed: status.observed_generation >= metadata.generation,
            current_healthy: status.current_healthy,
            desired_healthy: status.desired_healthy,
            expected_pods: status.expected_pods,
        };
        Self::new(&metadata, Some(Object::DisruptionBudget(Box::new(budget))))
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Event<'a> {
    #[serde(borrow)]
    metadata: BareMetadata<'a>,
    involved_object: OwnerReference<'a>,
    #[serde(rename = "type")]
    severity: Str<'a>,
    reason: Str<'a>,
    message: Str<'a>,
    count: u32,
    first_timestamp: Timestamp,
    last_timestamp: Timestamp,
    event_time: Timestamp,
    series: Option<Series>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Series {
    count: u32,
    last_observed_time: Timestamp,
}

impl From<Event<'_>> for Item {
    fn from(event: Event) -> Self {
        let object = Object::ClusterEvent(Box::new(event.to_model()));
        Self::new(&event.metadata, Some(object))
    }
}

impl Event<'_> {
    pub fn to_model(&self) -> model::ClusterEvent {
        let series = self.series.unwrap_or_default();
        let last_seen = series
            .last_observed_time
            .0
            .or(self.last_timestamp.0)
            .or(self.event_time.0);
        let last_seen = last_seen.unwrap_or(self.metadata.created());
        let whole = clean_message(&self.message);
        let message = without_application_text(&self.reason, &self.message);
        model::ClusterEvent {
            uid: self.metadata.uid(),
            version: self.metadata.version(),
            about: Uid::parse(&self.involved_object.uid),
            about_kind: self.involved_object.kind.text(),
            about_name: self.involved_object.name.text(),
            warning: &*self.severity == "Warning",
            reason: self.reason.text(),
            whole_message: (whole != message).then(|| whole.into()),
            message,
            count: series.count.max(self.count).max(1),
            first_seen: self
                .first_timestamp
                .0
                .or(self.event_time.0)
                .unwrap_or(last_seen),
            last_seen,
        }
    }
}

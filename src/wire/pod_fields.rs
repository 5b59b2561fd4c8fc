//! What we read of a pod. This is the hot path: everything not named here is skipped without
//! allocating.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::meta::{Condition, Metadata, Str, Timestamp};

#[derive(Deserialize)]
pub struct Pod<'a> {
    #[serde(borrow)]
    pub metadata: Metadata<'a, Labels<'a>, Annotations<'a>, IgnoredAny>,
    #[serde(default)]
    pub spec: Spec<'a>,
    #[serde(default)]
    pub status: Status<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case", default)]
pub struct Labels<'a> {
    #[serde(borrow)]
    pub pod_template_hash: Str<'a>,
    pub controller_revision_hash: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Annotations<'a> {
    #[serde(borrow, rename = "controller.kubernetes.io/pod-deletion-cost")]
    pub cost: Option<Str<'a>>,
    #[serde(rename = "kubectl.kubernetes.io/default-container")]
    pub default_container: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Spec<'a> {
    #[serde(borrow)]
    pub node_name: Str<'a>,
    pub restart_policy: Str<'a>,
    pub containers: Vec<Container<'a>>,
    pub init_containers: Vec<Container<'a>>,
    pub scheduling_gates: Vec<Gate<'a>>,
    pub readiness_gates: Vec<Gate<'a>>,
}

#[derive(Deserialize)]
pub struct Gate<'a> {
    #[serde(borrow, alias = "conditionType")]
    pub name: Str<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Container<'a> {
    #[serde(borrow)]
    pub name: Str<'a>,
    pub image: Str<'a>,
    pub restart_policy: Str<'a>,
    pub termination_message_policy: Str<'a>,
    pub resources: Resources<'a>,
    pub readiness_probe: Probe,
    pub startup_probe: Probe,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Resources<'a> {
    #[serde(borrow)]
    pub limits: Limits<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Limits<'a> {
    #[serde(borrow)]
    pub memory: Option<Str<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Probe {
    pub initial_delay_seconds: u32,
    pub period_seconds: u32,
    pub failure_threshold: u32,
    pub success_threshold: u32,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Status<'a> {
    #[serde(borrow)]
    pub phase: Str<'a>,
    pub reason: Str<'a>,
    pub message: Str<'a>,
    pub nominated_node_name: Str<'a>,
    pub start_time: Timestamp,
    pub conditions: Vec<Condition<'a>>,
    pub container_statuses: Vec<ContainerStatus<'a>>,
    pub init_container_statuses: Vec<ContainerStatus<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ContainerStatus<'a> {
    #[serde(borrow)]
    pub name: Str<'a>,
    pub ready: bool,
    pub restart_count: u32,
    pub state: State<'a>,
    pub last_state: State<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct State<'a> {
    #[serde(borrow)]
    pub waiting: Option<Box<StateDetail<'a>>>,
    pub running: Option<Running>,
    pub terminated: Option<Box<StateDetail<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Running {
    pub started_at: Timestamp,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct StateDetail<'a> {
    #[serde(borrow)]
    pub reason: Str<'a>,
    pub message: Str<'a>,
    pub exit_code: i64,
    pub started_at: Timestamp,
    pub finished_at: Timestamp,
}

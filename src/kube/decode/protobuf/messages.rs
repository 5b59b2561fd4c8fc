//! The fields that we read, by their numbers in Kubernetes' `generated.proto`. Text is `Bytes`,
//! which points into the answer and is not copied.

use bytes::Bytes;
use prost::Message;

/// What follows the magic bytes.
#[derive(Message)]
pub struct Unknown {
    #[prost(bytes = "bytes", tag = "2")]
    pub raw: Bytes,
}

#[derive(Message)]
pub struct WatchEvent {
    #[prost(bytes = "bytes", tag = "1")]
    pub kind: Bytes,
    #[prost(message, required, tag = "2")]
    pub object: Raw,
}

/// A RawExtension, a FieldsV1 or a Quantity.
#[derive(Message)]
pub struct Raw {
    #[prost(bytes = "bytes", tag = "1")]
    pub raw: Bytes,
}

#[derive(Message)]
pub struct ListMeta {
    #[prost(bytes = "bytes", tag = "2")]
    pub resource_version: Bytes,
    #[prost(bytes = "bytes", tag = "3")]
    pub next_page: Bytes,
}

#[derive(Message)]
pub struct Status {
    #[prost(bytes = "bytes", tag = "3")]
    pub message: Bytes,
    #[prost(bytes = "bytes", tag = "4")]
    pub reason: Bytes,
    #[prost(message, required, tag = "5")]
    pub details: StatusDetails,
    #[prost(int32, tag = "6")]
    pub code: i32,
}

#[derive(Message)]
pub struct StatusDetails {
    #[prost(int32, tag = "5")]
    pub retry_after_seconds: i32,
}

#[derive(Message)]
pub struct Time {
    #[prost(int64, tag = "1")]
    pub seconds: i64,
}

/// Of a map.
#[derive(Message)]
pub struct Entry {
    #[prost(bytes = "bytes", tag = "1")]
    pub key: Bytes,
    #[prost(bytes = "bytes", tag = "2")]
    pub value: Bytes,
}

#[derive(Message)]
pub struct Pod {
    #[prost(message, required, tag = "1")]
    pub metadata: ObjectMeta,
    #[prost(message, required, tag = "2")]
    pub spec: PodSpec,
    #[prost(message, required, tag = "3")]
    pub status: PodStatus,
}

/// As little as can be asked of an object.
#[derive(Message)]
pub struct Identified {
    #[prost(message, required, tag = "1")]
    pub metadata: Identity,
}

#[derive(Message)]
pub struct Identity {
    #[prost(bytes = "bytes", tag = "5")]
    pub uid: Bytes,
    #[prost(bytes = "bytes", tag = "6")]
    pub resource_version: Bytes,
}

#[derive(Message)]
pub struct ObjectMeta {
    #[prost(bytes = "bytes", tag = "1")]
    pub name: Bytes,
    #[prost(bytes = "bytes", tag = "3")]
    pub namespace: Bytes,
    #[prost(bytes = "bytes", tag = "5")]
    pub uid: Bytes,
    #[prost(bytes = "bytes", tag = "6")]
    pub resource_version: Bytes,
    #[prost(message, required, tag = "8")]
    pub creation_timestamp: Time,
    #[prost(message, required, tag = "9")]
    pub deletion_timestamp: Time,
    #[prost(int64, tag = "10")]
    pub deletion_grace_period_seconds: i64,
    #[prost(message, repeated, tag = "11")]
    pub labels: Vec<Entry>,
    #[prost(message, repeated, tag = "12")]
    pub annotations: Vec<Entry>,
    #[prost(message, repeated, tag = "13")]
    pub owner_references: Vec<OwnerReference>,
    #[prost(bytes = "bytes", repeated, tag = "14")]
    pub finalizers: Vec<Bytes>,
}

/// A second reading, for the few pods whose managers matter.
#[derive(Message)]
pub struct Managed {
    #[prost(message, required, tag = "1")]
    pub metadata: ManagedMeta,
}

#[derive(Message)]
pub struct ManagedMeta {
    #[prost(message, repeated, tag = "17")]
    pub managed_fields: Vec<ManagedFieldsEntry>,
}

#[derive(Message)]
pub struct ManagedFieldsEntry {
    #[prost(bytes = "bytes", tag = "1")]
    pub manager: Bytes,
    #[prost(bytes = "bytes", tag = "2")]
    pub operation: Bytes,
    #[prost(message, required, tag = "4")]
    pub time: Time,
    #[prost(message, required, tag = "7")]
    pub fields: Raw,
}

#[derive(Message)]
pub struct OwnerReference {
    #[prost(bytes = "bytes", tag = "1")]
    pub kind: Bytes,
    #[prost(bytes = "bytes", tag = "3")]
    pub name: Bytes,
    #[prost(bytes = "bytes", tag = "4")]
    pub uid: Bytes,
    #[prost(bool, tag = "6")]
    pub controller: bool,
}

#[derive(Message)]
pub struct PodSpec {
    #[prost(message, repeated, tag = "2")]
    pub containers: Vec<Container>,
    #[prost(bytes = "bytes", tag = "3")]
    pub restart_policy: Bytes,
    #[prost(bytes = "bytes", tag = "10")]
    pub node_name: Bytes,
    #[prost(message, repeated, tag = "20")]
    pub init_containers: Vec<Container>,
    #[prost(message, repeated, tag = "28")]
    pub readiness_gates: Vec<Gate>,
    #[prost(message, repeated, tag = "38")]
    pub scheduling_gates: Vec<Gate>,
}

#[derive(Message)]
pub struct Gate {
    #[prost(bytes = "bytes", tag = "1")]
    pub name: Bytes,
}

#[derive(Message)]
pub struct Container {
    #[prost(bytes = "bytes", tag = "1")]
    pub name: Bytes,
    #[prost(bytes = "bytes", tag = "2")]
    pub image: Bytes,
    #[prost(message, repeated, tag = "6")]
    pub ports: Vec<Port>,
    #[prost(message, required, tag = "8")]
    pub resources: Resources,
    #[prost(message, required, tag = "11")]
    pub readiness_probe: Probe,
    #[prost(message, required, tag = "12")]
    pub lifecycle: Lifecycle,
    #[prost(bytes = "bytes", tag = "20")]
    pub termination_message_policy: Bytes,
    #[prost(message, required, tag = "22")]
    pub startup_probe: Probe,
    #[prost(bytes = "bytes", tag = "24")]
    pub restart_policy: Bytes,
}

#[derive(Message)]
pub struct Port {
    #[prost(bytes = "bytes", tag = "1")]
    pub name: Bytes,
    #[prost(int32, tag = "3")]
    pub container_port: i32,
    #[prost(bytes = "bytes", tag = "4")]
    pub protocol: Bytes,
}

#[derive(Message)]
pub struct Lifecycle {
    #[prost(message, optional, tag = "2")]
    pub pre_stop: Option<Hook>,
}

#[derive(Message)]
pub struct Hook {
    #[prost(message, optional, tag = "4")]
    pub sleep: Option<Sleep>,
}

#[derive(Message)]
pub struct Sleep {
    #[prost(int64, tag = "1")]
    pub seconds: i64,
}

#[derive(Message)]
pub struct Resources {
    #[prost(message, repeated, tag = "1")]
    pub limits: Vec<Limit>,
}

#[derive(Message)]
pub struct Limit {
    #[prost(bytes = "bytes", tag = "1")]
    pub name: Bytes,
    #[prost(message, required, tag = "2")]
    pub amount: Raw,
}

#[derive(Message)]
pub struct Probe {
    #[prost(int32, tag = "2")]
    pub initial_delay_seconds: i32,
    #[prost(int32, tag = "4")]
    pub period_seconds: i32,
    #[prost(int32, tag = "5")]
    pub success_threshold: i32,
    #[prost(int32, tag = "6")]
    pub failure_threshold: i32,
}

#[derive(Message)]
pub struct PodStatus {
    #[prost(bytes = "bytes", tag = "1")]
    pub phase: Bytes,
    #[prost(message, repeated, tag = "2")]
    pub conditions: Vec<Condition>,
    #[prost(bytes = "bytes", tag = "3")]
    pub message: Bytes,
    #[prost(bytes = "bytes", tag = "4")]
    pub reason: Bytes,
    #[prost(message, required, tag = "7")]
    pub start_time: Time,
    #[prost(message, repeated, tag = "8")]
    pub container_statuses: Vec<ContainerStatus>,
    #[prost(message, repeated, tag = "10")]
    pub init_container_statuses: Vec<ContainerStatus>,
    #[prost(bytes = "bytes", tag = "11")]
    pub nominated_node_name: Bytes,
}

#[derive(Message)]
pub struct Condition {
    #[prost(bytes = "bytes", tag = "1")]
    pub kind: Bytes,
    #[prost(bytes = "bytes", tag = "2")]
    pub status: Bytes,
    #[prost(message, required, tag = "4")]
    pub last_transition_time: Time,
    #[prost(bytes = "bytes", tag = "5")]
    pub reason: Bytes,
    #[prost(bytes = "bytes", tag = "6")]
    pub message: Bytes,
}

#[derive(Message)]
pub struct ContainerStatus {
    #[prost(bytes = "bytes", tag = "1")]
    pub name: Bytes,
    #[prost(message, required, tag = "2")]
    pub state: State,
    #[prost(message, required, tag = "3")]
    pub last_state: State,
    #[prost(bool, tag = "4")]
    pub ready: bool,
    #[prost(int32, tag = "5")]
    pub restart_count: i32,
}

#[derive(Message)]
pub struct State {
    #[prost(message, optional, boxed, tag = "1")]
    pub waiting: Option<Box<Waiting>>,
    #[prost(message, optional, tag = "2")]
    pub running: Option<Running>,
    #[prost(message, optional, boxed, tag = "3")]
    pub terminated: Option<Box<Terminated>>,
}

#[derive(Message)]
pub struct Waiting {
    #[prost(bytes = "bytes", tag = "1")]
    pub reason: Bytes,
    #[prost(bytes = "bytes", tag = "2")]
    pub message: Bytes,
}

#[derive(Message)]
pub struct Running {
    #[prost(message, required, tag = "1")]
    pub started_at: Time,
}

#[derive(Message)]
pub struct Terminated {
    #[prost(int32, tag = "1")]
    pub exit_code: i32,
    #[prost(bytes = "bytes", tag = "3")]
    pub reason: Bytes,
    #[prost(bytes = "bytes", tag = "4")]
    pub message: Bytes,
    #[prost(message, required, tag = "5")]
    pub started_at: Time,
    #[prost(message, required, tag = "6")]
    pub finished_at: Time,
}

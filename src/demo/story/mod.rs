//! What a kubelet reports about a pod that follows a short script. The demo and the tests' kubelet
//! share it, so it imports nothing else of ours.
//!
//! A script is steps joined by `;`. Times are seconds, and a time or a count can be `forever`.
//! After its last step the pod turns ready.
//!
//! - `unschedulable T [scale-up|nominated|preempt|no-help]`: it fits on no node
//! - `reject REASON`: its node refuses it
//! - `attach T [POD]`: it waits for a volume that another pod has
//! - `mount T [secret]`: it cannot mount a disk, or a Secret
//! - `sandbox T`: it gets no network
//! - `pull T`: it pulls its image
//! - `pull-error N qps|429|503|missing|invalid|signature|unavailable`: its pulls fail
//! - `waiting T REASON`: its container waits
//! - `init-crash N`, `crash N [oom]`: its container exits
//! - `reboot`: it loses its container to two restarts of the node
//! - `start T`: it fails its readiness probe
//! - `gate T`: it waits for its readiness gates
//! - `finish T`: its container succeeds, before the pod does
//! - `silence T`: it is ready, until its node stops answering

mod end;
mod pod;
mod recorder;
pub mod steps;

pub use end::last_status;
pub use steps::Moment;

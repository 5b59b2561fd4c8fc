//! What can be known of the pods that a change starts, before it is made. `check` and the plans
//! of the writes share it.

mod configuration;
pub mod finding;
pub mod forecast;
mod nodes;
mod pods;
mod services;
mod volumes;

use finding::Findings;
pub use nodes::has_nowhere_to_go;
pub use pods::{NewPods, SameRelease};

impl NewPods<'_> {
    pub fn findings(self) -> Findings {
        let mut findings = Findings::default();
        services::check(self, &mut findings);
        if self.to_create() > 0 {
            configuration::check(self, &mut findings);
            volumes::check(self, &mut findings);
            nodes::check(self, &mut findings);
        }
        findings
    }
}

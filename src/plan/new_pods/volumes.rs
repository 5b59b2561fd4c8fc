//! The claims of the new pods: whether they exist, and whether an old pod holds them.

use super::finding::{Certainty, Findings};
use super::pods::NewPods;
use crate::causes::{CLAIM_MISSING, NO_NODE_FITS, OLD_PODS_IN_THE_WAY, VOLUME_DEADLOCK};
use crate::model::{Access, ObjectName, Reading};

pub fn check(new: NewPods, findings: &mut Findings) {
    let after = new.after;
    for claim in &after.template.placement.claims {
        let mut old = new.old_revisions();
        let is_held = new.must_stand_beside_old_pods()
            && old.any(|(_, template)| template.placement.claims.contains(claim));
        let object = ObjectName::claim(&after.namespace, claim);
        match new.subject.model.reading(&object) {
            Some(Reading::Missing) => findings.add(
                CLAIM_MISSING,
                Certainty::Blocks,
                format!("The new pods use claim {claim}, which does not exist, so none can start."),
            ),
            Some(Reading::Claim(Access::OnePod)) if after.desired > 1 => findings.add(
                NO_NODE_FITS,
                Certainty::Blocks,
                format!("Claim {claim} is ReadWriteOncePod, and {} pods want it.", after.desired),
            ),
            Some(Reading::Claim(Access::OnePod)) if is_held => findings.add(
                OLD_PODS_IN_THE_WAY,
                Certainty::Blocks,
                format!("Claim {claim} is ReadWriteOncePod, and the old pod keeps it until a new pod \
                     is ready."),
            ),
            // A DaemonSet's new pod is on the node of its old one.
            Some(Reading::Claim(Access::OneNode)) if is_held && after.kind.is_deployment() => findings.add(
                VOLUME_DEADLOCK,
                Certainty::Warns,
                format!("Claim {claim} is ReadWriteOnce, so a new pod starts only if it lands on the \
                     node of the old one."),
            ),
            Some(Reading::Failed(why)) => findings.skip(&format!("claim {claim}"), why),
            _ => {}
        }
    }
}

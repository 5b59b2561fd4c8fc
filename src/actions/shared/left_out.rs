//! One of several workloads that a change passes over. The others go ahead.

use std::rc::Rc;

use crate::model::{Ability, Lack, Lacking, Uid};
use crate::plan::change::{Change, Intent, Proposal};
use crate::plan::refusal::{ChangedMeanwhile, Refusal};
use crate::plan::subject::{Subject, World};
use crate::plan::write::Receipt;
use crate::plan::{LeftOut, Plan};

#[derive(Clone, Debug)]
pub struct Omit {
    pub how: LeftOut,
    pub why: String,
}

impl Omit {
    /// What another tool has to do is still undone.
    pub fn for_lack(lacking: Lacking) -> Self {
        let how = match lacking.lack {
            Lack::LeftTo(_) => LeftOut::Refused,
            _ => LeftOut::Skipped,
        };
        let why = lacking.to_string();
        Self { how, why }
    }

    pub fn refused(workload: Uid, Refusal(why): Refusal) -> Intent {
        Intent::new(
            workload,
            Self {
                how: LeftOut::Refused,
                why,
            },
        )
    }

    fn plan_for(&self, subject: Subject) -> Plan {
        let verb = match self.how {
            LeftOut::Skipped => "skip",
            LeftOut::Refused => "cannot change",
        };
        let message = format!("{verb} {}: {}", subject.workload.reference(), self.why);
        Plan {
            left_out: Some(self.how),
            ..Plan::new(subject, message, Vec::new())
        }
    }
}

impl Change for Omit {
    /// Every kind has it.
    fn ability(&self) -> Ability {
        Ability::Annotate
    }

    fn stale(&self, _: Subject) -> Option<ChangedMeanwhile> {
        None
    }

    fn plan(&self, subject: Subject) -> Result<Plan, Refusal> {
        Ok(self.plan_for(subject))
    }

    fn inverse(&self, _: &[Receipt]) -> Option<Rc<dyn Change>> {
        None
    }
}

/// What cannot be planned is left out, with the reason, and so is what has since gone.
pub fn propose_each(intents: Vec<Intent>, world: World) -> Result<Vec<Proposal>, Refusal> {
    world.expect_live()?;
    let propose = |intent: Intent| {
        let subject = world.subject(intent.workload).ok()?;
        let Refusal(why) = match intent.clone().propose(world) {
            Ok(proposal) => return Some(proposal),
            Err(refusal) => refusal,
        };
        let is_done = intent
            .change
            .stale(subject)
            .is_some_and(|moved| moved.has_arrived);
        let omit = match subject.workload.kind.check(intent.change.ability()) {
            Err(lacking) => Omit::for_lack(lacking),
            Ok(()) if is_done => Omit {
                how: LeftOut::Skipped,
                why,
            },
            Ok(()) => Omit {
                how: LeftOut::Refused,
                why,
            },
        };
        Some(Proposal {
            plan: omit.plan_for(subject),
            intent: Intent::new(intent.workload, omit),
        })
    };
    Ok(intents.into_iter().filter_map(propose).collect())
}

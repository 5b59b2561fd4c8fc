//! Checks the workloads of one namespace. The release's objects are added to a model of that
//! namespace, so that each rule meets the cluster as the release leaves it.

use futures::{StreamExt, TryStreamExt, stream};

use super::dry_run::{Admission, DryRun, Tried};
use super::judge::{Surroundings, judge};
use super::other_objects::{add_to_the_model, new_rules, services};
use super::output::Checked;
use super::references::{Inventory, References};
use super::release::Release;
use super::room::{Room, needs_room};
use crate::cli::exit::Failure;
use crate::kube::watch::follow::Following;
use crate::kube::watch::resources::Watcher;
use crate::model::{
    Event, Kind, Model, Object, ObjectName, RevisionSummary, Scope, Time, Workload,
};
use crate::plan::new_pods::{NewPods, SameRelease};
use crate::plan::subject::World;
use crate::run::connection::Connection;
use crate::run::live::Live;

const DRY_RUNS_AT_ONCE: usize = 12;
const KINDS: [Kind; 3] = [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet];

pub async fn check(
    connection: &Connection,
    release: &Release<'_>,
    workloads: &[(Kind, ObjectName)],
) -> Result<Vec<Checked>, Failure> {
    let (known, others): (Vec<_>, Vec<_>) = workloads.iter().partition(|it| KINDS.contains(&it.0));
    let ask = async {
        let new_rules = new_rules(&connection.api, release).await;
        let dry_run = DryRun {
            connection,
            release,
            new_rules: &new_rules,
        };
        let each = stream::iter(&known).map(|(kind, object)| dry_run.of(*kind, object));
        let tried: Vec<Tried> = each.buffered(DRY_RUNS_AT_ONCE).try_collect().await?;
        let references =
            Vec::from_iter(tried.iter().map(|it| {
                References::of(&it.template, matches!(it.admission, Admission::Unknown))
            }));
        let inventory = Inventory::take(&connection.api, release, references.iter()).await;
        Ok((tried, references, inventory, new_rules))
    };
    let (mut live, (mut tried, references, inventory, new_rules)) =
        tokio::try_join!(load(connection, release), ask)?;

    let (session, now) = (&mut live.session, connection.api.now());
    add_to_the_model(release, session, &mut tried);
    inventory.add_to(&mut session.model, release.namespace);
    for tried in &mut tried {
        prepare(tried, &mut session.model, now);
    }
    session.settle(now);

    let same_release = SameRelease {
        services: services(release),
        workloads: tried.iter().filter_map(|it| it.after.clone()).collect(),
    };
    let each = Vec::from_iter(
        tried
            .iter()
            .map(|it| new_pods(it, session.world(), &same_release)),
    );
    let all = Vec::from_iter(each.iter().flatten().copied());
    let room = match all.iter().any(|new| needs_room(*new)) {
        true => Some(Room::read(&connection.api, &session.model, &all).await),
        false => None,
    };
    let surroundings = Surroundings {
        all: &all,
        inventory: &inventory,
        room: room.as_ref(),
        new_rules: &new_rules,
    };
    let mut checked = Vec::new();
    for (index, (kind, object)) in known.into_iter().enumerate() {
        let blank = Checked::new(*kind, object);
        checked.push(judge(
            blank,
            &tried[index],
            each[index],
            &references[index],
            &surroundings,
        ));
    }
    for (kind, object) in others {
        let mut blank = Checked::new(*kind, object);
        blank.findings.skip(
            "how it rolls",
            "only Deployments, StatefulSets and DaemonSets are checked",
        );
        checked.push(blank);
    }
    Ok(checked)
}

/// The whole namespace, since its other workloads share quotas and Services with these.
async fn load(connection: &Connection, release: &Release<'_>) -> Result<Live, Failure> {
    let mut connection = connection.clone();
    connection.scope = Scope {
        namespace: Some(release.namespace.clone()),
        ..Scope::default()
    };
    let mut live = Live::load(&connection, Watcher::Check, Following::ListOnly).await?;
    live.watch_nodes(connection.api.timeout()).await;
    Ok(live)
}

fn prepare(tried: &mut Tried, model: &mut Model, now: Time) {
    let Some(after) = &mut tried.after else {
        return;
    };
    if after.kind == Kind::DaemonSet {
        count_its_nodes(after, model);
    }
    if tried.is_new {
        let workload = Object::Workload(Box::new(after.clone()));
        model.apply(Event::Applied(after.kind.resource(), workload), now);
    }
}

/// Its status counts the nodes of its present template.
fn count_its_nodes(after: &mut Workload, model: &Model) {
    let count = |workload: &Workload| {
        let rules = workload.template.node_rules();
        model.nodes.iter().filter(|node| rules.allows(node)).count() as u32
    };
    let before = model.workload(after.uid).map_or(0, count);
    after.desired = (after.desired + count(after)).saturating_sub(before);
}

fn new_pods<'a>(
    tried: &'a Tried,
    world: World<'a>,
    same_release: &'a SameRelease,
) -> Option<NewPods<'a>> {
    let after = tried.after.as_ref()?;
    let subject = world.subject(after.uid).ok()?;
    let has_its_template = |revision: &&RevisionSummary| {
        let stored = world.model.revision(revision.uid);
        stored.is_some_and(|it| it.template.fingerprint == after.template.fingerprint)
    };
    let kept = match &tried.changes {
        Some(changes) if changes.is_empty() => subject.rollout.current(),
        _ => subject.rollout.revisions.iter().find(has_its_template),
    };
    Some(NewPods {
        subject,
        after,
        kept,
        same_release,
    })
}

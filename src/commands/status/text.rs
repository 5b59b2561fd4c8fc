//! `status` as a table.

use crate::actions::revert::warning_before_a_revert;
use crate::actions::shared::config_warnings::config_unchecked;
use crate::actions::shared::drain_blocks::{drain_blocks, drains_unchecked};
use crate::actions::shared::remedies;
use crate::actions::shared::workload_warnings::workload_warnings;
use crate::causes::{CauseId, Remedy};
use crate::cli::output::aligned;
use crate::model::{
    self, Autoscaler, Counts, DisruptionBudget, Endpoints, Link, Omissions, Resource, Rollout,
    Scope, Stops, Urgency, Workload,
};
use crate::plan::subject::Subject;
use crate::plan::warning::{Warning, WarningId};
use crate::session::Session;

/// The parts, from top to bottom.
pub struct StatusText {
    pub nodes: Vec<String>,
    pub tables: Vec<String>,
    pub remarks: Vec<String>,
}

/// `is_wide` lists the revisions of every workload.
pub fn status_text(session: &Session, is_wide: bool) -> String {
    let StatusText {
        nodes,
        tables,
        remarks,
    } = status_parts(session, is_wide);
    [nodes, tables, remarks].concat().join("\n")
}

pub fn status_parts(session: &Session, is_wide: bool) -> StatusText {
    let (model, scope, now) = (&session.model, &session.scope, session.now);
    let mut rollouts: Vec<_> = model.shown(scope).collect();
    rollouts.sort_by_key(|(workload, rollout)| Urgency::of(rollout, workload));
    let in_full = scope.targets.iter().any(|target| target.name.is_some());
    let mut rows = vec![
        [
            "WORKLOAD", "STATE", "READY", "START", "FAIL", "TERM", "TOTAL", "LIMIT", "WHY",
        ]
        .map(String::from),
    ];
    let mut ports = vec![["SERVICE", "WORKLOAD", "SERVING", "STOPPING"].map(String::from)];
    let mut details = Vec::new();
    for (workload, rollout) in &rollouts {
        let name = scope.label(workload);
        rows.push(row(
            name.clone(),
            rollout.state_name(),
            rollout.pods,
            workload.desired,
            rollout.budget_mark().unwrap_or_default(),
            model::why(rollout, workload, model, now),
        ));
        let listed: &[_] = if in_full || is_wide || rollout.revisions.len() > 1 {
            &rollout.revisions
        } else {
            &[]
        };
        for revision in listed {
            let number = revision
                .number
                .map(|number| format!("rev {number} "))
                .unwrap_or_default();
            let images = model
                .revision(revision.uid)
                .map(|revision| revision.template.images.to_string());
            let (name, remark) = (
                format!("  {number}{}", revision.name),
                rollout.remark_on(revision, workload),
            );
            rows.push(row(
                name,
                remark,
                revision.pods,
                revision.desired,
                String::new(),
                images.unwrap_or_default(),
            ));
        }
        if !in_full {
            ports.extend(rollout.services.ports().map(|status| {
                let Endpoints {
                    serving, stopping, ..
                } = status.own;
                [
                    status.address(),
                    name.clone(),
                    serving.to_string(),
                    stopping.to_string(),
                ]
            }));
        }
        if in_full {
            details.push(format!(
                "\n{name}: {}",
                model::details(rollout, workload, model, now).join(" · ")
            ));
            details.extend(
                explanation(session.world().about(workload, rollout))
                    .into_iter()
                    .map(|line| format!("  {line}")),
            );
        } else if let Some(cause) = rollout.causes.first()
            && model
                .bad_nodes()
                .iter()
                .all(|node| model.remedy_for(cause) != Some(Remedy::LeaveNode(node.name.clone())))
            && let Some(command) =
                remedies::remedy_command(session.world().about(workload, rollout), cause)
        {
            details.push(format!("Remedy for {name}: {command}"));
        }
        if !in_full {
            let warnings = workload_warnings(session.world().about(workload, rollout));
            let urgent = warnings.iter().filter(|warning| {
                use WarningId::{ConfigChanged, HalfStep, LeftPaused, OldSwitch, ServiceGap};
                matches!(warning.id, HalfStep | LeftPaused | OldSwitch)
                    || (warning.id == ConfigChanged && !rollout.causes.is_empty())
                    || (warning.id == ServiceGap && rollout.unserved().is_none())
            });
            let line = |warning: &Warning| format!("Warning for {name}: {}", warning.message);
            details.extend(urgent.map(line));
        }
        for change in model.unreverted_changes(workload) {
            let (what, doubt) = (change.in_full(now), model.doubt_about(workload, change));
            details.push(format!("Still in place on {name}: {what}{doubt}"));
        }
        let warning = warning_before_a_revert(session.world().about(workload, rollout));
        details.extend(warning.map(|it| format!("  Take care with a revert. {it}")));
    }
    let omissions = Omissions::of(model, scope);
    let mut tables = Vec::new();
    if rollouts.is_empty() {
        details.push(omissions.nothing_found(scope));
    } else {
        tables = aligned(&rows);
    }
    if ports.len() > 1 {
        tables.push(String::new());
        tables.extend(aligned(&ports));
        tables.extend((!details.is_empty()).then(String::new));
    }
    details.extend(model::services_unchecked(model));
    details.extend(drains_unchecked(model));
    details.extend(omissions.sentence("--finished shows them"));
    StatusText {
        nodes: bad_node_lines(session)
            .chain(drain_lines(session))
            .collect(),
        tables,
        remarks: details,
    }
}

pub fn row(
    name: String,
    state: &str,
    pods: Counts,
    desired: u32,
    budget: String,
    why: String,
) -> [String; 9] {
    let [starting, failing, terminating] =
        [pods.starting, pods.failing, pods.terminating].map(|count| count.to_string());
    [
        name,
        state.into(),
        format!("{}/{desired}", pods.ready),
        starting,
        failing,
        terminating,
        pods.footprint().to_string(),
        budget,
        why,
    ]
}

pub fn cause_lines(subject: Subject) -> Vec<String> {
    let mut lines = Vec::new();
    for cause in &subject.rollout.causes {
        lines.push(format!(
            "{}: {}",
            cause.id.name(),
            cause.sentence_at(subject.now)
        ));
        lines.extend(
            cause
                .further_evidence()
                .iter()
                .map(|text| format!("  {text}")),
        );
        if !cause.pods.is_empty() {
            lines.push(format!(
                "  Pods: {}",
                remedies::pods_with_nodes(cause, subject)
            ));
        }
        if cause.id == CauseId::Quota && subject.model.link(Resource::Quotas) != Some(&Link::Live) {
            lines.push("  ResourceQuotas cannot be read, so it may have room by now.".into());
        }
        lines.push(format!("  Next: {}", remedies::next_step(cause, subject)));
        lines.extend(
            remedies::remedy_command(subject, cause).map(|command| format!("  Remedy: {command}")),
        );
    }
    lines
}

pub fn bad_node_lines(session: &Session) -> impl Iterator<Item = String> {
    session.model.bad_nodes().iter().map(|node| {
        let namespace = session.scope.namespace.as_deref();
        format!(
            "{node} Remedy: {}",
            remedies::leave_node_command(session.world(), namespace, &node.name)
        )
    })
}

pub fn drain_lines(session: &Session) -> Vec<String> {
    let mut lines = Vec::new();
    for drain in model::drains(&session.model) {
        lines.push(drain.to_string());
        for block in drain_blocks(&drain, session.world()) {
            lines.push(format!(
                "  {}: {}",
                session.scope.label(block.workload),
                block.message
            ));
            lines.extend(block.remedy.map(|command| format!("    Remedy: {command}")));
        }
    }
    lines
}

fn explanation(subject: Subject) -> Vec<String> {
    let Subject {
        workload,
        rollout,
        model,
        ..
    } = subject;
    let mut lines = Vec::from_iter(rollout.excess());
    lines.extend(rollout.mismatch(workload));
    lines.extend(model.autoscaler_of(workload).map(Autoscaler::describe));
    lines.extend(
        model
            .disruption_budgets_of(workload)
            .map(DisruptionBudget::describe),
    );
    lines.extend(
        model::service_lines(rollout, model)
            .into_iter()
            .map(|(line, _)| line),
    );
    lines.extend(model.stops(workload.uid).map(Stops::sentence));
    lines.extend(cause_lines(subject));
    lines.extend(
        workload_warnings(subject)
            .iter()
            .map(|warning| format!("Warning: {}", warning.message)),
    );
    lines.extend(config_unchecked(subject));
    lines
}

/// One workload on one line, which changes only when its status does.
pub fn status_line(workload: &Workload, rollout: &Rollout, scope: &Scope) -> String {
    let pods = rollout.pods;
    let others = [
        (pods.starting, "starting"),
        (pods.failing, "failing"),
        (pods.terminating, "terminating"),
    ];
    let others: String = others
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, class)| format!(", {count} {class}"))
        .collect();
    let total = rollout
        .is_replacing()
        .then(|| format!(", {}", rollout.total()));
    let summary = Some(rollout.summary(workload))
        .filter(|summary| !summary.is_empty())
        .map(|summary| format!(" ({summary})"));
    format!(
        "{} {}: {}/{} ready{others}{}{}",
        scope.label(workload),
        rollout.state_name(),
        pods.ready,
        workload.desired,
        total.unwrap_or_default(),
        summary.unwrap_or_default()
    )
}

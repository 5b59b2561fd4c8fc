//! The operator's latest change, as it happens.

use ratatui::layout::Rect;
use ratatui::text::Line;
use std::collections::BTreeMap;
use std::time::Duration;

use crate::model::count_of;
use crate::plan::step::Ending;
use crate::runner::{Activity, Entry};
use crate::session::Session;
use crate::ui::app::App;
use crate::ui::panels::PanelKind;
use crate::ui::theme::{GOOD, MUTED, PLAIN};
use crate::ui::widgets::lines::{fit, rule, span};
use crate::ui::widgets::steps::steps;

const GOOD_NEWS_STAYS: Duration = Duration::from_secs(6);
const BAD_NEWS_STAYS: Duration = Duration::from_secs(30);

/// For the bottom of this area.
pub fn latest(app: &App, area: Rect) -> Vec<Line<'static>> {
    let lists_them_all = app
        .panel
        .as_ref()
        .is_some_and(|panel| matches!(panel.kind, PanelKind::Changes(_)));
    let entry = match in_view(&app.session) {
        Some(entry) if !lists_them_all && app.dialog().is_none() => entry,
        _ => return Vec::new(),
    };
    let mut batches = app.session.runner.batches();
    if let Some(batch) = batches.find(|batch| batch.iter().any(|it| std::ptr::eq(it, entry)))
        && batch.len() > 1
    {
        return several(batch, area);
    }
    let operation = &entry.operation;
    let mut lines = steps(entry, area.width);
    let room = usize::from(area.height / 3).max(1);
    lines.drain(..lines.len().saturating_sub(room));
    let keys = match operation.ending() {
        None if operation.can_skip_wait() => "press W to skip the wait, or K to stop",
        None => "press K to stop",
        Some(_) => "press m for all changes",
    };
    let detail = format!("{} · {keys}", operation.outcome());
    // How it stands matters more than the end of what it is.
    let room = usize::from(area.width).saturating_sub(operation.outcome().len() + 8);
    let title = fit(Line::from(operation.plan.summary.to_string()), room).to_string();
    lines.insert(0, rule(&title, &detail, area.width));
    lines
}

/// What needs attention comes first, in case there is no room for all.
fn several(batch: &[Entry], area: Rect) -> Vec<Line<'static>> {
    let mut outcomes: BTreeMap<&str, usize> = BTreeMap::new();
    for entry in batch {
        *outcomes.entry(entry.operation.outcome()).or_default() += 1;
    }
    let mut detail: Vec<String> = outcomes
        .iter()
        .map(|(outcome, count)| format!("{count} {outcome}"))
        .collect();
    let is_running = batch.iter().any(|entry| entry.operation.ending().is_none());
    detail.push(
        if is_running {
            "press K to stop"
        } else {
            "press m for all changes"
        }
        .into(),
    );

    let is_done = |entry: &&Entry| {
        entry.operation.ending() == Some(Ending::Done) && entry.overwritten.is_none()
    };
    let (done, others): (Vec<&Entry>, Vec<&Entry>) = batch.iter().partition(is_done);
    let line_of_done = |entry: &Entry| {
        let plan = &entry.operation.plan;
        let (mark, style) = if plan.writes.is_empty() {
            (" – ", MUTED)
        } else {
            (" ✓ ", GOOD)
        };
        Line::from(vec![span(mark, style), span(&plan.summary, PLAIN)])
    };
    let has_begun = |entry: &&Entry| !matches!(entry.operation.activity(), Some(Activity::Queued));
    let lines = others
        .into_iter()
        .filter(has_begun)
        .flat_map(|entry| steps(entry, area.width));
    let lines = lines.chain(done.into_iter().map(line_of_done));
    let heading = rule(
        &count_of(batch.len(), "change"),
        &detail.join(", "),
        area.width,
    );
    [heading]
        .into_iter()
        .chain(lines.take(usize::from(area.height / 3).max(1)))
        .collect()
}

/// The one with the latest news, or else one under way.
fn in_view(session: &Session) -> Option<&Entry> {
    let is_fresh = |entry: &&Entry| {
        let went_well =
            entry.operation.ending() == Some(Ending::Done) && entry.overwritten.is_none();
        let stays = if went_well {
            GOOD_NEWS_STAYS
        } else {
            BAD_NEWS_STAYS
        };
        entry.news_at.is_none_or(|at| session.now.since(at) < stays)
    };
    let fresh = session.runner.entries().iter().filter(is_fresh);
    fresh.max_by_key(|entry| entry.news_at.unwrap_or(entry.operation.started))
}

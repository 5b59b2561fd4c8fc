//! Where we are, whether it is live, and how much is in trouble.

use ratatui::text::{Line, Span};

use crate::model::{Harm, Health, State, age, count_of, name_list, shorten, stopwatch};
use crate::session::Session;
use crate::ui::app::App;
use crate::ui::fix::drain_to_show;
use crate::ui::playback::Playback;
use crate::ui::theme::{self, ACCENT, BAD, CAUTION, GOOD, MUTED, STRONG};
use crate::ui::widgets::lines::{line, span, tail, text};
use crate::ui::workloads::state::ShownState;

const NODE_NAME_WIDTH: usize = 16;

pub fn lines(app: &App, width: u16) -> Vec<Line<'static>> {
    let mut lines = vec![with_counts(
        place_and_link(app, width.into()),
        &[app],
        width.into(),
    )];
    lines.extend(app.playback.map(|playback| progress(app, playback, width)));
    lines.extend(alerts(app, width, " Press L to log in."));
    lines
}

/// What is wrong with the link, or else with the cluster as a whole.
pub fn alerts(app: &App, width: u16, login_hint: &str) -> Vec<Line<'static>> {
    let Session { info, model, .. } = &app.session;
    let mut lines = Vec::new();
    if let Some(Err(why)) = &info.recording {
        lines.push(line(why, CAUTION));
    }
    let health = model.health();
    if health != Health::Loading
        && let Some(why) = health.trouble()
    {
        let login_hint = if app.needs_a_login() { login_hint } else { "" };
        let sentence = format!("{}.{login_hint}", why.trim_end_matches('.'));
        lines.extend(text(&sentence, BAD, width).into_iter().take(3));
    } else if app.workloads.has_counts() {
        lines.extend(outages(app));
        lines.extend(drain(app, width));
        let hints = [" Press v for its pods.", ""];
        for (node, hint) in model.bad_nodes().iter().zip(hints) {
            lines.push(line(node, BAD.bold()) + span(hint, MUTED));
        }
    }
    lines
}

fn drain(app: &App, width: u16) -> Option<Line<'static>> {
    let (drain, blocks, others) = drain_to_show(app)?;
    let mut end = match others {
        0 => String::new(),
        _ => format!(" +{}", count_of(others, "node")),
    };
    if app.session.model.bad_nodes().is_empty() {
        end += " (v)";
    }
    let held = match &*blocks {
        [] => String::new(),
        [only] if let Some(budget) = only.budget => format!(", held by PDB {budget}"),
        [only] => format!(", held by {}", only.workload.name),
        _ => format!(", held for {} reasons", blocks.len()),
    };
    let pods = count_of(drain.pods.len(), "pod");
    let state = format!("{}: {pods} left{held}", drain.sign.words());
    let room = usize::from(width)
        .saturating_sub(state.len() + end.len() + 7)
        .max(NODE_NAME_WIDTH);
    let nodes = app
        .session
        .model
        .nodes
        .iter()
        .take(50)
        .map(|node| node.name.as_str());
    let node = shorten(drain.node, nodes, room);
    let style = if blocks.is_empty() {
        CAUTION
    } else {
        CAUTION.bold()
    };
    Some(line(format!("Node {node} {state}"), style) + span(end, MUTED))
}

/// In view whatever is selected, filtered out or open.
fn outages(app: &App) -> Option<Line<'static>> {
    let mut sentences = Vec::new();
    let ports = Vec::from_iter(app.workloads.unserved.iter());
    if !ports.is_empty() {
        let (noun, verb) = match ports.len() {
            1 => ("Service", "is"),
            _ => ("Services", "are"),
        };
        let ports = name_list(&ports, 3);
        sentences.push(format!("{noun} {ports} {verb} left without endpoints."));
    }
    if let down @ [_, ..] = &*app.workloads.down {
        sentences.push(format!("No pod is ready in {}.", name_list(down, 3)));
    }
    (!sentences.is_empty()).then(|| line(format!("✗ {}", sentences.join(" ")), BAD.bold()))
}

fn place_and_link(app: &App, width: usize) -> Line<'static> {
    let Session {
        info,
        scope,
        model,
        now,
        ..
    } = &app.session;
    let mut line = Line::default();
    if width >= 80 {
        line += span(" rollout-top ", MUTED);
    }
    let namespace = scope.namespace.as_deref().unwrap_or("all namespaces");
    let room = (width / 2).min(width.saturating_sub(20)).max(1);
    let place = tail(&format!("{} › {namespace}", info.context), room);
    line += span(
        format!(" {place} "),
        theme::of_context_name(info.color, STRONG),
    );
    line += Span::raw(" ");
    if width >= 100
        && let Some(version) = &info.server_version
    {
        line += span(format!("{version}  "), MUTED);
    }
    if app.playback.is_some() {
        line += span(format!("replay {}", now.time_of_day()), ACCENT.bold());
        return match model.health() {
            Health::Live => line,
            Health::Stale { since, .. } => {
                line + span(format!("  ○ gap {}", age(now.since(since))), BAD.bold())
            }
            _ => line + span("  ○ gap", BAD.bold()),
        };
    }
    line += link(&app.session);
    if info.read_only.is_some() {
        line += span("  read-only", CAUTION);
    }
    if info.recording == Some(Ok(())) {
        line += span("  recording", ACCENT);
    }
    line
}

pub fn link(Session { model, now, .. }: &Session) -> Span<'static> {
    match model.health() {
        Health::Loading => span("○ loading", MUTED),
        // Autoscalers, budgets and Events change what the rows and dialogs say.
        Health::Live if model.is_loading() => span("○ loading", MUTED),
        Health::Live => span("● live", GOOD),
        Health::Stale { since, .. } => {
            span(format!("○ stale {}", age(now.since(since))), BAD.bold())
        }
        Health::Unreachable(_) | Health::Unserved(_) => span("○ cannot read", BAD.bold()),
        Health::Forbidden(_) => span("○ not permitted", BAD.bold()),
    }
}

/// `▶ 2x ━━━━●───── 0:42 of 3:10`
fn progress(app: &App, playback: Playback, width: u16) -> Line<'static> {
    let (played, length) = (
        app.session.now.since(playback.start),
        playback.end.since(playback.start),
    );
    let mode = match app.speed() {
        _ if played >= length => "‖ end".into(),
        0 => format!("‖ paused, {}x", playback.speed),
        speed => format!("▶ {speed}x"),
    };
    let place = format!(" {} of {}", stopwatch(played), stopwatch(length));
    let track = usize::from(width).saturating_sub(18 + place.len());
    let behind =
        (track as u128 * played.min(length).as_millis() / length.as_millis().max(1)) as usize;
    line(format!("{mode:<15}"), ACCENT)
        + span("━".repeat(behind) + "●", ACCENT)
        + span("─".repeat(track - behind) + &place, MUTED)
}

/// Where there is no room the total goes first, and then the mildest states.
pub fn with_counts(mut line: Line<'static>, apps: &[&App], width: usize) -> Line<'static> {
    let room = width.saturating_sub(line.width());
    let needed = |counts: &[Span]| counts.iter().map(|count| count.width() + 3).sum::<usize>();
    let mut counts = troubles(apps);
    let workloads: usize = apps
        .iter()
        .flat_map(|app| app.workloads.states.values())
        .sum();
    let total = [span(count_of(workloads, "workload"), MUTED)];
    if workloads > 0 && needed(&total) + needed(&counts) <= room {
        counts.splice(..0, total);
    }
    while needed(&counts) > room {
        counts.pop();
    }
    line += Span::raw(" ".repeat((room + 2 - needed(&counts)).min(room)));
    for (index, count) in counts.into_iter().enumerate() {
        if index > 0 {
            line += span(" · ", MUTED);
        }
        line += count;
    }
    line
}

fn troubles(apps: &[&App]) -> Vec<Span<'static>> {
    let mut counts = Vec::new();
    if let count @ 1.. = apps
        .iter()
        .map(|app| app.session.model.unreadable_count())
        .sum::<usize>()
    {
        counts.push(span(format!("{count} unreadable"), CAUTION));
    }
    let mut states: Vec<(ShownState, usize)> = Vec::new();
    let counted = apps.iter().filter(|app| app.workloads.has_counts());
    let mut all = Vec::from_iter(counted.flat_map(|app| &app.workloads.states));
    all.sort();
    for (shown, count) in all {
        let looks_the_same = |it: ShownState| (it.sign(), it.word) == (shown.sign(), shown.word);
        match states.iter_mut().find(|(known, _)| looks_the_same(*known)) {
            Some((_, sum)) => *sum += count,
            None => states.push((*shown, *count)),
        }
    }
    for (shown, count) in states {
        let words = match shown.harm {
            Harm::None if shown.state == State::Complete => continue,
            Harm::None => format!("{count} {}", shown.word),
            _ => format!("{} {count} {}", shown.sign(), shown.word),
        };
        counts.push(span(words, shown.style()));
    }
    counts
}

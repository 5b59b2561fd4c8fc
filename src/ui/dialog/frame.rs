//! The write dialog's frame: its place, its keys, and the pods that it names.

use foldhash::HashMap;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect, Size};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Clear, Widget};

use super::contents::{details, essentials};
use super::fields::{fields, name_prompt, place};
use super::{Details, Dialog, OnEnter, Shown};
use crate::actions::shared::field::FieldValue;
use crate::model::{Pod, count_of};
use crate::ui::app::App;
use crate::ui::availability;
use crate::ui::pods::pod_table;
use crate::ui::theme::{self, ACCENT, CAUTION, FOCUS};
use crate::ui::widgets::hints::{Hint, add_hints, fixed};
use crate::ui::widgets::lines::{height_of, put, span};

const WIDEST: u16 = 100;
/// In less, a plan cannot be read, and so cannot be applied.
const SMALLEST: Size = Size::new(38, 3);

pub fn draw(app: &App, dialog: &Dialog, area: Rect, buffer: &mut Buffer) {
    let column = area.centered_horizontally(Constraint::Max(WIDEST));
    let width = column.width.saturating_sub(2);
    let mut lines = [place(app, dialog, width), fields(dialog, width)].concat();
    lines.extend(essentials(dialog, width));
    let essential = lines.len();
    if dialog.details.get() != Details::Hidden {
        lines.extend(dialog.plans().flat_map(|plan| details(plan, width)));
    }
    if dialog.details.get() == Details::AskedFor {
        dialog.details.set(Details::Shown);
        dialog.scroll.set(essential);
    }
    let prompt = Vec::from_iter(name_prompt(dialog));

    // Anchored at the top, so that it does not jump as it grows.
    let height = u16::try_from(lines.len() + prompt.len() + 2)
        .unwrap_or(u16::MAX)
        .min(area.height);
    let parts = Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]);
    let ([frame, _], [_, mut under]) = (column.layout(&parts), area.layout(&parts));
    let named = named_pods(app, dialog);
    let pods = pod_table::pane(
        app,
        "the pods named above",
        &named,
        named.len(),
        under.width,
        under.height,
    );
    if !pods.is_empty() {
        Clear.render(area, buffer);
        put(&mut under, buffer, pods);
    }
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(app.session.info.color.map_or(ACCENT, theme::of_context));
    let [mut page, mut below] = block
        .inner(frame)
        .layout(&Layout::vertical([Constraint::Fill(1), height_of(&prompt)]));

    let hidden = lines.len().saturating_sub(page.height.into());
    let top = dialog.scroll.get().min(hidden);
    dialog.scroll.set(top);
    note_sight(dialog, page, essential);
    let more = match hidden - top {
        0 => String::new(),
        lines => format!(" pgdn for {} ", count_of(lines, "more line")),
    };
    let title = span(format!(" {} ", dialog.form.title()), FOCUS);
    let mut keys = Line::default();
    add_hints(&mut keys, hints(app, dialog), width.into());
    Clear.render(frame, buffer);
    block
        .title(title)
        .title_top(Line::from(span(more, CAUTION)).right_aligned())
        .title_bottom(keys.style(Style::reset()))
        .render(frame, buffer);
    put(&mut page, buffer, lines.into_iter().skip(top));
    put(&mut below, buffer, prompt);
}

/// The certain before the tied.
fn named_pods<'a>(app: &'a App, dialog: &Dialog) -> Vec<&'a Pod> {
    let model = &app.session.model;
    let mut named: Vec<(bool, &Pod)> = Vec::new();
    for plan in dialog.plans() {
        let written = plan.writes.iter().map(|write| &*write.object().name);
        let mut is_tied: HashMap<&str, bool> = written.map(|name| (name, false)).collect();
        if let Some(victims) = &plan.victims {
            is_tied.extend(victims.tied.iter().map(|name| (&**name, true)));
            is_tied.extend(victims.certain.iter().map(|name| (&**name, false)));
        }
        if let Some((_, rollout)) = model.rollout(plan.workload) {
            let pods = rollout.all_pods(model);
            named.extend(pods.filter_map(|pod| Some((*is_tied.get(&*pod.name)?, pod))));
        }
    }
    named.sort_unstable_by_key(|(is_tied, pod)| (*is_tied, &pod.name));
    named.into_iter().map(|(_, pod)| pod).collect()
}

fn hints(app: &App, dialog: &Dialog) -> Vec<Hint> {
    let mut keys = Vec::new();
    if let Some(field) = dialog.focused() {
        keys.extend(dialog.form.shortcuts());
        if matches!(field.value, FieldValue::Choice { .. }) {
            keys.push(("← →", "choose"));
        }
        if !dialog.shows_tuning && dialog.fields.iter().any(|field| field.is_tuning) {
            keys.push(("tab", "tune"));
        } else if dialog.fields.len() > 1 {
            keys.push(("tab", "next field"));
        }
    }
    let has_commands = dialog.plans().any(|plan| !plan.commands.is_empty());
    match dialog.details.get() {
        Details::Hidden if has_commands => keys.push(("ctrl-d", "details")),
        Details::Hidden => {}
        _ => keys = vec![("ctrl-y", "copy command"), ("ctrl-d", "hide details")],
    }
    keys.extend(match dialog.on_enter() {
        _ if availability::in_the_way(app).is_some() => None,
        OnEnter::Nothing => None,
        OnEnter::ReadOn => Some(("enter", "read on")),
        OnEnter::AskForAName => Some(("enter", "confirm by name")),
        OnEnter::Apply => Some(("enter", "apply")),
    });
    keys.push(("esc", "cancel"));
    fixed(&keys)
}

fn note_sight(dialog: &Dialog, page: Rect, essential: usize) {
    let top = dialog.scroll.get();
    let seen_before = match dialog.shown.get() {
        Shown::Undrawn | Shown::TooSmall => 0,
        Shown::Partly(seen) => seen,
        Shown::Whole => essential,
    };
    // Lines that were jumped over have not been seen.
    let seen = if top <= seen_before {
        seen_before.max(top + usize::from(page.height))
    } else {
        seen_before
    };
    dialog.shown.set(
        if page.width < SMALLEST.width || page.height < SMALLEST.height {
            Shown::TooSmall
        } else if seen < essential {
            Shown::Partly(seen)
        } else {
            Shown::Whole
        },
    );
}

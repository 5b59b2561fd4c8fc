//! The Events of a workload, its revisions and its pods, with repeats folded.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::lines::{paragraph, span, tail, text};
use super::page::page;
use super::theme::{BAD, CAUTION, MUTED, PLAIN};
use crate::app::event_log::EventLog;
use crate::app::panel::Panel;
use crate::app::state::App;
use crate::model::{Link, Workload, age};

pub fn draw(
    app: &App,
    panel: &Panel,
    log: &EventLog,
    workload: &Workload,
    area: Rect,
    buffer: &mut Buffer,
) {
    let folded = log.folded();
    let mut lines = match &log.link {
        None | Some(Link::Loading) => text("Loading…", PLAIN, area.width),
        Some(Link::Forbidden(why)) => {
            text(&format!("Events are not permitted: {why}"), BAD, area.width)
        }
        Some(Link::Down { why, .. }) => text(&format!("Not live: {why}"), BAD, area.width),
        Some(_) if folded.is_empty() => text(
            "No events. The cluster keeps them for about an hour.",
            PLAIN,
            area.width,
        ),
        Some(_) => Vec::new(),
    };
    let reason_width = folded
        .iter()
        .map(|fold| fold.latest.reason.len())
        .max()
        .unwrap_or(0)
        .min(usize::from(area.width) / 4);
    for fold in &folded {
        let event = fold.latest;
        let lead = format!(
            " {:>4} {} {:reason_width$}  ",
            age(app.session.now.since(event.last_seen)),
            if event.warning { '!' } else { ' ' },
            tail(&event.reason, reason_width)
        );
        let others = if fold.objects > 1 {
            format!(" and {} more", fold.objects - 1)
        } else {
            String::new()
        };
        let repeats = if fold.count > 1 {
            format!(" ×{}", fold.count)
        } else {
            String::new()
        };
        let message = format!(
            "{}/{}{others}{repeats}: {}",
            event.about_kind.to_lowercase(),
            event.about_name,
            event.in_full()
        );
        lines.extend(paragraph(
            span(lead, if event.warning { CAUTION } else { MUTED }),
            &message,
            PLAIN,
            area.width,
        ));
    }
    page(
        panel,
        &format!("events of {}", workload.label(&app.session.scope)),
        "newest first",
        lines,
        area,
        buffer,
    );
}

//! A panel's heading and its scrolled text.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::lines::{put, rule};
use crate::app::panel::Panel;

/// A rule, and under it the part of the lines that the panel is scrolled to.
pub fn page(
    panel: &Panel,
    title: &str,
    detail: &str,
    lines: Vec<Line>,
    mut area: Rect,
    buffer: &mut Buffer,
) {
    let visible = panel.visible(lines.len(), area.height.saturating_sub(1).into());
    let position = (visible.len() < lines.len()).then(|| {
        format!(
            "lines {}–{} of {}",
            visible.start + 1,
            visible.end,
            lines.len()
        )
    });
    let detail: Vec<&str> = [detail, position.as_deref().unwrap_or_default()]
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect();
    let heading = rule(title, &detail.join(" · "), area.width);
    put(
        &mut area,
        buffer,
        std::iter::once(heading).chain(lines.into_iter().skip(visible.start)),
    );
}

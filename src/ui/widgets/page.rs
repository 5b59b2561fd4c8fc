//! A panel's heading and its scrolled text.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use std::cell::Cell;
use std::ops::Range;

use super::lines::{focused_rule, put};
use crate::ui::keymap::Movement;

/// Drawing clamps it, since only drawing knows how the text wraps.
#[derive(Debug, Default)]
pub struct Scroll {
    top: Cell<usize>,
    pub height: Cell<usize>,
    /// The panel's cursor has moved since it was last drawn.
    must_reveal: Cell<bool>,
}

impl Scroll {
    pub fn step(&self, movement: Movement) {
        self.top.update(|top| movement.from(top, self.height.get()));
    }

    pub fn follow_the_cursor(&self) {
        self.must_reveal.set(true);
    }

    /// Scrolls to the cursor's lines, if it has just moved there.
    pub fn reveal(&self, lines: Range<usize>) {
        if self.must_reveal.take() {
            let lowest = lines.end.saturating_sub(self.height.get());
            self.top.update(|top| top.max(lowest).min(lines.start));
        }
    }

    fn visible(&self, total: usize, height: usize) -> Range<usize> {
        let top = self.top.get().min(total.saturating_sub(height));
        self.top.set(top);
        self.height.set(height);
        top..total.min(top + height)
    }
}

/// A rule, and under it the part of the lines that the panel is scrolled to.
pub fn page(
    scroll: &Scroll,
    title: &str,
    detail: &str,
    lines: Vec<Line>,
    area: Rect,
    buffer: &mut Buffer,
) {
    scrolled(scroll, focused_rule, title, detail, lines, area, buffer);
}

/// The same under a rule of another kind.
pub fn scrolled(
    scroll: &Scroll,
    rule: fn(&str, &str, u16) -> Line<'static>,
    title: &str,
    detail: &str,
    lines: Vec<Line>,
    mut area: Rect,
    buffer: &mut Buffer,
) {
    let visible = scroll.visible(lines.len(), area.height.saturating_sub(1).into());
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

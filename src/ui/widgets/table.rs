//! Columns of fixed widths.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::lines::{fit, span};
use crate::ui::theme::{ACCENT, FOCUS, MUTED, STRONG};

#[derive(Clone, Copy)]
pub struct Column {
    title: &'static str,
    /// A column of no width is left out.
    pub width: usize,
    right_aligned: bool,
}

impl Column {
    pub fn left(title: &'static str, width: usize) -> Self {
        Self {
            title,
            width,
            right_aligned: false,
        }
    }

    pub fn right(title: &'static str, width: usize) -> Self {
        Self {
            title,
            width,
            right_aligned: true,
        }
    }
}

pub struct Table<const COLUMNS: usize> {
    pub columns: [Column; COLUMNS],
    pub gap: usize,
}

impl<const COLUMNS: usize> Table<COLUMNS> {
    pub fn new(columns: [Column; COLUMNS], width: u16) -> Self {
        Self {
            columns,
            gap: gap(width),
        }
    }

    /// What is left of the width for one more column.
    pub fn spare(&self, width: u16) -> usize {
        let shown = self.columns.iter().filter(|column| column.width > 0);
        let used: usize = shown.map(|column| column.width + self.gap).sum();
        usize::from(width).saturating_sub(1 + used)
    }

    pub fn heading(&self) -> Line<'static> {
        self.row(false, self.titles())
    }

    pub fn titles(&self) -> [Line<'static>; COLUMNS] {
        self.columns.map(|column| span(column.title, MUTED).into())
    }

    pub fn row(&self, selected: bool, cells: [Line<'static>; COLUMNS]) -> Line<'static> {
        let mut line = Line::from(span(if selected { "▌" } else { " " }, ACCENT));
        let shown = self.columns.iter().zip(cells);
        let shown = shown.filter(|(column, _)| column.width > 0);
        // Written only once something follows it, so that a row does not end in spaces.
        let mut padding = 0;
        for (index, (column, cell)) in shown.enumerate() {
            let cell = fit(cell, column.width);
            let spare = column.width.saturating_sub(cell.width());
            let before = if column.right_aligned { spare } else { 0 };
            if selected && index == 0 {
                let [before, after] = [before, spare - before].map(|it| " ".repeat(it));
                line += span(format!("{before}{cell}{after}"), FOCUS);
            } else if cell.width() > 0 {
                line += Span::raw(" ".repeat(padding + before));
                line.extend(cell.spans);
                padding = spare - before;
            } else {
                padding += spare;
            }
            padding += self.gap;
        }
        line.style(if selected { STRONG } else { Style::new() })
    }
}

/// The space between columns.
pub fn gap(width: u16) -> usize {
    if width >= 100 { 2 } else { 1 }
}

pub fn cell(text: impl ToString, style: Style) -> Line<'static> {
    span(text, style).into()
}

/// A zero recedes, so that the eye finds the others.
pub fn count(number: u32, style: Style) -> Line<'static> {
    cell(number, if number == 0 { MUTED } else { style })
}

#[test]
fn wide_characters_keep_the_columns_aligned() {
    let table = Table::new([Column::left("A", 6), Column::right("B", 2)], 80);
    for text in ["ab", "日本", "日本語です"] {
        assert_eq!(table.row(false, [text.into(), "1".into()]).width(), 10);
    }
}

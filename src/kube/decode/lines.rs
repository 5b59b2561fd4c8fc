//! Splits a stream into lines of bounded length.

use crate::model::{Text, clean};

/// The size at which container runtimes split a log line.
pub const LOG_LINE_LIMIT: usize = 16 << 10;

pub struct Lines {
    partial: Vec<u8>,
    limit: usize,
    /// The rest of an overlong line is being dropped.
    skipping: bool,
}

pub enum Line<'a> {
    Whole(&'a [u8]),
    /// Its start, given as soon as it passes the limit.
    Overlong(&'a [u8]),
}

impl Lines {
    pub fn new(limit: usize) -> Self {
        Self {
            partial: Vec::new(),
            limit,
            skipping: false,
        }
    }

    pub fn push<E>(
        &mut self,
        mut chunk: &[u8],
        mut each: impl FnMut(Line) -> Result<(), E>,
    ) -> Result<(), E> {
        while !chunk.is_empty() {
            let end = memchr::memchr(b'\n', chunk);
            let piece = &chunk[..end.unwrap_or(chunk.len())];
            chunk = &chunk[end.map_or(chunk.len(), |end| end + 1)..];
            if self.skipping {
                self.skipping = end.is_none();
            } else if self.partial.len() + piece.len() > self.limit {
                self.partial
                    .extend_from_slice(&piece[..self.limit - self.partial.len()]);
                self.skipping = end.is_none();
                each(Line::Overlong(&std::mem::take(&mut self.partial)))?;
            } else if end.is_none() {
                self.partial.extend_from_slice(piece);
            } else if self.partial.is_empty() {
                each(Line::Whole(piece))?;
            } else {
                self.partial.extend_from_slice(piece);
                each(Line::Whole(&std::mem::take(&mut self.partial)))?;
            }
        }
        Ok(())
    }

    pub fn unfinished(&self) -> &[u8] {
        &self.partial
    }
}

pub struct LogDecoder(Lines);

impl Default for LogDecoder {
    fn default() -> Self {
        Self(Lines::new(LOG_LINE_LIMIT))
    }
}

impl LogDecoder {
    pub fn push(&mut self, chunk: &[u8]) -> Vec<Text> {
        let mut lines = Vec::new();
        let Ok(()) = self.0.push::<std::convert::Infallible>(chunk, |line| {
            lines.push(match line {
                Line::Whole(bytes) => log_text(bytes),
                Line::Overlong(bytes) => {
                    log_text(bytes) + &format!("… [cut at {} KiB]", LOG_LINE_LIMIT >> 10)
                }
            });
            Ok(())
        });
        lines
    }

    /// The last line, if it had no line end.
    pub fn finish(self) -> Option<Text> {
        Some(self.0.unfinished())
            .filter(|rest| !rest.is_empty())
            .map(log_text)
    }
}

/// Colour codes are common in logs, and would be noise if made visible.
fn log_text(bytes: &[u8]) -> Text {
    clean(&anstream::adapter::strip_str(String::from_utf8_lossy(bytes).trim_end()).to_string())
}

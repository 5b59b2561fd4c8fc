//! Standard output and error, which may be pipes that close.

use clap::ValueEnum;
use serde::Serialize;
use serde_json::Value;
use std::io::{ErrorKind, Write};
use unicode_width::UnicodeWidthStr;

use super::exit::{Exit, Failure};
use super::names::as_names;
use crate::model::to_ascii;

/// How a shell reports a program whose reader has gone.
pub const PIPE_CLOSED: Exit = Exit::Signal(13);

pub enum Printout {
    Text(String),
    Document(Value),
    /// One of a stream of documents.
    Event(Value),
}

#[derive(Clone, Copy, Default)]
pub struct Output {
    pub ascii: bool,
    pub style: Style,
    /// One of several. It begins each line of text, and is a field of each event.
    pub context: Option<&'static str>,
}

impl Output {
    /// The name is kept until the run ends, so that an `Output` can still be copied.
    pub fn of_context(self, context: &str) -> Self {
        Self {
            context: Some(String::from(context).leak()),
            ..self
        }
    }

    pub fn print(self, text: &str) -> Result<Exit, Failure> {
        write_out(&self.as_shown(text))
    }

    /// As JSON, YAML or names.
    pub fn print_document(self, document: &impl Serialize) -> Result<Exit, Failure> {
        write_out(&self.styled(document, serde_json::to_string_pretty))
    }

    /// One of a stream of documents. As JSON, it takes one line.
    pub fn print_event(self, document: &impl Serialize) -> Result<Exit, Failure> {
        write_out(&self.as_an_event(document))
    }

    pub fn print_all(self, printouts: &[Printout]) -> Result<Exit, Failure> {
        let shown = printouts.iter().map(|printout| match printout {
            Printout::Text(text) => self.as_shown(text),
            Printout::Document(document) => self.styled(document, serde_json::to_string_pretty),
            Printout::Event(document) => self.as_an_event(document),
        });
        write_out(&String::from_iter(shown))
    }

    fn as_an_event(self, document: &impl Serialize) -> String {
        let Some(context) = self.context else {
            return self.styled(document, serde_json::to_string);
        };
        let mut marked = serde_json::to_value(document).unwrap_or_default();
        marked["context"] = context.into();
        self.styled(&marked, serde_json::to_string)
    }

    fn styled<Document: Serialize>(
        self,
        document: &Document,
        to_json: fn(&Document) -> serde_json::Result<String>,
    ) -> String {
        let value = || serde_json::to_value(document).unwrap_or_default();
        match self.style {
            Style::Name => as_names(&value()),
            Style::Yaml => {
                let yaml = serde_saphyr::to_string(&value()).unwrap_or_default();
                without_runner_commands(&format!("---\n{yaml}"))
            }
            // `##` occurs only in strings, where this spelling means the same.
            _ => {
                to_json(document)
                    .unwrap_or_default()
                    .replace("##", r"#\u0023")
                    + "\n"
            }
        }
    }

    pub fn format(self) -> Format {
        match self.style {
            Style::Text | Style::Wide => Format::Text,
            Style::Json | Style::Yaml | Style::Name => Format::Json,
        }
    }

    pub fn warn(self, text: &str) {
        std::io::stderr()
            .write_all(self.as_shown(text).as_bytes())
            .ok();
    }

    fn as_shown(self, text: &str) -> String {
        let text = match self.context {
            Some(context) => {
                let lines = text.lines().map(|line| format!("[{context}] {line}"));
                without_runner_commands(&Vec::from_iter(lines).join("\n"))
            }
            None => without_runner_commands(text),
        };
        let characters = text.chars().chain(['\n']);
        if self.ascii {
            characters.map(to_ascii).collect()
        } else {
            characters.collect()
        }
    }
}

/// A CI runner obeys a line that begins with `::`, and `##vso[` or the like anywhere. Text from the
/// cluster can hold either, so a space is put in.
fn without_runner_commands(text: &str) -> String {
    let is_a_command = |rest: &str| {
        rest.trim_start_matches(char::is_alphabetic)
            .starts_with('[')
    };
    let mut safe = String::with_capacity(text.len());
    let mut is_at_a_lines_start = true;
    for (index, character) in text.char_indices() {
        safe.push(character);
        let rest = &text[index..];
        if (is_at_a_lines_start && rest.starts_with("::"))
            || rest.strip_prefix("##").is_some_and(is_a_command)
        {
            safe.push(' ');
        }
        is_at_a_lines_start =
            character == '\n' || (is_at_a_lines_start && character.is_whitespace());
    }
    safe
}

fn write_out(text: &str) -> Result<Exit, Failure> {
    after_printing(std::io::stdout().write_all(text.as_bytes()))
}

pub fn after_printing(written: std::io::Result<()>) -> Result<Exit, Failure> {
    match written {
        Ok(()) => Ok(Exit::Done),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(PIPE_CLOSED),
        Err(error) => Err(error.into()),
    }
}

/// Returns once nobody reads standard output. Without it, a quiet cluster would keep us running for
/// ever.
pub async fn closed() {
    #[cfg(unix)]
    {
        use std::os::fd::AsFd;
        use tokio::net::unix::pipe::Sender;
        if let Ok(stdout) = std::io::stdout()
            .as_fd()
            .try_clone_to_owned()
            .and_then(Sender::from_owned_fd_unchecked)
            && stdout.ready(tokio::io::Interest::ERROR).await.is_ok()
        {
            return;
        }
    }
    std::future::pending().await
}

/// `--output`.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Style {
    #[default]
    #[value(alias = "")]
    Text,
    Wide,
    Json,
    Yaml,
    Name,
}

/// YAML and names are made from the JSON document.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Format {
    #[default]
    Text,
    Json,
}

pub fn aligned<const COLUMNS: usize>(rows: &[[String; COLUMNS]]) -> Vec<String> {
    let widths: [usize; COLUMNS] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].width())
            .max()
            .unwrap_or(0)
    });
    let pad =
        |(cell, width): (&String, usize)| format!("{cell}{}", " ".repeat(width + 2 - cell.width()));
    rows.iter()
        .map(|row| {
            row.iter()
                .zip(widths)
                .map(pad)
                .collect::<String>()
                .trim_end()
                .into()
        })
        .collect()
}

/// Of every JSON document.
pub const VERSION: u32 = 1;

#[test]
fn no_line_is_a_command_to_a_ci_runner() {
    assert_eq!(
        without_runner_commands("## Title\n  ::error::a\nb ::c ###vso[d] ##[e]"),
        "## Title\n  : :error::a\nb ::c ## #vso[d] # #[e]"
    );
}

//! Standard output and error, which may be pipes that close.

use std::io::{ErrorKind, Write};

use crate::cli::exit::{Exit, Failure};
use crate::cli::flags::Style;
use crate::model::to_ascii;
use crate::report::format::Format;
use crate::report::restyled::{as_names, as_yaml};

/// How a shell reports a program whose reader has gone.
pub const PIPE_CLOSED: Exit = Exit::Signal(13);

#[derive(Clone, Copy, Default)]
pub struct Output {
    pub ascii: bool,
    pub style: Style,
}

impl Output {
    /// `text` is in [`Self::format`].
    pub fn print(self, text: &str) -> Result<Exit, Failure> {
        let restyled = match self.style {
            Style::Text | Style::Wide => self.as_shown(text),
            // It occurs only in strings, where this spelling means the same.
            Style::Json => format!("{text}\n").replace("##", r"#\u0023"),
            Style::Yaml => without_runner_commands(&as_yaml(text)),
            Style::Name => as_names(text),
        };
        after_printing(std::io::stdout().write_all(restyled.as_bytes()))
    }

    pub fn print_lines(self, lines: &[String]) -> Result<Exit, Failure> {
        if lines.is_empty() {
            Ok(Exit::Done)
        } else {
            self.print(&lines.join("\n"))
        }
    }

    pub fn format(self) -> Format {
        self.style.format()
    }

    pub fn warn(self, text: &str) {
        std::io::stderr()
            .write_all(self.as_shown(text).as_bytes())
            .ok();
    }

    fn as_shown(self, text: &str) -> String {
        let text = without_runner_commands(text);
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

#[test]
fn no_line_is_a_command_to_a_ci_runner() {
    assert_eq!(
        without_runner_commands("## Title\n  ::error::a\nb ::c ###vso[d] ##[e]"),
        "## Title\n  : :error::a\nb ::c ## #vso[d] # #[e]"
    );
}

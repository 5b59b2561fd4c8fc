//! Standard output and error, which may be pipes that close.

use std::io::{ErrorKind, Write};

use crate::cli::{Exit, Failure, Style};
use crate::report::{Format, as_names, as_yaml};
use crate::words::to_ascii;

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
            Style::Json => format!("{text}\n"),
            Style::Yaml => as_yaml(text),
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
        let characters = text.chars().chain(['\n']);
        if self.ascii {
            characters.map(to_ascii).collect()
        } else {
            characters.collect()
        }
    }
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

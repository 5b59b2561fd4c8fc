//! Standard output and error, which may be pipes that close.

use std::io::{ErrorKind, Write};

use crate::cli::{Exit, Failure};
use crate::report::Format;
use crate::words::to_ascii;

/// How a shell reports a program whose reader has gone.
pub const PIPE_CLOSED: Exit = Exit::Signal(13);

#[derive(Clone, Copy)]
pub struct Output {
    pub ascii: bool,
}

impl Output {
    pub fn print(self, text: &str) -> Result<Exit, Failure> {
        after_printing(self.write(std::io::stdout(), text))
    }

    pub fn print_lines(self, lines: &[String]) -> Result<Exit, Failure> {
        if lines.is_empty() {
            Ok(Exit::Done)
        } else {
            self.print(&lines.join("\n"))
        }
    }

    /// JSON is for programs, and stays as it is.
    pub fn for_format(self, format: Format) -> Self {
        Self {
            ascii: self.ascii && format == Format::Text,
        }
    }

    pub fn warn(self, text: &str) {
        self.write(std::io::stderr(), text).ok();
    }

    fn write(self, mut stream: impl Write, text: &str) -> std::io::Result<()> {
        let text: String = text
            .chars()
            .map(|character| {
                if self.ascii {
                    to_ascii(character)
                } else {
                    character
                }
            })
            .collect();
        stream.write_all((text + "\n").as_bytes())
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

//! How a run ends.

use std::process::ExitCode;

use crate::plan::refusal::Refusal;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Done,
    /// The rollout failed, or the change was refused.
    Failed,
    Usage,
    TimedOut,
    Unreadable,
    Panicked,
    Signal(i32),
}

impl Exit {
    pub fn because(self, message: impl ToString) -> Failure {
        Failure {
            exit: self,
            message: message.to_string(),
        }
    }

    pub fn finish(self) -> ExitCode {
        ExitCode::from(match self {
            Self::Done => 0,
            Self::Failed => 1,
            Self::Usage => 2,
            Self::TimedOut => 3,
            Self::Unreadable => 4,
            Self::Panicked => 101,
            Self::Signal(signal) => 128 + signal as u8,
        })
    }
}

#[derive(Debug)]
pub struct Failure {
    pub exit: Exit,
    pub message: String,
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Exit::Failed.because(refusal)
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Exit::Failed.because(format!("cannot write the output: {error}"))
    }
}

//! Signals, as a stream for a loop that can tidy up first.

use futures::StreamExt;
use futures::stream::{self, LocalBoxStream};

use crate::cli::exit::{Exit, Failure};
use crate::kube::connect::oidc::leave_signals_to_the_run;

#[derive(Clone, Copy, Debug)]
pub enum Signal {
    End(i32),
    #[cfg(unix)]
    Suspend,
}

impl Signal {
    /// `None` once the shell has continued the process.
    pub fn exit_or_suspend(self) -> Option<Exit> {
        match self {
            Self::End(number) => Some(Exit::Signal(number)),
            #[cfg(unix)]
            Self::Suspend => {
                suspend();
                None
            }
        }
    }
}

pub type Signals = LocalBoxStream<'static, Signal>;

#[cfg(unix)]
pub fn listen() -> Result<Signals, Failure> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};
    let mut all = stream::SelectAll::new();
    for number in [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP] {
        let mut listener = tokio::signal::unix::signal(number.into()).map_err(cannot_listen)?;
        let signal = if number == SIGTSTP {
            Signal::Suspend
        } else {
            Signal::End(number)
        };
        let arrivals = stream::poll_fn(move |context| listener.poll_recv(context));
        all.push(arrivals.map(move |()| signal));
    }
    leave_signals_to_the_run();
    Ok(all.boxed_local())
}

#[cfg(windows)]
pub fn listen() -> Result<Signals, Failure> {
    let mut listener = tokio::signal::windows::ctrl_c().map_err(cannot_listen)?;
    let arrivals = stream::poll_fn(move |context| listener.poll_recv(context));
    leave_signals_to_the_run();
    Ok(arrivals.map(|()| Signal::End(2)).boxed_local())
}

fn cannot_listen(error: std::io::Error) -> Failure {
    Exit::Failed.because(format!("cannot listen for signals: {error}"))
}

/// Returns when the shell continues the process.
pub fn suspend() {
    #[cfg(unix)]
    signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGTSTP).ok();
}

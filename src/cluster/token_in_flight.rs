//! An issuer takes each refresh token once. To end the run between sending one and saving the next
//! would log the user out.

use signal_hook::consts::TERM_SIGNALS;
use signal_hook::{flag, low_level};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock, Once};
use tokio::sync::{RwLock, RwLockReadGuard};

static UNSAVED: RwLock<()> = RwLock::const_new(());

static RUN_HANDLES_SIGNALS: AtomicBool = AtomicBool::new(false);

static SIGNAL_ENDS_THE_RUN: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

static DELAYED_SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// While it lives, a signal that would end the run is delayed.
pub struct TokenInFlight {
    _unsaved: RwLockReadGuard<'static, ()>,
}

impl TokenInFlight {
    pub async fn begin() -> Self {
        static REGISTER: Once = Once::new();
        SIGNAL_ENDS_THE_RUN.store(false, SeqCst);
        REGISTER.call_once(|| {
            for &signal in TERM_SIGNALS {
                flag::register_conditional_default(signal, SIGNAL_ENDS_THE_RUN.clone()).ok();
                flag::register_usize(signal, DELAYED_SIGNAL.clone(), signal as usize).ok();
            }
        });
        Self {
            _unsaved: UNSAVED.read().await,
        }
    }
}

impl Drop for TokenInFlight {
    fn drop(&mut self) {
        if RUN_HANDLES_SIGNALS.load(SeqCst) {
            return;
        }
        SIGNAL_ENDS_THE_RUN.store(true, SeqCst);
        if let signal @ 1.. = DELAYED_SIGNAL.load(SeqCst) {
            low_level::emulate_default_handler(signal as i32).ok();
        }
    }
}

/// The run then ends by itself, after [`tokens_are_saved`].
pub fn leave_signals_to_the_run() {
    RUN_HANDLES_SIGNALS.store(true, SeqCst);
    SIGNAL_ENDS_THE_RUN.store(false, SeqCst);
}

pub async fn tokens_are_saved() {
    drop(UNSAVED.write().await);
}

//! A panic in any task ends the process, or a screen would go on showing what that task fed it. A
//! loop that may have paused a Deployment gets to resume it first.

use futures::FutureExt;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, Ordering};
use tokio::sync::Notify;

static IS_CAUGHT: AtomicBool = AtomicBool::new(false);

static HAS_PANICKED: AtomicBool = AtomicBool::new(false);

static PANIC: Notify = Notify::const_new();

pub fn install_hook() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if crate::kube::yaml::is_parsing() {
            return;
        }
        report(panic);
        HAS_PANICKED.store(true, Ordering::Relaxed);
        if !IS_CAUGHT.load(Ordering::Relaxed) {
            std::process::exit(101);
        }
        PANIC.notify_one();
    }));
}

pub fn has_panicked() -> bool {
    HAS_PANICKED.load(Ordering::Relaxed)
}

/// `None` after a panic, here or in another task. What `work` was changing may then be half done.
pub async fn catch<Work: Future>(work: Work) -> Option<Work::Output> {
    IS_CAUGHT.store(true, Ordering::Relaxed);
    let outcome = tokio::select! {
        biased;
        () = PANIC.notified() => None,
        outcome = AssertUnwindSafe(work).catch_unwind() => outcome.ok(),
    };
    IS_CAUGHT.store(false, Ordering::Relaxed);
    outcome
}

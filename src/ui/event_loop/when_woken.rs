//! Polls a stream only once it has asked for that.

use futures::task::AtomicWaker;
use futures::{Stream, StreamExt};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};

/// Each poll of termina's stream spins on a lock, and a long list makes thousands. `SelectAll` would
/// not do: it changes its waker with each item, and termina keeps the first that it was given.
pub struct WhenWoken<Inner> {
    inner: Inner,
    alarm: Arc<Alarm>,
}

struct Alarm {
    has_rung: AtomicBool,
    task: AtomicWaker,
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.has_rung.store(true, SeqCst);
        self.task.wake();
    }
}

impl<Inner> WhenWoken<Inner> {
    pub fn new(inner: Inner) -> Self {
        let alarm = Arc::new(Alarm {
            has_rung: true.into(),
            task: AtomicWaker::new(),
        });
        Self { inner, alarm }
    }
}

impl<Inner: Stream + Unpin> Stream for WhenWoken<Inner> {
    type Item = Inner::Item;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Self::Item>> {
        self.alarm.task.register(context.waker());
        if !self.alarm.has_rung.swap(false, SeqCst) {
            return Poll::Pending;
        }
        let waker = Waker::from(self.alarm.clone());
        let polled = self.inner.poll_next_unpin(&mut Context::from_waker(&waker));
        if polled.is_ready() {
            self.alarm.has_rung.store(true, SeqCst);
        }
        polled
    }
}

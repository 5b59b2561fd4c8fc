//! A task's output as a stream.

use futures::stream::{self, LocalBoxStream};
use futures::{FutureExt, StreamExt};
use tokio::sync::mpsc::{Sender, channel};

/// The task runs ahead by at most `backlog` items, so a slow reader slows it and
/// nothing is dropped. It ends with the stream, and its panic is the reader's.
pub fn produced<Item: 'static, Task: Future<Output = ()> + 'static>(
    backlog: usize,
    task: impl FnOnce(Sender<Item>) -> Task,
) -> LocalBoxStream<'static, Item> {
    let (sender, mut receiver) = channel(backlog);
    let (task, handle) = task(sender).remote_handle();
    tokio::task::spawn_local(task);
    let items = stream::poll_fn(move |context| receiver.poll_recv(context));
    items
        .chain(handle.map(|()| stream::empty()).flatten_stream())
        .boxed_local()
}

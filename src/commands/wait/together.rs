//! How many contexts of one `wait` have yet to finish. Those that have finished keep watching until
//! none is left, since a release can break there meanwhile.

use tokio::sync::watch;

#[derive(Default)]
pub struct Together(watch::Sender<usize>);

/// One context that has not finished, for as long as this lives.
pub struct Unfinished<'a>(&'a Together);

impl Together {
    pub fn unfinished(&self) -> Unfinished<'_> {
        self.0.send_modify(|count| *count += 1);
        Unfinished(self)
    }

    pub async fn all_have_finished(&self) {
        self.0.subscribe().wait_for(|count| *count == 0).await.ok();
    }
}

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        self.0.0.send_modify(|count| *count -= 1);
    }
}

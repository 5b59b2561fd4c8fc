//! All that `status` reads of one cluster.

use crate::cli::exit::Failure;
use crate::kube::watch::follow::Following;
use crate::kube::watch::resources::Watcher;
use crate::run::connection::Connection;
use crate::run::live::{Live, OPTIONAL_TIMEOUT};
use crate::session::reader::Attention;

pub async fn load(connection: &Connection, following: Following) -> Result<Live, Failure> {
    let mut live = Live::load(connection, Watcher::Status, following).await?;
    let named = live
        .session
        .shown()
        .filter(|_| connection.scope.names_each());
    let named = named.map(|subject| subject.workload.uid).collect();
    live.attend_to(Attention::Workloads(named)).await;
    live.watch_nodes(OPTIONAL_TIMEOUT).await;
    Ok(live)
}

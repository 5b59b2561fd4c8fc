//! What the dashboard reads on request. Dropping the stream ends the fetch.

use super::connection::{Connection, native_support};
use crate::app::{Fetch, Fetched};
use crate::cluster::{Api, ApiError, LogRequest, Writer, produced};
use futures::stream::LocalBoxStream;

pub type Fetching = LocalBoxStream<'static, Fetched>;

pub fn start_fetch(fetch: Fetch, connection: &Connection) -> Fetching {
    let (api, writer) = (connection.api.clone(), connection.writer.clone());
    produced(8, async move |sender| {
        let deliver = async |fetched| drop(sender.send(fetched).await);
        let last = perform(fetch, api, writer, &deliver).await;
        deliver(last.unwrap_or_else(|error| Fetched::Failed(error.text()))).await;
    })
}

async fn perform(
    fetch: Fetch,
    api: Api,
    writer: Option<Writer>,
    deliver: &impl AsyncFn(Fetched),
) -> Result<Fetched, ApiError> {
    Ok(match fetch {
        Fetch::Namespaces => Fetched::Namespaces(api.namespaces().await?),
        Fetch::History(workload, kind, selector) => {
            Fetched::History(api.revision_history(&workload, kind, &selector).await?)
        }
        Fetch::NativeSupport(workload) => {
            Fetched::NativeSupport(native_support(writer.as_ref(), &workload).await)
        }
        Fetch::Events { namespace } => {
            api.follow_events(namespace, async |batch| {
                deliver(Fetched::Events(batch)).await
            })
            .await;
            Fetched::Events(Vec::new())
        }
        Fetch::Log {
            pod,
            container,
            previous,
        } => {
            let container = match container {
                Some(container) => container,
                None => {
                    let choice = api.containers(&pod).await?;
                    let first = choice.names[choice.first].clone();
                    deliver(Fetched::Containers(choice)).await;
                    first
                }
            };
            let request = LogRequest {
                pod: &pod,
                container: &container,
                previous,
            };
            api.follow_log(request, async |lines| {
                deliver(Fetched::LogLines(lines)).await
            })
            .await?;
            Fetched::LogEnded
        }
    })
}

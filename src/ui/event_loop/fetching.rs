//! What the dashboard reads on request. Dropping the stream ends the fetch.

use futures::future::join_all;
use futures::stream::LocalBoxStream;

use crate::actions::shared::form::{Fetch, Fetched};
use crate::kube::api::Api;
use crate::kube::error::ApiError;
use crate::kube::fetch::{self, LogRequest};
use crate::kube::watch::follow::{follow_events, produced};
use crate::kube::write::Writer;
use crate::run::connection::{Connection, cordoning, native_support};

pub type Fetching = LocalBoxStream<'static, Fetched>;

pub fn start_fetch(parts: Vec<Fetch>, connection: &Connection) -> Fetching {
    let (api, writer) = (connection.api.clone(), connection.writer.clone());
    produced(8, async move |sender| {
        let deliver = async |fetched| drop(sender.send(fetched).await);
        let run = async |part| {
            let last = perform(part, api.clone(), writer.clone(), &deliver).await;
            deliver(last.unwrap_or_else(|error| Fetched::Failed(error.text()))).await;
        };
        join_all(parts.into_iter().map(run)).await;
    })
}

async fn perform(
    fetch: Fetch,
    api: Api,
    writer: Option<Writer>,
    deliver: &impl AsyncFn(Fetched),
) -> Result<Fetched, ApiError> {
    Ok(match fetch {
        Fetch::Namespaces => Fetched::Namespaces(fetch::namespaces(&api).await?),
        Fetch::History(query) => Fetched::History(fetch::revision_history(&api, &query).await?),
        Fetch::Histories(queries) => {
            Fetched::Histories(fetch::revision_histories(&api, queries).await)
        }
        Fetch::NativeSupport(workload) => {
            Fetched::NativeSupport(native_support(writer.as_ref(), &workload).await)
        }
        Fetch::Template(workload, kind) => {
            Fetched::Template(fetch::template(&api, &workload, kind).await?)
        }
        Fetch::Annotations(objects) => {
            Fetched::Annotations(fetch::annotations(&api, objects).await?)
        }
        Fetch::Cordoning(node) => Fetched::Cordoning(cordoning(&api, writer.as_ref(), &node).await),
        Fetch::LogTail(log_source) => Fetched::LogTail(
            fetch::log_tail(&api, &log_source)
                .await
                .map_err(|error| error.text()),
        ),
        Fetch::Events { namespace } => {
            follow_events(api, namespace, async |batch| {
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
                    let choice = fetch::containers(&api, &pod).await?;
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
            fetch::follow_log(&api, request, async |lines| {
                deliver(Fetched::LogLines(lines)).await
            })
            .await?;
            Fetched::LogEnded
        }
    })
}

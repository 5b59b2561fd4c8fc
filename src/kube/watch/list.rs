//! Lists one resource, page by page.

use bytes::Bytes;
use http::header::{ACCEPT, ACCEPT_ENCODING};
use std::time::Duration;
use tokio::runtime::Handle;
use tokio::time::{Instant, sleep, timeout};

use crate::kube::api::{AnswerBody, Api, Request, collection_path, with_query};
use crate::kube::decode::{Encoding, ListReader};
use crate::kube::error::ApiError;
use crate::model::{Event, Resource, Text};

const LIST_PAUSE: Duration = Duration::from_millis(10);
/// A shorter page has more to lose from a pause than to gain.
const LONG_PAGE: usize = 1 << 20;
/// Nothing is known of the link yet, so the first page is compressed, and short.
const FIRST_PAGE_SIZE: &str = "500";
const PAGE_SIZE: &str = "5000";
/// In bytes a second. Below it, compression saves more time than it takes.
const FAST: f64 = 12e6;

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub resource: Resource,
    pub namespace: Option<Text>,
    pub labels: String,
    pub fields: String,
    pub is_recorded: bool,
}

impl Query {
    pub fn path(&self, parameters: &[(&str, &str)]) -> String {
        let Self {
            resource,
            namespace,
            labels,
            fields,
            ..
        } = self;
        let selectors = [
            ("labelSelector", labels.as_str()),
            ("fieldSelector", fields.as_str()),
        ];
        with_query(
            &collection_path(*resource, namespace.as_deref()),
            &[&selectors, parameters].concat(),
        )
    }
}

/// Returns the version to watch from.
pub async fn list(
    api: &Api,
    query: &Query,
    limit: Duration,
    mut emit: impl AsyncFnMut(&mut Vec<Event>),
) -> Result<Text, ApiError> {
    let resource = query.resource;
    let mut events = vec![Event::ListStarted(resource)];
    let (mut next_page, mut is_fast) = (Text::default(), true);
    loop {
        let is_first = next_page.is_empty();
        let size = if is_first { FIRST_PAGE_SIZE } else { PAGE_SIZE };
        let mut request = Request::get(query.path(&[("limit", size), ("continue", &next_page)]));
        request
            .headers
            .push((ACCEPT, Encoding::to_accept(resource)));
        let is_plain = !is_first && is_fast && api.is_near().await;
        if is_plain {
            request.headers.push((ACCEPT_ENCODING, "identity"));
        }
        let mut answer = api.send(&request, limit).await?;
        let mut reader = ListReader::new(resource, answer.encoding, query.is_recorded);
        let (mut received, began) = (0, Instant::now());
        while let Some(chunk) = next_of_list(&mut answer, limit, received).await? {
            received += chunk.len();
            reader.push(&chunk, &mut events)?;
            emit(&mut events).await;
        }
        is_fast &= !is_plain || received as f64 > FAST * began.elapsed().as_secs_f64();
        let page = reader.finish(&mut events)?;
        next_page = page.next;
        if next_page.is_empty() {
            events.push(Event::ListFinished(resource));
        }
        emit(&mut events).await;
        if next_page.is_empty() {
            return Ok(page.version);
        }
    }
}

/// A server that writes more slowly than we decode would wake us for every few kB, at a cost to us
/// both. So whenever we have caught up with it, we let the socket fill for a moment.
async fn next_of_list(
    answer: &mut AnswerBody,
    limit: Duration,
    received: usize,
) -> Result<Option<Bytes>, ApiError> {
    let times_idle = || Handle::current().metrics().worker_park_count(0);
    let before = times_idle();
    let chunk = timeout(limit, answer.chunk())
        .await
        .unwrap_or(Err(ApiError::TimedOut(limit)))?;
    if received > LONG_PAGE && chunk.is_some() && times_idle() > before {
        sleep(LIST_PAUSE).await;
    }
    Ok(chunk)
}

#[cfg(test)]
mod tests {
    use super::*;
    use kube::client::Body;
    use serde_json::json;
    use std::convert::Infallible;
    use std::sync::{Arc, Mutex};

    /// The `Accept-Encoding` that we set for each of three pages, from a server so far away.
    /// Where we set none, kube asks for gzip.
    async fn encodings(round_trip: Duration) -> Vec<Option<String>> {
        let asked = Arc::<Mutex<Vec<_>>>::default();
        let log = asked.clone();
        let server = tower::service_fn(move |request: http::Request<Body>| {
            let mut log = log.lock().unwrap();
            if request.uri().path().ends_with("/pods") {
                let encoding = request.headers().get(ACCEPT_ENCODING);
                log.push(encoding.map(|it| it.to_str().unwrap().to_owned()));
            }
            let next = if log.len() < 3 { "more" } else { "" };
            let page = json!({"metadata": {"resourceVersion": "1", "continue": next}, "items": []});
            async move {
                sleep(round_trip).await;
                let body = Body::from(page.to_string().into_bytes());
                Ok::<_, Infallible>(http::Response::new(body))
            }
        });
        let api = Api::from_client(kube::Client::new(server, "shop"));
        let query = Query {
            resource: Resource::Pods,
            namespace: None,
            labels: String::new(),
            fields: String::new(),
            is_recorded: false,
        };
        let listed = list(&api, &query, api.timeout(), async |_| {}).await;
        assert_eq!(listed.unwrap(), "1");
        asked.lock().unwrap().clone()
    }

    #[tokio::test(start_paused = true)]
    async fn later_pages_are_compressed_only_from_afar() {
        let plain = Some("identity".to_owned());
        let near = encodings(Duration::from_millis(25)).await;
        assert_eq!(near, [None, plain.clone(), plain]);
        let far = encodings(Duration::from_millis(35)).await;
        assert_eq!(far, [None, None, None]);
    }
}

//! As much of the Kubernetes HTTP API as rollout-top uses. Selectors and preconditions are ignored.

use bytes::Bytes;
use http::{Method, Request, Response, StatusCode};
use http_body_util::Channel;
use kube::client::Body;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::convert::Infallible;
use std::time::Duration;
use tokio::time::{Instant, sleep_until};

use super::kubelet;
use super::store::{Cluster, NAMESPACE, Store, copies, time};

pub type Stream = Channel<Bytes>;

pub(super) async fn answer(
    cluster: Cluster,
    request: Request<Body>,
) -> Result<Response<Stream>, Infallible> {
    let (head, body) = request.into_parts();
    let body: Value =
        serde_json::from_slice(&body.collect_bytes().await.unwrap_or_default()).unwrap_or_default();
    let query: HashMap<String, String> =
        form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes())
            .into_owned()
            .collect();
    let figure = |key: &str| {
        query
            .get(key)
            .and_then(|value| value.parse::<u64>().ok())
            .unwrap_or(0)
    };
    let segments: Vec<&str> = head
        .uri
        .path()
        .split('/')
        .skip_while(|segment| !["v1", "v2", "v1alpha1"].contains(segment))
        .skip(1)
        .collect();
    let (resource, rest) = match &*segments {
        ["namespaces", NAMESPACE, resource, rest @ ..] => (*resource, rest),
        ["namespaces", _, rest @ ..] => ("nothing", rest.get(1..).unwrap_or_default()),
        [resource] => (*resource, &[][..]),
        _ if head.uri.path() == "/version" => {
            return Ok(whole(StatusCode::OK, json!({"gitVersion": "simulated"})));
        }
        [] => {
            let add_ons = json!([{"name": "rollouts"}, {"name": "deploymentconfigs"}]);
            return Ok(whole(StatusCode::OK, json!({"resources": add_ons})));
        }
        _ => return Ok(refusal(StatusCode::NOT_FOUND, "not found")),
    };
    if query.contains_key("watch") {
        let (resource, mut seen) = (resource.to_owned(), figure("resourceVersion"));
        return Ok(stream(
            String::new(),
            Duration::from_millis(50),
            figure("timeoutSeconds") * 20,
            move || {
                let store = cluster.store();
                store.changes_since(&resource, std::mem::replace(&mut seen, store.version))
            },
        ));
    }
    let mut store = cluster.store();
    let Some(object) = rest.first().and_then(|name| store.get(resource, name)) else {
        let items = if resource == "namespaces" {
            vec![json!({"metadata": {"name": NAMESPACE}})]
        } else {
            copies(store.list(resource))
        };
        let list =
            json!({"metadata": {"resourceVersion": store.version.to_string()}, "items": items});
        return Ok(if rest.is_empty() {
            whole(StatusCode::OK, list)
        } else {
            refusal(StatusCode::NOT_FOUND, "not found")
        });
    };
    Ok(match (&head.method, rest.get(1)) {
        (_, Some(&"log")) => {
            let (opening, running) = kubelet::log(&object);
            let line = || {
                format!(
                    "{} GET /healthz 200\n",
                    time(jiff::Timestamp::now().as_second())
                )
            };
            stream(
                opening,
                Duration::from_secs(1),
                if running && query.contains_key("follow") {
                    3_600
                } else {
                    0
                },
                line,
            )
        }
        (&Method::POST, _) => {
            kubelet::terminate(&mut store, &object);
            whole(StatusCode::CREATED, json!({}))
        }
        (&Method::PATCH, _) if query.contains_key("dryRun") => {
            refusal(StatusCode::UNPROCESSABLE_ENTITY, "unknown field")
        }
        (&Method::PATCH, _) => whole(StatusCode::OK, patch(&mut store, resource, object, &body)),
        _ => whole(StatusCode::OK, object),
    })
}

fn patch(store: &mut Store, resource: &str, mut object: Value, operations: &Value) -> Value {
    for operation in operations
        .as_array()
        .into_iter()
        .flatten()
        .filter(|operation| operation["op"] != "test")
    {
        let (parent, key) = operation["path"]
            .as_str()
            .and_then(|path| path.rsplit_once('/'))
            .unwrap_or_default();
        if let Some(Value::Object(parent)) = object.pointer_mut(parent) {
            match operation.get("value") {
                Some(value) => parent.insert(key.replace("~1", "/"), value.clone()),
                None => parent.remove(&key.replace("~1", "/")),
            };
        }
    }
    store.put(resource, object)
}

fn whole(status: StatusCode, body: Value) -> Response<Stream> {
    let mut response = stream(body.to_string(), Duration::ZERO, 0, String::new);
    *response.status_mut() = status;
    response
}

fn refusal(status: StatusCode, message: &str) -> Response<Stream> {
    whole(
        status,
        json!({"kind": "Status", "code": status.as_u16(), "message": message}),
    )
}

/// Sends `first`, and then whatever `more` gives, so many times.
fn stream(
    first: String,
    every: Duration,
    times: u64,
    mut more: impl FnMut() -> String + Send + 'static,
) -> Response<Stream> {
    let (mut sender, body) = Channel::new(4);
    tokio::spawn(async move {
        sender.send_data(first.into()).await.ok()?;
        let began = Instant::now();
        for time in 1..=times as u32 {
            sleep_until(began + every * time).await;
            if let Some(text) = Some(more()).filter(|text| !text.is_empty()) {
                sender.send_data(text.into()).await.ok()?;
            }
        }
        Some(())
    });
    Response::new(body)
}

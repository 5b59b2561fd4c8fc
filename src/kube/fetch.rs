//! What is rarely needed, and so read only when asked for.

use futures::future::{join_all, try_join_all};
use futures::{StreamExt, TryStreamExt, stream};
use http::header::ACCEPT;
use serde_json::Value;
use std::rc::Rc;
use std::time::Duration;
use tokio::time::{sleep, timeout};

use super::api::{Api, Request, collection_path, named_path, object_path, with_query};
use super::decode::{self, DecodeError, LogDecoder, Status};
use super::error::ApiError;
use super::watch::list::{Query, list};
use crate::model::{
    Annotated, ApiPath, ClusterEvent, ContainerChoice, Event, HistoryQuery, Kind, LogSource,
    LogTail, OUR_REASON, ObjectRef, Resource, RevisionHistory, Template, TemplateState, Text,
    Workload,
};
use crate::plan::subject::Histories;

const BETWEEN_PROBES: Duration = Duration::from_secs(2);
const PROBE_TIMEOUT: Duration = Duration::from_millis(2_500);
const LOG_TAIL: &str = "2000";
const EVIDENCE_LINES: usize = 12;
const EVIDENCE_BYTES: &str = "262144";
pub const READS_AT_ONCE: usize = 8;

pub struct LogRequest<'a> {
    pub pod: &'a ObjectRef,
    pub container: &'a str,
    pub previous: bool,
}

/// `None` where the server can be reached, and did not say.
pub async fn server_version(api: &Api) -> Result<Option<Text>, ApiError> {
    match api.get("/version".into()).await {
        Err(ApiError::Refused(status)) if status.code != 401 => Ok(None),
        Err(_) if api.has_answered() => Ok(None),
        answer => Ok(decode::server_version(&answer?)),
    }
}

/// Finds a silent link sooner than the watches can. It never ends.
pub async fn probe_for_silence(api: Api) {
    loop {
        sleep(BETWEEN_PROBES).await;
        let request = Request::get("/version".into());
        let answered = timeout(PROBE_TIMEOUT, api.exchange(&request)).await;
        if answered.is_err() {
            api.report_silence();
        }
    }
}

/// A 404 unless the server has the resource. Anyone may ask this, so absent is never taken for
/// forbidden.
pub async fn discover(api: &Api, resource: Resource) -> Result<(), ApiError> {
    let ApiPath { group, version, .. } = resource.api();
    let served = decode::serves(
        &api.get(format!("/apis/{group}/{version}")).await?,
        resource,
    );
    if served {
        Ok(())
    } else {
        Err(ApiError::Refused(Status::read(404, b"")))
    }
}

/// Also true if the server could not say.
pub async fn has_workload_named(api: &Api, namespace: &Option<Text>, name: &str) -> bool {
    let has_one = async |kind: Kind| {
        let query = Query {
            resource: kind.resource(),
            namespace: namespace.clone(),
            labels: String::new(),
            fields: format!("metadata.name={name}"),
            is_recorded: false,
        };
        let mut has_one = false;
        let listed = list(api, &query, api.timeout(), async |events| {
            has_one |= events.iter().any(|it| matches!(it, Event::Applied(..)));
        });
        match listed.await {
            Ok(_) => has_one,
            Err(error) => !matches!(error.code(), Some(403 | 404)),
        }
    };
    join_all(Kind::ALL.map(has_one)).await.contains(&true)
}

pub async fn namespaces(api: &Api) -> Result<Vec<Text>, ApiError> {
    Ok(decode::namespace_names(
        &api.get("/api/v1/namespaces".into()).await?,
    )?)
}

pub async fn revision_history(
    api: &Api,
    query: &HistoryQuery,
) -> Result<RevisionHistory, ApiError> {
    let HistoryQuery {
        workload,
        kind,
        selector,
    } = query;
    let revisions = collection_path(kind.revision_resource(), Some(&workload.namespace));
    let revisions = api.get(with_query(
        &revisions,
        &[("labelSelector", &selector.to_string())],
    ));
    let (object, revisions) = tokio::try_join!(api.get(object_path(workload)), revisions)?;
    Ok(decode::revision_history(
        *kind,
        workload.uid,
        &object,
        &revisions,
    )?)
}

/// One that cannot be read does not keep the others from being.
pub async fn revision_histories(api: &Api, workloads: Vec<HistoryQuery>) -> Histories {
    let read = async |query: HistoryQuery| {
        let history = revision_history(api, &query).await;
        (
            query.workload.uid,
            history.map(Rc::new).map_err(|error| error.text()),
        )
    };
    let reads = stream::iter(workloads).map(read);
    Histories(reads.buffer_unordered(READS_AT_ONCE).collect().await)
}

/// All that the cluster still has, of the kinds that a report tells of.
pub async fn remembered_events(
    api: &Api,
    namespace: Option<&str>,
) -> Result<Vec<ClusterEvent>, ApiError> {
    let path = collection_path(Resource::Events, namespace);
    let selectors = [
        "type=Warning",
        "reason=SuccessfulRescale",
        &format!("reason={OUR_REASON}"),
    ];
    let lists =
        selectors.map(|selector| api.get(with_query(&path, &[("fieldSelector", selector)])));
    let mut events = Vec::new();
    for body in try_join_all(lists).await? {
        events.extend(decode::events(&body)?);
    }
    Ok(events)
}

/// Of every Job that has had this name.
pub async fn events_of_job(
    api: &Api,
    namespace: Option<&str>,
    name: &str,
) -> Result<Vec<ClusterEvent>, ApiError> {
    let path = collection_path(Resource::Events, namespace);
    let fields = format!("involvedObject.kind=Job,involvedObject.name={name}");
    let body = api
        .get(with_query(&path, &[("fieldSelector", &fields)]))
        .await?;
    Ok(decode::events(&body)?)
}

pub async fn containers(api: &Api, pod: &ObjectRef) -> Result<ContainerChoice, ApiError> {
    Ok(decode::container_choice(&api.get(object_path(pod)).await?)?)
}

pub async fn template(
    api: &Api,
    workload: &ObjectRef,
    kind: Kind,
) -> Result<TemplateState, ApiError> {
    Ok(decode::template_state(
        kind,
        &api.get(object_path(workload)).await?,
    )?)
}

/// `None` if there is none.
pub async fn json(api: &Api, path: String) -> Result<Option<Value>, ApiError> {
    match api.get(path).await {
        Ok(body) => Ok(Some(
            serde_json::from_slice(&body).map_err(DecodeError::from)?,
        )),
        Err(error) if error.code() == Some(404) => Ok(None),
        Err(error) => Err(error),
    }
}

/// The answer is a row of a table, so a Secret's values never leave the server.
pub async fn exists(api: &Api, path: &str) -> Result<bool, ApiError> {
    let request = Request {
        headers: vec![(ACCEPT, "application/json;as=Table;g=meta.k8s.io;v=v1")],
        ..Request::get(with_query(path, &[("includeObject", "None")]))
    };
    match api.exchange(&request).await {
        Ok(_) => Ok(true),
        Err(error) if error.code() == Some(404) => Ok(false),
        Err(error) => Err(error),
    }
}

/// Those of every namespace that take room on a node. `None` if there are more than `limit`.
pub async fn running_pods(api: &Api, limit: usize) -> Result<Option<Vec<Rc<Template>>>, ApiError> {
    let parameters = [
        (
            "fieldSelector",
            "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed",
        ),
        ("limit", &limit.to_string()),
    ];
    let path = with_query(&collection_path(Resource::Pods, None), &parameters);
    Ok(decode::pods_as_templates(&api.get(path).await?)?)
}

/// `None` if it has gone.
pub async fn deployment(api: &Api, object: &ObjectRef) -> Result<Option<Workload>, ApiError> {
    match api.get(object_path(object)).await {
        Ok(body) => Ok(Some(decode::deployment(&body)?).filter(|it| it.uid == object.uid)),
        Err(error) if error.code() == Some(404) => Ok(None),
        Err(error) => Err(error),
    }
}

pub async fn annotations(api: &Api, objects: Vec<ObjectRef>) -> Result<Vec<Annotated>, ApiError> {
    let read = async |object| {
        let annotations = decode::annotations(&api.get(object_path(&object)).await?)?;
        Ok(Annotated {
            object,
            annotations,
        })
    };
    stream::iter(objects)
        .map(read)
        .buffered(READS_AT_ONCE)
        .try_collect()
        .await
}

/// `None` if it is cordoned.
pub async fn schedulable_node(api: &Api, name: &str) -> Result<Option<ObjectRef>, ApiError> {
    let node = decode::node(&api.get(named_path(Resource::Nodes, "", name)).await?)?;
    Ok((!node.is_cordoned).then_some(node.object))
}

/// A container that has crashed only once has no previous run.
pub async fn log_tail(api: &Api, log_source: &LogSource) -> Result<LogTail, ApiError> {
    match tail_of_run(api, log_source, log_source.has_crashed).await {
        Err(error) if log_source.has_crashed && error.code() == Some(400) => {
            tail_of_run(api, log_source, false).await
        }
        answer => answer,
    }
}

async fn tail_of_run(
    api: &Api,
    log_source: &LogSource,
    previous: bool,
) -> Result<LogTail, ApiError> {
    let parameters = [
        ("container", &*log_source.container),
        ("previous", if previous { "true" } else { "" }),
        ("tailLines", &EVIDENCE_LINES.to_string()),
        ("limitBytes", EVIDENCE_BYTES),
    ];
    let body = api
        .get(with_query(
            &(object_path(&log_source.pod) + "/log"),
            &parameters,
        ))
        .await?;
    let mut decoder = LogDecoder::default();
    let mut lines = decoder.push(&body);
    lines.extend(decoder.finish());
    lines.drain(..lines.len().saturating_sub(EVIDENCE_LINES));
    Ok(LogTail {
        lines,
        is_of_previous_run: previous,
    })
}

/// Calls `deliver` once with no lines when the log opens, and returns when it ends.
pub async fn follow_log(
    api: &Api,
    log: LogRequest<'_>,
    deliver: impl AsyncFn(Vec<Text>),
) -> Result<(), ApiError> {
    let mode = if log.previous { "previous" } else { "follow" };
    let parameters = [
        ("container", log.container),
        (mode, "true"),
        ("tailLines", LOG_TAIL),
    ];
    let path = with_query(&(object_path(log.pod) + "/log"), &parameters);
    let request = Request {
        headers: vec![(http::header::ACCEPT_ENCODING, "identity")],
        ..Request::get(path)
    };
    // The server holds its headers back until the container first writes, so silence here is no
    // fault.
    deliver(Vec::new()).await;
    let mut answer = api.send(&request, Duration::from_secs(86_400)).await?;
    let mut decoder = LogDecoder::default();
    while let Some(chunk) = answer.chunk().await? {
        deliver(decoder.push(&chunk)).await;
    }
    deliver(Vec::from_iter(decoder.finish())).await;
    Ok(())
}

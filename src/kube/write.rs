//! The only code that sends writes. It makes each request once, as it is told.

use http::Method;
use http::header::CONTENT_TYPE;
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use serde_json::{Value, json};
use std::rc::Rc;

use super::api::{Api, Request, collection_path, named_path, object_path, with_query};
use super::bodies::{self, deletion, event, eviction};
use super::decode::{self, DecodeError};
use super::error::ApiError;
use crate::actions::policy::fields::{NATIVE_FIELD, NativeSupport};
use crate::model::{NativePolicy, ObjectName, ObjectRef, PACER_MANAGER_SUFFIX, Resource, Text};
use crate::plan::write::{FieldChange, Write, disowning};
use crate::runner::{Answer, Observed, RequestError, WriteRequest};

/// The eviction API's one refusal that has the code of a server error.
const TWO_BUDGETS: &str = "more than one PodDisruptionBudget";

/// The request that deploys a manifest.
#[derive(Clone, Copy)]
pub enum Deploy<'a> {
    Create(&'a Value),
    Apply {
        manifest: &'a Value,
        manager: &'a str,
        is_forced: bool,
    },
    /// What a client has merged for itself.
    Update(&'a Value),
}

/// What the server does about a field that it does not know.
#[derive(Clone, Copy)]
pub enum Validation {
    Strict,
    Ignore,
}

/// A read-only run has none.
#[derive(Clone)]
pub struct Writer {
    api: Api,
    field_manager: String,
}

impl Writer {
    pub fn new(api: &Api, field_manager: &str) -> Self {
        Self {
            api: api.clone(),
            field_manager: field_manager.into(),
        }
    }

    pub async fn run(&self, wanted: WriteRequest) -> Answer {
        let (write, request) = match &wanted {
            WriteRequest::Read(write) => (write, Request::get(path(write))),
            WriteRequest::Send(write, live) => (write, self.request(write, &live.json, "")),
        };
        let body = self.api.exchange(&request).await.map_err(request_error)?;
        let observed = observe(write, &body).map_err(|error| request_error(error.into()))?;
        Ok(Rc::new(observed))
    }

    /// The server checks it as it would the real one, and stores nothing.
    pub async fn rehearse(&self, write: &Write) -> Result<(), ApiError> {
        let live = parse(&self.api.get(path(write)).await?)?;
        let request = self.request(write, &live, "All");
        self.api.exchange(&request).await.map(drop)
    }

    fn request(&self, write: &Write, live: &Value, dry_run: &str) -> Request {
        let (method, suffix, content_type, body) = match write {
            Write::Announce(object, message) => (
                Method::POST,
                "",
                "application/json",
                json!(event(object, message, self.api.now())),
            ),
            Write::Disown(_, manager) => (
                Method::PATCH,
                "",
                "application/json-patch+json",
                bodies::build(&[disowning(live, manager)], live),
            ),
            Write::Evict(pod) => (
                Method::POST,
                "/eviction",
                "application/json",
                json!(eviction(pod, live)),
            ),
            Write::Delete(_) => (
                Method::DELETE,
                "",
                "application/json",
                json!(deletion(live, dry_run)),
            ),
            Write::Patch(object, _) | Write::Scale(object, _)
                if let Some(generation) = object.as_of =>
            {
                let patch = bodies::guarded_by_generation(write.fields(), generation);
                (Method::PATCH, "", "application/json-patch+json", patch)
            }
            Write::Patch(..) | Write::Scale(..) => (
                Method::PATCH,
                "",
                "application/json-patch+json",
                bodies::build(write.fields(), live),
            ),
        };
        // The server gives up when we do, so a keypress cannot land minutes later.
        let deadline = format!("{}ms", self.api.timeout().as_millis());
        let mut field_manager = self.field_manager.clone();
        if write.is_a_pacers() {
            field_manager += PACER_MANAGER_SUFFIX;
        }
        let parameters = [
            ("fieldManager", &*field_manager),
            ("timeout", &deadline),
            ("dryRun", dry_run),
        ];
        Request {
            method,
            path: with_query(&(path(write) + suffix), &parameters),
            headers: vec![(CONTENT_TYPE, content_type)],
            body: body.to_string().into_bytes(),
        }
    }

    /// It changes nothing. Without strictness the server would drop an unknown field and say yes.
    async fn dry_run(&self, object: &ObjectRef, spec: Value) -> Result<Vec<u8>, ApiError> {
        let parameters = [("dryRun", "All"), ("fieldValidation", "Strict")];
        let request = Request {
            method: Method::PATCH,
            path: with_query(&object_path(object), &parameters),
            headers: vec![(CONTENT_TYPE, "application/merge-patch+json")],
            body: json!({"spec": spec}).to_string().into_bytes(),
        };
        self.api.exchange(&request).await
    }

    /// The workload as the server would store it. Nothing is stored.
    pub async fn try_workload(
        &self,
        object: &ObjectName,
        way: Deploy<'_>,
        validation: Validation,
    ) -> Result<Vec<u8>, ApiError> {
        let own = named_path(object.resource, &object.namespace, &object.name);
        let (manager, mut force) = (self.field_manager.as_str(), "");
        let (method, path, content_type, manager, body) = match way {
            Deploy::Create(manifest) => {
                let path = collection_path(object.resource, Some(&object.namespace));
                (
                    Method::POST,
                    path,
                    "application/json",
                    manager,
                    manifest.clone(),
                )
            }
            Deploy::Apply {
                manifest,
                manager,
                is_forced,
            } => {
                force = if is_forced { "true" } else { "" };
                (
                    Method::PATCH,
                    own,
                    "application/apply-patch+yaml",
                    manager,
                    manifest.clone(),
                )
            }
            Deploy::Update(whole) => {
                let paths = ["/spec", "/metadata/labels", "/metadata/annotations"].into_iter();
                let add = |path| json!({"op": "add", "path": path, "value": whole.pointer(path)});
                (
                    Method::PATCH,
                    own,
                    "application/json-patch+json",
                    manager,
                    paths.map(add).collect(),
                )
            }
        };
        let validation = match validation {
            Validation::Strict => "Strict",
            Validation::Ignore => "Ignore",
        };
        let parameters = [
            ("dryRun", "All"),
            ("fieldValidation", validation),
            ("fieldManager", manager),
            ("force", force),
        ];
        let request = Request {
            method,
            path: with_query(&path, &parameters),
            headers: vec![(CONTENT_TYPE, content_type)],
            body: body.to_string().into_bytes(),
        };
        self.api.exchange(&request).await
    }

    /// The pod as admission would leave it. Nothing is stored.
    pub async fn try_pod(&self, namespace: &str, pod: &Value) -> Result<Vec<u8>, ApiError> {
        let path = collection_path(Resource::Pods, Some(namespace));
        let request = Request {
            method: Method::POST,
            path: with_query(&path, &[("dryRun", "All")]),
            headers: vec![(CONTENT_TYPE, "application/json")],
            body: pod.to_string().into_bytes(),
        };
        self.api.exchange(&request).await
    }

    /// `None` before Kubernetes 1.28. It stores nothing.
    pub async fn user_name(&self) -> Option<Text> {
        let request = Request {
            method: Method::POST,
            path: "/apis/authentication.k8s.io/v1/selfsubjectreviews".into(),
            headers: vec![(CONTENT_TYPE, "application/json")],
            body: json!(SelfSubjectReview::default()).to_string().into_bytes(),
        };
        decode::user_name(&self.api.exchange(&request).await.ok()?)
    }

    pub async fn may_patch(&self, object: &ObjectRef) -> Option<bool> {
        self.may("patch", object, "").await
    }

    pub async fn may_evict(&self, pod: &ObjectRef) -> Option<bool> {
        self.may("create", pod, "eviction").await
    }

    /// `None` if the server did not say. It stores nothing.
    async fn may(&self, verb: &str, object: &ObjectRef, subresource: &str) -> Option<bool> {
        let attributes = json!({"verb": verb, "group": object.resource.group(),
            "resource": object.resource.plural(), "subresource": subresource,
            "namespace": object.namespace, "name": object.name});
        let request = Request {
            method: Method::POST,
            path: "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews".into(),
            headers: vec![(CONTENT_TYPE, "application/json")],
            body: json!({"spec": {"resourceAttributes": attributes}})
                .to_string()
                .into_bytes(),
        };
        parse(&self.api.exchange(&request).await.ok()?).ok()?["status"]["allowed"].as_bool()
    }

    pub async fn probe_cordon(&self, node: &ObjectRef) -> Result<(), ApiError> {
        self.dry_run(node, json!({"unschedulable": true}))
            .await
            .map(drop)
    }

    pub async fn probe_native_policy(&self, workload: &ObjectRef) -> NativeSupport {
        let field =
            FieldChange::unconditional(&NATIVE_FIELD, NativePolicy::TerminationComplete.name());
        let answer = self.dry_run(workload, json!({field.key(): field.to})).await;
        match answer.and_then(|body| Ok(parse(&body)?)) {
            Ok(answer) if field.holds_in(&answer) => NativeSupport::Kept,
            Ok(_) => NativeSupport::Dropped,
            Err(ApiError::Refused(status)) if status.message.contains("unknown field") => {
                NativeSupport::UnknownField
            }
            Err(error) => NativeSupport::Undetermined(error.text()),
        }
    }
}

fn path(write: &Write) -> String {
    match write {
        Write::Scale(object, _) => object_path(object) + "/scale",
        Write::Announce(object, _) => collection_path(Resource::Events, Some(&object.namespace)),
        Write::Patch(object, _)
        | Write::Evict(object)
        | Write::Delete(object)
        | Write::Disown(object, _) => object_path(object),
    }
}

fn parse(body: &[u8]) -> Result<Value, DecodeError> {
    Ok(serde_json::from_slice(body)?)
}

fn observe(write: &Write, body: &[u8]) -> Result<Observed, DecodeError> {
    let template = match write.object().resource {
        Resource::Of(kind) if write.touches_template() => {
            Some(Rc::new(decode::template_state(kind, body)?))
        }
        _ => None,
    };
    Ok(Observed {
        json: parse(body)?,
        template,
    })
}

fn request_error(error: ApiError) -> RequestError {
    let why = error.text();
    match error.code() {
        Some(404) => RequestError::NotFound,
        Some(code @ 500) if why.contains(TWO_BUDGETS) => RequestError::Refused { code, why },
        // A gateway's error or a timeout says nothing of what the server did.
        Some(408 | 500..) => RequestError::Lost(why),
        Some(code) => RequestError::Refused { code, why },
        None if matches!(error, ApiError::Unsent(_) | ApiError::LoginFailed(_)) => {
            RequestError::Unsent(why)
        }
        None => RequestError::Lost(why),
    }
}

//! The single write path: read, compare with what the operator saw, send once, and read back.

use std::time::Duration;

use http::Method;
use http::header::CONTENT_TYPE;
use serde_json::{Value, json};

use super::api::{Request, object_path, with_query};
use super::{Api, ApiError, patch};
use crate::change::{FieldChange, NativeSupport, Outcome, Write, native_probe};
use crate::model::{ObjectRef, Uid};
use crate::wire::DecodeError;

/// When to read again after an answer was lost.
const REREAD_AFTER: [Duration; 3] = [Duration::ZERO, Duration::from_secs(1), Duration::from_secs(2)];

/// A read-only run has none.
#[derive(Clone)]
pub struct Writer {
    api: Api,
    field_manager: String,
}

impl Writer {
    pub fn new(api: &Api, field_manager: &str) -> Self {
        Self { api: api.clone(), field_manager: field_manager.into() }
    }

    pub async fn send(&self, write: &Write) -> Outcome {
        let live = match self.read(write).await {
            Ok(live) => live,
            Err(why) => return Outcome::Refused(why),
        };
        if let Some(conflict) = patch::conflict(write.fields(), &live) {
            return Outcome::Refused(conflict);
        } else if is_applied(write, &live) {
            return Outcome::Refused("it has just been done already".into());
        }
        match self.exchange(&self.request(write, &live)).await {
            // An eviction's answer is a bare Status. Any version after the one that we read will show it.
            Ok(_) if matches!(write, Write::Evict(_)) => Outcome::Stored { version: version(&live) + 1 },
            Ok(stored) => match write.fields().iter().find(|field| !holds(field, &stored)) {
                None => Outcome::Stored { version: version(&stored) },
                Some(field) => Outcome::Unknown(format!(
                    "the server accepted it, and stored {} as {}",
                    field.name(),
                    FieldChange::show(field.value_in(&stored))
                )),
            },
            Err(error @ (ApiError::Unsent(_) | ApiError::LoginFailed(_))) => Outcome::Refused(error.to_string()),
            Err(ApiError::Refused(status)) if status.code < 500 && status.code != 408 => {
                // A failed test comes back as a 422 that does not say which.
                let fresh = if matches!(status.code, 409 | 422) { self.read(write).await.ok() } else { None };
                let conflict = fresh.and_then(|fresh| patch::conflict(write.fields(), &fresh));
                Outcome::Refused(conflict.unwrap_or(ApiError::Refused(status).to_string()))
            }
            Err(error) => self.investigate(write, error).await,
        }
    }

    async fn investigate(&self, write: &Write, error: ApiError) -> Outcome {
        let mut finding = String::new();
        for pause in REREAD_AFTER {
            tokio::time::sleep(pause).await;
            finding = match self.read(write).await {
                Ok(live) if is_applied(write, &live) => return Outcome::FoundStored { version: version(&live) },
                Ok(_) => "A fresh read does not show it".into(),
                Err(why) => format!("A fresh read failed ({why})"),
            };
        }
        Outcome::Unknown(format!("{error}. {finding}. It was not sent again"))
    }

    async fn read(&self, write: &Write) -> Result<Value, String> {
        match self.exchange(&Request::get(path(write))).await {
            Ok(live) if Uid::parse(live["metadata"]["uid"].as_str().unwrap_or_default()) == write.object().uid => {
                Ok(live)
            }
            Ok(_) => Err("it has been replaced by another of the same name".into()),
            Err(error) if error.code() == Some(404) => Err("it no longer exists".into()),
            Err(error) => Err(error.to_string()),
        }
    }

    async fn exchange(&self, request: &Request) -> Result<Value, ApiError> {
        Ok(serde_json::from_slice(&self.api.exchange(request).await?).map_err(DecodeError::from)?)
    }

    fn request(&self, write: &Write, live: &Value) -> Request {
        let (method, suffix, content_type, body) = match write {
            Write::Evict(pod) => {
                let options = json!({"preconditions": {"uid": live["metadata"]["uid"]}});
                let metadata = json!({"name": pod.name, "namespace": pod.namespace});
                let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata, "deleteOptions": options});
                (Method::POST, "/eviction", "application/json", eviction)
            }
            _ => (Method::PATCH, "", "application/json-patch+json", patch::build(write.fields(), live)),
        };
        // The server gives up when we do, so that a keypress cannot land minutes later.
        let deadline = format!("{}ms", self.api.timeout().as_millis());
        let path =
            with_query(&(path(write) + suffix), &[("fieldManager", &self.field_manager), ("timeout", &deadline)]);
        Request { method, path, header: Some((CONTENT_TYPE, content_type)), body: body.to_string().into_bytes() }
    }

    /// A strict dry run, which changes nothing. Without strictness the server would drop the field and say yes.
    pub async fn probe_native_policy(&self, workload: &ObjectRef) -> NativeSupport {
        let field = native_probe();
        let request = Request {
            method: Method::PATCH,
            path: with_query(&object_path(workload), &[("dryRun", "All"), ("fieldValidation", "Strict")]),
            header: Some((CONTENT_TYPE, "application/merge-patch+json")),
            body: json!({"spec": {field.name(): field.to}}).to_string().into_bytes(),
        };
        match self.exchange(&request).await {
            Ok(answer) if holds(&field, &answer) => NativeSupport::Kept,
            Ok(_) => NativeSupport::Dropped,
            Err(ApiError::Refused(status)) if status.message.contains("unknown field") => NativeSupport::UnknownField,
            Err(error) => NativeSupport::Undetermined(error.to_string()),
        }
    }
}

fn path(write: &Write) -> String {
    object_path(write.object()) + if matches!(write, Write::Scale(..)) { "/scale" } else { "" }
}

fn version(object: &Value) -> u64 {
    object["metadata"]["resourceVersion"].as_str().and_then(|version| version.parse().ok()).unwrap_or(0)
}

/// Admission may add to a template or to annotations, so a whole object need only be there.
fn holds(field: &FieldChange, object: &Value) -> bool {
    let stored = field.value_in(object);
    let replaced = stored.is_object() && field.to.is_object() && field.from.as_ref() != Some(stored);
    replaced || FieldChange::same(stored, &field.to)
}

fn is_applied(write: &Write, live: &Value) -> bool {
    match write {
        Write::Evict(_) => !live["metadata"]["deletionTimestamp"].is_null(),
        _ => write.fields().iter().all(|field| holds(field, live)),
    }
}

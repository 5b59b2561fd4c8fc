//! Asks the server what it makes of one workload, and of one of its pods.

use serde_json::{Value, json};
use std::rc::Rc;

use super::merge::{is_merge_known, is_within, merged, server_side_manager, without_nulls};
use super::refusals::{UNKNOWN_FIELDS, is_a_verdict, refused, unknown_fields};
use super::release::Release;
use crate::causes::{CREATION_DENIED, QUOTA_FULL, is_a_quotas_refusal};
use crate::cli::exit::{Exit, Failure};
use crate::kube::api::named_path;
use crate::kube::error::ApiError;
use crate::kube::write::{Deploy, Validation, Writer};
use crate::kube::{decode, fetch};
use crate::model::{
    FieldDiff, Kind, Object, ObjectName, Overrun, RESTARTED_AT, Template, Text, Uid, Workload,
    changed_fields,
};
use crate::plan::new_pods::finding::{Certainty, Finding, FindingId, Findings};
use crate::plan::next_apply::FORCING_MANAGERS;
use crate::plan::warning::WarningId;
use crate::run::connection::Connection;

const VALIDITY: &str = "whether the server accepts the workload";
const ADMISSION: &str = "what admission adds to the pods, and whether it refuses them";
const READ_ONLY: &str = "a dry run is a write, and this run is read-only";

/// One workload, as the release would leave it.
pub struct Tried {
    pub is_new: bool,
    /// `None` if the server refuses it. Its template has what admission adds to a pod.
    pub after: Option<Workload>,
    pub template: Value,
    /// How its template changes. `None` if only the server could tell.
    pub changes: Option<Vec<FieldDiff>>,
    pub admission: Admission,
    pub findings: Findings,
}

pub enum Admission {
    Unknown,
    Admitted,
    /// All but a quota admits the pod. With the quota's words.
    OverQuota(Text),
    /// With what it would show as, if pods are started.
    Refused(Finding),
}

pub struct DryRun<'a> {
    pub connection: &'a Connection,
    pub release: &'a Release<'a>,
    /// What in the release may change admission's answer, as in `LimitRange limits`.
    pub new_rules: &'a [String],
}

impl DryRun<'_> {
    pub async fn of(&self, kind: Kind, object: &ObjectName) -> Result<Tried, Failure> {
        let path = named_path(object.resource, &object.namespace, &object.name);
        let live = fetch::json(&self.connection.api, path).await;
        let live = live.map_err(|why| Exit::Unreadable.because(why))?;
        let manifest = match (self.release.workload(kind, &object.name), &live) {
            (Some(document), _) => for_the_server(&document.json, &object.namespace),
            (None, Some(live)) => self.restarted(live),
            (None, None) => {
                let why = format!("there is no {} \"{}\"", kind.name(), object.name);
                return Err(Exit::Failed.because(why));
            }
        };
        let is_a_restart = self.release.workload(kind, &object.name).is_none();
        let local = match &live {
            Some(live) if !is_a_restart => merged(&manifest, live),
            _ => manifest.clone(),
        };
        let manifest = without_nulls(&manifest);
        let applier = live
            .as_ref()
            .and_then(server_side_manager)
            .filter(|_| !is_a_restart);
        let way = match (&live, applier) {
            (None, _) => Deploy::Create(&manifest),
            (_, None) => Deploy::Update(&local),
            (_, Some(manager)) => Deploy::Apply {
                manifest: &manifest,
                manager,
                is_forced: false,
            },
        };
        let mut findings = Findings::default();
        let mut stored = self.try_workload(object, way, &mut findings).await;
        if stored.is_none() && !is_a_restart && live.as_ref().is_some_and(|it| !is_merge_known(it))
        {
            stored = self.try_unmerged(object, &manifest, &mut findings).await;
        }
        let is_exact = stored.is_some();
        let body = stored.unwrap_or_else(|| as_if_stored(local, live.as_ref(), object));
        let whole: Value = serde_json::from_slice(&body).unwrap_or_default();
        let template = whole["spec"]["template"].clone();
        let mut tried = Tried {
            is_new: live.is_none(),
            after: workload_in(&body, kind, &mut findings),
            changes: changes(live.as_ref(), &template, is_exact),
            template,
            admission: Admission::Unknown,
            findings,
        };
        if let Some(after) = &mut tried.after {
            let asked = self.try_pod(&whole, after).await;
            tried.admission = asked.unwrap_or_else(|why| {
                tried.findings.skip(ADMISSION, &why);
                Admission::Unknown
            });
        }
        Ok(tried)
    }

    fn restarted(&self, live: &Value) -> Value {
        let mut restarted = live.clone();
        let now = self.connection.api.now().rfc3339_with_millis();
        restarted["spec"]["template"]["metadata"]["annotations"][RESTARTED_AT] = now.into();
        restarted
    }

    async fn try_workload(
        &self,
        object: &ObjectName,
        way: Deploy<'_>,
        findings: &mut Findings,
    ) -> Option<Vec<u8>> {
        let Some(writer) = &self.connection.writer else {
            findings.skip(VALIDITY, READ_ONLY);
            return None;
        };
        let error = match try_past_warnings(writer, object, way, findings).await {
            Ok(stored) => return Some(stored),
            Err(error) => error,
        };
        let namespace = self.release.namespace;
        match error.code() {
            Some(404) if self.release.get("", "Namespace", namespace).is_some() => {
                findings.skip(VALIDITY, "its namespace does not exist yet")
            }
            Some(404) => {
                findings.skip(VALIDITY, "its namespace does not exist");
                findings.found.push(Finding {
                    id: FindingId::Invalid,
                    certainty: Certainty::Warns,
                    message: format!(
                        "Namespace {namespace} does not exist, and the release does not create it."
                    ),
                    remedy: "Create the namespace, as Helm's --create-namespace does",
                });
            }
            Some(403) if self.may_get_room(&error) => findings.skip(
                VALIDITY,
                "a quota that the release changes refuses it today",
            ),
            code if is_a_verdict(&error) => {
                let is_certain = self.release.policies().next().is_none() || code == Some(422);
                findings.found.push(refused(&error, is_certain))
            }
            _ => findings.skip(VALIDITY, &error.in_brief()),
        }
        None
    }

    /// A refusal is not certain if it comes of our guess at the merge, and not of the manifest.
    async fn try_unmerged(
        &self,
        object: &ObjectName,
        manifest: &Value,
        findings: &mut Findings,
    ) -> Option<Vec<u8>> {
        let refusal = findings.found.iter_mut().find(|it| it.blocks())?;
        let (writer, way) = (self.connection.writer.as_ref()?, Deploy::Update(manifest));
        let stored = writer
            .try_workload(object, way, Validation::Ignore)
            .await
            .ok()?;
        refusal.certainty = Certainty::Warns;
        refusal.remedy =
            "The manifest alone is accepted. It fails if your deployer keeps the live value";
        Some(stored)
    }

    fn may_get_room(&self, error: &ApiError) -> bool {
        let message = error.to_string();
        let mut quotas = self.release.all("", "ResourceQuota");
        quotas.any(|quota| message.contains(&format!("exceeded quota: {},", quota.name)))
    }

    /// The error is why that could not be asked.
    async fn try_pod(&self, whole: &Value, after: &mut Workload) -> Result<Admission, Text> {
        let writer = self.connection.writer.as_ref().ok_or(READ_ONLY)?;
        let mut pod = pod_of(whole, after);
        let mut answer = writer.try_pod(&after.namespace, &pod).await;
        // What the release itself brings is not there yet, so the pod is tried without it.
        for (field, group, kind) in BROUGHT_ALONG {
            let name = pod["spec"][field].as_str().unwrap_or_default();
            let is_missed = |error: &ApiError| error.to_string().contains(name);
            if self.release.get(group, kind, name).is_some()
                && answer.as_ref().is_err_and(is_missed)
            {
                (pod["spec"][field], pod["spec"]["serviceAccount"]) = (Value::Null, Value::Null);
                answer = writer.try_pod(&after.namespace, &pod).await;
            }
        }
        match answer {
            Ok(pod) => {
                let pod = decode::pod_template(&pod).map_err(|why| why.to_string())?;
                after.template = Rc::new(as_admitted(&after.template, &pod));
                Ok(Admission::Admitted)
            }
            Err(error) => self.refusal(&error),
        }
    }

    fn refusal(&self, error: &ApiError) -> Result<Admission, Text> {
        let message = error.to_string();
        let reason = message
            .split_once("is forbidden: ")
            .map_or(&*message, |it| it.1);
        let is_broken = reason.contains("failed calling webhook");
        if error.code() == Some(404) {
            return Err("its namespace does not exist yet".into());
        } else if Overrun::in_message(reason).is_some() {
            return Ok(Admission::OverQuota(reason.into()));
        } else if !is_a_verdict(error) && !is_broken {
            return Err(error.in_brief());
        }
        let is_of_a_quota = is_a_quotas_refusal(reason);
        let has_new_quotas = self.release.all("", "ResourceQuota").next().is_some();
        let may_change = !self.new_rules.is_empty() || (is_of_a_quota && has_new_quotas);
        Ok(Admission::Refused(Finding::of(
            if is_of_a_quota {
                QUOTA_FULL
            } else {
                CREATION_DENIED
            },
            Certainty::blocks_if(!may_change && !is_broken),
            format!(
                "The server refuses the new pods: {}.",
                reason.trim_end_matches('.')
            ),
        )))
    }
}

/// The field of a pod that names it, and its group and kind.
const BROUGHT_ALONG: [(&str, &str, &str); 3] = [
    ("serviceAccountName", "", "ServiceAccount"),
    ("priorityClassName", "scheduling.k8s.io", "PriorityClass"),
    ("runtimeClassName", "node.k8s.io", "RuntimeClass"),
];

async fn try_past_warnings(
    writer: &Writer,
    object: &ObjectName,
    way: Deploy<'_>,
    findings: &mut Findings,
) -> Result<Vec<u8>, ApiError> {
    match (
        writer.try_workload(object, way, Validation::Strict).await,
        way,
    ) {
        (Err(error), _) if error.to_string().contains(UNKNOWN_FIELDS) => {
            findings.found.push(unknown_fields(&error));
            writer.try_workload(object, way, Validation::Ignore).await
        }
        (
            Err(conflict),
            Deploy::Apply {
                manifest, manager, ..
            },
        ) if conflict.code() == Some(409) => {
            if !FORCING_MANAGERS.contains(&manager) {
                let message = format!("{}.", conflict.to_string().trim_end_matches('.'));
                let remedy = "Apply with --force-conflicts, or take the field out of the manifest";
                findings
                    .found
                    .push(Finding::warning(WarningId::FieldConflict, message, remedy));
            }
            let forced = Deploy::Apply {
                manifest,
                manager,
                is_forced: true,
            };
            writer
                .try_workload(object, forced, Validation::Strict)
                .await
        }
        (answer, _) => answer,
    }
}

/// `kubectl get -o yaml` leaves in what only the server may set.
fn for_the_server(manifest: &Value, namespace: &str) -> Value {
    let metadata = &manifest["metadata"];
    let metadata = json!({"name": metadata["name"], "namespace": namespace,
        "labels": metadata["labels"], "annotations": metadata["annotations"]});
    json!({
        "apiVersion": manifest["apiVersion"],
        "kind": manifest["kind"],
        "metadata": without_nulls(&metadata),
        "spec": manifest["spec"],
    })
}

fn as_if_stored(mut local: Value, live: Option<&Value>, object: &ObjectName) -> Vec<u8> {
    let made_up = Uid::parse(object.resource.plural())
        .child(&object.name)
        .uuid();
    local["metadata"]["uid"] = live.map_or(made_up.into(), |it| it["metadata"]["uid"].clone());
    local["status"] = live.map_or(Value::Null, |it| it["status"].clone());
    without_nulls(&local).to_string().into_bytes()
}

fn workload_in(body: &[u8], kind: Kind, findings: &mut Findings) -> Option<Workload> {
    if findings.found.iter().any(Finding::blocks) {
        return None;
    }
    match decode::whole_object(kind.resource(), body) {
        Some(Object::Workload(workload)) => Some(*workload),
        _ => {
            findings.skip("its pods", "a field of the manifest has the wrong type");
            None
        }
    }
}

fn changes(live: Option<&Value>, template: &Value, is_exact: bool) -> Option<Vec<FieldDiff>> {
    let Some(live) = live else {
        return Some(Vec::new());
    };
    let mut fields = changed_fields(&live["spec"]["template"], template);
    if is_exact {
        return Some(fields);
    }
    // What the manifest leaves out may be a default, or may be what it removes.
    fields.retain(|field| !is_within(&field.to, &field.from));
    (!fields.is_empty()).then_some(fields)
}

/// As its controller would make it.
fn pod_of(whole: &Value, workload: &Workload) -> Value {
    let mut pod = without_nulls(&whole["spec"]["template"]);
    let owner_kind = match workload.kind {
        Kind::Deployment => Kind::ReplicaSet,
        kind => kind,
    };
    let owner = json!({"apiVersion": "apps/v1", "kind": owner_kind.name(), "name": workload.name,
        "uid": workload.uid.uuid(), "controller": true});
    let metadata = json!({"generateName": format!("{}-", workload.name), "ownerReferences": [owner],
        "labels": pod["metadata"]["labels"], "annotations": pod["metadata"]["annotations"]});
    let claims = workload
        .ordinals()
        .into_iter()
        .flat_map(|it| &it.claim_templates);
    let volume = |name: &Text| json!({"name": name, "persistentVolumeClaim": {"claimName": name}});
    let mut volumes = Vec::from_iter(claims.map(volume));
    for own in pod["spec"]["volumes"].as_array().into_iter().flatten() {
        if volumes.iter().all(|it| it["name"] != own["name"]) {
            volumes.push(own.clone());
        }
    }
    pod["spec"]["volumes"] = volumes.into();
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod["spec"]})
}

/// What admission and a StatefulSet make for each pod is not looked for beforehand.
fn as_admitted(template: &Template, pod: &Template) -> Template {
    let mut admitted = pod.clone();
    admitted.fingerprint = template.fingerprint;
    admitted.config_maps = template.config_maps.clone();
    admitted.placement.claims = template.placement.claims.clone();
    admitted
}

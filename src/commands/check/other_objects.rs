//! What a release brings besides its workloads: Services, autoscalers, quotas, and rules for
//! admission.

use std::rc::Rc;

use super::dry_run::{Admission, Tried};
use super::merge::{is_within, without_nulls};
use super::quotas::{count_its_use, with_a_status};
use super::release::Release;
use crate::kube::api::{Api, escape, named_path};
use crate::kube::{decode, fetch};
use crate::model::{Event, Object, Resource, Service, Uid};
use crate::run::document::Document;
use crate::session::Session;

/// With the uid of the live object that it replaces, or else with one of its own.
fn decoded(
    resource: Resource,
    json: &serde_json::Value,
    release: &Release,
    live: Option<Uid>,
) -> Option<Object> {
    let mut json = without_nulls(json);
    let name = json["metadata"]["name"].as_str()?;
    let uid = live.unwrap_or(Uid::parse(resource.plural()).child(name));
    json["metadata"]["uid"] = uid.uuid().into();
    json["metadata"]["namespace"] = release.namespace.as_str().into();
    decode::whole_object(resource, json.to_string().as_bytes())
}

pub fn services(release: &Release) -> Vec<Rc<Service>> {
    let documents = release.all("", "Service");
    let objects = documents.filter_map(|it| decoded(Resource::Services, &it.json, release, None));
    let service = |object| match object {
        Object::Service(service) => Some(service),
        _ => None,
    };
    objects.filter_map(service).collect()
}

pub fn add_to_the_model(release: &Release, session: &mut Session, tried: &mut [Tried]) {
    let now = session.now;
    let kinds = [
        (
            Resource::Autoscalers,
            "autoscaling",
            "HorizontalPodAutoscaler",
        ),
        (Resource::LimitRanges, "", "LimitRange"),
    ];
    for (resource, group, kind) in kinds {
        let objects = release
            .all(group, kind)
            .filter_map(|it| decoded(resource, &it.json, release, None));
        for object in objects {
            session.model.apply(Event::Applied(resource, object), now);
        }
    }
    for document in release.all("", "ResourceQuota") {
        let mut quotas = session.model.quotas.in_namespace(release.namespace);
        let live = quotas.find(|it| it.name == document.name).cloned();
        drop(quotas);
        let uid = live.as_ref().map(|it| it.uid);
        let object = decoded(
            Resource::Quotas,
            &with_a_status(&document.json),
            release,
            uid,
        );
        let Some(Object::Quota(mut quota)) = object else {
            continue;
        };
        count_its_use(&mut quota, live.as_ref(), session.world());
        if live.is_some_and(|live| live.limits != quota.limits) {
            tried.iter_mut().for_each(forget_the_old_quota);
        }
        session
            .model
            .apply(Event::Applied(Resource::Quotas, Object::Quota(quota)), now);
    }
}

fn forget_the_old_quota(tried: &mut Tried) {
    if let Admission::OverQuota(_) = tried.admission {
        tried.admission = Admission::Admitted;
        tried.findings.skip(
            "what admission adds to the pods",
            "the present quota refuses them",
        );
    }
}

/// What may change admission's answer once it is applied, as in `LimitRange limits`.
pub async fn new_rules(api: &Api, release: &Release<'_>) -> Vec<String> {
    let differs = async |document: &Document, path: String, part: &str| {
        let wanted = document.json.pointer(part).unwrap_or_default();
        let live = fetch::json(api, path)
            .await
            .ok()
            .flatten()
            .unwrap_or_default();
        !is_within(wanted, live.pointer(part).unwrap_or_default())
    };
    let mut changed = Vec::from_iter(release.policies());
    if let Some(namespace) = release.get("", "Namespace", release.namespace) {
        let path = format!("/api/v1/namespaces/{}", escape(release.namespace));
        if differs(namespace, path, "/metadata/labels").await {
            changed.push(namespace);
        }
    }
    for range in release.all("", "LimitRange") {
        let path = named_path(Resource::LimitRanges, release.namespace, &range.name);
        if differs(range, path, "/spec").await {
            changed.push(range);
        }
    }
    changed
        .iter()
        .map(|it| format!("{} {}", it.kind, it.name))
        .collect()
}

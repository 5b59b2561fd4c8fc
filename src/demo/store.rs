//! The demo's objects, and the changes that its watches replay.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

pub const NAMESPACE: &str = "shop";
const CHANGE_LIMIT: usize = 4_000;

pub struct Store {
    pub now: i64,
    pub version: u64,
    pub random: fastrand::Rng,
    objects: BTreeMap<(String, String), Value>,
    /// Version, resource and watch line.
    changes: VecDeque<(u64, String, String)>,
}

pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

pub fn number(value: &Value) -> i64 {
    value
        .as_i64()
        .or_else(|| value.as_str()?.parse().ok())
        .unwrap_or(0)
}

pub fn time(seconds: i64) -> String {
    jiff::Timestamp::from_second(seconds)
        .unwrap_or_default()
        .to_string()
}

pub fn seconds(time: &Value) -> Option<i64> {
    time.as_str()?.parse().ok().map(jiff::Timestamp::as_second)
}

impl Store {
    pub fn new(now: i64) -> Self {
        Self {
            now,
            version: 0,
            random: fastrand::Rng::with_seed(7),
            objects: BTreeMap::new(),
            changes: VecDeque::new(),
        }
    }

    pub fn list(&self, resource: &str) -> Vec<Value> {
        self.matching(resource, |_| true)
    }

    pub fn owned_by(&self, resource: &str, owner: &Value) -> Vec<Value> {
        self.matching(resource, |object| {
            object["metadata"]["ownerReferences"][0]["uid"] == owner["metadata"]["uid"]
        })
    }

    fn matching(&self, resource: &str, keep: impl Fn(&Value) -> bool) -> Vec<Value> {
        self.objects
            .iter()
            .filter(|((of, _), object)| of == resource && keep(object))
            .map(|(_, object)| object.clone())
            .collect()
    }

    pub fn get(&self, resource: &str, name: &str) -> Option<Value> {
        self.objects.get(&(resource.into(), name.into())).cloned()
    }

    pub fn create(&mut self, resource: &str, mut object: Value, owner: Option<&Value>) -> Value {
        let metadata = &mut object["metadata"];
        metadata["uid"] = json!(uuid::Uuid::from_u128(self.random.u128(..)).to_string());
        (metadata["namespace"], metadata["creationTimestamp"]) =
            (json!(NAMESPACE), json!(time(self.now)));
        if let Some(owner) = owner {
            metadata["ownerReferences"] = json!([{"kind": owner["kind"],
                "name": name(owner), "uid": owner["metadata"]["uid"], "controller": true}]);
        }
        self.put(resource, object)
    }

    pub fn put(&mut self, resource: &str, mut object: Value) -> Value {
        let key = (resource.to_owned(), name(&object).to_owned());
        let before = self.objects.get(&key);
        if before == Some(&object) {
            return object;
        } else if before.is_none_or(|before| before["spec"] != object["spec"]) {
            object["metadata"]["generation"] = json!(number(&object["metadata"]["generation"]) + 1);
        }
        self.record(resource, "MODIFIED", &mut object);
        self.objects.insert(key, object.clone());
        object
    }

    pub fn delete(&mut self, resource: &str, mut object: Value) {
        self.objects
            .remove(&(resource.into(), name(&object).into()));
        self.record(resource, "DELETED", &mut object);
    }

    /// One Event for each object and reason, counting up.
    pub fn announce(&mut self, about: &Value, severity: &str, reason: &str, message: &str) {
        let key = format!("{}.{reason}", name(about));
        let mut event = self.get("events", &key).unwrap_or_else(|| {
            let about = json!({"kind": about["kind"], "name": name(about),
                "uid": about["metadata"]["uid"]});
            json!({"metadata": {"name": key, "uid": key}, "involvedObject": about, "type": severity,
                "reason": reason})
        });
        event["count"] = json!(number(&event["count"]) + 1);
        (event["message"], event["lastTimestamp"]) = (json!(message), json!(time(self.now)));
        self.put("events", event);
    }

    fn record(&mut self, resource: &str, kind: &str, object: &mut Value) {
        self.version += 1;
        object["metadata"]["resourceVersion"] = json!(self.version.to_string());
        self.changes.push_back((
            self.version,
            resource.into(),
            format!("{{\"type\":\"{kind}\",\"object\":{object}}}\n"),
        ));
        if self.changes.len() > CHANGE_LIMIT {
            self.changes.pop_front();
        }
    }

    pub fn changes_since(&self, resource: &str, version: u64) -> String {
        let newer = self
            .changes
            .iter()
            .skip(self.changes.partition_point(|(at, ..)| *at <= version));
        newer
            .filter(|(_, of, _)| of == resource)
            .map(|(.., line)| line.as_str())
            .collect()
    }
}

/// The store, as the server and the controllers share it.
#[derive(Clone)]
pub struct Cluster(Arc<Mutex<Store>>);

impl Cluster {
    pub fn new(store: Store) -> Self {
        Self(Arc::new(Mutex::new(store)))
    }

    pub fn store(&self) -> MutexGuard<'_, Store> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! The demo's objects, and the changes that its watches replay.

use serde_json::{Value, json};
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub const NAMESPACE: &str = "shop";
const CHANGE_LIMIT: usize = 4_000;

pub struct Store {
    pub now: i64,
    pub version: u64,
    pub random: fastrand::Rng,
    /// By resource and name.
    objects: BTreeMap<String, BTreeMap<String, Stored>>,
    /// Version, resource and watch line.
    changes: VecDeque<(u64, String, String)>,
}

/// Shared, since the controllers list everything on every tick.
pub type Object = Arc<Value>;

struct Stored {
    owner_uid: Value,
    object: Object,
}

/// For a controller to edit and put back.
pub fn copies(objects: Vec<Object>) -> Vec<Value> {
    objects.into_iter().map(Arc::unwrap_or_clone).collect()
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

    pub fn list(&self, resource: &str) -> Vec<Object> {
        let all = self.stored(resource);
        all.map(|stored| stored.object.clone()).collect()
    }

    pub fn owned_by(&self, resource: &str, owner: &Value) -> Vec<Object> {
        let uid = &owner["metadata"]["uid"];
        let owned = self.stored(resource).filter(|it| it.owner_uid == *uid);
        owned.map(|stored| stored.object.clone()).collect()
    }

    fn stored(&self, resource: &str) -> impl Iterator<Item = &Stored> {
        self.objects
            .get(resource)
            .into_iter()
            .flat_map(BTreeMap::values)
    }

    fn find(&self, resource: &str, name: &str) -> Option<&Value> {
        Some(&self.objects.get(resource)?.get(name)?.object)
    }

    pub fn get(&self, resource: &str, name: &str) -> Option<Value> {
        self.find(resource, name).cloned()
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
        let before = self.find(resource, name(&object));
        if before == Some(&object) {
            return object;
        } else if before.is_none_or(|before| before["spec"] != object["spec"]) {
            object["metadata"]["generation"] = json!(number(&object["metadata"]["generation"]) + 1);
        }
        self.record(resource, "MODIFIED", &mut object);
        let stored = Stored {
            owner_uid: object["metadata"]["ownerReferences"][0]["uid"].clone(),
            object: Arc::new(object.clone()),
        };
        let objects = self.objects.entry(resource.into()).or_default();
        objects.insert(name(&object).into(), stored);
        object
    }

    pub fn delete(&mut self, resource: &str, mut object: Value) {
        if let Some(objects) = self.objects.get_mut(resource) {
            objects.remove(name(&object));
        }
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

//! What `kubectl apply` makes of the manifest that it last applied, the new one and the live
//! object.

use serde_json::Value;

/// The lists whose items are merged one by one, each with the field that tells them apart.
const MERGE_KEYS: [(&str, &str); 12] = [
    ("containers", "name"),
    ("initContainers", "name"),
    ("env", "name"),
    ("volumes", "name"),
    ("imagePullSecrets", "name"),
    ("resourceClaims", "name"),
    ("schedulingGates", "name"),
    ("ports", "containerPort"),
    ("volumeMounts", "mountPath"),
    ("volumeDevices", "devicePath"),
    ("hostAliases", "ip"),
    ("topologySpreadConstraints", "topologyKey"),
];

/// These have one of several forms, so they lose the fields that the manifest does not name.
const ONE_OF: [&str; 2] = ["strategy", "volumes"];

/// The manifest wins. What it sets to null goes, and so does what it no longer has.
pub fn three_way(applied: &Value, manifest: &Value, live: &Value) -> Value {
    merge("", applied, manifest, live)
}

fn merge(name: &str, applied: &Value, manifest: &Value, live: &Value) -> Value {
    let merge_key = MERGE_KEYS.iter().find(|(list, _)| *list == name);
    match (manifest, merge_key) {
        (Value::Object(wanted), _) => {
            let mut fields = live.as_object().cloned().unwrap_or_default();
            let is_dropped = |key: &str| applied.get(key).is_some() && !wanted.contains_key(key);
            fields.retain(|key, _| !is_dropped(key));
            for (key, value) in wanted {
                match merge(key, &applied[key], value, &live[key]) {
                    Value::Null => fields.remove(key),
                    merged => fields.insert(key.clone(), merged),
                };
            }
            let is_changed = live.as_object() != Some(&fields);
            if ONE_OF.contains(&name) && is_changed {
                fields.retain(|key, _| wanted.contains_key(key));
            }
            fields.into()
        }
        (Value::Array(wanted), Some((_, key))) => {
            merge_list(name, key, items(applied), wanted, items(live)).into()
        }
        _ => manifest.clone(),
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// In the manifest's order. What others have added stays in front of what it stood in front of.
fn merge_list(
    name: &str,
    key: &str,
    applied: &[Value],
    wanted: &[Value],
    live: &[Value],
) -> Vec<Value> {
    let has = |list: &[Value], item: &Value| list.iter().any(|it| it[key] == item[key]);
    let is_anothers = |(_, item): &(usize, &Value)| !has(applied, item) && !has(wanted, item);
    let mut others = live.iter().enumerate().filter(is_anothers).peekable();
    let mut merged = Vec::new();
    for (index, item) in wanted.iter().enumerate() {
        // One port number can be there twice, for TCP and for UDP.
        let earlier = wanted[..index]
            .iter()
            .filter(|it| it[key] == item[key])
            .count();
        let place_in = |list: &[Value]| {
            let mut same = (0..list.len()).filter(|it| list[*it][key] == item[key]);
            same.nth(earlier)
        };
        let place = place_in(live);
        while let Some((_, other)) = others.next_if(|(theirs, _)| Some(*theirs) < place) {
            merged.push(other.clone());
        }
        let as_applied = place_in(applied).map_or(&Value::Null, |it| &applied[it]);
        let as_it_is = place.map_or(&Value::Null, |it| &live[it]);
        merged.push(merge(name, as_applied, item, as_it_is));
    }
    merged.extend(others.map(|(_, other)| other.clone()));
    merged
}

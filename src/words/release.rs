//! What a template changed, in one line. Values appear only where they cannot be secret.

use super::changes::show_value;
use super::phrases::name_list;
use crate::change::{FieldDiff, Release};
use crate::model::Text;
use serde_json::Value;

const PARTS_LIMIT: usize = 6;

impl Release {
    /// `image 2.3.1 → 2.4.0, memory limit 1Gi → 256Mi, 2 env`.
    pub fn digest(&self) -> String {
        digest(&self.fields)
    }
}

fn digest(fields: &[FieldDiff]) -> String {
    let (mut figures, mut others, mut variables) = (Vec::new(), Vec::new(), Vec::new());
    for field in fields {
        let path: Vec<&str> = field.path.iter().map(Text::as_str).collect();
        let (from, to) = (show_value(&field.from), show_value(&field.to));
        match *path {
            [
                "spec",
                "containers" | "initContainers",
                name,
                ref inner @ ..,
            ] => match *inner {
                [] if field.from.is_null() => figures.push(format!("container {name} added")),
                [] => figures.push(format!("container {name} removed")),
                ["image"] => figures.insert(0, format!("{name} image {}", images(field))),
                ["resources", side @ ("limits" | "requests"), resource] => {
                    let side = side.trim_end_matches('s');
                    figures.push(format!("{name} {resource} {side} {from} → {to}"));
                }
                ["env", variable, ..] => variables.push((name.to_owned(), variable.to_owned())),
                [part, ..] => others.push(part.to_owned()),
            },
            [.., "kubectl.kubernetes.io/restartedAt"] => others.push("restart".into()),
            [_, part, ..] | [part] => others.push(part.to_owned()),
            [] => {}
        }
    }
    variables.dedup();
    others.sort();
    others.dedup();
    let env = (!variables.is_empty()).then(|| format!("{} env", variables.len()));
    name_list(
        &[figures, Vec::from_iter(env), others].concat(),
        PARTS_LIMIT,
    )
}

/// Only the tags, where the rest is the same.
fn images(field: &FieldDiff) -> String {
    let split = |image: &Value| {
        let image = show_value(image);
        let (name, tag) = image.rsplit_once(':')?;
        (!tag.contains('/') && !name.contains('@')).then(|| (name.to_owned(), tag.to_owned()))
    };
    match (split(&field.from), split(&field.to)) {
        (Some((name, from)), Some((same, to))) if name == same => format!("{from} → {to}"),
        _ => format!("{} → {}", show_value(&field.from), show_value(&field.to)),
    }
}

#[test]
fn a_digest_has_the_figures_and_no_secret() {
    use serde_json::json;
    let template = |tag: &str, memory: &str, secret: &str, more: Value| {
        json!({"spec": {"containers": [more, {
            "name": "app", "image": format!("registry:5000/app:{tag}"), "args": [secret],
            "resources": {"limits": {"memory": memory}},
            "env": [{"name": "A", "value": secret}, {"name": secret, "value": "x"}],
        }]}})
    };
    let before = template(
        "1",
        "1Gi",
        "old-secret",
        json!({"name": "mesh", "image": "mesh"}),
    );
    let after = template(
        "2",
        "256Mi",
        "new-secret",
        json!({"name": "log", "image": "log"}),
    );
    assert_eq!(
        digest(&crate::change::changed_fields(&before, &after)),
        "app image 1 → 2, app memory limit 1Gi → 256Mi, container mesh removed, \
         container log added, 3 env, args"
    );
}

//! The workloads that `-f` names.

use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use super::targets::kind_named;
use crate::cluster::yaml;
use crate::model::{Kind, Scope, Selector, Target, Text, check_name, clean};

const EXTENSIONS: [&str; 3] = ["json", "yaml", "yml"];

#[derive(Default)]
pub struct Manifests<'a> {
    selector: Option<&'a Selector>,
    targets: Vec<Target>,
    /// Such lines do not say their namespace.
    pub has_bare_names: bool,
}

impl<'a> Manifests<'a> {
    pub fn read(
        sources: &[PathBuf],
        recursive: bool,
        selector: Option<&'a Selector>,
    ) -> Result<Self, Text> {
        let mut manifests = Self {
            selector,
            ..Self::default()
        };
        for source in sources {
            let before = manifests.targets.len();
            let files = matches_of(source)
                .into_iter()
                .map(|it| files_in(&it, recursive));
            for file in files.collect::<Result<Vec<_>, _>>()?.concat() {
                let read = manifests.add_file(&file);
                read.map_err(|why| clean(&format!("cannot read {}: {why}", name_of(&file))))?;
            }
            if manifests.targets.len() == before {
                let matching = selector.map(|selector| format!(" matching {selector}"));
                let (source, matching) = (name_of(source), matching.unwrap_or_default());
                return Err(clean(&format!(
                    "there is no workload{matching} in {source}"
                )));
            }
        }
        Ok(manifests)
    }

    /// `is_explicit` is whether `-n` gave the namespace.
    pub fn scope(mut self, namespace: &str, is_explicit: bool) -> Result<Scope, String> {
        for target in &mut self.targets {
            let its = target.namespace.get_or_insert(namespace.into()).clone();
            if is_explicit && its != namespace {
                return Err(format!(
                    "the {target} is for namespace {its}, and -n says {namespace}"
                ));
            }
        }
        self.targets
            .sort_by_cached_key(|it| (it.namespace.clone(), it.to_string()));
        self.targets.dedup();
        let mut namespaces: Vec<_> = self.targets.iter().map(|it| &it.namespace).collect();
        namespaces.dedup();
        Ok(Scope {
            namespace: match *namespaces {
                [only] => only.clone(),
                _ => None,
            },
            targets: self.targets,
            ..Scope::default()
        })
    }

    fn add_file(&mut self, file: &Path) -> Result<(), String> {
        let text = match file.to_str() {
            Some("-") => yaml::read_text(std::io::stdin())?,
            Some(url) if url.contains("://") => return Err("pipe it to -f - instead".into()),
            _ => yaml::read_file(file)?,
        };
        self.add_text(&text)
    }

    fn add_text(&mut self, text: &str) -> Result<(), String> {
        // Several JSON documents in a row are no YAML.
        let json = serde_json::Deserializer::from_str(text).into_iter();
        let documents: Vec<Value> = match json.collect() {
            Ok(documents) => documents,
            Err(_) => yaml::documents(text)?,
        };
        for (index, document) in documents.iter().enumerate() {
            let added = self.add(document, &Value::Null);
            added.map_err(|why| format!("document {}: {why}", index + 1))?;
        }
        Ok(())
    }

    /// The items of a typed list, such as a DeploymentList, can leave their type to it.
    fn add(&mut self, object: &Value, list: &Value) -> Result<(), String> {
        match object {
            Value::Null => return Ok(()),
            Value::String(lines) if lines.contains('/') => return self.add_names(lines),
            _ => {}
        }
        let of_the_list = list["kind"].as_str().and_then(|it| it.strip_suffix("List"));
        let kind = object["kind"].as_str().or(of_the_list).unwrap_or_default();
        if kind.is_empty() {
            return Err("it has no kind, so it is no manifest".into());
        } else if kind.ends_with("List") {
            let mut items = object["items"].as_array().into_iter().flatten();
            return items.try_for_each(|item| self.add(item, object));
        }
        let Some(kind) = Kind::named(kind) else {
            return Ok(());
        };
        let version = object["apiVersion"]
            .as_str()
            .or(list["apiVersion"].as_str());
        let version = version.ok_or(format!("its {} has no apiVersion", kind.name()))?;
        let group = version.split_once('/').map_or("", |(group, _)| group);
        if group == kind.resource().group() && self.selects(&object["metadata"]["labels"]) {
            self.targets.push(target(kind, &object["metadata"])?);
        }
        Ok(())
    }

    /// What `kubectl apply` prints, with or without `-o name`.
    fn add_names(&mut self, lines: &str) -> Result<(), String> {
        if self.selector.is_some() {
            return Err("a list of names has no labels for -l to choose by".into());
        }
        self.has_bare_names = true;
        // What `apply --prune` has deleted is not to be waited for.
        let words: Vec<&str> = lines.split_whitespace().chain([""]).collect();
        for pair in words.windows(2).filter(|pair| pair[1] != "pruned") {
            let (kind, name) = pair[0].split_once('/').unwrap_or_default();
            if let Some(kind) = kind_named(kind) {
                self.targets
                    .push(target(kind, &serde_json::json!({"name": name}))?);
            }
        }
        Ok(())
    }

    fn selects(&self, labels: &Value) -> bool {
        let labels = labels.as_object().into_iter().flatten();
        let labels = labels.map(|(key, value)| (key.into(), value.as_str().unwrap_or("").into()));
        self.selector
            .is_none_or(|selector| selector.matches(&Vec::from_iter(labels)))
    }
}

fn target(kind: Kind, metadata: &Value) -> Result<Target, String> {
    let field = |key: &str| match &metadata[key] {
        Value::Null => Ok(None),
        Value::String(text) if text.is_empty() => Ok(None),
        Value::String(text) => match check_name(text) {
            Ok(name) => Ok(Some(Text::from(name))),
            Err(why) => Err(why.to_string()),
        },
        other => Err(format!(
            "the {key} {other} of its {} needs quotes",
            kind.name()
        )),
    };
    let unnamed = format!(
        "its {} has no name. For a generateName, pipe in kubectl create -o name",
        kind.name()
    );
    Ok(Target {
        kind: Some(kind),
        name: Some(field("name")?.ok_or(unnamed)?),
        namespace: field("namespace")?,
        // Helm creates a hook only when it is due, and may delete it.
        may_be_absent: metadata["annotations"].get("helm.sh/hook").is_some(),
    })
}

/// As in kubectl, what names no file may be a pattern.
fn matches_of(source: &Path) -> Vec<PathBuf> {
    let found = glob::glob(&source.to_string_lossy()).into_iter().flatten();
    let found: Vec<PathBuf> = found.flatten().collect();
    if source.exists() || found.is_empty() {
        vec![source.into()]
    } else {
        found
    }
}

fn files_in(source: &Path, recursive: bool) -> Result<Vec<PathBuf>, Text> {
    if !source.is_dir() {
        return Ok(vec![source.into()]);
    }
    let depth = if recursive { usize::MAX } else { 1 };
    let mut files = Vec::new();
    for entry in WalkDir::new(source).max_depth(depth).sort_by_file_name() {
        let path = entry
            .map_err(|error| clean(&error.to_string()))?
            .into_path();
        let extension = path.extension().unwrap_or_default();
        if !path.is_dir() && EXTENSIONS.iter().any(|known| extension == *known) {
            files.push(path);
        }
    }
    Ok(files)
}

fn name_of(source: &Path) -> String {
    match source.to_str() {
        Some("-") => "standard input".into(),
        _ => source.display().to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WEB: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n";

    fn read(text: &str) -> Result<Vec<String>, String> {
        let mut manifests = Manifests::default();
        manifests.add_text(&yaml::read_text(text.as_bytes())?)?;
        Ok(manifests.targets.iter().map(ToString::to_string).collect())
    }

    #[test]
    fn every_form_names_the_same_workload() {
        let json = r#"{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"web"}}"#;
        let other_group = WEB.replace("apps/v1", "apps.kruise.io/v1");
        let forms = [
            WEB.into(),
            format!("\u{feff}{}", WEB.replace('\n', "\r\n")),
            format!("---\n# Source: a.yaml\n---\n{WEB}---\nkind: Service\n---\n{other_group}---\n"),
            format!("{WEB}  labels: {{a: b}}\n  labels: {{a: .inf}}\n"),
            format!("{WEB}a: &a b\nc: [{}]", "*a, ".repeat(150)),
            format!("{json}\n{{\"kind\": \"Service\"}}"),
            format!(r#"{{"kind": "List", "items": [null, {json}]}}"#),
            "apiVersion: apps/v1\nkind: DeploymentList\nitems:\n- metadata: {name: web}".into(),
            "service/web\r\n\r\ndeployment.apps/web\r\nrole.rbac.authorization.k8s.io/a:b".into(),
            "deployment.apps/web configured\ndeployment.apps/old pruned\n".into(),
        ];
        for form in forms {
            assert_eq!(read(&form).unwrap(), [r#"Deployment "web""#], "{form}");
        }
    }

    #[test]
    fn what_cannot_be_read_is_named_and_no_value_is_quoted() {
        let cases = [
            (
                format!("{WEB}---\nreplicas: 3\n"),
                "document 2: it has no kind",
            ),
            (WEB.replace("name:", "generateName:"), "has no name"),
            (WEB.replace("web", "123"), "needs quotes"),
            (format!("{WEB}data: {{password: \"s3cret\"\n x: ["), "line"),
        ];
        for (text, cause) in cases {
            let error = read(&text).unwrap_err();
            assert!(
                error.contains(cause) && !error.contains("s3cret"),
                "{error}"
            );
        }
    }

    #[test]
    fn fuzzed_manifests_give_valid_names_or_an_error() {
        crate::fuzz::cases(1_000, |random| {
            let text = crate::fuzz::damaged_text(&[WEB, "deployment.apps/web\njob/a"], random);
            for name in read(&text).unwrap_or_default() {
                assert!(
                    check_name(name.split('"').nth(1).unwrap()).is_ok(),
                    "{text}"
                );
            }
        });
    }
}

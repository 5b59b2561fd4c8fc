//! The workloads that `-f` names.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

use super::document::Document;
use crate::cli::targets::kind_named;
use crate::kube::yaml;
use crate::model::{
    CREATED_BY_HAND, Kind, Lifetime, Scope, Selector, Target, Text, check_name, clean,
};

const EXTENSIONS: [&str; 3] = ["json", "yaml", "yml"];

#[derive(Clone, Default)]
pub struct Manifests<'a> {
    selector: Option<&'a Selector>,
    targets: Vec<Target>,
    /// Such lines do not say their namespace.
    pub has_bare_names: bool,
    /// Every object of every kind, if they were asked for.
    pub documents: Option<Vec<Document>>,
}

#[derive(Default)]
struct Type {
    kind: Option<String>,
    version: Option<String>,
}

/// A mapping whose values are parsed only when they are asked for.
struct Fields<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Fields<'a> {
    fn of(json: &'a str) -> Self {
        Self(serde_json::from_str(json).unwrap_or_default())
    }

    fn get<Wanted: Deserialize<'a>>(&self, key: &str) -> Option<Wanted> {
        serde_json::from_str(self.0.get(key)?.get()).ok()
    }
}

impl<'a> Manifests<'a> {
    pub fn read(
        sources: &[PathBuf],
        recursive: bool,
        selector: Option<&'a Selector>,
        keeps_documents: bool,
    ) -> Result<Self, Text> {
        let mut manifests = Self {
            selector,
            documents: keeps_documents.then(Vec::new),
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
            // A release can have its ConfigMaps in a file of their own.
            let may_lack_one = keeps_documents && (before > 0 || Some(source) != sources.last());
            if manifests.targets.len() == before && !may_lack_one {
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
        self.targets
            .dedup_by_key(|it| (it.namespace.clone(), it.to_string()));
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

    /// One document at a time, so that memory does not grow with their number.
    fn add_text(&mut self, text: &str) -> Result<(), String> {
        let mut number = 0;
        let mut add = |json: &str, replaced: &BTreeMap<String, String>| {
            number += usize::from(json != "null");
            let added = check_it_is_one(replaced).and_then(|()| self.add(json, &Type::default()));
            added.map_err(|why| format!("document {number}: {why}"))
        };
        for (lines_before, part) in yaml::split(text) {
            // Several JSON documents in a row are no YAML.
            let json = || serde_json::Deserializer::from_str(part).into_iter::<&RawValue>();
            if json().all(|document| document.is_ok()) {
                json()
                    .flatten()
                    .try_for_each(|it| add(it.get(), &BTreeMap::new()))?;
            } else {
                yaml::each_document(part, lines_before, |it| add(&it.json, &it.replaced))?;
            }
        }
        Ok(())
    }

    /// The items of a typed list, such as a DeploymentList, can leave their type to it.
    fn add(&mut self, json: &str, of_the_list: &Type) -> Result<(), String> {
        match serde_json::from_str::<Option<String>>(json) {
            Ok(None) => return Ok(()),
            Ok(Some(lines)) if lines.contains('/') => return self.add_names(&lines),
            _ => {}
        }
        let object = Fields::of(json);
        let Type { kind, version } = Type {
            kind: object.get("kind").or(of_the_list.kind.clone()),
            version: object.get("apiVersion").or(of_the_list.version.clone()),
        };
        let kind = kind.filter(|kind| !kind.is_empty());
        let kind = kind.ok_or("it has no kind, so it is no manifest")?;
        if let Some(kind) = kind.strip_suffix("List") {
            let kind = Some(kind.into());
            let of_the_list = Type { kind, version };
            let items: Vec<&RawValue> = object.get("items").unwrap_or_default();
            return items
                .iter()
                .try_for_each(|item| self.add(item.get(), &of_the_list));
        }
        if let (Some(documents), Some(version)) = (&mut self.documents, &version) {
            documents.extend(Document::new(version, &kind, json));
        }
        let Some(kind) = Kind::named(&kind) else {
            return Ok(());
        };
        let version = version.ok_or(format!("its {} has no apiVersion", kind.name()))?;
        let group = version.split_once('/').map_or("", |(group, _)| group);
        let metadata: Value = object.get("metadata").unwrap_or_default();
        let is_ours = group == kind.resource().group();
        if group == "extensions" || version.starts_with("apps/v1beta") {
            return Err(format!(
                "Kubernetes has no {} in {version}: use apps/v1",
                kind.name()
            ));
        }
        if is_ours && self.selects(&metadata["labels"]) && !is_made_by_another(&metadata) {
            self.targets.push(Target {
                lifetime: lifetime(&metadata, &object),
                ..target(kind, &metadata)?
            });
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

/// Of two objects in one document kubectl applies only the last, so the first must not be taken for
/// done.
fn check_it_is_one(replaced: &BTreeMap<String, String>) -> Result<(), String> {
    let kind = replaced
        .get("kind")
        .map_or("", |json| json.trim_matches('"'));
    if replaced.contains_key("metadata") && (kind == "List" || Kind::named(kind).is_some()) {
        return Err(format!(
            "a --- is missing after its {kind}. kubectl apply --prune -o yaml leaves one out: \
             pipe that in without -o"
        ));
    }
    Ok(())
}

/// `kubectl get all` lists each Deployment's ReplicaSets, and what each CronJob has run.
fn is_made_by_another(metadata: &Value) -> bool {
    let mut owners = metadata["ownerReferences"].as_array().into_iter().flatten();
    let controller = owners.find(|owner| owner["controller"] == true);
    match controller.and_then(|it| it["kind"].as_str()) {
        Some("CronJob") => metadata["annotations"].get(CREATED_BY_HAND).is_none(),
        Some(kind) => Kind::named(kind).is_some_and(|kind| !kind.is_standalone()),
        None => false,
    }
}

fn lifetime(metadata: &Value, object: &Fields) -> Lifetime {
    let spec = Fields::of(object.0.get("spec").map_or("", |spec| spec.get()));
    if metadata["annotations"].get("helm.sh/hook").is_some() {
        Lifetime::HelmHook
    } else if spec.get::<u64>("ttlSecondsAfterFinished").is_some() {
        Lifetime::Unknown
    } else {
        Lifetime::UntilDeleted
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
        ..Target::default()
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
        let owned = |kind, group, owner| {
            let owners = format!("ownerReferences: [{{kind: {owner}, controller: true}}]");
            format!("{{apiVersion: {group}/v1, kind: {kind}, metadata: {{name: a, {owners}}}}}")
        };
        let other_group = WEB.replace("apps/v1", "apps.kruise.io/v1");
        let forms = [
            WEB.into(),
            format!("\u{feff}{}", WEB.replace('\n', "\r\n")),
            format!("---\n# Source: a.yaml\n---\n{WEB}---\nkind: Service\n---\n{other_group}---\n"),
            format!("{WEB}  labels: {{a: b}}\n  labels: {{a: .inf}}\n"),
            format!("{WEB}a: &a b\nc: [{}]", "*a, ".repeat(150)),
            format!("kind: Service\n---# Source: a.yaml\n{WEB}"),
            format!("kind: Service\n---\n\u{feff}{WEB}"),
            format!("{WEB}a: [[sh, -c, -], \"it\\'s\", !!binary /w==]\nb: \"x\"# why"),
            format!("{WEB}---\n{}", owned("ReplicaSet", "apps", "Deployment")),
            format!("{WEB}---\n{}", owned("Job", "batch", "CronJob")),
            format!("{json}\n---\n{{\"kind\": \"Service\"}}"),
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
            (
                format!("{WEB}{WEB}"),
                "a --- is missing after its Deployment",
            ),
            (format!("{WEB}---\na: 1\nb: *c"), "line 7: "),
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

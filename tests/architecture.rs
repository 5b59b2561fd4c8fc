//! The source keeps to docs/architecture.md.
#![allow(clippy::unwrap_used)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use syn::visit::{self, Visit};

/// `["model", "store", "link"]`.
type Module = Vec<String>;

/// What one file says, its tests aside.
#[derive(Default)]
struct Source {
    paths: Vec<Vec<String>>,
    re_exports: Vec<Vec<String>>,
    awaits: bool,
}

fn is_test(attributes: &[syn::Attribute]) -> bool {
    attributes.iter().any(|attribute| match &attribute.meta {
        syn::Meta::List(list) => {
            list.path.is_ident("cfg") && list.tokens.to_string().contains("test")
        }
        other => other.path().is_ident("test"),
    })
}

fn leaves(tree: &syn::UseTree, prefix: &[String]) -> Vec<Vec<String>> {
    let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
    match tree {
        syn::UseTree::Path(path) => leaves(&path.tree, &with(&path.ident)),
        syn::UseTree::Name(name) => vec![with(&name.ident)],
        syn::UseTree::Rename(name) => vec![with(&name.ident)],
        syn::UseTree::Glob(_) => vec![prefix.to_vec()],
        syn::UseTree::Group(group) => group
            .items
            .iter()
            .flat_map(|item| leaves(item, prefix))
            .collect(),
    }
}

impl Visit<'_> for Source {
    fn visit_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Mod(syn::ItemMod { attrs, .. })
            | syn::Item::Fn(syn::ItemFn { attrs, .. })
                if is_test(attrs) => {}
            syn::Item::Use(used) if matches!(used.vis, syn::Visibility::Inherited) => {
                self.paths.extend(leaves(&used.tree, &[]))
            }
            syn::Item::Use(used) => self.re_exports.extend(leaves(&used.tree, &[])),
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.paths.push(
                path.segments
                    .iter()
                    .map(|segment| segment.ident.to_string())
                    .collect(),
            );
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        type Arguments = syn::punctuated::Punctuated<syn::Expr, syn::Token![,]>;
        for argument in call
            .parse_body_with(Arguments::parse_terminated)
            .unwrap_or_default()
        {
            self.visit_expr(&argument);
        }
    }

    fn visit_expr_await(&mut self, _: &syn::ExprAwait) {
        self.awaits = true;
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                files_in(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

fn sources() -> BTreeMap<Module, Source> {
    let mut sources = BTreeMap::new();
    for file in files_in(Path::new("src")) {
        let stem = file.with_extension("");
        let mut module: Module = stem
            .iter()
            .skip(1)
            .map(|part| part.to_str().unwrap().into())
            .collect();
        let name = module.last().unwrap().clone();
        if name.ends_with("tests")
            || ["main", "fixtures", "fuzz", "snap"].contains(&&*name)
            || file.extension().unwrap() != "rs"
        {
            continue;
        }
        module.retain(|part| part != "mod");
        let mut source = Source::default();
        source.visit_file(&syn::parse_file(&std::fs::read_to_string(&file).unwrap()).unwrap());
        sources.insert(module, source);
    }
    sources
}

/// The file that defines what the path names, if it is one of ours.
fn definer(sources: &BTreeMap<Module, Source>, from: &Module, path: &[String]) -> Option<Module> {
    let mut at = from.clone();
    for (index, segment) in path.iter().enumerate() {
        let child = [&at[..], std::slice::from_ref(segment)].concat();
        match segment.as_str() {
            "crate" => at.clear(),
            "super" => drop(at.pop()),
            "self" => {}
            _ if sources.contains_key(&child) => at = child,
            _ if index == 0 => return None,
            _ => {
                let mut re_exports = sources.get(&at)?.re_exports.iter();
                return match re_exports.find(|export| export.last() == Some(segment)) {
                    Some(export) => definer(sources, &at, export),
                    None => Some(at),
                };
            }
        }
    }
    Some(at)
}

fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let sources = sources();
    let of = |(module, source): (&Module, &Source)| {
        let imported = source
            .paths
            .iter()
            .filter_map(|path| definer(&sources, module, path));
        (
            module.clone(),
            imported.filter(|other| other != module).collect(),
        )
    };
    sources.iter().map(of).collect()
}

#[test]
fn no_file_imports_itself_by_any_detour() {
    let mut left = imports();
    assert!(
        left.values().map(BTreeSet::len).sum::<usize>() > 500,
        "the imports were not found"
    );
    // What imports nothing that is left, or is imported by nothing, is in no cycle.
    loop {
        let before = left.clone();
        left.retain(|module, imported| {
            imported.retain(|other| before.contains_key(other));
            !imported.is_empty() && before.values().any(|theirs| theirs.contains(module))
        });
        if left.len() == before.len() {
            break;
        }
    }
    let mut cycles = String::new();
    for (module, imported) in &left {
        let imported = Vec::from_iter(imported.iter().map(|other| other.join("/")));
        cycles += &format!("{} imports {}\n", module.join("/"), imported.join(", "));
    }
    assert!(cycles.is_empty(), "{cycles}");
}

#[test]
fn imports_run_as_the_table_says() {
    let page = include_str!("../docs/architecture.md")
        .split_once("| In `src/` |")
        .unwrap()
        .1;
    let rows = page
        .lines()
        .skip(2)
        .take_while(|line| line.starts_with('|'));
    let cells = rows.map(|row| row.split('|').map(str::trim).collect::<Vec<_>>());
    let allowed: BTreeMap<&str, &str> = cells
        .map(|cells| (cells[1].trim_matches('`'), cells[3]))
        .collect();
    for (module, imported) in imports() {
        let may = allowed[&*module[0]];
        for other in imported.iter().filter(|other| other[0] != module[0]) {
            let is_named = may.contains(&format!("`{}`", other[0]));
            let is_allowed = if may.starts_with("all") {
                !is_named
            } else {
                is_named
            };
            assert!(is_allowed, "{module:?} imports {other:?}");
        }
    }
}

#[test]
fn the_core_never_awaits_or_touches_the_outside() {
    let core = [
        "model",
        "causes",
        "plan",
        "actions",
        "runner",
        "session",
        "kube/decode",
        "recording/pruning",
        "ui",
        "commands/status/json",
        "commands/status/text",
        "commands/wait/awaited",
        "commands/wait/verdict",
        "commands/report/handover",
        "commands/write/json",
    ];
    let is_core = |module: &Module| {
        let path = module.join("/");
        core.iter().any(|part| path.starts_with(part)) && !path.starts_with("ui/event_loop")
    };
    for (module, source) in sources().iter().filter(|(module, _)| is_core(module)) {
        assert!(!source.awaits, "{module:?}");
        for path in source.paths.iter().map(|path| path.join("::")) {
            let is_outside = ["std::fs", "std::io", "std::env", "std::thread", "tokio"]
                .iter()
                .any(|root| path.starts_with(root));
            assert!(
                !is_outside && !path.ends_with("::now"),
                "{module:?} uses {path}"
            );
        }
    }
}

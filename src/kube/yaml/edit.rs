//! Sets values in a YAML text, and leaves the rest of it as it was written.

use libyaml_safer::{Document, MappingStyle, Node, NodeData, Parser};
use serde_json::{Value, json};

use super::read::documents;
use super::to_json::with_plain_apostrophes;

/// Sets fields of the mapping at a JSON pointer, in one document of the text.
pub fn with_values(
    text: &str,
    find_pointer: impl Fn(&Value) -> Option<String>,
    fields: &[(&str, &str)],
) -> Result<String, String> {
    let find_in = |text: &str| {
        let mut documents = documents::<Value>(text)?.into_iter().enumerate();
        let found = documents.find_map(|(index, it)| Some((index, find_pointer(&it)?, it)));
        found.ok_or("its entry has gone".to_owned())
    };
    let (index, pointer, _) = find_in(text)?;
    let text = &*with_plain_apostrophes(text);
    let mut text = format!("{}\n", text.strip_suffix('\n').unwrap_or(text));
    for (key, value) in fields {
        set(&mut text, index, &pointer, key, value).ok_or(format!("{key} cannot be found"))?;
    }
    let (.., edited) = find_in(&text)?;
    let mapping = edited.pointer(&pointer).unwrap_or_default();
    match fields.iter().find(|(key, value)| mapping[key] != *value) {
        Some((key, _)) => Err(format!("{key} cannot be set")),
        None => Ok(text),
    }
}

fn set(text: &mut String, index: usize, pointer: &str, key: &str, value: &str) -> Option<()> {
    let document = load(text, index)?;
    let mut steps = pointer.split('/').skip(1);
    let mapping = steps.try_fold(document.nodes.first()?, |node, step| {
        child(&document, node, step)
    })?;
    let value = json!(value);
    if let Some(old) = child(&document, mapping, key) {
        let start = old.start_mark.index as usize;
        let written = text.get(start..old.end_mark.index as usize)?.trim_end();
        let lead = match written.split_whitespace().next() {
            None => " ".into(),
            Some(anchor) if anchor.starts_with('&') => format!("{anchor} "),
            Some(_) => String::new(),
        };
        text.replace_range(start..start + written.len(), &format!("{lead}{value}"));
    } else if let NodeData::Mapping { pairs, style } = &mapping.data {
        let first = document.get_node(pairs.first()?.key)?.start_mark;
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let field = match style {
            MappingStyle::Flow => format!("\"{key}\": {value}, "),
            _ => format!("{key}: {value}{line_end}") + &" ".repeat(first.column as usize),
        };
        text.insert_str(first.index as usize, &field);
    }
    Some(())
}

/// Empty documents do not count.
fn load(text: &str, index: usize) -> Option<Document> {
    let mut parser = Parser::new();
    parser.set_input(text.as_bytes());
    let loaded = std::iter::from_fn(|| Document::load(&mut parser).ok());
    loaded
        .take_while(|document| !document.nodes.is_empty())
        .filter(|document| !matches!(document.nodes[0].data, NodeData::Scalar { .. }))
        .nth(index)
}

fn child<'a>(document: &'a Document, node: &'a Node, step: &str) -> Option<&'a Node> {
    match &node.data {
        NodeData::Sequence { items, .. } => match step.parse::<usize>() {
            Ok(index) => document.get_node(*items.get(index)?),
            // The mappings of a merge.
            Err(_) => items
                .iter()
                .find_map(|item| child(document, document.get_node(*item)?, step)),
        },
        NodeData::Mapping { pairs, .. } => pairs.iter().rev().find_map(|pair| {
            let value = document.get_node(pair.value)?;
            match &document.get_node(pair.key)?.data {
                NodeData::Scalar { value: key, .. } if key == step => Some(value),
                NodeData::Scalar { value: key, .. } if key == "<<" => child(document, value, step),
                _ => None,
            }
        }),
        _ => None,
    }
}

#[test]
fn only_the_value_changes() {
    let cases = [
        (
            "# é\na:\n  k: old # ours\nb: 4e71025\n",
            "# é\na:\n  k: \"new\" # ours\nb: 4e71025\n",
        ),
        ("a:\r\n  b: 007\r\n", "a:\r\n  k: \"new\"\r\n  b: 007\r\n"),
        ("a:\n  k:\n  b: on", "a:\n  k: \"new\"\n  b: on\n"),
        ("a:\n  k: >-\n    old\nb: 1", "a:\n  k: \"new\"\nb: 1\n"),
        (
            r#"{"a": {"b": 1}}"#,
            "{\"a\": {\"k\": \"new\", \"b\": 1}}\n",
        ),
        (
            "---\n---\nb: &b {k: &k old}\na: {<<: *b}\nc: *k\n",
            "---\n---\nb: &b {k: &k \"new\"}\na: {<<: *b}\nc: *k\n",
        ),
    ];
    for (before, after) in cases {
        let edited = with_values(before, |_| Some("/a".into()), &[("k", "new")]);
        assert_eq!(edited.as_deref(), Ok(after));
    }
}

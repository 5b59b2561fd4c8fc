//! Turns each YAML document into JSON text, which takes no more memory than the document does.

use libyaml_safer::{Error, Event, EventData, Parser, ScalarStyle};
use serde_json::json;
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::io::{BufRead, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub const SIZE_LIMIT: usize = 64 << 20;
const DEPTH_LIMIT: usize = 128;

thread_local! {
    static IS_PARSING: Cell<bool> = const { Cell::new(false) };
}

/// The parser panics on a few texts that it should refuse, such as `[!a, b]`. That is caught, and
/// must not end the run.
pub fn is_parsing() -> bool {
    IS_PARSING.get()
}

pub struct Document {
    pub json: String,
    /// The top-level fields that a later one of the same key has replaced.
    pub replaced: BTreeMap<String, String>,
}

struct Converter<Input> {
    parser: Parser<Input>,
    lines_before: usize,
    /// Of the last event.
    line: usize,
    anchors: HashMap<String, String>,
    /// Bytes that anchors and aliases have added.
    copied: usize,
    replaced: BTreeMap<String, String>,
}

/// `None` if it panics.
fn parse(parser: &mut Parser<impl BufRead>) -> Option<Result<Event, Error>> {
    IS_PARSING.set(true);
    let parsed = catch_unwind(AssertUnwindSafe(|| parser.parse()));
    IS_PARSING.set(false);
    parsed.ok()
}

/// kubectl's parser differs from libyaml in one rule: between double quotes, `\'` is an apostrophe.
pub fn with_plain_apostrophes(text: &str) -> Cow<'_, str> {
    let first_fault = |text: &str| {
        let mut parser = Parser::new();
        parser.set_input(text.as_bytes());
        loop {
            match parse(&mut parser)? {
                Ok(event) if event.data == EventData::StreamEnd => return None,
                Ok(_) => {}
                Err(error) => return Some(error.problem_mark()?.index as usize),
            }
        }
    };
    let (mut text, mut parsed) = (Cow::Borrowed(text), 0);
    while parsed < SIZE_LIMIT * 4
        && text.contains("\\'")
        && let Some(at) = first_fault(&text)
        && text.get(at..at + 2) == Some("\\'")
    {
        text.to_mut().remove(at);
        parsed += at;
    }
    text
}

pub fn each_document(
    text: &str,
    lines_before: usize,
    mut take: impl FnMut(Document) -> Result<(), String>,
) -> Result<(), String> {
    let text = with_plain_apostrophes(text);
    let mut parser = Parser::new();
    parser.set_input(text.as_bytes().chain(&b"\n"[..]));
    let mut converter = Converter {
        parser,
        lines_before,
        line: lines_before + 1,
        anchors: HashMap::new(),
        copied: 0,
        replaced: BTreeMap::new(),
    };
    loop {
        match converter.next()? {
            EventData::StreamEnd => return Ok(()),
            EventData::DocumentStart { .. } => {
                let json = converter.next_node(0)?.unwrap_or_default();
                let replaced = std::mem::take(&mut converter.replaced);
                take(Document { json, replaced })?;
            }
            _ => {}
        }
    }
}

impl<Input: BufRead> Converter<Input> {
    fn next(&mut self) -> Result<EventData, String> {
        let parsed = parse(&mut self.parser).ok_or_else(|| self.fault("this is no valid YAML"))?;
        let mark = match &parsed {
            Ok(event) => Some(event.start_mark),
            Err(error) => error.problem_mark(),
        };
        if let Some(mark) = mark {
            self.line = self.lines_before + mark.line as usize + 1;
        }
        Ok(parsed.map_err(|error| self.fault(error.problem()))?.data)
    }

    fn fault(&self, what: &str) -> String {
        format!("line {}: {what}", self.line)
    }

    /// `None` at the end of a list or a mapping.
    fn next_node(&mut self, depth: usize) -> Result<Option<String>, String> {
        if depth > DEPTH_LIMIT {
            return Err(self.fault(&format!("it nests more than {DEPTH_LIMIT} levels deep")));
        }
        let (anchor, json) = match self.next()? {
            EventData::Scalar {
                anchor,
                tag,
                value,
                style,
                ..
            } => (anchor, scalar(&value, tag.as_deref(), style)),
            EventData::SequenceStart { anchor, .. } => (anchor, self.list(depth)?),
            EventData::MappingStart { anchor, .. } => (anchor, self.mapping(depth)?),
            EventData::Alias { anchor } => {
                let json = self.anchors.get(&anchor).cloned();
                let json = json.ok_or_else(|| self.fault("this alias has no anchor"))?;
                self.count_a_copy(&json)?;
                (None, json)
            }
            _ => return Ok(None),
        };
        if let Some(anchor) = anchor {
            self.count_a_copy(&json)?;
            self.anchors.insert(anchor, json.clone());
        }
        Ok(Some(json))
    }

    fn count_a_copy(&mut self, json: &str) -> Result<(), String> {
        self.copied += json.len();
        if self.copied > SIZE_LIMIT {
            let limit = SIZE_LIMIT >> 20;
            return Err(self.fault(&format!("its aliases are past the limit of {limit} MiB")));
        }
        Ok(())
    }

    fn list(&mut self, depth: usize) -> Result<String, String> {
        let mut json = String::from("[");
        while let Some(item) = self.next_node(depth + 1)? {
            push_item(&mut json, &[&item]);
        }
        Ok(json + "]")
    }

    fn mapping(&mut self, depth: usize) -> Result<String, String> {
        let mut fields = BTreeMap::new();
        while let Some(key) = self.next_node(depth + 1)? {
            // A key is text, whatever it looks like.
            let key: String = serde_json::from_str(&key).unwrap_or(key);
            let value = self.next_node(depth + 1)?.unwrap_or_default();
            if key == "<<" {
                let merged = merged_fields(&value);
                fields.extend(merged.ok_or_else(|| self.fault("<< takes only mappings"))?);
            } else if let Some(earlier) = fields.insert(key.clone(), value)
                && depth == 0
            {
                self.replaced.entry(key).or_insert(earlier);
            }
        }
        let mut json = String::from("{");
        for (key, value) in fields {
            push_item(&mut json, &[&json!(key).to_string(), ":", &value]);
        }
        Ok(json + "}")
    }
}

fn push_item(json: &mut String, pieces: &[&str]) {
    if json.len() > 1 {
        json.push(',');
    }
    json.extend(pieces.iter().copied());
}

/// Of one mapping, or of a list in which the first wins.
fn merged_fields(json: &str) -> Option<Vec<(String, String)>> {
    type Fields<'a> = BTreeMap<String, &'a RawValue>;
    let one = serde_json::from_str(json).map(|fields: Fields| vec![fields]);
    let mappings = one.or_else(|_| serde_json::from_str(json)).ok()?;
    let fields = mappings.into_iter().rev().flatten();
    Some(Vec::from_iter(
        fields.map(|(key, value)| (key, value.get().into())),
    ))
}

/// By YAML 1.1, as in kubectl.
fn scalar(value: &str, tag: Option<&str>, style: ScalarStyle) -> String {
    let is_text = match tag {
        Some(tag) => !matches!(
            tag.strip_prefix("tag:yaml.org,2002:"),
            Some("null" | "bool" | "int" | "float")
        ),
        None => style != ScalarStyle::Plain,
    };
    let json = match value {
        _ if is_text => json!(value),
        "" | "~" | "null" | "Null" | "NULL" => json!(null),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => json!(true),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => json!(false),
        "true" | "True" | "TRUE" => json!(true),
        "false" | "False" | "FALSE" => json!(false),
        _ => match (integer(value), value.parse::<f64>()) {
            (Some(integer), _) => json!(integer),
            (_, Ok(number)) if number.is_finite() => json!(number),
            _ => json!(value),
        },
    };
    json.to_string()
}

/// A leading zero means octal, as in `defaultMode: 0644`.
fn integer(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !unsigned.starts_with(|it: char| it.is_ascii_digit()) {
        return None;
    }
    let digits = unsigned.replace('_', "").to_lowercase();
    let prefixes = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8), ("", 10)];
    let amount = prefixes.into_iter().find_map(|(prefix, radix)| {
        let rest = digits
            .strip_prefix(prefix)
            .filter(|it| !it.contains(['+', '-']))?;
        i64::from_str_radix(rest, radix).ok()
    })?;
    Some(if text.starts_with('-') {
        -amount
    } else {
        amount
    })
}

#[cfg(test)]
mod tests {
    use crate::kube::yaml::read::documents;
    use serde_json::{Value, json};

    #[test]
    fn it_means_what_it_means_to_kubectl() {
        let cases = [
            ("[sh, -c, -]", json!(["sh", "-c", "-"])),
            (r#""it\'s""#, json!("it's")),
            ("\"x\"# comment", json!("x")),
            ("[4e71025, '1', 1, yes]", json!(["4e71025", "1", 1, true])),
            (r#"['é\', "\'\\'"]"#, json!(["é\\", "'\\'"])),
            (
                "[0644, 0o17, 0x1F, -0b11, 1_000, 0, 089, 0-1, '0644']",
                json!([420, 15, 31, -3, 1000, 0, 89, "0-1", "0644"]),
            ),
            ("!!binary /w==", json!("/w==")),
            (
                "{9000: !custom a, b: 1, b: 2}",
                json!({"9000": "a", "b": 2}),
            ),
            (
                "[&a {b: 1, c: 1}, {<<: *a, c: 2}]",
                json!([{"b": 1, "c": 1}, {"b": 1, "c": 2}]),
            ),
            ("|\n  a", json!("a\n")),
        ];
        for (yaml, meaning) in cases {
            assert_eq!(documents::<Value>(yaml), Ok(vec![meaning]), "{yaml}");
        }
    }

    #[test]
    fn what_is_refused_has_its_line() {
        let doubling = (1..40).map(|it| format!("- &a{it} [*a{0}, *a{0}]\n", it - 1));
        let cases = [
            ("a: 1\nb: [!c, d]".into(), "line 2: "),
            ("a: 1\nb: *c".into(), "line 2: this alias has no anchor"),
            ("[".repeat(500), "128 levels"),
            (
                format!("- &a0 a\n{}", String::from_iter(doubling)),
                "past the limit",
            ),
        ];
        for (yaml, cause) in cases {
            let error = documents::<Value>(&yaml).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}

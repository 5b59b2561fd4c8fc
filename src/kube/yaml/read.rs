//! From a file to its documents.

use serde::de::DeserializeOwned;
use std::io::Read;

use super::to_json::{SIZE_LIMIT, each_document};

pub fn read_text(source: impl Read) -> Result<String, String> {
    let mut bytes = Vec::new();
    let read = source.take(SIZE_LIMIT as u64 + 1).read_to_end(&mut bytes);
    if read.map_err(|error| error.to_string())? > SIZE_LIMIT {
        return Err(format!("it is past the limit of {} MiB", SIZE_LIMIT >> 20));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

pub fn read_file(path: &std::path::Path) -> Result<String, String> {
    read_text(std::fs::File::open(path).map_err(|error| error.to_string())?)
}

/// Those that are not empty. The error gives the line or the field, and quotes no value: the file
/// may hold secrets.
pub fn documents<Wanted: DeserializeOwned>(text: &str) -> Result<Vec<Wanted>, String> {
    let mut documents = Vec::new();
    each_document(text, 0, |document| {
        let mut json = serde_json::Deserializer::from_str(&document.json);
        let read: Option<Wanted> = serde_path_to_error::deserialize(&mut json).map_err(misfit)?;
        documents.extend(read);
        Ok(())
    })?;
    Ok(documents)
}

fn misfit(error: serde_path_to_error::Error<serde_json::Error>) -> String {
    let message = error.inner().to_string();
    let expected = message.rsplit("expected ").next().unwrap_or_default();
    let expected = match expected.split(" at line ").next().unwrap_or_default() {
        "a string" => "text in quotes",
        "a sequence" => "a list",
        "a boolean" => "true or false",
        _ => "a mapping",
    };
    match error.path().to_string().as_str() {
        "." => format!("it must be {expected}"),
        path => format!("{path} must be {expected}"),
    }
}

/// kubectl cuts a manifest at each `---` before it parses any, and so takes `---# comment` for one
/// too. Each part comes with the number of lines before it.
pub fn split(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_separator = |line: &str| {
        let rest = line.strip_prefix("---").map(str::trim);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('#'))
    };
    let (mut rest, mut lines_read) = (text, 0);
    std::iter::from_fn(move || {
        let (lines_before, whole) = (lines_read, rest);
        for line in whole.split_inclusive('\n') {
            let length = whole.len() - rest.len();
            rest = &rest[line.len()..];
            lines_read += 1;
            if is_separator(line) {
                return Some((lines_before, &whole[..length]));
            }
        }
        (!whole.is_empty()).then_some((lines_before, whole))
    })
}

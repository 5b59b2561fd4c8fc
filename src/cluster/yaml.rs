//! YAML files, read as leniently as kubectl reads them.

use std::io::Read;

use serde::de::DeserializeOwned;
use serde_saphyr::{
    DuplicateKeyPolicy, NonFiniteFloatPolicy, UserMessageFormatter, budget, options,
};

const SIZE_LIMIT: usize = 64 << 20;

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

/// The error gives the line, and quotes nothing: the file may hold secrets.
pub fn documents<Document: DeserializeOwned>(text: &str) -> Result<Vec<Document>, String> {
    let options = options! {
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        with_snippet: false,
        // The defaults are too small for a chart with custom resource definitions.
        budget: budget! {
            max_documents: SIZE_LIMIT,
            max_events: SIZE_LIMIT,
            max_nodes: SIZE_LIMIT,
            max_depth: 128,
            enforce_alias_anchor_ratio: false,
        },
    };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        let message = error.render_with_formatter(&UserMessageFormatter);
        without_quotations(message.lines().next().unwrap_or_default())
    })
}

fn without_quotations(message: &str) -> String {
    let pieces = message
        .split('"')
        .enumerate()
        .map(|(index, piece)| if index % 2 == 1 { "…" } else { piece });
    pieces.collect::<Vec<_>>().join("\"")
}

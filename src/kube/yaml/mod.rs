//! YAML, read as kubectl reads it: by a port of libyaml, and by way of JSON.

mod edit;
mod read;
mod to_json;

pub use edit::with_values;
pub use read::{documents, read_file, read_text, split};
pub use to_json::{each_document, is_parsing};

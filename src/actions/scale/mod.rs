//! `scale`, `s`, `+` and `-`: changing the replica count. Its arguments are here.

pub mod dialog;
pub mod plan;
pub mod result;

//! Objects as a recording holds them: only what the decoders read, and no secrets.

mod allow_list;
mod pod;
pub mod pruner;
mod shape;
#[cfg(test)]
mod tests;
mod writer;

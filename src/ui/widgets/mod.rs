//! What several panels draw with.

pub mod bar;
pub mod chart;
pub mod cursor;
pub mod diff;
pub mod hints;
pub mod lines;
pub mod page;
pub mod picker;
pub mod steps;
pub mod table;

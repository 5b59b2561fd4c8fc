//! Which pods a scale-down takes, by the controllers' own rules.

mod cut;
pub mod order;
pub mod spread;
pub mod victims;

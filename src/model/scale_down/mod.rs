//! Which pods a scale-down takes, by the controllers' own rules.

mod cut;
mod order;
mod spread;
mod victims;
pub use order::{Criterion, Place, Placing};
pub use spread::Resize;
pub use victims::Prediction;

//! New images and resources.

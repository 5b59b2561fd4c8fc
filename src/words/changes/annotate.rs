//! Annotations, and the one that wakes a controller.

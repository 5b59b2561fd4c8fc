//! A change of deletion costs.

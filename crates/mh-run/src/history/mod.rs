//! Past runs.

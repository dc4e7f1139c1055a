//! The recorder, and its files.

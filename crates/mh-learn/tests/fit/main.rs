//! Models are played out as recordings, learned from those, and compared with what they came from.

mod recovery;
mod robustness;
mod support;

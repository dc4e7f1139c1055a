//! The recorder, and its files.
//!
//! [`compile`] builds the library in `c`. Ranks that have it in `LD_PRELOAD` each write a file into
//! the folder that [`FOLDER_VARIABLE`] names, and a [`Recording`] reads those.

mod calls;
mod communicators;
mod error;
mod event;
mod header;
mod library;
mod numbers;
mod recording;
mod requests;
mod traces;

pub use crate::call::NEVER_AWAITED;
pub use error::RecordError;
pub use library::{FOLDER_VARIABLE, SOURCES, compile};
pub use recording::Recording;
pub use traces::write_traces;

//! A model from a few real runs. Nothing here plans or launches them.
//!
//! [`record`] has the library that notes what ranks do, and reads its files as [`Call`]s. [`fit`]
//! sums each run up, and writes the MetaPL that explains them all.

mod call;
pub mod fit;
pub mod record;

pub use call::{Call, Communicator, Operation, Request};

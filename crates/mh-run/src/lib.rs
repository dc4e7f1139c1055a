//! The loop from a description to running ranks. Nothing here knows arguments or terminals.
//!
//! A [`Request`] loads as a [`Scenario`]: a model on some [`Machines`]. It can then be observed,
//! planned, simulated, converted and started. Whatever goes wrong on the way is explained as
//! [`Diagnostics`], at its place in the user's files.

mod assignment;
pub mod calibration;
mod check;
mod collectives;
mod config;
mod convert;
mod detached;
mod explain;
pub mod history;
mod launcher;
pub mod learn;
mod machines;
mod matches;
mod output_file;
mod planning;
mod protection;
mod queue;
mod replay;
mod request;
mod sampling;
mod scenario;
mod simulation;
mod start;
mod store;

use mh_source::Diagnostics;

pub use check::{Checked, check};
pub use config::Config;
pub use convert::{View, convert};
pub use detached::Detached;
pub use machines::{AssumedLoad, MachineRequest, Machines, Probe};
pub use output_file::OutputFile;
pub use planning::Search;
pub use queue::{Queue, QueuePlan, Size};
pub use replay::Replay;
pub use request::{Constraints, Request};
pub use scenario::{Assignment, Scenario, load_description};
pub use simulation::{Neighbour, Recording, Simulated};
pub use start::LaunchOptions;

/// A value, or the errors that stand in its way.
pub type Result<T> = std::result::Result<T, Diagnostics>;

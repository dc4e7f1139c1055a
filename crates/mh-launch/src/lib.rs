//! Looks at hosts, and starts ranks on them. Nothing here knows the language or the simulator.
//!
//! [`probe`] reads the capacity and load of hosts. [`prepare`] turns a [`Job`] into a [`Launch`],
//! which can be displayed or run.

mod backend;
mod capture;
mod claims;
mod error;
mod executable;
pub mod gauge;
mod host;
mod invocation;
mod job;
mod launch;
mod mpi;
mod pipe;
mod probe;
pub mod queue;
mod runtime_folder;
mod scratch;
mod ssh;
mod supervise;
mod tail;

pub use backend::prepare;
pub use claims::{Claim, Claims};
pub use error::LaunchError;
pub use executable::find_program;
pub use host::{is_this_machine, this_machine};
pub use job::{Job, check_variable_name};
pub use launch::{Ending, Launch, Outcome};
pub use mpi::{MpiLibrary, detect_kind, family as mpi_family, has_static_mpi};
pub use probe::{
    MonitorError, ProbeError, ProbeFailure, ProbeOptions, Reading, ask_monitor, probe,
};
pub use scratch::is_plain as is_plain_path;
pub use supervise::signals::tidy_on_signal;
pub use tail::Tail;

//! The nouns that the other crates share. Nothing here knows XML, files or processes.
//!
//! Times are in seconds, sizes in bytes, bandwidths in bytes a second and work in flops.

mod application;
mod command;
mod event;
pub mod figures;
pub mod hostlist;
mod launcher;
pub mod platform;
mod prediction;
pub mod program;
pub mod units;

pub use application::{Aim, Application, Choice, Parameter, RankCounts, Target};
pub use command::{Command, ProgramKind};
pub use event::{Activity, Event, EventSink};
pub use launcher::{Launcher, LauncherProfile, Waiting};
pub use platform::{HostId, Platform};
pub use prediction::Prediction;
pub use program::{Fault, Program, Site};

/// The number of a process within its application, from 0.
pub type Rank = u32;

/// The most ranks that an application may have.
pub const MAX_RANKS: u32 = 1 << 22;

//! Measures the speed of hosts, and the latency and bandwidth between them.
//!
//! The executable that links this crate is its own instrument. A [`Gauge`] starts it on a host as
//! `EXECUTABLE gauge ...`, where it must call [`main`]. A [`Survey`] puts the readings together.

mod agent;
mod gauge;
mod kernel;
mod rank;
mod survey;
mod wire;

use std::io::{self, Write};
use std::process::ExitCode;

pub use gauge::{Gauge, GaugeError, Instrument};
pub use kernel::speed;
pub use survey::{Crossing, Host, Path, Site, Station, Survey, Surveyed};

/// The first argument that makes an executable act as the instrument.
pub const COMMAND: &str = "gauge";

/// Tells one version of the conversation from another.
const PROTOCOL: &str = "mhstarter gauge 1";
/// Begins a line of the instrument's own, as opposed to what login files print.
const REPLY_PREFIX: &str = "mhstarter: ";

/// Acts as the instrument, given the arguments after [`COMMAND`].
pub fn main(arguments: &[String]) -> ExitCode {
    let succeeded = match arguments.split_first().map(|(role, rest)| (role.as_str(), rest)) {
        Some(("serve", _)) => agent::serve().inspect_err(|cause| eprintln!("{cause}")).is_ok(),
        Some(("rank", libraries)) => rank::start_and_end(libraries).is_some(),
        _ => writeln!(io::stdout(), "{PROTOCOL}").is_ok(),
    };
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

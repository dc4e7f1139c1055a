//! Probes and launches through the public interface.
//!
//! A launch takes over a process's streams and signals, so each test runs this same executable
//! again, as a small launcher.

mod behaviour;
mod driver;
mod globus;
mod plain_ranks;
mod probing;
mod sandbox;
mod testbed;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if arguments.first().is_some_and(|first| first == driver::FLAG) {
        return driver::main(&arguments[1..]);
    }
    let trials = [plain_ranks::trials(), probing::trials(), globus::trials(), testbed::trials()];
    libtest_mimic::run(&Arguments::from_args(), trials.into_iter().flatten().collect()).exit_code()
}

fn trial(name: impl Into<String>, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}

/// Pairs each function with its name.
macro_rules! named {
    ($($test:ident),* $(,)?) => { [$((stringify!($test), $test as _)),*] };
}
use named;

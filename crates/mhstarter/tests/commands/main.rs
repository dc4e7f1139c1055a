//! The two binaries, as users call them. Ignored tests need MPI, SimGrid, Globus or root.

mod calibration;
mod cases;
mod check;
mod convert;
mod detached;
mod history;
mod hosts;
mod launchers;
mod learn;
mod manual;
mod observing;
mod outputs;
mod peers;
mod plan;
mod queue;
mod replay;
mod run;
mod setup;
#[path = "../peers/simgrid.rs"]
mod simgrid;
mod simulate;
mod support;
#[path = "../peers/testbed.rs"]
mod testbed;

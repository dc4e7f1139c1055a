//! Each command, from its arguments to its output.

mod check;
mod convert;
mod detach;
mod history;
mod learn;
mod plan;
mod run;
mod setup;
mod simulate;
mod status;
mod submit;

pub use check::check;
pub use convert::convert;
pub use detach::{cancel, follow};
pub use history::history;
pub use learn::learn;
pub use plan::plan;
pub use run::run;
pub use setup::setup;
pub use simulate::{replay, simulate};
pub use status::status;

//! SimGrid's time-independent traces, as `smpirun -replay` takes them.

mod placement;
mod read;
mod write;

pub use placement::{parse_placement, read_placement};
pub use read::{MAX_TRACE_BYTES, Traces, parse};
pub use write::{
    HOSTFILE, INDEX, PLATFORM, Script, Visitor, discard_draft, for_each_post, write, write_script,
};

/// The settings under which SimGrid follows our timing model. Each goes after `--cfg=`.
pub const SIMGRID_SETTINGS: [&str; 13] = [
    "network/model:CM02",
    "network/crosstraffic:0",
    "network/TCP-gamma:0",
    "network/optim:Full",
    "smpi/send-is-detached-thresh:65536",
    "smpi/async-small-thresh:65536",
    "smpi/bcast:binomial_tree",
    "smpi/reduce:binomial",
    "smpi/allreduce:rdb",
    "smpi/allgather:bruck",
    "smpi/alltoall:ring",
    "smpi/barrier:ompi_bruck",
    "smpi/host-speed:1Gf",
];

/// A comment near the top of each file that has room for one. Only such files are replaced.
pub(crate) const SIGNATURE: &str = "Written by MHstarter, which may replace it.";
/// Holds the speed files, within the written folder.
pub(crate) const SPEEDS_FOLDER: &str = "speeds";

const ANY_SOURCE: i64 = -555;
/// What SimGrid files a request from any source under.
const ANY_SOURCE_PENDING: i64 = -556;
const ANY_TAG: i64 = -444;

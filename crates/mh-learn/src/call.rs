//! What a rank did, one step at a time.

use std::sync::Arc;

use mh_model::Rank;
use mh_model::program::CollectiveKind;

/// One step of a rank. An MPI call may be several: `MPI_Sendrecv` is a receive and a send that
/// have requests, and the completion of each. All of those have one site, and the first has the
/// time that was computed.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// Where the program made it. It is the same in every rank and every run of one executable.
    pub site: u64,
    /// The thread's CPU seconds since its last call returned, or since the process began.
    pub computed: f64,
    /// When it was made, in seconds since `MPI_Init` returned.
    pub time: f64,
    /// What it was.
    pub operation: Operation,
}

/// Tells a rank's pending operations apart. It may be used again once it is complete.
pub type Request = u64;

/// The request of every buffered send. It never completes, and nor does one that the program frees.
pub const NEVER_AWAITED: Request = Request::MAX;

/// What a call does. Peers are ranks of the whole application, and one with no peer is left out.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Operation {
    /// Sends a message, and waits for that unless it has a request.
    Send { to: Rank, tag: u32, bytes: u64, comm: Communicator, request: Option<Request> },
    /// Receives a message, and waits for it unless it has a request. Only one that has a request
    /// may not know its source or its tag yet.
    Receive { from: Option<Rank>, tag: Option<u32>, comm: Communicator, request: Option<Request> },
    /// A wait or a test has found a request complete. If it was a receive, this is what came,
    /// which is nothing if it was cancelled.
    Complete { request: Request, received: Option<(Rank, u32)> },
    /// `bytes` is one rank's block as MetaPL's `dim` counts it, and the mean of unequal ones.
    /// `root` is a place in `comm`. One that does not block counts where it begins.
    Collective { kind: CollectiveKind, root: u32, bytes: u64, comm: Communicator },
    /// The ranks are arranged in a Cartesian grid of so many dimensions.
    Grid { dimensions: u32 },
    /// A call that no model has, such as one of MPI-IO, with the seconds that it took.
    Unmodelled { name: &'static str, seconds: f64 },
    /// The rank's last step. A plain program has no other, and may have been idle for some seconds.
    End { idle: f64 },
}

/// A group of ranks, with messages of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Communicator {
    /// The same in all of its members, and 0 for `MPI_COMM_WORLD`.
    pub id: u64,
    /// Their ranks in the whole application, in their order here.
    pub members: Arc<[Rank]>,
}

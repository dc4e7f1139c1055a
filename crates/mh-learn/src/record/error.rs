//! Why a run could not be recorded, or its recording not be used.

use std::io;
use std::path::PathBuf;

use mh_filters::WriteError;
use mh_model::Rank;

/// Why a run could not be recorded, or its recording not be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message describes its variant")]
pub enum RecordError {
    #[error("cannot run `{}`: {cause}; install the development files of the program's MPI", .mpicc.display())]
    NoCompiler { mpicc: PathBuf, cause: io::Error },
    #[error("`{}` cannot compile the recorder; it needs a C compiler, and Open MPI or MPICH with MPI 3 or later\n{said}", .mpicc.display())]
    Compilation { mpicc: PathBuf, said: String },
    #[error("cannot write `{}`: {cause}", .path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("cannot read `{}`: {cause}", .path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("no rank called `MPI_Init` of a shared MPI library")]
    Empty,
    #[error(
        "several processes were recorded as the same rank; start one MPI program, once, with the launcher of its own MPI"
    )]
    Repeated,
    #[error("rank {rank} of {ranks} left no recording; use a folder that all hosts share")]
    Missing { rank: Rank, ranks: u32 },
    #[error(
        "the recording of rank {rank} stops before `MPI_Finalize`; check that the program runs to its end, and that the disk has room"
    )]
    Unfinished { rank: Rank },
    #[error(
        "rank {rank} could not write its recording: {cause}; make room, or record a shorter run"
    )]
    Lost { rank: Rank, cause: io::Error },
    #[error("`{}` has version {version} of the format, which this MHstarter does not read; record the run again", .path.display())]
    Version { path: PathBuf, version: u64 },
    #[error("`{}` is damaged: {flaw}; record the run again", .path.display())]
    Damaged { path: PathBuf, flaw: &'static str },
    #[error(transparent)]
    Traces(#[from] WriteError),
}

/// What is wrong with a file, for whoever knows its path.
#[derive(Debug)]
pub(super) enum Flaw {
    Io(io::Error),
    Content(&'static str),
}

impl Flaw {
    pub fn of(self, path: impl Into<PathBuf>) -> RecordError {
        match self {
            Self::Io(cause) => RecordError::Unreadable { path: path.into(), cause },
            Self::Content(flaw) => RecordError::Damaged { path: path.into(), flaw },
        }
    }
}

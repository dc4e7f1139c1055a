//! Why the queue could not be read or used.

use crate::LaunchError;

/// A failure around Slurm's queue. Each message ends with a remedy, where there is one.
#[derive(Debug, thiserror::Error)]
pub enum QueueError {
    /// One of Slurm's commands is not in `PATH`.
    #[error(
        "cannot find Slurm's `{0}`; run this on a login node, or choose another launcher with \
         `--launcher`"
    )]
    CommandMissing(&'static str),
    /// A command gave no usable answer.
    #[error("`{command}` failed: {cause}; check that `sinfo` works here")]
    NoAnswer {
        /// The command.
        command: &'static str,
        /// What it said.
        cause: String,
    },
    /// The partition does not exist, or none is the default.
    #[error(
        "Slurm has no {}; name one of these with `--partition`: {}",
        wanted.as_ref().map_or("default partition".to_owned(), |name| format!("partition {name:?}")),
        known.join(", ")
    )]
    NoPartition {
        /// The name that was given.
        wanted: Option<String>,
        /// The partitions that there are.
        known: Vec<String>,
    },
    /// `sbatch` does not take the job.
    #[error(
        "Slurm refuses the job: {0}; check `--partition`, `--account`, `--qos`, `--gpus` and \
         `--time` against the site's limits"
    )]
    Refused(String),
    /// `sbatch` was stopped before it had answered.
    #[error(
        "`sbatch` did not answer in time; see in `squeue` whether it submitted the job before you \
         try again"
    )]
    Unconfirmed,
    /// Text that would break out of its line.
    #[error("{0:?} cannot stand in an `#SBATCH` line; remove its control characters")]
    NotOneLine(String),
    /// The job has left the queue, and its script did not get to record an end.
    #[error("job {id} ended without an exit status ({state}); see `sacct -j {id}` for the cause")]
    Lost {
        /// The job.
        id: u64,
        /// Its last state.
        state: String,
    },
    /// What would stop any other launch too.
    #[error(transparent)]
    Launch(#[from] LaunchError),
}

impl QueueError {
    /// An adapter for `map_err`, which says what was being done.
    pub(super) fn during(action: impl Into<String>) -> impl FnOnce(std::io::Error) -> Self {
        |cause| LaunchError::during(action)(cause).into()
    }
}

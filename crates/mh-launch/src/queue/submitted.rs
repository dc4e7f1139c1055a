//! A job that Slurm has taken.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{QueueError, client};
use crate::invocation::Invocation;

/// The states that a job does not leave.
const FINAL_STATES: [&str; 9] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "TIMEOUT",
];

/// All that it takes to find a job again, from any process. Dropping it leaves the job alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Submitted {
    /// Slurm's number for it.
    pub id: u64,
    /// The file with its stdout.
    pub output: PathBuf,
    /// The file with its stderr.
    pub errors: PathBuf,
    /// The file in which its script records the end.
    pub record: PathBuf,
    /// The file with its stdin, until it starts.
    pub input: Option<PathBuf>,
}

/// How a job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobEnd {
    /// The application's status, unless `cause` says otherwise.
    pub exit_code: u8,
    /// The wall time of `srun`, without the wait and the prologue.
    pub elapsed: Duration,
    /// What ended it.
    pub cause: Cause,
}

/// What ended a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// All ranks succeeded, or one failed.
    Ranks,
    /// The prologue failed, and gave the status. No rank was started.
    Prologue,
    /// The job's timeout passed. The status is 124.
    Timeout,
    /// Slurm stopped it: on request, at the time limit, or for another job. The status is 143.
    Stopped,
}

impl Submitted {
    /// How the job ended, once its script has recorded that. It reads one file, and asks nobody.
    pub fn end(&self) -> Option<JobEnd> {
        JobEnd::parse(&fs::read_to_string(&self.record).ok()?)
    }

    /// Asks the controller for the job's last state, and gives `None` while it waits or runs.
    /// This also tells of a job that had no chance to record its [end](Self::end).
    pub fn final_state(&self) -> Result<Option<String>, QueueError> {
        // The user's `SQUEUE_*` filters could hide the job from `squeue`.
        match client::ask("scontrol", &["--oneliner", "show", "job", &self.id.to_string()]) {
            Ok(job) => {
                let state = client::field(&job, "JobState");
                Ok(state.filter(|state| FINAL_STATES.contains(state)).map(str::to_owned))
            }
            Err(QueueError::NoAnswer { cause, .. }) if cause.contains("Invalid job id") => {
                Ok(Some("no longer known to Slurm".to_owned()))
            }
            Err(error) => Err(error),
        }
    }

    /// Has Slurm stop the job, or take it out of the queue. One that has ended is left alone.
    pub fn cancel(&self) -> Result<(), QueueError> {
        // By now its id may be another job's.
        if self.end().is_some() {
            return Ok(());
        }
        let scancel = Invocation::new("scancel").with([self.id.to_string()]);
        let answer = client::run("scancel", &scancel, "")?;
        if answer.late || !answer.errors.is_empty() {
            return Err(QueueError::NoAnswer { command: "scancel", cause: answer.complaint() });
        }
        self.discard_input();
        Ok(())
    }

    pub(super) fn discard_input(&self) {
        if let Some(input) = &self.input {
            // A job that has started has removed it already.
            let _ = fs::remove_file(input);
        }
    }
}

impl JobEnd {
    fn parse(record: &str) -> Option<Self> {
        let mut words = record.split_whitespace();
        let exit_code = words.next()?.parse().ok()?;
        let elapsed =
            Duration::from_millis(words.next()?.parse::<i64>().ok()?.try_into().unwrap_or(0));
        let cause = match words.next()? {
            "ranks" => Cause::Ranks,
            "prologue" => Cause::Prologue,
            "timeout" => Cause::Timeout,
            "stopped" => Cause::Stopped,
            _ => return None,
        };
        Some(Self { exit_code, elapsed, cause })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_record_counts() {
        let end =
            JobEnd { exit_code: 7, elapsed: Duration::from_millis(1500), cause: Cause::Ranks };
        assert_eq!(["7 1500 ranks\n", "7 1500", ""].map(JobEnd::parse), [Some(end), None, None]);
    }
}

//! Runs the job of one trial, directly or through Slurm's queue.

use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use mh_launch::queue::{Batch, Cause, Submitted, TimeLimit};
use mh_launch::{Ending, Job, LaunchError};
use mh_model::program::Needs;
use mh_model::{HostId, Launcher};
use mh_source::Diagnostic;

use super::streams::Streams;
use super::{Progress, Stop, during};
use crate::queue::{Footprint, explained};
use crate::{Machines, Queue};

/// How long a cancelled job may take to stop writing, in looks at it and the pause between them.
const CANCEL_LOOKS: u32 = 20;
const CANCEL_PAUSE: Duration = Duration::from_millis(500);

/// How a job ended.
pub struct End {
    /// There is none if it ran out of time.
    pub status: Option<u8>,
    pub elapsed: Duration,
}

pub fn launch(launcher: Launcher, job: &Job, streams: &Streams) -> Result<End, Stop> {
    let explained = |error: LaunchError| Diagnostic::error(error.to_string());
    let start = Instant::now();
    let outcome = streams.lend(|| mh_launch::prepare(launcher, job)?.run());
    let outcome = outcome.map_err(during("keep the program's output"))?.map_err(explained)?;
    let status = match outcome.ending {
        Ending::Ranks => Some(outcome.exit_code),
        Ending::Timeout => None,
        Ending::Signal(_) => return Err(Stop::Cancelled(outcome.exit_code)),
    };
    Ok(End { status, elapsed: start.elapsed() })
}

/// Unlike a run, a trial is of no use without us, so a signal cancels it.
pub fn submit(
    job: Job,
    (machines, queue, placement): (&Machines, &Queue, &[HostId]),
    streams: &Streams,
    progress: &dyn Fn(Progress<'_>),
) -> Result<End, Stop> {
    let resources = Footprint::new(machines, placement, Needs::default()).resources(false);
    let limit = TimeLimit::decide(queue.options.time, job.timeout, Some(&queue.site.partition));
    let batch = Batch::new("mhstarter-learn".into(), job, resources, queue.options.clone(), limit);
    let open = || streams.open().map_err(during("keep the program's output"));
    let ((mut input, mut output), (_, mut errors)) = (open()?, open()?);

    let submitted = Mutex::new(None);
    let lock = || submitted.lock().expect("a panic ends the process");
    let work = || {
        // A signal waits for the id.
        let job = { lock() }.insert(batch.submit(Some(&mut input))?).clone();
        progress(Progress::Submitted(job.id));
        job.follow(&mut output, &mut errors).inspect_err(|_| drop(job.cancel()))
    };
    let end = mh_launch::tidy_on_signal(|| lock().iter().for_each(cancel), work);
    let end = end.map_err(explained)?;
    let status = match end.cause {
        Cause::Ranks => Some(end.exit_code),
        Cause::Timeout => None,
        Cause::Stopped => return Err(Diagnostic::error("Slurm stopped the trial's job").into()),
        Cause::Prologue => {
            let error = format!("the prologue failed with status {}", end.exit_code);
            let error = Diagnostic::error(error).help("mend it; no rank was started");
            return Err(streams.last_lines().lines().fold(error, Diagnostic::note).into());
        }
    };
    Ok(End { status, elapsed: end.elapsed })
}

fn cancel(job: &Submitted) {
    if let Err(error) = job.cancel() {
        return eprintln!("warning: job {} may go on: {error}", job.id);
    }
    let is_going = |_: &u32| matches!(job.final_state(), Ok(None));
    (0..CANCEL_LOOKS).take_while(is_going).for_each(|_| thread::sleep(CANCEL_PAUSE));
}

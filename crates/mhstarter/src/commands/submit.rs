//! `mhstarter run`, where that submits a job to Slurm's queue.

use std::fs::File;
use std::io::{self, Read};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use mh_launch::queue::{Batch, Cause, JobEnd, QueueError, Submitted};
use mh_run::{OutputFile, Queue, Scenario};
use mh_source::Diagnostic;

use super::plan::search_queue;
use super::run::{remember, timed_out};
use crate::arguments::launcher::Run;
use crate::output::{Console, Result, json, text};

/// How long stdin may stay open before the user is told what we wait for.
const INPUT_PATIENCE: Duration = Duration::from_secs(2);

/// Returns the application's exit status.
pub fn submit(
    scenario: &Scenario,
    queue: &Queue,
    arguments: &Run,
    console: &mut Console,
) -> Result<u8> {
    let plan = search_queue(scenario, queue, &arguments.search, console)?;
    let batch = scenario.batch(&plan.chosen, &arguments.launch.options())?;
    let result = arguments.result.as_deref().map(OutputFile::create).transpose()?;
    console.remark(&text::queue_announcement(scenario, &plan.chosen));
    if arguments.dry_run {
        return console.print(&batch.command().map_err(explained)?).map(|()| 0);
    }

    let job = hand_over(&batch).map_err(explained)?;
    console.remark(&format!(
        "submitted job {}; its output is kept in {}",
        job.id,
        job.output.display()
    ));
    let mut record = scenario.record(&plan.chosen.candidate);
    record.job = Some(job.clone());
    remember(scenario, &record, console);
    if let Some(detached) = &console.detached {
        detached.begin_in_queue(&job)?;
        if result.is_none() {
            return Ok(0);
        }
    }
    let end = follow(&job, console)?;
    // The job's own files may be deleted.
    remember(scenario, &record.settled(), console);
    if let Some(file) = result {
        let planned = json::queue_plan(scenario, queue, &plan);
        let mut document = json::measured(planned, end.elapsed, end.exit_code);
        document["queue"]["job"] = job.id.into();
        file.commit_with((json::render(&document) + "\n").as_bytes())?;
    }
    Ok(end.exit_code)
}

/// Submits `batch` with our stdin, unless that is a terminal or another device.
fn hand_over(batch: &Batch) -> std::result::Result<Submitted, QueueError> {
    let Some(file) = Batch::our_input() else { return batch.submit(None) };
    let (is_reading, reading) = mpsc::channel();
    thread::spawn(move || {
        if reading.recv_timeout(INPUT_PATIENCE) == Err(RecvTimeoutError::Timeout) {
            let warning = Diagnostic::warning("the job is submitted once stdin has ended");
            warn_now(warning.help("if it needs no input, add `</dev/null`"));
        }
    });
    batch.submit(Some(&mut Input { file, is_reading: Some(is_reading) }))
}

/// Stdin, which hangs up on a channel when it ends.
struct Input {
    file: File,
    is_reading: Option<mpsc::Sender<()>>,
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        self.is_reading.take_if(|_| length == 0);
        Ok(length)
    }
}

/// Passes the job's output on as ours until it ends. A signal ends only us.
pub fn follow(job: &Submitted, console: &mut Console) -> Result<JobEnd> {
    let goes_on = || {
        Diagnostic::warning(format!("job {} goes on without us", job.id))
            .note(format!("it writes to {} and {}", job.output.display(), job.errors.display()))
            .help(format!("to stop it, run `scancel {}`", job.id))
    };
    let copy = || job.follow(&mut io::stdout(), &mut io::stderr());
    let end = mh_launch::tidy_on_signal(|| warn_now(goes_on()), copy).map_err(|error| {
        if !matches!(error, QueueError::Lost { .. }) && job.end().is_none() {
            console.warnings.push(goes_on());
        }
        explained(error)
    })?;
    console.warnings.extend(match end.cause {
        Cause::Ranks => None,
        Cause::Timeout => Some(timed_out()),
        Cause::Stopped => Some(Diagnostic::warning(format!("Slurm stopped job {}", job.id))),
        Cause::Prologue => {
            let error = format!("the prologue failed with status {}", end.exit_code);
            return Err(Diagnostic::error(error).help("mend it; no rank was started").into());
        }
    });
    Ok(end)
}

/// For threads that have no console.
fn warn_now(warning: Diagnostic) {
    Console { warnings: warning.into(), ..Console::default() }.show_warnings();
}

pub fn explained(error: QueueError) -> Diagnostic {
    Diagnostic::error(error.to_string())
}

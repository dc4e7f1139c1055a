//! Passes a submitted job's output on as it is written.

use std::fs;
use std::io::Write;
use std::thread;
use std::time::{Duration, Instant};

use super::{JobEnd, QueueError, Submitted};
use crate::Tail;

/// How often the files are looked at.
const FILE_CHECK: Duration = Duration::from_millis(250);
/// The controller is shared, so the pause between questions doubles from the first to the last.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LAST_PAUSE: Duration = Duration::from_secs(60);
/// How long a network file system may take to show the record of a job that has ended.
const RECORD_DELAY: Duration = Duration::from_secs(65);

impl Submitted {
    /// Copies the job's stdout and stderr from their start, until it has ended. Neither an error
    /// nor our own end affects the job or its files.
    pub fn follow(
        &self,
        output: &mut dyn Write,
        errors: &mut dyn Write,
    ) -> Result<JobEnd, QueueError> {
        let (mut output, mut errors) =
            (Tail::new(&self.output, output), Tail::new(&self.errors, errors));
        let (mut pause, mut asked) = (FIRST_PAUSE, Instant::now());
        let mut gone: Option<(String, Instant)> = None;
        loop {
            // The end is read first, so that no output can come after the last copy.
            let end = self.end();
            if end.is_some() {
                self.refresh_folder();
            }
            let copied = output.copy_more().and_then(|()| errors.copy_more());
            copied.map_err(QueueError::during("pass on the job's output"))?;
            if let Some(end) = end {
                return Ok(end);
            }
            match gone.take_if(|(_, deadline)| *deadline <= Instant::now()) {
                Some((state, _)) => {
                    self.discard_input();
                    return Err(QueueError::Lost { id: self.id, state });
                }
                None if gone.is_none() && asked.elapsed() >= pause => {
                    // The job does not need the controller, so its silence is no reason to stop.
                    let state = self.final_state().ok().flatten();
                    gone = state.map(|state| self.await_record(state));
                    (pause, asked) = ((pause * 2).min(LAST_PAUSE), Instant::now());
                }
                None => {}
            }
            thread::sleep(FILE_CHECK);
        }
    }

    /// Until when to hope for the record of a job that is in its final `state`.
    fn await_record(&self, state: String) -> (String, Instant) {
        self.refresh_folder();
        let has_started = self.output.exists() || state == "COMPLETED";
        (state, Instant::now() + if has_started { RECORD_DELAY } else { Duration::ZERO })
    }

    /// NFS remembers that a file was missing, until its folder is opened.
    fn refresh_folder(&self) {
        drop(self.record.parent().map(fs::read_dir));
    }
}

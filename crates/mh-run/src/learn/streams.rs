//! Gives every trial the same input, and keeps its output out of sight.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};

use mh_launch::queue::Batch;
use mh_model::units::Bytes;
use mh_source::Diagnostic;
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};

use super::{Progress, during};

/// How much of a trial's output is shown, at most.
const LAST_LINES: usize = 20;
const LAST_BYTES: u64 = 4096;

pub struct Streams {
    input: PathBuf,
    output: PathBuf,
}

impl Streams {
    /// Reads our stdin to its end, and keeps it in `folder`.
    pub fn new(
        folder: &Path,
        limit: u64,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<Self, Diagnostic> {
        let output = folder.join("output");
        let Some(ours) = Batch::our_input() else {
            return Ok(Self { input: "/dev/null".into(), output });
        };
        if !ours.metadata().is_ok_and(|it| it.is_file()) {
            progress(Progress::AwaitingInput);
        }
        let input = folder.join("input");
        let keep = |mut copy| io::copy(&mut ours.take(limit.saturating_add(1)), &mut copy);
        if File::create(&input).and_then(keep).map_err(during("keep stdin"))? > limit {
            let error = Diagnostic::error(format!("stdin has more than {}", Bytes(limit as f64)));
            return Err(error.help("raise `--copy-limit`, or add `</dev/null` if it is not needed"));
        }
        Ok(Self { input, output })
    }

    /// The input from its start, and an empty file for the output.
    pub fn open(&self) -> io::Result<(File, File)> {
        File::create(&self.output)?;
        Ok((File::open(&self.input)?, File::options().append(true).open(&self.output)?))
    }

    /// Does `work` with those as our standard streams, which a launch gives to its ranks.
    pub fn lend<T>(&self, work: impl FnOnce() -> T) -> io::Result<T> {
        let (input, output) = self.open()?;
        let _ours = Ours(
            io::stdout().as_fd().try_clone_to_owned()?,
            io::stderr().as_fd().try_clone_to_owned()?,
        );
        dup2_stdin(input)?;
        dup2_stdout(&output)?;
        dup2_stderr(&output)?;
        Ok(work())
    }

    /// The end of the latest trial's output.
    pub fn last_lines(&self) -> String {
        let mut bytes = Vec::new();
        // The verdict stands without them.
        let _ = File::open(&self.output).and_then(|mut file| {
            file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LAST_BYTES)))?;
            file.take(LAST_BYTES).read_to_end(&mut bytes)
        });
        let text =
            String::from_utf8_lossy(&bytes).replace(|c| c != '\n' && char::is_control(c), " ");
        let lines = Vec::from_iter(text.lines().filter(|it| it.contains(char::is_alphanumeric)));
        lines[lines.len().saturating_sub(LAST_LINES)..].join("\n")
    }
}

/// Our own stdout and stderr, which return to their places when dropped.
struct Ours(OwnedFd, OwnedFd);

impl Drop for Ours {
    fn drop(&mut self) {
        let _ = dup2_stdout(&self.0).and(dup2_stderr(&self.1));
    }
}

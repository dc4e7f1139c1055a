//! Runs Slurm's own commands.

use std::path::Path;
use std::time::{Duration, Instant};

use super::QueueError;
use crate::capture::{self, Captured};
use crate::find_program;
use crate::invocation::Invocation;

/// A busy controller keeps its clients waiting, and they try again by themselves.
const PATIENCE: Duration = Duration::from_secs(120);

/// Runs `invocation`, which comes down to `command`, to its end.
pub(super) fn run(
    command: &'static str,
    invocation: &Invocation,
    input: &str,
) -> Result<Captured, QueueError> {
    find_program(command, Path::new(".")).map_err(|_| QueueError::CommandMissing(command))?;
    let deadline = Instant::now() + PATIENCE;
    capture::run(invocation, input, |_| false, &|| deadline)
        .map_err(QueueError::during(format!("run {command}")))
}

/// The output of a command. It has failed if it only complains.
pub(super) fn ask(command: &'static str, arguments: &[&str]) -> Result<String, QueueError> {
    let answer = run(command, &Invocation::new(command).with(arguments.iter().copied()), "")?;
    let cause = match answer.late {
        true => "the controller did not answer".to_owned(),
        false if answer.output.is_empty() && !answer.errors.is_empty() => answer.complaint(),
        false => return Ok(answer.text()),
    };
    Err(QueueError::NoAnswer { command, cause })
}

/// The value of `key` in one of `scontrol`'s lines of `Key=Value` words.
pub(super) fn field<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    line.split_whitespace().find_map(|word| word.strip_prefix(key)?.strip_prefix('='))
}

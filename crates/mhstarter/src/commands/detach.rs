//! `mhstarter run --detach`, `mhstarter follow` and `mhstarter cancel`.

use std::io::IsTerminal;
use std::process::{Command, Stdio};
use std::{env, io};

use mh_run::Detached;
use mh_source::Diagnostic;

use super::submit;
use crate::NOT_STARTED;
use crate::arguments::launcher::Numbered;
use crate::output::{Console, Result};

/// Has a copy of this command do the run, and returns once that is starting the ranks.
pub fn detach(console: &mut Console) -> Result<u8> {
    let supervisor = |number: u32| {
        let mut command = Command::new(env::current_exe()?);
        command.args(["run", "--supervises", &number.to_string()]).args(env::args_os().skip(2));
        if io::stdin().is_terminal() {
            command.stdin(Stdio::null());
        }
        Ok(command)
    };
    let Some(Detached { number, .. }) = Detached::start(supervisor, &mut io::stderr())? else {
        return Ok(NOT_STARTED);
    };
    console.remark(&format!(
        "detached; see `mhstarter follow {number}` and `mhstarter cancel {number}`"
    ));
    console.print(&number.to_string()).map(|()| 0)
}

/// Returns the application's exit status.
pub fn follow(arguments: &Numbered, console: &mut Console) -> Result<u8> {
    let run = Detached::find(arguments.number)?;
    if let Some(job) = run.job() {
        return Ok(submit::follow(&job, console)?.exit_code);
    }
    Ok(run.follow(&mut io::stdout(), &mut io::stderr())?.ok_or_else(|| {
        Diagnostic::error(format!("the supervisor of run {} was killed", run.number))
            .note("its ranks ended with it")
    })?)
}

pub fn cancel(arguments: &Numbered, console: &mut Console) -> Result<()> {
    let run = Detached::find(arguments.number)?;
    let was_running = match run.job() {
        Some(job) => {
            let is_open =
                job.end().is_none() && job.final_state().map_err(submit::explained)?.is_none();
            is_open.then(|| job.cancel()).transpose().map_err(submit::explained)?.is_some()
        }
        None => run.cancel()?,
    };
    let state = if was_running { "is cancelled" } else { "had ended already" };
    console.print(&format!("Run {} {state}.", run.number))
}

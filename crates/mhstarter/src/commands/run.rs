//! `mhstarter run`.

use std::thread;
use std::time::Instant;

use mh_launch::{Claims, Ending, LaunchError};
use mh_run::history::{self, Measured};
use mh_run::{Detached, OutputFile, Scenario};
use mh_source::Diagnostic;

use super::plan::{claims, load, look_around, search};
use crate::arguments::launcher::Run;
use crate::output::{Console, Result, json, text};

/// Returns the application's exit status.
pub fn run(arguments: &Run, console: &mut Console) -> Result<u8> {
    console.quiet = arguments.quiet;
    if let Some(number) = arguments.supervises {
        console.detached = Some(Detached::find(Some(number))?);
    } else if arguments.detach {
        return super::detach::detach(console);
    }
    let mut scenario = load(&arguments.observed, console)?;
    scenario.forwarded_variables = arguments.launch.options().forwarded_variables;
    scenario.check_startable()?;
    look_around(&mut scenario, &arguments.observed.probing, console)?;
    if let Some(queue) = &scenario.machines.queue {
        return super::submit::submit(&scenario, queue, arguments, console);
    }
    loop {
        let claims = claims(&mut scenario, &arguments.observed);
        match attempt(&scenario, claims, arguments, console)? {
            Ok(status) => return Ok(status),
            // No rank has started anywhere, so nothing runs twice.
            Err(LaunchError::HostFailed { host, cause })
                if scenario.machines.give_up_on(&host, &cause) =>
            {
                let warning = Diagnostic::warning(format!("planning again without {host}"));
                console.warnings.push(warning.note(cause));
            }
            Err(error) => return Err(Diagnostic::error(error.to_string()).into()),
        }
    }
}

/// Plans and starts once. The inner error is the launch's own.
fn attempt(
    scenario: &Scenario,
    claims: Claims,
    arguments: &Run,
    console: &mut Console,
) -> Result<std::result::Result<u8, LaunchError>> {
    let plan = search(scenario, &arguments.search, console)?;
    let launch = scenario.launch(&plan.best.clone().into(), &arguments.launch.options())?;
    let _claim = claims.stake(&launch).filter(|_| !arguments.dry_run);
    // Only now is it known which files the program needs.
    let result = arguments.result.as_deref().map(OutputFile::create).transpose()?;
    console.remark(&text::announcement(scenario, &plan));
    if arguments.dry_run {
        return console.print(launch.to_string().trim_end()).map(|()| Ok(0));
    }

    console.detached.as_mut().map(Detached::take_charge).transpose()?;
    let (outcome, elapsed, mut record) = thread::scope(|scope| {
        // If we are killed, this is all that the history will have. A failure is reported below.
        let record = scope.spawn(|| {
            let record = scenario.record(&plan.best);
            let _ = scenario.remember(&record);
            record
        });
        let begin =
            || console.warnings.extend(console.detached.as_ref().and_then(|it| it.begin().err()));
        let (start, outcome) = (Instant::now(), launch.run_and_tell(begin));
        (outcome, start.elapsed(), record.join().expect("a panic ends the process"))
    });
    let outcome = match outcome.inspect_err(|_| scenario.forget(&record)) {
        Ok(outcome) => outcome,
        Err(error) => return Ok(Err(error)),
    };
    record.measured = Some(Measured::now(elapsed, outcome.exit_code));
    remember(scenario, &record, console);
    if outcome.ending == Ending::Timeout {
        console.warnings.push(timed_out());
    }
    if let Some(file) = result {
        let document = json::measured(json::plan(scenario, &plan), elapsed, outcome.exit_code);
        file.commit_with((json::render(&document) + "\n").as_bytes())?;
    }
    Ok(Ok(outcome.exit_code))
}

/// The run matters more than its record, so a failure is only a warning.
pub fn remember(scenario: &Scenario, run: &history::Run, console: &mut Console) {
    if let Err(error) = scenario.remember(run) {
        let warning = Diagnostic::warning("this run is not kept in the history");
        console.warnings.push(warning.note(error.message).help("`XDG_STATE_HOME` sets its place"));
    }
}

pub fn timed_out() -> Diagnostic {
    Diagnostic::warning("the ranks were stopped at the `--timeout`")
}

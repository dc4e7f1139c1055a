//! `mhstarter run`.

use std::time::Instant;

use mh_launch::{Claims, Ending, LaunchError};
use mh_run::{OutputFile, Scenario};
use mh_source::Diagnostic;

use super::plan::{GRACE, claims, load, observe, search};
use crate::arguments::launcher::Run;
use crate::output::{Console, Result, json, text};

/// Returns the application's exit status.
pub fn run(arguments: &Run, console: &mut Console) -> Result<u8> {
    console.quiet = arguments.quiet;
    let mut scenario = load(&arguments.observed, console)?;
    scenario.check_startable()?;
    if let Some(queue) = &scenario.machines.queue {
        return super::submit::submit(&scenario, queue, arguments, console);
    }
    observe(&mut scenario.machines, &arguments.observed.probing, GRACE, console)?;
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

    let start = Instant::now();
    let outcome = match launch.run() {
        Ok(outcome) => outcome,
        Err(error) => return Ok(Err(error)),
    };
    let elapsed = start.elapsed();
    if outcome.ending == Ending::Timeout {
        console.warnings.push(timed_out());
    }
    if let Some(file) = result {
        let document = json::measured(json::plan(scenario, &plan), elapsed, outcome.exit_code);
        file.commit_with((json::render(&document) + "\n").as_bytes())?;
    }
    Ok(Ok(outcome.exit_code))
}

pub fn timed_out() -> Diagnostic {
    Diagnostic::warning("the ranks were stopped at the `--timeout`")
}

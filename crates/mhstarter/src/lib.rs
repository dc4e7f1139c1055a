//! The arguments and the output of the two commands. The work is done in [`mh_run`].

mod arguments;
mod commands;
mod output;

use std::process::ExitCode;

use arguments::{LanguageCommand, LauncherCommand};
use output::Console;

/// The status for input that cannot be used.
const BAD_INPUT: u8 = 2;
/// The status of `run` when the failure is ours, since the application may use any small one.
const NOT_STARTED: u8 = 125;

/// The whole of the `mhstarter` command.
pub fn mhstarter() -> ExitCode {
    let mut words = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let failure = match words.next().as_deref() {
        Some(mh_gauge::COMMAND) => return mh_gauge::main(&Vec::from_iter(words)),
        Some("run" | "follow") => NOT_STARTED,
        _ => BAD_INPUT,
    };
    let command = arguments::parse(failure);
    Console::session(failure, |console| match command {
        LauncherCommand::Run(arguments) => commands::run(&arguments, console),
        LauncherCommand::Plan(arguments) => commands::plan(&arguments, console).map(|()| 0),
        LauncherCommand::Status(arguments) => commands::status(&arguments, console).map(|()| 0),
        LauncherCommand::Learn(arguments) => commands::learn(&arguments, console),
        LauncherCommand::Follow(arguments) => commands::follow(&arguments, console),
        LauncherCommand::Cancel(arguments) => commands::cancel(&arguments, console).map(|()| 0),
        LauncherCommand::History(arguments) => commands::history(&arguments, console).map(|()| 0),
        LauncherCommand::Setup(arguments) => commands::setup(&arguments, console).map(|()| 0),
    })
}

/// The whole of the `metapl` command.
pub fn metapl() -> ExitCode {
    let command = arguments::parse(BAD_INPUT);
    Console::session(BAD_INPUT, |console| {
        match command {
            LanguageCommand::Check(arguments) => commands::check(&arguments, console),
            LanguageCommand::Simulate(arguments) => commands::simulate(&arguments, console),
            LanguageCommand::Convert(arguments) => commands::convert(&arguments, console),
            LanguageCommand::Replay(arguments) => commands::replay(&arguments, console),
        }
        .map(|()| 0)
    })
}

//! What users type.

pub mod language;
pub mod launcher;
pub mod learn;
mod shared;
mod values;

use std::ffi::OsString;

use clap::Parser;
use clap::error::{ContextKind, ContextValue};

pub use language::LanguageCommand;
pub use launcher::LauncherCommand;
pub use shared::{QueueArguments, RecordingOptions};

/// The long options that `mpirun` writes with one dash, and ours for each.
const MPIRUN_SPELLINGS: [(&str, &str); 4] = [
    ("-np", "--np"),
    ("-host", "--host"),
    ("-hostfile", "--hostfile"),
    ("-machinefile", "--hostfile"),
];

/// Reads the command line. If it is wrong, the process ends with `failure`.
pub fn parse<Command: Parser>(failure: u8) -> Command {
    Command::try_parse_from(respell(std::env::args_os())).unwrap_or_else(|mut error| {
        hint_at_separator(&mut error, &Command::command());
        let _ = error.print();
        std::process::exit(if error.use_stderr() { failure.into() } else { 0 })
    })
}

/// `mpirun` takes the program as a plain word, so people write it that way here too.
fn hint_at_separator(error: &mut clap::Error, command: &clap::Command) {
    let used = std::env::args_os().nth(1).and_then(|name| command.find_subcommand(name));
    if error.kind() == clap::error::ErrorKind::UnknownArgument
        && used.is_some_and(|used| used.get_positionals().any(clap::Arg::is_last_set))
        && let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidArg)
    {
        let tip = match word.starts_with('-') {
            true => format!("`run` passes an option to the launcher as `--launcher-arg {word}`"),
            false => {
                format!("a program and its arguments come last, after `--`, as in `-- {word}`")
            }
        };
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
}

fn respell(words: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    let (mut is_ours, mut is_passed_on) = (true, false);
    words.map(move |word| {
        let spelling = MPIRUN_SPELLINGS.iter().find(|(theirs, _)| word == *theirs);
        let respelt = spelling.filter(|_| is_ours && !is_passed_on);
        is_ours &= is_passed_on || word != "--";
        is_passed_on = word == "--launcher-arg" || word == "--sbatch-arg";
        respelt.map_or(word, |(_, ours)| ours.into())
    })
}

//! Keeps outputs away from an application's own files, which we name but never read.

use std::path::Path;

use metapl::Model;
use mh_model::{Choice, Command};
use mh_source::note_input;

/// Counts the program of `choice` as an input, and whatever its arguments name, such as a script.
pub fn protect_program(model: &Model, choice: &Choice, replacement: Option<&[String]>) {
    if let Ok(Some(command)) = model.command(choice, replacement) {
        protect_command(&command);
    }
}

/// The same, for a command that has been worked out.
pub fn protect_command(command: &Command) {
    let found = mh_launch::find_program(&command.path, Path::new("."));
    note_input(found.as_deref().unwrap_or(Path::new(&command.path)));
    command.arguments.iter().for_each(|argument| note_input(Path::new(argument)));
}

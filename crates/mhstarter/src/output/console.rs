//! The standard streams: results go to stdout, and all else to stderr.

use std::io::{self, Write};
use std::process::ExitCode;

use mh_run::Detached;
use mh_source::{Diagnostic, Diagnostics, Style};

/// Why a command ended early.
pub enum Failure {
    Errors(Diagnostics),
    /// Whoever read the output has had enough.
    ClosedPipe,
}

pub type Result<T> = std::result::Result<T, Failure>;

impl From<Diagnostics> for Failure {
    fn from(errors: Diagnostics) -> Self {
        Self::Errors(errors)
    }
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        Self::Errors(error.into())
    }
}

impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Diagnostic::error(format!("cannot write the output: {cause}")).into(),
        }
    }
}

#[derive(Default)]
pub struct Console {
    /// Those that have not been shown yet. They precede any other output.
    pub warnings: Diagnostics,
    /// Whether to leave out remarks and progress.
    pub quiet: bool,
    /// The run whose files are our streams, and which is told our status after the last of them.
    pub detached: Option<Detached>,
}

impl Console {
    /// Runs a command, reports what went wrong, and gives its status or else `failure`.
    pub fn session(failure: u8, command: impl FnOnce(&mut Self) -> Result<u8>) -> ExitCode {
        let mut console = Self::default();
        let outcome = command(&mut console);
        console.show_warnings();
        let status = match outcome {
            Ok(status) => status,
            Err(Failure::ClosedPipe) => 0,
            Err(Failure::Errors(errors)) => {
                to_stderr(&errors.render(Style::Coloured));
                failure
            }
        };
        if let Some(Err(error)) = console.detached.map(|run| run.end(status)) {
            to_stderr(&Diagnostics::from(error).render(Style::Coloured));
        }
        status.into()
    }

    /// Prints a result, and ends its line.
    pub fn print(&mut self, text: &str) -> Result<()> {
        self.show_warnings();
        let mut stdout = io::stdout().lock();
        Ok(writeln!(stdout, "{text}").and_then(|()| stdout.flush())?)
    }

    /// Says something beside an application's own output.
    pub fn remark(&mut self, text: &str) {
        self.show_warnings();
        if !self.quiet {
            to_stderr(&format!("mhstarter: {text}"));
        }
    }

    pub fn show_warnings(&mut self) {
        let warnings = std::mem::take(&mut self.warnings);
        if !warnings.is_empty() {
            to_stderr(&(warnings.render(Style::Coloured) + "\n"));
        }
    }
}

/// Colours stay only on a terminal that wants them. There is nowhere to report a failure.
fn to_stderr(text: &str) {
    let _ = writeln!(anstream::stderr().lock(), "{text}");
}

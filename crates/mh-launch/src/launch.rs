//! A job that is ready to start.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use crate::invocation::{Invocation, quote};
pub(crate) use crate::scratch::ScratchFile;
use crate::scratch::ScratchFolder;
use crate::{LaunchError, supervise};

/// The processes and files that start a job. Displaying it gives them as shell commands.
#[derive(Debug, Default)]
pub struct Launch {
    pub(crate) files: Vec<ScratchFile>,
    pub(crate) processes: Vec<Process>,
    pub(crate) remote_hosts: Vec<RemoteHost>,
    pub(crate) daemons: Option<Daemons>,
    pub(crate) submission: Option<Submission>,
    /// RSL that cannot be submitted, in place of all else.
    pub(crate) multi_request: Option<String>,
    pub(crate) timeout: Option<Duration>,
    /// How many threads each host gets.
    pub(crate) threads: BTreeMap<String, u32>,
}

/// How an application ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The status of the first rank to fail, or 0. A signal counts as 128 plus its number.
    pub exit_code: u8,
    /// What ended the run. Unless the ranks did, it decides `exit_code`.
    pub ending: Ending,
}

/// What ended a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// All ranks succeeded, or one failed.
    Ranks,
    /// We got this signal.
    Signal(i32),
    /// The job's timeout passed.
    Timeout,
}

impl Launch {
    /// One process that starts all ranks, on the hosts that a file lists.
    pub(crate) fn by_starter(invocation: Invocation, hostfile: ScratchFile) -> Self {
        let process = Process { invocation, role: Role::Starter, reads_input: true };
        Self { files: vec![hostfile], processes: vec![process], ..Self::default() }
    }

    /// Starts the ranks on our own standard streams, and returns when none is left.
    ///
    /// Meanwhile SIGINT, SIGTERM, SIGQUIT and SIGHUP cancel the run instead of ending this process,
    /// and SIGUSR1 and SIGUSR2 go to the ranks.
    pub fn run(self) -> Result<Outcome, LaunchError> {
        self.run_and_tell(|| ())
    }

    /// The same, and calls `on_start` once all hosts are ready and signals are caught.
    pub fn run_and_tell(self, on_start: impl FnOnce()) -> Result<Outcome, LaunchError> {
        if let Some(text) = &self.multi_request {
            let path =
                keep_request(text).map_err(LaunchError::during("write the multi-request"))?;
            return Err(LaunchError::MultiRequest(path));
        }
        supervise::run(&self, on_start)
    }
}

/// Writes `text` to a new file in the working directory. It is private, as it holds variables.
fn keep_request(text: &str) -> io::Result<PathBuf> {
    let mut file = tempfile::Builder::new().prefix("mhstarter-").suffix(".rsl").tempfile_in(".")?;
    file.write_all(text.as_bytes())?;
    Ok(file.keep()?.1.components().collect())
}

impl fmt::Display for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(text) = &self.multi_request {
            writeln!(f, "# Today's Globus cannot submit this multi-request.")?;
            feed(f, "cat", text, "END OF FILE")?;
        }
        for file in &self.files {
            feed(f, format!("cat >{}", quote(&file.path())), &file.text, "END OF FILE")?;
        }
        for process in &self.processes {
            writeln!(f, "{}", process.invocation)?;
        }
        for host in self.remote_hosts.iter().chain(self.daemons.iter().flat_map(|it| &it.hosts)) {
            feed(f, &host.shell, &host.script, "END OF SCRIPT")?;
        }
        Ok(())
    }
}

/// Writes `command` with `text` as a here-document, which no line of the text can end.
fn feed(
    f: &mut fmt::Formatter<'_>,
    command: impl fmt::Display,
    text: &str,
    end: &str,
) -> fmt::Result {
    let mut end = end.to_owned();
    while text.contains(&end) {
        end.push('!');
    }
    writeln!(f, "{command} <<'{end}'\n{text}{end}")
}

/// A process on this machine.
#[derive(Debug)]
pub(crate) struct Process {
    pub invocation: Invocation,
    pub role: Role,
    pub reads_input: bool,
}

/// What a process is to the application, which decides how it is stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It is one rank.
    Rank,
    /// It starts ranks, and stops them when it gets SIGTERM.
    Starter,
    /// It has a gatekeeper start ranks, and cancels them when it gets SIGINT.
    Submitter,
}

/// The plain ranks of one other host, or its MPI daemon.
#[derive(Debug)]
pub(crate) struct RemoteHost {
    pub name: String,
    /// Opens a shell on the host.
    pub shell: Invocation,
    /// Follows the protocol that `ranks.sh` or `daemon.sh` describes.
    pub script: String,
    pub reads_input: bool,
    /// The program and directory that the script checks, for error messages.
    pub program: String,
    pub directory: PathBuf,
}

/// The sessions in which a starter's daemons run.
#[derive(Debug)]
pub(crate) struct Daemons {
    pub hosts: Vec<RemoteHost>,
    /// Where `agent.sh` leaves their commands.
    pub folder: ScratchFolder,
}

/// A job for a Globus gatekeeper, whose ranks report as `gram_rank.sh` describes.
#[derive(Debug)]
pub(crate) struct Submission {
    pub contact: String,
    pub program: String,
    pub ranks: usize,
    /// Starts each report.
    pub token: String,
}

//! Why a launch failed. An application's own failure is an exit code, not an error.

use std::io;
use std::path::PathBuf;

use mh_source::Diagnostic;

use crate::MpiLibrary;
use crate::invocation::quote;

/// A failure of the launcher. Each message ends with a remedy, where there is one.
#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    /// The job has an empty host list.
    #[error("the job has no ranks; give it at least one host")]
    NoRanks,
    /// A name that ssh or a host file could take for something else.
    #[error("{0:?} is not a host name; use letters, digits, `.`, `_` and inner `-`")]
    InvalidHost(String),
    /// A name that no shell can set.
    #[error("{0:?} is not a variable name; use letters, digits and `_`, with no digit first")]
    InvalidVariable(String),
    /// A variable to forward has no usable value here.
    #[error("cannot forward `{0}`, which is unset or not UTF-8; export it first")]
    UnsetVariable(String),
    /// Text that the operating system cannot pass to a process.
    #[error("the command or its environment holds a NUL character; remove it")]
    NulCharacter,
    /// It could not be named to another host.
    #[error("the working directory's path is not UTF-8; rename it, or start from another")]
    DirectoryNotText,
    /// The program does not exist on a host.
    #[error(
        "cannot find the program `{program}` on {host}; build or install it there, or give its path"
    )]
    ProgramMissing {
        /// The program, as the job names it.
        program: String,
        /// Where it is missing.
        host: String,
    },
    /// The program exists, but may not be executed.
    #[error(
        "`{program}` on {host} is not an executable file; check the path, or run `chmod +x` on it"
    )]
    ProgramNotExecutable {
        /// The program, as the job names it.
        program: String,
        /// Where it was checked.
        host: String,
    },
    /// The working directory cannot be entered on a host.
    #[error(
        "cannot enter the directory {} on {host}; run from one that every host has",
        directory.display()
    )]
    DirectoryUnusable {
        /// The job's working directory.
        directory: PathBuf,
        /// Where it was checked.
        host: String,
    },
    /// The `local` launcher was given another host.
    #[error("the local launcher cannot start a rank on {0}; use `--launcher ssh`")]
    NotLocal(String),
    /// The `local` launcher was given launcher arguments.
    #[error("the local launcher takes no arguments; remove `--launcher-arg`")]
    UnusedLauncherArguments,
    /// No starter of that library is in `PATH`.
    #[error("cannot find the `mpirun` of {0}; install {0}, or add it to PATH")]
    StarterMissing(MpiLibrary),
    /// The program was built with another MPI than the launcher's.
    #[error(
        "{} is built with {library}, so each rank would do the whole job alone; use `--launcher {}`",
        program.display(),
        library.launcher()
    )]
    OtherMpi {
        /// The program's file.
        program: PathBuf,
        /// What it links.
        library: MpiLibrary,
    },
    /// The `slurm` launcher was asked for outside a job.
    #[error("the slurm launcher needs an allocation; run this command under `salloc` or `sbatch`")]
    OutsideAllocation,
    /// The `globus` launcher was given no subjob.
    #[error("the job names no Globus gatekeeper; give its cluster a contact")]
    NoGatekeeper,
    /// The job cannot be put as a request to Globus.
    #[error(transparent)]
    Request(#[from] Diagnostic),
    /// `globusrun` is not in `PATH`.
    #[error("cannot find `globusrun`; install Globus's GRAM client tools, or add them to PATH")]
    GlobusMissing,
    /// The job needs several subjobs. Their request is in this file.
    #[error(
        "today's Globus cannot submit a multi-request, so nothing was started; it is in {}; to \
         run, keep to nodes of one cluster with the same RSL, as with `--host`",
        .0.display()
    )]
    MultiRequest(PathBuf),
    /// `globusrun` failed, and has said why on stderr.
    #[error(
        "Globus failed with the error above (code {code}); check the request with `--dry-run`, \
         and the gatekeeper with `globusrun -a -r {}`",
        quote(contact)
    )]
    GlobusFailed {
        /// The gatekeeper.
        contact: String,
        /// The exit code of `globusrun`.
        code: u8,
    },
    /// The gatekeeper's `mpirun` does not belong to the program's MPI.
    #[error(
        "{contact} does not start `{program}` with the MPI that it links, so each rank would do \
         the whole job alone; build it with that site's MPI"
    )]
    OtherMpiAtSite {
        /// The program, as the job names it.
        program: String,
        /// The gatekeeper.
        contact: String,
    },
    /// A rank behind this gatekeeper cannot use the job's scratch folder.
    #[error(
        "the nodes behind {0} do not share the job's scratch folder; name a shared place with \
         `--launcher-arg '(scratchDir=\"PATH\")'`"
    )]
    NoSharedFolder(String),
    /// The job at this gatekeeper ended, and not every rank reported.
    #[error(
        "the job at {0} ended with no exit status from some rank, which was killed or never \
         started; see its output, and the site's limits"
    )]
    StatusLost(String),
    /// A host could not be made ready. No rank has started anywhere.
    #[error("cannot start on {host}: {cause}; check that `ssh {host} true` works with no prompt")]
    HostFailed {
        /// The host.
        host: String,
        /// What ssh or the host said.
        cause: String,
    },
    /// The operating system refused something.
    #[error("cannot {action}: {cause}")]
    System {
        /// What was being done.
        action: String,
        /// The operating system's answer.
        cause: io::Error,
    },
}

impl LaunchError {
    /// Fails if `verdict` is a refusal by `check_program` of `readiness.sh`.
    pub(crate) fn check_program_verdict(
        verdict: &str,
        program: &str,
        host: &str,
    ) -> Result<(), Self> {
        let (program, host) = (program.to_owned(), host.to_owned());
        match verdict {
            "missing" => Err(Self::ProgramMissing { program, host }),
            "not-executable" => Err(Self::ProgramNotExecutable { program, host }),
            _ => Ok(()),
        }
    }

    /// An adapter for `map_err`, which says what was being done.
    pub(crate) fn during(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::System { action: action.into(), cause }
    }
}

//! `srun`, within the allocation that we run in.

use std::path::Path;
use std::{env, io};

use super::rank_script;
use crate::invocation::Invocation;
use crate::job::CheckedJob;
use crate::launch::ScratchFile;
use crate::{Job, Launch, LaunchError, MpiLibrary, capture, find_program};

/// They describe the whole allocation, and `srun` would take them for this step's shape.
pub(crate) const SHAPE_VARIABLES: [&str; 5] = [
    "SLURM_JOB_NUM_NODES",
    "SLURM_NNODES",
    "SLURM_NTASKS_PER_CORE",
    "SLURM_NTASKS_PER_NODE",
    "SLURM_NTASKS_PER_SOCKET",
];

pub(super) fn prepare(checked: &CheckedJob) -> Result<Launch, LaunchError> {
    let job = checked.job;
    // Outside an allocation, `srun` would queue for the very nodes that were planned.
    env::var_os("SLURM_JOB_ID").ok_or(LaunchError::OutsideAllocation)?;
    find_program("srun", Path::new("."))?;
    let hostfile = ScratchFile::new(String::from_iter(job.hosts.iter().map(|h| format!("{h}\n"))))?;
    let mut srun = Invocation::new("env")
        .with(
            SHAPE_VARIABLES
                .iter()
                .filter(|name| env::var_os(name).is_some())
                .flat_map(|&n| ["-u", n]),
        )
        .with(["srun"])
        .with(step_flags(job))
        .with([format!("--chdir={}", checked.directory.display())])
        .with(wire_up(checked)?.map(|plugin| format!("--mpi={plugin}")))
        .with(&job.launcher_arguments);
    srun.environment.insert("SLURM_HOSTFILE".to_owned(), hostfile.path());
    Ok(Launch::by_starter(rank_script::append(srun, checked, "SLURM_PROCID", watched)?, hostfile))
}

/// The flags that start the ranks where `SLURM_HOSTFILE` says, in the same way at every site.
pub(crate) fn step_flags(job: &Job) -> Vec<String> {
    let same = ["--distribution=arbitrary", "--kill-on-bad-exit=1", "--export=ALL", "--input=0"];
    let mut flags = Vec::from(same.map(String::from));
    flags.push(format!("--ntasks={}", job.hosts.len()));
    flags.push(format!("--cpus-per-task={}", job.threads_per_rank.unwrap_or(1)));
    flags.extend(job.is_crowded.then(|| "--overcommit".to_owned()));
    flags
}

/// Makes SIGTERM count as status 1. `srun` reports the highest status, and so would report the
/// signal with which it stops the other ranks in place of the failure that made it do so.
pub(crate) fn watched(command_line: String) -> String {
    format!("trap : INT TERM USR1 USR2\n{command_line}\nexit $(($? == 143 ? 1 : $?))")
}

/// Shell text that sets `mpi` to the plugin through which the ranks find one another. With the
/// wrong one, MPICH runs each rank as a job of its own.
pub(crate) fn plugin_choice(library: MpiLibrary) -> &'static str {
    match library {
        // Older versions print the list as errors.
        MpiLibrary::OpenMpi => {
            "case $(srun --mpi=list 2>&1) in *pmix*) mpi=pmix ;; *) mpi=pmi2 ;; esac"
        }
        MpiLibrary::Mpich => "mpi=pmi2",
    }
}

/// The site's default holds for a library that we do not know.
fn wire_up(checked: &CheckedJob) -> Result<Option<String>, LaunchError> {
    let library = checked.mpi_library().or_else(MpiLibrary::usual);
    let ask = |library| {
        let script = format!("{}; printf %s $mpi", plugin_choice(library));
        let plugin =
            capture::ask(&Invocation::new("/bin/sh").with(["-c", &script]), &capture::soon());
        let silence =
            || LaunchError::during("ask srun for its plugins")(io::ErrorKind::TimedOut.into());
        Some(plugin).filter(|it| !it.is_empty()).ok_or_else(silence)
    };
    library.filter(|_| env::var_os("SLURM_MPI_TYPE").is_none()).map(ask).transpose()
}

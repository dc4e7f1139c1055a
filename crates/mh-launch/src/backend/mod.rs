//! The ways of starting ranks. A backend only decides on processes and files; one supervisor runs
//! them all.

mod daemons;
mod globus;
mod local;
mod mpich;
mod openmpi;
mod rank_script;
mod script;
pub(crate) mod slurm;
mod ssh;

use mh_model::Launcher;

use crate::job::CheckedJob;
use crate::{Job, Launch, LaunchError};

type Backend = fn(&CheckedJob) -> Result<Launch, LaunchError>;

/// Checks `job`, and works out how `launcher` starts it. No other host is contacted yet.
pub fn prepare(launcher: Launcher, job: &Job) -> Result<Launch, LaunchError> {
    let backend: Backend = match launcher {
        Launcher::Local => local::prepare,
        Launcher::Ssh => ssh::prepare,
        Launcher::OpenMpi => openmpi::prepare,
        Launcher::Mpich => mpich::prepare,
        Launcher::Slurm => slurm::prepare,
        Launcher::Globus => globus::prepare,
    };
    let mut launch = Launch { timeout: job.timeout, ..backend(&CheckedJob::new(job)?)? };
    for host in &job.hosts {
        *launch.threads.entry(host.clone()).or_default() += job.threads_per_rank.unwrap_or(1);
    }
    Ok(launch)
}

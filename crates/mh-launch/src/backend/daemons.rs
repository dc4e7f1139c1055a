//! Has an MPI starter run its daemons in ssh sessions that we open before it starts.
//!
//! A dead host then fails the launch before any rank can begin. Left to itself, Hydra would start
//! the ranks of the other hosts and wait for ever. The starter opens no sessions of its own, so
//! there are no more than it would need.

use std::env;

use super::script;
use crate::invocation::{command_line, quote};
use crate::job::{CheckedJob, Environment};
use crate::launch::{Daemons, RemoteHost, ScratchFile};
use crate::scratch::ScratchFolder;
use crate::{Launch, LaunchError, capture, ssh, this_machine};

/// With any of these, a starter reaches the hosts through the batch system.
const BATCH_VARIABLES: [&str; 5] =
    ["LSB_JOBID", "PBS_NODEFILE", "PE_HOSTFILE", "SLURM_JOBID", "SLURM_NODELIST"];

/// What a starter calls in place of ssh, and the sessions that it leads to.
pub(super) struct Agent {
    script: ScratchFile,
    daemons: Daemons,
}

pub(super) fn is_in_batch_job() -> bool {
    BATCH_VARIABLES.iter().any(|name| env::var_os(name).is_some())
}

impl Agent {
    /// Provides for a daemon on each of `names`, which may repeat. With `carries_input`, the first
    /// has our stdin as descriptor 9.
    pub fn new(
        checked: &CheckedJob,
        names: &[&str],
        ssh_arguments: &[String],
        carries_input: bool,
    ) -> Result<Self, LaunchError> {
        let folder = ScratchFolder::new()?;
        let program = checked.local_program()?.to_string_lossy().into_owned();
        let directory = checked.directory.to_string_lossy();
        let script = format!(
            "{}main {} {}\n",
            script::definitions(include_str!("daemon.sh"), &Environment::new()),
            quote(&directory),
            quote(&program),
        );
        let host = |(session, &name): (usize, &&str)| RemoteHost {
            name: name.to_owned(),
            shell: ssh::shell(name, ssh_arguments, &capture::soon()),
            script: script.clone(),
            reads_input: carries_input && session == 0,
            program: program.clone(),
            directory: checked.directory.clone(),
        };
        let hosts = names.iter().enumerate().map(host).collect();
        let script = ScratchFile::new(format!(
            "{}mh_folder={} mh_here={} mh_hosts={} mh_input={}\nmain \"$@\"\nexec {} -- \"$@\"\n",
            script::without_comments(include_str!("agent.sh")),
            folder.path().display(),
            quote(&this_machine()),
            quote(&names.join(" ")),
            if carries_input { "0" } else { "none" },
            command_line("ssh", &[ssh_arguments, &[ssh::NEVER_PROMPT.to_owned()]].concat()),
        ))?;
        Ok(Self { script, daemons: Daemons { hosts, folder } })
    }

    /// The script, for `/bin/sh`. Its folder may forbid executing.
    pub fn path(&self) -> String {
        self.script.path()
    }

    pub fn add_to(self, launch: &mut Launch) {
        launch.files.push(self.script);
        launch.daemons = Some(self.daemons).filter(|daemons| !daemons.hosts.is_empty());
    }
}

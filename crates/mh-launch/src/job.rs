//! What to start, and where.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::PathBuf;
use std::time::Duration;

use mh_filters::rsl::Subjob;
use mh_model::{Command, ProgramKind, Waiting};

use crate::{LaunchError, MpiLibrary, executable, host};

/// An application with a host for each of its ranks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    /// What every rank runs.
    pub command: Command,
    /// Plain ranks learn their numbers from variables, whatever starts them.
    pub kind: ProgramKind,
    /// Whether a plain program may load MPI as it runs, and so needs MPI's starter.
    pub may_use_mpi: bool,
    /// The MPI that it loads, where that is known but its file does not show it.
    pub mpi_library: Option<MpiLibrary>,
    /// The host of each rank, in rank order.
    pub hosts: Vec<String>,
    /// The working directory on every host. A relative path starts from ours.
    pub directory: PathBuf,
    /// Sets `OMP_NUM_THREADS`, unless the command or a forwarded variable does.
    pub threads_per_rank: Option<u32>,
    /// How MPI ranks should wait for messages.
    pub waiting: Waiting,
    /// Whether some host gets more ranks than it has cores.
    pub is_crowded: bool,
    /// How long the ranks may run before they are stopped.
    pub timeout: Option<Duration>,
    /// Further variables for every rank: `NAME=VALUE`, or the `NAME` of one of our own.
    pub forwarded_variables: Vec<String>,
    /// Extra arguments for `mpirun`, `srun`, `globusrun` or `ssh`.
    pub launcher_arguments: Vec<String>,
    /// The same ranks as Globus sees them. Only that launcher needs them.
    pub subjobs: Vec<Subjob>,
}

impl Job {
    /// An MPI job in the current directory, with spinning ranks and nothing extra.
    pub fn new(command: Command, hosts: Vec<String>) -> Self {
        Self {
            command,
            kind: ProgramKind::Mpi,
            may_use_mpi: false,
            mpi_library: None,
            hosts,
            directory: PathBuf::from("."),
            threads_per_rank: None,
            waiting: Waiting::Spin,
            is_crowded: false,
            timeout: None,
            forwarded_variables: Vec::new(),
            launcher_arguments: Vec::new(),
            subjobs: Vec::new(),
        }
    }

    fn environment(&self) -> Result<Environment, LaunchError> {
        let mut environment = Environment::new();
        if let Some(threads) = self.threads_per_rank {
            environment.insert("OMP_NUM_THREADS".into(), threads.to_string());
        }
        environment.extend(self.command.environment.iter().cloned());
        environment.keys().try_for_each(|name| check_variable_name(name))?;
        for variable in &self.forwarded_variables {
            let (name, given) =
                variable.split_once('=').map_or((&**variable, None), |(n, v)| (n, Some(v)));
            check_variable_name(name)?;
            let value = given.map(str::to_owned).or_else(|| env::var(name).ok());
            let value = value.ok_or_else(|| LaunchError::UnsetVariable(name.to_owned()))?;
            environment.insert(name.to_owned(), value);
        }
        Ok(environment)
    }
}

/// Values by variable name.
pub(crate) type Environment = BTreeMap<String, String>;

/// Fails unless a shell can set a variable of this name.
pub fn check_variable_name(name: &str) -> Result<(), LaunchError> {
    let is_valid = name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_valid { Ok(()) } else { Err(LaunchError::InvalidVariable(name.to_owned())) }
}

/// A job that has passed the checks that all backends share.
pub(crate) struct CheckedJob<'a> {
    pub job: &'a Job,
    /// The working directory, as an absolute path.
    pub directory: PathBuf,
    /// Every variable that all ranks get.
    pub environment: Environment,
}

impl<'a> CheckedJob<'a> {
    pub fn new(job: &'a Job) -> Result<Self, LaunchError> {
        if job.hosts.is_empty() {
            return Err(LaunchError::NoRanks);
        }
        if let Some(name) = job.hosts.iter().find(|name| !host::is_valid_name(name)) {
            return Err(LaunchError::InvalidHost(name.clone()));
        }
        let environment = job.environment()?;
        let words = job.command.arguments.iter().chain([&job.command.path]);
        if words.chain(environment.values()).any(|text| text.contains('\0')) {
            return Err(LaunchError::NulCharacter);
        }
        let directory = std::path::absolute(job.directory.join("."))
            .map_err(LaunchError::during("find the working directory"))?;
        directory.to_str().ok_or(LaunchError::DirectoryNotText)?;
        Ok(Self { job, directory, environment })
    }

    /// Checks that a rank could start on this machine, and gives the program's full path.
    pub fn local_program(&self) -> Result<PathBuf, LaunchError> {
        if !self.directory.is_dir() {
            let directory = self.directory.clone();
            return Err(LaunchError::DirectoryUnusable { directory, host: host::this_machine() });
        }
        let program = &self.job.command.path;
        match self.environment.get("PATH") {
            Some(search_path) => executable::find_in(program, &self.directory, search_path),
            None => executable::find_program(program, &self.directory),
        }
    }

    /// The program's MPI, as far as that is known.
    pub fn mpi_library(&self) -> Option<MpiLibrary> {
        self.job.mpi_library.or_else(|| MpiLibrary::of(&self.local_program().ok()?))
    }

    /// One host a line, in rank order. Open MPI's sequential mapper rejects `localhost`.
    pub fn rank_map(&self) -> String {
        let name = |name: &String| match host::is_this_machine(name) {
            true => host::this_machine(),
            false => name.clone(),
        };
        self.job.hosts.iter().map(|host| name(host) + "\n").collect()
    }

    /// The other hosts that get ranks, each once.
    pub fn remote_hosts(&self) -> Vec<&str> {
        let hosts = BTreeSet::from_iter(self.job.hosts.iter().map(String::as_str));
        hosts.into_iter().filter(|name| !host::is_this_machine(name)).collect()
    }

    /// The variables for plain ranks, but for `MHSTARTER_RANK`.
    pub fn plain_environment(&self) -> Environment {
        let mut environment = self.environment.clone();
        environment.insert("MHSTARTER_SIZE".into(), self.job.hosts.len().to_string());
        environment.insert("MHSTARTER_HOSTS".into(), self.job.hosts.join(","));
        environment
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_map_keeps_order_repeats_and_domains() {
        let hosts = ["w.west.test", "localhost", "w.east.test", "w.west.test"].map(String::from);
        let command = Command { path: "true".into(), arguments: vec![], environment: vec![] };
        let expected = format!("w.west.test\n{}\nw.east.test\nw.west.test\n", host::this_machine());
        assert_eq!(CheckedJob::new(&Job::new(command, hosts.into())).unwrap().rank_map(), expected);
    }
}

//! From a choice to the processes that carry it out.

use std::time::Duration;

use mh_filters::rsl;
use mh_launch::{Job, Launch, LaunchError};
use mh_model::{Choice, Command, Launcher, ProgramKind};
use mh_source::Diagnostic;

use crate::launcher::{MpiSign, starts_mpi};
use crate::{Assignment, Result, Scenario, sampling};

/// What a user adds to a launch.
#[derive(Clone, Debug, Default)]
pub struct LaunchOptions {
    /// Further variables for every rank: `NAME=VALUE`, or the `NAME` of one of our own.
    pub forwarded_variables: Vec<String>,
    /// Further arguments for the launcher.
    pub launcher_arguments: Vec<String>,
    /// How long the ranks may run before they are stopped.
    pub timeout: Option<Duration>,
}

impl Scenario {
    /// Fails if no choice could be started, so that no time goes into a plan for it.
    pub fn check_startable(&self) -> Result<()> {
        let choices = sampling::choices(&self.model, self.fixed_ranks());
        let nothing =
            |choice| matches!(self.model.command(choice, self.replacement.as_deref()), Ok(None));
        if choices.first().is_some_and(nothing) {
            return Err(no_executable().into());
        }
        // Globus reaches a node through its cluster, so clusters may use the same names.
        if self.profile.launcher != Launcher::Globus {
            self.machines.check_distinct()?;
            self.machines.check_granted()?;
        }
        self.check_launcher()
    }

    fn check_launcher(&self) -> Result<()> {
        let launcher = self.profile.launcher;
        let sign = match self.mpi.filter(|_| !starts_mpi(launcher)) {
            Some(MpiSign::Declared) => "its `<Executable>` has kind=\"mpi\"",
            Some(MpiSign::Linked) => "its file links to MPI",
            Some(MpiSign::Messages) | None => return Ok(()),
        };
        let error =
            Diagnostic::error(format!("the {launcher} launcher cannot start an MPI program"))
                .note(format!("{sign}, and each rank would do the whole job alone"))
                .help(
                    "leave `--launcher` out; if separate copies are meant, declare kind=\"plain\"",
                );
        Err(error.into())
    }

    /// Works out the processes that start `assignment`. None is started yet.
    pub fn launch(&self, assignment: &Assignment, options: &LaunchOptions) -> Result<Launch> {
        let job = self.job(assignment, self.command(&assignment.choice)?, options)?;
        let launch = mh_launch::prepare(self.profile.launcher, &job);
        Ok(launch.map_err(|error| match error {
            LaunchError::Request(diagnostic) => diagnostic,
            other => Diagnostic::error(other.to_string()),
        })?)
    }

    pub(crate) fn job(
        &self,
        Assignment { choice, placement }: &Assignment,
        command: Command,
        options: &LaunchOptions,
    ) -> Result<Job> {
        let (platform, program) = (&self.machines.platform, self.program(choice)?);
        let cores = program.needs().cores;
        let hosts = placement.iter().map(|&host| platform.host(host).name.clone()).collect();
        Ok(Job {
            kind: match self.mpi {
                Some(MpiSign::Declared | MpiSign::Linked) => ProgramKind::Mpi,
                // It may be plain after all, and the variables do MPI's ranks no harm.
                Some(MpiSign::Messages) | None => ProgramKind::Plain,
            },
            may_use_mpi: self.mpi.is_some(),
            threads_per_rank: program.has_threads().then_some(cores),
            waiting: self.profile.waiting(platform, placement, cores),
            is_crowded: platform.is_crowded(placement, cores),
            timeout: options.timeout,
            forwarded_variables: options.forwarded_variables.clone(),
            launcher_arguments: options.launcher_arguments.clone(),
            subjobs: match self.profile.launcher {
                Launcher::Globus => rsl::subjobs(platform, placement)?,
                _ => Vec::new(),
            },
            ..Job::new(command, hosts)
        })
    }

    pub(crate) fn command(&self, choice: &Choice) -> Result<Command> {
        Ok(self.model.command(choice, self.replacement.as_deref())?.ok_or_else(no_executable)?)
    }
}

fn no_executable() -> Diagnostic {
    Diagnostic::error("the description names no program to start")
        .help("add `<Executable path=\"...\"/>` to its `<Mapping>`, or end with `-- PROGRAM ARGS`")
}

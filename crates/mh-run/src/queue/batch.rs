//! From a choice to the batch job that carries it out.

use mh_launch::Job;
use mh_launch::queue::{Batch, QueueOptions, Resources, TimeLimit};
use mh_model::{Command, ProgramKind};

use super::resources::Footprint;
use super::{Size, explained};
use crate::launcher::MpiSign;
use crate::{Assignment, LaunchOptions, MachineRequest, Result, Scenario};

impl Scenario {
    /// The job that runs `size`. Nothing is submitted yet.
    pub fn batch(&self, size: &Size, options: &LaunchOptions) -> Result<Batch> {
        let batch = self.batch_of(size, self.command(&size.candidate.choice)?, options)?;
        batch.check().map_err(explained)?;
        Ok(batch)
    }

    pub(super) fn batch_of(
        &self,
        size: &Size,
        command: Command,
        options: &LaunchOptions,
    ) -> Result<Batch> {
        let job = self.batch_job(&size.candidate.clone().into(), command, options)?;
        let wishes = self.machines.queue.as_ref().map(|queue| queue.options.clone());
        Ok(self.named(job, size.resources.clone(), wishes.unwrap_or_default(), size.time_limit))
    }

    /// The script for `assignment`, from the files and options alone.
    pub(crate) fn batch_script(
        &self,
        assignment: &Assignment,
        request: &MachineRequest,
        (wishes, options): (&QueueOptions, &LaunchOptions),
    ) -> Result<String> {
        let Assignment { choice, placement } = assignment;
        let mut job = self.batch_job(assignment, self.command(choice)?, options)?;
        let footprint = Footprint::new(&self.machines, placement, self.program(choice)?.needs());
        // With no word from Slurm on the other nodes, a list can only be kept by naming its own.
        let is_listed = request.hosts.is_some() || request.hostfile.is_some();
        let is_chosen = is_listed || self.machines.placement.is_some();
        let is_imagined =
            !is_chosen && job.hosts.iter().all(|name| mh_launch::is_this_machine(name));
        let resources = match is_imagined {
            true => footprint.resources_anywhere(),
            false => footprint.resources(is_chosen),
        };
        job.is_crowded &= !is_imagined;
        let limit = TimeLimit::decide(wishes.time, None, None);
        Ok(self.named(job, resources, wishes.clone(), limit).script().map_err(explained)?)
    }

    fn named(
        &self,
        job: Job,
        resources: Resources,
        wishes: QueueOptions,
        limit: Option<TimeLimit>,
    ) -> Batch {
        let name = self.model.path().file_stem().unwrap_or_default().to_string_lossy();
        Batch::new(name.into_owned(), job, resources, wishes, limit)
    }

    fn batch_job(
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
                Some(MpiSign::Messages) | None => ProgramKind::Plain,
            },
            threads_per_rank: program.has_threads().then_some(cores),
            is_crowded: platform.is_crowded(placement, cores),
            timeout: options.timeout,
            forwarded_variables: options.forwarded_variables.clone(),
            launcher_arguments: options.launcher_arguments.clone(),
            ..Job::new(command, hosts)
        })
    }
}

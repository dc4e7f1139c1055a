//! From a choice to the batch job that carries it out.

use mh_launch::Job;
use mh_launch::queue::{Batch, QueueOptions, Resources, TimeLimit};
use mh_model::Command;

use super::resources::Footprint;
use super::{Size, explained};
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
        let job = self.job(&size.candidate.clone().into(), command, options)?;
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
        let mut job = self.job(assignment, self.command(choice)?, options)?;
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
}

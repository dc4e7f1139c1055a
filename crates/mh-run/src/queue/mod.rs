//! Slurm from outside an allocation: which size to ask for, and the batch job that asks.

mod batch;
mod ladder;
mod resources;
mod sizing;

use std::env;
use std::sync::Arc;

use mh_launch::queue::{QueueError, QueueOptions, Site};
use mh_model::Launcher;
use mh_source::{Diagnostic, Diagnostics};

pub(crate) use resources::Footprint;
pub use sizing::{QueuePlan, Size};

use crate::{Config, MachineRequest, Result};

/// A partition, and what the user wants of it.
#[derive(Debug)]
pub struct Queue {
    /// What Slurm has.
    pub site: Site,
    /// The options, with the configuration's for what they leave open.
    pub options: QueueOptions,
}

impl MachineRequest {
    /// Whether the ranks would be submitted as a job.
    pub(crate) fn is_for_queue(&self, config: &Config) -> bool {
        self.launcher.or(config.launcher) == Some(Launcher::Slurm)
            && env::var_os("SLURM_JOB_ID").is_none()
    }

    /// If the ranks would be submitted as a job, asks Slurm for the hosts.
    pub fn read_queue(
        &mut self,
        options: QueueOptions,
        config: &Config,
        warnings: &mut Diagnostics,
    ) -> Result<()> {
        if !self.is_for_queue(config) {
            if options != QueueOptions::default() {
                let warning = Diagnostic::warning("the options for Slurm's queue have no effect")
                    .note(
                        "a job is submitted only under `--launcher slurm`, outside an allocation",
                    );
                warnings.push(warning);
            }
            return Ok(());
        }
        let mut options = options.or(config.queue.clone());
        if let Some(option) = options.redirection() {
            let error =
                Diagnostic::error(format!("`{option}` would hide the job's streams from us"));
            return Err(error
                .help("redirect those of `mhstarter run` instead, as in `>FILE`")
                .into());
        }
        options.partition = options.partition.or_else(|| env::var("SBATCH_PARTITION").ok());
        let site = Site::read(options.partition.as_deref()).map_err(explained)?;
        self.queue = Some(Arc::new(Queue { site, options }));
        Ok(())
    }
}

impl Queue {
    /// Whether a job holds, and pays for, all of each node that it uses.
    pub fn allots_whole_nodes(&self) -> bool {
        self.site.partition.allots_whole_nodes || self.options.is_exclusive()
    }
}

pub(crate) fn explained(error: QueueError) -> Diagnostic {
    Diagnostic::error(error.to_string())
}

//! Hosts that Slurm has granted. Their cores are ours alone, and only `srun` may reach them.

use mh_filters::hostfile::{self, BatchSystem};
use mh_model::Launcher;
use mh_source::Diagnostic;
use rustc_hash::FxHashMap;

use super::identity::address;
use super::{MachineRequest, Machines};
use crate::Result;

impl Machines {
    /// Within a job, a `System` offers only the granted hosts, and each at most what was granted.
    pub(super) fn keep_within_slurms_grant(&mut self, request: &MachineRequest) {
        // A fault in the variables has been reported already, unless the user named other hosts.
        let job = hostfile::allocation(|name| std::env::var(name).ok()).ok().flatten();
        let Some(job) = job.filter(|job| job.system == BatchSystem::Slurm) else { return };
        let granted =
            FxHashMap::from_iter(job.hosts.iter().map(|host| (address(&host.name), host)));
        let grant = |&id: &u32| granted.get(&address(&self.platform.host(id).name));
        let is_listed =
            request.hosts.is_some() || request.hostfile.is_some() || self.placement.is_some();
        if !is_listed && self.offered.iter().any(|id| grant(id).is_some()) {
            self.offered.retain(|id| grant(id).is_some());
        }
        let Some(grants) = self.offered.iter().map(grant).collect::<Option<Vec<_>>>() else {
            // Naming a launcher says that these hosts are none of Slurm's.
            let is_meant = request.launcher.is_some_and(|it| it != Launcher::Slurm);
            self.trespass =
                self.offered.iter().copied().find(|id| !is_meant && grant(id).is_none());
            return;
        };
        for (&id, granted) in self.offered.iter().zip(grants) {
            let host = &mut self.platform.hosts[id as usize];
            host.cores = host.cores.max(granted.cores);
            host.slots = host.slots.into_iter().chain(granted.slots).min();
        }
        self.are_slurms = true;
    }

    /// Fails if a host would be reached behind the back of the enclosing job's scheduler.
    pub(crate) fn check_granted(&self) -> Result<()> {
        let Some(host) = self.trespass else { return Ok(()) };
        let name = &self.platform.host(host).name;
        let error = Diagnostic::error(format!("Slurm has not granted `{name}` to this job"));
        Err(error.help("leave it out, or name a `--launcher` if it is no node of Slurm's").into())
    }
}

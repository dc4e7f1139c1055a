//! The hosts at hand: where they come from, which may be used, and how busy they are.

mod filling;
mod grant;
mod identity;
mod load;
mod measured;
mod observation;
mod partition;
mod sources;

use std::path::PathBuf;
use std::sync::Arc;

use mh_model::platform::{HostNames, Load, System, UnknownHost};
use mh_model::{HostId, Launcher, Platform, hostlist};
use mh_source::{Diagnostic, Diagnostics};
use rustc_hash::FxHashSet;

pub(crate) use identity::address;
pub use load::AssumedLoad;
pub(crate) use measured::unless_alike;
pub use observation::Probe;

use crate::{Config, Queue, Result};

/// What a user says about the hosts.
#[derive(Clone, Debug, Default)]
pub struct MachineRequest {
    /// A MetaPL file to take the `System` from.
    pub system: Option<PathBuf>,
    /// A SimGrid platform file.
    pub platform: Option<PathBuf>,
    /// A host file.
    pub hostfile: Option<PathBuf>,
    /// A host list, such as `a,b:2`.
    pub hosts: Option<String>,
    /// A list with the host of each rank.
    pub place: Option<String>,
    /// Lists of hosts that take no ranks.
    pub exclude: Vec<String>,
    /// Load in place of what is declared or measured.
    pub loads: Vec<AssumedLoad>,
    /// What reaches the hosts, if that is not left to be found out.
    pub launcher: Option<Launcher>,
    /// The partition that has the hosts, once [`read_queue`](Self::read_queue) has found one.
    pub queue: Option<Arc<Queue>>,
}

impl MachineRequest {
    /// Whether it has a say in which hosts take ranks.
    pub(crate) fn chooses_hosts(&self) -> bool {
        let Self { system, platform, hostfile, hosts, place, exclude, .. } = self;
        [system, platform, hostfile].iter().any(|file| file.is_some())
            || [hosts, place].iter().any(|list| list.is_some())
            || !exclude.is_empty()
    }
}

/// A platform, and the part of it that may be used.
#[derive(Clone, Debug)]
pub struct Machines {
    /// Every host that is known, with its load.
    pub platform: Platform,
    /// The hosts that may take ranks, in the user's order.
    pub offered: Vec<HostId>,
    /// The host of each rank, if the user has fixed that.
    pub placement: Option<Vec<HostId>>,
    /// The hosts that could not be probed, each with the cause. They are not offered.
    pub unreachable: Vec<(HostId, String)>,
    /// The partition that the hosts are nodes of, if the ranks are to be submitted as a job.
    pub queue: Option<Arc<Queue>>,
    /// Whether only Slurm may reach the offered hosts: it has granted them, or it would.
    pub(crate) are_slurms: bool,
    /// An offered host that the job has not been granted.
    trespass: Option<HostId>,
    /// What `platform` was laid out from, unless it is SimGrid's.
    layout: Option<System>,
    /// The hosts whose load the user has stated, which no probe overrides.
    assumed: FxHashSet<HostId>,
}

impl Machines {
    /// Finds the hosts, without contacting any. `described` is the application's own `System`.
    pub fn gather(
        request: &MachineRequest,
        described: Option<&System>,
        config: &Config,
        warnings: &mut Diagnostics,
    ) -> Result<Self> {
        let placed = request.place.as_ref().map(|list| expand("--place", list)).transpose()?;
        let mut machines = sources::find(request, placed.as_deref(), described, config, warnings)?;
        let finder = Finder::new(&machines.platform);

        let placement = placed.map(|names| finder.find_all("--place", &names)).transpose()?;
        let mut excluded = FxHashSet::default();
        for list in &request.exclude {
            excluded.extend(finder.find_all("--exclude", &expand("--exclude", list)?)?);
        }
        let mut loads = Vec::new();
        for AssumedLoad { hosts, load } in &request.loads {
            let hosts = finder.find_all("--load", &expand("--load", hosts)?)?;
            loads.extend(hosts.into_iter().map(|host| (host, *load)));
        }

        machines.offered.retain(|host| !excluded.contains(host));
        loads.into_iter().for_each(|(host, load)| machines.assume(host, load));
        machines.queue.clone_from(&request.queue);
        machines.keep_within_partition()?;
        if let Some(placement) = placement {
            machines.place(placement)?;
        }
        machines.keep_within_slurms_grant(request);
        machines.are_slurms |= request.is_for_queue(config);
        Ok(machines)
    }

    /// The platform in MetaPL's terms, with the present load.
    pub(crate) fn system(&self) -> Result<System> {
        let mut system = self.layout.clone().ok_or_else(|| {
            Diagnostic::error("a SimGrid platform cannot be written as MetaPL")
                .help("describe the machines in a `<System>`, and pass it with `--system`")
        })?;
        let hosts = system.clusters.iter_mut().flat_map(|cluster| &mut cluster.hosts);
        hosts.zip(&self.platform.hosts).for_each(|(host, now)| host.clone_from(now));
        Ok(system)
    }

    /// The offered hosts as MetaPL. Probed load and free memory change by the minute, so only what
    /// the files and options state of those is written.
    pub fn describe(&self) -> Result<String> {
        let mut system = self.system()?;
        let declared = self.layout.iter().flat_map(|it| &it.clusters).flat_map(|it| &it.hosts);
        let hosts = system.clusters.iter_mut().flat_map(|cluster| &mut cluster.hosts);
        for (id, (host, declared)) in (0..).zip(hosts.zip(declared)) {
            host.memory = declared.memory;
            if !self.assumed.contains(&id) {
                host.load.clone_from(&declared.load);
            }
        }
        Ok(metapl::write_system(&system.restricted_to(&self.offered)))
    }

    /// The hosts that may not take ranks.
    pub(crate) fn withheld(&self) -> Vec<HostId> {
        let offered = FxHashSet::from_iter(&self.offered);
        self.platform.workers().filter(|host| !offered.contains(host)).collect()
    }

    fn assume(&mut self, id: HostId, load: Load) {
        let host = &mut self.platform.hosts[id as usize];
        if self.assumed.insert(id) {
            host.load.clear();
        }
        host.load.push(load);
    }

    fn place(&mut self, placement: Vec<HostId>) -> Result<()> {
        let offered = FxHashSet::from_iter(&self.offered);
        if let Some(&host) = placement.iter().find(|host| !offered.contains(host)) {
            let name = &self.platform.host(host).name;
            let message = format!("`--place` names `{name}`, which may not take ranks");
            let causes = self.unreachable.iter().filter(|(id, _)| *id == host);
            return Err(causes
                .fold(Diagnostic::error(message), |error, (_, cause)| error.note(cause))
                .help("choose a host that the host list offers, and that is not excluded")
                .into());
        }
        let placed = FxHashSet::from_iter(&placement);
        self.offered.retain(|host| placed.contains(host));
        self.placement = Some(placement);
        Ok(())
    }
}

fn expand(option: &str, list: &str) -> Result<Vec<String>> {
    let error = |message: String| {
        Diagnostic::error(message).help("write names with commas between, such as `h3,h[1-2]`")
    };
    match hostlist::expand(list) {
        Ok(names) if names.is_empty() => Err(error(format!("`{option}` names no host")).into()),
        Ok(names) => Ok(names),
        Err(cause) => Err(error(format!("in `{option}`, {cause}")).into()),
    }
}

/// Finds the hosts that options name.
struct Finder<'a> {
    platform: &'a Platform,
    names: HostNames<'a>,
}

impl<'a> Finder<'a> {
    fn new(platform: &'a Platform) -> Self {
        Self { platform, names: HostNames::new(platform) }
    }

    /// As [`HostNames::find`], but this machine answers to all of its names.
    fn lookup(&self, name: &str) -> std::result::Result<HostId, UnknownHost> {
        let is_here = |&id: &HostId| mh_launch::is_this_machine(&self.platform.host(id).name);
        self.names.find(name).or_else(|unknown| {
            let here = mh_launch::is_this_machine(name).then(|| self.platform.workers());
            here.into_iter().flatten().find(is_here).ok_or(unknown)
        })
    }

    fn find(&self, origin: &str, name: &str) -> std::result::Result<HostId, Diagnostic> {
        self.lookup(name).map_err(|unknown| {
            let error = Diagnostic::error(format!("in {origin}, {unknown}"));
            let known = || self.platform.workers().map(|id| self.platform.host(id).name.as_str());
            match unknown {
                UnknownHost::Ambiguous(..) => error,
                UnknownHost::Missing(_) => error
                    .note(format!("the hosts are {}", hostlist::abridged(known())))
                    .help("name one of them, or choose other hosts with `--host`")
                    .suggest(name, known()),
            }
        })
    }

    fn find_all(&self, option: &str, names: &[String]) -> Result<Vec<HostId>> {
        let origin = format!("`{option}`");
        names.iter().map(|name| Ok(self.find(&origin, name)?)).collect()
    }
}

//! Where the hosts come from.
//!
//! A *layout* says what machines there are and how they are joined. A *list* says which of them
//! to use. Either may be missing.

use std::num::NonZero;
use std::path::Path;

use mh_filters::hostfile;
use mh_model::platform::{Host, System, UnknownHost};
use mh_model::{HostId, Platform};
use mh_source::{Diagnostic, Diagnostics};
use rustc_hash::FxHashSet;

use super::identity::address;
use super::{Finder, MachineRequest, Machines, partition};
use crate::{Config, Result, load_description};

/// Takes the first that exists of: an option, Slurm's partition, the enclosing allocation, the
/// application's own system, the configuration file, and this machine.
pub fn find(
    request: &MachineRequest,
    placed: Option<&[String]>,
    described: Option<&System>,
    config: &Config,
    warnings: &mut Diagnostics,
) -> Result<Machines> {
    let mut list = read_list(request.hosts.as_deref(), request.hostfile.as_deref())?;
    let site = request.queue.as_ref().map(|queue| &queue.site);
    let nodes = site.map(|site| Vec::from_iter(site.nodes.iter().map(partition::host)));
    list = list.or_else(|| nodes.clone());
    if let Some(path) = &request.platform {
        return Machines::new(mh_filters::platform::read(path)?, None).offering(list);
    }
    let system = match &request.system {
        Some(path) => Some(read_system(path, warnings)?),
        None => {
            if list.is_none() {
                let allocation = hostfile::allocation(|name| std::env::var(name).ok())?;
                list = allocation.map(|allocation| merged(allocation.hosts));
            }
            match (described, &config.system) {
                (Some(system), _) => Some(system.clone()),
                (None, Some(path)) => Some(read_system(path, warnings)?),
                (None, None) => None,
            }
        }
    };
    if list.is_none() && described.is_none() && request.system.is_none() {
        list = match placed {
            Some(names) => Some(each_once(names)?),
            None => read_list(config.hosts.as_deref(), config.hostfile.as_deref())?,
        };
    }
    // All of the partition is laid out, so that a job can be kept off what is not listed.
    let system = match site.zip(nodes) {
        Some((site, nodes)) => {
            let described = system.map(|system| holding(system, &nodes)).transpose()?;
            Some(described.flatten().unwrap_or_else(|| partition::layout(site)))
        }
        None => system,
    };
    let system = match (system, &list) {
        (Some(system), Some(list)) => holding(system, list)?,
        (system, _) => system,
    };
    let system = match (system, &list) {
        (Some(system), _) => system,
        (None, Some(list)) => System::of_hosts(list.iter().map(stranger).collect::<Result<_>>()?),
        (None, None) => System::of_hosts(vec![sized(&Host::new(mh_launch::this_machine()))]),
    };
    Machines::new(system.platform(), Some(system)).offering(list)
}

fn read_list(hosts: Option<&str>, file: Option<&Path>) -> Result<Option<Vec<Host>>> {
    let list = hosts.map(hostfile::parse_list).or_else(|| file.map(hostfile::read));
    Ok(list.transpose()?.map(merged))
}

fn merged(list: Vec<Host>) -> Vec<Host> {
    hostfile::merge_aliases(list, mh_launch::is_this_machine)
}

fn read_system(path: &Path, warnings: &mut Diagnostics) -> Result<System> {
    let description = load_description(path, warnings)?;
    let system = description.system().filter(|s| s.clusters.len() > s.client.iter().len());
    Ok(system.cloned().ok_or_else(|| {
        Diagnostic::error(format!("`{}` describes no host that takes ranks", path.display()))
            .help("name a file that has a `<System>` or a `<Cluster>`")
    })?)
}

fn each_once(names: &[String]) -> Result<Vec<Host>> {
    let mut seen = FxHashSet::default();
    let names = names.iter().filter(|name| seen.insert(address(name)));
    let list = Vec::from_iter(names.map(String::as_str)).join(",");
    Ok(hostfile::parse_list(&list)?)
}

/// A listed host that no system describes.
fn stranger(host: &Host) -> Result<Host> {
    let Some((cluster, name)) = host.name.split_once('/') else { return Ok(sized(host)) };
    let error = Diagnostic::error(format!("no cluster `{cluster}` has a host named `{name}`"));
    Err(error.help("write `cluster/node` only for a node of the `System`").into())
}

/// A host of unknown size has one core until it is probed, unless it is this machine.
fn sized(host: &Host) -> Host {
    let is_unsized_here = host.slots.is_none() && mh_launch::is_this_machine(&host.name);
    let cores =
        is_unsized_here.then(|| std::thread::available_parallelism().map_or(1, NonZero::get));
    Host { cores: cores.map_or(host.cores, |cores| cores as f64), ..host.clone() }
}

/// Listed hosts that `system` lacks join the cluster of the first one that it has. If it has
/// none of them, it is about other machines.
fn holding(mut system: System, list: &[Host]) -> Result<Option<System>> {
    let platform = system.platform();
    let finder = Finder::new(&platform);
    let is_missing =
        |host: &&Host| matches!(finder.lookup(&host.name), Err(UnknownHost::Missing(_)));
    let strangers: Vec<Host> =
        list.iter().filter(is_missing).map(stranger).collect::<Result<_>>()?;
    if strangers.len() == list.len() {
        return Ok(None);
    }
    if let Some(known) = list.iter().find_map(|host| finder.lookup(&host.name).ok()) {
        system.clusters[platform.cluster_of(known) as usize].hosts.extend(strangers);
    }
    Ok(Some(system))
}

impl Machines {
    fn new(platform: Platform, layout: Option<System>) -> Self {
        let offered = platform.workers().collect();
        let (placement, unreachable, queue, assumed) = Default::default();
        Self {
            platform,
            offered,
            placement,
            unreachable,
            queue,
            are_slurms: false,
            trespass: None,
            layout,
            assumed,
        }
    }

    /// Offers only the listed hosts, within the list's limits.
    fn offering(mut self, list: Option<Vec<Host>>) -> Result<Self> {
        let Some(list) = list else { return Ok(self) };
        let finder = Finder::new(&self.platform);
        let found = list.iter().map(|listed| Ok(finder.find("the host list", &listed.name)?));
        let found: Vec<HostId> = found.collect::<Result<_>>()?;
        for (listed, &id) in list.iter().zip(&found) {
            let host = &mut self.platform.hosts[id as usize];
            if host.slots.is_none() && listed.slots.is_some() && self.layout.is_some() {
                host.cores = listed.cores;
            }
            host.slots = listed.slots.or(host.slots);
            host.max_slots = listed.max_slots.or(host.max_slots);
        }
        let mut seen = FxHashSet::default();
        self.offered = found.into_iter().filter(|&id| seen.insert(id)).collect();
        Ok(self)
    }
}

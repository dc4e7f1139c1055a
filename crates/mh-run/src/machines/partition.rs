//! The nodes of a Slurm partition as hosts. A job has its cores to itself, so they carry no load.

use mh_launch::queue::{Node, Site};
use mh_model::platform::{ClusterSpec, Fabric, Host, Load, NetworkSpec, System, Wire};
use mh_model::{HostId, hostlist};
use mh_source::Diagnostic;
use rustc_hash::FxHashMap;

use super::Machines;
use crate::Result;

/// Each leaf switch is a cluster. Slurm knows no figures for the links, so the tree above the
/// leaves is taken to add latency, but to be no bottleneck.
pub fn layout(site: &Site) -> System {
    let leaves = site.switches.iter().enumerate();
    let leaf_of = FxHashMap::from_iter(
        leaves.flat_map(|(leaf, switch)| switch.nodes.iter().map(move |name| (name, leaf))),
    );
    let names = site.switches.iter().map(|switch| &switch.name).chain([&site.partition.name]);
    let mut clusters = Vec::from_iter(names.map(|name| ClusterSpec::new(name, Vec::new())));
    for node in &site.nodes {
        let leaf = leaf_of.get(&node.name).copied().unwrap_or(site.switches.len());
        clusters[leaf].hosts.push(host(node));
    }
    clusters.retain(|cluster| !cluster.hosts.is_empty());

    let link = Fabric::default();
    let widest = clusters.iter().map(|cluster| cluster.hosts.len()).max().unwrap_or(1);
    let wire =
        Wire { bandwidth: link.wire.bandwidth * widest as f64, latency: 2.0 * link.wire.latency };
    let tree = (clusters.len() > 1).then(|| NetworkSpec {
        name: "tree".to_owned(),
        fabric: Fabric { wire, ..link },
        members: (0..clusters.len() as u32).collect(),
    });
    System { clusters, networks: Vec::from_iter(tree), client: None }
}

pub fn host(node: &Node) -> Host {
    Host { cores: node.cpus.max(1).into(), memory: node.memory, ..Host::new(&node.name) }
}

impl Machines {
    /// The hosts that are nodes of the partition, offered or not.
    pub(crate) fn nodes(&self) -> FxHashMap<HostId, &Node> {
        let nodes = self.queue.iter().flat_map(|queue| &queue.site.nodes);
        let by_name = FxHashMap::from_iter(nodes.map(|node| (node.name.to_lowercase(), node)));
        let node = |id| Some((id, *by_name.get(&self.platform.host(id).name.to_lowercase())?));
        self.platform.workers().filter_map(node).collect()
    }

    /// Has each offered host give what Slurm would allot of it. One that is down gives nothing.
    pub(super) fn keep_within_partition(&mut self) -> Result<()> {
        let Some(queue) = self.queue.clone() else { return Ok(()) };
        let partition = &queue.site.partition;
        let nodes = FxHashMap::from_iter(self.nodes().into_iter().map(|(id, n)| (id, n.clone())));
        if let Some(&stranger) = self.offered.iter().find(|id| !nodes.contains_key(id)) {
            let (name, known) = (&self.platform.host(stranger).name, &queue.site.nodes);
            let known = hostlist::abridged(known.iter().map(|node| node.name.as_str()));
            let error = Diagnostic::error(format!("`{name}` is no node of `{}`", partition.name))
                .note(format!("that partition has {known}"))
                .help("name some of those, or choose another `--partition`");
            return Err(error.into());
        }
        for id in std::mem::take(&mut self.offered) {
            let (node, own) = (&nodes[&id], &mut self.platform.hosts[id as usize]);
            own.name.clone_from(&node.name);
            own.cores = host(node).cores;
            own.slots = own.slots.into_iter().chain(partition.max_cpus).min();
            let with_gpus = queue.options.gpus.as_ref().map(|gpus| node.ranks_with(gpus));
            own.max_slots = own.max_slots.into_iter().chain(with_gpus).min();
            let limits = [own.memory, node.memory, partition.max_memory];
            own.memory = limits.into_iter().flatten().reduce(f64::min);
            if !self.assumed.contains(&id) {
                own.load.clear();
            }
            match &node.outage {
                Some(state) => self.unreachable.push((id, format!("Slurm has it as {state}"))),
                None if with_gpus == Some(0) => self.unreachable.push((id, NO_GPUS.to_owned())),
                None => self.offered.push(id),
            }
        }
        match self.unreachable.first().filter(|_| self.offered.is_empty()) {
            Some((id, cause)) => {
                let error = format!("no node on offer in `{}` can take the job", partition.name);
                let note = format!("{}: {cause}", self.platform.host(*id).name);
                Err(Diagnostic::error(error).note(note).help("choose another `--partition`").into())
            }
            None => Ok(()),
        }
    }

    /// Counts what Slurm's jobs hold as load and as used memory. That is for show, not for plans.
    pub fn count_jobs_as_load(&mut self) {
        let nodes = self.nodes().into_iter().filter(|(id, _)| !self.assumed.contains(id));
        let held = Vec::from_iter(nodes.map(|(id, node)| {
            let free_memory = node.memory.map(|bytes| bytes - node.held_memory);
            (id, node.cpus.saturating_sub(node.free_cpus), free_memory)
        }));
        for (id, cpus, free_memory) in held {
            let host = &mut self.platform.hosts[id as usize];
            host.load = vec![Load::lasting(cpus.into())];
            host.memory = host.memory.into_iter().chain(free_memory).reduce(f64::min);
        }
    }
}

const NO_GPUS: &str = "it lacks the GPUs that `--gpus` asks for";

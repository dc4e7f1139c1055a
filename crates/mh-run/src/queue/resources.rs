//! What to ask of Slurm, so that a placement runs as it was simulated.

use std::cmp::Reverse;

use mh_launch::queue::{DefaultMemory, Resources, Seating};
use mh_model::HostId;
use mh_model::platform::Host;
use mh_model::program::Needs;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Queue;
use crate::Machines;

/// Slurm may kill a job at the memory that it asked for, and a model counts only its data.
const MEMORY_MARGIN: f64 = 1.25;
const RANK_OVERHEAD: f64 = 512.0 * 1024.0 * 1024.0;

/// The hosts of a placement with the ranks of each, the fullest first.
pub(crate) struct Footprint<'a> {
    machines: &'a Machines,
    placement: &'a [HostId],
    needs: Needs,
    nodes: Vec<(HostId, u32)>,
}

impl<'a> Footprint<'a> {
    pub fn new(machines: &'a Machines, placement: &'a [HostId], needs: Needs) -> Self {
        let mut seen: FxHashMap<HostId, (usize, u32)> = FxHashMap::default();
        for (rank, &host) in placement.iter().enumerate() {
            seen.entry(host).or_insert((rank, 0)).1 += 1;
        }
        let mut nodes = Vec::from_iter(seen);
        nodes.sort_by_key(|&(_, (first_rank, ranks))| (Reverse(ranks), first_rank));
        let nodes = nodes.into_iter().map(|(host, (_, ranks))| (host, ranks)).collect();
        Self { machines, placement, needs, nodes }
    }

    /// Any nodes that are as good will do, unless the user has `chosen` these or they are unlike.
    pub fn resources(&self, chosen: bool) -> Resources {
        let is_named = chosen || !self.hosts().all(|host| self.stands_in(host));
        let fits = |host: &Host| host.cores.ceil() as u32 / self.needs.cores;
        let room = self.hosts().map(fits).min().unwrap_or(1).max(1);
        // Slurm allots as much on each node, or else all of each node.
        let is_short_of_memory =
            self.memory().is_some() && !self.hosts().all(|host| self.has_memory(host));
        let is_exclusive = is_named && (self.most_ranks() > room || is_short_of_memory);
        let (each, ranks) = (self.most_ranks().min(room), self.placement.len() as u32);
        let least = self.queue().map_or(1, |queue| queue.site.partition.min_nodes);
        let count = (self.nodes.len() as u32).max(least);
        // Only what the ranks use is paid for, though Slurm may then spread them more evenly.
        let is_exact = !is_named && !self.holds_whole_nodes() && each == self.most_ranks();
        let tasks = if is_exact && count <= ranks { ranks } else { count * each };
        let name = |id: HostId| self.machines.platform.host(id).name.clone();
        Resources {
            nodes: Some((count, each)),
            tasks,
            cpus_per_task: self.needs.cores,
            memory: self.memory().map(|bytes| if is_short_of_memory { 0.0 } else { bytes }),
            is_exclusive,
            required: self.nodes.iter().filter(|_| is_named).map(|&(id, _)| name(id)).collect(),
            excluded: if is_named { Vec::new() } else { self.unsuitable().map(name).collect() },
            seating: match is_named {
                true => Seating::Named,
                false => Seating::Seats(self.seats(each, tasks == count * each)),
            },
        }
    }

    /// For a placement that says nothing about real nodes.
    pub fn resources_anywhere(&self) -> Resources {
        let tasks = self.placement.len() as u32;
        Resources {
            nodes: None,
            tasks,
            cpus_per_task: self.needs.cores,
            memory: self.memory_of_rank().map(|bytes| bytes / f64::from(self.needs.cores)),
            is_exclusive: false,
            required: Vec::new(),
            excluded: Vec::new(),
            seating: Seating::Seats((0..tasks).collect()),
        }
    }

    /// The cores that `resources` hold, and their price for an hour.
    pub fn holding(&self, resources: &Resources) -> (u32, f64) {
        let used = self.nodes.len() as f64;
        let whole: f64 = self.hosts().map(|host| host.cores).sum();
        let cores = match resources.nodes {
            Some((count, _)) if resources.is_exclusive || self.holds_whole_nodes() => {
                whole / used * f64::from(count)
            }
            _ => f64::from(resources.tasks * resources.cpus_per_task),
        };
        let mean_price = self.hosts().map(|host| host.cores * host.price).sum::<f64>() / whole;
        (cores.round() as u32, cores * mean_price)
    }

    fn hosts(&self) -> impl Iterator<Item = &Host> {
        self.nodes.iter().map(|&(id, _)| self.machines.platform.host(id))
    }

    fn most_ranks(&self) -> u32 {
        self.nodes[0].1
    }

    fn queue(&self) -> Option<&Queue> {
        self.machines.queue.as_deref()
    }

    fn holds_whole_nodes(&self) -> bool {
        self.queue().is_some_and(Queue::allots_whole_nodes)
    }

    /// Whether `host` would do in place of the fullest one.
    fn stands_in(&self, host: &Host) -> bool {
        let (fullest, ranks) = (self.machines.platform.host(self.nodes[0].0), self.most_ranks());
        let cores = |host: &Host| (host.cores.ceil() as u32).min(host.slots.unwrap_or(u32::MAX));
        host.speed >= fullest.speed
            && host.price <= fullest.price
            && host.load_at(0.0) <= fullest.load_at(0.0)
            && cores(host) >= cores(fullest).min(ranks * self.needs.cores)
            && host.max_slots.is_none_or(|most| most >= ranks)
            && self.has_memory(host)
    }

    /// Whether `host` could hold the ranks of the fullest one. The factor forgives rounding.
    fn has_memory(&self, host: &Host) -> bool {
        let needed = self.needs.memory * f64::from(self.most_ranks());
        host.memory.is_none_or(|bytes| bytes * (1.0 + 1e-9) >= needed)
    }

    /// The nodes that the user has left out, and those that are worse than the planned ones.
    fn unsuitable(&self) -> impl Iterator<Item = HostId> {
        let Machines { platform, offered, unreachable, queue, .. } = self.machines;
        // Slurm passes over those that are down by itself, and they may be back in time.
        let wanted =
            FxHashSet::from_iter(offered.iter().chain(unreachable.iter().map(|(id, _)| id)));
        let nodes = self.machines.nodes();
        platform.workers().filter(move |id| {
            (queue.is_none() || nodes.contains_key(id))
                && !(wanted.contains(id) && self.stands_in(platform.host(*id)))
        })
    }

    fn seats(&self, each: u32, is_even: bool) -> Vec<u32> {
        let mut first = 0;
        let mut benches = FxHashMap::from_iter(self.nodes.iter().map(|&(host, ranks)| {
            let own = first;
            first += if is_even { each } else { ranks };
            (host, (own..own + ranks.min(each)).cycle())
        }));
        self.placement.iter().filter_map(|host| benches.get_mut(host)?.next()).collect()
    }

    fn memory_of_rank(&self) -> Option<f64> {
        (self.needs.memory > 0.0).then_some(self.needs.memory * MEMORY_MARGIN + RANK_OVERHEAD)
    }

    /// Nothing is asked for where the site's default gives as much.
    fn memory(&self) -> Option<f64> {
        let ranks = f64::from(self.most_ranks());
        let limits = self.hosts().filter_map(|host| host.memory);
        let wanted = limits.fold(self.memory_of_rank()? * ranks, f64::min);
        let Some(queue) = self.queue() else { return Some(wanted) };
        let cpus = match self.holds_whole_nodes() {
            true => self.hosts().next()?.cores,
            false => ranks * f64::from(self.needs.cores),
        };
        let default = match queue.site.partition.default_memory? {
            DefaultMemory::PerCpu(bytes) => bytes * cpus,
            DefaultMemory::PerNode(bytes) => bytes,
        };
        (wanted > default).then_some(wanted)
    }
}

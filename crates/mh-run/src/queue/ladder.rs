//! The caps under which an application is planned, to find sizes that may start sooner.

use mh_model::HostId;
use mh_plan::Candidate;
use rustc_hash::FxHashSet;

use super::Queue;
use crate::Scenario;

/// The most rungs between the largest size and one core. Each costs a search.
const STEPS: u32 = 5;

/// A part of the partition.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Rung {
    /// Its nodes, each with the cores that it offers.
    nodes: Vec<(HostId, u32)>,
}

pub(super) struct Ladder<'a> {
    scenario: &'a Scenario,
    queue: &'a Queue,
    /// The nodes on offer, the strongest first.
    nodes: Vec<(HostId, u32)>,
}

impl<'a> Ladder<'a> {
    pub fn new(scenario: &'a Scenario, queue: &'a Queue) -> Self {
        let platform = &scenario.machines.platform;
        let cores =
            |id| platform.host(id).slots.unwrap_or(u32::MAX).min(platform.host(id).cores as u32);
        let mut nodes = Vec::from_iter(scenario.machines.offered.iter().map(|&id| (id, cores(id))));
        let strength = |&(id, cores): &(HostId, u32)| platform.host(id).speed * f64::from(cores);
        // Among equals, neighbours in the platform share a switch.
        nodes.sort_by(|a, b| strength(b).total_cmp(&strength(a)).then(a.0.cmp(&b.0)));
        Self { scenario, queue, nodes }
    }

    /// As much as one job may have.
    pub fn top(&self) -> Rung {
        self.rung(self.nodes.iter().copied())
    }

    /// What no job holds now, unless that is nothing or everything.
    pub fn free(&self) -> Option<Rung> {
        let states = self.scenario.machines.nodes();
        let free = self.nodes.iter().filter_map(|&(id, cores)| {
            let node = states.get(&id)?;
            let least = if self.queue.allots_whole_nodes() { node.cpus } else { 1 };
            (node.free_cpus >= least).then_some((id, cores.min(node.free_cpus)))
        });
        let mut free = Vec::from_iter(free);
        free.sort_by_key(|&(_, cores)| std::cmp::Reverse(cores));
        Some(self.rung(free)).filter(|rung| !rung.nodes.is_empty() && *rung != self.top())
    }

    /// Ever smaller parts, from the fewest nodes that have the cores of `largest`.
    pub fn below(&self, largest: &Candidate) -> Vec<Rung> {
        let used = FxHashSet::from_iter(&largest.placement).len();
        let node = self.nodes.first().map_or(1, |&(_, cores)| cores.max(1));
        let least = if self.queue.allots_whole_nodes() { node } else { 1 };
        // Ranks that need much memory take more nodes than their cores would.
        let most = f64::from(largest.cores.max(used as u32 * node).max(least));
        let ratio = (most / f64::from(least)).powf(1.0 / f64::from(STEPS)).max(2.0);
        let shrunk = (1..=STEPS).map(|step| (most / ratio.powi(step as i32)).round() as u32);
        let mut caps = Vec::from_iter(shrunk.chain([largest.cores]).map(|cores| cores.max(least)));
        caps.sort_by(|a, b| b.cmp(a));
        let mut rungs = Vec::from_iter(caps.into_iter().map(|cores| self.holding(cores)));
        rungs.dedup();
        rungs.retain(|rung| rung.nodes.len() < used || rung.cores() < largest.cores);
        rungs
    }

    /// The fewest nodes that have `cores`, or a part of one node.
    fn holding(&self, cores: u32) -> Rung {
        let mut before = 0;
        let enough = self.nodes.iter().take_while(|&&(_, own)| {
            before += own;
            before - own < cores
        });
        self.rung(enough.map(|&(id, own)| (id, own.min(cores))))
    }

    fn rung(&self, nodes: impl IntoIterator<Item = (HostId, u32)>) -> Rung {
        let most = self.queue.site.partition.max_nodes.map_or(usize::MAX, |most| most as usize);
        Rung { nodes: nodes.into_iter().take(most).collect() }
    }
}

impl Rung {
    fn cores(&self) -> u32 {
        self.nodes.iter().map(|&(_, cores)| cores).sum()
    }

    /// `scenario`, with only this on offer.
    pub fn narrow(&self, scenario: &Scenario) -> Scenario {
        let mut narrowed = scenario.clone();
        narrowed.machines.offered = self.nodes.iter().map(|&(id, _)| id).collect();
        for &(id, cores) in &self.nodes {
            let host = &mut narrowed.machines.platform.hosts[id as usize];
            if f64::from(cores) < host.cores {
                host.slots = Some(cores);
            }
        }
        narrowed
    }
}

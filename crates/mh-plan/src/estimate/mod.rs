//! Quick estimates and lower bounds. Estimates decide what is simulated, and never who wins.

mod calibration;
mod rough;
pub mod speed;
mod startup;
mod wiring;

use mh_model::platform::Host;
use mh_model::{HostId, Launcher, LauncherProfile, Waiting};

use crate::demand::{Demand, RankDemand};
use crate::goal::Holding;
use crate::hosts::{Hosts, Layout};
pub use calibration::{Correction, Forecast, Observation, Shape};
pub use rough::Rough;
use startup::Startup;
use wiring::{Attachment, Trunks, series};

/// Ranks that are within this share of the slowest may hold the others up as well.
const CRITICAL: f64 = 0.8;

/// About how long a placement takes, in parts that add up.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub startup: f64,
    pub computing: f64,
    pub communicating: f64,
    /// A time that the start-up is sure to take.
    pub least_startup: f64,
    /// The same for the run.
    pub least_run: f64,
    pub holding: Holding,
    pub shape: Shape,
    /// Whether the slowest rank shares its core with the work of others.
    pub held_up_by_load: bool,
    /// Whether it shares its core with other ranks.
    pub is_crowded: bool,
    /// Whether ranks share one queue of work.
    pub has_pool: bool,
    /// Whether the load and the speed of its hosts never change.
    pub is_steady: bool,
}

impl Estimate {
    pub fn run(&self) -> f64 {
        self.computing + self.communicating
    }

    pub fn total(&self) -> f64 {
        self.startup + self.run()
    }

    /// No simulation gives less. The factor leaves room for rounding.
    pub fn bound(&self) -> f64 {
        (self.least_startup + self.least_run) * (1.0 - 1e-9)
    }
}

pub struct Estimator<'a> {
    hosts: &'a Hosts<'a>,
    launcher: &'a LauncherProfile,
    trunks: Trunks<'a>,
}

/// The sums over the ranks of one host.
#[derive(Clone, Copy, Default)]
struct NodeDemand {
    longest_span: f64,
    flops: f64,
    sure_span: f64,
    sure_flops: f64,
    sent: f64,
    received: f64,
}

/// What one host gives to each of its ranks, in seconds.
struct NodePace {
    for_flop: f64,
    for_wait: f64,
    transfers: f64,
}

impl NodeDemand {
    /// A time that the computations of so many threads are sure to take.
    fn least_time(&self, host: &Host, threads: f64) -> f64 {
        let of_longest = self.sure_span / speed::peak_rate(host, 1.0);
        of_longest.max(self.sure_flops / (threads * speed::peak_rate(host, threads)))
    }

    fn pace(
        &self,
        host: &Host,
        ranks: u32,
        waiting: Waiting,
        start: f64,
        transfers: f64,
    ) -> NodePace {
        let span = self.longest_span.max(1.0);
        let busy = (self.flops / span).max(1.0);
        // A rank that spins takes its share of the cores even while it waits.
        let rivals = if waiting == Waiting::Spin { busy.max(ranks.into()) } else { busy };
        let time = speed::duration(host, rivals, span, start);
        let for_wait = speed::reaction(host, rivals, waiting, start + time / 2.0);
        NodePace { for_flop: time / span, for_wait, transfers }
    }
}

impl<'a> Estimator<'a> {
    pub fn new(hosts: &'a Hosts<'a>, launcher: &'a LauncherProfile) -> Self {
        Self { hosts, launcher, trunks: Trunks::new(hosts.platform) }
    }

    /// `None` if a message would have no route. `setting` names the parameters' values.
    pub fn estimate(
        &mut self,
        demand: &Demand,
        setting: &[u32],
        placement: &[HostId],
        layout: &Layout,
    ) -> Option<Estimate> {
        let (platform, threads) = (self.hosts.platform, demand.needs.cores);
        let attached = Vec::from_iter(layout.nodes.iter().map(|n| Attachment::of(platform, n.0)));
        let startup = self.startup(layout.nodes.iter().map(|&(id, ranks)| (id, 1, ranks)))?;
        let mut sums = vec![NodeDemand::default(); attached.len()];
        let messages = self.exchange(demand, layout, &attached, &mut sums);
        let (busiest_trunk, messages) = (self.trunks.drain(), messages?);

        let waiting = self.launcher.waiting(platform, placement, threads);
        let (start, mut least_run) = (startup.estimate(), 0.0_f64);
        let mut paces = Vec::with_capacity(sums.len());
        for ((&(id, ranks), sum), attachment) in layout.nodes.iter().zip(&sums).zip(&attached) {
            let host = platform.host(id);
            least_run = least_run.max(sum.least_time(host, f64::from(ranks) * f64::from(threads)));
            let transfers = sum.sent.max(sum.received) / attachment.port.bandwidth;
            paces.push(sum.pace(host, ranks, waiting, start, transfers.max(busiest_trunk)));
        }

        let pace = |rank: usize| &paces[layout.node_of[rank] as usize];
        let pool = Pool::of(&demand.ranks, |rank| pace(rank).for_flop);
        let parts = |(rank, (demand, messages)): (usize, (&RankDemand, &Messages))| {
            let pace = pace(rank);
            let computing = demand.work.span * pace.for_flop + demand.work.sleep;
            let waits = messages.latency + messages.waits * pace.for_wait;
            let share = if demand.on_call { pool.share(pace.for_flop) } else { 1.0 };
            let transfers = messages.bytes_alone.max(pace.transfers) * pool.traffic_share();
            // A shaped link saves up while the rank computes.
            let bursts = messages.waits * attached[layout.node_of[rank] as usize].burst;
            let transfers = (transfers - bursts.min(computing)).max(0.0);
            (computing * share, waits * share + transfers)
        };
        let times = Vec::from_iter(demand.ranks.iter().zip(&messages).enumerate().map(parts));
        let total = |rank: usize| times[rank].0 + times[rank].1;
        let slowest = (0..times.len()).max_by(|&a, &b| total(a).total_cmp(&total(b)))?;
        let busiest = (0..times.len()).max_by(|&a, &b| times[a].0.total_cmp(&times[b].0))?;
        let computing = times[busiest].0;
        // Where ranks meet often, the worst of each part adds up. Where they do not, it overlaps.
        let worst_messages = times.iter().map(|time| time.1).fold(0.0, f64::max);
        let communicating = (total(slowest) - computing + worst_messages) / 2.0;
        let critical = times.iter().filter(|time| time.0 >= CRITICAL * computing).count();
        let sleep = demand.ranks.iter().map(|rank| rank.sure.sleep).fold(0.0, f64::max);
        let (id, ranks) = layout.nodes[layout.node_of[busiest] as usize];
        let (host, own) = (platform.host(id), f64::from(ranks) * f64::from(threads));
        let load = host.load_at(start);
        let clusters = attached.iter().map(|attachment| attachment.cluster);
        let counts = [placement.len(), attached.len(), critical];
        Some(Estimate {
            startup: start,
            computing,
            communicating,
            least_startup: startup.bound(),
            least_run: least_run.max(sleep),
            holding: self.hosts.holding(&layout.nodes, threads),
            shape: Shape::new(setting, clusters, counts, [computing, communicating]),
            held_up_by_load: load > 0.0 && load + own > host.cores,
            is_crowded: own > host.cores,
            has_pool: pool.members > 0.0,
            is_steady: layout.nodes.iter().all(|node| speed::is_steady(platform.host(node.0))),
        })
    }

    /// The start-up of groups, each of a host, a number of such hosts, and their ranks each.
    fn startup(&mut self, groups: impl Iterator<Item = (HostId, u32, u32)>) -> Option<Startup<'a>> {
        let (platform, mut startup) = (self.hosts.platform, Startup::new(self.launcher));
        let mut origin = platform.client.map(|client| Attachment::of(platform, client));
        for (id, count, ranks) in groups {
            let attachment = Attachment::of(platform, id);
            let latency = match self.launcher.launcher {
                Launcher::Local => 0.0,
                _ => self.trunks.route(*origin.get_or_insert(attachment), attachment)?.latency,
            };
            let gatekeeper =
                self.hosts.gatekeeper(attachment.cluster).map(|id| (id, platform.host(id)));
            startup.add(platform.host(id), count, ranks, latency, gatekeeper);
        }
        Some(startup)
    }

    /// Routes every edge, and adds each rank's demand to its host's.
    fn exchange(
        &mut self,
        demand: &Demand,
        layout: &Layout,
        attached: &[Attachment],
        sums: &mut [NodeDemand],
    ) -> Option<Vec<Messages>> {
        let mut all = Vec::with_capacity(demand.ranks.len());
        for (rank, &node) in demand.ranks.iter().zip(&layout.node_of) {
            let (here, mut messages) = (attached[node as usize], Messages::default());
            for edge in &rank.edges {
                let other = layout.node_of[edge.peer as usize];
                let mut wire = here.local;
                if other != node {
                    let there = attached[other as usize];
                    let trunk = self.trunks.carry(here.cluster, there.cluster, edge.bytes)?;
                    wire = series(series(here.port, there.port), trunk);
                    sums[node as usize].sent += edge.bytes;
                    sums[other as usize].received += edge.bytes;
                }
                messages.waits += edge.waits;
                messages.latency += edge.waits * wire.latency;
                messages.bytes_alone += edge.bytes / wire.bandwidth;
            }
            all.push(messages);
            let sum = &mut sums[node as usize];
            sum.longest_span = sum.longest_span.max(rank.work.span);
            sum.sure_span = sum.sure_span.max(rank.sure.span);
            sum.flops += rank.work.flops;
            sum.sure_flops += rank.sure.flops;
        }
        Some(all)
    }
}

/// The messages of one rank.
#[derive(Clone, Copy, Default)]
struct Messages {
    waits: f64,
    /// The seconds of latency in those waits.
    latency: f64,
    /// The seconds that its bytes would take on an empty network.
    bytes_alone: f64,
}

/// The ranks that share one queue of work. Traced alone, each seems to do all of it.
struct Pool {
    members: f64,
    rate: f64,
}

impl Pool {
    fn of(ranks: &[RankDemand], for_flop: impl Fn(usize) -> f64) -> Self {
        let members = || (0..ranks.len()).filter(|&rank| ranks[rank].on_call);
        let rate = members().map(|rank| for_flop(rank).recip()).sum();
        Self { members: members().count() as f64, rate }
    }

    fn share(&self, for_flop: f64) -> f64 {
        for_flop.recip() / self.rate
    }

    fn traffic_share(&self) -> f64 {
        self.members.max(1.0).recip()
    }
}

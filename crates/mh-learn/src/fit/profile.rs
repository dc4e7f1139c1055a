//! Sums a run up by call site.

use std::collections::BTreeMap;

use mh_model::Rank;
use mh_model::program::CollectiveKind;
use rustc_hash::FxHashMap;

use super::totals::traffic;
use crate::{Call, Communicator, Operation};

/// What is kept of one run, in memory that does not grow with its length.
#[derive(Clone, Debug)]
pub struct Profile {
    ranks: u32,
    pub(super) activities: FxHashMap<Key, Activity>,
    /// For each rank, the keys in the order in which it first came to them.
    pub(super) sequences: Vec<Vec<Key>>,
    /// The bytes that all ranks sent.
    pub(super) traffic: f64,
    /// The seconds, over all ranks, of being idle, of each call that no model has, and in all.
    pub(super) idle: f64,
    pub(super) unmodelled: BTreeMap<&'static str, f64>,
    pub(super) elapsed: f64,
    /// The dimensions of a Cartesian grid that the program has declared.
    pub(super) dimensions: Option<u32>,
}

/// A call site, and what is done there.
pub(super) type Key = (u64, Role);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Send,
    /// A receive that blocks.
    Receive,
    Complete,
    Collective(CollectiveKind),
    /// Nothing that takes time itself.
    Pass,
}

/// How often each rank sent to each other. In a collective, each member leads to the next.
pub(super) type Edges = FxHashMap<(Rank, Rank), f64>;

/// What all ranks did at one key.
#[derive(Clone, Debug)]
pub(super) struct Activity {
    pub calls: f64,
    pub bytes: f64,
    pub edges: Edges,
    /// The seconds that each rank computed before these calls.
    pub computed: Vec<f64>,
    /// What it computed before the first of them beyond the usual, which is no part of a loop.
    pub lead_in: Vec<f64>,
    /// Which ranks came here.
    pub visitors: Vec<bool>,
    /// When the first and the last call were made.
    pub span: [f64; 2],
    /// Whether some rank came here more than once.
    pub repeats: bool,
}

impl Activity {
    pub fn none(ranks: u32) -> Self {
        Self {
            calls: 0.0,
            bytes: 0.0,
            edges: Edges::default(),
            computed: vec![0.0; ranks as usize],
            lead_in: vec![0.0; ranks as usize],
            visitors: vec![false; ranks as usize],
            span: [f64::INFINITY, f64::NEG_INFINITY],
            repeats: false,
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        self.calls += other.calls;
        self.bytes += other.bytes;
        other.edges.iter().for_each(|(&edge, count)| *self.edges.entry(edge).or_default() += count);
        self.absorb_computing(other);
        self.span = [self.span[0].min(other.span[0]), self.span[1].max(other.span[1])];
        self.repeats |= other.repeats;
        self.visitors.iter_mut().zip(&other.visitors).for_each(|(own, other)| *own |= other);
    }

    pub fn absorb_computing(&mut self, other: &Self) {
        add(&mut self.computed, &other.computed);
        add(&mut self.lead_in, &other.lead_in);
    }

    /// The share of the shorter span that lies within the other, if the two meet.
    pub fn overlap(&self, other: &Self) -> Option<f64> {
        let ([a, b], [c, d]) = (self.span, other.span);
        let common = b.min(d) - a.max(c);
        (common >= 0.0).then(|| (common / (b - a).min(d - c)).min(1.0))
    }
}

pub(super) fn add(sums: &mut [f64], more: &[f64]) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
}

impl Profile {
    /// A run of so many ranks, none of which has been added yet.
    pub fn new(ranks: u32) -> Self {
        Self {
            ranks,
            activities: FxHashMap::default(),
            sequences: Vec::new(),
            traffic: 0.0,
            idle: 0.0,
            unmodelled: BTreeMap::new(),
            elapsed: 0.0,
            dimensions: None,
        }
    }

    /// Adds what `rank` did on a host of `speed`, where the machine that learns has 1.
    pub fn add_rank<E>(
        &mut self,
        rank: u32,
        speed: f64,
        calls: impl Iterator<Item = Result<Call, E>>,
    ) -> Result<(), E> {
        let (mut visits, mut sequence) = (FxHashMap::<Key, f64>::default(), Vec::new());
        let (mut successors, mut end) = (FxHashMap::default(), 0.0);
        for call in calls {
            let Call { site, computed, time, operation } = call?;
            let successor = |comm: &Communicator| {
                *successors.entry(comm.id).or_insert_with(|| next_member(comm, rank))
            };
            let (role, edge, bytes) = self.tally(rank, operation, successor);
            let (key, ranks) = ((site, role), self.ranks);
            let activity = self.activities.entry(key).or_insert_with(|| Activity::none(ranks));
            let visit = visits.entry(key).or_default();
            if *visit == 0.0 {
                sequence.push(key);
                activity.visitors[rank as usize] = true;
                activity.lead_in[rank as usize] = computed * speed;
            }
            *visit += 1.0;
            activity.calls += 1.0;
            activity.bytes += bytes;
            activity.computed[rank as usize] += computed * speed;
            activity.span = [activity.span[0].min(time), activity.span[1].max(time)];
            if let Some(edge) = edge.filter(|(from, to)| from != to) {
                *activity.edges.entry(edge).or_default() += 1.0;
            }
            end = time;
        }
        for (key, visits) in visits {
            let activity = self.activities.get_mut(&key).expect("it was visited");
            let (all, first) = (activity.computed[rank as usize], activity.lead_in[rank as usize]);
            let usual = if visits > 1.0 { (all - first) / (visits - 1.0) } else { first };
            activity.lead_in[rank as usize] = (first - usual).max(0.0);
            activity.computed[rank as usize] -= activity.lead_in[rank as usize];
            activity.repeats |= visits > 1.0;
        }
        self.elapsed += end;
        self.sequences.push(sequence);
        Ok(())
    }

    /// Counts what concerns the whole run, and gives the role, the edge and the bytes of a call.
    fn tally(
        &mut self,
        rank: Rank,
        operation: Operation,
        successor: impl FnOnce(&Communicator) -> Rank,
    ) -> (Role, Option<(Rank, Rank)>, f64) {
        match operation {
            Operation::Send { to, bytes, .. } => {
                let bytes = if to == rank { 0.0 } else { bytes as f64 };
                self.traffic += bytes;
                return (Role::Send, Some((rank, to)), bytes);
            }
            Operation::Receive { from, request: None, .. } => {
                return (Role::Receive, from.map(|from| (from, rank)), 0.0);
            }
            Operation::Complete { received, .. } => {
                return (Role::Complete, received.map(|(from, _)| (from, rank)), 0.0);
            }
            Operation::Collective { kind, bytes, comm, .. } => {
                self.traffic += traffic(kind, comm.members.len() as u32, bytes);
                return (Role::Collective(kind), Some((rank, successor(&comm))), bytes as f64);
            }
            Operation::Receive { .. } => {}
            Operation::Grid { dimensions } => {
                self.dimensions = self.dimensions.max(Some(dimensions))
            }
            Operation::Unmodelled { name, seconds } => {
                *self.unmodelled.entry(name).or_default() += seconds;
            }
            Operation::End { idle } => self.idle += idle,
        }
        (Role::Pass, None, 0.0)
    }

    /// The rank count.
    pub fn ranks(&self) -> u32 {
        self.ranks
    }

    /// The CPU seconds of the average rank, outside MPI.
    pub fn computing(&self) -> f64 {
        let seconds = self.activities.values().flat_map(|it| it.computed.iter().chain(&it.lead_in));
        seconds.sum::<f64>() / f64::from(self.ranks)
    }

    /// The seconds that the average rank of a plain program was idle.
    pub fn idling(&self) -> f64 {
        self.idle / f64::from(self.ranks)
    }

    /// The bytes that all ranks sent, with each collective counted as its usual algorithm sends.
    pub fn bytes(&self) -> f64 {
        self.traffic
    }
}

/// The next higher member, or else the lowest.
fn next_member(comm: &Communicator, rank: Rank) -> Rank {
    let members = comm.members.iter().copied();
    members.min_by_key(|&member| (member <= rank, member)).unwrap_or(rank)
}

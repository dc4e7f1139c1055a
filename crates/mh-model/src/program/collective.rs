//! Collective operations, as steps of point-to-point messages.

use super::{Comm, Group};
use crate::Rank;

/// A collective operation, and so its algorithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CollectiveKind {
    /// Bruck's dissemination of empty messages.
    Barrier,
    /// A binomial tree.
    Broadcast,
    /// A binomial tree.
    Reduce,
    /// Recursive doubling.
    AllReduce,
    /// Everyone sends straight to the root.
    Gather,
    /// The root sends straight to everyone.
    Scatter,
    /// Bruck's algorithm.
    AllGather,
    /// One exchange with each peer, one after another.
    AllToAll,
    /// Everyone sends to everyone at once, as the vector forms of the last two do.
    AllToAllAtOnce,
    /// The whole vector goes to the first member, which scatters it.
    ReduceScatter,
    /// Everyone sends to all later members.
    Scan,
}

impl CollectiveKind {
    /// Every operation, in the order of declaration.
    pub const ALL: [Self; 11] = [
        Self::Barrier,
        Self::Broadcast,
        Self::Reduce,
        Self::AllReduce,
        Self::Gather,
        Self::Scatter,
        Self::AllGather,
        Self::AllToAll,
        Self::AllToAllAtOnce,
        Self::ReduceScatter,
        Self::Scan,
    ];

    /// The operation's name in MPI, in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Barrier => "barrier",
            Self::Broadcast => "bcast",
            Self::Reduce => "reduce",
            Self::AllReduce => "allreduce",
            Self::Gather => "gather",
            Self::Scatter => "scatter",
            Self::AllGather => "allgather",
            Self::AllToAll => "alltoall",
            Self::AllToAllAtOnce => "alltoallv",
            Self::ReduceScatter => "reducescatter",
            Self::Scan => "scan",
        }
    }
}

/// One rank's part in a collective operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Collective<'p> {
    /// The operation.
    pub kind: CollectiveKind,
    /// The communicator.
    pub comm: Comm,
    /// Who takes part.
    pub group: Group<'p>,
    /// The root's number within the group, or 0.
    pub root: u32,
    /// One rank's block.
    pub bytes: u64,
    /// The block for each member, if they differ; else empty.
    pub sizes: &'p [u64],
}

/// Half of a message, posted by one step of a collective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Post {
    /// Sends that many bytes to that rank.
    Send(Rank, u64),
    /// Receives from that rank.
    Receive(Rank),
}

impl Collective<'_> {
    /// Posts step `index`, or returns false if there is none. A step may be empty. The rank
    /// waits for all that one step posted before it takes the next.
    #[inline]
    pub fn step(&self, index: u32, post: impl FnMut(Post)) -> bool {
        let mut step = Step { of: self, me: self.group.me, size: self.group.size, post };
        match self.kind {
            CollectiveKind::Barrier => step.barrier(index),
            CollectiveKind::Broadcast => step.broadcast(index),
            CollectiveKind::Reduce => step.reduce(index),
            CollectiveKind::AllReduce => step.all_reduce(index),
            CollectiveKind::AllGather => step.all_gather(index),
            CollectiveKind::AllToAll => step.all_to_all(index),
            CollectiveKind::Gather if index == 0 => step.gather(self.bytes),
            CollectiveKind::Scatter if index == 0 => step.scatter(),
            CollectiveKind::AllToAllAtOnce if index == 0 => {
                step.at_once(0..step.size, 0..step.size)
            }
            CollectiveKind::Scan if index == 0 => step.at_once(0..step.me, step.me..step.size),
            CollectiveKind::ReduceScatter if index == 0 => step.gather(self.whole_vector()),
            CollectiveKind::ReduceScatter if index == 1 => step.scatter(),
            _ => false,
        }
    }

    fn block(&self, member: u32) -> u64 {
        self.sizes.get(member as usize).copied().unwrap_or(self.bytes)
    }

    fn whole_vector(&self) -> u64 {
        match self.sizes {
            [] => self.bytes.saturating_mul(self.group.size.into()),
            sizes => sizes.iter().fold(0, |sum, &size| sum.saturating_add(size)),
        }
    }
}

struct Step<'c, 'p, F> {
    of: &'c Collective<'p>,
    me: u32,
    size: u32,
    post: F,
}

impl<F: FnMut(Post)> Step<'_, '_, F> {
    /// `number` is below twice the size, and wraps round.
    fn rank(&self, number: u32) -> Rank {
        self.of.group.member(if number >= self.size { number - self.size } else { number })
    }

    fn send(&mut self, to: u32, bytes: u64) {
        let to = self.rank(to);
        (self.post)(Post::Send(to, bytes));
    }

    fn receive(&mut self, from: u32) {
        let from = self.rank(from);
        (self.post)(Post::Receive(from));
    }

    /// Sends to the member `ahead` places on, and receives from the one as far back.
    fn shift(&mut self, ahead: u32, bytes: u64) -> bool {
        self.receive(self.me + self.size - ahead);
        self.send(self.me + ahead, bytes);
        true
    }

    /// Two to the power of `index`, while that is below the size.
    fn distance(&self, index: u32) -> Option<u32> {
        Some(1 << index).filter(|&distance| distance < self.size)
    }

    fn barrier(&mut self, index: u32) -> bool {
        self.distance(index).is_some_and(|distance| self.shift(distance, 0))
    }

    fn all_gather(&mut self, index: u32) -> bool {
        self.distance(index).is_some_and(|distance| {
            let blocks = distance.min(self.size - distance);
            self.shift(self.size - distance, self.of.bytes.saturating_mul(blocks.into()))
        })
    }

    fn all_to_all(&mut self, index: u32) -> bool {
        index + 1 < self.size && self.shift(index + 1, self.of.bytes)
    }

    /// The parent in the binomial tree, and the number of children. Child `i` is `2^i` ahead.
    fn tree(&self) -> (Option<u32>, u32) {
        let place = (self.me + self.size - self.of.root) % self.size;
        let parent = (place > 0).then(|| self.of.root + (place & (place - 1)));
        (parent, place.trailing_zeros().min((self.size - place).next_power_of_two().ilog2()))
    }

    fn broadcast(&mut self, index: u32) -> bool {
        match self.tree() {
            (_, children) if index > children => return false,
            (parent, _) if index == 0 => parent.into_iter().for_each(|from| self.receive(from)),
            (_, children) => self.send(self.me + (1 << (children - index)), self.of.bytes),
        }
        true
    }

    fn reduce(&mut self, index: u32) -> bool {
        match self.tree() {
            (_, children) if index < children => self.receive(self.me + (1 << index)),
            (Some(parent), children) if index == children => self.send(parent, self.of.bytes),
            _ => return false,
        }
        true
    }

    /// Members beyond a power of two pair up first, and the even one of each pair sits out.
    fn all_reduce(&mut self, index: u32) -> bool {
        let (me, bytes, rounds) = (self.me, self.of.bytes, self.size.ilog2());
        let pairs = self.size - (1 << rounds);
        let paired = me < 2 * pairs;
        let round = index.wrapping_sub(paired.into());
        match index {
            0 if paired && me % 2 == 0 => self.send(me + 1, bytes),
            1 if paired && me % 2 == 0 => self.receive(me + 1),
            _ if paired && me % 2 == 0 => return false,
            0 if paired => self.receive(me - 1),
            _ if round < rounds => {
                let partner = if paired { me / 2 } else { me - pairs } ^ (1 << round);
                let partner = if partner < pairs { 2 * partner + 1 } else { partner + pairs };
                self.receive(partner);
                self.send(partner, bytes);
            }
            _ if paired && round == rounds => self.send(me - 1, bytes),
            _ => return false,
        }
        true
    }

    fn gather(&mut self, bytes: u64) -> bool {
        if self.me == self.of.root {
            return self.at_once(0..self.size, 0..0);
        }
        self.send(self.of.root, bytes);
        true
    }

    fn scatter(&mut self) -> bool {
        match self.of.root {
            root if root == self.me => self.at_once(0..0, 0..self.size),
            root => self.at_once(root..root + 1, 0..0),
        }
    }

    fn at_once(&mut self, senders: std::ops::Range<u32>, receivers: std::ops::Range<u32>) -> bool {
        let me = self.me;
        senders.filter(|&from| from != me).for_each(|from| self.receive(from));
        receivers.filter(|&to| to != me).for_each(|to| self.send(to, self.of.block(to)));
        true
    }
}

//! A slow, obvious simulator of the timing rules. It shares no code with the real one.
//!
//! Programs are unrolled, every rate is solved from scratch at every event, and every search
//! is linear.

mod collectives;
mod rates;
mod statements;

use mh_model::{HostId, Platform};

use statements::{AT_ONCE, Op};
pub use statements::{Dependence, Statement, Subgroups};

/// An application: each rank's statements and host.
#[derive(Clone, Debug)]
pub struct Job {
    pub ranks: Vec<Vec<Statement>>,
    pub subgroups: Subgroups,
    pub placement: Vec<HostId>,
    pub start: f64,
}

/// What became of one rank.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    pub computing: f64,
    pub sleeping: f64,
    pub transfers: f64,
    pub end: f64,
}

pub struct Verdict {
    /// For each job, for each rank.
    pub times: Vec<Vec<Times>>,
    /// When each message arrived, in rising order.
    pub arrivals: Vec<f64>,
    /// The bytes over each link.
    pub carried: Vec<f64>,
    /// Whether a burst ran out among messages of one moment, whose order nothing defines.
    pub has_tie: bool,
}

struct Process {
    job: usize,
    rank: u32,
    host: HostId,
    ops: std::vec::IntoIter<Op>,
    doing: Doing,
    /// Labels, each with a posting.
    requests: Vec<(u16, usize)>,
    times: Times,
}

#[derive(Clone, Copy, PartialEq)]
enum Doing {
    Nothing,
    Starting,
    Computing { flops: f64, threads: u32 },
    Sleeping(f64),
    Waiting,
    Ended,
}

/// A send or a receive.
struct Posting {
    process: usize,
    op: Op,
    /// The send, once a receive has found it. A send names itself.
    send: Option<usize>,
    departed: bool,
    arrived: bool,
}

struct Transfer {
    send: usize,
    route: Vec<u32>,
    latency: f64,
    bytes: f64,
}

struct World<'a> {
    platform: &'a Platform,
    jobs: &'a [Job],
    now: f64,
    processes: Vec<Process>,
    postings: Vec<Posting>,
    unmatched: Vec<usize>,
    transfers: Vec<Transfer>,
    arrivals: Vec<f64>,
    carried: Vec<f64>,
    /// The bytes that each host had saved up, when, and whether it had any as that moment began.
    buckets: Vec<(f64, f64, bool)>,
    has_tie: bool,
}

pub fn simulate(platform: &Platform, jobs: &[Job]) -> Verdict {
    let mut processes = Vec::new();
    for (number, job) in jobs.iter().enumerate() {
        for (rank, &host) in (0..).zip(&job.placement) {
            let ops = statements::unroll(job, rank).into_iter();
            let (doing, requests, times) = (Doing::Starting, Vec::new(), Times::default());
            processes.push(Process { job: number, rank, host, ops, doing, requests, times });
        }
    }
    let (now, postings, unmatched, transfers, arrivals) = Default::default();
    let carried = vec![0.0; platform.links.len()];
    let buckets = vec![(f64::INFINITY, -1.0, true); platform.hosts.len()];
    let mut world = World {
        platform,
        jobs,
        now,
        processes,
        postings,
        unmatched,
        transfers,
        arrivals,
        carried,
        buckets,
        has_tie: false,
    };
    while world.processes.iter().any(|process| process.doing != Doing::Ended) {
        world.pass_time();
        (0..world.processes.len()).for_each(|process| world.run(process));
    }
    let of_job = |job| world.processes.iter().filter(|p| p.job == job).map(|p| p.times).collect();
    let times = (0..jobs.len()).map(of_job).collect();
    Verdict { times, arrivals: world.arrivals, carried: world.carried, has_tie: world.has_tie }
}

impl World<'_> {
    fn run(&mut self, id: usize) {
        loop {
            if self.processes[id].doing == Doing::Waiting
                && self.awaited(id).all(|posting| self.is_complete(posting))
            {
                self.processes[id].requests.retain(|&(label, _)| label != AT_ONCE);
                self.processes[id].doing = Doing::Nothing;
            }
            let process = &mut self.processes[id];
            if process.doing != Doing::Nothing {
                return;
            }
            match process.ops.next() {
                None => (process.doing, process.times.end) = (Doing::Ended, self.now),
                Some(Op::Compute { flops, threads }) => {
                    process.doing = Doing::Computing { flops, threads }
                }
                Some(Op::Sleep(seconds)) => process.doing = Doing::Sleeping(seconds),
                Some(Op::Wait(wanted)) => {
                    let oldest = process.requests.iter_mut().find(|(label, _)| *label == wanted);
                    oldest.into_iter().for_each(|request| request.0 = AT_ONCE);
                    process.doing = Doing::Waiting;
                }
                Some(Op::WaitAll) => {
                    process.requests.iter_mut().for_each(|request| request.0 = AT_ONCE);
                    process.doing = Doing::Waiting;
                }
                Some(op @ (Op::Send { label, .. } | Op::Receive { label, .. })) => {
                    process.requests.push((label, self.postings.len()));
                    self.post(id, op);
                }
            }
        }
    }

    fn awaited(&self, process: usize) -> impl Iterator<Item = usize> {
        let requests = self.processes[process].requests.iter();
        requests.filter(|(label, _)| *label == AT_ONCE).map(|&(_, posting)| posting)
    }

    fn is_complete(&self, posting: usize) -> bool {
        let Posting { op, send, .. } = self.postings[posting];
        op.is_eager() || send.is_some_and(|send| self.postings[send].arrived)
    }

    fn post(&mut self, process: usize, op: Op) {
        let id = self.postings.len();
        let send = matches!(op, Op::Send { .. }).then_some(id);
        self.postings.push(Posting { process, op, send, departed: false, arrived: false });
        let pair = |other| if send.is_some() { (id, other) } else { (other, id) };
        match self.unmatched.iter().position(|&other| self.fit(pair(other))) {
            Some(place) => {
                let (send, receive) = pair(self.unmatched.remove(place));
                self.postings[receive].send = Some(send);
                self.depart(send);
            }
            None => self.unmatched.push(id),
        }
        if op.is_eager() {
            self.depart(id);
        }
    }

    fn fit(&self, (send, receive): (usize, usize)) -> bool {
        let (send, receive) = (&self.postings[send], &self.postings[receive]);
        let (sender, receiver) = (&self.processes[send.process], &self.processes[receive.process]);
        let (Op::Send { to, tag, context, .. }, Op::Receive { from, tag: wanted, context: of, .. }) =
            (send.op, receive.op)
        else {
            return false;
        };
        (sender.job, to, context) == (receiver.job, receiver.rank, of)
            && from.is_none_or(|from| from == sender.rank)
            && wanted.is_none_or(|wanted| wanted == tag)
    }

    fn depart(&mut self, send: usize) {
        let posting = &mut self.postings[send];
        let Op::Send { to, bytes, .. } = posting.op else { unreachable!() };
        if std::mem::replace(&mut posting.departed, true) {
            return;
        }
        let sender = &self.processes[posting.process];
        let target = self.jobs[sender.job].placement[to as usize];
        let route = self.platform.route(sender.host, target).expect("all hosts are joined");
        let (latency, mut bytes) = (rates::latency(self.platform, &route), bytes as f64 + 16.0);
        let port = self.platform.ports[sender.host as usize];
        let burst = self.platform.clusters[port.cluster as usize].burst as f64;
        if burst > 0.0 && sender.host != target {
            let bandwidth =
                port.up.map_or(1e300, |up| self.platform.links[up as usize].wire.bandwidth);
            let (tokens, since, had_some) = &mut self.buckets[sender.host as usize];
            let saved = (*tokens + (self.now - *since) * bandwidth).min(burst);
            let is_same_moment = self.now - *since < 1e-9;
            *had_some = if is_same_moment { *had_some } else { saved > 0.0 };
            self.has_tie |= is_same_moment && *had_some && saved < bytes;
            (*tokens, *since) = (saved - bytes, self.now);
            bytes = (bytes - saved.max(0.0)).max(1.0);
        }
        route.iter().for_each(|&link| self.carried[link as usize] += bytes);
        self.transfers.push(Transfer { send, route, latency, bytes });
    }

    fn speed_of(&self, process: &Process) -> f64 {
        let threads = |other: &Process| match other.doing {
            Doing::Computing { threads, .. } if other.host == process.host => threads,
            _ => 0,
        };
        let threads = self.processes.iter().map(threads).sum();
        rates::thread_speed(self.platform.host(process.host), threads, self.now)
    }

    /// Moves to the next event.
    fn pass_time(&mut self) {
        let flowing = self.transfers.iter().map(|t| (t.latency == 0.0).then_some(&t.route[..]));
        let rates = rates::share_links(self.platform, &flowing.collect::<Vec<_>>());
        let for_transfer = |(transfer, rate): (&Transfer, &f64)| match transfer.latency {
            0.0 => transfer.bytes / rate,
            latency => latency,
        };
        let for_process = |process: &Process| match process.doing {
            Doing::Starting => self.jobs[process.job].start - self.now,
            Doing::Computing { flops, .. } => flops / self.speed_of(process),
            Doing::Sleeping(seconds) => seconds,
            _ => f64::INFINITY,
        };
        let transfers: Vec<f64> = self.transfers.iter().zip(&rates).map(for_transfer).collect();
        let processes: Vec<f64> = self.processes.iter().map(for_process).collect();
        let change = rates::next_change(self.platform, self.now);
        let step = transfers.iter().chain(&processes).copied().fold(change - self.now, f64::min);
        assert!(step.is_finite(), "the program deadlocks");
        let ends = |needed: f64| needed <= step + 1e-15;

        for (id, needed) in processes.into_iter().enumerate() {
            let under_way = |posting: usize| {
                let send = self.postings[posting].send;
                !self.is_complete(posting) && send.is_some_and(|send| self.postings[send].departed)
            };
            let transferring = self.awaited(id).any(under_way);
            let Process { doing, times, .. } = &mut self.processes[id];
            match doing {
                Doing::Computing { flops, .. } => {
                    *flops *= 1.0 - step / needed;
                    times.computing += step;
                }
                Doing::Sleeping(seconds) => {
                    *seconds -= step;
                    times.sleeping += step;
                }
                Doing::Waiting if transferring => times.transfers += step,
                _ => {}
            }
            if ends(needed) {
                *doing = Doing::Nothing;
            }
        }
        self.now = if step == change - self.now { change } else { self.now + step };
        let mut progress = transfers.into_iter().zip(rates);
        self.transfers.retain_mut(|transfer| {
            let (needed, rate) = progress.next().expect("each transfer has a rate");
            if transfer.latency > 0.0 {
                transfer.latency = if ends(needed) { 0.0 } else { needed - step };
            } else if ends(needed) {
                self.postings[transfer.send].arrived = true;
                self.arrivals.push(self.now);
                return false;
            } else {
                transfer.bytes -= rate * step;
            }
            true
        });
    }
}

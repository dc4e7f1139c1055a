//! The routes between attached hosts, pieced together without a table of all pairs.

use mh_model::platform::{ClusterId, LinkId};
use mh_model::{HostId, Platform};
use rustc_hash::FxHashMap;

use super::NoRoute;
use super::fairness::{Fairness, Path};
use crate::kernel::Node;
use crate::store::{NONE, least};

pub struct Routes<'a> {
    pub platform: &'a Platform,
    ports: Vec<Port>,
    kinds: Vec<PortKind>,
    /// The host of each port, and its loopback once that has been used.
    hosts: Vec<(HostId, u32)>,
    /// Loopbacks, and trunks between switches.
    stretches: Vec<Stretch>,
    trunks: FxHashMap<(ClusterId, ClusterId), u32>,
    /// The number that [`Fairness`] gives each shared link.
    numbers: FxHashMap<LinkId, u32>,
}

/// What differs from host to host, kept small because every transfer reads two at random.
#[derive(Clone, Copy)]
struct Port {
    kind: u32,
    /// Its shared links, each of which may be [`NONE`].
    up: u32,
    down: u32,
    limiter: u32,
}

/// What the ports of many hosts have in common.
#[derive(PartialEq)]
struct PortKind {
    cluster: ClusterId,
    trunk: u32,
    out: Passage,
    into: Passage,
}

/// What some links in a row do to a flow, apart from sharing.
#[derive(Clone, Copy, PartialEq)]
pub struct Passage {
    pub latency: f64,
    /// The rate that a flow cannot exceed even when it is alone on the shared links.
    pub limit: f64,
}

struct Stretch {
    passage: Passage,
    shared: Path,
}

impl<'a> Routes<'a> {
    pub fn new(platform: &'a Platform) -> Self {
        let (ports, kinds, hosts, stretches, trunks, numbers) = Default::default();
        Self { platform, ports, kinds, hosts, stretches, trunks, numbers }
    }

    pub fn attach(&mut self, host: HostId, fairness: &mut Fairness) {
        let port = self.platform.ports[host as usize];
        let trunk = self.trunk(port.cluster, port.cluster, fairness).unwrap_or(NONE);
        let [out, into] = [[port.limiter, port.up], [port.down, port.limiter]]
            .map(|links| self.stretch(links.into_iter().flatten(), fairness).passage);
        let kind = PortKind { cluster: port.cluster, trunk, out, into };
        if self.kinds.last() != Some(&kind) {
            self.kinds.push(kind);
        }
        let [up, down, limiter] = [port.up, port.down, port.limiter]
            .map(|link| link.and_then(|link| self.numbers.get(&link).copied()).unwrap_or(NONE));
        self.ports.push(Port { kind: self.kinds.len() as u32 - 1, up, down, limiter });
        self.hosts.push((host, NONE));
    }

    /// Makes the shared links between two hosts the path of `flow`.
    #[inline(always)]
    pub fn lay(
        &mut self,
        [Node(from), Node(to)]: [Node; 2],
        flow: u32,
        fairness: &mut Fairness,
    ) -> Result<Passage, NoRoute> {
        if from == to {
            let loopback = self.loopback(from, fairness);
            let Stretch { passage, shared } = &self.stretches[loopback as usize];
            let path = &mut fairness.flows[flow].path;
            path.clear();
            shared.iter().for_each(|&link| path.push(link));
            return Ok(*passage);
        }
        let (sender, receiver) = (self.ports[from as usize], self.ports[to as usize]);
        let PortKind { cluster, mut trunk, out, .. } = self.kinds[sender.kind as usize];
        let PortKind { cluster: destination, into, .. } = self.kinds[receiver.kind as usize];
        if cluster != destination {
            trunk = (self.trunk(cluster, destination, fairness))
                .ok_or_else(|| NoRoute(self.hosts[from as usize].0, self.hosts[to as usize].0))?;
        }
        let Stretch { passage: middle, shared } = &self.stretches[trunk as usize];
        let path = &mut fairness.flows[flow].path;
        path.clear();
        for link in [sender.up, receiver.down, sender.limiter, receiver.limiter] {
            if link != NONE {
                path.push(link);
            }
        }
        shared.iter().for_each(|&link| path.push(link));
        Ok(Passage {
            latency: out.latency + into.latency + middle.latency,
            limit: least(out.limit, least(middle.limit, into.limit)),
        })
    }

    /// Each shared link in use, with its number in [`Fairness`].
    pub fn shared_links(&self) -> impl Iterator<Item = (LinkId, u32)> {
        self.numbers.iter().map(|(&link, &number)| (link, number))
    }

    #[inline]
    fn trunk(&mut self, from: ClusterId, to: ClusterId, fairness: &mut Fairness) -> Option<u32> {
        self.trunks.get(&(from, to)).copied().or_else(|| self.new_trunk(from, to, fairness))
    }

    #[cold]
    fn new_trunk(
        &mut self,
        from: ClusterId,
        to: ClusterId,
        fairness: &mut Fairness,
    ) -> Option<u32> {
        let trunk = self.keep(self.platform.trunk(from, to)?, fairness);
        self.trunks.insert((from, to), trunk);
        Some(trunk)
    }

    #[inline]
    fn loopback(&mut self, node: u32, fairness: &mut Fairness) -> u32 {
        if let (host, NONE) = self.hosts[node as usize] {
            self.hosts[node as usize].1 = self.new_loopback(host, fairness);
        }
        self.hosts[node as usize].1
    }

    #[cold]
    fn new_loopback(&mut self, host: HostId, fairness: &mut Fairness) -> u32 {
        self.keep(self.platform.route(host, host).unwrap_or_default(), fairness)
    }

    fn keep(&mut self, links: impl IntoIterator<Item = LinkId>, fairness: &mut Fairness) -> u32 {
        let stretch = self.stretch(links, fairness);
        self.stretches.push(stretch);
        self.stretches.len() as u32 - 1
    }

    fn stretch(
        &mut self,
        links: impl IntoIterator<Item = LinkId>,
        fairness: &mut Fairness,
    ) -> Stretch {
        let (mut passage, mut shared) =
            (Passage { latency: 0.0, limit: f64::INFINITY }, Path::new());
        for id in links {
            let link = &self.platform.links[id as usize];
            let bandwidth = link.wire.bandwidth;
            passage.latency += link.wire.latency;
            if link.shared && bandwidth.is_finite() {
                shared
                    .push(*self.numbers.entry(id).or_insert_with(|| fairness.add_link(bandwidth)));
            } else {
                passage.limit = passage.limit.min(bandwidth);
            }
        }
        Stretch { passage, shared }
    }
}

//! The machines: hosts, the links between them, and the load on them.
//!
//! Every host belongs to one cluster. A message leaves through its sender's [`Port`], crosses
//! the backbone of each of the two clusters and the [`Routes`] between them, and enters through
//! its receiver's port. A [`System`] describes the usual shapes and builds their [`Platform`].

mod fabric;
mod host;
mod names;
mod networks;
mod system;

use std::fmt::Debug;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use fabric::{Fabric, Medium, PRESETS, Wire};
pub use host::{Host, Load, SpeedSchedule};
pub use names::{HostNames, UnknownHost};
pub use system::{ClusterSpec, NetworkSpec, System};

/// An index into [`Platform::hosts`].
pub type HostId = u32;
/// An index into [`Platform::links`].
pub type LinkId = u32;
/// An index into [`Platform::clusters`].
pub type ClusterId = u32;

/// Hosts and the network that joins them.
#[derive(Clone, Debug)]
pub struct Platform {
    /// The hosts.
    pub hosts: Vec<Host>,
    /// How each of `hosts` is attached.
    pub ports: Vec<Port>,
    /// The links. One with a capacity for each direction is two of these.
    pub links: Vec<Link>,
    /// The clusters. A host that stands alone is a cluster of one.
    pub clusters: Vec<Cluster>,
    /// The ways between clusters.
    pub routes: Arc<dyn Routes>,
    /// The host that requests come from, where one is described. It takes no ranks.
    pub client: Option<HostId>,
}

/// A resource that carries bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// The name that summaries show.
    pub name: String,
    /// Its bandwidth, above zero, and latency.
    pub wire: Wire,
    /// Whether flows share the bandwidth. If not, each may have all of it.
    pub shared: bool,
}

/// A host's attachment to its cluster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Port {
    /// The host's cluster.
    pub cluster: ClusterId,
    /// Carries what the host sends.
    pub up: Option<LinkId>,
    /// Carries what the host receives. It may be the same link as `up`.
    pub down: Option<LinkId>,
    /// Carries both, in addition.
    pub limiter: Option<LinkId>,
    /// Carries messages within the host. Without it, they go out and come back in.
    pub loopback: Option<LinkId>,
}

/// Hosts on one switch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cluster {
    /// The cluster's name.
    pub name: String,
    /// Carries everything that enters the switch.
    pub backbone: Option<LinkId>,
    /// The bytes that each of its hosts may send at once, after leaving its link idle for as long.
    pub burst: u64,
    /// The contact string of its Globus gatekeeper.
    pub contact: Option<String>,
}

/// The ways between clusters.
pub trait Routes: Debug + Send + Sync {
    /// The links between the switches of two different clusters, if they are joined.
    fn between(&self, from: ClusterId, to: ClusterId) -> Option<Vec<LinkId>>;
}

impl Platform {
    /// The host with that id.
    pub fn host(&self, id: HostId) -> &Host {
        &self.hosts[id as usize]
    }

    /// The cluster that a host belongs to.
    pub fn cluster_of(&self, host: HostId) -> ClusterId {
        self.ports[host as usize].cluster
    }

    /// The hosts that may take ranks.
    pub fn workers(&self) -> impl Iterator<Item = HostId> {
        (0..self.hosts.len() as HostId).filter(|&id| Some(id) != self.client)
    }

    /// The links from a port of one cluster to a port of another, or of the same.
    pub fn trunk(&self, from: ClusterId, to: ClusterId) -> Option<Vec<LinkId>> {
        let backbone = |cluster: ClusterId| self.clusters[cluster as usize].backbone;
        let mut links = Vec::from_iter(backbone(from));
        if from != to {
            links.extend(self.routes.between(from, to)?);
            links.extend(backbone(to));
        }
        Some(links)
    }

    /// Whether ranks of so many `threads` outnumber the cores of any host in `placement`.
    pub fn is_crowded(&self, placement: &[HostId], threads: u32) -> bool {
        let mut demands: FxHashMap<HostId, f64> = FxHashMap::default();
        placement.iter().any(|&host| {
            let demand = demands.entry(host).or_default();
            *demand += f64::from(threads);
            *demand > self.host(host).cores
        })
    }

    /// Every link that a message crosses, if it can arrive at all.
    pub fn route(&self, from: HostId, to: HostId) -> Option<Vec<LinkId>> {
        let (out, into) = (self.ports[from as usize], self.ports[to as usize]);
        if let Some(loopback) = out.loopback.filter(|_| from == to) {
            return Some(vec![loopback]);
        }
        let trunk = self.trunk(out.cluster, into.cluster)?;
        let leaving = [out.limiter, out.up].into_iter().flatten();
        let mut links = Vec::new();
        for link in leaving.chain(trunk).chain([into.down, into.limiter].into_iter().flatten()) {
            // As in SimGrid, a message that comes back to its host counts each link once.
            if from != to || !links.contains(&link) {
                links.push(link);
            }
        }
        Some(links)
    }
}

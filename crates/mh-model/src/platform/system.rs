//! A system as people describe it, and the platform that it stands for.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::networks::{Membership, Networks};
use super::{Cluster, ClusterId, Fabric, Host, HostId, Link, LinkId, Medium, Platform, Port, Wire};

/// Clusters, and the networks that join them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct System {
    /// The clusters.
    pub clusters: Vec<ClusterSpec>,
    /// The networks.
    pub networks: Vec<NetworkSpec>,
    /// The one of `clusters` that is only a client: a single host that takes no ranks.
    /// Unless a network names it, it reaches the others through the first of them.
    pub client: Option<ClusterId>,
}

/// Hosts on one switch.
#[derive(Clone, Debug, PartialEq)]
pub struct ClusterSpec {
    /// The cluster's name.
    pub name: String,
    /// Its hosts.
    pub hosts: Vec<Host>,
    /// The link of each host.
    pub fabric: Fabric,
    /// A limit on the switch as a whole.
    pub backbone: Option<Wire>,
    /// As [`Cluster::burst`].
    pub burst: u64,
    /// What carries messages within a host.
    pub shared_memory: Wire,
    /// The contact string of its Globus gatekeeper.
    pub contact: Option<String>,
}

impl ClusterSpec {
    /// `hosts` on the default network.
    pub fn new(name: impl Into<String>, hosts: Vec<Host>) -> Self {
        Self {
            name: name.into(),
            hosts,
            fabric: Fabric::default(),
            backbone: None,
            burst: 0,
            shared_memory: Wire::SHARED_MEMORY,
            contact: None,
        }
    }
}

/// A network between clusters.
#[derive(Clone, Debug, PartialEq)]
pub struct NetworkSpec {
    /// The name that summaries show.
    pub name: String,
    /// Its latency is that of one crossing.
    pub fabric: Fabric,
    /// The clusters that it joins, each once.
    pub members: Vec<ClusterId>,
}

impl System {
    /// One cluster of `hosts` on the default network.
    pub fn of_hosts(hosts: Vec<Host>) -> Self {
        Self { clusters: vec![ClusterSpec::new("cluster", hosts)], ..Self::default() }
    }

    /// Lays out the links and routes. Hosts keep their order.
    pub fn platform(&self) -> Platform {
        let mut links = Links::default();
        let (mut hosts, mut ports, mut clusters) = (Vec::new(), Vec::new(), Vec::new());
        let mut client = None;
        for (id, spec) in (0..).zip(&self.clusters) {
            if self.client == Some(id) {
                client = Some(hosts.len() as HostId);
            }
            clusters.push(links.wire_cluster(id, spec, &mut ports));
            hosts.extend_from_slice(&spec.hosts);
        }
        let mut networks = Networks::new(clusters.len());
        for network in self.networks.iter().chain(&self.client_network()) {
            networks.add(network.fabric.wire.latency, links.wire_network(network));
        }
        Platform { hosts, ports, links: links.0, clusters, routes: Arc::new(networks), client }
    }

    /// Only the `used` hosts and the client. A cluster without any of them stays, with
    /// its first host, only if it links two networks, since messages may pass through it.
    pub fn restricted_to(&self, used: &[HostId]) -> Self {
        let mut memberships = vec![0; self.clusters.len()];
        for &member in self.networks.iter().flat_map(|network| &network.members) {
            memberships[member as usize] += 1;
        }
        let (used, mut host_ids) = (FxHashSet::from_iter(used), 0..);
        let (mut kept, mut new_ids) = (Self::default(), Vec::new());
        for (id, cluster) in (0..).zip(&self.clusters) {
            let numbered = cluster.hosts.iter().zip(&mut host_ids);
            let mut hosts: Vec<Host> = numbered
                .filter(|(_, id)| used.contains(id))
                .map(|(host, _)| host.clone())
                .collect();
            if hosts.is_empty() && (self.client == Some(id) || memberships[id as usize] > 1) {
                hosts.extend(cluster.hosts.first().cloned());
            }
            new_ids.push((!hosts.is_empty()).then_some(kept.clusters.len() as ClusterId));
            if !hosts.is_empty() {
                kept.clusters.push(ClusterSpec { hosts, ..cluster.clone() });
            }
        }
        kept.client = self.client.and_then(|id| new_ids[id as usize]);
        for network in &self.networks {
            let members: Vec<_> =
                network.members.iter().filter_map(|&id| new_ids[id as usize]).collect();
            if members.len() > 1 {
                kept.networks.push(NetworkSpec { members, ..network.clone() });
            }
        }
        kept
    }

    fn client_network(&self) -> Option<NetworkSpec> {
        let client = self.client?;
        let first = (0..self.clusters.len() as ClusterId).find(|&id| id != client)?;
        let joined = self.networks.iter().any(|network| network.members.contains(&client));
        let (name, members) = (self.clusters[client as usize].name.clone(), vec![client, first]);
        (!joined).then(|| NetworkSpec { name, fabric: Fabric::default(), members })
    }
}

#[derive(Default)]
struct Links(Vec<Link>);

impl Links {
    fn add(&mut self, name: String, wire: Wire, shared: bool) -> Option<LinkId> {
        self.0.push(Link { name, wire, shared });
        Some(self.0.len() as LinkId - 1)
    }

    fn wire_cluster(
        &mut self,
        id: ClusterId,
        spec: &ClusterSpec,
        ports: &mut Vec<Port>,
    ) -> Cluster {
        let (name, Fabric { wire, medium }) = (&spec.name, spec.fabric);
        let switched = medium == Medium::Switched;
        let loopback = self.add(format!("{name} shared memory"), spec.shared_memory, false);
        for host in &spec.hosts {
            let up = self.add(format!("{} out", host.name), wire, switched);
            let down = self.add(format!("{} in", host.name), wire, switched);
            ports.push(Port { cluster: id, up, down, limiter: None, loopback });
        }
        let hub = (!switched).then_some(Wire { latency: 0.0, ..wire });
        // A shared medium stays the limit under a wider backbone.
        let most = hub.map_or(f64::INFINITY, |hub| hub.bandwidth);
        let backbone =
            spec.backbone.map(|b| Wire { bandwidth: b.bandwidth.min(most), ..b }).or(hub);
        let backbone = backbone.and_then(|wire| self.add(format!("{name} backbone"), wire, true));
        Cluster { name: name.clone(), backbone, burst: spec.burst, contact: spec.contact.clone() }
    }

    fn wire_network(&mut self, network: &NetworkSpec) -> Vec<Membership> {
        let (name, Fabric { wire, medium }) = (&network.name, network.fabric);
        let hub = (medium == Medium::Shared).then(|| self.add(name.clone(), wire, true));
        let half = Wire { latency: wire.latency / 2.0, ..wire };
        let join = |(place, &cluster): (usize, &ClusterId)| {
            let mut port =
                |way: &str, wire| self.add(format!("{name} {way} {}", place + 1), wire, true);
            let (up, down) = match hub {
                Some(hub) => (hub, None),
                // Between two members, the second link would only repeat the first.
                None if network.members.len() == 2 => (port("from member", wire), None),
                None => (port("from member", half), port("to member", half)),
            };
            Membership { cluster, up, down }
        };
        network.members.iter().enumerate().map(join).collect()
    }
}

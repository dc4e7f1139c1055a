//! Writes a system, with everything inline.

use mh_model::hostlist;
use mh_model::platform::{
    ClusterId, ClusterSpec, Fabric, Host, Medium, NetworkSpec, PRESETS, System, Wire,
};

use super::Tag;
use crate::expression::Unit;

/// A file that loads as `system` from any folder. A lone cluster is the root itself, so that
/// the file can also serve as a `HeSSEconfig`. Speed schedules have no notation, and are lost.
pub fn write_system(system: &System) -> String {
    let mut tag = system_tag(system);
    if tag.children.len() == 1 { tag.children.remove(0) } else { tag }.document()
}

pub(super) fn system_tag(system: &System) -> Tag {
    let clusters = (0..).zip(&system.clusters).map(|(id, cluster)| match cluster.hosts.first() {
        Some(host) if system.client == Some(id) => with_host(cluster_tag("Client", cluster), host),
        _ => cluster_tag("Cluster", cluster).holding(node_tags(&cluster.hosts)),
    });
    let networks = system.networks.iter().map(|NetworkSpec { name, fabric, members }| {
        let reference = |&id: &ClusterId| {
            Tag::new("ClusterRef").with("name", &system.clusters[id as usize].name)
        };
        with_fabric(Tag::new("Network").with("name", name), *fabric)
            .holding(members.iter().map(reference))
    });
    Tag::new("System").holding(clusters).holding(networks)
}

fn cluster_tag(element: &'static str, cluster: &ClusterSpec) -> Tag {
    let tag = with_fabric(Tag::new(element).with("name", &cluster.name), cluster.fabric);
    let local = Some(cluster.shared_memory).filter(|&wire| wire != Wire::SHARED_MEMORY);
    let tag = with_wire(tag, ["backboneBandwidth", "backboneLatency"], cluster.backbone);
    with_wire(tag, ["localBandwidth", "localLatency"], local)
        .maybe("burst", (cluster.burst > 0).then(|| Unit::SIZE.write(cluster.burst as f64)))
        .maybe("contact", cluster.contact.as_ref())
}

fn with_fabric(tag: Tag, fabric: Fabric) -> Tag {
    match PRESETS.iter().find(|(_, preset)| *preset == fabric) {
        Some((name, _)) => tag.with("kind", name),
        None => with_wire(tag, ["bandwidth", "latency"], Some(fabric.wire))
            .maybe("medium", (fabric.medium == Medium::Shared).then_some("shared")),
    }
}

fn with_wire(tag: Tag, [bandwidth, latency]: [&str; 2], wire: Option<Wire>) -> Tag {
    tag.maybe(bandwidth, wire.map(|wire| Unit::BANDWIDTH.write(wire.bandwidth)))
        .maybe(latency, wire.map(|wire| Unit::TIME.write(wire.latency)))
}

/// Neighbours that are alike share a `Node`.
fn node_tags(hosts: &[Host]) -> impl Iterator<Item = Tag> {
    let alike = |a: &Host, b: &Host| *a == Host { name: a.name.clone(), ..b.clone() };
    hosts.chunk_by(alike).map(|hosts| {
        let names = hostlist::fold(hosts.iter().map(|host| host.name.as_str()));
        with_host(Tag::new("Node").with("name", names), &hosts[0])
    })
}

fn with_host(tag: Tag, host: &Host) -> Tag {
    let unless = |value: f64, default: f64| (value != default).then_some(value);
    let (lasting, others) = match &host.load[..] {
        [first, others @ ..] if first.until.is_infinite() => (Some(first.processes), others),
        all => (None, all),
    };
    let loads = others.iter().map(|load| {
        let until = load.until.is_finite().then(|| Unit::TIME.write(load.until));
        Tag::new("Load").with("processes", load.processes).maybe("until", until)
    });
    tag.maybe("CPUs", (host.slots.is_some() || host.cores != 1.0).then_some(host.cores))
        .maybe("slots", host.slots.filter(|&slots| f64::from(slots) != host.cores.ceil()))
        .maybe("maxSlots", host.max_slots)
        .maybe("speed", unless(host.speed, 1.0))
        .maybe("load", lasting)
        .maybe("memory", host.memory.map(|bytes| Unit::SIZE.write(bytes)))
        .maybe("price", unless(host.price, 1.0))
        .maybe("relations", host.rsl.as_ref())
        .holding(loads)
}

//! Writes the hosts of a placement, and the links between them, as a SimGrid platform.

mod processor;

use std::collections::BTreeMap;
use std::io::{self, Write};

use mh_model::platform::{ClusterId, HostNames, Link, LinkId, SpeedSchedule, Wire};
use mh_model::{HostId, Platform};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::trace::{SIGNATURE, SPEEDS_FOLDER};
use crate::xml::Escaped;
use processor::Processor;

/// What goes with a written platform.
#[derive(Default)]
pub struct Written {
    /// The name that each used host has in it.
    pub names: FxHashMap<HostId, String>,
    /// What the speed file of each number must hold.
    pub schedules: Vec<SpeedSchedule>,
    /// What is only approximate.
    pub notes: Vec<String>,
}

const NO_BURST: &str = "the link's `burst` is left out";
const SLOWED: &str = "load and fractional cores are written as a lower speed, which is exact only \
                      while all ranks of a host compute at once";
const OUTLASTS: &str = "load that ends is written as lasting, because the speed file repeats";
const STAND_IN: &str = "messages within the host do not compete with those on the network";

/// Stands where SimGrid needs a link and the platform has none.
const FREE_LINK: LinkId = LinkId::MAX;
const FREE: Wire = Wire { bandwidth: 1e18, latency: 0.0 };

/// Writes a zone for each cluster in use, and a route for each pair of them.
pub fn write(platform: &Platform, placement: &[HostId], out: impl Write) -> io::Result<Written> {
    let mut used: BTreeMap<ClusterId, BTreeMap<HostId, u32>> = BTreeMap::new();
    for &host in placement {
        *used.entry(platform.cluster_of(host)).or_default().entry(host).or_default() += 1;
    }
    let mut writer = Writer {
        platform,
        out,
        point_ids: Ids::default(),
        link_ids: Ids::default(),
        links: FxHashMap::default(),
        written: Written::default(),
        notes: BTreeMap::new(),
    };
    // Hosts choose first, so that they keep their names.
    let names = HostNames::new(platform);
    for &host in used.values().flat_map(BTreeMap::keys) {
        writer.written.names.insert(host, writer.point_ids.claim(&names.label(host)));
    }
    writer.document(&used)?;
    let mut written = writer.written;
    for (text, hosts) in writer.notes {
        let list = mh_model::hostlist::fold(hosts.iter().map(|host| &*written.names[host]));
        written.notes.push(format!("on {list}, {text}"));
    }
    Ok(written)
}

/// Hands out names that are unique, and that a host file can hold.
#[derive(Default)]
struct Ids {
    taken: FxHashSet<String>,
    clashes: usize,
}

impl Ids {
    fn claim(&mut self, wish: &str) -> String {
        let awkward = |c: char| c.is_whitespace() || c.is_control() || c == ':' || c == '#';
        let wish = wish.replace(awkward, "_");
        let mut id = wish.clone();
        while id.is_empty() || !self.taken.insert(id.clone()) {
            self.clashes += 1;
            id = format!("{wish}_{}", self.clashes);
        }
        id
    }
}

/// A cluster as written. The names are escaped.
struct Zone {
    cluster: ClusterId,
    id: String,
    gateway: String,
    /// The backbone, if routes from outside must bring it along.
    entrance: Option<LinkId>,
}

struct Writer<'p, W> {
    platform: &'p Platform,
    out: W,
    /// Hosts, routers and zones share their names.
    point_ids: Ids,
    link_ids: Ids,
    /// The escaped name of each link that has been declared.
    links: FxHashMap<LinkId, String>,
    written: Written,
    /// The hosts that each note concerns.
    notes: BTreeMap<&'static str, Vec<HostId>>,
}

impl<W: Write> Writer<'_, W> {
    fn document(&mut self, used: &BTreeMap<ClusterId, BTreeMap<HostId, u32>>) -> io::Result<()> {
        let world = self.point_ids.claim("world");
        writeln!(self.out, "<?xml version='1.0'?>")?;
        writeln!(self.out, r#"<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">"#)?;
        writeln!(self.out, "<!-- {SIGNATURE} -->\n<platform version=\"4.1\">")?;
        writeln!(self.out, r#"<zone id="{world}" routing="Full">"#)?;
        let zones = used.iter().map(|(&cluster, hosts)| self.zone(cluster, hosts));
        let zones = zones.collect::<io::Result<Vec<_>>>()?;

        let platform = self.platform;
        let crossings = || {
            let pairs = zones.iter().flat_map(|from| zones.iter().map(move |to| (from, to)));
            pairs.filter(|(from, to)| from.cluster != to.cluster).filter_map(|(from, to)| {
                let links = platform.routes.between(from.cluster, to.cluster)?;
                Some((from, to, path(links.into_iter().chain(to.entrance))))
            })
        };
        crossings().try_for_each(|(_, _, links)| self.declare(links))?;
        for (from, to, links) in crossings() {
            let gateways = format!(r#" gw_src="{}" gw_dst="{}""#, from.gateway, to.gateway);
            self.route("zoneRoute", [&from.id, &to.id], &gateways, &links)?;
        }
        writeln!(self.out, "</zone>\n</platform>")
    }

    /// SimGrid's star is quickest, but takes neither limiters nor a backbone that is not shared.
    fn zone(&mut self, cluster: ClusterId, hosts: &BTreeMap<HostId, u32>) -> io::Result<Zone> {
        let platform = self.platform;
        let ports = || hosts.keys().map(|&host| (host, platform.ports[host as usize]));
        let described = &platform.clusters[cluster as usize];
        let backbone = described.backbone;
        let star = ports().all(|(_, port)| port.limiter.is_none())
            && backbone.is_none_or(|link| platform.links[link as usize].shared);
        let [id, gateway] = ["", "_gateway"]
            .map(|end| Escaped(&self.point_ids.claim(&(described.name.clone() + end))).to_string());
        let routing = if star { "Cluster" } else { "DijkstraCache" };
        writeln!(self.out, r#"<zone id="{id}" routing="{routing}">"#)?;
        hosts.iter().try_for_each(|(&host, &ranks)| self.host(host, ranks))?;
        writeln!(self.out, r#"  <router id="{gateway}"/>"#)?;

        let mut routes = Vec::new();
        for (host, port) in ports() {
            let name = Escaped(&self.written.names[&host]).to_string();
            if star {
                let [up, down] = [port.up, port.down].map(|link| link.unwrap_or(FREE_LINK));
                self.declare([up, down])?;
                let (up, down) = (&self.links[&up], &self.links[&down]);
                writeln!(self.out, r#"  <host_link id="{name}" up="{up}" down="{down}"/>"#)?;
            } else {
                let leaving = path([port.limiter, port.up, backbone].into_iter().flatten());
                routes.push((name.clone(), gateway.clone(), leaving));
                let entering = path([port.down, port.limiter].into_iter().flatten());
                routes.push((gateway.clone(), name.clone(), entering));
            }
            let loopback = match port.loopback {
                None if !star => Some(self.stand_in_loopback(host, hosts[&host])?),
                loopback => loopback,
            };
            routes.extend(loopback.map(|link| (name.clone(), name, vec![link])));
        }
        self.declare(routes.iter().flat_map(|(_, _, links)| links).copied())?;
        if let Some(backbone) = backbone.filter(|_| star) {
            self.link("backbone", backbone, &platform.links[backbone as usize])?;
        }
        routes
            .iter()
            .try_for_each(|(from, to, links)| self.route("route", [from, to], "", links))?;
        writeln!(self.out, "</zone>")?;
        Ok(Zone { cluster, id, gateway, entrance: backbone.filter(|_| !star) })
    }

    fn host(&mut self, host: HostId, ranks: u32) -> io::Result<()> {
        let processor = Processor::new(self.platform.host(host), ranks);
        let (name, Processor { speed, cores, .. }) = (&self.written.names[&host], &processor);
        write!(self.out, r#"  <host id="{}" speed="{speed}f" core="{cores}""#, Escaped(name))?;
        if let Some(schedule) = processor.schedule {
            let number = self.written.schedules.len();
            write!(self.out, r#" speed_file="{SPEEDS_FOLDER}/{number}.txt""#)?;
            self.written.schedules.push(schedule);
        }
        self.note(!processor.exact, SLOWED, host);
        self.note(processor.load_outlasts, OUTLASTS, host);
        let cluster = &self.platform.clusters[self.platform.cluster_of(host) as usize];
        self.note(cluster.burst > 0, NO_BURST, host);
        writeln!(self.out, "/>")
    }

    fn note(&mut self, applies: bool, text: &'static str, host: HostId) {
        if applies {
            self.notes.entry(text).or_default().push(host);
        }
    }

    /// One link for the way out of `host` and back in, since we read no longer route to oneself.
    fn stand_in_loopback(&mut self, host: HostId, ranks: u32) -> io::Result<LinkId> {
        let mut wire = FREE;
        for link in self.platform.route(host, host).into_iter().flatten() {
            let Wire { bandwidth, latency } = self.platform.links[link as usize].wire;
            wire =
                Wire { bandwidth: wire.bandwidth.min(bandwidth), latency: wire.latency + latency };
        }
        let (link, name) =
            (FREE_LINK - 1 - host, format!("{} loopback", self.written.names[&host]));
        self.link("link", link, &Link { name, wire, shared: true })?;
        self.note(ranks > 1, STAND_IN, host);
        Ok(link)
    }

    /// Declares those of `links` that are new.
    fn declare(&mut self, links: impl IntoIterator<Item = LinkId>) -> io::Result<()> {
        let platform = self.platform;
        links.into_iter().try_for_each(|id| match platform.links.get(id as usize) {
            _ if self.links.contains_key(&id) => Ok(()),
            Some(link) => self.link("link", id, link),
            None => self.link("link", id, &Link { name: "free".into(), wire: FREE, shared: false }),
        })
    }

    fn link(&mut self, element: &str, link: LinkId, described: &Link) -> io::Result<()> {
        let &Link { ref name, wire: Wire { bandwidth, latency }, shared } = described;
        let bandwidth = bandwidth.min(FREE.bandwidth);
        let id = Escaped(&self.link_ids.claim(name)).to_string();
        let policy = if shared { "" } else { r#" sharing_policy="FATPIPE""# };
        writeln!(
            self.out,
            r#"  <{element} id="{id}" bandwidth="{bandwidth}Bps" latency="{latency}s"{policy}/>"#
        )?;
        self.links.insert(link, id);
        Ok(())
    }

    fn route(
        &mut self,
        element: &str,
        [from, to]: [&str; 2],
        gateways: &str,
        links: &[LinkId],
    ) -> io::Result<()> {
        write!(self.out, r#"  <{element} src="{from}" dst="{to}"{gateways} symmetrical="NO">"#)?;
        for link in links {
            write!(self.out, r#"<link_ctn id="{}"/>"#, self.links[link])?;
        }
        writeln!(self.out, "</{element}>")
    }
}

/// SimGrid refuses an empty route.
fn path(links: impl Iterator<Item = LinkId>) -> Vec<LinkId> {
    let links = Vec::from_iter(links);
    if links.is_empty() { vec![FREE_LINK] } else { links }
}

/// Writes a speed file.
pub fn write_schedule(schedule: &SpeedSchedule, mut out: impl Write) -> io::Result<()> {
    writeln!(out, "# {SIGNATURE}")?;
    schedule.changes.iter().try_for_each(|(time, factor)| writeln!(out, "{time} {factor}"))?;
    schedule.period.map_or(Ok(()), |period| writeln!(out, "PERIODICITY {period}"))
}

//! The latencies and bandwidths between hosts.

use mh_model::platform::{ClusterId, LinkId, Wire};
use mh_model::{HostId, Platform};
use rustc_hash::FxHashMap;

const NO_WIRE: Wire = Wire { bandwidth: f64::INFINITY, latency: 0.0 };

/// One wire after another.
pub fn series(a: Wire, b: Wire) -> Wire {
    Wire { bandwidth: a.bandwidth.min(b.bandwidth), latency: a.latency + b.latency }
}

fn along(platform: &Platform, links: impl IntoIterator<Item = LinkId>) -> Wire {
    links.into_iter().map(|id| platform.links[id as usize].wire).fold(NO_WIRE, series)
}

/// How one host is attached.
#[derive(Clone, Copy)]
pub struct Attachment {
    pub cluster: ClusterId,
    /// To its switch.
    pub port: Wire,
    /// The seconds of sending that the port can save up.
    pub burst: f64,
    /// To itself.
    pub local: Wire,
}

impl Attachment {
    pub fn of(platform: &Platform, host: HostId) -> Self {
        let links = platform.ports[host as usize];
        let port = along(platform, [links.limiter, links.up].into_iter().flatten());
        let local = links.loopback.map_or(series(port, port), |link| along(platform, [link]));
        let burst = platform.clusters[links.cluster as usize].burst as f64 / port.bandwidth;
        Self { cluster: links.cluster, port, burst, local }
    }
}

struct Trunk {
    wire: Wire,
    shared_links: Vec<LinkId>,
    bytes: f64,
}

/// The ways between switches that have been asked for, and what they carry.
pub struct Trunks<'a> {
    platform: &'a Platform,
    numbers: FxHashMap<(ClusterId, ClusterId), Option<usize>>,
    trunks: Vec<Trunk>,
    used: Vec<usize>,
}

impl<'a> Trunks<'a> {
    pub fn new(platform: &'a Platform) -> Self {
        Self { platform, numbers: FxHashMap::default(), trunks: Vec::new(), used: Vec::new() }
    }

    /// Sends `bytes` from one switch to another, if they are joined.
    #[inline]
    pub fn carry(&mut self, from: ClusterId, to: ClusterId, bytes: f64) -> Option<Wire> {
        let (platform, trunks) = (self.platform, &mut self.trunks);
        let number = (*self.numbers.entry((from, to)).or_insert_with(|| {
            let mut links = platform.trunk(from, to)?;
            let wire = along(platform, links.iter().copied());
            links.retain(|&id| platform.links[id as usize].shared);
            trunks.push(Trunk { wire, shared_links: links, bytes: 0.0 });
            Some(trunks.len() - 1)
        }))?;
        let trunk = &mut trunks[number];
        if trunk.bytes == 0.0 && bytes > 0.0 && !trunk.shared_links.is_empty() {
            self.used.push(number);
        }
        trunk.bytes += bytes;
        Some(trunk.wire)
    }

    /// The whole way between two different hosts.
    pub fn route(&mut self, from: Attachment, to: Attachment) -> Option<Wire> {
        Some(series(series(from.port, to.port), self.carry(from.cluster, to.cluster, 0.0)?))
    }

    /// How long the busiest link takes for all that was carried since the last call.
    pub fn drain(&mut self) -> f64 {
        let mut carried: FxHashMap<LinkId, f64> = FxHashMap::default();
        for number in self.used.drain(..) {
            let trunk = &mut self.trunks[number];
            let bytes = std::mem::take(&mut trunk.bytes);
            trunk.shared_links.iter().for_each(|&link| *carried.entry(link).or_default() += bytes);
        }
        let time = |(link, bytes)| bytes / self.platform.links[link as usize].wire.bandwidth;
        carried.into_iter().map(time).fold(0.0, f64::max)
    }
}

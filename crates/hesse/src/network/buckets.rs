//! Links that are slowed by a traffic shaper, which saves up unused bandwidth for a burst.

use mh_model::{HostId, Platform};

use crate::kernel::Node;

/// A token bucket for each attached host. There are none unless some cluster has a burst.
pub struct Buckets {
    is_shaped: bool,
    all: Vec<Bucket>,
}

struct Bucket {
    bandwidth: f64,
    burst: f64,
    /// When it will be full again.
    full_at: f64,
}

impl Buckets {
    pub fn new(platform: &Platform) -> Self {
        Self { is_shaped: platform.clusters.iter().any(|it| it.burst > 0), all: Vec::new() }
    }

    pub fn attach(&mut self, platform: &Platform, host: HostId) {
        if self.is_shaped {
            let port = platform.ports[host as usize];
            let link = port.up.map(|link| &platform.links[link as usize]);
            let bandwidth = link.map_or(f64::INFINITY, |link| link.wire.bandwidth);
            let burst = platform.clusters[port.cluster as usize].burst as f64;
            self.all.push(Bucket { bandwidth, burst, full_at: 0.0 });
        }
    }

    /// The part of a transfer that takes time. It is never nothing, so that the flow exists.
    #[inline(always)]
    pub fn charge(&mut self, [from, to]: [Node; 2], bytes: f64, now: f64) -> f64 {
        let Some(bucket) = self.all.get_mut(from.0 as usize).filter(|_| from != to) else {
            return bytes;
        };
        let refilling = (bucket.full_at - now).max(0.0);
        let saved = (bucket.burst - refilling * bucket.bandwidth).max(0.0);
        bucket.full_at = now + refilling + bytes / bucket.bandwidth;
        (bytes - saved).max(bytes.min(1.0))
    }

    /// The seconds until each is full.
    pub fn refilling(&self, now: f64) -> impl Iterator<Item = f64> {
        self.all
            .iter()
            .map(move |it| if it.burst > 0.0 { (it.full_at - now).max(0.0) } else { 0.0 })
    }
}

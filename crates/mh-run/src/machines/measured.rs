//! Replaces the assumed speeds and network with measured ones.

use mh_gauge::{Crossing, Path, Survey};
use mh_model::HostId;
use mh_model::figures::{median, rounded};
use mh_model::platform::{ClusterSpec, Fabric, NetworkSpec, System, Wire};
use rustc_hash::FxHashMap;

use super::Machines;
use super::identity::address;
use crate::calibration::Calibration;

/// Speeds within this factor differ by noise. As one, they let the search treat hosts as alike.
const ALIKE: f64 = 1.06;
/// A network that is declared with less latency than this bypasses the TCP that was measured.
const LEAST_TCP_LATENCY: f64 = 5e-6;
/// A crossing that carries this share of a host's link may only have been limited by that link.
const SATURATED: f64 = 0.8;
/// No measurement is finer, and people read these in `status --to metapl`.
const DIGITS: usize = 3;

impl Machines {
    /// Whether nothing has been declared about how the hosts are grouped.
    pub(crate) fn may_be_regrouped(&self) -> bool {
        let is_bare = |it: &ClusterSpec| it.backbone.is_none() && it.contact.is_none();
        self.layout.as_ref().is_some_and(|it| matches!(&it.clusters[..], [one] if is_bare(one)))
    }

    /// A SimGrid platform stays as it is, and so do the speeds if any of them is declared.
    pub(crate) fn adopt(&mut self, Calibration { survey, reference, .. }: &Calibration) {
        let may_regroup = self.may_be_regrouped();
        let Some(mut layout) = self.layout.take() else { return };
        let mut known = FxHashMap::default();
        for (site, hosts) in survey.sites.iter().map(|site| &site.hosts).enumerate() {
            known.extend(hosts.iter().map(|it| (address(&it.name), (site, it.speed / reference))));
        }
        let look_up = |name: &str| known.get(&address(name)).copied();
        let mut hosts = std::mem::take(&mut self.platform.hosts);
        if hosts.iter().all(|host| host.speed == 1.0) {
            let classes = speed_classes(known.values().map(|&(_, speed)| speed).collect());
            let declared = layout.clusters.iter_mut().flat_map(|cluster| &mut cluster.hosts);
            for host in declared.chain(&mut hosts) {
                host.speed = look_up(&host.name).map_or(1.0, |(_, speed)| classes(speed));
            }
        }
        let site_of = |name: &str| look_up(name).map(|(site, _)| site);
        if may_regroup && survey.sites.len() > 1 {
            let sites = Vec::from_iter(hosts.iter().map(|host| site_of(&host.name).unwrap_or(0)));
            let mut order = Vec::from_iter(0..hosts.len());
            order.sort_by_key(|&id| sites[id]);
            layout = regrouped(&layout.clusters[0], order.chunk_by(|&a, &b| sites[a] == sites[b]));
            hosts = order.iter().map(|&id| hosts[id].clone()).collect();
            self.renumber(&order);
        }
        rewire(&mut layout, survey, site_of);
        self.platform = layout.platform();
        (self.platform.hosts, self.layout) = (hosts, Some(layout));
    }

    /// `order` has the former number of each host.
    fn renumber(&mut self, order: &[usize]) {
        let mut numbers = vec![0; order.len()];
        (0..).zip(order).for_each(|(new, &old)| numbers[old] = new);
        let unreachable = self.unreachable.iter_mut().map(|(id, _)| id);
        let listed = self.offered.iter_mut().chain(self.placement.iter_mut().flatten());
        listed.chain(unreachable).for_each(|id: &mut HostId| *id = numbers[*id as usize]);
        self.assumed = self.assumed.iter().map(|&id| numbers[id as usize]).collect();
    }
}

/// Gives each of `speeds` the median of those that are alike, or 1 if that is alike too.
fn speed_classes(mut speeds: Vec<f64>) -> impl Fn(f64) -> f64 {
    speeds.sort_by(f64::total_cmp);
    let (mut classes, mut rest) = (Vec::new(), &speeds[..]);
    while let Some(&slowest) = rest.first() {
        let class;
        (class, rest) = rest.split_at(rest.partition_point(|&it| it <= slowest * ALIKE));
        classes.push((slowest, unless_alike(class[class.len() / 2])));
    }
    move |speed| classes.iter().rfind(|class| class.0 <= speed).map_or(speed, |class| class.1)
}

/// A ratio of speeds, or 1 if it may be noise.
pub fn unless_alike(ratio: f64) -> f64 {
    if (1.0 / ALIKE..=ALIKE).contains(&ratio) { 1.0 } else { rounded(ratio, DIGITS) }
}

/// A cluster for each group of `whole`'s hosts, and a network between each two.
fn regrouped<'a>(whole: &ClusterSpec, groups: impl Iterator<Item = &'a [usize]>) -> System {
    let clusters = Vec::from_iter(groups.zip(1..).map(|(group, number)| ClusterSpec {
        name: format!("site{number}"),
        hosts: group.iter().map(|&id| whole.hosts[id].clone()).collect(),
        ..ClusterSpec { hosts: Vec::new(), ..whole.clone() }
    }));
    let pairs = (0..clusters.len() as u32).flat_map(|b| (0..b).map(move |a| [a, b]));
    let networks = pairs.map(|pair| NetworkSpec {
        name: format!("site{}-site{}", pair[0] + 1, pair[1] + 1),
        fabric: Fabric::default(),
        members: pair.into(),
    });
    System { networks: networks.collect(), clusters, client: None }
}

fn rewire(layout: &mut System, survey: &Survey, site_of: impl Fn(&str) -> Option<usize>) {
    let site = |cluster: &ClusterSpec| cluster.hosts.iter().find_map(|host| site_of(&host.name));
    let sites = Vec::from_iter(layout.clusters.iter().map(site));
    let carries_tcp = |fabric: Fabric| fabric.wire.latency >= LEAST_TCP_LATENCY;
    for (cluster, site) in layout.clusters.iter_mut().zip(&sites) {
        let within = site.and_then(|site| survey.sites.get(site)?.within);
        if let Some(Path { latency, bandwidth, burst }) =
            within.filter(|_| carries_tcp(cluster.fabric))
        {
            // The path crosses the links of both hosts.
            cluster.fabric.wire = wire(bandwidth, latency / 2.0);
            cluster.burst = rounded(burst, DIGITS) as u64;
        }
    }
    for network in layout.networks.iter_mut().filter(|network| carries_tcp(network.fabric)) {
        let port = |site: usize| {
            let member = network.members.iter().find(|&&id| sites[id as usize] == Some(site))?;
            Some(layout.clusters[*member as usize].fabric.wire)
        };
        let crossing = |&Crossing { sites: [a, b], path }: &Crossing| {
            let (a, b) = (port(a)?, port(b)?);
            let is_saturated = path.bandwidth >= SATURATED * a.bandwidth.min(b.bandwidth);
            let least = if is_saturated { network.fabric.wire.bandwidth } else { 0.0 };
            Some((path.bandwidth.max(least), (path.latency - a.latency - b.latency).max(0.0)))
        };
        let (bandwidths, latencies): (Vec<_>, Vec<_>) =
            survey.crossings.iter().filter_map(crossing).unzip();
        if let Some((bandwidth, latency)) = median(bandwidths).zip(median(latencies)) {
            network.fabric.wire = wire(bandwidth, latency);
        }
    }
}

fn wire(bandwidth: f64, latency: f64) -> Wire {
    Wire { bandwidth: rounded(bandwidth, DIGITS), latency: rounded(latency, DIGITS) }
}

//! Which hosts are near one another, and what joins them.
//!
//! The first host of each site leads it. Every other host is timed against leaders only, so the
//! work grows with the number of hosts, and not with its square.

use std::thread;

use mh_model::figures::median;
use serde::{Deserialize, Serialize};

use crate::GaugeError;

/// The most hosts that are open at once, beside the leaders.
const FAN_OUT: usize = 64;
/// No switch takes this long, and no link between buildings much less.
const FAR: f64 = 1e-3;
/// Beyond this many sites, a host joins the nearest, and crossings are not measured.
const MOST_SITES: usize = 16;
/// The members of a site whose bandwidth is measured.
const SAMPLES: usize = 3;
/// After so many refused connections, a firewall is assumed and no more are tried.
const MOST_REFUSALS: usize = 3;

/// A host that takes measurements.
pub trait Station {
    /// The flops a second of one core.
    fn speed(&mut self) -> Result<f64, GaugeError>;
    /// The seconds that a byte takes between the two.
    fn latency(&mut self, other: &Self) -> Result<f64, GaugeError>;
    /// All that is measured between the two, which takes longer.
    fn path(&mut self, other: &Self) -> Result<Path, GaugeError>;
}

/// What was measured of some hosts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    /// The hosts, in groups that are near one another.
    pub sites: Vec<Site>,
    /// The paths between those groups.
    pub crossings: Vec<Crossing>,
}

/// Hosts that are near one another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    /// The hosts.
    pub hosts: Vec<Host>,
    /// The typical path between two of them.
    pub within: Option<Path>,
}

/// A measured host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Host {
    /// Its name.
    pub name: String,
    /// The flops a second of one core.
    pub speed: f64,
}

/// From one host to another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Path {
    /// Seconds.
    pub latency: f64,
    /// Bytes a second.
    pub bandwidth: f64,
    /// The bytes that a traffic shaper lets through at once after a rest, or 0.
    pub burst: f64,
}

/// From a host of one site to a host of another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Crossing {
    /// Their places in [`Survey::sites`].
    pub sites: [usize; 2],
    /// What joins them.
    pub path: Path,
}

/// A survey, and what it lacks.
#[derive(Debug, Default)]
pub struct Surveyed {
    /// What was measured.
    pub survey: Survey,
    /// The hosts that were not, each with the cause.
    pub missed: Vec<(String, GaugeError)>,
    /// Pairs of hosts that could not connect, each with the cause.
    pub refusals: Vec<([String; 2], GaugeError)>,
}

impl Survey {
    /// Measures `hosts`. Those that have a group form a site for each. The others are grouped by
    /// their latencies.
    pub fn take<S: Station + Send>(
        hosts: &[(&str, Option<u32>)],
        open: impl Fn(&str) -> Result<S, GaugeError> + Sync,
    ) -> Surveyed {
        let mut surveyor = Surveyor { camps: Vec::new(), result: Surveyed::default() };
        let visit = |name: &str| open(name).and_then(|mut it| Ok((it.speed()?, it)));
        for batch in hosts.chunks(FAN_OUT) {
            let visits: Vec<_> = thread::scope(|scope| {
                let visits = Vec::from_iter(batch.iter().map(|host| scope.spawn(|| visit(host.0))));
                visits.into_iter().map(|visit| visit.join().expect("no visit panics")).collect()
            });
            for (&(name, group), visit) in batch.iter().zip(visits) {
                let name = name.to_owned();
                match visit {
                    Ok((speed, station)) => surveyor.admit(Host { name, speed }, group, station),
                    Err(cause) => surveyor.result.missed.push((name, cause)),
                }
            }
        }
        surveyor.finish()
    }
}

/// A site that is being measured.
struct Camp<S> {
    leader: S,
    group: Option<u32>,
    hosts: Vec<Host>,
    samples: Vec<Path>,
}

struct Surveyor<S> {
    camps: Vec<Camp<S>>,
    result: Surveyed,
}

impl<S: Station> Surveyor<S> {
    fn admit(&mut self, host: Host, group: Option<u32>, mut station: S) {
        match self.camp_for(&host.name, group, &mut station) {
            Some(place) => {
                if self.camps[place].samples.len() < SAMPLES {
                    let sample = self.path(&host.name, &mut station, place);
                    self.camps[place].samples.extend(sample);
                }
                self.camps[place].hosts.push(host);
            }
            None => {
                let place = self.camps.len();
                for other in (0..place).take_while(|_| place < MOST_SITES) {
                    let path = self.path(&host.name, &mut station, other);
                    let crossing = path.map(|path| Crossing { sites: [other, place], path });
                    self.result.survey.crossings.extend(crossing);
                }
                let (hosts, samples) = (vec![host], Vec::new());
                self.camps.push(Camp { leader: station, group, hosts, samples });
            }
        }
    }

    fn camp_for(&mut self, name: &str, group: Option<u32>, station: &mut S) -> Option<usize> {
        if group.is_some() {
            return self.camps.iter().position(|camp| camp.group == group);
        }
        let mut nearest = (f64::INFINITY, 0);
        for place in 0..self.camps.len() {
            match self.attempt(name, place, |leader| station.latency(leader)) {
                Some(latency @ FAR..) if latency < nearest.0 => nearest = (latency, place),
                Some(FAR..) => {}
                // With no sign of distance, it is taken to be near.
                Some(_) | None => return Some(place),
            }
        }
        (self.camps.len() >= MOST_SITES).then_some(nearest.1)
    }

    fn path(&mut self, name: &str, station: &mut S, place: usize) -> Option<Path> {
        self.attempt(name, place, |leader| station.path(leader))
    }

    fn attempt<T>(
        &mut self,
        name: &str,
        place: usize,
        measure: impl FnOnce(&S) -> Result<T, GaugeError>,
    ) -> Option<T> {
        let (camp, refusals) = (&self.camps[place], &mut self.result.refusals);
        let outcome = (refusals.len() < MOST_REFUSALS).then(|| measure(&camp.leader))?;
        let pair = [name.to_owned(), camp.hosts[0].name.clone()];
        outcome.map_err(|cause| refusals.push((pair, cause))).ok()
    }

    fn finish(mut self) -> Surveyed {
        for Camp { hosts, samples, .. } in self.camps {
            let middle = |of: fn(&Path) -> f64| median(samples.iter().map(of));
            let within = || {
                let (latency, bandwidth) = (middle(|it| it.latency)?, middle(|it| it.bandwidth)?);
                Some(Path { latency, bandwidth, burst: middle(|it| it.burst)? })
            };
            self.result.survey.sites.push(Site { hosts, within: within() });
        }
        self.result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its name's letter is its town. Nothing reaches town `x`, and `dead` cannot be opened.
    struct Imaginary(u8);

    impl Imaginary {
        fn distance(&self, other: &Self) -> Result<f64, GaugeError> {
            let is_open = self.0 != b'x' && other.0 != b'x';
            is_open.then(|| self.0.abs_diff(other.0).into()).ok_or(GaugeError::Late)
        }
    }

    impl Station for Imaginary {
        fn speed(&mut self) -> Result<f64, GaugeError> {
            Ok(self.0.into())
        }

        fn latency(&mut self, other: &Self) -> Result<f64, GaugeError> {
            Ok(self.distance(other)?.max(1.0 / 128.0) / 100.0)
        }

        fn path(&mut self, other: &Self) -> Result<Path, GaugeError> {
            Ok(Path { latency: self.latency(other)?, bandwidth: 1e8, burst: 0.0 })
        }
    }

    fn survey(names: &str, group: impl Fn(&str) -> Option<u32>) -> (Vec<String>, Surveyed) {
        let hosts = Vec::from_iter(names.split(' ').map(|name| (name, group(name))));
        let surveyed = Survey::take(&hosts, |name| match name {
            "dead" => Err(GaugeError::Late),
            _ => Ok(Imaginary(name.as_bytes()[0])),
        });
        let names = |site: &Site| Vec::from_iter(site.hosts.iter().map(|h| &*h.name)).join(" ");
        (surveyed.survey.sites.iter().map(names).collect(), surveyed)
    }

    #[test]
    fn latency_groups_hosts_into_sites() {
        let (sites, Surveyed { survey, missed, .. }) = survey("a1 b1 dead a2 d1 b2", |_| None);
        assert_eq!(sites, ["a1 a2", "b1 b2", "d1"]);
        assert_eq!(missed[0].0, "dead");
        assert_eq!(
            survey.sites[1].within,
            Some(Path { latency: 78.125e-6, bandwidth: 1e8, burst: 0.0 })
        );
        assert_eq!(survey.sites[2].within, None);
        let crossings = survey.crossings.iter().map(|it| (it.sites, it.path.latency));
        assert_eq!(Vec::from_iter(crossings), [([0, 1], 0.01), ([0, 2], 0.03), ([1, 2], 0.02)]);
    }

    #[test]
    fn declared_groups_hold() {
        let (sites, _) = survey("a1 a2 b1", |name| Some(name.as_bytes()[1].into()));
        assert_eq!(sites, ["a1 b1", "a2"]);
    }

    #[test]
    fn a_firewall_costs_a_few_attempts_and_no_speeds() {
        let (sites, surveyed) = survey(&["x"; 200].join(" "), |_| None);
        assert_eq!((sites.len(), surveyed.refusals.len()), (1, MOST_REFUSALS));
        assert_eq!(surveyed.survey.sites[0].hosts.len(), 200);
    }
}

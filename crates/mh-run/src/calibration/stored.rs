//! A file for each set of hosts that has been measured.

use std::collections::BTreeSet;

use mh_source::Diagnostic;
use rustc_hash::FxHashSet;

use super::Calibration;
use crate::machines::address;
use crate::store::{self, Digest, record};

const FOLDER: &str = "calibration";
const VERSION: u32 = 1;

/// Replaces what was stored of the same hosts, but for the other launchers' costs.
pub fn keep(mut calibration: Calibration) -> Result<Calibration, Diagnostic> {
    let mut digest = Digest::default();
    BTreeSet::from_iter(addresses(&calibration)).iter().for_each(|name| digest.add_text(name));
    let path = store::state_folder(FOLDER)?.join(digest.finish() + ".json");
    record::read(&path, VERSION)
        .into_iter()
        .for_each(|older| add_startups(&mut calibration, older));
    record::write(&path, VERSION, &calibration).map(|()| calibration)
}

fn add_startups(calibration: &mut Calibration, other: Calibration) {
    for startup in other.startups {
        if calibration.startups.iter().all(|known| known.name != startup.name) {
            calibration.startups.push(startup);
        }
    }
}

/// The one that knows the most of `hosts`, and the latest of such. The others that know any of
/// them add the hosts and the launchers that it lacks.
pub fn find<'a>(hosts: impl Iterator<Item = &'a str>) -> Option<Calibration> {
    let mut paths = store::entries(&store::state_folder(FOLDER).ok()?).peekable();
    paths.peek()?;
    let wanted = FxHashSet::from_iter(hosts.map(address));
    let all = paths.filter_map(|path| record::read::<Calibration>(&path, VERSION));
    let rated = all.map(|it| (addresses(&it).filter(|name| wanted.contains(name)).count(), it));
    let mut rated = Vec::from_iter(rated.filter(|(known, _)| *known > 0));
    rated.sort_by_key(|(known, it)| (*known, it.taken));
    let (_, mut best) = rated.pop()?;
    let mut known = FxHashSet::from_iter(addresses(&best));
    for (_, other) in rated.into_iter().rev() {
        let hosts = other.survey.sites.iter().flat_map(|site| &site.hosts);
        for mut host in hosts.filter(|host| known.insert(address(&host.name))).cloned() {
            host.speed *= best.reference / other.reference;
            best.survey.sites.first_mut()?.hosts.push(host);
        }
        add_startups(&mut best, other);
    }
    Some(best)
}

fn addresses(calibration: &Calibration) -> impl Iterator<Item = String> {
    calibration.survey.sites.iter().flat_map(|site| &site.hosts).map(|host| address(&host.name))
}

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
    let older = record::read::<Calibration>(&path, VERSION);
    for startup in older.into_iter().flat_map(|older| older.startups) {
        if calibration.startups.iter().all(|newer| newer.name != startup.name) {
            calibration.startups.push(startup);
        }
    }
    record::write(&path, VERSION, &calibration).map(|()| calibration)
}

/// The one that knows the most of `hosts`, and the latest of such.
pub fn find<'a>(hosts: impl Iterator<Item = &'a str>) -> Option<Calibration> {
    let mut paths = store::entries(&store::state_folder(FOLDER).ok()?).peekable();
    paths.peek()?;
    let wanted = FxHashSet::from_iter(hosts.map(address));
    let all = paths.filter_map(|path| record::read::<Calibration>(&path, VERSION));
    let rated = all.map(|it| (addresses(&it).filter(|name| wanted.contains(name)).count(), it));
    let best = rated.filter(|(known, _)| *known > 0).max_by_key(|(known, it)| (*known, it.taken));
    best.map(|(_, calibration)| calibration)
}

fn addresses(calibration: &Calibration) -> impl Iterator<Item = String> {
    calibration.survey.sites.iter().flat_map(|site| &site.hosts).map(|host| address(&host.name))
}

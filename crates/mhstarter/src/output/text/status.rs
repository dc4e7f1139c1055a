//! The hosts, and how busy they are.

use std::collections::BTreeMap;

use mh_model::hostlist;
use mh_model::platform::HostNames;
use mh_model::units::Bytes;
use mh_run::Machines;

use super::table;

pub fn status(machines: &Machines) -> String {
    let names = HostNames::new(&machines.platform);
    let rows = machines.offered.iter().map(|&id| {
        let host = machines.platform.host(id);
        let memory = host.memory.map_or("-".to_owned(), |bytes| Bytes(bytes).to_string());
        [
            names.label(id).into_owned(),
            rounded(host.offered_cores()),
            rounded(host.load_at(0.0)),
            memory,
        ]
    });
    let heading = ["host", "cpus", "load", "free memory"].map(String::from);
    let table = table([heading].into_iter().chain(rows), &[1, 2, 3]);
    // A host that could not be probed has had its warning.
    let out = machines.unreachable.iter().filter(|_| machines.queue.is_some());
    let mut by_cause: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (id, cause) in out {
        by_cause.entry(cause).or_default().push(&machines.platform.host(*id).name);
    }
    let lines =
        by_cause.into_iter().map(|(cause, names)| format!("\n{}: {cause}", hostlist::fold(names)));
    table + &String::from_iter(lines)
}

fn rounded(value: f64) -> String {
    ((value * 100.0).round() / 100.0).to_string()
}

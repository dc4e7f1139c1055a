//! Programs of others, as Debian builds them.

use std::fs;

use mh_learn::Operation;
use mh_learn::record::Recording;
use rustc_hash::FxHashMap;

use crate::support::{Bench, Mpi, replay};

/// Checks that each message was received, and that the traces replay.
fn check(recording: &Recording) {
    let (mut unreceived, mut longest) = (FxHashMap::<_, i64>::default(), 0.0_f64);
    for rank in 0..recording.ranks() {
        let mut computed = 0.0;
        for call in recording.calls(rank).map(Result::unwrap) {
            computed += call.computed;
            let (channel, change) = match call.operation {
                Operation::Send { to, tag, .. } => ((rank, to, tag), 1),
                Operation::Receive { from: Some(from), tag: Some(tag), request: None, .. }
                | Operation::Complete { received: Some((from, tag)), .. } => {
                    ((from, rank, tag), -1)
                }
                Operation::Unmodelled { name, .. } => panic!("{name} is not modelled"),
                _ => continue,
            };
            *unreceived.entry(channel).or_default() += change;
        }
        longest = longest.max(computed);
    }
    assert!(unreceived.len() >= 8 && unreceived.values().all(|&count| count == 0));
    assert!(replay(recording).seconds >= longest);
}

#[test]
#[ignore = "needs lammps and lammps-examples"]
fn lammps() {
    let bench = Bench::new(Mpi::Open);
    for input in ["melt/in.melt", "flow/in.flow.couette"] {
        let input = format!("/usr/share/lammps/examples/{input}");
        check(&bench.record(4, &["lmp", "-in", &input]));
    }
}

#[test]
#[ignore = "needs hpcc"]
fn hpcc() {
    let bench = Bench::new(Mpi::Open);
    let input = fs::read_to_string("/usr/share/doc/hpcc/examples/_hpccinf.txt").unwrap();
    fs::write(bench.folder.path().join("hpccinf.txt"), input.replacen("1000 ", "300 ", 1)).unwrap();
    check(&bench.record(4, &["hpcc"]));
    let results = fs::read_to_string(bench.folder.path().join("hpccoutf.txt")).unwrap();
    assert!(results.contains("Success=1"));
}

//! Polls, threads, children and failures, from `programs/process.c`.

use std::fs;
use std::io::ErrorKind;

use mh_learn::Operation;
use mh_learn::record::RecordError;
use rustc_hash::FxHashMap;

use crate::support::{BOTH, Bench, Mpi, assert_succeeded, calls, story};

fn benches() -> [Bench; 2] {
    BOTH.map(|mpi| Bench::with(mpi, "process.c"))
}

/// The program spends set amounts by the CPU clock, so the machine's speed does not matter.
#[test]
#[ignore = "needs MPI"]
fn work_counts_as_computing_and_waiting_does_not() {
    for bench in benches() {
        let recording = bench.record(2, &["./a.out", "polling"]);
        let expected = "recv 1 t0 r1, barrier 0B, barrier 0B, send 1 t0 0B, done r1 1 t0";
        assert_eq!(story(&recording, 0), expected);
        let computed = Vec::from_iter(calls(&recording, 0).iter().map(|call| call.computed));
        let [before_init, polling, between_polls, _, _, after_finalize] = computed[..] else {
            panic!("{computed:?}")
        };
        assert!(before_init > 0.049 && after_finalize > 0.049, "{computed:?}");
        assert!(between_polls > 0.199 && polling < between_polls / 2.0, "{computed:?}");
    }
}

#[test]
#[ignore = "needs MPI"]
fn threads_keep_their_records_apart() {
    for bench in benches() {
        let recording = bench.record(2, &["./a.out", "threads"]);
        let (mut pending, mut completed) = (FxHashMap::default(), [0; 5]);
        for call in calls(&recording, 1) {
            match call.operation {
                Operation::Send { to: 1, tag, bytes, request: Some(request), .. } => {
                    assert_eq!(bytes, 4 * u64::from(tag));
                    assert_eq!(pending.insert(request, None), None);
                }
                Operation::Receive { from: None, tag, request: Some(request), .. } => {
                    assert_eq!(pending.insert(request, tag.map(|tag| (1, tag))), None);
                }
                Operation::Complete { request, received } => {
                    assert_eq!(pending.remove(&request), Some(received));
                    completed[received.map_or(0, |(_, tag)| tag as usize)] += 1;
                }
                other => assert_eq!(other, Operation::End { idle: 0.0 }),
            }
        }
        assert_eq!(completed, [800, 200, 200, 200, 200]);
    }
}

#[test]
#[ignore = "needs MPI"]
fn shells_and_children_record_nothing() {
    for bench in benches() {
        let recording = bench.record(2, &["sh", "-c", "ls && ./a.out children && ls"]);
        assert_eq!(story(&recording, 0), "barrier 0B, barrier 0B");
        let said = fs::read_to_string(bench.folder.path().join("children")).unwrap();
        assert_eq!(said, "child\nchild\n");

        let (output, recording) = bench.run(2, &["sh", "-c", "ls"]);
        assert_succeeded(&output);
        assert!(matches!(recording, Err(RecordError::Empty)), "{recording:?}");
    }
}

#[test]
#[ignore = "needs MPI"]
fn a_death_or_a_lack_of_room_is_reported() {
    for bench in benches() {
        let (_, recording) = bench.run(2, &["./a.out", "death"]);
        assert!(matches!(recording, Err(RecordError::Unfinished { rank: 0 })), "{recording:?}");

        let (output, recording) = bench.run(2, &["./a.out", "no_room"]);
        assert_succeeded(&output);
        let Err(RecordError::Lost { rank: 0, cause }) = recording else { panic!("{recording:?}") };
        assert_eq!(cause.kind(), ErrorKind::FileTooLarge);
    }
}

#[test]
#[ignore = "needs MPI"]
fn ranks_that_each_think_themselves_alone_are_reported() {
    let bench = Bench { mpi: Mpi::Open, ..Bench::with(Mpi::Mpich, "process.c") };
    let (_, recording) = bench.run(2, &["./a.out", "children"]);
    assert!(matches!(recording, Err(RecordError::Repeated)), "{recording:?}");
}

#[test]
#[ignore = "needs MPI"]
fn the_recorder_of_another_mpi_says_so() {
    for (bench, other) in benches().into_iter().zip([Mpi::Mpich, Mpi::Open]) {
        let bench = Bench { recorder: other.recorder(), ..bench };
        let (output, _) = bench.run(1, &["./a.out", "children"]);
        assert!(!output.status.success());
        assert!(String::from_utf8_lossy(&output.stderr).contains("compiled for another MPI"));
    }
}

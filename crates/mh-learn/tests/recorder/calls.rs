//! Each kind of call, against what `programs/calls.c` does. Every recording is replayed too.

use std::collections::BTreeSet;

use mh_learn::Operation;
use mh_learn::record::Recording;

use crate::support::{BOTH, Bench, Mpi, calls, replay, story};

fn scene(
    mpis: &[Mpi],
    name: &str,
    expected: &[(u32, &str)],
    check: impl Fn(&Recording, &[String]),
) {
    for &mpi in mpis {
        let bench = Bench::with(mpi, "calls.c");
        let recording = bench.record(3, &["./a.out", name]);
        for &(rank, expected) in expected {
            assert_eq!(story(&recording, rank), expected, "rank {rank} under {mpi:?}");
        }
        check(&recording, &replay(&recording).notes);
    }
}

#[test]
#[ignore = "needs MPI"]
fn every_send_mode() {
    let sender = "barrier 0B, send 1 t1 96B, send 1 t2 8B, send 1 t3 12B buffered, send 1 t4 16B, \
        send 1 t5 20B r1, send 1 t6 24B r2, send 1 t7 28B buffered, send 1 t8 32B r3, \
        done r1, done r2, done r3, send 1 t9 36B r4";
    let receiver = "recv 0 t4 r1, recv 0 t8 r2, barrier 0B, recv 0 t1, recv 0 t2, recv 0 t3, \
        recv 0 t5, recv 0 t6, recv 0 t7, recv 0 t9, done r1 0 t4, done r2 0 t8";
    scene(&BOTH, "modes", &[(0, sender), (1, receiver), (2, "barrier 0B")], |_, _| {});
}

#[test]
#[ignore = "needs MPI"]
fn exchanges_and_persistent_requests_leave_out_missing_peers() {
    let end = "send 1 t1 4B r1, done r1, recv 1 t2 r2, done r2 1 t2, \
        send 1 t3 12B r3, done r3, send 1 t3 12B r4, done r4";
    let middle = "recv 0 t1 r1, send 2 t1 4B r2, done r1 0 t1, done r2, \
        recv 2 t2 r3, send 0 t2 8B r4, done r3 2 t2, done r4, \
        recv 0 t3 r5, send 2 t3 12B r6, done r5 0 t3, done r6, \
        recv 0 t3 r7, done r7 0 t3, send 2 t3 12B r8, done r8";
    scene(&BOTH, "edges", &[(0, end), (1, middle)], |recording, _| {
        let calls = calls(recording, 1);
        assert!(calls[0].computed > 0.0);
        assert!(calls[1..4].iter().all(|it| it.site == calls[0].site && it.computed == 0.0));
        assert_ne!(calls[4].site, calls[0].site);
    });
}

#[test]
#[ignore = "needs MPI"]
fn every_wait_test_and_probe() {
    let wildcards = (0..9).map(|tag| format!("recv * t* r{0}, done r{0} 2 t{tag}, ", tag + 1));
    let expected = String::from_iter(wildcards)
        + "recv 2 t9, recv 2 t10 r10, done r10 2 t10, recv 2 t11 r11, done r11 2 t11, \
           recv 1 t99 r12, done r12";
    scene(&BOTH, "waits", &[(0, &expected), (1, "")], |_, notes| {
        assert_eq!(notes, ["receives that were cancelled or never completed are left out"]);
    });
}

#[test]
#[ignore = "needs MPI"]
fn collectives_count_one_block() {
    let expected = |rooted, own| {
        format!(
            "bcast 4B @2, reduce 8B @1, allreduce 12B, scan 16B, scan 20B, reducescatter 24B, \
             reducescatter 12B, gather 28B, scatter 32B, gather {rooted}B, scatter {rooted}B, \
             allgather 36B, alltoall 40B, alltoallv 12B, alltoallv {own}B, alltoallv 8B, \
             alltoallv 12B, barrier 0B, allreduce 44B, alltoallv 12B"
        )
    };
    scene(&BOTH, "collectives", &[(0, &expected(12, 4)), (2, &expected(24, 24))], |_, _| {});
}

#[test]
#[ignore = "needs MPI"]
fn members_agree_on_communicators() {
    let expected = |rank, message| {
        format!(
            "allgather 8B, {message}, bcast 8B @1 c1[2 0], allreduce 4B, barrier 0B c2[0 1 2], \
             allreduce 4B, barrier 0B c3[0 1 2], allreduce 4B, allreduce 4B c4[0 1 2], grid 2, \
             allgather 8B c5[0 1 2], barrier 0B c6[{rank}], barrier 0B c7[{rank}]"
        )
    };
    let sender = expected(0, "send 2 t1 262144B c1[2 0]");
    let receiver = expected(2, "recv * t1 c1[2 0] r1, done r1 0 t1");
    scene(&BOTH, "communicators", &[(0, &sender), (2, &receiver)], |recording, _| {
        let ids = |rank| {
            BTreeSet::from_iter(calls(recording, rank).iter().filter_map(
                |it| match &it.operation {
                    Operation::Collective { comm, .. } => Some(comm.id),
                    _ => None,
                },
            ))
        };
        let shared = |a, b| ids(a).intersection(&ids(b)).count();
        assert_eq!((shared(0, 2), shared(0, 1)), (6, 5));
    });
}

#[test]
#[ignore = "needs MPI"]
fn other_calls_are_named_and_hide_what_they_call() {
    let expected = "MPI_File_open, MPI_File_write_at_all, MPI_File_close, MPI_Win_allocate, \
        MPI_Win_fence, MPI_Get_accumulate, MPI_Win_fence, MPI_Win_free, allgather 8B, \
        MPI_Intercomm_create, MPI_Barrier, allreduce 4B, grid 1, MPI_Ineighbor_allgather, MPI_Wait";
    scene(&BOTH, "unmodelled", &[(0, expected), (2, expected)], |recording, notes| {
        let first = &calls(recording, 0)[0].operation;
        assert!(matches!(first, Operation::Unmodelled { seconds, .. } if *seconds > 0.0));
        assert!(notes[0].contains("sleeps as long as they took: MPI_Barrier, MPI_File_close"));
    });
}

#[test]
#[ignore = "needs MPI"]
fn large_counts_and_persistent_collectives() {
    let expected = [
        (0, "send 1 t1 20B, allreduce 8B, allreduce 8B"),
        (1, "recv 0 t1, allreduce 8B, allreduce 8B"),
    ];
    scene(&[Mpi::Mpich], "version_four", &expected, |_, _| {});
}

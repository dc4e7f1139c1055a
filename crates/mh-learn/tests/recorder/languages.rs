//! One ring, through each way to reach MPI.

use std::collections::BTreeSet;

use crate::support::{BOTH, Bench, calls, story};

fn check_ring(bench: &Bench, words: &[&str]) {
    let [first, second] = [2, 3].map(|ranks| bench.record(ranks, words));
    let expected = "recv * t1 r1, send 1 t1 40B r2, done r1 2 t1, done r2, \
        recv * t2 r3, send 1 t2 40B r4, done r3 2 t2, done r4, \
        allgather 8B, allgather 8B c1[2 1 0], barrier 0B c1[2 1 0], barrier 0B c1[2 1 0]";
    assert_eq!(story(&second, 0), expected, "{:?}", bench.mpi);

    let sites = |recording, rank| Vec::from_iter(calls(recording, rank).iter().map(|it| it.site));
    assert_eq!(sites(&first, 0), sites(&second, 2));
    // The two barriers would be one site if those were in the binding.
    assert_eq!(BTreeSet::from_iter(sites(&first, 1)).len(), 8, "{:?}", bench.mpi);
}

fn check_built(compiler: &str, source: &str, flag: &str) {
    for mpi in BOTH {
        let bench = Bench::new(mpi);
        bench.build(&mpi.tool(compiler), source, &[flag]);
        check_ring(&bench, &["./a.out"]);
    }
}

#[test]
#[ignore = "needs MPI"]
fn c_plus_plus() {
    check_built("mpicxx", "ring.cpp", "-O0");
}

#[test]
#[ignore = "needs MPI"]
fn fortran_with_the_header() {
    check_built("mpifort", "ring.F90", "-DHEADER");
}

#[test]
#[ignore = "needs MPI"]
fn fortran_with_the_module() {
    check_built("mpifort", "ring.F90", "-DMODULE");
}

#[test]
#[ignore = "needs MPI"]
fn fortran_2008() {
    check_built("mpifort", "ring.F90", "-DF08");
}

#[test]
#[ignore = "needs MPI"]
fn a_program_that_loads_mpi_late() {
    for mpi in BOTH {
        let bench = Bench::new(mpi);
        bench.build(&mpi.tool("mpicxx"), "ring.cpp", &["-shared", "-fPIC", "-o", "ring.so"]);
        bench.build("cc", "loader.c", &["-ldl"]);
        check_ring(&bench, &["./a.out", "./ring.so"]);
    }
}

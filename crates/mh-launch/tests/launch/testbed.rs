//! Real ssh, MPI and Slurm on the testbed. These tests are ignored by default: they need root.

use std::process::Command;

use libtest_mimic::Trial;
use mh_launch::{MpiLibrary, detect_kind};
use mh_model::ProgramKind;

use crate::behaviour::{
    CHECKS, Setting, a_rank_with_its_own_group_is_stopped, rank_zero_gets_a_short_input,
};
use crate::driver::OUR_FAILURE;
use crate::sandbox::{Sandbox, finish, in_workspace};
use crate::{named, trial};

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, fn()); 5] = named![
        the_probe_reads_quota_and_load,
        ssh_behaves,
        open_mpi_behaves,
        mpich_behaves,
        slurm_behaves
    ];
    tests.map(|(name, test)| trial(format!("testbed::{name}"), test).with_ignored_flag(true)).into()
}

fn the_probe_reads_quota_and_load() {
    let sandbox = Sandbox::with_testbed("probe");
    sandbox.testbed(&["load", "h1", "4"]);
    sandbox.testbed(&["load", "h2", "1"]);
    let run = finish(&mut sandbox.driver(&["probe", "h1,h2,h3,h9"]), "");
    let expected = "h1 cpus 0.14 load 4\nh2 cpus 0.14 load 1\nh3 cpus 0.14 load 0\n\
                    cannot probe h9: ssh: Could not resolve hostname h9";
    assert!(run.output.starts_with(expected), "{run:?}");
}

/// `waived` names the checks that do not apply.
fn check_launcher(sandbox: &Sandbox, launcher: &str, waived: &[&str]) {
    let setting = Setting { sandbox, launcher, hosts: "h3,h1,h3" };
    let run = finish(&mut setting.script("echo $rank $(hostname)"), "");
    assert_eq!(run.sorted_lines(), ["0 h3", "1 h1", "2 h3"], "{run:?}");
    for (_, check) in CHECKS.iter().filter(|(name, _)| !waived.contains(name)) {
        check(&setting);
    }
}

fn ssh_behaves() {
    let sandbox = Sandbox::with_testbed("ssh");
    check_launcher(&sandbox, "ssh", &[]);
    a_rank_with_its_own_group_is_stopped(&Setting {
        sandbox: &sandbox,
        launcher: "ssh",
        hosts: "h1,localhost,h1",
    });
}

fn build_jacobi(sandbox: &Sandbox, library: MpiLibrary) {
    let jacobi = sandbox.path("jacobi");
    let mut compiler = Command::new(format!("mpicc.{}", library.launcher()));
    compiler.arg(in_workspace("examples/jacobi.c")).arg("-o").arg(&jacobi).arg("-lm");
    assert!(compiler.status().unwrap().success());
    assert_eq!(detect_kind(&jacobi), Some(ProgramKind::Mpi));
    assert_eq!(MpiLibrary::of(&jacobi), Some(library));
}

/// Builds the Jacobi example with `library`, and runs it as one job on `hosts`.
pub fn check_jacobi(sandbox: &Sandbox, library: MpiLibrary, launcher: &str, hosts: &str) {
    build_jacobi(sandbox, library);
    let mut driver = sandbox.driver(&[launcher, hosts, "./jacobi", "40", "2", "1"]);
    // MPICH 4.0 can hang as it ends, after its output.
    let run = finish(driver.env("TIMEOUT_MS", "60000").env("MPI", "1"), "");
    let found = run.output.split(' ').filter_map(|word| Some(word.split_once(':')?.0));
    assert_eq!(Vec::from_iter(found).join(","), hosts.replace("localhost", "front"), "{run:?}");
    assert_eq!(run.output.matches("loop").count(), 1, "{run:?}");
}

pub fn assert_jacobi_is_refused(sandbox: &Sandbox, launcher: &str, remedy: &str) {
    let run = finish(sandbox.driver(&[launcher, "h1,h2", "./jacobi"]).env("MPI", "1"), "");
    assert!(run.code == Some(OUR_FAILURE.into()) && run.errors.contains(remedy), "{run:?}");
}

fn open_mpi_behaves() {
    let sandbox = Sandbox::with_testbed("openmpi");
    check_launcher(&sandbox, "openmpi", &[]);
    check_jacobi(&sandbox, MpiLibrary::OpenMpi, "openmpi", "h2,localhost,h1,h2");
    assert_jacobi_is_refused(&sandbox, "mpich", "--launcher openmpi");
    assert_jacobi_is_refused(&sandbox, "slurm", "salloc");
}

fn mpich_behaves() {
    let sandbox = Sandbox::with_testbed("mpich");
    let hydras_own_ways = [
        "only_rank_zero_gets_the_input",
        "the_first_failure_stops_the_others",
        "a_killed_rank_gives_128_plus_its_signal",
    ];
    check_launcher(&sandbox, "mpich", &hydras_own_ways);
    let setting = Setting { sandbox: &sandbox, launcher: "mpich", hosts: "h3,h1,h3" };
    rank_zero_gets_a_short_input(&setting);
    assert_eq!(finish(&mut setting.script("[ $rank != 1 ] || exit 7"), "").code, Some(7));
    check_jacobi(&sandbox, MpiLibrary::Mpich, "mpich", "h2,h1,h2");
    assert_jacobi_is_refused(&sandbox, "openmpi", "--launcher mpich");
}

fn slurm_behaves() {
    let mut sandbox = Sandbox::with_testbed("slurm");
    sandbox.allocate();
    check_launcher(&sandbox, "slurm", &[]);
    for library in [MpiLibrary::OpenMpi, MpiLibrary::Mpich] {
        check_jacobi(&sandbox, library, "slurm", "h2,h1,h2");
    }
}

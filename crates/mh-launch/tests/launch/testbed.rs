//! Real ssh, MPI and Slurm on the testbed. These tests are ignored by default: they need root.

use std::env;
use std::fs::{self, File};
use std::process::Command;

use libtest_mimic::Trial;
use mh_launch::{MpiLibrary, detect_kind};
use mh_model::ProgramKind;
use rustix::process::Signal;

use crate::behaviour::{self, CHECKS, Setting, a_rank_with_its_own_group_is_stopped};
use crate::driver::{FLAG, OUR_FAILURE};
use crate::sandbox::{Finished, Sandbox, finish, in_workspace};
use crate::{named, trial};

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, fn()); 7] = named![
        the_probe_reads_quota_and_load,
        ssh_behaves,
        open_mpi_behaves,
        mpich_behaves,
        slurm_behaves,
        mpi_opens_one_session_for_each_daemon,
        a_dead_host_keeps_every_mpi_rank_from_starting,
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

/// Were a job's one rank pinned, that of a second job would be pinned to the same core.
fn check_that_ranks_are_not_pinned(sandbox: &Sandbox, launcher: &str) {
    let allowed = |launcher| {
        let words = [launcher, "localhost", "grep", "Cpus_allowed_list", "/proc/self/status"];
        finish(&mut sandbox.driver(&words), "").output
    };
    let free = allowed("local");
    assert!(free.contains(['-', ',']), "this test needs two cores: {free}");
    assert_eq!(allowed(launcher), free);
}

fn mpi_opens_one_session_for_each_daemon() {
    let sandbox = Sandbox::with_testbed("sessions");
    for (launcher, daemons) in [("openmpi", 2), ("mpich", 3)] {
        let before = sandbox.ssh_sessions();
        let run = finish(&mut sandbox.driver(&[launcher, "h3,h1,h1,localhost,h3", "cat"]), "fed");
        assert_eq!(
            (run.output.as_str(), sandbox.ssh_sessions() - before),
            ("fed", daemons),
            "{run:?}"
        );
    }
}

fn a_dead_host_keeps_every_mpi_rank_from_starting() {
    let sandbox = Sandbox::with_testbed("dead-host");
    for launcher in ["openmpi", "mpich"] {
        let run = finish(&mut sandbox.driver(&[launcher, "localhost,h1,h9", "touch", "began"]), "");
        assert!(run.errors.starts_with("cannot start on h9: ssh: Could not resolve"), "{run:?}");
        assert!(run.code == Some(OUR_FAILURE.into()) && !sandbox.path("began").exists());

        // Neither ssh's own status nor a daemon's death makes a run that has begun a failed start.
        let setting = Setting { sandbox: &sandbox, launcher, hosts: "h1,h2" };
        for script in ["exit 255", "[ $rank = 0 ] || kill -9 $PPID; sleep 600"] {
            let run = finish(&mut setting.script(script), "");
            assert!(run.code > Some(0) && !run.errors.contains("cannot start on"), "{run:?}");
        }
    }
    // A host without MPI answers, but its daemon never does.
    for daemon in ["/usr/bin/orted", "/usr/bin/hydra_pmi_proxy"] {
        sandbox.testbed(&["exec", "h3", "mount", "-n", "--bind", "/bin/false", daemon]);
    }
    for launcher in ["openmpi", "mpich"] {
        assert_eq!(finish(&mut sandbox.driver(&[launcher, "h1,h3", "true"]), "").code, Some(1));
    }
}

fn open_mpi_behaves() {
    let sandbox = Sandbox::with_testbed("openmpi");
    check_launcher(&sandbox, "openmpi", &[]);
    check_jacobi(&sandbox, MpiLibrary::OpenMpi, "openmpi", "h2,localhost,h1,h2");
    check_that_ranks_are_not_pinned(&sandbox, "openmpi");
    assert_jacobi_is_refused(&sandbox, "mpich", "--launcher openmpi");
    assert_jacobi_is_refused(&sandbox, "slurm", "salloc");
}

fn mpich_behaves() {
    let sandbox = Sandbox::with_testbed("mpich");
    let hydras_own_ways = [
        "user_signals_reach_the_ranks_and_the_run_goes_on",
        "the_first_failure_stops_the_others",
        "a_killed_rank_gives_128_plus_its_signal",
    ];
    check_launcher(&sandbox, "mpich", &hydras_own_ways);
    let setting = Setting { sandbox: &sandbox, launcher: "mpich", hosts: "h3,h1,h3" };
    let run = behaviour::signal_ranks(&setting, &[Signal::USR2, Signal::USR1], &["USR1"]);
    assert!(run.errors.contains("cannot pass SIGUSR2"), "{run:?}");
    for hosts in ["localhost,h1,localhost", "h1,localhost,h1", "localhost,localhost,localhost"] {
        let setting = Setting { hosts, ..setting };
        behaviour::only_rank_zero_gets_the_input(&setting);
        let run = finish(&mut setting.script("head -c 1"), &"x".repeat(3_000_000));
        assert_eq!((run.code, run.output.as_str()), (Some(0), "x"), "{run:?}");
    }
    fs::write(sandbox.path("long input"), "x".repeat(3_000_000)).unwrap();
    let mut command = setting.script("echo $rank $(wc -c)");
    command.env("HYDRA_LAUNCHER", "ssh").stdin(File::open(sandbox.path("long input")).unwrap());
    assert_eq!(finish(&mut command, "").sorted_lines(), ["0 3000000", "1 0", "2 0"]);
    assert_eq!(finish(&mut setting.script("[ $rank != 1 ] || exit 7"), "").code, Some(7));
    check_jacobi(&sandbox, MpiLibrary::Mpich, "mpich", "h2,h1,h2");
    check_that_ranks_are_not_pinned(&sandbox, "mpich");
    assert_jacobi_is_refused(&sandbox, "openmpi", "--launcher mpich");
}

/// The testbed's nodes have two CPUs.
fn check_a_job_of_one_task_with_several_cores(sandbox: &Sandbox) {
    let mut sbatch = sandbox.testbed_command();
    sbatch.args(["front", "sbatch", "--wait", "-n1", "-c2", "--nodelist=h1", "--output=said"]);
    let driver = format!("{} {FLAG}", env::current_exe().unwrap().display());
    sbatch.arg(format!("--wrap={driver} slurm h1,h1 printenv MHSTARTER_RANK"));
    let submitted = Finished::from(sbatch.current_dir(sandbox.path("")).output().unwrap());
    let output = fs::read_to_string(sandbox.path("said")).unwrap();
    let run = Finished { output, ..submitted };
    assert_eq!((run.code, run.sorted_lines()), (Some(0), vec!["0", "1"]), "{run:?}");
}

fn slurm_behaves() {
    let mut sandbox = Sandbox::with_testbed("slurm");
    sandbox.testbed(&["slurm"]);
    check_a_job_of_one_task_with_several_cores(&sandbox);
    sandbox.allocate();
    check_launcher(&sandbox, "slurm", &[]);
    for library in [MpiLibrary::OpenMpi, MpiLibrary::Mpich] {
        check_jacobi(&sandbox, library, "slurm", "h2,h1,h2");
    }
}

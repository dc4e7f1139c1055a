//! The `globus` launcher. The ignored tests submit to real gatekeepers on the testbed.

use std::fs;

use libtest_mimic::Trial;
use mh_launch::MpiLibrary;
use rustix::process::Signal;

use crate::behaviour::{self, CHECKS, Setting};
use crate::driver::OUR_FAILURE;
use crate::sandbox::{Sandbox, finish};
use crate::testbed::{assert_jacobi_is_refused, check_jacobi};
use crate::{named, trial};

pub fn trials() -> Vec<Trial> {
    let real: [(&str, fn()); 2] = named![plain_ranks_behave, mpi_ranks_form_one_job];
    let real =
        real.map(|(name, test)| trial(format!("globus::{name}"), test).with_ignored_flag(true));
    let name = "globus::a_multi_request_is_written_out_and_nothing_starts";
    real.into_iter()
        .chain([trial(name, a_multi_request_is_written_out_and_nothing_starts)])
        .collect()
}

fn setting(sandbox: &Sandbox) -> Setting<'_> {
    Setting { sandbox, launcher: "globus", hosts: "h1,h1,h1" }
}

fn a_multi_request_is_written_out_and_nothing_starts() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.driver(&["globus", "a,b", "touch", "started"]);
    command.env("CONTACTS", "east\nwest").env("FORWARD", "TAGS=red green");
    let run = finish(command.env("ARGUMENT", "(queue=long)"), "");
    assert_eq!(run.code, Some(OUR_FAILURE.into()));
    assert!(run.errors.starts_with("today's Globus cannot submit"), "{run:?}");
    let path = run.errors.split([' ', ';']).find(|word| word.ends_with(".rsl")).unwrap();
    let request = fs::read_to_string(path).unwrap();
    for part in [r#"(TAGS "red green")"#, r#"(queue="long")"#, "(resourceManagerContact="] {
        assert_eq!(request.matches(part).count(), 2, "{request}");
    }
    assert!(finish(command.env("DRY_RUN", "1"), "").output.contains(&request));
    // The stand-in for ssh, and one request.
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 2);
}

fn plain_ranks_behave() {
    let mut sandbox = Sandbox::with_testbed("globus");
    sandbox.open_gate("h1", "");
    let setting = setting(&sandbox);
    let mut command = setting.script("echo $rank $MHSTARTER_SIZE $(hostname) $ADDED");
    let run = finish(command.env("ARGUMENT", "(environment=(ADDED yes))"), "");
    assert_eq!(run.sorted_lines(), ["0 3 h1 yes", "1 3 h1 yes", "2 3 h1 yes"], "{run:?}");
    assert_eq!((run.code, run.errors.as_str()), (Some(0), ""));

    let shown = finish(command.env("DRY_RUN", "1").env("ARGUMENT", "-full-proxy"), "").output;
    assert!(shown.contains("(count=3)") && shown.ends_with(" -full-proxy\n"), "{shown}");
    for (variable, value, cause) in
        [("CONTACTS", "h2:2119", "connection to the server failed"), ("MPI", "1", "'jobtype'")]
    {
        let run = finish(setting.run(&["true"]).env(variable, value), "");
        assert!(run.code == Some(OUR_FAILURE.into()) && run.errors.contains(cause), "{run:?}");
    }

    let beyond_gram =
        ["rank_zero_can_read_a_terminal", "user_signals_reach_the_ranks_and_the_run_goes_on"];
    for (_, check) in CHECKS.iter().filter(|(name, _)| !beyond_gram.contains(name)) {
        check(&setting);
    }
    let run = behaviour::signal_ranks(&setting, &[Signal::USR1], &[]);
    assert!(run.errors.contains("cannot pass SIGUSR1"), "{run:?}");
    behaviour::a_rank_with_its_own_group_is_stopped(&setting);
}

fn mpi_ranks_form_one_job() {
    let mut sandbox = Sandbox::with_testbed("globus-mpi");
    sandbox.open_gate("h1", "mpirun.openmpi --allow-run-as-root --host h2,h3");
    check_jacobi(&sandbox, MpiLibrary::OpenMpi, "globus", "h2,h3");

    sandbox.open_gate("h2", "mpiexec.hydra -hosts h3,h1");
    assert_jacobi_is_refused(&sandbox, "globus", "that site's MPI");
    let mut command = setting(&sandbox).script("echo $rank $(wc -c); [ $rank != 1 ] || exit 7");
    let run = finish(command.env("MPI", "1"), &"x".repeat(300_000));
    assert_eq!(
        (run.code, run.sorted_lines()),
        (Some(7), vec!["0 300000", "1 0", "2 0"]),
        "{run:?}"
    );
    check_jacobi(&sandbox, MpiLibrary::Mpich, "globus", "h3,h1");

    sandbox.open_gate("h3", "mpirun.openmpi --allow-run-as-root --host h1,h2,h1");
    assert_jacobi_is_refused(&sandbox, "globus", "that site's MPI");
    sandbox.variables.insert("MPI", "1".into());
    behaviour::odd_arguments_arrive_unchanged(&setting(&sandbox));
    behaviour::killing_the_launcher_leaves_nothing_running(&setting(&sandbox));
}

//! Situations that have broken other launchers.

use std::fs;

use crate::support::{LAB, MHSTARTER, User, app, assert_mentions, placement};
use crate::testbed::{Testbed, reported_hosts};

const PLAN: &str = "mhstarter plan app.metapl --offline";

#[test]
fn twelve_free_cores_run_a_cube_of_eight() {
    let cubes = r#"<Mapping><Require test="round(size ^ (1 / 3)) ^ 3 == size"/></Mapping>"#;
    let user = User::with_app(r#"<CodeBlock time="n * 1s / size"/>"#, cubes);
    let ranks =
        |n: &str| user.json(&format!("{PLAN} --host a:4,b:4,c:4 -D n={n}"))["ranks"].clone();
    assert_eq!([ranks("100"), ranks("0.0001")], [8, 1]);
}

#[test]
fn where_every_host_is_busy_the_least_loaded_come_first() {
    let user = User::with_app(r#"<CodeBlock time="100s / size"/>"#, "");
    let busy = format!("{PLAN} --host c,b,a --load a=5 --load b=6 --load c=9");
    for (options, expected) in [("-n 1", "a"), ("-n 2", "a,b"), ("", "a,b,c")] {
        let placement = placement(&user.json(&format!("{busy} {options}")));
        let mut hosts = Vec::from_iter(placement.split(','));
        hosts.sort_unstable();
        assert_eq!(hosts.join(","), expected);
    }
}

#[test]
fn globus_needs_a_gatekeeper_and_writes_a_multi_request_out() {
    let (user, globus) = (User::with_app("", ""), "--launcher globus --offline");
    user.is_refused(
        &format!("mhstarter run app.metapl {globus} -- true"),
        125,
        &["no Globus gatekeeper"],
    );
    user.is_refused(&format!("mhstarter run examples/grid.metapl {globus} -n 6"), 125, &[".rsl"]);
    assert_mentions(&user.gets("cat *.rsl"), &["orion.example.org", "fab4.example.org"]);
}

#[test]
#[ignore = "needs root, cgroup v1, OpenSSH, MPICH and Open MPI"]
fn a_dead_host_is_planned_around_under_each_mpi() {
    let testbed = Testbed::up(2);
    for compiler in ["mpicc.openmpi", "mpicc.mpich"] {
        testbed.build_jacobi(compiler);
        let run =
            "run jacobi.metapl --offline --host h9,h1,h2 -D n=2000 -D repeat=10 --timeout 1min";
        let output = testbed.verb(&["front", "sh", "-c", &format!("{MHSTARTER} {run} 2>errors")]);
        assert_mentions(&testbed.front("cat", "errors"), &["planning again without h9"]);
        assert_eq!(reported_hosts(&output).len(), 2);
    }
}

#[test]
fn no_host_is_reached_behind_slurms_back() {
    let user = User::with_app(r#"<CodeBlock time="100s / size"/>"#, "");
    user.write("lab.metapl", LAB);
    let job = "SLURM_JOB_ID=1 SLURM_JOB_NODELIST=h[2-3] SLURM_JOB_CPUS_PER_NODE='1(x2)' mhstarter";
    let plan = user.json(&format!("{job} plan app.metapl --system lab.metapl"));
    assert_eq!((&*placement(&plan), &plan["launcher"]), ("h2,h3", &"slurm".into()));
    let words = ["not granted `h4`"];
    user.is_refused(&format!("{job} run app.metapl --offline --host h2,h4 -- true"), 125, &words);
}

#[test]
#[ignore = "needs root, cgroup v1, OpenSSH and Open MPI"]
fn what_only_another_host_can_tell_still_reaches_the_user() {
    let testbed = Testbed::up(1);
    fs::write(testbed.path("app.metapl"), app("", "")).unwrap();
    for (options, status, words) in [
        ("-- echo result >/dev/full", 1, "No space left"),
        ("--detach -- ./nonesuch", 125, "nonesuch"),
    ] {
        let line = format!("{MHSTARTER} run app.metapl --place h1 2>&1 {options}; echo status $?");
        assert_mentions(
            &testbed.verb(&["front", "sh", "-c", &line]),
            &[&format!("status {status}\n"), words],
        );
    }
}

use serde_json::{Value, json};

use crate::support::{MHSTARTER, User, assert_close, assert_mentions, placement, run_time};
use crate::testbed::Testbed;

const PING: &str = r#"<CodeBlock time="1s"/><If test="rank == 0"><Send to="1" dim="1MB"/></If>
    <If test="rank == 1"><Receive from="0"/></If>"#;

/// Of format 1: `a1` and `a2` are near one another, and `b1` is far and twice as fast.
fn measured(user: User) -> User {
    let host = |name: &str, speed: f64| json!({ "name": name, "speed": speed });
    let path = |latency: f64, bandwidth: f64| json!({ "latency": latency, "bandwidth": bandwidth, "burst": 0 });
    let near =
        json!({ "hosts": [host("a1", 4.1e9), host("a2", 3.95e9)], "within": path(2e-4, 1e7) });
    let content = json!({
        "taken": 5,
        "reference": 4e9,
        "survey": {
            "sites": [near, { "hosts": [host("b1", 8e9)], "within": null }],
            "crossings": [{ "sites": [0, 1], "path": path(0.01015, 1e6) }],
        },
        "startups": [{
            "name": "ssh", "delay": 3.0, "delay_for_host": 0.5, "work_for_host": 0.0, "work_for_rank": 0.0,
        }],
    });
    let stored = json!({ "version": 1, "content": content });
    user.write(".local/state/mhstarter/calibration/any.json", stored.to_string());
    user.write(".config/mhstarter/config.toml", r#"probe-command = 'printf "%s 1 0\n" "$@"'"#);
    user
}

fn plan(user: &User, options: &str) -> Value {
    user.json(&format!("mhstarter plan app.metapl --launcher ssh {options}"))
}

#[test]
fn measured_speeds_links_and_start_up_enter_a_plan() {
    let user = measured(User::with_app(PING, ""));
    let near = plan(&user, "--place a1,a2");
    assert_close(run_time(&near), 1.0 + 2e-4 + 0.1, 1e-4);
    assert_close(near["predicted"]["startup_s"].as_f64().unwrap(), 4.0, 1e-3);
    let far = plan(&user, "--host a1,b1,a2 --place b1,a2");
    assert_eq!(placement(&far), "b1,a2");
    assert_close(run_time(&far), 1.0 + 0.01015 + 1.0, 1e-4);
    assert_close(run_time(&plan(&user, "--place a1,a2 --offline")), 1.0 + 1e-4 + 0.008, 1e-4);
}

#[test]
fn the_written_system_predicts_offline_what_the_measurements_do() {
    let user = measured(User::with_app(PING, ""));
    user.gets("mhstarter status --host a1,b1,a2,new --to metapl >lab.metapl");
    assert_mentions(&user.read("lab.metapl"), &[r#"name="a[1-2],new""#, r#"speed="2""#]);
    let offline = plan(&user, "--system lab.metapl --offline --place b1,a2");
    assert_close(run_time(&offline), run_time(&plan(&user, "--place b1,a2")), 1e-9);
}

#[test]
fn a_later_setup_of_fewer_hosts_hides_nothing_of_an_earlier_one() {
    let user = measured(User::with_app(PING, ""));
    let sites = json!([{ "hosts": [{ "name": "a1", "speed": 1e9 }, { "name": "c1", "speed": 3e9 }], "within": null }]);
    let content = json!({ "taken": 6, "reference": 1e9, "survey": { "sites": sites, "crossings": [] }, "startups": [] });
    let stored = json!({ "version": 1, "content": content });
    user.write(".local/state/mhstarter/calibration/later.json", stored.to_string());
    let hosts = user.json("mhstarter status --host b1,c1")["hosts"].clone();
    assert_eq!([&hosts[0]["speed"], &hosts[1]["speed"]], [2, 3]);
    assert!(plan(&user, "--place a1,c1")["predicted"]["startup_s"].as_f64() > Some(4.0));
}

#[test]
fn times_from_a_machine_of_another_speed_carry_over() {
    let user = measured(User::with_app(r#"<CodeBlock time="1s"/>"#, ""));
    user.write(
        "app.metapl",
        user.read("app.metapl").replace("<Code>", r#"<Code referenceSpeed="12">"#),
    );
    let times =
        ["a1", "b1", "a1 --offline"].map(|host| run_time(&plan(&user, &format!("--place {host}"))));
    times
        .iter()
        .zip([3.0, 1.5, 1.0])
        .for_each(|(&found, expected)| assert_close(found, expected, 1e-9));
}

#[test]
fn declared_speeds_and_a_network_that_bypasses_tcp_stay() {
    let lab = r#"<System><Cluster name="c" kind="InfiniBand">
        <Node name="a1" speed="4"/><Node name="a2" speed="2"/></Cluster></System>"#;
    let user = measured(User::with_app(PING, lab));
    assert_close(run_time(&plan(&user, "--place a1,a2")), 0.5 + 1.2e-6 + 8e-5, 1e-6);
}

#[test]
fn setup_measures_this_machine_and_runs_nothing_of_the_users() {
    let user = User::with_app(r#"<CodeBlock time="1s"/>"#, "");
    assert_mentions(&user.gets("mhstarter setup app.metapl -- touch ran"), &["speed", "stored"]);
    assert!(!user.path("ran").exists());
    assert_eq!(user.json("mhstarter status")["hosts"][0]["speed"], 1);
}

#[test]
#[ignore = "needs root, cgroup v1, OpenSSH, MPICH, Open MPI and Slurm"]
fn setup_finds_a_shaped_network_and_times_each_launcher() {
    let testbed = Testbed::up_with(2, &[("TESTBED_RATE", "8mbit"), ("TESTBED_CPU", "40")]);
    testbed.verb(&["slurm"]);
    let setup = format!("{MHSTARTER} setup jacobi.metapl --hostfile hosts");
    testbed.front("env", &setup);
    testbed.front("salloc", &format!("-N2 {setup}"));
    testbed.build_jacobi("mpicc.mpich");
    testbed.front("env", &setup);

    let stored = testbed.verb(&["front", "sh", "-c", "cat mhstarter/calibration/*"]);
    let stored = &serde_json::from_str::<Value>(&stored).unwrap()["content"];
    let names = stored["startups"].as_array().unwrap().iter().map(|startup| &startup["name"]);
    assert_eq!(
        Vec::from_iter(names),
        ["mpich with MPICH", "slurm with Open MPI", "openmpi with Open MPI"]
    );
    // The shaper lets no more through, however fast or busy this machine is.
    assert!(stored["survey"]["sites"][0]["within"]["bandwidth"].as_f64().unwrap() < 2e6);
}

#[test]
#[ignore = "needs root, cgroup v1 and OpenSSH"]
fn a_host_that_lacks_our_executable_gets_a_copy() {
    let testbed = Testbed::up_with(1, &[("TESTBED_CPU", "80")]);
    // Each host has a `/run` of its own.
    testbed.front("cp", &format!("{MHSTARTER} /run/mhstarter"));
    assert_mentions(
        &testbed.front("/run/mhstarter", "setup jacobi.metapl --host h1"),
        &["h1", "stored"],
    );
}

//! The probe, on this machine and through a stand-in for ssh.

use std::fs;
use std::path::Path;

use libtest_mimic::Trial;
use mh_launch::{ProbeOptions, probe, this_machine};

use crate::sandbox::{Sandbox, finish};
use crate::{named, trial};

pub fn trials() -> Vec<Trial> {
    let tests: [(&str, fn()); 7] = named![
        this_machine_has_capacity_and_memory,
        results_keep_their_order_and_failures_name_their_cause,
        a_late_host_is_given_up_and_its_ssh_killed,
        the_grace_ends_the_wait_for_a_minority,
        connections_are_shared_unless_the_user_does_that,
        a_slow_host_holds_up_none_that_wait_their_turn,
        a_name_like_an_option_never_reaches_ssh,
    ];
    tests.map(|(name, test)| trial(format!("probe::{name}"), test)).into()
}

fn this_machine_has_capacity_and_memory() {
    for result in probe(&["localhost", &this_machine()], &ProbeOptions::default()) {
        let reading = result.unwrap();
        assert!(reading.cpus > 0.0 && reading.load >= 0.0 && reading.free_memory > Some(0));
    }
}

fn results_keep_their_order_and_failures_name_their_cause() {
    let many: Vec<String> = (0..20).map(|number| format!("n{number}")).collect();
    let hosts = format!("down,-v,{}", many.join(","));
    let run = finish(&mut Sandbox::new().driver(&["probe", &hosts]), "");
    let lines: Vec<&str> = run.output.lines().collect();
    assert_eq!(lines[0], "cannot probe down: ssh: connect to host down: No route to host");
    assert_eq!(lines[1], "cannot probe -v: that is not a host name");
    let read: Vec<&str> =
        lines[2..].iter().map(|line| line.split(" cpus ").next().unwrap()).collect();
    assert_eq!(read, many);
}

fn a_late_host_is_given_up_and_its_ssh_killed() {
    let sandbox = Sandbox::new();
    let run = finish(sandbox.driver(&["probe", "silent"]).env("DEADLINE_MS", "2000"), "");
    assert!(run.output.starts_with("cannot probe silent: no answer within"), "{run:?}");
    let ssh = fs::read_to_string(sandbox.path("silent.pid")).unwrap();
    assert!(!Path::new("/proc").join(ssh.trim()).exists());
}

fn the_grace_ends_the_wait_for_a_minority() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.driver(&["probe", "a,b,silent"]);
    let run = finish(command.env("DEADLINE_MS", "86400000").env("GRACE_MS", "10"), "");
    assert_eq!(run.output.matches(" cpus ").count(), 2, "{run:?}");
    assert!(run.output.contains("silent: no answer within"), "{run:?}");
}

fn a_slow_host_holds_up_none_that_wait_their_turn() {
    let hosts = String::from_iter((0..20).map(|number| format!(",n{number}")));
    let sandbox = Sandbox::new();
    let mut command = sandbox.driver(&["probe", &format!("silent{hosts}")]);
    let run = finish(command.env("DEADLINE_MS", "86400000").env("GRACE_MS", "3000"), "");
    assert!(run.output.starts_with("cannot probe silent: no answer within"), "{run:?}");
    assert_eq!(run.output.matches(" cpus ").count(), 20, "{run:?}");
}

fn a_name_like_an_option_never_reaches_ssh() {
    let sandbox = Sandbox::new();
    let run = finish(&mut sandbox.driver(&["probe", "-oProxyCommand=true,me@-v,a -v"]), "");
    assert_eq!(run.output.matches("that is not a host name").count(), 3, "{run:?}");
    assert!(!sandbox.path("ssh.log").exists());
}

fn connections_are_shared_unless_the_user_does_that() {
    let sandbox = Sandbox::new();
    finish(&mut sandbox.driver(&["probe", "localhost,plain,configured"]), "");
    let log = fs::read_to_string(sandbox.path("ssh.log")).unwrap();
    assert!(log.contains("-oControlPersist=600 -- plain exec sh"), "{log}");
    assert!(log.contains("-T -oBatchMode=yes -oServerAliveInterval=30 -oServerAliveCountMax=10 -- configured exec sh"), "{log}");
    assert!(!log.contains("localhost"), "{log}");
}

//! The `local` launcher, and the `ssh` launcher with a stand-in for ssh.

use std::fs;

use libtest_mimic::Trial;

use crate::behaviour::{CHECKS, Check, Setting};
use crate::driver::OUR_FAILURE;
use crate::sandbox::{Sandbox, finish};
use crate::{named, trial};

const SETTINGS: [(&str, &str, &str); 3] = [
    ("local", "local", "localhost,localhost,localhost"),
    ("ssh", "ssh", "b,a,b"),
    ("mixed", "ssh", "localhost,a,a"),
];

pub fn trials() -> Vec<Trial> {
    let plain_checks: [(&str, Check); 3] =
        named![ranks_know_their_place, ranks_may_clean_up, a_failure_outlasts_stubborn_ranks];
    let mut trials = Vec::new();
    for (label, launcher, hosts) in SETTINGS {
        trials.extend(CHECKS.into_iter().chain(plain_checks).map(|(name, check)| {
            let test = move || check(&Setting { sandbox: &Sandbox::new(), launcher, hosts });
            trial(format!("{label}::{name}"), test)
        }));
    }
    let others: [(&str, fn()); 4] = named![
        an_unreachable_host_keeps_every_rank_from_starting,
        bad_jobs_are_refused,
        a_dry_run_shows_the_command_and_starts_nothing,
        lines_from_different_hosts_do_not_mix,
    ];
    trials.extend(others.map(|(name, test)| trial(name, test)));
    trials
}

fn ranks_know_their_place(setting: &Setting) {
    let run = finish(&mut setting.script("echo $rank $MHSTARTER_SIZE $MHSTARTER_HOSTS"), "");
    assert_eq!(run.sorted_lines(), [0, 1, 2].map(|rank| format!("{rank} 3 {}", setting.hosts)));
}

/// Rank 2 fails once the others have run `prologue`.
fn fail_after(prologue: &str) -> String {
    format!(
        "if [ $rank = 2 ]; then until [ -e 0 ] && [ -e 1 ]; do sleep 0.01; done; exit 7; fi
         {prologue}; sleep 600 & : >$rank; wait"
    )
}

fn ranks_may_clean_up(setting: &Setting) {
    let run = finish(&mut setting.script(&fail_after("trap 'echo saved; exit 1' TERM")), "");
    assert_eq!(
        (run.code, run.output.as_str(), run.errors.as_str()),
        (Some(7), "saved\nsaved\n", "")
    );
}

fn a_failure_outlasts_stubborn_ranks(setting: &Setting) {
    assert_eq!(finish(&mut setting.script(&fail_after("trap '' TERM")), "").code, Some(7));
}

fn an_unreachable_host_keeps_every_rank_from_starting() {
    let sandbox = Sandbox::new();
    let run = finish(&mut sandbox.driver(&["ssh", "localhost,a,down", "touch", "started"]), "");
    assert_eq!(run.code, Some(OUR_FAILURE.into()));
    assert!(run.errors.starts_with("cannot start on down: ssh: connect to host down"), "{run:?}");
    assert!(!sandbox.path("started").exists());
}

fn bad_jobs_are_refused() {
    let sandbox = Sandbox::new();
    for (launcher, hosts, forwarded, message) in [
        ("local", "a", "PATH", "use `--launcher ssh`"),
        ("ssh", "-v", "PATH", "not a host name"),
        ("ssh", "me@-v", "PATH", "not a host name"),
        ("openmpi", "-oProxyCommand=true", "PATH", "not a host name"),
        ("mpich", "a -v", "PATH", "not a host name"),
        ("ssh", "a", "NO_SUCH_VARIABLE", "export it first"),
        ("ssh", "a", "a;b", "not a variable name"),
    ] {
        let run = finish(sandbox.driver(&[launcher, hosts, "true"]).env("FORWARD", forwarded), "");
        assert!(run.errors.contains(message), "{run:?}");
    }
    assert!(!sandbox.path("ssh.log").exists());
}

fn a_dry_run_shows_the_command_and_starts_nothing() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.driver(&["ssh", "localhost,a", "touch", "a file"]);
    let shown = finish(command.env("DRY_RUN", "1"), "").output;
    assert!(shown.contains("MHSTARTER_RANK=0 ") && shown.contains("-- a 'exec sh'"), "{shown}");
    assert_eq!(shown.matches("touch 'a file'\n").count(), 2, "{shown}");
    assert!(!sandbox.path("a file").exists());
    assert_eq!(fs::read_to_string(sandbox.path("ssh.log")).unwrap(), "-G -- a\n");
}

fn lines_from_different_hosts_do_not_mix() {
    let sandbox = Sandbox::new();
    let script = "i=0; while [ $i -lt 20000 ]; do echo abcdef; i=$((i + 1)); done";
    let run = finish(&mut sandbox.driver(&["ssh", "a,b", "sh", "-c", script]), "");
    assert!(run.output == "abcdef\n".repeat(40_000));
}

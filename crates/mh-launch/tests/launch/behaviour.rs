//! What every launcher must do. Each check runs three ranks.

use std::fs::File;
use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{self, OpenptFlags};

use crate::driver::OUR_FAILURE;
use crate::named;
use crate::sandbox::{Finished, Sandbox, assert_none_left, await_that, finish};

/// A launcher and the hosts of its ranks.
pub struct Setting<'a> {
    pub sandbox: &'a Sandbox,
    pub launcher: &'a str,
    pub hosts: &'a str,
}

impl Setting<'_> {
    pub fn run(&self, command: &[&str]) -> Command {
        self.sandbox.driver(&[&[self.launcher, self.hosts], command].concat())
    }

    /// Runs `script`, with its rank in `$rank`.
    pub fn script(&self, script: &str) -> Command {
        let rank = "rank=$MHSTARTER_RANK";
        self.run(&["sh", "-c", &format!("{rank}; {script}")])
    }

    /// Waits until each rank has made the file `stem.RANK`. Globus holds output back.
    fn await_ranks(&self, stem: &str) {
        let exists = |rank| self.sandbox.path(&format!("{stem}.{rank}")).exists();
        await_that(|| (0..3).all(exists), || "some rank has not started".into());
    }
}

pub type Check = fn(&Setting);

pub const CHECKS: [(&str, Check); 12] = named![
    odd_arguments_arrive_unchanged,
    variables_and_the_directory_arrive,
    only_rank_zero_gets_the_input,
    rank_zero_can_read_a_terminal,
    the_first_failure_stops_the_others,
    a_killed_rank_gives_128_plus_its_signal,
    a_bad_program_is_our_failure,
    signals_leave_nothing_running,
    ranks_that_ignore_signals_are_killed,
    killing_the_launcher_leaves_nothing_running,
    a_timeout_leaves_nothing_running,
    user_signals_reach_the_ranks_and_the_run_goes_on,
];

/// A long time to sleep, which also tells this sleep from every other.
fn unique_seconds() -> String {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    format!("9{:07}{:03}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed))
}

pub fn odd_arguments_arrive_unchanged(setting: &Setting) {
    let odd = ["x;y", "it's", "$HOME", "", ":", "a  b", "*", "\\", "é", "-am"];
    let run = finish(&mut setting.run(&[&["printf", "[%s]\\n"], &odd[..]].concat()), "");
    let mut expected: Vec<String> = odd.repeat(3).iter().map(|word| format!("[{word}]")).collect();
    expected.sort_unstable();
    assert_eq!(run.sorted_lines(), expected, "{run:?}");
}

fn variables_and_the_directory_arrive(setting: &Setting) {
    let mut command = setting.script(r#"echo "$TAGS|$GREETING|$OMP_NUM_THREADS|$(pwd -P)""#);
    let run = finish(command.env("FORWARD", "TAGS").env("TAGS", "red green"), "");
    let directory = setting.sandbox.path("").canonicalize().unwrap();
    let expected = format!("red green|it's \"$HOME\"|1|{}\n", directory.display());
    assert_eq!(run.output, expected.repeat(3), "{run:?}");
}

pub fn only_rank_zero_gets_the_input(setting: &Setting) {
    let mut command = setting.script("echo $rank $(wc -c); [ $rank != 1 ] || echo oh >&2");
    let run = finish(&mut command, &"x".repeat(300_000));
    assert_eq!(run.sorted_lines(), ["0 300000", "1 0", "2 0"], "{run:?}");
    // `mpirun` may add warnings of its own.
    assert!(run.code == Some(0) && run.errors.contains("oh\n"), "{run:?}");
}

fn rank_zero_can_read_a_terminal(setting: &Setting) {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let mut keyboard = File::from(pty::openpt(flags).unwrap());
    pty::unlockpt(&keyboard).unwrap();
    let path = pty::ptsname(&keyboard, Vec::new()).unwrap();
    let terminal = rustix::fs::open(path, OFlags::from(flags), Mode::empty()).unwrap();
    keyboard.write_all(b"typed\n").unwrap();
    let mut command = setting.script("read word; echo $rank $word");
    let run = finish(command.env("OWN_TERMINAL", "1").stdin(terminal), "");
    assert_eq!(run.sorted_lines(), ["0 typed", "1", "2"], "{run:?}");
}

fn the_first_failure_stops_the_others(setting: &Setting) {
    for failing in 0..3 {
        let seconds = unique_seconds();
        let all_run = format!("until [ $(ls {seconds}.* | wc -l) = 3 ]; do sleep 0.05; done");
        let script = format!(
            ": >{seconds}.$rank; if [ $rank = {failing} ]; then {all_run}; exit 7; fi; \
             sleep {seconds} & wait"
        );
        assert_eq!(finish(&mut setting.script(&script), "").code, Some(7));
        assert_none_left(&seconds);
    }
}

fn a_killed_rank_gives_128_plus_its_signal(setting: &Setting) {
    assert_eq!(finish(&mut setting.script("[ $rank != 2 ] || kill -9 $$"), "").code, Some(137));
}

fn a_bad_program_is_our_failure(setting: &Setting) {
    std::fs::write(setting.sandbox.path("notes"), "").unwrap();
    let cases = [("./absent", "install"), ("absent", "install"), ("./notes", "chmod +x")];
    for (program, remedy) in cases {
        let run = finish(&mut setting.run(&[program]), "");
        assert_eq!(run.code, Some(OUR_FAILURE.into()), "{run:?}");
        assert!(run.errors.contains(program) && run.errors.contains(remedy), "{run:?}");
    }
}

fn cancel(setting: &Setting, prologue: &str, signals: &[Signal]) -> Option<i32> {
    cancel_command(setting, |script| setting.script(&format!("{prologue} {script}")), signals)
}

/// Signals the launcher once its ranks run a script, checks that none is left, and gives the exit
/// code.
fn cancel_command(
    setting: &Setting,
    command: impl Fn(&str) -> Command,
    signals: &[Signal],
) -> Option<i32> {
    let seconds = unique_seconds();
    let script = format!("sleep {seconds} & : >{seconds}.$MHSTARTER_RANK; wait");
    let mut launcher = command(&script).spawn().unwrap();
    // Only Globus waits for the end of the input.
    launcher.stdin.take_if(|_| setting.launcher == "globus");
    setting.await_ranks(&seconds);
    for &signal in signals {
        kill_process(driver_of(Pid::from_child(&launcher)), signal).unwrap();
        thread::sleep(Duration::from_millis(50));
    }
    let code = launcher.wait().unwrap().code();
    assert_none_left(&seconds);
    code
}

/// On the testbed, the driver is the child of the process that we started.
fn driver_of(started: Pid) -> Pid {
    let id = started.as_raw_nonzero();
    let read = |file: String| std::fs::read_to_string(format!("/proc/{id}/{file}")).unwrap();
    if read("comm".into()) != "nsenter\n" {
        return started;
    }
    Pid::from_raw(read(format!("task/{id}/children")).trim().parse().unwrap()).unwrap()
}

fn signals_leave_nothing_running(setting: &Setting) {
    assert_eq!(cancel(setting, "", &[Signal::TERM]), Some(143));
    assert_eq!(cancel(setting, "", &[Signal::HUP]), Some(129));
    assert_eq!(cancel(setting, "", &[Signal::INT]), Some(130));
}

fn ranks_that_ignore_signals_are_killed(setting: &Setting) {
    assert_eq!(cancel(setting, "trap '' INT TERM;", &[Signal::INT, Signal::INT]), Some(130));
}

pub fn killing_the_launcher_leaves_nothing_running(setting: &Setting) {
    assert_eq!(cancel(setting, "", &[Signal::KILL]), None);
}

fn a_timeout_leaves_nothing_running(setting: &Setting) {
    let seconds = unique_seconds();
    let mut command = setting.script(&format!("sleep {seconds} & wait"));
    assert_eq!(finish(command.env("TIMEOUT_MS", "2500"), "").code, Some(124));
    assert_none_left(&seconds);
}

/// Sends `signals` to the launcher, and then has the ranks end. Those in `caught` must reach each.
pub fn signal_ranks(setting: &Setting, signals: &[Signal], caught: &[&str]) -> Finished {
    let stem = unique_seconds();
    let script = format!(
        "for name in USR1 USR2; do trap \": >{stem}-$name.$rank\" $name; done; : >{stem}.$rank
         until [ -e {stem}.end ]; do sleep 0.2; done 2>/dev/null; exit 0"
    );
    let launcher = setting.script(&script).stdin(Stdio::null()).spawn().unwrap();
    setting.await_ranks(&stem);
    for &signal in signals {
        kill_process(driver_of(Pid::from_child(&launcher)), signal).unwrap();
    }
    for name in caught {
        setting.await_ranks(&format!("{stem}-{name}"));
    }
    std::fs::write(setting.sandbox.path(&format!("{stem}.end")), "").unwrap();
    let run = Finished::from(launcher.wait_with_output().unwrap());
    assert_eq!(run.code, Some(0), "{run:?}");
    run
}

fn user_signals_reach_the_ranks_and_the_run_goes_on(setting: &Setting) {
    signal_ranks(setting, &[Signal::USR1, Signal::USR2], &["USR1", "USR2"]);
}

/// Needs `timeout`, which founds a process group.
pub fn a_rank_with_its_own_group_is_stopped(setting: &Setting) {
    let command = |script: &str| setting.run(&["timeout", "600", "sh", "-c", script]);
    assert_eq!(cancel_command(setting, command, &[Signal::TERM]), Some(143));
    assert_eq!(cancel_command(setting, command, &[Signal::KILL]), None);
}

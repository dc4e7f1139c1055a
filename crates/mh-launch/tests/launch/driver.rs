//! A small launcher: `probe HOSTS`, or `LAUNCHER HOSTS PROGRAM ARGUMENTS...`.
//!
//! Variables give the options: `FORWARD` names a variable to forward, `DEADLINE_MS` and `GRACE_MS`
//! limit a probe and `TIMEOUT_MS` a run, `DRY_RUN` only displays, and `OWN_TERMINAL` makes stdin
//! the controlling terminal. `ARGUMENT` goes to the launcher, and `MPI` says that the program may
//! use it. `CONTACTS` has a gatekeeper a line, which share the ranks equally.

use std::process::ExitCode;
use std::time::Duration;
use std::{env, io};

use mh_filters::rsl::Subjob;
use mh_launch::{Job, LaunchError, ProbeOptions};
use mh_model::{Command, Launcher, ProgramKind};

pub const FLAG: &str = "--drive";

/// The exit code for a failure of the launcher itself.
pub const OUR_FAILURE: u8 = 125;

pub fn main(arguments: &[String]) -> ExitCode {
    if env::var_os("OWN_TERMINAL").is_some() {
        rustix::process::setsid().unwrap();
        rustix::process::ioctl_tiocsctty(io::stdin()).unwrap();
    }
    let hosts = arguments[1].split(',').map(String::from).collect();
    let Some(launcher) = Launcher::ALL.into_iter().find(|known| known.name() == arguments[0])
    else {
        probe(hosts);
        return ExitCode::SUCCESS;
    };
    ExitCode::from(launch(launcher, hosts, &arguments[2..]).unwrap_or_else(|error| {
        eprintln!("{error}");
        OUR_FAILURE
    }))
}

fn time(variable: &str) -> Option<Duration> {
    env::var(variable).ok().map(|text| Duration::from_millis(text.parse().unwrap()))
}

fn probe(hosts: Vec<String>) {
    let deadline = time("DEADLINE_MS").unwrap_or(Duration::from_secs(60));
    let options = ProbeOptions { deadline, grace: time("GRACE_MS"), fan_out: 8 };
    for (host, result) in hosts.iter().zip(mh_launch::probe(&hosts, &options)) {
        match result {
            Ok(reading) => println!("{host} cpus {} load {}", reading.cpus, reading.load),
            Err(error) => println!("{error}"),
        }
    }
}

fn subjobs(hosts: &[String]) -> Vec<Subjob> {
    let contacts = env::var("CONTACTS").unwrap_or_default();
    let subjob = |contact: &str| Subjob {
        contact: Some(contact.to_owned()),
        first_host: hosts[0].clone(),
        count: hosts.len() / contacts.lines().count(),
        ..Subjob::default()
    };
    contacts.lines().map(subjob).collect()
}

fn launch(launcher: Launcher, hosts: Vec<String>, words: &[String]) -> Result<u8, LaunchError> {
    let environment = vec![("GREETING".into(), "it's \"$HOME\"".into())];
    let command = Command { path: words[0].clone(), arguments: words[1..].to_vec(), environment };
    let job = Job {
        kind: ProgramKind::Plain,
        threads_per_rank: Some(1),
        timeout: time("TIMEOUT_MS"),
        forwarded_variables: env::var("FORWARD").into_iter().collect(),
        launcher_arguments: env::var("ARGUMENT").into_iter().collect(),
        may_use_mpi: env::var_os("MPI").is_some(),
        subjobs: subjobs(&hosts),
        ..Job::new(command, hosts)
    };
    let launch = mh_launch::prepare(launcher, &job)?;
    if env::var_os("DRY_RUN").is_some() {
        print!("{launch}");
        return Ok(0);
    }
    Ok(launch.run()?.exit_code)
}

//! Running a launch: starting its processes, waiting for them, and leaving none behind.

mod daemons;
mod group;
mod guardian;
mod input;
mod relay;
mod remote;
mod reports;
mod shell;
pub(crate) mod signals;

use std::io::{self, Write};
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use self::group::Group;
use self::guardian::Guardian;
use self::remote::Session;
use crate::launch::{Process, Role, Submission};
use crate::{Ending, Launch, LaunchError, Outcome};

/// How long a rank may take to stop when asked. `ranks.sh` allows the same.
const RANK_GRACE: Duration = Duration::from_secs(3);

/// How long `mpirun` may take to stop its ranks.
const STARTER_GRACE: Duration = Duration::from_secs(15);

/// How long a gatekeeper may take to cancel a job and return its output.
const SUBMITTER_GRACE: Duration = Duration::from_secs(30);

/// The exit code after a timeout, as timeout(1) has it.
const TIMED_OUT: u8 = 124;

/// What the supervisor waits for.
enum Event {
    /// A member has ended, with this exit code.
    Ended(u8),
    /// A starter's daemon has failed with this exit code, and the starter has not noticed.
    DaemonFailed(u8),
    /// What remote ranks wrote could not be passed on.
    OutputLost(io::Error),
    /// We got this signal.
    Signalled(Signal),
}

/// A running part of the application. Dropping it kills what is left of it.
enum Member {
    Local(Group, Role),
    Remote(Session),
}

impl Member {
    fn ask_to_stop(&mut self, signal: Signal) {
        match self {
            Self::Local(group, Role::Rank) => group.signal_all(signal),
            // Its ssh clients must live on, to carry the order to the other hosts.
            Self::Local(group, Role::Starter) => group.signal_main(Signal::TERM),
            Self::Local(group, Role::Submitter) => group.signal_all(Signal::INT),
            Self::Remote(session) => session.ask_to_stop(),
        }
    }

    fn pass_on(&mut self, signal: Signal) {
        match self {
            Self::Local(group, Role::Rank) => group.signal_all(signal),
            Self::Local(group, Role::Starter) if group.main_takes(signal) => {
                group.signal_main(signal)
            }
            Self::Local(..) => {
                let name = signal_hook::low_level::signal_name(signal.as_raw()).unwrap_or_default();
                let _ =
                    writeln!(io::stderr(), "warning: the launcher cannot pass {name} to the ranks");
            }
            Self::Remote(session) => session.pass_on(signal),
        }
    }

    fn grace(&self) -> Duration {
        match self {
            Self::Local(_, Role::Starter) => STARTER_GRACE,
            Self::Local(_, Role::Submitter) => SUBMITTER_GRACE,
            Self::Local(_, Role::Rank) | Self::Remote(_) => RANK_GRACE,
        }
    }
}

pub(crate) fn run(launch: &Launch, on_start: impl FnOnce()) -> Result<Outcome, LaunchError> {
    let guardian = Guardian::start(launch).map_err(LaunchError::during("start /bin/sh"))?;
    // Until the ranks start, a signal may simply end us: the guardian clears up.
    let sessions = remote::connect(&launch.remote_hosts, &guardian)?;
    let (sender, events) = mpsc::channel();
    let connect = |daemons| daemons::Sessions::connect(daemons, &guardian, &sender);
    let _daemons = launch.daemons.as_ref().map(connect).transpose()?;

    let _watch =
        signals::Watch::start(sender.clone()).map_err(LaunchError::during("catch signals"))?;
    on_start();
    let mut members = Vec::new();
    for process in &launch.processes {
        members.push(start(process, &guardian, &sender)?);
    }
    if let Some(submission) = &launch.submission {
        return follow(submission, members, &events, launch.timeout);
    }
    for mut session in sessions {
        session.start_ranks(&sender).map_err(LaunchError::during("start remote ranks"))?;
        members.push(Member::Remote(session));
    }

    Ok(finish(members, &events, launch.timeout))
}

/// Like [`finish`], with the exit code that the ranks report through `globusrun`.
fn follow(
    submission: &Submission,
    mut members: Vec<Member>,
    events: &Receiver<Event>,
    timeout: Option<Duration>,
) -> Result<Outcome, LaunchError> {
    let errors = members.iter_mut().find_map(|member| match member {
        Member::Local(group, _) => group.main.stderr.take(),
        Member::Remote(_) => None,
    });
    let (errors, token) = (errors.expect("a submitter's are piped"), submission.token.clone());
    let reader = thread::Builder::new()
        .spawn(move || reports::extract(errors, &token, io::stderr()))
        .map_err(LaunchError::during("read from globusrun"))?;
    let mut outcome = finish(members, events, timeout);
    let reports = reader.join().unwrap_or_default();
    if outcome.ending == Ending::Ranks {
        outcome.exit_code = reports::exit_code(submission, &reports, outcome.exit_code)?;
    }
    Ok(outcome)
}

/// Waits for the run to end, and leaves no member behind.
fn finish(
    mut members: Vec<Member>,
    events: &Receiver<Event>,
    timeout: Option<Duration>,
) -> Outcome {
    let (mut outcome, running) = await_outcome(&mut members, events, timeout);
    if outcome.exit_code != 0 {
        let signal = match outcome.ending {
            Ending::Signal(signal) => Signal::from_named_raw(signal),
            Ending::Ranks | Ending::Timeout => None,
        };
        stop(&mut members, running, signal.unwrap_or(Signal::TERM), events);
    }
    // The last of the output is passed on only now.
    drop(members);
    for event in events.try_iter() {
        if let (Event::OutputLost(cause), 0) = (event, outcome.exit_code) {
            outcome.exit_code = report_loss(&cause);
        }
    }
    outcome
}

/// Gives the status that a rank on this machine would have had.
fn report_loss(cause: &io::Error) -> u8 {
    let _ = writeln!(io::stderr(), "error: cannot write the ranks' output: {cause}");
    1
}

fn start(
    process: &Process,
    guardian: &Guardian,
    events: &Sender<Event>,
) -> Result<Member, LaunchError> {
    let start = || {
        let mut command = process.invocation.command();
        command.stdin(if process.reads_input { input::for_local_reader() } else { Stdio::null() });
        if process.role == Role::Submitter {
            command.stderr(Stdio::piped());
        }
        let mut group = Group::spawn(command, process.role, guardian)?;
        if let Some(stdin) = group.main.stdin.take() {
            input::forward(stdin)?;
        }
        group.report_end(events.clone())?;
        Ok(Member::Local(group, process.role))
    };
    start().map_err(LaunchError::during(format!("start {}", process.invocation.program.display())))
}

/// Waits until all members succeed or something ends the run. Also tells how many still run.
fn await_outcome(
    members: &mut [Member],
    events: &Receiver<Event>,
    timeout: Option<Duration>,
) -> (Outcome, usize) {
    let mut running = members.len();
    let (start, mut outcome) = (Instant::now(), Outcome { exit_code: 0, ending: Ending::Ranks });
    while running > 0 && outcome.exit_code == 0 {
        let left = timeout.unwrap_or(Duration::MAX).saturating_sub(start.elapsed());
        let (exit_code, ending) = match events.recv_timeout(left) {
            Ok(Event::Ended(exit_code)) => {
                running -= 1;
                (exit_code, Ending::Ranks)
            }
            Ok(Event::DaemonFailed(exit_code)) => (exit_code, Ending::Ranks),
            Ok(Event::OutputLost(cause)) => (report_loss(&cause), Ending::Ranks),
            Ok(Event::Signalled(signal @ (Signal::USR1 | Signal::USR2))) => {
                members.iter_mut().for_each(|member| member.pass_on(signal));
                continue;
            }
            Ok(Event::Signalled(signal)) => {
                (signal_exit_code(signal.as_raw()), Ending::Signal(signal.as_raw()))
            }
            // The supervisor holds a sender, so the channel stays open.
            Err(_) => (TIMED_OUT, Ending::Timeout),
        };
        outcome = Outcome { exit_code, ending };
    }
    (outcome, running)
}

/// Asks once, and waits out the grace. A second signal would make `mpirun` abandon its ranks.
fn stop(members: &mut [Member], mut running: usize, signal: Signal, events: &Receiver<Event>) {
    let deadline = Instant::now() + members.iter().map(Member::grace).max().unwrap_or_default();
    for member in members.iter_mut() {
        member.ask_to_stop(signal);
    }
    while running > 0 {
        match events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(Event::Ended(_)) => running -= 1,
            Ok(Event::DaemonFailed(_) | Event::OutputLost(_) | Event::Signalled(_)) => {}
            Err(_) => return,
        }
    }
}

fn signal_exit_code(signal: i32) -> u8 {
    (128 + signal) as u8
}

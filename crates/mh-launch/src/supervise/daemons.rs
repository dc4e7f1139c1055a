//! Our side of `agent.sh` and `daemon.sh`: passing a starter's commands to the open sessions.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::ChildStdin;
use std::sync::mpsc::Sender;
use std::thread;
use std::time::Duration;

use rustix::fs::{CWD, Mode};
use rustix::process::Pid;

use super::guardian::Guardian;
use super::relay::Relay;
use super::shell::Shell;
use super::{Event, group, input};
use crate::LaunchError;
use crate::launch::Daemons;

/// A daemon also fails when its job does. The starter then has this long to give its own status.
const STARTER_HEAD_START: Duration = Duration::from_secs(3);

/// A session for each of the starter's daemons. Dropping it closes them.
pub(super) struct Sessions {
    shells: Vec<Shell>,
    /// The FIFO in which the agent names sessions. An empty line ends its reader.
    calls: File,
    /// These come last, so that they are dropped after the shells have ended.
    relays: Vec<Relay>,
}

/// A session that waits for its command.
struct Waiting {
    stdin: ChildStdin,
    reads_input: bool,
}

impl Sessions {
    /// Gets every host ready, or none. Sends an event if a daemon fails later.
    pub fn connect(
        daemons: &Daemons,
        guardian: &Guardian,
        events: &Sender<Event>,
    ) -> Result<Self, LaunchError> {
        let shells = daemons.hosts.iter().map(|host| Shell::open(host, &host.script, guardian));
        let mut shells = shells.collect::<Result<Vec<_>, _>>()?;
        for (shell, host) in shells.iter_mut().zip(&daemons.hosts) {
            shell.await_ready(host)?;
        }
        Self::serve(shells, daemons, events).map_err(LaunchError::during("serve the MPI starter"))
    }

    fn serve(shells: Vec<Shell>, daemons: &Daemons, events: &Sender<Event>) -> io::Result<Self> {
        let folder = daemons.folder.path().to_owned();
        let fifo = folder.join("calls");
        rustix::fs::mkfifoat(CWD, &fifo, Mode::RUSR | Mode::WUSR)?;
        let calls = File::options().read(true).write(true).open(fifo)?;
        let mut sessions = Self { shells, calls, relays: Vec::new() };
        let mut waiting = BTreeMap::new();
        for (number, (shell, host)) in sessions.shells.iter_mut().zip(&daemons.hosts).enumerate() {
            let ssh = &mut shell.0.main;
            // The daemon writes only to stderr, and descriptors are scarce on many hosts.
            ssh.stdout = None;
            if let (Some(stdin), Some(errors)) = (ssh.stdin.take(), ssh.stderr.take()) {
                sessions.relays.push(Relay::start(errors, io::stderr(), events.clone())?);
                waiting.insert(number, Waiting { stdin, reads_input: host.reads_input });
            }
            report_failure(Pid::from_child(ssh), events.clone())?;
        }
        let calls = sessions.calls.try_clone()?;
        thread::Builder::new().spawn(move || answer(calls, folder, waiting))?;
        Ok(sessions)
    }
}

impl Drop for Sessions {
    fn drop(&mut self) {
        let _ = self.calls.write_all(b"\n");
    }
}

/// The starter does not see the session, and would wait for ever for a daemon that never came up.
fn report_failure(ssh: Pid, events: Sender<Event>) -> io::Result<()> {
    let watch = move || {
        let exit_code = group::await_exit_code(ssh);
        if exit_code != 0 {
            thread::sleep(STARTER_HEAD_START);
            let _ = events.send(Event::DaemonFailed(exit_code));
        }
    };
    thread::Builder::new().spawn(watch).map(drop)
}

fn answer(calls: File, folder: PathBuf, mut waiting: BTreeMap<usize, Waiting>) {
    for number in BufReader::new(calls).lines().map_while(|line| line.ok()?.parse().ok()) {
        let Some(Waiting { mut stdin, reads_input }) = waiting.remove(&number) else { continue };
        // A session that gets no command fails, and that is reported.
        let _ = fs::read(folder.join(number.to_string()))
            .and_then(|command| stdin.write_all(&command))
            .and_then(|()| if reads_input { input::forward(stdin) } else { Ok(()) });
    }
}

//! Our side of the conversation with `ranks.sh`.

use std::io;
use std::sync::mpsc::Sender;

use rustix::process::Signal;

use super::guardian::Guardian;
use super::relay::Relay;
use super::shell::Shell;
use super::{Event, input};
use crate::LaunchError;
use crate::launch::RemoteHost;

/// Copies its stdin into a new FIFO, whose path is its verdict. The ranks' own session cannot
/// carry their input, since there the end of stdin means that the launcher is gone.
const FEEDER_SCRIPT: &str = r#"{
    fifo=${TMPDIR:-/tmp}/mhstarter-input-$token
    mkfifo -m 600 "$fifo" || exit
    trap '' PIPE
    echo "mhstarter: $fifo"
    read -r _ && [ -p "$fifo" ] && exec cat >"$fifo"
    rm -f "$fifo"
    exit
}
"#;

/// Hosts may share their temporary folder, so a process number would not make the path unique.
fn feeder_script() -> String {
    format!("token={:x}\n{FEEDER_SCRIPT}", fastrand::u64(..))
}

/// The ssh sessions that serve one host. Dropping it kills the host's ranks.
pub(super) struct Session {
    ranks: Shell,
    feeder: Option<Shell>,
    /// Where rank 0 finds its input, or empty.
    fifo: String,
    /// These come last, so that they are dropped after the shells have ended.
    relays: Vec<Relay>,
}

/// Gets every host ready, or none. No rank starts yet.
pub(super) fn connect(
    hosts: &[RemoteHost],
    guardian: &Guardian,
) -> Result<Vec<Session>, LaunchError> {
    let mut sessions =
        hosts.iter().map(|host| Session::open(host, guardian)).collect::<Result<Vec<_>, _>>()?;
    for (session, host) in sessions.iter_mut().zip(hosts) {
        session.await_ready(host)?;
    }
    Ok(sessions)
}

impl Session {
    fn open(host: &RemoteHost, guardian: &Guardian) -> Result<Self, LaunchError> {
        Ok(Self {
            ranks: Shell::open(host, &host.script, guardian)?,
            feeder: (host.reads_input && !input::is_null())
                .then(|| Shell::open(host, &feeder_script(), guardian))
                .transpose()?,
            fifo: String::new(),
            relays: Vec::new(),
        })
    }

    fn await_ready(&mut self, remote: &RemoteHost) -> Result<(), LaunchError> {
        self.ranks.await_ready(remote)?;
        if let Some(feeder) = &mut self.feeder {
            self.fifo = feeder.await_verdict(remote)?;
        }
        Ok(())
    }

    /// Lets the ranks start, and sends an event when they have all ended.
    pub fn start_ranks(&mut self, events: &Sender<Event>) -> io::Result<()> {
        let ssh = &mut self.ranks.0.main;
        if let (Some(output), Some(errors)) = (ssh.stdout.take(), ssh.stderr.take()) {
            self.relays = vec![
                Relay::start(output, io::stdout(), events.clone())?,
                Relay::start(errors, io::stderr(), events.clone())?,
            ];
        }
        self.ranks.send(&format!("{}\n", self.fifo));
        if let Some(feeder) = &mut self.feeder {
            feeder.send("\n");
            feeder.0.main.stdin.take().map_or(Ok(()), input::forward)?;
        }
        self.ranks.0.report_end(events.clone())
    }

    pub fn ask_to_stop(&mut self) {
        self.ranks.send("stop\n");
    }

    /// Passes on SIGUSR1 or SIGUSR2, by name, since the host's numbers may differ.
    pub fn pass_on(&mut self, signal: Signal) {
        self.ranks.send(if signal == Signal::USR1 { "USR1\n" } else { "USR2\n" });
    }
}

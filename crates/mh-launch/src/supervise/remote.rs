//! Our side of the conversation with `ranks.sh`.

use std::io::{self, Write};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use super::group::Group;
use super::guardian::Guardian;
use super::relay::Relay;
use super::{Event, input};
use crate::launch::{RemoteHost, Role};
use crate::{LaunchError, capture};

/// How long a host may take to become ready.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(60);

/// Starts a line of a script's own, as opposed to what login files print.
const VERDICT_PREFIX: &str = "mhstarter: ";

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
        let (host, verdict) = (remote.name.clone(), self.ranks.await_verdict(remote)?);
        LaunchError::check_program_verdict(&verdict, &remote.program, &host)?;
        match verdict.as_str() {
            "ready" => {}
            "no-directory" => {
                let directory = remote.directory.clone();
                return Err(LaunchError::DirectoryUnusable { directory, host });
            }
            other => return Err(LaunchError::HostFailed { host, cause: other.to_owned() }),
        }
        if let Some(feeder) = &mut self.feeder {
            self.fifo = feeder.await_verdict(remote)?;
        }
        Ok(())
    }

    /// Lets the ranks start, and sends an event when they have all ended.
    pub fn start_ranks(&mut self, events: &Sender<Event>) -> io::Result<()> {
        let ssh = &mut self.ranks.0.main;
        if let (Some(output), Some(errors)) = (ssh.stdout.take(), ssh.stderr.take()) {
            self.relays =
                vec![Relay::start(output, io::stdout())?, Relay::start(errors, io::stderr())?];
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
}

/// An ssh client with a shell at its far end.
struct Shell(Group);

impl Shell {
    fn open(host: &RemoteHost, script: &str, guardian: &Guardian) -> Result<Self, LaunchError> {
        let ssh = Group::spawn(capture::piped(host.shell.command()), Role::Rank, guardian);
        let mut shell = Self(ssh.map_err(LaunchError::during("run ssh"))?);
        shell.send(script);
        Ok(shell)
    }

    /// If ssh has gone, its exit tells more than the broken pipe does.
    fn send(&mut self, text: &str) {
        if let Some(stdin) = &mut self.0.main.stdin {
            let _ = stdin.write_all(text.as_bytes());
        }
    }

    fn await_verdict(&mut self, host: &RemoteHost) -> Result<String, LaunchError> {
        let deadline = Instant::now() + CONNECT_TIMEOUT;
        let has_verdict = |output: &[u8]| verdict(output).is_some();
        let answer = capture::read_until(&mut self.0.main, has_verdict, &|| deadline)
            .map_err(LaunchError::during("read from ssh"))?;
        verdict(&answer.output).ok_or_else(|| LaunchError::HostFailed {
            host: host.name.clone(),
            cause: if answer.late {
                format!("no answer within {} s", CONNECT_TIMEOUT.as_secs())
            } else {
                answer.complaint()
            },
        })
    }
}

fn verdict(output: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(output);
    let (_, rest) = text.split_once(VERDICT_PREFIX)?;
    Some(rest.split_once('\n')?.0.to_owned())
}

//! A script on another host, up to its verdict.

use std::io::Write;
use std::time::{Duration, Instant};

use super::group::Group;
use super::guardian::Guardian;
use crate::launch::{RemoteHost, Role};
use crate::{LaunchError, capture};

/// How long a host may take to become ready.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// Starts a line of a script's own, as opposed to what login files print.
const VERDICT_PREFIX: &str = "mhstarter: ";

/// An ssh client with a shell at its far end.
pub(super) struct Shell(pub Group);

impl Shell {
    pub fn open(host: &RemoteHost, script: &str, guardian: &Guardian) -> Result<Self, LaunchError> {
        let ssh = Group::spawn(capture::piped(host.shell.command()), Role::Rank, guardian);
        let mut shell = Self(ssh.map_err(LaunchError::during("run ssh"))?);
        shell.send(script);
        Ok(shell)
    }

    /// If ssh has gone, its exit tells more than the broken pipe does.
    pub fn send(&mut self, text: &str) {
        if let Some(stdin) = &mut self.0.main.stdin {
            let _ = stdin.write_all(text.as_bytes());
        }
    }

    /// Waits for the verdict of `readiness.sh`.
    pub fn await_ready(&mut self, remote: &RemoteHost) -> Result<(), LaunchError> {
        let (host, verdict) = (remote.name.clone(), self.await_verdict(remote)?);
        LaunchError::check_program_verdict(&verdict, &remote.program, &host)?;
        match verdict.as_str() {
            "ready" => Ok(()),
            "no-directory" => {
                let directory = remote.directory.clone();
                Err(LaunchError::DirectoryUnusable { directory, host })
            }
            other => Err(LaunchError::HostFailed { host, cause: other.to_owned() }),
        }
    }

    pub fn await_verdict(&mut self, host: &RemoteHost) -> Result<String, LaunchError> {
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

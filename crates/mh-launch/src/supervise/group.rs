//! A process together with its descendants.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::mpsc::Sender;
use std::thread;

use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions};

use super::guardian::Guardian;
use super::{Event, signal_exit_code, signals};
use crate::launch::Role;

/// The exit code of a process whose status the system has lost.
const UNKNOWN_FAILURE: u8 = 255;

/// A process in a group of its own, which is killed when dropped. Nothing is reaped before then,
/// so that a number cannot pass to a stranger while we might still signal it.
pub(super) struct Group {
    pub main: Child,
    /// A process that ends at once, and only lends the group its number. The guardian can so know
    /// of the group before a rank runs in it.
    founder: Option<Child>,
}

impl Group {
    pub fn spawn(mut command: Command, role: Role, guardian: &Guardian) -> io::Result<Self> {
        let mut founder = None;
        if role == Role::Rank {
            let child = Command::new("/bin/sh").args(["-c", ":"]).process_group(0).spawn()?;
            guardian.guard(founder.insert(child).id(), role)?;
        }
        command.process_group(founder.as_ref().map_or(0, |founder| founder.id().cast_signed()));
        let group = Self { main: command.spawn()?, founder };
        guardian.guard(group.main.id(), role)?;
        Ok(group)
    }

    /// Sends an event when the main process ends.
    pub fn report_end(&self, events: Sender<Event>) -> io::Result<()> {
        let main = Pid::from_child(&self.main);
        thread::Builder::new().spawn(move || events.send(Event::Ended(await_exit_code(main))))?;
        Ok(())
    }

    /// Whether the main process has provided for `signal`, and so would not die of it.
    pub fn main_takes(&self, signal: Signal) -> bool {
        // `srun` blocks the signals that one of its threads waits for.
        let process = self.main.id().to_string();
        ["SigCgt:", "SigBlk:"]
            .iter()
            .any(|mask| signals::is_in_mask(&process, mask, signal.as_raw()))
    }

    pub fn signal_main(&self, signal: Signal) {
        let _ = process::kill_process(Pid::from_child(&self.main), signal);
    }

    /// Also reaches a group that the main process has founded since, as `timeout` does.
    pub fn signal_all(&self, signal: Signal) {
        for leader in self.founder.iter().chain([&self.main]) {
            let _ = process::kill_process_group(Pid::from_child(leader), signal);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal_all(Signal::KILL);
        self.signal_main(Signal::KILL);
        for child in self.founder.iter_mut().chain([&mut self.main]) {
            let _ = child.wait();
        }
    }
}

pub(super) fn await_exit_code(child: Pid) -> u8 {
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    let status = rustix::io::retry_on_intr(|| process::waitid(WaitId::Pid(child), options));
    let exit_code = status.ok().flatten().and_then(|status| match status.exit_status() {
        Some(code) => Some(code as u8),
        None => status.terminating_signal().map(signal_exit_code),
    });
    exit_code.unwrap_or(UNKNOWN_FAILURE)
}

//! A small process that ends ours if we die without the chance to do so.

use std::io::{self, PipeWriter, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use crate::Launch;
use crate::launch::{Role, ScratchFile};

/// Collects pairs of a signal and a target. When its input ends, it removes the files that its
/// arguments name, and sends the signals.
const SCRIPT: &str = r#"
orders=
while read -r signal target; do orders="$orders $signal $target"; done
[ $# = 0 ] || rm -rf -- "$@"
set -- $orders
while [ $# -gt 0 ]; do kill -s "$1" -- "$2"; shift 2; done
"#;

/// A shell that waits on a pipe from us. The kernel closes the pipe however we die.
pub(super) struct Guardian {
    shell: Child,
    orders: PipeWriter,
}

impl Guardian {
    pub fn start(launch: &Launch) -> io::Result<Self> {
        let (input, orders) = io::pipe()?;
        let shell = Command::new("/bin/sh")
            .args(["-c", SCRIPT, "mhstarter-guardian"])
            .args(launch.files.iter().map(ScratchFile::path))
            .args(launch.daemons.iter().map(|daemons| daemons.folder.path()))
            .stdin(input)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // What kills our own group must spare it.
            .process_group(0)
            .spawn()?;
        Ok(Self { shell, orders })
    }

    /// Has the group that `leader` leads ended if we die.
    pub fn guard(&self, leader: u32, role: Role) -> io::Result<()> {
        let order = match role {
            Role::Rank => format!("KILL -{leader}\n"),
            Role::Starter => format!("TERM {leader}\n"),
            Role::Submitter => format!("INT -{leader}\n"),
        };
        (&self.orders).write_all(order.as_bytes())
    }
}

/// Dismisses the guardian, before its pipe closes.
impl Drop for Guardian {
    fn drop(&mut self) {
        let _ = self.shell.kill();
        let _ = self.shell.wait();
    }
}

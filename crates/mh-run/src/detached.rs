//! Runs that go on without the terminal that started them.
//!
//! Each has a numbered folder. Its supervisor holds a lock there for as long as it lives, so a
//! process number is never trusted after it may have passed to a stranger.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::Command;
use std::thread;
use std::time::Duration;

use mh_launch::Tail;
use mh_launch::queue::Submitted;
use mh_source::Diagnostic;
use rustix::process::{self, Pid, Signal};
use serde::{Deserialize, Serialize};

use crate::store::{self, record};

const FOLDER: &str = "detached";
const VERSION: u32 = 1;
const START_CHECK: Duration = Duration::from_millis(10);
const OUTPUT_CHECK: Duration = Duration::from_millis(100);

/// One detached run.
#[derive(Debug)]
pub struct Detached {
    /// What users call it by.
    pub number: u32,
    folder: PathBuf,
    /// Only the supervisor has it.
    lock: Option<File>,
}

/// What looks after the ranks.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Keeper {
    Supervisor { machine: String, process: i32 },
    Slurm(Submitted),
}

impl Detached {
    /// Starts the command that `supervisor` gives for a new number, and waits until that has
    /// [begun](Self::begin). What it has said so far goes to `errors`. There is no run if it
    /// ended first.
    pub fn start(
        supervisor: impl FnOnce(u32) -> io::Result<Command>,
        errors: &mut dyn Write,
    ) -> Result<Option<Self>, Diagnostic> {
        let parent = store::state_folder(FOLDER)?;
        let start = || {
            store::make_folder(&parent)?;
            let mut number = numbers().max().unwrap_or(0) + 1;
            while let Err(cause) = fs::create_dir(parent.join(number.to_string())) {
                number +=
                    (cause.kind() == io::ErrorKind::AlreadyExists).then_some(1).ok_or(cause)?;
            }
            let run = Self { number, folder: parent.join(number.to_string()), lock: None };
            run.spawn(supervisor(number)?, errors)
        };
        start().map_err(|cause| {
            Diagnostic::error(format!("cannot detach into `{}`: {cause}", parent.display()))
        })
    }

    fn spawn(self, mut supervisor: Command, errors: &mut dyn Write) -> io::Result<Option<Self>> {
        let mut child = supervisor
            .stdout(File::create(self.path("stdout"))?)
            .stderr(File::create(self.path("stderr"))?)
            .spawn()?;
        while child.try_wait()?.is_none() && self.keeper().is_none() {
            thread::sleep(START_CHECK);
        }
        io::copy(&mut File::open(self.path("stderr"))?, errors)?;
        if self.keeper().is_some() {
            return Ok(Some(self));
        }
        fs::remove_dir_all(&self.folder).map(|()| None)
    }

    /// The run of that number, or else the latest.
    pub fn find(number: Option<u32>) -> Result<Self, Diagnostic> {
        let parent = store::state_folder(FOLDER)?;
        let run =
            |number: u32| Self { number, folder: parent.join(number.to_string()), lock: None };
        let latest = numbers().filter(|&number| run(number).path("keeper.json").exists()).max();
        number.or(latest).map(run).filter(|run| run.folder.is_dir()).ok_or_else(|| {
            match number.zip(latest) {
                Some((number, latest)) => Diagnostic::error(format!("there is no run {number}"))
                    .help(format!(
                        "give the number that `--detach` printed; the latest is {latest}"
                    )),
                None => Diagnostic::error("no run has been detached")
                    .help("start one with `mhstarter run --detach`"),
            }
        })
    }

    /// Makes this process the supervisor. From now on, the end of the user's session is not ours.
    pub fn take_charge(&mut self) -> Result<(), Diagnostic> {
        if self.lock.is_none() {
            let lock = File::create(self.path("lock")).and_then(|it| it.lock().map(|()| it));
            self.lock = Some(lock.map_err(|cause| self.failure("lock", &cause))?);
            leave_session();
        }
        Ok(())
    }

    /// Tells the process that waits that the ranks are being started.
    pub fn begin(&self) -> Result<(), Diagnostic> {
        let machine = mh_launch::this_machine();
        self.hand_to(&Keeper::Supervisor { machine, process: std::process::id().cast_signed() })
    }

    /// Leaves the run to Slurm.
    pub fn begin_in_queue(&self, job: &Submitted) -> Result<(), Diagnostic> {
        leave_session();
        self.hand_to(&Keeper::Slurm(job.clone()))
    }

    fn hand_to(&self, keeper: &Keeper) -> Result<(), Diagnostic> {
        record::write(&self.path("keeper.json"), VERSION, keeper)
    }

    /// Notes the exit status, after the last of the output.
    pub fn end(self, status: u8) -> Result<(), Diagnostic> {
        record::write(&self.path("status.json"), VERSION, &status)
    }

    /// The job, if Slurm looks after the run.
    pub fn job(&self) -> Option<Submitted> {
        match self.keeper()? {
            Keeper::Slurm(job) => Some(job),
            Keeper::Supervisor { .. } => None,
        }
    }

    /// Copies the supervisor's output from its start until it has ended, and gives its exit status.
    /// There is none if it was killed.
    pub fn follow(&self, output: &mut dyn Write, errors: &mut dyn Write) -> io::Result<Option<u8>> {
        let paths = ["stderr", "stdout"].map(|name| self.path(name));
        let mut tails = [Tail::new(&paths[0], errors), Tail::new(&paths[1], output)];
        loop {
            let is_running = self.is_running();
            tails.iter_mut().try_for_each(Tail::copy_more)?;
            if !is_running {
                return Ok(record::read(&self.path("status.json"), VERSION));
            }
            thread::sleep(OUTPUT_CHECK);
        }
    }

    /// Has the supervisor stop the ranks, and waits for that. False if it had ended already.
    pub fn cancel(&self) -> Result<bool, Diagnostic> {
        let keeper = self.keeper().filter(|_| self.is_running());
        let Some(Keeper::Supervisor { machine, process }) = keeper else { return Ok(false) };
        if !mh_launch::is_this_machine(&machine) {
            let error = Diagnostic::error(format!("run {} was started on {machine}", self.number));
            return Err(error.help("log in there, and cancel it"));
        }
        let signalled = Pid::from_raw(process).map(|it| process::kill_process(it, Signal::TERM));
        if let Some(Err(cause)) = signalled.filter(|_| self.is_running()) {
            return Err(self.failure("cancel", &cause.into()));
        }
        while self.is_running() {
            thread::sleep(START_CHECK);
        }
        Ok(true)
    }

    fn is_running(&self) -> bool {
        File::open(self.path("lock")).is_ok_and(|lock| lock.try_lock_shared().is_err())
    }

    fn keeper(&self) -> Option<Keeper> {
        record::read(&self.path("keeper.json"), VERSION)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    fn failure(&self, verb: &str, cause: &io::Error) -> Diagnostic {
        Diagnostic::error(format!("cannot {verb} run {}: {cause}", self.number))
    }
}

/// Until then, Ctrl-C reaches us too, and nothing starts. It fails only for a group's leader.
fn leave_session() {
    let _ = process::setsid();
}

fn numbers() -> impl Iterator<Item = u32> {
    let folders = store::state_folder(FOLDER).into_iter().flat_map(|it| store::entries(&it));
    folders.filter_map(|folder| folder.file_name()?.to_str()?.parse().ok())
}

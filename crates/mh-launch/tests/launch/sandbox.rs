//! A place to run the driver in: a scratch directory, and either a stand-in ssh or the testbed.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use tempfile::TempDir;

use crate::driver;

pub struct Sandbox {
    directory: TempDir,
    /// The name of the testbed that is up, if any.
    testbed: Option<String>,
    /// For every driver on the testbed, such as those of its Slurm job or its gatekeeper.
    pub variables: BTreeMap<&'static str, String>,
}

impl Sandbox {
    /// Every host is this machine, behind the stand-in ssh.
    pub fn new() -> Self {
        let directory = TempDir::new().unwrap();
        let stand_in = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/launch/ssh");
        std::os::unix::fs::symlink(stand_in, directory.path().join("ssh")).unwrap();
        Self { directory, testbed: None, variables: BTreeMap::new() }
    }

    /// The driver runs on the front end of a new testbed, with hosts h1 to h3.
    pub fn with_testbed(name: &str) -> Self {
        let testbed = Some(format!("{name}-{}", std::process::id()));
        let sandbox =
            Self { directory: TempDir::new().unwrap(), testbed, variables: BTreeMap::new() };
        sandbox.testbed(&["up", "3"]);
        sandbox
    }

    /// Has the driver run in a Slurm job that holds every host.
    pub fn allocate(&mut self) {
        let mut salloc = self.testbed_command();
        let said = salloc.args(["front", "salloc", "--no-shell", "--exclusive", "-N3"]).output();
        let said = String::from_utf8(said.unwrap().stderr).unwrap();
        let granted = said.split_once("Granted job allocation ").expect(&said).1;
        self.variables.insert("SLURM_JOB_ID", granted.split_whitespace().next().unwrap().into());
    }

    /// Starts a gatekeeper on `host` that gives MPI jobs to `mpiexec`, and has the driver use it.
    pub fn open_gate(&mut self, host: &str, mpiexec: &str) {
        let mut testbed = self.testbed_command();
        let said =
            testbed.args(["globus", host]).args(mpiexec.split_whitespace()).output().unwrap();
        assert!(said.status.success(), "{said:?}");
        self.variables.insert("CONTACTS", String::from_utf8(said.stdout).unwrap());
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// Runs a verb of the testbed, which must succeed.
    pub fn testbed(&self, arguments: &[&str]) {
        assert!(
            self.testbed_command().args(arguments).status().unwrap().success(),
            "{arguments:?}"
        );
    }

    /// How many ssh sessions the testbed's hosts have served.
    pub fn ssh_sessions(&self) -> usize {
        let name = self.testbed.as_ref().expect("a testbed");
        let log =
            |host| fs::read_to_string(format!("/var/lib/mhtestbed-{name}/{host}.log")).unwrap();
        ["h1", "h2", "h3"].map(log).concat().matches("Starting session").count()
    }

    pub fn testbed_command(&self) -> Command {
        let mut command = Command::new(in_workspace("tests/testbed"));
        command.env("TESTBED_NAME", self.testbed.as_ref().expect("a testbed"));
        command
    }

    /// The driver, with all its streams piped.
    pub fn driver(&self, arguments: &[&str]) -> Command {
        let program = env::current_exe().unwrap();
        let mut command;
        if self.testbed.is_some() {
            command = self.testbed_command();
            command.arg("front").arg(program).envs(&self.variables);
        } else {
            let here = self.directory.path();
            command = Command::new(program);
            command.env("PATH", format!("{}:{}", here.display(), env::var("PATH").unwrap()));
            command.env("XDG_RUNTIME_DIR", here);
        }
        command.arg(driver::FLAG).args(arguments).current_dir(&self.directory);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if self.testbed.is_some() {
            let status = self.testbed_command().arg("down").status();
            assert!(thread::panicking() || status.unwrap().success());
        }
    }
}

pub fn in_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// What the driver printed, and how it ended.
#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub output: String,
    pub errors: String,
}

impl From<Output> for Finished {
    fn from(result: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: result.status.code(),
            output: text(result.stdout),
            errors: text(result.stderr),
        }
    }
}

impl Finished {
    pub fn sorted_lines(&self) -> Vec<&str> {
        let mut lines: Vec<&str> = self.output.lines().collect();
        lines.sort_unstable();
        lines
    }
}

pub fn finish(command: &mut Command, input: &str) -> Finished {
    let mut child = command.spawn().unwrap();
    let stdin = child.stdin.take();
    let result = thread::scope(|scope| {
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
        child.wait_with_output().unwrap()
    });
    result.into()
}

/// The processes whose command line holds `marker`.
pub fn processes_with(marker: &str) -> Vec<String> {
    let folders = fs::read_dir("/proc").unwrap().flatten();
    let lines = folders.filter_map(|folder| fs::read_to_string(folder.path().join("cmdline")).ok());
    lines.filter(|line| line.contains(marker)).collect()
}

/// A kill takes effect a moment after it is sent, so this waits a while before it fails.
pub fn assert_none_left(marker: &str) {
    let left = || processes_with(marker);
    await_that(|| left().is_empty(), || format!("left running: {:?}", left()));
}

pub fn await_that(holds: impl Fn() -> bool, complaint: impl Fn() -> String) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "{}", complaint());
        thread::sleep(Duration::from_millis(10));
    }
}

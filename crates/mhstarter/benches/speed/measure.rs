//! Runs commands in a scratch folder, and measures the whole process.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;
use wait4::Wait4;

use crate::simgrid;

pub const MHSTARTER: &str = env!("CARGO_BIN_EXE_mhstarter");
const METAPL: &str = env!("CARGO_BIN_EXE_metapl");
/// A command runs this often, or more often if it is quick, or less often if it is slow.
const RUNS: u32 = 3;
const QUICK: Duration = Duration::from_secs(1);
const SLOW: Duration = Duration::from_secs(20);

/// A folder with `examples/` and `models/` in it.
pub struct Bench(TempDir);

/// The least that a command took in any of its runs.
pub struct Cost {
    pub cpu: f64,
    pub wall: f64,
    pub megabytes: f64,
}

impl Bench {
    pub fn new() -> Self {
        let (folder, package) = (TempDir::new().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")));
        symlink(package.join("../../examples"), folder.path().join("examples")).unwrap();
        symlink(package.join("benches/speed/models"), folder.path().join("models")).unwrap();
        Self(folder)
    }

    pub fn write(&self, name: &str, content: &str) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    /// One of our commands, from words with single spaces between them.
    pub fn command(&self, line: &str) -> Command {
        let (program, arguments) = line.split_once(' ').unwrap();
        let mut command = Command::new(if program == "metapl" { METAPL } else { MHSTARTER });
        command.args(arguments.split(' ')).current_dir(&self.0);
        command
            .envs(["CONFIG", "CACHE", "STATE"].map(|it| (format!("XDG_{it}_HOME"), self.0.path())));
        command
    }

    pub fn once(&self, line: &str) -> Cost {
        self.run(&mut self.command(line))
    }

    pub fn time(&self, line: &str) -> Cost {
        self.best_of_several(self.command(line))
    }

    /// Times a command that takes `--json`, and returns its document too.
    pub fn document(&self, line: &str) -> (Cost, Value) {
        let cost = self.time(&format!("{line} --json"));
        (cost, serde_json::from_str(&self.read("stdout")).unwrap())
    }

    /// Converts to traces and times SimGrid on them. Returns its simulated seconds too.
    pub fn simgrid(&self, inputs: &str, ranks: u64) -> (Cost, f64) {
        self.once(&format!("metapl convert {inputs} --to trace -o ."));
        let cost = self.best_of_several(simgrid::smpirun(self.0.path(), ranks));
        (cost, simgrid::makespan(&self.read("stderr")))
    }

    pub fn best_of_several(&self, mut command: Command) -> Cost {
        let (start, mut best, mut runs) = (Instant::now(), self.run(&mut command), 1);
        while start.elapsed() < if runs < RUNS { SLOW } else { QUICK } {
            let cost = self.run(&mut command);
            best = Cost {
                cpu: best.cpu.min(cost.cpu),
                wall: best.wall.min(cost.wall),
                megabytes: best.megabytes.min(cost.megabytes),
            };
            runs += 1;
        }
        best
    }

    pub fn run(&self, command: &mut Command) -> Cost {
        let file = |name: &str| File::create(self.0.path().join(name)).unwrap();
        command.stdout(file("stdout")).stderr(file("stderr"));
        let start = Instant::now();
        let child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let ended = child.wait4().unwrap();
        let wall = start.elapsed().as_secs_f64();
        assert!(ended.status.success(), "{command:?} failed:\n{}", self.read("stderr"));
        let cpu = (ended.rusage.utime + ended.rusage.stime).as_secs_f64();
        Cost { cpu, wall, megabytes: ended.rusage.maxrss as f64 / 1e6 }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }
}

/// One of `run_s`, `startup_s` and `total_s`.
pub fn predicted(document: &Value, key: &str) -> f64 {
    document["predicted"][key].as_f64().unwrap()
}

/// Starts a Markdown table.
pub fn heading(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn milliseconds(seconds: f64) -> String {
    format!("{:.*} ms", usize::from(seconds < 0.1), seconds * 1e3)
}

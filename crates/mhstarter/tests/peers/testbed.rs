//! Real hosts on this machine, with the Jacobi example built for them.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::{fs, thread};

use tempfile::TempDir;

pub struct Testbed {
    name: String,
    folder: TempDir,
}

impl Testbed {
    /// Starts h1 and onwards. The working folder has `hosts`, `jacobi` and `jacobi.metapl`.
    pub fn up(hosts: u32) -> Self {
        Self::up_with(hosts, &[])
    }

    /// The same, with settings such as `TESTBED_RATE`.
    pub fn up_with(hosts: u32, settings: &[(&str, &str)]) -> Self {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        let testbed = Self {
            name: format!("commands-{}-{}", std::process::id(), STARTED.fetch_add(1, Relaxed)),
            folder: TempDir::new().unwrap(),
        };
        let folder = testbed.folder.path();
        fs::copy(in_workspace("examples/jacobi.metapl"), folder.join("jacobi.metapl")).unwrap();
        testbed.build_jacobi("mpicc.openmpi");
        let mut up = testbed.command();
        succeed(up.args(["up", &hosts.to_string()]).envs(settings.iter().copied()));
        fs::write(folder.join("hosts"), testbed.verb(&["hostfile"])).unwrap();
        testbed
    }

    pub fn build_jacobi(&self, compiler: &str) {
        let mut compiler = Command::new(compiler);
        compiler.arg("-O2").arg(in_workspace("examples/jacobi.c")).args(["-o", "jacobi", "-lm"]);
        assert!(compiler.current_dir(&self.folder).status().unwrap().success());
    }

    /// Runs a verb of the testbed, which must succeed, and returns its output.
    pub fn verb(&self, arguments: &[&str]) -> String {
        succeed(self.command().args(arguments))
    }

    /// A file of the working folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Runs a program on the front end, in the working folder.
    pub fn front(&self, program: &str, arguments: &str) -> String {
        self.verb(&Vec::from_iter(["front", program].into_iter().chain(arguments.split(' '))))
    }

    fn command(&self) -> Command {
        let mut command = Command::new(in_workspace("tests/testbed"));
        command.env("TESTBED_NAME", &self.name).current_dir(&self.folder);
        for kind in ["CONFIG", "CACHE", "STATE"] {
            command.env(format!("XDG_{kind}_HOME"), self.folder.path());
        }
        command
    }
}

impl Drop for Testbed {
    fn drop(&mut self) {
        let status = self.command().arg("down").status();
        assert!(thread::panicking() || status.unwrap().success());
    }
}

/// The host of each rank, as the Jacobi example reports them.
pub fn reported_hosts(output: &str) -> Vec<&str> {
    output.split_whitespace().filter_map(|word| Some(word.split_once(':')?.0)).collect()
}

fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn in_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

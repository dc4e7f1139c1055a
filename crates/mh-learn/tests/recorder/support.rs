//! Builds, runs and records programs, and shows their calls as text.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::OnceLock;

use hesse::{Simulation, Submission};
use mh_filters::{platform, trace};
use mh_learn::record::{self, FOLDER_VARIABLE, NEVER_AWAITED, RecordError, Recording};
use mh_learn::{Call, Communicator, Operation};
use mh_model::platform::{Host, System};
use tempfile::TempDir;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mpi {
    Open,
    Mpich,
}

pub const BOTH: [Mpi; 2] = [Mpi::Open, Mpi::Mpich];

impl Mpi {
    pub fn tool(self, name: &str) -> String {
        format!("{name}.{}", ["openmpi", "mpich"][self as usize])
    }

    pub fn recorder(self) -> &'static Path {
        static BUILT: [OnceLock<PathBuf>; 2] = [const { OnceLock::new() }; 2];
        BUILT[self as usize].get_or_init(|| {
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(self.tool("recorder"));
            record::compile(self.tool("mpicc").as_ref(), &path).unwrap_or_else(|it| panic!("{it}"));
            path
        })
    }
}

/// A folder in which programs are built and run.
pub struct Bench {
    pub mpi: Mpi,
    pub recorder: &'static Path,
    pub folder: TempDir,
}

impl Bench {
    pub fn new(mpi: Mpi) -> Self {
        Self { mpi, recorder: mpi.recorder(), folder: TempDir::new().unwrap() }
    }

    /// One that has the C program `source` as `./a.out`.
    pub fn with(mpi: Mpi, source: &str) -> Self {
        let bench = Self::new(mpi);
        bench.build(&mpi.tool("mpicc"), source, &["-pthread"]);
        bench
    }

    pub fn build(&self, compiler: &str, source: &str, flags: &[&str]) {
        let programs = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recorder/programs");
        let mut command = Command::new(compiler);
        command.arg(programs.join(source)).args(flags).current_dir(&self.folder);
        assert_succeeded(&command.output().unwrap());
    }

    /// Each run has a folder of its own for the recording.
    pub fn run(&self, ranks: u32, words: &[&str]) -> (Output, Result<Recording, RecordError>) {
        let files = TempDir::new_in(&self.folder).unwrap().keep();
        let mut command = Command::new("timeout");
        command.args(["-k", "5", "300", &self.mpi.tool("mpirun"), "-n", &ranks.to_string()]);
        if self.mpi == Mpi::Open {
            command.args(["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]);
        }
        command.arg("env").arg(format!("LD_PRELOAD={}", self.recorder.display()));
        command.arg(format!("{FOLDER_VARIABLE}={}", files.display()));
        let output = command.args(words).current_dir(&self.folder).output().unwrap();
        (output, Recording::open(&files))
    }

    pub fn record(&self, ranks: u32, words: &[&str]) -> Recording {
        let (output, recording) = self.run(ranks, words);
        assert_succeeded(&output);
        let recording = recording.unwrap();
        assert_eq!(recording.ranks(), ranks);
        recording
    }
}

#[track_caller]
pub fn assert_succeeded(output: &Output) {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

pub fn calls(recording: &Recording, rank: u32) -> Vec<Call> {
    recording.calls(rank).collect::<Result<_, _>>().unwrap()
}

/// The calls of `rank` before its end, such as `send 1 t3 12B r1, done r1`. Requests, and
/// communicators other than the world, are numbered as they appear.
pub fn story(recording: &Recording, rank: u32) -> String {
    let mut calls = calls(recording, rank);
    assert_eq!(calls.pop().unwrap().operation, Operation::End { idle: 0.0 });
    let (mut requests, mut comms) = (Vec::new(), Vec::new());
    let mut under = |request| match request {
        None => String::new(),
        Some(NEVER_AWAITED) => " buffered".to_owned(),
        Some(request) => format!(" r{}", number(&mut requests, request)),
    };
    let mut on = |comm: Communicator| match comm.id {
        0 => String::new(),
        id => format!(" c{}{:?}", number(&mut comms, id), comm.members).replace(", ", " "),
    };
    let or_any = |it: Option<u32>| it.map_or("*".to_owned(), |it| it.to_string());
    let steps = calls.into_iter().map(|call| match call.operation {
        Operation::Send { to, tag, bytes, comm, request } => {
            format!("send {to} t{tag} {bytes}B{}{}", on(comm), under(request))
        }
        Operation::Receive { from, tag, comm, request } => {
            format!("recv {} t{}{}{}", or_any(from), or_any(tag), on(comm), under(request))
        }
        Operation::Complete { request, received } => {
            let received = received.map(|(from, tag)| format!(" {from} t{tag}"));
            format!("done{}{}", under(Some(request)), received.unwrap_or_default())
        }
        Operation::Collective { kind, root, bytes, comm } => {
            let root = if root > 0 { format!(" @{root}") } else { String::new() };
            format!("{} {bytes}B{root}{}", kind.name(), on(comm))
        }
        Operation::Grid { dimensions } => format!("grid {dimensions}"),
        Operation::Unmodelled { name, .. } => name.to_owned(),
        Operation::End { .. } => panic!("it ends twice"),
    });
    Vec::from_iter(steps).join(", ")
}

fn number(seen: &mut Vec<u64>, id: u64) -> usize {
    if !seen.contains(&id) {
        seen.push(id);
    }
    1 + seen.iter().position(|&it| it == id).unwrap()
}

/// The traces of a recording, which have been replayed to their end.
pub struct Replay {
    pub folder: TempDir,
    pub notes: Vec<String>,
    pub seconds: f64,
}

/// Each rank is on a host of its own, of speed 2.
pub fn replay(recording: &Recording) -> Replay {
    let ranks = recording.ranks();
    let hosts = (0..ranks).map(|rank| Host { speed: 2.0, ..Host::new(format!("h{rank}")) });
    let (hosts, folder) = (System::of_hosts(hosts.collect()).platform(), TempDir::new().unwrap());
    let notes =
        record::write_traces(recording, &hosts, &Vec::from_iter(0..ranks), folder.path()).unwrap();

    let file = |name| folder.path().join(name);
    let program = trace::Traces::read(&file(trace::INDEX)).unwrap().program;
    let platform = platform::read(&file(trace::PLATFORM)).unwrap();
    let placement = trace::read_placement(&file(trace::HOSTFILE), &platform, ranks).unwrap();
    let outcome = Simulation::new(&platform).submit(Submission::new(&program, &placement)).run();
    Replay { folder, notes, seconds: outcome.unwrap().applications[0].prediction.run }
}

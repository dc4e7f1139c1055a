//! Where trials are run and measured.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, iter};

use mh_launch::{Job, MpiLibrary};
use mh_learn::fit::{Profile, Trial};
use mh_learn::record::{FOLDER_VARIABLE, RecordError, Recording};
use mh_model::{Command, HostId, Launcher, ProgramKind, Waiting};
use mh_source::Diagnostic;

use super::ledger::Allowance;
use super::mirror::Mirror;
use super::scratch::Scratch;
use super::start::{self, End};
use super::streams::Streams;
use super::{Lesson, Progress, Setting, Stop, Verdict, during, plain, recorder};
use crate::launcher::{LauncherWish, starts_mpi};
use crate::{Config, Machines, Result};

/// The scratch folder's names for the recorder, the present trial, and the largest one's notes.
const RECORDER: &str = "recorder.so";
const TRIAL: &str = "trial";
const LARGEST: &str = "largest";

/// What is known of the program's use of MPI.
#[derive(Clone, Copy, PartialEq)]
enum Nature {
    /// Its file shows none, but a script or an interpreter may load it.
    Unknown,
    Plain,
    /// One that only loads MPI is not sure to call it.
    Mpi {
        library: Option<MpiLibrary>,
        is_sure: bool,
    },
}

/// The recording of the largest trial that succeeded.
pub struct Largest {
    pub setting: Setting,
    pub placement: Vec<HostId>,
    pub folder: PathBuf,
}

pub struct Bench<'a> {
    lesson: &'a Lesson,
    machines: &'a Machines,
    progress: &'a dyn Fn(Progress<'_>),
    wish: LauncherWish,
    /// The MPI that the program's own file names.
    linked: Option<MpiLibrary>,
    nature: Nature,
    mirror: Mirror,
    /// The variables of every rank, as `-x` takes them.
    variables: Vec<String>,
    streams: Streams,
    largest: Option<Largest>,
    scratch: Scratch,
}

impl<'a> Bench<'a> {
    /// Checks all that can be checked without a trial. Gives `commands` as the trials run them.
    pub fn set_up(
        lesson: &'a Lesson,
        machines: &'a Machines,
        config: &Config,
        commands: &[Command],
        progress: &'a dyn Fn(Progress<'_>),
    ) -> Result<(Self, Vec<Command>)> {
        let program = find_program(commands, machines)?;
        let is_elsewhere =
            |&id: &HostId| !mh_launch::is_this_machine(&machines.platform.host(id).name);
        let is_remote = machines.offered.iter().any(is_elsewhere);
        let scratch = Scratch::new(lesson.copying.scratch.as_deref(), is_remote)?;
        let mut mirror = Mirror::new(scratch.path().join(TRIAL).join("root"), &lesson.copying)?;
        let commands = commands.iter().map(|command| Ok(mirror.command(command)?));
        let commands = commands.collect::<Result<_>>()?;
        let forwarded = lesson.launch.forwarded_variables.iter().map(|it| Ok(mirror.variable(it)?));
        let variables = forwarded.collect::<Result<_>>()?;
        let mut bench = Self {
            lesson,
            machines,
            progress,
            wish: LauncherWish { demanded: lesson.launcher, configured: config.launcher },
            linked: program.as_deref().and_then(MpiLibrary::of),
            nature: Nature::Unknown,
            mirror,
            variables,
            streams: Streams::new(scratch.path(), lesson.copying.limit, progress)?,
            largest: None,
            scratch,
        };
        let is_linked =
            program.as_deref().and_then(mh_launch::detect_kind) == Some(ProgramKind::Mpi);
        match (is_linked, &lesson.mpicc) {
            (true, _) => bench.turn_to_mpi(bench.linked, true)?,
            (false, Some(named)) => drop(recorder::find_compiler(Some(named), None)?),
            (false, None) => {}
        }
        Ok((bench, commands))
    }

    pub fn is_mpi(&self) -> bool {
        matches!(self.nature, Nature::Mpi { .. })
    }

    pub fn largest(&self) -> Option<&Largest> {
        self.largest.as_ref()
    }

    /// That of an MPI which neither the program's file nor `PATH` would lead to.
    pub fn unusual_launcher(&self) -> Option<Launcher> {
        let hidden =
            self.library().filter(|&it| Some(it) != self.linked.or_else(MpiLibrary::usual));
        hidden.map(MpiLibrary::launcher).filter(|&launcher| launcher == self.launcher())
    }

    /// Runs a trial, and adds it to `trials` if it succeeds. Also tells how long it ran.
    pub fn try_out(
        &mut self,
        setting: &Setting,
        command: &Command,
        allowance: Allowance,
        trials: &mut Vec<Trial>,
    ) -> std::result::Result<(Verdict, Duration), Stop> {
        let placement = self.machines.fill_in_order(setting.ranks, 1)?;
        // It is run again if it shows that the program is of another nature than was thought.
        loop {
            let folder = Scratch::at(self.scratch.path().join(TRIAL));
            let folder = folder.map_err(during("make the trial's folder"))?;
            let notes = folder.path().join("notes");
            fs::create_dir(&notes).map_err(during("make the trial's folder"))?;
            self.mirror.build()?;
            let mut job = self.job(command.clone(), &placement, &notes);
            let was_spinning = self.is_mpi() && self.is_spinning(&placement);
            let limit = allowance.limit(was_spinning);
            job.timeout = Some(self.lesson.launch.timeout.map_or(limit, |most| most.min(limit)));
            let End { status, elapsed } = self.run(job, &placement)?;

            if self.nature == Nature::Unknown
                && let Some(library) = plain::loaded_mpi(&notes)
            {
                self.turn_to_mpi(library, false)?;
                continue;
            }
            let output = self.streams.last_lines();
            let profile = match status {
                Some(0)
                    if self.is_mpi()
                        && matches!(
                            Recording::open(&notes),
                            Err(RecordError::Unfinished { .. })
                        ) =>
                {
                    return Ok((Verdict::GaveUp("a rank ended without `MPI_Finalize`"), elapsed));
                }
                Some(0) => self.profile(&notes, &placement)?,
                Some(status) => return Ok((Verdict::Failed { status, output }, elapsed)),
                None => return Ok((Verdict::Stopped { was_spinning, output }, elapsed)),
            };
            if let Some(profile) = profile {
                let values = setting.values.iter().map(|&(_, value)| value).collect();
                trials.push(Trial { values, profile });
                self.keep_if_largest(setting, placement, &notes)?;
                return Ok((Verdict::Succeeded, elapsed));
            }
        }
    }

    fn turn_to_mpi(&mut self, library: Option<MpiLibrary>, is_sure: bool) -> Result<()> {
        self.nature = Nature::Mpi { library, is_sure };
        let launcher = self.launcher();
        if !starts_mpi(launcher) {
            let error = format!("the {launcher} launcher cannot start an MPI program");
            return Err(Diagnostic::error(error).help("leave `--launcher` out").into());
        }
        let compiler = recorder::find_compiler(self.lesson.mpicc.as_deref(), library)?;
        Ok(recorder::provide(&compiler, &self.scratch.path().join(RECORDER))?)
    }

    fn library(&self) -> Option<MpiLibrary> {
        if let Nature::Mpi { library, .. } = self.nature { library } else { None }
    }

    fn launcher(&self) -> Launcher {
        self.wish.settle(self.is_mpi(), self.library(), self.machines)
    }

    /// Whether MPI's ranks wait for cores that others hold. Only Open MPI's yield, and other
    /// people's processes do not return the favour.
    fn is_spinning(&self, placement: &[HostId]) -> bool {
        let yields =
            self.launcher() == Launcher::OpenMpi || self.library() == Some(MpiLibrary::OpenMpi);
        placement.iter().any(|&id| {
            let host = self.machines.platform.host(id);
            let load = host.load_at(0.0);
            load + ranks_on(id, placement) as f64 > host.cores.ceil() && (load >= 1.0 || !yields)
        })
    }

    /// Its ranks leave what they measure in the folder `notes`.
    fn job(&self, mut command: Command, placement: &[HostId], notes: &Path) -> Job {
        let (platform, mut variables) = (&self.machines.platform, self.variables.clone());
        command.environment = self.mirror.environment();
        if self.is_mpi() {
            let given = variables.iter().rev().find_map(|it| it.strip_prefix("LD_PRELOAD="));
            let users = given.map(str::to_owned).or_else(|| env::var("LD_PRELOAD").ok());
            let users = users.map(|it| format!(":{it}")).unwrap_or_default();
            let recorder = self.scratch.path().join(RECORDER);
            variables.push(format!("LD_PRELOAD={}{users}", recorder.display()));
            variables.push(format!("{FOLDER_VARIABLE}={}", notes.display()));
        } else {
            command = plain::timed(command, notes);
        }
        if self.nature == Nature::Unknown {
            command.environment.extend(plain::watching(notes));
        }
        if self.launcher() == Launcher::Slurm {
            // `srun` sets no MCA parameter.
            command.environment.push(("OMPI_MCA_mpi_yield_when_idle".into(), "1".into()));
        }
        let hosts = placement.iter().map(|&id| platform.host(id).name.clone()).collect();
        Job {
            kind: if self.linked.is_some() { ProgramKind::Mpi } else { ProgramKind::Plain },
            may_use_mpi: self.is_mpi(),
            mpi_library: self.library(),
            directory: self.mirror.directory(),
            threads_per_rank: Some(1),
            waiting: Waiting::Yield,
            is_crowded: platform.is_crowded(placement, 1),
            forwarded_variables: variables,
            launcher_arguments: self.lesson.launch.launcher_arguments.clone(),
            ..Job::new(command, hosts)
        }
    }

    fn run(&self, job: Job, placement: &[HostId]) -> std::result::Result<End, Stop> {
        match (&self.machines.queue, self.launcher()) {
            (Some(queue), _) => {
                start::submit(job, (self.machines, queue, placement), &self.streams, self.progress)
            }
            (None, Launcher::Globus) => {
                let error = Diagnostic::error("trials cannot go through Globus")
                    .note("their ranks must share a folder with this machine")
                    .help("learn here with another `--launcher`, and run the model through Globus");
                Err(error.into())
            }
            (None, launcher) => start::launch(launcher, &job, &self.streams),
        }
    }

    /// Reads what a successful trial has left. There is none if the program turns out to be plain.
    fn profile(&mut self, notes: &Path, placement: &[HostId]) -> Result<Option<Profile>> {
        let mut profile = Profile::new(placement.len() as u32);
        let hosts =
            (0..).zip(placement).map(|(rank, id)| (rank, id, self.machines.platform.host(*id)));
        let Nature::Mpi { library, is_sure } = self.nature else {
            for (rank, id, host) in hosts {
                let call = plain::call(notes, rank, host, ranks_on(*id, placement));
                profile.add_rank(rank, host.speed, iter::once(call))?;
            }
            self.nature = Nature::Plain;
            return Ok(Some(profile));
        };
        let recording = match Recording::open(notes) {
            Err(RecordError::Empty) if !is_sure => {
                self.nature = Nature::Plain;
                return Ok(None);
            }
            recording => recording.map_err(|error| self.unrecorded(error.to_string()))?,
        };
        if recording.ranks() != profile.ranks() {
            let (started, seen) = (profile.ranks(), recording.ranks());
            return Err(self
                .unrecorded(format!("{started} ranks started, but MPI saw {seen}"))
                .into());
        }
        for (rank, _, host) in hosts {
            let added = profile.add_rank(rank, host.speed, recording.calls(rank));
            added.map_err(|error| self.unrecorded(error.to_string()))?;
        }
        self.nature = Nature::Mpi { library, is_sure: true };
        Ok(Some(profile))
    }

    fn unrecorded(&self, cause: String) -> Diagnostic {
        let error = Diagnostic::error(format!("the trial was not recorded: {cause}")).help(
            "check the arguments, and that `--launcher` and `--mpicc` suit the program's MPI",
        );
        self.streams.last_lines().lines().fold(error, |error, line| error.note(format!("> {line}")))
    }

    fn keep_if_largest(
        &mut self,
        setting: &Setting,
        placement: Vec<HostId>,
        notes: &Path,
    ) -> Result<()> {
        let is_largest =
            self.largest.as_ref().is_none_or(|it| it.setting.cmp_size(setting).is_lt());
        if self.lesson.trace.is_some() && self.is_mpi() && is_largest {
            let folder = self.scratch.path().join(LARGEST);
            let removed = self.largest.take().map_or(Ok(()), |_| fs::remove_dir_all(&folder));
            removed
                .and_then(|()| fs::rename(notes, &folder))
                .map_err(during("keep a recording"))?;
            self.largest = Some(Largest { setting: setting.clone(), placement, folder });
        }
        Ok(())
    }
}

fn ranks_on(host: HostId, placement: &[HostId]) -> usize {
    placement.iter().filter(|&&other| other == host).count()
}

/// The file of the first command's program. Fails if one of them is missing or cannot be recorded.
fn find_program(commands: &[Command], machines: &Machines) -> Result<Option<PathBuf>> {
    let has_prologue = machines.queue.as_ref().is_some_and(|it| it.options.prologue.is_some());
    let mut first = None;
    for Command { path, .. } in commands {
        let name = path.rsplit('/').next().unwrap_or(path);
        if ["mpirun", "mpiexec", "srun"].contains(&name.split('.').next().unwrap_or(name)) {
            let error = Diagnostic::error(format!("each rank would run `{name}` again"));
            return Err(error.help("give only the program; `--ranks` names the counts").into());
        }
        match mh_launch::find_program(path, Path::new(".")) {
            Ok(file) if mh_launch::has_static_mpi(&file) => {
                let error = Diagnostic::error(format!("`{path}` has MPI linked statically"))
                    .note("calls can only be recorded on their way to a shared library")
                    .help("link it against the shared MPI library for the trials");
                return Err(error.into());
            }
            Ok(file) => first = first.or(Some(file)),
            // A prologue may add to `PATH`, or build the program.
            Err(_) if has_prologue => {}
            Err(error) => return Err(Diagnostic::error(error.to_string()).into()),
        }
    }
    Ok(first)
}

//! Times a launcher on ranks that do nothing, and finds the costs with which the simulator agrees.
//!
//! Work stretches on a busy host, and delays do not. So one trial is repeated with its host kept
//! busy, and the difference tells the two apart.

use std::fs::File;
use std::time::{Duration, Instant};

use hesse::{Simulation, Submission};
use mh_gauge::Instrument;
use mh_launch::{Ending, Job, MpiLibrary};
use mh_model::figures::median;
use mh_model::platform::Load;
use mh_model::program::Builder;
use mh_model::{Command, HostId, Launcher, LauncherProfile, Platform, ProgramKind};
use mh_source::Diagnostic;

use crate::Machines;

const REPEATS: usize = 3;
const MOST_HOSTS: usize = 32;
const PATIENCE: Duration = Duration::from_secs(120);

/// Why there is no result: the user has cancelled, or the trials have failed.
enum Stop {
    Cancelled,
    Failed(String),
}

impl<E: std::error::Error> From<E> for Stop {
    fn from(cause: E) -> Self {
        Self::Failed(cause.to_string())
    }
}

pub struct Trials<'a> {
    machines: &'a Machines,
    typical: LauncherProfile,
    library: Option<MpiLibrary>,
    /// The quietest hosts, other machines first, and of those the smallest.
    hosts: Vec<HostId>,
}

/// The seconds of one trial: as measured, and as simulated with typical work and no delays.
#[derive(Clone, Copy)]
struct Trial {
    measured: f64,
    working: f64,
}

impl<'a> Trials<'a> {
    pub fn new(machines: &'a Machines, launcher: Launcher, library: Option<MpiLibrary>) -> Self {
        let rank = |&id: &HostId| {
            let host = machines.platform.host(id);
            let excess = (host.load_at(0.0) + 1.0 - host.cores.ceil()).max(0.0) / host.cores;
            (mh_launch::is_this_machine(&host.name), excess.round() as u64, host.usable_cores())
        };
        let mut hosts = machines.offered.clone();
        hosts.sort_by_cached_key(rank);
        hosts.truncate(MOST_HOSTS);
        // Beside a busy host, the cost of the others would not show.
        let quiet = hosts.iter().take_while(|id| rank(id).1 == rank(&hosts[0]).1).count();
        hosts.truncate(if quiet > 1 { quiet } else { MOST_HOSTS });
        Self { machines, typical: LauncherProfile::typical(launcher), library, hosts }
    }

    /// The inner error says why the trials failed.
    pub fn fit(
        &self,
        instrument: &Instrument,
    ) -> Result<Result<LauncherProfile, String>, Diagnostic> {
        match self.run(instrument) {
            Ok(profile) => Ok(Ok(profile)),
            Err(Stop::Failed(cause)) => Ok(Err(cause)),
            Err(Stop::Cancelled) => Err(Diagnostic::error("cancelled; nothing was stored")),
        }
    }

    fn run(&self, instrument: &Instrument) -> Result<LauncherProfile, Stop> {
        // The launcher would take our input for its ranks.
        rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
        let (platform, first) = (&self.machines.platform, &self.hosts[..1]);
        let host = platform.host(first[0]);
        let mut gauge = self.machines.gauge(&host.name, instrument)?;
        // Where a host lacks our executable, MPI's own share of the work stays as assumed.
        let library = self.library.filter(|_| gauge.is_installed);
        let (path, arguments) = library.map_or(("true".to_owned(), Vec::new()), |library| {
            instrument.as_rank(mh_launch::gauge::library_files(library))
        });
        let command = Command { path, arguments, environment: Vec::new() };
        let rank_work = if library.is_some() { self.typical.work_for_rank } else { BARE_RANK };
        let tried = LauncherProfile { work_for_rank: rank_work, ..self.typical };
        let trial = |platform: &Platform, hosts: &[HostId]| -> Result<Trial, Stop> {
            let times: Result<Vec<f64>, Stop> =
                (0..REPEATS).map(|_| self.time(&command, hosts)).collect();
            let measured = median(times?).expect("there are repeats");
            Ok(Trial { measured, working: simulate_work(platform, hosts, tried) })
        };

        let one = trial(platform, first)?;
        let many = if self.hosts.len() > 1 { trial(platform, &self.hosts)? } else { one };
        let mut busy = None;
        // The cores that Slurm grants are never shared, and the others are not ours to fill.
        if !self.machines.are_slurms {
            let threads = (3.0 * host.cores.max(host.load_at(0.0) + 1.0).ceil()) as u32 - 1;
            let mut hindered = platform.clone();
            hindered.hosts[first[0] as usize].load.push(Load::lasting(threads.into()));
            gauge.spin(threads)?;
            busy = Some(trial(&hindered, first)?);
        }
        let mut profile = solve(tried, one, busy, (many, self.hosts.len()));
        if library != self.library {
            profile.work_for_rank = self.typical.work_for_rank;
        }
        Ok(profile)
    }

    fn time(&self, command: &Command, hosts: &[HostId]) -> Result<f64, Stop> {
        let names = hosts.iter().map(|&id| self.machines.platform.host(id).name.clone());
        let launcher = self.typical.launcher;
        let job = Job {
            kind: self.library.map_or(ProgramKind::Plain, |_| ProgramKind::Mpi),
            may_use_mpi: self.library.is_some(),
            timeout: Some(PATIENCE),
            mpi_library: self.library,
            ..Job::new(command.clone(), names.collect())
        };
        let launch = mh_launch::prepare(launcher, &job)?;
        let start = Instant::now();
        let outcome = launch.run()?;
        match (outcome.ending, outcome.exit_code) {
            (Ending::Ranks, 0) => Ok(start.elapsed().as_secs_f64()),
            (Ending::Signal(_), _) => Err(Stop::Cancelled),
            (_, status) => Err(Stop::Failed(format!("a trial ended with status {status}"))),
        }
    }
}

/// The CPU seconds that a program without MPI takes to start.
const BARE_RANK: f64 = 1.5e-3;

fn simulate_work(platform: &Platform, hosts: &[HostId], profile: LauncherProfile) -> f64 {
    let profile = LauncherProfile { delay: 0.0, delay_for_host: 0.0, ..profile };
    let program = Builder::new(hosts.len() as u32).finish().expect("nothing can be at fault");
    let submission = Submission::new(&program, hosts).launched_by(&profile);
    let outcome = Simulation::new(platform).submit(submission).run();
    outcome.map_or(0.0, |outcome| outcome.applications[0].prediction.startup)
}

/// Scales the work by what load has added, and takes the rest of each trial for delays.
fn solve(
    tried: LauncherProfile,
    one: Trial,
    busy: Option<Trial>,
    (many, hosts): (Trial, usize),
) -> LauncherProfile {
    let stretch = |busy: Trial| (busy.measured - one.measured) / (busy.working - one.working);
    let scale = busy.map_or(1.0, stretch).max(0.0).min(one.measured / one.working);
    let [alone, together] = [one, many].map(|trial| trial.measured - scale * trial.working);
    let delay_for_host = ((together - alone) / (hosts as f64 - 1.0).max(1.0)).max(0.0);
    LauncherProfile {
        delay: (alone - delay_for_host).max(0.0),
        delay_for_host,
        work_for_host: scale * tried.work_for_host,
        work_for_rank: scale * tried.work_for_rank,
        ..tried
    }
}

#[cfg(test)]
mod tests {
    use mh_model::platform::{Host, System};

    use super::*;

    #[test]
    fn the_costs_behind_three_timings_are_found() {
        let hosts = (1..=5).map(|n| Host { cores: 0.5, ..Host::new(format!("h{n}")) });
        let idle = System::of_hosts(hosts.collect()).platform();
        let mut loaded = idle.clone();
        loaded.hosts[0].load.push(Load::lasting(2.0));
        // 0.3 s once, 0.02 s a host, and 0.24 s of work on half a core, or on a sixth of one.
        let tried = LauncherProfile::typical(Launcher::OpenMpi);
        let trial = |platform, hosts: &[HostId], measured| Trial {
            measured,
            working: simulate_work(platform, hosts, tried),
        };
        let (one, busy) = (trial(&idle, &[0], 0.8), trial(&loaded, &[0], 1.76));
        let found = solve(tried, one, Some(busy), (trial(&idle, &[0, 1, 2, 3, 4], 0.88), 5));
        let work = found.work_for_host + found.work_for_rank;
        for (found, truth) in [(found.delay, 0.3), (found.delay_for_host, 0.02), (work, 0.24)] {
            assert!((found - truth).abs() < 1e-3, "{found} for {truth}");
        }
    }

    #[test]
    fn noise_gives_no_negative_cost() {
        let trial = |measured, working| Trial { measured, working };
        let tried = LauncherProfile::typical(Launcher::Ssh);
        for busy in [trial(0.05, 0.3), trial(9.0, 0.3)] {
            let found = solve(tried, trial(0.1, 0.1), Some(busy), (trial(0.08, 0.1), 4));
            assert!(
                [found.delay, found.delay_for_host, found.work_for_host].iter().all(|&c| c >= 0.0)
            );
        }
    }
}

//! Past runs, and what they say about the next one.

mod confirmation;
mod correction;
mod stored;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use mh_launch::queue::Submitted;
use mh_model::{Launcher, hostlist};
use mh_plan::Candidate;
use mh_source::Diagnostics;
use serde::{Deserialize, Serialize};

pub use self::correction::Correction;
pub use self::stored::latest;
use crate::store::{self, Digest};
use crate::{Assignment, Recording, Scenario};

/// The latest runs whose median correction is used.
const CONSULTED: usize = 5;
/// The latest runs among which those are looked for.
const SEARCHED: usize = 50;

/// One run. It holds no environment value, argument or text setting, since those may be secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// When it was requested, in seconds since 1970.
    pub requested: f64,
    /// The description's file.
    pub description: String,
    /// What `-D` has set. A value that is withheld shows as `...`.
    pub settings: Vec<(String, String)>,
    /// A digest of the settings.
    case: String,
    /// A digest of all else that is known to decide how long it takes.
    circumstances: Option<String>,
    /// The launcher's name.
    pub launcher: String,
    /// The rank count.
    pub ranks: u32,
    /// The hosts, as a list. It is empty for a job, whose nodes Slurm chooses.
    pub hosts: String,
    /// The predicted seconds until the ranks start.
    pub startup: f64,
    /// The predicted seconds from then on.
    pub running: f64,
    /// What the prediction rested on, unless it was made offline or for an assumed load.
    basis: Option<Basis>,
    /// How it went, once that is known.
    pub measured: Option<Measured>,
    /// Its job in Slurm's queue, which may end long after us.
    pub job: Option<Submitted>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Basis {
    experience: Experience,
    /// The predicted seconds that twice the computing would have added.
    computing: f64,
}

/// How a run went.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measured {
    /// The seconds from the launch until the last rank ended.
    pub total: f64,
    /// The exit status.
    pub exit_code: u8,
    /// When it ended, in seconds since 1970.
    pub ended: f64,
}

impl Measured {
    /// A run that has just ended.
    pub fn now(elapsed: Duration, exit_code: u8) -> Self {
        Self { total: elapsed.as_secs_f64(), exit_code, ended: store::timestamp(SystemTime::now()) }
    }
}

/// What a prediction takes from `setup` and from past runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Experience {
    /// Whether the launcher's costs were measured.
    is_calibrated: bool,
    correction: Correction,
    /// The runs that the correction rests on.
    runs: usize,
}

impl Run {
    /// The predicted seconds in all.
    pub fn predicted(&self) -> f64 {
        self.startup + self.running
    }

    /// Takes in the end of its job, if nobody was there to see that.
    pub fn settled(mut self) -> Self {
        self.measured = self.measured.or_else(|| {
            let job = self.job.as_ref()?;
            let (end, ended) = (job.end()?, job.record.metadata().ok()?.modified().ok()?);
            Some(Measured {
                ended: store::timestamp(ended),
                ..Measured::now(end.elapsed, end.exit_code)
            })
        });
        self
    }

    fn success(&self) -> Option<Measured> {
        self.measured.filter(|measured| measured.exit_code == 0)
    }

    /// The correction under which the prediction would have come true.
    fn lesson(&self, is_calibrated: bool) -> Option<Correction> {
        let Basis { experience, computing } = self.basis?;
        let parts = correction::Parts { startup: self.startup, running: self.running, computing };
        let total = self.success().filter(|_| experience.is_calibrated == is_calibrated)?.total;
        Some(experience.correction.revised(parts, total, is_calibrated))
    }
}

impl Scenario {
    /// Takes on what `setup` has measured and what past runs have shown.
    pub fn recall(&mut self) {
        let is_calibrated = self.adopt_calibration();
        let past = stored::of_model(self, SEARCHED);
        let lessons = |is_alike: &dyn Fn(&&Run) -> bool| {
            let lessons = past.iter().filter(is_alike).filter_map(|run| run.lesson(is_calibrated));
            Correction::credible(lessons.take(CONSULTED).collect())
        };
        let case = self.case();
        let same = Some(lessons(&|run| run.case == case)).filter(|same| !same.is_empty());
        let lessons = same.unwrap_or_else(|| lessons(&|_| true));
        let (correction, runs) = (Correction::median(&lessons), lessons.len());
        self.experience = Some(Experience { is_calibrated, correction, runs });
    }

    /// The correction that predictions get, with the number of past runs behind it, if any.
    pub fn correction(&self) -> Option<(Correction, usize)> {
        self.experience.filter(|it| it.runs > 0).map(|it| (it.correction, it.runs))
    }

    pub(crate) fn corrected(&self) -> Cow<'_, Self> {
        let is_needed = |it: &Experience| it.runs > 0 || self.pace != 1.0;
        let experience = self.experience.filter(is_needed);
        experience.map_or(Cow::Borrowed(self), |it| Cow::Owned(self.scaled(it.correction)))
    }

    /// More work is simulated as slower cores, which the launcher's own work must not feel.
    fn scaled(&self, Correction { computing, startup }: Correction) -> Self {
        let (mut scaled, computing) = (self.clone(), computing * self.pace);
        scaled.machines.platform.hosts.iter_mut().for_each(|host| host.speed /= computing);
        let (profile, work) = (&mut scaled.profile, startup / computing);
        profile.delay *= startup;
        profile.delay_for_host *= if profile.launcher == Launcher::Globus { work } else { startup };
        profile.work_for_host *= work;
        profile.work_for_rank *= work;
        scaled
    }

    /// The record of a run that starts now. It takes one more simulation.
    pub fn record(&self, candidate: &Candidate) -> Run {
        let (requested, path) = (store::timestamp(SystemTime::now()), self.model.path());
        let mut hosts = candidate.placement.clone();
        hosts.sort_unstable();
        hosts.dedup();
        let name = |&id: &u32| self.machines.platform.host(id).name.as_str();
        Run {
            requested,
            description: full_path(path).to_string_lossy().into_owned(),
            settings: self.public_settings(candidate),
            case: self.case(),
            circumstances: self.circumstances(candidate),
            launcher: self.profile.launcher.name().to_owned(),
            ranks: candidate.choice.ranks,
            hosts: hostlist::fold(hosts.iter().filter(|_| self.machines.queue.is_none()).map(name)),
            startup: candidate.prediction.startup,
            running: candidate.prediction.run,
            basis: self.basis(candidate),
            measured: None,
            job: None,
        }
    }

    fn basis(&self, candidate: &Candidate) -> Option<Basis> {
        let experience = self.experience.filter(|_| !self.machines.has_assumed_load())?;
        let computing = 2.0 * experience.correction.computing;
        let doubled = self.scaled(Correction { computing, ..experience.correction });
        let (run, plain) = (Assignment::from(candidate.clone()), Recording::default());
        let doubled = doubled.simulate(&run, &[], &plain, &mut Diagnostics::new()).ok()?;
        let computing = (doubled.report.prediction.run - candidate.prediction.run).max(0.0);
        Some(Basis { experience, computing })
    }

    fn case(&self) -> String {
        let mut digest = Digest::default();
        digest.add(BTreeMap::from_iter(self.model.settings()));
        digest.finish()
    }

    fn public_settings(&self, candidate: &Candidate) -> Vec<(String, String)> {
        let environment =
            self.command(&candidate.choice).map(|it| it.environment).unwrap_or_default();
        let is_public = |value: &str| {
            let is_number = value.trim_end_matches(char::is_alphabetic).parse::<f64>().is_ok();
            is_number && environment.iter().all(|(_, secret)| !secret.contains(value))
        };
        let settings = BTreeMap::from_iter(self.model.settings()).into_iter();
        settings
            .map(|(name, value)| (name.into(), if is_public(value) { value } else { "..." }.into()))
            .collect()
    }
}

fn full_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

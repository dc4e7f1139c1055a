//! What `setup` measures of the hosts and the launcher.

mod startup;
mod stored;

use std::time::SystemTime;

use mh_gauge::{Gauge, GaugeError, Instrument, Survey, Surveyed};
use mh_launch::MpiLibrary;
use mh_model::{Launcher, LauncherProfile, hostlist};
use mh_source::{Diagnostic, Diagnostics};
use serde::{Deserialize, Serialize};

use crate::launcher::linked_library;
use crate::machines::unless_alike;
use crate::{Machines, Result, Scenario, store};

/// The measurements of one set of hosts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// When the hosts were measured, in seconds since 1970.
    pub taken: u64,
    /// The flops a second of the machine that asked, whose speed is 1.
    pub reference: f64,
    /// The hosts and their network.
    pub survey: Survey,
    /// The cost of each way of starting ranks that has been tried there.
    pub startups: Vec<Startup>,
}

/// The costs of a [`LauncherProfile`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Startup {
    /// The launcher, and any MPI library that its ranks initialise.
    name: String,
    delay: f64,
    delay_for_host: f64,
    work_for_host: f64,
    work_for_rank: f64,
}

impl Scenario {
    /// Measures the offered hosts and the launcher, and stores the results for [`recall`]. The
    /// application is not run. `progress` is told what is being measured.
    ///
    /// [`recall`]: Self::recall
    pub fn calibrate(
        &self,
        progress: &dyn Fn(&str),
        warnings: &mut Diagnostics,
    ) -> Result<Calibration> {
        let instrument = Instrument::ours().map_err(|cause| {
            Diagnostic::error(format!("cannot find our own executable: {cause}"))
        })?;
        progress("measuring the hosts and their network");
        let mut calibration = Calibration {
            taken: store::timestamp(SystemTime::now()) as u64,
            reference: mh_gauge::speed(),
            survey: self.machines.survey(&instrument, warnings)?,
            startups: Vec::new(),
        };
        // Local ranks cost next to nothing, and trials would be jobs in a grid site's queue.
        if !matches!(self.profile.launcher, Launcher::Local | Launcher::Globus) {
            progress(&format!("timing the {} launcher", self.profile.launcher));
            let mut machines = self.machines.clone();
            machines.adopt(&calibration);
            let trials = startup::Trials::new(&machines, self.profile.launcher, self.library());
            match trials.fit(&instrument)? {
                Ok(profile) => calibration.startups.push(self.startup_of(profile)),
                Err(cause) => warnings.push(
                    Diagnostic::warning(
                        "the launcher could not be timed, so its costs are assumed",
                    )
                    .note(cause),
                ),
            }
        }
        Ok(stored::keep(calibration)?)
    }

    /// Takes on what was measured of these hosts. Tells whether this launcher was timed there.
    pub(crate) fn adopt_calibration(&mut self) -> bool {
        let (calibration, name) = (self.machines.recall(), self.startup_name());
        let learned = self.model.reference_speed().zip(calibration.as_ref());
        self.pace = learned.map_or(1.0, |(there, here)| unless_alike(there / here.reference));
        let startups = calibration.iter().flat_map(|it| &it.startups);
        let Some(startup) = startups.into_iter().find(|startup| startup.name == name) else {
            return false;
        };
        let Startup { delay, delay_for_host, work_for_host, work_for_rank, .. } = *startup;
        self.profile =
            LauncherProfile { delay, delay_for_host, work_for_host, work_for_rank, ..self.profile };
        true
    }

    fn startup_of(&self, profile: LauncherProfile) -> Startup {
        let LauncherProfile { delay, delay_for_host, work_for_host, work_for_rank, .. } = profile;
        Startup { name: self.startup_name(), delay, delay_for_host, work_for_host, work_for_rank }
    }

    fn startup_name(&self) -> String {
        let library = self.library().map(|library| format!(" with {library}"));
        format!("{}{}", self.profile.launcher, library.unwrap_or_default())
    }

    /// The MPI that the ranks will initialise, as far as that shows.
    fn library(&self) -> Option<MpiLibrary> {
        self.mpi.and_then(|_| match self.profile.launcher {
            Launcher::Local | Launcher::Ssh => None,
            Launcher::OpenMpi => Some(MpiLibrary::OpenMpi),
            Launcher::Mpich => Some(MpiLibrary::Mpich),
            Launcher::Slurm | Launcher::Globus => {
                linked_library(&self.model, self.replacement.as_deref()).or_else(MpiLibrary::usual)
            }
        })
    }
}

impl Machines {
    /// Takes on the stored measurements that cover the most of the offered hosts, if any do.
    pub fn recall(&mut self) -> Option<Calibration> {
        let names = self.offered.iter().map(|&id| self.platform.host(id).name.as_str());
        stored::find(names).inspect(|calibration| self.adopt(calibration))
    }

    fn survey(&self, instrument: &Instrument, warnings: &mut Diagnostics) -> Result<Survey> {
        let hosts = Vec::from_iter(self.offered.iter().map(|&id| {
            let group = (!self.may_be_regrouped()).then(|| self.platform.cluster_of(id));
            (self.platform.host(id).name.as_str(), group)
        }));
        let Surveyed { survey, missed, refusals } =
            Survey::take(&hosts, |name| self.gauge(name, instrument));
        if let Some((name, cause)) = missed.first() {
            let names = hostlist::abridged(missed.iter().map(|(name, _)| name.as_str()));
            let level =
                if survey.sites.is_empty() { Diagnostic::error } else { Diagnostic::warning };
            let diagnostic = level(format!("cannot measure {names}"))
                .note(format!("{name}: {cause}"))
                .help("declare the `speed` of a host that cannot run this executable");
            if survey.sites.is_empty() {
                return Err(diagnostic.into());
            }
            warnings.push(diagnostic);
        }
        warnings.extend(refusals.first().map(|([from, to], cause)| {
            Diagnostic::warning(format!("cannot measure the network from {from} to {to}"))
                .note(cause.to_string())
                .help(
                    "if a firewall is in the way, declare `bandwidth` and `latency` in a `System`",
                )
        }));
        Ok(survey)
    }

    fn gauge(&self, host: &str, instrument: &Instrument) -> std::result::Result<Gauge, GaugeError> {
        let shell = mh_launch::gauge::shell_on(host, self.are_slurms);
        Gauge::open(shell.map_err(std::io::Error::other)?, instrument)
    }
}

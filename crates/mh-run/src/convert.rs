//! Writes a description in another form.

use std::io::{BufWriter, Write};
use std::path::Path;

use hesse::Submission;
use mh_filters::{WriteError, dot, hostfile, rsl, trace, traffic};
use mh_launch::queue::QueueOptions;
use mh_model::platform::HostNames;
use mh_model::{Launcher, Program, ProgramKind, Rank};
use mh_source::{Diagnostic, Diagnostics};
use rustc_hash::FxHashSet;

use crate::explain::Chosen;
use crate::matches::Matches;
use crate::simulation::{Part, Subject};
use crate::{
    Assignment, Config, LaunchOptions, Machines, Request, Result, Scenario, load_description,
};

/// A form that a description can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// A Globus multi-request.
    Rsl,
    /// A folder for `smpirun -replay`.
    Trace,
    /// The machines alone, with everything inline.
    Hesse,
    /// The host of each rank.
    Hostfile,
    /// The communication graph.
    Dot,
    /// The description, with nothing left to choose.
    MetaPl,
    /// A script for `sbatch`.
    Slurm,
}

impl View {
    /// Every view.
    pub const ALL: [Self; 7] =
        [Self::Rsl, Self::Trace, Self::Hesse, Self::Hostfile, Self::Dot, Self::MetaPl, Self::Slurm];

    /// The name that users type.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rsl => "rsl",
            Self::Trace => "trace",
            Self::Hesse => "hesse",
            Self::Hostfile => "hostfile",
            Self::Dot => "dot",
            Self::MetaPl => "metapl",
            Self::Slurm => "slurm",
        }
    }
}

/// Writes `view` to `out` or, for [`View::Trace`], into `folder`. The inner error is `out`'s.
/// `script` is what [`View::Slurm`] adds to the request.
pub fn convert(
    request: &Request,
    config: &Config,
    view: View,
    script: (&QueueOptions, &LaunchOptions),
    (folder, out): (Option<&Path>, &mut dyn Write),
    warnings: &mut Diagnostics,
) -> Result<std::io::Result<()>> {
    let mut out = BufWriter::new(out);
    let description = load_description(&request.description, warnings)?;
    if view == View::Hesse || view == View::Hostfile && !description.has_code() {
        let machines = Machines::gather(&request.machines, description.system(), config, warnings)?;
        let written = match view {
            View::Hesse => out.write_all(machines.describe()?.as_bytes()),
            _ => hostfile::write_slots(&machines.platform, &machines.offered, &mut out),
        };
        return Ok(written.and_then(|()| out.flush()));
    }
    let launcher = request.launcher.or((view == View::Slurm).then_some(Launcher::Slurm));
    let request = &Request { launcher, ..request.clone() };
    let scenario = Scenario::new(&description, request, config, warnings)?;
    let assignment = scenario.assignment(warnings)?;
    if view == View::Slurm {
        let script = scenario.batch_script(&assignment, &request.machines, script)?;
        return Ok(out.write_all(script.as_bytes()).and_then(|()| out.flush()));
    }
    match scenario.write(view, &assignment, (folder, &mut out), warnings)? {
        Ok(()) => Ok(out.flush()),
        Err(WriteError::Io(cause)) => Ok(Err(cause)),
        Err(WriteError::Input(error)) => Err(error.into()),
        Err(WriteError::Fault(fault)) => {
            Err(scenario.model.explain(&fault, &assignment.choice).into())
        }
        Err(other) => Err(Diagnostic::error(other.to_string()).into()),
    }
}

impl Scenario {
    fn write(
        &self,
        view: View,
        assignment @ Assignment { choice, placement }: &Assignment,
        (folder, out): (Option<&Path>, &mut impl Write),
        warnings: &mut Diagnostics,
    ) -> Result<std::result::Result<(), WriteError>> {
        let (platform, program) = (&self.machines.platform, self.program(choice)?);
        Ok(match view {
            View::Rsl => {
                let command = self.command(choice)?;
                let kind = self.mpi.map_or(ProgramKind::Plain, |_| ProgramKind::Mpi);
                let job = rsl::Job { command: &command, kind, directory: None };
                rsl::write(platform, placement, &job, out)
            }
            View::Trace => {
                let folder = folder.ok_or_else(|| {
                    Diagnostic::error("traces are several files").help("name a folder with `-o`")
                })?;
                let matches = self.matches(&program, assignment, warnings)?;
                let write = || trace::write(platform, placement, &program, &matches, folder);
                mh_launch::tidy_on_signal(|| trace::discard_draft(folder), write)
                    .map(|notes| warnings.extend(notes.into_iter().map(Diagnostic::warning)))
            }
            View::Dot => traffic::totals(&program, &self.matches(&program, assignment, warnings)?)
                .map_err(WriteError::from)
                .and_then(|totals| Ok(dot::write(platform, placement, &totals, out)?)),
            View::Hostfile => hostfile::write(platform, placement, out).map_err(WriteError::from),
            View::Hesse | View::Slurm => unreachable!("`convert` writes these itself"),
            View::MetaPl => {
                out.write_all(self.resolved(assignment)?.as_bytes()).map_err(WriteError::from)
            }
        })
    }

    fn resolved(&self, Assignment { choice, placement }: &Assignment) -> Result<String> {
        let (platform, replacement) = (&self.machines.platform, self.replacement.as_deref());
        if replacement.is_some() {
            self.command(choice)?;
        }
        let mut kept = placement.clone();
        // The first host of a cluster is its gatekeeper, whether or not it takes a rank.
        if self.profile.launcher == Launcher::Globus {
            let mut used =
                FxHashSet::from_iter(placement.iter().map(|&id| platform.cluster_of(id)));
            kept.extend(platform.workers().filter(|&id| used.remove(&platform.cluster_of(id))));
        }
        let names = HostNames::new(platform);
        let labels = Vec::from_iter(placement.iter().map(|&host| names.label(host)));
        let hosts = Vec::from_iter(labels.iter().map(AsRef::as_ref));
        let system = self.machines.system()?.restricted_to(&kept);
        Ok(self.model.resolved(choice, &system, &hosts, replacement))
    }

    fn matches(
        &self,
        program: &Program,
        Assignment { choice, placement }: &Assignment,
        warnings: &mut Diagnostics,
    ) -> Result<Vec<Vec<(Rank, u32)>>> {
        if !program.has_wildcards() {
            return Ok(Vec::new());
        }
        let mut matches = Matches::new(choice.ranks);
        let submission = Submission::new(program, placement).launched_by(&self.profile);
        let part = Part { program, submission, origin: &Chosen(&self.model, choice) };
        let subject = Subject { platform: &self.machines.platform, parts: vec![part] };
        subject.run(false, Some(&mut matches), warnings)?;
        Ok(matches.0)
    }
}

//! A model on some machines, under some launcher.

use std::path::Path;

use metapl::{Description, Model};
use mh_model::{Application, Choice, HostId, LauncherProfile, Program};
use mh_plan::Candidate;
use mh_source::{Diagnostic, Diagnostics};

use crate::history::Experience;
use crate::launcher::{LauncherWish, MpiSign, linked_library};
use crate::protection::protect_program;
use crate::{Config, Constraints, MachineRequest, Machines, Request, Result, explain, sampling};

/// Everything that a prediction depends on.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// The application.
    pub model: Model,
    /// The hosts.
    pub machines: Machines,
    /// What starts the ranks, and what that costs.
    pub profile: LauncherProfile,
    /// What narrows the choice.
    pub constraints: Constraints,
    /// What `-x` gives the ranks, which may change how long they take.
    pub forwarded_variables: Vec<String>,
    /// There is none for a plain program.
    pub(crate) mpi: Option<MpiSign>,
    /// Replaces the `Executable`'s path and arguments.
    pub(crate) replacement: Option<Vec<String>>,
    /// How many times as long the model's times are here as where they were taken.
    pub(crate) pace: f64,
    /// What is known beyond the files and options, once it has been [recalled](Self::recall).
    pub(crate) experience: Option<Experience>,
}

/// One way to run an application.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// The rank count and the parameters' values.
    pub choice: Choice,
    /// The host of each rank.
    pub placement: Vec<HostId>,
}

impl From<Candidate> for Assignment {
    fn from(Candidate { choice, placement, .. }: Candidate) -> Self {
        Self { choice, placement }
    }
}

/// Reads a description and checks all of it, the RSL of its hosts included.
pub fn load_description(path: &Path, warnings: &mut Diagnostics) -> Result<Description> {
    let description = Description::load(path)?;
    warnings.extend(description.warnings().clone());
    if let Ok(model) = description.bind(&[]) {
        protect_program(&model, &sampling::first(&model), None);
    }
    let texts = description.rsl_texts().iter();
    let errors =
        Diagnostics::from_iter(texts.filter_map(|t| mh_filters::rsl::check_relations(t).err()));
    if errors.is_empty() { Ok(description) } else { Err(errors) }
}

pub(crate) fn bind(description: &Description, settings: &[(String, String)]) -> Result<Model> {
    description.bind(&Vec::from_iter(settings.iter().map(|(n, v)| (n.as_str(), v.as_str()))))
}

impl Scenario {
    /// Reads the files that `request` names. No host is contacted.
    pub fn load(request: &Request, config: &Config, warnings: &mut Diagnostics) -> Result<Self> {
        Self::new(&load_description(&request.description, warnings)?, request, config, warnings)
    }

    pub(crate) fn new(
        description: &Description,
        request: &Request,
        config: &Config,
        warnings: &mut Diagnostics,
    ) -> Result<Self> {
        let model = bind(description, &request.settings)?;
        let machines = gather(description, &model, request, config, warnings)?;
        let constraints = request.constraints;
        if let Some((ranks, placement)) = constraints.ranks.zip(machines.placement.as_ref())
            && placement.len() != ranks as usize
        {
            let message = format!("`-n` is {ranks}, but `--place` has {} hosts", placement.len());
            return Err(Diagnostic::error(message).help("leave `-n` out").into());
        }
        let replacement = Some(request.program.clone()).filter(|words| !words.is_empty());
        let launcher = LauncherWish { demanded: request.launcher, configured: config.launcher };
        Ok(Self::assemble(model, machines, launcher, constraints, replacement))
    }

    pub(crate) fn assemble(
        model: Model,
        machines: Machines,
        launcher: LauncherWish,
        constraints: Constraints,
        replacement: Option<Vec<String>>,
    ) -> Self {
        let mpi = MpiSign::find(&model, replacement.as_deref());
        let library = linked_library(&model, replacement.as_deref());
        let profile = LauncherProfile::typical(launcher.settle(mpi.is_some(), library, &machines));
        Self {
            model,
            machines,
            profile,
            constraints,
            mpi,
            replacement,
            pace: 1.0,
            experience: None,
            forwarded_variables: Vec::new(),
        }
    }

    /// The rank count that the user or the description fixes, if any.
    pub(crate) fn fixed_ranks(&self) -> Option<u32> {
        let placed = self.machines.placement.as_ref().map(|hosts| hosts.len() as u32);
        placed.or(self.constraints.ranks).or(self.model.rank_counts().fixed())
    }

    /// The program of the choice that has been made, which must be legal.
    pub(crate) fn program(&self, choice: &Choice) -> Result<Program> {
        let explained = |fault| self.model.explain(&fault, choice);
        if let Some(site) = self.model.unmet_requirement(choice).map_err(explained)? {
            return Err(explain::unmet_requirement(&self.model, site, choice).into());
        }
        protect_program(&self.model, choice, self.replacement.as_deref());
        Ok(self.model.program(choice).map_err(explained)?)
    }
}

/// A `Placement` acts as `--place`, unless an option chooses the hosts or another count.
fn gather(
    description: &Description,
    model: &Model,
    request: &Request,
    config: &Config,
    warnings: &mut Diagnostics,
) -> Result<Machines> {
    let same_count =
        request.constraints.ranks.is_none_or(|n| model.rank_counts().fixed() == Some(n));
    let placement = model.placement().filter(|_| same_count && !request.machines.chooses_hosts());
    let Some((hosts, span)) = placement else {
        return Machines::gather(&request.machines, description.system(), config, warnings);
    };
    let placed = MachineRequest { place: Some(hosts.to_owned()), ..request.machines.clone() };
    Machines::gather(&placed, description.system(), config, warnings).map_err(|errors| {
        errors.into_iter().map(|error| error.at(span, "this list acts as `--place`")).collect()
    })
}

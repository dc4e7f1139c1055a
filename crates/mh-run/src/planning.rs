//! Chooses how an application runs.

use std::time::{Duration, Instant};

use mh_model::{Application, HostId};
use mh_plan::{Effort, Plan, Prepared, Problem, Progress};
use mh_source::{Diagnostic, Diagnostics};

use crate::store::Preparations;
use crate::{Result, Scenario, explain};

/// How hard to search.
#[derive(Clone, Copy, Default)]
pub struct Search<'a> {
    /// Whether to try every candidate.
    pub exhaustive: bool,
    /// The time to spend, in place of the default budget of simulated events.
    pub budget: Option<Duration>,
    /// Told how far the search has got.
    pub progress: Option<&'a dyn Fn(Progress<'_>)>,
}

impl Scenario {
    /// Finds the best way to run, with the help of whatever [`prepare`](Self::prepare) has stored.
    pub fn plan(&self, search: Search<'_>, warnings: &mut Diagnostics) -> Result<Plan> {
        let prepared = Preparations::open().and_then(|store| store.find(self));
        self.corrected().search(search, prepared.as_ref(), warnings)
    }

    pub(crate) fn search(
        &self,
        Search { exhaustive, budget, progress }: Search<'_>,
        prepared: Option<&Prepared>,
        warnings: &mut Diagnostics,
    ) -> Result<Plan> {
        let deadline = budget.and_then(|budget| Instant::now().checked_add(budget));
        let effort = Effort { exhaustive, deadline, progress, prepared };
        let plan = self.solve(|problem| mh_plan::plan(problem, &effort))?;
        warnings.extend(explain::passed_over(self, &plan.failures));
        Ok(plan)
    }

    /// Simulates ahead of time, and stores what makes later plans quicker under any load.
    pub fn prepare(&self) -> Result<Prepared> {
        let store = Preparations::open().ok_or_else(|| {
            Diagnostic::error("there is no folder to store the results in")
                .help("set `HOME` or `XDG_CACHE_HOME`")
        })?;
        let prepared = self.solve(mh_plan::prepare)?;
        store.keep(self, &prepared)?;
        Ok(prepared)
    }

    /// What the search is asked.
    pub(crate) fn problem<'a>(&'a self, withheld: &'a [HostId]) -> Problem<'a> {
        Problem {
            target: self.constraints.target(self.model.target()),
            ranks: self.constraints.ranks,
            placement: self.machines.placement.as_deref(),
            excluded: withheld,
            max_cores: self.constraints.max_cores,
            oversubscribe: self.constraints.oversubscribe,
            ..Problem::new(&self.model, &self.machines.platform, &self.profile)
        }
    }

    fn solve<T>(
        &self,
        solver: impl FnOnce(&Problem<'_>) -> std::result::Result<T, mh_plan::PlanError>,
    ) -> Result<T> {
        let solved = solver(&self.problem(&self.machines.withheld()));
        Ok(solved.map_err(|error| explain::no_plan(self, &error))?)
    }
}

//! Chooses among sizes by Slurm's word on the wait, and the simulator's on the run.

use std::time::Instant;

use mh_launch::queue::{Batch, QueueError, Resources, TimeLimit};
use mh_model::units::{Count, Seconds};
use mh_model::{Aim, Application, Command, Target};
use mh_plan::{Candidate, Miss, Plan};
use mh_source::{Diagnostic, Diagnostics};

use super::ladder::{Ladder, Rung};
use super::resources::Footprint;
use super::{Queue, explained};
use crate::{LaunchOptions, Result, Scenario, Search};

/// Sizes within this factor of the best count as equal, as in the search.
const TIE: f64 = 1.005;

/// The sizes that were considered, and the best of them.
#[derive(Clone, Debug)]
pub struct QueuePlan {
    /// The search over the whole partition, with the chosen size as its best.
    pub plan: Plan,
    /// The size to submit.
    pub chosen: Size,
    /// Every size that Slurm was asked about, the largest first.
    pub sizes: Vec<Size>,
}

/// One job that could be submitted.
#[derive(Clone, Debug, PartialEq)]
pub struct Size {
    /// The run. Its cores and cost are those of all that Slurm would allot.
    pub candidate: Candidate,
    /// What it asks of Slurm.
    pub resources: Resources,
    /// The limit that it is submitted with, and that its wait was estimated with.
    pub time_limit: Option<TimeLimit>,
    /// The seconds until Slurm expects to start it, unless Slurm refuses it.
    pub wait: Option<f64>,
    /// What speaks against it.
    pub objection: Option<String>,
    /// Whether the only objection is that its time limit is predicted to stop it.
    overruns: bool,
}

impl Size {
    /// The seconds from now until it is expected to end.
    pub fn end(&self) -> Option<f64> {
        Some(self.wait? + self.candidate.prediction.total())
    }

    /// How many nodes it asks for.
    pub fn nodes(&self) -> u32 {
        self.resources.nodes.map_or(1, |(count, _)| count)
    }

    fn score(&self, aim: Aim) -> f64 {
        match aim {
            Aim::ApplicationTime => self.end().unwrap_or(f64::INFINITY),
            Aim::CoreSeconds => f64::from(self.candidate.cores) * self.candidate.prediction.total(),
            // Among free nodes, the time still decides.
            Aim::Cost => self.candidate.cost.max(1e-100 * self.end().unwrap_or(f64::INFINITY)),
        }
    }
}

impl Scenario {
    /// Finds the job that suits the target best, its wait in `queue` included.
    pub fn plan_for_queue(
        &self,
        queue: &Queue,
        search: Search<'_>,
        warnings: &mut Diagnostics,
    ) -> Result<QueuePlan> {
        check_time(queue)?;
        let target = self.constraints.target(self.model.target());
        let deadline = search.budget.and_then(|budget| Instant::now().checked_add(budget));
        let mut sizing =
            Sizing { scenario: self, queue, target, search, deadline, sizes: Vec::new() };
        let ladder = Ladder::new(self, queue);
        let mut plan = sizing.quickest(&ladder.top(), warnings)?;
        sizing.consider(plan.best.clone())?;
        if self.machines.placement.is_none() {
            let thriftiest = sizing.thriftiest(&ladder.top());
            let mut others = Vec::from_iter(thriftiest);
            others.iter().try_for_each(|other| sizing.consider(other.best.clone()))?;
            let rungs = ladder.free().map(|rung| (rung, false)).into_iter();
            for (rung, descends) in
                rungs.chain(ladder.below(&plan.best).into_iter().map(|r| (r, true)))
            {
                // A part of the nodes may be too little for any choice.
                let Ok(smaller) = sizing.quickest(&rung, &mut Diagnostics::new()) else { continue };
                let is_hopeless = sizing.is_hopeless(&smaller.best);
                if !is_hopeless {
                    sizing.consider(smaller.best.clone())?;
                }
                others.push(smaller);
                if is_hopeless && descends {
                    break;
                }
            }
            for Plan { statistics, .. } in others {
                plan.statistics.candidates += statistics.candidates;
                plan.statistics.simulations += statistics.simulations;
                plan.statistics.events += statistics.events;
                plan.statistics.timed_out |= statistics.timed_out;
            }
        }
        let chosen = sizing.choose(warnings)?;
        let mut sizes = sizing.sizes;
        sizes.sort_by_key(|size| std::cmp::Reverse((size.candidate.cores, size.nodes())));
        let others = sizes.iter().filter(|size| size.objection.is_none() && **size != chosen);
        let mut others = Vec::from_iter(others);
        others.sort_by(|a, b| a.score(target.aim).total_cmp(&b.score(target.aim)));
        plan.runners_up = others.into_iter().map(|size| size.candidate.clone()).collect();
        plan.best = chosen.candidate.clone();
        Ok(QueuePlan { plan, chosen, sizes })
    }
}

/// Slurm may take such a job, and leave it waiting for ever. A QOS can lift the limit.
fn check_time(Queue { site, options }: &Queue) -> Result<()> {
    let (name, most) = (&site.partition.name, site.partition.max_time);
    match TimeLimit::decide(options.time, None, None) {
        Some(asked) if asked > most && options.qos.is_none() => {
            let error = format!("`--time` is {asked}, but the partition `{name}` allows {most}");
            Err(Diagnostic::error(error).help("lower it, or choose another `--partition`").into())
        }
        _ => Ok(()),
    }
}

struct Sizing<'a> {
    scenario: &'a Scenario,
    queue: &'a Queue,
    target: Target,
    search: Search<'a>,
    /// When the budget for all searches together is spent.
    deadline: Option<Instant>,
    sizes: Vec<Size>,
}

impl Sizing<'_> {
    /// The search knows neither the wait nor what whole nodes cost, so those bounds come later.
    fn quickest(&self, rung: &Rung, warnings: &mut Diagnostics) -> Result<Plan> {
        let mut scenario = rung.narrow(self.scenario);
        scenario.constraints.aim = Some(Aim::ApplicationTime);
        scenario.constraints.deadline = self.target.deadline.map(|_| f64::INFINITY);
        scenario.constraints.max_cost = self.target.budget.map(|_| f64::INFINITY);
        scenario.plan(self.search(), warnings)
    }

    /// The best for a target that weighs cost, which may lie between two rungs.
    fn thriftiest(&self, rung: &Rung) -> Option<Plan> {
        let weighs_cost = self.target.aim != Aim::ApplicationTime || self.target.budget.is_some();
        let plan = || rung.narrow(self.scenario).plan(self.search(), &mut Diagnostics::new()).ok();
        weighs_cost.then(plan).flatten()
    }

    /// Each search gets half of the time that is left.
    fn search(&self) -> Search<'_> {
        let left = self.deadline.map(|end| end.saturating_duration_since(Instant::now()));
        Search { budget: left.map(|left| left / 2).or(self.search.budget), ..self.search }
    }

    /// Whether it would lose even if it started at once.
    fn is_hopeless(&self, candidate: &Candidate) -> bool {
        let mut open = self.sizes.iter().filter(|size| size.objection.is_none()).peekable();
        let time = candidate.prediction.total();
        let is_late = self.target.deadline.is_some_and(|limit| time > limit);
        open.peek().is_some() && is_late
            || self.target.aim == Aim::ApplicationTime
                && open.filter_map(Size::end).any(|end| time > end * TIE)
    }

    /// Asks Slurm about `candidate`, unless it has been asked about the same request.
    fn consider(&mut self, mut candidate: Candidate) -> Result<()> {
        let (scenario, partition) = (self.scenario, &self.queue.site.partition);
        let needs = scenario.program(&candidate.choice)?.needs();
        let footprint = Footprint::new(&scenario.machines, &candidate.placement, needs);
        let resources = footprint.resources(scenario.machines.placement.is_some());
        let is_same =
            |size: &Size| size.candidate.choice == candidate.choice && size.resources == resources;
        if self.sizes.iter().any(is_same) {
            return Ok(());
        }
        let (cores, price) = footprint.holding(&resources);
        (candidate.cores, candidate.cost) = (cores, price * candidate.prediction.total() / 3600.0);
        // Past runs say nothing of what this stdin holds.
        let confirmed =
            scenario.confirmed_time(&candidate).filter(|_| Batch::our_input().is_none());
        let time_limit = TimeLimit::decide(self.queue.options.time, confirmed, Some(partition));
        let mut size =
            Size { candidate, resources, time_limit, wait: None, objection: None, overruns: false };

        // The wait does not depend on the program, and a description need not name one.
        let nothing = Command { path: "true".into(), arguments: vec![], environment: vec![] };
        match scenario.batch_of(&size, nothing, &LaunchOptions::default())?.expected_wait() {
            Ok(wait) => size.wait = Some(wait.as_secs_f64().round()),
            Err(QueueError::Refused(cause)) => {
                size.objection = Some(format!("Slurm refuses it: {cause}"))
            }
            Err(error) => return Err(explained(error).into()),
        }
        size.objection = size.objection.take().or_else(|| self.miss(&size));
        let limit = time_limit.unwrap_or(partition.max_time);
        if size.objection.is_none() && size.candidate.prediction.total() > limit.seconds() {
            size.objection = Some(format!("it is predicted to overrun its time limit of {limit}"));
            size.overruns = true;
        }
        self.sizes.push(size);
        Ok(())
    }

    fn miss(&self, size: &Size) -> Option<String> {
        let (Candidate { cores, cost, .. }, end) = (&size.candidate, size.end()?);
        let late = self.target.deadline.filter(|&limit| end > limit);
        let dear = self.target.budget.filter(|limit| cost > limit);
        let large = self.scenario.constraints.max_cores.filter(|most| cores > most);
        (late.map(|limit| Miss::Deadline { limit, reached: end }.describe("with its wait it")))
            .or(dear.map(|limit| Miss::Budget { limit, reached: *cost }.describe("it")))
            .or(large.map(|most| format!("`--max-cores` is {most}, but Slurm allots it {cores}")))
    }

    /// Of the sizes that tie for the best, the one that holds least. A prediction may be wrong, so
    /// an overrun stops no job from being submitted if there is no other.
    fn choose(&self, warnings: &mut Diagnostics) -> Result<Size> {
        let (aim, open) =
            (self.target.aim, self.sizes.iter().filter(|size| size.objection.is_none()));
        let best = open.clone().map(|size| size.score(aim)).fold(f64::INFINITY, f64::min);
        let tied = open.filter(|size| size.score(aim) <= best * TIE);
        let order = |a: &&Size, b: &&Size| {
            let by_size = (a.candidate.cores, a.nodes()).cmp(&(b.candidate.cores, b.nodes()));
            by_size.then(a.score(aim).total_cmp(&b.score(aim)))
        };
        if let Some(size) = tied.min_by(order) {
            return Ok(size.clone());
        }
        let time = |size: &Size| size.candidate.prediction.total();
        let overrunning = self.sizes.iter().filter(|size| size.overruns);
        let quickest = overrunning.min_by(|a, b| time(a).total_cmp(&time(b)));
        let size = quickest.ok_or_else(|| self.nothing_suits())?;
        let warning = Diagnostic::warning("Slurm may stop the job at its time limit")
            .note(format!("the quickest size is predicted to take {}", Seconds(time(size))))
            .help("raise `--time`, or choose a `--partition` that allows more");
        warnings.push(warning);
        Ok(size.clone())
    }

    fn nothing_suits(&self) -> Diagnostic {
        let error = Diagnostic::error("no size of job can be submitted");
        let error = self.sizes.iter().fold(error, |error, size| {
            let ranks = Count(size.candidate.choice.ranks.into(), "rank");
            let nodes = Count(size.nodes().into(), "node");
            error.note(format!("{ranks} on {nodes}: {}", size.objection.as_deref().unwrap_or("")))
        });
        error.help(match self.sizes.iter().any(|size| size.wait.is_some()) {
            true => "relax the target, or choose another `--partition`",
            false => "check `--partition`, `--account`, `--qos`, `--gpus` and `--time` against the site's limits",
        })
    }
}

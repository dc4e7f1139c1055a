//! `mhstarter plan`, and the steps that other commands share with it.

use std::time::Duration;

use mh_launch::Claims;
use mh_plan::Plan;
use mh_run::{Config, MachineRequest, Machines, Probe, Queue, QueuePlan, Scenario, Search};
use mh_source::Diagnostics;

use crate::arguments::QueueArguments;
use crate::arguments::launcher::{self, Observed, Probing, SearchOptions};
use crate::output::{Console, Result, Spinner, json, text};

/// How long a launch waits for the slowest hosts, once most have answered.
const GRACE: Option<Duration> = Some(Duration::from_secs(2));

pub fn plan(arguments: &launcher::Plan, console: &mut Console) -> Result<()> {
    let mut scenario = load(&arguments.observed, console)?;
    look_around(&mut scenario, &arguments.observed.probing, console)?;
    if let Some(queue) = &scenario.machines.queue {
        let plan = search_queue(&scenario, queue, &arguments.search, console)?;
        return console.print(&match arguments.json {
            true => json::render(&json::queue_plan(&scenario, queue, &plan)),
            false => text::queue_plan(&scenario, queue, &plan),
        });
    }
    drop(claims(&mut scenario, &arguments.observed));
    let plan = search(&scenario, &arguments.search, console)?;
    console.print(&match arguments.json {
        true => json::render(&json::plan(&scenario, &plan)),
        false => text::plan(&scenario, &plan),
    })
}

pub fn load(arguments: &Observed, console: &mut Console) -> Result<Scenario> {
    let (mut request, config) = (arguments.scenario.request(&arguments.program), Config::load()?);
    read_queue(&mut request.machines, (&arguments.probing, &arguments.queue), &config, console)?;
    Ok(Scenario::load(&request, &config, &mut console.warnings)?)
}

/// Has `request` take its hosts from Slurm, if the ranks would be submitted as a job.
pub fn read_queue(
    request: &mut MachineRequest,
    (probing, queue): (&Probing, &QueueArguments),
    config: &Config,
    console: &mut Console,
) -> Result<()> {
    if !probing.offline {
        request.read_queue(queue.options(), config, &mut console.warnings)?;
    }
    Ok(())
}

/// Adds what the probes, `setup` and past runs have to say.
pub fn look_around(
    scenario: &mut Scenario,
    arguments: &Probing,
    console: &mut Console,
) -> Result<()> {
    observe(&mut scenario.machines, arguments, GRACE, console)?;
    if !arguments.offline {
        scenario.recall();
    }
    Ok(())
}

pub fn observe(
    machines: &mut Machines,
    arguments: &Probing,
    grace: Option<Duration>,
    console: &mut Console,
) -> Result<()> {
    if !arguments.offline {
        let command = probe_command(arguments)?;
        machines.observe(Probe { command: command.as_deref(), grace }, &mut console.warnings)?;
    }
    Ok(())
}

pub fn probe_command(arguments: &Probing) -> Result<Option<String>> {
    Ok(arguments.probe_command.clone().or(Config::load()?.probe_command))
}

/// Counts the user's other launches as load. New ones wait until the result is dropped.
pub fn claims(scenario: &mut Scenario, arguments: &Observed) -> Claims {
    let claims = if arguments.probing.offline { Claims::default() } else { Claims::read() };
    scenario.machines.respect(&claims);
    claims
}

pub fn search(scenario: &Scenario, options: &SearchOptions, console: &mut Console) -> Result<Plan> {
    with_progress(options, console, |search, warnings| scenario.plan(search, warnings))
}

pub fn search_queue(
    scenario: &Scenario,
    queue: &Queue,
    options: &SearchOptions,
    console: &mut Console,
) -> Result<QueuePlan> {
    with_progress(options, console, |search, warnings| {
        scenario.plan_for_queue(queue, search, warnings)
    })
}

fn with_progress<T>(
    options: &SearchOptions,
    console: &mut Console,
    plan: impl FnOnce(Search<'_>, &mut Diagnostics) -> mh_run::Result<T>,
) -> Result<T> {
    console.show_warnings();
    let progress = Spinner::new(console);
    let search = Search {
        exhaustive: options.exhaustive,
        budget: options.budget,
        progress: Some(&|so_far| progress.update(so_far)),
    };
    Ok(plan(search, &mut console.warnings)?)
}

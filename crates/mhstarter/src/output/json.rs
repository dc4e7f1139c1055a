//! The JSON documents. Their keys are a public interface.

use std::time::Duration;

use mh_model::platform::HostNames;
use mh_model::{Application, Choice, HostId, Prediction};
use mh_plan::{Baseline, Candidate, Plan};
use mh_run::history::Run;
use mh_run::{Machines, Queue, QueuePlan, Scenario, Size};
use serde_json::{Map, Value, json};

use super::{Simulation, text};

const VERSION: u32 = 1;

pub fn render(document: &Value) -> String {
    serde_json::to_string_pretty(document).expect("a value's keys are strings")
}

pub fn plan(scenario: &Scenario, plan: &Plan) -> Value {
    let names = HostNames::new(&scenario.machines.platform);
    let candidate = |candidate: &Candidate| {
        let more = json!({
            "parameters": parameters(scenario, &candidate.choice),
            "cores": candidate.cores,
            "cost": candidate.cost,
        });
        joined(run(&names, &candidate.placement, candidate.prediction), more)
    };
    let baseline = |baseline: &Baseline| {
        json!({
            "ranks": baseline.choice.ranks,
            "total_s": baseline.time.seconds(),
            "simulated": baseline.time.is_simulated(),
        })
    };
    let curve = plan.curve.iter().map(|point| {
        let (seconds, simulated) = (point.time.seconds(), point.time.is_simulated());
        json!({ "ranks": point.ranks, "total_s": seconds, "simulated": simulated })
    });
    let more = json!({
        "launcher": scenario.profile.launcher.name(),
        "alternatives": Vec::from_iter(plan.runners_up.iter().map(candidate)),
        "every_host": plan.every_host.as_ref().map(baseline),
        "idle_hosts": plan.idle_hosts.as_ref().map(baseline),
        "curve": Vec::from_iter(curve),
        "correction": scenario.correction().map(|(factors, runs)| {
            json!({ "computing": factors.computing, "startup": factors.startup, "runs": runs })
        }),
        "reason": plan.limit.to_string(),
        "unreachable": unreachable(&scenario.machines, &names),
        "search": {
            "candidates": plan.statistics.candidates,
            "simulations": plan.statistics.simulations,
            "events": plan.statistics.events,
            "timed_out": plan.statistics.timed_out,
        },
    });
    document(joined(candidate(&plan.best), more))
}

pub fn queue_plan(scenario: &Scenario, queue: &Queue, queued: &QueuePlan) -> Value {
    let size = |size: &Size| {
        let limit = size.time_limit.map(|limit| limit.seconds()).filter(|limit| limit.is_finite());
        json!({
            "ranks": size.candidate.choice.ranks,
            "nodes": size.nodes(),
            "cores": size.candidate.cores,
            "cost": size.candidate.cost,
            "wait_s": size.wait.map(number),
            "total_s": size.candidate.prediction.total(),
            "end_s": size.end(),
            "time_limit_s": limit.map(number),
            "objection": size.objection,
        })
    };
    let whole = json!({
        "partition": queue.site.partition.name,
        "whole_nodes": queue.allots_whole_nodes(),
        "sizes": Vec::from_iter(queued.sizes.iter().map(size)),
    });
    let more = json!({ "reason": text::queue_reason(queued), "queue": joined(size(&queued.chosen), whole) });
    joined(plan(scenario, &queued.plan), more)
}

pub fn measured(plan: Value, elapsed: Duration, exit_code: u8) -> Value {
    let measured = json!({ "total_s": elapsed.as_secs_f64(), "exit_code": exit_code });
    joined(plan, json!({ "measured": measured }))
}

pub fn simulation(simulation: &Simulation<'_>) -> Value {
    let (names, simulated) = (HostNames::new(simulation.platform), simulation.simulated);
    let mut content = run(&names, simulation.hosts(), simulated.report.prediction);
    if let Some((scenario, choice)) = simulation.chosen {
        content["parameters"] = parameters(scenario, choice);
        content["launcher"] = scenario.profile.launcher.name().into();
    }
    if let Some(summary) = &simulated.report.summary {
        let regions = simulation.regions().into_iter();
        let regions =
            regions.map(|(name, seconds)| json!({ "name": name, "computing_s": seconds }));
        let busiest_link = simulated.busiest_link.map(|used| {
            let name = &simulation.platform.links[used.link as usize].name;
            json!({ "name": name, "bytes": used.bytes, "busy_s": used.busy })
        });
        content["summary"] = json!({
            "computing_s": summary.computing(),
            "transfers_s": summary.transfers,
            "waiting_s": summary.waiting,
            "sleeping_s": summary.sleeping,
            "finished_s": summary.finished,
            "regions": Vec::from_iter(regions),
            "busiest_link": busiest_link,
        });
    }
    if !simulation.neighbours.is_empty() {
        content["beside"] =
            Value::from_iter(simulation.beside().map(|(neighbour, report, hosts)| {
                let own = run(&names, hosts, report.prediction);
                joined(own, json!({ "arrival_s": neighbour.arrival }))
            }));
    }
    document(content)
}

pub fn status(machines: &Machines) -> Value {
    let names = HostNames::new(&machines.platform);
    let hosts = machines.offered.iter().map(|&id| {
        let host = machines.platform.host(id);
        json!({
            "name": names.label(id),
            "cpus": number(host.offered_cores()),
            "speed": number(host.speed),
            "load": number(host.load_at(0.0)),
            "memory_bytes": host.memory.map(number),
        })
    });
    document(
        json!({ "hosts": Vec::from_iter(hosts), "unreachable": unreachable(machines, &names) }),
    )
}

/// The newest of `runs` comes first there, and last here.
pub fn history(runs: &[Run]) -> Value {
    let runs = runs.iter().rev().map(|run| {
        let settings = run.settings.iter().map(|(name, value)| (name.clone(), value.as_str().into()));
        json!({
            "requested": run.requested,
            "description": run.description,
            "settings": Map::from_iter(settings),
            "launcher": run.launcher,
            "ranks": run.ranks,
            "hosts": run.hosts,
            "job": run.job.as_ref().map(|job| job.id),
            "predicted": predicted(Prediction { startup: run.startup, run: run.running }),
            "measured": run.measured.map(|it| json!({ "total_s": it.total, "exit_code": it.exit_code })),
        })
    });
    document(json!({ "runs": Vec::from_iter(runs) }))
}

fn document(content: Value) -> Value {
    joined(json!({ "version": VERSION }), content)
}

fn run(names: &HostNames<'_>, placement: &[HostId], prediction: Prediction) -> Value {
    let mut run = json!({
        "ranks": placement.len(),
        "placement": null,
        "predicted": predicted(prediction),
    });
    // The macro would copy the list, which may be long.
    run["placement"] = placement.iter().map(|&host| names.label(host)).collect();
    run
}

fn predicted(prediction: Prediction) -> Value {
    json!({ "startup_s": prediction.startup, "run_s": prediction.run, "total_s": prediction.total() })
}

fn parameters(scenario: &Scenario, choice: &Choice) -> Value {
    let values = scenario.model.parameters().iter().zip(&choice.values);
    Map::from_iter(values.map(|(parameter, &value)| (parameter.name.clone(), number(value)))).into()
}

fn unreachable(machines: &Machines, names: &HostNames<'_>) -> Value {
    let hosts = machines.unreachable.iter();
    hosts.map(|(id, cause)| json!({ "name": names.label(*id), "cause": cause })).collect()
}

/// A whole number goes without a point, so that scripts can use it as a count.
fn number(value: f64) -> Value {
    if value as i64 as f64 == value { (value as i64).into() } else { value.into() }
}

/// The keys of one object, and then those of another.
fn joined(mut first: Value, second: Value) -> Value {
    if let (Value::Object(first), Value::Object(second)) = (&mut first, second) {
        first.extend(second);
    }
    first
}

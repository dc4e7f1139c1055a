//! A plan: the winner, how it compares, and why.

use mh_model::units::{Count, Seconds};
use mh_model::{Aim, Application, Choice, HostId};
use mh_plan::{Candidate, Plan, Statistics, Timing};
use mh_run::Scenario;
use mh_run::history::Correction;

use super::{curve, hosts, ranks_on_hosts, table, times, with_parameters};

/// A rule is worth a mention before a launch if it would take this many times as long.
const NOTABLE_LOSS: f64 = 1.05;

pub fn plan(scenario: &Scenario, plan: &Plan) -> String {
    let headline = headline(scenario, &plan.best, &describe(scenario, &plan.best));
    let reason = format!("{}\n{}", plan.limit, effort(scenario, plan.statistics));
    let parts =
        [Some(headline), Some(comparison(scenario, plan)), curve::chart(plan), Some(reason)];
    Vec::from_iter(parts.into_iter().flatten()).join("\n\n")
}

pub(super) fn headline(scenario: &Scenario, best: &Candidate, described: &str) -> String {
    let mut headline = format!("Best: {described}\nTime: {}", times(best.prediction));
    let target = scenario.constraints.target(scenario.model.target());
    if target.aim != Aim::ApplicationTime || target.budget.is_some() {
        let core_seconds = f64::from(best.cores) * best.prediction.total();
        let cores = Count(best.cores.into(), "core");
        headline +=
            &format!("\nUses: {cores}, {core_seconds:.1} core-seconds, cost {:.4}", best.cost);
    }
    headline
}

/// The one line that precedes a launch.
pub fn announcement(scenario: &Scenario, plan: &Plan) -> String {
    let time = plan.best.prediction.total();
    let naive = plan.every_host.as_ref().filter(|rule| rule.time.seconds() > NOTABLE_LOSS * time);
    let naive = naive.map_or(String::new(), |rule| format!(" (on every host: {})", rule.time));
    format!("{}, predicted {}{naive}", describe(scenario, &plan.best), Seconds(time))
}

fn describe(scenario: &Scenario, candidate: &Candidate) -> String {
    ranks_on_hosts(&scenario.machines.platform, &candidate.placement)
        + &with_parameters(scenario, &candidate.choice)
}

fn comparison(scenario: &Scenario, plan: &Plan) -> String {
    let row = |label: &str, choice: &Choice, placement: &[HostId], time: Timing| {
        let ratio = time.seconds() / plan.best.prediction.total();
        [
            label.to_owned(),
            choice.ranks.to_string(),
            time.to_string(),
            if ratio.is_finite() { format!("{ratio:.2}x") } else { String::new() },
            hosts(&scenario.machines.platform, placement) + &with_parameters(scenario, choice),
        ]
    };
    let candidate = |label, candidate: &Candidate| {
        let time = Timing::Simulated(candidate.prediction.total());
        row(label, &candidate.choice, &candidate.placement, time)
    };
    let mut rows = vec![["", "ranks", "time", "", "hosts"].map(String::from)];
    rows.push(candidate("best", &plan.best));
    rows.extend(plan.runners_up.iter().map(|other| candidate("runner-up", other)));
    for (label, rule) in [("every host", &plan.every_host), ("idle hosts only", &plan.idle_hosts)] {
        rows.extend(rule.iter().map(|rule| row(label, &rule.choice, &rule.placement, rule.time)));
    }
    table(rows, &[1, 2, 3])
}

pub(super) fn effort(scenario: &Scenario, statistics: Statistics) -> String {
    let Statistics { candidates, simulations, timed_out, .. } = statistics;
    let (candidates, launcher) = (Count(candidates, "candidate"), scenario.profile.launcher);
    let ending = if timed_out { ", until the budget ran out" } else { "" };
    let corrected =
        scenario.correction().map_or(String::new(), |(Correction { computing, startup }, runs)| {
            let (runs, digits) =
                (Count(runs as u64, "past run"), if computing < 0.1 { 4 } else { 2 });
            format!(
                "\nCorrected by {runs}: computing x{computing:.digits$}, start-up x{startup:.2}."
            )
        });
    format!(
        "Simulated {simulations} of {candidates} under the {launcher} launcher{ending}.{corrected}"
    )
}

//! A plan for Slurm's queue: each size with its wait.

use mh_launch::queue::Seating;
use mh_model::units::{Count, Seconds};
use mh_run::{Queue, QueuePlan, Scenario, Size};

use super::plan::{effort, headline};
use super::{ranks_on_hosts, table, with_parameters};

pub fn queue_plan(scenario: &Scenario, queue: &Queue, queued: &QueuePlan) -> String {
    let QueuePlan { plan, chosen, sizes } = queued;
    let time = |seconds: Option<f64>| seconds.map_or("-".to_owned(), |it| Seconds(it).to_string());
    let row = |size: &Size| {
        [
            if size == chosen { "best" } else { "" }.to_owned(),
            size.candidate.choice.ranks.to_string(),
            size.nodes().to_string(),
            size.candidate.cores.to_string(),
            time(size.wait),
            time(Some(size.candidate.prediction.total())),
            time(size.end()),
            size.objection.clone().unwrap_or_default(),
        ]
    };
    let heading = ["", "ranks", "nodes", "cores", "wait", "time", "ends in", ""].map(String::from);
    let limit = limit(chosen);
    format!(
        "{}\nWait: {} in the partition {}{limit}\n\n{}\n\n{}\n{}",
        headline(scenario, &plan.best, &describe(scenario, chosen)),
        time(chosen.wait),
        queue.site.partition.name,
        table([heading].into_iter().chain(sizes.iter().map(row)), &[1, 2, 3, 4, 5, 6]),
        queue_reason(queued),
        effort(scenario, plan.statistics),
    )
}

/// The one line that precedes a submission.
pub fn queue_announcement(scenario: &Scenario, size: &Size) -> String {
    let time = Seconds(size.candidate.prediction.total());
    let wait = size.wait.filter(|&wait| wait > 0.0);
    let wait = wait.map_or("no wait".to_owned(), |wait| format!("a wait of {}", Seconds(wait)));
    format!("{}, predicted {time} after {wait}{}", describe(scenario, size), limit(size))
}

fn limit(size: &Size) -> String {
    size.time_limit.map_or(String::new(), |limit| format!(", with the time limit {limit}"))
}

/// Why no quicker size was chosen.
pub fn queue_reason(QueuePlan { plan, chosen, sizes }: &QueuePlan) -> String {
    let time = |size: &Size| size.candidate.prediction.total();
    let quicker = sizes.iter().filter(|size| time(size) < time(chosen));
    let Some(quickest) = quicker.min_by(|a, b| time(a).total_cmp(&time(b))) else {
        return plan.limit.to_string();
    };
    let drawback = match (&quickest.objection, quickest.wait) {
        (Some(objection), _) => objection.clone(),
        (None, Some(wait)) if quickest.end() > chosen.end() => {
            format!("it would wait {}", Seconds(wait))
        }
        (None, _) => "it would hold more than the gain is worth".to_owned(),
    };
    let ranks = Count(quickest.candidate.choice.ranks.into(), "rank");
    format!(
        "A job of {ranks} on {} is quicker, but {drawback}.",
        Count(quickest.nodes().into(), "node")
    )
}

/// Hosts are named only if the job is tied to them.
fn describe(scenario: &Scenario, size: &Size) -> String {
    let candidate = &size.candidate;
    let place = match size.resources.seating {
        Seating::Named => ranks_on_hosts(&scenario.machines.platform, &candidate.placement),
        Seating::Seats(_) => {
            let ranks = Count(candidate.choice.ranks.into(), "rank");
            format!("{ranks} on {}", Count(size.nodes().into(), "node"))
        }
    };
    place + &with_parameters(scenario, &candidate.choice)
}

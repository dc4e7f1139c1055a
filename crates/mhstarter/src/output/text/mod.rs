//! Reports for people.

mod calibration;
mod curve;
mod history;
mod learn;
mod plan;
mod queue;
mod simulation;
mod status;

use std::collections::BTreeMap;

use comfy_table::{CellAlignment, Table, presets};
use mh_model::platform::HostNames;
use mh_model::units::{Count, Seconds};
use mh_model::{Application, Choice, HostId, Platform, Prediction, hostlist};
use mh_run::Scenario;

pub use calibration::calibration;
pub use history::history;
pub use learn::{findings, trial_progress};
pub use plan::{announcement, plan};
pub use queue::{queue_announcement, queue_plan, queue_reason};
pub use simulation::simulation;
pub use status::status;

/// Lines up `rows`, with the columns in `numeric` flush right.
fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>, numeric: &[usize]) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        if numeric.contains(&index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

/// The hosts that take ranks, grouped by how many: `h[3-7] x2, h1`.
fn hosts(platform: &Platform, placement: &[HostId]) -> String {
    let mut ranks: BTreeMap<HostId, u32> = BTreeMap::new();
    placement.iter().for_each(|&host| *ranks.entry(host).or_default() += 1);
    let (names, mut groups) = (HostNames::new(platform), BTreeMap::<u32, Vec<_>>::new());
    ranks.into_iter().for_each(|(host, n)| groups.entry(n).or_default().push(names.label(host)));
    let groups = groups.iter().rev().map(|(&ranks, names)| {
        let names = hostlist::abridged(names.iter().map(AsRef::as_ref));
        if ranks == 1 { names } else { format!("{names} x{ranks}") }
    });
    Vec::from_iter(groups).join(", ")
}

/// `5 ranks on h[3-7]`.
fn ranks_on_hosts(platform: &Platform, placement: &[HostId]) -> String {
    format!("{} on {}", Count(placement.len() as u64, "rank"), hosts(platform, placement))
}

/// ` with threads=4, block=32`, or nothing.
fn with_parameters(scenario: &Scenario, choice: &Choice) -> String {
    let values = scenario.model.parameters().iter().zip(&choice.values);
    let values = Vec::from_iter(values.map(|(parameter, v)| format!("{}={v}", parameter.name)));
    if values.is_empty() { String::new() } else { format!(" with {}", values.join(", ")) }
}

/// `2.80 s (start-up 1.20 s, run 1.60 s)`.
fn times(prediction: Prediction) -> String {
    let [total, startup, run] =
        [prediction.total(), prediction.startup, prediction.run].map(Seconds);
    match prediction.startup > 0.0 {
        true => format!("{total} (start-up {startup}, run {run})"),
        false => total.to_string(),
    }
}

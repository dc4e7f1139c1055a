//! What users see.

mod console;
pub mod json;
mod progress;
pub mod text;

use hesse::Report;
use mh_model::{Choice, HostId, Platform};
use mh_run::{Neighbour, Scenario, Simulated};

pub use console::{Console, Result};
pub use progress::Spinner;

/// A finished simulation, with all that is needed to show it.
pub struct Simulation<'a> {
    pub simulated: &'a Simulated,
    pub platform: &'a Platform,
    pub placement: &'a [HostId],
    /// What was simulated, unless it was a trace.
    pub chosen: Option<(&'a Scenario, &'a Choice)>,
    pub neighbours: &'a [Neighbour],
}

impl Simulation<'_> {
    fn hosts(&self) -> &[HostId] {
        hosts_used(&self.simulated.report, self.placement)
    }

    /// Each application that ran beside it, with its report and its hosts.
    fn beside(&self) -> impl Iterator<Item = (&Neighbour, &Report, &[HostId])> {
        self.neighbours.iter().zip(&self.simulated.neighbours).map(|(neighbour, report)| {
            (neighbour, report, hosts_used(report, &neighbour.assignment.placement))
        })
    }

    /// The seconds of the average rank in each code region that it spends any in, longest first.
    fn regions(&self) -> Vec<(&str, f64)> {
        let seconds = self.simulated.report.summary.iter().flat_map(|s| s.regions.iter().copied());
        let regions = self.simulated.regions.iter().map(String::as_str).zip(seconds);
        let mut regions = Vec::from_iter(regions.filter(|&(_, seconds)| seconds > 0.0));
        regions.sort_by(|a, b| b.1.total_cmp(&a.1));
        regions
    }
}

/// Where the ranks ran, which is not where they were sent if a busy server forwarded them.
fn hosts_used<'a>(report: &'a Report, requested: &'a [HostId]) -> &'a [HostId] {
    report.forwarded_to.as_deref().unwrap_or(requested)
}

//! How long ranks compute, and whether some do more than others.

use mh_model::figures::median;

use super::Trial;
use super::formula::{self, Fit, Formula, Noise};
use super::notation::whole;

/// Rank 0 has a job of its own if it is off from the others by this factor.
const DIFFERENT: f64 = 1.3;
/// Less than this between the busiest rank and the others is noise.
const UNEVEN: f64 = 1.15;
/// Of a master and its workers, one that does less than this share of the other's is left out.
const NEGLIGIBLE: f64 = 0.01;

/// The seconds that each rank computed in each trial.
pub type Seconds<'t> = Vec<(&'t Trial, Vec<f64>)>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ranks {
    All,
    /// All, of which one does this many times as much as the rest.
    WithStraggler(f64),
    Master,
    Workers,
}

impl Ranks {
    /// What a typical one of them computed.
    pub fn typical(self, seconds: &[f64]) -> f64 {
        let (sum, count) = (seconds.iter().sum::<f64>(), seconds.len() as f64);
        match self {
            Self::All => sum / count,
            Self::WithStraggler(factor) => sum / (count - 1.0 + factor),
            Self::Master => seconds[0],
            Self::Workers => (sum - seconds[0]) / (count - 1.0).max(1.0),
        }
    }

    /// The least that one of them computed, of those that came to a place. What a rank at the edge
    /// computes before a call that it skips shows before its next one, where it does not belong.
    pub fn least(self, seconds: &[f64], visitors: &[bool]) -> f64 {
        let ranks = (0..seconds.len()).filter(|&rank| match self {
            Self::All | Self::WithStraggler(_) => visitors[rank],
            Self::Master => rank == 0,
            Self::Workers => rank > 0 && visitors[rank],
        });
        ranks.map(|rank| seconds[rank]).reduce(f64::min).unwrap_or(0.0)
    }

    /// The classes that `seconds` show.
    pub fn of(seconds: &Seconds<'_>) -> Vec<Self> {
        let parallel = || seconds.iter().map(|it| &it.1[..]).filter(|it| it.len() > 1);
        let master =
            middle(parallel().map(|it| Self::Master.typical(it) / Self::Workers.typical(it)));
        let straggler = middle(parallel().map(|it| {
            let (most, sum) = (it.iter().copied().fold(0.0, f64::max), it.iter().sum::<f64>());
            most * (it.len() - 1) as f64 / (sum - most)
        }));
        match master {
            ..NEGLIGIBLE => vec![Self::Workers],
            _ if master > 1.0 / NEGLIGIBLE => vec![Self::Master],
            _ if !(1.0 / DIFFERENT..=DIFFERENT).contains(&master) => {
                vec![Self::Master, Self::Workers]
            }
            _ if straggler > UNEVEN && straggler.is_finite() => {
                vec![Self::WithStraggler(straggler)]
            }
            _ => vec![Self::All],
        }
    }

    /// The time in all.
    pub fn fit(self, seconds: &Seconds<'_>) -> Fit {
        let samples = Vec::from_iter(seconds.iter().map(|(trial, it)| (*trial, self.typical(it))));
        formula::fit(&samples, Noise::TIMES)
    }

    /// The time of one of the `iterations`.
    pub fn fit_each(self, seconds: &Seconds<'_>, iterations: &Formula) -> Fit {
        let each = |&(trial, ref it): &(_, Vec<f64>)| {
            (trial, self.typical(it) / whole(iterations.at(trial)))
        };
        formula::fit_beside(
            &iterations.variables(),
            &Vec::from_iter(seconds.iter().map(each)),
            Noise::TIMES,
        )
    }
}

/// The median, or 1.
fn middle(ratios: impl Iterator<Item = f64>) -> f64 {
    median(ratios.filter(|ratio| !ratio.is_nan())).unwrap_or(1.0)
}

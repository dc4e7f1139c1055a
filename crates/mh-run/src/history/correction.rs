//! Blames the error of a prediction on the model's computing and on start-up.

use mh_model::figures::median;
use serde::{Deserialize, Serialize};

/// By how much each is commonly off, as the logarithm of a factor.
const COMPUTING_DOUBT: f64 = 1.0;
const ASSUMED_STARTUP_DOUBT: f64 = 0.5;
const MEASURED_STARTUP_DOUBT: f64 = 0.15;
/// The same for one run against the next.
const NOISE: f64 = 0.03;

/// The factors on start-up that are tried lie this share of its doubt apart, so many on each side.
const STEP: f64 = 0.02;
const STEPS: i32 = 200;
/// A run that computed less than this share of what the model says may have found nothing to do.
const SUSPICIOUS: f64 = 0.25;
/// So many of them in a row are believed.
const PERSISTENT: usize = 3;
/// No model is taken to be off by more than this.
const LARGEST_FACTOR: f64 = 1e4;

/// Factors on what the files declare.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    /// On the application's computing.
    pub computing: f64,
    /// On the launcher's costs.
    pub startup: f64,
}

/// The seconds of a prediction. `computing` is a part of `running`.
#[derive(Clone, Copy)]
pub struct Parts {
    pub startup: f64,
    pub running: f64,
    pub computing: f64,
}

impl Correction {
    /// Those of `lessons`, the newest first, that are to be believed.
    pub(super) fn credible(mut lessons: Vec<Self>) -> Vec<Self> {
        let is_suspicious = |it: &Self| it.computing < SUSPICIOUS;
        if !lessons.get(..PERSISTENT).is_some_and(|latest| latest.iter().all(is_suspicious)) {
            lessons.retain(|it| !is_suspicious(it));
        }
        lessons
    }

    /// One odd run among several changes nothing.
    pub(super) fn median(all: &[Self]) -> Self {
        let middle =
            |of: fn(&Self) -> f64| median(all.iter().map(|it| of(it).ln())).map_or(1.0, f64::exp);
        Self { computing: middle(|it| it.computing), startup: middle(|it| it.startup) }
    }

    /// The least surprising correction that explains `measured`, where this one gave `parts`.
    pub(super) fn revised(self, parts: Parts, measured: f64, is_calibrated: bool) -> Self {
        let (launching, working) = (parts.startup / self.startup, parts.computing / self.computing);
        let rest = (parts.running - parts.computing).max(0.0);
        let doubt = if is_calibrated { MEASURED_STARTUP_DOUBT } else { ASSUMED_STARTUP_DOUBT };
        let surprise = |it: &Self| {
            let total = it.startup * launching + it.computing * working + rest;
            let errors =
                [(it.startup, doubt), (it.computing, COMPUTING_DOUBT), (total / measured, NOISE)];
            errors.iter().map(|(factor, doubt)| (factor.ln() / doubt).powi(2)).sum::<f64>()
        };
        let candidates = (-STEPS..=STEPS).flat_map(|step| {
            let startup = (f64::from(step) * STEP * doubt).exp();
            let exact = (measured - rest - startup * launching) / working;
            let exact =
                exact.is_finite().then(|| exact.clamp(1.0 / LARGEST_FACTOR, LARGEST_FACTOR));
            exact.into_iter().chain([1.0]).map(move |computing| Self { computing, startup })
        });
        candidates.min_by(|a, b| surprise(a).total_cmp(&surprise(b))).unwrap_or(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NONE: Correction = Correction { computing: 1.0, startup: 1.0 };

    fn revised(
        so_far: Correction,
        [startup, running, computing]: [f64; 3],
        total: f64,
    ) -> [f64; 2] {
        let revised = so_far.revised(Parts { startup, running, computing }, total, true);
        [revised.computing, revised.startup].map(|factor| (factor * 10.0).round() / 10.0)
    }

    #[test]
    fn the_blame_goes_to_the_part_that_can_explain_the_error() {
        assert_eq!(revised(NONE, [1.0, 100.0, 100.0], 301.0), [3.0, 1.0]);
        assert_eq!(revised(NONE, [1.0, 100.0, 10.0], 121.0), [3.0, 1.0]);
        assert_eq!(revised(NONE, [1.0, 0.001, 0.001], 1.2), [1.0, 1.2]);
        assert_eq!(revised(NONE, [1.0, 0.0, 0.0], 1.0), [1.0, 1.0]);
        // Even a model with next to no work is likelier at fault than a hundredfold start-up.
        assert_eq!(revised(NONE, [1.0, 0.1, 0.1], 101.0), [1000.0, 1.0]);
    }

    #[test]
    fn a_correction_that_came_true_stays() {
        let so_far = Correction { computing: 3.0, startup: 1.0 };
        assert_eq!(revised(so_far, [1.0, 300.0, 300.0], 301.0), [3.0, 1.0]);
    }

    #[test]
    fn runs_that_end_at_once_count_only_when_the_latest_three_do() {
        let believed = |all: &[f64]| {
            Correction::credible(
                all.iter().map(|&computing| Correction { computing, ..NONE }).collect(),
            )
            .len()
        };
        assert_eq!(
            [believed(&[0.01, 0.01]), believed(&[0.01; 3]), believed(&[1.0, 0.01, 0.01, 0.01])],
            [0, 3, 1]
        );
    }

    #[test]
    fn one_odd_run_of_three_is_ignored() {
        let all = [2.0, 50.0, 2.0].map(|computing| Correction { computing, ..NONE });
        assert!((Correction::median(&all).computing - 2.0).abs() < 1e-12);
        assert_eq!(Correction::median(&[]), NONE);
    }
}

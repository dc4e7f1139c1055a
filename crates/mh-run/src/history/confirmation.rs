//! When a model has earned the trust that a time limit takes.

use std::path::{Path, PathBuf};
use std::time::Duration;

use mh_plan::Candidate;

use super::{Measured, Run, SEARCHED, stored};
use crate::{Scenario, store};

/// So many runs in a row, each this close to its prediction, confirm a model.
const CONFIRMING: usize = 3;
const CLOSE: f64 = 1.25;

impl Scenario {
    /// The longest that `candidate` is to be expected to take, if the latest runs went as predicted and neither
    /// the program nor a file among its arguments has changed since.
    pub(crate) fn confirmed_time(&self, candidate: &Candidate) -> Option<Duration> {
        let (past, settings) = (stored::of_model(self, SEARCHED), self.settings());
        let same = past.iter().filter(|run| run.settings == settings && run.measured.is_some());
        let latest = Vec::from_iter(same.take(CONFIRMING));
        let longest = longest(&latest, candidate.choice.ranks, candidate.prediction.total())?;
        let (command, ended) = (self.command(&candidate.choice).ok()?, latest[0].measured?.ended);
        let program = mh_launch::find_program(&command.path, Path::new(".")).ok()?;
        let files = command.arguments.iter().map(PathBuf::from).chain([program]);
        let mut changes = files.filter_map(|file| file.metadata().ok()?.modified().ok());
        changes.all(|time| store::timestamp(time) <= ended).then_some(longest)
    }
}

/// On fewer ranks than a past run had, it may take longer in proportion, whatever the model says.
fn longest(latest: &[&Run], ranks: u32, predicted: f64) -> Option<Duration> {
    let mut expected = predicted;
    for run in latest.get(..CONFIRMING)? {
        let is_close =
            |it: &Measured| (1.0 / CLOSE..=CLOSE).contains(&(it.total / run.predicted()));
        let fewer = (f64::from(run.ranks) / f64::from(ranks)).max(1.0);
        expected = expected.max(run.success().filter(is_close)?.total * fewer);
    }
    Duration::try_from_secs_f64(expected).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The hours confirmed for a run that is predicted at one hour, as those on 8 ranks before it were.
    fn hours(past: &[(f64, u8)], ranks: u32) -> Option<f64> {
        let run = |&(hours, exit_code): &(f64, u8)| Run {
            ranks: 8,
            running: 3600.0,
            measured: Some(Measured { total: hours * 3600.0, exit_code, ended: 0.0 }),
            ..Run::default()
        };
        let past = Vec::from_iter(past.iter().map(run));
        longest(&Vec::from_iter(&past), ranks, 3600.0).map(|time| time.as_secs_f64() / 3600.0)
    }

    #[test]
    fn only_three_good_predictions_confirm_a_time() {
        let good = (1.0, 0);
        assert_eq!(hours(&[good, (1.25, 0), good], 8), Some(1.25));
        assert_eq!(hours(&[good; 3], 2), Some(4.0));
        assert_eq!(hours(&[good; 2], 8), None);
        for odd in [(1.3, 0), (0.5, 0), (1.0, 1)] {
            assert_eq!(hours(&[good, good, odd], 8), None);
        }
    }
}

//! When a model has earned the trust that a time limit takes.

use std::env;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mh_plan::Candidate;

use super::{Measured, Run, SEARCHED, stored};
use crate::Scenario;
use crate::store::{self, Digest};

/// So many runs in a row, each this close to its prediction, confirm a model.
const CONFIRMING: usize = 3;
const CLOSE: f64 = 1.25;
/// Runs that the model itself misses by more than this factor may have been of another problem.
const LARGEST_CORRECTION: f64 = 1.5;

impl Scenario {
    /// The longest that `candidate` is to be expected to take, if the latest runs went as the model
    /// said, and nothing that it might read has changed since.
    pub(crate) fn confirmed_time(&self, candidate: &Candidate) -> Option<Duration> {
        let factor = self.correction().map_or(1.0, |(it, _)| it.computing);
        let (past, case) = (stored::of_model(self, SEARCHED), self.case());
        let latest = Vec::from_iter(past.iter().filter(|run| run.case == case).take(CONFIRMING));
        let longest = longest(&latest, candidate.choice.ranks, candidate.prediction.total())?;
        let (circumstances, ended) = (self.circumstances(candidate)?, latest[0].measured?.ended);
        let is_output = |path: &Path| path.to_string_lossy().starts_with("./slurm-");
        let files = store::entries(Path::new(".")).filter(|path| !is_output(path));
        let mut files = files.filter_map(|path| path.metadata().ok());
        ((1.0 / LARGEST_CORRECTION..=LARGEST_CORRECTION).contains(&factor)
            && latest.iter().all(|run| run.circumstances.as_ref() == Some(&circumstances))
            && files.all(|it| it.ctime() as f64 + it.ctime_nsec() as f64 * 1e-9 <= ended))
        .then_some(longest)
    }

    /// A digest of the folder, the variables, and every file that the command names.
    pub(super) fn circumstances(&self, candidate: &Candidate) -> Option<String> {
        let (command, mut digest) = (self.command(&candidate.choice).ok()?, Digest::default());
        let forwarded = self.forwarded_variables.iter().map(|it| (it, env::var_os(it)));
        let prologue = self.machines.queue.as_ref().map(|queue| &queue.options.prologue);
        digest.add((env::current_dir().ok()?, Vec::from_iter(forwarded), prologue));
        let program = mh_launch::find_program(&command.path, Path::new(".")).ok();
        let words = command
            .arguments
            .iter()
            .flat_map(|word| [word, word.rsplit('=').next().unwrap_or(word)]);
        let named = words.map(PathBuf::from).chain(program);
        for path in named.flat_map(|path| store::entries(&path).chain([path])) {
            if let Ok(it) = path.metadata() {
                digest.add((path, it.ino(), it.len(), it.ctime(), it.ctime_nsec()));
            }
        }
        Some(digest.finish())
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

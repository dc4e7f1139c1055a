//! What has become of the trials so far, and what follows from that.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use mh_learn::fit::Trial;
use mh_model::units::Seconds;

use super::Setting;

/// A trial hangs if it takes this many times what the nearest count suggests, and [`SLACK`] more.
const PATIENCE: f64 = 10.0;
const SLACK: Duration = Duration::from_secs(5);
/// Ranks that spin on a crowded host wait a time slice for each message, so they get this much more.
const SPINNING_PATIENCE: f64 = 10.0;
/// It also hangs if it is stopped at this many times that, while a larger count works.
const OUTRUN: u32 = 2;
/// A trial that does less than this share of what another count suggests has refused to work.
const TOKEN_SHARE: f64 = 0.3;
/// The seconds that the other must have computed, beyond what merely starting takes.
const TELLING: f64 = 0.02;

/// What became of a trial. An `output` has the program's last lines.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the fields are described above")]
pub enum Verdict {
    /// It counts for the model.
    Succeeded,
    /// The program ended with a failure.
    Failed { status: u8, output: String },
    /// The program ended with status 0, but without having done its work, as this shows.
    GaveUp(&'static str),
    /// It ran out of time, maybe while its ranks were spinning on too few cores.
    Stopped { was_spinning: bool, output: String },
    /// It would not have fitted the budget.
    Skipped,
    /// It could not be started or read, for this cause.
    Unusable(String),
}

/// A trial that is over.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Which one.
    pub setting: Setting,
    /// What became of it.
    pub verdict: Verdict,
    /// How long it ran.
    pub elapsed: Duration,
}

impl Entry {
    /// A line on how it went, and then one for each of the program's last lines.
    pub fn account(&self) -> Vec<String> {
        let output = match &self.verdict {
            Verdict::Failed { output, .. } | Verdict::Stopped { output, .. } => output.as_str(),
            _ => "",
        };
        [self.to_string()].into_iter().chain(output.lines().map(|it| format!("> {it}"))).collect()
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let elapsed = Seconds(self.elapsed.as_secs_f64());
        write!(f, "{}: ", self.setting)?;
        match &self.verdict {
            Verdict::Succeeded => write!(f, "{elapsed}"),
            Verdict::Failed { status, .. } => write!(f, "failed with status {status}"),
            Verdict::GaveUp(sign) => write!(f, "gave up: {sign}"),
            Verdict::Stopped { .. } => write!(f, "stopped after {elapsed}"),
            Verdict::Skipped => f.write_str("skipped, as it would not fit the budget"),
            Verdict::Unusable(cause) => write!(f, "left out: {cause}"),
        }
    }
}

/// How long a trial may run.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    share: Duration,
    /// How long it should take, if another count has worked with its values.
    usual: Option<Duration>,
}

impl Allowance {
    pub fn limit(self, is_spinning: bool) -> Duration {
        self.usual.map_or(self.share, |usual| patience(usual, is_spinning).min(self.share))
    }
}

fn patience(usual: Duration, is_spinning: bool) -> Duration {
    usual.mul_f64(PATIENCE * if is_spinning { SPINNING_PATIENCE } else { 1.0 }) + SLACK
}

pub struct Ledger {
    left: Duration,
    pub entries: Vec<Entry>,
}

impl Ledger {
    pub fn new(budget: Duration) -> Self {
        Self { left: budget, entries: Vec::new() }
    }

    pub fn spend(&mut self, time: Duration) {
        self.left = self.left.saturating_sub(time);
    }

    pub fn add(&mut self, setting: Setting, verdict: Verdict, elapsed: Duration) -> &Entry {
        self.entries.push_mut(Entry { setting, verdict, elapsed })
    }

    /// Takes back each success that printed its excuse and left. `trials` has one for each success.
    pub fn weed_out(&mut self, trials: &mut Vec<Trial>) -> Vec<Entry> {
        let is_token = |Trial { values, profile }: &Trial| {
            let others = trials.iter().filter(|it| it.values == *values).map(|it| &it.profile);
            let is_silent = profile.ranks() > 1 && profile.bytes() == 0.0;
            is_silent && others.clone().any(|other| other.bytes() > 0.0)
                || others.filter(|other| other.computing() > TELLING).any(|other| {
                    // A rank's work may fall with the square of the count, or rise with the count.
                    let ratio = f64::from(profile.ranks()) / f64::from(other.ranks());
                    let least = other.computing() * ratio.min(ratio.powi(-2));
                    profile.computing() + profile.idling() < TOKEN_SHARE * least
                })
        };
        let counts = BTreeSet::from_iter(
            trials.iter().filter(|it| is_token(it)).map(|it| it.profile.ranks()),
        );
        // At smaller values, the same refusal may have passed for work.
        let tokens = Vec::from_iter(trials.iter().map(|it| counts.contains(&it.profile.ranks())));
        let mut verdicts = tokens.iter();
        trials.retain(|_| verdicts.next() == Some(&false));
        let successes = self.entries.iter_mut().filter(|entry| entry.verdict == Verdict::Succeeded);
        let weeded = successes.zip(tokens).filter(|&(_, is_token)| is_token).map(|(entry, _)| {
            entry.verdict = Verdict::GaveUp("it did next to nothing");
            entry.clone()
        });
        weeded.collect()
    }

    pub fn successes(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.verdict == Verdict::Succeeded)
    }

    /// There is none for a trial that would not fit. One that hangs must leave time for the others,
    /// so it gets half of what is left, unless smaller ones show that it needs more.
    pub fn allowance(&self, setting: &Setting) -> Option<Allowance> {
        // A trial that was stopped may have hung, which says nothing of other counts.
        let is_slow = |it: &&Entry| {
            matches!(it.verdict, Verdict::Stopped { .. }) && it.setting.ranks == setting.ranks
        };
        let needed = least_time(setting, self.successes());
        let hoped = needed.max(least_time(setting, self.entries.iter().filter(is_slow)));
        let share = (self.left / 2).max(needed * 3).min(self.left);
        (hoped < share).then(|| Allowance { share, usual: self.usual_time(setting) })
    }

    /// Those at which the program failed or hung, with values at which another count worked.
    pub fn failing_counts(&self) -> Vec<u32> {
        let failing = self.entries.iter().filter(|entry| match entry.verdict {
            Verdict::Failed { .. } | Verdict::GaveUp(_) => {
                self.usual_time(&entry.setting).is_some()
            }
            _ => self.hung(entry),
        });
        Vec::from_iter(BTreeSet::from_iter(failing.map(|entry| entry.setting.ranks)))
    }

    /// A setting for each set of values at which the program failed, and no count worked.
    pub fn failing_values(&self) -> Vec<Setting> {
        let (counts, mut failing) = (self.failing_counts(), Vec::<Setting>::new());
        for Entry { setting, verdict, .. } in &self.entries {
            if matches!(verdict, Verdict::Failed { .. } | Verdict::GaveUp(_))
                && !counts.contains(&setting.ranks)
                && failing.iter().all(|known| known.values != setting.values)
            {
                failing.push(setting.clone());
            }
        }
        failing
    }

    fn hung(&self, entry: &Entry) -> bool {
        let Verdict::Stopped { was_spinning, .. } = entry.verdict else { return false };
        let Some(usual) = self.usual_time(&entry.setting) else { return false };
        // Crowding cannot explain what a larger count was spared.
        let mut alike = self.successes().filter(|it| it.setting.values == entry.setting.values);
        let is_passed = alike.any(|it| it.setting.ranks > entry.setting.ranks);
        entry.elapsed >= patience(usual, was_spinning)
            || is_passed && entry.elapsed >= usual * OUTRUN
    }

    /// What the nearest count took with the same values, stretched by how far off that count is.
    fn usual_time(&self, setting: &Setting) -> Option<Duration> {
        let alike = self.successes().filter(|entry| entry.setting.values == setting.values);
        let distances = alike.map(|entry| (distance(&entry.setting, setting), entry.elapsed));
        distances.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(factor, time)| time.mul_f64(factor))
    }
}

/// The time that `setting` takes at least, if larger values are never quicker.
fn least_time<'a>(setting: &Setting, known: impl Iterator<Item = &'a Entry>) -> Duration {
    let is_no_larger =
        |entry: &&Entry| entry.setting.values.iter().zip(&setting.values).all(|(a, b)| a.1 <= b.1);
    let at_best = |entry: &Entry| entry.elapsed.div_f64(distance(&entry.setting, setting));
    known.filter(is_no_larger).map(at_best).max().unwrap_or_default()
}

/// The larger count over the smaller.
fn distance(a: &Setting, b: &Setting) -> f64 {
    f64::from(a.ranks.max(b.ranks)) / f64::from(a.ranks.min(b.ranks))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FAILED: Verdict = Verdict::Failed { status: 1, output: String::new() };
    const STOPPED: Verdict = Verdict::Stopped { was_spinning: false, output: String::new() };

    fn setting(ranks: u32, n: f64) -> Setting {
        Setting { ranks, values: vec![("n".into(), n)] }
    }

    /// One with a budget of 600 s.
    fn ledger<const N: usize>(entries: [(u32, f64, Verdict, u64); N]) -> Ledger {
        let mut ledger = Ledger::new(Duration::from_secs(600));
        for (ranks, n, verdict, seconds) in entries {
            ledger.spend(Duration::from_secs(seconds));
            ledger.add(setting(ranks, n), verdict, Duration::from_secs(seconds));
        }
        ledger
    }

    #[test]
    fn a_count_fails_only_where_another_works() {
        let ledger = ledger([
            (1, 1.0, STOPPED, 300),
            (2, 1.0, Verdict::Succeeded, 1),
            (3, 1.0, FAILED, 1),
            (4, 1.0, STOPPED, 9),
            (2, 2.0, FAILED, 1),
            (6, 2.0, FAILED, 1),
        ]);
        assert_eq!(ledger.failing_counts(), [1, 3]);
        assert_eq!(ledger.failing_values(), [setting(2, 2.0)]);
    }

    #[test]
    fn a_stopped_count_vetoes_no_other_and_fails_if_a_larger_one_works() {
        let mut ledger = ledger([(2, 1.0, Verdict::Succeeded, 10), (3, 1.0, STOPPED, 100)]);
        assert!(ledger.failing_counts().is_empty() && ledger.allowance(&setting(4, 1.0)).is_some());
        ledger.add(setting(4, 1.0), Verdict::Succeeded, Duration::from_secs(10));
        assert_eq!(ledger.failing_counts(), [3]);
    }

    #[test]
    fn time_is_allowed_by_what_smaller_trials_took() {
        let ledger = ledger([(1, 1.0, Verdict::Succeeded, 2), (1, 3.0, STOPPED, 299)]);
        let limit = |ranks, n, is_spinning| {
            ledger.allowance(&setting(ranks, n)).map(|it| it.limit(is_spinning).as_secs())
        };
        assert_eq!([limit(2, 1.0, false), limit(2, 1.0, true)], [Some(45), Some(149)]);
        assert_eq!([limit(1, 2.0, false), limit(1, 4.0, false)], [Some(149), None]);
    }
}

//! A job's time limit.

use std::fmt;
use std::time::Duration;

use mh_model::units::parse_duration;

use super::Partition;

/// A job may take this many times what was confirmed, and [`SLACK`] on top.
const MARGIN: u32 = 3;
/// For the prologue, and for a file system that has a bad day.
const SLACK: Duration = Duration::from_secs(600);

/// When Slurm stops a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TimeLimit {
    /// After this many minutes.
    Minutes(u32),
    /// Never.
    Unlimited,
}

impl TimeLimit {
    /// The limit to submit, if any. `asked` is the user's, and `confirmed` a run time that past
    /// runs bear out. A mere prediction has no say, since a wrong one would kill the job.
    pub fn decide(
        asked: Option<Duration>,
        confirmed: Option<Duration>,
        partition: Option<&Partition>,
    ) -> Option<Self> {
        let most = partition.map_or(Self::Unlimited, |partition| partition.max_time);
        let generous = confirmed.map(|time| time.saturating_mul(MARGIN).saturating_add(SLACK));
        let default = partition.and_then(|partition| partition.default_time);
        (asked.map(Self::covering))
            .or(generous.map(|time| Self::covering(time).min(most)))
            .or(default.is_some_and(|default| default < most).then_some(most))
    }

    /// Infinite if there is no limit.
    pub fn seconds(self) -> f64 {
        match self {
            Self::Minutes(minutes) => f64::from(minutes) * 60.0,
            Self::Unlimited => f64::INFINITY,
        }
    }

    /// Slurm counts in minutes, takes 0 for no limit, and reads the seconds into an `int`.
    fn covering(time: Duration) -> Self {
        let minutes = (time.as_secs_f64() / 60.0).ceil().max(1.0);
        if minutes * 60.0 > i32::MAX.into() {
            Self::Unlimited
        } else {
            Self::Minutes(minutes as u32)
        }
    }

    /// Reads `[DAYS-]HOURS:MINUTES:SECONDS`, as `scontrol` prints it.
    pub(super) fn parse(text: &str) -> Option<Self> {
        if text == "UNLIMITED" {
            return Some(Self::Unlimited);
        }
        Some(Self::covering(Duration::from_secs_f64(parse_duration(text)?)))
    }
}

/// As `sbatch --time` takes it.
impl fmt::Display for TimeLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Minutes(minutes) = *self else { return f.write_str("UNLIMITED") };
        if minutes >= 1440 {
            write!(f, "{}-", minutes / 1440)?;
        }
        write!(f, "{:02}:{:02}:00", minutes / 60 % 24, minutes % 60)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decided(asked: Option<u64>, confirmed: Option<u64>, limits: &str) -> Option<String> {
        let partition = Partition::find(&format!("PartitionName=p {limits}"), Some("p"), "");
        let [asked, confirmed] = [asked, confirmed].map(|time| time.map(Duration::from_secs));
        TimeLimit::decide(asked, confirmed, Some(&partition.unwrap())).map(|it| it.to_string())
    }

    #[test]
    fn the_users_time_comes_first_and_is_rounded_up() {
        assert_eq!(decided(Some(61), Some(5000), "").unwrap(), "00:02:00");
        assert_eq!(decided(Some(0), None, "").unwrap(), "00:01:00");
        assert_eq!(decided(Some(u64::MAX), None, "").unwrap(), "UNLIMITED");
    }

    #[test]
    fn a_confirmed_time_gets_a_margin_within_the_partitions_limit() {
        assert_eq!(decided(None, Some(3600), "MaxTime=UNLIMITED").unwrap(), "03:10:00");
        assert_eq!(decided(None, Some(3600), "MaxTime=02:00:00").unwrap(), "02:00:00");
    }

    #[test]
    fn only_a_short_default_calls_for_a_limit_of_ours() {
        assert_eq!(decided(None, None, "DefaultTime=NONE MaxTime=01:00:00"), None);
        for most in ["2-12:30:00", "UNLIMITED"] {
            let limits = format!("DefaultTime=00:05:00 MaxTime={most}");
            assert_eq!(decided(None, None, &limits).unwrap(), most);
        }
    }
}

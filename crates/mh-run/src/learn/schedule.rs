//! Which trials to run, and in which order.

use std::cmp::Ordering;
use std::fmt;

use mh_model::units::Count;

use super::ledger::Ledger;
use super::template::Variable;

/// Where there would be more trials, each set of values gets only some of the counts.
const MODEST: usize = 24;
/// Fewer would not show how a variable and the count act together.
const LEAST_COUNTS: usize = 2;

/// What tells one trial from another.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    /// The rank count.
    pub ranks: u32,
    /// The value of each variable, under its name.
    pub values: Vec<(String, f64)>,
}

impl Setting {
    /// Its values, as in `n=400 steps=10`.
    pub fn assignments(&self) -> String {
        Vec::from_iter(self.values.iter().map(|(name, value)| format!("{name}={value}"))).join(" ")
    }

    /// Orders settings by their values, and then by their counts.
    pub(super) fn cmp_size(&self, other: &Self) -> Ordering {
        let by_values = self.values.partial_cmp(&other.values).unwrap_or(Ordering::Equal);
        by_values.then(self.ranks.cmp(&other.ranks))
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let with = if self.values.is_empty() { "" } else { " with " };
        write!(f, "{}{with}{}", Count(self.ranks.into(), "rank"), self.assignments())
    }
}

/// The settings in the order of trying. The later ones stand in for those that fail.
pub struct Schedule {
    pub settings: Vec<Setting>,
    /// How many counts each set of values needs, beside the least, which gets them all. There is
    /// none if one trial is enough.
    quota: Option<usize>,
}

impl Schedule {
    /// Counts and values rise together, so that any beginning has some of each.
    pub fn for_a_model(variables: &[Variable], counts: &[u32]) -> Self {
        let points = points(variables);
        let quota = (MODEST / points.len()).max(LEAST_COUNTS);
        let mut rounds = Vec::new();
        for (number, levels) in points.iter().enumerate() {
            // Neighbouring points prefer different counts, from the whole range.
            let stride = if number == 0 { 1 } else { counts.len().div_ceil(quota) };
            let mut order = Vec::from_iter(0..counts.len());
            order.sort_by_key(|index| (index + number) % stride);
            let height = levels.iter().copied().max().unwrap_or(0);
            let values = variables.iter().zip(levels);
            let values = Vec::from_iter(values.map(|(it, &at)| (it.name.clone(), it.values[at])));
            rounds.extend(order.into_iter().enumerate().map(|(turn, index)| {
                (turn + height, Setting { ranks: counts[index], values: values.clone() })
            }));
        }
        rounds.sort_by_key(|&(round, _)| round);
        Self { settings: rounds.into_iter().map(|it| it.1).collect(), quota: Some(quota) }
    }

    /// The largest that works is all that is needed.
    pub fn for_a_trace(variables: &[Variable], counts: &[u32]) -> Self {
        let mut settings = Self::for_a_model(variables, counts).settings;
        settings.sort_by(|a, b| b.cmp_size(a));
        Self { settings, quota: None }
    }

    /// How many run if all succeed.
    pub fn expected_trials(&self) -> usize {
        let Some(quota) = self.quota else { return 1 };
        let counts = self.settings.iter().filter(|it| self.is_least(it)).count();
        counts + (self.settings.len() / counts - 1) * quota.min(counts)
    }

    pub fn still_wants(&self, setting: &Setting, ledger: &Ledger) -> bool {
        let Some(quota) = self.quota else { return ledger.successes().next().is_none() };
        let done = ledger.successes().filter(|it| it.setting.values == setting.values).count();
        (self.is_least(setting) || done < quota)
            && !ledger.failing_counts().contains(&setting.ranks)
    }

    fn is_least(&self, setting: &Setting) -> bool {
        setting.values == self.settings[0].values
    }
}

/// The sets of values to try, as places in each variable's list: all at their least, each rising
/// alone, and all rising together.
fn points(variables: &[Variable]) -> Vec<Vec<usize>> {
    let mut points = vec![vec![0; variables.len()]];
    for height in 1..variables.iter().map(|it| it.values.len()).max().unwrap_or(0) {
        let together = Vec::from_iter(variables.iter().map(|it| height.min(it.values.len() - 1)));
        let alone = |rising: usize| {
            let level = |(at, &level): (usize, &usize)| if at == rising { level } else { 0 };
            Vec::from_iter(together.iter().enumerate().map(level))
        };
        for point in (0..variables.len()).map(alone).chain([together.clone()]) {
            if !points.contains(&point) {
                points.push(point);
            }
        }
    }
    points
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::time::Duration;

    use super::*;
    use crate::learn::Verdict;

    /// The trials that succeed, for variables of three values each.
    fn trials(names: &[&str], works: impl Fn(u32) -> bool) -> Vec<Setting> {
        let variable = |name: &&str| Variable { name: (*name).into(), values: vec![1., 2., 3.] };
        let variables = Vec::from_iter(names.iter().map(variable));
        let schedule = Schedule::for_a_model(&variables, &[1, 2, 3, 4, 6, 8]);
        let mut ledger = Ledger::new(Duration::MAX);
        for setting in &schedule.settings {
            if schedule.still_wants(setting, &ledger) {
                let failure = Verdict::Failed { status: 1, output: String::new() };
                let verdict = if works(setting.ranks) { Verdict::Succeeded } else { failure };
                ledger.add(setting.clone(), verdict, Duration::ZERO);
            }
        }
        ledger.successes().map(|entry| entry.setting.clone()).collect()
    }

    fn distinct<T: Ord>(trials: &[Setting], key: impl Fn(&Setting) -> T) -> usize {
        BTreeSet::from_iter(trials.iter().map(key)).len()
    }

    #[test]
    fn the_first_few_trials_have_several_counts_and_values() {
        let all = trials(&["n"], |_| true);
        assert_eq!(all.len(), 18);
        assert_eq!(distinct(&all[..6], |it| it.ranks), 3);
        assert_eq!(distinct(&all[..6], Setting::assignments), 3);
    }

    #[test]
    fn several_variables_take_far_fewer_than_all_combinations() {
        let all = trials(&["a", "b", "c"], |_| true);
        assert_eq!((all.len(), distinct(&all, |it| it.ranks)), (22, 6));
        assert!(all.iter().any(|it| it.assignments() == "a=3 b=3 c=3"));
    }

    #[test]
    fn counts_that_work_stand_in_for_those_that_fail() {
        let cubes = trials(&["a", "b", "c"], |ranks| ranks == 1 || ranks == 8);
        assert_eq!((cubes.len(), distinct(&cubes, Setting::assignments)), (18, 9));
    }
}

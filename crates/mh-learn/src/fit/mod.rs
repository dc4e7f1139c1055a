//! Fits a model to recordings.
//!
//! A [`Profile`] sums a run up by call site. `steps` finds the exchanges and collectives in those,
//! each with its `pattern` of peers, `sections` folds them into loops, and `task` writes them with a
//! `formula` for every count, size and time.

mod coarse;
mod counts;
mod draft;
mod exchanges;
mod formula;
mod notation;
mod order;
mod pattern;
mod profile;
mod sections;
mod steps;
mod task;
mod totals;
mod work;

use std::collections::BTreeMap;
use std::fmt;

use metapl::Tag;
use mh_model::units::Count;

pub use self::profile::Profile;
pub use self::totals::Totals;

/// A fit needs so many values of an input to be left, if one more is to be held out.
const LEAST_VALUES: usize = 2;
/// An error on unseen runs that is worth a warning.
const POOR: f64 = 0.3;

/// A run that succeeded.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The value of each of the subject's variables.
    pub values: Vec<f64>,
    /// What the ranks did.
    pub profile: Profile,
}

/// The program that is learned.
#[derive(Clone, Debug, Default)]
pub struct Subject {
    /// The names of the variables. The model gives each the largest value that was tried.
    pub variables: Vec<String>,
    /// The `Executable`'s path and then its arguments, as templates.
    pub command: Vec<String>,
    /// Whether it uses MPI.
    pub is_mpi: bool,
    /// The rank counts at which it failed.
    pub failing_counts: Vec<u32>,
    /// The flops a second of the machine that learns, by the gauge's kernel.
    pub reference: f64,
}

/// A model, and how far it can be trusted.
#[derive(Clone, Debug, Default)]
pub struct Learned {
    /// The MetaPL file.
    pub text: String,
    /// Sentences on what it leaves out or simplifies.
    pub notes: Vec<String>,
    /// How well it predicts runs that were kept from the fit.
    pub checks: Vec<Check>,
}

/// Predictions for runs that a fit did not see. Each error is the worst, as a signed share.
#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    /// Which runs, such as `8 ranks` or `n=800`.
    pub unseen: String,
    /// Of the time that ranks compute.
    pub computing: f64,
    /// Of the bytes that they send, if they send any.
    pub bytes: Option<f64>,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: computing {:+.0}%", self.unseen, self.computing * 100.0)?;
        self.bytes.map_or(Ok(()), |bytes| write!(f, ", bytes sent {:+.0}%", bytes * 100.0))
    }
}

/// Writes the model of `subject`, from one trial at least.
pub fn learn(subject: &Subject, trials: &[Trial]) -> Learned {
    let mut trials = Vec::from_iter(trials);
    trials.sort_by(|a, b| {
        let by_count = a.profile.ranks().cmp(&b.profile.ranks());
        by_count.then(a.profile.computing().total_cmp(&b.profile.computing()))
    });
    let values = |index: usize| distinct(trials.iter().map(|trial| trial.values[index]));
    let values = Vec::from_iter((0..subject.variables.len()).map(values));
    let largest = Vec::from_iter(values.iter().map(|values| values[values.len() - 1]));
    let counts = distinct(trials.iter().map(|trial| trial.profile.ranks().into()));

    let check = |unseen: String, is_unseen: &dyn Fn(&Trial) -> bool| {
        let (held, seen): (Vec<&Trial>, Vec<&Trial>) = trials.iter().partition(|it| is_unseen(it));
        let text =
            Tag::new("MetaPL").holding(draft::draft(subject, &seen, &largest).parts).document();
        compare(unseen, &text, subject, &held)
    };
    let mut checks = Vec::new();
    if let Some(&most) = counts.last().filter(|_| counts.len() > LEAST_VALUES) {
        checks.extend(check(format!("{most} ranks"), &|it| f64::from(it.profile.ranks()) == most));
    }
    for (index, name) in
        subject.variables.iter().enumerate().filter(|it| values[it.0].len() > LEAST_VALUES)
    {
        checks.extend(check(format!("{name}={}", largest[index]), &|it| {
            it.values[index] == largest[index]
        }));
    }

    let draft::Draft { parts, mut notes } = draft::draft(subject, &trials, &largest);
    notes.extend(unmodelled(&trials));
    if checks.iter().any(|check| check.computing.abs() > POOR) {
        notes.push(
            "It predicts unseen runs poorly. Learn from larger trials, or edit its formulas."
                .into(),
        );
    }
    let list = |values: &[f64]| Vec::from_iter(values.iter().map(f64::to_string)).join(", ");
    let varied =
        subject.variables.iter().zip(&values).map(|(name, it)| format!("; {name} = {}", list(it)));
    let runs = Count(trials.len() as u64, "run");
    let mut remarks = vec![format!(
        "Learned from {runs}: ranks = {}{}.",
        list(&counts),
        String::from_iter(varied)
    )];
    remarks.extend(checks.iter().map(|check| format!("Error of a fit that had not seen {check}.")));
    remarks.extend(notes.iter().cloned());
    remarks
        .push("Times are CPU time on the machine that learned it, and sizes are bytes.".to_owned());
    let root =
        Tag::new("MetaPL").with("version", 1).holding(remarks.iter().map(|it| Tag::comment(it)));
    Learned { text: root.holding(parts).document(), notes, checks }
}

fn distinct(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.dedup();
    values
}

fn compare(unseen: String, text: &str, subject: &Subject, held: &[&Trial]) -> Option<Check> {
    let worse = |a: f64, b: f64| if b.abs() > a.abs() { b } else { a };
    let mut check = Check { unseen, computing: 0.0, bytes: None };
    for Trial { values, profile } in held {
        let totals = Totals::of(text, &subject.variables, values, profile.ranks())?;
        check.computing = worse(check.computing, totals.computing / profile.computing() - 1.0);
        if profile.bytes() > 0.0 {
            check.bytes =
                Some(worse(check.bytes.unwrap_or(0.0), totals.bytes / profile.bytes() - 1.0));
        }
    }
    Some(check)
}

/// Names the calls that the model lacks, each with its largest share of a trial's time.
fn unmodelled(trials: &[&Trial]) -> Option<String> {
    let mut shares = BTreeMap::<&str, f64>::new();
    for profile in trials.iter().map(|trial| &trial.profile) {
        for (name, seconds) in &profile.unmodelled {
            let share = shares.entry(name).or_default();
            *share = share.max((seconds / profile.elapsed).min(1.0));
        }
    }
    let mut shares = Vec::from_iter(shares);
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    let shares =
        Vec::from_iter(shares.iter().map(|(name, share)| format!("{name} {:.1}%", share * 100.0)));
    let note = format!(
        "These calls are not modelled, and took up to so much of the time: {}.",
        shares.join(", ")
    );
    (!shares.is_empty()).then_some(note)
}

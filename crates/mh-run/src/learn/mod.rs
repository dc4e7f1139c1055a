//! Learns a model from trial runs.
//!
//! A `template` gives the command of each trial. The `schedule` orders the trials, and the `ledger`
//! says which of them are still worth their time. Each runs on the `bench`, in a `mirror` of the
//! user's files, and is timed as a `plain` program or with the `recorder`.

mod bench;
mod ledger;
mod mirror;
mod outputs;
mod plain;
mod recorder;
mod schedule;
mod scratch;
mod start;
mod streams;
mod template;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use mh_learn::fit::{self, Learned, Subject};
use mh_model::Launcher;
use mh_model::units::{Count, Seconds};
use mh_source::{Diagnostic, Diagnostics};

use self::bench::Bench;
use self::ledger::Ledger;
pub use self::ledger::{Entry, Verdict};
pub use self::mirror::Copying;
use self::outputs::Outputs;
use self::schedule::Schedule;
pub use self::schedule::Setting;
use self::template::Template;
use crate::calibration::Calibration;
use crate::{Config, LaunchOptions, Machines, Result};

/// A program to learn, and everything that the user says about its trials.
#[derive(Clone, Debug)]
pub struct Lesson {
    /// The program and its arguments, as templates.
    pub command: Vec<String>,
    /// The values to try, under the name of their variable.
    pub variables: Vec<(String, Vec<String>)>,
    /// The rank counts to try.
    pub counts: Vec<u32>,
    /// How long all trials together may run.
    pub budget: Duration,
    /// The file for the model.
    pub output: Option<PathBuf>,
    /// Whether that may replace an older one.
    pub force: bool,
    /// The folder for the traces of the largest trial.
    pub trace: Option<PathBuf>,
    /// What compiles the recorder, if that is not left to be found out.
    pub mpicc: Option<String>,
    /// What starts the ranks, likewise.
    pub launcher: Option<Launcher>,
    /// What each launch gets beside the program.
    pub launch: LaunchOptions,
    /// What each trial gets a copy of.
    pub copying: Copying,
}

/// What a user may want to hear of meanwhile.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// Nothing goes on until stdin has ended.
    AwaitingInput,
    /// The trials begin. There will be about so many.
    Beginning(usize),
    /// A trial has become the job with this id.
    Submitted(u64),
    /// A trial is over.
    Ended(&'a Entry),
}

/// What the trials have shown.
#[derive(Clone, Debug)]
pub struct Findings {
    /// The program, as the model describes it.
    pub subject: Subject,
    /// Every trial, in order.
    pub entries: Vec<Entry>,
    /// The settings at whose values no count worked.
    pub failing_values: Vec<Setting>,
    /// The model, if one was asked for.
    pub learned: Option<Learned>,
    /// The trial whose traces were written.
    pub traced: Option<Setting>,
    /// The launcher that the program needs, where `run` would take another.
    pub launcher: Option<Launcher>,
}

/// Why there are no findings.
#[derive(Debug)]
pub enum Stop {
    /// We got a signal, and should exit with this status.
    Cancelled(u8),
    /// Something stands in the way.
    Failed(Diagnostics),
}

impl<E: Into<Diagnostics>> From<E> for Stop {
    fn from(errors: E) -> Self {
        Self::Failed(errors.into())
    }
}

impl Lesson {
    /// Runs the trials on `machines`, and writes the model and the traces. `calibration` is the one
    /// that they have recalled.
    pub fn learn(
        &self,
        (machines, calibration): (&Machines, Option<&Calibration>),
        config: &Config,
        progress: &dyn Fn(Progress<'_>),
        warnings: &mut Diagnostics,
    ) -> std::result::Result<Findings, Stop> {
        let template = Template::new(&self.command, &self.variables)?;
        let counts = self.counts_within(machines, warnings)?;
        let schedule = match self.output {
            Some(_) => Schedule::for_a_model(&template.variables, &counts),
            None => Schedule::for_a_trace(&template.variables, &counts),
        };
        let settings = schedule.settings.iter();
        let commands = settings.map(|it| template.command(it)).collect::<Result<Vec<_>>>()?;
        let outputs = Outputs::open(self, &commands)?;
        let (mut bench, commands) = Bench::set_up(self, machines, config, &commands, progress)?;

        progress(Progress::Beginning(schedule.expected_trials()));
        let (mut ledger, mut trials) = (Ledger::new(self.budget), Vec::new());
        for (setting, command) in schedule.settings.iter().zip(&commands) {
            if !schedule.still_wants(setting, &ledger) {
                continue;
            }
            let start = Instant::now();
            let (verdict, elapsed) = match ledger.allowance(setting) {
                None => (Verdict::Skipped, Duration::ZERO),
                Some(limit) => match bench.try_out(setting, command, limit, &mut trials) {
                    // What has been measured is too dear to lose over a host or a site's limit.
                    Err(Stop::Failed(errors)) if !trials.is_empty() => {
                        let cause = errors.into_iter().next().map(|error| error.message);
                        (Verdict::Unusable(cause.unwrap_or_default()), Duration::ZERO)
                    }
                    result => result?,
                },
            };
            // Copying and a first look at the program count too, but a wait in the queue does not.
            ledger.spend(if machines.queue.is_some() { elapsed } else { start.elapsed() });
            progress(Progress::Ended(ledger.add(setting.clone(), verdict, elapsed)));
            ledger.weed_out(&mut trials).iter().for_each(|it| progress(Progress::Ended(it)));
        }
        if trials.is_empty() {
            return Err(self.nothing_worked(&ledger).into());
        }

        let subject = Subject {
            variables: template.variables.iter().map(|it| it.name.clone()).collect(),
            command: outputs.anchored(&self.command),
            is_mpi: bench.is_mpi(),
            failing_counts: ledger.failing_counts(),
            reference: calibration.map_or_else(mh_gauge::speed, |it| it.reference),
        };
        let learned = self.output.as_ref().map(|_| fit::learn(&subject, &trials));
        let traced = outputs.write(learned.as_ref(), bench.largest(), machines, warnings)?;
        Ok(Findings {
            subject,
            failing_values: ledger.failing_values(),
            entries: ledger.entries,
            learned,
            traced,
            launcher: bench.unusual_launcher(),
        })
    }

    /// The counts that the hosts' hard limits allow, in rising order.
    fn counts_within(&self, machines: &Machines, warnings: &mut Diagnostics) -> Result<Vec<u32>> {
        let mut counts = self.counts.clone();
        counts.sort_unstable();
        counts.dedup();
        let fitting = counts.partition_point(|&ranks| machines.fill_in_order(ranks, 1).is_ok());
        if let Some(&least) = counts.get(fitting) {
            let level = if fitting == 0 { Diagnostic::error } else { Diagnostic::warning };
            let ranks = Count(least.into(), "rank");
            let diagnostic = level(format!("the hosts' limits allow no trial of {ranks} or more"))
                .help("add hosts, or name smaller counts with `--ranks`");
            if fitting == 0 {
                return Err(diagnostic.into());
            }
            warnings.push(diagnostic);
        }
        counts.truncate(fitting);
        Ok(counts)
    }

    fn nothing_worked(&self, ledger: &Ledger) -> Diagnostic {
        let error = Diagnostic::error("no trial succeeded, so nothing was written");
        let last =
            |entry: &&Entry| matches!(entry.verdict, Verdict::Failed { .. } | Verdict::GaveUp(_));
        let shown = ledger.entries.iter().rfind(last).or(ledger.entries.first());
        let error = shown.into_iter().flat_map(Entry::account).fold(error, Diagnostic::note);
        match shown.map(|entry| &entry.verdict) {
            Some(Verdict::Failed { .. } | Verdict::GaveUp(_)) => error.help(
                "check `--ranks`, and that the command calls no `mpirun`; if it reads files outside the working folder, \
                 name them with `--copy`",
            ),
            _ => error.help(format!(
                "try smaller values, or raise `--budget` from {}",
                Seconds(self.budget.as_secs_f64())
            )),
        }
    }
}

/// Explains why we could not do `what`.
fn during(what: &str) -> impl Fn(std::io::Error) -> Diagnostic {
    move |cause| {
        Diagnostic::error(format!("cannot {what}: {cause}"))
            .help("name a folder that has room, and that all hosts share, with `--scratch`")
    }
}

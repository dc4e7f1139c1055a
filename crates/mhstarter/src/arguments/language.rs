//! The command line of `metapl`.

use std::path::PathBuf;

use clap::{Args, Parser};
use mh_run::View;

use super::shared::{LaunchArguments, QueueArguments, RecordingOptions, ScenarioOptions};
use super::values;

/// Checks, simulates and converts MetaPL descriptions. It starts nothing and contacts no host
#[derive(Parser)]
#[command(name = "metapl", version, args_override_self = true)]
pub enum LanguageCommand {
    /// Report every mistake in a description, deadlocks and unmatched messages included
    #[command(after_help = "Examples:
  metapl check app.metapl
  metapl check app.metapl -n 64 -D n=4000")]
    Check(Check),
    /// Predict the time of one run, and show where it goes
    #[command(after_help = "With -n, ranks fill the hosts in their order. With neither -n nor \
--place, the best plan is simulated.

Examples:
  metapl simulate app.metapl -n 16 --timeline run.json
  metapl simulate app.metapl --place h3,h1,h3 --load h1=4:30s")]
    Simulate(Simulate),
    /// Write a description in another form
    #[command(after_help = "Examples:
  metapl convert app.metapl --to rsl -n 8
  metapl convert app.metapl --to slurm -n 64 --time 2h -o job.sh
  metapl convert app.metapl --to trace -n 256 -o traces
  metapl convert app.metapl --to dot -n 16 | dot -Tsvg >graph.svg")]
    Convert(Convert),
    /// Simulate SimGrid's time-independent traces
    #[command(after_help = "Example:
  metapl replay traces.txt --platform platform.xml --hostfile hostfile")]
    Replay(Replay),
}

#[derive(Args)]
pub struct Check {
    /// The MetaPL files
    #[arg(value_name = "APP", required = true)]
    pub descriptions: Vec<PathBuf>,
    /// Set a variable, such as the problem size
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = values::setting)]
    pub settings: Vec<(String, String)>,
    /// Run it at this rank count, in place of a sample of small ones
    #[arg(short = 'n', long, alias = "np", value_name = "N", value_parser = values::count())]
    pub ranks: Option<u32>,
    #[command(flatten)]
    _offline: AlwaysOffline,
}

#[derive(Args)]
pub struct Simulate {
    /// Run another application on the same hosts too, from the start or from a time (b.metapl@5s)
    #[arg(long, value_name = "APP[@TIME]", value_parser = values::arrival)]
    pub beside: Vec<(PathBuf, f64)>,
    #[command(flatten)]
    _offline: AlwaysOffline,
    #[command(flatten)]
    pub scenario: ScenarioOptions,
    #[command(flatten)]
    pub output: RecordingOptions,
}

#[derive(Args)]
pub struct Convert {
    /// The form to write
    #[arg(long, value_name = "FORM", ignore_case = true)]
    #[arg(value_parser = values::one_of(View::ALL, View::name))]
    pub to: View,
    /// Write to this file, or for traces into this folder [default: stdout]
    #[arg(long, short, value_name = "PATH")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    _offline: AlwaysOffline,
    #[command(flatten)]
    pub scenario: ScenarioOptions,
    #[command(flatten)]
    pub queue: QueueArguments,
    #[command(flatten)]
    pub launch: LaunchArguments,
    /// For RSL, MetaPL and Slurm: the program and its arguments, in place of the description's Executable
    #[arg(last = true, value_name = "PROGRAM", help_heading = None)]
    pub program: Vec<String>,
}

#[derive(Args)]
pub struct Replay {
    /// A list of trace files, or one file with the actions of all ranks
    pub index: PathBuf,
    /// SimGrid's platform file
    #[arg(long, value_name = "XML")]
    pub platform: PathBuf,
    /// The host of each rank [default: the platform's hosts in turn]
    #[arg(long, value_name = "FILE")]
    pub hostfile: Option<PathBuf>,
    #[command(flatten)]
    _offline: AlwaysOffline,
    #[command(flatten)]
    pub output: RecordingOptions,
}

/// Lets the options of a `plan --offline` be pasted as they are.
#[derive(Args)]
struct AlwaysOffline {
    #[arg(long = "offline", hide = true)]
    _given: bool,
}

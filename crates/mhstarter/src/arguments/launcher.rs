//! The command line of `mhstarter`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser};

use super::learn::Learn;
use super::shared::{LaunchArguments, MachineOptions, QueueArguments, ScenarioOptions};
use super::values;

/// Starts a parallel program with the rank count, and on the hosts, that suit it best right now
#[derive(Parser)]
#[command(name = "mhstarter", version, args_override_self = true)]
pub enum LauncherCommand {
    /// Read the hosts' load, choose the best way to run, and start it
    #[command(after_help = "Examples:
  mhstarter run app.metapl
  mhstarter run app.metapl -D n=4000 --hostfile hosts
  mhstarter run app.metapl --launcher slurm --partition short --time 2h
  mhstarter run app.metapl --max-cores 16 -- ./solver --parts {{size}}")]
    Run(Run),
    /// Make the same choice and explain it, but start nothing
    #[command(after_help = "Examples:
  mhstarter plan app.metapl --host h[1-7]
  mhstarter plan app.metapl --offline --load h1=4 --load h2=4:30s
  mhstarter plan app.metapl --target CoreSeconds --deadline 10min")]
    Plan(Plan),
    /// Show the capacity and load of each host
    #[command(after_help = "Examples:
  mhstarter status
  mhstarter status --hostfile hosts --json")]
    Status(Status),
    /// Measure the hosts and the launcher, and simulate ahead of time: plans get truer and quicker
    #[command(after_help = "Example:
  mhstarter setup app.metapl --hostfile hosts --vary n=2000,4000")]
    Setup(Setup),
    /// Write a model from a few trial runs, each in a copy of the working folder
    #[command(after_help = "Examples:
  mhstarter learn -o app.metapl --vary rows=400,600,800 -- ./jacobi {{rows}} 10 100
  mhstarter learn -o app.metapl --ranks 1,8,27 --leave-out .git -- ./solver input
  mhstarter learn --trace traces --ranks 4 -- ./solver input")]
    #[command(mut_arg("timeout", |timeout| timeout.help("Stop each trial after this long")))]
    Learn(Learn),
    /// Show past runs, with the predicted time beside the measured one
    #[command(after_help = "Examples:
  mhstarter history
  mhstarter history app.metapl --last 100 --json")]
    History(History),
    /// Show the output of a detached run until it ends, and exit with its status
    #[command(after_help = "Example:
  mhstarter follow 3")]
    Follow(Numbered),
    /// Stop a detached run
    #[command(after_help = "Example:
  mhstarter cancel 3")]
    #[command(mut_arg("number", |number| number.required(true).help("The number that --detach printed")))]
    Cancel(Numbered),
}

/// How the hosts are read.
#[derive(Args)]
pub struct Probing {
    /// Contact no host, and use only what the files and options declare
    #[arg(long)]
    pub offline: bool,
    /// Ask this shell command for lines of HOST CPUS LOAD, in place of probing over ssh
    #[arg(long, value_name = "COMMAND", conflicts_with = "offline")]
    pub probe_command: Option<String>,
}

/// An application on hosts that are probed.
#[derive(Args)]
pub struct Observed {
    #[command(flatten)]
    pub probing: Probing,
    #[command(flatten)]
    pub scenario: ScenarioOptions,
    #[command(flatten)]
    pub queue: QueueArguments,
    /// The program and its arguments, in place of the description's Executable
    #[arg(last = true, value_name = "PROGRAM", help_heading = None)]
    pub program: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Search")]
pub struct SearchOptions {
    /// Try every candidate, if they are few enough
    #[arg(long)]
    pub exhaustive: bool,
    /// Search for about this long, such as 2s, and take the best so far
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    pub budget: Option<Duration>,
}

#[derive(Args)]
pub struct Run {
    /// Print the commands and files of the launch, and start nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Write the plan there as JSON, with the measured time and exit status
    #[arg(long, value_name = "FILE", conflicts_with = "dry_run")]
    pub result: Option<PathBuf>,
    /// Go on in the background, also after a logout, and print the run's number
    #[arg(long, conflicts_with = "dry_run")]
    pub detach: bool,
    /// The number of the detached run that this process looks after
    #[arg(long, hide = true)]
    pub supervises: Option<u32>,
    #[command(flatten)]
    pub launch: LaunchArguments,
    /// Print only warnings and errors of our own
    #[arg(long, short)]
    pub quiet: bool,
    #[command(flatten)]
    pub observed: Observed,
    #[command(flatten)]
    pub search: SearchOptions,
}

#[derive(Args)]
pub struct Plan {
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub observed: Observed,
    #[command(flatten)]
    pub search: SearchOptions,
}

#[derive(Args)]
pub struct Status {
    /// A MetaPL file whose System names the hosts
    #[arg(value_name = "APP")]
    pub description: Option<PathBuf>,
    #[command(flatten)]
    pub probing: Probing,
    /// Print the hosts as a System, for --system or a description
    #[arg(long, value_name = "FORM", value_parser = ["metapl"], ignore_case = true)]
    #[arg(conflicts_with = "json")]
    pub to: Option<String>,
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub machines: MachineOptions,
    #[command(flatten)]
    pub queue: QueueArguments,
}

#[derive(Args)]
pub struct Setup {
    /// Prepare for each of these values of a variable
    #[arg(long, value_name = "NAME=A,B", value_parser = values::variation)]
    pub vary: Vec<(String, Vec<String>)>,
    #[command(flatten)]
    pub observed: Observed,
}

#[derive(Args)]
pub struct History {
    /// Show only the runs of this MetaPL file
    #[arg(value_name = "APP")]
    pub description: Option<PathBuf>,
    /// Show so many of the latest runs
    #[arg(long, value_name = "N", default_value_t = 20)]
    pub last: usize,
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Numbered {
    /// The number that --detach printed [default: the latest]
    #[arg(value_name = "RUN")]
    pub number: Option<u32>,
}

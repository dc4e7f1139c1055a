//! The options that several commands have, each with one meaning.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use mh_launch::queue::{Gpus, QueueOptions};
use mh_model::{Aim, Launcher};
use mh_run::{AssumedLoad, Constraints, LaunchOptions, MachineRequest, Recording, Request};

use super::values;

/// An application, and how it may run.
#[derive(Args)]
pub struct ScenarioOptions {
    /// The application's MetaPL file
    #[arg(value_name = "APP")]
    description: PathBuf,
    /// Set a variable, such as the problem size
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = values::setting)]
    settings: Vec<(String, String)>,
    #[command(flatten)]
    machines: MachineOptions,
    #[command(flatten)]
    choice: ChoiceOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Hosts")]
pub struct MachineOptions {
    /// What starts the ranks [default: found out from the program and the hosts]
    #[arg(long, value_name = "NAME", ignore_case = true, help_heading = None)]
    #[arg(value_parser = values::one_of(Launcher::ALL, Launcher::name))]
    launcher: Option<Launcher>,
    /// Take the hosts from a list, such as a,b:2,h[1-7]
    #[arg(long, short = 'H', alias = "hosts", value_name = "LIST", conflicts_with = "hostfile")]
    host: Vec<String>,
    /// Take the hosts from a host file
    #[arg(long, alias = "machinefile", value_name = "FILE")]
    hostfile: Option<PathBuf>,
    /// Take the System from another MetaPL file
    #[arg(long, value_name = "FILE", conflicts_with = "platform")]
    system: Option<PathBuf>,
    /// Take the hosts and the network from a SimGrid platform file
    #[arg(long, value_name = "FILE")]
    platform: Option<PathBuf>,
    /// Leave these hosts out
    #[arg(long, value_name = "LIST")]
    exclude: Vec<String>,
    /// Assume N busy processes on a host, for good (h1=4) or for a time (h1=4:30s)
    #[arg(long, value_name = "HOST=N")]
    load: Vec<AssumedLoad>,
}

#[derive(Args)]
#[command(next_help_heading = "Choice")]
struct ChoiceOptions {
    /// Fix the rank count, even outside the description's range (also -np)
    #[arg(short = 'n', long, alias = "np", value_name = "N", value_parser = values::count())]
    ranks: Option<u32>,
    /// Fix the host of each rank, in rank order
    #[arg(long, value_name = "LIST")]
    place: Option<String>,
    /// Allow more ranks on a host than it has cores
    #[arg(long)]
    oversubscribe: bool,
    /// Hold no more than this many cores
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_cores: Option<u32>,
    /// What to minimise [default: the description's Target, or ApplicationTime]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    #[arg(value_parser = values::one_of(Aim::ALL, Aim::name))]
    target: Option<Aim>,
    /// End within this time, such as 10min
    #[arg(long, value_name = "TIME", value_parser = values::seconds)]
    deadline: Option<f64>,
    /// Cost no more than this, at the hosts' prices for a core-hour
    #[arg(long, value_name = "AMOUNT", value_parser = values::amount)]
    max_cost: Option<f64>,
    /// Keep the parallel efficiency at or above this, such as 70%
    #[arg(long, value_name = "SHARE", value_parser = values::share)]
    min_efficiency: Option<f64>,
}

/// What a launch gets beside the program.
#[derive(Args)]
pub struct LaunchArguments {
    /// Give every rank this environment variable, with that value or else with ours
    #[arg(short = 'x', value_name = "NAME[=VALUE]")]
    forward: Vec<String>,
    /// Stop the ranks after this long, such as 2h, and exit with 124
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    timeout: Option<Duration>,
    /// Pass one more argument to mpirun, srun or ssh
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    launcher_arg: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Slurm's queue")]
pub struct QueueArguments {
    /// Charge the job to this account
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
    /// Use this partition [default: the site's]
    #[arg(long, value_name = "NAME")]
    partition: Option<String>,
    /// Ask for this quality of service
    #[arg(long, value_name = "NAME")]
    qos: Option<String>,
    /// Give each rank this many GPUs, such as 1 or a100:2
    #[arg(long, value_name = "[TYPE:]N")]
    gpus: Option<Gpus>,
    /// Run these commands in the job before the ranks, such as 'module load mpi'
    #[arg(long, value_name = "COMMANDS")]
    prologue: Option<String>,
    /// Have Slurm stop the job after this long, such as 2h
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    time: Option<Duration>,
    /// Give sbatch one more option, written as one word
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    sbatch_arg: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct RecordingOptions {
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
    /// Add to the JSON where the time goes, as the text always shows
    #[arg(long)]
    summary: bool,
    /// Write every event to an XML log
    #[arg(long, value_name = "FILE.xml")]
    log: Option<PathBuf>,
    /// Write a timeline that Perfetto opens
    #[arg(long, value_name = "FILE.json")]
    timeline: Option<PathBuf>,
}

impl ScenarioOptions {
    /// The request, with `program` in place of the description's `Executable` unless it is empty.
    pub fn request(&self, program: &[String]) -> Request {
        let choice = &self.choice;
        Request {
            description: self.description.clone(),
            settings: self.settings.clone(),
            machines: MachineRequest { place: choice.place.clone(), ..self.machines.request() },
            constraints: Constraints {
                ranks: choice.ranks,
                max_cores: choice.max_cores,
                oversubscribe: choice.oversubscribe,
                aim: choice.target,
                deadline: choice.deadline,
                max_cost: choice.max_cost,
                min_efficiency: choice.min_efficiency,
            },
            launcher: self.machines.launcher,
            program: program.to_vec(),
        }
    }
}

impl MachineOptions {
    pub fn request(&self) -> MachineRequest {
        MachineRequest {
            system: self.system.clone(),
            platform: self.platform.clone(),
            hostfile: self.hostfile.clone(),
            hosts: (!self.host.is_empty()).then(|| self.host.join(",")),
            place: None,
            exclude: self.exclude.clone(),
            loads: self.load.clone(),
            launcher: self.launcher,
            queue: None,
        }
    }
}

impl LaunchArguments {
    pub fn options(&self) -> LaunchOptions {
        LaunchOptions {
            forwarded_variables: self.forward.clone(),
            launcher_arguments: self.launcher_arg.clone(),
            timeout: self.timeout,
        }
    }
}

impl QueueArguments {
    pub fn options(&self) -> QueueOptions {
        QueueOptions {
            account: self.account.clone(),
            partition: self.partition.clone(),
            qos: self.qos.clone(),
            gpus: self.gpus.clone(),
            prologue: self.prologue.clone(),
            time: self.time,
            sbatch_arguments: self.sbatch_arg.clone(),
        }
    }
}

impl RecordingOptions {
    pub fn recording(&self) -> Recording {
        let summary = self.summary || !self.json;
        Recording { summary, log: self.log.clone(), timeline: self.timeline.clone() }
    }
}

//! The command line of `mhstarter learn`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use mh_run::learn::{Copying, Lesson};

use super::launcher::Probing;
use super::shared::{LaunchArguments, MachineOptions, QueueArguments};
use super::values;

#[derive(Args)]
pub struct Learn {
    /// Write the model there
    #[arg(long, short, value_name = "APP", required_unless_present = "trace")]
    output: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long)]
    force: bool,
    /// Keep the largest trial there, as traces for metapl replay
    #[arg(long, value_name = "DIR")]
    trace: Option<PathBuf>,
    /// Compile the recorder with this [default: that of the program's MPI]
    #[arg(long, value_name = "PROGRAM")]
    mpicc: Option<String>,
    /// Show no progress
    #[arg(long, short)]
    pub quiet: bool,
    #[command(flatten)]
    launch: LaunchArguments,
    #[command(flatten)]
    pub probing: Probing,
    #[command(flatten)]
    trials: TrialOptions,
    #[command(flatten)]
    copies: CopyOptions,
    #[command(flatten)]
    pub machines: MachineOptions,
    #[command(flatten)]
    pub queue: QueueArguments,
    /// The program and its arguments, with {{NAME}} for a variable and {{size}} for the rank count
    #[arg(last = true, required = true, value_name = "PROGRAM", help_heading = None)]
    program: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Trials")]
struct TrialOptions {
    /// Try each of these numbers for a variable
    #[arg(long, value_name = "NAME=A,B", value_parser = values::variation)]
    vary: Vec<(String, Vec<String>)>,
    /// Give a further variable one number
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = values::setting)]
    settings: Vec<(String, String)>,
    /// Try these rank counts
    #[arg(long, short = 'n', alias = "np", value_name = "N,M", value_parser = values::count())]
    #[arg(value_delimiter = ',', default_value = "1,2,3,4,6,8")]
    ranks: Vec<u32>,
    /// Let all trials together run for this long
    #[arg(long, value_name = "TIME", value_parser = values::duration, default_value = "10min")]
    budget: Duration,
}

#[derive(Args)]
#[command(next_help_heading = "Each trial's copy of the working folder")]
struct CopyOptions {
    /// Copy no more than this
    #[arg(long, value_name = "SIZE", value_parser = values::bytes, default_value = "1GB")]
    copy_limit: u64,
    /// Do without this file or folder
    #[arg(long, value_name = "PATH")]
    leave_out: Vec<PathBuf>,
    /// Copy this too, from outside the working folder
    #[arg(long, value_name = "PATH")]
    copy: Vec<PathBuf>,
    /// Use this as it is, so that trials could change it
    #[arg(long, value_name = "PATH")]
    share: Vec<PathBuf>,
    /// Make the copies there; every host must see it
    #[arg(long, value_name = "DIR")]
    scratch: Option<PathBuf>,
}

impl Learn {
    pub fn lesson(&self) -> Lesson {
        let (trials, copies) = (&self.trials, &self.copies);
        let fixed = trials.settings.iter().map(|(name, value)| (name.clone(), vec![value.clone()]));
        Lesson {
            command: self.program.clone(),
            variables: trials.vary.iter().cloned().chain(fixed).collect(),
            counts: trials.ranks.clone(),
            budget: trials.budget,
            output: self.output.clone(),
            force: self.force,
            trace: self.trace.clone(),
            mpicc: self.mpicc.clone(),
            launcher: self.machines.request().launcher,
            launch: self.launch.options(),
            copying: Copying {
                limit: copies.copy_limit,
                copied: copies.copy.clone(),
                shared: copies.share.clone(),
                left_out: copies.leave_out.clone(),
                scratch: copies.scratch.clone(),
            },
        }
    }
}

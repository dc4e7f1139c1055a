//! What a user says about a batch job.

use std::fmt;
use std::num::NonZero;
use std::str::FromStr;
use std::time::Duration;

/// The user's wishes. What they leave open is the site's to decide.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct QueueOptions {
    /// The account to charge.
    pub account: Option<String>,
    /// The partition.
    pub partition: Option<String>,
    /// The quality of service.
    pub qos: Option<String>,
    /// The GPUs of each rank.
    pub gpus: Option<Gpus>,
    /// Commands for bash, which run before the ranks start.
    pub prologue: Option<String>,
    /// The job's time limit.
    pub time: Option<Duration>,
    /// Further options of `sbatch`, each as one word.
    pub sbatch_arguments: Vec<String>,
}

impl QueueOptions {
    /// These, with `defaults` for what they leave open.
    pub fn or(self, defaults: Self) -> Self {
        Self {
            account: self.account.or(defaults.account),
            partition: self.partition.or(defaults.partition),
            qos: self.qos.or(defaults.qos),
            gpus: self.gpus.or(defaults.gpus),
            prologue: self.prologue.or(defaults.prologue),
            time: self.time.or(defaults.time),
            sbatch_arguments: [defaults.sbatch_arguments, self.sbatch_arguments].concat(),
        }
    }

    /// An option that would send the job's streams where we do not look for them.
    pub fn redirection(&self) -> Option<&str> {
        let redirects = |word: &&str| {
            ["--out", "--err", "--inp", "-o", "-e", "-i"].iter().any(|it| word.starts_with(it))
        };
        self.sbatch_arguments.iter().map(String::as_str).find(redirects)
    }

    /// Whether the user asks for whole nodes.
    pub fn is_exclusive(&self) -> bool {
        self.sbatch_arguments.iter().any(|argument| argument == "--exclusive")
    }
}

/// Some GPUs, written `2` or `a100:2`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gpus {
    /// Slurm's name for their type, if it matters.
    pub model: Option<String>,
    /// How many.
    pub count: NonZero<u32>,
}

impl FromStr for Gpus {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (model, count) = text.rsplit_once(':').unwrap_or(("", text));
        let count = count.parse().map_err(|_| "write a count of GPUs, such as `1` or `a100:2`")?;
        Ok(Self { model: (!model.is_empty()).then(|| model.to_owned()), count })
    }
}

impl fmt::Display for Gpus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.model.iter().try_for_each(|model| write!(f, "{model}:"))?;
        self.count.fmt(f)
    }
}

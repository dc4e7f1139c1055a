//! A job for `sbatch`.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{env, fs, iter};

use super::{QueueError, QueueOptions, Submitted, TimeLimit, client, script};
use crate::capture::Captured;
use crate::invocation::Invocation;
use crate::job::CheckedJob;
use crate::{Job, tidy_on_signal};

/// Variables outrank `#SBATCH` lines. Each of these is withheld if a line begins so.
const RIVAL_VARIABLES: [(&str, &str); 14] = [
    ("SBATCH_ACCOUNT", "--account="),
    ("SBATCH_PARTITION", "--partition="),
    ("SBATCH_QOS", "--qos="),
    ("SBATCH_TIMELIMIT", "--time="),
    ("SBATCH_JOB_NAME", "--job-name="),
    ("SBATCH_GPUS_PER_TASK", "--gpus-per-task="),
    ("SBATCH_MEM_PER_CPU", "--mem="),
    ("SBATCH_MEM_PER_NODE", "--mem="),
    ("SBATCH_OUTPUT", "--output="),
    ("SBATCH_ERROR", "--error="),
    ("SBATCH_REQUEUE", "--no-requeue"),
    // There is always such a line, and these would make it many jobs or keep back its id.
    ("SBATCH_ARRAY_INX", "--output="),
    ("SBATCH_WAIT", "--output="),
    ("SBATCH_INPUT", "--output="),
];

/// An application, and what it asks of Slurm.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    /// The name that `squeue` shows.
    pub name: String,
    /// The ranks. Their hosts count only under [`Seating::Named`].
    pub job: Job,
    /// The nodes and tasks.
    pub resources: Resources,
    /// The user's wishes. Their time counts only through `time_limit`.
    pub options: QueueOptions,
    /// What [`TimeLimit::decide`] gave.
    pub time_limit: Option<TimeLimit>,
    /// Part of the names of the job's files.
    tag: String,
}

/// What Slurm is to allot.
#[derive(Clone, Debug, PartialEq)]
pub struct Resources {
    /// How many nodes, and the most tasks on one, unless that is left to Slurm.
    pub nodes: Option<(u32, u32)>,
    /// The tasks, which need not be as many as the ranks.
    pub tasks: u32,
    /// The CPUs of each.
    pub cpus_per_task: u32,
    /// Bytes for each node or, without `nodes`, for each CPU. 0 asks for all that a node has.
    pub memory: Option<f64>,
    /// Whether to ask for whole nodes.
    pub is_exclusive: bool,
    /// The nodes that the job must have.
    pub required: Vec<String>,
    /// Those that it must not have.
    pub excluded: Vec<String>,
    /// Where the ranks go.
    pub seating: Seating,
}

/// How ranks find their nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Seating {
    /// By the job's hosts.
    Named,
    /// Each rank goes to the node of one task. Tasks count from 0, node by node, from the node
    /// that has the most.
    Seats(Vec<u32>),
}

impl Batch {
    /// Our stdin, unless that is a terminal or another device, which has no end to wait for.
    pub fn our_input() -> Option<File> {
        let input = io::stdin().as_fd().try_clone_to_owned().map(File::from).ok();
        input.filter(|file| file.metadata().is_ok_and(|it| !it.file_type().is_char_device()))
    }

    /// A batch whose files are named by the job's id alone.
    pub fn new(
        name: String,
        job: Job,
        resources: Resources,
        options: QueueOptions,
        time_limit: Option<TimeLimit>,
    ) -> Self {
        Self { name, job, resources, options, time_limit, tag: String::new() }
    }

    /// The script, to be submitted from the job's directory. No process is started for it.
    pub fn script(&self) -> Result<String, QueueError> {
        script::write(self, None)
    }

    /// Fails if no rank could start, so that the job does not wait in the queue to find that out.
    pub fn check(&self) -> Result<(), QueueError> {
        let checked = CheckedJob::new(&self.job)?;
        // A prologue may add to `PATH`, or build the program.
        if self.options.prologue.is_none() {
            checked.local_program()?;
        }
        Ok(())
    }

    /// The shell command that submits it, with the script.
    pub fn command(&self) -> Result<String, QueueError> {
        let (sbatch, script) = (self.sbatch("--parsable"), self.script()?);
        Ok(format!("{sbatch} <<'END OF SCRIPT'\n{script}END OF SCRIPT"))
    }

    /// How long Slurm expects it to wait. Nothing is submitted.
    pub fn expected_wait(&self) -> Result<Duration, QueueError> {
        let mut sbatch = self.sbatch("--test-only");
        sbatch.environment.insert("SLURM_TIME_FORMAT".to_owned(), "%s".to_owned());
        let answer = client::run("sbatch", &sbatch, &self.script()?)?;
        if answer.late {
            let cause = "the controller did not answer".to_owned();
            return Err(QueueError::NoAnswer { command: "sbatch", cause });
        }
        let start = start_time(&String::from_utf8_lossy(&answer.errors));
        let start = start.ok_or_else(|| refusal(&answer))?;
        Ok(start.duration_since(SystemTime::now()).unwrap_or_default())
    }

    /// Hands the job to Slurm, with all of `input` as its stdin.
    pub fn submit(&self, input: Option<&mut dyn Read>) -> Result<Submitted, QueueError> {
        // Ids come round again, and an old job's files must not pass for this one's.
        let letters = String::from_iter(iter::repeat_with(fastrand::lowercase).take(4));
        let batch = Self { tag: format!("-{letters}"), ..self.clone() };
        let directory = CheckedJob::new(&self.job)?.directory;
        let directory = PathBuf::from_iter(directory.components());
        // Slurm would only fail the job, with nowhere to say why.
        let mut spool = tempfile::Builder::new()
            .prefix("slurm-")
            .suffix(".in")
            .tempfile_in(&directory)
            .map_err(QueueError::during("write the job's files to the working directory"))?;
        let path = spool.path().to_owned();
        let keep = || input.map_or(Ok(0), |input| io::copy(input, &mut spool));
        let length = tidy_on_signal(|| drop(fs::remove_file(&path)), keep);
        let has_input = length.map_err(QueueError::during("keep stdin for the job"))? > 0;
        let name = spool.path().file_name().and_then(|name| name.to_str()).filter(|_| has_input);

        let answer =
            client::run("sbatch", &self.sbatch("--parsable"), &script::write(&batch, name)?)?;
        let id = job_id(&answer.text());
        spool.disable_cleanup(has_input && (id.is_some() || answer.late));
        let id =
            id.ok_or_else(|| if answer.late { QueueError::Unconfirmed } else { refusal(&answer) })?;
        let file = |ending| directory.join(format!("{}.{ending}", batch.stem(&id.to_string())));
        let input = has_input.then_some(path);
        Ok(Submitted { id, output: file("out"), errors: file("err"), record: file("end"), input })
    }

    /// How the names of its files begin.
    pub(super) fn stem(&self, id: &str) -> String {
        format!("slurm-{id}{}", self.tag)
    }

    fn sbatch(&self, mode: &str) -> Invocation {
        let options = self.options_of_sbatch();
        let rivals = RIVAL_VARIABLES.iter().filter(|(name, start)| {
            env::var_os(name).is_some() && options.iter().any(|option| option.starts_with(start))
        });
        let mut sbatch = match Vec::from_iter(rivals.flat_map(|&(name, _)| ["-u", name])) {
            unset if unset.is_empty() => Invocation::new("sbatch"),
            unset => Invocation::new("env").with(unset).with(["sbatch"]),
        };
        sbatch.directory = Some(self.job.directory.clone()).filter(|path| path.as_os_str() != ".");
        sbatch.with([mode])
    }
}

/// Sites explain their own rules in the lines before the last.
fn refusal(answer: &Captured) -> QueueError {
    let errors = String::from_utf8_lossy(&answer.errors);
    let lines = errors
        .lines()
        .map(|line| line.trim_start_matches("sbatch: ").trim_start_matches("error: ").trim());
    QueueError::Refused(Vec::from_iter(lines.filter(|line| !line.is_empty())).join("; "))
}

fn start_time(answer: &str) -> Option<SystemTime> {
    let epoch = answer.split_once(" to start at ")?.1.split_whitespace().next()?;
    UNIX_EPOCH.checked_add(Duration::from_secs(epoch.parse().ok()?))
}

/// The answer is `ID` or `ID;CLUSTER`, after whatever a site's wrapper prints.
fn job_id(answer: &str) -> Option<u64> {
    answer.lines().rev().find_map(|line| line.split(';').next()?.trim().parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_start_is_found_among_a_sites_own_words() {
        let answer =
            "sbatch: Welcome\nsbatch: Job 7 to start at 90 a using 3 processors on nodes h1";
        assert_eq!(start_time(answer), Some(UNIX_EPOCH + Duration::from_secs(90)));
        assert_eq!(start_time("allocation failure: Invalid qos specification"), None);
    }

    #[test]
    fn the_id_may_have_a_cluster() {
        assert_eq!(["12\n", "Welcome\n12;west\n", ""].map(job_id), [Some(12), Some(12), None]);
    }
}

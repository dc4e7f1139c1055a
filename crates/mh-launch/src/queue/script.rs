//! Writes a batch script. It needs bash and Slurm, and nothing of ours.

use std::fmt::Write;

use mh_model::{ProgramKind, hostlist};

use super::partition::MEBIBYTE;
use super::quoting::{directive, word};
use super::{Batch, QueueError, Seating};
use crate::MpiLibrary;
use crate::backend::slurm::{SHAPE_VARIABLES, plugin_choice, step_flags, watched};
use crate::job::CheckedJob;

/// Follows the definition of `$record`. [`Submitted`](super::Submitted) reads what it writes.
const RECORDING: &str = r#"cause=prologue milliseconds=0 map=$(mktemp)
finish() {
    local status=$?
    [[ $cause != stopped ]] || status=143
    rm -f "$map"
    echo "$status $milliseconds $cause" >"$record.new" && mv "$record.new" "$record"
    exit "$status"
}
trap finish EXIT
trap 'cause=stopped' TERM
"#;

/// Lists a node for each task that Slurm has granted, the fullest nodes first.
const SEATS: &str = r#"mapfile -t seats < <(
    tr , '\n' <<<"$SLURM_TASKS_PER_NODE" | awk -F '[(x)]+' '{ do print $1; while (--$2 > 0) }' |
        paste - <(scontrol show hostnames "$SLURM_JOB_NODELIST") |
        sort -s -k1,1rn | awk '{ while ($1-- > 0) print $2 }'
)
"#;

/// The script of `batch`. If `input` names a file, the job takes its stdin from it, and removes it.
pub(super) fn write(batch: &Batch, input: Option<&str>) -> Result<String, QueueError> {
    let checked = CheckedJob::new(&batch.job)?;
    let mut header = "#!/bin/bash\n".to_owned();
    for option in batch.options_of_sbatch() {
        let _ = writeln!(header, "#SBATCH {}", directive(&option)?);
    }
    let parts = [
        Some(header),
        Some(recording(batch, input)),
        batch.options.prologue.as_deref().map(prologue),
        Some(rank_map(batch)),
        Some(wire_up(&checked)),
        Some(rank(&checked)),
        Some(step(&checked)),
    ];
    Ok(Vec::from_iter(parts.into_iter().flatten()).join("\n"))
}

impl Batch {
    pub(super) fn options_of_sbatch(&self) -> Vec<String> {
        let (options, resources, stem) = (&self.options, &self.resources, self.stem("%j"));
        let list = |names: &[String]| {
            (!names.is_empty()).then(|| hostlist::fold(names.iter().map(String::as_str)))
        };
        let stream = |ending| match self.slurm_opens_files() {
            true => format!("{stem}.{ending}"),
            false => "/dev/null".to_owned(),
        };
        let values = [
            ("job-name", Some(self.name.replace(char::is_control, " "))),
            ("account", options.account.clone()),
            ("partition", options.partition.clone()),
            ("qos", options.qos.clone()),
            ("time", self.time_limit.map(|limit| limit.to_string())),
            ("nodes", resources.nodes.map(|(count, _)| count.to_string())),
            ("ntasks", Some(resources.tasks.to_string())),
            ("ntasks-per-node", resources.nodes.map(|(_, most)| most.to_string())),
            ("cpus-per-task", Some(resources.cpus_per_task.to_string())),
            ("gpus-per-task", options.gpus.as_ref().map(ToString::to_string)),
            (
                if resources.nodes.is_some() { "mem" } else { "mem-per-cpu" },
                resources.memory.map(|bytes| format!("{}M", (bytes / MEBIBYTE).ceil())),
            ),
            ("nodelist", list(&resources.required)),
            ("exclude", list(&resources.excluded)),
            ("output", Some(stream("out"))),
            ("error", Some(stream("err"))),
        ];
        let values = values.into_iter().filter_map(|(name, v)| Some(format!("--{name}={}", v?)));
        // An application that has begun is never started again.
        let flags =
            ["--no-requeue"].into_iter().chain(resources.is_exclusive.then_some("--exclusive"));
        values.chain(flags.map(String::from)).chain(options.sbatch_arguments.clone()).collect()
    }

    /// Slurm takes `%` and `\` for a pattern, also in the directory that it puts before a name.
    fn slurm_opens_files(&self) -> bool {
        let directory = self.job.directory.canonicalize();
        directory.is_ok_and(|path| !path.to_string_lossy().contains(['%', '\\']))
    }
}

fn recording(batch: &Batch, input: Option<&str>) -> String {
    let stem = batch.stem("$SLURM_JOB_ID");
    let mut streams = String::new();
    if !batch.slurm_opens_files() {
        let _ = writeln!(streams, "exec >{stem}.out 2>{stem}.err");
    }
    if let Some(name) = input.map(word) {
        let _ = writeln!(streams, "exec <{name} && rm {name} || exit");
    }
    format!(
        "# Records how the job ends, which Slurm may soon forget.\n\
         record=$PWD/{stem}.end\n{RECORDING}{streams}"
    )
}

fn prologue(commands: &str) -> String {
    format!(
        "prologue() {{\n:\n{}\n}}\nset -e\nprologue </dev/null >&2\nset +e\n",
        commands.trim_end()
    )
}

fn rank_map(batch: &Batch) -> String {
    let lines = match &batch.resources.seating {
        Seating::Named => format!("printf '%s\\n' {}", batch.job.hosts.join(" ")),
        Seating::Seats(seats) => {
            let range = |run: &[u32]| match run {
                [first, .., last] => format!("{{{first}..{last}}}"),
                _ => run[0].to_string(),
            };
            let ranges = Vec::from_iter(seats.chunk_by(|a, b| a + 1 == *b).map(range)).join(" ");
            format!("{SEATS}for seat in {ranges}; do echo \"${{seats[seat]}}\"; done")
        }
    };
    let hosts = match batch.job.kind {
        ProgramKind::Plain => "export MHSTARTER_HOSTS=$(paste -s -d , \"$map\")\n",
        ProgramKind::Mpi => "",
    };
    format!("# The node of each rank.\n{lines} >\"$map\"\n{hosts}")
}

/// Only the job can tell which plugins there are, and which `mpirun` the prologue brings.
fn wire_up(checked: &CheckedJob) -> String {
    let [open_mpi, mpich] = [MpiLibrary::OpenMpi, MpiLibrary::Mpich].map(plugin_choice);
    let choice = match checked.mpi_library() {
        Some(library) => plugin_choice(library).to_owned(),
        None => format!(
            "case $(mpirun --version 2>&1 </dev/null) in\n    \
             *'Open MPI'* | *OpenRTE*) {open_mpi} ;;\n    \
             *HYDRA* | *'Intel(R) MPI'*) {mpich} ;;\n    \
             *) mpi= ;;\n\
             esac"
        ),
    };
    format!(
        "# How the ranks find one another. With the wrong plugin, each may run alone.\n\
         {choice}\nmpi=${{SLURM_MPI_TYPE:-$mpi}}\n"
    )
}

fn rank(checked: &CheckedJob) -> String {
    let job = checked.job;
    let mut lines = vec!["[[ $SLURM_PROCID == 0 ]] || exec </dev/null".to_owned()];
    lines.extend(checked.environment.iter().map(|(name, v)| format!("export {name}={}", word(v))));
    if job.kind == ProgramKind::Plain {
        let size = job.hosts.len();
        lines.push(format!("export MHSTARTER_RANK=$SLURM_PROCID MHSTARTER_SIZE={size}"));
    }
    let words = [&job.command.path].into_iter().chain(&job.command.arguments);
    let command = Vec::from_iter(words.map(|text| word(text))).join(" ");
    lines.extend(watched(format!("(exec -- {command})")).lines().map(String::from));
    format!(
        "# What each rank does. Its arguments and variables do not pass through srun.\n\
         mhstarter_rank() {{\n    export -fn mhstarter_rank\n    {}\n}}\nexport -f mhstarter_rank\n",
        lines.join("\n    ")
    )
}

fn step(checked: &CheckedJob) -> String {
    let job = checked.job;
    let (timeout, verdict) = job.timeout.map_or_else(Default::default, |limit| {
        // To `timeout`, 0 means never.
        let milliseconds = limit.as_millis().clamp(1, u32::MAX as u128 * 1000);
        (
            format!("timeout --foreground --kill-after=15 {} ", milliseconds as f64 / 1e3),
            format!(
                "((status == 0 || milliseconds < {milliseconds})) || cause=timeout status=124\n"
            ),
        )
    });
    let further = String::from_iter(job.launcher_arguments.iter().map(|text| word(text) + " "));
    format!(
        "unset {shape}\n\
         [[ $cause != stopped ]] || exit\n\
         cause=ranks start=$(date +%s%3N)\n\
         SLURM_HOSTFILE=$map {timeout}srun ${{mpi:+--mpi=$mpi}} \\\n    \
         {flags} \\\n    \
         {further}/bin/bash -c mhstarter_rank\n\
         status=$? milliseconds=$(($(date +%s%3N) - start))\n\
         {verdict}exit \"$status\"\n",
        shape = SHAPE_VARIABLES.join(" "),
        flags = step_flags(job).join(" "),
    )
}

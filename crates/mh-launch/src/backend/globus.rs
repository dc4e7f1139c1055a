//! `globusrun`, which hands the job to the gatekeeper of one cluster.

use std::io::{self, IsTerminal};
use std::path::Path;

use mh_filters::rsl::{self, StagedJob, Subjob};
use mh_model::{Command, ProgramKind};

use super::script;
use crate::invocation::{Invocation, command_line, quote};
use crate::job::CheckedJob;
use crate::launch::{Process, Role, ScratchFile, Submission};
use crate::{Launch, LaunchError, MpiLibrary, find_program};

/// Saves stdin in the file `$0`, and becomes its arguments. A pipe may be open only by accident.
const AFTER_INPUT: &str = r#"
{ sleep 5; echo "note: Globus needs all of stdin first; if there is none, add </dev/null" >&2; } &
cat >"$0" || exit
kill $! 2>/dev/null
exec "$@""#;

pub(super) fn prepare(checked: &CheckedJob) -> Result<Launch, LaunchError> {
    let job = checked.job;
    let (relations, options): (Vec<&str>, Vec<&str>) =
        job.launcher_arguments.iter().map(String::as_str).partition(|word| word.starts_with('('));
    let mut subjobs = job.subjobs.clone();
    for subjob in &mut subjobs {
        subjob.added_relations = relations.concat();
    }
    let kind = if job.may_use_mpi { ProgramKind::Mpi } else { job.kind };
    match &subjobs[..] {
        [] => Err(LaunchError::NoGatekeeper),
        [subjob] => submit(checked, subjob, kind, &options),
        several => {
            let environment = checked.environment.clone().into_iter().collect();
            let command = &Command { environment, ..job.command.clone() };
            let directory = checked.directory.to_string_lossy();
            let job = rsl::Job { command, kind, directory: Some(&directory) };
            Ok(Launch {
                multi_request: Some(rsl::multi_request(several, &job)?),
                ..Launch::default()
            })
        }
    }
}

fn submit(
    checked: &CheckedJob,
    subjob: &Subjob,
    kind: ProgramKind,
    options: &[&str],
) -> Result<Launch, LaunchError> {
    let token = format!("mhstarter-{:016x} ", fastrand::u64(..));
    let script = ScratchFile::new(rank_script(checked, kind, &token))?;
    let input = ScratchFile::new(String::new())?;
    let directory = &checked.directory.to_string_lossy();
    let staged = StagedJob { script: &script.path(), input: &input.path(), kind, directory };
    let rsl::SingleRequest { contact, text } = rsl::single_request(subjob, &staged)?;
    let request = ScratchFile::new(text)?;
    find_program("globusrun", Path::new(".")).map_err(|_| LaunchError::GlobusMissing)?;
    // GRAM takes input only as a whole file, and nobody expects to type it in advance.
    let reads_input = !io::stdin().is_terminal();
    let invocation = Invocation::new("/bin/sh")
        .with(["-c", AFTER_INPUT, &input.path()])
        .with(["globusrun", "-s", "-r", &contact, "-f", &request.path()])
        .with(options.iter().copied());
    let program = checked.job.command.path.clone();
    Ok(Launch {
        files: vec![script, input, request],
        processes: vec![Process { invocation, role: Role::Submitter, reads_input }],
        submission: Some(Submission { contact, program, ranks: subjob.count, token }),
        ..Launch::default()
    })
}

fn rank_script(checked: &CheckedJob, kind: ProgramKind, token: &str) -> String {
    let job = checked.job;
    let mut environment = checked.environment.clone();
    // GRAM chooses the hosts, so `MHSTARTER_HOSTS` would be a guess.
    if job.kind == ProgramKind::Plain {
        environment.insert("MHSTARTER_SIZE".into(), job.hosts.len().to_string());
    }
    let names = |library: MpiLibrary| Vec::from_iter(library.file_names()).join("\n");
    format!(
        "#!/bin/sh\n{}mh_token={} mh_size={} mh_shared=$1\nmh_open_mpi={}\nmh_mpich={}\n{} {}\n",
        script::definitions(include_str!("gram_rank.sh"), &environment),
        quote(token),
        job.hosts.len(),
        quote(&names(MpiLibrary::OpenMpi)),
        quote(&names(MpiLibrary::Mpich)),
        if kind == ProgramKind::Mpi { "run_mpi_rank" } else { "run_plain_rank" },
        command_line(&job.command.path, &job.command.arguments),
    )
}

//! Hydra, the `mpiexec` of MPICH and of the libraries that derive from it.

use std::{env, fs, io};

use super::daemons::{self, Agent};
use super::rank_script;
use crate::invocation::{Invocation, quote};
use crate::job::CheckedJob;
use crate::launch::ScratchFile;
use crate::{Launch, LaunchError, MpiLibrary, is_this_machine};

const RANK: &str = "PMI_RANK";
/// Hydra aborts once rank 0 falls this many bytes behind its input.
const PIPE_CAPACITY: u64 = 1 << 16;

/// Hydra passes these words to whatever reaches the other hosts.
const AGENT_ARGUMENTS: &str = "HYDRA_LAUNCHER_EXTRA_ARGS";
/// With any of these, that may not be ssh, or Hydra is Intel's and takes no agent from us.
const AGENT_VARIABLES: [&str; 5] = [
    "HYDRA_BOOTSTRAP",
    "HYDRA_BOOTSTRAP_EXEC",
    "HYDRA_LAUNCHER",
    "HYDRA_LAUNCHER_EXEC",
    "I_MPI_ROOT",
];

pub(super) fn prepare(checked: &CheckedJob) -> Result<Launch, LaunchError> {
    let job = checked.job;
    let hostfile = ScratchFile::new(checked.rank_map())?;
    let hydra = Invocation::new(MpiLibrary::Mpich.starter_for(&checked.local_program()?)?)
        .with(["-f", &hostfile.path(), "-n", &job.hosts.len().to_string()])
        .with(["-wdir", &checked.directory.to_string_lossy()])
        .with(&job.launcher_arguments);
    if uses_plain_ssh(checked) {
        return through_our_agent(checked, hydra, hostfile);
    }
    let Some(input) = long_input_file() else {
        let hydra = rank_script::append(hydra, checked, RANK, rank_script::exec)?;
        return Ok(Launch::by_starter(hydra, hostfile));
    };
    let start = |command_line| with_input(&format!("<{}", quote(&input)), command_line);
    let mut launch =
        Launch::by_starter(rank_script::append(hydra, checked, RANK, start)?, hostfile);
    launch.processes[0].reads_input = false;
    Ok(launch)
}

/// Starts a command line, with `redirection` for rank 0.
fn with_input(redirection: &str, command_line: String) -> String {
    format!("[ \"${RANK}\" != 0 ] || exec {redirection}\n{}", rank_script::exec(command_line))
}

/// The path of our stdin, if that is an unread file which Hydra would give up on.
fn long_input_file() -> Option<String> {
    let path = fs::read_link("/proc/self/fd/0").ok()?;
    let is_long =
        fs::metadata(&path).is_ok_and(|file| file.is_file() && file.len() > PIPE_CAPACITY);
    let is_unread = rustix::fs::tell(io::stdin()) == Ok(0);
    path.into_os_string().into_string().ok().filter(|_| is_long && is_unread)
}

/// The input goes past Hydra, as descriptor 9 of the proxy that starts rank 0.
fn through_our_agent(
    checked: &CheckedJob,
    hydra: Invocation,
    hostfile: ScratchFile,
) -> Result<Launch, LaunchError> {
    let users = env::var(AGENT_ARGUMENTS).unwrap_or_default();
    let users = Vec::from_iter(users.split_whitespace().map(String::from));
    // Hydra starts a proxy for each run of ranks on one host.
    let runs = checked.job.hosts.chunk_by(String::eq).map(|run| run[0].as_str());
    let remote = Vec::from_iter(runs.filter(|name| !is_this_machine(name)));
    let has_rank_zero = is_this_machine(&checked.job.hosts[0]);
    let agent = Agent::new(checked, &remote, &users, !has_rank_zero)?;
    let mut settings = vec![
        // Unlike `ssh`, this kind of launcher gets no options.
        ("HYDRA_LAUNCHER", "rsh".to_owned()),
        ("HYDRA_LAUNCHER_EXEC", "/bin/sh".to_owned()),
        (AGENT_ARGUMENTS, agent.path()),
    ];
    if !has_rank_zero {
        // Hydra might know the host for an alias of this one, and pass over its session.
        settings.push(("HYDRA_LAUNCHER_AUTOFORK", "0".to_owned()));
    }
    let names = Vec::from_iter(settings.iter().map(|setting| setting.0)).join(" ");
    let mut shell = Invocation::new("/bin/sh")
        .with(["-c", r#"exec "$0" "$@" 9<&0 </dev/null"#, &hydra.program.to_string_lossy()])
        .with(hydra.arguments);
    shell.environment.extend(settings.into_iter().map(|(name, value)| (name.to_owned(), value)));
    let start = |command_line| format!("unset {names}\n{}", with_input("<&9 9<&-", command_line));
    let mut launch =
        Launch::by_starter(rank_script::append(shell, checked, RANK, start)?, hostfile);
    launch.processes[0].reads_input = has_rank_zero;
    agent.add_to(&mut launch);
    Ok(launch)
}

fn uses_plain_ssh(checked: &CheckedJob) -> bool {
    let chooses_agent = |word: &String| word.contains("launcher") || word.contains("bootstrap");
    !checked.job.launcher_arguments.iter().any(chooses_agent)
        && AGENT_VARIABLES.iter().all(|name| env::var_os(name).is_none())
        && !daemons::is_in_batch_job()
}

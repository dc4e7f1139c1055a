//! Open MPI's `mpirun`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use mh_model::Waiting;

use super::daemons::{self, Agent};
use super::rank_script;
use crate::invocation::Invocation;
use crate::job::CheckedJob;
use crate::launch::ScratchFile;
use crate::{Launch, LaunchError, MpiLibrary, capture, find_program, ssh};

/// Beyond this many hosts, a tree of new connections beats a star of warm ones.
const MOST_HOSTS_IN_A_STAR: usize = 64;

/// The MCA parameters that choose how other hosts are reached.
const AGENT_PARAMETERS: [&str; 6] = [
    "orte_rsh_agent",
    "plm",
    "plm_rsh_agent",
    "plm_rsh_args",
    "plm_rsh_assume_same_shell",
    "plm_rsh_no_tree_spawn",
];

/// Begins the name of a variable that sets an MCA parameter.
const MCA_PREFIX: &str = "OMPI_MCA_";

pub(super) fn prepare(checked: &CheckedJob) -> Result<Launch, LaunchError> {
    let job = checked.job;
    let hostfile = ScratchFile::new(checked.rank_map())?;
    let starter = MpiLibrary::OpenMpi.starter_for(&checked.local_program()?)?;
    let agent = takes_our_agent(checked, starter)
        .then(|| Agent::new(checked, &checked.remote_hosts(), &[], false));
    let (mut mpirun, agent) = (Invocation::new(starter), agent.transpose()?);
    if rustix::process::geteuid().is_root() {
        mpirun = mpirun.with(["--allow-run-as-root"]);
    }
    mpirun = mpirun
        .with(["--hostfile", &hostfile.path(), "--map-by", "seq"])
        .with(["-np", &job.hosts.len().to_string()])
        .with(["--wdir", &checked.directory.to_string_lossy()]);
    // A bound rank could share its core with another job's, while other cores idle.
    if !is_chosen_by_user(checked, "bind-to") {
        mpirun = mpirun.with(["--bind-to", "none"]);
    }
    for (name, value) in parameters(checked, agent.as_ref()) {
        if !is_chosen_by_user(checked, name) {
            mpirun = mpirun.with(["--mca", name, &value]);
        }
    }
    // These are meant for `mpirun` as much as for the ranks.
    let settings = checked.environment.iter().filter(|(name, _)| name.starts_with(MCA_PREFIX));
    mpirun.environment.extend(settings.map(|(name, value)| (name.clone(), value.clone())));
    mpirun = mpirun.with(["-x", rank_script::VARIABLE]).with(&job.launcher_arguments);
    let mpirun = rank_script::append(mpirun, checked, "OMPI_COMM_WORLD_RANK", rank_script::exec)?;
    let mut launch = Launch::by_starter(mpirun, hostfile);
    if let Some(agent) = agent {
        agent.add_to(&mut launch);
    }
    Ok(launch)
}

/// Whether `mpirun` would itself reach each other host, by plain ssh.
fn takes_our_agent(checked: &CheckedJob, starter: &str) -> bool {
    let files = Vec::from_iter(parameter_files(starter).flat_map(fs::read_to_string));
    let is_in_a_file = |name| {
        let mut settings = files.iter().flat_map(|text| text.lines());
        settings.any(|line| line.split_once('=').is_some_and(|(key, _)| key.trim() == name))
    };
    (1..=MOST_HOSTS_IN_A_STAR).contains(&checked.remote_hosts().len())
        && !daemons::is_in_batch_job()
        && !AGENT_PARAMETERS
            .iter()
            .any(|&name| is_chosen_by_user(checked, name) || is_in_a_file(name))
}

/// Where the user, a distribution and an installation set MCA parameters.
fn parameter_files(starter: &str) -> impl Iterator<Item = PathBuf> {
    let users = env::home_dir().map(|home| home.join(".openmpi/mca-params.conf"));
    let starter = find_program(starter, Path::new(".")).ok().and_then(|it| it.canonicalize().ok());
    let prefix = starter.as_deref().and_then(|starter| starter.ancestors().nth(2));
    let folders =
        prefix.map(|prefix| prefix.join("etc")).into_iter().chain(["/etc/openmpi".into()]);
    users.into_iter().chain(folders.map(|folder| folder.join("openmpi-mca-params.conf")))
}

/// The MCA parameters that we would like.
fn parameters(checked: &CheckedJob, agent: Option<&Agent>) -> Vec<(&'static str, String)> {
    // Open MPI cannot block, and yielding comes nearest.
    let yields = checked.job.waiting != Waiting::Spin;
    let mut parameters = vec![
        ("mpi_yield_when_idle", u8::from(yields).to_string()),
        ("orte_keep_fqdn_hostnames", "1".to_owned()),
    ];
    let remote = checked.remote_hosts();
    if remote.is_empty() || is_chosen_by_user(checked, "plm_rsh_agent") {
        return parameters;
    }
    if remote.len() <= MOST_HOSTS_IN_A_STAR {
        parameters.push(("plm_rsh_no_tree_spawn", "1".to_owned()));
        parameters.push(match agent {
            Some(agent) => ("plm_rsh_agent", format!("/bin/sh {}", agent.path())),
            None => ("plm_rsh_args", ssh::options(&remote, &capture::soon()).join(" ")),
        });
    } else {
        parameters.push(("plm_rsh_args", ssh::NEVER_PROMPT.to_owned()));
    }
    parameters
}

/// Whether the user has set an option or an MCA parameter. `mpirun` refuses to get one twice.
fn is_chosen_by_user(checked: &CheckedJob, name: &str) -> bool {
    let variable = format!("{MCA_PREFIX}{name}");
    checked.job.launcher_arguments.iter().any(|word| word.trim_start_matches('-') == name)
        || checked.environment.contains_key(&variable)
        || env::var_os(variable).is_some()
}
